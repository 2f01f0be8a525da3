//! The duplicate detection phase of a step of external BFS. One partition at a time, the sorted candidates are merged
//! against the known states, and those that are new become the next layer.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::Step;
use super::candidates::Candidates;
use super::event::{Earliest, Event, Stage};
use super::record::{PARTITIONS, Shape, length};
use super::sorted::{settle, subtract};
use super::stream::{Stream, Writer};
use crate::base::limits::{Run, lock};
use crate::search::{Expand, System, answers, in_parallel};

/// How many states are tested against the goal at a time.
const BATCH: usize = 1024;

/// What a thread or a process has found in a step.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub states: u64,
    pub goals: u64,
    pub longest_path: u32,
    pub event: Option<Event>,
}

impl Findings {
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
struct Inspector<'a, S: System + 'a> {
    step: &'a Step<'a, S>,
    worker: S::Worker<'a>,
    shape: Shape,
    findings: Findings,
    earliest: Earliest,
}

/// What a step has written for one partition.
#[derive(Clone, Default)]
pub struct Written {
    pub frontier: Stream,
    pub keys: Stream,
}

impl<S: System> Step<'_, S> {
    pub(super) fn sift(&self, candidates: &Candidates) -> Run<(Vec<Written>, Findings)> {
        let mut partitions = vec![Written::default(); PARTITIONS];
        let waiting = Mutex::new(partitions.iter_mut().enumerate());
        let next = || lock(&waiting).next();
        let shares = in_parallel(0..self.threads, |_| {
            let (worker, shape) = (self.system.worker(), candidates.shape);
            let (findings, earliest) = Default::default();
            let mut inspector = Inspector { step: self, worker, shape, findings, earliest };
            while let Some((partition, written)) = next() {
                *written = self.sift_one(partition, candidates, &mut inspector)?;
            }
            Ok(Findings { event: inspector.earliest.0, ..inspector.findings })
        });
        let shares = shares.into_iter().collect::<Run<Vec<_>>>()?;
        Ok((partitions, shares.into_iter().fold(Findings::default(), Findings::and)))
    }

    fn sift_one(
        &self,
        partition: usize,
        candidates: &Candidates,
        inspector: &mut Inspector<S>,
    ) -> Run<Written> {
        let (shape, parent_stride) = (candidates.shape, self.parents.shape(self.system).stride());
        let mut frontier = Writer::new(self.frontier, shape.stride(), candidates.sizes.block);
        let mut keys = Writer::new(self.keys, shape.key, candidates.sizes.block);
        let mut readers = vec![self.parents.frontier.reader(partition, parent_stride)];
        readers.extend(self.parents.earlier.iter().rev().map(|keys| keys.reader(partition, shape.key)));
        let mut recent = Vec::new();
        candidates.drain(partition, readers, self.system.resources().limits, |known, fresh| {
            let (parents, (to_merge, older)) = (known[0], known[1..].split_at(self.merged_sets));
            recent.clear();
            recent.extend(parents.chunks_exact(parent_stride).flat_map(|record| &record[..shape.key]));
            to_merge.iter().for_each(|keys| recent.extend_from_slice(keys));
            settle(&mut recent, shape.key, shape.key);
            keys.push(&recent)?;
            for known in [&recent[..]].iter().chain(older) {
                subtract(fresh, shape.stride(), known, shape.key);
            }
            fresh.chunks(BATCH * shape.stride()).try_for_each(|records| inspector.inspect(records))?;
            frontier.push(fresh)
        })?;
        Ok(Written { frontier: frontier.finish()?, keys: keys.finish()? })
    }
}

impl<S: System> Inspector<'_, S> {
    fn inspect(&mut self, records: &[u64]) -> Run<()> {
        let Self { step, worker, shape, findings, earliest } = self;
        step.system.resources().limits.poll()?;
        for record in records.chunks_exact(shape.stride()) {
            // A state may have come from another process, so it is validated here, before any worker sees it.
            if step.external.processes > 1 {
                step.system
                    .check(shape.state(record))
                    .map_err(|halt| halt.explain(|error| error.note("it came from another process")))?;
            }
            findings.states += 1;
            findings.longest_path = findings.longest_path.max(length(shape.path(record)) as u32);
        }
        if !step.system.profile().has_goal {
            return Ok(());
        }
        let (mut states, mut are_goals) = (Vec::new(), Vec::new());
        earliest.attend(Stage::Testing, records, *shape, |records| {
            let (count, states) = (records.len() / shape.stride(), shape.states(records, &mut states));
            let tested = answers(count, &mut are_goals, |out| worker.goals(states, out));
            findings.goals += are_goals.iter().sum::<u64>();
            match are_goals.iter().position(|&is_goal| is_goal == 1).filter(|_| step.seeks_goal) {
                Some(goal) => Ok(Some(goal)),
                None => tested.map(|()| None),
            }
        })
    }
}
