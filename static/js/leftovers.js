// What the desk has left in this browser's storage (see desk/draft.js). It is sent and cleared before signing out.
import { unsavedChanges } from "./desk/clocks.js";

const PATIENCE = 10000;
const DRAFT_NAME = /^plothole:([\w-]+):/;

/** Returns how many of this person's drafts the server still lacks. Those stay, and so do other people's. */
export async function sendLeftovers(token) {
  let unsent = 0;
  for (const name of Object.keys(localStorage)) {
    const task = DRAFT_NAME.exec(name)?.[1];
    if (task && !(await send(name, task, token))) unsent += 1;
  }
  return unsent;
}

async function send(name, task, token) {
  const stored = localStorage.getItem(name);
  if (stored === null) return true;
  const [changes, seconds] = JSON.parse(stored);
  let entries = {};
  try {
    const response = await fetch(`/tasks/${task}/save/`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": token },
      body: JSON.stringify({ changes, seconds }),
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE),
    });
    if ([403, 404].includes(response.status)) return true; // it is not this person's task
    entries = (await response.json()).entries;
  } catch {
    // The server did not answer, so it has none of them.
  }
  const isSaved = Object.keys(unsavedChanges(changes, entries)).length === 0;
  if (isSaved && localStorage.getItem(name) === stored) localStorage.removeItem(name);
  return isSaved;
}
