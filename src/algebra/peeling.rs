//! Solves a sliding puzzle as a person would: it puts the pieces in place one at a time, from the far end of the board to
//! where the hole must end.
//!
//! Each piece is placed by a breadth-first search that follows only that piece, and leaves the placed ones alone. Where
//! that is not enough, as at the end of a row, the search may also move the latest placed pieces, if it puts them back.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::meter::{Meter, Obstacle, Try};
use super::sliding::Board;

/// A frame, and the cells of the pieces that a search follows.
type View = (usize, SmallVec<[usize; 6]>);

/// The choices that carry each piece from one cell to another, and end in a frame. There must be such choices.
pub fn solve(
    board: &Board,
    journeys: &[(usize, usize)],
    last_frame: usize,
    meter: &mut Meter,
) -> Try<Vec<u32>> {
    let cells =
        journeys.iter().map(|&(from, to)| from.max(to) + 1).chain(touched(board).map(|(from, _)| from + 1));
    let mut neighbours = vec![Vec::new(); cells.max().unwrap_or(0)];
    touched(board).unique().for_each(|(from, to)| neighbours[from].push(to));
    let beside_hole = board.slides[last_frame].iter().flat_map(|slide| &slide.carried).map(|&(_, to)| to);
    let from_hole = distances(&neighbours, beside_hole.collect());
    let (places, homes) = peeling_order(journeys.to_vec(), &neighbours, &from_hole).into_iter().unzip();
    let mut peeling = Peeling { board, neighbours, frame: 0, places, homes, choices: Vec::new() };
    for piece in 0..journeys.len() {
        peeling.place(piece, (piece + 1 == journeys.len()).then_some(last_frame), meter)?;
    }
    Ok(board.reduced(peeling.choices))
}

/// Orders the journeys by their ends, the farthest from the hole first. But a cell that has become a dead end comes next,
/// as it can only be filled together with the piece that was placed just before.
fn peeling_order(
    mut journeys: Vec<(usize, usize)>,
    neighbours: &[Vec<usize>],
    from_hole: &[usize],
) -> Vec<(usize, usize)> {
    let mut is_placed = vec![false; neighbours.len()];
    for next in 0..journeys.len() {
        let urgency = |&(_, to): &(usize, usize)| {
            let exits = neighbours[to].iter().filter(|&&cell| !is_placed[cell]).count();
            let is_nearest = from_hole[to] <= 1;
            (!is_nearest && exits <= 1, from_hole[to], Reverse(to))
        };
        let most_urgent =
            journeys[next..].iter().position_max_by_key(|journey| urgency(journey)).unwrap_or(0);
        journeys.swap(next, next + most_urgent);
        is_placed[journeys[next].1] = true;
    }
    journeys
}

fn touched(board: &Board) -> impl Iterator<Item = (usize, usize)> {
    board.slides.iter().flatten().flat_map(|slide| slide.carried.iter().copied())
}

/// How many slides each cell is from the nearest of some cells.
fn distances(neighbours: &[Vec<usize>], mut layer: Vec<usize>) -> Vec<usize> {
    let mut distances = vec![usize::MAX; neighbours.len()];
    for distance in 0..neighbours.len() {
        layer.iter().for_each(|&cell| distances[cell] = distance);
        let next =
            layer.iter().flat_map(|&cell| &neighbours[cell]).filter(|&&cell| distances[cell] == usize::MAX);
        layer = next.copied().unique().collect();
    }
    distances
}

struct Peeling<'b> {
    board: &'b Board,
    neighbours: Vec<Vec<usize>>,
    frame: usize,
    /// Where each piece is, and where it must end. The pieces are in the order in which they are placed.
    places: Vec<usize>,
    homes: Vec<usize>,
    choices: Vec<u32>,
}

impl Peeling<'_> {
    /// Brings a piece home, with all those before it home too, and ends in `frame` if one is given.
    fn place(&mut self, piece: usize, frame: Option<usize>, meter: &mut Meter) -> Try<()> {
        let from_home = distances(&self.neighbours, vec![self.homes[piece]]);
        let nearest =
            (0..=piece).rev().sorted_by_key(|&other| from_home[self.homes[other]].max(2)).collect_vec();
        for released in 0..nearest.len() + self.neighbours.len() {
            let (followed, frozen) = nearest.split_at(nearest.len().min(released + 1));
            // The pieces that are followed stay near the home, or the search would grow too large.
            let radius = followed.iter().map(|&other| from_home[self.places[other]]).max().unwrap_or(0);
            let radius = if released == 0 { usize::MAX } else { radius.max(released + 1) };
            let mut is_frozen = vec![false; self.neighbours.len()];
            frozen.iter().for_each(|&other| is_frozen[self.homes[other]] = true);
            let homes = followed.iter().map(|&other| self.homes[other]).collect_vec();
            let is_done = |view: &View| view.1[..] == homes && frame.is_none_or(|frame| frame == view.0);
            let is_near = |view: &View| view.1.iter().all(|&cell| from_home[cell] <= radius);

            let first = (self.frame, followed.iter().map(|&other| self.places[other]).collect());
            let tree = self.search(first, &is_frozen, is_near, is_done, meter)?;
            let done = tree.keys().position(is_done);
            // The first search gets the piece as near as it can, even where it fails.
            let nearer =
                || tree.keys().position_min_by_key(|view| from_home[view.1[0]]).filter(|_| released == 0);
            let steps =
                std::iter::successors(done.or_else(nearer), |&at| Some(tree[at].0)).take_while(|&at| at != 0);
            steps.map(|at| tree[at].1).collect_vec().into_iter().rev().for_each(|choice| self.slide(choice));
            if done.is_some() {
                return Ok(());
            }
        }
        Err(Obstacle::Effort.into())
    }

    /// A breadth-first tree that ends at the first view that is done. Each view has its parent's index and its choice.
    fn search(
        &self,
        first: View,
        is_frozen: &[bool],
        is_allowed: impl Fn(&View) -> bool,
        is_done: impl Fn(&View) -> bool,
        meter: &mut Meter,
    ) -> Try<IndexMap<View, (usize, u32), FxBuildHasher>> {
        let mut tree = IndexMap::<_, _, FxBuildHasher>::from_iter([(first, (0, 0))]);
        let mut footprint = meter.limits.footprint();
        for parent in 0.. {
            let Some(view) =
                tree.get_index(parent).map(|(view, _)| view.clone()).filter(|view| !is_done(view))
            else {
                break;
            };
            meter.spend(32)?;
            footprint.set(tree.len() * 2 * size_of::<View>());
            for (slide, choice) in self.board.slides[view.0].iter().zip(0..) {
                let next = (slide.frame, view.1.iter().map(|&cell| slide.carry(cell)).collect());
                if slide.carried.iter().all(|&(from, _)| !is_frozen[from]) && is_allowed(&next) {
                    tree.entry(next).or_insert((parent, choice));
                }
            }
        }
        Ok(tree)
    }

    fn slide(&mut self, choice: u32) {
        let slide = &self.board.slides[self.frame][choice as usize];
        self.places.iter_mut().for_each(|cell| *cell = slide.carry(*cell));
        self.frame = slide.frame;
        self.choices.push(choice);
    }
}
