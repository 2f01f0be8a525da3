//! Dijkstra's algorithm (1959) with a bucket queue, for the three objectives that have a [`Score`].
//!
//! Under "min-sum" the search keeps every optimal parent of a state, and so finds the first optimal solution in move
//! order.
//!
//! States of one score are settled in batches. Threads expand a batch, and each collects the moves that may improve a
//! score in a [`RelaxationBuffer`]. One thread then applies those relaxations in order. The frontier holds whole
//! states, so only the [`CostTable`] is read at random. The batches do not depend on the number of threads or on the
//! representation of the cost table, so the answer does not either.

mod cost_table;
mod parent_links;
mod relaxations;

use itertools::izip;

use super::bucket_queue::BucketQueue;
use super::table::NONE;
use super::{
    Budget, Expand, Failure, Found, Objective, Path, Profile, Resources, Score, Search, Status, System,
    answers, append, in_parallel, total_overflows,
};
use crate::base::limits::{Footprint, Halt, Progress, Run};
use cost_table::CostTable;
use parent_links::ParentLink;
use relaxations::{Relaxation, RelaxationBuffer};

/// The lower limit on the capacity of a batch, in states.
const MIN_BATCH: usize = 32;
/// About the most words of successors that a batch may make.
const BATCH_WORDS: usize = 1 << 18;
/// How many relaxations ahead of the current one to prefetch.
const PREFETCH_DISTANCE: usize = 16;

/// The states that a best solution might pass through, the starts first, and the score of each.
#[derive(Default)]
pub struct Region {
    pub states: Vec<u64>,
    pub scores: Vec<Score>,
}

pub struct Dijkstra<'a, S: System + 'a> {
    system: &'a S,
    profile: Profile,
    resources: Resources<'a>,
    worker: S::Worker<'a>,
    /// Whether `parent_links` records every optimal parent of a state, and not only the first.
    keeps_ties: bool,
    cost_table: CostTable,
    /// The number of states at which the system is next asked for a dense index.
    index_after: u64,
    parent_links: Vec<ParentLink>,
    /// Each entry is a packed [`ParentLink`], followed by the words of the state that the link leads to.
    frontier: BucketQueue<u64>,
    frontier_words: usize,
    footprint: Footprint,
    /// The bucket that is being settled. `score` is its score, and `read` is how many of its words have been consumed.
    bucket: Vec<u64>,
    score: Score,
    read: usize,
    /// The states of the current batch. `slots` has their slots in the cost table.
    states: Vec<u64>,
    slots: Vec<u32>,
    answers: Vec<u64>,
    /// One buffer for each thread that has worked on a batch.
    buffers: Vec<RelaxationBuffer>,
    /// How many states have been expanded. `generated` is how many successors they had.
    expanded: usize,
    generated: usize,
}

impl<S: System> Search for Dijkstra<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        while self.settle_next_batch()? {
            if let Some(goal) = self.find_goal()? {
                let goals = if self.keeps_ties { self.tied_goals()? } else { vec![goal] };
                return Ok(Status::Done(Found::Goal(self.path_to(&goals)?)));
            }
            self.expand()?;
            if self.cost_table.len() > budget.states() {
                return Ok(Status::Running { depth: self.progress().depth });
            }
        }
        Ok(Status::Done(Found::Exhausted { states: Some(self.cost_table.len()) }))
    }

    fn bound(&self) -> Score {
        self.score
    }
}

impl<'a, S: System> Dijkstra<'a, S> {
    pub fn new(system: &'a S) -> Run<Self> {
        let (profile, resources) = (system.profile(), system.resources());
        debug_assert_ne!(profile.objective, Objective::MaxSum);
        resources.log(|| {
            "search: cheapest first; visited set: a hash table of whole states, to begin with".into()
        });
        let mut search = Self {
            system,
            profile,
            resources,
            worker: system.worker(),
            keeps_ties: profile.objective == Objective::MinSum,
            cost_table: CostTable::new(profile.width),
            index_after: resources.thresholds.prove_after,
            parent_links: Vec::new(),
            frontier: BucketQueue::default(),
            frontier_words: 0,
            footprint: resources.limits.footprint(),
            bucket: Vec::new(),
            score: 0,
            read: 0,
            states: Vec::new(),
            slots: Vec::new(),
            answers: Vec::new(),
            buffers: vec![RelaxationBuffer::new(system)],
            expanded: 0,
            generated: 0,
        };
        let starts = search.buffers[0].start(system, &mut search.worker, NONE);
        starts.map_err(|failure| failure.blamed_on_start(system))?;
        search.apply_relaxations(0)?;
        Ok(search)
    }

