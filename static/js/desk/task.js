// What all screens share: the save state, clashes, active time, the comment, submitting and handing back.

import { $, element, setValue } from "./dom.js";
import { Draft, RETRY } from "./draft.js";
import "./help.js";
import { enterBox, isInTextBox, isTyping, routeTyping, settleShortcuts, shortcut, showDestination } from "./keys.js";

const IDLE_SECONDS = 90; // about the time it takes to read a screen of text without touching anything
const STATES = {
  saved: gettext("Saved"),
  saving: gettext("Saving…"),
  offline: gettext("Offline"),
  "signed-out": gettext("Signed out"),
  refused: gettext("Not saved"),
};
const NOT_SAVED = gettext("Not sent, because your work is not saved yet. See the notice at the top.");

export const data = JSON.parse($("task-data").textContent);
export const draft = new Draft(data);
let leaving = ""; // the action that is under way
let waiting = null; // the AbortController of a submission or hand-back that waits for the server
let toastTimer;

export function toast(message, action) {
  const button = action ? [element("button", { className: "plain", onclick: () => (($("toast").hidden = true), action.run()) }, action.label)] : [];
  $("toast").replaceChildren(message, ...button);
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), action ? 10000 : 6000);
}

/**
 * `screen` has: render(); describe(key, value), an entry as text; and ready(), which points the person to what is
 * unfinished and returns nothing, or returns what to submit; and box() and checkpoint(), as `routeTyping` describes
 * them. Its checkpoint need not cover the draft. It may have keepBoth(value), so that a clash can keep both sides.
 */
export function start(screen) {
  const describe = (key, value) => (value === null ? gettext("(deleted)") : typeof value === "string" ? value : screen.describe(key, value));
  const messages = [$("comment"), $("return-reason")].filter(Boolean);
  const render = () => {
    for (const field of messages) setValue(field, draft.get(field.id) ?? "");
    screen.render();
  };
  draft.addEventListener("change", render);
  draft.addEventListener("state", () => showState(screen, describe));
  for (const field of messages) field.addEventListener("input", () => draft.set(field.id, field.value));
  $("comment").closest("details").open = Boolean(draft.get("comment"));

  const submit = () => finish("submit", () => screen.ready());
  for (const button of document.querySelectorAll("[data-submits]")) button.addEventListener("click", submit);
  shortcut("Ctrl+Enter", submit, () => !isInTextBox());
  $("hand-back-form")?.addEventListener("submit", (event) => {
    if (event.submitter.value === "confirm") finish("hand-back", () => ({ reason: $("return-reason").value }));
  });
  // A page that comes back through the Back button would show the task as it was before submission.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  keepNoticesAboveSheet();
  countActiveTime();
  render();
  showState(screen, describe);
  connectKeys(screen, render);
}

function connectKeys(screen, render) {
  function checkpoint() {
    const restoreDraft = draft.checkpoint();
    const restoreScreen = screen.checkpoint();
    return () => {
      restoreDraft();
      render();
      restoreScreen();
      $("toast").hidden = true;
    };
  }

  function explain() {
    toast(draft.readOnly || gettext("There is nowhere to type here. Press Esc to use shortcuts."));
  }

  function hint() {
    return draft.readOnly ? "" : $("typing").dataset.hint;
  }

  routeTyping({ box: () => (draft.readOnly ? null : screen.box()), checkpoint, explain, tell: toast, hint });
  shortcut("Alt+C", () => enterBox());
  draft.addEventListener("change", settleShortcuts); // or taking them back would undo another tab's work
  draft.addEventListener("state", showDestination);

  const fold = $("comment").closest("details");
  fold.querySelector("summary").addEventListener("click", (event) => {
    if (fold.open) return;
    event.preventDefault();
    fold.open = true;
    $("comment").focus();
  });
}

/** A yes or no from a dialog whose yes button has the value "confirm". */
export function ask(name) {
  $(name).returnValue = "";
  $(name).showModal();
  return new Promise((resolve) => $(name).addEventListener("close", () => resolve($(name).returnValue === "confirm"), { once: true }));
}

async function finish(action, prepare) {
  if (draft.readOnly) return;
  if (leaving && !waiting) {
    if (action !== leaving) toast(gettext("Not sent, because your earlier click is still being sent."));
    return;
  }
  if (waiting) $("toast").hidden = true;
  waiting?.abort(); // the later click is what they mean
  waiting = null;
  const attempt = new AbortController();
  leaving = action;
  let changedElsewhere = false;
  const notice = () => (changedElsewhere = true);
  draft.addEventListener("change", notice);
  await saveAll();
  draft.removeEventListener("change", notice);
  if (!["saved", "offline"].includes(draft.state)) toast(NOT_SAVED);
  else if (changedElsewhere && action === "submit") toast(gettext("Another tab changed this task. Check it, then submit."));
  else if (isTyping() && action === "submit") toast(gettext("Not sent, because you kept typing."));
  else {
    const shown = draft.fingerprint;
    const body = await prepare();
    const reply = body && (await deliver(action, body, shown, attempt));
    if (reply?.next) {
      draft.close();
      return location.assign(reply.next);
    }
    if (attempt.signal.aborted) return;
    if (body) toast(reply.error);
  }
  leaving = "";
  waiting = null;
}

