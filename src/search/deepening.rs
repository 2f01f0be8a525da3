//! IDA* (Korf, 1985): depth-first searches under a rising bound, in memory that grows only with the path.

use super::{Expand, Failure, Found, Path, Successors, System, answers, total_overflows};
use crate::limits::{Progress, Run};

/// The successors of one state on the path.
struct Level {
    successors: Successors,
    estimates: Vec<u64>,
    /// The cost of the path to their parent.
    spent: u64,
    /// How many of them have been tried.
    tried: usize,
}

/// How a search under one bound ended.
enum Round {
    Goal(Path),
    /// This is the least bound that would let it go further.
    CutOff(u64),
    Exhausted,
}

struct Deepening<'a, S: System + 'a> {
    system: &'a S,
    worker: S::Worker<'a>,
    /// The first `depth` are in use, and the rest keep their buffers.
    levels: Vec<Level>,
    depth: usize,
    /// The key of each state on the path.
    on_path: Vec<u64>,
    visits: u64,
}

/// Finds a best solution. If there is none it cannot say how many states there are, as it keeps none.
pub fn solve(system: &impl System) -> Run<Found> {
    system.resources().log(|| "search: IDA*, as A* would outgrow memory".into());
    let mut search = Deepening {
        system,
        worker: system.worker(),
        levels: Vec::new(),
        depth: 0,
        on_path: Vec::new(),
        visits: 0,
    };
    let mut bound = 0;
    loop {
        match search.within(bound).map_err(|halt| halt.after(search.progress(bound)))? {
            Round::Goal(path) => return Ok(Found::Goal(path)),
            Round::Exhausted => return Ok(Found::Nothing { states: None }),
            Round::CutOff(higher) if higher > i64::MAX as u64 => return Err(total_overflows().into()),
            Round::CutOff(higher) => bound = higher,
        }
    }
}

impl<S: System> Deepening<'_, S> {
    /// Looks for a solution that costs at most `bound`.
    fn within(&mut self, bound: u64) -> Run<Round> {
        let (width, mut higher, mut state) = (self.system.profile().width, None, Vec::new());
        self.descend(None, 0)?;
        while let Some(level) = self.depth.checked_sub(1).map(|top| &mut self.levels[top]) {
            let choice = level.tried;
            if choice == level.successors.len() {
                self.depth -= 1;
                continue;
            }
            level.tried += 1;
            let spent = if self.depth == 1 { 0 } else { level.spent + level.successors.cost(choice) as u64 };
            let total = spent.saturating_add((level.estimates[choice] as i64).max(0) as u64);
            if total > bound && higher.is_some_and(|higher| higher <= total) {
                continue;
            }
            let key = level.successors.key(choice);
            self.on_path.truncate((self.depth - 1) * width);
            if self.on_path.rchunks_exact(width).any(|earlier| earlier.iter().eq(key)) {
                continue;
            }
            if total > bound {
                higher = Some(total);
                continue;
            }
            self.on_path.extend_from_slice(key);
            level.successors.state(choice).clone_into(&mut state);

            self.visits += 1;
            if self.visits.is_multiple_of(1024) {
                self.system.resources().limits.report(self.progress(bound))?;
            }
            let mut is_goal = [0];
            self.worker.goals(&state, &mut is_goal).or_else(|failure| self.blame(failure))?;
            if is_goal != [0] {
                return Ok(Round::Goal(self.path()));
            }
            self.descend(Some(&state), spent)?;
        }
        Ok(higher.map_or(Round::Exhausted, Round::CutOff))
    }

    /// Adds the level of the successors of `state`, or of the start states.
    fn descend(&mut self, state: Option<&[u64]>, spent: u64) -> Run<()> {
        if self.depth == self.levels.len() {
            self.levels.push(Level {
                successors: Successors::new(self.system),
                estimates: Vec::new(),
                spent,
                tried: 0,
            });
        }
        let level = &mut self.levels[self.depth];
        level.spent = spent;
        level.tried = 0;
        let expanded = match state {
            Some(state) => self.worker.expand(state, 1, &mut level.successors),
            None => level.successors.start(self.system, &mut self.worker),
        };
        let estimated = expanded.and_then(|()| {
            let states = level.successors.states();
            let estimated = answers(level.successors.len(), &mut level.estimates, |out| {
                self.worker.estimates(states, out)
            });
            estimated.map_err(|failure| Failure { successor: Some(failure.at as u32), ..failure })
        });
        estimated.or_else(|failure| self.blame(failure))?;
        self.depth += 1;
        Ok(())
    }

    fn progress(&self, bound: u64) -> Progress {
        Progress { depth: bound as i64, states: self.visits }
    }

    fn path(&self) -> Path {
        Path(self.levels[..self.depth].iter().map(|level| level.tried as u32 - 1).collect())
    }

    fn blame(&self, failure: Failure) -> Run<()> {
        let mut path = self.path();
        path.0.extend(failure.successor);
        Err(self.system.blame(failure.halt, &path))
    }
}
