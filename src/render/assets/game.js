// The game: shows a level, and does what the player asks.

/* global Session, Guide, Gestures, Hand, Painter, ARROWS, recall, remember, storedRecord, decoded, unlessFailed */
/* global element, within, button, prose, counted, ease, equal, migrate, showMoves, movesWithKey */
/* exported Game, startGame */
"use strict";

/**
 * @typedef {object} GameData
 * @property {string | null} about
 * @property {string | null} goal What stands in for the file's own.
 * @property {string | null} after The moves that were made before the start.
 * @property {{program: Program, levels: Level[]} | null} former The same levels in an earlier release.
 * @property {string | null} credit
 * @property {[string, string][]} meanings
 * @property {boolean} countsMoves
 * @property {Program} program
 * @property {Level[]} levels
 * @property {Terms} [terms] Only in a game or a puzzle with chance.
 */

/** The most pictures, and milliseconds, that are spent on seeing what a level's signs do. */
const SAMPLE = { pictures: 150, time: 120, walk: 15 };
/** @type {Record<string, string>} */
const SCORES = { "min-sum": "Cost", "max-sum": "Score", "min-max": "Dearest move", "max-min": "Cheapest move" };

/**
 * The pictures of the game so far and of some walks at random, which are the same on every visit.
 * @param {Session} session
 */
function samplePictures({ rules, starts, states }) {
  const pictures = [starts[0], ...states.slice(-SAMPLE.walk)].map((state) => rules.picture(state));
  const began = performance.now();
  let [state, seed] = [starts[0], 1];
  for (let made = 1; made < SAMPLE.pictures && (made < 4 || performance.now() - began < SAMPLE.time); made++) {
    const steps = made % SAMPLE.walk === 0 ? [] : (unlessFailed(() => rules.steps(state)) ?? []);
    seed = (seed * 48271) % 2147483647;
    state = steps[seed % steps.length]?.state ?? starts[seed % starts.length];
    unlessFailed(() => pictures.push(rules.picture(state)));
  }
  return pictures;
}

/**
 * Why a move is refused in plain words, and the rule as the file has it if the author gave no words.
 * @type {(cause: Cause) => [string, string | null]}
 */
function refusalOf({ kind, text, words }) {
  if (kind === "words") return [text, null];
  if (kind === "always") return [`That would break the rule “${text.replaceAll("_", " ")}”.`, null];
  return [words ?? "That move is not allowed here.", `${text}.`];
}

class Game {
  /** @param {GameData} data */
  constructor(data) {
    this.data = data;
    this.memory = `page ${data.levels[0].identity} ${data.levels.length}`;
    const kept = recall(this.memory);
    /** From 0. */
    this.number = Number.isInteger(kept) && data.levels[kept] ? Number(kept) : 0;
    this.session = this.sessionOf(data.levels[this.number]);
    /** @type {Offer[]} */
    this.offers = [];
    this.isSolved = false;
    /** @type {Picture[]} What the painter has learnt from. */
    this.sample = [];
    this.painter = new Painter([], new Map(), []);
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** @type {Gestures | null} Those of the present state, once the board has been touched. */
    this.knownGestures = null;
    this.hand = new Hand(within(document, ".picture"), this);
    /** @type {Set<string>} Every key that a move has had. None of them works the page, even once play is over. */
    this.puzzleKeys = new Set();
    /** @type {Guide | null} */
    this.guide = null;
  }

  /** @type {(level: Level) => Session} */
  sessionOf(level) {
    return new Session(this.data.program, level);
  }

  /** @param {number} number */
  open(number) {
    const level = this.data.levels[number];
    if (!level) return;
    if (number !== this.number) this.session = this.sessionOf(level);
    [this.number, this.sample, this.picture, this.guide] = [number, [], undefined, null];
    remember(this.memory, number);
    const count = this.data.levels.length;
    within(document, ".level-name").textContent = count > 1 ? `Level ${number + 1} of ${count}` : "";
    const facts = level.inputs.map(([name, value, about]) =>
      element("li", "", element("b", "", `${name} = ${value}`), ...prose(about ? `, ${about}` : "")),
    );
    within(document, ".facts").replaceChildren(...facts);
    const options = this.session.starts.map((_, start) => new Option(`Start ${start + 1}`));
    within(document, ".starts").replaceChildren(...options);
    within(document, ".starts").hidden = options.length < 2;
    within(document, ".hint").hidden = !this.data.program.goal;
    this.show();
  }

  /** Shows what other tabs have stored: the records of all levels, and the moves of this one. */
  catchUp() {
    if (this.session.load()) this.show();
    else this.showLevels();
  }

  /** Where moves earn, a player at a goal may go on. */
  get isOver() {
    return this.isSolved && this.data.program.objective !== "max-sum";
  }

  show() {
    const { session } = this;
    [this.offers, this.isSolved] = [[], false];
    this.reportingFailure(() => {
      this.paint();
      this.isSolved = session.rules.isGoal(session.state);
      if (this.isSolved) session.win();
      if (!this.isOver) this.offers = session.rules.tried(session.state, true);
      const isStuck = !this.offers.some((offer) => "state" in offer);
      if (this.isSolved) this.say("won", this.praise());
      else this.say("", isStuck ? "No move is left. Undo, or restart." : "");
    });
    this.showControls();
  }

