//! Shows that a rearrangement is an automorphism of the rules: a rearranged state is a goal just when the state is, and
//! its moves are those of the state, at the same costs, with their results rearranged.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Obstacle;
use super::cells::Cells;
use super::execution::{Attempt, Executor, Frame};
use super::generators::Rearrangement;
use super::terms::{Bounds, Op, Term, Terms};
use crate::base::value::Value;
use crate::lang::typing::rules::Move;

/// What a relabelling makes of a value that is outside the cell's type. A move that gives one is not available.
const OUTSIDE: i64 = i64::MIN;

/// All that the rules say of one state.
pub struct Behaviour {
    is_goal: Term,
    /// What a position of a game is worth if it has no moves.
    ending: Term,
    moves: Vec<Transition>,
    /// The operations that may fail to evaluate.
    failures: FxHashSet<Term>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Transition {
    is_available: Term,
    cost: Term,
    /// The cells of the state that it leads to.
    result: Vec<Term>,
}

impl Behaviour {
    /// Runs the goal and every move on the state that has these cells.
    pub fn of(executor: &mut Executor, cells: &Cells, state: &[Term]) -> Attempt<Self> {
        let (rules, variables) = (&executor.instance.case.rules, cells.assemble(executor, state));
        executor.terms.failures.clear();
        executor.frame = Frame::new(variables.clone(), 0);
        let is_goal = rules.goal.as_ref().map_or(Ok(Term::FALSE), |goal| executor.run(goal, Vec::new()))?;
        let ending = rules.valued.as_ref().and_then(|valued| valued.ending_value.as_ref());
        let ending = ending.map_or(Ok(Term::FALSE), |value| executor.run(value, Vec::new()))?;
        let mut moves = Vec::new();
        for rule in &rules.moves {
            executor.frame = Frame::new(variables.clone(), rule.locals);
            executor.each_combination(&rule.loops, Term::TRUE, &mut |executor, exists| {
                let transition = Transition::of(executor, cells, state, rule, exists)?;
                moves.extend(transition);
                Ok(())
            })?;
        }
        Ok(Self { is_goal, ending, moves, failures: std::mem::take(&mut executor.terms.failures) })
    }

    /// Requires the rearranged unknown state to behave as the unknown state does, whose behaviour this is.
    pub fn require_kept_by(
        &self,
        executor: &mut Executor,
        cells: &Cells,
        map: &Rearrangement,
    ) -> Attempt<()> {
        let image = Self::of(executor, cells, &map.image)?;
        if (image.is_goal, image.ending) != (self.is_goal, self.ending) {
            return Err(Obstacle::Goal.into());
        }
        let terms = &mut executor.terms;
        let expected = self.moves.iter().map(|transition| {
            let result = map.sources.iter().map(|source| match &source.relabelling {
                None => transition.result[source.cell],
                Some(labels) => relabel(terms, transition.result[source.cell], labels),
            });
            Transition { result: result.collect(), ..*transition }
        });
        let expected = expected.sorted().collect_vec();

        // The two sides may differ where a result is outside its type, so both get the same value there.
        let mut found = image.moves;
        for (place, source) in map.sources.iter().enumerate() {
            if let Some(labels) = &source.relabelling {
                let same = labels.values().map(|&value| (value, value)).collect();
                found
                    .iter_mut()
                    .for_each(|found| found.result[place] = relabel(terms, found.result[place], &same));
            }
        }
        found.sort();
        executor.spend(1)?;
        if found == expected && image.failures == self.failures {
            Ok(())
        } else {
            Err(Obstacle::Moves.into())
        }
    }
}

impl Transition {
    /// One move, whose `for` names are bound, from the state with the cells `before`. `None` if it is never available.
    fn of(
        executor: &mut Executor,
        cells: &Cells,
        before: &[Term],
        rule: &Move,
        exists: Term,
    ) -> Attempt<Option<Self>> {
        let when = rule.when.as_ref().map_or(Ok(Term::TRUE), |when| executor.value(when))?;
        if executor.terms.all(&[exists, when]) == Term::FALSE {
            return Ok(None);
        }
        let outer = executor.frame.clone();
        executor.statements(&rule.statements)?;
        let mut transition = None;
        if executor.frame.required != Term::FALSE {
            let result = cells.read(executor);
            let mut conditions =
                vec![exists, when, executor.frame.required, cells.fit(executor, before, &result)];
            for (_, condition) in &executor.instance.case.rules.always {
                conditions.push(executor.run(condition, Vec::new())?);
            }
            executor.frame.state.clone_from(&outer.state);
            let cost = rule.cost.as_ref().map_or(Ok(Term::ONE), |cost| executor.value(cost))?;
            transition = Some(Self { is_available: executor.terms.all(&conditions), cost, result });
        }
        executor.frame = outer;
        executor.spend(before.len() / 4)?;
        Ok(transition.filter(|transition| transition.is_available != Term::FALSE))
    }
}

fn relabel(terms: &mut Terms, value: Term, labels: &BTreeMap<i64, i64>) -> Term {
    if let Some(&[condition, then, otherwise]) = terms.operands_of(Op::If, value) {
        let [then, otherwise] = [then, otherwise].map(|branch| relabel(terms, branch, labels));
        return terms.select(condition, then, otherwise);
    }
    let look_up = |_: &mut Terms, n: &[Value]| Some(Value::Int(*labels.get(&n[0].int()).unwrap_or(&OUTSIDE)));
    // A new unknown equals no other term, so the proof fails.
    terms.tabulate(&[value], look_up).unwrap_or_else(|| terms.unknown(Bounds::unknown()))
}
