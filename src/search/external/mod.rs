//! External-memory breadth-first search: one layer at a time, on disk, and over several processes.
//!
//! The algorithm is Korf's delayed duplicate detection ("Linear-time disk-based implicit graph search", 2008). States
//! are split by hash into partitions, and each process owns some of the partitions. A step first [`expand`]s the whole
//! frontier without any lookup. It then [`deduplicate`]s each partition's successors against the states that the
//! partition already knows. Both phases only sort and merge, so files are only appended to and read sequentially.
//!
//! A [`Layer`](layer::Layer) holds everything that the next step needs, so the previous layer can be deleted once a
//! layer is committed.

mod atomic_file;
mod candidates;
mod context;
mod deduplicate;
mod event;
mod expand;
mod folder;
mod frames;
mod layer;
mod record;
mod resume;
mod sorted;
mod step;
mod storage;
mod store;
mod stream;

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::bfs::{Census, Layers, Unfinished};
use super::{Path, System};
use crate::base::diagnostic::{Diagnostic, grouped};
use crate::base::limits::{Halt, Limit, Run};
pub use atomic_file::{AtomicFile, matches_magic, sync_folder};
use candidates::{BufferSizes, PartitionBucket};
pub use context::{ExternalContext, Instruction, Message, Transport, garbled};
use event::Event;
pub use folder::{UnmarkedFiles, WorkFolder};
use layer::{End, LayerHistory, total};
use step::LayerStep;
pub use storage::{damaged, failure};
use store::LayerStore;

/// The parameters of a search. Process 0 sends them to the other processes, whose own options play no part in the
/// search.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SearchRequest {
    /// The number of the input case that is being searched.
    pub case: u64,
    /// Whether the search ends at the first goal. Otherwise it counts all the states and goals.
    pub seeks_goal: bool,
    /// Whether states with the same standard form count as one. The system of every process must agree with this.
    pub is_symmetric: bool,
    /// Whether the user has asked for `--search plain`, which checks each layer against all earlier ones.
    pub is_plain: bool,
    pub max_depth: Option<usize>,
    pub max_states: Option<u64>,
}

/// Facts that analysis can prove about a system without searching it. Process 0 derives them once the search has grown.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct KnownFacts {
    /// No goal can be reached.
    pub is_hopeless: bool,
    /// Every move can be undone by one move.
    pub is_reversible: bool,
}

pub enum Conclusion {
    /// The census of the states. For a search that seeks a goal, this means that no goal is reachable.
    Counted(Census),
    /// The first shortest solution in move order, and the number of states in the finished layers.
    Solved(Path, u64),
    /// Analysis has proved that no goal is reachable.
    Hopeless,
}

/// Why the search stops adding layers. All processes reach the same reason.
enum StopReason {
    Exhausted,
    Event(Event),
    /// The requested depth has been reached, and there are more states beyond it.
    Partial,
    TooManyStates,
    Hopeless,
}

struct ExternalBfs<'a, S> {
    system: &'a S,
    context: &'a ExternalContext,
    request: SearchRequest,
    store: LayerStore<'a>,
    sizes: BufferSizes,
    buckets: Vec<Mutex<PartitionBucket>>,
}

/// Runs an external search. Process 0 may call this at any time. Each other process calls it on receiving the
/// [`Instruction`] that process 0 then sends.
pub fn search(
    system: &impl System,
    context: &ExternalContext,
    request: SearchRequest,
    known_facts: &dyn Fn() -> Run<KnownFacts>,
) -> Result<Conclusion, Unfinished> {
    let resources = system.resources();
    let store = LayerStore::new(context.folder.as_ref(), request, system.starts());
    let sizes = BufferSizes::new(resources);
    let search = ExternalBfs {
        system,
        context,
        request,
        store,
        sizes,
        buckets: PartitionBucket::one_for_each_partition(sizes),
    };
    let mut history = LayerHistory::default();
    let reason = context.run_collective(|| {
        if context.process == 0 {
            context.give(Instruction::Search(request), resources.limits)?;
        }
        search.run(&mut history, known_facts)
    });
    drop(search);

    let mut layers = Layers::default();
    history.states.iter().for_each(|&states| layers.push(states));
    let (states, goals) = (total(&history.states), total(&history.goals));
    let census =
        |is_partial| Conclusion::Counted(Census { states, goals, layers: layers.clone(), is_partial });
    let conclusion = reason.and_then(|reason| match reason {
        StopReason::Exhausted => Ok(census(false)),
        StopReason::Partial => Ok(census(true)),
        StopReason::Event(event) => event.replay(system).map(|path| Conclusion::Solved(path, states)),
        StopReason::TooManyStates => Err(Halt::from(Limit::States)),
        StopReason::Hopeless => Ok(Conclusion::Hopeless),
    });
    conclusion.map_err(|halt| Unfinished { halt: halt.after(history.progress()), layers })
}

