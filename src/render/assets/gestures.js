// Which move a tap or a drag on the board stands for. A move's `from` and `to` say so. Where the file has none, a
// gesture is inferred only if the pictures before and after the move leave no doubt. Places are those of the picture's
// first panel.
/* global ARROWS, GROUND, SIDES, cellsOf, placesOf, unlessFailed */
/* exported Gestures, isAmong */
"use strict";

/**
 * @typedef {object} Gesture
 * @property {Offer} offer
 * @property {Place[]} from
 * @property {Place[] | null} to With none, a tap on `from` makes the move.
 */

/** The most moves of one state for which gestures are worked out, and the most for which they are inferred. */
const [MOST_GESTURES, MOST_INFERRED] = [5000, 200];

/** @type {(place: Place, places: Place[]) => boolean} */
const isAmong = ([row, column], places) => places.some(([r, c]) => r === row && c === column);

/** @type {(these: Place[], those: Place[]) => Place[]} */
const apartFrom = (these, those) => these.filter((place) => !isAmong(place, those));

/**
 * The step by which one set of places is shifted to make another, if there is one.
 * @type {(from: Place[], to: Place[]) => Place | null}
 */
function shiftOf(from, to) {
  if (from.length !== to.length || from.length === 0) return null;
  const [[a], [b]] = [from, to].map((places) => [...places].sort((p, q) => p[0] - q[0] || p[1] - q[1]));
  const [down, right] = [b[0] - a[0], b[1] - a[1]];
  return from.every(([r, c]) => isAmong([r + down, c + right], to)) ? [down, right] : null;
}

/**
 * Where a gesture takes one of its cells. A piece that keeps its shape takes each cell along. A turn, whose `to` has
 * the cells of `from` in another order, takes each cell to its partner. Of any other gesture that is not known.
 * @type {(gesture: Gesture, place: Place) => {landing: Place | null, isTurn: boolean}}
 */
function courseOf({ from, to }, place) {
  const shift = shiftOf(from, to ?? []);
  if (!shift || !to) return { landing: null, isTurn: false };
  const isTurn = !shift[0] && !shift[1] && String(from) !== String(to);
  if (!isTurn) return { landing: [place[0] + shift[0], place[1] + shift[1]], isTurn: false };
  return { landing: to[from.findIndex((own) => isAmong(own, [place]))], isTurn: true };
}

/**
 * What a move does to a board, if that is certain: it changes a single cell, or it shifts one piece and nothing else.
 * @type {(before: Panel, after: Panel, looks: Map<string, Look>) => {from: Place[], to: Place[] | null} | null}
 */
function inferred(before, after, looks) {
  const [was, now, cells] = [placesOf(before), placesOf(after), cellsOf(after)];
  const changed = [...was].flatMap(([sign, places]) => places.filter(([r, c]) => cells[r]?.[c] !== sign));
  if (String(cells.map((row) => row.length)) !== String(cellsOf(before).map((row) => row.length))) return null;
  if (changed.length === 1) return { from: changed, to: null };
  const signs = new Set(changed.flatMap(([r, c]) => [cellsOf(before)[r][c], cells[r][c]]));
  const [piece, ...others] = [...signs].filter((sign) => !GROUND.includes(looks.get(sign)?.shape ?? ""));
  if (piece === undefined || others.length > 0) return null;
  const [from, to] = [was.get(piece) ?? [], now.get(piece) ?? []];
  if (looks.get(piece)?.isRigid && shiftOf(from, to)) return { from, to };
  const [left, entered] = [apartFrom(from, to), apartFrom(to, from)];
  return left.length === 1 && entered.length === 1 && changed.length === 2 ? { from: left, to: entered } : null;
}

/**
 * Whether a move has an arrow key, and its piece goes the way of that arrow. A swipe makes such a move, however far the
 * piece then slides.
 * @type {(gesture: Gesture) => boolean}
 */
function followsArrow({ offer, from, to }) {
  const [side, shift] = [SIDES.find(([arrow]) => arrow === offer.key), shiftOf(from, to ?? [])];
  return Boolean(side && shift && side[1] * shift[0] + side[2] * shift[1] > 0);
}

