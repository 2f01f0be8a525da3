//! The rules as formulas in the cells of a state: for each move, its conditions and the new code of each cell.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::meter::{Obstacle, Try, require};
use crate::base::limits::with_stack;
use crate::ir::{self, Effort, Graph, Id, Instruction, Omit};
use crate::lang::instance::Instance;
use crate::search::Work;

const MAX_CELLS: usize = 4096;
const MAX_MOVES: usize = 4096;
/// The most cells that a formula is known to read. One that reads more is *wide*.
const MAX_SUPPORT: usize = 8;
/// The portfolio's work that takes about as long as one unit of translation.
const WORK_PER_TRANSLATION_STEP: Work = 4;

pub struct Formulas {
    pub graph: Graph,
    /// The node for the code of each cell. It is a constant for a cell whose type has one value.
    pub cells: Vec<Id>,
    /// Every move that may be available in some state, in move order.
    pub moves: Vec<MoveFormulas>,
    pub goal: Id,
    /// Conditions under which a move, or the goal, may fail to evaluate.
    pub failures: Vec<Id>,
    /// For each node, the cells that it reads, unless it is wide.
    supports: Vec<Option<SmallVec<[usize; 2]>>>,
}

pub struct MoveFormulas {
    /// The move is available where all of these hold, and its result keeps every `distinct` array distinct.
    pub conditions: Vec<Id>,
    pub cells: Vec<Id>,
    pub cost: Id,
}

impl Formulas {
    pub fn of(instance: &Instance, work: Work) -> Try<Self> {
        let fields = &instance.layout.fields;
        require(fields.iter().map(|field| field.len).sum::<usize>() <= MAX_CELLS, Obstacle::TooLarge)?;
        require(fields.iter().all(|field| !field.has_lists() && field.width < 63), Obstacle::NoFormulas)?;
        let effort = Effort { work: (work / WORK_PER_TRANSLATION_STEP) as usize, unrolled_moves: MAX_MOVES };
        let rules = ir::cellwise(instance, effort, Omit::Distinct)?.ok_or(Obstacle::Effort)?;
        require(rules.gaps.is_empty(), Obstacle::NoFormulas)?;

        let (mut moves, mut goals, mut failures) = Default::default();
        for instructions in &rules.moves {
            flatten(instructions, Vec::new(), &mut moves, &mut failures)?;
        }
        flatten(&rules.goal, Vec::new(), &mut goals, &mut failures)?;
        let goal = goals.first().map_or(Id::FALSE, |answer| answer.cells[0]);
        let supports = supports(&rules.graph, &rules.cells);
        Ok(Self { graph: rules.graph, cells: rules.cells, moves, goal, failures, supports })
    }

    /// The cells that a formula reads, in order, unless it is wide.
    pub fn support(&self, formula: Id) -> Option<&[usize]> {
        self.supports[formula.index()].as_deref()
    }

    /// The cells whose types have more than one value.
    pub fn variable_cells(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&cell| self.graph.known(self.cells[cell]).is_none())
    }

    /// The cost of each move, if all are fixed and above 0.
    pub fn costs(&self) -> Option<Vec<i64>> {
        self.moves.iter().map(|one| self.graph.known(one.cost).filter(|&cost| cost > 0)).collect()
    }
}

/// Adds the moves that some instructions emit to `moves`, given the conditions that have been required before them.
fn flatten(
    instructions: &[Instruction],
    mut conditions: Vec<Id>,
    moves: &mut Vec<MoveFormulas>,
    failures: &mut Vec<Id>,
) -> Try<()> {
    for instruction in instructions {
        match instruction {
            Instruction::Require(condition) => conditions.push(*condition),
            Instruction::GiveUp(condition) => failures.push(*condition),
            Instruction::Emit(cells, cost) => {
                moves.push(MoveFormulas { conditions: conditions.clone(), cells: cells.clone(), cost: *cost })
            }
            Instruction::Block(body) => with_stack(|| flatten(body, conditions.clone(), moves, failures))?,
            _ => return Err(Obstacle::NoFormulas.into()),
        }
    }
    Ok(())
}

fn supports(graph: &Graph, cells: &[Id]) -> Vec<Option<SmallVec<[usize; 2]>>> {
    let cell_of: FxHashMap<_, _> = cells.iter().copied().zip(0..).collect();
    let mut supports: Vec<Option<SmallVec<[usize; 2]>>> = Vec::with_capacity(graph.len());
    for id in graph.ids() {
        let gather = || {
            let mut all = SmallVec::<[usize; 2]>::new();
            for operand in graph.op(id).operands() {
                all.extend_from_slice(supports[operand.index()].as_ref()?);
            }
            all.sort_unstable();
            all.dedup();
            (all.len() <= MAX_SUPPORT).then_some(all)
        };
        let is_opaque = graph.op(id).is_opaque();
        supports.push(if is_opaque { cell_of.get(&id).map(|&cell| smallvec![cell]) } else { gather() });
    }
    supports
}

/// Computes formulas that are not wide, from the codes that have been given to their cells.
pub struct Calculator<'f> {
    formulas: &'f Formulas,
    /// The latest value of each node.
    values: Vec<i64>,
    /// For each formula that has been asked for, the nodes to compute, operands first.
    plans: FxHashMap<Id, Vec<Id>>,
}

impl<'f> Calculator<'f> {
    pub fn new(formulas: &'f Formulas) -> Self {
        Self { formulas, values: vec![0; formulas.graph.len()], plans: FxHashMap::default() }
    }

    pub fn set(&mut self, cells: &[usize], codes: &[i64]) {
        for (&cell, &code) in cells.iter().zip(codes) {
            self.values[self.formulas.cells[cell].index()] = code;
        }
    }

    pub fn value(&mut self, formula: Id) -> i64 {
        let graph = &self.formulas.graph;
        let is_cell = |id| graph.op(id).is_opaque();
        if !is_cell(formula) {
            for &id in
                self.plans.entry(formula).or_insert_with(|| graph.reachable(&[formula], is_cell)).iter()
            {
                let operands = graph.op(id).operands();
                self.values[id.index()] = graph.apply(graph.op(id), |at| self.values[operands[at].index()]);
            }
        }
        self.values[formula.index()]
    }
}
