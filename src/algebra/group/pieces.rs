//! The pieces of a permutation puzzle, found from its tokens, however the file has spelt them.
//!
//! Many orbits of tokens say the same thing: where a corner's sticker goes settles where its other stickers go, and its
//! twist. So only the orbits that follow from no other are kept, and their tokens are the *points* that the group permutes.
//! Points that always travel together are the sides of one *piece*.

use std::cmp::Reverse;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::permutation::{Permutation, Point};
use crate::algebra::meter::{Meter, Obstacle, Try, require};
use crate::algebra::tokens::{TokenSet, Tokens};

const MAX_POINTS: usize = 1024;

/// For each point, the points to which an element may carry it. An element under which all points fit reaches a goal.
pub type Fits = Vec<FixedBitSet>;

/// The pieces that can take each other's places. Side `s` of piece `p` is the point `first + p * sides + s`, and an element
/// that carries side 0 to side `s` carries side 1 to side `s + 1`, and so on round.
#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    pub first: usize,
    pub pieces: usize,
    pub sides: usize,
}

impl Orbit {
    pub fn points(&self) -> Range<usize> {
        self.first..self.first + self.pieces * self.sides
    }

    /// Side 0 of each piece.
    pub fn leaders(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        self.points().step_by(self.sides)
    }

    pub fn piece(&self, point: usize) -> usize {
        (point - self.first) / self.sides
    }

    pub fn side(&self, point: usize) -> usize {
        (point - self.first) % self.sides
    }

    /// The point so many sides further round the same piece.
    pub fn turned(&self, point: usize, sides: usize) -> usize {
        point - self.side(point) + (self.side(point) + sides) % self.sides
    }

    /// The sum of the twists that an element gives the pieces, modulo their sides.
    pub fn twist(&self, element: &Permutation) -> usize {
        self.leaders().map(|point| self.side(element.image(point))).sum::<usize>() % self.sides
    }

    /// 1 if an element is an odd permutation of the pieces, and otherwise 0.
    pub fn parity(&self, element: &Permutation) -> usize {
        let pieces =
            Permutation(self.leaders().map(|point| self.piece(element.image(point)) as Point).collect());
        (self.pieces - pieces.cycle_lengths().len()) % 2
    }

    /// Whether each piece fits in just one place, and there in just one way.
    pub fn is_rigid(&self, fits: &Fits) -> bool {
        self.leaders().all(|point| fits[point].count_ones(..) == 1)
    }
}

pub struct Pieces {
    pub orbits: Vec<Orbit>,
    pub degree: usize,
    pub generators: Vec<Permutation>,
    /// For each token of the start, how the points tell where it goes, unless no move changes it.
    tracks: Vec<Option<Track>>,
}

/// A map from the points of an orbit to tokens, which every move respects.
#[derive(Clone)]
struct Track {
    orbit: usize,
    tokens: Vec<usize>,
}

impl Pieces {
    pub fn of(tokens: &Tokens, meter: &mut Meter) -> Try<Self> {
        let mut is_seen = TokenSet::with_capacity(tokens.list.len());
        let mut token_orbits = Vec::new();
        for site in 0..tokens.sites.len() {
            if !is_seen[site] {
                let orbit = tokens.orbit(site);
                is_seen.extend(orbit.iter().copied());
                token_orbits.extend((orbit.len() > 1).then_some(orbit));
            }
        }
        token_orbits.sort_by_key(|orbit| Reverse(orbit.len()));

        let generators = vec![Permutation(Vec::new()); tokens.images.len()];
        let mut pieces =
            Self { orbits: Vec::new(), degree: 0, generators, tracks: vec![None; tokens.sites.len()] };
        for token_orbit in token_orbits {
            let track = match pieces.track_onto(&token_orbit, tokens, meter)? {
                Some(track) => track,
                None => pieces.add_orbit(token_orbit, tokens, meter)?,
            };
            for &site in track.tokens.iter().filter(|&&token| token < tokens.sites.len()) {
                pieces.tracks[site] = Some(track.clone());
            }
        }
        Ok(pieces)
    }

    /// A map from one of the orbits found so far onto some tokens, if there is one.
    fn track_onto(&self, token_orbit: &[usize], tokens: &Tokens, meter: &mut Meter) -> Try<Option<Track>> {
        for (index, orbit) in self.orbits.iter().enumerate().rev() {
            if !orbit.points().len().is_multiple_of(token_orbit.len()) {
                continue;
            }
            let on_points = |generator: usize, point: usize| {
                self.generators[generator].image(orbit.first + point) - orbit.first
            };
            let on_tokens = |generator: usize, token: usize| tokens.images[generator][token] as usize;
            for &token in token_orbit {
                if let Some(tokens) = equivariant_map(
                    orbit.points().len(),
                    token,
                    tokens.images.len(),
                    on_points,
                    on_tokens,
                    meter,
                )? {
                    return Ok(Some(Track { orbit: index, tokens }));
                }
            }
        }
        Ok(None)
    }

