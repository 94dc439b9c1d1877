// A text whose spans are in code points, as in Python. JavaScript's strings count UTF-16 units, and this converts.

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
const CHARACTERS = new Intl.Segmenter(undefined, { granularity: "grapheme" });
const EMOJI = /\p{Extended_Pictographic}/u;

/** Stands for a UTF-16 unit that the page hides. No stored text has this character. */
export const MARKUP = "\0";

export class IndexedText {
  #utf16Indexes = []; // by code point offset
  #codePointOffsets = []; // by UTF-16 index
  #seenIndexes = []; // by UTF-16 index, the index in `seen`
  #textIndexes = []; // by index in `seen`, the UTF-16 index
  #masked;
  #segments;

  /** `masked` is the text with MARKUP in place of what the page hides. Words are those of `seen`, which lacks it. */
  constructor(text, masked = text) {
    this.text = text;
    this.seen = masked.replaceAll(MARKUP, "");
    this.#masked = masked;
    this.#segments = { word: WORDS.segment(this.seen), character: CHARACTERS.segment(this.seen) };

    for (let index = 0; index < masked.length; index += 1) {
      this.#seenIndexes.push(this.#textIndexes.length);
      if (masked[index] !== MARKUP) this.#textIndexes.push(index);
    }
    this.#seenIndexes.push(this.seen.length);

    let offset = 0;
    for (const codePoint of text) {
      this.#utf16Indexes.push(this.#codePointOffsets.length);
      this.#codePointOffsets.push(offset);
      const isSurrogatePair = codePoint.length === 2;
      if (isSurrogatePair) this.#codePointOffsets.push(offset);
      offset += 1;
    }
    this.length = offset;
    // A span may end at the end of the text.
    this.#utf16Indexes.push(text.length);
    this.#codePointOffsets.push(this.length);
  }

  toUtf16(offset) {
    return this.#utf16Indexes[offset];
  }

  toCodePoint(index) {
    return this.#codePointOffsets[index];
  }

  /** The span of a piece of `seen` that starts at a UTF-16 index there. */
  spanOf(piece, index) {
    const first = this.#textIndexes[index];
    const last = this.#textIndexes[index + piece.length - 1];
    return { start: this.toCodePoint(first), end: this.toCodePoint(last + 1) };
  }

  /** The part of `seen` that a span covers. */
  seenPart({ start, end }) {
    return this.seen.slice(this.#seenIndexOf(start), this.#seenIndexOf(end));
  }

  #seenIndexOf(offset) {
    return this.#seenIndexes[this.toUtf16(offset)];
  }

  #isMarkupAt(offset) {
    return this.#masked[this.toUtf16(offset)] === MARKUP;
  }

  quote({ start, end }) {
    return this.text.slice(this.toUtf16(start), this.toUtf16(end));
  }

  /** Whether the code point is white space or markup. */
  isBlankAt(offset) {
    return this.#isMarkupAt(offset) || this.#masked[this.toUtf16(offset)].trim() === "";
  }

  /**
   * The span without white space or markup at its ends, and grown to whole words or, if `exact`, whole characters.
   * Null if it is blank.
   */
  snap(span, exact) {
    let first = span.start;
    let last = span.end - 1;
    while (first <= last && this.isBlankAt(first)) first += 1;
    if (first > last) return null;
    while (this.isBlankAt(last)) last -= 1;

    const unit = exact ? "character" : "word";
    return { start: this.unitAt(first, unit).start, end: this.unitAt(last, unit).end };
  }

  /**
   * The word or character at an offset. Between words, a "word" is a space or a punctuation mark.
   * `isStop` says whether the keyboard's cursor stops on it.
   */
  unitAt(offset, unit) {
    if (this.#isMarkupAt(offset)) return { start: offset, end: offset + 1, isStop: false };
    const { index, segment, isWordLike } = this.#segments[unit].containing(this.#seenIndexOf(offset));
    const span = this.spanOf(segment, index);
    if (unit === "word") return { ...span, isStop: isWordLike || EMOJI.test(segment) };
    return { ...span, isStop: segment.trim() !== "" };
  }
}
