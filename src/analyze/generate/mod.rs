//! Level generation: finds inputs that make good levels, by simulated annealing with restarts.
//!
//! Each level is the best result of its own annealing run. Runs are numbered and seeded by their numbers, and their
//! levels are collected in that order. So the number of threads affects only the speed, and never the output.

mod anneal;
mod board;
mod evaluator;
mod mutator;
mod signs;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::limits::{Halt, Run, lock};
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::input::Given;
use crate::search::in_parallel;
use crate::solve::Solver;
pub use anneal::NearMiss;
use anneal::{Shortlist, anneal};
use evaluator::Evaluator;
pub use evaluator::{Level, Requirements};
use mutator::Mutator;
use signs::Quotas;
pub use signs::SignCount;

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

pub struct Generated {
    /// The levels that were found, from easy to hard: by the length of the solution, and then by their states.
    pub levels: Vec<Level>,
    /// The limit or the error that ended the search. Otherwise the candidate that came nearest to being a level, unless
    /// no candidate with a solution failed a requirement.
    pub ending: Run<Option<NearMiss>>,
}

/// The result of one annealing run: its best level, and its remaining candidates in case that level is a duplicate.
type RunResult = Run<(Option<Level>, Shortlist)>;

/// Puts runs that finish out of order back in order, and collects their levels without duplicates.
#[derive(Default)]
struct LevelCollector {
    waiting: BTreeMap<u64, RunResult>,
    next: u64,
    levels: Vec<Level>,
    seen: FxHashSet<String>,
    fruitless: usize,
    nearest: Option<NearMiss>,
    halt: Option<Halt>,
}

pub fn generate(request: &Request, settings: &Settings) -> Generated {
    let collector = Mutex::new(LevelCollector::default());
    let searched = search(request, settings, &collector);
    let LevelCollector { mut levels, nearest, halt, .. } = std::mem::take(&mut *lock(&collector));
    levels.sort_by_key(|level| (level.length, level.states));
    Generated { levels, ending: searched.and(halt.map_or(Ok(nearest), Err)) }
}

fn search(request: &Request, settings: &Settings, collector: &Mutex<LevelCollector>) -> Run<()> {
    let Request { first, given, varied, ref requirements, count, seed } = *request;
    // A candidate on which a rule fails is silently discarded, so errors in the file must be caught here.
    let space = Space::new(first, settings)?;
    let solver = Solver::new(&space);
    solver.require_goal()?;
    solver.test_trusted_hints_near_start()?;
    for start in space.starts.chunks(space.width()).take(1) {
        space.is_goal(start).and(space.steps_from(start))?;
    }

    let mutator = Mutator::new(first, varied, &settings.limits)?;
    let evaluator = Evaluator {
        quotas: Quotas::new(&requirements.signs, &mutator)?,
        mutator,
        requirements,
        given,
        settings,
    };
    if let Some(warn) = settings.warn {
        evaluator.mutator.notes().for_each(|note| warn(&note));
    }
    let (numbers, is_over) = (AtomicU64::new(0), AtomicBool::new(count == 0));
    in_parallel(0..settings.threads(), |_| {
        while !is_over.load(Relaxed) {
            let number = numbers.fetch_add(1, Relaxed);
            let rng = Rng::with_seed(xxh3_64_with_seed(&number.to_le_bytes(), seed));
            let finished = evaluator.mutator.case(first.inputs.clone()).and_then(|first| {
                let mut shortlist =
                    anneal(&evaluator, first, target_length(request, number), rng, || is_over.load(Relaxed))?;
                Ok((if is_over.load(Relaxed) { None } else { shortlist.next_level(&evaluator)? }, shortlist))
            });
            let mut collector = lock(collector);
            if !is_over.load(Relaxed) {
                collector.waiting.insert(number, finished);
                is_over.store(collector.collect(&evaluator, count), Relaxed);
                settings
                    .limits
                    .announce(Some(&format!("found {} of {count} levels", collector.levels.len())));
            }
        }
    });
    settings.limits.announce(None);
    Ok(())
}

/// The length at which a run aims. The first runs, one for each level, are spread evenly over a bounded range of lengths, so
/// that the levels get harder step by step. Any further run aims at the greatest length.
fn target_length(request: &Request, run: u64) -> usize {
    let (&least, &greatest) = (request.requirements.lengths.start(), request.requirements.lengths.end());
    let (steps, below) =
        (request.count.saturating_sub(1) as u128, request.count.saturating_sub(run as usize + 1) as u128);
    if greatest == usize::MAX || below == 0 {
        return greatest;
    }
    greatest - (greatest.saturating_sub(least) as u128 * below / steps) as usize
}

impl LevelCollector {
    /// Takes the levels of the finished runs that are next in order. Returns true if generation is over.
    fn collect(&mut self, evaluator: &Evaluator, count: usize) -> bool {
        while let Some(finished) = self.waiting.remove(&self.next) {
            self.next += 1;
            self.halt = finished.and_then(|(first, shortlist)| self.pick(evaluator, first, shortlist)).err();
            if self.halt.is_some() || self.levels.len() == count || self.fruitless == MAX_FRUITLESS_RUNS {
                return true;
            }
        }
        false
    }

    /// Takes the best level of a run, passing over levels that earlier runs have given.
    fn pick(&mut self, evaluator: &Evaluator, mut level: Option<Level>, mut shortlist: Shortlist) -> Run<()> {
        while level.as_ref().is_some_and(|level| !self.seen.insert(level.text.clone())) {
            level = shortlist.next_level(evaluator)?;
        }
        self.fruitless = if level.is_some() { 0 } else { self.fruitless + 1 };
        self.levels.extend(level);
        self.nearest =
            self.nearest.take().into_iter().chain(shortlist.nearest).min_by_key(|miss| miss.distance);
        Ok(())
    }
}
