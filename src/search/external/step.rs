//! One step of external BFS: computes the next layer from the current one, commits it, and removes obsolete files.

use itertools::Itertools;

use super::ExternalBfs;
use super::candidates::CandidateBuffers;
use super::context::ExternalContext;
use super::deduplicate::{PartitionOutput, StepTotals};
use super::layer::{End, Layer, LayerMetadata, RecordSet};
use super::record::{RecordLayout, words_for_longer_path};
use super::storage::BlockStorage;
use super::store::FileId;
use crate::base::diagnostic::{Diagnostic, grouped};
use crate::base::limits::{Progress, Run};
use crate::search::System;

/// What the threads of a step share.
pub struct LayerStep<'a, S> {
    pub system: &'a S,
    pub context: &'a ExternalContext,
    pub parents: &'a Layer,
    pub progress: Progress,
    pub threads: usize,
    pub seeks_goal: bool,
    /// Whether only some of the parents are expanded.
    pub is_sample: bool,
    /// How many of the parent layer's newest sets of earlier keys are merged with the keys of its frontier.
    pub merged_sets: usize,
    /// The storage for the new frontier. `keys` is the storage for the merged keys.
    pub frontier: &'a BlockStorage,
    pub keys: &'a BlockStorage,
}

struct StepOutput {
    written: Vec<PartitionOutput>,
    path_words: u16,
    /// How many new states belong to this process.
    held: u64,
    /// The totals over all processes.
    totals: StepTotals,
    /// The bytes of candidates that this process has spilled.
    spilled: u64,
}

impl<S: System> ExternalBfs<'_, S> {
    /// Computes and commits the next layer. Obsolete files are removed once every process has committed.
    pub(super) fn advance(&self, mut parents: Layer, forgets: bool) -> Run<Layer> {
        let (resources, depth) = (self.system.resources(), parents.metadata.history.steps());
        let unmerged = if forgets { 0 } else { parents.unmerged_sets() };
        let merged_sets = if forgets { 0 } else { parents.earlier.len() - unmerged };
        let (frontier, keys) =
            (self.store.begin(FileId::Layer(depth))?, self.store.begin(FileId::Keys(depth))?);
        let step = LayerStep { merged_sets, ..self.step(&parents, &frontier.storage, &keys.storage) };
        let StepOutput { written, path_words, held, totals, spilled } = self.run_step(&step)?;

        let mut metadata = LayerMetadata { forgets, path_words, ..parents.metadata.clone() };
        let end = totals.event.map(End::Event).or((totals.states == 0).then_some(End::Exhausted));
        let layer = if end.is_some() {
            // The search has ended, so the final layer records only the result, and no states.
            drop((frontier, keys));
            (metadata.history.end, metadata.earlier) = (end, Vec::new());
            let frontier = self.store.begin(FileId::Layer(depth))?.commit(Vec::new(), Some(&metadata))?;
            Layer { metadata, frontier, earlier: Vec::new() }
        } else {
            metadata.history.states.push(totals.states);
            metadata.history.goals.push(totals.goals);
            metadata.history.longest_path = totals.longest_path;
            metadata.held = metadata.held.saturating_add(held);
            metadata.earlier.splice(unmerged.., [depth]);
            let (new_records, new_keys) = written.into_iter().map(|own| (own.frontier, own.keys)).unzip();
            let earlier = parents.earlier.drain(..unmerged).chain([keys.commit(new_keys, None)?]).collect();
            Layer { frontier: frontier.commit(new_records, Some(&metadata))?, metadata, earlier }
        };

        self.context.all_gather(&(), resources.limits)?;
        let obsolete = parents.metadata.earlier.iter().filter(|&old| !layer.metadata.earlier.contains(old));
        let obsolete = obsolete
            .map(|&old| FileId::Keys(old))
            .chain(depth.checked_sub(1).map(FileId::Layer))
            .collect_vec();
        drop(parents);
        obsolete.into_iter().try_for_each(|name| self.store.remove(name))?;
        if layer.metadata.history.end.is_none() {
            resources.log(|| describe(&layer, spilled));
        }
        Ok(layer)
    }

    /// Whether expanding a sample of a layer finds a new state or an event. That proves a count to be partial without
    /// the cost of computing the whole next layer.
    pub(super) fn sample_finds_more(&self, parents: &Layer) -> Run<bool> {
        let scratch = self.store.scratch()?;
        let step = LayerStep { is_sample: true, ..self.step(parents, &scratch, &scratch) };
        let StepTotals { states, event, .. } = self.run_step(&step)?.totals;
        Ok(states > 0 || event.is_some())
    }

    fn step<'a>(
        &'a self,
        parents: &'a Layer,
        frontier: &'a BlockStorage,
        keys: &'a BlockStorage,
    ) -> LayerStep<'a, S> {
        let resources = self.system.resources();
        let is_parallel =
            parents.sets().map(RecordSet::len).sum::<u64>() >= resources.thresholds.parallel_queue as u64;
        LayerStep {
            system: self.system,
            context: self.context,
            parents,
            progress: parents.metadata.history.progress(),
            threads: if is_parallel { resources.threads } else { 1 },
            seeks_goal: self.request.seeks_goal,
            is_sample: false,
            merged_sets: 0,
            frontier,
            keys,
        }
    }

    /// Runs the expansion and the duplicate detection of a step, and sums the totals over all processes.
    fn run_step(&self, step: &LayerStep<S>) -> Run<StepOutput> {
        let longest = step.parents.metadata.history.longest_path as usize;
        let path_words = if self.request.seeks_goal { words_for_longer_path(longest) } else { 0 };
        let path_words = u16::try_from(path_words).map_err(|_| {
            Diagnostic::new("the paths have grown too long for a search that goes a layer at a time")
                .help("leave out `--work-dir` and `--hosts`")
        })?;
        let layout = RecordLayout { path: path_words.into(), ..step.parents.layout(self.system) };
        let scratch = self.store.scratch()?;
        let candidates = CandidateBuffers { buckets: &self.buckets, scratch, layout, sizes: self.sizes };
        let event = step.expand(&candidates)?;
        let spilled = candidates.spilled_bytes();
        let (written, totals) = step.deduplicate(&candidates)?;
        let own = totals.and(StepTotals { event, ..StepTotals::default() });
        let all = self.context.all_gather(&own, self.system.resources().limits)?;
        let totals = all.into_iter().fold(StepTotals::default(), StepTotals::and);
        Ok(StepOutput { written, path_words, held: own.states, totals, spilled })
    }
}

/// A log line about a layer. The number found covers all processes, and the other counts cover only this process.
fn describe(layer: &Layer, spilled: u64) -> String {
    let states = &layer.metadata.history.states;
    let (kept, bytes) = (layer.sets().map(RecordSet::len).sum(), layer.sets().map(RecordSet::bytes).sum());
    let [found, kept, bytes, spilled] = [states[states.len() - 1], kept, bytes, spilled].map(grouped);
    format!(
        "layer {}: {found} found, {kept} kept in {bytes} bytes, {spilled} bytes spilled",
        states.len() - 1
    )
}
