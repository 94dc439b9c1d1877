// The validation screen. Each annotation is one entry of the draft: {verdict, reasons, comment}.

import { $, element, labelFor, setValue } from "./dom.js";
import { enterBox, isInTextBox, shortcut } from "./keys.js";
import { Passage } from "./passage.js";
import { showEvidence, source } from "./source.js";
import { data, draft, start, toast } from "./task.js";

const SIGNS = { agree: "✓", partial: "~", disagree: "✗" };

const passage = new Passage($("text"), data.particles);
const items = data.asked.map((item) => ({ ...item, spans: item.spans.map(([start, end]) => ({ start, end })) }));
const verdictButtons = [...$("verdicts").children];
const reasonBoxes = [...$("reasons").querySelectorAll("input")];
const answerTo = (item) => draft.get(item.key) ?? { verdict: "", reasons: [], comment: "" };
const firstOpen = () => items.findIndex((item) => !answerTo(item).verdict);
const steps = items.map((_, index) => element("button", { onclick: () => go(index) }));
let at = Math.max(0, firstOpen());
let justDecided = null; // the annotation that has just got a verdict, and so takes the typing
let resumeAt = null; // where to go on, once its comment is written
let showMentions = false;

function answer(fields) {
  if (draft.readOnly) return;
  justDecided = null;
  draft.set(items[at].key, { ...answerTo(items[at]), ...fields });
  render();
}

function decide(verdict) {
  if (draft.readOnly) return;
  const { verdict: earlier, reasons } = answerTo(items[at]);
  const dropsReasons = verdict === "agree" && earlier !== "agree" && reasons.length > 0;
  answer({ verdict, reasons: dropsReasons ? [] : reasons });
  if (dropsReasons) toast(gettext("You now agree, so your reasons for disagreeing were cleared."));
  if (isInTextBox()) document.activeElement.blur();
  if (firstOpen() >= 0) {
    const decided = at;
    const next = items.findIndex((item, index) => index > at && !answerTo(item).verdict);
    go(next >= 0 ? next : firstOpen());
    justDecided = decided;
    return;
  }
  resumeAt = null;
  if (!dropsReasons) toast(gettext("Every annotation has a verdict. Submit when you are ready."));
  passage.root.focus({ preventScroll: true }); // where Space scrolls
}

function go(index) {
  at = Math.min(Math.max(index, 0), items.length - 1);
  justDecided = null;
  resumeAt = null;
  render();
  // Both ends of a pair if they fit on the screen, and the first in any case.
  const { spans } = items[at];
  passage.reveal({ start: spans[0].start, end: spans.at(-1).end }, $("panel"));
}

function render() {
  const item = items[at];
  if (!item) return;
  const { verdict, reasons, comment } = answerTo(item);
  passage.paint("active", item.spans);
  passage.paint("mention", showMentions ? item.spans.flatMap((span) => passage.mentions(span)) : []);
  const position = { number: at + 1, total: items.length };
  $("position").textContent = interpolate(gettext("%(number)s of %(total)s"), position, true);
  if ($("asked").dataset.key !== item.key) {
    $("asked").dataset.key = item.key;
    $("item").scrollTop = 0;
    $("asked").textContent = item.question || (item.labels ? "" : gettext("(No question was given.)"));
    $("labels").replaceChildren(...(item.labels ?? []).map((label) => element("span", { className: "tag" }, label)));
    $("labels").hidden = !item.labels;
    showEvidence(item.evidence);
    source?.about(passage, item.spans[0]);
    $("quotes").replaceChildren(...item.spans.map((span) => element("p", {}, element("q", {}, passage.shown(span)))));
    const ends = item.spans.map((span, index) => {
      const label = interpolate(gettext("Span %(number)s"), { number: index + 1 }, true);
      return element("button", { className: "plain", onclick: () => passage.reveal(span, $("panel")) }, label);
    });
    $("ends").replaceChildren(...(ends.length > 1 ? ends : []));
  }
  for (const button of verdictButtons) button.setAttribute("aria-pressed", button.value === verdict);
  for (const box of reasonBoxes) box.checked = reasons.includes(box.value);
  setValue($("remark"), comment);
  $("mentions").setAttribute("aria-pressed", showMentions);
  steps.forEach((button, index) => {
    const given = answerTo(items[index]).verdict;
    button.textContent = `${index + 1} ${SIGNS[given] ?? ""}`;
    button.className = given ? "answered" : "";
    const state = given ? labelFor(given, verdictButtons) : gettext("no verdict yet");
    button.setAttribute("aria-label", `${index + 1}: ${state}`);
    button.setAttribute("aria-current", index === at);
  });
}

