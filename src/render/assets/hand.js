// The finger or the mouse on the board. One law holds: a gesture moves the piece that was picked up to where it was
// dropped, or it moves nothing and says why.
/* global element, within, isAmong */
/* exported Hand */
"use strict";

/** @typedef {{x: number, y: number, place: Place | null, hasMoved: boolean}} Press */

/**
 * A pointer that goes further than the first number of pixels has not tapped, and further than the second has swiped.
 */
const [TAP_SLOP, SWIPE] = [10, 24];
/** For so many milliseconds and within so many pixels, a press is the second half of a double tap. */
const DOUBLE_TAP = { time: 500, distance: 40 };

class Hand {
  /**
   * @param {HTMLElement} area
   * @param {Game} game
   */
  constructor(area, game) {
    this.area = area;
    this.game = game;
    /** @type {Press | null} */
    this.press = null;
    /** @type {Place | null} The cell by which a piece is held, during a drag or between two taps. */
    this.held = null;

    area.addEventListener("pointerdown", (event) => this.down(event));
    document.addEventListener("pointermove", (event) => event.isPrimary && this.move(event));
    document.addEventListener("pointerup", (event) => event.isPrimary && this.up(event));
    document.addEventListener("pointercancel", () => this.release());
    // The page scrolls under a finger, unless that finger is dragging a piece or may be swiping.
    const keepStill = (/** @type {TouchEvent} */ event) => {
      const { press } = this;
      const isTaken = press && (game.gestures.canSwipe || (press.place && this.pieceAt(press.place).length > 0));
      if (isTaken && event.touches.length === 1 && event.cancelable) event.preventDefault();
    };
    area.addEventListener("touchmove", keepStill, { passive: false });
  }

  get board() {
    return /** @type {HTMLElement | null} */ (this.area.querySelector("figure:first-child .board"));
  }

  /** @param {Place} place */
  pieceAt(place) {
    return this.game.gestures.pieceAt(place);
  }

  /**
   * The cell under a pointer. One that is less than `reach` of a cell outside the board counts as being at its edge.
   * @type {(event: PointerEvent, reach: number) => Place | null}
   */
  placeOf({ clientX, clientY }, reach) {
    const { board } = this;
    if (!board) return null;
    const [box, style] = [board.getBoundingClientRect(), getComputedStyle(board)];
    const axes = [
      [clientY - box.top - parseFloat(style.paddingTop), style.gridTemplateRows],
      [clientX - box.left - parseFloat(style.paddingLeft), style.gridTemplateColumns],
    ];
    const [row, column] = axes.map(([offset, tracks]) => {
      const [at, count] = [Number(offset) / parseFloat(String(tracks)), String(tracks).split(" ").length];
      return at < -reach || at >= count + reach ? -1 : Math.max(0, Math.min(count - 1, Math.floor(at)));
    });
    return row < 0 || column < 0 ? null : [row, column];
  }

  /** @param {PointerEvent} event */
  down(event) {
    if (!event.isPrimary || event.button !== 0) return this.release();
    this.press = { x: event.clientX, y: event.clientY, place: this.placeOf(event, 0), hasMoved: false };
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { press } = this;
    if (!press) return;
    const [right, down] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.hasMoved && Math.hypot(right, down) > TAP_SLOP) {
      press.hasMoved = true;
      this.hold(press.place);
    }
    if (!press.hasMoved) return;
    for (const cell of /** @type {NodeListOf<HTMLElement>} */ (this.area.querySelectorAll(".held"))) {
      cell.style.transform = `translate(${right}px, ${down}px)`;
    }
  }

  /** @param {PointerEvent} event */
  up(event) {
    this.move(event);
    const { press, held, game } = this;
    if (!press) return;
    const [right, down] = [event.clientX - press.x, event.clientY - press.y];
    const drop = this.placeOf(event, 0.5);
    this.release();
    if (!press.hasMoved) {
      if (press.place) this.tap(press.place, held);
    } else if (held) {
      this.drop(held, drop);
    } else if (game.gestures.canSwipe) {
      const arrow = Math.abs(right) > Math.abs(down) ? (right > 0 ? "right" : "left") : down > 0 ? "down" : "up";
      if (Math.hypot(right, down) >= SWIPE && !game.press(arrow)) game.decline("No move goes that way.");
    } else if (press.place) {
      const isTapped = game.gestures.tapped(press.place).length > 0;
      game.decline(isTapped ? "That cannot be dragged. Tap it to move." : "There is nothing to pick up there.");
    }
  }

  /**
   * A tap makes a move, picks a piece up, or puts down the piece that an earlier tap has picked up.
   * @type {(place: Place, held: Place | null) => void}
   */
  tap(place, held) {
    const { game } = this;
    if (held && isAmong(place, this.pieceAt(held))) return;
    const dropped = held ? game.gestures.dropped(held, place) : [];
    const offers = dropped.length > 0 ? dropped : game.gestures.tapped(place);
    if (offers.length > 0) game.chooseAmong(offers);
    else if (this.pieceAt(place).length > 0) this.hold(place);
    else game.decline(held ? "It cannot go there." : "No move begins there.");
  }

  /** @type {(held: Place, drop: Place | null) => void} */
  drop(held, drop) {
    const { game } = this;
    if (drop && isAmong(drop, [held])) return game.decline("It is back where it was.");
    const offers = drop ? game.gestures.dropped(held, drop) : [];
    return offers.length > 0 ? game.chooseAmong(offers) : game.decline("It cannot go there.");
  }

  /**
   * Picks up the piece at a cell, if there is one, and lights up where it can go.
   * @param {Place | null} place
   */
  hold(place) {
    const piece = place ? this.pieceAt(place) : [];
    this.held = piece.length > 0 ? place : null;
    this.area.querySelectorAll(".target").forEach((mark) => mark.remove());
    for (const cell of /** @type {NodeListOf<HTMLElement>} */ (this.area.querySelectorAll(".held"))) {
      cell.classList.remove("held");
      cell.style.transform = "";
    }
    if (!this.held) return;
    piece.forEach(([r, c]) => this.area.querySelector(`[data-place="0 ${r} ${c}"]`)?.classList.add("held"));
    const { rows, columns } = this.game.painter.panels[0];
    const isOnBoard = (/** @type {Place} */ [r, c]) => r >= 0 && c >= 0 && r < rows && c < columns;
    const targets = this.game.gestures.targetsOf(this.held).filter(isOnBoard);
    for (const area of new Set(targets.map(([r, c]) => `${r + 1} / ${c + 1}`))) {
      within(this.area, ".board").appendChild(element("div", "target")).style.gridArea = area;
    }
  }

  release() {
    this.press = null;
    this.hold(null);
  }

  /**
   * Ignores the second half of a double tap, whose first half has put other things under the finger.
   * @param {MouseEvent} first
   */
  ignoreSecondTap(first) {
    const swallow = (/** @type {MouseEvent} */ event) => {
      const isNear = Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < DOUBLE_TAP.distance;
      // A click that a key has made has no `detail`.
      const isByPointer = event.type !== "click" || event.detail > 0;
      if (isNear && isByPointer && event.timeStamp - first.timeStamp < DOUBLE_TAP.time) event.stopPropagation();
    };
    const signal = AbortSignal.timeout(4 * DOUBLE_TAP.time);
    document.addEventListener("pointerdown", swallow, { capture: true, signal });
    document.addEventListener("click", swallow, { capture: true, signal });
  }
}
