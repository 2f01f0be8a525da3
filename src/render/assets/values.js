// The language's values, as `value/` and `eval/integer.rs` have them. An integer is a number while that is exact, and a
// bigint beyond, so that equal integers are always `===`. An array is never changed once it is made.

/* exported RuleError, unlessFailed, ARITHMETIC, integer, decoded, compare, equal, keyOf */
/* exported characterOf, textOf, fromText, shown, depthOf, cellOf */
"use strict";

/** @typedef {number | bigint} Int */
/** @typedef {any} Value An `Int`, or an array of values. The file's types were checked before it was written out. */

/**
 * Which of these a type has tells what it is. With none, it is that of integers.
 * @typedef {object} Type
 * @property {string[]} [labels]
 * @property {boolean} [isChar]
 * @property {Type} [item]
 * @property {boolean} [isTuple]
 * @property {Type[]} [parts] Those of a tuple whose parts differ in type.
 */

/** A rule cannot be evaluated. */
class RuleError extends Error {}

/**
 * What `work` gives, unless it fails.
 * @type {<T>(work: () => T) => T | null}
 */
function unlessFailed(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

/** @param {bigint} big */
function integer(big) {
  if (BigInt.asIntN(64, big) !== big) throw new RuleError("a number does not fit in 64 bits");
  return Number.isSafeInteger(Number(big)) ? Number(big) : big;
}

/**
 * An operation that is tried on numbers, and done on bigints where that gives no exact result.
 * @param {(a: number, b: number) => number} quickly
 * @param {(a: bigint, b: bigint) => bigint} exactly
 * @returns {(a: Int, b: Int) => Int}
 */
function operation(quickly, exactly) {
  return (a, b) => {
    const result = typeof a === "number" && typeof b === "number" ? quickly(a, b) : NaN;
    // Adding 0 turns -0 into 0.
    return Number.isSafeInteger(result) ? result + 0 : integer(exactly(BigInt(a), BigInt(b)));
  };
}

/** @type {(a: bigint, b: bigint) => bigint} */
function floorRemainder(a, b) {
  if (b === 0n) throw new RuleError("division by zero");
  return ((a % b) + b) % b;
}

/** @type {(a: bigint, b: bigint) => bigint} */
function power(base, exponent) {
  if (exponent < 0n) throw new RuleError(`the power ${exponent} is negative`);
  // Past 64, only the exponent's parity matters to a base that does not overflow.
  return base ** (exponent > 64n ? 64n + (exponent % 2n) : exponent);
}

/** @param {bigint} bits */
function shift(bits) {
  if (bits < 0n || bits > 63n) throw new RuleError(`a shift by ${bits} is outside 0..63`);
  return bits;
}

/** @type {(a: number, b: number) => boolean} */
const areSmall = (a, b) => (a | 0) === a && (b | 0) === b;

/** @type {Record<string, (a: Int, b: Int) => Int>} */
const ARITHMETIC = {
  Add: operation((a, b) => a + b, (a, b) => a + b),
  Sub: operation((a, b) => a - b, (a, b) => a - b),
  Mul: operation((a, b) => a * b, (a, b) => a * b),
  Div: operation((a, b) => (areSmall(a, b) ? Math.floor(a / b) : NaN), (a, b) => (a - floorRemainder(a, b)) / b),
  Rem: operation((a, b) => (areSmall(a, b) ? ((a % b) + b) % b : NaN), floorRemainder),
  Pow: operation(() => NaN, power),
  Shl: operation(() => NaN, (a, b) => a << shift(b)),
  Shr: operation(() => NaN, (a, b) => a >> shift(b)),
  BitAnd: operation((a, b) => (areSmall(a, b) ? a & b : NaN), (a, b) => a & b),
  BitOr: operation((a, b) => (areSmall(a, b) ? a | b : NaN), (a, b) => a | b),
  Xor: operation((a, b) => (areSmall(a, b) ? a ^ b : NaN), (a, b) => a ^ b),
};

/**
 * A value from JSON, in which a large integer is a string.
 * @param {Value} json
 * @returns {Value}
 */
function decoded(json) {
  if (Array.isArray(json)) return json.map(decoded);
  return typeof json === "string" ? BigInt(json) : json;
}

/**
 * Less than 0 if `a` comes first in dictionary order, and 0 if the two are equal.
 * @type {(a: Value, b: Value) => number}
 */
function compare(a, b) {
  if (a === b) return 0;
  if (!Array.isArray(a)) return a < b ? -1 : 1;
  for (let index = 0; index < a.length && index < b.length; index++) {
    const order = compare(a[index], b[index]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

/** @type {(a: Value, b: Value) => boolean} */
const equal = (a, b) => compare(a, b) === 0;

/**
 * What stands for a value in a `Map` or a `Set`.
 * @type {(value: Value) => string}
 */
const keyOf = (value) => (Array.isArray(value) ? `[${value.map(keyOf)}]` : String(value));

/** @param {Int} code */
function characterOf(code) {
  const exists = code >= 0 && code <= 0x10ffff && !(code >= 0xd800 && code <= 0xdfff);
  return exists ? String.fromCodePoint(Number(code)) : "\ufffd";
}

/** @type {(codes: Int[]) => string} */
const textOf = (codes) => codes.map(characterOf).join("");

/** @type {(text: string) => Value} */
const fromText = (text) => Array.from(text, (character) => character.codePointAt(0));

/** @type {(type: Type) => number} */
const depthOf = (type) => (type.item ? 1 + depthOf(type.item) : 0);

/** @type {(type: Type) => Type} */
const cellOf = (type) => (type.item ? cellOf(type.item) : type);

/**
 * A value as a template prints it.
 * @type {(value: Value, type: Type) => string}
 */
function shown(value, type) {
  if (!Array.isArray(value)) return type.isChar ? characterOf(value) : (type.labels?.[value] ?? String(value));
  const item = type.item ?? {};
  if (item.isChar) return textOf(value);
  const separator = [" ", "\n"][depthOf(item) + Number("parts" in cellOf(item))] ?? "\n\n";
  return value.map((part, index) => shown(part, type.parts?.[index] ?? item)).join(separator);
}
