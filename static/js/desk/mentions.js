// Finding the other places where a text mentions the names in a span.

const TITLE = /^(King|Queen|Prince|Princess|Emperor|Empress|Lord|Lady|Sir|Captain|Aunt|Uncle|Mr|Mrs|Ms|Miss|Dr)$/;
const CAPITALIZED_WORDS = /\p{Lu}[\p{L}\p{M}]+/gu;
const KOREAN_WORDS = /[가-힣]+/g;
const CASED_LETTER = "[\\p{Lu}\\p{Ll}]";

/**
 * Other places in an IndexedText with the span's words. Of a longer span, each name is looked for by itself.
 * `particles` is a pattern for what may follow a Korean name.
 */
export function findMentions(indexed, span, particles) {
  const quote = indexed.seenPart(span);
  if (!quote) return [];
  const patterns = capitalizedNames(quote, indexed.seen).map(escapeRegExp);
  if (particles) patterns.push(...koreanNounPatterns(quote, particles));
  if (!patterns.length) patterns.push(escapeRegExp(quote));

  // Scripts with capitals put spaces between words. In others, a name runs straight into what follows it.
  const anyName = new RegExp(`(?<!${CASED_LETTER})(?:${patterns.join("|")})(?!${CASED_LETTER})`, "gu");
  const matches = [...indexed.seen.matchAll(anyName)];
  const mentions = matches.map((match) => indexed.spanOf(match[0], match.index));
  return mentions.filter((mention) => mention.end <= span.start || mention.start >= span.end);
}

function escapeRegExp(words) {
  return words.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

function capitalizedNames(quote, text) {
  const words = quote.match(CAPITALIZED_WORDS) ?? [];
  const isCommonWord = (word) => text.includes(` ${word.toLowerCase()} `);
  return words.filter((word) => !TITLE.test(word) && !isCommonWord(word));
}

/** Patterns that find the nouns under any particle. In a longer span, the words that have a particle are its nouns. */
function koreanNounPatterns(quote, particles) {
  const words = quote.match(KOREAN_WORDS) ?? [];
  const isShortSpan = words.length < 3;
  const stemAndParticle = new RegExp(`^(.+?)${particles}$`);
  const asWholeWord = (stem) => `(?<![가-힣])${stem}(?=${particles}(?![가-힣]))`;

  const patterns = [];
  for (const word of words) {
    const stem = stemAndParticle.exec(word)[1];
    const hasParticle = stem !== word;
    const isNoun = isShortSpan || (hasParticle && stem.length > 1);
    if (!isNoun) continue;
    if (stem.length === 1) {
      // One syllable begins too many words, or is half of a name such as 정은.
      patterns.push(asWholeWord(stem));
      if (hasParticle) patterns.push(word);
    } else {
      patterns.push(stem);
      // 김철수 is also called 철수.
      if (stem.length === 3) patterns.push(asWholeWord(stem.slice(1)));
    }
  }
  return patterns;
}
