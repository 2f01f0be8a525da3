//! One iteration of IDA* (Korf, 1985) on all cores: finds the first solution in move order within a cost threshold.
//!
//! The top of the tree is split into subtrees, which threads take in turn. Each thread goes depth first by batches of
//! nodes, not single nodes, so that the cache misses of large tables overlap. Batches and subtrees are both in move
//! order, so the answer depends on neither the batch size nor the number of threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::derived::heuristic::lookup::{LookupScratch, SearchTables};
use crate::derived::heuristic::move_pruning::MoveHistory;
use crate::derived::heuristic::subtrees::{MoveTree, Route, Subtree};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::{Model, Place};
use crate::derived::work_queue::WorkQueue;

/// The number of nodes at which a batch counts as full.
const BATCH: usize = 192;
/// How many subtrees to make for each thread, so that the load evens out.
const SUBTREES_PER_THREAD: usize = 512;

/// The heuristic that the puzzle file gives as its `estimate`, in the model's cost units.
pub trait Estimate: Sync {
    fn estimator(&self) -> Estimator<'_>;
}

/// One thread's evaluator of an [`Estimate`]. It takes concatenated states, and overwrites the list with their values.
pub type Estimator<'a> = Box<dyn FnMut(&[Place], &mut Vec<u32>) + 'a>;

/// What one iteration reads.
pub struct Iteration<'a> {
    pub model: &'a Model,
    pub tables: &'a SearchTables,
    pub estimate: Option<&'a dyn Estimate>,
    pub meter: &'a Meter<'a>,
}

pub enum IterationResult {
    Solved(Route),
    /// Every solution exceeds the threshold by at least this much.
    ThresholdTooLow(u32),
    /// The threshold cut nothing off, so there is no solution at any cost.
    Exhausted,
}

#[derive(Clone, Copy)]
struct IdaNode {
    /// The parent's index in the batch one level up.
    parent: u32,
    /// The move from the parent.
    move_index: u16,
    /// The threshold minus the cost so far.
    remaining: u16,
    history: MoveHistory,
}

#[derive(Default)]
struct NodeBatch {
    nodes: Vec<IdaNode>,
    /// The nodes' states, concatenated. The buffer is reused, so it may have stale data after them.
    states: Vec<Place>,
}

/// One thread's search.
struct IdaStarWorker<'a> {
    iteration: &'a Iteration<'a>,
    /// The number of places in a state.
    width: usize,
    /// The current batch at each depth. Depth 0 holds the subtree's root.
    batches: Vec<NodeBatch>,
    /// The successors that are yet to be tested. Each has its hash if it is within the perimeter's range, or else 0.
    candidates: Vec<(IdaNode, u64)>,
    /// The indices of the new children that no heuristic has cut off yet.
    alive: Vec<u32>,
    /// The latest heuristic's value for each node in `alive`.
    h_values: Vec<u32>,
    scratch: LookupScratch,
    estimator: Option<Estimator<'a>>,
    /// The least amount by which a node that was cut off exceeded the threshold.
    shortfall: u32,
    /// Whether another thread has solved an earlier subtree, which makes the current subtree pointless.
    is_superseded: &'a dyn Fn() -> bool,
    pending_work: PendingWork<'a>,
}

impl<'a> Iteration<'a> {
    /// `threshold` must be a lower bound on the optimal cost, because only goals at exactly that cost are recognised.
    pub fn run(&self, starts: &[Vec<Place>], threshold: u16, threads: usize) -> Metered<IterationResult> {
        let tree = MoveTree { moves: &self.model.moves, move_pruning: &self.tables.move_pruning };
        let top = tree.split(
            starts,
            threshold.into(),
            if threads > 1 { SUBTREES_PER_THREAD * threads } else { 1 },
            |_| {},
        );
        let first_solved = AtomicUsize::new(usize::MAX);
        let results = WorkQueue::run(&top.subtrees, threads, |queue| {
            let current = std::cell::Cell::new(0);
            let is_superseded = || first_solved.load(Relaxed) < current.get();
            let (mut worker, mut found) = (IdaStarWorker::new(self, &is_superseded), None);
            while let Some((at, subtree)) = queue.take() {
                current.set(at);
                if let Some(route) = worker.search_subtree(subtree)? {
                    first_solved.fetch_min(at, Relaxed);
                    queue.close();
                    found = Some((at, route));
                }
            }
            // A solution that has been found is kept even if a limit is hit now.
            worker.pending_work.flush().or_else(|stop| if found.is_some() { Ok(()) } else { Err(stop) })?;
            Ok((found, worker.shortfall))
        })?;
        let shortfall = results.iter().map(|(_, shortfall)| *shortfall).chain(top.is_cut.then_some(1)).min();
        Ok(match results.into_iter().filter_map(|(found, _)| found).min_by_key(|(at, _)| *at) {
            Some((_, route)) => IterationResult::Solved(route),
            None => shortfall
                .filter(|&shortfall| shortfall < u32::MAX)
                .map_or(IterationResult::Exhausted, IterationResult::ThresholdTooLow),
        })
    }
}

