// The data that the scripts share. These types are global, so JSDoc comments use them without an import.

// Types that are defined in a script.
type Item = import("../../../labeling/static/labeling/item.js").Item;
type Session = import("../../../labeling/static/labeling/session.js").Session;
type Recorder = import("../../../labeling/static/labeling/recorder.js").Recorder;
type Control<A = Answer> = import("../../../labeling/static/labeling/answer.js").Control<A>;
type Host = import("../../../labeling/static/labeling/answer.js").Host;
type Panel = import("../../../labeling/static/labeling/panels.js").Panel;
type PanelHost = import("../../../labeling/static/labeling/panels.js").PanelHost;

// Items and units, as labeling/voting/payload.py serves them.

/** A label or a candidate's key, several labels, scores by dimension, or buckets by candidate. */
type Answer = string | string[] | Record<string, number> | Record<string, string>;

/** Returns an answer's name. An answer that has a colour is shown as a chip. */
type Describe<A = Answer> = (value: A) => { name: string; color?: string };

type Content = string | { role: string; content: string }[];

interface Candidate {
  key: string;
  content: Content;
  group?: string;
  source?: string;
}

interface Suggestion {
  label: Answer;
  label_2: Answer | null;
  rationale: string;
  evidence: string | null;
  helpful: boolean | null;
}

/** Where a unit lies. Offsets count code points. */
interface Span {
  id: number;
  /** Null if the unit is a whole item. */
  message_index: number | null;
  start: number;
  end: number;
}

interface ServedUnit extends Span {
  /** The part of the conversation that is shown while the rater is on this unit. */
  view: { first_message: number; last_message: number | null; dimmed_from: number | null; hidden_from: number | null };
  vote: { value: Answer | null; note: string } | null;
  /** False while the answer is missing or incomplete. */
  done: boolean;
  confidence: number | null;
  time_ms: number;
  suggestion: Suggestion | null;
  /** The server's time when it sent the unit. `request` adds it. */
  served_at?: string;
  /** Proves to the server that it sent the unit ahead. */
  ticket?: string;
  /** Why the rater is asked to decide again. */
  sent_back?: { chosen: string; labels: string[]; reason: string; new_labels: string[] };
}

/** A unit on the page, with the rater's latest answer and note. */
interface Unit<A = Answer> extends Omit<ServedUnit, "vote"> {
  /** Set while the answer is one from another tab or device. A text is the withdrawal that was last held back. */
  unseen?: boolean | string;
  feedback?: Feedback;
  /** The stored answer of a unit that was sent back. */
  earlier?: Answer;
  value: A | null;
  note: string;
}

interface Message {
  index: number;
  role: string;
  /** The text by code point, as offsets count it. JavaScript's string indexes count an emoji twice. */
  characters: string[];
  units: Unit[];
}

interface ItemVersion {
  id: number;
  /** Increases when the item's units change. */
  version: number;
}

interface ItemState extends ItemVersion {
  /** Why the rater cannot vote, or null if they can. */
  closed: string | null;
  guidelines?: string;
}

interface ServedMessages extends ItemState {
  total: number;
  messages: { index: number; role: string; content: string }[];
  units: ServedUnit[];
}

interface Progress {
  done: number;
  total: number;
}

/** A way from an item to another one in the queue. */
type Side = "previous" | "next" | "next_open";

interface ServedItem extends ServedMessages {
  title: string;
  /** The end of the address of the item's page, if that is not its id. */
  address?: string;
  /** The item's number in the rater's queue, and the ids of the items around it. */
  place: { number: number; previous: number | null; next: number | null; next_open: number | null };
  /** An item that was fetched ahead has neither of these. */
  progress?: Progress;
  sent_back_elsewhere?: number;
  /** The id of the item's phase, if that is a training. */
  training?: number;
  in_closed_phase?: boolean;
  content: string | null;
  reference: { label: string; content: Content } | null;
  candidates: Candidate[];
  focus_role: string | null;
}

// Requests.

interface ErrorBody {
  detail: string;
  code: string;
}

/** "ok" and "refused" are final. After the other outcomes, the request can be repeated. */
type Reply<Body> = { isServerError?: boolean; isDiskFull?: boolean } & (
  | { outcome: "ok"; body: Body }
  | { outcome: "refused"; body: ErrorBody }
  | { outcome: ConnectionProblem; body?: ErrorBody }
);

type ConnectionProblem = "unreachable" | "signed-out";

/** The server's response to an outbox entry. Only the response to a vote has these fields. */
interface Feedback {
  /** Null if the unit has lost its known answer. */
  correct: boolean | null;
  expected_text: string;
  given_text: string;
  explanation: string;
}

interface Saved {
  unit?: number;
  feedback?: Feedback;
  item?: ItemVersion;
  guidelines?: string;
  next?: ServedMessages;
}

type SpanChangeResult = { units: Span[]; problem?: undefined } | { units?: undefined; problem: string };

