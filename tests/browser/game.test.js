import assert from "node:assert/strict";
import { copyFileSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { PHONE, POTS, drag, openFile, openPage, openTab, pageFile, puzzle, run, texts, top, until } from "./support.js";

const open = (t, args, options) => openPage(t, ["play", ...args], { reducedMotion: "reduce", ...options });
const board = (page) => page.getAttribute(".board", "aria-label");
const message = (page) => page.textContent(".message > :first-child");
const standing = async (page) => (await texts(page, ".status > *")).join(" | ");
const move = (page, name) =>
  page.getByRole("button", { name, exact: true }).or(page.locator(`[data-move=${JSON.stringify(name)}]`)).click();
const cell = (page, row, column) => page.locator(`[data-place="0 ${row} ${column}"]`);

const TWO_LEVELS = ["sokoban", "--input", "######\n#@ $.#\n######\n\n#######\n#.$  @#\n#######"];

async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

/** The records that the browser keeps, of any level. */
const records = (page) =>
  page.evaluate(() => Object.values(localStorage).flatMap((kept) => JSON.parse(kept).record ?? []));

async function hint(page) {
  await page.click(".hint");
  await page.waitForSelector(".message.hinted");
  return message(page);
}

async function swipe(page, from, [right, down]) {
  const { x, y, width, height } = await from.boundingBox();
  const start = { x: x + width / 2, y: y + height / 2 };
  await drag(page, start, { x: start.x + right, y: start.y + down });
}

test("two levels are played by the keyboard alone", async (t) => {
  const page = await open(t, TWO_LEVELS);
  assert.equal(await standing(page), "Level 1 of 2 | Moves: 0 | Best: 2");
  await press(page, "ArrowUp");
  assert.equal(await message(page), "A wall is in the way.");
  await press(page, "ArrowRight z");
  assert.equal(await board(page), "######\n#@ $.#\n######");
  await press(page, "ArrowRight ArrowRight");
  assert.equal(await message(page), "Solved in 2 moves. That is the best there is!");
  await press(page, "Enter ArrowLeft r");
  assert.equal(await standing(page), "Level 2 of 2 | Moves: 0 | Best: 3");
  await press(page, "ArrowLeft ArrowRight ArrowLeft ArrowLeft ArrowLeft");
  assert.equal(await message(page), "Solved in 5 moves. It can be done in 3. You have solved every level.");
  assert.deepEqual(await texts(page, ".levels .perfect"), ["1"]);
});

test("buttons are reached with Tab, and keep the focus", async (t) => {
  const page = await open(t, POTS);
  await press(page, "Tab Tab Enter Tab Tab Tab Tab Space");
  assert.deepEqual((await texts(page, ".amount")).map((text) => parseInt(text)), [3, 2]);
});

test("progress survives a reload, and a restart can be undone", async (t) => {
  const page = await open(t, TWO_LEVELS);
  await press(page, "ArrowRight ArrowRight Enter ArrowLeft");
  await page.reload();
  assert.equal(await standing(page), "Level 2 of 2 | Moves: 1 | Best: 3");
  assert.deepEqual(await texts(page, ".levels .solved"), ["1"]);
  await press(page, "r ArrowLeft z z");
  assert.equal(await board(page), "#######\n#.$ @ #\n#######");
});

test("a tab shows the moves and the records that another tab makes", async (t) => {
  const first = await open(t, TWO_LEVELS);
  const second = await openTab(t, first.context(), first.url());
  await press(first, "ArrowRight");
  await second.waitForSelector(".count:text('Moves: 1')");
  await second.click(".levels > :nth-child(2)");
  await press(first, "ArrowRight");
  await second.waitForSelector(".levels .perfect:text('1')");
  assert.equal(await standing(second), "Level 2 of 2 | Moves: 0 | Best: 3");
});

test("a tab that has missed a record does not erase it", async (t) => {
  const first = await open(t, TWO_LEVELS);
  const second = await openTab(t, first.context(), first.url());
  for (const page of [first, second]) {
    await page.addInitScript(() => window.addEventListener("storage", (event) => event.stopImmediatePropagation()));
    await page.reload();
  }
  await press(first, "ArrowRight ArrowRight r");
  await until(second, () => Object.values(localStorage).some((kept) => kept.includes('[],"record":"2"')));
  // A move, a worse solution, and a restart that is undone.
  for (const keys of ["ArrowRight", "ArrowLeft ArrowRight ArrowRight", "r z"]) {
    await press(second, keys);
    assert.deepEqual(await records(second), ["2"]);
  }
  assert.equal(await message(second), "Solved in 4 moves. It can be done in 2.");
});

test("a record is kept though the moves beside it are damaged", async (t) => {
  const page = await open(t, TWO_LEVELS);
  await press(page, "ArrowRight ArrowRight");
  await page.evaluate(() => {
    for (const [key, kept] of Object.entries(localStorage)) localStorage.setItem(key, kept.replace("[", "[9,"));
  });
  await page.reload();
  await press(page, "ArrowRight");
  assert.deepEqual([await standing(page), await records(page)], ["Level 1 of 2 | Moves: 1 | Best: 2", ["2"]]);
});

test("what a page of release 0.2 has stored is loaded whole", async (t) => {
  const [file, released] = [pageFile(), join(top, "tests/released/documents")];
  copyFileSync(join(released, "game.html"), file);
  const page = await openFile(t, file, { reducedMotion: "reduce" });
  await press(page, "ArrowRight ArrowRight Enter ArrowRight ArrowRight");
  run(["play", join(released, "words.toml"), "--input", "2\n3", "-o", file]);
  await page.reload();
  assert.ok(await page.evaluate("typeof storedRecord === 'function'"), "this is still the old page");
  assert.equal(await standing(page), "Level 2 of 2 | Moves: 2 | Best: 3");
  assert.deepEqual([await texts(page, ".levels .perfect"), await records(page)], [["1"], ["2"]]);
});

test("a shipped puzzle that has been reworded takes over its old record and moves", async (t) => {
  // In release 0.2 the first push to the right was no move, so the choices were numbered otherwise.
  const [file, level] = [pageFile(), ["--input", "######\n#    #\n# @$ #\n#  . #\n######"]];
  run(["play", "src/cli/play/release-0.2/sokoban.toml", ...level, "-o", file]);
  const page = await openFile(t, file, { reducedMotion: "reduce" });
  await press(page, "ArrowUp ArrowRight ArrowDown r ArrowDown");
  const before = await board(page);
  run(["play", "sokoban", ...level, "-o", file]);
  await page.reload();
  assert.deepEqual([await board(page), await page.evaluate("game.session.progress.record")], [before, "3"]);
});

test("a puzzle's keys come before the page's, and a move that changes nothing is not counted", async (t) => {
  const cube = await open(t, ["rubik", "--input", "R U"]);
  await press(cube, "U Shift+R r");
  assert.deepEqual([await message(cube), await cube.textContent(".keys")], [
    "Solved in 2 moves. That is the best there is!",
    "Z undoes. H hints. ",
  ]);
  const pots = await open(t, POTS);
  await move(pots, "DROP(1)");
  assert.deepEqual([await message(pots), await pots.textContent(".count"), await texts(pots, "figcaption")], [
    "That changes nothing, so it is not counted.",
    "Moves: 0",
    ["pot 1the litres in the first pot", "pot 2the litres in the second pot"],
  ]);
});

test("what is kept in the browser may be damaged, or refused", async (t) => {
  const page = await open(t, TWO_LEVELS);
  await press(page, "ArrowRight");
  for (const junk of ["{", "7", '{"start":0,"choices":[9],"record":"x"}', '{"start":4,"choices":[],"record":null}']) {
    await page.evaluate((junk) => Object.keys(localStorage).forEach((key) => localStorage.setItem(key, junk)), junk);
    await page.reload();
    assert.equal(await standing(page), "Level 1 of 2 | Moves: 0 | Best: 2");
  }
  await page.addInitScript(() => Object.defineProperty(window, "localStorage", { get: () => JSON.parse("") }));
  await page.reload();
  await press(page, "ArrowRight ArrowRight");
  assert.match(await message(page), /^Solved in 2 moves/);
});

test("a phone takes swipes, taps and drags", async (t) => {
  const sokoban = await open(t, TWO_LEVELS, PHONE);
  await swipe(sokoban, cell(sokoban, 1, 1), [60, 10]);
  await sokoban.tap(".pad .right");
  assert.match(await message(sokoban), /^Solved in 2 moves/);

  const cars = await open(t, ["rush-hour", "--input", "ooBooo ooBooo AABooo oooooo oooooo oooooo"], PHONE);
  await swipe(cars, cell(cars, 1, 2), [0, 4 * (await cell(cars, 0, 0).boundingBox()).height]);
  await cell(cars, 2, 0).tap();
  await cell(cars, 2, 5).tap();
  assert.equal(await board(cars), "......\n......\n....AA\n..B...\n..B...\n..B...");
});

test("nothing is spoilt until a hint is asked for, and hints work off the known way", async (t) => {
  assert.doesNotMatch(run(["play", "sokoban", "-o", "-"]), new RegExp(run(["sokoban"]).trim()));
  const page = await open(t, POTS);
  assert.equal(await message(page), "");
  assert.equal(await hint(page), "Try FILL(2). A best way from here has 6 moves.");
  for (const name of ["FILL(1)", "POUR(1,2)", "FILL(1)"]) await move(page, name);
  const { moves } = JSON.parse(run([...POTS, "--after", "FILL(1) POUR(1,2) FILL(1)", "--json"]));
  assert.equal(await hint(page), `Try ${moves[0]}. A best way from here has ${moves.length} moves.`);
});

test("a hint says when the game is lost, or was never to be won", async (t) => {
  const file = puzzle(`state.n = { type = "0..5", start = 0 }
    move = [{ name = "+{k}", for = "k in [2, 3]", do = "n += k" }]
    goal.when = "n == 4"`);
  const page = await open(t, [file]);
  await move(page, "+3");
  assert.match(await hint(page), /^The goal cannot be reached from here. Undo 1 move /);
  const balls = await open(t, ["balls"]);
  assert.deepEqual([await standing(balls), await hint(balls)], [" | Moves: 0 | ", "The goal cannot be reached."]);
});

test("each kind of refusal says why", async (t) => {
  const file = puzzle(`state.n = { type = "0..9", start = 0, about = "the step" }
    always.never_on_three = "n != 3"
    move = [
      { name = "back", do = "n -= 1" },
      { name = "leap", do = "n += 3" },
      { name = "halve", when = "n > 0", do = "n /= 2" },
      { name = "double", key = "d", do = "require n > 0 else 'Twice {n} is {n}.'; n *= 2" },
    ]`);
  const [page, said] = [await open(t, [file]), []];
  for (const name of ["back", "leap", "halve"]) {
    await move(page, name);
    said.push((await texts(page, ".message p")).join(" "));
  }
  assert.doesNotMatch(await page.innerText(".message"), /n > 0/);
  await page.click(".message summary");
  assert.match(await page.innerText(".message"), /n > 0 does not hold/);
  await press(page, "d");
  assert.deepEqual([...said, await message(page)], [
    "That would take “n” below 0.",
    "That would break the rule “never on three”.",
    "That move is not allowed here.",
    "Twice 0 is 0.",
  ]);
});

test("costs, several starts and a rule that fails", async (t) => {
  const file = puzzle(`state.n = { type = "0..9", start = 0 }
    start = { for = "k in [0, 5]", do = "n = k" }
    move = [{ name = "add {k}", for = "k in 1..2", do = "n += k + 0 / (n - 2)", cost = "3 * k - 2" }]
    goal.when = "n == 7"
    output.draw = "n"`);
  const page = await open(t, [file, "--max-states", "1"]);
  await move(page, "add 2");
  assert.equal(await message(page), "The puzzle's rules fail here: division by zero.");
  await page.selectOption(".starts", "Start 2");
  await move(page, "add 2");
  assert.equal(await message(page), "Solved in 1 move. Cost: 4.");
});

test("no pattern hangs a page", async (t) => {
  // Only the state after a move has a long text, so the page is the first to search it.
  const counting = (letter, pattern) => puzzle(`state.n = { type = "0..1", start = 0 }
    move = [{ name = "grow", do = "n = 1" }]
    output.draw = "text(len(matches([${letter} for i in 0..<300000 * n], '${pattern}')))"`);
  const quadratic = await open(t, [counting("'A'", ".*[^A-Z]|[A-Z]")]);
  await move(quadratic, "grow");
  assert.equal(await board(quadratic), "300000");
  const exponential = await open(t, [counting("'a'", "(a*)*b")]);
  await move(exponential, "grow");
  assert.deepEqual([await board(exponential), await message(exponential)], ["0", ""]);
  const huge = await open(t, [counting("'a'", "a{30000}b")]);
  await move(huge, "grow");
  assert.equal(await message(huge), "The puzzle's rules fail here: a loop goes on for too long.");
});

test("the cube is played, and hints lead back from a wrong turn", async (t) => {
  const page = await open(t, ["rubik", "--input", "R U F' D2"]);
  await move(page, "L");
  for (let turns = 0; turns < 5; turns++) await move(page, (await hint(page)).match(/^Try ([^\s.]+)/)[1]);
  assert.equal(await message(page), "Solved in 6 moves. It can be done in 4.");
});

test("a board of 16 by 16 is played by taps, and by the box that finds a move", async (t) => {
  const lit = [[0, 0], [0, 1], [1, 0], [7, 9], [6, 9], [8, 9], [7, 8], [7, 10]].map(String);
  const cells = Array.from({ length: 256 }, (_, at) => Number(lit.includes(`${at >> 4},${at & 15}`)));
  const page = await open(t, ["lights", "--input", `16 ${cells.join(" ")}`, "--timeout", "2"], PHONE);
  await cell(page, 0, 0).tap();
  await page.fill(".filter", "(7,9)");
  await press(page, "Enter");
  assert.match(await message(page), /^Solved in 2 moves/);
});

test("an author's text stays text", async (t) => {
  const page = await open(t, ["tests/browser/awkward.toml"]);
  assert.match(await page.textContent("h1"), /^<\/script><script>alert\(1\)<\/script>/);
  assert.match(await hint(page), /^Try <\/script>"\\&lt;/);
  await page.click(".moves button");
  assert.equal(await page.locator("img, i, main script, main b").count(), 0);
});

for (const name of readdirSync(join(top, "puzzles/classic"))) {
  test(`${name} can be played on a phone`, async (t) => {
    const page = await open(t, [`puzzles/classic/${name}`, "--max-states", "2000", "--timeout", "2"], PHONE);
    await page.locator(".controls button:not(.refused):visible").first().tap();
    assert.notEqual(await page.getAttribute(".undo", "aria-disabled"), "true", await message(page));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
    const words = "game.offers.flatMap(({ cause }) => (['when', 'require'].includes(cause?.kind) ? cause.text : []))";
    assert.deepEqual(await page.evaluate(words), [], "every rule has its words");
    const hasKeys = /^(key|name) = "\{d\}"/m.test(readFileSync(join(top, "puzzles/classic", name), "utf8"));
    assert.equal(await page.isVisible(".pad"), hasKeys);
  });
}
