// The task's draft. A change goes to this browser's storage at once, and stays there until the server has it.
// Clocks tell news from repeats and clashes.

import { combineChanges, fingerprint, isClash, mergeCounts, tick, unsavedChanges } from "./clocks.js";
import { randomId } from "./dom.js";

const TYPING_PAUSE = 250;
const SAVE_INTERVAL = 1000; // between the saves of someone who types on; the browser's storage has every key at once
export const RETRY = 2000;
const PATIENCE = 15000;

/** Fires "state" when `state` may have changed, and "change" when entries come from elsewhere. */
export class Draft extends EventTarget {
  tab = randomId();
  problems = {}; // by key: why the server refused the change
  hasCrashed = false; // the last call met a fault in the server, and not an outage that will pass
  #pending = {};
  #seconds = {};
  #savedSeconds = {};
  #trouble = "";
  #adopted = [];
  #timer = null;
  #sending = null;
  #sentAt = -Infinity;

  constructor({ key, entries, revision, readOnly, assignedAt }) {
    super();
    Object.assign(this, { entries, revision, readOnly, assignedAt, prefix: `plothole:${key}:` });
    this.#adopt();
    this.#merge(entries);
    // A reloaded page may have been made just before the old one's last save arrived.
    const isReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (this.#hasUnsaved || isReloaded) this.#schedule(0);
    addEventListener("online", () => this.sync());
    addEventListener("focus", () => this.sync());
    addEventListener("pagehide", () => this.#leave());
    document.addEventListener("visibilitychange", () => document.hidden && this.#leave());
    addEventListener("beforeunload", (event) => this.unprotected && this.#hasNews && event.preventDefault());
  }

  get(key) {
    return (this.#pending[key] ?? this.entries[key])?.value ?? null;
  }

  keys() {
    return Object.keys({ ...this.entries, ...this.#pending }).filter((key) => this.get(key) !== null);
  }

  set(key, value) {
    const clock = (this.#pending[key] ?? this.entries[key])?.clock ?? {};
    this.#pending[key] = { value, clock: tick(clock, this.tab) };
    delete this.problems[key];
    this.#store();
    this.#schedule(this.#pause);
    this.#announce("state");
  }

  /** Equal for as long as no value changes, here or in another tab, and the task is not reopened. */
  get fingerprint() {
    const values = Object.fromEntries(this.keys().map((key) => [key, this.get(key)]));
    return fingerprint({ values, assignedAt: this.assignedAt });
  }

  /** Returns a function that gives every entry the value that it has now. */
  checkpoint() {
    const values = new Map(this.keys().map((key) => [key, this.get(key)]));
    return () => {
      for (const key of new Set([...values.keys(), ...this.keys()])) {
        const value = values.get(key) ?? null;
        if (fingerprint(value) !== fingerprint(this.get(key))) this.set(key, value);
      }
    };
  }

  addSeconds(count) {
    const total = (this.#seconds[this.tab] = (this.#seconds[this.tab] ?? 0) + count);
    this.#store();
    if (total % 20 < count) this.#schedule(0);
  }

  get state() {
    if (this.#trouble) return this.#trouble;
    if (this.clashes.length || Object.keys(this.problems).length) return "refused";
    return this.#hasNews ? "saving" : "saved";
  }

  /** Entries that this tab and another changed, neither knowing of the other. */
  get clashes() {
    return Object.entries(this.#pending)
      .filter(([key, mine]) => isClash(mine, this.entries[key]))
      .map(([key, mine]) => ({ key, mine: mine.value, theirs: this.entries[key].value }));
  }

  /** End a clash with this value, which now knows of both sides. */
  settle(key, value) {
    this.#pending[key].clock = mergeCounts(this.#pending[key].clock, this.entries[key].clock);
    this.set(key, value);
    this.#announce("change");
  }

  discard(key) {
    delete this.#pending[key];
    delete this.problems[key];
    this.#store();
    this.#announce("change", "state");
  }

  /** Send what is pending and learn what is new, one request at a time. */
  sync() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#sending = (this.#sending ?? Promise.resolve()).then(async () => {
      const changes = this.#sendable();
      this.#sentAt = performance.now();
      const seconds = { ...this.#seconds };
      const reply = await this.call("save", { changes, seconds, known: this.revision });
      if (reply && !reply.error) {
        this.#savedSeconds = seconds;
        this.#store();
      }
      for (const [key, sent] of Object.entries(changes)) {
        const problem = reply?.error ?? reply?.problems[key];
        if (problem && this.#pending[key] === sent) this.problems[key] = problem;
      }
      if (!reply || Object.keys(this.#sendable()).length) this.#schedule(reply ? this.#pause : RETRY);
      else this.#adoptAgain();
      this.#announce("state");
    });
    return this.#sending;
  }

  /** The server's reply, or null with `state` saying why there is none. */
  async call(action, body) {
    this.hasCrashed = false;
    try {
      const response = await this.#post(action, body, { signal: AbortSignal.timeout(PATIENCE) });
      this.hasCrashed = response.status === 500;
      if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) {
        this.#trouble = "signed-out";
        return null;
      }
      const reply = await response.json();
      this.#trouble = "";
      if (reply.revision >= this.revision) {
        this.revision = reply.revision;
        if (this.readOnly && !reply.readOnly) this.problems = {}; // what a closed study refused can go now
        this.readOnly = reply.readOnly;
        this.assignedAt = reply.assignedAt;
        if (this.#merge(reply.entries)) this.#announce("change");
      }
      return reply;
    } catch {
      this.#trouble = "offline";
      return null;
    } finally {
      this.#announce("state");
    }
  }

  /** The task is finished, so nothing of it needs to stay in the browser. */
  close() {
    this.#seconds = {};
    this.#store();
  }

  get #hasNews() {
    return Object.keys(this.#pending).length > 0;
  }

  get #hasUnsaved() {
    return this.#hasNews || Object.entries(this.#seconds).some(([tab, total]) => total !== this.#savedSeconds[tab]);
  }

  get #pause() {
    return Math.max(TYPING_PAUSE, this.#sentAt + SAVE_INTERVAL - performance.now());
  }

  #sendable() {
    const held = new Set([...this.clashes.map(({ key }) => key), ...Object.keys(this.problems)]);
    const sendable = Object.entries(this.#pending).filter(([key]) => !held.has(key));
    return Object.fromEntries(sendable.slice(0, 40)); // so that a long time offline never makes a request too large
  }

  #post(action, body, options) {
    // Read each time, because signing in again changes it.
    const token = /(?:^|; )plothole_csrf=(\w+)/.exec(document.cookie)?.[1] ?? "";
    const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
    return fetch(`${action}/`, { method: "POST", headers, body: JSON.stringify(body), redirect: "manual", ...options });
  }

  /** `entries` are all of them, or just those that a save sent. Returns whether any now shows differently. */
  #merge(entries) {
    const shown = () => fingerprint(Object.keys(entries).map((key) => this.get(key)));
    const before = shown();
    Object.assign(this.entries, entries);
    this.#pending = unsavedChanges(this.#pending, this.entries);
    this.#store();
    return shown() !== before;
  }

  #schedule(delay) {
    this.#timer ??= setTimeout(() => this.sync(), delay);
  }

  #leave() {
    if (this.#hasUnsaved) {
      this.#post("save", { changes: this.#sendable(), seconds: this.#seconds, known: this.revision }, { keepalive: true }).catch(() => {});
    }
  }

  #store() {
    try {
      if (this.#hasUnsaved) localStorage.setItem(this.prefix + this.tab, JSON.stringify([this.#pending, this.#seconds]));
      else localStorage.removeItem(this.prefix + this.tab);
      for (const name of this.#adopted.splice(0)) localStorage.removeItem(name);
      this.unprotected = false;
    } catch {
      this.unprotected = true; // storage is full or switched off
    }
  }

  /** Take over what earlier tabs left unsent. Two that clash are taken one after the other. */
  #adopt() {
    this.leftBehind = false;
    try {
      for (const name of Object.keys(localStorage)) {
        if (!name.startsWith(this.prefix) || name === this.prefix + this.tab) continue;
        const [pending, seconds] = JSON.parse(localStorage.getItem(name));
        const { changes, isComplete } = combineChanges(this.#pending, pending);
        this.#pending = changes;
        this.#seconds = mergeCounts(this.#seconds, seconds);
        if (isComplete) this.#adopted.push(name);
        else this.leftBehind = true;
      }
    } catch {
      this.unprotected = true;
    }
  }

  #adoptAgain() {
    if (!this.leftBehind || this.#hasNews) return;
    this.#adopt();
    this.#merge(this.entries);
    this.#announce("change");
    this.#schedule(0);
  }

  #announce(...names) {
    for (const name of names) this.dispatchEvent(new Event(name));
  }
}
