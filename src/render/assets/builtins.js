// The built-in functions, as `eval/builtin.rs`, `eval/text.rs` and `eval/distances.rs` have them.

/* global RuleError, ARITHMETIC, integer, compare, equal, keyOf, characterOf, textOf, fromText, shown */
/* exported BUILTINS, insist, itemOf, placeOf */
"use strict";

/** An array of more items than this is searched through a table. */
const SCANNED = 64;
/** No number below 2 ** 64 passes Miller and Rabin's test for all of these unless it is prime. */
const WITNESSES = [2n, 3n, 5n, 7n, 11n, 13n, 17n, 19n, 23n, 29n, 31n, 37n];

/** @type {WeakMap<Value[], Map<string, number>>} */
const tables = new WeakMap();

/** @type {(holds: boolean, problem: string) => void} */
function insist(holds, problem) {
  if (!holds) throw new RuleError(problem);
}

/** @type {(array: Value[], index: Value) => Value} */
function itemOf(array, index) {
  const item = array[index];
  if (item === undefined) throw new RuleError(`index ${index} is outside an array of length ${array.length}`);
  return item;
}

/** @type {(array: Value[], wanted: Value) => number} */
function placeOf(array, wanted) {
  if (!Array.isArray(wanted)) return array.indexOf(wanted);
  if (array.length <= SCANNED) return array.findIndex((item) => equal(item, wanted));
  const table = tables.get(array) ?? new Map(array.map((item, place) => keyed(item, place)).reverse());
  tables.set(array, table);
  return table.get(keyOf(wanted)) ?? -1;
}

/** @type {<T>(value: Value, payload: T) => [string, T]} */
const keyed = (value, payload) => [keyOf(value), payload];

/**
 * The indices of the first `wanted`, which lies so many levels down.
 * @type {(array: Value[], wanted: Value, depth: number) => number[] | null}
 */
function positionOf(array, wanted, depth) {
  if (depth === 1) {
    const place = placeOf(array, wanted);
    return place < 0 ? null : [place];
  }
  for (const [place, item] of array.entries()) {
    const rest = positionOf(item, wanted, depth - 1);
    if (rest) return [place, ...rest];
  }
  return null;
}

/** @type {(a: bigint, b: bigint) => bigint} */
const gcd = (a, b) => (b === 0n ? (a < 0n ? -a : a) : gcd(b, a % b));

/** @param {Int} n */
function squareRoot(n) {
  insist(n >= 0, "`isqrt` needs a number that is not negative");
  let root = BigInt(Math.floor(Math.sqrt(Number(n)))) + 1n;
  while (root * root > n) root--;
  return Number(root);
}

/** @param {bigint} n */
function isPrime(n) {
  if (n < 2n || WITNESSES.some((prime) => n % prime === 0n)) return WITNESSES.includes(n);
  /** @type {(base: bigint, exponent: bigint) => bigint} */
  const raised = (base, exponent) =>
    exponent === 0n ? 1n : (raised((base * base) % n, exponent / 2n) * (exponent % 2n ? base : 1n)) % n;
  return WITNESSES.every((witness) => {
    let exponent = n - 1n;
    while (exponent % 2n === 0n) {
      exponent /= 2n;
      if (raised(witness, exponent) === n - 1n) return true;
    }
    return raised(witness, exponent) === 1n;
  });
}

/** @param {Int} n */
function divisors(n) {
  insist(n >= 1, "`divisors` needs a number of at least 1");
  const [small, root] = [/** @type {Int[]} */ ([]), squareRoot(n)];
  for (let candidate = 1; candidate <= root; candidate++) {
    if (ARITHMETIC.Rem(n, candidate) === 0) small.push(candidate);
  }
  return [...new Set([...small, ...small.map((divisor) => ARITHMETIC.Div(n, divisor)).reverse()])];
}

/** @type {(neighbours: number[][], from: number) => number[]} */
function flood(neighbours, from) {
  [from, ...neighbours.flat()].forEach((node) => itemOf(neighbours, node));
  const [distances, queue] = [neighbours.map((_, node) => (node === from ? 0 : -1)).map(Number), [from]];
  for (const node of queue) {
    for (const next of neighbours[node]) {
      if (distances[next] >= 0) continue;
      distances[next] = distances[node] + 1;
      queue.push(next);
    }
  }
  return distances;
}

/** @type {(open: number[][], from: number[]) => number[][]} */
function floodGrid(open, from) {
  insist(from.length === 2, "a position in a grid has 2 indices");
  from.reduce(itemOf, open);
  let count = 0;
  const numbers = open.map((row) => row.map(() => count++));
  /** @type {(r: number, c: number) => number[]} */
  const beside = (r, c) =>
    [[r - 1, c], [r + 1, c], [r, c - 1], [r, c + 1]].flatMap(([y, x]) => (open[y]?.[x] ? [numbers[y][x]] : []));
  const distances = flood(open.flatMap((row, r) => row.map((_, c) => beside(r, c))), numbers[from[0]][from[1]]);
  return numbers.map((row) => row.map((node) => distances[node]));
}

