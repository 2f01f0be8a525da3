// Draws states. All that it knows of a puzzle is what its pictures show: which signs move, which keep together
// as one piece, and what a sign usually stands for in pictures made of characters.

/* exported Painter, element */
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
 * How every cell with one sign is drawn.
 * @typedef {object} Look
 * @property {string} shape
 * @property {string} paint
 * @property {boolean} hasText
 * @property {boolean} isRigid Whether its cells always make one piece of one shape.
 */

const PAINTS = [
  "#d92d20", "#1f6fd6", "#15884a", "#b86e00", "#7a4fd0", "#0b8494", "#c2398a",
  "#667a12", "#8a5a3c", "#4456b8", "#5f6f82", "#9c3fb5", "#2f7566",
];
/** The signs that are drawn as what they look like. */
const SHAPES = new Map([[" ", "blank"], [".", "dot"], ["false", "dot"], ["=", "slab"], ["~", "water"], ["|", "pole"]]);
/** The signs that usually mean a player, a thing to move, or a thing in its place. */
const TOKENS = new Map([["@", PAINTS[1]], ["+", PAINTS[1]], ["o", PAINTS[1]], ["$", PAINTS[3]], ["*", PAINTS[2]]]);
/** The coloured squares, which a terminal too shows in their colours. */
const SQUARES = new Map([
  ["⬜", "#ffffff"], ["🟥", "#d92d20"], ["🟧", "#ff8a1f"], ["🟨", "#ffd91f"], ["🟩", "#17a558"],
  ["🟦", "#1f6fd6"], ["🟪", "#7a4fd0"], ["🟫", "#8a5a3c"], ["⬛", "#10151c"],
]);
/** The space that is as wide as a square. */
const WIDE_SPACE = "\u3000";
/** @type {[string, number, number][]} */
const SIDES = [["up", -1, 0], ["down", 1, 0], ["left", 0, -1], ["right", 0, 1]];
const MOST_GAUGES = 16;
const MOST_MARKS = 24;
const MOTION = { duration: 260, easing: "ease-in-out" };

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLElement} target
 * @param {Record<string, string | number>} variables
 */
function styled(target, variables) {
  Object.entries(variables).forEach(([name, value]) => target.style.setProperty(`--${name}`, String(value)));
  return target;
}

/**
 * @param {HTMLElement} target
 * @param {Keyframe} from
 */
function ease(target, from) {
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) target.animate([{ ...from, offset: 0 }], MOTION);
}

/** @param {Panel} panel */
function cellsOf({ rows, separator }) {
  return rows.map((row) => (separator && row ? row.split(separator) : [...row]));
}

/**
 * Where each sign is, in reading order.
 * @param {Panel | undefined} panel
 */
