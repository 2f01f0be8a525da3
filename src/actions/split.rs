//! Splits the states into cubes, until in each the rules come to constants and tables of one cell.

use itertools::Itertools;

use super::partial::{Branch, Evaluator, Partial, Pivot};
use super::{Action, Actions, Codes, Cube, Effect, Goal, MAX_CASES, MoveId, Obstacle, Unfinished};
use crate::base::limits::{Limits, with_stack};
use crate::ir::{Id, Instruction};

/// A cell that has been split this often is being gone through code by code, so the rest are parted at once.
const PATIENCE: u8 = 3;

type Try<T> = Result<T, Unfinished>;

pub struct Splitter<'a> {
    types: &'a Actions,
    limits: &'a Limits,
    max_steps: usize,
    narrow: &'a dyn Fn(&mut Cube) -> bool,
    evaluator: Evaluator<'a>,
    actions: Vec<Action>,
    failures: Vec<Cube>,
}

impl<'a> Splitter<'a> {
    pub fn new(
        types: &'a Actions,
        limits: &'a Limits,
        max_steps: usize,
        is_reversed: bool,
        narrow: &'a dyn Fn(&mut Cube) -> bool,
    ) -> Self {
        let evaluator = Evaluator::new(&types.rules, is_reversed);
        Self { types, limits, max_steps, narrow, evaluator, actions: Vec::new(), failures: Vec::new() }
    }

    /// The actions, and the states in which a move fails.
    pub fn moves(mut self) -> Try<(Vec<Action>, Vec<Cube>)> {
        let Some(root) = self.root() else { return Ok((Vec::new(), Vec::new())) };
        for (rule, instructions) in self.types.rules.moves.iter().enumerate() {
            self.run(instructions, MoveId { rule, combination: 0 }, &root)?;
        }
        self.actions.sort_by_key(|action| action.id);
        Ok((self.actions, self.failures))
    }

    pub fn goal(mut self) -> Try<Goal> {
        let mut cubes = Vec::new();
        for (instruction, root) in self.types.rules.goal.iter().cartesian_product(self.root()) {
            match instruction {
                Instruction::Emit(answer, _) => {
                    cubes.extend(self.satisfy(answer[0], root, true)?.into_iter().map(|branch| branch.cube));
                }
                Instruction::GiveUp(condition) => _ = self.fail_where(*condition, root)?,
                _ => unreachable!("a goal has no `require` and no moves"),
            }
        }
        Ok(Goal { cubes, failures: self.failures })
    }

    fn root(&self) -> Option<Branch> {
        let cube = self.types.bounds.clone();
        self.narrowed(Branch { splits: vec![0; cube.len()], cube })
    }

    /// Follows instructions through the states of a branch. The first move that they emit is `id`.
    fn run(&mut self, instructions: &[Instruction], mut id: MoveId, branch: &Branch) -> Try<()> {
        let mut branches = vec![branch.clone()];
        for instruction in instructions {
            match instruction {
                Instruction::Require(condition) => {
                    let passing = branches.into_iter().map(|branch| self.satisfy(*condition, branch, false));
                    branches = passing.flatten_ok().try_collect()?;
                    self.check_count(branches.len())?;
                }
                Instruction::GiveUp(condition) => {
                    branches = branches
                        .into_iter()
                        .map(|branch| self.fail_where(*condition, branch))
                        .flatten_ok()
                        .try_collect()?;
                }
                Instruction::Emit(cells, cost) => {
                    branches.iter().try_for_each(|branch| self.emit(cells, *cost, id, branch.clone()))?;
                }
                Instruction::Block(body) => {
                    branches.iter().try_for_each(|branch| with_stack(|| self.run(body, id, branch)))?
                }
                Instruction::Loop { .. } => return Err(Obstacle::TooManyCases.into()),
                Instruction::Count(..) | Instruction::While { .. } | Instruction::Compute(_) => {
                    unreachable!("these are only in code that is run")
                }
            }
            id.combination += moves_in(instruction);
        }
        Ok(())
    }

    /// Records the failures in a branch. It is given back whole, so as not to be split for nothing, unless all fails.
    fn fail_where(&mut self, condition: Id, branch: Branch) -> Try<Option<Branch>> {
        let mut failing = Vec::new();
        let is_whole = self.gather(condition, branch.clone(), false, &mut failing)?;
        self.failures.extend(failing.into_iter().map(|branch| branch.cube));
        self.check_count(self.failures.len()).map(|()| (!is_whole).then_some(branch))
    }

    /// The parts of a branch where a condition holds.
    fn satisfy(&mut self, condition: Id, branch: Branch, shaves: bool) -> Try<Vec<Branch>> {
        let mut found = Vec::new();
        self.gather(condition, branch, shaves, &mut found)?;
        Ok(found)
    }

    /// Adds those parts to `found`, and says whether they are the whole branch. A split that turns out to have made no
    /// difference is undone.
    fn gather(
        &mut self,
        condition: Id,
        mut branch: Branch,
        shaves: bool,
        found: &mut Vec<Branch>,
    ) -> Try<bool> {
        self.enter(&branch)?;
        self.check_count(found.len())?;
        let parts = match self.evaluator.value(condition) {
            Partial::Constant(0) => return Ok(false),
            Partial::Constant(_) => Vec::new(),
            Partial::Table(table, _) => {
                branch.cube[table.cell].retain(|code| table.entries[usize::from(code)] != 0);
                found.extend(self.narrowed(branch));
                return Ok(false);
            }
            Partial::Mixed(pivot, _) => self.split(&branch, &pivot),
        };
        if shaves && parts.len() > 2 && self.shave(condition, &mut branch)? {
            if let Some(rest) = self.narrowed(branch) {
                with_stack(|| self.gather(condition, rest, shaves, found))?;
            }
            return Ok(false);
        }
        let (before, mut is_whole) = (found.len(), true);
        for part in parts {
            is_whole &= with_stack(|| self.gather(condition, part, shaves, found))?;
        }
        if is_whole {
            found.truncate(before);
            found.push(branch);
        }
        Ok(is_whole)
    }

