// The page of a game, or of a puzzle with chance. It adds the sides, the dice and the machine's turns to `Game`.

/* global Game, MatchSession, labelOf, element, within, counted */
/* exported Match */
"use strict";

/** How long a position is shown before the machine moves, in milliseconds, unless motion is to be reduced. */
const REPLY_PAUSE = 450;
/** The most moves that are recounted under the board. */
const RECOUNTED = 8;

class Match extends Game {
  /** @param {GameData} data */
  constructor(data) {
    super(data);
    this.timer = 0;
    this.terms.seed ??= String(Math.floor(Math.random() * 1e6));
    within(document, ".status").after(element("p", "strength faint"));
    if (this.terms.players) this.offerSides(this.terms.players);
    if (data.program.valued?.chances.some(Boolean) && !this.terms.isWorstCase) this.offerSeed();
  }

  get terms() {
    return /** @type {Terms} */ (this.data.terms);
  }

  get played() {
    return /** @type {MatchSession} */ (this.session);
  }

  /** @param {Level} level */
  sessionOf(level) {
    return new MatchSession(this.data.program, level, this.terms);
  }

  /** @param {string[]} players */
  offerSides(players) {
    const options = players.map((label) => new Option(label));
    const sides = /** @type {HTMLSelectElement} */ (element("select", "side", ...options));
    sides.addEventListener("change", () => {
      this.terms.side = sides.selectedIndex;
      this.restart();
    });
    within(document, ".tools").append(element("label", "", "You play ", sides));
  }

  offerSeed() {
    const seed = /** @type {HTMLInputElement} */ (element("input", "seed"));
    [seed.inputMode, seed.value] = ["numeric", String(this.terms.seed)];
    seed.addEventListener("change", () => {
      seed.value = this.terms.seed = seed.value.replace(/[^0-9]/g, "") || "0";
      this.restart();
    });
    within(document, ".tools").append(element("label", "", "Seed of the dice ", seed));
  }

  show() {
    const { played } = this;
    clearTimeout(this.timer);
    [this.offers, this.isSolved] = [[], false];
    this.reportingFailure(() => {
      this.paint();
      const offers = played.rules.tried(played.state, true);
      this.isSolved = !offers.some((offer) => "state" in offer);
      if (this.isSolved) {
        const [tone, text] = this.result();
        this.say(tone, text, this.recount());
      } else if (played.mover === played.side) {
        this.offers = offers;
        this.say("", "Your move.", this.recount());
      } else {
        this.say("", "The machine is thinking…", this.recount());
        const pause = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : REPLY_PAUSE;
        this.timer = setTimeout(() => this.reportingFailure(() => this.reply()), pause);
      }
    });
    this.showControls();
  }

  reply() {
    const { choice, place } = this.played.bestChoice();
    this.played.make(choice, place);
    this.show();
  }

  /** The player's last move and the machine's since, each with its outcome and its points. */
  recount() {
    const { steps, movers, side, lastOwnMove } = this.played;
    const from = Math.max(0, lastOwnMove, steps.length - RECOUNTED);
    return steps.slice(from).map((step, index) => {
      const mover = movers[from + index] === side ? "You" : "The machine";
      const amount = this.terms.isForPoints ? labelOf(step).amount : 0;
      return `${mover}: ${step.name}${amount ? ` (${amount > 0 ? "+" : ""}${amount})` : ""}`;
    });
  }

  /** Each player's points, with those for the end of play once it has come. */
  get totals() {
    const { totals, mover, rules, state } = this.played;
    if (this.isSolved && this.terms.players) totals[mover] += rules.endingOf(state);
    return totals;
  }

  /** The tone and the text of the message at the end of play. */
  result() {
    const { rules, state, steps, side } = this.played;
    if (!this.terms.players) {
      if (!rules.isGoal(state)) return ["over", "No move is left, so play is over."];
      return ["won", `You have reached the goal in ${counted(steps.length, "move")}.`];
    }
    const margin = this.totals[side] - this.totals[1 - side];
    const by = this.terms.isForPoints ? ` by ${counted(Math.abs(margin), "point")}` : "";
    if (margin === 0) return ["over", "The game is a draw."];
    return margin > 0 ? ["won", `You have won${by}.`] : ["over", `The machine has won${by}.`];
  }

  /** Whether the page plays perfectly, and what it does if not. */
  strength() {
    const [{ players, isWorstCase }, why] = [this.terms, this.played.match.whyImperfect];
    if (!why) return players ? "The machine plays perfectly." : isWorstCase ? "Each move gets its worst outcome." : "";
    if (players) return `The machine does not play perfectly here, as ${why}. It only looks a few moves ahead.`;
    return `This page does not know the best moves, as ${why}.${isWorstCase ? " Dice pick the outcomes." : ""}`;
  }

  showScore() {
    const [{ steps, side, canUndo }, { isForPoints, totalName }, { totals }] = [this.played, this.terms, this];
    const points = isForPoints ? `Points: you ${totals[side]}, the machine ${totals[1 - side]}` : "";
    within(document, ".count").textContent = `Moves: ${steps.length}`;
    within(document, ".best").textContent = totalName ? `${totalName}: ${totals[0]}` : points;
    within(document, ".strength").textContent = this.strength();
    within(document, ".undo").ariaDisabled = String(!canUndo);
    within(document, ".restart").ariaDisabled = String(steps.length === 0);
    if (this.terms.players) /** @type {HTMLSelectElement} */ (within(document, ".side")).selectedIndex = side;
  }

  async hint() {
    if (this.offers.length === 0) return;
    this.reportingFailure(() => {
      const { advice } = this.played;
      if (advice?.best === null) return this.say("hinted", "The goal cannot be made certain from here.");
      if (!advice && !this.terms.players) return this.say("hinted", "This page has no hints.");
      const worth = advice ? `${this.terms.outlook} ${advice.value}.` : "That is only a guess.";
      return this.say("hinted", `Try ${this.played.bestChoice().choice.name}. ${worth}`);
    });
  }
}
