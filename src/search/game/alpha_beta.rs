//! Alpha-beta search with null windows and a transposition table (MTD, by Plaat and others, 1996), for a game that has too
//! many positions to value them all. Moves are ordered by the file's guide and by the history heuristic (Schaeffer, 1989).
//!
//! A verdict is found by asking "can this be won within `n` moves?" for growing `n`. The answer to that does not depend on
//! the line that led to a position, so cycles need no care. A draw is proved once a search ends short of its horizon.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{GameScore, Interruption, Member, Scoring, Team, Transpositions, WIN, Window, out_of_range};
use crate::base::label::Label;
use crate::base::limits::{Run, with_stack};
use crate::base::tuning::LONGEST_GAME_LINE;
use crate::search::{Budget, Expand, Search, Status, Successors, System, answers, hash};

const HISTORY_SLOTS: usize = 1 << 12;
/// The most slots in the transposition table, which 32 bits of a hash must index.
const MAX_SLOTS: usize = 1 << 30;

/// What all questions about one game share.
pub struct AlphaBeta<'a, S: System + 'a> {
    team: Team,
    /// The searcher of the calling thread. The other threads have theirs for one test only.
    leader: Searcher<'a, S>,
}

/// What one thread searches with.
struct Searcher<'a, S: System + 'a> {
    system: &'a S,
    worker: S::Worker<'a>,
    scoring: Scoring,
    has_guide: bool,
    /// How often a move has settled a position, by a hash of the bits that the move changes.
    history: Arc<[AtomicU32]>,
    /// Buffers for each depth that is not in use.
    spare: Vec<Buffers>,
}

struct Buffers {
    successors: Successors,
    are_over: Vec<u64>,
    guides: Vec<u64>,
    order: Vec<(Reverse<Promise>, usize)>,
}

/// How good a move seems: whether it ends the game, what the guide makes of it, and how often it has caused a cutoff.
type Promise = (bool, i64, u32);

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
        let history = (0..HISTORY_SLOTS).map(|_| 0.into()).collect();
        Self {
            team: Team::new(system.profile().width, 1, MAX_SLOTS),
            leader: Searcher {
                system,
                worker: system.worker(),
                scoring,
                has_guide,
                history,
                spare: Vec::new(),
            },
        }
    }

    /// Begins a search for the score of the position with this standard form.
    pub fn query<'q>(&'q mut self, root: &'q [u64], window: Window) -> AlphaBetaQuery<'q, 'a, S> {
        let first_node = self.team.nodes;
        AlphaBetaQuery { search: self, root, window, proved: Window::ALL, horizon: 1, guess: 0, first_node }
    }

    /// Runs [`Searcher::test`] on all threads, until the count of nodes reaches `until`.
    fn test(&mut self, root: &[u64], bar: GameScore, until: u64) -> Result<GameScore, Interruption> {
        let Searcher { system, scoring, has_guide, .. } = self.leader;
        let history = self.leader.history.clone();
        let help = |member: &mut Member| {
            let (worker, history) = (system.worker(), history.clone());
            Searcher { system, worker, scoring, has_guide, history, spare: Vec::new() }
                .test(member, root, bar, 0)
        };
        self.team.search(system.resources(), until, |member| self.leader.test(member, root, bar, 0), help)
    }
}

/// What the table knows of a position's score. It holds both bounds in one word.
fn known(table: &Transpositions, key: &[u64]) -> Window {
    let unpack = |bounds: u64| Window {
        low: ((bounds >> 32) as u32 ^ 1 << 31) as GameScore,
        high: bounds as GameScore,
    };
    table.get(hash(key), key).map_or(Window::ALL, unpack)
}

fn store(table: &Transpositions, key: &[u64], Window { low, high }: Window) {
    table.insert(hash(key), key, u64::from(low as u32 ^ 1 << 31) << 32 | u64::from(high as u32));
}

impl<S: System> Searcher<'_, S> {
    /// Tests whether a position scores more than `bar`. If it does the result is a lower bound above `bar`, and otherwise
    /// an upper bound that is not.
    fn test(
        &mut self,
        member: &mut Member,
        key: &[u64],
        bar: GameScore,
        depth: usize,
    ) -> Result<GameScore, Interruption> {
        let mut known = known(member.table, key);
        if known.low > bar || known.high <= bar {
            return Ok(if known.low > bar { known.low } else { known.high });
        }
        member.visit(depth)?;
        if depth > LONGEST_GAME_LINE {
            return Err(Interruption::TooDeep);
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
            let best = with_stack(|| self.test_moves(member, key, bar, depth, &mut buffers))?;
            let best = self.scoring.checked(best.into())?;
            if best > bar { known.low = best } else { known.high = best }
        }
        self.spare.push(buffers);
        store(member.table, key, known);
        Ok(if known.low > bar { known.low } else { known.high })
    }

    /// The first bound above `bar` that a move has, or else the greatest of their bounds.
    fn test_moves(
        &mut self,
        member: &mut Member,
        key: &[u64],
        bar: GameScore,
        depth: usize,
        buffers: &mut Buffers,
    ) -> Result<GameScore, Interruption> {
        let Buffers { successors, are_over, guides, order } = buffers;
        let (keys, count) = (successors.keys(), successors.len());
        keys.chunks(key.len()).for_each(|next| member.table.prefetch(hash(next)));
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
            let (label, after) = (Label(successors.cost(at)), known(member.table, successors.key(at)));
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
            order.push((Reverse((is_over != 0, promise, self.history[change(at)].load(Relaxed))), at));
        }
        order.sort_unstable();
        let mut best = GameScore::MIN;
        let places = order.iter().map(|&(_, at)| at);
        member.any_cutoff(
            depth,
            places,
            |at| hash(successors.key(at)),
            |member, at| {
                let (label, before) = (Label(successors.cost(at)), member.nodes);
                let after =
                    self.test(member, successors.key(at), self.scoring.bar_after(label, bar), depth + 1)?;
                best = best.max(self.scoring.of_move(label, after));
                if best > bar {
                    let (count, credit) =
                        (&self.history[change(at)], (member.nodes - before + 2).ilog2().pow(2));
                    count.store(count.load(Relaxed).saturating_add(credit), Relaxed);
                }
                Ok(best > bar)
            },
        )?;
        Ok(best)
    }
}

impl<S: System> AlphaBetaQuery<'_, '_, S> {
    /// The bar for the next test. The score is known to matter only from `low` to `high`.
    fn next_bar(&mut self, Window { low, high }: Window) -> GameScore {
        if self.search.leader.scoring == Scoring::Points {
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
        let until = self.first_node.saturating_add(budget.states());
        loop {
            let mut open =
                Window { low: self.window.clamp(self.proved.low), high: self.window.clamp(self.proved.high) };
            if open.low == open.high {
                return Ok(Status::Done(open.low));
            }
            // No verdict lies between a draw and the slowest win, so a window from -1 to 0 asks about every loss.
            if self.search.leader.scoring == Scoring::Verdict {
                open.low = if open.low == -1 { self.proved.low } else { open.low };
                open.high = if open.high == 1 { self.proved.high } else { open.high };
            }
            let bar = self.next_bar(open);
            match self.search.test(self.root, bar, until) {
                Ok(low) if low > bar => (self.proved.low, self.guess) = (low, low),
                Ok(high) => (self.proved.high, self.guess) = (high, high - 1),
                Err(Interruption::Paused) => return Ok(Status::Running { depth: 0 }),
                Err(Interruption::TooDeep) => return Ok(Status::GaveUp),
                Err(Interruption::Halt(halt)) => return Err(halt),
            }
        }
    }
}
