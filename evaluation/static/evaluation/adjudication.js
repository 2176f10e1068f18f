/** The adjudication page. One key makes a ruling and moves on. Rulings are sent through the outbox, like votes. */
import { byId, element, pageData } from "../labeling/dom.js";
import { bindKeys, typeInto } from "../labeling/keys.js";
import { outbox } from "../labeling/outbox.js";
import { showNotice } from "../labeling/save-state.js";
import { LetterShortcut } from "../scenarios/letter-shortcut.js";
import { TypedScore } from "../scenarios/typed-score.js";
import { CaseLoader } from "./cases.js";

// Nobody reads a case within this time. A press that comes sooner was meant for the case before.
const READING_MS = 400;
const TYPING_PAUSE_MS = 800;
/** @type {AdjudicationSetup} */
const setup = pageData("setup");
/** @param {QueueEntry} listed @returns {QueueRow} */
const entryOf = ([row, status, isRuled, needsReview, isTied]) => ({ row, status, isRuled, needsReview, isTied });
const entries = setup.entries.map(entryOf);
const rows = entries.map(({ row }) => row);
const cases = new CaseLoader(setup.cases, setup.query, rows);
/** @param {QueueRow} entry */
const needsRuling = (entry) => entry.isTied || entry.needsReview || (!entry.isRuled && entry.status === setup.open);
/** Returns a translated text from the template. @param {string} key @param {Record<string, unknown>} values */
const wording = (key, values = {}) =>
  (byId("wording").dataset[key] ?? "").replace(/{(\w+)}/g, (_, name) => String(values[name]));

let place = 0;
/** @type {HTMLElement | null} The current case. Null at the end of the queue, and while a case is loading. */
let shown = null;
let shownAt = 0;
const typed = new TypedScore(writeReason, (score) => showNotice(wording("whole", { score })));
const letter = new LetterShortcut(writeReason);
/** @type {string[]} The scale's points. They outlast a case, because the rest of a number may come after it has gone. */
let points = [];
/** @type {Set<string | undefined>} The units whose loaded cases lack a change that was made on this page. */
const changedUnits = new Set();

/** @param {number} wanted */
async function goTo(wanted) {
  outbox.sendNow();
  place = Math.max(0, Math.min(entries.length, wanted));
  const requested = place;
  [shown, typed.text] = [null, ""];
  // It takes a reason that is typed while the case is loading.
  const early = Object.assign(document.createElement("textarea"), { hidden: true, ariaLabel: wording("label") });
  document.body.dataset.phase = "fetching";
  byId("case").replaceChildren(element("p", "muted delayed", wording("waiting")), early);
  drawState();
  const loaded = entries[requested] && (await cases.at(requested));
  const wantsReason = document.activeElement === early;
  if (loaded && early.value) {
    const box = loaded.querySelector("textarea");
    box.value = [box.value, early.value.trimStart()].filter(Boolean).join(" ");
    saveReason(loaded);
  }
  if (requested !== place) return;
  shown = loaded ?? null;
  // The case was loaded after the list, and another manager may have made a ruling in between.
  if (shown) entries[requested].isRuled = !shown.querySelector(".ruled").hidden;
  drawState();
  byId("case").replaceChildren(loaded ?? (entries[requested] ? element("p", "notice", wording("gone")) : ""));
  shownAt = performance.now();
  document.body.dataset.phase = entries[requested] ? "on-unit" : "finished";
  history.replaceState(null, "", `#${entries[requested]?.row ?? ""}`);
  if (!shown) return;
  drawOptions(shown);
  // Or the rest of the reason would be taken as shortcuts.
  if (wantsReason) writeReason("");
  if (changedUnits.has(shown.dataset.unit)) refresh(shown);
}

/** Updates a case's history and other candidates once the server has every change. @param {HTMLElement} card */
async function refresh(card) {
  await outbox.whenEmpty();
  const { postCount } = outbox;
  const current = await cases.current(Number(card.dataset.row));
  if (!current) return;
  if (postCount !== outbox.postCount) return refresh(card);
  for (const part of current.querySelectorAll("[data-part]")) {
    const old = card.querySelector(`[data-part=${part.dataset.part}]`);
    if (!old?.isEqualNode(part)) old?.replaceWith(part);
  }
  card.querySelector(".ruling-history").hidden = current.querySelector(".ruling-history").hidden;
  drawOptions(card);
  const wasAtTheEnd = !entries[place];
  // A ruling can open or settle the item's other candidates, even those that were not in the list.
  for (const listed of JSON.parse(card.querySelector("[data-entries]")?.dataset.entries ?? "[]")) {
    if (rows.includes(listed[0]) || entryOf(listed).isTied) Object.assign(entries[placeOf(listed)], entryOf(listed));
  }
  if (wasAtTheEnd && entries[place]) goTo(place);
  else drawState();
}

