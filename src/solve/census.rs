//! The portfolio that counts states: breadth-first search with a queue, and breadth-first search on bitmaps once the
//! queue's work has paid for setting those up. The two give the same census. Where the moves turn dials, algebra may
//! give it first.

use super::hints::test_forms;
use super::modelling::Modeller;
use super::{Solver, unless_out_of_room};
use crate::base::limits::Run;
use crate::base::tuning::BITMAP_VERDICT_SHARE;
use crate::base::tuning::{BITMAP_CREDIT, BITMAP_CREDIT_BITS, COUNT_WORK_PER_MODEL_WORK, EARLY_ROUND_STATES};
use crate::derived::{BitmapCounter, Purpose};
use crate::engine::{Space, Strategy};
use crate::search::Found;
use crate::search::bfs::{Bfs, Census, Layers, Unfinished};
use crate::search::{Budget, Portfolio, Search, Status, System, Work, work_of};

/// Counts the states up to a depth. Under a symmetry it counts forms.
pub fn count(space: &Space, max_depth: Option<usize>) -> Result<Census, Unfinished> {
    test_forms(space)?;
    if let Some(external) = &space.settings.external {
        return super::external::count(external, space, max_depth);
    }
    if max_depth.is_none()
        && let Some(census) = Solver::new(space).census_at_once()?
    {
        return Ok(census);
    }
    let bits: usize = space.layout.fields.iter().map(|field| field.len * field.width as usize).sum();
    let has_credit = space.case.number <= 1 && bits >= BITMAP_CREDIT_BITS;
    let first_round =
        space.resources().thresholds.prove_after.min(if has_credit { EARLY_ROUND_STATES } else { u64::MAX });

    let mut bitmaps = BitmapCount::new(space, max_depth, if has_credit { BITMAP_CREDIT } else { 0 });
    let mut queue = Bfs::count(space, max_depth);
    let mut searches: Vec<&mut dyn Search<Census>> = vec![&mut queue];
    if may_use_bitmaps(space) {
        searches.push(&mut bitmaps);
    }
    match Portfolio::new(work_of(first_round)).run(searches, Work::MAX) {
        Ok(status) => Ok(status.answer().expect("the queue never gives up")),
        Err(halt) => {
            Err(Unfinished { halt, layers: bitmaps.finished.unwrap_or_else(|| queue.into_layers()) })
        }
    }
}

/// Breadth-first search on bitmaps, as a member of the portfolio.
struct BitmapCount<'a> {
    space: &'a Space<'a>,
    max_depth: Option<usize>,
    /// The work that this count may do beyond its budget.
    credit: Work,
    modeller: Modeller<'a>,
    /// The search on bitmaps, which is `None` until there is a model.
    counter: Option<BitmapCounter>,
    /// The layers that were complete when a limit stopped this count.
    finished: Option<Layers>,
}

impl<'a> BitmapCount<'a> {
    fn new(space: &'a Space<'a>, max_depth: Option<usize>, credit: Work) -> Self {
        Self {
            space,
            max_depth,
            credit,
            modeller: Modeller::new(space, Purpose::Counting),
            counter: None,
            finished: None,
        }
    }
}

impl Search<Census> for BitmapCount<'_> {
    fn step(&mut self, budget: Budget) -> Run<Status<Census>> {
        let resources = self.space.resources();
        let counter = match &self.counter {
            Some(counter) => counter,
            None => match self.modeller.run(self.credit + budget.work / COUNT_WORK_PER_MODEL_WORK)? {
                Status::Done(made) => {
                    self.counter.insert(BitmapCounter::new(made.model, made.starts, resources))
                }
                Status::Running { depth } => return Ok(Status::Running { depth }),
                Status::GaveUp => return Ok(Status::GaveUp),
            },
        };
        let earned =
            self.credit.saturating_add(budget.work).saturating_mul(self.space.settings.thresholds.eagerness);
        if counter.price > earned {
            return Ok(Status::Running { depth: 0 });
        }
        match counter.count(self.max_depth, earned, resources) {
            Ok(census) => Ok(census.map_or(Status::GaveUp, Status::Done)),
            Err(Unfinished { halt, layers }) => {
                self.finished = Some(layers);
                Err(halt)
            }
        }
    }
}

fn may_use_bitmaps(space: &Space) -> bool {
    space.settings.strategy == Strategy::Auto && !space.is_symmetric()
}

/// The count on bitmaps as a member of the portfolio for a best solution. It can show only that no state is a goal.
pub struct BitmapVerdict<'a>(BitmapCount<'a>);

impl<'a> BitmapVerdict<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        Self(BitmapCount::new(space, None, 0))
    }
}

impl Search for BitmapVerdict<'_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        if !may_use_bitmaps(self.0.space) {
            return Ok(Status::GaveUp);
        }
        Ok(match unless_out_of_room(self.0.run(budget.work / BITMAP_VERDICT_SHARE))? {
            Some(Status::Done(census)) if census.goals == 0 => {
                Status::Done(Found::Exhausted { states: Some(census.states) })
            }
            Some(Status::Running { .. }) => Status::Running { depth: 0 },
            _ => Status::GaveUp,
        })
    }
}
