//! Counts the states at each depth by breadth-first search on bitmaps.
//!
//! The alternative is the ordinary search with a queue. This search gives up, and leaves the count to that one, if the
//! model does not suit bitmaps or if the queue would be quicker.

use bytesize::ByteSize;

use super::bfs::BitmapBfs;
use super::block_graph::BlockGraph;
use super::split::{Split, SplitMove};
use crate::base::diagnostic::counted;
use crate::base::limits::Limit;
use crate::base::tuning::BUDGET_OVERRUN;
use crate::derived::meter::{Interruption, Meter, Metered};
use crate::derived::model::{Model, Place};
use crate::search::Resources;
use crate::search::bfs::{Census, Unfinished};

pub struct BitmapCounter {
    model: Model,
    starts: Vec<Vec<Place>>,
    /// The estimated work of setting up, before the first layer is searched.
    pub price: u64,
}

impl BitmapCounter {
    /// `model` must have been built with [`Purpose::Counting`](crate::derived::Purpose::Counting).
    pub fn new(model: Model, starts: Vec<Vec<Place>>, resources: Resources) -> Self {
        let price =
            BlockGraph::setup_work(&split(&model, resources), model.moves.len(), model.goals.len()) as u64;
        Self { model, starts, price }
    }

    /// Counts the states up to `max_depth`. Returns `None` if bitmaps do not suit the case or the limits, or if they
    /// fall further behind a queue than `allowance`, in units of work, permits.
    pub fn count(
        &self,
        max_depth: Option<usize>,
        allowance: u64,
        resources: Resources,
    ) -> Result<Option<Census>, Unfinished> {
        let (mut meter, mut census) = (Meter::new(resources), Census::default());
        meter.work_limit = allowance.saturating_mul(BUDGET_OVERRUN);
        let refusal = match self.search(max_depth, &mut meter, &mut census) {
            Ok(None) => return Ok(Some(census)),
            Ok(Some(refusal)) => refusal,
            Err(Interruption::BudgetExceeded) => "the queue is quicker",
            Err(Interruption::Halt(halt)) if halt.is(Limit::Memory) => "there is too little memory",
            Err(Interruption::Halt(halt)) => {
                return Err(Unfinished { halt: halt.after(meter.progress()), layers: census.layers });
            }
        };
        resources.log(|| format!("search: not on bitmaps, as {refusal}"));
        Ok(None)
    }

    /// Fills in `census` and returns `None`, or returns the reason why bitmaps cannot be used.
    fn search(
        &self,
        max_depth: Option<usize>,
        meter: &mut Meter,
        census: &mut Census,
    ) -> Metered<Option<&'static str>> {
        let (model, resources) = (&self.model, meter.resources);
        let Some(mut graph) = BlockGraph::new(split(model, resources), &model.moves, &self.starts, meter)?
        else {
            return Ok(Some("the moves do not act on rows and lanes apart"));
        };
        let Some(goals) = graph.filters(&model.goals) else {
            return Ok(Some("the goal does not test rows and lanes apart"));
        };
        // Bitmaps find a whole layer at once, so only a queue can stop at exactly the limit on states.
        if resources.limits.admit((graph.blocks() * graph.rows() * graph.lanes()) as u64).is_err() {
            return Ok(Some("there may be more states than the limit"));
        }
        let bfs = BitmapBfs::new(&graph, &self.starts, meter)?;
        resources.log(|| {
            let (blocks, rows) = (counted(graph.blocks(), "block"), counted(graph.rows(), "row"));
            let (lanes, bytes) = (counted(graph.lanes(), "lane"), ByteSize(BitmapBfs::bytes(&graph) as u64));
            let vectors = bfs.vectors.name();
            format!(
                "search: whole layers on bitmaps, {blocks} of {rows} of {lanes} ({bytes}), with {vectors}"
            )
        });
        self.run(bfs, &goals, max_depth, meter, census).map(|()| None)
    }

    /// Searches layer by layer, and gives up if the work exceeds what a queue would have done by more than the meter's
    /// limit.
    fn run(
        &self,
        mut bfs: BitmapBfs,
        goals: &[SplitMove],
        max_depth: Option<usize>,
        meter: &mut Meter,
        census: &mut Census,
    ) -> Metered<()> {
        let allowance = std::mem::replace(&mut meter.work_limit, u64::MAX);
        let work_by_queue = 4 + self.model.moves.len().min(32) as u64 / 8;
        let mut size = self.starts.len() as u64;
        meter.charge(size, 0)?;
        while size > 0 {
            census.layers.push(size);
            census.states += size;
            meter.depth = census.depth() as i64;
            if max_depth == Some(census.depth()) {
                break;
            }
            if meter.work() > allowance.saturating_add(census.states * work_by_queue) {
                return Err(Interruption::BudgetExceeded);
            }
            size = bfs.advance(meter, |_| ())?;
        }
        census.goals = bfs.count(goals, meter)?;
        census.is_partial = size > 0 && bfs.advance(meter, |_| ())? > 0;
        Ok(())
    }
}

fn split(model: &Model, resources: Resources) -> Split {
    Split::new(model, &Vec::from_iter(0..model.tokens.len()), resources.thresholds)
}
