//! Beam search, for any solution quickly: breadth-first search that keeps only the best-scoring states of each layer.
//!
//! A state's score is the sum of many heuristics. That sum is not admissible, but it tells far more states apart than
//! their maximum does. When a beam enters the perimeter (the stored states near the goal), IDA* finds the remaining
//! moves. A beam that stalls is restarted three times as wide, with the larger tables that its work has justified.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::base::diagnostic::grouped;
use crate::base::limits::lock;
use crate::base::tuning::{BEAM_PATTERN_ENTRIES, BEAM_PATTERN_OVERLAP, BEAM_STALL_LAYERS};
use crate::derived::heuristic::grouping::Affinity;
use crate::derived::heuristic::lookup::{DerivedHeuristic, HeuristicKind, LookupScratch, SearchTables};
use crate::derived::heuristic::move_pruning::{MoveHistory, MovePruning};
use crate::derived::heuristic::projection::{CostPartition, PatternIndex};
use crate::derived::heuristic::selection::{BuildContext, cost_partition_for};
use crate::derived::heuristic::subtrees::Route;
use crate::derived::meter::{Interruption, Metered, PendingWork};
use crate::derived::model::Place;
use crate::derived::search::ida_star::{Iteration, IterationResult};
use crate::derived::work_queue::WorkQueue;

/// How many states a thread takes at a time.
const SHARE: usize = 64;

/// A candidate for the next layer. The field order makes sorting put the best first, with duplicate states adjacent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BeamNode {
    score: u32,
    hash: u64,
    parent: u32,
    move_index: u16,
    history: MoveHistory,
}

struct BeamSearch<'a> {
    context: BuildContext<'a>,
    starts: &'a [Vec<Place>],
    tables: SearchTables,
    /// The heuristics whose sum is a state's score.
    guides: Vec<Arc<DerivedHeuristic>>,
    /// The most states that a layer keeps.
    width: usize,
    /// For each layer after the starts, each state's parent index and the move from that parent.
    parents: Vec<Vec<(u32, u16)>>,
    /// The states of the last layer, concatenated.
    states: Vec<Place>,
    histories: Vec<MoveHistory>,
}

/// Runs ever wider beams. Returns `None` if a beam that never had to drop a state found no solution.
pub fn search(context: BuildContext, starts: &[Vec<Place>], first_width: usize) -> Metered<Option<Route>> {
    let BuildContext { model_tables, meter, .. } = context;
    let (mut width, mut expected) = (first_width, 0);
    loop {
        let (tables, guides) = {
            let mut heuristics = lock(&model_tables.heuristics);
            heuristics.build_due_tables(context, expected)?;
            let tables = heuristics.tables();
            if heuristics.guide.is_none()
                && cost_partition_for(&model_tables.model) == CostPartition::FullCost
                && !tables.perimeter.is_empty()
            {
                heuristics.guide = Some(Arc::new(overlapping_patterns(context)?));
            }
            let guides =
                heuristics.guide.clone().map_or_else(|| tables.heuristics.clone(), |guide| vec![guide]);
            (tables, guides)
        };
        meter.resources.log(|| format!("search: a beam of {} states", grouped(width)));
        let (states, histories) = (starts.concat(), vec![MovePruning::START; starts.len()]);
        let mut beam =
            BeamSearch { context, starts, tables, guides, width, parents: Vec::new(), states, histories };
        let before = meter.work();
        let found = beam.run()?;
        if found.is_some() || beam.parents.iter().all(|layer| layer.len() < width) && beam.states.is_empty() {
            return Ok(found);
        }
        lock(&model_tables.heuristics).unspent_work += meter.work() - before;
        (width, expected) = (width * 3, (meter.work() - before) * 3);
    }
}

/// A guide that sums small pattern databases over tokens (pieces or cells) that get in each other's way. Each token is
/// in several patterns, so the sum is not admissible.
fn overlapping_patterns(context: BuildContext) -> Metered<DerivedHeuristic> {
    let model = &context.model_tables.model;
    let widest = model.tokens.iter().map(|places| places.len()).max().unwrap_or(2);
    let size = (BEAM_PATTERN_ENTRIES.log(widest as f64) as usize).saturating_sub(model.hubs).max(1);
    let affinity = Affinity::new(model, CostPartition::FullCost);
    let groups = (0..BEAM_PATTERN_OVERLAP).flat_map(|variant| affinity.groups(model, size, variant)).unique();
    let indices = groups.filter_map(|group| PatternIndex::with_hubs(model, group)).collect_vec();
    context.meter.announce(&format!("{} small pattern databases, as a guide", indices.len()));
    let build =
        |index| context.pattern_database(index, CostPartition::FullCost).map_err(Interruption::in_table);
    let patterns = indices.iter().map(build).try_collect();
    context.meter.resources.limits.announce(None);
    Ok(DerivedHeuristic::new(HeuristicKind::Sum(patterns?), &context.model_tables.survey.samples))
}

