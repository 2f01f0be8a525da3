//! Counts, over a list of states, how often each move is available and how often each variable's bounds refuse a move.

use crate::base::limits::Run;
use crate::engine::{Query, Space, Worker};
use crate::search::in_parallel;

/// About how many counts one batch yields.
const BATCH_WORDS: usize = 4096;

pub struct Tally {
    /// For each `[[move]]`, how often it is available.
    pub available: Vec<u64>,
    /// For each variable, how many moves its bounds refuse.
    pub refused: Vec<u64>,
}

impl Tally {
    pub fn of(space: &Space, states: &[u64]) -> Run<Self> {
        let (width, size) = (space.width(), Query::Tally.size(space).max(1));
        let share = (states.len() / width).div_ceil(space.threads()).max(BATCH_WORDS);
        let add =
            |totals: &mut [u64], counts: &[u64]| totals.iter_mut().zip(counts).for_each(|(a, b)| *a += b);
        let count = |share: &[u64]| {
            let (mut worker, mut totals) = (Worker::new(space), vec![0; size]);
            for batch in share.chunks(BATCH_WORDS.div_ceil(size) * width) {
                let mut counts = vec![0; batch.len() / width * size];
                worker.answer(Query::Tally, batch, batch.len() / width, &mut counts)?;
                counts.chunks(size).for_each(|counts| add(&mut totals, counts));
                space.limits().poll()?;
            }
            Run::Ok(totals)
        };
        let mut available = vec![0; Query::Tally.size(space)];
        for totals in in_parallel(states.chunks(share * width), count) {
            add(&mut available, &totals?);
        }
        Ok(Self { refused: available.split_off(space.case.rules.moves.len()), available })
    }
}
