// The law of gestures, on seeded random drags: a drag moves the piece that was picked up to where it was dropped, or it
// moves nothing and says why. What counts as "there" is judged from the pictures alone.
/* global game */
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { PHONE, centreOf, drag, openPage, puzzle, top } from "./support.js";

const DRAGS = 24;
const open = (t, args) =>
  openPage(t, ["play", ...args, "--max-states", "200", "--timeout", "2"], { ...PHONE, reducedMotion: "reduce" });
const message = (page) => page.textContent(".message > :first-child");
const cellsIn = (page) => page.evaluate("game.picture[0].rows.map((_, r) => cellsOf(game.picture[0])[r])");
const played = (page) => page.evaluate("game.session.steps.map(({ name }) => name)");
const pull = async (page, from, to) => drag(page, await centreOf(page, from), await centreOf(page, to));

/** In these games a piece is dropped on a whole peg, tube, pile, jug or bank. Each function names the one at a cell. */
const ZONES = {
  hanoi: ([, column]) => Math.floor(column / 10),
  "ball-sort": ([, column]) => column,
  freecell: ([row, column]) => (row === 0 && column < 4 ? "cells" : `${row === 0} ${column}`),
  jugs: ([row]) => row,
  river: ([, column]) => column > 6,
  bridge: ([, column]) => column > 7,
  missionaries: ([, column]) => column > 8,
};
/** In these a swipe is an arrow key, and the walker goes its way. */
const WALKERS = { maze: "@", sokoban: "@+", robot: "" };
/** The games in which every move is a tap. */
const TAPPED = `burnt-pancake pancake keys lights mu queens valves word-ladder connect-four dots-and-boxes
  fox-in-the-holes noughts-and-crosses fire-game shuffle`.split(/\s+/);

const everyCell = (cells) => cells.flatMap((row, r) => row.map((sign, c) => ({ place: [r, c], sign })));

function assertLaw(name, before, after, from, to) {
  if (name in WALKERS) {
    const walkerIn = (cells) => everyCell(cells).find(({ sign }) => WALKERS[name].includes(sign));
    const [was, now] = [before, after].map(walkerIn);
    const along = (axis) => (now.place[axis] - was.place[axis]) * (to[axis] - from[axis]);
    return assert.ok(!was || along(0) + along(1) > 0);
  }
  const zoneOf = ZONES[name] ?? String;
  const piece = { hanoi: "=", jugs: "~" }[name] ?? before[from[0]][from[1]];
  const count = (cells, place) =>
    everyCell(cells).filter((cell) => cell.sign === piece && zoneOf(cell.place) === zoneOf(place)).length;
  if (name in ZONES) return assert.ok(count(after, to) > count(before, to) && count(after, from) < count(before, from));
  // A box or a keeper is drawn otherwise on a goal.
  return assert.equal(after[to[0]][to[1]].replace("*", "$"), piece.replace("*", "$"));
}

for (const folder of ["classic", "games", "judge"]) {
  for (const file of readdirSync(join(top, "puzzles", folder))) {
    const [name, text] = [file.replace(".toml", ""), readFileSync(join(top, "puzzles", folder, file), "utf8")];
    if (!/^draw =/m.test(text)) continue;
    test(`random drags in ${name} obey the law`, async (t) => {
      const [, example] = folder === "judge" ? text.match(/^input = """\n([^]*?)"""/m) : [];
      const page = await open(t, [name, ...(example ? ["--input", example] : [])]);
      let [seed, moves] = [1, 0];
      const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
      if (name === "jugs") await page.click("[data-move='fill 3']");
      for (let made = 0; made < DRAGS; made++) {
        if (await page.evaluate("game.offers.length === 0")) await page.evaluate("game.restart()");
        const [before, { length }] = [await cellsIn(page), await played(page)];
        const places = everyCell(before).map(({ place }) => place);
        // Every other drag is aimed at a cell that lights up, so that some are sure to move.
        const aims = await page.evaluate(
          (places) => places.flatMap((from) => game.gestures.targetsOf(from).map((to) => [from, to])),
          places,
        );
        const onBoard = aims.filter(([, [r, c]]) => before[r]?.[c] !== undefined);
        const [from, to] = made % 2 === 0 && onBoard.length > 0 ? pick(onBoard) : [pick(places), pick(places)];
        if (String(from) === String(to)) continue;
        await page.evaluate("game.say('', ''), scrollTo(0, 0)");
        const isScroll = await pull(page, from, to);
        if ((await played(page)).length === length) {
          assert.deepEqual(await cellsIn(page), before);
          assert.ok(isScroll || name in WALKERS || (await message(page)) !== "", `${from} to ${to} says nothing`);
        } else {
          assertLaw(name, before, await cellsIn(page), from, to);
          moves += 1;
        }
      }
      assert.equal(moves > 0, !TAPPED.includes(name), `${moves} drags have moved`);
      if (!TAPPED.includes(name)) return;
      await page.evaluate("game.restart(), scrollTo(0, 0)");
      const changes = "({ offer }) => 'state' in offer && !equal(offer.state, game.session.state)";
      const place = await page.evaluate(`game.gestures.all.find(${changes}).from[0]`);
      await page.locator(`[data-place="0 ${place.join(" ")}"]`).tap({ force: true });
      const isAnswered = (await played(page)).length > 0 || (await message(page)).startsWith("Several moves");
      assert.ok(isAnswered, `a tap on ${place} makes no move`);
    });
  }
}

