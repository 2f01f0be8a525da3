import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { PHONE, POTS, openPage, puzzle, run, texts, top, until } from "./support.js";

const open = (t, args, options) => openPage(t, ["report", ...args], options);
const amounts = async (page, part) => (await texts(page, `${part} .amount`)).map((text) => parseInt(text));

test("buttons, keys, the slider and the list all move through the solution", async (t) => {
  const page = await open(t, POTS);
  const actions = [
    [() => page.press(".player", "ArrowLeft"), "The start", [0, 0]],
    [() => page.click(".next"), "Move 1: FILL(2)", [0, 5]],
    [() => page.press(".player", "ArrowRight"), "Move 2: POUR(2,1)", [3, 2]],
    [() => page.click(".previous"), "Move 1: FILL(2)", [0, 5]],
    [() => page.fill(".slider", "4"), "Move 4: POUR(2,1)", [2, 0]],
    [() => page.press(".slider", "ArrowRight"), "Move 5: FILL(2)", [2, 5]],
    [() => page.click(".steps >> text=DROP(1)"), "Move 3: DROP(1)", [0, 2]],
    [() => page.press(".player", "End"), "Move 6: POUR(2,1)", [3, 4]],
    [() => page.press(".player", "ArrowRight"), "Move 6: POUR(2,1)", [3, 4]],
    [() => page.press(".player", "Home"), "The start", [0, 0]],
  ];
  for (const [act, caption, litres] of actions) {
    await act();
    assert.deepEqual([await page.textContent(".now"), await amounts(page, ".stage")], [caption, litres]);
  }
});

test("play runs to the end, and can be paused", async (t) => {
  const page = await open(t, POTS);
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.click(".play");
  await page.click(".play");
  await page.clock.runFor(10_000);
  assert.equal(await page.inputValue(".slider"), "1");
  await page.click(".play");
  await page.clock.runFor(10_000);
  assert.deepEqual([await page.inputValue(".slider"), await page.textContent(".play")], ["6", "Play"]);
});

test("pots are as tall as they are large, and as full as they say", async (t) => {
  const page = await open(t, POTS, { reducedMotion: "reduce" });
  await page.press(".player", "End");
  const heights = (selector) => page.locator(selector).evaluateAll((parts) => parts.map((part) => part.clientHeight));
  const all = [...(await heights(".stage .vessel")), ...(await heights(".stage .level"))];
  assert.deepEqual(all.map((height) => Math.round((5 * height) / all[1])), [3, 5, 3, 4]);
});

test("a click on a state shows it and its distance, and its moves lead on", async (t) => {
  const page = await open(t, POTS);
  const inspected = async () => [await amounts(page, ".inspector"), await page.textContent(".distance")];
  await page.locator(".state", { hasText: "a = 1b = 0" }).click();
  assert.deepEqual(await inspected(), [[1, 0], "3 moves from a goal."]);
  await page.click(".exits >> text=POUR(1,2)");
  assert.deepEqual(await inspected(), [[0, 1], "2 moves from a goal."]);
  await page.locator(".state.goal").first().click();
  assert.deepEqual(await inspected(), [[3, 4], "This is a goal."]);
  assert.deepEqual(await texts(page, ".chart .count"), ["1", "2", "3", "2", "2", "2", "2", "2"]);
});

test("a board has its cells, and what moved is marked", async (t) => {
  const page = await open(t, ["tiles", "--input", "2 2  1 2 0 3"]);
  await page.click(".next");
  assert.deepEqual(await texts(page, ".stage .tile"), ["1", "2", "3"]);
  assert.deepEqual(await texts(page, ".stage .tile.changed"), ["3"]);
});

