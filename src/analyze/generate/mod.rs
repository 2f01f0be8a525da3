//! Finds inputs that make good levels.
//!
//! Each level is the best of a climb of its own. The climbs are numbered and seeded by their numbers, and their levels
//! are taken in that order, so the threads decide only how soon the levels come.

mod board;
mod climb;
mod judge;
mod variation;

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
use climb::{Peak, climb};
use judge::Judge;
pub use judge::{Level, Requirements};
use variation::Variation;

/// After so many climbs in a row that give no new level, there is taken to be none.
const FRUITLESS: usize = 6;

pub struct Request<'a> {
    /// The case to start from, and what it was read from.
    pub first: &'a Case,
    pub given: &'a Given,
    /// The inputs that may change, by their indices.
    pub varied: &'a [usize],
    pub requirements: Requirements,
    pub count: usize,
    pub seed: u64,
}

/// How the search has ended, unless a limit stopped it.
#[derive(Default)]
pub struct LevelSummary {
    pub levels: usize,
    /// The length of the longest solution of any candidate.
    pub longest: Option<usize>,
}

/// A climb that is over, with the first of its levels.
type Finished = Run<(Option<Level>, Peak)>;

struct Collector<'a> {
    waiting: BTreeMap<u64, Finished>,
    next: u64,
    seen: FxHashSet<String>,
    fruitless: usize,
    summary: Run<LevelSummary>,
    take: &'a mut (dyn FnMut(Level) + Send),
}

/// Gives `take` each level as soon as it is known.
pub fn generate(
    request: &Request,
    settings: &Settings,
    take: &mut (dyn FnMut(Level) + Send),
) -> Run<LevelSummary> {
    let Request { first, given, varied, ref requirements, count, seed } = *request;
    // A candidate on which a rule fails is only weeded out, so a faulty file must show itself here.
    let space = Space::new(first, settings)?;
    let solver = Solver::new(&space);
    solver.require_goal()?;
    solver.test_trusted_hints_near_start()?;
    for start in space.starts.chunks(space.width()).take(1) {
        space.is_goal(start).and(space.steps_from(start))?;
    }

    let judge =
        Judge { variation: Variation::new(first, varied, &settings.limits)?, requirements, given, settings };
    if let Some(warn) = settings.warn {
        judge.variation.notes().for_each(|note| warn(&note));
    }
    let (waiting, seen) = Default::default();
    let collector = Mutex::new(Collector {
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
            let finished = judge.variation.case(first.inputs.clone()).and_then(|first| {
                let mut peak = climb(&judge, first, rng, || is_over.load(Relaxed))?;
                Ok((if is_over.load(Relaxed) { None } else { peak.next_level(&judge)? }, peak))
            });
            let mut collector = lock(&collector);
            if !is_over.load(Relaxed) {
                collector.waiting.insert(number, finished);
                is_over.store(collector.collect(&judge, count), Relaxed);
            }
        }
    });
    std::mem::replace(&mut lock(&collector).summary, Ok(LevelSummary::default()))
}

impl Collector<'_> {
    /// Takes the levels that are now due, and says whether the search is over.
    fn collect(&mut self, judge: &Judge, count: usize) -> bool {
        while let Some(finished) = self.waiting.remove(&self.next) {
            self.next += 1;
            if let Err(halt) = finished.and_then(|(first, peak)| self.pick(judge, first, peak)) {
                self.summary = Err(halt);
            }
            if self.summary.is_err() || self.seen.len() == count || self.fruitless == FRUITLESS {
                return true;
            }
        }
        false
    }

    /// Takes the best level of a climb that no earlier climb has given.
    fn pick(&mut self, judge: &Judge, mut level: Option<Level>, mut peak: Peak) -> Run<()> {
        while level.as_ref().is_some_and(|level| !self.seen.insert(level.text.clone())) {
            level = peak.next_level(judge)?;
        }
        self.fruitless = if level.is_some() { 0 } else { self.fruitless + 1 };
        level.into_iter().for_each(&mut self.take);
        if let Ok(summary) = &mut self.summary {
            *summary = LevelSummary { levels: self.seen.len(), longest: summary.longest.max(peak.longest) };
        }
        Ok(())
    }
}