async function saveAll() {
  do await draft.sync();
  while (draft.state === "saving");
}

/** Waits out an outage, for as long as the task stays as it was `shown`. The reply has `next` or `error`. */
async function deliver(action, body, shown, attempt) {
  for (;;) {
    if (draft.state === "saving") await saveAll();
    if (attempt.signal.aborted) return null;
    if (draft.fingerprint !== shown) return { error: gettext("Not sent, because the task changed meanwhile. Check it, then send it again.") };
    const reply = draft.state === "saved" && (await draft.call(action, { ...body, revision: draft.revision }));
    if (reply) return reply;
    if (draft.state !== "offline") return { error: NOT_SAVED };
    if (draft.hasCrashed) return { error: gettext("The server did not answer. Your work is kept; try again in a moment.") };
    if (!waiting && !attempt.signal.aborted) {
      waiting = attempt;
      toast(gettext("This is sent as soon as the server answers. Keep this tab open."));
      clearTimeout(toastTimer); // so that it stays
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY));
    await saveAll();
  }
}

function showState(screen, describe) {
  const { state, readOnly } = draft;
  if ($("save-state").dataset.state !== state) {
    $("save-state").dataset.state = state;
    $("save-state").textContent = STATES[state];
  }
  $("offline").hidden = state !== "offline";
  $("signed-out").hidden = state !== "signed-out";
  $("unprotected").hidden = !draft.unprotected || state === "saved" || state === "saving";
  $("read-only").hidden = !readOnly || Boolean(leaving);
  if ($("read-only").textContent !== readOnly) showReadOnly(readOnly);

  const problems = Object.entries(draft.problems).map(([key, message]) => [key, message, describe(key, draft.get(key))]);
  const clashes = draft.clashes.map((clash) => [clash, describe(clash.key, clash.mine), describe(clash.key, clash.theirs)]);
  // Rebuilding buttons that have not changed would take one from under the pointer.
  const signature = JSON.stringify([problems, clashes, readOnly]);
  if ($("unsaved").dataset.shows === signature) return;
  $("unsaved").dataset.shows = signature;
  const button = (label, onclick) => element("button", { onclick }, label);
  const notice = (heading, texts, buttons) =>
    element("div", { className: "notice error" }, element("strong", {}, heading), ...texts.map((text) => element("p", { className: "lines" }, text)), element("div", { className: "row" }, ...buttons));
  $("unsaved").replaceChildren(
    ...problems.map(([key, message, text]) => {
      const heading = interpolate(gettext("Not saved. %(reason)s"), { reason: message }, true);
      return notice(heading, [text], [button(gettext("Discard this change"), () => draft.discard(key))]);
    }),
    ...clashes.map(([{ key, mine, theirs }, here, there]) => {
      const buttons = [button(gettext("Keep this tab’s version"), () => draft.settle(key, mine)), button(gettext("Keep the other tab’s version"), () => draft.discard(key))];
      if (screen.keepBoth && mine?.spans && theirs) {
        buttons.push(button(gettext("Keep both"), () => (screen.keepBoth(mine), draft.discard(key))));
      }
      const inThisTab = interpolate(gettext("This tab: %(text)s"), { text: here }, true);
      const inTheOther = interpolate(gettext("The other tab: %(text)s"), { text: there }, true);
      return notice(gettext("This was also changed in another tab."), [inThisTab, inTheOther], buttons);
    }),
  );
}

function showReadOnly(reason) {
  $("read-only").textContent = reason;
  document.body.classList.toggle("read-only", Boolean(reason));
  for (const field of document.querySelectorAll("main textarea")) field.readOnly = Boolean(reason);
  for (const field of document.querySelectorAll("main input:not([type=hidden], [type=search]), #verdicts button")) field.disabled = Boolean(reason);
}

/** Notices float, so that one which comes or goes moves no text. On a narrow screen, a sheet has the foot. */
function keepNoticesAboveSheet() {
  const sheet = document.querySelector(".sheet");
  if (!sheet) return;
  const observer = new ResizeObserver(() => $("floating").style.setProperty("--sheet", `${sheet.offsetHeight}px`));
  observer.observe(sheet);
}

function countActiveTime() {
  let lastInput = performance.now();
  for (const name of ["pointermove", "pointerdown", "keydown", "input", "wheel", "scroll"]) {
    addEventListener(name, () => (lastInput = performance.now()), { passive: true, capture: true });
  }
  setInterval(() => {
    // Focus, not just visibility: two windows side by side must not both count the same second.
    const active = document.hasFocus() && performance.now() - lastInput < IDLE_SECONDS * 1000;
    if (active && !draft.readOnly) draft.addSeconds(1);
  }, 1000);
}
