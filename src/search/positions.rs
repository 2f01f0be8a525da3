//! The graph of all positions of a game or of a puzzle with chance, with each move's outcomes and their labels.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::game::out_of_range;
use super::table::{NONE, StateTable};
use super::{Expand, Successors, System, in_parallel};
use crate::base::label::Label;
use crate::base::limits::{Footprint, Limit, Limits, Progress, Run};

/// How many positions a worker expands at once.
const BATCH: usize = 128;
/// About how many edges each thread makes before they are all added to the graph.
const EDGES_PER_THREAD: usize = 1 << 16;
/// The fewest outcomes of one move among which like ones are looked for.
const MERGED_OUTCOMES: usize = 12;

/// One outcome of a move.
#[derive(Clone, Copy)]
pub struct Edge {
    pub target: u32,
    /// The halves of the label, low half first. Its flag for an outcome here marks the last outcome of a move.
    label: [u32; 2],
}

impl Edge {
    pub fn new(target: u32, Label(label): Label) -> Self {
        Self { target, label: [(label & !Label::IS_OUTCOME) as u32, (label >> 32) as u32] }
    }

    #[inline]
    pub fn label(self) -> Label {
        Label(i64::from(self.label[1]) << 32 | i64::from(self.label[0]))
    }

    /// All that an outcome does: where it leads, its amount, and whether the same player moves next.
    fn without_weight(&self) -> (u32, u32, bool) {
        (self.target, self.label[1], self.label().again())
    }

    /// One outcome with the weight of both, if the two differ only in weight and a label can hold the sum.
    fn merged_with(self, other: Self) -> Option<Self> {
        let low_half = self.label[0].checked_add(other.label().weight() * Label::WEIGHT_UNIT as u32)?;
        (self.without_weight() == other.without_weight())
            .then_some(Self { label: [low_half, self.label[1]], ..self })
    }

    fn mark_last(&mut self) {
        self.label[0] |= Label::IS_OUTCOME as u32;
    }

    #[inline]
    fn is_last(&self) -> bool {
        self.label().is_outcome()
    }
}

/// Appends a move's outcomes to `edges`. If they are many, those that differ only in weight become one, as the rolls of
/// several dice that have the same sum do.
pub fn append_move(outcomes: &mut [Edge], edges: &mut Vec<Edge>) {
    if outcomes.len() < MERGED_OUTCOMES {
        return edges.extend_from_slice(outcomes);
    }
    outcomes.sort_unstable_by_key(Edge::without_weight);
    let unmarked = outcomes.iter().map(|edge| Edge::new(edge.target, edge.label()));
    edges.extend(unmarked.coalesce(|first, next| first.merged_with(next).ok_or((first, next))));
    edges.last_mut().into_iter().for_each(Edge::mark_last);
}

/// Positions are numbered in breadth-first order, from the start.
pub struct PositionGraph {
    table: StateTable,
    /// Where the edges of each expanded position begin, and then where the last one's end.
    bounds: Vec<u32>,
    edges: Vec<Edge>,
    /// What the rules say of each position that has no moves.
    endings: FxHashMap<u32, i64>,
    footprint: Footprint,
}

/// The edges of some consecutive positions, before they are added to the graph.
#[derive(Default)]
struct Expansion {
    /// An edge to a position that has no number yet has the target [`NONE`].
    edges: Vec<Edge>,
    /// The standard form that each of those edges leads to.
    unnumbered: Vec<u64>,
    /// Where the edges of each position end.
    ends: Vec<u32>,
    endings: Vec<(u32, i64)>,
}

/// For each position, the source and the number of each edge into it.
pub struct Incoming {
    bounds: Vec<u32>,
    edges: Vec<(u32, u32)>,
    _footprint: Footprint,
}

impl Incoming {
    pub fn of(&self, position: u32) -> &[(u32, u32)] {
        &self.edges[self.bounds[position as usize] as usize..self.bounds[position as usize + 1] as usize]
    }
}

impl PositionGraph {
    /// A graph that holds only the standard form of the start.
    pub fn new(start: &[u64], limits: &Limits) -> Run<Self> {
        let mut table = StateTable::new(start.len());
        table.intern(start, &mut Vec::new(), limits)?;
        Ok(Self {
            table,
            bounds: vec![0],
            edges: Vec::new(),
            endings: FxHashMap::default(),
            footprint: limits.footprint(),
        })
    }

    /// Expands positions until `most` have been, and says whether that is all of them. Threads each expand a run of
    /// positions, and new positions are then numbered in order, so the graph is the same on any number of threads.
    pub fn explore(&mut self, system: &impl System, most: u64) -> Run<bool> {
        let resources = system.resources();
        let (mut worker, mut successors) = (system.worker(), Successors::new(system));
        loop {
            let (done, threads) = (self.expanded(), resources.repeatable_threads());
            let waiting = self.len() - done;
            if waiting == 0 || done as u64 >= most {
                return Ok(waiting == 0);
            }
            let edges_each = self.edges.len() / done.max(1) + 1;
            let expansions = if threads == 1 || waiting * edges_each < resources.thresholds.parallel_queue {
                let positions = done..done + waiting.min(BATCH);
                vec![self.expand(system, &mut worker, &mut successors, positions, false)]
            } else {
                let share = waiting.div_ceil(threads).min(EDGES_PER_THREAD.div_ceil(edges_each));
                in_parallel((done..self.len()).step_by(share).take(threads), |first| {
                    let positions = first..self.len().min(first + share);
                    self.expand(system, &mut system.worker(), &mut Successors::new(system), positions, true)
                })
            };
            for expansion in expansions {
                self.add(expansion?, resources.limits)?;
            }
            resources.limits.report(Progress { depth: 0, states: self.len() as u64 })?;
        }
    }

