//! The gate for states from outside a search.
//!
//! Machine code loads from tables unchecked, trusting that a state is inside its types. Moves keep it so. A state
//! that comes from anywhere else is checked here first.

use itertools::Itertools;

use super::Instance;
use crate::diagnostic::{Diagnostic, counted};
use crate::layout::Field;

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
        let mut stray = state.to_vec();
        for (field, variable) in self.layout.fields.iter().zip(&self.case.rules.variables) {
            let codes = (0..field.len).map(|cell| field.code(state, cell)).collect_vec();
            if !is_in_bounds(field, &codes) {
                return Some(format!("`{}` has a value outside its type", variable.name));
            }
            // The parts of a tuple count together.
            if field.distinct && !codes.chunks(field.codes.len()).all_unique() {
                return Some(format!("`{}` is `distinct`, but has a value twice", variable.name));
            }
            for cell in 0..field.len {
                let (word, shift) = field.place(cell);
                stray[word] &= !(field.mask() << shift);
            }
        }
        stray.iter().any(|&word| word != 0).then(|| "it has bits that belong to no variable".into())
    }
}

/// An alphabet's codes are its places, so this tests the letters too.
fn is_in_bounds(field: &Field, codes: &[u64]) -> bool {
    codes.iter().zip(field.codes.iter().cycle()).all(|(code, (low, high))| (low..=high).contains(&code))
}
