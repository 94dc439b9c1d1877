// Merging a draft's entries. An entry is {value, clock}, and its vector clock counts each tab's edits to it.
// save_draft in annotation/desk/work.py keeps the server's half of the rule.

/** Whether `clock` has seen every edit that `other` has. */
function includes(clock, other) {
  return Object.entries(other).every(([tab, count]) => (clock[tab] ?? 0) >= count);
}

/** The clock after one more edit by the tab. */
export function tick(clock, tab) {
  const count = clock[tab] ?? 0;
  return { ...clock, [tab]: count + 1 };
}

/** The higher count for each tab. */
export function mergeCounts(counts, others) {
  const merged = { ...counts };
  for (const [tab, count] of Object.entries(others)) {
    merged[tab] = Math.max(count, counts[tab] ?? 0);
  }
  return merged;
}

/** A text that is the same for equal values, whatever the order of their keys. */
export function fingerprint(value) {
  const sortKeys = (_key, part) => (part?.constructor === Object ? Object.entries(part).sort() : part);
  return JSON.stringify(value, sortKeys);
}

/** Whether the change was made without knowing of the stored entry, if there is one. */
export function isClash(change, stored) {
  return Boolean(stored) && !includes(change.clock, stored.clock);
}

function isSaved(change, stored) {
  if (!stored) return false;
  if (includes(stored.clock, change.clock)) return true;
  // Two tabs that came to the same value leave nothing to choose between.
  return isClash(change, stored) && fingerprint(change.value) === fingerprint(stored.value);
}

/** Those of the changes that the stored entries still lack. Both are by key. */
export function unsavedChanges(changes, entries) {
  const unsaved = Object.entries(changes).filter(([key, change]) => !isSaved(change, entries[key]));
  return Object.fromEntries(unsaved);
}

/** Add another tab's changes to this tab's. Where two clash, this tab's stays, and `isComplete` is false. */
export function combineChanges(ownChanges, otherChanges) {
  const changes = { ...ownChanges };
  let isComplete = true;
  for (const [key, other] of Object.entries(otherChanges)) {
    const own = changes[key];
    if (!own || includes(other.clock, own.clock)) changes[key] = other;
    else if (isClash(own, other)) isComplete = false;
  }
  return { changes, isComplete };
}
