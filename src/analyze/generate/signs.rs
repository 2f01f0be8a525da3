//! The ranges for how many of a sign a level has, and the mutation that adds or removes a sign.

use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;

use super::mutator::Mutator;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Run, unless_failed};
use crate::base::value::{Ty, Value};

/// How many cells of a varied board may have a sign. The board's border is not counted.
#[derive(Clone)]
pub struct SignCount {
    pub sign: String,
    pub range: RangeInclusive<usize>,
}

/// A [`SignCount`] whose sign has been found to be a symbol of one of the boards.
struct Quota {
    /// The index of the board among the inputs.
    input: usize,
    symbol: i64,
    range: RangeInclusive<usize>,
}

pub struct Quotas(Vec<Quota>);

impl Quotas {
    /// Gives each sign to the first varied board whose cells it can be.
    pub fn new(counts: &[SignCount], mutator: &Mutator) -> Result<Self, Diagnostic> {
        let quota = |SignCount { sign, range }: &SignCount| {
            let mut symbols =
                mutator.boards().filter_map(|(input, board, ty)| Some((input, board, symbol_of(sign, ty)?)));
            match symbols.next() {
                Some((input, board, symbol)) if !board.is_blank(symbol) => {
                    Ok(Quota { input, symbol, range: range.clone() })
                }
                Some(_) => Err(Diagnostic::new(format!(
                    "`{sign}` is taken for the empty cell, so it cannot be counted"
                ))
                .help("give ranges for the signs of the pieces")),
                None => Err(Diagnostic::new(format!("no board that is varied can have the sign `{sign}`"))
                    .help("a sign is one cell of a board that `--vary` names")),
            }
        };
        counts.iter().map(quota).try_collect().map(Self)
    }

    /// How many signs must be added or removed before every count is in its range.
    pub fn distance(&self, mutator: &Mutator, inputs: &[Value]) -> usize {
        self.0
            .iter()
            .map(|quota| distance_to(&quota.range, quota.count(mutator, inputs)))
            .fold(0, usize::saturating_add)
    }

    /// Sometimes, the inputs with one sign more or fewer. The counts never move away from their ranges.
    ///
    /// A file may want signs in pairs, such as a goal for each box. So if it refuses the change, each other sign of the
    /// board is tried as a partner, which is added or removed too.
    pub fn mutate(&self, mutator: &Mutator, inputs: &[Value], rng: &mut Rng) -> Run<Option<Vec<Value>>> {
        let distance = self.distance(mutator, inputs);
        if self.0.is_empty() || rng.u8(..if distance > 0 { 2 } else { 8 }) > 0 {
            return Ok(None);
        }
        let (quota, is_added) = (&self.0[rng.usize(..self.0.len())], rng.bool());
        let board = mutator.board(quota.input);
        let Some(changed) = board.recounted(&inputs[quota.input], quota.symbol, is_added, rng) else {
            return Ok(None);
        };
        let mut partners = board.symbols(&inputs[quota.input]);
        partners.retain(|&symbol| symbol != quota.symbol);
        rng.shuffle(&mut partners);
        let paired =
            partners.into_iter().filter_map(|partner| board.recounted(&changed, partner, is_added, rng));
        for value in std::iter::once(changed.clone()).chain(paired) {
            let candidate = [&inputs[..quota.input], &[value], &inputs[quota.input + 1..]].concat();
            if self.distance(mutator, &candidate) <= distance
                && unless_failed(mutator.case(candidate.clone()))?.is_some()
            {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }
}

impl Quota {
    fn count(&self, mutator: &Mutator, inputs: &[Value]) -> usize {
        mutator.board(self.input).count(&inputs[self.input], self.symbol)
    }
}

pub fn distance_to(range: &RangeInclusive<usize>, number: usize) -> usize {
    range.start().saturating_sub(number).max(number.saturating_sub(*range.end()))
}

fn symbol_of(sign: &str, board: &Ty) -> Option<i64> {
    match board.descend(board.depth()) {
        Ty::Char => sign.chars().exactly_one().ok().map(|sign| sign as i64),
        Ty::Enum(labels) => labels.find(sign).map(|label| label as i64),
        Ty::Bool => ["0", "1", "false", "true"].iter().position(|&word| word == sign).map(|at| at as i64 % 2),
        _ => sign.parse().ok(),
    }
}
