//! The duplicate detection phase of a step of external BFS. One partition at a time, the sorted candidates are merged
//! against the known states, and those that are new become the next layer.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::LayerStep;
use super::candidates::CandidateBuffers;
use super::event::{EarliestEvent, Event, EventStage};
use super::record::{PARTITIONS, RecordLayout, length};
use super::sorted::{sort_and_dedup, subtract};
use super::stream::{SortedStream, StreamWriter};
use crate::base::limits::{Run, lock};
use crate::search::{Expand, System, answers, in_parallel};

/// How many states are tested against the goal at a time.
const BATCH: usize = 1024;

/// What a thread or a process has found in a step.
#[derive(Default, Serialize, Deserialize)]
pub struct StepTotals {
    pub states: u64,
    pub goals: u64,
    pub longest_path: u32,
    pub event: Option<Event>,
}

impl StepTotals {
    pub fn and(self, other: Self) -> Self {
        Self {
            states: self.states.saturating_add(other.states),
            goals: self.goals.saturating_add(other.goals),
            longest_path: self.longest_path.max(other.longest_path),
            event: self.event.into_iter().chain(other.event).min(),
        }
    }
}

/// One thread's checks on new states: it validates them, counts them and tests them against the goal.
struct StateChecker<'a, S: System + 'a> {
    step: &'a LayerStep<'a, S>,
    worker: S::Worker<'a>,
    layout: RecordLayout,
    totals: StepTotals,
    earliest: EarliestEvent,
}

/// What a step has written for one partition.
#[derive(Clone, Default)]
pub struct PartitionOutput {
    pub frontier: SortedStream,
    pub keys: SortedStream,
}

impl<S: System> LayerStep<'_, S> {
    /// Deduplicates every partition of this process, in parallel. Returns what was written for each, and the totals.
    pub(super) fn deduplicate(
        &self,
        candidates: &CandidateBuffers,
    ) -> Run<(Vec<PartitionOutput>, StepTotals)> {
        let mut partitions = vec![PartitionOutput::default(); PARTITIONS];
        let waiting = Mutex::new(partitions.iter_mut().enumerate());
        let next = || lock(&waiting).next();
        let shares = in_parallel(0..self.threads, |_| {
            let (worker, layout) = (self.system.worker(), candidates.layout);
            let (totals, earliest) = Default::default();
            let mut checker = StateChecker { step: self, worker, layout, totals, earliest };
            while let Some((partition, written)) = next() {
                *written = self.deduplicate_partition(partition, candidates, &mut checker)?;
            }
            Ok(StepTotals { event: checker.earliest.0, ..checker.totals })
        });
        let shares = shares.into_iter().collect::<Run<Vec<_>>>()?;
        Ok((partitions, shares.into_iter().fold(StepTotals::default(), StepTotals::and)))
    }

    /// Writes a partition's new states as its next frontier. The same pass merges the keys of the parents with the
    /// newest sets of earlier keys.
    fn deduplicate_partition(
        &self,
        partition: usize,
        candidates: &CandidateBuffers,
        checker: &mut StateChecker<S>,
    ) -> Run<PartitionOutput> {
        let (layout, parent_stride) = (candidates.layout, self.parents.layout(self.system).stride());
        let mut frontier = StreamWriter::new(self.frontier, layout.stride(), candidates.sizes.block);
        let mut keys = StreamWriter::new(self.keys, layout.key, candidates.sizes.block);
        let mut readers = vec![self.parents.frontier.reader(partition, parent_stride)];
        readers.extend(self.parents.earlier.iter().rev().map(|keys| keys.reader(partition, layout.key)));
        let mut recent = Vec::new();
        candidates.drain(partition, readers, self.system.resources().limits, |known, fresh| {
            let (parents, (to_merge, older)) = (known[0], known[1..].split_at(self.merged_sets));
            recent.clear();
            recent.extend(parents.chunks_exact(parent_stride).flat_map(|record| &record[..layout.key]));
            to_merge.iter().for_each(|keys| recent.extend_from_slice(keys));
            sort_and_dedup(&mut recent, layout.key, layout.key);
            keys.push(&recent)?;
            for known in [&recent[..]].iter().chain(older) {
                subtract(fresh, layout.stride(), known, layout.key);
            }
            fresh.chunks(BATCH * layout.stride()).try_for_each(|records| checker.inspect(records))?;
            frontier.push(fresh)
        })?;
        Ok(PartitionOutput { frontier: frontier.finish()?, keys: keys.finish()? })
    }
}

impl<S: System> StateChecker<'_, S> {
    fn inspect(&mut self, records: &[u64]) -> Run<()> {
        let Self { step, worker, layout, totals, earliest } = self;
        step.system.resources().limits.poll()?;
        for record in records.chunks_exact(layout.stride()) {
            // A state may have come from another process, so it is validated here, before any worker sees it.
            if step.context.processes > 1 {
                step.system
                    .check(layout.state(record))
                    .map_err(|halt| halt.explain(|error| error.note("it came from another process")))?;
            }
            totals.states += 1;
            totals.longest_path = totals.longest_path.max(length(layout.path(record)) as u32);
        }
        if !step.system.profile().has_goal {
            return Ok(());
        }
        let (mut states, mut are_goals) = (Vec::new(), Vec::new());
        earliest.process(EventStage::Testing, records, *layout, |records| {
            let (count, states) = (records.len() / layout.stride(), layout.states(records, &mut states));
            let tested = answers(count, &mut are_goals, |out| worker.goals(states, out));
            totals.goals += are_goals.iter().sum::<u64>();
            match are_goals.iter().position(|&is_goal| is_goal == 1).filter(|_| step.seeks_goal) {
                Some(goal) => Ok(Some(goal)),
                None => tested.map(|()| None),
            }
        })
    }
}
