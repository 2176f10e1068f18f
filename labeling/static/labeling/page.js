/** Sets up the labeling page. The session holds the state, and the other modules draw it. */
import { loadAnswer } from "./answer.js";
import { Chat } from "./chat.js";
import { byId, fill, pageData } from "./dom.js";
import { readChanges } from "./guidelines.js";
import { watchItem } from "./item-watcher.js";
import { bindKeys, typeInto } from "./keys.js";
import { Note } from "./note.js";
import { outbox } from "./outbox.js";
import { loadPanels } from "./panels.js";
import { Strip } from "./progress-strip.js";
import { Recorder } from "./recorder.js";
import { showNotice } from "./save-state.js";
import { showSentBack } from "./sent-back.js";
import { Session } from "./session.js";
import { SpanTools } from "./span-tools.js";
import { followingItem, followingSide, statusLineFor, workersButton } from "./status-line.js";
import { discardingOutbox, Trial } from "./trial.js";
import { WholeItem } from "./whole-item.js";

const DRAW_DELAY_MS = 60;

/** @type {LabelingSetup} */
const setup = pageData("setup");
const autoAdvance = byId("auto-advance");

const answer = await loadAnswer({
  texts: byId("chat"),
  isReady: () => session.acceptsAnswers,
  choose: (value, time) => session.choose(value, time),
  edit: (changes, isFinal) => session.edit(changes, isFinal),
  askForNote: (question) => note.ask(question),
  openNote,
  shake: (node) => node.animate({ translate: ["0", "-4px", "4px", "0"] }, 200),
});
const panels = await loadPanels({
  isReady: () => session.acceptsAnswers,
  describe: answer.describe,
  accept: (value, time) =>
    answer.allows?.(value) === false
      ? session.remarkOnUnit(gettext("This label cannot be chosen here. Choose another label."))
      : session.accept(value, time),
  send: (path, body) => outbox.post({ url: `${setup.api}/${path}`, body, about: "" }),
});
const isSaved = !setup.trial && !setup.preview;
const recorder = new Recorder(setup.api, answer, isSaved ? outbox : discardingOutbox);
const training = setup.training ? await import("./training.js") : null;
const preview = setup.preview ? await import("./worker-preview.js") : null;
const Kind = setup.trial ? Trial : (training?.TrainingSession ?? Session);
const session = new (preview?.previewOf(Kind) ?? Kind)(setup, recorder);
const note = new Note(byId("note"), session);
const chat = new (setup.has_spans ? Chat : WholeItem)(byId("chat"), answer.describe);
const strip = new Strip(byId("strip"), answer.describe);
const toolsRoot = document.querySelector(".span-tools");
const tools = toolsRoot && new SpanTools(toolsRoot, session, answer.describe);
const keepsSearch = setup.has_spans || Boolean(document.querySelector("#answer .filter"));
let shownStatus = "";
let drawTimer = 0;

const formatNumber = new Intl.NumberFormat(document.documentElement.lang).format;

/** The next message usually arrives within moments, and drawing the loading state first would delay it. */
function scheduleDraw() {
  document.body.dataset.phase = session.phase;
  if (session.phase === "fetching") drawTimer ||= setTimeout(draw, DRAW_DELAY_MS);
  else draw();
}

function draw() {
  clearTimeout(drawTimer);
  drawTimer = 0;
  const { item, unit, phase, remark } = session;
  const status = JSON.stringify([phase, remark, item && followingItem(session), workersButton(session)]);
  if (status !== shownStatus) byId("status-line").replaceChildren(...statusLineFor(session, setup.overview));
  shownStatus = status;
  if (!item || !unit || !item.units.includes(unit)) return;

  // While the next unit is loading, the last span stays highlighted, so that nothing flickers.
  const isFocused = phase === "on-unit" || phase === "fetching";
  chat.show(item, unit, isFocused);
  if (item.hasSpans) strip.show(item, isFocused ? unit : null);
  tools?.show();
  showSentBack(item, isFocused ? unit : null, setup.overview);
  // A whole item stays on the page after the last decision, which would look lost without its answer.
  const isShown = isFocused || (phase === "finished" && !item.hasSpans);
  answer.show(isShown ? unit : null, item);
  for (const panel of panels) panel.show(isFocused ? unit : null);
  note.show(isShown ? unit.note : "");
  byId("controls").disabled = !session.canVote || !isFocused;
  byId("closed").hidden = session.canVote;
  byId("closed").textContent = item.closed;
  const { done, total } = item.hasSpans && !setup.worker ? item : item.progress;
  if (setup.worker) Object.assign(byId("way-progress"), { max: total || 1, value: done });
  byId("count").textContent = setup.votes
    ? fill(gettext("%(done)s of %(total)s"), { done: formatNumber(done), total: formatNumber(total) })
    : "";
}

