// Builds the report from its data.

/* global Painter, element, within, copyOf, button, prose, showGraph, reveal */
"use strict";

/** @typedef {{name: string, cost: string | null, picture: Picture}} Frame */

/**
 * @typedef {object} Case
 * @property {string | null} heading
 * @property {string} verdict
 * @property {boolean} isSolved
 * @property {string[]} reasons
 * @property {string | null} printed
 * @property {{name: string, value: string, about: string | null}[]} inputs
 * @property {Frame[]} frames The start and each move of the solution.
 * @property {State[]} states Those of the solution come first, in its order.
 * @property {boolean} endsAtGoal Whether the frames are the whole solution.
 * @property {string} ending What the last frame is called if so.
 * @property {string[]} graphs SVG, whose text is escaped, each narrower than the one before.
 * @property {[string, string][]} kinds
 * @property {Entry[]} legend
 * @property {{setting: Setting, states: Value} | null} symmetric
 * @property {string} extent
 * @property {string} size
 * @property {[string, number, string][]} bars The depths, the states there, and that number as it is written.
 */

/**
 * @typedef {object} PuzzleReport
 * @property {string | null} about
 * @property {string | null} goal What stands in for the file's own.
 * @property {Program | null} program Only under `[symmetry]`.
 * @property {string | null} after The moves that were made before the start.
 * @property {string} costWord
 * @property {string | null} credit
 * @property {[string, string][]} meanings
 * @property {string | null} omission
 * @property {{name: string, text: string}[]} sources
 * @property {Case[]} cases
 */

/** How long a move is shown while the solution plays, in milliseconds. */
const BEAT = { short: 900, long: 450 };

/**
 * Sets up the player. It takes keys only while it has the focus, so that they scroll the rest of the page.
 * @param {HTMLElement} root
 * @param {Frame[]} frames
 * @param {string | null} ending What the last frame is called, if play ends there.
 * @param {Painter} painter
 * @param {string} costWord
 */
function showSolution(root, frames, ending, painter, costWord) {
  const slider = /** @type {HTMLInputElement} */ (within(root, ".slider"));
  const [list, play, last] = [within(root, ".steps"), within(root, ".play"), frames.length - 1];
  const title = (/** @type {Frame} */ { name, cost }) => (cost === null ? name : `${name} (${costWord} ${cost})`);
  let [at, timer] = [0, 0];

  /** @param {number} wanted */
  function show(wanted) {
    const before = at;
    at = Math.max(0, Math.min(last, wanted));
    painter.draw(within(root, ".picture"), frames[at].picture, frames[at - 1]?.picture, frames[before].picture);
    within(root, ".reached").hidden = !ending || at < last;
    within(root, ".now").textContent = at === 0 ? "The start" : `Move ${at}: ${title(frames[at])}`;
    within(root, ".previous").ariaDisabled = String(at === 0);
    within(root, ".next").ariaDisabled = String(at === last);
    slider.value = String(at);
    steps[before].ariaCurrent = "false";
    steps[at].ariaCurrent = "true";
    reveal(list, steps[at]);
  }

  function pause() {
    clearInterval(timer);
    [timer, play.textContent] = [0, "Play"];
  }

  /** @param {number} wanted */
  function seek(wanted) {
    pause();
    if (wanted !== at && wanted >= 0 && wanted <= last) show(wanted);
  }

  function advance() {
    show(at + 1);
    if (at === last) pause();
  }

  function toggle() {
    if (timer) return pause();
    [timer, play.textContent] = [setInterval(advance, last > 20 ? BEAT.long : BEAT.short), "Pause"];
    return at === last ? show(0) : advance();
  }

  const steps = frames.map((frame, index) =>
    button(() => seek(index), element("span", "number", index ? String(index) : ""), title(frame)),
  );
  if (ending) steps[last].append(element("span", "badge", ending));
  within(root, ".reached").textContent = ending;
  list.append(...steps.map((step) => element("li", "", step)));
  list.hidden = within(root, ".controls").hidden = last === 0;
  slider.max = String(last);
  slider.addEventListener("input", () => seek(slider.valueAsNumber));
  play.addEventListener("click", toggle);
  within(root, ".previous").addEventListener("click", () => seek(at - 1));
  within(root, ".next").addEventListener("click", () => seek(at + 1));
  show(0);
  // On Back, a browser may put the slider where it was left.
  window.addEventListener("pageshow", () => setTimeout(() => (slider.value = String(at))));
  if (last === 0) return root.removeAttribute("tabindex");
  const keys = new Map([
    ["ArrowLeft", () => seek(at - 1)],
    ["ArrowRight", () => seek(at + 1)],
    ["Home", () => seek(0)],
    ["End", () => seek(last)],
  ]);
  root.addEventListener("keydown", (event) => {
    const action = event.altKey || event.ctrlKey || event.metaKey ? undefined : keys.get(event.key);
    if (action) event.preventDefault();
    action?.();
  });
}

