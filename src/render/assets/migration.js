// Takes over what the browser has kept for a page of an earlier release, whose rules were worded otherwise.
/* global Session, recall, remember, storedRecord, unlessFailed */
/* exported migrate */
"use strict";

/** @type {(session: Session) => string[]} */
const namesAtStart = ({ rules, starts }) => rules.steps(starts[0]).map(({ name }) => name);

/**
 * Copies a level's record, and its moves by their names. The old entry stays, for the old page.
 * @type {(session: Session, former: Session) => void}
 */
function takeOver(session, former) {
  // The earlier release may have read the input as another level.
  if (!namesAtStart(former).every((name) => namesAtStart(session).includes(name))) return;
  session.mergeRecord(storedRecord(former.level.identity));
  session.restart(session.starts[former.progress.start] ? former.progress.start : 0);
  for (const { name } of former.steps) {
    const steps = session.rules.steps(session.state);
    const choice = steps.findIndex((step) => step.name === name);
    if (choice < 0) break;
    session.make(steps[choice], choice);
  }
}

/** @param {GameData} data */
function migrate({ program, levels, former }) {
  if (former?.levels.length !== levels.length) return;
  levels.forEach((level, number) => {
    const old = former.levels[number];
    if (recall(level.identity) !== null || recall(old.identity) === null) return;
    unlessFailed(() => takeOver(new Session(program, level), new Session(former.program, old)));
  });
  const [now, before] = [levels, former.levels].map(([first]) => `page ${first.identity} ${levels.length}`);
  if (recall(now) === null && recall(before) !== null) remember(now, recall(before));
}
