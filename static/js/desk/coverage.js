// The coverage screen. Each key event is one entry of the draft: {sentence}, which is null if it is not told.

import { $, element } from "./dom.js";
import { shortcut } from "./keys.js";
import { Passage } from "./passage.js";
import "./source.js";
import { data, draft, start, toast } from "./task.js";

const NEARBY = [0, -4, 4, -8, 8]; // pixels, so that a click between two lines takes the nearer one

const passage = new Passage($("text"));
const { events } = data;
const sentences = data.sentences.map(([start, end]) => ({ start, end }));
const answerTo = (event) => draft.get(event.key);
const firstOpen = () => events.findIndex((event) => !answerTo(event));
const steps = events.map((_, index) => element("button", { onclick: () => go(index) }));
let at = Math.max(0, firstOpen());
let chosen = null; // the sentence that is lit up
let lastChosen = 0; // where the arrow keys start, as events tend to come in order

function go(index) {
  at = Math.min(Math.max(index, 0), events.length - 1);
  choose(answerTo(events[at])?.sentence ?? null);
}

function choose(sentence) {
  chosen = sentence;
  render();
  if (chosen === null) return;
  lastChosen = chosen;
  $("toast").hidden = true;
  passage.reveal(sentences[chosen], $("panel"));
}

function moveBy(step) {
  const next = chosen === null ? lastChosen : chosen + step;
  choose(Math.min(Math.max(next, 0), sentences.length - 1));
}

function answer(sentence) {
  if (draft.readOnly) return;
  draft.set(events[at].key, { sentence });
  const next = events.findIndex((event, index) => index > at && !answerTo(event));
  if (firstOpen() >= 0) return go(next >= 0 ? next : firstOpen());
  choose(sentence);
  toast(gettext("Every event has an answer. Submit when you are ready."));
}

function answerTold() {
  if (chosen === null) return toast(gettext("First click the sentence that tells it."));
  answer(chosen);
}

function inWords(given) {
  if (!given) return gettext("no answer yet");
  if (given.sentence === null) return gettext("not told");
  return interpolate(gettext("told in sentence %(number)s"), { number: given.sentence + 1 }, true);
}

function signOf(given) {
  if (!given) return "";
  return given.sentence === null ? "✗" : "✓";
}

function render() {
  if (!events.length) return;
  const given = answerTo(events[at]);
  const spans = chosen === null ? [] : [sentences[chosen]];
  passage.paint("active", spans);
  $("position").textContent = interpolate(gettext("%(number)s of %(total)s"), { number: at + 1, total: events.length }, true);
  $("asked").textContent = events[at].text;
  $("quotes").replaceChildren(...spans.map((span) => element("p", {}, element("q", {}, passage.shown(span)))));
  $("told").setAttribute("aria-pressed", chosen !== null && given?.sentence === chosen);
  $("not-told").setAttribute("aria-pressed", given?.sentence === null);
  steps.forEach((button, index) => {
    const own = answerTo(events[index]);
    button.textContent = `${index + 1} ${signOf(own)}`;
    button.className = own ? "answered" : "";
    button.setAttribute("aria-label", `${index + 1}: ${inWords(own)}`);
    button.setAttribute("aria-current", index === at);
  });
}

$("items").append(...steps);
$("panel").hidden = !events.length;
$("text").addEventListener("click", ({ clientX, clientY }) => {
  const found = NEARBY.map((shift) => sentences.findIndex((span) => passage.covers(span, clientX, clientY + shift)));
  const index = found.find((candidate) => candidate >= 0);
  if (index !== undefined && events.length) choose(index);
});
// A double click would answer the next event unseen.
$("told").addEventListener("click", (event) => event.detail > 1 || answerTold());
$("not-told").addEventListener("click", (event) => event.detail > 1 || answer(null));

if (events.length) {
  shortcut("1", answerTold);
  shortcut("2", () => answer(null));
  shortcut("ArrowDown", () => moveBy(1));
  shortcut("ArrowUp", () => moveBy(-1));
  shortcut("ArrowRight", () => go(at + 1));
  shortcut("ArrowLeft", () => go(at - 1));
}

start({
  render,
  describe(key, given) {
    const text = events.find((event) => event.key === key)?.text;
    return [text, inWords(given)].filter(Boolean).join(" · ");
  },
  box: () => null,
  checkpoint() {
    const before = { at, chosen, lastChosen };
    return () => {
      ({ at, chosen, lastChosen } = before);
      render();
    };
  },
  ready() {
    if (firstOpen() < 0) return {};
    go(firstOpen());
    toast(gettext("This one still needs an answer."));
  },
});
if (events.length) go(at);