    /// Settles every reachable state, and returns the worst of their optimal costs.
    pub fn farthest(mut self) -> Run<i64> {
        let mut worst = 0;
        self.keeps_ties = false;
        while self.settle_next_batch()? {
            // The start states are settled first, and are skipped here because the empty path has no cost.
            if !self.slots.is_empty() && self.parent_links.last().is_some_and(|link| link.parent != NONE) {
                worst = self.profile.objective.cost_of(self.score);
            }
            self.expand()?;
        }
        Ok(worst)
    }

    /// Every state that a path no worse than `bound` leads to.
    pub fn region(mut self, bound: Score) -> Run<Region> {
        let mut region = Region::default();
        self.keeps_ties = false;
        while self.next_bucket() && self.score <= bound && self.settle_next_batch()? {
            region.states.extend_from_slice(&self.states);
            region.scores.extend(self.slots.iter().map(|_| self.score));
            self.expand()?;
        }
        Ok(region)
    }

    fn progress(&self) -> Progress {
        let depth = if self.score == 0 { 0 } else { self.profile.objective.cost_of(self.score) };
        Progress { depth, states: self.cost_table.len() }
    }

    /// Pops the next bucket if the current one is used up. Returns false if the frontier is empty.
    fn next_bucket(&mut self) -> bool {
        if self.read == self.bucket.len() {
            let Some((score, bucket)) = self.frontier.pop() else { return false };
            self.frontier_words -= self.bucket.len();
            (self.score, self.bucket, self.read) = (score, bucket, 0);
        }
        true
    }

    /// Settles the next batch, or returns false if the frontier is empty. The batch itself is empty if all its entries
    /// were stale.
    fn settle_next_batch(&mut self) -> Run<bool> {
        if !self.next_bucket() {
            return Ok(false);
        }
        self.settle();
        if self.profile.objective == Objective::MinSum
            && self.score > i64::MAX as u64
            && !self.slots.is_empty()
        {
            return Err(total_overflows().into());
        }
        self.resources.limits.report(self.progress()).map(|()| true)
    }

    /// Fills the batch with unsettled states from the current bucket, and records their parent links.
    fn settle(&mut self) {
        let width = self.profile.width;
        // A batch is a small fraction of the search so far, so that no limit or checkpoint is overshot by much.
        let words_each = (self.generated / self.expanded.max(1) + 1) * width;
        let batch_size = (self.expanded / 16).min(BATCH_WORDS / words_each).max(MIN_BATCH);
        self.states.clear();
        self.slots.clear();
        for entry in self.bucket[self.read..].chunks_exact(1 + width) {
            self.read += entry.len();
            let link = ParentLink::unpacked(entry[0]);
            if self.cost_table.settle(link.slot) {
                self.parent_links.push(link);
                self.slots.push(link.slot);
                append(&mut self.states, &entry[1..]);
                if self.slots.len() == batch_size {
                    break;
                }
            } else if self.keeps_ties && self.cost_table.score(link.slot.into()) == self.score {
                self.parent_links.push(link);
            }
        }
    }

    /// The slot of the batch's first goal.
    fn find_goal(&mut self) -> Run<Option<u32>> {
        let tested = answers(self.slots.len(), &mut self.answers, |out| self.worker.goals(&self.states, out));
        match self.answers.iter().position(|&answer| answer != 0) {
            Some(at) => Ok(Some(self.slots[at])),
            None => tested.map(|()| None).map_err(|failure| self.blame(failure)),
        }
    }

