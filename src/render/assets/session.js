// One level as it is being played, and what the browser keeps of it.

/* global Rules, ARITHMETIC, decoded, unlessFailed */
/* exported Session, recall, remember */
"use strict";

/**
 * @typedef {object} Level
 * @property {string} identity
 * @property {Setting} setting
 * @property {Value} starts
 * @property {[string, string, string | null][]} inputs The name, the value and the meaning of each small one.
 * @property {Entry[]} legend
 * @property {{score: Value, isBest: boolean, start: number, choices: number[] | null} | null} solution
 * @property {string[] | null} whyImpossible
 */

/** @typedef {{start: Value[], steps: Step[]}} Walk */
/** @typedef {{start: number, choices: number[], record: string | null}} Progress A choice is a place among moves. */

/**
 * A browser may refuse a page its storage. The game then goes on, and only forgets.
 * @type {(key: string) => any}
 */
const recall = (key) => unlessFailed(() => JSON.parse(localStorage.getItem(`puzzlerun ${key}`) ?? "null"));

/** @type {(key: string, value: unknown) => void} */
function remember(key, value) {
  unlessFailed(() => localStorage.setItem(`puzzlerun ${key}`, JSON.stringify(value)));
}

class Session {
  /**
   * @param {Program} program
   * @param {Level} level
   */
  constructor(program, level) {
    this.level = level;
    this.rules = new Rules(program, level.setting);
    this.starts = /** @type {Value[][]} */ (decoded(level.starts));
    /** @type {Progress} */
    this.progress = { start: 0, choices: [], record: null };
    /** @type {Step[]} */
    this.steps = [];
    /** @type {Progress | null} The game that a restart has ended, until a move is made. */
    this.abandoned = null;
    unlessFailed(() => this.resume(recall(level.identity)));
  }

  /** @param {Progress} progress */
  resume({ start, choices, record }) {
    const { steps } = this.follow(start, choices);
    [this.progress, this.steps] = [{ start, choices, record: record && String(BigInt(record)) }, steps];
  }

  /** @type {(start: number, choices: number[]) => Walk} */
  follow(start, choices) {
    let state = [...this.starts[start]];
    const steps = choices.map((choice) => {
      const step = this.rules.steps(state)[choice];
      state = step.state;
      return step;
    });
    return { start: this.starts[start], steps };
  }

  /** The solution that came with the page. */
  knownWalk() {
    const { start, choices } = this.level.solution ?? { start: 0, choices: null };
    return choices && unlessFailed(() => this.follow(start, choices));
  }

  /** From the start to the present one. */
  get states() {
    return [this.starts[this.progress.start], ...this.steps.map((step) => step.state)];
  }

  get state() {
    return this.steps.at(-1)?.state ?? this.starts[this.progress.start];
  }

  /** What the moves so far come to, under the file's objective. */
  get score() {
    const costs = this.steps.map((step) => step.cost);
    const { objective } = this.rules.program;
    if (objective.endsWith("sum") || costs.length === 0) return costs.reduce(ARITHMETIC.Add, 0);
    return costs.reduce((worst, cost) => (this.isBetter(worst, cost) ? cost : worst));
  }

  /** @type {(a: Int, b: Int) => boolean} */
  isBetter(a, b) {
    return this.rules.program.objective.startsWith("min") ? a < b : a > b;
  }

  /**
   * @param {Step} step
   * @param {number} choice
   */
  make(step, choice) {
    this.steps.push(step);
    this.progress.choices.push(choice);
    this.abandoned = null;
    this.save();
  }

  get canUndo() {
    return this.steps.length > 0 || this.abandoned !== null;
  }

  /** Takes back a move, or a restart. */
  undo() {
    if (this.abandoned) this.resume(this.abandoned);
    else if (this.steps.pop()) this.progress.choices.pop();
    this.abandoned = null;
    this.save();
  }

  restart(start = this.progress.start) {
    if (this.steps.length > 0) this.abandoned = this.progress;
    [this.progress, this.steps] = [{ ...this.progress, start, choices: [] }, []];
    this.save();
  }

  /** Notes that the moves so far are a solution. */
  win() {
    const { record } = this.progress;
    if (record === null || this.isBetter(this.score, BigInt(record))) this.progress.record = String(this.score);
    this.save();
  }

  save() {
    remember(this.level.identity, this.progress);
  }
}
