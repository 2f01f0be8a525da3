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
use crate::base::tuning::{BEAM_PATTERN_ENTRIES, BEAM_PATTERN_OVERLAP, BEAM_STALL_LAYERS, FIRST_BEAM_WIDTH};
use crate::derived::heuristic::grouping::Affinity;
use crate::derived::heuristic::lookup::{Bound, Scratch, Source, Tables};
use crate::derived::heuristic::move_pruning::{History, MovePruning};
use crate::derived::heuristic::projection::{CostPartition, Index};
use crate::derived::heuristic::selection::{BuildContext, cost_partition_for};
use crate::derived::heuristic::subtrees::Route;
use crate::derived::meter::{Break, Metered, PendingWork};
use crate::derived::model::Place;
use crate::derived::search::ida_star::{Round, RoundResult};
use crate::derived::work_queue::WorkQueue;

/// How many states a thread takes at a time.
const SHARE: usize = 64;

/// A candidate for the next layer. The field order makes sorting put the best first, with duplicate states adjacent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    score: u32,
    hash: u64,
    parent: u32,
    number: u16,
    history: History,
}

struct Beam<'a> {
    context: BuildContext<'a>,
    starts: &'a [Vec<Place>],
    tables: Tables,
    /// The heuristics whose sum is a state's score.
    guides: Vec<Arc<Bound>>,
    /// The most states that a layer keeps.
    width: usize,
    /// For each layer after the starts, each state's parent index and the move from that parent.
    links: Vec<Vec<(u32, u16)>>,
    /// The states of the last layer, concatenated.
    states: Vec<Place>,
    histories: Vec<History>,
}

/// Runs ever wider beams. Returns `None` if a beam that never had to drop a state found no solution.
pub fn search(context: BuildContext, starts: &[Vec<Place>]) -> Metered<Option<Route>> {
    let BuildContext { model_tables, meter, .. } = context;
    let (mut width, mut expected) = (FIRST_BEAM_WIDTH, 0);
    loop {
        let (tables, guides) = {
            let mut heuristics = lock(&model_tables.heuristics);
            heuristics.invest(context, expected)?;
            let tables = heuristics.tables();
            if heuristics.guide.is_none()
                && cost_partition_for(&model_tables.model) == CostPartition::Always
                && !tables.perimeter.is_empty()
            {
                heuristics.guide = Some(Arc::new(overlapping_patterns(context)?));
            }
            let guides = heuristics.guide.clone().map_or_else(|| tables.bounds.clone(), |guide| vec![guide]);
            (tables, guides)
        };
        meter.resources.log(|| format!("search: a beam of {} states", grouped(width)));
        let (states, histories) = (starts.concat(), vec![MovePruning::START; starts.len()]);
        let mut beam = Beam { context, starts, tables, guides, width, links: Vec::new(), states, histories };
        let before = meter.work();
        let found = beam.run()?;
        if found.is_some() || beam.links.iter().all(|layer| layer.len() < width) && beam.states.is_empty() {
            return Ok(found);
        }
        lock(&model_tables.heuristics).credit += meter.work() - before;
        (width, expected) = (width * 3, (meter.work() - before) * 3);
    }
}

/// A guide that sums small pattern databases over tokens (pieces or cells) that get in each other's way. Each token is
/// in several patterns, so the sum is not admissible.
fn overlapping_patterns(context: BuildContext) -> Metered<Bound> {
    let model = &context.model_tables.model;
    let widest = model.tokens.iter().map(|places| places.len()).max().unwrap_or(2);
    let size = (BEAM_PATTERN_ENTRIES.log(widest as f64) as usize).saturating_sub(model.hubs).max(1);
    let affinity = Affinity::new(model, CostPartition::Always);
    let groups = (0..BEAM_PATTERN_OVERLAP).flat_map(|variant| affinity.groups(model, size, variant)).unique();
    let indices = groups
        .filter_map(|group| Index::new(model, &(0..model.hubs).chain(group).collect_vec()))
        .collect_vec();
    context.meter.announce(&format!("{} small pattern databases, as a guide", indices.len()));
    let build = |index| context.pattern(index, CostPartition::Always).map_err(Break::in_table);
    let patterns = indices.iter().map(build).try_collect();
    context.meter.resources.limits.announce(None);
    Ok(Bound::new(Source::Sum(patterns?), &context.model_tables.survey.samples))
}