/** @param {string} text */
function numberIn(text) {
  insist(/^[-+−]?[0-9]+$/.test(text), `"${text}" is not an integer`);
  return integer(BigInt(text.replace("−", "-")));
}

/** @type {(codes: Int[]) => string[]} */
const wordsOf = (codes) => textOf(codes).match(/\P{White_Space}+/gu) ?? [];

/** @param {Int[]} codes */
function sought(codes) {
  insist(codes.length > 0, "an empty text cannot be looked for");
  return textOf(codes);
}

/**
 * A character stays a character, and so stays as it is if its other case is several.
 * @type {(value: Value, recase: (text: string) => string) => Value}
 */
function recased(value, recase) {
  if (Array.isArray(value)) return fromText(recase(textOf(value)));
  const codes = fromText(recase(characterOf(value)));
  return codes.length === 1 ? codes[0] : value;
}

/**
 * Each takes its arguments, and then any type or depth that it works at.
 * @type {Record<string, (...values: Value[]) => Value>}
 */
const BUILTINS = {
  Abs: (n) => (n < 0 ? ARITHMETIC.Sub(0, n) : n),
  Gcd: (a, b) => integer(gcd(BigInt(a), BigInt(b))),
  Isqrt: squareRoot,
  Popcount(n) {
    insist(n >= 0, "`popcount` needs a number that is not negative");
    return n.toString(2).replaceAll("0", "").length;
  },
  IsPrime: (n) => Number(isPrime(BigInt(n))),
  Divisors: divisors,
  Chr(code) {
    insist(fromText(characterOf(code))[0] === code, "`chr` needs the code of a character");
    return code;
  },
  Len: (array) => array.length,
  Sort: (array) => [...array].sort(compare),
  Reverse: (array) => [...array].reverse(),
  Unique: (/** @type {Value[]} */ array) => [...new Map(array.map((item) => keyed(item, item))).values()],
  Group(/** @type {Value[]} */ array, /** @type {Value[]} */ keys) {
    /** @type {Map<string, Value[]>} */
    const groups = new Map(keys.map((key) => keyed(key, [])));
    array.forEach((item, index) => groups.get(keyOf(keys[index]))?.push(item));
    return groups;
  },
  Flat: (array) => array.flat(),
  Transpose(/** @type {Value[][]} */ rows) {
    insist(rows.every((row) => row.length === rows[0].length), "`transpose` needs rows of one length");
    return (rows[0] ?? []).map((_, column) => rows.map((row) => row[column]));
  },
  CycleSources(/** @type {number} */ length, /** @type {number[][]} */ cycles) {
    const sources = Array.from({ length }, (_, index) => index);
    for (const cycle of cycles) {
      insist(
        cycle.every((index) => index >= 0 && index < length) && new Set(cycle).size === cycle.length,
        "a cycle needs different indices of the array",
      );
      const moved = cycle.map((index) => sources[index]);
      moved.forEach((source, at) => (sources[cycle[(at + 1) % cycle.length]] = source));
    }
    return sources;
  },
  Concat: (a, b) => a.concat(b),
  Add(/** @type {Int[]} */ a, b) {
    insist(a.length === b.length, "`add` needs arrays of one length");
    return a.map((item, index) => ARITHMETIC.Add(item, b[index]));
  },
  Inside: (array, /** @type {number[]} */ position) =>
    Number(position.reduce((part, index) => part?.[index], array) !== undefined),
  Find: (array, wanted, depth) =>
    depth === 1 ? placeOf(array, wanted) : (positionOf(array, wanted, depth) ?? Array(depth).fill(-1)),
  Contains: (wanted, array, depth) => Number(positionOf(array, wanted, depth) !== null),
  GridDistances: floodGrid,
  GraphDistances: flood,
  Text: (value, type) => fromText(shown(value, type)),
  Join: (/** @type {Value[]} */ items, separator, type) =>
    fromText(items.map((item) => shown(item, type)).join(textOf(separator))),
  Ints: (text) => (textOf(text).match(/(?:(?<![0-9])[-−])?[0-9]+/g) ?? []).map(numberIn),
  Number: (text) => numberIn(wordsOf(text).join(" ")),
  Words: (text) => wordsOf(text).map(fromText),
  Split: (text, separator) => textOf(text).split(sought(separator)).map(fromText),
  Replace: (text, old, fresh) => fromText(textOf(text).split(sought(old)).join(textOf(fresh))),
  Upper: (value) => recased(value, (text) => text.toUpperCase()),
  Lower: (value) => recased(value, (text) => text.toLowerCase()),
  FindText(text, part) {
    const at = textOf(text).indexOf(textOf(part));
    return at < 0 ? -1 : [...textOf(text).slice(0, at)].length;
  },
};