impl<S: System> ExternalBfs<'_, S> {
    /// Adds layers until there is a reason to stop. `history` is kept up to date, so it holds the finished layers even
    /// after an error.
    fn run(&self, history: &mut LayerHistory, known_facts: &dyn Fn() -> Run<KnownFacts>) -> Run<StopReason> {
        let resources = self.system.resources();
        resources.log(|| {
            let place = if self.context.folder.is_some() { "on disk" } else { "in memory" };
            format!("search: breadth first, a layer at a time; visited set: sorted partitions {place}")
        });
        self.require_same_system()?;
        let mut layer = self.resume()?;
        if let Some(folder) = &self.context.folder
            && let LayerHistory { states, end: None, .. } = &layer.metadata.history
            && let Some(depth) = states.len().checked_sub(1)
        {
            (folder.tell)(&format!("going on from depth {}, in {}", grouped(depth), folder.path.display()));
        }
        let (mut has_asked, mut forgets) = (false, layer.metadata.forgets);
        let reason = loop {
            history.clone_from(&layer.metadata.history);
            if let Some(reason) = self.stop_reason(history) {
                break reason;
            }
            if !has_asked && history.progress().states > resources.thresholds.prove_after {
                let own = (self.context.process == 0).then(known_facts).transpose()?;
                let KnownFacts { is_hopeless, is_reversible } =
                    self.context.broadcast(own, resources.limits)?;
                if is_hopeless {
                    break StopReason::Hopeless;
                }
                if is_reversible {
                    resources.log(|| "search: every move can be undone, so two layers are kept".into());
                }
                (has_asked, forgets) = (true, forgets || is_reversible);
            }
            let is_deep_enough = self.request.max_depth.is_some_and(|depth| history.states.len() > depth);
            if is_deep_enough && self.sample_finds_more(&layer)? {
                break StopReason::Partial;
            }
            layer = self.advance(layer, forgets)?;
        };
        resources.log(|| {
            let (held, all) =
                (grouped(layer.metadata.held), grouped(layer.metadata.history.progress().states));
            format!("process {} has held {held} of {all} states", self.context.process)
        });
        Ok(reason)
    }

    /// Checks that every process has built the same start states, and uses symmetry exactly if the request says so.
    fn require_same_system(&self) -> Run<()> {
        let own = (self.system.profile().is_symmetric, self.store.starts);
        let all = self.context.all_gather(&own, self.system.resources().limits)?;
        let expected = (self.request.is_symmetric, all[0].1);
        let Some(process) = all.iter().position(|&other| other != expected) else { return Ok(()) };
        // Every process reaches this error. Closing cleanly ensures that none exits before the others have received the
        // reports that reveal the mismatch.
        self.context.close();
        let difference = match all[process].0 == self.request.is_symmetric {
            true => "has other start states than process 0",
            false => "does not agree with process 0 on whether to use `[symmetry]`",
        };
        Err(Diagnostic::new(format!("process {process} {difference}"))
            .help("start the same command, with the same build of puzzlerun, on every machine")
            .into())
    }

    /// The reason to stop, if the layers in `history` answer the request. A resumed work folder may hold more layers
    /// than the request allows, and those are cut from `history`.
    fn stop_reason(&self, history: &mut LayerHistory) -> Option<StopReason> {
        let wanted = self.request.max_depth.map_or(usize::MAX, |depth| depth.saturating_add(1));
        let mut states_left = self.request.max_states.unwrap_or(u64::MAX);
        let fitting = history
            .states
            .iter()
            .map_while(|&states| states_left.checked_sub(states).map(|rest| states_left = rest));
        let (fitting, found) = (fitting.count(), history.states.len());
        history.truncate(fitting.min(wanted));
        match history.end.take() {
            _ if fitting < found.min(wanted) => Some(StopReason::TooManyStates),
            _ if found > wanted => Some(StopReason::Partial),
            Some(End::Event(_)) if found == wanted => Some(StopReason::Partial),
            Some(End::Event(event)) => Some(StopReason::Event(event)),
            Some(End::Exhausted) => Some(StopReason::Exhausted),
            None => None,
        }
    }
}