/** @param {CustomEvent<SessionEvents["move"]>} event */
function showMove({ detail }) {
  const { item, unit } = session.current;
  const address = `${setup.overview}${item.address}/`;
  if (isSaved && location.pathname !== address) history.replaceState(null, "", address);
  if (item.training && setup.votes && !training) location.reload();
  document.title = `${item.title} · LLARS`;
  byId("title").textContent = item.title;
  byId("announcer").textContent = session.phase === "on-unit" ? item.textOf(unit) : "";
  // A label search that the rater began while this unit was loading is kept, because its end alone finds another label.
  if (!detail.wasFetched || !keepsSearch) answer.reset();
  requestAnimationFrame(() => chat.scrollToFocus());
}

function openNote(text = "") {
  if (session.phase !== "on-unit") session.back();
  typeInto(note.box, text);
}

function proceed() {
  if (followingItem(session)) session.openNeighbour(followingSide(session));
  else if (setup.trial) session.open(setup.item);
  else if (setup.worker) session.leave(`${setup.overview}completion/`);
  else if (setup.overview) location.assign(setup.overview);
}

/** @param {MouseEvent} event */
function goToClicked(event) {
  const id = event.target.closest("[data-unit]")?.getAttribute("data-unit");
  const unit = session.item?.unit(Number(id));
  if (!unit) return;
  if (session.current.item.isUncovered(unit, session.current.unit) && tools?.handleClick(unit, event)) return;
  // Dragging across the text selects it for copying, and does not count as a click on a span.
  if (event.currentTarget === strip.root || getSelection()?.isCollapsed) session.jumpTo(unit);
}

session.addEventListener("change", scheduleDraw);
session.addEventListener("move", showMove);
session.addEventListener("proceed", proceed);
session.addEventListener("displaced", () => answer.reset());
// A number or search that was begun for this unit must not go on in the next one.
session.addEventListener("leave", () => keepsSearch && answer.reset());
session.addEventListener("notice", ({ detail }) => showNotice(detail));

outbox.addEventListener("foreign", ({ detail }) => {
  session.item?.apply(detail);
  const unit = session.item?.unit(detail.unit);
  if (unit && "value" in detail.body) unit.unseen = true;
  draw();
});
if (setup.queue === "queue") watchItem(session);
if (setup.worker && isSaved) (await import("./worker.js")).watchCompletion(session);

chat.root.addEventListener("click", goToClicked);
strip.root.addEventListener("click", goToClicked);
byId("back").addEventListener("click", () => session.back());
byId("next").addEventListener("click", () => session.next());
byId("next-open").addEventListener("click", () => session.nextOpen());
byId("open-help").addEventListener("click", () => byId("help").showModal());

session.autoAdvance = autoAdvance.checked;
autoAdvance.addEventListener("change", () => {
  session.autoAdvance = autoAdvance.checked;
  recorder.outbox.post({ url: setup.preferences, body: { auto_advance: autoAdvance.checked }, about: "" });
});

/** Says whether a key is the rest of what the rater was typing when the page moved them. @param {KeyboardEvent} event */
function isLeftOver({ key, timeStamp }) {
  if (session.repeatsLastDigit(key, timeStamp)) {
    answer.loseDigit?.(timeStamp);
    return true;
  }
  return (key.length === 1 || key === "Enter" || key === "Backspace") && session.ignoresKey();
}

bindKeys(
  {
    Enter: () => session.next(),
    ArrowRight: ({ shiftKey }) => (shiftKey ? tools?.extendMarks(1) : session.next()),
    Backspace: () => session.back(),
    ArrowLeft: ({ shiftKey }) => (shiftKey ? tools?.extendMarks(-1) : session.back()),
    Escape: () => tools?.clearMarks(),
    "-": () => tools?.split(),
    "+": () => tools?.mergeMarked(),
    ".": () => session.nextOpen(),
    ",": () => openNote(),
    "?": () => byId("help").showModal(),
  },
  (event) => isLeftOver(event) || answer.takeKey(event) || panels.some((panel) => panel.takeKey(event)),
  openNote,
);

function leave() {
  outbox.sendBeforeLeaving();
  recorder.reportTime();
}
document.addEventListener("visibilitychange", () => document.hidden && leave());
addEventListener("pagehide", leave);
new ResizeObserver(() => session.item?.hasSpans && chat.scrollToFocus()).observe(byId("scroller"));

await readChanges();
session.open(setup.item);
