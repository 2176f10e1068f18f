/** Tracks which item and unit the rater is on, and keeps the item in step with the server. */
import { fill } from "./dom.js";
import { Item, isOpen } from "./item.js";
import { ItemReserve } from "./item-reserve.js";
import { outbox } from "./outbox.js";
import { backoff, request } from "./server.js";

const REACTION_MS = 600;
const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const fromElsewhere = () => gettext("This is what you saved in another tab or on another device.");

/** Another tab can start a training's next attempt, which hides the later messages again. @param {Item} before @param {Item} item */
const isNewAttempt = (before, item) =>
  Boolean(item.training) && before.units.some(({ id, done }) => done && item.unit(id)?.done === false);

export class Position extends /** @type {Emitter<SessionEvents>} */ (EventTarget) {
  /** @type {Item | null} */
  item = null;
  /** @type {Unit | null} The unit that has the focus, or had it last. */
  unit = null;
  /** @type {Phase} Only "on-unit" accepts answers, so a key meant for a loading span cannot label another. */
  phase = "fetching";
  /** A message for the status line, such as why the rater could not move on. */
  remark = "";
  /** Counts the moves. A pending request is ignored if the rater has moved since it began. */
  #moves = 0;
  #isStale = false;
  #isRefreshing = false;
  /** Counts the keys that were ignored because the page had just moved the rater. */
  #ignoredKeys = 0;
  /** The move during which keys are ignored. */
  #displacement = -1;
  #reserve;
  /** @type {Set<number>} The ids of the spans that this rater last split or merged. */
  #changedByRater = new Set();
  /** @type {Set<number | undefined>} */
  #opened = new Set();

  /** @param {LabelingSetup} setup @param {Recorder} recorder */
  constructor(setup, recorder) {
    super();
    this.setup = setup;
    this.recorder = recorder;
    this.#reserve = new ItemReserve(this.#queue);
  }

  /** The item and the unit, for code that runs only after an item has been opened. */
  get current() {
    return /** @type {{item: Item, unit: Unit}} */ ({ item: this.item, unit: this.unit });
  }

