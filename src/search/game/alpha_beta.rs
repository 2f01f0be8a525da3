//! Alpha-beta search with null windows and a transposition table (MTD, by Plaat and others, 1996), for a game that has too
//! many positions to value them all. Moves are ordered by the file's guide and by the history heuristic (Schaeffer, 1989).
//!
//! A verdict is found by asking "can this be won within `n` moves?" for growing `n`. The answer to that does not depend on
//! the line that led to a position, so cycles need no care. A draw is proved once a search ends short of its horizon.

use std::cmp::Reverse;

use super::{GameScore, Scoring, WIN, Window, out_of_range};
use crate::base::label::Label;
use crate::base::limits::{Halt, Progress, Run, with_stack};
use crate::base::tuning::{FIRST_TRANSPOSITION_SLOTS, LONGEST_GAME_LINE};
use crate::search::memory::{Pages, prefetch};
use crate::search::{Budget, Expand, Search, Status, Successors, System, answers, hash};

const HISTORY_SLOTS: usize = 1 << 12;

/// The tables that all questions about one game share.
pub struct AlphaBeta<'a, S: System + 'a> {
    system: &'a S,
    worker: S::Worker<'a>,
    scoring: Scoring,
    has_guide: bool,
    width: usize,
    /// Each slot has a whole key, and then both its bounds in one word, which is 0 in an empty slot.
    table: Pages<u64>,
    /// How often a move has settled a position, by a hash of the bits that the move changes.
    history: Vec<u32>,
    /// Buffers for each depth that is not in use.
    spare: Vec<Buffers>,
    nodes: u64,
    /// The count of nodes at which to pause.
    until: u64,
}

struct Buffers {
    successors: Successors,
    are_over: Vec<u64>,
    guides: Vec<u64>,
    order: Vec<(Reverse<Promise>, usize)>,
}

/// How good a move seems: whether it ends the game, what the guide makes of it, and how often it has caused a cutoff.
type Promise = (bool, i64, u32);

/// Why a test has no result.
enum Unfinished {
    Paused,
    TooDeep,
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for Unfinished {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

/// The search for one position's score, as far as it lies within a window.
pub struct AlphaBetaQuery<'q, 'a, S: System + 'a> {
    search: &'q mut AlphaBeta<'a, S>,
    root: &'q [u64],
    window: Window,
    /// What has been proved of the score.
    pub proved: Window,
    /// The most moves within which a win or a loss is looked for.
    horizon: GameScore,
    /// The result of the last test, which is the best guess at a margin.
    guess: GameScore,
    first_node: u64,
}

impl<'a, S: System> AlphaBeta<'a, S> {
    pub fn new(system: &'a S, scoring: Scoring, has_guide: bool) -> Self {
        let (worker, width) = (system.worker(), system.profile().width);
        let (table, history, spare) = (Pages::default(), vec![0; HISTORY_SLOTS], Vec::new());
        Self { system, worker, scoring, has_guide, width, table, history, spare, nodes: 0, until: 0 }
    }

    /// Begins a search for the score of the position with this standard form.
    pub fn query<'q>(&'q mut self, root: &'q [u64], window: Window) -> AlphaBetaQuery<'q, 'a, S> {
        let first_node = self.nodes;
        AlphaBetaQuery { search: self, root, window, proved: Window::ALL, horizon: 1, guess: 0, first_node }
    }

    fn slots(&self) -> usize {
        self.table.len() / (self.width + 1)
    }

    /// Where in the table the slot for a key begins.
    fn slot(&self, key: &[u64]) -> usize {
        (((hash(key) >> 32) * self.slots() as u64) >> 32) as usize * (self.width + 1)
    }

    fn known(&self, key: &[u64]) -> Window {
        match self.table[self.slot(key)..][..=self.width].split_last() {
            Some((&bounds, stored)) if bounds != 0 && stored == key => unpack(bounds),
            _ => Window::ALL,
        }
    }

    fn store(&mut self, key: &[u64], Window { low, high }: Window) {
        let at = self.slot(key);
        self.table[at..][..self.width].copy_from_slice(key);
        self.table[at + self.width] = u64::from(low as u32 ^ 1 << 31) << 32 | u64::from(high as u32);
    }

    /// Makes the table larger if the search has outgrown it, and there is memory to spare.
    fn grow(&mut self) -> Run<()> {
        let (limits, stride) = (self.system.resources().limits, self.width + 1);
        let slots = (4 * self.slots()).max(FIRST_TRANSPOSITION_SLOTS);
        let has_room = || slots < 1 << 31 && (16 * slots * stride) as u64 <= limits.spare_memory();
        if self.table.is_empty() || self.nodes > self.slots() as u64 && has_room() {
            let old = std::mem::replace(&mut self.table, Pages::new(slots * stride, limits)?);
            for (&bounds, key) in
                old.chunks(stride).filter_map(<[u64]>::split_last).filter(|(bounds, _)| **bounds != 0)
            {
                self.store(key, unpack(bounds));
            }
        }
        Ok(())
    }

