//! IDA* (Korf, 1985): depth-first searches under a rising bound, in memory that grows only with the path.

use super::descent::{Descent, Round, Visit};
use super::{Found, System, total_overflows};
use crate::limits::{Limit, Progress, Run};

/// Finds the first best solution in move order. If there is none it cannot say how many states there are, as it
/// keeps none.
pub fn solve(system: &impl System) -> Run<Found> {
    let resources = system.resources();
    resources.log(|| "search: IDA*, as A* would outgrow memory".into());
    let mut progress = Progress::default();
    loop {
        let mut descent = Descent::new(system, progress.depth as u64);
        let round = descent.search(|_, _| {
            progress.states += 1;
            if progress.states.is_multiple_of(1024) {
                resources.limits.report(progress)?;
            }
            Ok(Visit::Enter)
        });
        // An error counts only in a round that has no solution, as A* need not meet one that ties with the best.
        let higher = match round.map_err(|halt| halt.after(progress)) {
            Ok(Round::Goal(path)) => return Ok(Found::Goal(path)),
            Err(stop) if stop.is(Limit::Interrupt) => return Err(stop),
            _ if let Some(error) = descent.into_error() => return Err(error),
            Err(stop) => return Err(stop),
            Ok(Round::Exhausted) => return Ok(Found::Nothing { states: None }),
            Ok(Round::Abandoned) => return Ok(Found::CalledOff),
            Ok(Round::CutOff(higher)) => higher,
        };
        progress.depth = higher.try_into().map_err(|_| total_overflows())?;
    }
}
