//! Tests a file's `[[example]]`s. Also warns of moves that no example can use, and of moves that share a name.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::answer::Output;
use super::valuation::Wanted;
use crate::base::diagnostic::{Diagnostic, Span, shorten};
use crate::base::limits::{Halt, Run, once};
use crate::engine::{Settings, Space};
use crate::lang::input::{Given, Reader};
use crate::lang::instance::Instance;
use crate::lang::spec::{Example, Placed};
use crate::lang::typing::rules::Rules;
use crate::search::bfs;
use crate::solve::hints::test_fully;
use crate::solve::{Solver, Tally, Value, total};

/// The most states per case that are sampled to find moves that are never available.
const MAX_SAMPLED_STATES: u64 = 20_000;
/// The most states per case that are checked for two moves with the same name. This is the slower check.
const MAX_NAME_CHECKED_STATES: usize = 200;
/// The most cases per example on which the two checks of moves are run.
const MAX_SAMPLED_CASES: u64 = 20;
/// The most failures that are kept for one file.
const KEPT_FAILURES: usize = 50;

/// Turns an output into the text that an example's `output` is compared with.
pub type Print = fn(&Instance, &Output) -> Run<String>;

/// What a check of one file has found.
#[derive(Default)]
pub struct CheckReport {
    /// How many examples claim something that is not so.
    pub failed: usize,
    /// The first [`KEPT_FAILURES`] false claims.
    pub failures: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// What ended the check early, and in which example, counted from 1.
    pub halt: Option<(Halt, Option<usize>)>,
}

/// Tests a file's examples. A file with no examples gets a smaller test, if it can run without input: its start states
/// are built and its hints are tested.
pub fn check(rules: &Arc<Rules>, settings: &Settings, print: Print) -> CheckReport {
    let mut findings = CheckReport::default();
    if rules.examples.is_empty() && rules.inputs.iter().all(|input| input.fallback(true).is_some()) {
        let test = |case: Run<_>| test_fully(&Space::new(&case?, settings)?);
        findings.halt = Reader::new(rules, &Given::default(), &settings.limits)
            .try_for_each(test)
            .err()
            .map(|halt| (halt, None));
    }
    let mut checker =
        ExampleChecker { rules, settings, print, failures: Vec::new(), available: None, name_clash: None };
    for (example, number) in rules.examples.iter().zip(1..) {
        findings.halt = checker.check_example(example, number).err().map(|halt| (halt, Some(number)));
        findings.failed += usize::from(!checker.failures.is_empty());
        let room = KEPT_FAILURES - findings.failures.len();
        findings
            .failures
            .extend(checker.failures.drain(..).take(room).map(|failure| failure.locate(&rules.sources)));
        if findings.halt.is_some() {
            break;
        }
    }
    if findings.halt.is_none() {
        findings.warnings = rules.warnings.iter().cloned().chain(checker.warnings()).collect();
    }
    findings
}

struct ExampleChecker<'a> {
    rules: &'a Arc<Rules>,
    settings: &'a Settings,
    print: Print,
    /// The false claims of the current example.
    failures: Vec<Diagnostic>,
    /// For each `[[move]]`, whether it is or may be available somewhere. `None` until a case has been seen.
    available: Option<Vec<bool>>,
    /// A warning about the first two moves found to be available at once under the same name.
    name_clash: Option<Diagnostic>,
}

