//! Crash recovery: a search resumes from the last layer that every process has committed.
//!
//! A process removes the files of a layer only when all processes have committed the next layer. So whenever the
//! processes are killed, none is more than one layer ahead of another, and a process that is ahead still has the
//! previous layer.

use itertools::Itertools;

use super::ExternalBfs;
use super::layer::{Layer, LayerMetadata, RecordSet};
use super::record::{PARTITIONS, length, partition_of};
use super::store::{FileId, Inventory};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::Run;
use crate::search::{System, in_parallel};

impl<S: System> ExternalBfs<'_, S> {
    /// Loads and verifies the layer to resume from, and removes the search's other files. Nothing is removed until
    /// every process has verified its layer.
    pub(super) fn resume(&self) -> Run<Layer> {
        let limits = self.system.resources().limits;
        let mut files = self.store.inventory(limits)?;
        let layers = files
            .keys()
            .filter_map(|name| if let FileId::Layer(depth) = name { Some(depth + 1) } else { None });
        let own = layers.collect_vec();
        self.require_last_layer(&files, own.last().copied().unwrap_or(0))?;
        // All processes reach the same verdict. On an error, closing cleanly ensures that none exits before the others
        // have the data for that verdict.
        let steps =
            common_steps(&self.context.all_gather(&own, limits)?).inspect_err(|_| self.context.close())?;
        let layer = match steps.checked_sub(1) {
            Some(depth) => self.assemble(depth, &mut files)?,
            None => Layer::none(),
        };
        if let Some(folder) = self.context.folder.as_ref().filter(|_| steps == 0) {
            folder.report_ambiguous_files(self.request)?;
        }
        self.require_plain_if_asked(&layer)?;
        limits.announce(Some("checking the work folder"));
        let verified = self.verify(&layer);
        limits.announce(None);
        verified?;
        // The run that committed this layer may have ended before it synced the folder, and the older layers are about
        // to be removed.
        if steps > 0 {
            self.store.sync()?;
        }
        self.context.all_gather(&(), limits)?;
        self.store.discard_drafts()?;
        files.into_keys().try_for_each(|name| self.store.remove(name))?;
        Ok(layer)
    }

    /// Fails if the last finished layer is missing. A layer's keys are committed just before the layer, so a killed run
    /// can leave keys at depth `steps`, for the unfinished layer. Keys at a greater depth show that a finished layer
    /// has been lost.
    fn require_last_layer(&self, files: &Inventory, steps: usize) -> Result<(), Diagnostic> {
        match files.keys().next_back() {
            Some(&FileId::Keys(depth)) if depth > steps => Err(self.store.missing(FileId::Layer(depth))),
            _ => Ok(()),
        }
    }

    /// Refuses to resume under `--search plain` if earlier layers were dropped. A plain search may not rely on the
    /// derived fact that moves can be undone, and the dropped layers cannot be recovered.
    fn require_plain_if_asked(&self, layer: &Layer) -> Result<(), Diagnostic> {
        match &self.context.folder {
            Some(folder) if self.request.is_plain && layer.metadata.forgets => {
                let folder = folder.path.display();
                Err(Diagnostic::new(format!("the search in {folder} was begun without `--search plain`"))
                    .note("it has dropped its early layers, as every move can be undone")
                    .help("leave out `--search plain`, or give another `--work-dir`"))
            }
            _ => Ok(()),
        }
    }

    /// Builds the layer at `depth` from its files, and takes those files out of the inventory.
    fn assemble(&self, depth: usize, files: &mut Inventory) -> Run<Layer> {
        let mut take = |name| files.remove(&name).ok_or_else(|| self.store.missing(name));
        let (frontier, metadata) = take(FileId::Layer(depth))?;
        let metadata = metadata.filter(|metadata| self.is_consistent(metadata, depth));
        let metadata = metadata.ok_or_else(|| frontier.storage.damaged("its index contradicts itself"))?;
        let earlier = metadata.earlier.iter().map(|&depth| take(FileId::Keys(depth)).map(|(keys, _)| keys));
        Ok(Layer { earlier: earlier.try_collect()?, metadata, frontier })
    }

    fn is_consistent(&self, LayerMetadata { history, path_words, .. }: &LayerMetadata, depth: usize) -> bool {
        let has_room_for_paths = match self.request.seeks_goal {
            true => (history.longest_path as usize) < 64 * usize::from(*path_words),
            false => *path_words == 0,
        };
        history.steps() == depth + 1 && history.goals.len() == history.states.len() && has_room_for_paths
    }

    /// Reads every record of a layer, and fails unless a search could have written them.
    fn verify(&self, layer: &Layer) -> Run<()> {
        let (layout, threads) = (layer.layout(self.system), self.system.resources().threads);
        let is_state = |record: &[u64]| {
            length(layout.path(record)) <= layer.metadata.history.longest_path as usize
                && self.system.check(layout.state(record)).is_ok()
        };
        let verify_partition = |partition| {
            self.verify_stream(&layer.frontier, partition, layout.stride(), is_state)?;
            layer
                .earlier
                .iter()
                .try_for_each(|keys| self.verify_stream(keys, partition, layout.key, |_| true))
        };
        let verify_share = |thread| (thread..PARTITIONS).step_by(threads).try_for_each(verify_partition);
        in_parallel(0..threads, verify_share).into_iter().collect()
    }

    fn verify_stream(
        &self,
        set: &RecordSet,
        partition: usize,
        stride: usize,
        is_sound: impl Fn(&[u64]) -> bool,
    ) -> Run<()> {
        let (width, limits) = (self.system.profile().width, self.system.resources().limits);
        let (number, partitions) =
            (self.context.process * PARTITIONS + partition, self.context.processes * PARTITIONS);
        let (mut reader, mut last) = (set.reader(partition, stride), Vec::new());
        while let records @ [_, ..] = reader.next(usize::MAX, limits)? {
            limits.poll()?;
            for record in records.chunks_exact(stride) {
                let key = &record[..width];
                if *key <= *last || partition_of(key, partitions) != number {
                    return Err(set.storage.damaged("a state is out of its place").into());
                }
                if !is_sound(record) {
                    return Err(set
                        .storage
                        .damaged("it holds something that is no state of this puzzle")
                        .into());
                }
                key.clone_into(&mut last);
            }
        }
        Ok(())
    }
}

