/** Adds to a unit's `time_ms` while it has the focus on a visible page. */
export class Stopwatch {
  /** @type {import("./item.js").Unit | null} */
  #unit = null;
  /** @type {number | null} */
  #since = null;

  constructor() {
    document.addEventListener("visibilitychange", () => this.lap());
  }

  /** @param {import("./item.js").Unit | null} unit */
  time(unit) {
    this.lap();
    this.#unit = unit;
  }

  /** Books the time that has run up to now. */
  lap() {
    const now = performance.now();
    if (this.#unit && this.#since !== null) this.#unit.time_ms += now - this.#since;
    this.#since = document.visibilityState === "visible" ? now : null;
  }
}
