// Small conveniences for the pages outside the desk. Every page works without them.

import { sendLeftovers } from "./leftovers.js";

const MAX_UPLOAD = 200 * 1024 * 1024;
const DOUBLE_CLICK = 1500;

let sent = {};
let unsaved = null; // a form marked data-guarded that has been typed in

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  // The answer to a first click is lost with the second, and with it any message or new session.
  const isDouble = event.target === sent.form && event.submitter === sent.button && event.timeStamp - sent.at < DOUBLE_CLICK;
  if (isDouble || (question && !confirm(question))) return event.preventDefault();
  if (event.target.method === "post") sent = { form: event.target, button: event.submitter, at: event.timeStamp };
  if (event.target === unsaved) unsaved = null;
  if (event.target.id === "sign-out") {
    event.preventDefault();
    signOut(event.target);
  }
});

async function signOut(form) {
  const unsent = await sendLeftovers(form.csrfmiddlewaretoken.value).catch(() => 0); // storage may be switched off
  const question = gettext("Some of your work is not saved yet. It stays in this browser until you open its task again. Sign out now?");
  if (!unsent || confirm(question)) form.submit();
}

// A page that must show only once: Back and Reload lead to the page that it stands for.
const standsFor = document.querySelector("[data-stands-for]")?.dataset.standsFor;
if (standsFor) {
  history.replaceState(null, "", standsFor);
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}

document.addEventListener("input", ({ target }) => (unsaved = target.closest("form[data-guarded]") ?? unsaved));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

document.addEventListener("change", ({ target }) => {
  if (target.dataset.selects) {
    for (const box of document.getElementsByName(target.dataset.selects)) box.checked = target.checked && !box.disabled;
  }
  if (target.type === "file") {
    // The server would cut the connection, and the browser would say nothing useful.
    const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
    const tooLarge = gettext("Together, these files are larger than 200 MB. Choose fewer at a time.");
    target.setCustomValidity(size > MAX_UPLOAD ? tooLarge : "");
    target.reportValidity();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copies) return;
  const source = document.getElementById(target.dataset.copies);
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  await navigator.clipboard?.writeText(source.value ?? source.textContent).then(() => (target.textContent = gettext("Copied")), () => {});
});

// Newer results take the place of earlier ones. What the reader has opened or closed stays so.
let folds = [];
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.target.id.startsWith("figures")) return;
  folds = [...detail.target.querySelectorAll("details")].map((fold) => [fold.closest("[id]").id, fold.open]);
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (!target.id?.startsWith("figures")) return;
  for (const [id, isOpen] of folds) {
    const figure = document.getElementById(id);
    const fold = figure?.closest("details") ?? figure?.querySelector("details");
    if (fold) fold.open = isOpen;
  }
});

// If they cannot be had, the whole page says why. An outage passes, so then it keeps asking.
document.addEventListener("htmx:responseError", ({ target, detail }) => {
  if ("updates" in target.dataset && detail.xhr.status < 502) location.reload();
});
