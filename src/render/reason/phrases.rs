//! The words that all proofs share. A pupil should be able to read them.

use std::fmt::Display;

use itertools::Itertools;

use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Rules, Variable};

/// "1, 2 or 3"
pub fn either<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    listed(items, "or")
}

/// "1, 2 and 3"
pub fn all_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    listed(items, "and")
}

fn listed<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items = items.into_iter().collect_vec();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.iter().format(", ")),
        _ => items.iter().join(""),
    }
}

/// `tile[1][2]`, for a cell of a variable.
pub fn place_name(instance: &Instance, variable: usize, cell: usize) -> String {
    let shape = &instance.layout.fields[variable].shape;
    let strides = (1..=shape.len()).map(|level| shape[level..].iter().product::<usize>());
    let indices = strides.zip(shape).map(|(stride, len)| format!("[{}]", cell / stride % len));
    instance.case.rules.variables[variable].name.clone() + &indices.collect::<String>()
}

/// The same, for a cell that is numbered among those of all variables.
pub fn cell_name(instance: &Instance, mut cell: usize) -> String {
    let mut variable = 0;
    while let Some(later) = cell.checked_sub(instance.layout.fields[variable].len) {
        (variable, cell) = (variable + 1, later);
    }
    place_name(instance, variable, cell)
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

/// The clause with which a proof ends.
pub fn conclusion(rules: &Rules) -> &'static str {
    if rules.is_claim { "there is no counterexample" } else { "the goal cannot be reached" }
}