  get #queue() {
    return `${this.setup.api}/${this.setup.queue}`;
  }

  get canVote() {
    return this.item !== null && !this.item.closed;
  }

  get isIdle() {
    return this.phase === "on-unit" || this.phase === "finished";
  }

  /** @param {number} [id] An item's id. */
  hasOpened(id) {
    return this.#opened.has(id);
  }

  /**
   * Loads an item and goes to its first open unit.
   * @param {number} id @param {number} [newUnitId] A span that the rater has just created, to go to instead.
   */
  async open(id, newUnitId) {
    const move = this.#leaveUnit();
    const refusal = await this.#load(id, move, (item) => this.goTo(item.unit(newUnitId) ?? item.firstToShow));
    if (refusal) this.setPhase("refused", refusal.detail);
  }

  /**
   * Opens an item beside this one. If it is gone, asks the server which items are around this one now.
   * @param {Side} side @returns {Promise<boolean>} Whether it was gone, and the rater has yet to be moved.
   */
  async openOrUpdatePlace(side) {
    const { item } = this.current;
    const id = /** @type {number} */ (item.place[side]);
    const move = this.#leaveUnit();
    const refusal = await this.#load(id, move, (opened) => this.goTo(opened.firstToShow));
    if (!refusal) return false;
    /** @type {ServedItem | null} */
    const reply = await this.#fetch(`${this.#queue}/${item.id}`, move);
    if (reply?.place[side] === id) this.setPhase("refused", refusal.detail);
    if (!reply || reply.place[side] === id) return false;
    item.place = reply.place;
    return true;
  }

  /** Takes the rater back to a unit whose decision was not counted. @param {{item: number, unit: number}} ids */
  async returnTo(ids, remark = fromElsewhere()) {
    const move = this.#displace();
    const refusal = await this.#load(ids.item, move, (item) => {
      this.unit = item.unit(ids.unit) ?? item.firstToShow;
      this.setPhase("fetching");
      this.#arriveAfterPause(move, remark);
    });
    if (refusal) this.setPhase("refused", refusal.detail);
  }

  /** Returns whether a key must be ignored, because the rater has typed without a pause since the page moved them. */
  ignoresKey() {
    this.#ignoredKeys += 1;
    return this.#displacement === this.#moves && this.phase === "fetching";
  }

  /**
   * Makes an item the current one. While the server cannot be reached, it is taken from the reserve.
   * @param {number} id @param {number} move @param {(item: Item) => void} arrive Not called if the rater has moved.
   * @returns {Promise<ErrorBody | undefined>} The server's refusal, if any.
   */
  async #load(id, move, arrive) {
    await outbox.whenEmpty({ orFailing: true });
    // An entry that is sent while the item loads may be neither in the response nor in the outbox afterwards.
    const waiting = outbox.entries();
    const spare = this.#reserve.get(id);
    /** @type {Reply<ServedItem> | null} */
    const reply =
      spare && outbox.problem === "unreachable" ? null : await this.#ask(`${this.#queue}/${id}`, move, Boolean(spare));
    if (move !== this.#moves) return;
    if (reply?.outcome === "refused") {
      this.#reserve.forget(id);
      return reply.body;
    }
    const item = reply?.outcome === "ok" ? new Item(reply.body) : /** @type {Item} */ (spare);
    const isUnannounced = item === spare && !this.hasOpened(id);
    const progress = this.item?.progress;
    this.#setItem(item);
    const unsaved = new Set([...outbox.refusals.all(), ...outbox.setAside.all()].map(({ key }) => key));
    for (const entry of [...waiting, ...outbox.entries()]) if (!unsaved.has(entry.key)) item.apply(entry);
    // The server's count and its choice of the next item lack the decisions that it has not received.
    const isBehind = !item.hasSpans && (item === spare || waiting.length > 0);
    if (isBehind && progress) item.countFrom(progress);
    if (isBehind) item.place = { ...item.place, next_open: this.#reserve.nextOpen(item) };
    arrive(item);
    if (isUnannounced) this.recorder.reportOpened();
    if (isBehind) this.refresh();
    else this.#reserve.fill(item);
  }

  /** Reloads the item in the background while the rater continues. */
  async refresh() {
    this.#isStale = true;
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    for (let tries = 0; this.#isStale; tries++) {
      if (tries) await pause(backoff(tries - 1));
      await outbox.whenEmpty();
      if (!this.isIdle || !this.#isStale) continue;
      const [moves, postCount] = [this.#moves, outbox.postCount];
      /** @type {Reply<ServedItem>} */
      const { outcome, body } = await request("GET", `${this.#queue}/${this.current.item.id}`);
      // The response is outdated if the rater has moved or decided since the request.
      if (moves !== this.#moves || postCount !== outbox.postCount) continue;
      if (outcome === "ok") this.#replaceItem(body);
      if (outcome === "refused") {
        this.#isStale = false;
        this.#leaveUnit();
        this.setPhase("refused", body.detail);
      }
    }
    this.#isRefreshing = false;
  }

  /** Splits or merges spans. @param {Unit[]} old @param {() => Promise<SpanChangeResult>} send */
  async changeSpans(old, send) {
    if (!this.isIdle || !this.canVote) return;
    const { item, unit } = this.current;
    const move = this.#leaveUnit();
    // The rater's own decisions are sent first, so that the history records them.
    await outbox.whenEmpty({ orFailing: true });
    const { units, problem } = outbox.problem
      ? { problem: gettext("Splitting and merging need a connection to the server.") }
      : await send();
    if (units) this.#changedByRater = new Set(old.map(({ id }) => id));
    // A rater who has moved on meanwhile stays where they are.
    if (units && move === this.#moves) return this.open(item.id, units[0].id);
    if (problem) this.dispatchEvent(new CustomEvent("notice", { detail: problem }));
    if (move === this.#moves) this.goTo(unit);
    this.refresh();
  }

  /** @param {Unit} unit @param {string} [remark] */
  goTo(unit, remark = "") {
    const detail = { wasFetched: this.phase === "fetching" && this.#displacement !== this.#moves };
    this.#moves += 1;
    this.unit = unit;
    this.recorder.watch(this.canVote ? unit : null);
    this.recorder.shown = Math.max(this.recorder.shown, unit.message_index ?? -1);
    this.setPhase("on-unit", remark);
    this.dispatchEvent(new CustomEvent("move", { detail }));
  }

  /** The next message is requested only now, so the server knows that earlier corrections were made without it. */
  async loadNextMessage() {
    const move = this.#leaveUnit();
    const { item } = this.current;
    const after = `?after=${item.messages.length - 1}`;
    // The response to the last save includes the next message, which saves a round trip.
    outbox.lastResponse = null;
    outbox.queryForLastEntry = (entry) => (move === this.#moves && item.unit(entry.unit) ? after : "");
    await outbox.whenEmpty({ orFailing: true });
    if (outbox.problem && move === this.#moves) this.setPhase(outbox.problem);
    await outbox.whenEmpty();
    /** @type {ServedMessages | null} */
    const reply =
      /** @type {Saved | null} */ (outbox.lastResponse)?.next ??
      (await this.#fetch(`${this.#queue}/${item.id}${after}`, move));
    if (move !== this.#moves || !reply) return;
    const [earliest] = item.extend(reply);
    // No new units means that the server has an open span that this page does not know about.
    if (!earliest) return this.open(item.id);
    this.goTo(earliest);
    if (reply.version > item.version) this.refresh();
  }

  /** Makes an item the current one, and tells the rater if its spans have changed. @param {Item} item */
  #setItem(item) {
    const before = this.item;
    this.item = item;
    this.#opened.add(item.id);
    this.#reserve.keep(item);
    this.#isStale = false;
    if (before?.id !== item.id || item.messages.length < before.messages.length) this.recorder.shown = -1;
    if (before?.id !== item.id) return;
    const gone = before.units.filter(({ id }) => !item.unit(id) && !this.#changedByRater.has(id));
    if (gone.length && isNewAttempt(before, item)) {
      const detail = gettext("You have started another attempt, so this conversation begins again.");
      this.dispatchEvent(new CustomEvent("notice", { detail }));
      return;
    }
    const wasReported = (/** @type {Unit} */ unit) => outbox.refusals.all().some((refusal) => refusal.unit === unit.id);
    if (gone.length && !gone.some(wasReported)) {
      const words = gettext("The spans at “%(text)s” have been changed. Please label the new spans.");
      this.dispatchEvent(new CustomEvent("notice", { detail: fill(words, { text: before.excerptOf(gone[0]) }) }));
    }
  }

  /** Replaces the item with a newer copy, and keeps the rater's position in it. @param {ServedItem} reply */
  #replaceItem(reply) {
    const { phase, remark } = this;
    const { unit } = this.current;
    this.recorder.watch(null);
    const item = new Item(reply);
    const beginsAgain = isNewAttempt(this.current.item, item);
    this.#setItem(item);
    this.#reserve.fill(item);
    const firstOpen = this.canVote ? item.units.find(isOpen) : undefined;
    this.unit = (phase === "finished" && firstOpen) || (item.successorOf(unit) ?? firstOpen ?? item.units[0]);
    if (this.unit.id === unit.id) {
      this.unit.time_ms = Math.max(this.unit.time_ms, unit.time_ms);
      this.unit.unseen = unit.unseen || (unit.value === null && this.unit.value !== null);
      if (phase === "on-unit") this.recorder.watch(this.canVote ? this.unit : null);
      if (phase === "finished" && firstOpen) return this.goTo(this.unit);
      return this.setPhase(phase, remark);
    }
    const why = beginsAgain || item.unit(unit.id) ? "" : gettext("This span has changed. Choose its label again.");
    this.#arriveAfterPause(this.#displace(), why);
  }

  /** Leaves the unit without the rater having asked for it. */
  #displace() {
    this.dispatchEvent(new Event("displaced"));
    this.#displacement = this.#leaveUnit();
    return this.#displacement;
  }

  /** Keys that the rater presses without a pause are meant for the old unit. @param {number} move @param {string} remark */
  async #arriveAfterPause(move, remark) {
    for (let keys = -1; keys !== this.#ignoredKeys && move === this.#moves; await pause(REACTION_MS)) {
      keys = this.#ignoredKeys;
    }
    if (move === this.#moves) this.goTo(this.current.unit, remark);
  }

  finish() {
    this.#leaveUnit();
    this.setPhase("finished");
    this.dispatchEvent(new CustomEvent("move", { detail: {} }));
    // A split may have reopened another conversation since this one was loaded.
    if (this.canVote) this.refresh();
  }

  #leaveUnit() {
    if (this.phase === "on-unit") this.dispatchEvent(new Event("leave"));
    this.recorder.watch(null);
    this.setPhase("fetching");
    return ++this.#moves;
  }

  /**
   * Returns the response's body, or null if the server refuses or the rater has moved meanwhile.
   * @template Body @param {string} url @param {number} move @returns {Promise<Body | null>}
   */
  async #fetch(url, move) {
    /** @type {Reply<Body> | null} */
    const reply = await this.#ask(url, move, false);
    if (reply?.outcome === "refused") this.setPhase("refused", reply.body.detail);
    return reply?.outcome === "ok" ? reply.body : null;
  }

  /**
   * Retries until the server responds. Returns null if the rater has moved meanwhile.
   * @template Body @param {string} url @param {number} move @param {boolean} givesUp If the server is unreachable.
   * @returns {Promise<Reply<Body> | null>}
   */
  async #ask(url, move, givesUp) {
    for (let failures = 0; move === this.#moves; failures++) {
      /** @type {Reply<Body>} */
      const reply = await request("GET", url);
      if (move !== this.#moves) break;
      const { outcome } = reply;
      if (outcome === "ok" || outcome === "refused" || (givesUp && outcome === "unreachable")) return reply;
      this.setPhase(outcome);
      await pause(backoff(failures));
    }
    return null;
  }

  /** @param {Phase} phase @param {string} [remark] */
  setPhase(phase, remark = "") {
    this.phase = phase;
    this.remark = remark;
    this.dispatchEvent(new Event("change"));
  }
}
