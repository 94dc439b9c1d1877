// The source beside the text: a window onto it that is loaded in parts, search, related passages, and picking evidence.

import { $, element } from "./dom.js";
import { isTyping, shortcut } from "./keys.js";
import { Passage } from "./passage.js";
import { data, toast } from "./task.js";

const SENTENCES = new Intl.Segmenter(undefined, { granularity: "sentence" });
const PART = 8000; // as the server sends it
const LEAD = 1500; // shown before a passage that is jumped to
const LONGEST = 3000;

const lengthOf = (text) => [...text].length;
// A hard-wrapped line is no sentence.
const sentencesIn = (text) => SENTENCES.segment(text.replace(/(?<!\n)\n(?!\n)/g, " "));

class Source {
  #start = 0; // of what is loaded, in code points of the whole source
  #passage;
  #chosen = null; // in what is loaded
  #evidence = [];
  #about = "";
  #asked = 0;
  /** A screen whose notes take evidence sets this. */
  onAttach = null;

  constructor(first) {
    this.#load(first.start, first.text);
    this.#listen();
    this.#declareShortcuts();
    if (first.length > PART) this.#fetch({ like: "" }); // so that the server has its index by the first click
    $("source-search").hidden = $("source-related").hidden = first.length < 1000;
  }

  /** What "Related passages" looks for: the whole sentences that a span of the text touches. */
  about(passage, span) {
    const from = passage.quote({ start: 0, end: span.start }).length;
    this.#about = sentencesAround(passage.text, from, from + passage.quote(span).length);
  }

