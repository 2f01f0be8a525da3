// The report's graph of states, and the inspector that shows one of them.

/* global Rules, decoded, equal, unlessFailed, within, copyOf, button */
/* exported showGraph, reveal */
"use strict";

/** @typedef {{picture: Picture, distance: string, moves: [string, number][], isOpen: boolean}} State */

/**
 * A state that the inspector can show. Under `[symmetry]` it is one of the many that its node stands for.
 * @typedef {object} Stop
 * @property {number} node
 * @property {() => Picture} picture
 * @property {() => [string, Stop][]} exits
 */

/** A graph shrinks to fit its frame, but to no less than this share of its size. A finger needs more than a pointer. */
const SMALLEST = { words: 0.8, dots: 0.6, dotsToTouch: 0.75 };
/** @type {Record<string, [number, number]>} */
const HEADINGS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Scrolls `frame`, and not the page, if `part` is out of its view.
 * @param {Element} frame
 * @param {Element} part
 */
function reveal(frame, part) {
  const [outer, inner] = [frame.getBoundingClientRect(), part.getBoundingClientRect()];
  if (inner.left < outer.left || inner.right > outer.right) {
    frame.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    frame.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
}

/**
 * What gives the stop for a node.
 * @type {(data: Case, program: Program | null) => (node: number) => Stop}
 */
function stopsOf({ states, symmetric }, program) {
  /** @type {(node: number) => Stop} */
  const listed = (node) => ({
    node,
    picture: () => states[node].picture,
    exits: () => states[node].moves.map(([name, target]) => [name, listed(target)]),
  });
  if (!symmetric || !program) return listed;

  const [rules, values] = [new Rules(program, symmetric.setting), /** @type {Value[][]} */ (decoded(symmetric.states))];
  const nodes = new Map(values.map((state, node) => [unlessFailed(() => rules.formOf(state)), node]));
  /** @type {(step: Step, from: Value[]) => [string, Stop][]} */
  const exit = ({ name, state }, from) => {
    const node = nodes.get(rules.formOf(state));
    return node === undefined || equal(state, from) ? [] : [[name, made(node, state)]];
  };
  /** @type {(node: number, state: Value[]) => Stop} */
  const made = (node, state) => ({
    node,
    picture: () => unlessFailed(() => rules.picture(state)) ?? states[node].picture,
    exits: () => unlessFailed(() => rules.steps(state).flatMap((step) => exit(step, state))) ?? [],
  });
  return (node) => made(node, values[node]);
}

/**
 * Fills `frame` with the first of the drawings that fits its width, or else with the last, which has dots.
 * @param {HTMLElement} frame
 * @param {string[]} graphs
 */
function fitGraph(frame, graphs) {
  const isTouched = matchMedia("(pointer: coarse), (max-width: 42rem)").matches;
  for (const [index, graph] of graphs.entries()) {
    frame.innerHTML = graph;
    const svg = within(frame, "svg");
    const width = Number(svg.getAttribute("width"));
    const least = width * SMALLEST[index < graphs.length - 1 ? "words" : isTouched ? "dotsToTouch" : "dots"];
    svg.style.width = `clamp(${least}px, 100%, ${width}px)`;
    if (least <= frame.clientWidth) break;
  }
}

/**
 * The node that lies nearest to one in a direction.
 * @type {(nodes: SVGElement[], from: Element, heading: [number, number]) => SVGElement | undefined}
 */
function nodeBeside(nodes, from, [right, down]) {
  const origin = from.getBoundingClientRect();
  const ranked = nodes.flatMap((node) => {
    const { x, y } = node.getBoundingClientRect();
    const along = (x - origin.x) * right + (y - origin.y) * down;
    const across = Math.abs((x - origin.x) * down + (y - origin.y) * right);
    // Up and down keep to a column, and left and right go to the next, so every node can be reached.
    return along > 4 && (right || across < 4) ? [{ node, rank: Math.round(along / 8) * 1e6 + across }] : [];
  });
  return ranked.sort((a, b) => a.rank - b.rank)[0]?.node;
}

/**
 * @param {HTMLElement} root
 * @param {Case} data
 * @param {Program | null} program
 * @param {Painter} painter
 */
function showGraph(root, data, program, painter) {
  const [frame, exits, stopAt] = [within(root, ".graph"), within(root, ".exits"), stopsOf(data, program)];
  frame.classList.toggle("small", data.graphs.length > 1);
  within(root, ".extent").textContent = data.extent;
  for (const [kind, meaning] of data.kinds) {
    const key = within(root, ".legend").appendChild(copyOf("key"));
    key.classList.add(kind);
    key.append(meaning);
  }
  /** @type {SVGElement[]} */
  let nodes = [];
  let [chosen, fittedWidth] = [stopAt(0), -1];

  /**
   * @param {Stop} stop
   * @param {Picture} [before]
   */
  function choose(stop, before) {
    const [{ distance, isOpen }, picture, moves] = [data.states[stop.node], stop.picture(), stop.exits()];
    chosen = stop;
    frame.querySelectorAll(".chosen").forEach((part) => part.classList.remove("chosen"));
    const links = frame.querySelectorAll(`[data-from="${stop.node}"]`);
    [nodes[stop.node], ...links].forEach((part) => part.classList.add("chosen"));
    nodes.forEach((node, number) => (node.tabIndex = number === stop.node ? 0 : -1));
    painter.draw(within(root, ".picture"), picture, before);
    within(root, ".distance").textContent = distance;
    const offer = moves.length > 0 ? "Moves from here:" : "No move leads to another state.";
    within(root, ".offer").textContent = isOpen ? "Moves from here, of which some are left out:" : offer;
    const hadFocus = exits.contains(document.activeElement);
    // The second click of a double click would land on a move of the next state.
    /** @type {(exit: [string, Stop]) => HTMLElement} */
    const exit = ([name, next]) => button(({ detail }) => detail < 2 && choose(next, picture), name);
    exits.replaceChildren(...moves.map(exit));
    if (hadFocus) (exits.querySelector("button") ?? nodes[stop.node]).focus({ preventScroll: true });
    reveal(frame, nodes[stop.node]);
  }

  /** @type {(node: SVGElement, number: number) => void} */
  function enliven(node, number) {
    node.setAttribute("role", "button");
    node.setAttribute("aria-label", `State ${number + 1}. ${data.states[number].distance}`);
    node.addEventListener("click", () => choose(stopAt(number)));
    node.addEventListener("keydown", (event) => {
      if (!(event.key in HEADINGS) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      const next = nodeBeside(nodes, node, HEADINGS[event.key]);
      if (!next) return;
      choose(stopAt(nodes.indexOf(next)));
      next.focus({ preventScroll: true });
    });
  }

  function fit() {
    if (root.clientWidth === fittedWidth) return;
    fittedWidth = root.clientWidth;
    fitGraph(frame, data.graphs);
    nodes = [.../** @type {NodeListOf<SVGElement>} */ (frame.querySelectorAll("[data-state]"))];
    nodes.forEach(enliven);
    frame.scrollTop = (frame.scrollHeight - frame.clientHeight) / 2;
    choose(chosen);
  }
  fit();
  window.addEventListener("resize", fit);
}
