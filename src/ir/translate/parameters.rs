//! Translation for a [`Family`] of cases, where whatever they differ in is read from parameters.
//!
//! It goes as for one case whose types hold the states of them all. Each case keeps its own packing, so where that
//! may be another, the code repacks the state's word as it comes in, and each successor's as it goes out.

use std::sync::Arc;

use super::{Effort, Sym, Translated, Translator, Try};
use crate::base::diagnostic::Span;
use crate::base::limits::{Limits, Run};
use crate::ir::family::{Family, Seen, Signature, Source};
use crate::ir::outline::Outline;
use crate::ir::{Binary, Function, Id, Interval};
use crate::lang::instance::Instance;

pub struct Parameters<'a> {
    family: &'a Family,
    signature: Signature,
    /// Empty if all the cases are packed as the family is.
    pieces: Vec<Piece>,
    /// The state in the family's packing, if there are pieces.
    repacked: Option<Id>,
}

/// Some bits of a state that are moved as one.
#[derive(Clone, Copy)]
struct Piece {
    /// Where they are in the family's packing.
    shift: u32,
    width: u32,
    /// Where they are in the case's.
    own_shift: Id,
    own_width: Id,
    /// How much greater the family's code is than the case's.
    raise: Id,
}

/// A function for all the cases that agree with the signature. There is none for a family with no case in it.
pub fn translate_family(
    family: &Family,
    limits: &Limits,
    function: Function,
    effort: Effort,
) -> Run<Option<(Translated, Signature)>> {
    let (Some(signature), case) = (family.signature(), family.blank_case()) else { return Ok(None) };
    let instance = Instance::without_starts(&case, limits)?;
    let parameters = Parameters { family, signature, pieces: Vec::new(), repacked: None };
    let mut translator = Translator::with_parameters(&instance, effort, Some(parameters));
    let translated = translator.function(function)?;
    Ok(translator.parameters.map(|parameters| (translated, parameters.signature)))
}

/// What differs between translating for one case and for a family.
impl Translator<'_> {
    pub fn input(&mut self, index: usize, span: Span) -> Try<Sym> {
        match self.parameters {
            None => Ok(self.constant(&self.instance.case.inputs[index])),
            Some(_) => self.source(Source::Input(index)).ok_or_else(|| self.gap(span)),
        }
    }

    pub fn definition(&mut self, index: usize, span: Span) -> Try<Sym> {
        if self.parameters.is_some() && self.instance.case.rules.constants[index].shared.is_none() {
            return self.source(Source::Constant(index)).ok_or_else(|| self.gap(span));
        }
        let value = Self::evaluated(self.machine.constant(index))?;
        Ok(self.constant(value))
    }

    /// Whether a value is inside the bounds of a part of a variable's cells, which are `widest` or narrower.
    pub fn is_in_bounds(&mut self, variable: usize, part: usize, widest: Interval, value: Id) -> Id {
        if self.parameters.is_none() {
            return self.graph.within(value, widest);
        }
        let low = self.number_from(Source::Low { variable, part });
        let high = self.number_from(Source::High { variable, part });
        let (is_under, is_over) = (self.graph.less(value, low), self.graph.less(high, value));
        let is_outside = self.graph.or(is_under, is_over);
        self.graph.not(is_outside)
    }

    /// A word of the state, as the layout has it.
    pub fn word(&mut self, index: Id) -> Id {
        let repacked = self.parameters.as_ref().and_then(|parameters| parameters.repacked);
        repacked.unwrap_or_else(|| self.graph.word(index))
    }

    /// Such a word, as the case packs it.
    pub fn own_word(&mut self, word: Id) -> Id {
        let Some(Parameters { pieces, repacked: Some(_), .. }) = &self.parameters else { return word };
        let graph = &mut self.graph;
        let terms = pieces.iter().map(|piece| {
            let code = graph.bits(word, piece.shift, piece.width);
            let own_code = graph.subtract(code, piece.raise);
            (graph.binary(Binary::Shl, own_code, piece.own_shift), 1)
        });
        let terms: Vec<_> = terms.collect();
        self.graph.sum(terms, 0)
    }
}

