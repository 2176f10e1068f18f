/** The part of an item that the rater has reached, with their own votes. */

const EXCERPT_CHARACTERS = 60;

/** @param {Unit} unit */
export const isOpen = (unit) => !unit.done;

/** @param {Unit} unit */
const wasDecided = (unit) => unit.done || Boolean(unit.sent_back);

/** Of several labels, those that were not split stay chosen. @param {Answer} earlier @param {string[]} split */
function withoutLabels(earlier, split) {
  const others = Array.isArray(earlier) ? earlier.filter((id) => !split.includes(id)) : [];
  return { earlier, value: others.length ? others : null };
}

export class Item {
  /** @type {Message[]} */
  messages = [];
  /** @type {Unit[]} */
  units = [];
  #doneElsewhere = 0;
  #queueTotal = 0;

  /** @param {ServedItem} reply */
  constructor(reply) {
    this.id = reply.id;
    this.title = reply.title;
    this.address = reply.address ?? reply.id;
    this.total = reply.total;
    this.version = reply.version;
    this.place = reply.place;
    this.inClosedPhase = reply.in_closed_phase;
    this.sentBackElsewhere = reply.sent_back_elsewhere ?? 0;
    this.training = reply.training;
    this.content = reply.content;
    this.reference = reply.reference;
    this.candidates = reply.candidates;
    this.focusRole = reply.focus_role;
    this.closed = reply.closed;
    this.extend(reply);
    this.hasSpans = this.units[0].message_index !== null;
    this.countFrom(reply.progress ?? { done: 0, total: 0 });
  }

  /** The rater's progress in their whole queue, with the decisions on this page. */
  get progress() {
    return { done: this.#doneElsewhere + this.done, total: this.#queueTotal };
  }

  /** @param {Progress} progress The rater's progress, with this item as it is now. */
  countFrom({ done, total }) {
    this.#doneElsewhere = done - this.done;
    this.#queueTotal = total;
  }

  /** Adds the messages and units of a response, and returns the new units. @param {ServedMessages} reply */
  extend(reply) {
    this.closed = reply.closed;
    for (const { index, role, content } of reply.messages) {
      this.messages[index] = { index, role, characters: Array.from(content), units: [] };
    }
    const units = reply.units.map(({ vote, ...unit }) => ({
      ...unit,
      value: vote?.value ?? null,
      note: vote?.note ?? "",
      ...(unit.sent_back && vote?.value && withoutLabels(vote.value, unit.sent_back.labels)),
    }));
    for (const unit of units) {
      this.units.push(unit);
      if (unit.message_index !== null) this.messages[unit.message_index]?.units.push(unit);
    }
    return units;
  }

  /** Applies a decision that the server may not have received yet. @param {Entry} entry */
  apply({ unit: id, body, done }) {
    const unit = this.unit(id);
    if (!unit) return;
    if ("value" in body) Object.assign(unit, { value: body.value, done: done ?? body.value !== null });
    if (body.confidence !== undefined) unit.confidence = body.confidence;
    unit.note = body.note ?? unit.note;
    unit.time_ms = Math.max(unit.time_ms, body.time_ms ?? 0);
  }

  /** @param {number | undefined} id */
  unit(id) {
    return this.units.find((unit) => unit.id === id);
  }

  /** @param {Span} span A unit that is not a whole item. */
  messageOf(span) {
    return this.messages[/** @type {number} */ (span.message_index)];
  }

  /** Returns the same unit or, after a split or merge, the first unit that replaced it. @param {Unit} unit */
  successorOf({ id, message_index, start }) {
    return this.unit(id) ?? this.units.find((unit) => unit.message_index === message_index && unit.end > start);
  }

  get done() {
    return this.units.filter((unit) => !isOpen(unit)).length;
  }

  /** The unit at which the item opens. */
  get firstToShow() {
    return this.firstSentBack ?? this.units.find(isOpen) ?? this.units[this.hasAllUnits ? 0 : this.units.length - 1];
  }

  get firstSentBack() {
    return this.units.find((unit) => unit.sent_back && isOpen(unit));
  }

  get hasAllUnits() {
    return this.units.length >= this.total;
  }

  /**
   * Says whether the rater may go to a unit. If later spans are hidden, only a decision uncovers the next one.
   * @param {Unit} unit @param {Unit} from
   */
  isUncovered(unit, from) {
    if (this.closed || from.view.hidden_from === null) return true;
    const last = Math.max(this.units.findLastIndex(wasDecided) + 1, this.units.indexOf(from));
    return this.units.indexOf(unit) <= last;
  }

  /** Returns the next open unit, continuing from the start if no later unit is open. @param {Unit} unit */
  openAfter(unit) {
    const later = this.units.slice(this.units.indexOf(unit) + 1).find(isOpen);
    return later && this.isUncovered(later, unit) ? later : this.units.find(isOpen);
  }

  /** @param {Unit} unit */
  textOf(unit) {
    if (unit.message_index === null) return this.content ?? this.title;
    return this.messages[unit.message_index].characters.slice(unit.start, unit.end).join("");
  }

  /** @param {Unit} unit */
  excerptOf(unit) {
    const characters = Array.from(this.textOf(unit).slice(0, 4 * EXCERPT_CHARACTERS));
    return characters.slice(0, EXCERPT_CHARACTERS).join("") + (characters.length > EXCERPT_CHARACTERS ? "…" : "");
  }
}
