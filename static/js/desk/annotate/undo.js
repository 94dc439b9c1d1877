// Undo and redo for a draft. A step holds the value that an entry had before a change.

export class UndoHistory {
  #draft;
  #undoSteps = [];
  #redoSteps = [];

  constructor(draft) {
    this.#draft = draft;
  }

  /** Change an entry. A run of typing in it is one step. */
  change(key, value, isTyping) {
    const last = this.#undoSteps.at(-1);
    const continuesTyping = isTyping && last?.isTyping && last.key === key;
    if (!continuesTyping) this.#undoSteps.push({ key, before: this.#draft.get(key), isTyping });
    this.#redoSteps = [];
    this.#draft.set(key, value);
  }

  /** Returns the key of the entry that it changed, or null if there was nothing to undo. */
  undo() {
    return this.#restore(this.#undoSteps, this.#redoSteps);
  }

  redo() {
    return this.#restore(this.#redoSteps, this.#undoSteps);
  }

  /** Whether the last change was to this entry, and was not typing. */
  endsWithEditOf(key) {
    const last = this.#undoSteps.at(-1);
    return last?.key === key && !last.isTyping;
  }

  /** Drop the latest steps of an entry, as long as they would bring back nothing or only an empty value. */
  dropEmptySteps(key, isEmpty) {
    const isEmptyStep = (step) => step?.key === key && (!step.before || isEmpty(step.before));
    while (isEmptyStep(this.#undoSteps.at(-1))) this.#undoSteps.pop();
  }

  /** Returns a function that forgets whatever happens from now on. */
  checkpoint() {
    const undoSteps = [...this.#undoSteps];
    const redoSteps = [...this.#redoSteps];
    return () => {
      this.#undoSteps = undoSteps;
      this.#redoSteps = redoSteps;
    };
  }

  clear() {
    this.#undoSteps = [];
    this.#redoSteps = [];
  }

  /** Take a step from one stack, and put what it replaces on the other, so that neither loses a word. */
  #restore(from, to) {
    const step = from.pop();
    if (!step) return null;
    to.push({ key: step.key, before: this.#draft.get(step.key) });
    this.#draft.set(step.key, step.before);
    return step.key;
  }
}
