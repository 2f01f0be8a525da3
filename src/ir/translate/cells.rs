//! The moves and the goal over a state that is not packed: each cell is an unknown of its own.
//!
//! An index that depends on the state is then a chain of choices, where machine code has shifts. That is slower to
//! run, but it shows which cells decide what.

use smallvec::SmallVec;

use super::{Effort, Output, Sym, Translator, Try, finished};
use crate::base::diagnostic::Span;
use crate::base::limits::Run;
use crate::ir::{Graph, Id, Instruction, Interval};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Body, Verdict};

pub struct Cellwise {
    pub graph: Graph,
    /// The code of each cell, which is a constant if its type has one value. A small tuple in a `distinct` array is one
    /// cell.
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
    /// The moves do not test that an array of tuples is `distinct` either, and each part of a tuple is always a cell.
    Distinct,
    /// Each result of `distances` on a grid is an unknown that is no cell.
    Floods,
}

/// The rules cell by cell, unless that takes more than the effort allowed. Every code must fit an `i64`.
pub fn cellwise(instance: &Instance, effort: Effort, omit: Omit) -> Run<Option<Cellwise>> {
    let valued = instance.case.rules.valued.as_ref().filter(|_| omit == Omit::Endings);
    let mut translator = Translator::new(instance, effort);
    translator.omit = omit;
    finished(translator.cellwise(valued.map_or(&[], |valued| &valued.endings)))
}

impl Translator<'_> {
    fn cellwise(mut self, endings: &[(Body, Verdict)]) -> Try<Cellwise> {
        self.skipped_loops = endings.len().min(1);
        let (rules, mut cells) = (&self.instance.case.rules, Vec::new());
        (self.output, self.is_for_reasoning) = (Output::Cells, true);
        for (variable, field) in self.instance.layout.fields.iter().enumerate() {
            self.state[variable] = self.unpacked(variable, &field.shape, cells.len(), &mut cells);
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

    /// An array of new unknowns, whose codes are added to `cells`. The variable's codes begin there at `first`.
    fn unpacked(&mut self, variable: usize, shape: &[usize], first: usize, cells: &mut Vec<Id>) -> Sym {
        let field = self.field(variable);
        if let ([_], Some(sizes)) = (shape, self.joined_sizes(variable)) {
            let count: u64 = sizes.iter().product();
            let whole = self.graph.unknown(Interval::new(0, count as i64 - 1));
            cells.push(whole);
            let part = |part: usize| {
                let table = self
                    .graph
                    .add_table((0..count).map(|whole| field.parts_of(whole)[part] as i64).collect());
                let code = self.graph.lookup(table, whole);
                Sym::Int(self.decode(variable, code))
            };
            let parts = (0..sizes.len()).map(part).collect();
            return self.array(parts);
        }
        if let [len, inner @ ..] = shape {
            let items = (0..*len).map(|_| self.unpacked(variable, inner, first, cells)).collect();
            return self.array(items);
        }
        let (low, high) = field.codes[(cells.len() - first) % field.codes.len()];
        let code = self.graph.unknown(Interval::new(low as i64, high as i64));
        cells.push(code);
        let value = self.decode(variable, code);
        self.cell(variable, value)
    }

    fn joined_sizes(&self, variable: usize) -> Option<SmallVec<[u64; 4]>> {
        self.field(variable).joined_sizes().filter(|_| self.omit != Omit::Distinct)
    }

    /// The codes of the current state, which was `before`. `insist` is handed each condition for them to be within
    /// their types.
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
            if let Some(sizes) = self.joined_sizes(variable) {
                for tuple in codes.split_off(codes.len() - new.len()).chunks(parts) {
                    let mut whole = Id::ZERO;
                    for ((&code, &size), &(low, _)) in tuple.iter().zip(&sizes).zip(&field.codes) {
                        whole = self.graph.sum([(whole, size as i64), (code, 1)], -(low as i64));
                    }
                    codes.push(whole);
                }
            } else if field.distinct && parts > 1 && self.omit != Omit::Distinct {
                let are_distinct = self.pairs_differ(&new, &old, parts)?;
                insist(self, are_distinct)?;
            }
        }
        Ok(codes)
    }
}
