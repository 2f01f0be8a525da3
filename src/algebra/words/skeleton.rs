//! Beam search for a *skeleton*: a short word that solves much of one orbit, and leaves the rest to insertions.
//!
//! Its guide is the sum, over all pairs of pieces, of the moves that would bring just those two home.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::alphabet::{Letter, Word};
use super::arrangement::Arrangement;
use super::insertion::Inserter;
use crate::algebra::group::Point;
use crate::algebra::meter::{Meter, Try};
use crate::base::tuning::BEAM_STALL_LAYERS;

/// The most pieces in an orbit that the beam is tried on.
pub const MAX_PIECES: usize = 48;

pub struct Beam<'a> {
    inserter: &'a Inserter<'a>,
    /// Points outside the orbit, each with the place where a skeleton must leave it.
    markers: &'a [(usize, usize)],
    /// For each pair of pieces, the later one first, the distance from each pair of places.
    distances: Vec<u8>,
}

/// A move from a state of the last layer. The order of the fields puts the best first, and like states side by side.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    score: u32,
    hash: u64,
    parent: u32,
    letter: Letter,
}

impl<'a> Beam<'a> {
    pub fn new(inserter: &'a Inserter<'a>, markers: &'a [(usize, usize)], meter: &mut Meter) -> Try<Self> {
        let (alphabet, orbit, fits) = (inserter.alphabet, inserter.wanted.orbit, inserter.wanted.fits);
        let (size, mut distances) = (orbit.points().len(), Vec::new());
        // A move of every piece, such as a turn of a whole ring, is counted as free. Otherwise the guide would mostly say
        // how far the puzzle is turned.
        let undo = |&letter: &Letter| {
            let inverse = alphabet.element(alphabet.inverses[usize::from(letter)]);
            let images = orbit.points().map(|point| inverse.image(point) - orbit.first).collect_vec();
            (u8::from(images.iter().enumerate().any(|(place, &image)| place == image)), images)
        };
        let undoings = alphabet.moves.iter().map(undo).collect_vec();
        for (first, second) in orbit.leaders().flat_map(|first| {
            orbit.leaders().take_while(move |&second| second < first).map(move |second| (first, second))
        }) {
            meter.spend(size * size * undoings.len() / 4)?;
            let homes = fits[first].ones().cartesian_product(fits[second].ones().collect_vec());
            let homes = homes.filter(|&(a, b)| orbit.piece(a) != orbit.piece(b));
            let mut queue: VecDeque<_> =
                homes.map(|(a, b)| (a - orbit.first, b - orbit.first, 0_u8)).collect();
            let mut table = vec![u8::MAX; size * size];
            queue.iter().for_each(|&(a, b, _)| table[a * size + b] = 0);
            while let Some((a, b, distance)) = queue.pop_front() {
                for (cost, images) in &undoings {
                    let next @ (a, b, further) = (images[a], images[b], distance.saturating_add(*cost));
                    if further < table[a * size + b] {
                        table[a * size + b] = further;
                        if *cost == 0 { queue.push_front(next) } else { queue.push_back(next) }
                    }
                }
            }
            distances.extend(table);
        }
        Ok(Self { inserter, markers, distances })
    }

    /// The most promising skeletons that a beam of this width meets.
    pub fn search(&self, width: usize, wanted: usize, meter: &mut Meter) -> Try<Vec<Word>> {
        let (inserter, orbit) = (self.inserter, self.inserter.wanted.orbit);
        let mut states = orbit
            .leaders()
            .chain(self.markers.iter().map(|marker| marker.0))
            .map(|point| point as Point)
            .collect_vec();
        let (size, mut seen) = (states.len(), FxHashSet::default());
        let (mut layers, mut candidates) = (Vec::<Vec<(u32, Letter)>>::new(), Vec::new());
        let (mut least, mut least_at) = (u32::MAX, 0);
        while !states.is_empty() && layers.len() < least_at + least_at / 2 + 2 * BEAM_STALL_LAYERS {
            meter.limits.claim(width * (8 * size_of::<Step>() + 4 * size + 32 * layers.len()))?;
            let steps = self.best_steps(&states, size, width, &seen, meter)?;
            seen.extend(steps.iter().map(|step| step.hash));
            if let Some(best) = steps.first().filter(|best| best.score < least) {
                (least, least_at) = (best.score, layers.len());
            }
            let after = |step: &Step| {
                let element = inserter.alphabet.element(step.letter);
                states[step.parent as usize * size..][..size].iter().map(|&place| element[usize::from(place)])
            };
            states = steps.iter().flat_map(after).collect();
            layers.push(steps.iter().map(|step| (step.parent, step.letter)).collect());

            meter.spend(states.len())?;
            for (index, (places, markers)) in
                states.chunks(size).map(|state| state.split_at(orbit.pieces)).enumerate()
            {
                if markers.iter().zip(self.markers).all(|(&place, marker)| usize::from(place) == marker.1) {
                    let distance =
                        Arrangement::new(inserter.wanted, places.iter().map(|&place| place.into()))
                            .distance();
                    candidates.push((inserter.promise(layers.len() as u64, distance), layers.len(), index));
                }
            }
            candidates.sort_unstable();
            candidates.truncate(wanted);
            if candidates.first().is_some_and(|best| best.0 <= inserter.promise(layers.len() as u64, 0)) {
                break;
            }
        }
        let word = |&(_, length, mut index): &(u64, usize, usize)| {
            let back = |layer: &Vec<(u32, Letter)>| {
                let (parent, letter) = layer[index];
                index = parent as usize;
                letter
            };
            let letters = layers[..length].iter().rev().map(back).collect_vec();
            inserter.alphabet.join(&[&letters.into_iter().rev().collect_vec()])
        };
        Ok(candidates.iter().map(word).collect())
    }

    /// The best moves from a layer to states that have not been seen.
    fn best_steps(
        &self,
        states: &[Point],
        size: usize,
        width: usize,
        seen: &FxHashSet<u64>,
        meter: &mut Meter,
    ) -> Try<Vec<Step>> {
        let (alphabet, pieces) = (self.inserter.alphabet, self.inserter.wanted.orbit.pieces);
        let (mut steps, mut next) = (Vec::new(), vec![0; size]);
        let keep_best = |steps: &mut Vec<Step>| {
            steps.sort_unstable();
            steps.dedup_by_key(|step| step.hash);
            steps.truncate(width);
        };
        for (state, parent) in states.chunks(size).zip(0..) {
            meter.spend(alphabet.moves.len() * (8 + pieces * pieces / 20))?;
            for &letter in &alphabet.moves {
                next.iter_mut()
                    .zip(state)
                    .for_each(|(new, &old)| *new = alphabet.element(letter)[usize::from(old)]);
                let hash = FxBuildHasher.hash_one(&next);
                if !seen.contains(&hash) {
                    steps.push(Step { score: self.score(&next[..pieces]), hash, parent, letter });
                }
            }
            if steps.len() > 4 * width {
                keep_best(&mut steps);
            }
        }
        keep_best(&mut steps);
        Ok(steps)
    }

    fn score(&self, places: &[Point]) -> u32 {
        let orbit = self.inserter.wanted.orbit;
        let (size, mut score) = (orbit.points().len(), 0);
        let mut tables = self.distances.chunks_exact(size * size);
        for (piece, &first) in places.iter().enumerate() {
            let row = (usize::from(first) - orbit.first) * size;
            for (&second, table) in places[..piece].iter().zip(&mut tables) {
                score += u32::from(table[row + usize::from(second) - orbit.first]);
            }
        }
        score
    }
}
