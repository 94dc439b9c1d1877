import assert from "node:assert/strict";
import { test } from "node:test";

import { findMentions } from "../../static/js/desk/mentions.js";
import { IndexedText } from "../../static/js/desk/text.js";

const PARTICLES = "(?:가|는|은|를)?";

/** The other mentions of the first place with these words. */
function mentionsOf(words, text) {
  const indexed = new IndexedText(text);
  const span = indexed.spanOf(words, text.indexOf(words));
  const mentions = findMentions(indexed, span, PARTICLES);
  return mentions.map((mention) => [mention.start, indexed.quote(mention)]);
}

test("a name is found as a whole word, at its code point offset", () => {
  assert.deepEqual(mentionsOf("Ana", "Ana 🌊 Anatole, Ana"), [[15, "Ana"]]);
});

test("titles and common words in a span are no names", () => {
  const text = "The King Zed rules. The King is old, says the queen to Zed.";
  assert.deepEqual(mentionsOf("The King Zed", text), [[55, "Zed"]]);
});

test("a span with no name is looked for as it is", () => {
  assert.deepEqual(mentionsOf("3.5", "3.5 or 315 or 3.5"), [[14, "3.5"]]);
});

test("a Korean name is found under another particle, and without its surname", () => {
  assert.deepEqual(mentionsOf("김철수가", "김철수가 온다. 철수는 김철수를 닮았다."), [
    [9, "철수"],
    [13, "김철수"],
  ]);
});
