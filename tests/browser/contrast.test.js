// All text has a contrast of at least 4.5 to 1 with what is behind it, by the formula of WCAG 2.
import assert from "node:assert/strict";
import { test } from "node:test";

import { POTS, openPage, puzzle } from "./support.js";

/** Runs in the page. It lists each piece of text that is too faint. */
function faintTexts() {
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (...layers) => {
    for (const colour of ["white", ...layers]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const levels = [...canvas.getImageData(0, 0, 1, 1).data].map((level) => level / 255);
    const [r, g, b] = levels.map((level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  // The labels of a chart lie above and below their bar.
  const fillOf = (part) => (part.matches(".chart li") ? "transparent" : getComputedStyle(part).backgroundColor);
  const behind = (part) => (part ? [...behind(part.parentElement), fillOf(part)] : []);
  const hasText = (part) => [...part.childNodes].some((node) => node.nodeType === 3 && /[\p{L}\p{N}]/u.test(node.data));
  const parts = [...document.body.querySelectorAll("*")].filter((part) => hasText(part) && part.checkVisibility());
  return parts.flatMap((part) => {
    const style = getComputedStyle(part);
    const box = part.closest(".state")?.querySelector("rect");
    const layers = [...behind(part), ...(box ? [getComputedStyle(box).fill] : [])];
    const ink = part instanceof SVGElement ? style.fill : style.color;
    const [text, ground] = [luminance(...layers, ink), luminance(...layers)];
    const isHidden = part.matches(".hole, .changed.piece, title");
    return isHidden || Math.max(text / ground, ground / text) >= 4.5 ? [] : [`${part.textContent}: ${ink}`];
  });
}

const LETTERS = puzzle(`output.draw = "['ABCDEFGHIJKLM', 'NOPQRSTUVWXYZ', '@$*+']"\ngoal.when = true`);

for (const colorScheme of ["light", "dark"]) {
  test(`text stands out in ${colorScheme} pages`, async (t) => {
    const games = [POTS, ["fifteen"], ["rush-hour"], ["freecell"], ["cube"], ["valves"], ["sokoban"], [LETTERS]];
    for (const args of [...games.map((game) => ["play", ...game]), ["report", ...POTS], ["report", "balls"]]) {
      const page = await openPage(t, [...args, "--max-states", "500"], { colorScheme, reducedMotion: "reduce" });
      if (args[0] === "report" && (await page.isVisible(".next"))) await page.click(".next");
      assert.deepEqual(await page.evaluate(faintTexts), [], String(args));
    }
  });
}