impl Beam<'_> {
    fn state(&self, at: usize) -> &[Place] {
        let width = self.context.model_tables.model.tokens.len();
        &self.states[at * width..][..width]
    }

    /// Searches until a solution is found, the beam is empty, or the best score has long stopped improving.
    fn run(&mut self) -> Metered<Option<Route>> {
        let (model, limits) = (&self.context.model_tables.model, self.context.meter.resources.limits);
        let (mut seen, mut nearest, mut nearest_at) = (FxHashSet::default(), u32::MAX, 0);
        while !self.states.is_empty() && self.links.len() < nearest_at + nearest_at / 2 + BEAM_STALL_LAYERS {
            limits.claim(self.width * (8 * size_of::<Node>() + 4 * model.tokens.len()))?;
            let (mut nodes, arrivals) = self.successors(&seen)?;
            for arrival in arrivals {
                if let Some(route) = self.finish(arrival)? {
                    return Ok(Some(route));
                }
            }
            keep_best(&mut nodes, self.width);
            seen.extend(nodes.iter().map(|node| node.hash));
            if let Some(best) = nodes.first().filter(|best| best.score < nearest) {
                (nearest, nearest_at) = (best.score, self.links.len());
            }
            self.states = nodes.iter().flat_map(|node| self.after(node)).collect();
            self.histories = nodes.iter().map(|node| node.history).collect();
            self.links.push(nodes.iter().map(|node| (node.parent, node.number)).collect());
        }
        Ok(None)
    }

    /// The state of `node`, a successor of the last layer.
    fn after(&self, node: &Node) -> impl Iterator<Item = Place> {
        let next = &self.context.model_tables.model.moves[usize::from(node.number)].next;
        self.state(node.parent as usize).iter().map(|&place| next[usize::from(place)])
    }

    /// Expands the last layer. Returns the best successors that are not in `seen`, and separately the successors that
    /// may be goals or inside the perimeter.
    fn successors(&self, seen: &FxHashSet<u64>) -> Metered<(Vec<Node>, Vec<Node>)> {
        let BuildContext { table_cache, model_tables, meter } = self.context;
        let (model, rim) = (&model_tables.model, self.tables.perimeter.last());
        let shares = (0..self.histories.len()).step_by(SHARE).collect_vec();
        let found = WorkQueue::deal(&shares, table_cache.share_of(meter.resources.threads), |queue| {
            let (mut best, mut arrivals, mut worst, mut pending_work) =
                (Vec::new(), Vec::new(), u32::MAX, PendingWork::new(meter));
            let (mut nodes, mut states, mut scratch, mut scores) =
                (Vec::new(), Vec::new(), Scratch::default(), Vec::new());
            while let Some((_, &first)) = queue.take() {
                for (parent, &history) in self.histories.iter().enumerate().skip(first).take(SHARE) {
                    for follow in self.tables.sequences.after(history) {
                        let Some(hash) = model_tables.hashes.after(follow.number, self.state(parent)) else {
                            continue;
                        };
                        let node = Node {
                            score: 0,
                            hash,
                            parent: parent as u32,
                            number: follow.number,
                            history: follow.history,
                        };
                        rim.inspect(|filter| filter.prefetch(hash));
                        states.extend(self.after(&node));
                        nodes.push(node);
                    }
                }
                for guide in &self.guides {
                    guide.of_all(states.chunks_exact(model.tokens.len()), &mut scratch, &mut scores);
                    nodes.iter_mut().zip(&scores).for_each(|(node, score)| node.score += score);
                }
                pending_work.add(
                    nodes.len(),
                    nodes.len() * (2 + self.guides.iter().map(|guide| guide.work()).sum::<usize>()),
                )?;
                for (node, state) in nodes.drain(..).zip(states.chunks_exact(model.tokens.len())) {
                    let may_arrive = match rim {
                        Some(filter) => {
                            filter.may_have(node.hash)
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
            pending_work.settle().map(|()| (best, arrivals))
        })?;
        let (best, arrivals): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        Ok((best.concat(), arrivals.into_iter().flatten().sorted_unstable().collect()))
    }

    /// The whole solution through `node`, if it is a goal or inside the perimeter, and not a Bloom filter's false hit.
    fn finish(&self, node: Node) -> Metered<Option<Route>> {
        let BuildContext { model_tables, meter, .. } = self.context;
        let round = Round {
            model: &model_tables.model,
            hashes: &model_tables.hashes,
            tables: &self.tables,
            estimate: None,
            meter,
        };
        let (state, filters) = ([self.after(&node).collect_vec()], &self.tables.perimeter);
        for budget in (0..filters.len().max(1))
            .filter(|&near| filters.get(near).is_none_or(|it| it.may_have(node.hash)))
        {
            if let RoundResult::Solved(rest) = round.run(&state, budget as u16, 1)? {
                let (mut moves, mut at) = (vec![node.number], node.parent);
                for layer in self.links.iter().rev() {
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
fn keep_best(nodes: &mut Vec<Node>, width: usize) {
    nodes.sort();
    nodes.dedup_by_key(|node| node.hash);
    nodes.truncate(width);
}