    /// Takes from the ends of each cell's codes those with which a condition cannot hold, and says whether there were
    /// any. A chain such as `a < b < c` is thus solved without trying every rising sequence.
    fn shave(&mut self, condition: Id, branch: &mut Branch) -> Try<bool> {
        let before = branch.cube.clone();
        for (cell, from_top) in (0..before.len()).cartesian_product([false, true]) {
            while branch.cube[cell].len() > 1 {
                let codes = branch.cube[cell];
                let end = Codes::only(
                    if from_top { codes.iter().last() } else { codes.iter().next() }.unwrap_or(0),
                );
                branch.cube[cell] = end;
                self.enter(branch)?;
                let is_refuted = matches!(self.evaluator.value(condition), Partial::Constant(0));
                branch.cube[cell] = if is_refuted { codes - end } else { codes };
                if !is_refuted {
                    break;
                }
            }
        }
        Ok(branch.cube != before)
    }

    /// Makes the actions of a move that is available throughout a branch.
    fn emit(&mut self, cells: &[Id], cost: Id, id: MoveId, branch: Branch) -> Try<()> {
        let mut pending = vec![branch];
        while let Some(branch) = pending.pop() {
            self.enter(&branch)?;
            match self.action(cells, cost, id, &branch.cube) {
                Ok(action) => self.actions.push(action),
                Err(pivot) => pending.extend(self.split(&branch, &pivot).into_iter().rev()),
            }
            self.check_count(self.actions.len())?;
        }
        Ok(())
    }

    /// The one action that a move is in the current branch, or else what to split that by.
    fn action(&mut self, cells: &[Id], cost: Id, id: MoveId, guard: &Cube) -> Result<Action, Pivot> {
        let cost = self.evaluator.value(cost).constant()?;
        let mut effects = Vec::new();
        for (cell, &code) in
            cells.iter().enumerate().filter(|(cell, code)| self.types.rules.cells[*cell] != **code)
        {
            let effect = match self.evaluator.value(code) {
                Partial::Constant(code) => Effect::Set(code as u8),
                Partial::Table(table, _) => Effect::Map {
                    source: table.cell,
                    table: table.entries.iter().map(|&code| code as u8).collect(),
                },
                Partial::Mixed(pivot, _) => return Err(pivot),
            };
            let is_self_loop = guard[cell].iter().all(|old| match &effect {
                Effect::Set(new) => *new == old,
                Effect::Map { source, table } => *source == cell && table[usize::from(old)] == old,
            });
            effects.extend((!is_self_loop).then_some((cell, effect)));
        }
        Ok(Action { id, cost, guard: guard.clone(), effects })
    }

    /// The parts of a branch in each of which a pivot has one value.
    fn split(&self, branch: &Branch, Pivot { table, .. }: &Pivot) -> Vec<Branch> {
        let mut classes: Vec<(i64, Codes)> = Vec::new();
        for code in branch.cube[table.cell].iter() {
            let is_patient = branch.splits[table.cell] < PATIENCE;
            let value = if is_patient { table.entries[usize::from(code)] } else { code.into() };
            match classes.iter_mut().find(|(other, _)| *other == value) {
                Some((_, codes)) => codes.insert(code),
                None => classes.push((value, Codes::only(code))),
            }
        }
        let part = |(_, codes)| {
            let mut part = branch.clone();
            part.cube[table.cell] = codes;
            part.splits[table.cell] += 1;
            self.narrowed(part)
        };
        classes.into_iter().filter_map(part).collect()
    }

    /// A branch without the codes that `distinct` or the caller rule out, unless nothing is left of it.
    fn narrowed(&self, mut branch: Branch) -> Option<Branch> {
        for cells in &self.types.distinct {
            let cells = &mut branch.cube[cells.clone()];
            let taken: Codes = cells.iter().filter_map(Codes::single).collect();
            let settled = cells.iter().filter(|codes| codes.len() == 1).count();
            cells.iter_mut().filter(|codes| codes.len() > 1).for_each(|codes| *codes = *codes - taken);
            let available = cells.iter().fold(Codes::default(), |all, &codes| all | codes);
            if taken.len() < settled || available.len() < cells.len() {
                return None;
            }
        }
        ((self.narrow)(&mut branch.cube) && !branch.cube.is_empty()).then_some(branch)
    }

    fn enter(&mut self, branch: &Branch) -> Try<()> {
        self.limits.poll().map_err(|limit| Unfinished::Halt(limit.into()))?;
        self.evaluator.enter(branch);
        if self.evaluator.steps > self.max_steps { Err(Obstacle::Effort.into()) } else { Ok(()) }
    }

    fn check_count(&self, cases: usize) -> Try<()> {
        if cases > MAX_CASES { Err(Obstacle::TooManyCases.into()) } else { Ok(()) }
    }
}

fn moves_in(instruction: &Instruction) -> usize {
    match instruction {
        Instruction::Emit(..) => 1,
        Instruction::Block(body) => body.iter().map(moves_in).sum(),
        _ => 0,
    }
}
