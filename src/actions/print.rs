//! Actions as text, in the codes of the cells, and the words for what prevented them.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Actions, Cube, Effect, MAX_CASES, MAX_CELLS, Obstacle};
use crate::base::diagnostic::grouped;

/// As it follows "as".
impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::TooManyCells => write!(out, "the state has more than {} cells", grouped(MAX_CELLS)),
            Self::Wide(name) => write!(out, "a cell of `{name}` has more than 256 values"),
            Self::List(name) => write!(out, "`{name}` has a list"),
            Self::Gap(expression) => write!(out, "`{expression}` cannot be translated"),
            Self::TooManyCases => write!(out, "there would be more than {} cases", grouped(MAX_CASES)),
            Self::Effort => write!(out, "it takes too long to put the moves cell by cell"),
        }
    }
}

impl Display for Actions {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for action in &self.actions {
            let effects = action.effects.iter().map(|(cell, effect)| match effect {
                Effect::Set(code) => format!("c{cell} = {code}"),
                Effect::Map { source, table } => {
                    let pairs = action.guard[*source].iter().map(|old| (old, table[usize::from(old)]));
                    match pairs.clone().all(|(old, new)| old == new) {
                        true => format!("c{cell} = c{source}"),
                        false => {
                            let pairs = pairs.map(|(old, new)| format!("{old}: {new}")).join(", ");
                            format!("c{cell} = {{{pairs}}}[c{source}]")
                        }
                    }
                }
            });
            let (id, guard) = (action.id, self.describe(&action.guard));
            let effects = effects.format("; ");
            writeln!(out, "move {}.{}, cost {}, {guard}: {effects}", id.rule, id.combination, action.cost)?;
        }
        self.failures.iter().try_for_each(|failure| writeln!(out, "fails {}", self.describe(failure)))
    }
}

impl Actions {
    /// What a cube says beyond the bounds of the types.
    pub fn describe(&self, cube: &Cube) -> String {
        let narrowed =
            cube.iter().zip(self.bounds.iter()).enumerate().filter(|(_, (codes, all))| codes != all);
        let mut conditions =
            narrowed.map(|(cell, (&codes, &all))| match (codes.single(), (all - codes).single()) {
                (Some(code), _) => format!("c{cell} == {code}"),
                (_, Some(code)) => format!("c{cell} != {code}"),
                _ => format!("c{cell} in [{}]", codes.iter().format(", ")),
            });
        match conditions.join(" and ") {
            none if none.is_empty() => "always".into(),
            conditions => format!("if {conditions}"),
        }
    }
}
