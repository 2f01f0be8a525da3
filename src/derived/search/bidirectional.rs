//! Bidirectional uniform-cost search (Pohl, 1971), for puzzles with so many short cycles that IDA* is hopeless.
//!
//! Each side stores a distance byte for every arrangement of the tokens (the model's pieces or cells), in pages that
//! take memory only once they are written to. The tokens that move most are the lowest digits of the index, so the
//! states that a side reaches share few pages. A *key* is a state packed into a word by a [`Projection`].
//!
//! Each side searches one state of each class. The backward side uses the model's symmetries, and the forward side
//! those of them that also keep the starts.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::base::limits::{Footprint, Limit};
use crate::base::tuning::MEETING_GROWTH;
use crate::derived::heuristic::distances::{BucketSearch, FAR};
use crate::derived::heuristic::orbits::Orbits;
use crate::derived::heuristic::projection::{CostPartition, PatternIndex, Projection};
use crate::derived::heuristic::subtrees::Route;
use crate::derived::meter::{Meter, Metered};
use crate::derived::model::{Automorphism, MAX_COST, Model, Place};
use crate::derived::work_queue::WorkQueue;
use crate::search::hash;
use crate::search::memory::Pages;

pub struct Bidirectional {
    index: PatternIndex,
    forward: BucketSearch,
    backward: BucketSearch,
    /// The cost of the best solution so far.
    best: u32,
    /// The keys at which the two sides meet on solutions of cost `best`.
    meeting_points: FxHashSet<u64>,
    /// The keys of the goal states.
    goals: Vec<u64>,
    /// The states, and the sum of the two depths, when a meeting was last looked for.
    looked_at: (u64, u32),
    /// A sample of the pages written so far, for estimating memory. Each is `(is_forward, page number)`.
    pages: FxHashSet<(bool, usize)>,
    footprint: Footprint,
}

const PAGE_BYTES: usize = 4096;
/// On average, one page in this many is sampled.
const PAGES_PER_SAMPLED: u64 = 64;

pub enum BidirectionalStatus {
    Solved(Route),
    /// Every solution costs at least this much.
    LowerBound(u32),
    /// No goal is reachable.
    Impossible,
    /// The distances no longer fit in a byte.
    TooDeep,
}

impl Bidirectional {
    /// `index` must cover all the tokens, and no two tokens may be identical. `backward` resumes the backward side of
    /// an earlier search with the same index, since that side does not depend on the starts.
    pub fn new(
        model: &Model,
        index: PatternIndex,
        starts: &[Vec<Place>],
        goals: &[Vec<Place>],
        group: &[Automorphism],
        backward: Option<BucketSearch>,
    ) -> Result<Self, Limit> {
        let side = |moves: &[_], sources: &[Vec<Place>], group: &[&Automorphism]| {
            let projection = Projection::new(model, moves, &index, CostPartition::FullCost);
            let mut search = BucketSearch::new(projection, Pages::sparse(index.size)?);
            search.orbits = Orbits::new(&search.projection, group);
            sources.iter().for_each(|state| search.add_source(key_of(&search, &index, state)));
            Ok::<_, Limit>(search)
        };
        let keeps_starts = |symmetry: &&Automorphism| {
            let is_image = |start: &Vec<Place>, other: &Vec<Place>| {
                start.iter().all(|&place| other.contains(&symmetry[usize::from(place)]))
            };
            starts.iter().all(|start| starts.iter().any(|other| is_image(start, other)))
        };
        let forward = side(&model.moves, starts, &group.iter().filter(keeps_starts).collect_vec())?;
        let backward =
            backward.map_or_else(|| side(&model.inverses(), goals, &group.iter().collect_vec()), Ok)?;
        let goals = goals.iter().map(|goal| key_of(&forward, &index, goal)).collect();
        let (meeting_points, pages, footprint) = Default::default();
        Ok(Self {
            index,
            forward,
            backward,
            goals,
            looked_at: (0, 0),
            best: u32::MAX,
            meeting_points,
            pages,
            footprint,
        })
    }

    pub fn into_backward(self) -> BucketSearch {
        self.backward
    }

    pub fn states(&self) -> u64 {
        self.forward.states + self.backward.states
    }

    /// Estimates the memory in use. The estimate depends only on the states reached, so it is the same on every run.
    pub fn bytes(&self) -> u64 {
        self.pages.len() as u64 * PAGES_PER_SAMPLED * PAGE_BYTES as u64
    }

