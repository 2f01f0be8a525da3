// How the page chooses a move: by the strategy that came with it, or else by a short look-ahead.

/* global keyOf, labelOf */
/* exported adviceFor, lookAhead */
"use strict";

/**
 * What a level of a game, or of a puzzle with chance, has besides.
 * @typedef {object} MatchLevel
 * @property {number} first Who begins: 0 or 1.
 * @property {string | null} whyImperfect Why there is no strategy, if there is none.
 * @property {string[]} values
 * @property {Record<string, [number | null, number, ...number[]]>} strategy
 */

/** The most positions that one look-ahead visits, and the most moves that it looks ahead. */
const LOOK_AHEAD = { positions: 5000, depth: 6 };
/** In a look-ahead, a win outweighs any `guide`. */
const WIN = 2 ** 40;

/**
 * The 64-bit FNV-1a hash of a state's text, as `position_key` in `render/match_page.rs` computes it.
 * @param {Value[]} state
 */
function positionKey(state) {
  let hash = 0xcbf29ce484222325n;
  for (const character of keyOf(state)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.charCodeAt(0))) * 0x100000001b3n);
  }
  return hash.toString(16);
}

/**
 * The place of a position's best move, its value in words, and the place of each move's worst outcome.
 * @type {(level: MatchLevel, state: Value[]) => {best: number | null, value: string, worst: number[]} | undefined}
 */
function adviceFor({ strategy, values }, state) {
  const entry = strategy[positionKey(state)];
  if (!entry) return undefined;
  const [best, value, ...worst] = entry;
  return { best, value: values[value], worst };
}

/**
 * The place of the move that looks best in a game, by expectiminimax search with iterative deepening.
 * @type {(rules: MatchRules, choices: Choice[], isForPoints: boolean) => number}
 */
function lookAhead(rules, choices, isForPoints) {
  let visits = 0;

  /** @type {(state: Value[], depth: number) => number} */
  function ofPosition(state, depth) {
    if (++visits > LOOK_AHEAD.positions) return 0;
    const moves = rules.choices(state);
    // A win that leaves more depth unused is a quicker one.
    if (moves.length === 0) return rules.endingOf(state) * (isForPoints ? 1 : WIN * (depth + 1));
    if (depth === 0) return rules.guideOf(state);
    return moves.reduce((best, move) => Math.max(best, ofMove(move, depth - 1)), -Infinity);
  }

  /** @type {(choice: Choice, depth: number) => number} */
  function ofMove({ outcomes }, depth) {
    let [sum, weights] = [0, 0];
    for (const step of outcomes) {
      const { again, weight, amount } = labelOf(step);
      sum += weight * (amount + (again ? 1 : -1) * ofPosition(step.state, depth));
      weights += weight;
    }
    return sum / weights;
  }

  let best = 0;
  for (let depth = 0; depth < LOOK_AHEAD.depth && visits <= LOOK_AHEAD.positions; depth++) {
    const scores = choices.map((choice) => ofMove(choice, depth));
    // A search that ran out of visits has not seen every move equally well.
    if (depth === 0 || visits <= LOOK_AHEAD.positions) best = scores.indexOf(scores.reduce((a, b) => Math.max(a, b)));
  }
  return best;
}