    /// The slots of all the goals with the current score: those in the batch just tested, and in the rest of its
    /// bucket.
    fn tied_goals(&mut self) -> Run<Vec<u32>> {
        let mut goals = Vec::new();
        loop {
            goals.extend(
                self.slots.iter().zip(&self.answers).filter(|(_, is)| **is != 0).map(|(slot, _)| slot),
            );
            if self.read == self.bucket.len() {
                return Ok(goals);
            }
            self.settle();
            self.find_goal()?;
        }
    }

    fn expand(&mut self) -> Run<()> {
        let (system, width, score) = (self.system, self.profile.width, self.score);
        let min_share = self.resources.thresholds.parallel_queue.div_ceil(4);
        let threads = (self.slots.len() / min_share).clamp(1, self.resources.threads);
        let gathered = if threads == 1 {
            self.buffers[0].gather(&mut self.worker, &self.cost_table, (&self.states, &self.slots), score)
        } else {
            self.buffers.resize_with(self.buffers.len().max(threads), || RelaxationBuffer::new(system));
            let (cost_table, len) = (&self.cost_table, self.slots.len());
            let (states, slots) = (&self.states, &self.slots);
            let gathered = in_parallel(self.buffers[..threads].iter_mut().enumerate(), |(thread, buffer)| {
                let (first, end) = (len * thread / threads, len * (thread + 1) / threads);
                let share = (&states[first * width..end * width], &slots[first..end]);
                let gathered = buffer.gather(&mut system.worker(), cost_table, share, score);
                gathered.map_err(|failure| Failure { at: first + failure.at, ..failure })
            });
            gathered.into_iter().collect()
        };
        gathered.map_err(|failure| self.blame(failure))?;
        self.expanded += self.slots.len();
        let progress = self.progress();
        (0..threads)
            .try_for_each(|thread| self.apply_relaxations(thread))
            .map_err(|halt| halt.after(progress))?;
        self.consider_index().map_err(|halt| halt.after(progress))
    }

    /// Applies one thread's relaxations: each that improves a score, or ties when ties are kept, goes on the frontier.
    fn apply_relaxations(&mut self, thread: usize) -> Run<()> {
        let RelaxationBuffer { relaxations, states, keys, slots, generated, .. } = &mut self.buffers[thread];
        self.generated += *generated;
        self.cost_table.assign_slots(keys, slots, self.resources.limits)?;
        let ahead = slots.iter().skip(PREFETCH_DISTANCE).chain([&0; PREFETCH_DISTANCE]);
        for (&Relaxation { parent, score }, &slot, &ahead, state) in
            izip!(&*relaxations, &*slots, ahead, states.chunks_exact(self.profile.width))
        {
            self.cost_table.prefetch(ahead.into());
            if self.cost_table.improve(slot, score)
                || self.keeps_ties && self.cost_table.score(slot.into()) == score
            {
                let bucket = self.frontier.at(score);
                bucket.push(ParentLink { parent, slot }.packed());
                append(bucket, state);
                self.frontier_words += 1 + state.len();
            }
        }
        self.footprint.set(self.frontier_words * size_of::<u64>() + size_of_val(&self.parent_links[..]));
        Ok(())
    }

    /// Each time that the number of states has doubled, tries to switch the cost table to a dense index. A switch
    /// renumbers every stored slot.
    fn consider_index(&mut self) -> Run<()> {
        if self.cost_table.len() < self.index_after {
            return Ok(());
        }
        self.index_after = 2 * self.cost_table.len();
        let Some(slots) = self.cost_table.switch_to_index(self.system, &mut self.worker)? else {
            return Ok(());
        };
        self.parent_links.iter_mut().for_each(|link| *link = link.renumbered(&slots));
        for bucket in self.frontier.iter_mut().chain([&mut self.bucket]) {
            for word in bucket.iter_mut().step_by(1 + self.profile.width) {
                *word = ParentLink::unpacked(*word).renumbered(&slots).packed();
            }
        }
        Ok(())
    }

    fn path_to(&self, ends: &[u32]) -> Run<Path> {
        parent_links::first_path(self.system, &self.cost_table, &self.parent_links, ends)
    }

    /// Turns a failure in the current batch into an error that shows the path to the failing state.
    fn blame(&self, failure: Failure) -> Halt {
        let at = failure.at;
        failure.blamed(self.system, || self.path_to(&[self.slots[at]])).after(self.progress())
    }
}
