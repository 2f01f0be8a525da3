//! Every reachable state in a chosen order, with the moves that lead to each.

use std::cmp::Ordering;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::base::limits::{During, Footprint, Run, Task};
use crate::base::value::Value;
use crate::engine::{Query, Space, Worker};
use crate::lang::typing::rules::{Body, Fact};
use crate::search::bfs::Census;
use crate::search::{Expand, Successors, bfs};
use crate::solve::Solver;
use crate::solve::hints::test_forms;

/// How many states are sorted or filtered between two checks of the limits.
const BATCH: usize = 1 << 16;

/// The order of a list of states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Order {
    /// Dictionary order of the states' cells
    #[default]
    Sorted,
    /// As a breadth-first search meets them
    Bfs,
    /// As a recursive search in move order first meets them
    Dfs,
}

/// All the reachable states of a case. They are numbered in the order in which the search reached them.
pub struct Listing<'a> {
    space: &'a Space<'a>,
    states: Vec<u64>,
    /// How each state was first reached, or `None` for a start state. Empty unless paths or depth-first order were
    /// asked for.
    links: Vec<Option<ParentLink>>,
    /// The numbers of the states to be listed, in order.
    pub shown: Vec<usize>,
    _footprint: Footprint,
}

#[derive(Clone, Copy)]
struct ParentLink {
    parent: usize,
    /// The index of the move among those available in the parent.
    choice: usize,
}

/// The moves to each state of a listing.
pub struct Paths<'a> {
    links: &'a [Option<ParentLink>],
    names: IndexSet<String>,
    /// For each state except a start, the index in `names` of the last move on its path.
    last_moves: Vec<usize>,
}

impl Paths<'_> {
    pub fn to(&self, mut number: usize) -> Vec<&str> {
        let mut moves = Vec::new();
        while let Some(link) = self.links[number] {
            moves.push(self.names[self.last_moves[number]].as_str());
            number = link.parent;
        }
        moves.reverse();
        moves
    }
}

/// A packed state, stored inline. Most states are short, and millions of heap blocks would take several times their
/// size.
type Words = SmallVec<[u64; 2]>;

/// A state that has been generated but not yet visited.
struct FrontierEntry {
    link: Option<ParentLink>,
    key: Words,
    state: Words,
}

/// Every reachable state, packed, in the dictionary order of their cells.
pub fn sorted_states(space: &Space) -> Run<Vec<u64>> {
    let listing = Listing::new(space, Order::Sorted, false)?;
    space.limits().claim(size_of_val(&listing.states[..]))?;
    Ok(listing.shown.iter().flat_map(|&number| listing.state(number)).copied().collect())
}

impl<'a> Solver<'a> {
    /// Lists the reachable states, keeping only those that pass the rules' filter if there is one.
    pub fn listing(&self, order: Order, with_paths: bool) -> Run<Listing<'a>> {
        Listing::new(self.space, order, with_paths)
    }
}

impl<'a> Listing<'a> {
    fn new(space: &'a Space<'a>, order: Order, with_paths: bool) -> Run<Self> {
        test_forms(space)?;
        // Enumerating with the shared BFS also means that errors and limits are reported as in every other command.
        let by_depth = space.case.rules.depth_filter.as_ref();
        let (census, states) = bfs::enumerate(space, by_depth.and_then(|filter| filter.max_depth))?;
        let _footprint = space.limits().footprint().of(size_of_val(&states[..]));
        let mut listing = Self { space, states, links: Vec::new(), shown: Vec::new(), _footprint };
        listing.arrange(order, with_paths, &census).during(Task::Ordering)?;
        Ok(listing)
    }

    fn arrange(&mut self, order: Order, with_paths: bool, census: &Census) -> Run<()> {
        let by_depth = self.space.case.rules.depth_filter.as_ref();
        let depths = by_depth.map(|_| self.depths(census)).transpose()?;
        if with_paths || order == Order::Dfs {
            self.traverse(order == Order::Dfs, |form| {
                depths.as_ref().is_none_or(|depths| depths.contains_key(form))
            })?;
        }
        self.shown = match by_depth.zip(depths) {
            Some((filter, depths)) => self.wanted_by_depth(&filter.condition, &depths)?,
            None => self.wanted()?,
        };
        if order == Order::Sorted {
            self.sort()?;
        }
        Ok(())
    }

    /// The depth of each state, by its standard form. The states must still be in breadth-first order.
    fn depths(&self, census: &Census) -> Run<FxHashMap<Words, i64>> {
        let limits = self.space.limits();
        limits.claim((census.states as usize).saturating_mul(2 * size_of::<(Words, i64)>()))?;
        let depths =
            census.layers().zip(0..).flat_map(|(size, depth)| std::iter::repeat_n(depth, size as usize));
        let entry = |(state, depth)| {
            limits.poll()?;
            Ok((self.space.form(state)?.into(), depth))
        };
        self.states.chunks(self.space.width()).zip(depths).map(entry).collect()
    }

