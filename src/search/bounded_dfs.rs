//! Cost-bounded depth-first search: finds the first solution in move order that repeats no state and costs at most a
//! bound.
//!
//! This is one iteration of [IDA*](super::ida_star) (Korf, 1985). The [tie-break](super::tie_break) of A* uses it too,
//! so A* and IDA* give the same solution.

use super::ancestors::Ancestors;
use super::{Expand, Failure, Heuristic, Path, Score, Successors, System, answers};
use crate::base::limits::{Halt, Run};

/// How a search under one bound ended.
pub enum DfsOutcome {
    Goal(Path),
    /// There is no solution within the bound. Holds the least bound under which the search would go further.
    CutOff(Score),
    Exhausted,
}

/// A move that has yet to be tried.
struct Branch {
    /// The length of the path that the move extends.
    depth: usize,
    choice: u32,
    /// The cost of the path, including this move.
    path_cost: Score,
}

pub struct BoundedDfs<'a, S: System + 'a> {
    system: &'a S,
    worker: S::Worker<'a>,
    heuristic: Heuristic<'a>,
    bound: Score,
    /// The least f-value seen that exceeds the bound.
    next_bound: Option<Score>,
    path: Path,
    ancestors: Ancestors,
    /// The stack of untried moves. The last entry is tried next.
    branches: Vec<Branch>,
    /// For each branch, the state that it leads to and then that state's key.
    words: Vec<u64>,
    /// The state and the key of the branch that is being tried.
    current: Vec<u64>,
    successors: Successors,
    /// The heuristic value of each successor, or `None` where the heuristic failed.
    estimates: Vec<Option<Score>>,
    answers: Vec<u64>,
    /// The first error, and the path to it. A state that fails is a dead end, and the search goes on.
    error: Option<(Halt, Path)>,
}

impl<'a, S: System> BoundedDfs<'a, S> {
    pub fn new(system: &'a S, heuristic: Heuristic<'a>, bound: Score) -> Run<Self> {
        let mut search = Self {
            system,
            worker: system.worker(),
            heuristic,
            bound,
            next_bound: None,
            path: Path::default(),
            ancestors: Ancestors::new(system.profile().width),
            branches: Vec::new(),
            words: Vec::new(),
            current: vec![0; 2 * system.profile().width],
            successors: Successors::new(system),
            estimates: Vec::new(),
            answers: Vec::new(),
            error: None,
        };
        let started = search.successors.start(system, &mut search.worker);
        search.push_branches(started, None).map(|()| search)
    }

    /// Tries the next branch, and returns the outcome if the search has ended. The caller can prune the branch through
    /// `should_enter`, which is given the key of the branch's state and the cost of the path to that state.
    pub fn advance(
        &mut self,
        should_enter: impl FnOnce(&[u64], Score) -> Run<bool>,
    ) -> Run<Option<DfsOutcome>> {
        let Some(Branch { depth, choice, path_cost }) = self.branches.pop() else {
            return Ok(Some(self.next_bound.map_or(DfsOutcome::Exhausted, DfsOutcome::CutOff)));
        };
        let rest = self.words.len() - self.current.len();
        self.current.copy_from_slice(&self.words[rest..]);
        self.words.truncate(rest);
        let (state, key) = self.current.split_at(self.current.len() / 2);
        if !should_enter(key, path_cost)? {
            return Ok(None);
        }
        self.path.0.truncate(depth);
        self.path.0.push(choice);
        self.ancestors.truncate(depth);
        self.ancestors.push(key);

        let mut is_goal = [0];
        let tested = self.worker.goals(state, &mut is_goal);
        if tested.is_ok() && is_goal != [0] {
            return Ok(Some(DfsOutcome::Goal(std::mem::take(&mut self.path))));
        }
        let expanded = tested.and_then(|()| self.worker.expand(state, 1, &mut self.successors));
        self.push_branches(expanded, Some(path_cost)).map(|()| None)
    }

    /// The first error that the search has met.
    pub fn take_error(&mut self) -> Option<Halt> {
        self.error.take().map(|(error, path)| self.system.blame(error, &path))
    }

    /// Pushes a branch for each successor that is within the bound and not already on the path. `before` is the cost of
    /// the path to their parent, or `None` if the successors are the start states.
    fn push_branches(&mut self, expanded: Result<(), Failure>, before: Option<Score>) -> Run<()> {
        if let Err(failure) = expanded {
            return self.record_error(failure);
        }
        self.estimate()?;
        for (choice, &estimate) in self.estimates.iter().enumerate().rev() {
            let Some(estimate) = estimate else { continue };
            let path_cost = before.map_or(0, |before| before + self.successors.cost(choice) as Score);
            let total = path_cost.saturating_add(estimate);
            let key = self.successors.key(choice);
            if self.next_bound.is_some_and(|next_bound| next_bound <= total) || self.ancestors.contains(key) {
                continue;
            }
            if total > self.bound {
                self.next_bound = Some(total);
                continue;
            }
            self.branches.push(Branch { depth: self.path.0.len(), choice: choice as u32, path_cost });
            self.words.extend_from_slice(self.successors.state(choice));
            self.words.extend_from_slice(key);
        }
        Ok(())
    }

    fn estimate(&mut self) -> Run<()> {
        let count = self.successors.len();
        self.estimates.clear();
        while self.estimates.len() < count {
            let done = self.estimates.len();
            let states = &self.successors.states()[done * self.successors.width()..];
            let estimated = answers(count - done, &mut self.answers, |out| {
                self.heuristic.estimate(&mut self.worker, states, out)
            });
            self.estimates.extend(self.answers.iter().map(|&answer| Some((answer as i64).max(0) as Score)));
            if let Err(failure) = estimated {
                self.record_error(Failure { successor: Some(self.estimates.len() as u32), ..failure })?;
                self.estimates.push(None);
            }
        }
        Ok(())
    }

    /// Stores the first error in the rules, so that the search can go on. A stop at a limit is returned at once.
    #[cold]
    fn record_error(&mut self, Failure { successor, halt, .. }: Failure) -> Run<()> {
        if let Halt::Stopped(_) = halt {
            return Err(halt);
        }
        if self.error.is_none() {
            self.error = Some((halt, Path(self.path.0.iter().copied().chain(successor).collect())));
        }
        Ok(())
    }
}
