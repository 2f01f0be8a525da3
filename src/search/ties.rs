//! Of all the best solutions, the first in move order, once A* has found what they cost.
//!
//! A [`Descent`] within that cost finds it. It skips a state that is known to have a cheaper path, and one that it has
//! entered as cheaply before. Neither changes its answer, so it may forget either when memory is short. With both, and
//! a consistent estimate, it enters no state twice.
//!
//! The case is solved already, so nothing here counts towards the limit on states, and no error is reported.

use super::checkpoint::Schedule;
use super::descent::{Descent, Round, Visit};
use super::objective::Score;
use super::table::Table;
use super::{Found, Path, System};
use crate::limits::{Limit, Limits, Progress, Run};

/// States, and the least cost that each is known to be reached for.
pub struct Costs {
    pub table: Table,
    pub scores: Vec<Score>,
}

/// What A* has found.
pub struct Solved {
    pub path: Path,
    pub cost: Score,
    pub known: Costs,
}

/// What one descent remembers.
struct Marks<'k> {
    known: &'k mut Costs,
    /// Whether each known state has been entered at its cost.
    is_entered: Vec<bool>,
    /// The other states that have been entered. They are forgotten whenever they fill their `room`.
    others: Costs,
    room: usize,
    others_entered: u64,
    numbers: Vec<u32>,
}

pub fn settle(system: &impl System, solved: Solved, schedule: &mut Schedule) -> Run<Found> {
    let Solved { path, cost, mut known } = solved;
    let (resources, width) = (system.resources(), system.profile().width);
    let searched = known.len() as u64;
    let progress = |others| Progress { depth: cost as i64, states: searched + others };
    let mut room = resources.thresholds.best_first_states;
    loop {
        let mut marks = Marks::new(&mut known, room, width);
        let mut visits = 0_u64;
        let round = Descent::new(system, cost).search(|key, spent| {
            visits += 1;
            if visits.is_multiple_of(256) {
                resources.limits.poll()?;
                if schedule.calls_off(progress(marks.others_entered))? {
                    return Ok(Visit::Quit);
                }
            }
            Ok(if marks.enter(key, spent, resources.limits)? { Visit::Enter } else { Visit::Skip })
        });
        let (held, reached) = (marks.others.len(), progress(marks.others_entered));
        match round {
            Ok(Round::Goal(first)) => return Ok(Found::Goal(first)),
            Ok(Round::Abandoned) => return Ok(Found::CalledOff),
            // The estimate is too high along the path in hand, as the caller will see.
            Ok(Round::CutOff(_) | Round::Exhausted) => return Ok(Found::Goal(path)),
            Err(halt) if !halt.is(Limit::Memory) => return Err(halt.after(reached)),
            Err(_) if held > known.len() / 4 => room = held / 2,
            // What the first search knew now takes the most room.
            Err(_) if known.len() > 0 => (room, known) = (known.len() / 2, Costs::new(width)),
            // Not even a path fits, and a best solution is better than none.
            Err(_) => return Ok(Found::Goal(path)),
        }
    }
}

impl Costs {
    fn new(width: usize) -> Self {
        Self { table: Table::new(width), scores: Vec::new() }
    }

    fn len(&self) -> usize {
        self.scores.len()
    }
}

impl<'k> Marks<'k> {
    fn new(known: &'k mut Costs, room: usize, width: usize) -> Self {
        let is_entered = vec![false; known.len()];
        Self { known, is_entered, others: Costs::new(width), others_entered: 0, room, numbers: Vec::new() }
    }

    /// Whether a state is worth entering at this cost. If so, it is marked.
    fn enter(&mut self, key: &[u64], spent: Score, limits: &Limits) -> Result<bool, Limit> {
        if let Some(number) = self.known.table.find(key) {
            let (least, is_entered) = (&mut self.known.scores[number], &mut self.is_entered[number]);
            let is_worth_it = spent < *least || (spent == *least && !*is_entered);
            if is_worth_it {
                (*least, *is_entered) = (spent, true);
            }
            return Ok(is_worth_it);
        }
        match self.others.table.find(key) {
            Some(number) if self.others.scores[number] <= spent => return Ok(false),
            Some(number) => self.others.scores[number] = spent,
            None if self.room == 0 => {}
            None => {
                if self.others.len() == self.room {
                    self.others = Costs::new(key.len());
                }
                self.others.table.intern(key, &mut self.numbers, limits)?;
                self.others.scores.push(spent);
            }
        }
        self.others_entered += 1;
        Ok(true)
    }
}
