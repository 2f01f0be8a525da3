// How each sign of a picture is drawn: as `[legend]` says, or else by what the pictures show of it, which is whether it
// moves, whether it keeps together as one piece, and what such a sign usually stands for.

/* exported cellsOf, placesOf, colourNamed, looksOf, lookOf */
"use strict";

/**
 * One value of a picture.
 * @typedef {object} Panel
 * @property {string | null} name
 * @property {string[]} rows
 * @property {string} separator What lies between the cells of a row: nothing, if they are characters.
 * @property {[string, string] | null} bounds The least and greatest value, if the cells are amounts.
 */

/** @typedef {Panel[]} Picture */
/** @typedef {[number, number]} Place */

/**
 * @typedef {object} Entry An entry of `[legend]`.
 * @property {string[]} signs
 * @property {string | null} name
 * @property {number[] | null} colour Red, green and blue.
 * @property {string | null} shape
 * @property {string | null} text
 * @property {Place[]} places
 */

/**
 * How every cell with one sign is drawn.
 * @typedef {object} Look
 * @property {string} shape
 * @property {string} paint
 * @property {string} ink The colour of its text, unless that is white.
 * @property {string} text
 * @property {boolean} isRigid Whether its cells always make one piece of one shape.
 */

const PAINTS = [
  "#d92d20", "#1f6fd6", "#15884a", "#b86e00", "#7a4fd0", "#0b8494", "#c2398a",
  "#667a12", "#8a5a3c", "#4456b8", "#5f6f82", "#9c3fb5", "#2f7566",
];
const DARK_INK = "#000000";
/** The letters that usually stand for a colour. */
const INITIALS = new Map([["R", PAINTS[0]], ["B", PAINTS[1]], ["G", PAINTS[2]], ["Y", "#ffd91f"]]);
/** The signs that are drawn as what they look like. The last is the space that is as wide as a square. */
const SHAPES = new Map([
  ["", "blank"], [" ", "blank"],
  [".", "dot"], ["false", "dot"], ["true", "lamp"], ["=", "bar"], ["~", "water"], ["|", "pole"],
  ["\u3000", "blank"],
]);
/** The signs that usually mean a player, a thing to move, or a thing in its place. */
const TOKENS = new Map([["@", PAINTS[1]], ["+", PAINTS[1]], ["o", PAINTS[1]], ["$", PAINTS[3]], ["*", PAINTS[2]]]);
/** The coloured squares, which a terminal too shows in their colours. */
const SQUARES = new Map([
  ["⬜", "#ffffff"], ["🟥", "#d92d20"], ["🟧", "#ff8a1f"], ["🟨", "#ffd91f"], ["🟩", "#17a558"],
  ["🟦", "#1f6fd6"], ["🟪", "#7a4fd0"], ["🟫", "#8a5a3c"], ["⬛", "#10151c"],
]);
/** @type {Look} */
const PLAIN_TILE = { shape: "tile", paint: "", ink: "", text: "", isRigid: false };
/** Two colours that are nearer than this in red, green and blue may be taken for one. */
const ALIKE = 110;

/** @param {Panel} panel */
function cellsOf({ rows, separator }) {
  return rows.map((row) => (separator && row ? row.split(separator) : [...row]));
}

/**
 * Where each sign is, in reading order.
 * @param {Panel} panel
 */
function placesOf(panel) {
  /** @type {Map<string, Place[]>} */
  const places = new Map();
  cellsOf(panel).forEach((row, r) =>
    row.forEach((sign, c) => (places.get(sign) ?? places.set(sign, []).get(sign))?.push([r, c])),
  );
  return places;
}

/**
 * A word that names a colour is drawn in it.
 * @param {string | null} word
 */
function colourNamed(word) {
  const isColour = word && /^[a-z]+$/i.test(word) && CSS.supports("color", word) && !CSS.supports("width", word);
  const canvas = isColour ? document.createElement("canvas").getContext("2d") : null;
  if (!canvas) return "";
  // A canvas gives any colour back as a code. A share of a pale grey softens it.
  canvas.fillStyle = String(word);
  const levels = /^#/.test(canvas.fillStyle) ? levelsOf(canvas.fillStyle) : [];
  const soft = levels.map((level) => Math.round(0.76 * level + 0.24 * 238).toString(16).padStart(2, "0"));
  return soft.length > 0 ? `#${soft.join("")}` : "";
}

/** @type {(paint: string) => number[]} The red, green and blue of a colour such as "#d92d20". */
const levelsOf = (paint) => [1, 3, 5].map((at) => parseInt(paint.slice(at, at + 2), 16));

/**
 * The ink that stands out most on a colour. By the formula of WCAG 2, black or white always has a contrast of over 4.5
 * to 1.
 * @param {number[]} colour
 */
