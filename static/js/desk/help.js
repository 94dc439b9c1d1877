// The guidelines and the list of shortcuts, one key away.

import { $ } from "./dom.js";
import { shortcut } from "./keys.js";

document.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-opens]")?.dataset.opens;
  if (name) $(name).showModal();
});

shortcut("F1", () => $("guidelines").showModal());
shortcut("F2", () => $("shortcuts").showModal());
