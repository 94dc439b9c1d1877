// Which note is open, and all that can be done to a note.

import { $ } from "../dom.js";
import { Margin } from "../margin.js";
import { Passage } from "../passage.js";
import { Cursor } from "../selecting.js";
import { showEvidence, source } from "../source.js";
import { data, draft, toast } from "../task.js";
import * as form from "./form.js";
import { allNotes, blankNote, isBlank, isSameSpan, newKey, ownNotes } from "./notes.js";
import { UndoHistory } from "./undo.js";

const MOST_EVIDENCE = 10;

export const passage = new Passage($("text"), data.particles);
export const margin = new Margin(passage, data.types, openNote, (note) => form.firstMissing(note)?.tag ?? "");
export const undoHistory = new UndoHistory(draft);
export const cursor = new Cursor(passage, data.sentences, useSelection, (span) => source?.about(passage, span));

export let openKey = null;
let lastOpenKey = null;
let pickedIndex = null; // which of the open note's spans the next selection sets
let lastSelection = null; // snapped to words, and exactly as it was made
let mentionsAreOn = false;
let isRead = false;

export function isPicking() {
  return pickedIndex !== null;
}

// For the keys

export function questionBox() {
  if (!openKey) return null;
  function open() {
    if (!$("question").checkVisibility()) backToNote(); // a narrow screen hides it while a span is picked
  }
  return { field: $("question"), open };
}

/** Returns a function that goes back to the note that is open now. */
export function checkpoint() {
  const key = openKey;
  const span = margin.anchor?.span;
  const restoreHistory = undoHistory.checkpoint();
  return () => {
    if (key && key !== openKey) openNote(key, span);
    restoreHistory();
    form.showError("");
  };
}

// Opening and closing

/** The editor goes beside `span`, or beside the note's first span. */
export function openNote(key, span) {
  const note = allNotes().find((candidate) => candidate.key === key);
  if (note.isReference) {
    passage.reveal(note.spans[0]);
    return;
  }
  if (key !== openKey) closeNote();
  openKey = key;
  lastOpenKey = key;
  pickedIndex = null;
  lastSelection = null;

  const anchor = span ?? note.spans[0];
  source?.about(passage, anchor);
  render();
  passage.reveal(anchor, $("editor"));
  margin.layOut({ span: anchor, floor: scrollY + $("typing").getBoundingClientRect().top });
  $("question").focus({ preventScroll: true });
}

/** Stop picking a span, and return to the open note's question. */
export function backToNote() {
  openNote(openKey);
}

/** Open the next note (1) or the previous one (-1), round the ends. */
export function stepThroughNotes(step) {
  const notes = ownNotes();
  if (!notes.length) return;
  const current = notes.findIndex((note) => note.key === (openKey ?? lastOpenKey));
  const next = step > 0 ? (current + 1) % notes.length : Math.max(current, 0) - 1;
  openNote(notes.at(next).key);
  // Out of the question, so that a digit picks a type.
  $("types").focus({ preventScroll: true });
}

export function closeNote() {
  const key = openKey;
  openKey = null;
  pickedIndex = null;
  lastSelection = null;
  mentionsAreOn = false; // or asking for the next note's would switch them off
  margin.anchor = null;
  form.showError("");

  // A selection that was left without a word or a type was a slip.
  const note = key && draft.get(key);
  if (note && isBlank(note) && !draft.readOnly) {
    draft.set(key, null);
    undoHistory.dropEmptySteps(key, isBlank);
  }
  render();
}

/** Close the note, and go on in the text from where it is. */
export function leaveNote() {
  const span = margin.anchor?.span ?? draft.get(openKey).spans[0];
  closeNote();
  cursor.resume(span);
}

/** Leave the note, or point to what it still needs. */
export function finishNote() {
  const missing = form.firstMissing(draft.get(openKey));
  if (draft.readOnly || !missing) {
    leaveNote();
    return;
  }
  form.showError(missing.hint);
  missing.field.focus();
}

// Changing notes

function changeNote(key, note, { isTyping = false } = {}) {
  undoHistory.change(key, note, isTyping);
  form.showError("");
  if (!isTyping) render(); // nothing but the box itself shows the open note's question
}

export function editNote(fields, options) {
  changeNote(openKey, { ...draft.get(openKey), ...fields }, options);
}

function addNote(span) {
  const key = newKey();
  changeNote(key, blankNote(span));
  return key;
}

export function addNoteOnSameWords() {
  const key = addNote(draft.get(openKey).spans[0]);
  openNote(key);
}

export function deleteNote() {
  const key = openKey;
  closeNote();
  const note = draft.get(key);
  if (!note) return; // it was blank, and went when it was closed
  changeNote(key, null);
  passage.root.focus({ preventScroll: true });

  function restore() {
    changeNote(key, note);
    openNote(key);
  }
  toast(gettext("Annotation deleted."), { label: gettext("Undo"), run: restore });
}

export function undo() {
  if (openKey && isBlank(draft.get(openKey))) {
    closeNote();
    return;
  }
  const key = undoHistory.undo();
  showRestored(key);
  if (key) toast(gettext("Undone."), { label: gettext("Redo"), run: redo });
}

export function redo() {
  showRestored(undoHistory.redo());
}