function inkOn(colour) {
  const [r, g, b] = colour.map((level) => (level <= 10 ? level / 3294 : ((level / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.179 ? DARK_INK : "";
}

/** @type {(paint: string, legend: Entry[]) => boolean} Whether a paint is unlike the colours of the legend's pieces. */
function isSpare(paint, legend) {
  const pieces = legend.filter(({ shape }) => shape === null || shape === "tile" || shape === "disc");
  /** @param {number[]} colour */
  const distance = (colour) => Math.hypot(...levelsOf(paint).map((own, at) => own - colour[at]));
  return pieces.every(({ colour }) => !colour || distance(colour) > ALIKE);
}

/**
 * The paints that are left for signs with no colour of their own, so that one red car stays the only one.
 * @param {Entry[]} legend
 */
function sparePaints(legend) {
  const spare = PAINTS.filter((paint) => isSpare(paint, legend));
  return spare.length > 0 ? spare : PAINTS;
}

/**
 * A look, with what an entry of the legend says in place of what was guessed.
 * @type {(entry: Entry, sign: string, guess?: Look) => Look}
 */
function lookOf({ colour, shape, text }, sign, guess = PLAIN_TILE) {
  const look = { ...guess, shape: shape ?? guess.shape };
  const isLettered = (shape === "tile" || shape === "disc") && /[\p{L}\p{N}]/u.test(sign);
  if (shape) look.text = isLettered || ["text", "card", "slot"].includes(shape) ? sign : "";
  // The paints for pieces would not suit water or a wall.
  const unpainted = ["wall", "floor", "water", "bar", "pole", "lamp", "dot", "text", "card", "slot", "tube"];
  if (shape && unpainted.includes(shape)) [look.paint, look.ink] = ["", ""];
  if (colour) [look.paint, look.ink] = [`rgb(${colour.join(" ")})`, inkOn(colour)];
  return { ...look, text: text ?? look.text };
}

/**
 * How to draw each sign, judged from one panel in many states.
 * @param {Panel[]} panels
 * @param {Entry[]} legend
 */
function looksOf(panels, legend) {
  const states = panels.map(placesOf);
  const signs = [...new Set(states.flatMap((state) => [...state.keys()]))];
  signs.sort((a, b) => Number(a) - Number(b) || Number(a > b) - Number(a < b));
  const isText = panels[0].separator === "";
  const isNumbers = !isText && signs.every((sign) => sign !== "" && !Number.isNaN(Number(sign)));
  const isWords = signs.filter((sign) => /^[a-z]$/.test(sign)).length > 2;
  /** @param {string} sign */
  const usualPaint = (sign) => {
    const paint = INITIALS.get(isWords ? sign : sign.toUpperCase());
    return paint && isSpare(paint, legend) ? paint : undefined;
  };
  /** @param {string} paint */
  const isUsed = (paint) => signs.some((sign) => (TOKENS.get(sign) ?? usualPaint(sign)) === paint);
  const paints = sparePaints(legend).filter((paint) => !isUsed(paint));
  let painted = 0;

  /** @type {(sign: string, rank: number, hasColour: boolean) => Look} */
  const guess = (sign, rank, hasColour) => {
    const places = states.map((state) => state.get(sign) ?? []);
    /** @param {(own: Place[]) => unknown} trait */
    const isConstant = (trait) => new Set(places.map((own) => String(trait(own)))).size === 1;
    const isRigid = isConstant((own) => own.map(([r, c]) => [r - own[0][0], c - own[0][1]]));
    /** @type {(shape: string, text?: string, paint?: string) => Look} */
    const as = (shape, text = "", paint = "") =>
      ({ shape, text, paint, ink: paint.startsWith("#") ? inkOn(levelsOf(paint)) : "", isRigid });

    if (isNumbers) {
      const hue = 170 + (230 * rank) / signs.length;
      return sign === "0" && isRigid ? as("hole", sign) : as("tile", sign, `oklch(0.5 0.13 ${hue})`);
    }
    // Where spaces are the floor inside walls, a dot marks a place.
    if (sign === "." && signs.includes(" ") && signs.includes("#")) return as("ring");
    if (sign === "#") return as(isConstant((own) => own) ? "wall" : "lamp");
    if (SQUARES.has(sign)) return as("tile square", "", SQUARES.get(sign));
    if (SHAPES.has(sign)) return as(String(SHAPES.get(sign)));
    if (isText && /\d/.test(sign)) return as("text", sign);
    if (colourNamed(sign)) return as("tile", sign, colourNamed(sign));
    const isToken = TOKENS.has(sign) && !(sign === "o" && isWords);
    const usual = (isToken && TOKENS.get(sign)) || usualPaint(sign);
    const paint = usual || (hasColour ? "" : (paints[painted++ % paints.length] ?? ""));
    return isToken && "@+o".includes(sign) ? as("disc", sign === "o" ? "" : sign, paint) : as("tile", sign, paint);
  };
  return new Map(
    signs.map((sign, rank) => {
      const entry = legend.find((entry) => entry.signs.includes(sign));
      const look = guess(sign, rank, Boolean(entry?.colour));
      return [sign, entry ? lookOf(entry, sign, look) : look];
    }),
  );
}
