import assert from "node:assert/strict";
import { test } from "node:test";

import { beginsWithCounter, beginsWord, characterOf, nameOf } from "../../static/js/desk/keystrokes.js";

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

test("a letter or an opening mark begins a word, and the rest may go on from a number", () => {
  for (const character of "Ta명“(¿") assert.ok(beginsWord(character), character);
  for (const character of " 9.-,%\b") assert.ok(!beginsWord(character), character);
});

test("a counter goes on from a number", () => {
  const texts = ["rd ", "st,", "D film", "pm\n", "명이 나온다", "번째 문장", "장에서는 ", "년 뒤", "人が出る", "つの話", "个人物", "年後"];
  for (const text of texts) assert.ok(beginsWithCounter(text), text);
});

test("a comment does not, though it begins like one", () => {
  const texts = ["Not confusing", "the ", "A is", "I see", "혼란스럽지 않다", "명확하지 않다", "개연성이 ", "장면이 ", "人物が", "つまり"];
  for (const text of texts) assert.ok(!beginsWithCounter(text), text);
});

test("a word that is still being typed decides nothing", () => {
  for (const text of ["", "th", "D", "명", "명이", "人"]) assert.ok(!beginsWithCounter(text), text);
});