/** Returns a row's place in the list, and adds the row if it is missing. @param {QueueEntry} listed */
function placeOf(listed) {
  if (!rows.includes(listed[0])) {
    rows.push(listed[0]);
    entries.push(entryOf(listed));
  }
  return rows.indexOf(listed[0]);
}

/** Returns why a ruling on another candidate forbids this option. @param {HTMLElement} card @param {HTMLElement} option */
const whyTaken = (card, option) =>
  [...card.querySelectorAll("[data-blocks]")].find((one) => one.dataset.blocks === option.dataset.value)?.dataset.why;

/** @param {HTMLElement} card */
function drawOptions(card) {
  Object.assign(card.querySelector(".problem"), {
    hidden: !typed.text || card !== shown,
    textContent: wording("typed", { number: typed.text }),
  });
  for (const option of card.querySelectorAll(".options button")) {
    option.classList.toggle("taken", Boolean(whyTaken(card, option)));
  }
}

function drawState() {
  const entry = entries[place];
  const open = entries.filter(needsRuling).length;
  byId("count").textContent = wording("count", {
    place: Math.min(place + 1, entries.length),
    all: entries.length,
    open,
  });
  byId("end").hidden = Boolean(entry);
  byId("left").textContent = wording("left", { open });
  const badge = byId("standing");
  badge.hidden = !entry;
  if (!entry) return;
  const state = entry.isTied ? "tied" : entry.needsReview ? "look" : entry.isRuled && "ruled";
  badge.textContent = state ? wording(state) : setup.standings[entry.status];
  badge.className = `badge ${needsRuling(entry) ? "fair" : entry.isRuled ? "good" : ""}`;
}

/**
 * Returns the outbox entry for a change to the current case.
 * @param {HTMLElement} card @param {string} route @param {string} what @param {object} [more] @returns {NewEntry}
 */
function changeTo(card, route, what, more) {
  const { unit, candidate, ruling, row } = card.dataset;
  const note = card.querySelector("textarea").value;
  changedUnits.add(unit);
  return {
    url: `${setup.api}/units/${unit}/gold/${route}`,
    body: { dimension: setup.query.dimension, candidate, replaces: Number(ruling), note, ...more },
    about: what + (note && ` (${note})`),
    row: Number(row),
  };
}

/** @param {unknown} value Null withdraws the ruling. @param {string} name */
function send(value, name) {
  if (!shown) return;
  const what = wording("about", { answer: name, unit: shown.querySelector("h3").textContent });
  const note_seen = shown.querySelector("textarea").defaultValue;
  outbox.post(changeTo(shown, "cell", what, { seen: shown.dataset.seen, value, note_seen }));
  Object.assign(entries[place], { isRuled: value !== null, needsReview: false, isTied: false });
  if (value === null || shown.querySelector("[data-entries]")) refresh(shown);
  for (const option of shown.querySelectorAll(".options button")) {
    option.ariaPressed = String(JSON.stringify(JSON.parse(option.dataset.value)) === JSON.stringify(value));
  }
  shown.querySelector(".ruled").hidden = value === null;
  shown.querySelector(".by").textContent = `${name} · ${wording("yours")}`;
  drawState();
}

const hasBeenSeen = () => performance.now() - shownAt >= READING_MS;

/** @param {HTMLElement[]} chosen One option, or several labels that form one answer. */
function rule(chosen) {
  if (!shown || !chosen.length || !hasBeenSeen()) return;
  const why = whyTaken(shown, chosen[0]);
  if (why) {
    Object.assign(shown.querySelector(".problem"), { hidden: false, textContent: why });
    return;
  }
  const values = chosen.map((one) => JSON.parse(one.dataset.value));
  send(values.length > 1 ? values.flat().sort() : values[0], chosen.map((one) => one.dataset.name).join(" + "));
  goTo(place + 1);
}

function withdraw() {
  if (hasBeenSeen() && entries[place]?.isRuled) send(null, "–");
}

/** Returns the current case's options by their scores. Only a rating has any. */
function scoreOptions() {
  const options = [...(shown?.querySelectorAll("[data-value]") ?? [])].flatMap((option) => {
    const score = JSON.parse(option.dataset.value)[setup.query.dimension];
    return typeof score === "number" ? [/** @type {const} */ ([String(score), option])] : [];
  });
  return new Map(options);
}

/** @param {KeyboardEvent} event @returns {boolean} Whether the key was handled. */
function takeKey(event) {
  if (letter.beginsWord(event.key)) return false;
  const scores = scoreOptions();
  if (scores.size) points = [...scores.keys()];
  const isReady = Boolean(shown) && hasBeenSeen();
  const score = points.length > 0 && typed.take(event, points, isReady);
  if (score && shown) drawOptions(shown);
  const option = score
    ? scores.get(String(score))
    : [...(shown?.querySelectorAll("[data-key]") ?? [])].find((one) => one.dataset.key === event.key.toLowerCase());
  const answer = () => isReady && option && shown?.contains(option) && rule([option]);
  if (option && /^[a-z]$/i.test(event.key) && !score) letter.press(event.key, answer);
  else answer();
  return Boolean(score || option);
}

