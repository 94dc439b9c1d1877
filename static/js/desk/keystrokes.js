// What a keystroke is: a character of text, or a named key. It touches no DOM.

const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"];
const UNKNOWN_YET = ["Dead", "Process"]; // the start of an accented letter, or of an input method's word
const SOME_LETTER = "x";

export function isModifier(event) {
  return MODIFIERS.includes(event.key);
}

/** Safari sends the Enter that ends a composition after `compositionend`, with only the legacy code to show it. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/** The letter or digit on the key. Where the layout or Option gives another character, its place decides. */
function capOf(event) {
  if (/^[a-z\d]$/i.test(event.key)) return event.key.toUpperCase();
  return /^(?:Key|Digit)(.)$/.exec(event.code)?.[1] ?? event.key;
}

/** Such as "Enter", "Alt+M" or "Ctrl+Shift+Z". A Mac's Command key counts as Ctrl. */
export function nameOf(event) {
  const parts = [];
  if (event.ctrlKey || event.metaKey) parts.push("Ctrl");
  if (event.altKey) parts.push("Alt");
  if (event.shiftKey) parts.push("Shift");
  parts.push(capOf(event));
  return parts.join("+");
}

/** The character that the key types, or null. Backspace is "\b". `altTypes` is true of a Mac's Option key. */
export function characterOf(event, altTypes) {
  // Windows sends AltGr as Ctrl and Alt together, and types Alt with the number pad as a character code.
  const isAltGr = event.ctrlKey && event.altKey;
  const isCharacterCode = event.altKey && event.code.startsWith("Numpad");
  const isCommand = event.ctrlKey || event.metaKey || (event.altKey && !altTypes);
  if (isCommand && !isAltGr && !isCharacterCode) return null;

  if (event.key === "Backspace") return "\b";
  if ([...event.key].length === 1) return event.key;
  if (!UNKNOWN_YET.includes(event.key)) return null;
  if (event.code === "Space") return " ";
  const isDigit = event.key === "Process" && !event.shiftKey && event.code.startsWith("Digit");
  return isDigit ? event.code.at(-1) : SOME_LETTER;
}

/**
 * Digits, Enter and Space have just acted as shortcuts, and now a character of text follows. Were they "text" too,
 * were they meant as "shortcuts", or is it still "unsure"?
 */
export function meaningOf(keys, character) {
  const typed = keys + character;
  if (/\d(st?|nd?|rd?|th?)$/.test(typed)) return "unsure";
  if (/\d(st|nd|rd|th)\P{L}$/u.test(typed)) return "text";
  const wordFollowsDigit = /\d[\p{L}\p{Ps}\p{Pi}"']/u.test(typed);
  return wordFollowsDigit ? "shortcuts" : "text";
}
