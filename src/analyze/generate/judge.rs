//! What a candidate is worth: how long its solution is, and whether it has all that is wanted of a level.

use std::ops::RangeInclusive;

use super::variation::Variation;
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
pub const STATES: u64 = 1_000_000;

pub struct Requirements {
    pub lengths: RangeInclusive<usize>,
    pub is_unique: bool,
    pub is_minimal: bool,
}

pub struct Level {
    /// The case as text, with no count of cases before it.
    pub text: String,
    pub length: usize,
}

pub struct Judge<'a> {
    pub variation: Variation<'a>,
    pub requirements: &'a Requirements,
    pub given: &'a Given,
    pub settings: &'a Settings,
}

/// What one search has found.
#[derive(Clone, Copy, PartialEq)]
pub enum Finding<T> {
    Found(T),
    /// There is no solution, or the file refuses the input, or a rule fails on it.
    Nothing,
    TooLarge,
}

impl Judge<'_> {
    pub fn most_states(&self) -> u64 {
        self.settings.limits.max_states.unwrap_or(STATES)
    }

    /// Runs a plain search on one thread. Nothing is derived, so what it finds within its states depends on the case
    /// alone, and it pays for native code only if it is large or has many of its kind.
    fn search<T>(
        &self,
        case: &Case,
        states: u64,
        work: impl FnOnce(&Space) -> Run<Option<T>>,
    ) -> Run<Finding<T>> {
        let mut settings =
            SideLimits { states, ..SideLimits::left_of(&self.settings.limits) }.settings(self.settings);
        (settings.strategy, settings.thresholds.search.prove_after) = (Strategy::Plain, u64::MAX);
        (settings.limits.watcher, settings.log, settings.warn) = (None, None, None);
        // The trusted hints are tested once, on the case that the user gave.
        settings.thresholds.sample_steps = 0;
        let result = Space::new(case, &settings).and_then(|mut space| {
            space.shares_cores = true;
            // A doubted hint would only add to the work, as each answer would have to be found again without it.
            match &Hints::of(&space)?.doubted_in_graph[..] {
                [] => work(&space),
                doubted => work(&space.without(doubted)?),
            }
        });
        match result {
            Err(halt) if halt.is(Limit::States) => Ok(Finding::TooLarge),
            other => Ok(unless_failed(other)?.flatten().map_or(Finding::Nothing, Finding::Found)),
        }
    }

    pub fn case(&self, inputs: Vec<Value>) -> Run<Option<Case>> {
        unless_failed(self.variation.case(inputs))
    }

    pub fn length(&self, case: &Case, states: u64) -> Run<Finding<usize>> {
        self.search(case, states, |space| Ok(Solver::new(space).solution()?.map(|walk| walk.steps.len())))
    }

    /// How many states lie within so many moves, or the limit if that is less. It is what a search of the case costs.
    pub fn size(&self, case: &Case, moves: usize, states: u64) -> Run<u64> {
        let count = |space: &Space| Ok(Some(bfs::enumerate(space, Some(moves))?.0.states));
        Ok(if let Finding::Found(size) = self.search(case, states, count)? { size } else { states })
    }

    /// Whether it has only one best solution, or need not.
    pub fn is_unique_enough(&self, case: &Case) -> Run<bool> {
        let is_unique = |space: &Space| Ok(Some(Solver::new(space).ways()? == 1_u8.into()));
        Ok(!self.requirements.is_unique
            || self.search(case, self.most_states(), is_unique)? == Finding::Found(true))
    }

    /// The level that a candidate of this length makes, if it can be made to have all that is wanted.
    pub fn level(&self, inputs: Vec<Value>, length: usize) -> Run<Option<Level>> {
        let mut case = self.case(inputs)?;
        if self.requirements.is_minimal {
            case = case.map(|case| self.pared(case, length)).transpose()?.flatten();
        }
        let Some(case) = case else { return Ok(None) };
        let text = write_case(&case.rules, &case.inputs);
        Ok((self.is_unique_enough(&case)? && self.reads_back(&case, &text)?)
            .then_some(Level { text, length }))
    }

    /// The case without the pieces that make no difference to its length, unless that cannot be told of some.
    fn pared(&self, mut case: Case, length: usize) -> Run<Option<Case>> {
        loop {
            match self.without_a_needless_piece(&case, length)? {
                Finding::Found(smaller) => case = smaller,
                Finding::Nothing => return Ok(Some(case)),
                Finding::TooLarge => return Ok(None),
            }
        }
    }

    fn without_a_needless_piece(&self, case: &Case, length: usize) -> Run<Finding<Case>> {
        let mut finding = Finding::Nothing;
        for inputs in self.variation.removals(&case.inputs) {
            let Some(smaller) = self.case(inputs)? else { continue };
            match self.length(&smaller, self.most_states())? {
                Finding::Found(same) if same == length => return Ok(Finding::Found(smaller)),
                Finding::TooLarge => finding = Finding::TooLarge,
                _ => {}
            }
        }
        Ok(finding)
    }

    fn reads_back(&self, case: &Case, text: &str) -> Run<bool> {
        let rules = &case.rules;
        let named =
            self.given.named.iter().filter(|(index, _)| !rules.inputs[*index].is_read).cloned().collect();
        let given = Given { named, ..Given::text("level", &rules.cases.only(text)) };
        let read = unless_failed(Reader::new(rules, &given, &self.settings.limits).collect::<Run<Vec<_>>>())?;
        Ok(matches!(read.as_deref(), Some([same]) if same.inputs == case.inputs))
    }
}
