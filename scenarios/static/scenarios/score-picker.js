/** The answer control of the ratings: a row for each dimension, which digits fill one after the other. */

const inDigits = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 6 }).format;

/** @param {HTMLElement} node */
function rowOf(node) {
  const [min, max, step, weight] = ["min", "max", "step", "weight"].map((key) => Number(node.dataset[key]));
  const points = Array.from({ length: Math.round((max - min) / step) + 1 }, (_, n) => String(Number((min + n * step).toFixed(6))));
  const name = node.querySelector(".name").textContent;
  return { node, id: node.dataset.id, name, min, max, weight, points, slider: node.querySelector("input") };
}

/** On the scale that all share or, where they differ, in percent of each. */
function overall(rows, scores) {
  const isShared = rows.every(({ min, max }) => min === rows[0].min && max === rows[0].max);
  const share = ({ id, min, max }) => (isShared ? scores.get(id) : (100 * (scores.get(id) - min)) / (max - min));
  const mean = rows.reduce((sum, row) => sum + row.weight * share(row), 0) / rows.reduce((sum, row) => sum + row.weight, 0);
  return Number.isNaN(mean) ? "–" : inDigits(Number(mean.toFixed(isShared ? 2 : 0))) + (isShared ? "" : " %");
}

/** @param {HTMLElement} root @param {import("labeling/answer.js").Host} host */
export function createAnswer(root, host) {
  const rows = [...root.querySelectorAll(".dimension")].map(rowOf);
  /** @type {Map<string, number>} A map, since a dimension may be called "constructor". */
  let scores = new Map();
  let current = 0;
  /** A number that could go on. It is stored when it ends, or its first digit would count as a score. */
  let typed = "";

  const firstOpen = () => rows.findIndex(({ id }) => !scores.has(id));
  const starts = (/** @type {string} */ text) => rows[current].points.filter((point) => point.startsWith(text));

  /** @param {number | null} score @param {boolean} [isFinal] */
  function store(score, isFinal = false) {
    if (score === null) scores.delete(rows[current].id);
    else scores.set(rows[current].id, score);
    host.edit({ value: scores.size ? Object.fromEntries(scores) : null }, isFinal);
  }

  function moveTo(/** @type {number} */ place) {
    [current, typed] = [Math.max(0, Math.min(rows.length - 1, place)), ""];
    draw();
    rows[current].node.scrollIntoView({ block: "nearest", container: "nearest" });
  }

  /** Scores the current row and goes on. Who corrects a complete answer stays until its last row. */
  function settle(/** @type {number} */ score, /** @type {boolean} */ isTyped) {
    const [place, wasOpen] = [current, !scores.has(rows[current].id)];
    scores.set(rows[place].id, score);
    const isLast = place === rows.length - 1;
    store(score, firstOpen() < 0 && (wasOpen || (isTyped && isLast)));
    moveTo(isLast && firstOpen() >= 0 ? firstOpen() : place + 1);
  }

  const isPoint = () => rows[current].points.includes(String(Number(typed)));
  const refuse = () => rows[current].node.animate({ translate: ["0", "-4px", "4px", "0"] }, 200);

  /** Keeps what is typed when the rater turns to something else. */
  function endNumber() {
    if (typed && isPoint() && host.isReady()) store(Number(typed));
    typed = "";
    draw();
  }

  /** @returns {boolean} Whether the key was used up. */
  function type(/** @type {string} */ character) {
    const { slider, min } = rows[current];
    const text = typed + character;
    if (!/\d/.test(character) && !starts(text).length && !(slider && typed) && !(character === "-" && slider && min >= 0)) return false;
    if (slider || starts(text).length > 1 || (starts(text).length && starts(text)[0] !== text)) {
      // On a long scale only Enter ends a number, so that 150 is refused, and not read as 15 and 0.
      typed = text;
      draw();
    } else if (starts(text).length) settle(Number(text), true);
    else if (typed && isPoint() && current < rows.length - 1) {
      // On a scale to 10, a 1 and then a 3 are two scores.
      settle(Number(typed), true);
      type(character);
    } else refuse();
    return true;
  }

  /** @param {KeyboardEvent} event */
  function takeKey({ key, target }) {
    if (!host.isReady() || key === "Shift") return false;
    if (/^[\d.,-]$/.test(key) && type(key === "," ? "." : key)) return true;
    if (typed && key === "Enter") return Boolean(isPoint() ? (settle(Number(typed), true) ?? true) : refuse());
    if (typed && ["Backspace", "Delete", "Escape"].includes(key)) return moveTo(current) ?? true;
    endNumber();
    if (key === "Delete") store(null);
    else if (/^Arrow(Up|Down)$/.test(key) && !target.matches("input")) moveTo(current + (key === "ArrowUp" ? -1 : 1));
    else return false;
    return true;
  }

  function draw() {
    rows.forEach(({ node, id, slider, min, max }, place) => {
      const score = scores.get(id);
      node.classList.toggle("current", place === current);
      node.classList.toggle("off-scale", place === current && Boolean(typed) && !isPoint() && !starts(typed).length);
      node.classList.toggle("unset", score === undefined);
      for (const button of node.querySelectorAll("button")) button.ariaPressed = String(Number(button.dataset.point) === score);
      node.querySelector(".score").textContent = place === current && typed ? `${typed} ↵` : score === undefined ? "–" : inDigits(score);
      if (slider) slider.value = String(score ?? (min + max) / 2);
    });
    const sum = root.querySelector(".overall .score");
    if (sum) sum.textContent = overall(rows, scores);
  }

  rows.forEach(({ node, id, slider }, place) => {
    node.addEventListener("click", ({ target }) => {
      if (!host.isReady()) return;
      current = place;
      const point = target.closest("button")?.dataset.point;
      if (point === undefined) return target === slider && !scores.has(id) ? store(slider.valueAsNumber) : draw();
      if (Number(point) === scores.get(id)) store(null);
      else settle(Number(point), false);
    });
    slider?.addEventListener("input", () => (node.querySelector(".score").textContent = inDigits(slider.valueAsNumber)));
    // A finger that starts on a slider and then scrolls has moved it without meaning to.
    let isScrolling = false;
    for (const type of ["pointerdown", "keydown", "pointercancel"]) slider?.addEventListener(type, () => (isScrolling = type === "pointercancel"));
    slider?.addEventListener("touchend", () => isScrolling && draw());
    // A slider is often set twice, so it never moves on.
    slider?.addEventListener("change", () => {
      if (isScrolling) return draw();
      current = place;
      store(slider.valueAsNumber);
    });
  });
  for (const type of ["pointerdown", "visibilitychange"]) document.addEventListener(type, () => typed && endNumber(), { capture: true });

  return {
    takeKey,
    reset: () => moveTo(firstOpen()),
    isComplete: (value) => Object.keys(value).length === rows.length,
    describe: (value) => ({ name: rows.flatMap(({ id, name }) => (Object.hasOwn(value, id) ? `${name} ${inDigits(value[id])}` : [])).join(", ") }),
    show(unit) {
      scores = new Map(Object.entries(unit?.value ?? {}));
      draw();
    },
  };
}
