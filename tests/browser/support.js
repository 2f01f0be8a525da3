// Opens pages in a real browser. PUZZLERUN and CHROMIUM name the programs, if they are not in their usual places.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const top = fileURLToPath(new URL("../..", import.meta.url));
const program = process.env.PUZZLERUN ?? join(top, "target/debug/puzzlerun");
const folder = mkdtempSync(join(tmpdir(), "puzzlerun-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export const POTS = ["pots", "--input", "3 5 4"];
export const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

/** What the program prints. */
export function run(args) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: top, stdio: ["ignore"] });
  assert.ok(status === 0 || status === 3, String(stderr));
  return String(stdout);
}

/** Opens a URL in a new tab, and fails the test if the page logs anything, shows a dialog or fetches a file. */
export async function openTab(t, context, url) {
  const [page, faults] = [await context.newPage(), []];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => dialog.dismiss(faults.push(dialog.message())));
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    if (context.pages().length === 0) await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Opens a file in a browser profile of its own, with empty storage. */
export const openFile = async (t, file, options = {}) =>
  openTab(t, await browser.newContext(options), pathToFileURL(file).href);

/** A name for a page, in a new folder. */
export const pageFile = () => join(mkdtempSync(join(folder, "page-")), "page.html");

/** Opens what a command writes. */
export function openPage(t, args, options) {
  const file = pageFile();
  run([...args, "-o", file]);
  return openFile(t, file, options);
}

export function puzzle(text) {
  const file = join(mkdtempSync(join(folder, "puzzle-")), "puzzle.toml");
  writeFileSync(file, text);
  return file;
}

export const texts = (page, selector) => page.locator(selector).allTextContents();

/** The middle of a cell of the board, which may be empty. */
export const centreOf = (page, [row, column]) =>
  page.evaluate(([row, column]) => {
    const mark = document.querySelector(".board").appendChild(document.createElement("div"));
    mark.style.gridArea = `${row + 1} / ${column + 1}`;
    const { x, y, width, height } = mark.getBoundingClientRect();
    mark.remove();
    return { x: x + width / 2, y: y + height / 2 };
  }, [row, column]);

/** A finger that has rested for this many milliseconds has no speed left, so lifting it does not fling the page. */
const REST = 150;

const nextFrame = (page) => page.evaluate("new Promise(requestAnimationFrame)");

/**
 * Drags a finger, as a browser gets it from a screen. Says whether the browser took that for a scroll. The page stands
 * still afterwards: one that glided on would move its cells away from where the next touch is aimed.
 */
export async function drag(page, from, to) {
  const screen = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  await page.evaluate("window.scrolled = false; document.onpointercancel = () => (window.scrolled = true); 0");
  await touch("touchStart", from);
  await touch("touchMove", { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 });
  await touch("touchMove", to);
  await nextFrame(page);
  if (await page.evaluate("window.scrolled")) await page.waitForTimeout(REST);
  await touch("touchEnd");
  await screen.detach();
  const isScroll = await page.evaluate("window.scrolled");
  if (isScroll) await untilStill(page);
  return isScroll;
}

/**
 * Waits until an expression is true in the page. Playwright's own `waitForFunction` polls through `eval`, which the
 * pages' content security policy forbids.
 */
export async function until(page, expression) {
  const deadline = Date.now() + 30_000;
  while (!(await page.evaluate(expression))) {
    assert.ok(Date.now() < deadline, `${expression} is never true`);
    await nextFrame(page);
  }
}

/** Waits until the page has not scrolled for three frames. */
async function untilStill(page) {
  for (let [last, stillFrames] = [NaN, 0]; stillFrames < 3; ) {
    await nextFrame(page);
    const now = await page.evaluate("scrollY");
    [last, stillFrames] = [now, now === last ? stillFrames + 1 : 0];
  }
}
