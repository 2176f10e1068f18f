/** Turns what the rater does to a unit into entries of the outbox. */
import { fill } from "./dom.js";
import { Stopwatch } from "./stopwatch.js";

/** @typedef {import("./item.js").Item} Item @typedef {import("./item.js").Unit} Unit */

const NOTE_PAUSE_MS = 800;
// Less than this is not worth a request of its own, and goes out with the unit's next one.
const LEAST_TIME_MS = 250;

export class Recorder {
  #stopwatch = new Stopwatch();
  /** @type {Unit | null} */
  #unit = null;
  #reportedMs = 0;
  /** The index of the last message that the rater has had before them, in this item. */
  shown = -1;

  /** @param {string} api @param {import("./answer.js").Control} answer @param {{post: Function, postDraft: Function, release: Function}} outbox */
  constructor(api, answer, outbox) {
    this.api = api;
    this.answer = answer;
    this.outbox = outbox;
  }

  /** Leaves the unit before, with its note and its time. @param {Unit | null} unit */
  watch(unit) {
    if (unit === this.#unit) return;
    this.reportTime();
    this.outbox.release();
    this.#stopwatch.time(unit);
    this.#unit = unit;
    this.#reportedMs = unit?.time_ms ?? 0;
  }

  reportTime() {
    this.#stopwatch.lap();
    if (this.#unit && this.#unit.time_ms - this.#reportedMs >= LEAST_TIME_MS) this.outbox.post(this.#entry({}, ""));
  }

  /** @param {Item} item @param {{value: any, confidence?: number | null}} changes A null value withdraws. */
  decide(item, changes) {
    const { value } = changes;
    const done = value !== null && (this.answer.isComplete?.(value) ?? true);
    Object.assign(this.#unit, changes, { done });
    const words =
      value === null ? gettext("Withdrawing the answer to “%(text)s” in %(title)s") : gettext("%(label)s for “%(text)s” in %(title)s");
    const about = this.#inWords(words, item, { label: value === null ? "" : this.answer.describe(value).name });
    this.outbox.post({ ...this.#entry(changes, about), done });
  }

  /** @param {Item} item @param {string} text */
  note(item, text) {
    // The server can store neither a NUL nor half of an emoji.
    const note = (this.#unit.note = text.replace(/[\0\p{Surrogate}]/gu, "\ufffd"));
    const about = this.#inWords(gettext("The note “%(note)s” on “%(text)s” in %(title)s"), item, { note });
    this.outbox.postDraft(this.#entry({ note }, about), NOTE_PAUSE_MS);
  }

  #inWords(/** @type {string} */ text, /** @type {Item} */ item, /** @type {object} */ values) {
    return fill(text, { ...values, text: item.excerptOf(this.#unit), title: item.title });
  }

  /** @param {object} changes @param {string} about */
  #entry(changes, about) {
    this.#stopwatch.lap();
    const { id, time_ms, served_at } = this.#unit;
    this.#reportedMs = time_ms;
    return { url: `${this.api}/units/${id}/vote`, unit: id, about, body: { ...changes, time_ms: Math.round(time_ms), shown: this.shown, served_at } };
  }
}
