// Expressions and statements, as `eval/expression.rs` and `eval/statement.rs` have them. Each node of the tree that
// `program/tree.rs` writes is turned into a closure once, and the closure is then run on the locals of a frame.

/* global RuleError, unlessFailed, ARITHMETIC, decoded, compare, keyOf, shown, textOf */
/* global BUILTINS, insist, itemOf, matchesOf */
/* exported Evaluator */
"use strict";

/** @typedef {any} Tree A node, or a part of one. */
/** @typedef {(locals: Value[]) => Value} Code */
/** @typedef {(locals: Value[], visit: (item: Value) => boolean) => boolean} Loop It ends when a visit gives false. */
/** @typedef {{condition: string, words: () => string | null}} Unmet A `require` that does not hold. */
/** @typedef {void | "break" | "continue" | Unmet} Flow How a statement ended. */
/** @typedef {(locals: Value[]) => Flow} Action */

/**
 * @typedef {object} Domain
 * @property {{size: number, listRule: string | null}[]} levels
 * @property {{rule: string, ends?: Value, among?: Value}[]} parts
 * @property {string | null} distinctRule
 * @property {[string, string] | null} amounts
 */

/**
 * What the rules know of one level.
 * @typedef {object} Setting
 * @property {Record<number, Value>} inputs
 * @property {Record<number, Value>} constants
 * @property {Automaton[]} patterns Those that `matches` is given.
 * @property {Domain[]} domains
 * @property {Record<string, string>} directions The arrow for each last word of a name.
 */

/** A loop that goes on for so many rounds would hang the page. */
const MOST_ROUNDS = 2 ** 26;
const MOST_ITEMS = 2 ** 24;

/** @type {Record<string, (order: number) => boolean>} */
const RELATIONS = {
  Eq: (order) => order === 0,
  Ne: (order) => order !== 0,
  Lt: (order) => order < 0,
  Le: (order) => order <= 0,
  Gt: (order) => order > 0,
  Ge: (order) => order >= 0,
};

/**
 * For each reduction: its first value, how it takes in an item, and the value that settles it.
 * @type {Record<string, [Value, (result: Value, item: Value) => Value, number?]>}
 */
const REDUCTIONS = {
  Sum: [0, ARITHMETIC.Add],
  Min: [undefined, (least, item) => (least === undefined || compare(item, least) < 0 ? item : least)],
  Max: [undefined, (most, item) => (most === undefined || compare(item, most) > 0 ? item : most)],
  Any: [0, (_, item) => item, 1],
  All: [1, (_, item) => item, 0],
};

/** @type {(pattern: Tree, value: Value, locals: Value[]) => void} */
function bind(pattern, value, locals) {
  if (!Array.isArray(pattern)) {
    locals[pattern] = value;
    return;
  }
  insist(pattern.length === value.length, "a pattern does not fit its array");
  pattern.forEach((part, index) => bind(part, value[index], locals));
}

/**
 * Where a slice begins, and where it has ended.
 * @type {(array: Value[], ends: Value[]) => [number, number]}
 */
function sliceOf(array, [first, last]) {
  if (first > last) return [0, 0];
  insist(first >= 0 && last < array.length, `the slice ${first}..${last} is outside its array`);
  return [first, last + 1];
}

/** @type {(value: Value, path: number[], update: (old: Value) => Value) => Value} */
function edited(value, path, update) {
  if (path.length === 0) return update(value);
  const copy = [...value];
  copy[path[0]] = edited(itemOf(value, path[0]), path.slice(1), update);
  return copy;
}

/**
 * Whether an array that is stored so many levels into a variable has lengths that the variable may have.
 * @type {(domain: Domain, value: Value, level: number) => boolean}
 */
function fits(domain, value, level) {
  const { levels, parts } = domain;
  if (!Array.isArray(value) || level > levels.length) return true;
  if (level === levels.length) return parts.length === 1 || value.length === parts.length;
  const hasLength = levels[level].listRule !== null || value.length === levels[level].size;
  return hasLength && value.every((item) => fits(domain, item, level + 1));
}

