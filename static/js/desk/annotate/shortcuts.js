// The annotation screen's keyboard shortcuts.

import { $ } from "../dom.js";
import { isInTextBox, shortcut } from "../keys.js";
import { draft } from "../task.js";
import * as editor from "./editor.js";
import { firstMissing, severityRadios, typeBoxes } from "./form.js";

const MOST_DIGITS = 9;

export function declareShortcuts() {
  shortcut("Escape", editor.backToNote, editor.isPicking);
  shortcut("Escape", editor.leaveNote, isNoteOpen);
  shortcut("Escape", () => editor.cursor.clear(), () => !isInTextBox());
  shortcut("Enter", () => $("types").focus(), typeIsNext);
  shortcut("Enter", editor.finishNote, isInNoteField);
  shortcut("Ctrl+Enter", editor.finishNote, () => isNoteOpen() && !isInOtherBox());
  shortcut("Alt+J", () => editor.stepThroughNotes(1));
  shortcut("Alt+K", () => editor.stepThroughNotes(-1));
  shortcut("Alt+M", editor.toggleMentions, isNoteOpen);

  shortcut("Ctrl+Z", editor.undo, canUndo);
  shortcut("Ctrl+Y", editor.redo, canUndo);
  shortcut("Ctrl+Shift+Z", editor.redo, canUndo);
  shortcut("Alt+P", () => editor.pickSpan(1), canEdit);
  shortcut("Alt+R", () => editor.pickSpan(0), canEdit);
  shortcut("Delete", editor.deleteNote, canEdit);
  if (severityRadios.length) shortcut("Alt+W", pickNextSeverity, canEdit);
  for (const [index, box] of typeBoxes.slice(0, MOST_DIGITS).entries()) {
    shortcut(String(index + 1), () => box.click(), canEdit);
  }
}

function isNoteOpen() {
  return editor.openKey !== null;
}

function isInQuestion() {
  return document.activeElement === $("question");
}

function isInOtherBox() {
  return isInTextBox() && !isInQuestion();
}

function isInNoteField() {
  return isNoteOpen() && document.activeElement.closest("#question, #types, #severities") !== null;
}

function typeIsNext() {
  if (!isNoteOpen() || !isInQuestion()) return false;
  return firstMissing(draft.get(editor.openKey))?.field === $("types");
}

function canEdit() {
  return isNoteOpen() && !draft.readOnly && !editor.isPicking() && !isInOtherBox();
}

/** In a question that is being typed, the browser's own undo works. Picking a type ends the typing. */
function canUndo() {
  const isMidQuestion = isInQuestion() && !editor.undoHistory.endsWithEditOf(editor.openKey);
  return !draft.readOnly && !isMidQuestion && !isInOtherBox();
}

function pickNextSeverity() {
  const current = severityRadios.findIndex((radio) => radio.checked);
  const next = (current + 1) % severityRadios.length;
  severityRadios[next].click();
}