/// The number of steps that all processes have finished. `held` lists, for each process, the step counts for which it
/// has a layer.
fn common_steps(held: &[Vec<usize>]) -> Result<usize, Diagnostic> {
    let furthest = |own: &Vec<usize>| own.iter().copied().max().unwrap_or(0);
    let steps = held.iter().map(furthest).min().unwrap_or(0);
    if held.iter().all(|own| (steps == 0 || own.contains(&steps)) && furthest(own) - steps <= 1) {
        return Ok(steps);
    }
    let error = Diagnostic::new("the work folders of the processes are not from one run")
        .help("give each process the `--work-dir` that it had, or give them all new ones");
    Err(held.iter().enumerate().fold(error, |error, (process, own)| {
        error.note(format!("process {process} has finished {}", counted(furthest(own), "layer")))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_go_back_one_layer_and_no_more() {
        let steps =
            |held: &[&[usize]]| common_steps(&held.iter().map(|own| own.to_vec()).collect::<Vec<_>>()).ok();
        assert_eq!(steps(&[&[], &[]]), Some(0));
        assert_eq!(steps(&[&[1], &[]]), Some(0));
        assert_eq!(steps(&[&[7, 8], &[7]]), Some(7));
        assert_eq!(steps(&[&[7, 8], &[8]]), Some(8));
        assert_eq!(steps(&[&[8], &[7]]), None);
        assert_eq!(steps(&[&[2], &[]]), None);
    }
}