/** @type {(text: string, width: number, zeros: boolean) => string} */
function padded(text, width, zeros) {
  const sign = zeros && text.startsWith("-") ? "-" : "";
  return sign + (zeros ? "0" : " ").repeat(Math.max(0, width - [...text].length)) + text.slice(sign.length);
}

class Evaluator {
  /**
   * @param {Record<number, Tree>} functions
   * @param {Setting} setting
   */
  constructor(functions, setting) {
    this.setting = setting;
    /** @type {Value[]} The value of each variable. */
    this.state = [];
    /** Whether a `require` is passed over, as when the name of a refused move is wanted. */
    this.isLenient = false;
    this.rounds = 0;
    /** @type {Map<string, Value>} */
    this.known = new Map();
    /** @type {Record<string, Code>} */
    this.functions = {};
    for (const [index, body] of Object.entries(functions)) this.functions[index] = this.expression(body);
  }

  /** @param {Value[]} state */
  enter(state) {
    [this.state, this.rounds] = [[...state], 0];
  }

  countRound() {
    insist(++this.rounds < MOST_ROUNDS, "a loop goes on for too long");
  }

  /** @type {(tree: Tree) => Code} */
  expression(tree) {
    const [kind, a, b, c] = tree;
    switch (kind) {
      case "literal":
        return this.fixed(decoded(a));
      case "input":
      case "constant": {
        const json = this.setting[kind === "input" ? "inputs" : "constants"][a];
        if (!this.known.has(kind + a)) this.known.set(kind + a, decoded(json));
        return this.fixed(this.known.get(kind + a));
      }
      case "local":
        return (locals) => locals[a] ?? 0;
      case "state":
        return () => this.state[a];
      case "call": {
        const values = this.expressions(b);
        return (locals) => this.functions[a](values(locals));
      }
      case "not": {
        const operand = this.expression(a);
        return (locals) => operand(locals) ^ 1;
      }
      case "arithmetic": {
        const [apply, left, right] = [ARITHMETIC[a], this.expression(b), this.expression(c)];
        return (locals) => apply(left(locals), right(locals));
      }
      case "compare": {
        const [holds, left, right] = [RELATIONS[a], this.expression(b), this.expression(c)];
        return (locals) => Number(holds(compare(left(locals), right(locals))));
      }
      case "if": {
        const [condition, then, otherwise] = [a, b, c].map((part) => this.expression(part));
        return (locals) => (condition(locals) ? then : otherwise)(locals);
      }
      case "block": {
        const [action, result] = [this.statements(a), this.expression(b)];
        return (locals) => {
          action(locals);
          return result(locals);
        };
      }
      case "array":
        return this.expressions(a);
      case "range":
      case "comprehension":
        return this.gathered(this.loop(tree));
      case "reduce":
        return this.reduction(a, this.loop(b));
      case "index":
        return this.index(this.expression(a), b);
      case "slice": {
        const [array, ends] = [this.expression(a), this.range(b)];
        return (locals) => {
          const items = array(locals);
          return items.slice(...sliceOf(items, ends(locals)));
        };
      }
      case "matching":
        return this.expression(a);
      default:
        return this.builtin(a, b, this.expressions(c));
    }
  }

  /** @type {(trees: Tree[]) => Code} */
  expressions(trees) {
    const codes = trees.map((tree) => this.expression(tree));
    return (locals) => codes.map((code) => code(locals));
  }

  /** @type {(value: Value) => Code} */
  fixed(value) {
    if (value !== undefined) return () => value;
    return () => insist(false, "a definition cannot be evaluated");
  }

