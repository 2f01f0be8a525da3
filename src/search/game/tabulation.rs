//! Backward induction (Zermelo, 1913) by depth-first search with a memo: it values every position that can be reached, in
//! a game with no cycles. It stores no moves.
//!
//! Threads share the memo, and each takes a position's moves in an order of its own, so that they seldom do the same work.
//! A search keeps nothing but the memo between two runs, as it is quick to find the way down again.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::memo::{Inserted, Memo, MemoView};
use super::{GameScore, Scoring, Verdicts, out_of_range};
use crate::base::label::Label;
use crate::base::limits::{Progress, Run};
use crate::search::{Expand, Successors, System, in_parallel};

/// How many positions a thread expands between two looks at the limits and at the other threads.
const POLL_EVERY: u64 = 256;

pub struct Tabulation<'a, S> {
    system: &'a S,
    scoring: Scoring,
    memo: Memo,
    /// How many positions the memo holds.
    positions: AtomicU64,
    /// How many have been expanded, counting repeats.
    expanded: AtomicU64,
}

#[derive(Debug, PartialEq)]
pub enum Tabulated {
    Score(GameScore),
    /// The budget is spent.
    Paused,
    /// Play can go round a cycle. These are the standard forms along a line of play, of which the last has come before.
    Cycle(Vec<Vec<u64>>),
}

/// What the threads of one run share.
struct Shared {
    /// The count of expanded positions at which to pause.
    until: u64,
    is_over: AtomicBool,
    is_full: AtomicBool,
}

/// A position on the current line of play.
struct Frame {
    /// Where its own entry is among the pending ones. Those of its moves that are not yet valued come after that.
    entry: usize,
    best: GameScore,
}

impl<'a, S: System> Tabulation<'a, S> {
    /// Only the low `bits` of a state are used.
    pub fn new(system: &'a S, scoring: Scoring, bits: u32) -> Run<Self> {
        let memo = Memo::new(system.profile().width, bits, system.resources().limits)?;
        Ok(Self { system, scoring, memo, positions: 0.into(), expanded: 0.into() })
    }

    pub fn positions(&self) -> u64 {
        self.positions.load(Relaxed)
    }

    pub fn expanded(&self) -> u64 {
        self.expanded.load(Relaxed)
    }

    pub fn verdicts(&self) -> Verdicts {
        self.memo.scores().collect()
    }

    /// Values the position with this standard form, unless [`Self::expanded`] reaches `until` first.
    pub fn run(&mut self, root: &[u64], until: u64, max_threads: usize) -> Run<Tabulated> {
        let resources = self.system.resources();
        loop {
            if let Some(score) = self.memo.view::<0>().get(root) {
                return Ok(Tabulated::Score(score));
            }
            if self.expanded() >= until {
                return Ok(Tabulated::Paused);
            }
            let parallel_from = resources.thresholds.prove_after.saturating_mul(8);
            let is_small = self.positions() < parallel_from && max_threads > 1;
            let shared = Shared { until, is_over: false.into(), is_full: false.into() };
            let enough = if is_small { parallel_from } else { u64::MAX };
            let search = |thread| {
                let result = match self.system.profile().width {
                    1 => self.descend(self.memo.view::<1>(), root, thread, enough, &shared),
                    2 => self.descend(self.memo.view::<2>(), root, thread, enough, &shared),
                    _ => self.descend(self.memo.view::<0>(), root, thread, enough, &shared),
                };
                shared.is_over.store(true, Relaxed);
                result
            };
            for result in in_parallel(0..if is_small { 1 } else { max_threads }, search) {
                if let Some(line) = result? {
                    return Ok(Tabulated::Cycle(line));
                }
            }
            resources.limits.report(self.progress(0))?;
            if shared.is_full.into_inner() {
                self.memo.grow(resources.limits)?;
            }
        }
    }

    fn progress(&self, depth: usize) -> Progress {
        Progress { depth: depth as i64, states: self.positions() + depth as u64 }
    }