function placesOf(panel) {
  /** @type {Map<string, Place[]>} */
  const places = new Map();
  (panel ? cellsOf(panel) : []).forEach((row, r) =>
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
  return isColour ? `color-mix(in srgb, ${word} 76%, #e9eef5)` : "";
}

/**
 * How to draw each sign, judged from one panel in every state.
 * @param {Panel[]} panels
 */
function looksOf(panels) {
  const states = panels.map(placesOf);
  const signs = [...new Set(states.flatMap((state) => [...state.keys()]))];
  signs.sort((a, b) => Number(a) - Number(b) || Number(a > b) - Number(a < b));
  const isText = panels[0].separator === "";
  const isNumbers = !isText && signs.every((sign) => !Number.isNaN(Number(sign)));
  let painted = 0;

  /** @type {(sign: string, rank: number) => Look} */
  const look = (sign, rank) => {
    const places = states.map((state) => state.get(sign) ?? []);
    /** @param {(own: Place[]) => unknown} trait */
    const isConstant = (trait) => new Set(places.map((own) => String(trait(own)))).size === 1;
    const isRigid = isConstant((own) => own.map(([r, c]) => [r - own[0][0], c - own[0][1]]));
    /** @type {(shape: string, hasText?: boolean, paint?: string) => Look} */
    const as = (shape, hasText = false, paint = "") => ({ shape, hasText, paint, isRigid: isRigid && paint !== "" });

    if (isNumbers) {
      const hue = 170 + (230 * rank) / signs.length;
      return sign === "0" && isRigid ? as("hole", true) : as("tile", true, `oklch(0.55 0.15 ${hue})`);
    }
    // Where spaces are the floor inside walls, a dot marks a place.
    if (sign === "." && signs.includes(" ") && signs.includes("#")) return as("ring");
    if (sign === "#") return as(isConstant((own) => own) ? "wall" : "lamp");
    if (sign === "true") return as("lamp");
    if (sign === WIDE_SPACE) return as("blank");
    if (SQUARES.has(sign)) return { ...as("tile square", false, SQUARES.get(sign)), isRigid: false };
    if (SHAPES.has(sign)) return as(String(SHAPES.get(sign)));
    if (isText && /\d/.test(sign)) return as("plain", true);
    const paint = TOKENS.get(sign) ?? (colourNamed(sign) || PAINTS[painted++ % PAINTS.length]);
    return as(["@", "+", "o"].includes(sign) ? "disc" : "tile", sign !== "o", paint);
  };
  return new Map(signs.map((sign, rank) => [sign, look(sign, rank)]));
}

/** Draws any of a case's pictures, all to one scale and in the same colours. */
class Painter {
  /**
   * @param {Picture[]} pictures
   * @param {Map<string, string>} meanings What the file says of each variable.
   */
  constructor(pictures, meanings) {
    this.meanings = meanings;
    this.panels = (pictures[0] ?? []).map((first, index) => {
      const panels = pictures.flatMap((picture) => picture[index] ?? []);
      const widest = (/** @type {Panel} */ panel) => Math.max(1, ...cellsOf(panel).map((row) => row.length));
      const columns = Math.max(...panels.map(widest));
      const isGauges = first.bounds !== null && columns <= MOST_GAUGES;
      const looks = isGauges ? new Map() : looksOf(panels);
      const written = [...looks].filter(([, look]) => look.hasText).map(([sign]) => [...sign].length);
      const rows = Math.max(...panels.map((panel) => panel.rows.length));
      // A long, low drawing of lines and bars was made for characters, which are narrower than they are tall.
      const isDrawing = columns > 4 * rows && ["=", "~", "|"].some((sign) => looks.has(sign));
      return {
        columns,
        rows,
        /** @type {Map<string, Look>} */
        looks,
        stretch: isDrawing ? 0.55 : written.reduce((most, length) => Math.max(most, 0.3 * length + 0.3), 1),
        range: isGauges && first.bounds ? Number(first.bounds[1]) - Number(first.bounds[0]) : null,
      };
    });
    this.gauges = this.panels.reduce((sum, panel) => sum + (panel.range === null ? 0 : panel.columns), 0);
    this.tallest = Math.max(1, ...this.panels.map((panel) => panel.range ?? 0));
  }

  /**
   * Fills `target` with a picture, and marks what differs from `before`.
   * @param {Element} target
   * @param {Picture} picture
   * @param {Picture} [before]
   */
  draw(target, picture, before) {
    const figures = picture.slice(0, this.panels.length).map((panel, index) => {
      const earlier = before?.[index] ?? panel;
      const body = this.panels[index].range === null ? this.board(panel, earlier, index) : this.amounts(panel, earlier);
      if (!panel.name) return element("figure", "", body);
      const meaning = element("small", "", this.meanings.get(panel.name) ?? "");
      return element("figure", "", body, element("figcaption", "", panel.name, meaning));
    });
    target.replaceChildren(...figures);
  }

  /**
   * @param {Panel} panel
   * @param {Panel} before
   * @param {number} index
   */
  board(panel, before, index) {
    const { columns, rows, looks, stretch } = this.panels[index];
    const board = styled(element("div", rows > 1 ? "board tall" : "board"), { columns, rows, stretch });
    board.role = "img";
    board.ariaLabel = panel.rows.join("\n");
    const [cells, earlier, was, now] = [cellsOf(panel), cellsOf(before), placesOf(before), placesOf(panel)];
    cells.forEach((row, r) =>
      row.forEach((sign, c) => {
        const look = looks.get(sign);
        if (!look) return;
        const cell = styled(element("div", `cell ${look.shape}`, look.hasText ? sign : ""), { paint: look.paint });
        cell.style.gridArea = `${r + 1} / ${c + 1}`;
        cell.classList.toggle("changed", earlier[r]?.[c] !== sign);
        if (colourNamed(sign)) styled(cell, { "on-paint": "#10151c" });
        const [from, to] = [was.get(sign)?.[0], now.get(sign)?.[0]];
        if (look.isRigid && from && to) {
          const joined = SIDES.filter(([, down, right]) => cells[r + down]?.[c + right] === sign);
          if (joined.length > 0) cell.className = ["cell tile piece", ...joined.map(([side]) => side)].join(" ");
          const [down, right] = [from[0] - to[0], (from[1] - to[1]) * stretch];
          if (down || right) {
            cell.classList.add("changed");
            ease(cell, { translate: `calc(var(--cell) * ${right}) calc(var(--cell) * ${down})` });
          }
        }
        board.append(cell);
      }),
    );
    return board;
  }

  /**
   * @param {Panel} panel
   * @param {Panel} before
   */
  amounts(panel, before) {
    const [low, high] = panel.bounds ?? ["0", "0"];
    const range = Number(high) - Number(low);
    const height = (/** @type {string} */ amount) => `${(100 * (Number(amount) - Number(low))) / (range || 1)}%`;
    const earlier = cellsOf(before)[0];
    const gauges = cellsOf(panel)[0].map((amount, index) => {
      const level = styled(element("div", "level"), { paint: colourNamed(panel.name) });
      level.style.height = height(amount);
      if (earlier[index] !== amount) ease(level, { height: height(earlier[index]) });
      const vessel = element("div", range <= MOST_MARKS ? "vessel marked" : "vessel", level);
      styled(vessel, { size: Math.max(0.15, range / this.tallest), marks: range || 1 });
      const limit = element("span", "limit", low === "0" ? ` of ${high}` : ` in ${low}..${high}`);
      const className = earlier[index] === amount ? "gauge" : "gauge changed";
      return element("div", className, element("span", "amount", amount, limit), vessel);
    });
    return styled(element("div", "gauges", ...gauges), { gauges: this.gauges });
  }
}