function toggleMentions() {
  showMentions = !showMentions;
  justDecided = null;
  render();
}

function commentBox() {
  if (!items.length) return null;
  const index = justDecided ?? at;
  const name = interpolate(gettext("Comment on annotation %(number)s"), { number: index + 1 }, true);
  function open() {
    $("why").open = true;
    if (index === at) return;
    const next = at;
    go(index);
    resumeAt = next;
  }
  const shownBox = $("why").open ? $("remark") : $("why");
  return { field: $("remark"), name, open, outline: index === at ? shownBox : steps[index] };
}

function commentOnShown() {
  justDecided = null;
  enterBox(commentBox());
}

function leaveComment() {
  $("remark").blur();
  if (resumeAt !== null) go(resumeAt);
}

function declareShortcuts() {
  const isInComment = () => document.activeElement === $("remark");
  // The digits go on from the verdicts to the reasons.
  const actions = [
    ...verdictButtons.map((button) => () => decide(button.value)),
    ...reasonBoxes.map((box) => () => box.click()),
  ];
  for (const [index, action] of actions.entries()) shortcut(String(index + 1), action);
  for (const name of ["Enter", "Ctrl+Enter", "Escape"]) shortcut(name, leaveComment, isInComment);
  for (const name of ["ArrowRight", "Alt+J"]) shortcut(name, () => go(at + 1));
  for (const name of ["ArrowLeft", "Alt+K"]) shortcut(name, () => go(at - 1));
  shortcut("Alt+M", toggleMentions);
  shortcut("Alt+C", commentOnShown);
}

$("items").append(...steps);
$("panel").hidden = !items.length;
$("why").open = matchMedia("(min-width: 56rem)").matches;
// A double click would give the next annotation a verdict unseen.
for (const button of verdictButtons) button.addEventListener("click", (event) => event.detail > 1 || decide(button.value));
$("reasons").addEventListener("change", () => answer({ reasons: reasonBoxes.filter((box) => box.checked).map((box) => box.value) }));
$("remark").addEventListener("input", () => draft.set(items[at].key, { ...answerTo(items[at]), comment: $("remark").value }));
$("mentions").addEventListener("click", toggleMentions);
// Whoever turns to the annotation on screen is done with the one before.
$("remark").addEventListener("focus", () => (justDecided = null));
document.addEventListener("pointerdown", ({ target }) => {
  if (!$("verdicts").contains(target)) justDecided = null;
});
if (items.length) declareShortcuts();

start({
  render,
  describe(key, { verdict, reasons, comment }) {
    const question = items.find((item) => item.key === key)?.question;
    const ticked = reasons.map((reason) => labelFor(reason, reasonBoxes));
    return [question, labelFor(verdict, verdictButtons), ...ticked, comment].filter(Boolean).join(" · ");
  },
  box: commentBox,
  checkpoint() {
    const before = { at, justDecided, resumeAt };
    return () => {
      if (at !== before.at) go(before.at);
      ({ justDecided, resumeAt } = before);
    };
  },
  ready() {
    if (firstOpen() < 0) return {};
    go(firstOpen());
    toast(gettext("This one still needs a verdict."));
  },
});
if (items.length) go(at);
