//! The JSON objects that take a search to make, for both the command line and Python. See [`json`] for their parts.

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value as Json;

use crate::analyze::answer::Answer;
use crate::base::limits::Run;
use crate::render::json::{self, Lazy};
use crate::render::valuation;
use crate::search::Path;
use crate::solve::Solver;

/// Analyzes a case of any kind.
pub fn analyzed(solver: &Solver) -> Run<Json> {
    if solver.case.rules.valued.is_some() {
        return Ok(valuation::census_object(solver, &solver.value_census()?).into());
    }
    let found = solver.analyze()?;
    Ok(serde_json::json!(json::resting_on(json::analysis(solver, &found)?, &found.trusted)))
}

/// An answer, with the states of its solution if it `is_traced`, and with `all` the best solutions if they are given.
pub fn solved(
    solver: &Solver,
    answer: &Answer,
    is_traced: bool,
    all: Option<&[Path]>,
) -> Run<impl Serialize> {
    #[derive(Serialize)]
    struct Object<A, P> {
        #[serde(flatten)]
        answer: A,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<P>,
        #[serde(skip_serializing_if = "Option::is_none")]
        solutions: Option<NamedPaths>,
    }
    let traced = answer.solution.as_ref().filter(|_| is_traced);
    Ok(Object {
        answer: json::answer(solver, answer)?,
        path: traced.map(|walk| Lazy(move || walk.states().map(move |words| json::state(solver, words)))),
        solutions: all.map(|paths| NamedPaths::new(solver, paths)).transpose()?,
    })
}

/// The move names of many solutions, with each distinct name stored once. Replaying a solution may fail, so all are
/// replayed before any is printed.
struct NamedPaths {
    names: IndexSet<String>,
    /// Each solution's moves, as indices into `names`.
    paths: Vec<Vec<u32>>,
}

impl NamedPaths {
    fn new(solver: &Solver, paths: &[Path]) -> Run<Self> {
        let mut names = IndexSet::new();
        let name_moves = |path| {
            solver.limits().poll()?;
            let steps = solver.replay(path)?.steps;
            Ok(steps.iter().map(|step| names.insert_full(step.name.clone()).0 as u32).collect())
        };
        let paths = paths.iter().map(name_moves).collect::<Run<_>>()?;
        Ok(Self { names, paths })
    }
}

impl Serialize for NamedPaths {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = |&place: &u32| &self.names[place as usize];
        serializer.collect_seq(self.paths.iter().map(|path| Lazy(move || path.iter().map(name))))
    }
}
