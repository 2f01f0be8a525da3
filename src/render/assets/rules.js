// The moves, the goal and the picture of a state, as `eval/moves.rs` and `render/picture.rs` have them.

/* global Evaluator, decoded, equal, keyOf, shown, depthOf, cellOf, insist, placeOf, unlessFailed */
/* exported Rules, ARROWS */
"use strict";

/**
 * @typedef {object} Program
 * @property {Record<number, Tree>} functions
 * @property {[string, Type][]} variables
 * @property {[string, Tree][]} always
 * @property {Tree[]} moves
 * @property {Tree[] | null} symmetry
 * @property {Tree | null} goal
 * @property {[Tree, Type] | null} draw
 * @property {"min-sum" | "max-sum" | "min-max" | "max-min"} objective
 * @property {{chances: ([number, number] | null)[], ending?: Tree, guide?: Tree}} [valued] See `choices.js`.
 */

/** @typedef {{name: string, key: string | null, cost: Int, state: Value[]}} Step An available move, made. */
/** @typedef {{kind: "when" | "require" | "words" | "type" | "always", text: string}} Cause */
/** @typedef {{name: string, key: string | null, cause: Cause}} Refused */

const ARROWS = ["up", "down", "left", "right"];

/**
 * The rule of its type that a value breaks, if any.
 * @type {(domain: Domain, value: Value, level: number) => string | undefined}
 */
function breach(domain, value, level) {
  const { levels, parts } = domain;
  if (level === levels.length) {
    /** @type {(part: Domain["parts"][0], cell: Value) => boolean} */
    const allows = ({ ends, among }, cell) => (ends ? ends[0] <= cell && cell <= ends[1] : placeOf(among, cell) >= 0);
    return parts.find((part, index) => !allows(part, parts.length === 1 ? value : value[index]))?.rule;
  }
  const { size, listRule } = levels[level];
  if (listRule !== null && value.length > size) return listRule;
  for (const item of value) {
    const rule = breach(domain, item, level + 1);
    if (rule) return rule;
  }
  const cells = level === 0 && domain.distinctRule ? value.flat(levels.length - 1) : [];
  return new Set(cells.map(keyOf)).size < cells.length ? String(domain.distinctRule) : undefined;
}

/**
 * The rows of cells of a value that is not made of characters. An empty row lies between the planes of a deep array.
 * @type {(value: Value, type: Type) => string[][]}
 */
function rowsOf(value, type) {
  const { item } = type;
  if (!item) return [[shown(value, type)]];
  const items = /** @type {Value[]} */ (value);
  if (item.isTuple) return [items.map((cell) => `(${cell})`)];
  if (!item.item) return [items.map((cell) => shown(cell, item))];
  return items.flatMap((part, index) => [...(index > 0 && depthOf(type) > 2 ? [[]] : []), ...rowsOf(part, item)]);
}

/** @type {(name: string | null, value: Value, type: Type, bounds: Panel["bounds"]) => Panel} */
function panelOf(name, value, type, bounds) {
  if (cellOf(type).isChar) {
    const rows = shown(value, type).split("\n");
    while (rows.length > 1 && rows.at(-1) === "") rows.pop();
    return { name, rows, separator: "", bounds };
  }
  const rows = rowsOf(value, type).map((row) => row.join("\t"));
  return { name, rows: rows.length > 0 ? rows : [""], separator: "\t", bounds };
}

/** The rules of one level. Each method throws if a rule cannot be evaluated. */
class Rules {
  /**
   * @param {Program} program
   * @param {Setting} setting
   */
  constructor(program, setting) {
    const evaluator = new Evaluator(program.functions, setting);
    this.program = program;
    this.evaluator = evaluator;
    this.directions = new Map(Object.entries(setting.directions));
    this.domains = setting.domains.map((domain) => ({
      ...domain,
      parts: domain.parts.map(({ rule, ends, among }) => ({ rule, ends: decoded(ends), among: decoded(among) })),
    }));
    this.always = program.always.map(([name, tree]) => ({ name, holds: evaluator.expression(tree) }));
    this.goal = program.goal && evaluator.expression(program.goal);
    this.drawing = program.draw && evaluator.expression(program.draw[0]);
    this.standardize = evaluator.statements(program.symmetry ?? []);
    this.rules = program.moves.map((rule) => ({
      combinations: evaluator.clauses(rule.loops, (_, visit) => visit(0)),
      when: rule.when && { holds: evaluator.expression(rule.when[0]), text: rule.when[1] },
      action: evaluator.statements(rule.statements),
      lets: /** @type {Tree[]} */ (rule.statements).flatMap(([kind, pattern]) => (kind === "let" ? [pattern] : [])),
      isNamedInDo: Boolean(rule.isNamedInDo),
      name: evaluator.template(rule.name),
      key: rule.key && evaluator.template(rule.key),
      cost: rule.cost ? evaluator.expression(rule.cost) : () => 1,
    }));
  }

