//! The moves and the goal over a state that is not packed: each cell is an unknown of its own.
//!
//! An index that depends on the state is then a chain of choices, where machine code has shifts. That is slower to
//! run, but it shows which cells decide what.

use super::{Effort, Output, Sym, Translator, Try, finished};
use crate::base::diagnostic::Span;
use crate::base::limits::Run;
use crate::ir::{Graph, Id, Instruction, Interval};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Body, Verdict};

pub struct Cellwise {
    pub graph: Graph,
    /// The code of each cell.
    pub cells: Vec<Id>,
    /// For each `[[move]]`, instructions that emit the codes of all cells. They do not test that an array of plain
    /// cells is `distinct`.
    pub moves: Vec<Vec<Instruction>>,
    pub goal: Vec<Instruction>,
    /// Each condition that ends a game, if the moves were translated without them.
    pub endings: Vec<Vec<Instruction>>,
    /// The places that could not be translated.
    pub gaps: Vec<Span>,
}

/// What the moves leave out, besides the test that an array of plain cells is `distinct`.
#[derive(Clone, Copy, PartialEq)]
pub enum Omit {
    Nothing,
    /// A game's moves are those that it would have if it never ended by a condition.
    Endings,
    /// The moves do not test that an array of tuples is `distinct` either.
    Distinct,
}

/// The rules cell by cell, unless that takes more than the effort allowed. Every code must fit an `i64`.
pub fn cellwise(instance: &Instance, effort: Effort, omit: Omit) -> Run<Option<Cellwise>> {
    let valued = instance.case.rules.valued.as_ref().filter(|_| omit == Omit::Endings);
    let mut translator = Translator::new(instance, effort);
    translator.tests_distinct = omit != Omit::Distinct;
    finished(translator.cellwise(valued.map_or(&[], |valued| &valued.endings)))
}

impl Translator<'_> {
    fn cellwise(mut self, endings: &[(Body, Verdict)]) -> Try<Cellwise> {
        self.skipped_loops = endings.len().min(1);
        let (rules, mut cells) = (&self.instance.case.rules, Vec::new());
        (self.output, self.is_for_reasoning) = (Output::Cells, true);
        for (variable, field) in self.instance.layout.fields.iter().enumerate() {
            self.state[variable] = self.unpacked(variable, &field.shape, &mut cells);
        }
        let moves = (0..rules.moves.len()).map(|rule| self.block(|translator| translator.moves_of(rule)));
        let moves = moves.collect::<Try<_>>()?;
        let goal = self.block(|translator| translator.answer(&rules.goal))?;
        let ending = |(body, _): &(Body, _)| {
            self.block(|translator| {
                translator
                    .run(body)
                    .map(|holds| translator.steps.push(Instruction::Emit(vec![holds], Id::ONE)))
            })
        };
        let endings = endings.iter().map(ending).collect::<Try<_>>()?;
        Ok(Cellwise { graph: self.graph, cells, moves, goal, endings, gaps: self.gaps })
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

    /// The codes of the current state, which was `before`. `insist` is handed each condition for them to be within their types.
    pub fn successor_cells(
        &mut self,
        before: &[Sym],
        insist: impl Fn(&mut Self, Id) -> Try<()>,
    ) -> Try<Vec<Id>> {
        let mut codes = Vec::new();
        for (variable, (now, was)) in self.state.clone().iter().zip(before).enumerate() {
            let (new, old) = (self.cells_of(variable, now)?, self.cells_of(variable, was)?);
            let (field, parts) = (self.field(variable), self.field(variable).codes.len());
            for (cell, &value) in new.iter().enumerate() {
                let (code, fits) = self.encode(variable, cell % parts, value);
                insist(self, fits)?;
                codes.push(code);
            }
            if field.distinct && parts > 1 && self.tests_distinct {
                let are_distinct = self.pairs_differ(&new, &old, parts)?;
                insist(self, are_distinct)?;
            }
        }
        Ok(codes)
    }
}