  /**
   * Does some work with the rules, and tells the player if one of them fails.
   * @param {() => void} work
   */
  reportingFailure(work) {
    try {
      work();
    } catch (error) {
      this.say("refusal", `The puzzle's rules fail here: ${error instanceof Error ? error.message : error}.`);
    }
  }

  showControls() {
    const hadFocus = within(document, ".controls").contains(document.activeElement);
    const next = within(document, ".next");
    this.knownGestures = null;
    this.hand.release();
    const keys = this.offers.map(({ key, name }) => key ?? name).filter((key) => key.length === 1);
    keys.forEach((key) => this.puzzleKeys.add(key.toLowerCase()));
    this.showKeys();
    next.hidden = !this.isSolved || this.number + 1 === this.data.levels.length;
    this.showOffers();
    this.showScore();
    this.showLevels();
    if (this.isOver && !next.hidden) next.focus({ preventScroll: true });
    else if (this.isOver && hadFocus) within(document, ".restart").focus({ preventScroll: true });
  }

  paint() {
    const picture = this.session.rules.picture(this.session.state);
    if (this.sample.length === 0 || !this.painter.knows(picture)) {
      this.sample = [...(this.sample.length > 0 ? this.sample : samplePictures(this.session)), picture];
      this.painter = new Painter(this.sample, new Map(this.data.meanings), this.session.level.legend);
      this.painter.explain(within(document, ".signs"));
    }
    this.painter.draw(within(document, ".picture"), picture, picture, this.picture);
    this.picture = picture;
  }

  get gestures() {
    const looks = this.painter.panels[0]?.looks ?? new Map();
    return (this.knownGestures ??= new Gestures(this.offers, this.picture ?? [], this.session.rules, looks));
  }

  showOffers(offers = this.offers) {
    showMoves(offers, (offer) => this.choose(offer));
  }

  /** Lists the keys of the page that no move has taken. */
  showKeys() {
    const keys = [["Backspace", "undoes"], ["R", "restarts"], ["H", "hints"]];
    if (!this.puzzleKeys.has("z")) keys[0][0] = "Z";
    const free = keys.filter(([key]) => !this.puzzleKeys.has(key.toLowerCase()));
    within(document, ".keys").replaceChildren(...free.flatMap(([key, use]) => [element("kbd", "", key), ` ${use}. `]));
  }

  showScore() {
    const { session, data } = this;
    const { solution } = session.level;
    const measure = data.countsMoves ? "Moves" : SCORES[data.program.objective];
    within(document, ".count").textContent = `${measure}: ${session.score}`;
    within(document, ".best").textContent = solution && `${solution.isBest ? "Best" : "Best known"}: ${solution.score}`;
    within(document, ".undo").ariaDisabled = String(!session.canUndo);
    within(document, ".restart").ariaDisabled = String(session.steps.length === 0);
    /** @type {HTMLSelectElement} */ (within(document, ".starts")).selectedIndex = session.progress.start;
  }

  showLevels() {
    [...within(document, ".levels").children].forEach((made, number) => {
      const { identity, solution } = this.data.levels[number];
      const record = number === this.number ? this.session.progress.record : storedRecord(identity);
      const isBest = Boolean(record && solution && !this.session.isBetter(decoded(solution.score), Number(record)));
      made.className = isBest ? "solved perfect" : record ? "solved" : "";
      made.ariaLabel = `Level ${number + 1}${isBest ? ", solved in the best way" : record ? ", solved" : ""}`;
      made.ariaCurrent = String(number === this.number);
    });
  }

  praise() {
    const { session, data } = this;
    const { solution } = session.level;
    const measure = data.countsMoves ? "" : ` ${SCORES[data.program.objective]}: ${session.score}.`;
    const solved = `Solved in ${counted(session.steps.length, "move")}.${measure}`;
    const isDone = data.levels.length > 1 && data.levels.every(({ identity }) => storedRecord(identity));
    const ending = isDone && this.number + 1 === data.levels.length ? " You have solved every level." : "";
    if (!solution) return solved + ending;
    const best = decoded(solution.score);
    if (session.isBetter(best, session.score)) {
      return `${solved} It can be done ${data.countsMoves ? "in" : "with"} ${best}.${ending}`;
    }
    return `${solved} ${solution.isBest ? "That is the best there is!" : "No better way is known!"}${ending}`;
  }

  /**
   * @param {string} tone
   * @param {string} text
   * @param {string[]} details
   */
  say(tone, text, details = []) {
    const message = within(document, ".message");
    message.className = `message ${tone}`;
    const lines = details.map((line) => element("p", line[0] === " " ? "drawn" : "detail", ...prose(line)));
    message.replaceChildren(element("p", "", ...prose(text)), ...lines);
  }

