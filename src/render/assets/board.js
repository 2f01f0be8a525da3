// Draws states: boards of cells, and gauges for amounts.

/* global element, styled, cellsOf, placesOf, colourNamed, looksOf, lookOf */
/* exported Painter, ease, GROUND, SIDES */
"use strict";

/** @type {[string, number, number][]} */
const SIDES = [["up", -1, 0], ["down", 1, 0], ["left", 0, -1], ["right", 0, 1]];
/** The shapes that make up the ground, and so never slide. */
const GROUND = [
  "blank", "dot", "hole", "text", "floor", "wall", "water", "bar", "pole", "lamp", "ring", "tile square",
  "slot", "tube",
];
const EMOJI = /\p{Emoji_Presentation}|\ufe0f/u;
const MOST_GAUGES = 16;
const MOST_MARKS = 24;
const MOTION = { duration: 200, easing: "ease-out" };

/**
 * @param {HTMLElement} target
 * @param {Keyframe} from
 */
function ease(target, from) {
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) target.animate([{ ...from, offset: 0 }], MOTION);
}

/**
 * @param {Look} look
 * @param {Place} [place]
 */
function cellWith({ shape, text, paint, ink }, place) {
  const cell = styled(element("div", `cell ${shape}`, text), { paint, "on-paint": ink });
  cell.classList.toggle("pictured", EMOJI.test(text));
  if (place) cell.style.gridArea = `${place[0] + 1} / ${place[1] + 1}`;
  return cell;
}

/**
 * How far back lies the place from which a sign has slid: as one piece, or at the only one of its places that is new.
 * @type {(look: Look | undefined, was: Place[], now: Place[]) => {by: Place, movers: Set<string>} | undefined}
 */
function slideOf(look, was, now) {
  if (!look || GROUND.includes(look.shape) || was.length === 0) return undefined;
  /** @type {(these: Place[], those: Place[]) => Place[]} */
  const without = (these, those) => {
    const taken = new Set(those.map(String));
    return these.filter((place) => !taken.has(String(place)));
  };
  const [left, entered] = look.isRigid ? [[was[0]], [now[0]]] : [without(was, now), without(now, was)];
  if (left.length !== 1 || entered.length !== 1) return undefined;
  const [down, right] = [left[0][0] - entered[0][0], left[0][1] - entered[0][1]];
  const movers = new Set((look.isRigid ? now : entered).map(String));
  return down || right ? { by: [down, right], movers } : undefined;
}

/** Draws any of a case's pictures, all to one scale and in the same colours. */
class Painter {
  /**
   * @param {Picture[]} pictures
   * @param {Map<string, string>} meanings What the file says of each variable.
   * @param {Entry[]} legend
   */
  constructor(pictures, meanings, legend) {
    this.meanings = meanings;
    this.legend = legend;
    const places = legend.flatMap((entry) => entry.places);
    this.panels = (pictures[0] ?? []).map((first, index) => {
      const panels = pictures.flatMap((picture) => picture[index] ?? []);
      const marks = index === 0 ? places : [];
      const widest = (/** @type {Panel} */ panel) => Math.max(1, ...cellsOf(panel).map((row) => row.length));
      const columns = Math.max(...panels.map(widest), ...marks.map(([, c]) => c + 1));
      const rows = Math.max(...panels.map((panel) => panel.rows.length), ...marks.map(([r]) => r + 1));
      const isGauges = first.bounds !== null && columns <= MOST_GAUGES;
      /** @type {Map<string, Look>} */
      const looks = isGauges ? new Map() : looksOf(panels, legend);
      const longest = Math.max(0, ...[...looks.values()].map(({ text }) => (EMOJI.test(text) ? 1 : [...text].length)));
      // A long, low drawing of lines and bars was made for characters, which are narrower than they are tall.
      const hasLines = [...looks.values()].some(({ shape }) => ["bar", "water", "pole"].includes(shape));
      const isDrawing = columns > 4 * rows && hasLines && ![...looks.values()].some(({ text }) => EMOJI.test(text));
      const hasCards = [...looks.values()].some(({ shape }) => shape === "card");
      const isWriting = [...looks.values()].every(({ shape }) => shape === "text" || shape === "blank");
      return {
        columns,
        rows,
        looks,
        stretch: isDrawing || (isWriting && longest < 2) ? 0.55 : Math.max(hasCards ? 1.4 : 1, 0.3 * longest + 0.3),
        range: isGauges && first.bounds ? Number(first.bounds[1]) - Number(first.bounds[0]) : null,
      };
    });
    this.gauges = this.panels.reduce((sum, panel) => sum + (panel.range === null ? 0 : panel.columns), 0);
    this.tallest = Math.max(1, ...this.panels.map((panel) => panel.range ?? 0));
  }

  /**
   * Whether it has room for a picture, and a look for each of its signs.
   * @param {Picture} picture
   */
  knows(picture) {
    return picture.every((panel, index) => {
      const [{ rows, columns, looks, range }, cells] = [this.panels[index], cellsOf(panel)];
      const isKnown = (/** @type {string[]} */ row) => row.length <= columns && row.every((sign) => looks.has(sign));
      return range !== null || (cells.length <= rows && cells.every(isKnown));
    });
  }

