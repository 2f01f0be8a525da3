//! Chooses what the two *axes* of the bitmaps encode: the lanes (bits of a word) and the rows (words of a block).
//!
//! An axis encodes either the order or the orientations of some tokens (pieces or cells). Each place that a token can
//! be at is then split into a *symbol* on each axis, and an *outline*: the rest of the place, which the block encodes.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::axis::{BLOCKED_SYMBOL, MAX_ELEMENTS, MAX_POSITIONS};
use super::families::{TokenFamily, families};
use super::{LANE, ROW};
use crate::derived::model::{BLOCKED, Model, Place};
use crate::search::Thresholds;

/// What an axis encodes about its tokens.
#[derive(Clone, Default)]
enum Aspect {
    #[default]
    Nothing,
    /// The order in which these kinds of one family occupy their sites.
    Order { family: usize, kinds: Vec<usize> },
    /// The orientation of each token of these families.
    Orientations { families: Vec<usize> },
}

/// An aspect, and the most values that it can have.
#[derive(Clone)]
struct AxisChoice {
    aspect: Aspect,
    size: usize,
}

/// The size wanted for an axis: it stops growing once it reaches `enough`, and never exceeds `most`.
#[derive(Clone, Copy)]
struct AxisSize {
    enough: usize,
    most: usize,
}

/// A place as an outline and a symbol for each axis. The symbol is 0 on an axis that does not encode the token.
#[derive(Clone, Copy, Default)]
pub struct SplitPlace {
    pub outline: u16,
    pub symbols: [u8; 2],
}

/// What the block knows of a token: a set of places that differ only in their symbols.
pub struct Outline {
    /// Whether each axis encodes a token that has this outline.
    pub is_on: [bool; 2],
    /// The number of symbols on each axis.
    pub radix: [usize; 2],
    /// Indexed by `row symbol * radix[LANE] + lane symbol`.
    pub places: Vec<Place>,
}

/// The symbol that a move turns each symbol into, or [`BLOCKED_SYMBOL`].
pub type Renaming = SmallVec<[u8; 8]>;
pub type Renamings = IndexSet<Renaming, FxBuildHasher>;

/// What a move does to a token with some outline.
#[derive(Clone, Copy)]
pub struct OutlineMove {
    /// The token's outline after the move.
    pub to: u16,
    /// For each axis, the index in [`Renamings`] of what the move does to the token's symbol.
    pub renamings: [u16; 2],
}

/// A move as what it does to each outline. `None` for an outline that blocks the move.
pub type SplitMove = Vec<Option<OutlineMove>>;

/// The division of a model's states into block, row and lane.
pub struct Split {
    /// Indexed by place. The entries for tokens outside the split are meaningless.
    pub split_places: Vec<SplitPlace>,
    /// In order of site.
    pub outlines: Vec<Outline>,
    /// The most lanes and rows that there can be.
    pub sizes: [usize; 2],
    /// An estimate of the number of states, which errs on the high side.
    pub states: f64,
}

impl Split {
    /// `tokens` must be in ascending order.
    pub fn new(model: &Model, tokens: &[usize], thresholds: &Thresholds) -> Self {
        let families = families(model, tokens);
        let lane = choose(
            &families,
            &Aspect::Nothing,
            AxisSize { enough: thresholds.lanes, most: thresholds.lanes },
        );
        let row = choose(&families, &lane.aspect, AxisSize { enough: thresholds.rows, most: MAX_ELEMENTS });
        let mut split = Self {
            split_places: vec![SplitPlace::default(); model.sites.len()],
            outlines: Vec::new(),
            sizes: [lane.size, row.size],
            states: model.estimate_states(tokens),
        };
        split.take_apart(model, &families, [lane.aspect, row.aspect]);
        split
    }

    /// Fills in `split_places` and `outlines` for the chosen aspects.
    fn take_apart(&mut self, model: &Model, families: &[TokenFamily], aspects: [Aspect; 2]) {
        let mut parts = Vec::new();
        for (family, TokenFamily { kinds, .. }) in families.iter().enumerate() {
            for (number, kind) in kinds.iter().enumerate() {
                for (place, &own_orientation) in kind.places.clone().zip(&kind.orientations) {
                    let (mut shown_kind, mut shown_orientation) = (number, own_orientation);
                    let symbols = aspects.each_ref().map(|aspect| match aspect {
                        Aspect::Order { family: ordered, kinds } if *ordered == family => {
                            let symbol = kinds.iter().position(|&other| other == number)?;
                            shown_kind = kinds[0];
                            Some(symbol as u8)
                        }
                        Aspect::Orientations { families } if families.contains(&family) => {
                            Some(std::mem::take(&mut shown_orientation))
                        }
                        _ => None,
                    });
                    let outline = (model.site(place), family, shown_kind, shown_orientation);
                    parts.push((outline, symbols[ROW], symbols[LANE], place));
                }
            }
        }
        parts.sort_unstable();
        for alike in parts.chunk_by(|a, b| a.0 == b.0) {
            let outline = self.outlines.len() as u16;
            for &(_, row, lane, place) in alike {
                self.split_places[usize::from(place)] =
                    SplitPlace { outline, symbols: [lane, row].map(|it| it.unwrap_or(0)) };
            }
            let (_, last_row, last_lane, _) = alike[alike.len() - 1];
            self.outlines.push(Outline {
                is_on: [last_lane, last_row].map(|last| last.is_some()),
                radix: [last_lane, last_row].map(|last| usize::from(last.unwrap_or(0)) + 1),
                places: alike.iter().map(|&(.., place)| place).collect(),
            });
        }
    }

