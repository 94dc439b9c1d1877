// Where a key goes, on every screen. The rule:
//
//   Whatever is typed goes to the text box that is named at the foot of the window.
//
// So no letter or punctuation mark is a shortcut. Digits, Enter and Space are both shortcuts and text. They act at
// once, unless the person is typing. If the next keys show them to be part of a sentence, what they did is taken back.

import { $ } from "./dom.js";
import { beginsWithCounter, beginsWord, characterOf, isComposing, isModifier, nameOf } from "./keystrokes.js";

const SENTENCE_PAUSE = 2000; // after this many milliseconds, a shortcut is no longer taken back
const NUMBER_PAUSE = 700; // digits that are further apart are not one number
const IS_APPLE = /^(Mac|iP)/.test(navigator.platform);

const TEXT_BOXES = "textarea:not([readonly]), input[type=search]";
const BUTTONS = "button, summary, a";
const CONTROLS = "button, summary, a, input";
const WORKS_IN_A_BOX = /^(Alt\+|Ctrl\+|F\d|Escape|Enter)/;
const MAY_REPEAT = /Arrow|\+[ZYJK]$/;
const ENDS_TEXT = /(Enter|Escape|Tab)$/;
const PASTES = ["Ctrl+V", "Ctrl+Shift+V", "Shift+Insert"];
const UNDOES = ["Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+Y"];

const shortcuts = [];
let screen = null;
let isInSentence = false; // text was typed, and no click or other key has come since
let recent = null; // the keys that may yet turn out to be text: {keys, time, timer, restore, box, word}
let clicked = new WeakSet(); // controls that have the focus from a click, and not from Tab
let isUsingMouse = false;
let spaceMayPress = true;
let outlined = null;

// What a screen declares

/**
 * `name` is a digit, which also works with Alt, or a key that types nothing, as `nameOf` spells it. Of several
 * shortcuts with one name, the first whose `when()` holds is run.
 */
export function shortcut(name, run, when = () => true) {
  shortcuts.push({ name, run, when });
}

/**
 * `box()` is the current text box, or null: {field}, and optionally its `name`, `open()` to bring it on screen, and
 * what to `outline` while it is not. `checkpoint()` returns a function that puts the screen back as it is now.
 * `explain()` tells the person that their typing has gone nowhere, and `tell(message)` anything else.
 * `hint()` says what to do while there is no box.
 */
export function routeTyping({ box, checkpoint, explain, tell, hint }) {
  screen = { box, checkpoint, explain, tell, hint };
  for (const name of ["focusin", "focusout", "mouseup", "click"]) addEventListener(name, showDestination);
  for (const name of ["close", "toggle"]) addEventListener(name, showDestination, true);
  showDestination();
}

export function isInTextBox() {
  return document.activeElement.matches(TEXT_BOXES);
}

/** While this holds, nothing that comes late may take the focus. */
export function isTyping() {
  const mayBeBetweenLines = Boolean(recent?.box?.field.matches("textarea"));
  return isInSentence || mayBeBetweenLines;
}

export function enterBox(box = destination()) {
  if (!box) return;
  const isElsewhere = document.activeElement !== box.field;
  if (isElsewhere) document.activeElement.blur(); // on a narrow screen, a sheet is hidden while the source has the focus
  box.open?.();
  box.field.focus();
}

/** For a choice that is followed by writing: an input method starts only in a box. A tap would call up the keyboard. */
export function enterBoxAfterClick(group) {
  group.addEventListener("click", ({ target }) => {
    if (isUsingMouse && target.matches("input")) enterBox();
  });
}

/** The recent shortcuts can no longer be taken back. */
export function settleShortcuts() {
  clearTimeout(recent?.timer);
  recent = null;
}

// Where typing goes

function openDialog() {
  return document.querySelector("dialog[open]");
}

