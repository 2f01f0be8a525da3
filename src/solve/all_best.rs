//! Questions about all the best solutions at once: how many there are, which they are, and where they pass.

use num_bigint::BigUint;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Solver;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Run, once};
use crate::engine::Space;
use crate::lang::typing::rules::Hint;
use crate::search::best_first::BestFirst;
use crate::search::dijkstra::Dijkstra;
use crate::search::graph::StateGraph;
use crate::search::optimal::OptimalSolutions;
use crate::search::path_count::count_paths;
use crate::search::{Objective, Path, System};

impl<'a> Solver<'a> {
    /// How many best solutions there are. It is an error if they are endless.
    pub fn ways(&self) -> Run<BigUint> {
        self.ways_unless_endless()?.cloned().ok_or_else(|| {
            Diagnostic::new("there are endlessly many best solutions, as one can go round a cycle at no cost")
                .help(
                    "make every move of the cycle count, for instance with a cost above 0 under \"min-sum\"",
                )
                .into()
        })
    }

    pub fn ways_unless_endless(&self) -> Run<Option<&BigUint>> {
        let count = || match self.solution()? {
            Some(_) => self.among_counted(|_, optimal| optimal.ways()),
            None => Ok(Some(BigUint::ZERO)),
        };
        once(&self.ways, count).map(Option::as_ref)
    }

    /// How many solutions there are, best or not, that end at their first goal. It is an error if they are endless.
    pub fn all_ways(&self) -> Run<BigUint> {
        let count = match self.hints()?.doubts_forms() {
            true => count_paths(
                &self.space.without(&[Hint::Symmetry])?.begun_at(self.first_start_of_each_form()?)?,
            )?,
            false => count_paths(self.space)?,
        };
        let endless = || {
            Diagnostic::new("there are endlessly many solutions, as one can go round a cycle")
                .help("`result.ways` counts only the best ones; or keep in the state what stops a path from repeating itself")
        };
        Ok(count.ok_or_else(endless)?)
    }

    /// The real states that lie on best solutions, packed.
    pub fn states_on_best(&self) -> Run<&[u64]> {
        once(&self.states_on_best, || self.among_counted(|_, optimal| optimal.states())).map(Vec::as_slice)
    }

    /// The first `limit` best solutions in move order.
    pub fn best_paths(&self, limit: usize) -> Run<Vec<Path>> {
        self.among_counted(|graph, optimal| {
            let paths = optimal.solutions(limit)?;
            let mut paths =
                paths.iter().map(|path| graph.system.among_all_moves(path)).collect::<Run<Vec<_>>>()?;
            once(&self.ways, || optimal.ways())?;
            if graph.system.starts.len() != self.space.starts.len() {
                let places: FxHashMap<_, _> = self.space.starts.chunks(self.space.width()).zip(0..).collect();
                paths
                    .iter_mut()
                    .for_each(|Path(path)| path[0] = places[graph.system.start(path[0] as usize)]);
            }
            Ok(paths)
        })
    }

    /// Calls `ask` with a graph that holds every best solution from every start.
    pub fn among_best<T>(
        &self,
        ask: impl FnOnce(&StateGraph<Space>, &OptimalSolutions<Space>) -> Run<T>,
    ) -> Run<T> {
        self.among_best_from(self.space.starts.clone(), ask)
    }

    /// Like [`Self::among_best`], for the solutions that are counted. Under a symmetry, those begin at the first start
    /// of each standard form. The graph leaves out any dead ends that are known.
    fn among_counted<T>(
        &self,
        ask: impl FnOnce(&StateGraph<Space>, &OptimalSolutions<Space>) -> Run<T>,
    ) -> Run<T> {
        if !self.hints()?.doubts_forms() {
            if let (Some(_), Some(Some(pruned))) = (self.solution()?, self.pruned.get())
                && self.hints()?.doubted_in_graph.is_empty()
            {
                return self
                    .transferred_to(pruned)
                    .optimal()
                    .and_then(|(graph, optimal)| ask(graph, &optimal));
            }
            return self.among_best(ask);
        }
        self.among_best_from(self.first_start_of_each_form()?, ask)
    }

    fn first_start_of_each_form(&self) -> Run<Vec<u64>> {
        let (mut forms, mut firsts) = (FxHashSet::default(), Vec::new());
        for start in self.space.starts.chunks(self.space.width()) {
            if forms.insert(self.space.form(start)?) {
                firsts.extend_from_slice(start);
            }
            self.space.limits().poll()?;
        }
        if firsts.len() < self.space.starts.len() {
            self.confirm_forms()?;
        }
        Ok(firsts)
    }

    fn among_best_from<T>(
        &self,
        starts: Vec<u64>,
        ask: impl FnOnce(&StateGraph<Space>, &OptimalSolutions<Space>) -> Run<T>,
    ) -> Run<T> {
        let (solution, doubted) = (self.solution()?, &self.hints()?.doubted_in_graph);
        if doubted.is_empty() {
            return self.optimal().and_then(|(graph, optimal)| ask(graph, &optimal));
        }
        self.without_hints(doubted, solution, |plain| {
            let plain = plain.begun_at(starts)?;
            self.transferred_to(&plain).optimal().and_then(|(graph, optimal)| ask(graph, &optimal))
        })
    }

    /// The graph in which all best solutions lie, and those solutions, if every hint that the space uses is right.
    pub(super) fn optimal(&self) -> Run<(&StateGraph<'a, Space<'a>>, OptimalSolutions<'_, Space<'a>>)> {
        let graph = once(&self.region, || self.explore_region())?;
        Ok((graph, OptimalSolutions::new(graph)?))
    }

    fn explore_region(&self) -> Run<StateGraph<'a, Space<'a>>> {
        let (space, profile) = (self.space, self.space.profile());
        let best = if profile.objective == Objective::MaxSum { None } else { self.solution()? };
        let Some(walk) = best else { return StateGraph::explore(space, None) };
        let bound = walk.steps.iter().fold(0, |score, step| profile.objective.extend(score, step.cost));
        if profile.has_estimate {
            let (states, expanded) = BestFirst::a_star(space)?.region(bound)?;
            StateGraph::over(space, states, |number| expanded[number])
        } else if profile.counts_moves() {
            StateGraph::explore(space, Some(walk.steps.len()))
        } else {
            StateGraph::of_region(space, Dijkstra::new(space)?.region(bound)?)
        }
    }
}
