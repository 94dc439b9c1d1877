import assert from "node:assert/strict";
import { test } from "node:test";

import { characterOf, meaningOf, nameOf } from "../../static/js/desk/keystrokes.js";

test("a shortcut has the same name on any layout", () => {
  assert.equal(nameOf({ key: "m", code: "Semicolon", altKey: true }), "Alt+M"); // AZERTY
  assert.equal(nameOf({ key: "µ", code: "KeyM", altKey: true }), "Alt+M"); // a Mac
  assert.equal(nameOf({ key: "ㅡ", code: "KeyM", altKey: true }), "Alt+M");
  assert.equal(nameOf({ key: "&", code: "Digit1", altKey: true }), "Alt+1");
  assert.equal(nameOf({ key: "z", code: "KeyZ", metaKey: true, shiftKey: true }), "Ctrl+Shift+Z");
});

test("a key that types is text, whatever is held with it", () => {
  assert.equal(characterOf({ key: "é", code: "Digit2" }), "é");
  assert.equal(characterOf({ key: "!", code: "Digit1", shiftKey: true }), "!");
  assert.equal(characterOf({ key: "²", code: "Digit2", ctrlKey: true, altKey: true }), "²"); // AltGr
  assert.equal(characterOf({ key: "#", code: "Digit3", altKey: true }, true), "#"); // Option
  assert.equal(characterOf({ key: "1", code: "Numpad1", altKey: true }), "1");
  assert.equal(characterOf({ key: "3", code: "Digit3", altKey: true }, false), null);
  assert.equal(characterOf({ key: "c", code: "KeyC", metaKey: true }, true), null);
});

test("a key that an input method has claimed is known by its place", () => {
  assert.equal(characterOf({ key: "Process", code: "Digit3" }), "3");
  assert.equal(characterOf({ key: "Process", code: "Space" }), " ");
  assert.match(characterOf({ key: "Process", code: "KeyS" }), /^\p{L}$/u);
});

test("digits are text if they go on as a number does, and shortcuts if a word follows at once", () => {
  const meaning = (typed) => meaningOf(typed.slice(0, -1), typed.at(-1));
  for (const typed of ["3 b", "19", "2.", "3-", "1,", "3\b", "3rd ", "21st,", "\nA", "\n\nA", "\n2 s"]) {
    assert.equal(meaning(typed), "text", typed);
  }
  for (const typed of ["3T", "3a", "3“", "3(", "3the", "1sta", "3re", "\n1A", "3명"]) {
    assert.equal(meaning(typed), "shortcuts", typed);
  }
  for (const typed of ["3r", "3rd", "4th"]) assert.equal(meaning(typed), "unsure", typed);
});