function destination() {
  const dialog = openDialog();
  if (dialog) {
    const field = dialog.querySelector(TEXT_BOXES);
    return field && { field };
  }
  const current = screen.box();
  const focused = document.activeElement;
  if (isInTextBox() && focused !== current?.field) return { field: focused };
  return current;
}

export function showDestination() {
  const wouldGoBack = recent?.box && !/\d/.test(recent.keys);
  const box = wouldGoBack ? recent.box : destination();
  const words = describeDestination(box);
  if ($("typing").textContent !== words) $("typing").textContent = words;

  const marked = box?.outline ?? box?.field ?? null;
  if (marked === outlined) return;
  outlined?.classList.remove("takes-typing");
  marked?.classList.add("takes-typing");
  outlined = marked;
}

function describeDestination(box) {
  if (!box) return screen.hint();
  const name = box.name ?? box.field.getAttribute("aria-label") ?? box.field.labels[0].textContent;
  return interpolate(gettext("Typing goes to: %(box)s"), { box: name }, true);
}

// Keys that may be shortcuts or text

/** Call this before the key acts. */
function remember(key) {
  recent ??= { keys: "", restore: screen.checkpoint(), box: isInTextBox() ? destination() : null };
  recent.keys += key;
  recent.time = performance.now();
  clearTimeout(recent.timer);
  recent.timer = setTimeout(() => {
    settleShortcuts();
    showDestination();
  }, SENTENCE_PAUSE);
}

function followsDigit() {
  return /\d$/.test(recent?.keys ?? "");
}

function followsShortcut() {
  return /[^ ]/.test(recent?.keys ?? "");
}

/** A word is being typed right after a digit. It shows whether the digit was a number, however long it takes. */
function watchWord(field, character) {
  clearTimeout(recent.timer);
  recent.word ??= { field, start: field?.selectionStart, characters: "" };
  recent.word.characters += character;
}

/** `ending` stands for a key that is about to end the word. */
function takeBackIfCounted(ending = "") {
  if (!recent?.word) return;
  const { field, start, characters } = recent.word;
  // An input method's keys do not say what they type, but the box does.
  const typed = field ? field.value.slice(start, field.selectionEnd) : characters;
  if (beginsWithCounter(typed + ending)) takeBack(typed);
}