  /** @type {(name: string, detail: Tree, values: Code) => Code} */
  builtin(name, detail, values) {
    if (name !== "Matches") return (locals) => BUILTINS[name](...values(locals), detail);
    return (locals) => {
      const [text, pattern] = values(locals);
      const written = textOf(pattern);
      const automaton = this.setting.patterns.find(({ source }) => source === written);
      if (!automaton) throw new RuleError("a pattern cannot be read");
      return matchesOf(text, automaton, () => this.countRound());
    };
  }

  /** @type {(array: Code, steps: Tree[]) => Code} */
  index(array, steps) {
    if (steps.length === 1 && steps[0][1] === null) {
      const index = this.expression(steps[0][0]);
      return (locals) => itemOf(array(locals), index(locals));
    }
    const path = this.path(steps);
    return (locals) => path(locals).reduce(itemOf, array(locals));
  }

  /** @type {(steps: Tree[]) => Code} */
  path(steps) {
    const codes = steps.map(([tree]) => this.expression(tree));
    return (locals) => {
      const path = [];
      for (const [place, code] of codes.entries()) {
        const [value, rank] = [code(locals), steps[place][1]];
        insist(rank === null || value.length === rank, "a position has the wrong number of indices");
        path.push(...(rank === null ? [value] : value));
      }
      return path;
    };
  }

  /**
   * The first and the last integer of a range.
   * @type {(range: Tree) => Code}
   */
  range([low, high, isInclusive]) {
    const ends = this.expressions([low, high]);
    return (locals) => {
      const [first, end] = ends(locals);
      if (isInclusive) return [first, end];
      return first < end ? [first, ARITHMETIC.Sub(end, 1)] : [1, 0];
    };
  }

  /**
   * Goes through the items of a range or a comprehension without building it, or else through those of an array.
   * @type {(tree: Tree) => Loop}
   */
  loop(tree) {
    if (tree[0] !== "comprehension") return this.items(tree);
    const item = this.expression(tree[1]);
    return this.clauses(tree[2], (locals, visit) => visit(item(locals)));
  }

  /** @type {(tree: Tree) => Loop} */
  items(tree) {
    if (tree[0] === "matching") return this.matching(tree);
    if (tree[0] !== "range") {
      const array = this.expression(tree);
      return (locals, visit) => array(locals).every(visit);
    }
    const ends = this.range(tree[1]);
    return (locals, visit) => {
      const [first, last] = ends(locals);
      for (let item = first; item <= last; item = ARITHMETIC.Add(item, 1)) {
        this.countRound();
        if (!visit(item)) return false;
        if (item === last) break;
      }
      return true;
    };
  }

  /**
   * Goes through the items of a table that have a certain key, or through all if the keys cannot be evaluated.
   * @type {(tree: Tree) => Loop}
   */
  matching([, array, grouping, wanted]) {
    const [all, group, key] = [this.items(array), this.expression(grouping), this.expression(wanted)];
    /** @type {Map<string, Value[]> | null | undefined} */
    let groups;
    return (locals, visit) => {
      if (groups === undefined) groups = unlessFailed(() => group([]));
      const matches = unlessFailed(() => groups && (groups.get(keyOf(key(locals))) ?? []));
      return matches ? matches.every(visit) : all(locals, visit);
    };
  }

  /** @type {(clauses: Tree[], innermost: Loop) => Loop} */
  clauses([clause, ...rest], innermost) {
    if (!clause) return innermost;
    const inner = this.clauses(rest, innermost);
    if (clause[0] === "if") {
      const condition = this.expression(clause[1]);
      return (locals, visit) => !condition(locals) || inner(locals, visit);
    }
    const outer = this.items(clause[2]);
    return (locals, visit) =>
      outer(locals, (item) => {
        bind(clause[1], item, locals);
        return inner(locals, visit);
      });
  }

  /** @type {(loop: Loop) => Code} */
  gathered(loop) {
    return (locals) => {
      const items = /** @type {Value[]} */ ([]);
      insist(loop(locals, (item) => items.push(item) <= MOST_ITEMS), "an array is too large");
      return items;
    };
  }