    /// Rewrites the move `next`, a map from place to place, in terms of outlines and symbols. `None` if its effect on
    /// one axis depends on the other axis, or if the new outline depends on either.
    pub fn split_move(&self, next: impl Fn(Place) -> Place, renamings: &mut Renamings) -> Option<SplitMove> {
        let split_place = |place: Place| (place != BLOCKED).then(|| self.split_places[usize::from(place)]);
        let outline_move = |outline: &Outline| {
            let pairs = || {
                outline
                    .places
                    .iter()
                    .map(|&place| (self.split_places[usize::from(place)], split_place(next(place))))
            };
            let Some(SplitPlace { outline: to, .. }) = pairs().find_map(|(_, after)| after) else {
                return Some(None);
            };
            let mut tables: [Renaming; 2] = outline.radix.map(|radix| smallvec![BLOCKED_SYMBOL; radix]);
            for (before, after) in pairs().filter_map(|(before, after)| Some((before, after?))) {
                for axis in [LANE, ROW] {
                    tables[axis][usize::from(before.symbols[axis])] = after.symbols[axis];
                }
            }
            let is_predicted = |(before, after): (SplitPlace, Option<SplitPlace>)| {
                let symbols = [LANE, ROW].map(|axis| tables[axis][usize::from(before.symbols[axis])]);
                match after {
                    Some(after) => (after.outline, after.symbols) == (to, symbols),
                    None => symbols.contains(&BLOCKED_SYMBOL),
                }
            };
            if !pairs().all(is_predicted) {
                return None;
            }
            let [lane, row] = tables.map(|table| u16::try_from(renamings.insert_full(table).0).ok());
            Some(Some(OutlineMove { to, renamings: [lane?, row?] }))
        };
        self.outlines.iter().map(outline_move).collect()
    }
}

/// The aspect that best fills an axis, leaving out what the other axis has `taken`.
fn choose(families: &[TokenFamily], taken: &Aspect, wanted: AxisSize) -> AxisChoice {
    let orders = (0..families.len()).map(|family| order_of(families, family, taken, wanted));
    let choices = orders.chain([orientations_of(families, taken, wanted)]).filter(|choice| choice.size > 1);
    let best = choices.min_by_key(|choice| (wanted.enough.saturating_sub(choice.size), choice.size));
    best.unwrap_or(AxisChoice { aspect: Aspect::Nothing, size: 1 })
}

/// Orders as many kinds of `family` as fit in the axis, those with the fewest tokens first.
fn order_of(families: &[TokenFamily], family: usize, taken: &Aspect, wanted: AxisSize) -> AxisChoice {
    let is_taken = |kind: &usize| match taken {
        Aspect::Order { family: other, kinds } => *other == family && kinds.contains(kind),
        _ => false,
    };
    let count = |kind: usize| families[family].kinds[kind].count;
    let free =
        (0..families[family].kinds.len()).filter(|kind| !is_taken(kind)).sorted_by_key(|&kind| count(kind));
    let (mut kinds, mut size, mut positions) = (Vec::new(), 1, 0);
    for kind in free {
        let more = positions + count(kind);
        if size >= wanted.enough || more > MAX_POSITIONS {
            break;
        }
        let larger = size * num_integer::binomial(more, positions);
        if larger > wanted.most {
            break;
        }
        kinds.push(kind);
        (size, positions) = (larger, more);
    }
    AxisChoice { aspect: Aspect::Order { family, kinds }, size }
}

/// Takes the orientations of as many families as fit in the axis.
fn orientations_of(families: &[TokenFamily], taken: &Aspect, wanted: AxisSize) -> AxisChoice {
    let is_taken =
        |family: usize| matches!(taken, Aspect::Orientations { families } if families.contains(&family));
    let (mut chosen, mut size, mut positions) = (Vec::new(), 1_usize, 0);
    for (number, family) in families.iter().enumerate() {
        let is_free = !family.is_hub
            && !is_taken(number)
            && (2..=BLOCKED_SYMBOL.into()).contains(&family.orientations());
        let larger = size.saturating_mul(family.orientations().saturating_pow(family.tokens() as u32));
        if is_free
            && size < wanted.enough
            && larger <= wanted.most
            && positions + family.tokens() <= MAX_POSITIONS
        {
            chosen.push(number);
            (size, positions) = (larger, positions + family.tokens());
        }
    }
    AxisChoice { aspect: Aspect::Orientations { families: chosen }, size }
}