    /// The numbers of the states that meet a condition which names their depth.
    fn wanted_by_depth(&self, condition: &Body, depths: &FxHashMap<Words, i64>) -> Run<Vec<usize>> {
        let (space, mut numbers) = (self.space, Vec::new());
        for (number, state) in self.states.chunks(space.width()).enumerate() {
            space.limits().poll()?;
            let depth = vec![(Fact::Length, Value::Int(depths[&space.form(state)?[..]]))];
            let holds = space.machine_at(state).run_knowing(condition, depth);
            let holds = holds.map_err(|halt| halt.explain(|error| space.in_state(error, state)))?;
            numbers.extend((holds.int() != 0).then_some(number));
        }
        Ok(numbers)
    }

    /// The numbers of the states that pass any filter.
    fn wanted(&self) -> Run<Vec<usize>> {
        let (width, limits) = (self.space.width(), self.space.limits());
        if self.space.case.rules.filter.is_none() {
            limits.claim(self.states.len() / width * size_of::<usize>())?;
            return Ok((0..self.states.len() / width).collect());
        }
        let (mut worker, mut numbers) = (Worker::new(self.space), Vec::new());
        for (index, batch) in self.states.chunks(BATCH * width).enumerate() {
            limits.poll()?;
            let mut answers = Vec::new();
            worker.ask(Query::Filter, batch, &mut answers)?;
            numbers.extend(answers.iter().positions(|&answer| answer != 0).map(|at| index * BATCH + at));
        }
        Ok(numbers)
    }

    /// Sorts batches and then merges them, because a limit or Ctrl-C could not interrupt one long sort.
    fn sort(&mut self) -> Run<()> {
        let (mut numbers, limits) = (std::mem::take(&mut self.shown), self.space.limits());
        for batch in numbers.chunks_mut(BATCH) {
            limits.poll()?;
            batch.sort_unstable_by(|&a, &b| self.compare(a, b));
        }
        limits.claim(size_of_val(&numbers[..]))?;
        let mut sorted = Vec::with_capacity(numbers.len());
        let mut merged = numbers.chunks(BATCH).kmerge_by(|&&a, &&b| self.compare(a, b).is_lt());
        while sorted.len() < numbers.len() {
            limits.poll()?;
            sorted.extend(merged.by_ref().take(BATCH));
        }
        self.shown = sorted;
        Ok(())
    }

    pub fn state(&self, number: usize) -> &[u64] {
        &self.states[number * self.space.width()..][..self.space.width()]
    }

    /// Computes the names of the moves to each state. The listing must have been made with paths.
    pub fn paths(&self) -> Run<Paths<'_>> {
        let (mut names, mut last_moves) = (IndexSet::new(), self.space.limits().filled(0, self.links.len())?);
        for (link, last_move) in self.links.iter().zip(&mut last_moves) {
            let Some(ParentLink { parent, choice }) = *link else { continue };
            self.space.limits().poll()?;
            *last_move = names.insert_full(self.space.step(self.state(parent), choice as u32)?.name).0;
        }
        Ok(Paths { links: &self.links, names, last_moves })
    }

    fn compare(&self, a: usize, b: usize) -> Ordering {
        let (a, b) = (self.state(a), self.state(b));
        let layout = &self.space.layout;
        let mut orders = layout.variables().iter().map(|field| match field.is_plain() {
            true => field.cells(a).cmp(field.cells(b)),
            false => layout.read(field, a).cmp(&layout.read(field, b)),
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// Visits all the states again, depth first or breadth first, renumbering them and recording each one's parent.
    /// Only the states whose standard forms are `is_within` the listing are entered.
    fn traverse(&mut self, depth_first: bool, is_within: impl Fn(&[u64]) -> bool) -> Run<()> {
        let (mut worker, mut out) = (Worker::new(self.space), Successors::new(self.space));
        let (mut seen, mut frontier) = (FxHashSet::default(), std::collections::VecDeque::new());
        self.states.clear();
        out.start(self.space, &mut worker)?;
        let mut parent = None;
        loop {
            let fresh = (0..out.len())
                .filter(|&choice| !seen.contains(out.key(choice)) && is_within(out.key(choice)));
            let fresh = fresh.map(|choice| FrontierEntry {
                link: parent.map(|parent| ParentLink { parent, choice }),
                key: out.key(choice).into(),
                state: out.state(choice).into(),
            });
            match depth_first {
                true => fresh.rev().for_each(|entry| frontier.push_front(entry)),
                false => frontier.extend(fresh),
            }
            self.space.limits().claim_entry(&seen)?;
            let mut unseen = std::iter::from_fn(|| frontier.pop_front());
            let Some(FrontierEntry { link, state, .. }) = unseen.find(|entry| seen.insert(entry.key.clone()))
            else {
                return Ok(());
            };
            parent = Some(self.links.len());
            self.links.push(link);
            self.states.extend(&state);
            self.space.limits().poll()?;
            worker.expand(&state, 1, &mut out)?;
        }
    }
}