impl ExampleChecker<'_> {
    /// Runs one example and records its false claims. `number` counts from 1.
    fn check_example(&mut self, example: &Example, number: usize) -> Run<()> {
        let name = format!("the input of example {number}");
        let given =
            example.input.as_ref().map(|input| Given::text(&name, &input.value.0)).unwrap_or_default();
        let (mut output, mut scores) = (String::new(), Vec::new());
        let has_total = example.output.is_some() && self.rules.goal.is_some() && self.rules.total.is_some();
        for case in Reader::new(self.rules, &given, &self.settings.limits) {
            let case = case?;
            let space = Space::new(&case, self.settings)?;
            let solver = Solver::new(&space);
            test_fully(&space)?;
            self.check_claims(example, &solver)?;
            if example.output.is_some() {
                output += &(self.print)(&space, &solver.output()?)?;
            }
            if has_total && self.rules.valued.is_some() {
                scores.extend(solver.valuation(Wanted::default())?.score);
            } else if has_total && let Some(walk) = solver.solution()? {
                scores.extend(solver.score(walk)?);
            }
            if case.number <= MAX_SAMPLED_CASES {
                self.check_moves(&space)?;
            } else {
                self.available.iter_mut().for_each(|available| available.fill(true));
            }
        }
        if has_total {
            output.extend(total(self.rules, &scores, &self.settings.limits)?);
        }
        if let Some(Placed { value, span }) = &example.output
            && output.trim_end() != value.0.trim_end()
        {
            self.failures.push(wrong_output(*span, value.0.trim_end(), output.trim_end()));
        }
        Ok(())
    }

    fn warnings(self) -> Vec<Diagnostic> {
        let unused =
            self.rules.moves.iter().zip(self.available.unwrap_or_default()).filter(|(_, seen)| !seen);
        let unused = unused.map(|(rule, _)| {
            Diagnostic::at(rule.span, "this move is never available in any example")
                .help("check its conditions, or add an example that can use it")
        });
        unused.chain(self.name_clash).map(Diagnostic::warning).collect()
    }

    /// Checks each figure that the example claims against what the solver finds.
    fn check_claims(&mut self, example: &Example, solver: &Solver) -> Run<()> {
        if self.rules.valued.is_some() {
            self.check_value(example, solver)?
        } else {
            self.check_solution(example, solver)?
        }
        let counted = OnceLock::new();
        let census = || once(&counted, || solver.stats(None));
        self.check_claim(solver, "states", &example.states, || Ok(census()?.states.to_string()))?;
        self.check_claim(solver, "goals", &example.goals, || Ok(census()?.goals.to_string()))
    }

    fn check_value(&mut self, example: &Example, solver: &Solver) -> Run<()> {
        let found = OnceLock::new();
        let found = || once(&found, || solver.valuation(Wanted::default()));
        let or_none = |text: Option<String>| Ok(text.unwrap_or("none".into()));
        self.check_claim(solver, "solvable", &example.solvable, || {
            Ok((found()?.value != Value::Impossible).to_string())
        })?;
        self.check_claim(solver, "verdict", &example.verdict, || Ok(found()?.value.status().into()))?;
        self.check_claim(solver, "move", &example.best_move, || or_none(found()?.best.clone()))?;
        self.check_claim(solver, "cost", &example.cost, || or_none(found()?.value.decimal()))?;
        self.check_claim(solver, "length", &example.length, || match found()?.value {
            Value::Verdict { length, .. } => or_none(length.map(|length| length.to_string())),
            _ => or_none(None),
        })?;
        self.check_claim(solver, "value", &example.value, || {
            let claimed = example.value.as_ref().map_or("", |claimed| &claimed.value.0);
            or_none(found()?.value.written_like(claimed))
        })
    }

    fn check_solution(&mut self, example: &Example, solver: &Solver) -> Run<()> {
        let of_solution = |measure: &dyn Fn(&_) -> Run<String>| {
            solver.solution()?.map_or(Ok("nothing, as there is no solution".into()), measure)
        };
        let ways = example.ways.as_ref().map(|ways| Placed { value: ways.value.0.clone(), span: ways.span });
        self.check_claim(solver, "solvable", &example.solvable, || {
            Ok(solver.solution()?.is_some().to_string())
        })?;
        self.check_claim(solver, "length", &example.length, || {
            of_solution(&|walk| Ok(walk.steps.len().to_string()))
        })?;
        self.check_claim(solver, "cost", &example.cost, || {
            of_solution(&|walk| Ok(solver.cost(walk)?.to_string()))
        })?;
        self.check_claim(solver, "ways", &ways, || Ok(solver.ways()?.to_string()))
    }

    /// Records a failure if the example gives `key` a wrong value. `actual` runs only if the example gives `key`.
    fn check_claim(
        &mut self,
        solver: &Solver,
        key: &str,
        claimed: &Option<Placed<impl ToString>>,
        actual: impl FnOnce() -> Run<String>,
    ) -> Run<()> {
        let Some(Placed { value, span }) = claimed else { return Ok(()) };
        let (claimed, actual, case) = (value.to_string(), actual()?, solver.space.case.number);
        if claimed != actual {
            let failure =
                Diagnostic::at(*span, format!("the example has `{key} = {claimed}`, but it is {actual}"));
            self.failures.push(if case > 1 { failure.note(format!("in case {case}")) } else { failure });
        }
        Ok(())
    }

    /// Samples the states of a case, recording which moves are available and whether two share a name.
    fn check_moves(&mut self, space: &Space) -> Run<()> {
        let available = self.available.get_or_insert_with(|| vec![false; self.rules.moves.len()]);
        let (states, is_complete) = match bfs::sample(space, MAX_SAMPLED_STATES) {
            // A rule may fail in a state that the solution never reaches, which must not fail the example.
            Err(Halt::Error(_)) => (Vec::new(), false),
            sample => sample?,
        };
        // Under symmetry the sample holds one state per class, and a move may be available only in the other states.
        let has_all = is_complete && !space.is_symmetric();
        let counts = if has_all { Tally::of(space, &states)?.available } else { vec![1; available.len()] };
        available.iter_mut().zip(counts).for_each(|(seen, count)| *seen |= count > 0);
        for state in states.chunks(space.width()).take(MAX_NAME_CHECKED_STATES) {
            let steps = space.steps_from(state).unwrap_or_default();
            if let Some(duplicate) = steps.iter().duplicates_by(|step| &step.name).next() {
                let message = format!("two moves available at once are both called `{}`", duplicate.name);
                let warning = Diagnostic::at(self.rules.moves[duplicate.rule].span, message)
                    .help("put the `for` names in the name, so that a list of moves can be read back");
                self.name_clash.get_or_insert(space.in_state(warning, state));
            }
        }
        Ok(())
    }
}

fn wrong_output(span: Span, expected: &str, actual: &str) -> Diagnostic {
    let line = expected.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
    let quote = |text: &str| {
        text.lines().nth(line).map_or("no such line".into(), |l| format!("{:?}", shorten(l, 200)))
    };
    Diagnostic::at(span, format!("the output differs from the example's at line {}", line + 1))
        .note(format!("the example has {}", quote(expected)))
        .note(format!("the output has {}", quote(actual)))
}