impl NodeBatch {
    #[inline]
    fn state(&self, at: usize, width: usize) -> &[Place] {
        &self.states[at * width..][..width]
    }
}

impl<'a> IdaStarWorker<'a> {
    fn new(iteration: &'a Iteration<'a>, is_superseded: &'a dyn Fn() -> bool) -> Self {
        Self {
            iteration,
            width: iteration.model.tokens.len(),
            batches: vec![NodeBatch::default()],
            candidates: Vec::new(),
            alive: Vec::new(),
            h_values: Vec::new(),
            scratch: LookupScratch::default(),
            estimator: iteration.estimate.map(Estimate::estimator),
            shortfall: u32::MAX,
            is_superseded,
            pending_work: PendingWork::new(iteration.meter),
        }
    }

    fn search_subtree(&mut self, subtree: &Subtree) -> Metered<Option<Route>> {
        let node = IdaNode {
            parent: 0,
            move_index: 0,
            remaining: subtree.remaining as u16,
            history: subtree.history,
        };
        self.batches[0] = NodeBatch { nodes: vec![node], states: subtree.state.clone() };
        let below = self.descend(0)?;
        Ok(below.map(|below| Route {
            start: subtree.route.start,
            moves: [&subtree.route.moves[..], &below].concat(),
        }))
    }

    /// Searches the batch at `depth` and everything below it. Returns the moves from the subtree's root to the first
    /// goal.
    fn descend(&mut self, depth: usize) -> Metered<Option<Vec<u16>>> {
        let batch = &self.batches[depth];
        let is_goal = |at: &usize| {
            batch.nodes[*at].remaining == 0 && self.iteration.model.is_goal(batch.state(*at, self.width))
        };
        // When costs differ, a longer solution below an earlier node may precede this goal in move order. So the nodes
        // before the goal are still searched.
        let goal = (0..batch.nodes.len()).find(is_goal);
        let mut parents = 0..goal.unwrap_or(batch.nodes.len());
        if self.batches.len() == depth + 1 {
            self.batches.push(NodeBatch::default());
        }
        while !parents.is_empty() && !(self.is_superseded)() {
            let mut children = std::mem::take(&mut self.batches[depth + 1]);
            children.nodes.clear();
            while !parents.is_empty() && children.nodes.len() < BATCH {
                self.generate_candidates(depth, &mut parents);
                self.filter_candidates(depth, &mut children)?;
            }
            self.batches[depth + 1] = children;
            if let Some(moves) = self.descend(depth + 1)? {
                return Ok(Some(moves));
            }
        }
        Ok(goal.map(|at| self.moves_to(depth, at)))
    }

    /// The moves from the subtree's root to node `at` of the batch at `depth`.
    fn moves_to(&self, depth: usize, mut at: usize) -> Vec<u16> {
        let mut moves = vec![0; depth];
        for (number, batch) in moves.iter_mut().zip(&self.batches[1..]).rev() {
            (*number, at) = (batch.nodes[at].move_index, batch.nodes[at].parent as usize);
        }
        moves
    }

