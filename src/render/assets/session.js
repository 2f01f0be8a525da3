// One level as it is being played, and what the browser keeps of it. Several tabs may share that storage, so a write
// keeps the better of two records, and a tab takes in what the others have written.

/* global Rules, ARITHMETIC, decoded, unlessFailed */
/* exported Session, recall, remember, storedRecord */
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
 * @property {MatchLevel} [match] Only in a game or a puzzle with chance.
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

/**
 * The best score that the browser has kept for a level, unless there is none or it is damaged.
 * @type {(identity: string) => string | null}
 */
function storedRecord(identity) {
  const record = recall(identity)?.record;
  return typeof record === "string" && /^-?[0-9]+$/.test(record) ? record : null;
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
    /** @type {Progress | null} The game that the last restart has ended. */
    this.abandoned = null;
    this.load();
  }

  /** Takes in the record and the moves that the browser keeps, and says whether this tab has changed position. */
  load() {
    const [kept, stored] = [recall(this.level.identity), storedRecord(this.level.identity)];
    const { start, choices } = this.progress;
    this.mergeRecord(stored);
    if (kept?.start !== start || String(kept?.choices) !== String(choices)) unlessFailed(() => this.resume(kept));
    // Storage has no lock, so two tabs that write at once may leave the worse record there.
    if (kept && this.progress.record !== stored) this.save();
    return this.progress.choices !== choices;
  }

  /**
   * Goes to the position of another game. The record stays as it is.
   * @param {Progress} progress
   */
  resume({ start, choices }) {
    this.steps = this.follow(start, choices).steps;
    [this.progress, this.abandoned] = [{ ...this.progress, start, choices }, null];
  }

  /**
   * Makes a score the record if it is better, and says whether it was.
   * @param {string | null} score
   */
  mergeRecord(score) {
    const { record } = this.progress;
    const isBetter = score !== null && (record === null || this.isBetter(BigInt(score), BigInt(record)));
    if (isBetter) this.progress.record = score;
    return isBetter;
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
    this.save();
  }

  get canUndo() {
    return this.steps.length > 0 || this.abandoned !== null;
  }

  /** Takes back a move, or at the start the restart that led there. */
  undo() {
    if (this.steps.pop()) this.progress.choices.pop();
    else if (this.abandoned) this.resume(this.abandoned);
    this.save();
  }

  restart(start = this.progress.start) {
    if (this.steps.length > 0) this.abandoned = this.progress;
    [this.progress, this.steps] = [{ ...this.progress, start, choices: [] }, []];
    this.save();
  }

  /** Notes that the moves so far are a solution. */
  win() {
    if (this.mergeRecord(String(this.score))) this.save();
  }

  save() {
    this.mergeRecord(storedRecord(this.level.identity));
    remember(this.level.identity, this.progress);
  }
}
