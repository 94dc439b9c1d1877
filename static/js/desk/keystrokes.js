// What a keystroke is: a character of text, or a named key, and whether text goes on from a number. It touches no DOM.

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

/** Whether the character begins a word, as a letter or an opening mark does. The others may go on from a number. */
export function beginsWord(character) {
  return /[\p{L}\p{Ps}\p{Pi}"'¿¡]/u.test(character);
}

// Words that follow a number with no space: "3rd", "3D", "3명이", "3人が".
// A word that often begins a comment is left out, even if it can count: 문장 (sentence), 주 (as in 주로), 화 (as in 화가).

const LATIN = /^(st|nd|rd|th|s|d|x|k|m|am|pm|km|kg|cm)[^\p{L}']/iu;

// A whole word, with its particles: "명이" counts, and "명확하지" does not.
const KOREAN_COUNTERS = "명|개|번|장|권|부|편|막|절|쪽|줄|년|개월|월|일|시간|시|분|살|세|대|배|층|위|가지|마리|차례|인칭|남매|형제|자매";
const KOREAN_ENDINGS = "[이가은는을를의에도만과와로나째간쯤씩뿐중후전뒤]|에서|에게|으로|부터|까지|밖에|인데|동안";
const KOREAN = new RegExp(`^(${KOREAN_COUNTERS})(${KOREAN_ENDINGS})*\\P{L}`, "u");

// Japanese and Chinese do not show where a word ends, so the next character decides.
const HAN = /^([人名個个回次年月日章番度歳岁歲位].|つ[のがはをもとめ目])/su;
const HAN_OTHER_WORDS = /^(人[物名間们們]|名[前字称]|[個个]人(?!物)|回[答想]|次[の要に]|年[齢龄代]|日本|位置)/u;

/** Whether the text goes on from a number. That shows only once the character after the counter is there. */
export function beginsWithCounter(text) {
  if (HAN_OTHER_WORDS.test(text)) return false;
  return LATIN.test(text) || KOREAN.test(text) || HAN.test(text);
}
