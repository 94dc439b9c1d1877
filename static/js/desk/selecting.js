// Turning what a mouse, a finger or the keyboard selects into a span.

import { $ } from "./dom.js";
import { shortcut } from "./keys.js";

const STEPS = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: 1, ArrowUp: -1 };

/** Calls `choose(span)` with a raw selection, and `click(x, y)` for a click or tap that selects nothing. */
export function watchPointer(passage, { choose, click }) {
  let pressed = null; // where, on the page
  let touching = false;
  let held = null;

  document.addEventListener("pointerdown", (event) => (touching = event.pointerType !== "mouse"), true);
  document.addEventListener("mousedown", (event) => {
    // A drag may start in the white beside the text, but not on a control or in the margin.
    const starts = event.button === 0 && event.target.matches("main, .spread, #text, #text *, body");
    pressed = starts ? { pageX: event.pageX, pageY: event.pageY } : null;
    if (pressed && event.detail > 2) event.preventDefault(); // a third click would select the paragraph
  });
  document.addEventListener("mouseup", (event) => {
    if (!pressed || event.detail > 2) return;
    const span = passage.selected(pressed, event);
    pressed = null;
    if (span && !touching) choose(span, { exact: event.altKey });
    else if (!span) click(event.clientX, event.clientY);
  });

  // A long press has no end that a page can see, as its handles can be moved on and on. So a button ends it.
  document.addEventListener("selectionchange", () => {
    if (pressed && !touching) return;
    const span = passage.selected();
    if (span) held = span;
    $("add-selection").hidden = !span;
  });
  $("add-selection").addEventListener("pointerdown", (event) => event.preventDefault());
  $("add-selection").addEventListener("mousedown", (event) => event.preventDefault());
  $("add-selection").addEventListener("click", () => choose(held, {}));
}

/** A cursor that moves by words and sentences, for browsers give none in text that cannot be edited. */
export class Cursor {
  #unit = "word";
  #anchor = null;
  #head = null;

  constructor(passage, sentences, choose, onMove) {
    Object.assign(this, { passage, onMove, sentences: sentences.map(([start, end]) => ({ start, end })) });
    passage.root.addEventListener("blur", () => passage.paint("cursor", []));
    passage.root.addEventListener("mousedown", () => this.clear());
    this.#declareShortcuts(choose);
  }

  #declareShortcuts(choose) {
    const { passage } = this;
    const isInText = () => [passage.root, document.body].includes(document.activeElement);
    const isCalledUp = () => isInText() && this.#head !== null;
    const selection = () => passage.selected() ?? this.span; // caret browsing and screen readers make a real one

    const chooseSelection = () => choose(selection(), { exact: this.#unit === "character" });
    shortcut("Enter", chooseSelection, () => isInText() && selection() !== null);
    shortcut("Alt+A", () => this.#move("sentence"), isInText);
    shortcut("Alt+X", () => this.#move("unit"), isInText);
    for (const key of Object.keys(STEPS)) {
      // Up and down go on scrolling the page until the cursor has been called up.
      const when = key === "ArrowUp" || key === "ArrowDown" ? isCalledUp : isInText;
      shortcut(key, () => this.#move(key, false), when);
      shortcut(`Shift+${key}`, () => this.#move(key, true), when);
    }
  }

  get span() {
    return this.#head && { start: Math.min(this.#anchor.start, this.#head.start), end: Math.max(this.#anchor.end, this.#head.end) };
  }

  clear() {
    this.#head = null;
    this.passage.paint("cursor", []);
  }

  /** After a note, go on from where it ends, if the cursor was in use. */
  resume(span) {
    this.passage.root.focus({ preventScroll: true });
    if (!this.#head) return;
    this.#unit = "word";
    this.#anchor = this.#head = this.passage.unitAt(span.end - 1, "word");
    this.passage.paint("cursor", [this.span]);
  }

  /** `key` is an arrow, "sentence" to select the whole one, or "unit" to switch between words and letters. */
  #move(key, extend) {
    const { passage, sentences } = this;
    const step = STEPS[key];
    const called = !this.#head;
    if (called) {
      const visible = sentences.find((s) => passage.range(s).getBoundingClientRect().top > 50) ?? sentences[0];
      this.#anchor = this.#head = this.#next(visible.start, 1) ?? passage.unitAt(0, this.#unit);
    }
    const index = Math.max(0, sentences.findLastIndex(({ start }) => start <= this.#head.start));
    if (key === "sentence") {
      this.#anchor = passage.unitAt(sentences[index].start, this.#unit);
      this.#head = passage.unitAt(sentences[index].end - 1, this.#unit);
    } else if (key === "unit") {
      const { start, end } = this.span;
      this.#unit = this.#unit === "word" ? "character" : "word";
      [this.#anchor, this.#head] = [passage.unitAt(start, this.#unit), passage.unitAt(end - 1, this.#unit)];
    } else if (!called) {
      const sideways = key === "ArrowRight" || key === "ArrowLeft";
      const next = sideways ? this.#next(step > 0 ? this.#head.end : this.#head.start - 1, step) : this.#bySentence(index, step, extend);
      this.#head = next ?? this.#head;
      if (!extend) this.#anchor = this.#head;
    }
    passage.root.focus({ preventScroll: true });
    passage.paint("cursor", [this.span]);
    passage.reveal(this.#head);
    this.onMove(this.span);
    $("spoken").textContent = passage.shown(this.span);
  }

  #bySentence(index, step, extend) {
    const here = this.sentences[index];
    if (step > 0 && extend) {
      const target = this.#head.end < here.end ? here : this.sentences[index + 1];
      return target && this.passage.unitAt(target.end - 1, this.#unit);
    }
    const midway = step < 0 && this.#head.start > this.#next(here.start, 1)?.start;
    const target = midway ? here : this.sentences[index + step];
    return target && this.#next(target.start, 1);
  }

  #next(offset, step) {
    while (offset >= 0 && offset < this.passage.length) {
      const unit = this.passage.unitAt(offset, this.#unit);
      if (unit.isStop) return unit;
      offset = step > 0 ? unit.end : unit.start - 1;
    }
    return null;
  }
}
