// The open note's form: showing a note in it, and what a note still needs.

import { $, element, setValue } from "../dom.js";
import { data } from "../task.js";

export const typeBoxes = [...$("types").querySelectorAll("input")];
export const severityRadios = [...document.querySelectorAll("#severities input")];

/** The first thing that a note still needs, or null: a tag for the margin, a hint, and the field to fill in. */
export function firstMissing(note) {
  if (data.needsQuestion && !note.question.trim()) {
    return { tag: gettext("Needs a question"), hint: data.words.question_missing, field: $("question") };
  }
  if (!note.types.length) {
    return { tag: gettext("Needs a type"), hint: gettext("Pick at least one type."), field: $("types") };
  }
  if (severityRadios.length && !note.severity) {
    return { tag: gettext("Needs a severity"), hint: gettext("Pick how severe it is."), field: $("severities") };
  }
  return null;
}

export function tickedTypes() {
  const ticked = typeBoxes.filter((box) => box.checked);
  return ticked.map((box) => Number(box.value));
}

export function showFields(note) {
  setValue($("question"), note.question);
  for (const box of typeBoxes) box.checked = note.types.includes(Number(box.value));
  for (const radio of severityRadios) radio.checked = radio.value === note.severity;
}

/** A row is {quote, onClick, actions}, and each of its actions is {label, run}. */
export function showSpans(rows) {
  $("spans").replaceChildren(...rows.map(spanRow));
  $("pair").hidden = rows.length > 1;
}

function spanRow({ quote, onClick, actions }) {
  const row = element("div", { className: "span" });
  row.append(element("button", { className: "plain quote", onclick: onClick }, quote));
  for (const { label, run } of actions) {
    row.append(element("button", { className: "plain editing", onclick: run }, label));
  }
  return row;
}

export function showPicking(isPicking) {
  $("picking").hidden = !isPicking;
  $("editor").classList.toggle("picking", isPicking);
}

export function showMentions(isOn, sentences) {
  const lines = sentences.length ? sentences : [gettext("No other mention.")];
  $("mention-list").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("mention-list").hidden = !isOn;
  $("mentions").setAttribute("aria-pressed", isOn);
}

export function showError(message) {
  $("note-error").textContent = message;
}