/** @param {string} text */
function writeReason(text) {
  // After the last ruling, the reason is for that case.
  if (!entries[place]) goTo(place - 1);
  const box = byId("case").querySelector("textarea");
  if (!box) return;
  box.hidden = false;
  box.selectionStart = box.value.length;
  typeInto(box, text);
}

/** Saves the reason as it is typed, with or without a ruling. @param {HTMLElement | null} card */
function saveReason(card) {
  if (!card) return;
  const change = changeTo(card, "reason", wording("reason", { unit: card.querySelector("h3").textContent }));
  // A draft replaces the waiting entries with the same `unit`. A negative one matches no vote and no ruling.
  outbox.postDraft({ ...change, unit: -Number(card.dataset.row) }, TYPING_PAUSE_MS);
}

/** Shows the row that the address names. @returns {boolean} Whether there is such a row. */
function followAddress() {
  const row = Number(location.hash.slice(1));
  /** @type {QueueEntry[]} */
  const candidates = JSON.parse(shown?.querySelector("[data-entries]")?.dataset.entries ?? "[]");
  const listed = candidates.find((one) => one[0] === row);
  const asked = listed ? placeOf(listed) : rows.indexOf(row);
  if (asked >= 0) goTo(asked);
  return asked >= 0;
}

function nextOpen() {
  const later = entries.findIndex((entry, at) => at > place && needsRuling(entry));
  const found = later < 0 ? entries.findIndex(needsRuling) : later;
  goTo(found < 0 ? entries.length : found);
}

byId("case").addEventListener("click", (event) => {
  // The second click of a double click may land on the next case, however slowly it follows.
  if (event.detail > 1 && event.target.closest("a, button")) return event.preventDefault();
  const button = event.target.closest("button");
  if (button?.matches(".withdraws")) withdraw();
  else if (button?.matches(".rules")) rule([...(shown?.querySelectorAll(".further :checked") ?? [])]);
  else if (button) rule([button]);
});
byId("case").addEventListener("input", ({ target }) => target instanceof HTMLTextAreaElement && saveReason(shown));
byId("case").addEventListener("change", ({ target }) => {
  if (!(shown && target instanceof HTMLTextAreaElement)) return;
  outbox.sendNow();
  refresh(shown);
});
document.addEventListener("visibilitychange", () => outbox.sendNow());
// A reason for a case that is still loading is not in the outbox yet.
addEventListener("beforeunload", (event) => {
  if (!shown && byId("case").querySelector("textarea")?.value) event.preventDefault();
});
addEventListener("hashchange", followAddress);
byId("back").addEventListener("click", () => goTo(place - 1));
byId("next").addEventListener("click", () => goTo(place + 1));
byId("next-open").addEventListener("click", nextOpen);
// Hiding the names or showing the models keeps the position. Any other filter starts at the beginning.
byId("filters").addEventListener("change", ({ target }) => {
  const keepsPosition = ["hide_names", "raters"].includes(/** @type {HTMLInputElement} */ (target).name);
  byId("filters").action = keepsPosition ? location.hash : "#";
  if (keepsPosition) byId("filters").submit();
});

/** Shows a case as the server has it, after its ruling did not arrive. @param {{detail: Entry & {code?: string}}} event */
function takeBack({ detail }) {
  const entry = entries.find(({ row }) => row === detail.row);
  // After a refused reason the case stays, because the next letters typed would otherwise be shortcuts.
  if (!entry || detail.unit) return;
  entry.isRuled = detail.code === "stale";
  cases.forget(entry.row);
  if (entry !== entries[place]) return drawState();
  shown = null;
  goTo(place);
}
outbox.addEventListener("refused", takeBack);
outbox.addEventListener("set-aside", takeBack);

bindKeys(
  {
    Enter: () => goTo(place + 1),
    ArrowRight: () => goTo(place + 1),
    Backspace: () => goTo(place - 1),
    ArrowLeft: () => goTo(place - 1),
    Delete: withdraw,
    ".": nextOpen,
    ",": () => writeReason(""),
  },
  takeKey,
  writeReason,
);
// The filters and select boxes need their keys, and a <summary> needs Enter.
/** @param {KeyboardEvent} event */
const ownsKey = ({ target, key }) =>
  target.closest("select, #filters") || (key === "Enter" && target.closest("summary"));
addEventListener("keydown", (event) => ownsKey(event) && event.stopPropagation(), { capture: true });

// The server rendered the list without the rulings that are still in the outbox.
if (outbox.entries().some(({ row }) => row)) {
  byId("case").replaceChildren(element("p", "muted", wording("waiting")));
  await outbox.whenEmpty();
  location.reload();
}
if (!followAddress()) goTo(entries.findIndex((entry) => !entry.isRuled || needsRuling(entry)));