/**
 * @param {HTMLElement} root
 * @param {Case} data
 */
function showChart(root, { bars, size }) {
  const chart = within(root, ".chart");
  const tallest = Math.max(...bars.map(([, states]) => states));
  within(root, ".size").textContent = size;
  for (const [depth, states, written] of bars) {
    const labels = [element("span", "count", written), element("span", "depth", depth)];
    const bar = chart.appendChild(element("li", "", ...labels));
    bar.style.height = `${(100 * states) / tallest}%`;
    bar.ariaLabel = `depth ${depth}: ${written}`;
  }
  // A label is kept only if it touches no bar and no label before it. The tallest bars have the first claim.
  new ResizeObserver(() => {
    const items = [...chart.children];
    const taken = items.map((bar) => bar.getBoundingClientRect());
    const byHeight = [...items].sort((a, b) => b.clientHeight - a.clientHeight);
    const [depths, counts] = [items.map((bar) => within(bar, ".depth")), byHeight.map((bar) => within(bar, ".count"))];
    for (const label of [...depths, ...counts]) {
      const { left, right, top, bottom } = label.getBoundingClientRect();
      const touches = (/** @type {DOMRect} */ other) =>
        left < other.right && other.left < right && top + 1 < other.bottom && other.top < bottom - 1;
      if (!label.classList.toggle("crowded", taken.some(touches))) {
        taken.push(new DOMRect(left - 5, top, right - left + 10, bottom - top));
      }
    }
  }).observe(chart);
}

/**
 * Adds a case to the page.
 * @param {Case} data
 * @param {Map<string, string>} meanings
 * @param {Program | null} program
 * @param {string} costWord
 */
function showCase(data, meanings, program, costWord) {
  const root = within(document, "main").appendChild(copyOf("case"));
  const { frames, states, printed } = data;
  root.classList.toggle("solved", data.isSolved);
  within(root, ".heading").textContent = data.heading;
  within(root, ".verdict").textContent = data.verdict;
  const reasons = data.reasons.map((line) => element("p", line[0] === " " ? "drawn" : "", ...prose(line)));
  within(root, ".reasons").append(...reasons);
  for (const { name, value, about } of data.inputs) {
    const term = element("dt", "", ...prose(about ? `${name}: ${about}` : name));
    within(root, ".inputs").append(element("div", "", term, element("dd", "", value)));
  }
  within(root, ".printed pre").textContent = printed;
  within(root, ".printed").hidden = printed === null;
  // With no move to watch, the printed answer is the whole of it.
  within(root, ".printed").toggleAttribute("open", frames.length === 1);

  const hasPictures = states.some((state) => state.picture.length > 0);
  within(root, ".player").hidden = within(root, ".map").hidden = !hasPictures;
  within(root, ".depths").hidden = !hasPictures || data.bars.length === 0;
  if (!hasPictures) return;
  const painter = new Painter([...frames, ...states].map(({ picture }) => picture), meanings, data.legend);
  painter.explain(within(root, ".signs"));
  showGraph(within(root, ".map"), data, program, painter);
  showChart(within(root, ".depths"), data);
  const start = { name: "start", cost: null, picture: states[0].picture };
  const ending = data.endsAtGoal ? data.ending : null;
  showSolution(within(root, ".player"), data.isSolved ? frames : [start], ending, painter, costWord);
}

/** @param {PuzzleReport} report */
function showReport({ about, goal, after, credit, meanings, omission, sources, program, costWord, cases }) {
  // The file's words speak of its own goal.
  const givenGoal = goal && ["The goal here is ", element("code", "", goal), ", in place of the file's own."];
  within(document, ".about").append(...(givenGoal || prose(about ?? "")));
  within(document, ".after").textContent = after && `It begins after these moves: ${after}`;
  within(document, ".credit").textContent = credit && `Source: ${credit}`;
  within(document, ".omission").textContent = omission;
  for (const { name, text } of sources) {
    within(document, ".rules").append(element("p", "faint", name), element("pre", "", text));
  }

  cases.forEach((data) => showCase(data, new Map(meanings), program, costWord));
}

showReport(JSON.parse(within(document, "#data").textContent ?? ""));