const JAM = ["rush-hour", "--input", "ooBooo ooBooo AABooo oooooo CCoooo oooooo"];

test("a car goes as far as the cell that is held, and a blocked one stays", async (t) => {
  const page = await open(t, JAM);
  await pull(page, [2, 1], [2, 2]);
  assert.deepEqual([await played(page), await message(page)], [[], "Something is in the way."]);
  await pull(page, [4, 0], [4, 3]);
  await pull(page, [0, 2], [3, 2]);
  await pull(page, [2, 0], [1, 0]);
  assert.deepEqual([await played(page), await message(page)], [["C+3", "B+3"], "It cannot go there."]);
});

test("a piece follows the pointer, and its destinations light up", async (t) => {
  const page = await openPage(t, ["play", ...JAM]);
  const [{ x, y }, car] = [await centreOf(page, [4, 1]), page.locator('[data-place="0 4 0"]')];
  const left = (await car.boundingBox()).x;
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 30, y);
  assert.deepEqual([Math.round((await car.boundingBox()).x - left), await page.locator(".target").count()], [30, 4]);
});

test("a disc is dragged by its middle, a ball to the mouth of a tube, and a card onto a card", async (t) => {
  for (const [name, from, to, move] of [
    ["hanoi", [0, 4], [0, 24], "1->3"],
    ["ball-sort", [1, 0], [0, 5], "1->6"],
    ["freecell", [4, 0], [4, 3], "2C to 4"],
    ["rubik", [5, 5], [2, 5], "R"],
    ["cube", [2, 3], [2, 1], "U"],
  ]) {
    const page = await open(t, [name]);
    await pull(page, from, to);
    assert.deepEqual(await played(page), [move]);
  }
});

test("without `from`, only a certain gesture is inferred", async (t) => {
  const file = (move) => puzzle(`state.row = { type = "[5] char('AB.')", start = "'AB...'" }
    move = [{ name = "m{i}", for = "i in 0..2", do = "${move}" }]
    output.draw = "row"`);
  const sliding = await open(t, [file("require row[i + 2] == '.'; row[i], row[i + 2] = '.', row[i]")]);
  await pull(sliding, [0, 1], [0, 4]);
  await pull(sliding, [0, 1], [0, 3]);
  assert.deepEqual(await played(sliding), ["m1"]);
  const turning = await open(t, [file("row = row[i + 1..] ++ row[..i]")]);
  await pull(turning, [0, 0], [0, 4]);
  assert.deepEqual(await played(turning), []);
});

test("a double tap on Next level makes no move", async (t) => {
  const page = await open(t, ["sokoban", "--input", "#####\n#@$.#\n#####\n\n#####\n#   #\n# @$.#\n#   #\n#####"]);
  await page.tap(".pad .right");
  const { x, y, width, height } = await page.locator(".next").boundingBox();
  await page.touchscreen.tap(x + 0.3 * width, y + height / 2);
  await page.touchscreen.tap(x + 0.3 * width, y + height / 2);
  assert.deepEqual([await page.textContent(".level-name"), await played(page)], ["Level 2 of 2", []]);
});
