//! The count of all states. A queue leads, and pauses whenever it has doubled, to see whether its work has paid for a
//! search on bitmaps. That gives the same census, and is made only where no move can fail.

use super::hints::test_forms;
use super::modelling::{Modelling, try_for_model};
use crate::engine::{Space, Strategy};
use crate::limits::{Progress, Run};
use crate::reach::{Counter, Purpose};
use crate::search::bfs::{self, Census, Unfinished};
use crate::search::{Decision, System};

/// The first case of a run need not earn everything, as some milliseconds will hardly be missed. If its types allow
/// many states, it pauses before the moves are compiled, and has so many steps for a model and so much work for bitmaps.
const MANY_BITS: usize = 18;
const EARLY_PAUSE: u64 = 64;
const FREE_STEPS: u64 = 1 << 20;
const FREE_WORK: u64 = 1 << 20;
/// What each state of the queue earns.
const STATES_PER_STEP: u64 = 8;
const WORK_PER_STATE: u64 = 16;

enum Stage {
    /// There is no model yet. The next try will have at least so many steps.
    Waiting(u64),
    /// The bitmaps have not been paid for yet.
    Saving(Counter),
    Counted(Result<Census, Unfinished>),
    Over,
}

struct Rival<'a> {
    space: &'a Space<'a>,
    max_depth: Option<usize>,
    has_credit: bool,
    stage: Stage,
}

/// Counts the states up to a depth. Under a symmetry it counts forms.
pub fn count(space: &Space, max_depth: Option<usize>) -> Result<Census, Unfinished> {
    test_forms(space)?;
    if let Some(venue) = &space.settings.venue {
        return super::partitioned::count(venue, space, max_depth);
    }
    let bits: usize = space.layout.fields.iter().map(|field| field.len * field.width as usize).sum();
    let has_credit = space.case.number <= 1 && bits >= MANY_BITS;
    let usual_pause = space.resources().thresholds.prove_after;
    let mark = match space.settings.strategy {
        Strategy::Auto if !space.is_symmetric() && has_credit => usual_pause.min(EARLY_PAUSE),
        Strategy::Auto if !space.is_symmetric() => usual_pause,
        _ => u64::MAX,
    };
    let mut rival = Rival { space, max_depth, has_credit, stage: Stage::Waiting(0) };
    let by_queue = bfs::count(space, max_depth, mark, &mut |progress| rival.pause(progress));
    match rival.stage {
        Stage::Counted(on_bitmaps) => on_bitmaps,
        _ => by_queue,
    }
}

impl Rival<'_> {
    fn pause(&mut self, Progress { states, .. }: Progress) -> Run<Decision> {
        let (space, credit) = (self.space, u64::from(self.has_credit));
        if let Stage::Waiting(due) = self.stage {
            let steps = credit * FREE_STEPS + states / STATES_PER_STEP;
            self.stage = match try_for_model(space, Purpose::Counting, steps, due)? {
                Modelling::Done(made) => {
                    Stage::Saving(Counter::new(made.model, made.starts, space.resources()))
                }
                Modelling::Postponed(due) => Stage::Waiting(due),
                Modelling::Hopeless(misfit) => {
                    misfit.inspect(|misfit| space.log(|| format!("search: not on bitmaps, as {misfit}")));
                    Stage::Over
                }
            };
        }
        let earned = (credit * FREE_WORK + states * WORK_PER_STATE)
            .saturating_mul(space.settings.thresholds.eagerness);
        if let Stage::Saving(counter) = &self.stage
            && counter.price <= earned
        {
            let counted = counter.count(self.max_depth, earned, space.resources());
            self.stage = counted.transpose().map_or(Stage::Over, Stage::Counted);
        }
        Ok(match self.stage {
            Stage::Waiting(_) | Stage::Saving(_) => Decision::GoOnUntil(2 * states),
            Stage::Counted(_) => Decision::CallOff,
            Stage::Over => Decision::GoOnUntil(u64::MAX),
        })
    }
}