/// Reading parameters.
impl Translator<'_> {
    fn source(&mut self, source: Source) -> Option<Sym> {
        let Parameters { family, signature, .. } = self.parameters.as_mut()?;
        Some(match signature.require(source, family)? {
            (Seen::Always(value), _) => self.constant(&value),
            (Seen::Varying(outline), first) => {
                let first = self.number(first);
                self.parameter(&outline, first)
            }
        })
    }

    fn number_from(&mut self, source: Source) -> Id {
        self.source(source).expect("a signature begins with the types and the packing").int()
    }

    /// The value whose words begin at `first`.
    fn parameter(&mut self, outline: &Arc<Outline>, first: Id) -> Sym {
        match **outline {
            Outline::Int(interval) => Sym::Int(self.graph.parameter(first, interval)),
            Outline::Array { .. } => Sym::Parameter(outline.clone(), first),
        }
    }

    pub fn parameter_len(&mut self, array: &Outline, first: Id) -> Id {
        match *array {
            Outline::Array { len, .. } => self.graph.parameter(first, len),
            Outline::Int(_) => Id::ZERO,
        }
    }

    /// An item of an array that may have some, or any value of its type where it does not exist.
    pub fn parameter_item(&mut self, array: &Outline, first: Id, index: Id) -> Sym {
        let Outline::Array { len, item: Some(item) } = array else { unreachable!("it has no items") };
        let index = self.graph.clamp(index, len.high as usize);
        let first = self.graph.sum([(first, 1), (index, item.size() as i64)], 1);
        self.parameter(item, first)
    }
}

/// Repacking.
impl Translator<'_> {
    /// Gives the state the family's packing. This must come before any variable is read.
    pub fn repack_state(&mut self) {
        if self.parameters.is_none() {
            return;
        }
        let variables = 0..self.instance.layout.variables().len();
        let pieces: Vec<_> = variables.flat_map(|variable| self.pieces(variable)).collect();
        if pieces.iter().all(|piece| self.is_in_place(piece)) {
            return;
        }
        debug_assert_eq!(self.instance.width(), 1, "wider states have one packing");
        let (graph, mut terms) = (&mut self.graph, Vec::new());
        let (own_word, ones) = (graph.word(Id::ZERO), graph.constant(-1));
        for piece in &pieces {
            let unused = graph.sum([(piece.own_width, -1)], u64::BITS.into());
            let mask = graph.binary(Binary::ShrUnsigned, ones, unused);
            let shifted = graph.binary(Binary::ShrUnsigned, own_word, piece.own_shift);
            let own_code = graph.binary(Binary::And, shifted, mask);
            terms.extend([own_code, piece.raise].map(|term| (term, 1 << piece.shift)));
        }
        let repacked = Some(graph.sum(terms, 0));
        self.parameters = self.parameters.take().map(|rest| Parameters { pieces, repacked, ..rest });
    }

    /// A variable is one piece if its codes are the same in every case, and else each of its cells is.
    fn pieces(&mut self, variable: usize) -> Vec<Piece> {
        let field = self.field(variable);
        let [base, first, own_width] =
            [Source::Base, Source::Shift, Source::Width].map(|source| self.number_from(source(variable)));
        let raise = self.graph.offset(base, field.base.wrapping_neg());
        if raise == Id::ZERO && self.graph.known(own_width) == Some(field.width.into()) {
            let width = field.len as u32 * field.width;
            let own_width = self.graph.constant(width.into());
            let whole = Piece { shift: field.shift, width, own_shift: first, own_width, raise };
            return if width == 0 { Vec::new() } else { vec![whole] };
        }
        let piece = |cell| {
            let own_shift = self.graph.sum([(first, 1), (own_width, cell as i64)], 0);
            Piece { shift: field.place(cell).1, width: field.width, own_shift, own_width, raise }
        };
        (0..field.len).map(piece).collect()
    }

    fn is_in_place(&self, piece: &Piece) -> bool {
        let own = [piece.own_shift, piece.own_width, piece.raise].map(|id| self.graph.known(id));
        own == [piece.shift, piece.width, 0].map(|number| Some(number.into()))
    }
}
