// A text whose spans are in code points, as in Python. JavaScript's strings count UTF-16 units, and this converts.

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
const CHARACTERS = new Intl.Segmenter(undefined, { granularity: "grapheme" });
const EMOJI = /\p{Extended_Pictographic}/u;

export class IndexedText {
  #utf16Indexes = []; // by code point offset
  #codePointOffsets = []; // by UTF-16 index
  #withoutMarkup;
  #segments;

  /** `withoutMarkup` is the text with a space for each UTF-16 unit that the page hides. */
  constructor(text, withoutMarkup = text) {
    this.text = text;
    this.#withoutMarkup = withoutMarkup;
    this.#segments = { word: WORDS.segment(text), character: CHARACTERS.segment(text) };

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

  /** The span of a piece of the text that starts at a UTF-16 index. */
  spanOf(piece, index) {
    return { start: this.toCodePoint(index), end: this.toCodePoint(index + piece.length) };
  }

  quote({ start, end }) {
    return this.text.slice(this.toUtf16(start), this.toUtf16(end));
  }

  /** Whether the code point is white space or markup. */
  isBlankAt(offset) {
    return this.#withoutMarkup[this.toUtf16(offset)].trim() === "";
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
    const { index, segment, isWordLike } = this.#segments[unit].containing(this.toUtf16(offset));
    const span = this.spanOf(segment, index);
    if (unit === "word") return { ...span, isStop: isWordLike || EMOJI.test(segment) };
    return { ...span, isStop: segment.trim() !== "" };
  }
}