    /// Expands one layer of the side that has the smaller frontier.
    pub fn advance(
        &mut self,
        model: &Model,
        starts: &[Vec<Place>],
        meter: &Meter,
        threads: usize,
    ) -> Metered<BidirectionalStatus> {
        let is_over = self.forward.is_over() || self.backward.is_over();
        // Where layers are thin, looking after each would take longer than the few layers that are searched in excess.
        if is_over || self.states() >= self.looked_at.0 + self.looked_at.0 / MEETING_GROWTH {
            self.look_for_meeting(threads)?;
        }
        // Every solution up to this cost has a state whose distances are known from both sides.
        let covered = self.looked_at.1;
        if self.best <= covered || is_over {
            return Ok(self
                .route(model, starts)
                .map_or(BidirectionalStatus::Impossible, BidirectionalStatus::Solved));
        }
        let waiting = |side: &BucketSearch| side.waiting().map(Vec::len).sum::<usize>();
        let is_forward = waiting(&self.forward) < waiting(&self.backward);
        let side = if is_forward { &mut self.forward } else { &mut self.backward };
        if side.depth + MAX_COST >= FAR {
            return Ok(BidirectionalStatus::TooDeep);
        }
        side.advance(meter, threads)?;
        let (cells, frontier) = (|key: &u64| side.projection.index(*key), side.waiting().flatten());
        let is_sampled = |page: &usize| hash(&[*page as u64]) < u64::MAX / PAGES_PER_SAMPLED;
        let pages = frontier.map(|key| cells(key) / PAGE_BYTES).filter(is_sampled);
        self.pages.extend(pages.map(|page| (is_forward, page)));

        self.footprint = meter.resources.limits.footprint().of(self.bytes() as usize);
        Ok(BidirectionalStatus::LowerBound(self.best.min(covered + 1)))
    }

    /// Every solution passes through the forward frontier, or else ends at a goal behind it.
    fn look_for_meeting(&mut self, threads: usize) -> Metered<()> {
        let (shares, backward) = (self.forward.waiting().collect_vec(), &self.backward);
        let met = WorkQueue::run(&shares, if shares.len() > 8 { threads } else { 1 }, |queue| {
            let keys = std::iter::from_fn(|| queue.take()).flat_map(|(_, share)| share.iter().copied());
            Ok(keys.filter(|&key| backward.distance_of(key) < FAR).collect_vec())
        })?;
        met.into_iter().flatten().chain(self.goals.clone()).for_each(|key| self.record_meeting(key));
        self.looked_at = (self.states(), self.forward.depth + self.backward.depth);
        Ok(())
    }

    /// Records `key` as a meeting point if both sides have reached it and no cheaper solution is known.
    fn record_meeting(&mut self, key: u64) {
        let (there, back) = (self.forward.distance_of(key), self.backward.distance_of(key));
        if there < FAR && back < FAR && there + back <= self.best {
            if there + back < self.best {
                self.meeting_points.clear();
            }
            self.best = there + back;
            self.meeting_points.insert(self.forward.canonical(key));
        }
    }

    /// The optimal solution that comes first in move order, if the sides have met.
    ///
    /// No parents are stored. So this first walks back from the meeting points to mark the forward side's states that
    /// lie on optimal solutions, and then walks from the start, always taking the first move that stays on one.
    fn route(&self, model: &Model, starts: &[Vec<Place>]) -> Option<Route> {
        let (mut on_optimal, mut pending) =
            (self.meeting_points.clone(), Vec::from_iter(self.meeting_points.iter().copied()));
        let mut buffer = Vec::new();
        while let Some(key) = pending.pop() {
            for before in self.backward.projection.successors(&[key], &mut buffer) {
                let earlier = self.forward.canonical(before.key);
                let is_tight =
                    self.forward.distance_of(earlier) + before.cost == self.forward.distance_of(key);
                if is_tight && on_optimal.insert(earlier) {
                    pending.push(earlier);
                }
            }
        }
        let is_on_optimal = |state: &[Place], spent: u32| {
            let key = key_of(&self.forward, &self.index, state);
            match self.backward.distance_of(key) {
                back if back < FAR && spent + back == self.best => true,
                _ => {
                    on_optimal.contains(&self.forward.canonical(key))
                        && self.forward.distance_of(key) == spent
                }
            }
        };
        let start = starts.iter().position(|start| is_on_optimal(start, 0))?;
        let (mut route, mut state, mut spent) =
            (Route { start, moves: Vec::new() }, starts[start].clone(), 0);
        while spent < self.best {
            let mut onward = model
                .moves
                .iter()
                .zip(0..)
                .filter_map(|(step, number)| Some((number, step.cost, step.after(&state)?)));
            let next = onward.find(|(_, cost, after)| is_on_optimal(after, spent + cost));
            let (number, cost, after) = next.expect("a state on a best solution has a successor on one");
            route.moves.push(number);
            (state, spent) = (after, spent + cost);
        }
        Some(route)
    }
}

fn key_of(search: &BucketSearch, index: &PatternIndex, state: &[Place]) -> u64 {
    search.projection.key(index.tokens().map(|token| state[token]))
}