test("stepping back marks the move that is named, and the last step is marked as the goal", async (t) => {
  const page = await open(t, ["tiles", "--input", "2 2  0 1 3 2"]);
  await page.press(".player", "End");
  assert.deepEqual([await texts(page, ".stage .tile.changed"), await page.isVisible(".reached")], [["2"], true]);
  await page.press(".player", "ArrowLeft");
  assert.deepEqual([await texts(page, ".stage .tile.changed"), await page.isVisible(".reached")], [["1"], false]);
  assert.deepEqual(await texts(page, ".steps li:has(.badge)"), ["2downgoal"]);
});

test("under a symmetry, a move's button shows the move's own result", async (t) => {
  const page = await open(t, ["ball-sort"]);
  const made = [];
  for (const move of ["1->6", "6->5"]) {
    await page.locator(".exits").getByRole("button", { name: move, exact: true }).click();
    made.push(move);
    const [, expected] = run(["play", "ball-sort", "--after", made.join(" ")]).match(/^start\n((?:(?: {2}.*)?\n)+)/m);
    const shown = await page.getAttribute(".inspector .board", "aria-label");
    assert.deepEqual(shown.match(/\S+/g), expected.match(/\S+/g));
  }
});

test("a goal that is given is stated, and the file's own is not", async (t) => {
  const page = await open(t, [...POTS, "--goal", "a == 1"]);
  assert.equal(await page.textContent(".about"), "The goal here is a == 1, in place of the file's own.");
});

test("the keyboard reaches every state of the graph, and leaves the player alone", async (t) => {
  const page = await open(t, POTS);
  await page.focus(".printed summary");
  await page.keyboard.press("Tab");
  const seen = new Set();
  for (let column = 0; column < 8; column++) {
    for (const key of ["ArrowUp", "ArrowUp", "ArrowDown", "ArrowDown", "ArrowRight"]) {
      seen.add(await page.getAttribute(".state.chosen:focus", "data-state"));
      await page.keyboard.press(key);
    }
  }
  assert.deepEqual([seen.size, await page.textContent(".now")], [16, "The start"]);
});

