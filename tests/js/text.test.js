import assert from "node:assert/strict";
import { test } from "node:test";

import { IndexedText, MARKUP } from "../../static/js/desk/text.js";
import { forAll } from "./random.js";

const ASTRONAUT = "👩🏽‍🚀"; // four code points and seven UTF-16 units
const ACCENTED_E = "e\u0301";
const PIECES = ["Ana", "lamp's", "3.5", " ", " ", "\n", ".", "🌊", "𠮷", ASTRONAUT, ACCENTED_E, "순덕이는", "שלום"];

function randomTextAndSpan(random) {
  const text = random.list(12, () => random.pick(PIECES)).join("");
  const length = [...text].length;
  const start = random.below(length);
  const end = start + 1 + random.below(length - start);
  return { text, span: { start, end } };
}

/** As Python's text[start:end]. */
function sliceCodePoints(text, { start, end }) {
  return [...text].slice(start, end).join("");
}

/** The quote after snapping a selection that is written in [brackets]. Asterisks stand for hidden markup. */
function snapped(marked, { exact = false } = {}) {
  const [before, selected, after] = marked.split(/[[\]]/);
  const text = before + selected + after;
  const start = [...before].length;
  const end = start + [...selected].length;
  const indexed = new IndexedText(text, text.replaceAll("*", MARKUP));
  const span = indexed.snap({ start, end }, exact);
  return span && indexed.quote(span);
}

test("a surrogate pair is one code point", () => {
  const indexed = new IndexedText("a🌊b");
  const indexes = [0, 1, 2, 3].map((offset) => indexed.toUtf16(offset));
  const offsets = [0, 1, 2, 3, 4].map((index) => indexed.toCodePoint(index));
  assert.equal(indexed.length, 3);
  assert.deepEqual(indexes, [0, 1, 3, 4]);
  assert.deepEqual(offsets, [0, 1, 1, 2, 3]);
});

test("an empty text has one offset", () => {
  const indexed = new IndexedText("");
  assert.deepEqual([indexed.length, indexed.toUtf16(0), indexed.toCodePoint(0)], [0, 0, 0]);
});

test("every offset converts to UTF-16 and back", () => {
  forAll(randomTextAndSpan, ({ text }) => {
    const indexed = new IndexedText(text);
    assert.equal(indexed.length, [...text].length);
    for (let offset = 0; offset <= indexed.length; offset += 1) {
      assert.equal(indexed.toCodePoint(indexed.toUtf16(offset)), offset);
    }
  });
});

test("a quote is the slice that Python would take", () => {
  forAll(randomTextAndSpan, ({ text, span }) => {
    assert.equal(new IndexedText(text).quote(span), sliceCodePoints(text, span));
  });
});

test("a selection grows to whole words", () => {
  assert.equal(snapped("Ana ke[eps the la]mp."), "keeps the lamp");
  assert.equal(snapped("🌊 The la[m]p's light"), "lamp's");
  assert.equal(snapped("순[덕]이는 열쇠를 받는다."), "순덕이는");
});

test("punctuation is kept only if it was selected", () => {
  assert.equal(snapped("the [lamp]."), "lamp");
  assert.equal(snapped("the [lamp.]"), "lamp.");
});

test("white space and markup are trimmed from the ends, and kept inside", () => {
  assert.equal(snapped("Ana[ keeps\n]the lamp"), "keeps");
  assert.equal(snapped("Ana [**keeps**] the lamp"), "keeps");
  assert.equal(snapped("[Ana **keeps** the] lamp"), "Ana **keeps** the");
});

test("a word is whole across markup", () => {
  assert.equal(snapped("**김철수**[는] 떠났다"), "김철수**는");
  assert.equal(snapped("It is un*b[eli]ev*able now"), "un*believ*able");
  assert.equal(snapped("**[김철수]**는 떠났다", { exact: true }), "김철수");
});

test("a blank selection gives no span", () => {
  assert.equal(snapped("Ana[ \n ]keeps"), null);
  assert.equal(snapped("Ana[ **]keeps**"), null);
  assert.equal(snapped("An[]a"), null);
});

test("an exact selection may split a word, but not a character", () => {
  assert.equal(snapped("ke[ep]s", { exact: true }), "ep");
  assert.equal(snapped("caf[e]\u0301", { exact: true }), ACCENTED_E);
  assert.equal(snapped("a 👩[🏽]‍🚀 b", { exact: true }), ASTRONAUT);
});

test("snapping keeps all that was selected, and adds no white space", () => {
  forAll(randomTextAndSpan, ({ text, span }) => {
    const indexed = new IndexedText(text);
    const selected = sliceCodePoints(text, span).trim();
    for (const exact of [true, false]) {
      const result = indexed.snap(span, exact);
      assert.equal(result === null, selected === "");
      if (result === null) continue;
      const quote = indexed.quote(result);
      assert.ok(quote.includes(selected));
      assert.equal(quote, quote.trim());
    }
  });
});

test("snapping again changes nothing, and the exact span lies within the words", () => {
  forAll(randomTextAndSpan, ({ text, span }) => {
    const indexed = new IndexedText(text);
    const words = indexed.snap(span, false);
    const exact = indexed.snap(span, true);
    if (words === null) return;
    assert.deepEqual(indexed.snap(words, false), words);
    assert.deepEqual(indexed.snap(exact, true), exact);
    assert.ok(words.start <= exact.start && exact.end <= words.end);
  });
});

test("the cursor stops on words and emoji, and on punctuation only when it moves by characters", () => {
  const indexed = new IndexedText("🌊 Ana.");
  assert.deepEqual(indexed.unitAt(0, "word"), { start: 0, end: 1, isStop: true });
  assert.deepEqual(indexed.unitAt(3, "word"), { start: 2, end: 5, isStop: true });
  assert.deepEqual(indexed.unitAt(5, "word"), { start: 5, end: 6, isStop: false });
  assert.deepEqual(indexed.unitAt(5, "character"), { start: 5, end: 6, isStop: true });
  assert.deepEqual(indexed.unitAt(1, "character"), { start: 1, end: 2, isStop: false });
});