// The outbox. Entries stay in browsers' storage across upgrades, so stored fields must keep their meaning.

interface AnswerChanges {
  /** Null withdraws the answer. */
  value: Answer | null;
  confidence?: number | null;
  /** Whether the rater accepted the co-pilot's suggestion. */
  accepted?: boolean;
}

interface VoteBody extends Partial<AnswerChanges> {
  note?: string;
  time_ms?: number;
  /** The index of the last message that the rater has seen. */
  shown?: number;
  served_at?: string;
  decided_at?: string;
  /** For each changed field, the stored values that this decision may replace. */
  known?: Record<string, unknown[]>;
  ticket?: string;
}

interface NewEntry {
  url: string;
  /** Rulings, preferences and feedback on a suggestion have other fields than a vote. */
  body: VoteBody & Record<string, unknown>;
  /** Describes the decision to the rater if the server refuses it. If it is empty, a refusal is not reported. */
  about: string;
  /** The unit of a vote. */
  unit?: number;
  /** Whether a vote's value is a complete answer. */
  done?: boolean;
  /** The row of a ruling on the adjudication page. */
  row?: number;
}

interface Entry extends NewEntry {
  /** The padded time and the tab's id, so that keys sort in the order of the decisions. */
  key: string;
  /** The server's time of the decision, in milliseconds. */
  at: number;
  wasSetAside?: boolean;
  /** The server has refused it until the rater agrees to the consent text. */
  awaitsConsent?: boolean;
}

interface Refusal extends Entry {
  reason: string;
  code: string;
}

interface OutboxWriter {
  post(content: NewEntry): void;
  postDraft(content: NewEntry, pauseMs: number): void;
  sendNow(): void;
}

/** The `detail` of each event of the outbox. */
interface OutboxEvents {
  change: null;
  /** Another tab has added an entry, or one that was set aside is being sent again. */
  foreign: Entry;
  saved: Saved;
  refused: Refusal;
  "set-aside": Entry;
}

// The session.

type Phase = "on-unit" | "fetching" | "refused" | "finished" | ConnectionProblem;

/** The `detail` of each event of the session. */
interface SessionEvents {
  change: undefined;
  /** The rater has arrived at a unit, or at the end of the item. */
  move: { wasFetched?: boolean };
  /** The rater has left a unit, and the next one is not there yet. */
  leave: undefined;
  /** The rater wants to continue after a finished item. */
  proceed: undefined;
  /** The rater has given a flag as the answer. */
  flagged: undefined;
  /** The page is taking the rater off the unit, for example because someone has split or merged it. */
  displaced: undefined;
  notice: string;
}

/** The class `EventTarget`, with a type for each event's `detail`. */
type Emitter<Events> = new () => {
  addEventListener<Type extends keyof Events>(
    type: Type,
    listener: (event: CustomEvent<Events[Type]>) => void,
    options?: AddEventListenerOptions,
  ): void;
  dispatchEvent(event: Event): boolean;
};

// The JSON that views put into a page.

interface Account {
  /** Identifies the account in storage keys and to the server. */
  owner: string;
  csrfCookie: string;
  /** Null for a guest, who opens the study's link instead. */
  signIn: string | null;
  /** The consent page of the scenario with the id 0. */
  consent: string;
  /** A URL that responds whenever the server and its database work. */
  probe: string;
  /** The API of the scenario that the page belongs to. */
  scenarioApi: string | null;
  isHome: boolean;
}

/** The wizard's preview has `trial` in place of `api`, `queue` and `overview`. */
interface LabelingSetup {
  item: number;
  votes: boolean;
  has_spans: boolean;
  flags?: Answer[];
  preferences: string;
  api: string;
  queue: "queue" | "preview";
  overview?: string;
  guidelines?: string;
  more_may_follow?: boolean;
  has_closed?: boolean;
  trial?: ServedItem;
  /** Whether the page has what a training needs. */
  training?: boolean;
  /** Whether the page is a crowd worker's, or the preview of one. */
  worker?: boolean;
  preview?: WorkerPreview;
}

interface WorkerPreview {
  items: ServedItem[];
  /** The URL of the next step. */
  onward: string;
}

interface FlaggedSetup {
  api: string;
  /** The URL that names the votes on some spans. */
  losses: string;
  messages: Record<string, { content: string; units: Span[] }>;
}

interface AdjudicationSetup {
  api: string;
  /** The URL of the cases' HTML. */
  cases: string;
  query: { dimension: string; hide_names: boolean; raters: string };
  entries: QueueEntry[];
  /** The status of a unit that is not settled. */
  open: number;
  /** The name of each status. */
  standings: string[];
}

type QueueEntry = [row: number, status: number, isRuled: boolean, needsReview: boolean, isTied: boolean];

/** A row of the adjudication queue. */
interface QueueRow {
  row: number;
  status: number;
  isRuled: boolean;
  needsReview: boolean;
  isTied: boolean;
}
