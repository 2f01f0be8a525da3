// One level of a game, or of a puzzle with chance, as it is being played. The browser keeps nothing of it.

/* global Session, MatchRules, labelOf, adviceFor, lookAhead */
/* exported MatchSession */
"use strict";

/**
 * What is the same for every level, and what the player has chosen.
 * @typedef {object} Terms
 * @property {[string, string] | null} players
 * @property {boolean} isForPoints
 * @property {boolean} isWorstCase
 * @property {string | null} totalName What the sum of a puzzle's costs is called, if it counts.
 * @property {string} outlook The words of a hint that come before the value.
 * @property {number | null} side With none, the player begins.
 * @property {string | null} seed
 */

/**
 * Picks an outcome by its weight, with the SplitMix64 generator. The dice depend only on the seed and the number of the
 * move, so an undo does not roll them again.
 * @type {(outcomes: Step[], seed: bigint, made: number) => Step}
 */
function roll(outcomes, seed, made) {
  let bits = BigInt.asUintN(64, seed + BigInt(made + 1) * 0x9e3779b97f4a7c15n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  const weights = outcomes.map((step) => labelOf(step).weight);
  let left = Number((bits ^ (bits >> 31n)) % BigInt(weights.reduce((sum, weight) => sum + weight)));
  return outcomes[weights.findIndex((weight) => (left -= weight) < 0)];
}

class MatchSession extends Session {
  /**
   * @param {Program} program
   * @param {Level} level
   * @param {Terms} terms
   */
  constructor(program, level, terms) {
    super(program, level);
    this.rules = new MatchRules(program, level.setting);
    this.match = /** @type {MatchLevel} */ (level.match);
    this.terms = terms;
  }

  load() {
    return false;
  }

  save() {}

  /** The player's side: 0 or 1. */
  get side() {
    return this.terms.side ?? this.match.first;
  }

  /** Who made each move, and last who is to move now. */
  get movers() {
    let mover = this.match.first;
    return [mover, ...this.steps.map((step) => (mover ^= Number(!labelOf(step).again)))];
  }

  get mover() {
    return this.movers[this.steps.length];
  }

  /** How many moves came before the player's last one, or -1 if the player has made none. */
  get lastOwnMove() {
    return this.movers.slice(0, -1).lastIndexOf(this.side);
  }

  /** Each player's points so far. In a puzzle, the first is the total cost. */
  get totals() {
    const [totals, { movers }] = [[0, 0], this];
    this.steps.forEach((step, made) => (totals[movers[made]] += labelOf(step).amount));
    return totals;
  }

  get advice() {
    return adviceFor(this.match, this.state);
  }

  /** A best move of a game that is not over, or failing that the one that looks best. */
  bestChoice() {
    const choices = this.rules.choices(this.state);
    const place = this.advice?.best ?? lookAhead(this.rules, choices, this.terms.isForPoints);
    return { choice: choices[place], place };
  }

  /**
   * Makes a move, whose outcome is the worst if the strategy names one, and is otherwise rolled.
   * @param {Step} choice
   * @param {number} place
   */
  make(choice, place) {
    const [{ outcomes }, worst] = [/** @type {Choice} */ (choice), this.advice?.worst[place]];
    const seed = BigInt(this.terms.seed ?? 0);
    this.steps.push(worst === undefined ? roll(outcomes, seed, this.steps.length) : outcomes[worst]);
  }

  get canUndo() {
    return this.lastOwnMove >= 0;
  }

  /** Takes back the player's last move, and the machine's replies. */
  undo() {
    if (this.canUndo) this.steps.length = this.lastOwnMove;
  }

  restart() {
    this.steps = [];
  }
}
