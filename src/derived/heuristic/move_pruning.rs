//! Which moves are worth making after which.
//!
//! A sequence is redundant if another does the same wherever it can be made, and is cheaper, or as cheap and earlier
//! in move order (Burch and Holte, 2012). The first best solution has no redundant part, so it survives. The short
//! sequences that are left become the states of an automaton (Taylor and Korf, 1993).

use std::cell::LazyCell;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::base::limits::Limits;
use crate::derived::model::{BLOCKED, Model, Move, Place};

/// Without its pairs, which undo and commute, a puzzle would seem to be all short cycles.
const EFFORT_ON_PAIRS: usize = 1 << 24;
/// The memory that a unit of effort may take, and the effort that is too small to ask whether there is room for it.
const BYTES_PER_EFFORT: u64 = 8;
const SMALL_EFFORT: usize = 1 << 19;

/// A state of the automaton: what is remembered of the last few moves.
pub type History = u32;

#[derive(Clone, Copy)]
pub struct Follow {
    pub number: u16,
    pub cost: u16,
    pub history: History,
}

pub struct MovePruning {
    follows: Vec<Vec<Follow>>,
}

struct Sequence {
    moves: SmallVec<[u16; 12]>,
    whole: Move,
    /// The same without its first move.
    suffix: History,
    follows: Vec<Follow>,
}

/// The sequences that are not redundant, by length and then in move order.
struct Enumeration<'a> {
    moves: &'a [Move],
    /// The places of each kind of token, and how many tokens there are of it.
    kinds: Vec<(usize, &'a Range<Place>)>,
    kept: Vec<Sequence>,
    by_effect: FxHashMap<u64, SmallVec<[History; 2]>>,
    work: usize,
}

impl MovePruning {
    /// Before any move.
    pub const START: History = 0;

    /// Looks at longer and longer sequences of `moves`, for about so many table entries, or as many as there is room for.
    pub fn new(model: &Model, moves: &[Move], effort: usize, limits: &Limits) -> Self {
        let room = LazyCell::new(|| (limits.spare_memory() / BYTES_PER_EFFORT) as usize);
        let kinds = model.tokens.iter().dedup_with_count().collect();
        let mut all =
            Enumeration { moves, kinds, kept: Vec::new(), by_effect: FxHashMap::default(), work: 0 };
        let idle = Move { cost: 0, next: (0..model.sites.len() as Place).collect() };
        all.keep(Sequence { moves: SmallVec::new(), whole: idle, suffix: Self::START, follows: Vec::new() });

        // Only what is shorter than the longest sequence that was dropped needs to be remembered.
        let (mut level, mut remembered) = (0..1, 1);
        while !level.is_empty() {
            let effort = if level.start == 1 { effort.max(EFFORT_ON_PAIRS) } else { effort };
            // Fewer sequences prune less but stay right, so a timeout may end the enumeration as the effort does.
            let is_cut_short = |work| work > SMALL_EFFORT && (work > *room || limits.poll_clock().is_err());
            let is_spent = |work| level.start > 0 && (work > effort || is_cut_short(work));
            let Some(has_dropped) = all.extend(level.clone(), is_spent) else { break };
            if has_dropped {
                remembered = level.end;
            }
            level = level.end..all.kept.len();
        }
        let shorten = |&follow: &Follow| match follow.history as usize {
            history if history < remembered => follow,
            history => Follow { history: all.kept[history].suffix, ..follow },
        };
        Self {
            follows: all.kept[..remembered]
                .iter()
                .map(|it| it.follows.iter().map(shorten).collect())
                .collect(),
        }
    }

    /// The moves that may be available and worth making, in order.
    #[inline]
    pub fn after(&self, history: History) -> &[Follow] {
        &self.follows[history as usize]
    }
}

impl Enumeration<'_> {
    /// Tries each move after each sequence of one length. Says whether any was dropped, unless the effort ran out.
    fn extend(&mut self, level: Range<usize>, is_spent: impl Fn(usize) -> bool) -> Option<bool> {
        let mut has_dropped = false;
        for at in level {
            let candidates = match at {
                0 => (self.moves.iter().zip(0..))
                    .map(|(step, number)| Follow {
                        number,
                        cost: step.cost as u16,
                        history: MovePruning::START,
                    })
                    .collect(),
                _ => self.kept[self.kept[at].suffix as usize].follows.clone(),
            };
            for follow in candidates {
                match self.longer(at, follow).and_then(|longer| self.keep(longer)) {
                    Some(history) => self.kept[at].follows.push(Follow { history, ..follow }),
                    None => has_dropped = true,
                }
            }
            if is_spent(self.work) {
                return None;
            }
        }
        Some(has_dropped)
    }

    /// A sequence and one more move, unless that can never be made.
    fn longer(&mut self, at: usize, follow: Follow) -> Option<Sequence> {
        let (first, last) = (&self.kept[at], &self.moves[usize::from(follow.number)]);
        let through = |place: Place| match first.whole.next[usize::from(place)] {
            BLOCKED => BLOCKED,
            between => last.next[usize::from(between)],
        };
        for &(count, places) in &self.kinds {
            self.work += places.len() / 2;
            places.clone().filter(|&place| through(place) != BLOCKED).nth(count - 1)?;
        }
        self.work += last.next.len();
        let next = (0..last.next.len() as Place).map(through).collect();
        let (moves, cost) =
            (first.moves.iter().copied().chain([follow.number]).collect(), first.whole.cost + last.cost);
        Some(Sequence { moves, whole: Move { cost, next }, suffix: follow.history, follows: Vec::new() })
    }

    /// Adds a sequence, unless it is redundant.
    fn keep(&mut self, sequence: Sequence) -> Option<History> {
        // A move and its undoing must meet the empty sequence here, though they block places that it does not.
        let mut effect = FxHasher::default();
        let changes = (0..sequence.whole.next.len() as Place).filter(|&place| sequence.whole.changes(place));
        changes.for_each(|place| (place, sequence.whole.next[usize::from(place)]).hash(&mut effect));
        let alike = self.by_effect.entry(effect.finish()).or_default();
        self.work += 8 * alike.len();
        if alike.iter().any(|&other| self.kept[other as usize].replaces(&sequence)) {
            return None;
        }
        alike.push(self.kept.len() as History);
        self.kept.push(sequence);
        alike.last().copied()
    }
}

impl Sequence {
    fn replaces(&self, other: &Self) -> bool {
        (self.whole.cost, &self.moves) < (other.whole.cost, &other.moves) && self.whole.covers(&other.whole)
    }
}
