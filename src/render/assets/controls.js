// The player's hands: the buttons for moves, and gestures on the board.

/* global ARROWS, element, within, button */
/* exported showMoves, watchGestures, movesWithKey */
"use strict";

/** @typedef {Step | Refused} Offer */

/** Up to so many moves, the refused ones have buttons too, which keep their places and say why when pressed. */
const FEW_MOVES = 24;
/** More buttons than this come with a box that narrows them down, and no more than the second number are shown. */
const [MANY_BUTTONS, MOST_BUTTONS] = [30, 300];
/** A pointer that goes this many pixels has swiped. */
const SWIPE = 24;

/**
 * The available moves that have a key, or failing those the refused ones.
 * @type {(offers: Offer[], key: string) => Offer[]}
 */
function movesWithKey(offers, key) {
  const keyed = offers.filter((offer) => offer.key === key);
  const available = keyed.filter((offer) => "state" in offer);
  return available.length > 0 ? available : keyed.slice(0, 1);
}

/**
 * @param {Offer[]} offers
 * @param {(offer: Offer) => void} choose
 */
function showMoves(offers, choose) {
  const [list, filter] = [within(document, ".moves"), /** @type {HTMLInputElement} */ (within(document, ".filter"))];
  within(document, ".pad").hidden = !offers.some(({ key }) => ARROWS.includes(key ?? ""));
  for (const arrow of ARROWS) {
    const [offer] = movesWithKey(offers, arrow);
    within(document, `.pad .${arrow}`).classList.toggle("refused", !offer || "cause" in offer);
  }

  const onPad = ARROWS.filter((arrow) => movesWithKey(offers, arrow).length < 2);
  const others = offers.filter(({ key }) => !onPad.includes(key ?? ""));
  const listed = others.length <= FEW_MOVES ? others : others.filter((offer) => "state" in offer);
  filter.hidden = listed.length <= MANY_BUTTONS;
  const wanted = filter.hidden ? "" : filter.value.trim().toLowerCase();
  const matching = listed.filter(({ name }) => name.toLowerCase().includes(wanted));

  // The keyboard keeps its place, though the buttons are new.
  const focused = [...list.children].findIndex((child) => child === document.activeElement);
  const [focusedName, scrolled] = [list.children[focused]?.getAttribute("data-move"), list.scrollTop];
  const buttons = matching.slice(0, MOST_BUTTONS).map((offer) => {
    const made = button(() => choose(offer), offer.name);
    if (offer.key && offer.key !== offer.name) made.append(element("kbd", "", offer.key));
    made.dataset.move = offer.name;
    made.classList.toggle("refused", "cause" in offer);
    return made;
  });
  list.replaceChildren(...buttons);
  list.scrollTop = scrolled;
  const same = buttons.find((made) => made.dataset.move === focusedName);
  if (focused >= 0) (same ?? buttons[focused] ?? buttons.at(-1))?.focus({ preventScroll: true });
  filter.onkeydown = (event) => {
    const offer = matching.find(({ name }) => name.toLowerCase() === wanted) ?? matching[0];
    if (event.key !== "Enter" || !wanted || !offer) return;
    // The move may take the focus to a button, which this key must not press.
    event.preventDefault();
    choose(offer);
  };
}

/**
 * @param {HTMLElement} area
 * @param {(cell: string) => void} tap
 * @param {(arrow: string, from?: string, to?: string) => void} swipe With the cells at its ends.
 */
function watchGestures(area, tap, swipe) {
  /** @param {PointerEvent} event */
  const spotOf = ({ clientX: x, clientY: y }) => {
    // A cell's shape may cover only a part of its square, and may be on its way there.
    const board = document.elementsFromPoint(x, y).find((part) => part.matches(".board"));
    if (!(board instanceof HTMLElement)) return { x, y, cell: undefined };
    const [box, style] = [board.getBoundingClientRect(), getComputedStyle(board)];
    const row = Math.floor((y - box.top - parseFloat(style.paddingTop)) / parseFloat(style.gridTemplateRows));
    const column = Math.floor((x - box.left - parseFloat(style.paddingLeft)) / parseFloat(style.gridTemplateColumns));
    const cell = `${[...area.children].findIndex((figure) => figure.contains(board))} ${row} ${column}`;
    return { x, y, cell: board.querySelector(`[data-place="${cell}"]`) ? cell : undefined };
  };
  let from = /** @type {ReturnType<typeof spotOf> | null} */ (null);
  area.addEventListener("pointerdown", (event) => {
    from = event.isPrimary && event.button === 0 ? spotOf(event) : null;
  });
  // A browser would take a quick swipe for a fling, and the next tap as only stopping that.
  area.addEventListener("touchmove", (event) => {
    if (event.touches.length === 1 && event.cancelable && area.querySelector(".board")) event.preventDefault();
  });
  document.addEventListener("pointercancel", () => (from = null));
  document.addEventListener("pointerup", (event) => {
    if (!from) return;
    const to = spotOf(event);
    const [right, down] = [to.x - from.x, to.y - from.y];
    const arrow = Math.abs(right) > Math.abs(down) ? (right > 0 ? "right" : "left") : down > 0 ? "down" : "up";
    if (Math.hypot(right, down) >= SWIPE) swipe(arrow, from.cell, to.cell);
    else if (from.cell) tap(from.cell);
    from = null;
  });
}
