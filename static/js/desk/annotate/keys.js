// The annotation screen's keyboard shortcuts. Each function returns what a key does, or null to leave the key alone.

import { $, hasModifier, onKey } from "../dom.js";
import { draft } from "../task.js";
import * as editor from "./editor.js";
import { firstMissing, severityRadios, typeBoxes } from "./form.js";

export function listenForKeys() {
  onKey((key, event, isTyping) => {
    const action = actionFor(key, event, isTyping);
    if (!action) return false;
    action();
    return true;
  });
}

function actionFor(key, event, isTyping) {
  if (key === "Escape" && editor.openKey) return editor.isPicking() ? editor.backToNote : editor.leaveNote;
  if (isTyping && event.target !== $("question")) return null;

  // Picking a type ends the typing, though the focus stays in the question.
  const isMidQuestion = isTyping && !editor.undoHistory.endsWithEditOf(editor.openKey);
  if (key === "Enter") return enterAction(event, isTyping, isMidQuestion);

  const isUndoKey = hasCtrlOrCmd(event) && /^[zy]$/i.test(key);
  if (isUndoKey && !isMidQuestion) return undoAction(key, event);

  // While typing, only Alt combinations that type nothing. On a Mac they all do, and Enter leads to the types.
  const hasOnlyAlt = event.altKey && !event.ctrlKey && !event.code.startsWith("Numpad");
  const isShortcut = isTyping ? hasOnlyAlt : !hasCtrlOrCmd(event);
  if (!isShortcut) return null;
  return readingAction(key) ?? editingAction(key, isTyping);
}

function hasCtrlOrCmd(event) {
  return event.ctrlKey || event.metaKey;
}

function enterAction(event, isTyping, isMidQuestion) {
  // In a question that may be half typed, Ctrl+Enter finishes the note and not the task.
  if (isMidQuestion && hasCtrlOrCmd(event)) return editor.finishNote;

  const isPlain = !hasModifier(event) && !event.shiftKey;
  const isInField = event.target.matches("textarea, input");
  if (!editor.openKey || !isPlain || !isInField) return null;

  const missing = firstMissing(draft.get(editor.openKey));
  const typeIsNext = isTyping && missing?.field === typeBoxes[0];
  return typeIsNext ? () => typeBoxes[0].focus() : editor.finishNote;
}

function undoAction(key, event) {
  if (draft.readOnly) return null;
  return key === "z" && !event.shiftKey ? editor.undo : editor.redo;
}

/** These work in a submitted task too. */
function readingAction(key) {
  if (key === "j") return () => editor.stepThroughNotes(1);
  if (key === "k") return () => editor.stepThroughNotes(-1);
  if (key === "m" && editor.openKey) return editor.toggleMentions;
  return null;
}

function editingAction(key, isTyping) {
  if (draft.readOnly || !editor.openKey || editor.isPicking()) return null;
  if (/^[1-9]$/.test(key)) return () => typeBoxes[Number(key) - 1]?.click();
  if (key === "v" && severityRadios.length) return pickNextSeverity;
  if (key === "p") return () => editor.pickSpan(1);
  if (key === "r") return () => editor.pickSpan(0);
  if (key === "e") return () => $("question").focus();
  if (key === "Delete" && !isTyping) return editor.deleteNote;
  return null;
}

function pickNextSeverity() {
  const current = severityRadios.findIndex((radio) => radio.checked);
  const next = (current + 1) % severityRadios.length;
  severityRadios[next].click();
}