    /// Makes points of an orbit of tokens. The sides of a piece are a cycle of the longest permutation of the tokens
    /// that commutes with every move.
    fn add_orbit(&mut self, token_orbit: Vec<usize>, tokens: &Tokens, meter: &mut Meter) -> Try<Track> {
        let (first, size) = (self.degree, token_orbit.len());
        require(first + size <= MAX_POINTS, Obstacle::TooLarge)?;
        let mut place = vec![0; tokens.list.len()];
        token_orbit.iter().enumerate().for_each(|(index, &token)| place[token] = index);
        let act =
            |generator: usize, index: usize| place[tokens.images[generator][token_orbit[index]] as usize];
        let (mut turn, mut sides) = (Permutation::identity(size), 1);
        for image in 1..size {
            let Some(map) = equivariant_map(size, image, tokens.images.len(), act, act, meter)? else {
                continue;
            };
            let map = Permutation(map.into_iter().map(|index| index as Point).collect());
            let length = map.cycle_lengths()[0];
            if length > sides {
                (turn, sides) = (map, length);
            }
        }
        let cycle = |index| std::iter::successors(Some(index), |&index| Some(turn.image(index))).take(sides);
        let ordered = (0..size).flat_map(cycle).unique().map(|index| token_orbit[index]).collect_vec();
        ordered.iter().enumerate().for_each(|(index, &token)| place[token] = first + index);
        for (generator, images) in self.generators.iter_mut().zip(&tokens.images) {
            generator.0.extend(ordered.iter().map(|&token| place[images[token] as usize] as Point));
        }
        self.degree += size;
        self.orbits.push(Orbit { first, pieces: size / sides, sides });
        Ok(Track { orbit: self.orbits.len() - 1, tokens: ordered })
    }

    /// Each token of the start that moves, with its orbit, its track, and the points that stand for it.
    fn tracked(&self) -> impl Iterator<Item = (usize, &Orbit, &[usize], Vec<usize>)> {
        self.tracks.iter().enumerate().filter_map(|(site, track)| {
            let Track { orbit, tokens } = track.as_ref()?;
            let orbit = &self.orbits[*orbit];
            let points = tokens.iter().positions(|&token| token == site).map(|index| orbit.first + index);
            Some((site, orbit, &tokens[..], points.collect()))
        })
    }

    /// Where each point may go, if all tokens that move are to end among some.
    pub fn fits(&self, allowed: &TokenSet) -> Fits {
        let mut fits = vec![FixedBitSet::with_capacity(self.degree); self.degree];
        for orbit in &self.orbits {
            orbit.points().for_each(|point| fits[point].insert_range(orbit.points()));
        }
        for (_, orbit, tokens, points) in self.tracked() {
            let barred = orbit.points().filter(|place| !allowed[tokens[place - orbit.first]]);
            for ((place, point), turn) in barred.cartesian_product(points).cartesian_product(0..orbit.sides) {
                fits[orbit.turned(point, turn)].remove(orbit.turned(place, turn));
            }
        }
        fits
    }

    /// The token to which an element carries each token of the start.
    pub fn tokens_after(&self, element: &Permutation) -> Vec<usize> {
        let mut after = (0..self.tracks.len()).collect_vec();
        for (site, orbit, tokens, points) in self.tracked() {
            after[site] = tokens[element.image(points[0]) - orbit.first];
        }
        after
    }

    /// The sites in which the piece of a point lies at the start.
    pub fn sites_of(&self, point: usize) -> Vec<usize> {
        let is_on_piece = |orbit: &Orbit, other: usize| {
            orbit.points().contains(&point) && orbit.piece(other) == orbit.piece(point)
        };
        let sites = self
            .tracked()
            .filter(|(_, orbit, _, points)| points.iter().any(|&other| is_on_piece(orbit, other)));
        sites.map(|(site, ..)| site).collect()
    }

    /// A point of each piece, with first those that fit in the fewest places.
    pub fn base_for(&self, fits: &Fits) -> Vec<usize> {
        self.orbits
            .iter()
            .flat_map(Orbit::leaders)
            .sorted_by_key(|&point| fits[point].count_ones(..))
            .collect()
    }
}

/// The map from an orbit of so many points that takes point 0 to `image` and commutes with every generator, if there is one.
fn equivariant_map(
    size: usize,
    image: usize,
    generators: usize,
    on_points: impl Fn(usize, usize) -> usize,
    on_images: impl Fn(usize, usize) -> usize,
    meter: &mut Meter,
) -> Try<Option<Vec<usize>>> {
    let (mut map, mut pending) = (vec![None; size], vec![(0, image)]);
    map[0] = Some(image);
    while let Some((point, image)) = pending.pop() {
        meter.spend(generators / 2 + 1)?;
        for generator in 0..generators {
            let (point, image) = (on_points(generator, point), on_images(generator, image));
            match map[point].replace(image) {
                None => pending.push((point, image)),
                Some(earlier) if earlier != image => return Ok(None),
                Some(_) => {}
            }
        }
    }
    Ok(map.into_iter().collect())
}