    /// Computes the edges of some positions. With `finds_numbers`, the successors that are known already get their
    /// numbers here, which spares [`Self::add`] that work.
    fn expand(
        &self,
        system: &impl System,
        worker: &mut impl Expand,
        successors: &mut Successors,
        positions: Range<usize>,
        finds_numbers: bool,
    ) -> Run<Expansion> {
        let (width, mut expansion, mut targets) = (system.profile().width, Expansion::default(), Vec::new());
        for first in positions.clone().step_by(BATCH) {
            let count = BATCH.min(positions.end - first);
            let batch = &self.table.keys()[first * width..][..count * width];
            worker.expand(batch, count, successors)?;
            targets.resize(successors.len(), NONE);
            if finds_numbers {
                self.table.find_all(successors.keys(), &mut targets);
            }
            for (parent, position) in batch.chunks(width).enumerate() {
                let (before, own) = (expansion.edges.len(), successors.of(parent));
                for at in own.clone() {
                    let label = Label(successors.cost(at));
                    if label == Label::INVALID {
                        return Err(system.explain_invalid_label(position).unwrap_or_else(out_of_range));
                    } else if label == Label::BEGINNING {
                        continue;
                    }
                    let next =
                        if at + 1 < own.end { Label(successors.cost(at + 1)) } else { Label::BEGINNING };
                    let mut edge = Edge::new(targets[at], label);
                    if next == Label::BEGINNING || !next.is_outcome() {
                        edge.mark_last();
                    }
                    expansion.edges.push(edge);
                    if edge.target == NONE {
                        super::append(&mut expansion.unnumbered, successors.key(at));
                    }
                }
                if expansion.edges.len() == before {
                    let mut ending = [0];
                    worker.endings(position, &mut ending)?;
                    expansion.endings.push(((first + parent) as u32, ending[0] as i64));
                }
                expansion.ends.push(expansion.edges.len() as u32);
            }
        }
        Ok(expansion)
    }

    /// Adds the edges of the next positions, and numbers the new positions that they lead to.
    fn add(&mut self, mut expansion: Expansion, limits: &Limits) -> Result<(), Limit> {
        let (mut start, mut numbers) = (0, Vec::new());
        u32::try_from(self.edges.len() + expansion.edges.len()).map_err(|_| Limit::Memory)?;
        self.table.intern(&expansion.unnumbered, &mut numbers, limits)?;
        let unnumbered = expansion.edges.iter_mut().filter(|edge| edge.target == NONE);
        unnumbered.zip(numbers).for_each(|(edge, number)| edge.target = number);
        for &end in &expansion.ends {
            let own = &mut expansion.edges[std::mem::replace(&mut start, end as usize)..end as usize];
            if own.len() < MERGED_OUTCOMES {
                self.edges.extend_from_slice(own);
            } else {
                own.split_inclusive_mut(Edge::is_last)
                    .for_each(|outcomes| append_move(outcomes, &mut self.edges));
            }
            self.bounds.push(self.edges.len() as u32);
        }
        self.endings.extend(expansion.endings);
        self.footprint
            .set(size_of_val(&self.edges[..]) + size_of_val(&self.bounds[..]) + 24 * self.endings.len());
        Ok(())
    }

    /// How many positions have their edges. Those are the first ones.
    pub fn expanded(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn numbers(&self) -> Range<u32> {
        0..self.len() as u32
    }

    pub fn form(&self, position: u32) -> &[u64] {
        self.table.key(position)
    }

    pub fn number_of(&self, form: &[u64]) -> Option<u32> {
        self.table.find(form).map(|number| number as u32)
    }

    #[inline]
    pub fn edge_numbers(&self, position: u32) -> Range<usize> {
        self.bounds[position as usize] as usize..self.bounds[position as usize + 1] as usize
    }

    #[inline]
    pub fn edge(&self, number: u32) -> Edge {
        self.edges[number as usize]
    }

    pub fn all_edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The outcomes of all of a position's moves.
    #[inline]
    pub fn edges(&self, position: u32) -> &[Edge] {
        &self.edges[self.edge_numbers(position)]
    }

    /// A position's moves in order, each as its outcomes.
    #[inline]
    pub fn moves(&self, position: u32) -> impl Iterator<Item = &[Edge]> + Clone {
        self.edges(position).split_inclusive(Edge::is_last)
    }

    /// What the rules say of a position, if it has no moves.
    #[inline]
    pub fn ending(&self, position: u32) -> Option<i64> {
        self.edges(position).is_empty().then(|| self.endings[&position])
    }

    /// Turns the edges round, by a counting sort.
    pub fn incoming(&self, limits: &Limits) -> Run<Incoming> {
        let mut bounds = limits.filled(0, self.len() + 2)?;
        self.edges.iter().for_each(|edge| bounds[edge.target as usize + 2] += 1);
        (2..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        let mut edges = limits.filled((0, 0), self.edges.len())?;
        for source in self.numbers() {
            for number in self.edge_numbers(source) {
                let next: &mut u32 = &mut bounds[self.edges[number].target as usize + 1];
                edges[*next as usize] = (source, number as u32);
                *next += 1;
            }
            if source % 4096 == 0 {
                limits.poll()?;
            }
        }
        Ok(Incoming { _footprint: limits.footprint().of(size_of_val(&edges[..])), bounds, edges })
    }
}
