//! Move pruning: an automaton that keeps a depth-first search from trying redundant sequences of moves.
//!
//! A sequence is redundant if another has the same effect wherever the first can be made, and is cheaper, or as cheap
//! and earlier in move order (Burch and Holte, 2012). The first optimal solution in move order contains no redundant
//! sequence, so it is never pruned. The short sequences that are not redundant become the states of the automaton
//! (Taylor and Korf, 1993).

use std::cell::LazyCell;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::base::limits::Limits;
use crate::derived::model::{BLOCKED, Model, Move, Place};

/// The least effort allowed for sequences of two moves. Those catch inverse and commuting moves, and without them every
/// puzzle would seem to be full of short cycles.
const EFFORT_ON_PAIRS: usize = 1 << 24;
/// The memory that a unit of effort may take.
const BYTES_PER_EFFORT: u64 = 8;
/// Up to this effort, the limits on memory and time are not checked.
const SMALL_EFFORT: usize = 1 << 19;

/// A state of the automaton: what is remembered of the last few moves.
pub type MoveHistory = u32;

/// An edge of the automaton: a move that may be made next, and the history after it.
#[derive(Clone, Copy)]
pub struct PruningTransition {
    pub move_index: u16,
    pub cost: u16,
    pub history: MoveHistory,
}

pub struct MovePruning {
    /// The transitions out of each [`MoveHistory`].
    transitions: Vec<Vec<PruningTransition>>,
}

struct Sequence {
    moves: SmallVec<[u16; 12]>,
    /// The moves composed into one.
    composed: Move,
    /// This sequence without its first move.
    suffix: MoveHistory,
    transitions: Vec<PruningTransition>,
}

/// The sequences that are not redundant, by length and then in move order.
struct Enumeration<'a> {
    moves: &'a [Move],
    /// For each kind of identical tokens (pieces or cells), how many there are and the places that they can be at.
    kinds: Vec<(usize, &'a Range<Place>)>,
    kept: Vec<Sequence>,
    /// The kept sequences, by a hash of the changes that they make.
    by_effect: FxHashMap<u64, SmallVec<[MoveHistory; 2]>>,
    work: usize,
}

impl MovePruning {
    /// The history before any move.
    pub const START: MoveHistory = 0;

    /// Enumerates ever longer sequences of `moves`, until about `effort` table entries have been computed or memory or
    /// time runs short.
    pub fn new(model: &Model, moves: &[Move], effort: usize, limits: &Limits) -> Self {
        let room = LazyCell::new(|| (limits.spare_memory() / BYTES_PER_EFFORT) as usize);
        let kinds = model.tokens.iter().dedup_with_count().collect();
        let mut all =
            Enumeration { moves, kinds, kept: Vec::new(), by_effect: FxHashMap::default(), work: 0 };
        let idle = Move { cost: 0, next: (0..model.sites.len() as Place).collect() };
        all.keep(Sequence {
            moves: SmallVec::new(),
            composed: idle,
            suffix: Self::START,
            transitions: Vec::new(),
        });

        // The automaton only needs states for sequences shorter than the longest redundant sequence.
        let (mut level, mut remembered) = (0..1, 1);
        while !level.is_empty() {
            let effort = if level.start == 1 { effort.max(EFFORT_ON_PAIRS) } else { effort };
            // Stopping early prunes less but is still correct, so a timeout is treated like running out of effort.
            let is_cut_short = |work| work > SMALL_EFFORT && (work > *room || limits.poll_clock().is_err());
            let is_spent = |work| level.start > 0 && (work > effort || is_cut_short(work));
            let Some(has_dropped) = all.extend(level.clone(), is_spent) else { break };
            if has_dropped {
                remembered = level.end;
            }
            level = level.end..all.kept.len();
        }
        let shorten = |&transition: &PruningTransition| match transition.history as usize {
            history if history < remembered => transition,
            history => PruningTransition { history: all.kept[history].suffix, ..transition },
        };
        Self {
            transitions: all.kept[..remembered]
                .iter()
                .map(|it| it.transitions.iter().map(shorten).collect())
                .collect(),
        }
    }

    /// The moves that are not pruned after `history`, in move order. The caller must still test that each is available.
    #[inline]
    pub fn after(&self, history: MoveHistory) -> &[PruningTransition] {
        &self.transitions[history as usize]
    }
}

impl Enumeration<'_> {
    /// Tries each move after each sequence in `level`, which all have the same length. Returns whether any result was
    /// dropped, or `None` if the effort ran out.
    fn extend(&mut self, level: Range<usize>, is_spent: impl Fn(usize) -> bool) -> Option<bool> {
        let mut has_dropped = false;
        for at in level {
            let candidates = match at {
                0 => (self.moves.iter().zip(0..))
                    .map(|(step, move_index)| PruningTransition {
                        move_index,
                        cost: step.cost as u16,
                        history: MovePruning::START,
                    })
                    .collect(),
                _ => self.kept[self.kept[at].suffix as usize].transitions.clone(),
            };
            for transition in candidates {
                match self.longer(at, transition).and_then(|longer| self.keep(longer)) {
                    Some(history) => {
                        self.kept[at].transitions.push(PruningTransition { history, ..transition })
                    }
                    None => has_dropped = true,
                }
            }
            if is_spent(self.work) {
                return None;
            }
        }
        Some(has_dropped)
    }

    /// The sequence `kept[at]` followed by one more move. `None` if no state allows the result.
    fn longer(&mut self, at: usize, transition: PruningTransition) -> Option<Sequence> {
        let (first, last) = (&self.kept[at], &self.moves[usize::from(transition.move_index)]);
        let through = |place: Place| match first.composed.next[usize::from(place)] {
            BLOCKED => BLOCKED,
            between => last.next[usize::from(between)],
        };
        for &(count, places) in &self.kinds {
            self.work += places.len() / 2;
            places.clone().filter(|&place| through(place) != BLOCKED).nth(count - 1)?;
        }
        self.work += last.next.len();
        let next = (0..last.next.len() as Place).map(through).collect();
        let (moves, cost) = (
            first.moves.iter().copied().chain([transition.move_index]).collect(),
            first.composed.cost + last.cost,
        );
        Some(Sequence {
            moves,
            composed: Move { cost, next },
            suffix: transition.history,
            transitions: Vec::new(),
        })
    }

    /// Adds a sequence, unless it is redundant.
    fn keep(&mut self, sequence: Sequence) -> Option<MoveHistory> {
        // Only the changes are hashed, not the blocked places. A move followed by its inverse must hash like the empty
        // sequence, although it blocks more places.
        let mut effect = FxHasher::default();
        let changes =
            (0..sequence.composed.next.len() as Place).filter(|&place| sequence.composed.changes(place));
        changes.for_each(|place| (place, sequence.composed.next[usize::from(place)]).hash(&mut effect));
        let alike = self.by_effect.entry(effect.finish()).or_default();
        self.work += 8 * alike.len();
        if alike.iter().any(|&other| self.kept[other as usize].replaces(&sequence)) {
            return None;
        }
        alike.push(self.kept.len() as MoveHistory);
        self.kept.push(sequence);
        alike.last().copied()
    }
}

impl Sequence {
    /// Whether this sequence makes `other` redundant.
    fn replaces(&self, other: &Self) -> bool {
        (self.composed.cost, &self.moves) < (other.composed.cost, &other.moves)
            && self.composed.covers(&other.composed)
    }
}
