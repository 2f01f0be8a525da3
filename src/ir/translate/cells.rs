//! The moves and the goal over a state that is not packed: each cell is an unknown of its own.
//!
//! An index that depends on the state is then a chain of choices, where machine code has shifts. That is slower to
//! run, but it shows which cells decide what.

use super::{Effort, Output, Sym, Translator, Try, finished};
use crate::base::diagnostic::Span;
use crate::base::limits::Run;
use crate::ir::{Graph, Id, Instruction, Interval};
use crate::lang::instance::Instance;

pub struct Cellwise {
    pub graph: Graph,
    /// The code of each cell.
    pub cells: Vec<Id>,
    /// For each `[[move]]`, instructions that emit the codes of all cells. They do not test that an array of plain
    /// cells is `distinct`.
    pub moves: Vec<Vec<Instruction>>,
    pub goal: Vec<Instruction>,
    /// The places that could not be translated.
    pub gaps: Vec<Span>,
}

/// The rules cell by cell, unless that takes more than the effort allowed. Every code must fit an `i64`.
pub fn cellwise(instance: &Instance, effort: Effort) -> Run<Option<Cellwise>> {
    finished(Translator::new(instance, effort).cellwise())
}

impl Translator<'_> {
    fn cellwise(mut self) -> Try<Cellwise> {
        let (rules, mut cells) = (&self.instance.case.rules, Vec::new());
        (self.output, self.is_for_reasoning) = (Output::Cells, true);
        for (variable, field) in self.instance.layout.fields.iter().enumerate() {
            self.state[variable] = self.unpacked(variable, &field.shape, &mut cells);
        }
        let moves = (0..rules.moves.len()).map(|rule| self.block(|translator| translator.moves_of(rule)));
        let moves = moves.collect::<Try<_>>()?;
        let goal = self.block(|translator| translator.answer(&rules.goal))?;
        Ok(Cellwise { graph: self.graph, cells, moves, goal, gaps: self.gaps })
    }

    /// An array of new unknowns, whose codes are added to `cells`.
    fn unpacked(&mut self, variable: usize, shape: &[usize], cells: &mut Vec<Id>) -> Sym {
        if let [len, inner @ ..] = shape {
            let items = (0..*len).map(|_| self.unpacked(variable, inner, cells)).collect();
            return self.array(items);
        }
        let first: usize = self.instance.layout.fields[..variable].iter().map(|field| field.len).sum();
        let codes = &self.field(variable).codes;
        let (low, high) = codes[(cells.len() - first) % codes.len()];
        let code = self.graph.unknown(Interval::new(low as i64, high as i64));
        cells.push(code);
        let value = self.decode(variable, code);
        self.cell(variable, value)
    }

    /// The codes of the current state, which was `before`. The move is refused unless they are within their bounds.
    pub fn successor_cells(&mut self, before: &[Sym]) -> Try<Vec<Id>> {
        let mut codes = Vec::new();
        for (variable, (now, was)) in self.state.clone().iter().zip(before).enumerate() {
            let (new, old) = (self.cells_of(variable, now)?, self.cells_of(variable, was)?);
            let (field, parts) = (self.field(variable), self.field(variable).codes.len());
            for (cell, &value) in new.iter().enumerate() {
                let (code, fits) = self.encode(variable, cell % parts, value);
                self.require(fits)?;
                codes.push(code);
            }
            if field.distinct && parts > 1 {
                let are_distinct = self.pairs_differ(&new, &old, parts)?;
                self.require(are_distinct)?;
            }
        }
        Ok(codes)
    }
}
