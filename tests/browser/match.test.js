// The pages of games for two, and of puzzles with chance.
import assert from "node:assert/strict";
import { test } from "node:test";

import { openPage, puzzle, texts, until } from "./support.js";

const open = (t, args) => openPage(t, ["play", ...args], { reducedMotion: "reduce" });

/** The message, once the machine has replied. */
async function message(page) {
  await until(page, () => !document.querySelector(".message").textContent.includes("thinking"));
  return page.textContent(".message > :first-child");
}

async function move(page, name) {
  await page.click(`.moves [data-move="${name}"]`);
  return message(page);
}

/** Runs in the page: plays every line of the player's moves, and gives the messages with which they end. */
async function everyEnding() {
  const text = () => document.querySelector(".message > :first-child").textContent;
  const buttons = () => document.querySelectorAll(".moves button:not(.refused)");
  const endings = new Set();
  async function explore() {
    while (text().includes("thinking")) await new Promise((resolve) => setTimeout(resolve));
    const count = buttons().length;
    if (count === 0) endings.add(text());
    for (let place = 0; place < count; place++) {
      buttons()[place].click();
      await explore();
      document.querySelector(".undo").click();
    }
  }
  await explore();
  return [...endings].sort();
}

test("the page never loses noughts and crosses, from either side", async (t) => {
  const page = await open(t, ["noughts-and-crosses"]);
  assert.equal(await page.textContent(".strength"), "The machine plays perfectly.");
  for (const side of ["X", "O"]) {
    await page.selectOption(".side", side);
    assert.deepEqual(await page.evaluate(everyEnding), ["The game is a draw.", "The machine has won."]);
  }
});

test("a page of Connect Four says that it is not perfect, and still blocks and wins", async (t) => {
  const page = await open(t, ["connect-four", "--input", "516171", "--side", "yellow", "--timeout", "2"]);
  assert.match(await page.textContent(".strength"), /does not play perfectly/);
  assert.equal(await message(page), "The machine has won.");
  const other = await open(t, ["connect-four", "--input", "5161", "--timeout", "2"]);
  await move(other, "7");
  assert.deepEqual(await texts(other, ".message .detail"), ["You: 7", "The machine: 4"]);
});

test("the dice are the same for one seed, and an undo does not roll them again", async (t) => {
  const page = await open(t, ["pig", "--input", "20", "--seed", "7"]);
  async function rolls() {
    const seen = [];
    for (let made = 0, now = "Your move."; made < 5 && now === "Your move."; made++) {
      now = await move(page, "roll");
      seen.push(await texts(page, ".message .detail"));
    }
    return seen;
  }
  const first = await rolls();
  assert.match(first[0][0], /^You: roll: [1-6]$/);
  await page.click(".undo");
  await move(page, "roll");
  assert.deepEqual(await texts(page, ".message .detail"), first.at(-1));
  await page.click(".restart");
  assert.deepEqual(await rolls(), first);
  await page.fill(".seed", "8");
  await page.keyboard.press("Enter");
  assert.notDeepEqual(await rolls(), first);
});

test("points count, a player may move again, and names stay text", async (t) => {
  const file = puzzle(`
    state.left = { type = "0..3", start = 3 }
    move = [{ name = "<b>take</b>", when = "left > 0", do = "left -= 1", points = "left", again = "left == 3" }]
    [game]
    points = "0 - 2"`);
  const page = await open(t, [file]);
  assert.equal(await move(page, "<b>take</b>"), "Your move.");
  assert.equal(await move(page, "<b>take</b>"), "You have won by 2 points.");
  assert.deepEqual(await texts(page, ".message .detail"), ["You: <b>take</b> (+2)", "The machine: <b>take</b> (+1)"]);
});

test("under min-worst, each move gets its worst outcome", async (t) => {
  const file = puzzle(`
    state.left = { type = "0..3", start = 3 }
    move = [{ name = "go", chance = "n in [3, 1, 2]", do = "left = max(0, left - n)" }]
    goal = { when = "left == 0", best = "min-worst" }`);
  const page = await open(t, [file]);
  await move(page, "go");
  assert.deepEqual(await texts(page, ".message .detail"), ["You: go: 1"]);
  await page.click(".hint");
  assert.equal(await message(page), "Try go. With best play, the cost from here on is at most 2.");
});

test("a game's report plays a best line to its end, and has a key of the values", async (t) => {
  const page = await openPage(t, ["report", "nim", "--input", "1 2"]);
  assert.equal(await page.textContent(".verdict"), "The first player wins in 3 moves.");
  assert.deepEqual(await texts(page, ".steps .badge"), ["end"]);
  assert.deepEqual((await texts(page, ".legend .key")).slice(0, 3), ["won", "lost", "play is over"]);
  assert.equal(await page.textContent(".distance"), "The result for the player to move: won in 3 moves.");
  assert.doesNotMatch(await page.locator("main").innerText(), /goal|cost/);
});