    /// Fills `candidates` with the successors of the next few `parents`, and prefetches their perimeter filter words.
    #[inline(never)]
    fn generate_candidates(&mut self, depth: usize, parents: &mut std::ops::Range<usize>) {
        let (batch, Iteration { tables, .. }) = (&self.batches[depth], self.iteration);
        self.candidates.clear();
        while self.candidates.len() < BATCH
            && let Some(at) = parents.next()
        {
            let (parent, state) = (batch.nodes[at], batch.state(at, self.width));
            for transition in tables.move_pruning.after(parent.history) {
                let Some(remaining) = parent.remaining.checked_sub(transition.cost) else {
                    self.shortfall = self.shortfall.min((transition.cost - parent.remaining).into());
                    continue;
                };
                let node = IdaNode {
                    parent: at as u32,
                    move_index: transition.move_index,
                    remaining,
                    history: transition.history,
                };
                match tables.perimeter.get(usize::from(remaining)) {
                    None => self.candidates.push((node, 0)),
                    Some(_) => self
                        .candidates
                        .extend(tables.hash.after(transition.move_index, state).map(|hash| (node, hash))),
                }
            }
        }
        // The prefetches have a loop to themselves, as only then are many in flight at once.
        for (node, hash) in self.candidates.iter().filter(|_| !tables.perimeter.is_empty()) {
            if let Some(filter) = tables.perimeter.get(usize::from(node.remaining)) {
                filter.prefetch(*hash);
            }
        }
    }

    /// Appends to `children` the candidates that pass the perimeter, the heuristics and the file's estimate.
    #[inline(never)]
    fn filter_candidates(&mut self, depth: usize, children: &mut NodeBatch) -> Metered<()> {
        let (batch, width, Iteration { model, tables, .. }) =
            (&self.batches[depth], self.width, self.iteration);
        let first = children.nodes.len();
        let room = (first + self.candidates.len()) * width;
        if children.states.len() < room {
            children.states.resize(room, 0);
        }
        for &(node, hash) in &self.candidates {
            if tables.perimeter.get(usize::from(node.remaining)).is_some_and(|filter| !filter.may_have(hash))
            {
                self.shortfall = 1;
                continue;
            }
            let after = &mut children.states[children.nodes.len() * width..][..width];
            if model.moves[usize::from(node.move_index)]
                .apply(batch.state(node.parent as usize, width), after)
            {
                children.nodes.push(node);
            }
        }
        let mut work = self.candidates.len() * tables.hash.work();
        self.alive.clear();
        self.alive.extend(first as u32..children.nodes.len() as u32);
        let least_remaining =
            children.nodes[first..].iter().map(|node| node.remaining.into()).min().unwrap_or(u32::MAX);
        for heuristic in tables.heuristics.iter().filter(|heuristic| least_remaining < heuristic.max_value) {
            work += self.alive.len() * heuristic.work();
            let states = self.alive.iter().map(|&at| children.state(at as usize, width));
            heuristic.evaluate_batch(states, &mut self.scratch, &mut self.h_values);
            self.cut_off(&children.nodes);
        }
        self.compact(children, first);
        if let Some(estimator) = &mut self.estimator {
            work += self.alive.len() * 4;
            estimator(&children.states[first * width..children.nodes.len() * width], &mut self.h_values);
            self.alive.clear();
            self.alive.extend(first as u32..children.nodes.len() as u32);
            self.cut_off(&children.nodes);
            self.compact(children, first);
        }
        self.pending_work.add(self.candidates.len(), work)
    }

    /// Removes from `alive` the nodes whose value in `h_values` exceeds their remaining cost. About half do, so the
    /// loop avoids a branch that would be mispredicted.
    #[inline]
    fn cut_off(&mut self, nodes: &[IdaNode]) {
        let mut kept = 0;
        for (number, &bound) in self.h_values.iter().enumerate() {
            let at = self.alive[number];
            let excess = bound.saturating_sub(nodes[at as usize].remaining.into());
            self.shortfall = self.shortfall.min(if excess == 0 { u32::MAX } else { excess });
            self.alive[kept] = at;
            kept += usize::from(excess == 0);
        }
        self.alive.truncate(kept);
    }

    /// Removes the nodes from index `first` on that are not in `alive`, keeping the order of the others.
    #[inline]
    fn compact(&self, batch: &mut NodeBatch, first: usize) {
        if first + self.alive.len() < batch.nodes.len() {
            for (to, from) in (first..).zip(self.alive.iter().map(|&at| at as usize)) {
                batch.nodes[to] = batch.nodes[from];
                batch.states.copy_within(from * self.width..(from + 1) * self.width, to * self.width);
            }
            batch.nodes.truncate(first + self.alive.len());
        }
    }
}
