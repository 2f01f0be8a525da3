//! The symmetries of a model: the permutations of its places that take moves to moves of the same cost, and goals to goals.
//! A state and its image are equally far from a goal.
//!
//! They are found by individualisation and refinement (McKay, 1981). Places and moves get colours that any symmetry must
//! keep. Where several places still share a colour, one is singled out and matched with each of the others in turn. Every
//! permutation that comes of that is then checked in full.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BLOCKED, Model, Place};
use crate::derived::meter::{Meter, Metered};
use crate::search::hash;

/// The image of each place.
pub type Automorphism = Vec<Place>;

/// The most places and moves, multiplied, that one search may recolour in all.
const MAX_WORK: usize = 1 << 26;

type Colours = Vec<u64>;

struct Search<'a> {
    model: &'a Model,
    meter: &'a Meter<'a>,
    /// The places that tokens can be at.
    places: Vec<usize>,
    /// Each move's cost and table.
    moves: FxHashSet<(u32, &'a [Place])>,
    work: usize,
}

impl Model {
    /// A group of at most `most` symmetries, with the identity first. If the whole group is larger, or takes too long to
    /// find, this is the subgroup that fixes some places.
    pub fn automorphisms(&self, most: usize, meter: &Meter) -> Metered<Vec<Automorphism>> {
        let places = self.tokens.iter().dedup().flat_map(Clone::clone).map(usize::from).collect();
        let moves = self.moves.iter().map(|step| (step.cost, &step.next[..])).collect();
        let mut search = Search { model: self, meter, places, moves, work: 0 };
        let mut group = vec![(0..self.sites.len() as Place).collect_vec()];

        // The path of first choices. Each step has its colours, and the place that it singles out.
        let (mut path, mut colours) = (Vec::new(), search.refined(search.first_colours())?);
        while let Some(place) = search.tied_place(&colours).filter(|_| search.work < MAX_WORK / 2) {
            let next = search.singled_out(&colours, place)?;
            path.push((std::mem::replace(&mut colours, next), place));
        }
        if search.tied_place(&colours).is_some() {
            return Ok(group);
        }
        // From the deepest step up, the group so far fixes that step's place. One symmetry for each image of the place
        // gives a coset of it.
        for (depth, (before, place)) in path.iter().enumerate().rev() {
            let mut larger = group.clone();
            for other in search.alike(before, before[*place]).into_iter().filter(|other| other != place) {
                if let Some(found) = search.complete(before, other, &path[depth + 1..], &colours)? {
                    larger.extend(
                        group
                            .iter()
                            .map(|first| first.iter().map(|&place| found[usize::from(place)]).collect()),
                    );
                }
                if larger.len() > most || search.work >= MAX_WORK {
                    return Ok(group);
                }
            }
            group = larger;
        }
        Ok(group)
    }
}

