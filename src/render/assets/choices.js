// The moves of a game or of a puzzle with chance, as `instance/choices.rs` has them: each with its outcomes.

/* global Rules, insist */
/* exported MatchRules, labelOf */
"use strict";

/** @typedef {Step & {outcomes: Step[]}} Choice An available move. Its own state is that of its first outcome. */

/** The labels of `base/label.rs` that stand for no outcome. */
const LABELS = { invalid: 0, beginning: 2 };

/**
 * Unpacks the label that stands in the place of a step's cost. It may be too large for a number.
 * @param {Step} step
 */
function labelOf({ cost }) {
  const label = BigInt(cost);
  return {
    again: (label & 1n) !== 0n,
    isOutcome: (label & 2n) !== 0n,
    weight: Number(BigInt.asUintN(32, label) >> 2n),
    amount: Number(label >> 32n) - 2 ** 30,
  };
}

/** Rules in which each available move is a `Choice`. */
class MatchRules extends Rules {
  /**
   * @param {Program} program
   * @param {Setting} setting
   */
  constructor(program, setting) {
    super(program, setting);
    const { chances, ending, guide } = program.valued ?? { chances: [] };
    this.ending = ending ? this.evaluator.expression(ending) : () => 0;
    this.guide = guide ? this.evaluator.expression(guide) : () => 0;
    /** @type {Map<Rules["rules"][0], number>} For each rule with `chance`, the local that is true in an outcome. */
    this.outcomeSlots = new Map();
    chances.forEach((chance, index) => {
      if (!chance) return;
      const [[slot, pieces], rule] = [chance, this.rules[index]];
      const [whole, own] = [rule.name, this.evaluator.template(program.moves[index].name.slice(0, pieces))];
      rule.name = (locals) => (locals[slot] ? whole : own)(locals);
      this.outcomeSlots.set(rule, slot);
    });
  }

  /** @type {(state: Value[], wantsRefused: boolean) => (Choice | Refused)[]} */
  tried(state, wantsRefused) {
    const moves = /** @type {(Choice | Refused)[]} */ ([]);
    let outcomes = /** @type {Step[]} */ ([]);
    for (const move of super.tried(state, wantsRefused)) {
      if ("cause" in move) {
        moves.push(move);
        continue;
      }
      insist(move.cost !== LABELS.invalid, "a move's weight, points or cost is out of range");
      const isBeginning = move.cost === LABELS.beginning;
      if (isBeginning || !labelOf(move).isOutcome) moves.push({ ...move, outcomes: (outcomes = []) });
      if (!isBeginning) outcomes.push(move);
    }
    return moves
      .filter((move) => "cause" in move || move.outcomes.length > 0)
      .map((move) => ("cause" in move ? move : { ...move, state: move.outcomes[0].state }));
  }

  /** @param {Value[]} state */
  choices(state) {
    return /** @type {Choice[]} */ (this.tried(state, false));
  }

  /** @type {(rule: Rules["rules"][0], locals: Value[]) => boolean} */
  isOutcome(rule, locals) {
    const slot = this.outcomeSlots.get(rule);
    return slot !== undefined && Boolean(locals[slot]);
  }

  /**
   * To drop an outcome that leaves its types or breaks `[always]` would falsify the odds, so that is an error.
   * @type {Rules["attempt"]}
   */
  attempt(rule, locals) {
    const cause = super.attempt(rule, locals);
    const isBroken = (cause?.kind === "type" || cause?.kind === "always") && this.isOutcome(rule, locals);
    insist(!isBroken, `an outcome breaks a rule: ${cause?.text}`);
    return cause;
  }

  /**
   * An outcome that does not happen is no refused move.
   * @type {Rules["refused"]}
   */
  refused(rule, locals, cause) {
    return this.isOutcome(rule, locals) ? [] : super.refused(rule, locals, cause);
  }

  /**
   * What the end of play brings the player to move: points, or else the sign of a verdict.
   * @param {Value[]} state
   */
  endingOf(state) {
    this.evaluator.enter(state);
    return Number(this.ending([]));
  }

  /**
   * How good a position looks for the player to move, by the file's `guide`.
   * @param {Value[]} state
   */
  guideOf(state) {
    this.evaluator.enter(state);
    return Number(this.guide([]));
  }
}