impl BeamSearch<'_> {
    fn state(&self, at: usize) -> &[Place] {
        let width = self.context.model_tables.model.tokens.len();
        &self.states[at * width..][..width]
    }

    /// Searches until a solution is found, the beam is empty, or the best score has long stopped improving.
    fn run(&mut self) -> Metered<Option<Route>> {
        let (model, limits) = (&self.context.model_tables.model, self.context.meter.resources.limits);
        let (mut seen, mut nearest, mut nearest_at) = (FxHashSet::default(), u32::MAX, 0);
        while !self.states.is_empty() && self.parents.len() < nearest_at + nearest_at / 2 + BEAM_STALL_LAYERS
        {
            limits.claim(self.width * (8 * size_of::<BeamNode>() + 4 * model.tokens.len()))?;
            let (mut nodes, arrivals) = self.successors(&seen)?;
            for arrival in arrivals {
                if let Some(route) = self.finish(arrival)? {
                    return Ok(Some(route));
                }
            }
            keep_best(&mut nodes, self.width);
            seen.extend(nodes.iter().map(|node| node.hash));
            if let Some(best) = nodes.first().filter(|best| best.score < nearest) {
                (nearest, nearest_at) = (best.score, self.parents.len());
            }
            self.states = nodes.iter().flat_map(|node| self.after(node)).collect();
            self.histories = nodes.iter().map(|node| node.history).collect();
            self.parents.push(nodes.iter().map(|node| (node.parent, node.move_index)).collect());
        }
        Ok(None)
    }

    /// The state of `node`, a successor of the last layer.
    fn after(&self, node: &BeamNode) -> impl Iterator<Item = Place> {
        let next = &self.context.model_tables.model.moves[usize::from(node.move_index)].next;
        self.state(node.parent as usize).iter().map(|&place| next[usize::from(place)])
    }

    /// Expands the last layer. Returns the best successors that are not in `seen`, and separately the successors that
    /// may be goals or inside the perimeter.
    fn successors(&self, seen: &FxHashSet<u64>) -> Metered<(Vec<BeamNode>, Vec<BeamNode>)> {
        let BuildContext { table_cache, model_tables, meter } = self.context;
        let (model, widest_filter) = (&model_tables.model, self.tables.perimeter.last());
        let is_symmetric = !self.tables.hash.group().is_empty();
        let shares = (0..self.histories.len()).step_by(SHARE).collect_vec();
        let found = WorkQueue::run(&shares, table_cache.share_of(meter.resources.threads), |queue| {
            let (mut best, mut arrivals, mut worst, mut pending_work) =
                (Vec::new(), Vec::new(), u32::MAX, PendingWork::new(meter));
            let (mut nodes, mut states, mut scratch, mut scores) =
                (Vec::new(), Vec::new(), LookupScratch::default(), Vec::new());
            while let Some((_, &first)) = queue.take() {
                for (parent, &history) in self.histories.iter().enumerate().skip(first).take(SHARE) {
                    for transition in self.tables.move_pruning.after(history) {
                        let Some(hash) =
                            model_tables.zobrist.after(transition.move_index, self.state(parent))
                        else {
                            continue;
                        };
                        let node = BeamNode {
                            score: 0,
                            hash,
                            parent: parent as u32,
                            move_index: transition.move_index,
                            history: transition.history,
                        };
                        widest_filter.filter(|_| !is_symmetric).inspect(|filter| filter.prefetch(hash));
                        states.extend(self.after(&node));
                        nodes.push(node);
                    }
                }
                for guide in &self.guides {
                    guide.evaluate_batch(states.chunks_exact(model.tokens.len()), &mut scratch, &mut scores);
                    nodes.iter_mut().zip(&scores).for_each(|(node, score)| node.score += score);
                }
                pending_work.add(
                    nodes.len(),
                    nodes.len() * (2 + self.guides.iter().map(|guide| guide.work()).sum::<usize>()),
                )?;
                for (node, state) in nodes.drain(..).zip(states.chunks_exact(model.tokens.len())) {
                    let may_arrive = match widest_filter {
                        Some(filter) => {
                            filter.may_have(if is_symmetric { self.tables.hash.of(state) } else { node.hash })
                                && self.tables.bound(state) < self.tables.perimeter.len() as u32
                        }
                        None => node.score == 0 && model.is_goal(state),
                    };
                    arrivals.extend(may_arrive.then_some(node));
                    best.extend((node.score <= worst && !seen.contains(&node.hash)).then_some(node));
                }
                states.clear();
                if best.len() > 2 * self.width {
                    keep_best(&mut best, self.width);
                    worst = best.get(self.width - 1).map_or(worst, |node| node.score);
                }
            }
            keep_best(&mut best, self.width);
            pending_work.flush().map(|()| (best, arrivals))
        })?;
        let (best, arrivals): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        Ok((best.concat(), arrivals.into_iter().flatten().sorted_unstable().collect()))
    }

    /// The whole solution through `node`, if it is a goal or inside the perimeter, and not a Bloom filter's false hit.
    fn finish(&self, node: BeamNode) -> Metered<Option<Route>> {
        let BuildContext { model_tables, meter, .. } = self.context;
        let iteration = Iteration { model: &model_tables.model, tables: &self.tables, estimate: None, meter };
        let (state, filters) = ([self.after(&node).collect_vec()], &self.tables.perimeter);
        for threshold in (0..filters.len().max(1))
            .filter(|&near| filters.get(near).is_none_or(|it| it.may_have(self.tables.hash.of(&state[0]))))
        {
            if let IterationResult::Solved(rest) = iteration.run(&state, threshold as u16, 1)? {
                let (mut moves, mut at) = (vec![node.move_index], node.parent);
                for layer in self.parents.iter().rev() {
                    moves.push(layer[at as usize].1);
                    at = layer[at as usize].0;
                }
                debug_assert!((at as usize) < self.starts.len());
                return Ok(Some(Route {
                    start: at as usize,
                    moves: moves.into_iter().rev().chain(rest.moves).collect(),
                }));
            }
        }
        Ok(None)
    }
}

/// Keeps the `width` best distinct states.
fn keep_best(nodes: &mut Vec<BeamNode>, width: usize) {
    nodes.sort();
    nodes.dedup_by_key(|node| node.hash);
    nodes.truncate(width);
}