impl Search<'_> {
    fn first_colours(&self) -> Colours {
        let (model, mut colours) = (self.model, vec![0; self.model.sites.len()]);
        for (token, places) in model.tokens.iter().enumerate() {
            for place in places.clone().map(usize::from) {
                let goals = model.goals.iter().filter(|goal| goal.contains(place)).count();
                colours[place] = hash(&[colours[place], u64::from(token < model.hubs), goals as u64]);
            }
        }
        colours
    }

    /// Recolours each place by its own colour and those of its moves, its site, its token and its goals, until that tells no
    /// more places apart.
    fn refined(&mut self, mut colours: Colours) -> Metered<Colours> {
        let (model, mut count) = (self.model, 0);
        while std::mem::replace(&mut count, colours.iter().collect::<FxHashSet<_>>().len()) < count {
            let work = (model.moves.len() + model.goals.len() + 4) * self.places.len();
            self.work += work;
            self.meter.charge(0, work as u64 / 2)?;
            let mut next = colours.iter().map(|&colour| hash(&[colour])).collect_vec();
            let mut link = |label: u64, members: &mut dyn Iterator<Item = (usize, u64)>| {
                let members = members.collect_vec();
                let whole = members
                    .iter()
                    .fold(label, |sum, &(place, role)| sum.wrapping_add(hash(&[colours[place], role])));
                members
                    .into_iter()
                    .for_each(|(place, role)| next[place] = next[place].wrapping_add(hash(&[whole, role])));
            };
            for step in &model.moves {
                let role = |place: usize| {
                    if step.changes(place as Place) { colours[usize::from(step.next[place])] } else { 1 }
                };
                let open = self.places.iter().filter(|&&place| step.next[place] != BLOCKED);
                link(step.cost.into(), &mut open.map(|&place| (place, role(place))));
            }
            model.goals.iter().for_each(|goal| link(0, &mut goal.ones().map(|place| (place, 2))));
            model
                .tokens
                .iter()
                .dedup()
                .for_each(|places| link(0, &mut places.clone().map(|place| (place.into(), 3))));
            for places in self.places.iter().into_group_map_by(|&&place| model.sites[place]).into_values() {
                link(0, &mut places.into_iter().map(|&place| (place, 4)));
            }
            colours = next;
        }
        Ok(colours)
    }

    fn singled_out(&mut self, colours: &Colours, place: usize) -> Metered<Colours> {
        let mut colours = colours.clone();
        colours[place] = hash(&[colours[place], 5]);
        self.refined(colours)
    }

    /// A place that shares its colour with as few others as any does.
    fn tied_place(&self, colours: &Colours) -> Option<usize> {
        let counts = self.places.iter().map(|&place| colours[place]).counts();
        self.places
            .iter()
            .copied()
            .filter(|&place| counts[&colours[place]] > 1)
            .min_by_key(|&place| counts[&colours[place]])
    }

    fn alike(&self, colours: &Colours, colour: u64) -> Vec<usize> {
        self.places.iter().copied().filter(|&place| colours[place] == colour).collect()
    }

    /// A symmetry that singles out `place` where the first path singles out its own, and goes on as the `rest` of that path.
    fn complete(
        &mut self,
        colours: &Colours,
        place: usize,
        rest: &[(Colours, usize)],
        leaf: &Colours,
    ) -> Metered<Option<Automorphism>> {
        let colours = self.singled_out(colours, place)?;
        let Some(((first, next), rest)) = rest.split_first() else {
            let place_of: FxHashMap<_, _> =
                self.places.iter().map(|&place| (colours[place], place as Place)).collect();
            let mut images = (0..colours.len() as Place).collect_vec();
            for &place in &self.places {
                let Some(&image) = place_of.get(&leaf[place]) else { return Ok(None) };
                images[place] = image;
            }
            return Ok(self.is_symmetry(&images).then_some(images));
        };
        for other in self.alike(&colours, first[*next]) {
            match self.complete(&colours, other, rest, leaf)? {
                None if self.work < MAX_WORK => {}
                found => return Ok(found),
            }
        }
        Ok(None)
    }

    fn is_symmetry(&self, images: &Automorphism) -> bool {
        let model = self.model;
        let image = |place: Place| if place == BLOCKED { BLOCKED } else { images[usize::from(place)] };
        let keeps_moves = model.moves.iter().all(|step| {
            let mut next = vec![BLOCKED; images.len()];
            step.next.iter().zip(images).for_each(|(&after, &place)| next[usize::from(place)] = image(after));
            self.moves.contains(&(step.cost, &next[..]))
        });
        // Each of these is a list of sets of places, which must be the same list once the places are renamed.
        let keeps = |sets: Vec<Vec<Place>>| {
            let digest = |set: Vec<Place>| set.into_iter().sorted().collect_vec();
            let renamed = sets.iter().map(|set| digest(set.iter().map(|&place| image(place)).collect()));
            renamed.sorted().eq(sets.iter().cloned().map(digest).sorted())
        };
        let used = || self.places.iter().map(|&place| place as Place);
        let ranges = |tokens: &[std::ops::Range<Place>]| {
            tokens.iter().map(|places| places.clone().collect()).collect()
        };
        keeps_moves
            && images.iter().all_unique()
            && keeps(
                model
                    .goals
                    .iter()
                    .map(|goal| used().filter(|&place| goal.contains(place.into())).collect())
                    .collect(),
            )
            && keeps(used().into_group_map_by(|&place| model.site(place)).into_values().collect())
            && keeps(ranges(&model.tokens[..model.hubs]))
            && keeps(ranges(&model.tokens[model.hubs..]))
    }
}
