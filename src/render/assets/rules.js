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
 * @property {boolean} [drawsWords] Whether each text in the picture is one cell.
 * @property {([Tree, Tree | null] | null)[]} [gestures] The `from` and `to` of each move.
 * @property {"min-sum" | "max-sum" | "min-max" | "max-min"} objective
 * @property {{chances: ([number, number] | null)[], ending?: Tree, guide?: Tree}} [valued] See `choices.js`.
 */

/** @typedef {{name: string, key: string | null, gesture?: () => {from: Place[], to: Place[] | null}}} Named */
/** @typedef {Named & {cost: Int, state: Value[]}} Step An available move, made. */
/** @typedef {{kind: "when" | "require" | "words" | "type" | "always", text: string, words?: string}} Cause */
/** @typedef {Named & {cause: Cause}} Refused */

const ARROWS = ["up", "down", "left", "right"];

/**
 * The rule of its type that a value breaks, if any, and what that does to its variable in plain words.
 * @type {(domain: Domain, value: Value, level: number) => [string, string] | undefined}
 */
function breach(domain, value, level) {
  const { levels, parts } = domain;
  if (level === levels.length) {
    /** @type {(part: Domain["parts"][0], cell: Value) => [string, string][]} */
    const broken = ({ rule, ends, among }, cell) => {
      if (!ends) return placeOf(among, cell) < 0 ? [[rule, "to a value that it cannot have"]] : [];
      return cell < ends[0] ? [[rule, `below ${ends[0]}`]] : cell > ends[1] ? [[rule, `above ${ends[1]}`]] : [];
    };
    return parts.flatMap((part, index) => broken(part, parts.length === 1 ? value : value[index]))[0];
  }
  const { size, listRule } = levels[level];
  if (listRule !== null && value.length > size) return [listRule, "past the room that it has"];
  for (const item of value) {
    const rule = breach(domain, item, level + 1);
    if (rule) return rule;
  }
  const cells = level === 0 && domain.distinctRule ? value.flat(levels.length - 1) : [];
  const repeats = new Set(cells.map(keyOf)).size < cells.length;
  return repeats ? [String(domain.distinctRule), "to where two of its items are the same"] : undefined;
}

/**
 * A position, or an array of them, as places. Whatever is not a row and a column is left out.
 * @param {Value} value
 */
function placesIn(value) {
  const positions = /** @type {Value[]} */ (value.every(Array.isArray) ? value : [value]);
  return positions.filter(({ length }) => length === 2).map((place) => /** @type {Place} */ (place.map(Number)));
}

/**
 * A row of texts, or several rows, in which each text is a cell.
 * @type {(value: Value, type: Type) => Panel}
 */
function panelOfWords(value, type) {
  const word = (/** @type {Value} */ text) => shown(text, { item: { isChar: true } }).replaceAll("\t", " ");
  const rows = /** @type {Value[][]} */ (depthOf(type) > 2 ? value : [value]).map((row) => row.map(word).join("\t"));
  return { name: null, rows: rows.length > 0 ? rows : [""], separator: "\t", bounds: null };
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
    this.hasGestures = Boolean(program.gestures?.some(Boolean));
    this.rules = program.moves.map((rule, index) => ({
      gesture: program.gestures?.[index]?.map((tree) => tree && evaluator.expression(tree)),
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
    if (draw && this.program.drawsWords) return [panelOfWords(this.drawing?.([]), draw[1])];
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
      const broken = value === before[index] ? undefined : breach(this.domains[index], value, 0);
      const name = this.program.variables[index][0].replaceAll("_", " ");
      if (broken) return { kind: "type", text: broken[0], words: `That would take “${name}” ${broken[1]}.` };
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
    const [key, gesture] = [this.keyFor(rule, locals, name), this.gestureOf(rule, locals, false)];
    return { name, key, gesture, cost: isIdle ? 0 : cost, state: after };
  }

  /**
   * A refused move by the name that it would have had, if that can be told.
   * @type {(rule: Rules["rules"][0], locals: Value[], cause: Cause) => Refused[]}
   */
  refused(rule, locals, cause) {
    const own = this.rehearsed(rule, locals, rule.isNamedInDo);
    const name = unlessFailed(() => rule.name(own));
    if (name === null) return [];
    return [{ name, key: this.keyFor(rule, own, name), gesture: this.gestureOf(rule, locals, true), cause }];
  }

  /**
   * The locals of a refused move, after its `do` has been run with no heed to `require` if they are `needed`. Such a
   * move may well fail, but its name seldom needs what comes after.
   * @type {(rule: Rules["rules"][0], locals: Value[], needed: boolean) => Value[]}
   */
  rehearsed(rule, locals, needed) {
    const [{ evaluator }, state, own] = [this, [...this.evaluator.state], [...locals]];
    rule.lets.flat(Infinity).forEach((slot) => (own[slot] = 0));
    evaluator.isLenient = true;
    if (needed) unlessFailed(() => rule.action(own));
    evaluator.isLenient = false;
    evaluator.enter(state);
    return own;
  }

  /**
   * What works out a move's `from` and `to` in the present state, once a player touches the board.
   * @type {(rule: Rules["rules"][0], locals: Value[], isRefused: boolean) => Named["gesture"]}
   */
  gestureOf(rule, locals, isRefused) {
    if (!rule.gesture) return undefined;
    const [[from, to], state, kept] = [rule.gesture, [...this.evaluator.state], [...locals]];
    return () => {
      this.evaluator.enter(state);
      const own = isRefused ? this.rehearsed(rule, kept, rule.lets.length > 0) : [...kept];
      return { from: placesIn(from(own)), to: to && placesIn(to(own)) };
    };
  }

  /** @type {(rule: Rules["rules"][0], locals: Value[], name: string) => string | null} */
  keyFor({ key }, locals, name) {
    if (!key) return this.directions.get(name.toLowerCase().replace(/^.* /s, "")) ?? null;
    const text = unlessFailed(() => key(locals)) ?? "";
    return [...text].length === 1 ? text : (ARROWS.find((arrow) => arrow === text.toLowerCase()) ?? null);
  }
}