function showRestored(key) {
  if (!key) {
    toast(gettext("There is nothing more to redo."));
    return;
  }
  render();
  if (draft.get(key)) openNote(key);
  $("types").focus({ preventScroll: true });
}

// Spans and evidence

function withQuote(span) {
  return { start: span.start, end: span.end, quote: passage.quote(span) };
}

function byStart(a, b) {
  return a.start - b.start;
}

/** A selection starts a note, or becomes the span that is being picked. */
export function useSelection(selection, { exact }) {
  const span = passage.snap(selection, exact);
  if (!span || draft.readOnly) return;
  getSelection().removeAllRanges();

  if (isPicking()) {
    const otherSpans = draft.get(openKey).spans.toSpliced(pickedIndex, 1);
    if (otherSpans.some((other) => isSameSpan(other, span))) {
      toast(gettext("This annotation already has those words. Select the other place."));
      return;
    }
    editNote({ spans: [...otherSpans, withQuote(span)].sort(byStart) });
    openNote(openKey, span);
  } else {
    // The same words again mean the same note, not a copy of it.
    const existing = allNotes().find((note) => note.spans.length === 1 && isSameSpan(note.spans[0], span));
    const key = existing?.key ?? addNote(withQuote(span));
    openNote(key, span);
  }
  lastSelection = { snapped: span, exact: passage.snap(selection, true) };
  renderOpenNote();
}

/** Let the next selection set the open note's first (0) or second (1) span. */
export function pickSpan(index) {
  pickedIndex = index;
  renderOpenNote();
  cursor.resume(draft.get(openKey).spans[0]);
}

function makeSpanExact(index) {
  const { spans } = draft.get(openKey);
  editNote({ spans: spans.with(index, withQuote(lastSelection.exact)) });
  $("question").focus();
}

function removeSpan(index) {
  const { spans } = draft.get(openKey);
  editNote({ spans: spans.toSpliced(index, 1) });
  backToNote();
}

/** Returns whether the open note took the passage of the source. */
export function attachEvidence(found) {
  if (!openKey || draft.readOnly) {
    toast(gettext("Open an annotation first. Then attach this passage to it."));
    return false;
  }
  const evidence = draft.get(openKey).evidence ?? [];
  const others = evidence.filter((other) => !isSameSpan(other, found));
  if (others.length >= MOST_EVIDENCE) {
    toast(gettext("This annotation cannot have more passages."));
    return false;
  }
  editNote({ evidence: [...others, found].sort(byStart) });
  backToNote();
  return true;
}

function removeEvidence(index) {
  const { evidence } = draft.get(openKey);
  editNote({ evidence: evidence.toSpliced(index, 1) });
  backToNote();
}

// Rendering

export function toggleMentions() {
  mentionsAreOn = !mentionsAreOn;
  renderOpenNote();
}

export function markAsRead() {
  isRead = true;
  renderSubmit(ownNotes().length);
}

export function render() {
  const openNoteIsGone = openKey && !draft.get(openKey);
  if (openNoteIsGone) {
    openKey = null;
    pickedIndex = null;
  }
  const notes = allNotes();
  margin.render(notes, openKey);
  renderOpenNote();
  const ownCount = notes.filter((note) => !note.isReference).length;
  renderSubmit(ownCount);
}

/** "Nothing confusing" always works, but does not invite a click before the text is read. */
function renderSubmit(count) {
  $("submit").textContent = submitLabel(count);
  $("submit").classList.toggle("primary", count > 0 || isRead);
}

function submitLabel(count) {
  if (!count) return data.words.nothing_found;
  const wording = ngettext("Submit %(count)s annotation", "Submit %(count)s annotations", count);
  return interpolate(wording, { count }, true);
}

function renderOpenNote() {
  const note = openKey && draft.get(openKey);
  if (!note) {
    passage.paint("mention", []);
    showEvidence([]);
    return;
  }
  const mentions = mentionsAreOn ? note.spans.flatMap((span) => passage.mentions(span)) : [];
  passage.paint("mention", mentions);
  showEvidence(note.evidence, removeEvidence);
  form.showSpans(note.spans.map((_span, index) => describeSpan(note, index)));
  form.showFields(note);
  form.showPicking(isPicking());
  form.showMentions(mentionsAreOn, sentencesWith(mentions));
}

function describeSpan(note, index) {
  const span = note.spans[index];
  const isLastSelected = lastSelection && isSameSpan(lastSelection.snapped, span);
  const wasGrown = isLastSelected && !isSameSpan(lastSelection.exact, span);

  const actions = [];
  if (wasGrown) actions.push({ label: gettext("Exact"), run: () => makeSpanExact(index) });
  actions.push({ label: gettext("Reselect"), run: () => pickSpan(index) });
  if (note.spans.length > 1) actions.push({ label: gettext("Remove"), run: () => removeSpan(index) });
  return { quote: passage.shown(span), onClick: () => openNote(openKey, span), actions };
}

function sentencesWith(mentions) {
  const sentences = [];
  for (const [start, end] of data.sentences) {
    const hasMention = mentions.some((mention) => start <= mention.start && mention.start < end);
    if (hasMention) sentences.push(passage.shown({ start, end }));
  }
  return sentences;
}