for (const [device, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  test(`all ten states of river are in view on a ${device}, and large enough for a finger`, async (t) => {
    const page = await open(t, ["river"], options);
    const frame = await page.locator(".graph").boundingBox();
    const boxes = await Promise.all((await page.locator(".state").all()).map((state) => state.boundingBox()));
    const isInside = ({ x, y, width, height }) =>
      x >= frame.x && x + width <= frame.x + frame.width && y >= frame.y && y + height <= frame.y + frame.height;
    assert.equal(boxes.filter(isInside).length, 10);
    assert.ok(boxes.every(({ width }) => width >= 32));
  });
}

test("a legend gives Rush Hour one red car, walls and an exit", async (t) => {
  const page = await open(t, ["rush-hour", "--input", "ooBooo ooBooo XXBooA oooooA oooooo xxoooo"]);
  const red = await page.locator(".stage .board .cell").evaluateAll((cells) =>
    cells.filter((cell) => getComputedStyle(cell).backgroundColor === "rgb(217, 45, 32)")
      .map((cell) => cell.textContent || cell.style.gridArea),
  );
  assert.deepEqual([red, await page.locator(".stage .board .wall").count()], [["3 / 7", "X", "X"], 2]);
  assert.deepEqual(await texts(page, ".signs li"), ["Xthe red car", "wall", "exit"]);
});

test("an impossible goal has its reason and no player", async (t) => {
  const page = await open(t, ["balls"]);
  assert.equal(await page.textContent(".verdict"), "The goal is impossible.");
  assert.notEqual(await page.textContent(".reasons"), "");
  assert.deepEqual([await page.isVisible(".controls"), await page.locator(".state.dead").count()], [false, 30]);
});

test("a player takes keys only while it has the focus", async (t) => {
  const file = puzzle(`cases = "until end"\n${readFileSync(join(top, "puzzles/pots.toml"))}`);
  const page = await open(t, [file, "--input", "3 5 4  3 5 2"]);
  await page.keyboard.press("End");
  await until(page, "scrollY > 0");
  await page.locator(".stage .picture").nth(1).click();
  await page.keyboard.press("End");
  assert.deepEqual(await texts(page, ".now"), ["The start", "Move 2: POUR(2,1)"]);
});

test("a double click makes one move, and the slider agrees with the picture after Back", async (t) => {
  const page = await open(t, POTS);
  await page.locator(".exits button", { hasText: "FILL(1)" }).dblclick();
  assert.deepEqual(await amounts(page, ".inspector"), [3, 0]);
  await page.fill(".slider", "4");
  await page.evaluate("location.hash = '', history.pushState(0, ''), 0");
  await page.reload();
  assert.deepEqual([await page.inputValue(".slider"), await page.textContent(".now")], ["0", "The start"]);
});

test("the graph is fitted again on a resize, and the inspector stays in view", async (t) => {
  const page = await open(t, POTS, { viewport: { width: 1200, height: 500 } });
  await page.locator(".state.goal").first().click();
  await page.setViewportSize({ width: 380, height: 500 });
  await until(page, "!document.querySelector('.state text')");
  await page.evaluate("document.querySelector('.graph').scrollIntoView()");
  const { y, height } = await page.locator(".distance").boundingBox();
  assert.deepEqual([await page.textContent(".distance"), y > 0 && y + height < 500], ["This is a goal.", true]);
});

test("a real FreeCell deal is played back, and shown as it was written", async (t) => {
  const page = await open(t, ["freecell", "--input", "1", "--any", "--after", "6S to a cell"]);
  assert.match(await page.textContent(".verdict"), /^Solved in \d+ moves \(not proved best/);
  assert.equal(await page.textContent(".after"), "It begins after these moves: 6S to a cell");
  const small = await open(t, ["freecell"]);
  assert.match(await small.textContent(".inputs dd"), /^AS 3H 2C\nAH 2D 3S/);
});

test("dark has its own colours", async (t) => {
  const colours = async (colorScheme) =>
    (await open(t, POTS, { colorScheme })).evaluate(() =>
      [getComputedStyle(document.body).backgroundColor, getComputedStyle(document.querySelector(".state text")).fill]
        .map((colour) => (parseInt(colour.slice(4)) > 128 ? "pale" : "deep")),
    );
  assert.deepEqual([await colours("light"), await colours("dark")], [["pale", "deep"], ["deep", "pale"]]);
});

test("an author's text stays text", async (t) => {
  const page = await open(t, ["tests/browser/awkward.toml"]);
  await page.click(".next");
  assert.match(await page.textContent("h1"), /^<\/script><script>alert\(1\)<\/script> "q" 'r' \\N &amp; .* 倒水 {data}/);
  assert.equal(await page.textContent(".now"), String.raw`Move 1: </script>"\&lt;\u{1b}[2J倒水` + "\\");
  assert.equal(await page.textContent(".rules pre"), readFileSync(join(top, "tests/browser/awkward.toml"), "utf8"));
  assert.equal(await page.locator("img, b, i, main script").count(), 0);
});

const BARE = {
  "no goal": ["state.on = { type = 'bool', start = false }", "This puzzle has no goal."],
  "no variables": ["goal.when = true", "Solved in 0 moves."],
  "no start": ["always.never = false\ngoal.when = true", "The goal is impossible."],
  "an empty array": ["state.none = { type = '[0] 0..1', start = 0 }\ngoal.when = true", "Solved in 0 moves."],
};
for (const [name, [text, verdict]] of Object.entries(BARE)) {
  test(`a file with ${name}`, async (t) => {
    assert.equal(await (await open(t, [puzzle(text)])).textContent(".verdict"), verdict);
  });
}

for (const name of readdirSync(join(top, "puzzles/classic"))) {
  test(`${name} fits a phone`, async (t) => {
    const page = await open(t, [`puzzles/classic/${name}`, "--max-states", "2000"], PHONE);
    await page.press(".player", "End");
    assert.ok((await page.locator(".stage .cell, .stage .gauge").count()) > 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  });
}
