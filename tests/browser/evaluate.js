// Runs a page's rules for the property test in `src/properties/page.rs`, which compares them with the evaluator.
// The first line of standard input is the scripts, as a JSON string. Each further line is a puzzle with some states,
// and is answered by a line that says what the rules make of each state.
import { createInterface } from "node:readline";

function describe({ Rules, RuleError, decoded }, { program, setting, states }) {
  const rules = new Rules(program, setting);
  const unlessFailed = (work) => {
    try {
      return work();
    } catch (error) {
      return error instanceof RuleError ? "fails" : error.stack;
    }
  };
  return decoded(states).map((state) => ({
    steps: unlessFailed(() => rules.tried(state, true).filter((move) => "state" in move)),
    isGoal: unlessFailed(() => rules.isGoal(state)),
    picture: unlessFailed(() => rules.picture(state).map(({ rows }) => rows)),
  }));
}

let page = null;
for await (const line of createInterface({ input: process.stdin })) {
  if (page) {
    const answer = describe(page, JSON.parse(line));
    console.log(JSON.stringify(answer, (_, value) => (typeof value === "bigint" ? String(value) : value)));
  } else {
    page = new Function(`${JSON.parse(line)}; return { Rules, RuleError, decoded };`)();
  }
}
