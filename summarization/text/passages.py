"""Finding things in a source: given words, a quotation, and the passages that bear on a sentence."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from summarization.text.markup import span_with_markup, without_markup
from summarization.text.sentences import Span

PASSAGE_LENGTH = 900  # characters, about a long paragraph
STEM_LENGTH = 6
_QUOTATION_MARKS = "\"'“”‘’"
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Chinese
_UNSPACED_PHRASE = re.compile(f"[{_UNSPACED}]{{5}}")
_RUNS_ON = re.compile(f"[{_UNSPACED}\uac00-\ud7af]")  # a Korean word runs into its particle
_ENDS = [re.compile(rf".*{end}", re.DOTALL) for end in (r"\n\s*\n", r"(?:[.!?][\"'”’]?\s|[。！？])", r"\s")]
_WORD = re.compile(r"([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)|([^\W_\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")


def loose_pattern(words: str) -> str:
    """For these words, whatever their spaces and quotation marks."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    return re.sub(f"[{_QUOTATION_MARKS}]", f"[{_QUOTATION_MARKS}]", pattern)


def find_quote(quote: str, text: str) -> Span | None:
    """As whole words and in its own case, if it can be."""
    if not any(character.isalnum() for character in quote) or len(quote) > 2 * len(text):
        return None
    pattern = loose_pattern(quote)
    for attempt in (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", f"(?i){pattern}"):
        if found := re.search(attempt, text):
            return found.span()
    return None


def find_in_markdown(quote: str, text: str) -> Span | None:
    """The quote may have the text's markup, or read as the page does."""
    if found := find_quote(quote, text):
        return found
    found = find_quote(quote, without_markup(text))
    return span_with_markup(text, *found) if found else None


def find_words(quote: str, text: str) -> Span | None:
    """Where a quote's words stand, whatever its case, punctuation and Markdown. One word alone proves nothing."""
    if len(quote) > 2 * len(text):
        return None
    words = "".join(map(_blank_unless_in_a_word, quote)).split()
    if len(words) < 2 and not _UNSPACED_PHRASE.search("".join(words)):
        return None
    opening = "" if _RUNS_ON.match(words[0][0]) else r"(?<![^\W_])"
    closing = "" if _RUNS_ON.match(words[-1][-1]) else r"(?![^\W_])"
    found = re.search(opening + r"[\W_]*+".join(map(re.escape, words)) + closing, text, re.IGNORECASE)
    return found.span() if found else None


def find_all(words: str, text: str) -> Iterator[Span]:
    if words.strip():
        yield from (found.span() for found in re.finditer(f"(?i){loose_pattern(words)}", text))


class Index:
    """BM25 over a text's passages. It goes by shared words, so it cannot match across languages."""

    def __init__(self, text: str) -> None:
        import bm25s  # slow to import

        self.passages = list(_passages(text))
        self._ranker = bm25s.BM25()
        # An empty term stands in for a passage with no words, which the library cannot take.
        terms = [_terms(text[start:end]) or [""] for start, end in self.passages]
        self._ranker.index(terms, show_progress=False)

    def related(self, sentence: str, count: int) -> list[Span]:
        """The likeliest first. A passage that shares no word with it is none of them."""
        terms = _terms(sentence)
        if not terms:
            return []
        scores = self._ranker.get_scores(terms)
        return [self.passages[place] for place in (-scores).argsort(kind="stable")[:count] if scores[place] > 0]

    def introducing(self, question: str, sentence: str, count: int) -> list[Span]:
        """Where the rarest words that both have first occur. Those are mostly names, which are explained there."""
        shared = sorted(set(_terms(question)) & set(_terms(sentence)))
        holders = [self._ranker.get_scores([term]).nonzero()[0] for term in shared]
        rarest = sorted((places for places in holders if len(places)), key=len)[:count]
        return [span for places in rarest for span in self.passages[places[0] : places[0] + 2]]


@lru_cache(maxsize=8)
def index_of(text: str) -> Index:
    return Index(text)


def _blank_unless_in_a_word(character: str) -> str:
    """Letters, digits, and the marks that many scripts write their vowels with."""
    return character if unicodedata.category(character)[0] in "LMN" else " "


def _passages(text: str) -> Iterator[Span]:
    start = 0
    while start < len(text):
        end = min(len(text), start + PASSAGE_LENGTH)
        if end < len(text):
            breaks = (ending.match(text, start + PASSAGE_LENGTH // 2, end) for ending in _ENDS)
            end = next((found.end() for found in breaks if found), end)
        yield start, end
        start = end


def _terms(text: str) -> list[str]:
    """A word's start stands for its stem in most languages. Korean, Chinese and Japanese go by pairs of characters."""
    terms = []
    for run, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            terms.append(word.removesuffix("s")[:STEM_LENGTH] or word)
        else:
            terms += [run[place : place + 2] for place in range(max(1, len(run) - 1))]
    return terms
