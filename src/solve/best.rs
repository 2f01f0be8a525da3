//! The search for a best solution. The plain search leads, and pauses whenever it has doubled, for the
//! [`Derived`] searches to take their turn. Whichever ends first gives the answer, which is the same from either.

use super::derived::{Conclusion, Derived};
use super::informed::Informed;
use crate::engine::Space;
use crate::limits::{Bound, Halt, Limit, Progress, Run};
use crate::search::best_first::BestFirst;
use crate::search::cheapest::Cheapest;
use crate::search::{Decision, Found, Objective, Path, Profile, System, bfs, deepening};

/// When a derived search has shown that there is no solution, the plain one still goes on to this many states, as
/// it can give a better reason.
pub const STATES_FOR_A_REASON: u64 = 1 << 22;

/// The most work that the derived searches may do, for each state that the plain one may find.
const WORK_PER_PATIENCE: u64 = 16;

/// The work of A* for each state, half of which it had done by its last pause.
const WORK_PER_STATE: u64 = 16;

pub enum Ending {
    Solved(Path),
    /// After a complete search of this many states, if they were counted.
    Exhausted(Option<u64>),
    /// An invariant rules out every goal.
    Disproved,
    /// A derived search does.
    Refuted,
    /// The plain search has passed the states that it was given.
    Unfinished,
}

pub struct Race<'a> {
    space: &'a Space<'a>,
    is_disproved: &'a (dyn Fn() -> Run<bool> + Sync),
    pub derived: Derived<'a>,
    /// How the race has ended, if a checkpoint ended it.
    ending: Option<Ending>,
    /// The plain search at its last pause.
    progress: Progress,
    /// The cost that the plain search has shown no solution to beat, as of its last stop. It is 0 for none.
    reached: i64,
    /// Whether the plain search is cheapest first, which takes any of the best solutions unless it has a rival.
    is_free_to_choose: bool,
    /// The search that is to take over from the plain one, once that has been called off.
    successor: Option<Successor<'a>>,
}

enum Successor<'a> {
    /// The same again, but no longer free to choose.
    InMoveOrder,
    Informed(Informed<'a>),
}

impl<'a> Race<'a> {
    pub fn new(space: &'a Space<'a>, is_disproved: &'a (dyn Fn() -> Run<bool> + Sync)) -> Self {
        let profile = space.profile();
        Self {
            space,
            is_disproved,
            derived: Derived::new(space),
            ending: None,
            progress: Progress::default(),
            reached: 0,
            successor: None,
            is_free_to_choose: !profile.counts_moves() && !profile.has_estimate,
        }
    }

    /// Searches, until the plain search has more than so many states.
    pub fn run(&mut self, patience: u64) -> Run<Ending> {
        let mut result = self.in_turns(patience);
        if result.as_ref().is_err_and(|halt| halt.is(Limit::Memory)) {
            result = self.short_of_memory(result, patience).map_err(Halt::fallen_back);
        }
        match result {
            Err(halt @ Halt::Stopped(_)) if halt.is(Limit::Interrupt) => Err(halt.bounded(self.bound())),
            Err(Halt::Stopped(_)) if let Some(Ending::Refuted) = self.ending => Ok(Ending::Refuted),
            result => result.map_err(|halt| halt.bounded(self.bound())),
        }
    }

    /// The best that any of the searches has shown, once the race has been stopped.
    fn bound(&self) -> Option<Bound> {
        let (profile, least) = (self.space.profile(), self.reached.max(self.derived.bound));
        match profile.objective {
            _ if self.space.case.rules.counts_moves() => Some(Bound::Moves(least)),
            Objective::MinSum => Some(Bound::LeastCost(least)),
            _ if self.reached == 0 => None,
            Objective::MinMax => Some(Bound::LeastCost(self.reached)),
            Objective::MaxMin | Objective::MaxSum => Some(Bound::GreatestCost(self.reached)),
        }
    }

    /// Keeps what a plain search has shown. The depth of one that goes by cost is its bound.
    fn learn_from(&mut self, halt: &Halt) {
        let Halt::Stopped(stop) = halt else { return };
        let reached = match stop.bound {
            Some(Bound::Moves(moves)) => moves.saturating_mul(self.space.profile().unit_cost),
            bound => bound.map_or(stop.progress.depth, Bound::value),
        };
        let is_sum = self.space.profile().objective == Objective::MinSum;
        self.reached = if is_sum { self.reached.max(reached) } else { reached };
    }

    fn in_turns(&mut self, patience: u64) -> Run<Ending> {
        let (space, profile) = (self.space, self.space.profile());
        let (mut mark, is_free) = (space.settings.thresholds.search.prove_after, self.is_free_to_choose);
        let mut checkpoint = |progress| self.pause(progress, &mut mark, patience);
        let found = if profile.has_estimate {
            BestFirst::new(space)?.solve(&mut checkpoint)
        } else if profile.counts_moves() {
            bfs::shortest(space, &mut |Progress { depth, states }| {
                checkpoint(Progress { depth: depth.saturating_mul(profile.unit_cost), states })
            })
        } else if is_free {
            Cheapest::new(space)?.solve(&mut checkpoint)
        } else {
            Cheapest::new(space)?.in_move_order().solve(&mut checkpoint)
        };
        let found = found.inspect_err(|halt| self.learn_from(halt))?;
        match self.successor.take().filter(|_| found == Found::CalledOff) {
            None => Ok(self.conclude(found)),
            Some(Successor::InMoveOrder) => self.in_turns(patience),
            Some(Successor::Informed(informed)) => self.best_first(informed, patience),
        }
    }

