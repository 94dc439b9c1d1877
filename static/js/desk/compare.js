// The comparison screen. Each criterion is one entry of the draft, {choice, reason}, and each remark is one text.

import { labelFor, setValue } from "./dom.js";
import { enterBoxAfterClick, shortcut } from "./keys.js";
import "./source.js";
import { draft, start, toast } from "./task.js";

const criteria = [...document.querySelectorAll("[data-criterion]")].map((root) => ({
  root,
  key: root.dataset.criterion,
  label: root.querySelector("legend").textContent,
  radios: [...root.querySelectorAll("input")],
  reason: root.querySelector("textarea"),
}));
const remarks = [...document.querySelectorAll("[data-remark]")];
const firstUnchosen = () => criteria.find(({ key }) => !draft.get(key)?.choice);
let current = firstUnchosen() ?? criteria[0]; // whose reason takes the typing

/** On the criterion that has the focus, or else on the first that has no choice yet. */
function choose(index) {
  const focused = criteria.find(({ root }) => root.contains(document.activeElement));
  const { root, radios } = focused ?? firstUnchosen() ?? current;
  radios[index].click();
  root.focus(); // not the radio button, where an arrow key would change the choice
}

for (const criterion of criteria) {
  const { root, key, radios, reason } = criterion;
  root.addEventListener("input", () => draft.set(key, { choice: radios.find((radio) => radio.checked)?.value ?? "", reason: reason.value }));
  for (const name of ["focusin", "click"]) root.addEventListener(name, () => (current = criterion));
  enterBoxAfterClick(root);
}
for (const field of remarks) field.addEventListener("input", () => draft.set(field.dataset.remark, field.value));

for (const index of criteria[0].radios.keys()) shortcut(String(index + 1), () => choose(index));

start({
  render() {
    for (const { key, radios, reason } of criteria) {
      for (const radio of radios) radio.checked = radio.value === draft.get(key)?.choice;
      setValue(reason, draft.get(key)?.reason ?? "");
    }
    for (const field of remarks) setValue(field, draft.get(field.dataset.remark) ?? "");
  },
  describe(key, { choice, reason }) {
    const { label = key, radios = [] } = criteria.find((criterion) => criterion.key === key) ?? {};
    return `${label}: ${labelFor(choice, radios)}. ${reason}`;
  },
  box: () => ({ field: current.reason }),
  checkpoint() {
    const before = current;
    return () => (current = before);
  },
  ready() {
    const unfinished = criteria.find(({ key, reason }) => !draft.get(key)?.choice || !reason.value.trim());
    if (!unfinished) return {};
    const chosen = draft.get(unfinished.key)?.choice;
    (chosen ? unfinished.reason : unfinished.root).focus();
    const wording = chosen
      ? gettext("“%(criterion)s” still needs a reason.")
      : gettext("“%(criterion)s” still needs a choice.");
    toast(interpolate(wording, { criterion: unfinished.label }, true));
  },
});
