// The buttons and the keys for moves.

/* global ARROWS, element, within, button */
/* exported showMoves, movesWithKey */
"use strict";

/** @typedef {Step | Refused} Offer */

/** Up to so many moves, the refused ones have buttons too, which keep their places and say why when pressed. */
const FEW_MOVES = 24;
/** More buttons than this come with a box that narrows them down, and no more than the second number are shown. */
const [MANY_BUTTONS, MOST_BUTTONS] = [30, 300];

/**
 * The available moves that have a key, or failing those the refused ones. A move with no key of its own may have
 * one character for its name, and then that is its key.
 * @type {(offers: Offer[], key: string) => Offer[]}
 */
function movesWithKey(offers, key) {
  const keyed = offers.filter((offer) => (offer.key ?? (offer.name.length === 1 && offer.name)) === key);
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
