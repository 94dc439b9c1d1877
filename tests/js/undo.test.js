import assert from "node:assert/strict";
import { test } from "node:test";

import { UndoHistory } from "../../static/js/desk/annotate/undo.js";
import { forAll } from "./random.js";

const KEYS = ["first", "second"];

function emptyDraft() {
  return new Map(KEYS.map((key) => [key, null]));
}

function randomChanges(random) {
  return random.list(10, () => ({ key: random.pick(KEYS), value: random.below(100), isTyping: random.below(2) === 0 }));
}

test("a run of typing is undone at once", () => {
  const draft = emptyDraft();
  const history = new UndoHistory(draft);
  history.change("first", "", false);
  history.change("first", "W", true);
  history.change("first", "Who", true);
  assert.equal(history.undo(), "first");
  assert.equal(draft.get("first"), "");
});

test("a new change leaves nothing to redo", () => {
  const history = new UndoHistory(emptyDraft());
  history.change("first", "Who", false);
  history.undo();
  history.change("second", "Why", false);
  assert.equal(history.redo(), null);
});

test("dropping an entry's empty steps keeps the one that brings its words back", () => {
  const draft = emptyDraft();
  const history = new UndoHistory(draft);
  history.change("first", "Who", false);
  history.change("first", "", false);
  history.change("first", "", false);
  history.dropEmptySteps("first", (value) => value === "");
  history.undo();
  assert.equal(draft.get("first"), "Who");
});

test("undoing everything empties the draft, and redoing everything restores it", () => {
  forAll(randomChanges, (changes) => {
    const draft = emptyDraft();
    const history = new UndoHistory(draft);
    for (const { key, value, isTyping } of changes) history.change(key, value, isTyping);
    const finished = new Map(draft);

    // There are no more steps than changes.
    changes.forEach(() => history.undo());
    assert.deepEqual(draft, emptyDraft());
    changes.forEach(() => history.redo());
    assert.deepEqual(draft, finished);
  });
});
