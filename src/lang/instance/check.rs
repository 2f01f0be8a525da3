//! The gate for states from outside a search.
//!
//! Machine code loads from tables unchecked, trusting that a state is inside its types. Moves keep it so. A state
//! that comes from anywhere else is checked here first.

use super::Instance;
use crate::base::diagnostic::{Diagnostic, counted};
use crate::lang::layout::Field;

impl Instance<'_> {
    /// Refuses words that are not the packing of one state inside its types.
    pub fn check_state(&self, state: &[u64]) -> Result<(), Diagnostic> {
        match self.flaw(state) {
            Some(flaw) => Err(Diagnostic::new(format!("this is not a state of the puzzle: {flaw}"))),
            None => Ok(()),
        }
    }

    fn flaw(&self, state: &[u64]) -> Option<String> {
        if state.len() != self.width() {
            return Some(format!("it has {}, not {}", counted(state.len(), "word"), self.width()));
        }
        let variables =
            self.layout.variables().iter().zip(&self.case.rules.variables).zip(&self.case.domains);
        for ((field, variable), domain) in variables {
            let lengths = field.lengths.iter().flatten().map(|&lengths| &self.layout.fields[lengths]);
            if !lengths.chain([field]).all(|field| is_in_bounds(field, state)) {
                return Some(format!("`{}` has a value outside its type", variable.name));
            }
            if domain.distinct
                && !has_few_codes_all_different(field, state)
                && domain.check(&self.layout.read(field, state)).is_err()
            {
                return Some(format!("`{}` is `distinct`, but has a value twice", variable.name));
            }
        }
        let is_clean = match self.layout.variables().iter().all(Field::is_plain) {
            true => state.iter().zip(&self.layout.used_bits).all(|(word, used)| word & !used == 0),
            false => self.layout.pack(&self.layout.unpack(state)) == state,
        };
        (!is_clean).then(|| "it has bits that belong to no variable".into())
    }
}

/// An alphabet's codes are its places, so this tests the letters too.
fn is_in_bounds(field: &Field, state: &[u64]) -> bool {
    let mut bounded = field.codes_in(state).zip(field.codes.iter().cycle());
    field.codes == [(0, field.mask())] || bounded.all(|(code, &(low, high))| (low..=high).contains(&code))
}

/// A quick way to pass most of what is `distinct`, as every state that comes from another process is checked.
fn has_few_codes_all_different(field: &Field, state: &[u64]) -> bool {
    let seen = || field.codes_in(state).fold(0_u64, |seen, code| seen | 1 << code);
    field.mask() < u64::BITS.into() && seen().count_ones() as usize == field.len
}