  /** @type {(name: string, loop: Loop) => Code} */
  reduction(name, loop) {
    const [first, combine, settling] = REDUCTIONS[name];
    return (locals) => {
      let result = first;
      loop(locals, (item) => (result = combine(result, item)) !== settling);
      insist(result !== undefined, "an empty array has no least or greatest item");
      return result;
    };
  }

  /** @type {(pieces: Tree[]) => (locals: Value[]) => string} */
  template(pieces) {
    const parts = pieces.map((piece) => {
      if (typeof piece === "string") return () => piece;
      const [value, type, width, zeros] = [this.expression(piece[0]), ...piece.slice(1)];
      return (/** @type {Value[]} */ locals) => padded(shown(value(locals), type), width, zeros);
    });
    return (locals) => parts.map((part) => part(locals)).join("");
  }

  /** @type {(trees: Tree[]) => Action} */
  statements(trees) {
    const actions = trees.map((tree) => this.statement(tree));
    return (locals) => {
      for (const action of actions) {
        const flow = action(locals);
        if (flow) return flow;
      }
      return undefined;
    };
  }

  /** @type {(tree: Tree) => Action} */
  statement([kind, a, b, c]) {
    switch (kind) {
      case "let": {
        const value = this.expression(b);
        return (locals) => bind(a, value(locals), locals);
      }
      case "assign": {
        const values = this.expressions(a.map((/** @type {Tree} */ [, value]) => value));
        const places = /** @type {Tree[]} */ (a).map(([place]) => this.place(place));
        return (locals) => {
          const [ready, stores] = [values(locals), places.map((place) => place(locals))];
          stores.forEach((store, index) => store(() => ready[index]));
        };
      }
      case "update": {
        const [place, apply, operand] = [this.place(a), ARITHMETIC[b], this.expression(c)];
        return (locals) => {
          const amount = operand(locals);
          place(locals)((old) => apply(old, amount));
        };
      }
      case "if": {
        const [condition, then, otherwise] = [this.expression(a), this.statements(b), this.statements(c)];
        return (locals) => (condition(locals) ? then : otherwise)(locals);
      }
      case "for":
        return this.repeated(this.clauses([["for", a, b]], (_, visit) => visit(0)), this.statements(c));
      case "while": {
        const condition = this.expression(a);
        /** @type {Loop} */
        const loop = (locals, visit) => {
          while (condition(locals) && visit(0)) this.countRound();
          return true;
        };
        return this.repeated(loop, this.statements(b));
      }
      case "require": {
        const [holds, words] = [this.expression(a), c ? this.template(c) : () => null];
        return (locals) => (this.isLenient || holds(locals) ? undefined : { condition: b, words: () => words(locals) });
      }
      default:
        return () => kind;
    }
  }

  /** @type {(loop: Loop, body: Action) => Action} */
  repeated(loop, body) {
    return (locals) => {
      let flow = /** @type {Flow} */ (undefined);
      loop(locals, () => !(flow = body(locals)) || flow === "continue");
      return typeof flow === "object" ? flow : undefined;
    };
  }

  /**
   * Evaluates the indices of a place, and gives what replaces the value there.
   * @type {(place: Tree) => (locals: Value[]) => (update: (old: Value) => Value) => void}
   */
  place({ isState, slot, steps, slice }) {
    const [indices, range] = [this.path(steps), slice ? this.range(slice) : () => null];
    return (locals) => {
      const [path, ends] = [indices(locals), range(locals)];
      return (update) => {
        const holder = isState ? this.state : locals;
        holder[slot] = edited(holder[slot], path, (old) => {
          let value = update(old);
          if (ends) {
            const [from, to] = sliceOf(old, ends);
            insist(value.length === to - from, "a slice cannot change its length");
            value = [...old.slice(0, from), ...value, ...old.slice(to)];
          }
          insist(!isState || fits(this.setting.domains[slot], value, path.length), "an array cannot change its size");
          return value;
        });
      };
    };
  }
}