  mark(evidence) {
    this.#evidence = evidence;
    const inside = evidence.map((span) => this.#local(span)).filter((span) => span.start < span.end);
    this.#passage.paint("evidence", inside);
  }

  async show(span) {
    const local = this.#local(span);
    if (local.end - local.start < span.end - span.start) {
      const part = await this.#fetch({ start: Math.max(0, span.start - LEAD) });
      if (!part) return;
      this.#load(part.start, part.text);
    }
    this.#choose(this.#local(span));
    if (!isTyping()) this.enter();
  }

  enter() {
    $("source").scrollIntoView({ block: "nearest" });
    $("source-window").focus({ preventScroll: true });
  }

  #local({ start, end }) {
    const within = (offset) => Math.min(Math.max(offset - this.#start, 0), this.#passage.length);
    return { start: within(start), end: within(end) };
  }

  #load(start, text) {
    $("source-text").textContent = text;
    this.#start = start;
    this.#passage = new Passage($("source-text"));
    $("source-earlier").hidden = start === 0;
    $("source-later").hidden = start + this.#passage.length >= data.source.length;
    this.#choose(null);
    this.mark(this.#evidence);
  }

  async #extend(isEarlier) {
    const { text, length } = this.#passage;
    const start = this.#start;
    const part = await this.#fetch({ start: isEarlier ? Math.max(0, start - PART) : start + length });
    if (!part || text !== this.#passage.text) return;
    const pane = $("source-window");
    const below = pane.scrollHeight - pane.scrollTop;
    if (isEarlier) this.#load(part.start, [...part.text].slice(0, start - part.start).join("") + text);
    else this.#load(start, text + part.text);
    if (isEarlier) pane.scrollTop = pane.scrollHeight - below;
    if (!isTyping()) pane.focus({ preventScroll: true });
  }

  async #fetch(parameters) {
    try {
      const response = await fetch(`${location.pathname}source/?${new URLSearchParams(parameters)}`);
      if (response.ok) return await response.json();
      if (response.status === 404) return void ($("source-state").textContent = gettext("The source is no longer shown for this task."));
    } catch {
      // offline, or signed out
    }
    $("source-state").textContent = gettext("The server did not answer. Try again in a moment.");
  }

  async #look(parameters) {
    const turn = ++this.#asked;
    const found = await this.#fetch(parameters);
    if (!found || turn !== this.#asked) return;
    const caution = gettext("These passages have the most words in common with the sentence. The right passage may be elsewhere.");
    $("source-state").textContent = "like" in parameters ? caution : howMany(found);
    if (!found.count) $("source-state").textContent = gettext("Nothing was found.");
    const row = (hit) => element("button", { onclick: () => this.show(hit) }, hit.before, element(hit.before || hit.after ? "mark" : "span", {}, hit.quote), hit.after);
    $("source-hits").replaceChildren(...found.hits.map((hit) => element("li", {}, row(hit))));
    $("source-hits").hidden = !found.count;
    if (isTyping()) return;
    $("source").scrollIntoView({ block: "nearest" });
    $("source-hits").querySelector("button")?.focus({ preventScroll: true });
  }

  #related() {
    if (this.#about) return this.#look({ like: this.#about.slice(0, 600) });
    $("source-state").textContent = gettext("Click a sentence of the text first.");
  }

  #choose(span, { reveals = true } = {}) {
    this.#chosen = span;
    this.#passage.paint("chosen", span && reveals ? [span] : []);
    if ($("source-attach")) $("source-attach").disabled = !span;
    if (!span || !reveals) return;
    const pane = $("source-window");
    const [box, frame] = [this.#passage.range(span).getBoundingClientRect(), pane.getBoundingClientRect()];
    if (box.top < frame.top || box.bottom > frame.bottom) pane.scrollTop += box.top - frame.top - 40;
  }

  #step(step, extend) {
    const spans = [];
    for (const { segment } of sentencesIn(this.#passage.text)) {
      const start = spans.at(-1)?.end ?? 0;
      spans.push({ start, end: start + lengthOf(segment) });
    }
    const all = spans.map((span) => this.#passage.snap(span, true)).filter(Boolean);
    const chosen = this.#chosen;
    const top = $("source-window").getBoundingClientRect().top;
    let next = chosen ? null : all.find((span) => this.#passage.range(span).getBoundingClientRect().top >= top);
    if (chosen) next = step > 0 ? all.find((span) => span.end > chosen.end) : all.findLast((span) => span.start < chosen.start);
    if (!next) return;
    this.#choose(extend && chosen ? { start: Math.min(chosen.start, next.start), end: Math.max(chosen.end, next.end) } : next);
    $("source-state").textContent = "";
  }

  #attach() {
    const span = this.#chosen && this.#passage.snap(this.#chosen, false);
    if (!span || !this.onAttach) return;
    if (span.end - span.start > LONGEST) return toast(gettext("That is too long for evidence. Select a shorter passage."));
    const passage = { start: span.start + this.#start, end: span.end + this.#start, quote: this.#passage.quote(span) };
    document.activeElement.blur(); // on a narrow screen, the note is hidden until the focus has left the source
    if (!this.onAttach(passage)) return this.enter();
    getSelection().removeAllRanges();
    this.#choose(null);
  }

  #listen() {
    $("source-earlier").addEventListener("click", () => this.#extend(true));
    $("source-later").addEventListener("click", () => this.#extend(false));
    $("source-related").addEventListener("click", () => this.#related());
    $("source-leave")?.addEventListener("click", leave);
    $("source-attach")?.addEventListener("mousedown", (event) => event.preventDefault()); // which would end the selection
    $("source-attach")?.addEventListener("click", () => this.#attach());
    $("source-search").addEventListener("input", ({ target }) => {
      if (!target.value) [$("source-hits").hidden, $("source-state").textContent] = [true, ""];
    });
    document.addEventListener("selectionchange", () => {
      const { anchorNode, anchorOffset } = getSelection();
      const prose = anchorNode?.parentElement?.closest(".prose");
      if (prose === $("source-text")) return this.#choose(this.#passage.selected(), { reveals: false });
      if (!prose) return;
      const before = new Range();
      before.setStart(prose, 0);
      before.setEnd(anchorNode, anchorOffset);
      this.#about = sentencesAround(prose.textContent, before.toString().length);
    });
  }

  #declareShortcuts() {
    const isInPane = () => $("source").contains(document.activeElement);
    const isInSearch = () => document.activeElement === $("source-search");
    const isInWindow = () => document.activeElement === $("source-window");
    shortcut("Alt+Q", () => $("source-search").focus());
    shortcut("Alt+L", () => this.#related());
    shortcut("Alt+O", () => this.enter());
    shortcut("Escape", leave, isInPane);
    shortcut("Enter", () => this.#look({ q: $("source-search").value }), isInSearch);
    shortcut("Enter", () => this.#attach(), isInWindow);
    for (const [key, step] of Object.entries({ ArrowRight: 1, ArrowLeft: -1 })) {
      shortcut(key, () => this.#step(step, false), isInWindow);
      shortcut(`Shift+${key}`, () => this.#step(step, true), isInWindow);
    }
  }
}

function howMany({ count, hits }) {
  const listed = hits.length;
  const wording =
    count > listed ? gettext("Found: %(count)s. The first %(listed)s are listed.") : gettext("Found: %(count)s.");
  return interpolate(wording, { count, listed }, true);
}

function leave() {
  document.activeElement.blur();
  (document.querySelector("#editor:not([hidden]) #question") ?? document.querySelector(".prose[tabindex]")).focus();
}

/** `from` and `to` are UTF-16 offsets. */
function sentencesAround(text, from, to = from + 1) {
  const sentences = sentencesIn(text);
  const [first, last] = [from, to - 1].map((offset) => sentences.containing(Math.min(offset, text.length - 1)));
  return text.slice(first.index, last.index + last.segment.length);
}

/** Null in a study that shows no source. */
export const source = data.source ? new Source(data.source) : null;

/** A note's passages, each of which leads to its place. With `remove`, each can be taken off. */
export function showEvidence(passages = [], remove = null) {
  const row = (passage, index) => {
    const quote = element("button", { className: "plain quote", onclick: () => source?.show(passage) }, passage.quote);
    return element("li", {}, quote, remove ? element("button", { className: "plain editing", onclick: () => remove(index) }, gettext("Remove")) : "");
  };
  $("evidence").replaceChildren(...passages.map(row));
  $("evidence").hidden = !passages.length;
  source?.mark(passages);
}
