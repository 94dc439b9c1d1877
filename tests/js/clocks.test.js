import assert from "node:assert/strict";
import { test } from "node:test";

import {
  combineChanges,
  fingerprint,
  isClash,
  mergeCounts,
  tick,
  unsavedChanges,
} from "../../static/js/desk/clocks.js";
import { forAll } from "./random.js";

const TABS = ["a", "b", "c"];

function entry(value, clock) {
  return { value, clock };
}

function randomClock(random) {
  const counts = random.list(3, () => [random.pick(TABS), 1 + random.below(3)]);
  return Object.fromEntries(counts);
}

function randomClocks(random) {
  return [randomClock(random), randomClock(random), randomClock(random)];
}

function hasSeen(clock, other) {
  return TABS.every((tab) => (clock[tab] ?? 0) >= (other[tab] ?? 0));
}

test("an edit counts for its own tab, and leaves the old clock alone", () => {
  const clock = { a: 1, b: 4 };
  assert.deepEqual(tick(clock, "a"), { a: 2, b: 4 });
  assert.deepEqual(tick(clock, "c"), { a: 1, b: 4, c: 1 });
  assert.deepEqual(clock, { a: 1, b: 4 });
});

test("merging takes each tab's higher count", () => {
  assert.deepEqual(mergeCounts({ a: 1, b: 4 }, { a: 3, b: 2, c: 1 }), { a: 3, b: 4, c: 1 });
});

test("neither order nor repeats matter to merging", () => {
  forAll(randomClocks, ([x, y, z]) => {
    assert.deepEqual(mergeCounts(x, y), mergeCounts(y, x));
    assert.deepEqual(mergeCounts(mergeCounts(x, y), z), mergeCounts(x, mergeCounts(y, z)));
    assert.deepEqual(mergeCounts(x, x), x);
  });
});

test("a fingerprint ignores the order of keys, but not that of a list", () => {
  const note = { question: "Who?", spans: [{ start: 1, end: 2 }] };
  const reordered = { spans: [{ end: 2, start: 1 }], question: "Who?" };
  assert.equal(fingerprint(note), fingerprint(reordered));
  assert.notEqual(fingerprint([1, 2]), fingerprint([2, 1]));
});

test("a change clashes only with an edit that it has not seen", () => {
  const change = entry("mine", { a: 2, b: 1 });
  assert.equal(isClash(change, undefined), false);
  assert.equal(isClash(change, entry("older", { a: 1, b: 1 })), false);
  assert.equal(isClash(change, entry("theirs", { a: 1, b: 2 })), true);
  assert.equal(isClash(change, entry("theirs", { c: 1 })), true);
});

test("a change is saved once the server has it, or has an edit made after it", () => {
  const changes = { note: entry("mine", { a: 2 }) };
  assert.deepEqual(unsavedChanges(changes, { note: entry("mine", { a: 2 }) }), {});
  assert.deepEqual(unsavedChanges(changes, { note: entry("later", { a: 2, b: 1 }) }), {});
});

test("a late reply does not take what was typed since", () => {
  const changes = { note: entry("Who is", { a: 2 }), other: entry("new", { a: 1 }) };
  assert.deepEqual(unsavedChanges(changes, { note: entry("Who", { a: 1 }) }), changes);
});

test("an edit back to the stored value is still sent, as an edit between them may be on its way", () => {
  const changes = { note: entry("Who", { a: 3 }) };
  assert.deepEqual(unsavedChanges(changes, { note: entry("Who", { a: 1 }) }), changes);
});

test("a clash waits for the person, unless both tabs came to the same value", () => {
  const deletion = { note: entry(null, { a: 1 }) };
  assert.deepEqual(unsavedChanges(deletion, { note: entry("theirs", { b: 1 }) }), deletion);
  assert.deepEqual(unsavedChanges(deletion, { note: entry(null, { b: 1 }) }), {});
});

test("a change that differs is dropped only if the stored entry has seen it", () => {
  forAll(randomClocks, ([mine, stored]) => {
    const unsaved = unsavedChanges({ note: entry("mine", mine) }, { note: entry("theirs", stored) });
    assert.equal("note" in unsaved, !hasSeen(stored, mine));
  });
});

test("a settled clash is no clash, and is sent", () => {
  forAll(randomClocks, ([mine, theirs]) => {
    const stored = entry("theirs", theirs);
    const settled = entry("mine", tick(mergeCounts(mine, theirs), "a"));
    assert.equal(isClash(settled, stored), false);
    assert.deepEqual(unsavedChanges({ note: settled }, { note: stored }), { note: settled });
  });
});

test("another tab's changes are added, and the later of two wins", () => {
  const own = { first: entry("old", { a: 1 }), second: entry("new", { a: 1, b: 1 }) };
  const other = { first: entry("new", { a: 1, b: 1 }), second: entry("old", { b: 1 }), third: entry("new", { b: 1 }) };
  const changes = { first: other.first, second: own.second, third: other.third };
  assert.deepEqual(combineChanges(own, other), { changes, isComplete: true });
});

test("combining never loses this tab's edits, and says if it left the other's behind", () => {
  forAll(randomClocks, ([own, other]) => {
    const { changes, isComplete } = combineChanges({ note: entry("own", own) }, { note: entry("other", other) });
    assert.ok(hasSeen(changes.note.clock, own));
    assert.equal(isComplete, hasSeen(changes.note.clock, other));
  });
});