  /**
   * Fills `target` with a picture. Marks what differs from `before`, and slides things from where they were `shown`.
   * @param {Element} target
   * @param {Picture} picture
   * @param {Picture} [before]
   * @param {Picture} [shown]
   */
  draw(target, picture, before, shown = before) {
    const figures = picture.slice(0, this.panels.length).map((panel, index) => {
      const [earlier, visible] = [before?.[index] ?? panel, shown?.[index] ?? panel];
      const isBoard = this.panels[index].range === null;
      const body = isBoard ? this.board(panel, earlier, visible, index) : this.amounts(panel, earlier, visible);
      if (!panel.name) return element("figure", "", body);
      const meaning = element("small", "", this.meanings.get(panel.name) ?? "");
      const name = this.legend.find(({ signs }) => signs.includes(String(panel.name)))?.name ?? panel.name;
      return element("figure", "", body, element("figcaption", "", name, meaning));
    });
    target.replaceChildren(...figures);
  }

  /**
   * Fills `target` with a sample and the name of each named sign that the pictures have.
   * @param {Element} target
   */
  explain(target) {
    const items = this.legend.flatMap((entry) => {
      const known = this.panels.flatMap(({ looks }) => entry.signs.flatMap((sign) => looks.get(sign) ?? []));
      const look = entry.places.length > 0 ? lookOf(entry, entry.signs[0] ?? "") : known[0];
      return entry.name && look ? [element("li", "", element("div", "sample", cellWith(look)), entry.name)] : [];
    });
    target.replaceChildren(...items);
  }

  /**
   * @param {Panel} panel
   * @param {Panel} before
   * @param {Panel} shown
   * @param {number} index
   */
  board(panel, before, shown, index) {
    const { columns, rows, looks, stretch } = this.panels[index];
    const board = styled(element("div", rows > 1 ? "board tall" : "board"), { columns, rows, stretch });
    board.role = "img";
    board.ariaLabel = panel.rows.join("\n");
    for (const entry of index === 0 ? this.legend : []) {
      const look = lookOf(entry, entry.signs[0] ?? "");
      const taken = new Set(entry.places.map(String));
      for (const [r, c] of entry.places) {
        const isBottom = !taken.has(String([r + 1, c]));
        board.append(cellWith({ ...look, shape: `${look.shape} placed${isBottom ? " bottom" : ""}` }, [r, c]));
      }
    }
    const [cells, earlier] = [cellsOf(panel), cellsOf(before)];
    const [was, visible, now] = [before, shown, panel].map(placesOf);
    const slides = new Map(
      [...now].map(([sign, places]) => [sign, slideOf(looks.get(sign), visible.get(sign) ?? [], places)]),
    );
    cells.forEach((row, r) =>
      row.forEach((sign, c) => {
        const [look, places] = [looks.get(sign), now.get(sign) ?? []];
        if (!look) return;
        const isPiece = look.isRigid && look.shape === "tile";
        const hasMoved = isPiece && String(was.get(sign)?.[0]) !== String(places[0]);
        const cell = board.appendChild(cellWith(look, [r, c]));
        cell.dataset.place = `${index} ${r} ${c}`;
        cell.classList.toggle("changed", hasMoved || earlier[r]?.[c] !== sign);
        const joined = SIDES.filter(([, down, right]) => isPiece && cells[r + down]?.[c + right] === sign);
        if (joined.length > 0) cell.classList.add("piece", ...joined.map(([side]) => side));
        const slide = slides.get(sign);
        if (!slide?.movers.has(String([r, c]))) return;
        const [down, right] = slide.by;
        ease(cell, { translate: `calc(var(--cell) * ${right * stretch}) calc(var(--cell) * ${down})` });
      }),
    );
    return board;
  }

  /**
   * @param {Panel} panel
   * @param {Panel} before
   * @param {Panel} shown
   */
  amounts(panel, before, shown) {
    const [low, high] = panel.bounds ?? ["0", "0"];
    const range = Number(high) - Number(low);
    const height = (/** @type {string} */ amount) => `${(100 * (Number(amount) - Number(low))) / (range || 1)}%`;
    const [earlier, visible] = [cellsOf(before)[0], cellsOf(shown)[0]];
    const gauges = cellsOf(panel)[0].map((amount, index) => {
      const level = styled(element("div", "level"), { paint: colourNamed(panel.name) });
      level.style.height = height(amount);
      if (visible[index] !== amount) ease(level, { height: height(visible[index]) });
      const vessel = element("div", range <= MOST_MARKS ? "vessel marked" : "vessel", level);
      styled(vessel, { size: Math.max(0.15, range / this.tallest), marks: range || 1 });
      const limit = element("span", "limit", low === "0" ? ` of ${high}` : ` in ${low}..${high}`);
      const className = earlier[index] === amount ? "gauge" : "gauge changed";
      return element("div", className, element("span", "amount", amount, limit), vessel);
    });
    return styled(element("div", "gauges", ...gauges), { gauges: this.gauges });
  }
}