  /**
   * Says why nothing has moved. The rule behind that is shown only if the player asks.
   * @type {(text: string, rule?: string | null) => void}
   */
  decline(text, rule) {
    // Once play is over, the result stays in view.
    if (this.offers.length === 0) return;
    this.say("refusal", text);
    const details = element("details", "", element("summary", "", "Show the rule"), ...prose(rule ?? ""));
    if (rule) within(document, ".message").append(details);
    ease(within(document, ".message"), { opacity: 0.2 });
  }

  /**
   * Makes the move that a gesture stands for. If it stands for several, only their buttons are left.
   * @param {Offer[]} offers
   */
  chooseAmong(offers) {
    if (offers.length === 1) return this.choose(offers[0]);
    this.say("", "Several moves do that, so choose one by its button.");
    this.showOffers(offers);
    return within(document, ".moves").append(button(() => this.show(), "None of these"));
  }

  /** @param {Offer} offer */
  choose(offer) {
    if ("cause" in offer) return this.decline(...refusalOf(offer.cause));
    // In a game, such a move still passes the turn.
    if (!this.data.terms && equal(offer.state, this.session.state)) {
      return this.decline("That changes nothing, so it is not counted.");
    }
    /** @type {HTMLInputElement} */ (within(document, ".filter")).value = "";
    this.session.make(offer, this.offers.filter((other) => "state" in other).indexOf(offer));
    return this.show();
  }

  /**
   * Says whether a move has this key.
   * @param {string} key
   */
  press(key) {
    const moves = movesWithKey(this.offers, key);
    if (moves.length === 1) this.choose(moves[0]);
    if (moves.length > 1) this.say("", "Several moves have that key, so choose one by its button.");
    return moves.length > 0;
  }

  undo() {
    this.session.undo();
    this.show();
  }

  /** @param {number} [start] */
  restart(start) {
    this.session.restart(start);
    this.picture = undefined;
    this.show();
  }

  next() {
    if (this.isSolved) this.open(this.number + 1);
  }

  async hint() {
    const { offers } = this;
    if (this.isOver || !this.data.program.goal) return;
    this.say("", "Thinking…");
    this.guide ??= new Guide(this.session);
    const { text, details } = await this.guide.hint(() => offers === this.offers);
    if (offers === this.offers) this.say("hinted", text, details);
  }

  /**
   * A puzzle's own keys come before those of the page.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const { key, target } = event;
    if (event.altKey || target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return;
    const isCommand = event.ctrlKey || event.metaKey;
    const name = key.startsWith("Arrow") ? key.slice("Arrow".length).toLowerCase() : key;
    const spellings = [...name].length === 1 ? [name, name.toLowerCase(), name.toUpperCase()] : [name];
    /** @type {Record<string, () => void>} */
    const actions = {
      z: () => this.undo(),
      backspace: () => this.undo(),
      r: () => this.restart(),
      h: () => this.hint(),
      n: () => this.next(),
    };
    const isFree = isCommand ? key === "z" : !this.puzzleKeys.has(key.toLowerCase());
    const action = isFree ? actions[key.toLowerCase()] : undefined;
    const isMove = !isCommand && spellings.some((spelling) => this.press(spelling));
    if (!isMove) action?.();
    if (isMove || action || (this.isOver && !isCommand && ARROWS.includes(name))) event.preventDefault();
  }
}

/**
 * Sets up the page. `render/game.rs` ends the script with a call of this.
 * @param {(data: GameData) => Game} create
 */
function startGame(create) {
  const data = /** @type {GameData} */ (JSON.parse(within(document, "#data").textContent ?? ""));
  migrate(data);
  const game = create(data);
  within(document, ".about").append(...prose(data.about ?? ""));
  if (data.goal) within(document, ".goal").append("Here the goal is another: ", element("code", "", data.goal));
  within(document, ".after").textContent = data.after && `Play begins after these moves: ${data.after}`;
  within(document, ".credit").textContent = data.credit && `Source: ${data.credit}`;
  const levels = data.levels.map((_, number) => button(() => game.open(number), String(number + 1)));
  within(document, ".levels").append(...levels);
  within(document, ".levels").hidden = levels.length < 2;

  /** @type {(selector: string, type: string, action: () => void) => void} */
  const on = (selector, type, action) => within(document, selector).addEventListener(type, action);
  on(".undo", "click", () => game.undo());
  on(".restart", "click", () => game.restart());
  on(".hint", "click", () => game.hint());
  within(document, ".next").addEventListener("click", (event) => {
    game.next();
    if (event.detail > 0) game.hand.ignoreSecondTap(event);
  });
  on(".filter", "input", () => game.showOffers());
  const starts = /** @type {HTMLSelectElement} */ (within(document, ".starts"));
  on(".starts", "change", () => game.restart(starts.selectedIndex));
  ARROWS.forEach((arrow) => on(`.pad .${arrow}`, "click", () => game.press(arrow)));
  document.addEventListener("keydown", (event) => game.onKey(event));
  window.addEventListener("storage", () => game.catchUp());
  // A page that the browser has frozen for its Back button gets no storage events.
  window.addEventListener("pageshow", (event) => event.persisted && game.catchUp());
  game.open(game.number);
  return game;
}