  /** @param {Value[]} state */
  isGoal(state) {
    this.evaluator.enter(state);
    return Boolean(this.goal?.([]));
  }

  /**
   * What stands for all the states that count as one with this.
   * @param {Value[]} state
   */
  formOf(state) {
    this.evaluator.enter(state);
    this.standardize([]);
    return keyOf(this.evaluator.state);
  }

  /** @type {(state: Value[]) => Picture} */
  picture(state) {
    this.evaluator.enter(state);
    const { draw, variables } = this.program;
    if (draw) return [panelOf(null, this.drawing?.([]), draw[1], null)];
    return variables.map(([name, type], index) => panelOf(name, state[index], type, this.domains[index].amounts));
  }

  /**
   * The available moves, in order.
   * @param {Value[]} state
   */
  steps(state) {
    return /** @type {Step[]} */ (this.tried(state, false));
  }

  /**
   * The same, and among them the refused ones, if those are wanted.
   * @type {(state: Value[], wantsRefused: boolean) => (Step | Refused)[]}
   */
  tried(state, wantsRefused) {
    const moves = /** @type {(Step | Refused)[]} */ ([]);
    for (const rule of this.rules) {
      const locals = /** @type {Value[]} */ ([]);
      this.evaluator.enter(state);
      rule.combinations(locals, () => {
        const [cause, after] = [this.attempt(rule, locals), this.evaluator.state];
        this.evaluator.state = [...state];
        if (!cause) moves.push(this.step(rule, locals, after));
        else if (wantsRefused) moves.push(...this.refused(rule, locals, cause));
        return true;
      });
    }
    return moves;
  }

  /**
   * Makes a move on the evaluator's state, or says why it is refused.
   * @type {(rule: Rules["rules"][0], locals: Value[]) => Cause | undefined}
   */
  attempt({ when, action }, locals) {
    if (when && !when.holds(locals)) return { kind: "when", text: when.text };
    const before = [...this.evaluator.state];
    const flow = action(locals);
    if (typeof flow === "object") {
      const words = unlessFailed(flow.words);
      return words === null ? { kind: "require", text: flow.condition } : { kind: "words", text: words };
    }
    for (const [index, value] of this.evaluator.state.entries()) {
      const text = value === before[index] ? undefined : breach(this.domains[index], value, 0);
      if (text) return { kind: "type", text };
    }
    const broken = this.always.find(({ holds }) => !holds([]));
    return broken && { kind: "always", text: broken.name };
  }

  /** @type {(rule: Rules["rules"][0], locals: Value[], after: Value[]) => Step} */
  step(rule, locals, after) {
    const [name, cost, { objective }] = [rule.name(locals), rule.cost(locals), this.program];
    insist(cost >= 0 || objective !== "min-sum", `a move cannot cost ${cost}`);
    // Standing still is no way to earn.
    const isIdle = objective === "max-sum" && cost > 0 && equal(after, this.evaluator.state);
    return { name, key: this.keyFor(rule, locals, name), cost: isIdle ? 0 : cost, state: after };
  }

  /**
   * A refused move by the name that it would have had, if that can be told.
   * @type {(rule: Rules["rules"][0], locals: Value[], cause: Cause) => Refused[]}
   */
  refused(rule, locals, cause) {
    const [{ evaluator }, state, own] = [this, [...this.evaluator.state], [...locals]];
    rule.lets.flat(Infinity).forEach((slot) => (own[slot] = 0));
    evaluator.isLenient = true;
    // A move that was refused for good reason may well fail; its name seldom needs what comes after.
    if (rule.isNamedInDo) unlessFailed(() => rule.action(own));
    evaluator.isLenient = false;
    evaluator.enter(state);
    const name = unlessFailed(() => rule.name(own));
    return name === null ? [] : [{ name, key: this.keyFor(rule, own, name), cause }];
  }

  /** @type {(rule: Rules["rules"][0], locals: Value[], name: string) => string | null} */
  keyFor({ key }, locals, name) {
    if (!key) return this.directions.get(name.toLowerCase().replace(/^.* /s, "")) ?? null;
    const text = unlessFailed(() => key(locals)) ?? "";
    return [...text].length === 1 ? text : (ARROWS.find((arrow) => arrow === text.toLowerCase()) ?? null);
  }
}
