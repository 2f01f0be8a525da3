//! The words that all proofs share. A pupil should be able to read them.

use std::fmt::Display;

use itertools::Itertools;

use crate::lang::typing::rules::{Rules, Variable};

/// "1, 2 or 3"
pub fn either<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items = items.into_iter().collect_vec();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.iter().format(", ")),
        _ => items.iter().join(""),
    }
}

/// What a number with one of these remainders is: "even", "a multiple of 3", "1 or 2 more than a multiple of 3".
pub fn with_remainders(remainders: &[i128], modulus: i128) -> String {
    match (remainders, modulus) {
        ([0], 2) => "even".into(),
        ([1], 2) => "odd".into(),
        ([0], _) => format!("a multiple of {modulus}"),
        _ => format!("{} more than a multiple of {modulus}", either(remainders)),
    }
}

pub fn meaning(variable: &Variable) -> Option<String> {
    let about = variable.about.as_ref()?.trim().trim_end_matches('.').split_whitespace().join(" ");
    Some(format!("{} is {about}.", variable.name))
}

/// What comes before that which a goal must have.
pub fn needs(rules: &Rules) -> &'static str {
    if rules.is_claim { "A counterexample would need" } else { "The goal needs" }
}
