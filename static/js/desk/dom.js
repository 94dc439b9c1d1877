const AND = new Intl.ListFormat(document.documentElement.lang);

export const $ = (id) => document.getElementById(id);

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Assigning the same value would still move the cursor, and break off an input method. */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

/** The words on a button, or on the label of a box, without the key that is shown beside them. */
function labelOf(control) {
  const parts = [...(control.closest("label") ?? control).childNodes];
  return parts.find((part) => part.nodeType === Node.TEXT_NODE).data.trim();
}

/** How the one of `controls` that has this value is labelled, or the value itself if none has it. */
export function labelFor(value, controls) {
  const control = [...controls].find((candidate) => candidate.value === value);
  return control ? labelOf(control) : value;
}

export const quoted = (texts) => AND.format(texts.map((text) => `“${text}”`));

export function randomId() {
  return [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