    /// One thread's search. It ends early once the memo holds `enough` positions, and gives a line that has a cycle, if it
    /// meets one.
    fn descend<const W: usize>(
        &self,
        memo: MemoView<W>,
        root: &[u64],
        thread: usize,
        enough: u64,
        shared: &Shared,
    ) -> Run<Option<Vec<Vec<u64>>>> {
        let (width, limits, scoring) = (memo.width(), self.system.resources().limits, self.scoring);
        let (mut worker, mut successors) = (self.system.worker(), Successors::new(self.system));
        // Each entry is a standard form and the label of the move to it.
        let (mut pending, mut frames) = ([root, &[0]].concat(), Vec::<Frame>::new());
        let (mut expanded, mut inserted, mut footprint) = (0, 0, limits.footprint());
        let cycle = loop {
            let Some(entry) = pending.len().checked_sub(width + 1) else { break None };
            let (key, label) = (&pending[entry..][..width], Label(pending[entry + width] as i64));
            let known = match frames.pop_if(|frame| frame.entry == entry) {
                Some(Frame { best, .. }) => {
                    match memo.insert(key, scoring.checked(best.into())?) {
                        Inserted::NoRoom => {
                            shared.is_full.store(true, Relaxed);
                            break None;
                        }
                        outcome => inserted += u64::from(outcome == Inserted::New),
                    }
                    Some(best)
                }
                None => memo.get(key),
            };
            if let Some(score) = known {
                if let Some(parent) = frames.last_mut() {
                    parent.best = parent.best.max(scoring.of_move(label, score));
                }
                pending.truncate(entry);
            } else {
                // Brent's method (1980): a line that goes on for ever comes back to a position at a power of two.
                let form = |frame: &Frame| &pending[frame.entry..][..width];
                if frames.len().checked_ilog2().is_some_and(|log| form(&frames[(1 << log) - 1]) == key) {
                    break Some(frames.iter().map(form).chain([key]).map(<[u64]>::to_vec).collect());
                }
                worker.expand(key, 1, &mut successors)?;
                let best = match successors.len() {
                    0 => scoring.at_end(&mut worker, key)?,
                    _ => self.best_known(&memo, &successors, thread, &mut pending)?,
                };
                frames.push(Frame { entry, best });
                expanded += 1;
            }
            if expanded + inserted >= POLL_EVERY {
                let is_spent =
                    self.expanded.fetch_add(std::mem::take(&mut expanded), Relaxed) >= shared.until;
                self.positions.fetch_add(std::mem::take(&mut inserted), Relaxed);
                footprint.set(size_of_val(&pending[..]) + size_of_val(&frames[..]));
                limits.report(self.progress(frames.len()))?;
                if self.positions() > self.memo.capacity() {
                    shared.is_full.store(true, Relaxed);
                    break None;
                }
                if is_spent || self.positions() >= enough || shared.is_over.load(Relaxed) {
                    break None;
                }
            }
        };
        self.expanded.fetch_add(expanded, Relaxed);
        self.positions.fetch_add(inserted, Relaxed);
        Ok(cycle)
    }

    /// The best score among the moves whose results are in the memo. The other moves are added to `pending`.
    #[inline(always)]
    fn best_known<const W: usize>(
        &self,
        memo: &MemoView<W>,
        successors: &Successors,
        thread: usize,
        pending: &mut Vec<u64>,
    ) -> Run<GameScore> {
        let (keys, first, mut best) =
            (successors.keys().chunks_exact(memo.width()), pending.len(), GameScore::MIN);
        keys.clone().for_each(|key| memo.prefetch(key));
        for (at, key) in keys.enumerate() {
            match (memo.get(key), Label(successors.cost(at))) {
                (_, Label::INVALID) => return Err(out_of_range()),
                (Some(score), label) => best = best.max(self.scoring.of_move(label, score)),
                (None, label) => pending.extend(key.iter().copied().chain([label.0 as u64])),
            }
        }
        let (added, stride) = (&mut pending[first..], memo.width() + 1);
        if thread > 0 && added.len() > stride {
            let count = added.len() / stride;
            // The last entry is taken first. An odd thread begins at the other end, and each further pair somewhere else.
            if thread % 2 == 1 {
                added.reverse();
                added.chunks_exact_mut(stride).for_each(<[u64]>::reverse);
            }
            if thread > 1 {
                added.rotate_left(crate::search::hash(&[added[0], thread as u64]) as usize % count * stride);
            }
        }
        Ok(best)
    }
}
