//! Evaluates a candidate level: how long its optimal solution is, and whether it meets the user's [`Requirements`].

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::mutator::Mutator;
use super::signs::{Quotas, SignCount};
use crate::analyze::side_limits::SideLimits;
use crate::base::limits::{Limit, Run, unless_failed};
use crate::base::value::Value;
use crate::engine::{Settings, Space, Strategy};
use crate::lang::eval::Case;
use crate::lang::input::{Given, Reader, write_case};
use crate::search::bfs;
use crate::solve::Solver;
use crate::solve::hints::Hints;

/// The most states that are searched for one candidate, unless the user says otherwise.
const DEFAULT_MAX_STATES: u64 = 1_000_000;

pub struct Requirements {
    pub lengths: RangeInclusive<usize>,
    pub signs: Vec<SignCount>,
    pub is_unique: bool,
    pub is_minimal: bool,
}

pub struct Level {
    /// The case as text, with no count of cases before it.
    pub text: String,
    pub length: usize,
    /// How many states are within `length` moves of the start, or 0 if they were not counted.
    pub states: u64,
}

pub struct Evaluator<'a> {
    pub mutator: Mutator<'a>,
    pub quotas: Quotas,
    pub requirements: &'a Requirements,
    pub given: &'a Given,
    pub settings: &'a Settings,
}

/// The result of one bounded search of a candidate.
#[derive(Clone, Copy, PartialEq)]
pub enum SearchOutcome<T> {
    Found(T),
    /// There is no solution, or the file rejects the input, or a rule fails on the input.
    Nothing,
    /// The search reached its limit on states.
    TooLarge,
}