    /// Tests whether a position scores more than `bar`. If it does the result is a lower bound above `bar`, and otherwise
    /// an upper bound that is not.
    fn test(&mut self, key: &[u64], bar: GameScore, depth: usize) -> Result<GameScore, Unfinished> {
        let mut known = self.known(key);
        if known.low > bar || known.high <= bar {
            return Ok(if known.low > bar { known.low } else { known.high });
        }
        self.nodes += 1;
        if self.nodes.is_multiple_of(1024) {
            self.system.resources().limits.report(Progress { depth: depth as i64, states: self.nodes })?;
            self.grow()?;
        }
        if self.nodes > self.until || depth > LONGEST_GAME_LINE {
            return Err(if depth > LONGEST_GAME_LINE { Unfinished::TooDeep } else { Unfinished::Paused });
        }
        let new = || Buffers {
            successors: Successors::new(self.system),
            are_over: Vec::new(),
            guides: Vec::new(),
            order: Vec::new(),
        };
        let mut buffers = self.spare.pop().unwrap_or_else(new);
        self.worker.expand(key, 1, &mut buffers.successors)?;
        if buffers.successors.len() == 0 {
            let score = self.scoring.at_end(&mut self.worker, key)?;
            known = Window { low: score, high: score };
        } else if self.scoring == Scoring::Verdict {
            known = Window { low: known.low.max(1 - WIN), high: known.high.min(WIN - 1) };
        }
        if (known.low..known.high).contains(&bar) {
            let best = with_stack(|| self.test_moves(key, bar, depth, &mut buffers))?;
            let best = self.scoring.checked(best.into())?;
            if best > bar { known.low = best } else { known.high = best }
        }
        self.spare.push(buffers);
        self.store(key, known);
        Ok(if known.low > bar { known.low } else { known.high })
    }

    /// The first bound above `bar` that a move has, or else the greatest of their bounds.
    fn test_moves(
        &mut self,
        key: &[u64],
        bar: GameScore,
        depth: usize,
        buffers: &mut Buffers,
    ) -> Result<GameScore, Unfinished> {
        let Buffers { successors, are_over, guides, order } = buffers;
        let (keys, count) = (successors.keys(), successors.len());
        keys.chunks(self.width).for_each(|next| prefetch(&self.table, self.slot(next)));
        answers(count, are_over, |out| self.worker.goals(keys, out))?;
        answers(if self.has_guide { count } else { 0 }, guides, |out| self.worker.guesses(keys, out))?;
        let change = |at: usize| {
            let bits = key
                .iter()
                .zip(successors.state(at))
                .fold(0, |bits: u64, (a, b)| bits.rotate_left(17) ^ a ^ b);
            (hash(&[bits]) >> 40) as usize % HISTORY_SLOTS
        };
        order.clear();
        for (at, &is_over) in are_over.iter().enumerate() {
            let (label, after) = (Label(successors.cost(at)), self.known(successors.key(at)));
            if label == Label::INVALID {
                return Err(out_of_range().into());
            }
            // A move that the table already shows to be good enough saves trying any other.
            let worst = if label.again() { after.low } else { after.high };
            if worst != Window::ALL.low
                && worst != Window::ALL.high
                && self.scoring.of_move(label, worst) > bar
            {
                return Ok(self.scoring.of_move(label, worst));
            }
            let guide = guides.get(at).map_or(0, |&guide| guide as i64);
            let promise =
                if label.again() { guide } else { guide.saturating_neg() }.saturating_add(label.amount());
            order.push((Reverse((is_over != 0, promise, self.history[change(at)])), at));
        }
        order.sort_unstable();
        let mut best = GameScore::MIN;
        for &(_, at) in order.iter() {
            let (label, before) = (Label(successors.cost(at)), self.nodes);
            let after = self.test(successors.key(at), self.scoring.bar_after(label, bar), depth + 1)?;
            best = best.max(self.scoring.of_move(label, after));
            if best > bar {
                let count = &mut self.history[change(at)];
                *count = count.saturating_add((self.nodes - before + 2).ilog2().pow(2));
                break;
            }
        }
        Ok(best)
    }
}

fn unpack(bounds: u64) -> Window {
    Window { low: ((bounds >> 32) as u32 ^ 1 << 31) as GameScore, high: bounds as GameScore }
}

impl<S: System> AlphaBetaQuery<'_, '_, S> {
    /// The bar for the next test. The score is known to matter only from `low` to `high`.
    fn next_bar(&mut self, Window { low, high }: Window) -> GameScore {
        if self.search.scoring == Scoring::Points {
            return self.guess.clamp(low, high - 1);
        }
        loop {
            let (win, loss) = (WIN - self.horizon - 1, self.horizon - WIN);
            match () {
                () if low > 0 || high < 0 => return low + (high - low) / 2,
                () if high > win => return win,
                () if low <= loss => return loss,
                () => self.horizon += (self.horizon / 3).max(2),
            }
        }
    }
}

impl<S: System> Search<GameScore> for AlphaBetaQuery<'_, '_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status<GameScore>> {
        self.search.until = self.first_node.saturating_add(budget.states());
        self.search.grow()?;
        loop {
            let mut open =
                Window { low: self.window.clamp(self.proved.low), high: self.window.clamp(self.proved.high) };
            if open.low == open.high {
                return Ok(Status::Done(open.low));
            }
            // No verdict lies between a draw and the slowest win, so a window from -1 to 0 asks about every loss.
            if self.search.scoring == Scoring::Verdict {
                open.low = if open.low == -1 { self.proved.low } else { open.low };
                open.high = if open.high == 1 { self.proved.high } else { open.high };
            }
            let bar = self.next_bar(open);
            match self.search.test(self.root, bar, 0) {
                Ok(low) if low > bar => (self.proved.low, self.guess) = (low, low),
                Ok(high) => (self.proved.high, self.guess) = (high, high - 1),
                Err(Unfinished::Paused) => return Ok(Status::Running { depth: 0 }),
                Err(Unfinished::TooDeep) => return Ok(Status::GaveUp),
                Err(Unfinished::Halt(halt)) => return Err(halt),
            }
        }
    }
}