/** Undo what the recent keys did, and type them instead, with what has been `typed` since. */
function takeBack(typed = "") {
  const { keys, restore, box: boxThatWasLeft } = recent;
  settleShortcuts();
  restore();
  const box = boxThatWasLeft ?? destination();
  if (!box) return;
  if (/\d/.test(keys)) {
    const message = gettext("“%(keys)s” was read as text, so the shortcut was undone.");
    screen.tell(interpolate(message, { keys: keys.trim() }, true));
  }
  if (boxThatWasLeft) enterBox(box);
  else enterAtEnd(box);

  const { field } = box;
  let text = field.value ? keys : keys.trimStart();
  if (field.matches("input")) text = text.replaceAll("\n", " ");
  field.setRangeText(text + typed, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function enterAtEnd(box) {
  enterBox(box);
  const end = box.field.value.length;
  box.field.setSelectionRange(end, end);
}

// The listener, and a function for each kind of key

function onKeyDown(event) {
  if (isModifier(event)) return;
  if (!screen) {
    onCommand(event); // a page with shortcuts, but no task
    return;
  }
  if (isComposing(event) && isInTextBox()) return;

  const isWriting = isInTextBox() || isInSentence;
  const character = characterOf(event, IS_APPLE && isWriting);
  spaceMayPress = false;
  isUsingMouse = false;
  if (ENDS_TEXT.test(nameOf(event))) takeBackIfCounted("\n");
  if (/^(Shift\+)?Enter$/.test(nameOf(event))) onEnter(event);
  else if (character === null) onCommand(event);
  else if (isWriting) onText(event, character);
  else if (character === " ") onSpace(event);
  else if (findShortcut(character)) onDigit(event, character);
  else onText(event, character);
  showDestination();
}

function onKeyUp(event) {
  if (!screen) return;
  // A browser may press a control when Space comes up, whatever happened when it went down.
  if (event.key === " " && !spaceMayPress) event.preventDefault();
  // Changing the box would break off an input method's word.
  if (!event.isComposing) takeBackIfCounted();
}

function findShortcut(name) {
  if (openDialog()) return null;
  return shortcuts.find((candidate) => candidate.name === name && candidate.when());
}

/** The browser types the character into whichever box has the focus when this returns. */
function onText(event, character) {
  const mayBeComment = recent?.word || (followsDigit() && beginsWord(character));
  if (recent && !mayBeComment) takeBack();

  isInSentence = true;
  const box = destination();
  if (box && !isInTextBox()) enterAtEnd(box);
  if (mayBeComment) watchWord(box?.field, character);
  if (box) return;
  event.preventDefault();
  screen.explain();
}

function onDigit(event, digit) {
  event.preventDefault();
  if (event.repeat) return; // or a held key would answer the next item unseen
  const startsAnew = followsDigit() && performance.now() - recent.time > NUMBER_PAUSE;
  if (startsAnew) settleShortcuts();
  remember(digit);
  findShortcut(digit).run();
}

function onSpace(event) {
  const { target } = event;
  const wasClicked = clicked.has(target);
  if (target.matches(CONTROLS) && !wasClicked && !followsShortcut()) {
    settleShortcuts();
    spaceMayPress = true;
    return;
  }
  const continuesText = followsShortcut() || (wasClicked && destination()?.field.value);
  const isSecondSpace = recent?.keys.endsWith(" "); // which is meant to scroll
  if (continuesText && !isSecondSpace) event.preventDefault();
  if (wasClicked) target.blur(); // so that Space scrolls
  remember(" ");
}

function onEnter(event) {
  const isInBox = isInTextBox();
  if (!isInBox && (isInSentence || event.repeat)) {
    event.preventDefault();
    return;
  }
  const isOnButton = event.target.matches(BUTTONS);
  if (isOnButton && !clicked.has(event.target)) {
    settleShortcuts();
    return;
  }
  const found = findShortcut(nameOf(event));
  if (isInBox && !found) return;

  event.preventDefault();
  const mayBeLineBreak = isInBox || followsShortcut();
  const onlyEnterSoFar = /^\n+$/.test(recent?.keys ?? "");
  if (!onlyEnterSoFar) settleShortcuts();
  if (mayBeLineBreak) remember("\n");
  isInSentence = false;
  found?.run();
}

function onCommand(event) {
  settleShortcuts();
  isInSentence = false;
  if (event.key === "Tab") clicked = new WeakSet();

  const name = nameOf(event);
  const isInBox = isInTextBox();
  if (isInBox && !WORKS_IN_A_BOX.test(name)) return;
  const found = findShortcut(name.replace(/^Alt\+(?=\d$)/, ""));
  if (found) {
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.test(name)) found.run();
    return;
  }
  const pasteBox = screen && PASTES.includes(name) && !isInBox && destination();
  if (pasteBox) enterAtEnd(pasteBox);
  // The browser's own undo would go back into the last box, where the next digit would land.
  if (screen && UNDOES.includes(name) && !isInBox) event.preventDefault();
  const leavesBox = isInBox && !openDialog() && ["Escape", "Ctrl+Enter"].includes(name);
  if (leavesBox) document.activeElement.blur();
}

function onPointerDown({ target, pointerType }) {
  settleShortcuts();
  isInSentence = false;
  isUsingMouse = pointerType === "mouse";
  const control = target.closest("label")?.control ?? target.closest(CONTROLS);
  if (control) clicked.add(control);
}

document.addEventListener("keydown", onKeyDown);
document.addEventListener("keyup", onKeyUp);
document.addEventListener("pointerdown", onPointerDown, true);
document.addEventListener("click", () => (isInSentence = false), true); // a screen reader clicks with no pointer