    /// A* with the derived bounds. If it has no room for all its states, the plain search still may.
    fn best_first(&mut self, informed: Informed, patience: u64) -> Run<Ending> {
        let mut checkpoint = |progress: Progress| {
            self.derived.invest(progress.states.saturating_mul(WORK_PER_STATE))?;
            Ok(if progress.states < patience {
                Decision::GoOnUntil(2 * progress.states)
            } else {
                Decision::CallOff
            })
        };
        match BestFirst::new(&informed).and_then(|search| search.solve(&mut checkpoint)) {
            Err(halt) if halt.is(Limit::Memory) || halt.is(Limit::States) => {
                self.learn_from(&halt);
                self.derived.end();
                drop(informed);
                self.in_turns(patience)
            }
            found => found.inspect_err(|halt| self.learn_from(halt)).map(|found| self.conclude(found)),
        }
    }

    fn conclude(&mut self, found: Found) -> Ending {
        match found {
            Found::Goal(path) => Ending::Solved(path),
            Found::Nothing { states } => Ending::Exhausted(states),
            Found::CalledOff => self.ending.take().unwrap_or(Ending::Unfinished),
        }
    }

    /// It goes by its own `mark`, as how far past that the search has got depends on its threads.
    fn pause(&mut self, progress: Progress, mark: &mut u64, patience: u64) -> Run<Decision> {
        self.progress = Progress { states: *mark, ..progress };
        if (self.is_disproved)()? {
            self.ending = Some(Ending::Disproved);
            return Ok(Decision::CallOff);
        }
        // A case that follows one which needed tables will most likely need them too. But when a rival appears decides
        // which answer a free search gives, so there it must not depend on other cases.
        let is_urgent = !self.is_free_to_choose && self.space.settings.library.is_proven();
        self.derived.prepare(if is_urgent {
            u64::MAX
        } else {
            steps_earned(self.progress, self.space.profile())
        })?;
        if self.derived.is_running() && std::mem::take(&mut self.is_free_to_choose) {
            self.successor = Some(Successor::InMoveOrder);
            return Ok(Decision::CallOff);
        }
        if let Some(informed) = self.derived.informed(self.progress) {
            self.successor = Some(Successor::Informed(informed));
            return Ok(Decision::CallOff);
        }
        match self.derived.advance(self.progress, patience.saturating_mul(WORK_PER_PATIENCE))? {
            Some(Conclusion::Solved(path)) => {
                self.ending = Some(Ending::Solved(path));
                return Ok(Decision::CallOff);
            }
            Some(Conclusion::Impossible) => self.ending = Some(Ending::Refuted),
            None => {}
        }
        let patience = if self.ending.is_some() { patience.min(STATES_FOR_A_REASON) } else { patience };
        if *mark >= patience {
            return Ok(Decision::CallOff);
        }
        *mark = if self.derived.is_over() { patience } else { mark.saturating_mul(2).clamp(1, patience) };
        Ok(Decision::GoOnUntil(*mark))
    }

    /// What is left to try when the plain search has run out of memory.
    fn short_of_memory(&mut self, mut result: Run<Ending>, patience: u64) -> Run<Ending> {
        let (space, bound) = (self.space, self.derived.bound);
        // It may have been the tables that left it no room.
        self.derived.end();
        if space.settings.library.clear() {
            result = self.in_turns(patience);
            if !result.as_ref().is_err_and(|halt| halt.is(Limit::Memory)) {
                return result;
            }
        }
        self.derived = Derived::new(space);
        self.derived.bound = bound;
        if patience < u64::MAX {
            return Ok(Ending::Unfinished);
        }
        if self.is_free_to_choose {
            return result;
        }
        self.derived.prepare(u64::MAX)?;
        let mut allowance = 1 << 16;
        while allowance == 1 << 16 || self.derived.is_promising(self.progress) {
            match self.derived.advance_to(allowance)? {
                Some(Conclusion::Solved(path)) => return Ok(Ending::Solved(path)),
                Some(Conclusion::Impossible) => return Ok(Ending::Refuted),
                None => allowance = allowance.saturating_mul(4),
            }
        }
        self.derived.end();
        space.settings.library.clear();
        if space.profile().has_estimate {
            deepening::solve(space)
                .inspect_err(|halt| self.learn_from(halt))
                .map(|found| self.conclude(found))
        } else {
            result
        }
    }
}

/// The steps that may be spent on a model, beside a plain search that has got this far. As a rule that is a few
/// hundredths of its time. But one that is large and still shallow is growing so fast that it will soon need help.
fn steps_earned(Progress { depth, states }: Progress, profile: Profile) -> u64 {
    let is_breadth_first = profile.counts_moves() && !profile.has_estimate;
    let each = (16.0 / (depth / profile.unit_cost) as f64)
        .powi(3)
        .clamp(if is_breadth_first { 0.125 } else { 1.0 }, 32.0);
    (states as f64 * each) as u64
}
