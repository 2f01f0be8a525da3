//! Every reachable state in a chosen order, with the moves that lead to each.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use crate::engine::{Query, Space, Worker};
use crate::limits::Run;
use crate::search::{Expand, Successors, bfs};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// Dictionary order of the states' cells
    #[default]
    Sorted,
    /// As a breadth-first search meets them
    Bfs,
    /// As a recursive search in move order first meets them
    Dfs,
}

/// States are numbered in the order in which the search met them.
pub struct Listing<'a> {
    space: &'a Space<'a>,
    states: Vec<u64>,
    /// For each state but a start, how it was reached. Empty without paths.
    links: Vec<Option<Link>>,
    /// The numbers of the states to be listed, in order.
    pub shown: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Link {
    parent: usize,
    /// The move's place among those available in the parent.
    choice: usize,
}

/// A state that has been made, and waits for its turn to be met.
struct Waiting {
    link: Option<Link>,
    key: Vec<u64>,
    state: Vec<u64>,
}

/// Every reachable state, packed, in the dictionary order of their cells.
pub fn sorted_states(space: &Space) -> Run<Vec<u64>> {
    let listing = Listing::new(space, Order::Sorted, false)?;
    Ok(listing.shown.iter().flat_map(|&number| listing.state(number)).copied().collect())
}

impl<'a> Listing<'a> {
    pub fn new(space: &'a Space<'a>, order: Order, with_paths: bool) -> Run<Self> {
        // This also meets any error or limit in the way that every other command does.
        let (census, states) = bfs::enumerate(space, None)?;
        let mut listing = Self { space, states, links: Vec::new(), shown: Vec::new() };
        if with_paths || order == Order::Dfs {
            listing.traverse(order == Order::Dfs)?;
        }
        space.limits().claim(census.states as usize * 2 * size_of::<usize>())?;
        listing.shown = (0..listing.states.len() / space.width()).collect();
        if space.case.rules.filter.is_some() {
            let mut wanted = Vec::new();
            Worker::new(space).ask(Query::Filter, &listing.states, &mut wanted)?;
            listing.shown.retain(|&number| wanted[number] != 0);
        }
        if order == Order::Sorted {
            let mut shown = std::mem::take(&mut listing.shown);
            shown.sort_unstable_by(|&a, &b| listing.compare(a, b));
            listing.shown = shown;
        }
        Ok(listing)
    }

    pub fn state(&self, number: usize) -> &[u64] {
        &self.states[number * self.space.width()..][..self.space.width()]
    }

    /// The name of the last move to each state; a start has an empty one.
    pub fn last_moves(&self) -> Run<Vec<String>> {
        let name = |link: &Option<Link>| match *link {
            Some(Link { parent, choice }) => {
                self.space.limits().poll()?;
                self.space.step(self.state(parent), choice as u32).map(|step| step.name)
            }
            None => Ok(String::new()),
        };
        self.links.iter().map(name).collect()
    }

    /// The states that the moves to a state arrive at, the last first.
    pub fn way_back(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(number), |&number| Some(self.links[number]?.parent))
            .filter(|&number| self.links[number].is_some())
    }

    fn compare(&self, a: usize, b: usize) -> Ordering {
        let (a, b) = (self.state(a), self.state(b));
        let mut orders = self.space.layout.fields.iter().map(|field| field.cells(a).cmp(field.cells(b)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// Meets the states again, depth first or breadth first, and keeps the links.
    fn traverse(&mut self, depth_first: bool) -> Run<()> {
        let (mut worker, mut out) = (Worker::new(self.space), Successors::new(self.space));
        let (mut seen, mut waiting) = (FxHashSet::default(), std::collections::VecDeque::new());
        self.states.clear();
        out.start(self.space, &mut worker)?;
        let mut parent = None;
        loop {
            let fresh = (0..out.len()).filter(|&choice| !seen.contains(out.key(choice)));
            let fresh = fresh.map(|choice| Waiting {
                link: parent.map(|parent| Link { parent, choice }),
                key: out.key(choice).to_vec(),
                state: out.state(choice).to_vec(),
            });
            match depth_first {
                true => fresh.rev().for_each(|entry| waiting.push_front(entry)),
                false => waiting.extend(fresh),
            }
            let mut unseen = std::iter::from_fn(|| waiting.pop_front());
            let Some(Waiting { link, state, .. }) = unseen.find(|entry| seen.insert(entry.key.clone()))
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
