// A text on the page: from the browser's selection to spans, and from spans to highlights and places on the screen.

import { findMentions } from "./mentions.js";
import { IndexedText, MARKUP } from "./text.js";

const HIGHLIGHT_PRIORITY = { active: 1, mention: 2, chosen: 2, cursor: 3 };

// In pixels, for scrolling a span into view.
const BAR_CLEARANCE = 70;
const FOOT_CLEARANCE = 20;
const HIGHEST_TARGET = 80;

/** The text nodes, each with the UTF-16 index where it starts. Those of Markdown's markup are hidden. */
function readPieces(root) {
  root.normalize(); // browsers split a long text into several nodes
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const pieces = [];
  let start = 0;
  while (walker.nextNode()) {
    const node = walker.currentNode;
    pieces.push({ node, start, isHidden: node.parentElement.matches(".md-markup") });
    start += node.length;
  }
  return pieces;
}

/** The pipe between a table's cells counts as white space. */
function masked({ node, isHidden }) {
  if (isHidden) return MARKUP.repeat(node.length);
  return node.parentElement.matches(".md-divider") ? " ".repeat(node.length) : node.data;
}

export class Passage extends IndexedText {
  #pieces;
  #particles;

  /** `particles` is a pattern for what may follow a Korean name. */
  constructor(root, particles = "") {
    const pieces = readPieces(root);
    super(root.textContent, pieces.map(masked).join(""));
    this.root = root;
    this.#pieces = pieces;
    this.#particles = particles;
  }

  mentions(span) {
    return findMentions(this, span, this.#particles);
  }

  /** The quote as it reads on the page, without markup. */
  shown(span) {
    const start = this.toUtf16(span.start);
    const end = this.toUtf16(span.end);
    let shown = "";
    for (const piece of this.#pieces) {
      if (piece.isHidden || piece.start >= end) continue;
      const from = Math.max(0, start - piece.start);
      shown += piece.node.data.slice(from, end - piece.start);
    }
    return shown;
  }

  range(span) {
    const start = this.toUtf16(span.start);
    const end = this.toUtf16(span.end);
    const first = this.#pieces.findLast((piece) => piece.start <= start);
    const last = this.#pieces.findLast((piece) => piece.start < end) ?? first;
    const range = new Range();
    range.setStart(first.node, start - first.start);
    range.setEnd(last.node, end - last.start);
    return range;
  }

  /**
   * The part of the browser's selection that lies in the text, whichever way it was dragged. A drag also gives the
   * points where it began and ended: beside the column, the browser would go on to the end of the text.
   */
  selected(from, to) {
    const selection = getSelection();
    if (!selection.rangeCount || selection.isCollapsed) return null;
    const anchor = this.#lineEndBeside(from) ?? this.#offsetOf(selection.anchorNode, selection.anchorOffset);
    const focus = this.#lineEndBeside(to) ?? this.#offsetOf(selection.focusNode, selection.focusOffset);
    if (anchor === focus) return null;
    return { start: Math.min(anchor, focus), end: Math.max(anchor, focus) };
  }

  /** The offset of a place in the document, or of the nearer end of the text if the place is outside it. */
  #offsetOf(node, offsetInNode) {
    const before = new Range();
    before.selectNodeContents(this.root);
    if (before.comparePoint(node, offsetInNode) < 0) return 0;
    before.setEnd(node, offsetInNode);
    const index = Math.min(before.toString().length, this.text.length);
    return this.toCodePoint(index);
  }

  /** For a point of the page that is left or right of the column, that end of the line which is level with it. */
  #lineEndBeside(point) {
    if (!point) return null;
    const x = point.pageX - scrollX;
    const y = point.pageY - scrollY;
    const column = this.root.getBoundingClientRect();
    if (column.left <= x && x <= column.right) return null;

    const style = getComputedStyle(this.root);
    const isOnTheRight = x > column.right;
    const isLeftToRight = style.direction === "ltr";
    const isAfterLine = isOnTheRight === isLeftToRight;
    const halfLine = parseFloat(style.lineHeight) / 2;
    return this.#firstOffsetBelow(isAfterLine ? y + halfLine : y - halfLine);
  }

  #firstOffsetBelow(y) {
    let low = 0;
    let high = this.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const { top, bottom } = this.#boxAt(middle);
      if ((top + bottom) / 2 > y) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** The box of the character at an offset or, as white space may have none, of the last one before it. */
  #boxAt(offset) {
    let start = offset;
    while (start > 0 && this.isBlankAt(start)) start -= 1;
    return this.range({ start, end: start + 1 }).getBoundingClientRect();
  }

  /** Whether a point of the screen is on the span. */
  covers(span, x, y) {
    const boxes = [...this.range(span).getClientRects()];
    return boxes.some((box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom);
  }

  paint(name, spans) {
    const ranges = spans.map((span) => this.range(span));
    const highlight = new Highlight(...ranges);
    highlight.priority = HIGHLIGHT_PRIORITY[name] ?? 0;
    CSS.highlights.set(name, highlight);
  }

  /** Scroll only if the span is hidden, by the edge of the window, the bar or a sheet at its foot. */
  reveal(span, sheet) {
    const { top, bottom, height } = this.range(span).getBoundingClientRect();
    const hasSheet = sheet && !sheet.hidden && getComputedStyle(sheet).position === "fixed";
    const floor = hasSheet ? sheet.getBoundingClientRect().top : innerHeight;
    const isInView = top >= BAR_CLEARANCE && bottom <= floor - FOOT_CLEARANCE;
    if (isInView) return;
    const centredTop = (floor - height) / 2;
    scrollBy(0, top - Math.max(HIGHEST_TARGET, centredTop));
  }
}
