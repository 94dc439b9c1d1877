// The annotation screen: it connects the page's controls to the editor, and checks the notes before they are submitted.

import * as editor from "./annotate/editor.js";
import { firstMissing, tickedTypes } from "./annotate/form.js";
import { allNotes, lengthOf, newKey, sizeOf } from "./annotate/notes.js";
import { whenRead } from "./annotate/reading.js";
import { declareShortcuts } from "./annotate/shortcuts.js";
import { $, quoted } from "./dom.js";
import { enterBoxAfterClick } from "./keys.js";
import { watchPointer } from "./selecting.js";
import { source } from "./source.js";
import { ask, data, draft, start, toast } from "./task.js";

// A span that is over both limits may be a slip of the mouse.
const LONG_SHARE = 0.25;
const LONG_CHARACTERS = 200;

const { margin, passage } = editor;

function listenToForm() {
  $("question").addEventListener("input", ({ target }) => {
    editor.editNote({ question: target.value }, { isTyping: true });
  });
  $("types").addEventListener("change", () => editor.editNote({ types: tickedTypes() }));
  $("severities")?.addEventListener("change", ({ target }) => editor.editNote({ severity: target.value }));
  enterBoxAfterClick($("editor"));
  $("pair").addEventListener("click", () => editor.pickSpan(1));
  $("stop-picking").addEventListener("click", editor.backToNote);
  $("mentions").addEventListener("click", editor.toggleMentions);
  $("another").addEventListener("click", editor.addNoteOnSameWords);
  $("delete").addEventListener("click", editor.deleteNote);
  $("done").addEventListener("click", editor.finishNote);
  $("undo").addEventListener("click", editor.undo);
}

function listenToSource() {
  source.onAttach = editor.attachEvidence;
  $("add-evidence").addEventListener("click", () => {
    source.enter();
    toast(gettext("Select a passage of the source, and attach it."));
  });
}

function listenToPointer() {
  passage.root.addEventListener("pointermove", (event) => {
    if (event.buttons) return;
    const [smallest] = notesAt(event.clientX, event.clientY);
    margin.point(smallest?.key);
  });
  passage.root.addEventListener("pointerleave", () => margin.point(null));
  watchPointer(passage, { choose: editor.useSelection, click: openNoteAt });
}

function spanAt(note, x, y) {
  return note.spans.find((span) => passage.covers(span, x, y));
}

/** The smallest first. */
function notesAt(x, y) {
  const notes = allNotes().filter((note) => spanAt(note, x, y));
  return notes.sort((a, b) => sizeOf(a) - sizeOf(b));
}

/** Each further click opens the next note there, so that a span under others can be reached. */
function openNoteAt(x, y) {
  if (editor.isPicking()) return;
  const notes = notesAt(x, y).filter((note) => !note.isReference);
  if (!notes.length) {
    editor.closeNote();
    return;
  }
  const current = notes.findIndex((note) => note.key === editor.openKey);
  const next = notes[(current + 1) % notes.length];
  editor.openNote(next.key, spanAt(next, x, y));
}

function describeNote(_key, note) {
  const quotes = quoted(note.spans.map((span) => passage.shown(span)));
  const types = data.types.filter((type) => note.types.includes(type.id));
  const typeNames = types.map((type) => type.name).join(", ");
  return `${quotes}: ${note.question} (${typeNames})`;
}

function findLongSpan(notes) {
  const limit = Math.max(LONG_CHARACTERS, LONG_SHARE * passage.length);
  for (const note of notes) {
    const span = note.spans.find((candidate) => lengthOf(candidate) > limit);
    if (span) return { note, span };
  }
  return null;
}

function confirmLongSpan({ note, span }) {
  const percent = Math.round((100 * lengthOf(span)) / passage.length);
  $("long-share").textContent = `${percent}%`;
  $("long-question").textContent = note.question;
  return ask("long-span");
}

/** What to submit, or null if the annotator has more to do. */
async function prepareSubmission() {
  const notes = allNotes();
  if (!notes.length) {
    const isConfirmed = await ask("nothing-confusing");
    return isConfirmed ? { nothing_confusing: true } : null;
  }

  const unfinished = notes.find(firstMissing);
  if (unfinished) {
    editor.openNote(unfinished.key);
    editor.finishNote(); // which points to what is missing
    return null;
  }

  const long = findLongSpan(notes);
  if (!long) return {};
  const isMeant = await confirmLongSpan(long);
  if (isMeant) return {};
  editor.openNote(long.note.key, long.span);
  return null;
}

// Undoing across another tab's change would overwrite it in silence.
draft.addEventListener("change", () => editor.undoHistory.clear());
listenToForm();
if (source) listenToSource();
listenToPointer();
declareShortcuts();
whenRead(passage, editor.markAsRead);
start({
  render: editor.render,
  describe: describeNote,
  keepBoth: (note) => draft.set(newKey(), note),
  box: editor.questionBox,
  checkpoint: editor.checkpoint,
  ready: prepareSubmission,
});
