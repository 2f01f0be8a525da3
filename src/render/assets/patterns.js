// `matches`, on the automaton that `program/pattern.rs` writes. It is a Pike VM, as in the `regex-automata` crate: all
// threads read the text together, in order of priority, so nothing backtracks and the matches are those of `regex`.

/* global textOf, fromText */
/* exported matchesOf */
"use strict";

/**
 * A state reads a byte, or leads on to other states without reading, or is the match.
 * @typedef {object} NfaState
 * @property {[number, number, number][]} [ranges] The first byte, the last byte and the next state of each range.
 * @property {number[]} [next] The most preferred comes first.
 * @property {string} [look] The assertion that must hold to go on to `next`.
 * @property {boolean} [isMatch]
 */

/**
 * @typedef {object} Automaton
 * @property {string} source The pattern as the file has it.
 * @property {number} start
 * @property {NfaState[]} states
 * @property {[number, number][]} word The ranges of word characters, in order, if an assertion needs them.
 */

/** @typedef {{state: number, start: number}} Thread `start` is the offset at which its match would begin. */

/** Stands for the character before the start of a text, or after its end. */
const NO_CHARACTER = -1;
/** The `start` of a thread that is known never to reach a match. */
const DOOMED = -1;
const [LINE_FEED, CARRIAGE_RETURN] = [10, 13];
/** @type {[number, number][]} */
const ASCII_WORD = [[48, 57], [65, 90], [95, 95], [97, 122]];

/**
 * Each assertion about lines, on the characters before and after a place.
 * @type {Record<string, (before: number, after: number) => boolean>}
 */
const LINE_LOOKS = {
  Start: (before) => before === NO_CHARACTER,
  End: (_, after) => after === NO_CHARACTER,
  StartLF: (before) => before === NO_CHARACTER || before === LINE_FEED,
  EndLF: (_, after) => after === NO_CHARACTER || after === LINE_FEED,
  StartCRLF: (before, after) =>
    before === NO_CHARACTER || before === LINE_FEED || (before === CARRIAGE_RETURN && after !== LINE_FEED),
  EndCRLF: (before, after) =>
    after === NO_CHARACTER || after === CARRIAGE_RETURN || (after === LINE_FEED && before !== CARRIAGE_RETURN),
};

/**
 * Each assertion about words, on whether the characters before and after a place are word characters. Its name in an
 * automaton also has "Ascii" or "Unicode" in it.
 * @type {Record<string, (before: boolean, after: boolean) => boolean>}
 */
const WORD_LOOKS = {
  Word: (before, after) => before !== after,
  WordNegate: (before, after) => before === after,
  WordStart: (before, after) => !before && after,
  WordEnd: (before, after) => before && !after,
  WordStartHalf: (before) => !before,
  WordEndHalf: (_, after) => !after,
};

/**
 * Whether a character is in one of some sorted ranges.
 * @type {(ranges: [number, number][], code: number) => boolean}
 */
function isInRanges(ranges, code) {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ranges[middle][1] < code) low = middle + 1;
    else high = middle;
  }
  return low < ranges.length && ranges[low][0] <= code;
}

/**
 * The searches of one text, from left to right. An offset counts bytes of UTF-8.
 *
 * A search may read far past its match, to see whether a preferred thread matches too. If each search did that again,
 * finding all matches would be quadratic. So the threads that failed are handed on to the next search as doomed, and
 * there a new thread that comes to the state of a doomed one is dropped.
 */
class PikeVm {
  /**
   * @param {Automaton} automaton
   * @param {string} text
   * @param {() => void} countStep May throw, to end a search that goes on for too long.
   */
  constructor(automaton, text, countStep) {
    this.automaton = automaton;
    this.countStep = countStep;
    /** @type {number[]} */
    this.codes = fromText(text);
    this.bytes = new TextEncoder().encode(text);
    /** For each offset, the index of the character that begins there, or -1 inside a character. */
    this.indices = new Int32Array(this.bytes.length + 1);
    for (let [at, index] = [0, 0]; at <= this.bytes.length; at++) {
      this.indices[at] = (this.bytes[at] & 0xc0) === 0x80 ? -1 : index++;
    }
    /** Counts the lists of threads. A state is in the list being made if `visited` has this number for it. */
    this.generation = 0;
    this.visited = new Int32Array(automaton.states.length);
    /** @type {{at: number, threads: Thread[]}} The threads that failed, as they stood at the end of the last match. */
    this.doomed = { at: 0, threads: [] };
  }

  /** @type {(look: string, at: number) => boolean} */
  holds(look, at) {
    const index = this.indices[at];
    const [before, after] = [this.codes[index - 1] ?? NO_CHARACTER, this.codes[index] ?? NO_CHARACTER];
    if (look in LINE_LOOKS) return LINE_LOOKS[look](before, after);
    const word = look.includes("Ascii") ? ASCII_WORD : this.automaton.word;
    return WORD_LOOKS[look.replace(/Ascii|Unicode/, "")](isInRanges(word, before), isInRanges(word, after));
  }

  /**
   * Adds a thread for each state that `first` leads to without reading, in order of priority.
   * @type {(threads: Thread[], first: number, start: number, at: number) => void}
   */
  add(threads, first, start, at) {
    const stack = [first];
    for (let state = stack.pop(); state !== undefined; state = stack.pop()) {
      this.countStep();
      if (this.visited[state] === this.generation) continue;
      this.visited[state] = this.generation;
      const { next, look } = this.automaton.states[state];
      if (!next) threads.push({ state, start });
      else if (!look || this.holds(look, at)) for (let last = next.length; last > 0; last--) stack.push(next[last - 1]);
    }
  }

  /**
   * The leftmost match that begins at `from` or later. `from` must not be before the end of the last match.
   * @type {(from: number) => {start: number, end: number} | null}
   */
  search(from) {
    let threads = /** @type {Thread[]} */ ([]);
    let found = null;
    this.generation++;
    for (const { state } of this.doomed.threads) this.add(threads, state, DOOMED, this.doomed.at);
    for (let at = this.doomed.at; at <= this.bytes.length; at++) {
      if (!found && at >= from && this.indices[at] >= 0) this.add(threads, this.automaton.start, at, at);
      const [byte, advanced] = [this.bytes[at], /** @type {Thread[]} */ ([])];
      this.generation++;
      for (const [place, { state, start }] of threads.entries()) {
        const { ranges, isMatch } = this.automaton.states[state];
        if (isMatch) {
          // The threads after this one are less preferred. If none before it matches later, they are all doomed.
          [found, this.doomed] = [{ start, end: at }, { at, threads: threads.slice(0, place) }];
          break;
        }
        const range = ranges?.find(([first, last]) => first <= byte && byte <= last);
        if (range) this.add(advanced, range[2], start, at + 1);
      }
      threads = advanced;
      if (found && threads.every(({ start }) => start === DOOMED)) break;
    }
    return found;
  }
}

/**
 * Every match in a text. An empty match does not count where another has just ended.
 * @type {(codes: Int[], automaton: Automaton, countStep: () => void) => Value}
 */
function matchesOf(codes, automaton, countStep) {
  const [machine, matches] = [new PikeVm(automaton, textOf(codes), countStep), /** @type {Value[]} */ ([])];
  for (let found = machine.search(0); found; ) {
    const { start, end } = found;
    matches.push(machine.codes.slice(machine.indices[start], machine.indices[end]));
    found = machine.search(end);
    if (found?.end === end) found = machine.search(end + 1);
  }
  return matches;
}
