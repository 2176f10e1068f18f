/** What the page knows of one item: the part that the rater has reached, with their own votes. */

/**
 * @typedef {object} Unit
 * @property {number} id
 * @property {number | null} message_index Null for a whole item.
 * @property {number} start
 * @property {number} end
 * @property {{first_message: number, last_message: number | null, dimmed_from: number | null, hidden_from: number | null}} view
 * @property {any} value
 * @property {boolean} done False for a partial answer.
 * @property {number | null} confidence
 * @property {string} note
 * @property {number} time_ms
 * @property {{label: any, label_2: any, rationale: string, evidence: string | null, helpful: boolean | null} | null} suggestion
 * @property {string} [served_at]
 *
 * @typedef {object} Message
 * @property {number} index
 * @property {string} role
 * @property {string[]} characters By code point, as offsets count. JavaScript's own indexes count an emoji twice.
 * @property {Unit[]} units
 *
 * @typedef {(value: any) => {name: string, color?: string}} Describe With a colour, it shows as a chip.
 */

const EXCERPT_CHARACTERS = 60;

/** @param {Unit} unit */
export const isOpen = (unit) => !unit.done;

export class Item {
  /** @type {Message[]} */
  messages = [];
  /** @type {Unit[]} */
  units = [];

  /** @param {any} reply The queue's answer for this item. */
  constructor(reply) {
    this.id = reply.id;
    this.title = reply.title;
    this.total = reply.total;
    this.version = reply.version;
    this.place = reply.place;
    this.inClosedPhase = reply.in_closed_phase;
    this.content = reply.content;
    this.reference = reply.reference;
    this.candidates = reply.candidates;
    this.focusRole = reply.focus_role;
    this.extend(reply);
    this.hasSpans = this.units[0].message_index !== null;
    this.queueTotal = reply.progress.total;
    this.doneElsewhere = reply.progress.done - this.done;
  }

  /** Adds the messages and units of a reply. @param {any} reply @returns {Unit[]} The new units. */
  extend(reply) {
    this.closed = reply.closed;
    for (const { index, role, content } of reply.messages) {
      this.messages[index] = { index, role, characters: Array.from(content), units: [] };
    }
    const units = reply.units.map(({ vote, ...unit }) => ({ ...unit, value: vote?.value ?? null, note: vote?.note ?? "" }));
    for (const unit of units) {
      this.units.push(unit);
      this.messages[unit.message_index]?.units.push(unit);
    }
    return units;
  }

  /** Takes over a decision that the server may not have yet. @param {import("./outbox.js").Entry} entry */
  apply({ unit: id, body, done }) {
    const unit = this.unit(id);
    if (!unit) return;
    if ("value" in body) Object.assign(unit, { value: body.value, done: done ?? body.value !== null });
    if ("confidence" in body) unit.confidence = body.confidence;
    unit.note = body.note ?? unit.note;
    unit.time_ms = Math.max(unit.time_ms, body.time_ms ?? 0);
  }

  /** @param {number | undefined} id */
  unit(id) {
    return this.units.find((unit) => unit.id === id);
  }

  /** The unit itself or, if it is gone, the first that has taken its place. @param {Unit} unit */
  successorOf({ id, message_index, start }) {
    return this.unit(id) ?? this.units.find((unit) => unit.message_index === message_index && unit.end > start);
  }

  get done() {
    return this.units.filter((unit) => !isOpen(unit)).length;
  }

  get isWhollyReached() {
    return this.units.length >= this.total;
  }

  /** The first open unit after this one, going round. @param {Unit} unit */
  openAfter(unit) {
    return this.units.slice(this.units.indexOf(unit) + 1).find(isOpen) ?? this.units.find(isOpen);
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
