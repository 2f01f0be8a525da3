//! Level generation: finds inputs that make good levels, by simulated annealing with restarts.
//!
//! Each level is the best result of its own annealing run. Runs are numbered and seeded by their numbers, and their
//! levels are emitted in that order. So the number of threads affects only the speed, and never the output.

mod anneal;
mod board;
mod evaluator;
mod mutator;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::limits::{Run, lock};
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::input::Given;
use crate::search::in_parallel;
use crate::solve::Solver;
use anneal::{Shortlist, anneal};
use evaluator::Evaluator;
pub use evaluator::{Level, Requirements};
use mutator::Mutator;

/// Generation gives up after this many runs in a row that find no new level.
const MAX_FRUITLESS_RUNS: usize = 6;

pub struct Request<'a> {
    /// The case to start from.
    pub first: &'a Case,
    /// The input that `first` was read from.
    pub given: &'a Given,
    /// The inputs that may change, by their indices.
    pub varied: &'a [usize],
    pub requirements: Requirements,
    pub count: usize,
    pub seed: u64,
}

/// The result of a generation that no limit stopped.
#[derive(Default)]
pub struct LevelSummary {
    pub levels: usize,
    /// The length of the longest solution of any candidate.
    pub longest: Option<usize>,
}

/// The result of one annealing run: its best level, and its remaining candidates in case that level is a duplicate.
type RunResult = Run<(Option<Level>, Shortlist)>;

/// Puts runs that finish out of order back in order, and emits their levels without duplicates.
struct LevelCollector<'a> {
    waiting: BTreeMap<u64, RunResult>,
    next: u64,
    seen: FxHashSet<String>,
    fruitless: usize,
    summary: Run<LevelSummary>,
    take: &'a mut (dyn FnMut(Level) + Send),
}

/// Calls `take` with each level as soon as the level is known.
pub fn generate(
    request: &Request,
    settings: &Settings,
    take: &mut (dyn FnMut(Level) + Send),
) -> Run<LevelSummary> {
    let Request { first, given, varied, ref requirements, count, seed } = *request;
    // A candidate on which a rule fails is silently discarded, so errors in the file must be caught here.
    let space = Space::new(first, settings)?;
    let solver = Solver::new(&space);
    solver.require_goal()?;
    solver.test_trusted_hints_near_start()?;
    for start in space.starts.chunks(space.width()).take(1) {
        space.is_goal(start).and(space.steps_from(start))?;
    }

    let evaluator =
        Evaluator { mutator: Mutator::new(first, varied, &settings.limits)?, requirements, given, settings };
    if let Some(warn) = settings.warn {
        evaluator.mutator.notes().for_each(|note| warn(&note));
    }
    let (waiting, seen) = Default::default();
    let collector = Mutex::new(LevelCollector {
        waiting,
        next: 0,
        seen,
        fruitless: 0,
        summary: Ok(LevelSummary::default()),
        take,
    });
    let (numbers, is_over) = (AtomicU64::new(0), AtomicBool::new(false));
    in_parallel(0..settings.threads(), |_| {
        while !is_over.load(Relaxed) {
            let number = numbers.fetch_add(1, Relaxed);
            let rng = Rng::with_seed(xxh3_64_with_seed(&number.to_le_bytes(), seed));
            let finished = evaluator.mutator.case(first.inputs.clone()).and_then(|first| {
                let mut shortlist = anneal(&evaluator, first, rng, || is_over.load(Relaxed))?;
                Ok((if is_over.load(Relaxed) { None } else { shortlist.next_level(&evaluator)? }, shortlist))
            });
            let mut collector = lock(&collector);
            if !is_over.load(Relaxed) {
                collector.waiting.insert(number, finished);
                is_over.store(collector.collect(&evaluator, count), Relaxed);
            }
        }
    });
    std::mem::replace(&mut lock(&collector).summary, Ok(LevelSummary::default()))
}

impl LevelCollector<'_> {
    /// Emits the levels of the finished runs that are next in order. Returns true if generation is over.
    fn collect(&mut self, evaluator: &Evaluator, count: usize) -> bool {
        while let Some(finished) = self.waiting.remove(&self.next) {
            self.next += 1;
            if let Err(halt) = finished.and_then(|(first, shortlist)| self.pick(evaluator, first, shortlist))
            {
                self.summary = Err(halt);
            }
            if self.summary.is_err() || self.seen.len() == count || self.fruitless == MAX_FRUITLESS_RUNS {
                return true;
            }
        }
        false
    }

    /// Emits the best level of a run, passing over levels that earlier runs have emitted.
    fn pick(&mut self, evaluator: &Evaluator, mut level: Option<Level>, mut shortlist: Shortlist) -> Run<()> {
        while level.as_ref().is_some_and(|level| !self.seen.insert(level.text.clone())) {
            level = shortlist.next_level(evaluator)?;
        }
        self.fruitless = if level.is_some() { 0 } else { self.fruitless + 1 };
        level.into_iter().for_each(&mut self.take);
        if let Ok(summary) = &mut self.summary {
            *summary =
                LevelSummary { levels: self.seen.len(), longest: summary.longest.max(shortlist.longest) };
        }
        Ok(())
    }
}
