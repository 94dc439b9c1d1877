// The task's notes. Each of the annotator's own is one entry of the draft: {spans, question, types}.

import { randomId } from "../dom.js";
import { data, draft } from "../task.js";

const KEY_PREFIX = "note:";

// They are shown once a practice task is submitted.
const referenceNotes = (data.reference ?? []).map((note, index) => ({
  ...note,
  key: `reference:${index}`,
  isReference: true,
  spans: note.spans.map(([start, end]) => ({ start, end })),
}));

export function newKey() {
  return KEY_PREFIX + randomId();
}

export function blankNote(span) {
  return { spans: [span], question: "", types: [] };
}

/** Whether the note is still no more than a selection. */
export function isBlank(note) {
  const hasText = note.question.trim() !== "";
  const hasLabel = note.types.length > 0 || Boolean(note.severity);
  const hasOtherSpan = note.spans.length > 1 || note.evidence?.length > 0;
  return !hasText && !hasLabel && !hasOtherSpan;
}

export function isSameSpan(a, b) {
  return a.start === b.start && a.end === b.end;
}

export function lengthOf(span) {
  return span.end - span.start;
}

export function sizeOf(note) {
  return note.spans.reduce((sum, span) => sum + lengthOf(span), 0);
}

/** Of two notes that start together, the larger comes first. */
function inReadingOrder(a, b) {
  return a.spans[0].start - b.spans[0].start || sizeOf(b) - sizeOf(a) || a.key.localeCompare(b.key);
}

/** In reading order, each with its key. */
export function ownNotes() {
  const keys = draft.keys().filter((key) => key.startsWith(KEY_PREFIX));
  const notes = keys.map((key) => ({ key, ...draft.get(key) }));
  return notes.sort(inReadingOrder);
}

/** With the reference notes. */
export function allNotes() {
  return [...ownNotes(), ...referenceNotes].sort(inReadingOrder);
}
