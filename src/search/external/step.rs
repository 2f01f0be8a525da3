//! One step of external BFS: computes the next layer from the current one, commits it, and removes obsolete files.

use itertools::Itertools;

use super::Search;
use super::candidates::Candidates;
use super::context::ExternalContext;
use super::layer::{Contents, End, Layer, Set};
use super::record::{Shape, words_after};
use super::sift::{Findings, Written};
use super::store::Name;
use super::volume::Volume;
use crate::base::diagnostic::{Diagnostic, grouped};
use crate::base::limits::{Progress, Run};
use crate::search::System;

/// What the threads of a step share.
pub struct Step<'a, S> {
    pub system: &'a S,
    pub external: &'a ExternalContext,
    pub parents: &'a Layer,
    pub progress: Progress,
    pub threads: usize,
    pub seeks_goal: bool,
    /// Whether only some of the parents are expanded.
    pub is_sample: bool,
    /// How many of the parent layer's newest sets of earlier keys are merged with the keys of its frontier.
    pub merged_sets: usize,
    /// The storage for the new frontier. `keys` is the storage for the merged keys.
    pub frontier: &'a Volume,
    pub keys: &'a Volume,
}

struct Harvest {
    written: Vec<Written>,
    path_words: u16,
    /// How many new states belong to this process.
    held: u64,
    /// The totals over all processes.
    findings: Findings,
    /// The bytes of candidates that this process has spilled.
    spilled: u64,
}

impl<S: System> Search<'_, S> {
    /// Computes and commits the next layer. Obsolete files are removed once every process has committed.
    pub(super) fn advance(&self, mut parents: Layer, forgets: bool) -> Run<Layer> {
        let (resources, depth) = (self.system.resources(), parents.contents.history.steps());
        let lasting = if forgets { 0 } else { parents.lasting_sets() };
        let merged_sets = if forgets { 0 } else { parents.earlier.len() - lasting };
        let (frontier, keys) = (self.store.begin(Name::Layer(depth))?, self.store.begin(Name::Keys(depth))?);
        let step = Step { merged_sets, ..self.step(&parents, &frontier.volume, &keys.volume) };
        let Harvest { written, path_words, held, findings, spilled } = self.harvest(&step)?;

        let mut contents = Contents { forgets, path_words, ..parents.contents.clone() };
        let end = findings.event.map(End::Event).or((findings.states == 0).then_some(End::Exhausted));
        let layer = if end.is_some() {
            // The search has ended, so the final layer records only the result, and no states.
            drop((frontier, keys));
            (contents.history.end, contents.earlier) = (end, Vec::new());
            let frontier = self.store.begin(Name::Layer(depth))?.commit(Vec::new(), Some(&contents))?;
            Layer { contents, frontier, earlier: Vec::new() }
        } else {
            contents.history.states.push(findings.states);
            contents.history.goals.push(findings.goals);
            contents.history.longest_path = findings.longest_path;
            contents.held = contents.held.saturating_add(held);
            contents.earlier.splice(lasting.., [depth]);
            let (new_records, new_keys) = written.into_iter().map(|own| (own.frontier, own.keys)).unzip();
            let earlier = parents.earlier.drain(..lasting).chain([keys.commit(new_keys, None)?]).collect();
            Layer { frontier: frontier.commit(new_records, Some(&contents))?, contents, earlier }
        };

        self.external.gather(&(), resources.limits)?;
        let needless = parents.contents.earlier.iter().filter(|&old| !layer.contents.earlier.contains(old));
        let needless =
            needless.map(|&old| Name::Keys(old)).chain(depth.checked_sub(1).map(Name::Layer)).collect_vec();
        drop(parents);
        needless.into_iter().try_for_each(|name| self.store.remove(name))?;
        if layer.contents.history.end.is_none() {
            resources.log(|| describe(&layer, spilled));
        }
        Ok(layer)
    }

    /// Whether expanding a sample of a layer finds a new state or an event. That proves a count to be partial without
    /// the cost of computing the whole next layer.
    pub(super) fn sample_leads_on(&self, parents: &Layer) -> Run<bool> {
        let scratch = self.store.scratch()?;
        let step = Step { is_sample: true, ..self.step(parents, &scratch, &scratch) };
        let Findings { states, event, .. } = self.harvest(&step)?.findings;
        Ok(states > 0 || event.is_some())
    }

    fn step<'a>(&'a self, parents: &'a Layer, frontier: &'a Volume, keys: &'a Volume) -> Step<'a, S> {
        let resources = self.system.resources();
        let is_wide = parents.sets().map(Set::len).sum::<u64>() >= resources.thresholds.wide_queue as u64;
        Step {
            system: self.system,
            external: self.external,
            parents,
            progress: parents.contents.history.progress(),
            threads: if is_wide { resources.threads } else { 1 },
            seeks_goal: self.request.seeks_goal,
            is_sample: false,
            merged_sets: 0,
            frontier,
            keys,
        }
    }

    fn harvest(&self, step: &Step<S>) -> Run<Harvest> {
        let longest = step.parents.contents.history.longest_path as usize;
        let path_words = u16::try_from(if self.request.seeks_goal { words_after(longest) } else { 0 })
            .map_err(|_| {
                Diagnostic::new("the paths have grown too long for a search that goes a layer at a time")
                    .help("leave out `--work-dir` and `--hosts`")
            })?;
        let shape = Shape { path: path_words.into(), ..step.parents.shape(self.system) };
        let scratch = self.store.scratch()?;
        let candidates = Candidates { buckets: &self.buckets, scratch, shape, sizes: self.sizes };
        let event = step.expand(&candidates)?;
        let spilled = candidates.spilled_bytes();
        let (written, findings) = step.sift(&candidates)?;
        let own = findings.and(Findings { event, ..Findings::default() });
        let all = self.external.gather(&own, self.system.resources().limits)?;
        let findings = all.into_iter().fold(Findings::default(), Findings::and);
        Ok(Harvest { written, path_words, held: own.states, findings, spilled })
    }
}

/// A log line about a layer. The number found covers all processes, and the other counts cover only this process.
fn describe(layer: &Layer, spilled: u64) -> String {
    let states = &layer.contents.history.states;
    let (kept, bytes) = (layer.sets().map(Set::len).sum(), layer.sets().map(Set::bytes).sum());
    let [found, kept, bytes, spilled] = [states[states.len() - 1], kept, bytes, spilled].map(grouped);
    format!(
        "layer {}: {found} found, {kept} kept in {bytes} bytes, {spilled} bytes spilled",
        states.len() - 1
    )
}
