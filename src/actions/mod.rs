//! The moves and the goal, cell by cell: the form in which a puzzle can be run backward, or with parts left out.
//!
//! An *action* is one case of a move. Its guard allows each cell a set of codes, and each cell that it writes becomes
//! a constant or a table of one old cell. This is the form of PSVN (Hernádvölgyi and Holte, 1999) and of SAS+
//! planning. It is found by splitting each move on the few cells that steer it, and it is exact in every state inside
//! the types, reachable or not.

mod cells;
mod cube;
mod grading;
mod inversion;
mod partial;
mod placement;
mod print;
mod split;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::base::attempts::Retry;
use crate::base::diagnostic::shorten;
use crate::base::limits::{Run, with_stack};
use crate::ir::{self, Binary, Cellwise, Effort, Graph, Id, Instruction, Omit, Op};
use crate::lang::instance::Instance;
pub use cells::{cells_of, packed};
pub use cube::{Codes, Cube};
pub use grading::Measure;
use inversion::{invert_cells, transposed};
pub use placement::{MAX_PLACES, Placement};
use split::Splitter;

const MAX_CELLS: usize = 1024;
/// The most actions in a puzzle, and the most cubes in its goal.
const MAX_CASES: usize = 1 << 14;
/// The splitter's steps that take about as long as one unit of translation.
const STEPS_PER_WORK: usize = 16;

/// Which move an action is a case of. No two actions of one move apply in the same state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoveId {
    /// Which `[[move]]`.
    pub rule: usize,
    /// Which of the moves that its `for` can make.
    pub combination: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Set(u8),
    /// The entry of a table at the old code of a cell. Only the entries that the guard allows mean anything.
    Map {
        source: usize,
        table: Vec<u8>,
    },
}

#[derive(Clone, Debug)]
pub struct Action {
    pub id: MoveId,
    pub cost: i64,
    pub guard: Cube,
    /// The cells that may change, in order.
    pub effects: Vec<(usize, Effect)>,
}

/// A puzzle's moves. In a state that is in no failure, the available moves are, in order, the actions whose guard
/// holds and whose result has no repeat in a `distinct` array.
pub struct Actions {
    pub actions: Vec<Action>,
    /// The states in which some move fails to evaluate.
    pub failures: Vec<Cube>,
    /// All that the bounds of the types allow.
    pub bounds: Cube,
    /// The cells of each `distinct` array of plain cells.
    pub distinct: Vec<Range<usize>>,
    /// The cells of the permutation that is [inverted](Self::inverted) in these actions, if any is.
    inverted: Option<Range<usize>>,
    rules: Arc<Cellwise>,
}

#[derive(Default)]
pub struct Goal {
    /// The goal states, in cubes that do not overlap.
    pub cubes: Vec<Cube>,
    /// The states in which the goal fails to evaluate.
    pub failures: Vec<Cube>,
}

/// Why the moves or the goal have not been put as cubes.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    TooManyCells,
    /// The variable with this name has too many values.
    Wide(String),
    /// The variable with this name has lists.
    List(String),
    /// This expression cannot be translated.
    Gap(String),
    TooManyCases,
    /// More work might do it.
    Effort,
}

impl Retry for Obstacle {
    fn is_lack_of_work(&self) -> bool {
        matches!(self, Self::Effort)
    }
}

/// Why a derivation did not finish.
type Unfinished = crate::base::limits::Unfinished<Obstacle>;

impl From<Obstacle> for Unfinished {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

/// Splits cells in their declared order, and else in the reverse: a search through an array, as for the top disc, has
/// few cases only if it is split from the end where it begins.
fn in_either_order<T>(
    steps: usize,
    split: impl Fn(usize, bool) -> Result<T, Unfinished>,
) -> Run<Result<T, Obstacle>> {
    // The wrong order can take all the steps that it is given, so both have a short try first.
    let mut result = Err(Obstacle::Effort.into());
    for (steps, is_reversed) in [steps / 16, steps].into_iter().cartesian_product([false, true]) {
        if let Err(Unfinished::Obstacle(_)) = result {
            result = split(steps, is_reversed);
        }
    }
    match result {
        Ok(found) => Ok(Ok(found)),
        Err(Unfinished::Obstacle(obstacle)) => Ok(Err(obstacle)),
        Err(Unfinished::Halt(halt)) => Err(halt),
    }
}

impl Action {
    pub fn effect_on(&self, cell: usize) -> Option<&Effect> {
        self.effects.binary_search_by_key(&cell, |(written, _)| *written).ok().map(|at| &self.effects[at].1)
    }

