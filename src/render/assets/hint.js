// Hints. On the solution that came with the page they take no search. Off it, the page searches for a short while.

/* global keyOf, counted, unlessFailed */
/* exported Guide */
"use strict";

/** @typedef {{step: Step | null, left: number, isBest: boolean}} Advice The next move, and how many remain. */
/** @typedef {{state: Value[], cost: number, way: Way}} Visit */
/** @typedef {{step: Step, before: Way} | null} Way The moves to a state, the last first. */
/** @typedef {{text: string, details?: string[]}} Hint */

/** How long a search may take, and how long it may keep the page from answering, in milliseconds. */
const THINKING = { whole: 3000, slice: 40 };

/** @param {Way} way */
function stepsOf(way) {
  const steps = [];
  for (; way; way = way.before) steps.push(way.step);
  return steps.reverse();
}

class Guide {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    /** @type {Map<string, Advice>} For each state that is known to lead to a goal. */
    this.advice = new Map();
    const walk = session.knownWalk();
    const isBest = Boolean(session.level.solution?.isBest);
    if (walk) this.learn(walk.start, walk.steps, { step: null, left: 0, isBest });
  }

  /**
   * Takes in moves that lead to a state with this advice.
   * @type {(start: Value[], steps: Step[], end: Advice) => void}
   */
  learn(start, steps, end) {
    [start, ...steps.map((step) => step.state)].forEach((state, made) => {
      const advice = { step: steps[made] ?? end.step, left: steps.length - made + end.left, isBest: end.isBest };
      if (!this.advice.has(keyOf(state))) this.advice.set(keyOf(state), advice);
    });
  }

  /**
   * @param {() => boolean} isWanted
   * @returns {Promise<Hint>}
   */
  async hint(isWanted) {
    const { level, state, states } = this.session;
    if (level.whyImpossible) return { text: "The goal cannot be reached.", details: level.whyImpossible };
    const isLost = !this.advice.has(keyOf(state)) && (await this.search(state, isWanted));
    const advice = this.advice.get(keyOf(state));
    if (advice?.step) {
      const way = advice.isBest ? "A best way from here" : "One way from here";
      const { name, key } = advice.step;
      const move = key && key !== name.toLowerCase() ? `${name} (${key})` : name;
      return { text: `Try ${move}. ${way} has ${counted(advice.left, "move")}.` };
    }
    if (advice) return { text: "You are at a goal, and no further move is known to be better." };

    const back = [...states].reverse().findIndex((earlier) => this.advice.has(keyOf(earlier)));
    const finding = isLost ? "The goal cannot be reached from here." : "No way on from here was found in time.";
    if (back > 0) return { text: `${finding} Undo ${counted(back, "move")} to get back on a way to the goal.` };
    return { text: level.solution ? `${finding} Try start ${level.solution.start + 1}.` : finding };
  }

  /**
   * Cheapest first. It learns a way to a goal, or failing that the nearest way back to a state that has advice. It
   * says whether it has shown that there is none.
   * @type {(start: Value[], isWanted: () => boolean) => Promise<boolean>}
   */
  async search(start, isWanted) {
    const { rules } = this.session;
    const isSum = rules.program.objective === "min-sum";
    /** @type {Map<number, Visit[]>} */
    const waiting = new Map([[0, [{ state: start, cost: 0, way: null }]]]);
    const [seen, began] = [new Set(), performance.now()];
    let [isComplete, paused, rejoined] = [true, began, /** @type {{way: Way, advice: Advice} | null} */ (null)];

    /** @type {(visit: Visit) => boolean} Whether it is a goal. */
    const expand = ({ state, cost, way }) => {
      if (seen.size === seen.add(rules.formOf(state)).size) return false;
      if (rules.isGoal(state)) return true;
      const advice = this.advice.get(keyOf(state));
      if (advice && !rejoined) rejoined = { way, advice };
      for (const step of rules.steps(state)) {
        const next = { state: step.state, cost: cost + (isSum ? Number(step.cost) : 1), way: { step, before: way } };
        (waiting.get(next.cost) ?? waiting.set(next.cost, []).get(next.cost))?.push(next);
      }
      return false;
    };

    while (waiting.size > 0) {
      const cost = [...waiting.keys()].reduce((a, b) => Math.min(a, b));
      for (const visit of waiting.get(cost) ?? []) {
        const isGoal = unlessFailed(() => expand(visit));
        if (isGoal) {
          this.learn(start, stepsOf(visit.way), { step: null, left: 0, isBest: isSum && isComplete });
          return false;
        }
        isComplete &&= isGoal !== null;
        if (performance.now() - paused < THINKING.slice) continue;
        await new Promise((resume) => setTimeout(resume));
        paused = performance.now();
        if (isWanted() && paused - began < THINKING.whole) continue;
        if (rejoined) this.learn(start, stepsOf(rejoined.way), { ...rejoined.advice, isBest: false });
        return false;
      }
      waiting.delete(cost);
    }
    return isComplete;
  }
}
