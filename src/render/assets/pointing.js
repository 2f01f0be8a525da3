// Choosing a move by pointing at the board. A move belongs to the cells that it changes in the picture, so a tap on a
// tile slides it, and a drag from a car to a square drives it there, whatever the puzzle.

/* global cellsOf */
/* exported Pointer */
"use strict";

/** @typedef {{step: Step, cells: Set<string>}} Reach A move, and the cells that it changes: "panel row column". */

/** The most moves whose pictures are drawn for one tap. */
const MOST_POINTED = 1000;

/** @type {(picture: Picture) => Map<string, string>} */
function signsOf(picture) {
  const rows = picture.flatMap((panel, index) => cellsOf(panel).map((row, r) => ({ row, name: `${index} ${r}` })));
  return new Map(rows.flatMap(({ row, name }) => row.map((sign, c) => [`${name} ${c}`, sign])));
}

/** @type {(cell: string) => number[]} */
const indicesOf = (cell) => cell.split(" ").map(Number);

/** @param {Reach} reach */
function centreOf({ cells }) {
  const all = [...cells].map(indicesOf);
  return [0, 1, 2].map((axis) => Math.round(all.reduce((sum, cell) => sum + cell[axis], 0) / all.length)).join(" ");
}

/** @type {(reach: Reach, from: string) => number} How far from a cell the farthest change is. */
function spreadOf({ cells }, from) {
  const [, row, column] = indicesOf(from);
  return Math.max(...[...cells].map(indicesOf).map(([, r, c]) => Math.hypot(r - row, c - column)));
}

/** The taps in one state. */
class Pointer {
  /**
   * @param {Picture} picture
   * @param {Step[]} steps
   * @param {(state: Value[]) => Picture} draw
   * @param {Painter} painter
   */
  constructor(picture, steps, draw, painter) {
    this.signs = signsOf(picture);
    this.painter = painter;
    /** @type {Reach[]} */
    this.reaches = (steps.length > MOST_POINTED ? [] : steps).map((step) => {
      const after = signsOf(draw(step.state));
      const changed = [...this.signs.keys()].filter((cell) => after.get(cell) !== this.signs.get(cell));
      return { step, cells: new Set(changed) };
    });
    /** @type {string[]} The cells of the piece that has been picked up, the one that was tapped first. */
    this.held = [];
    /** @type {Reach[]} Its moves. */
    this.choices = [];
  }

  /**
   * The move that a tap settles on, if any.
   * @type {(cell: string) => Step | undefined}
   */
  tap(cell) {
    const [choices, [from], wasHeld] = [this.choices, this.held, this.held.includes(cell)];
    [this.held, this.choices] = [[], []];
    if (wasHeld) return undefined;
    // Of the moves that pass over a cell, the shortest ends there.
    const ending = choices.filter(({ cells }) => cells.has(cell)).sort((a, b) => spreadOf(a, from) - spreadOf(b, from));
    if (ending.length > 0) return ending[0].step;

    // Where each cell has a move of its own, as in Lights Out, that is the one around it.
    const centred = new Map(this.reaches.map((reach) => [centreOf(reach), reach.step]));
    if ([...this.signs.keys()].every((other) => centred.has(other))) return centred.get(cell);

    const piece = this.pieceAt(cell);
    const own = this.reaches.filter(({ cells }) => piece.some((part) => cells.has(part)));
    if (own.length > 1) [this.held, this.choices] = [piece, own];
    return own.length === 1 ? own[0].step : undefined;
  }

  /** @param {string} cell */
  pieceAt(cell) {
    const sign = this.signs.get(cell) ?? "";
    const look = this.painter.panels[indicesOf(cell)[0]].looks.get(sign);
    const others = [...this.signs].filter(([other, own]) => own === sign && other !== cell).map(([other]) => other);
    return look?.isRigid && look.shape === "tile" ? [cell, ...others] : [cell];
  }

  /** The cells that the piece which is held can be taken to. */
  get targets() {
    return new Set(this.choices.flatMap(({ cells }) => [...cells]).filter((cell) => !this.held.includes(cell)));
  }
}
