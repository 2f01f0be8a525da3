//! All that lies near the goal, as a Bloom filter for each distance: the far half of a search from both ends.
//!
//! A filter never misses a state, so to cut off what it does not have is exact. What it has by mistake is searched one
//! move further, and fails there. So a state takes a byte or two, and the filter is filled depth first, with no queue.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;

use super::meter::{Meter, Metered, Tab};
use super::model::{BLOCKED, Model, Move, Place};
use super::sequences::History;
use super::tree::{Dealer, Tree};
use crate::search::memory::{Pages, prefetch};

/// How many words are asked for before the first is written to.
const BATCH: usize = 128;
/// The words before the bits: how many sequences were followed, and how many of them set a bit.
const HEADER: usize = 2;

/// A state's hash is the sum of a random number for each token's place, so like tokens may change places. Its low
/// byte counts the tokens that are blocked.
pub struct Hashes {
    of_place: Vec<u64>,
    /// For each move, the number for where it takes each place.
    after: Vec<u64>,
}

impl Hashes {
    pub fn new(model: &Model, moves: &[Move]) -> Self {
        let mut rng = Rng::with_seed(1);
        let of_place: Vec<_> = model.sites.iter().map(|_| rng.u64(..) << u8::BITS).collect();
        let number = |&next: &Place| if next == BLOCKED { 1 } else { of_place[usize::from(next)] };
        let after = moves.iter().flat_map(|step| step.next.iter().map(number)).collect();
        Self { of_place, after }
    }

    pub fn of(&self, state: &[Place]) -> u64 {
        sum(&self.of_place, state)
    }

    /// The hash after a move, if that is available.
    #[inline]
    pub fn after(&self, number: u16, state: &[Place]) -> Option<u64> {
        let hash =
            sum(&self.after[usize::from(number) * self.of_place.len()..][..self.of_place.len()], state);
        (hash as u8 == 0).then_some(hash)
    }

    /// Tells these hashes from those of a build whose random numbers differ.
    pub fn signature(&self) -> u64 {
        self.of_place.iter().fold(0, |all, &number| all.rotate_left(1) ^ number)
    }
}

#[inline]
fn sum(numbers: &[u64], state: &[Place]) -> u64 {
    state.iter().fold(0, |hash, &place| hash.wrapping_add(numbers[usize::from(place)]))
}

/// The states within some cost of a goal. Each has four bits, all in one word.
pub struct Filter(pub Pages<u64>);

/// The word and the bits that a hash has, in a filter of so many words.
#[inline]
fn address(hash: u64, words: usize) -> (usize, u64) {
    let word = HEADER + ((u128::from(hash) * (words - HEADER) as u128) >> u64::BITS) as usize;
    (word, [8, 14, 20, 26].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63)))
}

impl Filter {
    /// The words for so many states.
    pub fn words_for(states: f64, bits_each: f64) -> usize {
        (states * bits_each / 64.0).max(64.0) as usize
    }

    /// Whether a filter can be of this length.
    pub fn may_have_words(words: usize) -> bool {
        words > HEADER
    }

    pub fn sequences(&self) -> u64 {
        self.0[0]
    }

    /// A little less than the number of states.
    pub fn states(&self) -> u64 {
        self.0[1]
    }

    #[inline]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.0, address(hash, self.0.len()).0);
    }

    #[inline]
    pub fn may_have(&self, hash: u64) -> bool {
        let (word, bits) = address(hash, self.0.len());
        self.0[word] & bits == bits
    }
}

/// The puzzle backward.
pub struct Backward<'a> {
    pub tree: Tree<'a>,
    pub hashes: &'a Hashes,
    pub goals: &'a [Vec<Place>],
}

struct Filler<'a> {
    backward: &'a Backward<'a>,
    words: &'a [AtomicU64],
    batch: Vec<(usize, u64)>,
    sequences: u64,
    states: u64,
    tab: Tab<'a>,
}

impl Backward<'_> {
    /// The words of the filter for a radius.
    pub fn fill(&self, radius: u32, size: usize, meter: &Meter, threads: usize) -> Metered<Pages<u64>> {
        let mut pages = Pages::new(size, meter.resources.limits)?;
        let words = pages.atomic_words();
        let filler = || Filler {
            backward: self,
            words,
            batch: Vec::new(),
            sequences: 0,
            states: 0,
            tab: Tab::new(meter),
        };

        let threads = if size < 1 << 12 { 1 } else { threads };
        let mut above = filler();
        let top =
            self.tree.top(self.goals, radius, 64 * threads - 63, |state| above.add(self.hashes.of(state)));
        above.finish()?;
        Dealer::deal(&top.roots, threads, |dealer| {
            let (mut filler, mut stack) = (filler(), Vec::new());
            while let Some((_, root)) = dealer.take() {
                stack.resize(root.state.len() * radius as usize, 0);
                filler.descend(&root.state, root.history, root.left, &mut stack)?;
            }
            filler.finish()
        })?;
        Ok(pages)
    }
}

impl Filler<'_> {
    /// Adds what lies below a state. `stack` is room for a state at each depth.
    fn descend(&mut self, state: &[Place], history: History, left: u32, stack: &mut [Place]) -> Metered<()> {
        let Backward { tree, hashes, .. } = self.backward;
        for follow in tree.sequences.after(history) {
            let Some(left) = left.checked_sub(follow.cost.into()) else { continue };
            let Some(hash) = hashes.after(follow.number, state) else { continue };
            self.add(hash);
            if left > 0 {
                let (after, deeper) = stack.split_at_mut(state.len());
                tree.moves[usize::from(follow.number)].apply(state, after);
                self.descend(after, follow.history, left, deeper)?;
            }
        }
        if self.batch.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    #[inline]
    fn add(&mut self, hash: u64) {
        let (word, bits) = address(hash, self.words.len());
        prefetch(self.words, word);
        self.batch.push((word, bits));
    }

    fn flush(&mut self) -> Metered<()> {
        let count = self.batch.len();
        for (word, bits) in self.batch.drain(..) {
            self.states += u64::from(self.words[word].fetch_or(bits, Relaxed) & bits != bits);
        }
        self.sequences += count as u64;
        self.tab.add(count, count)
    }

    fn finish(mut self) -> Metered<()> {
        self.flush()?;
        self.words[0].fetch_add(self.sequences, Relaxed);
        self.words[1].fetch_add(self.states, Relaxed);
        self.tab.settle()
    }
}