    pub fn apply(&self, before: &[u8]) -> Vec<u8> {
        let mut after = before.to_vec();
        for (cell, effect) in &self.effects {
            after[*cell] = match effect {
                Effect::Set(code) => *code,
                Effect::Map { source, table } => table[usize::from(before[*source])],
            };
        }
        after
    }
}

impl Actions {
    /// The actions, if they can be found in about so many `steps` of a few nanoseconds.
    pub fn derive(instance: &Instance, steps: usize) -> Run<Result<Self, Obstacle>> {
        Self::derive_with(instance, steps, Omit::Nothing, usize::MAX)
    }

    /// The actions of a freer puzzle, in which each `when` and `require` has only its simplest few conditions. It has
    /// all the moves of the real one, and is much sooner put as actions.
    pub fn relaxed(instance: &Instance, steps: usize, conditions: usize) -> Run<Result<Self, Obstacle>> {
        Self::derive_with(instance, steps, Omit::Nothing, conditions)
    }

    /// The actions of a freer puzzle, which lacks the conditions that look at a result of `distances`.
    pub fn without_floods(instance: &Instance, steps: usize) -> Run<Result<Self, Obstacle>> {
        Self::derive_with(instance, steps, Omit::Floods, usize::MAX)
    }

    fn derive_with(
        instance: &Instance,
        steps: usize,
        omit: Omit,
        conditions: usize,
    ) -> Run<Result<Self, Obstacle>> {
        let (bounds, distinct) = match types_of(instance) {
            Ok(types) => types,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let effort = Effort { work: steps / STEPS_PER_WORK, unrolled_moves: MAX_CASES };
        let Some(mut rules) = ir::cellwise(instance, effort, omit)? else {
            return Ok(Err(Obstacle::Effort));
        };
        if let Some(&gap) = rules.gaps.first() {
            return Ok(Err(Obstacle::Gap(shorten(&instance.case.rules.quote(gap), 60).to_string())));
        }
        if conditions < usize::MAX || omit == Omit::Floods {
            let is_opaque = opaque_nodes(&rules);
            let is_opaque = |id: Id| is_opaque.contains(id.index());
            rules
                .moves
                .iter_mut()
                .for_each(|instructions| relax(&mut rules.graph, instructions, conditions, &is_opaque));
            let mut is_needed = false;
            let instructions = rules.moves.iter_mut().flatten().chain(&mut rules.goal);
            instructions.for_each(|instruction| instruction.each_node(&mut |id| is_needed |= is_opaque(*id)));
            if is_needed {
                return Ok(Err(Obstacle::Gap("distances".into())));
            }
        }
        let blank = Self {
            actions: Vec::new(),
            failures: Vec::new(),
            bounds,
            distinct,
            inverted: None,
            rules: rules.into(),
        };
        let moves = in_either_order(steps, |steps, is_reversed| {
            Splitter::new(&blank, instance.limits(), steps, is_reversed, &|_| true).moves()
        })?;
        Ok(moves.map(|(actions, failures)| Self { actions, failures, ..blank }))
    }

    /// The goal, among the states that `narrow` lets through. That takes out of a cube any codes that it has no
    /// interest in, and says whether anything of interest may be left.
    pub fn goal(
        &self,
        instance: &Instance,
        steps: usize,
        narrow: &dyn Fn(&mut Cube) -> bool,
    ) -> Run<Result<Goal, Obstacle>> {
        let turned = |cube: &Cube| {
            self.inverted.as_ref().map_or_else(|| cube.clone(), |cells| transposed(cube, cells))
        };
        let narrow_inverted = |cube: &mut Cube| {
            let mut inverted = turned(cube);
            let is_left = narrow(&mut inverted);
            *cube = turned(&inverted);
            is_left
        };
        let narrow = if self.inverted.is_some() { &narrow_inverted } else { narrow };
        let goal = in_either_order(steps, |steps, is_reversed| {
            Splitter::new(self, instance.limits(), steps, is_reversed, narrow).goal()
        })?;
        let all_turned = |cubes: Vec<Cube>| cubes.iter().map(turned).collect();
        Ok(goal.map(|goal| Goal { cubes: all_turned(goal.cubes), failures: all_turned(goal.failures) }))
    }

    /// The cells of a packed state, as these actions have them.
    pub fn cells_of(&self, instance: &Instance, state: &[u64]) -> Vec<u8> {
        let mut cells = cells_of(instance, state);
        self.inverted.iter().for_each(|range| invert_cells(&mut cells, range));
        cells
    }

    /// The reverse of [`Self::cells_of`].
    pub fn packed(&self, instance: &Instance, cells: &[u8]) -> SmallVec<[u64; 4]> {
        let mut cells = SmallVec::<[u8; 64]>::from_slice(cells);
        self.inverted.iter().for_each(|range| invert_cells(&mut cells, range));
        packed(instance, &cells)
    }
}

/// The nodes that depend on some unknown other than a cell.
fn opaque_nodes(rules: &Cellwise) -> FixedBitSet {
    let (graph, mut opaque) = (&rules.graph, FixedBitSet::with_capacity(rules.graph.len()));
    for id in graph.ids() {
        let is_opaque = match graph.op(id) {
            Op::Unknown(_) => !rules.cells.contains(&id),
            op => op.operands().iter().any(|operand| opaque[operand.index()]),
        };
        opaque.set(id.index(), is_opaque);
    }
    opaque
}

/// Keeps only so many conjuncts of each condition: those with the fewest operations, among those that are not opaque.
fn relax(graph: &mut Graph, instructions: &mut [Instruction], most: usize, is_opaque: &dyn Fn(Id) -> bool) {
    for instruction in instructions {
        match instruction {
            Instruction::Block(body) => with_stack(|| relax(graph, body, most, is_opaque)),
            Instruction::Require(condition) => {
                let is_conjunction = |id| matches!(*graph.op(id), Op::Binary(Binary::And, a, b) if graph.is_bool(a) && graph.is_bool(b));
                let inner = graph.reachable(&[*condition], |id| !is_conjunction(id));
                let conjuncts = inner
                    .iter()
                    .flat_map(|&id| graph.op(id).operands())
                    .chain([*condition])
                    .filter(|&id| !is_conjunction(id) && !is_opaque(id));
                let simplest = conjuncts
                    .unique()
                    .sorted_by_cached_key(|&id| graph.reachable(&[id], |_| false).len())
                    .take(most);
                *condition = graph.all(simplest.collect_vec());
            }
            _ => {}
        }
    }
}

/// The codes that each cell may have, and the cells of each `distinct` array of plain cells.
fn types_of(instance: &Instance) -> Result<(Cube, Vec<Range<usize>>), Obstacle> {
    let (mut bounds, mut distinct) = (Vec::new(), Vec::new());
    for (field, variable) in instance.layout.fields.iter().zip(&instance.case.rules.variables) {
        if bounds.len() + field.len > MAX_CELLS {
            return Err(Obstacle::TooManyCells);
        }
        if field.has_lists() {
            return Err(Obstacle::List(variable.name.clone()));
        }
        if let Some(sizes) = field.joined_sizes() {
            let (cells, codes) =
                (cells::cells_in(field), (0..sizes.iter().product()).map(|code: u64| code as u8));
            distinct.push(bounds.len()..bounds.len() + cells);
            bounds.resize(bounds.len() + cells, codes.collect());
            continue;
        }
        if field.distinct && field.codes.len() == 1 {
            distinct.push(bounds.len()..bounds.len() + field.len);
        }
        for &(low, high) in field.codes.iter().cycle().take(field.len) {
            let high = u8::try_from(high).map_err(|_| Obstacle::Wide(variable.name.clone()))?;
            bounds.push((low as u8..=high).collect());
        }
    }
    Ok((Cube(bounds), distinct))
}

/// The plain meaning of actions, which tests hold to the evaluator.
#[cfg(test)]
impl Actions {
    fn is_distinct(&self, state: &[u8]) -> bool {
        self.distinct.iter().all(|cells| state[cells.clone()].iter().all_unique())
    }

    pub fn successors(&self, state: &[u8]) -> impl Iterator<Item = (&Action, Vec<u8>)> {
        let applicable = self.actions.iter().filter(|action| action.guard.contains(state));
        applicable.map(|action| (action, action.apply(state))).filter(|(_, after)| self.is_distinct(after))
    }
}