/**
 * The available moves among some gestures, or failing those one refused move.
 * @param {Gesture[]} gestures
 */
function preferred(gestures) {
  const offers = [...new Set(gestures.map(({ offer }) => offer))];
  const available = offers.filter((offer) => "state" in offer);
  return available.length > 0 ? available : offers.slice(0, 1);
}

/** The gestures of one state. */
class Gestures {
  /**
   * @param {Offer[]} offers
   * @param {Picture} picture
   * @param {Rules} rules
   * @param {Map<string, Look>} looks
   */
  constructor(offers, picture, rules, looks) {
    const listed = offers.length > MOST_GESTURES ? offers.filter((offer) => "state" in offer) : offers;
    const own = listed.slice(0, MOST_GESTURES).flatMap((offer) => {
      const gesture = offer.gesture && unlessFailed(offer.gesture);
      return gesture ? [{ offer, ...gesture }] : [];
    });
    const steps = offers.filter((offer) => "state" in offer);
    const mayInfer = picture.length === 1 && steps.length <= MOST_INFERRED;
    const guessed = (mayInfer ? steps : []).flatMap((offer) => {
      const given = own.find((gesture) => gesture.offer === offer);
      // Of a move with chance, the picture after it is not known.
      if (given?.to || ("outcomes" in offer && /** @type {Choice} */ (offer).outcomes.length > 1)) return [];
      const found = unlessFailed(() => inferred(picture[0], rules.picture(offer.state)[0], looks));
      if (!found) return [];
      const gesture = { offer, ...found };
      // A piece that a tap moves may be dragged there too.
      if (given) return found.to && String(shiftOf(given.from, found.from)) === "0,0" ? [gesture] : [];
      return rules.hasGestures || followsArrow(gesture) ? [] : [gesture];
    });
    /** @type {Gesture[]} */
    this.all = [...own, ...guessed];
    this.canDrag = this.all.some(({ to }) => to);
    /**
     * Whether a swipe stands for an arrow key. Where pieces are dragged it does not, as it would move another piece.
     */
    this.canSwipe = !this.canDrag && offers.some(({ key }) => ARROWS.includes(key ?? ""));
  }

  /**
   * The moves that a tap on a cell may make.
   * @param {Place} place
   */
  tapped(place) {
    return preferred(this.all.filter(({ from, to }) => !to && isAmong(place, from)));
  }

  /**
   * The gestures that begin by picking up a cell.
   * @param {Place} place
   */
  lifting(place) {
    return this.all.filter(({ from, to }) => to && isAmong(place, from));
  }

  /**
   * The cells that are picked up together with one. There are none if nothing can be picked up there.
   * @param {Place} place
   */
  pieceAt(place) {
    const [first, ...others] = this.lifting(place);
    if (!first) return [];
    if (courseOf(first, place).isTurn) return [place];
    return first.from.filter((own) => others.every(({ from }) => isAmong(own, from)));
  }

  /**
   * The cells to which the piece that is held at a cell can be taken.
   * @param {Place} place
   */
  targetsOf(place) {
    return this.lifting(place).flatMap((gesture) => {
      if ("cause" in gesture.offer) return [];
      const { landing, isTurn } = courseOf(gesture, place);
      return isTurn && landing ? apartFrom([landing], [place]) : apartFrom(gesture.to ?? [], this.pieceAt(place));
    });
  }

  /**
   * The moves that take the piece which is held at one cell to another: those that bring that very cell there, or else
   * those whose `to` has it.
   * @type {(place: Place, drop: Place) => Offer[]}
   */
  dropped(place, drop) {
    const courses = this.lifting(place).map((gesture) => ({ gesture, ...courseOf(gesture, place) }));
    const exact = courses.filter(({ landing }) => landing && isAmong(drop, [landing]));
    const isOnItself = isAmong(drop, this.pieceAt(place));
    const near = courses.filter(({ gesture, isTurn }) => !isTurn && !isOnItself && isAmong(drop, gesture.to ?? []));
    return preferred((exact.length > 0 ? exact : near).map(({ gesture }) => gesture));
  }
}