impl Evaluator<'_> {
    pub fn max_states(&self) -> u64 {
        self.settings.limits.max_states.unwrap_or(DEFAULT_MAX_STATES)
    }

    /// Runs `work` with a plain search on one thread, limited to `states`. No heuristic is derived, so the result
    /// depends on the case alone. The JIT is used only if the case is large, or if many cases like it are searched.
    fn search<T>(
        &self,
        case: &Case,
        states: u64,
        work: impl FnOnce(&Space) -> Run<Option<T>>,
    ) -> Run<SearchOutcome<T>> {
        let mut settings =
            SideLimits { states, ..SideLimits::remaining(&self.settings.limits) }.settings(self.settings);
        (settings.strategy, settings.thresholds.search.prove_after) = (Strategy::Plain, u64::MAX);
        (settings.limits.watcher, settings.log, settings.warn) = (None, None, None);
        // Trusted hints are tested only once, in `generate`, on the case that the user gave.
        settings.thresholds.sample_steps = 0;
        let result = Space::new(case, &settings).and_then(|mut space| {
            space.shares_cores = true;
            // A doubted hint would only add work, as each answer would have to be confirmed without the hint.
            match &Hints::of(&space)?.doubted_in_graph[..] {
                [] => work(&space),
                doubted => work(&space.without(doubted)?),
            }
        });
        match result {
            Err(halt) if halt.is(Limit::States) => Ok(SearchOutcome::TooLarge),
            other => Ok(unless_failed(other)?.flatten().map_or(SearchOutcome::Nothing, SearchOutcome::Found)),
        }
    }

    pub fn case(&self, inputs: Vec<Value>) -> Run<Option<Case>> {
        unless_failed(self.mutator.case(inputs))
    }

    pub fn length(&self, case: &Case, states: u64) -> Run<SearchOutcome<usize>> {
        self.search(case, states, |space| Ok(Solver::new(space).solution()?.map(|walk| walk.steps.len())))
    }

    /// The number of states within `moves` moves of a start, capped at `states`. This estimates the cost of solving the
    /// case.
    pub fn size(&self, case: &Case, moves: usize, states: u64) -> Run<u64> {
        let count = |space: &Space| Ok(Some(bfs::enumerate(space, Some(moves))?.0.states));
        Ok(if let SearchOutcome::Found(size) = self.search(case, states, count)? { size } else { states })
    }

    pub fn mutate(&self, case: &Case, rng: &mut Rng) -> Run<Vec<Value>> {
        self.quotas
            .mutate(&self.mutator, &case.inputs, rng)?
            .map_or_else(|| self.mutator.mutate(case, rng), Ok)
    }

    /// How many signs are too many or too few.
    pub fn stray_signs(&self, inputs: &[Value]) -> usize {
        self.quotas.distance(&self.mutator, inputs)
    }

    /// Whether judging a candidate's solutions takes a further search.
    pub fn judges_solutions(&self, case: &Case) -> bool {
        self.requirements.is_unique || case.rules.solution_filter.is_some()
    }

    /// What is wrong with the best solutions of a case that has some, each in words that follow "it".
    pub fn flaws(&self, case: &Case) -> Run<Vec<&'static str>> {
        if !self.judges_solutions(case) {
            return Ok(Vec::new());
        }
        let flaws = |space: &Space| {
            let solver = Solver::new(space);
            let is_ambiguous = self.requirements.is_unique && solver.ways()? != 1_u8.into();
            let is_unwanted = case.rules.solution_filter.is_some()
                && !solver.solution()?.map_or(Ok(false), |walk| solver.is_wanted(walk))?;
            let flaws = [
                (is_ambiguous, "has several best solutions"),
                (is_unwanted, "has a solution that fails the condition"),
            ];
            Ok(Some(flaws.into_iter().filter_map(|(has, flaw)| has.then_some(flaw)).collect()))
        };
        Ok(match self.search(case, self.max_states(), flaws)? {
            SearchOutcome::Found(flaws) => flaws,
            _ => vec!["has solutions that could not be judged"],
        })
    }

    /// Turns a candidate whose solution has `length` moves into a level, minimizing it if that is required. Returns
    /// `None` if it fails a requirement.
    pub fn level(&self, inputs: Vec<Value>, length: usize) -> Run<Option<Level>> {
        let mut case = self.case(inputs)?;
        if self.requirements.is_minimal {
            case = case.map(|case| self.minimized(case, length)).transpose()?.flatten();
        }
        let Some(case) = case else { return Ok(None) };
        let text = write_case(&case.rules, &case.inputs);
        let states = self.size(&case, length, self.max_states())?;
        Ok((self.flaws(&case)?.is_empty() && self.round_trips(&case, &text)?).then_some(Level {
            text,
            length,
            states,
        }))
    }

    /// Removes pieces from the case for as long as the solution's length stays the same. Returns `None` if the limit on
    /// states leaves it unknown whether the result is minimal.
    fn minimized(&self, mut case: Case, length: usize) -> Run<Option<Case>> {
        loop {
            match self.without_a_redundant_piece(&case, length)? {
                SearchOutcome::Found(smaller) => case = smaller,
                SearchOutcome::Nothing => return Ok(Some(case)),
                SearchOutcome::TooLarge => return Ok(None),
            }
        }
    }

    fn without_a_redundant_piece(&self, case: &Case, length: usize) -> Run<SearchOutcome<Case>> {
        let mut outcome = SearchOutcome::Nothing;
        for inputs in self.mutator.removals(&case.inputs).filter(|inputs| self.stray_signs(inputs) == 0) {
            let Some(smaller) = self.case(inputs)? else { continue };
            match self.length(&smaller, self.max_states())? {
                SearchOutcome::Found(same) if same == length => return Ok(SearchOutcome::Found(smaller)),
                SearchOutcome::TooLarge => outcome = SearchOutcome::TooLarge,
                _ => {}
            }
        }
        Ok(outcome)
    }

    /// Whether `text` parses back to the inputs of `case`.
    fn round_trips(&self, case: &Case, text: &str) -> Run<bool> {
        let rules = &case.rules;
        let named =
            self.given.named.iter().filter(|(index, _)| !rules.inputs[*index].is_read).cloned().collect();
        let given = Given { named, ..Given::text("level", &rules.cases.only(text)) };
        let read = unless_failed(Reader::new(rules, &given, &self.settings.limits).collect::<Run<Vec<_>>>())?;
        Ok(matches!(read.as_deref(), Some([same]) if same.inputs == case.inputs))
    }
}
