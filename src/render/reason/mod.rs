//! The reason that no goal can be reached, in sentences that a person can check.

mod groups;
mod letters;
mod linear;
mod marks;
mod notation;
mod phrases;

use itertools::Itertools;

use crate::base::diagnostic::{counted, grouped};
use crate::lang::instance::Instance;
use crate::proof::invariant::Certificate;
use crate::solve::{Evidence, Reason};

/// The line before the picture of the start, in a reason that shows it.
pub const START_HEADING: &str = "This is the start:";

/// There are none if no reason was asked for.
pub fn sentences(instance: &Instance, reason: Option<&Reason>) -> Vec<String> {
    let Some(Reason { evidence, refused }) = reason else { return Vec::new() };
    let goal = if instance.case.rules.is_claim { "counterexample" } else { "goal" };
    let mut sentences = match evidence {
        Evidence::NoStart => vec!["There is no start state.".into()],
        Evidence::Invariant(certificate) => match &**certificate {
            Certificate::Linear(proof) => linear::sentences(instance, proof),
            Certificate::Letters(proof) => letters::sentences(&instance.case.rules, proof),
        },
        Evidence::Algebra(refutation) => groups::sentences(instance, refutation),
        &Evidence::Exhausted { states, counts_forms } => {
            let up_to = if counts_forms { ", up to symmetry," } else { "" };
            vec![match states {
                Some(1) => format!("Only 1 state{up_to} can be reached, and it is no {goal}."),
                Some(states) => format!(
                    "All {} reachable states{up_to} were searched, and none is a {goal}.",
                    grouped(states)
                ),
                None => format!("All reachable states were searched, and none is a {goal}."),
            }]
        }
        Evidence::Refuted => {
            vec![format!(
                "A search that left out only what cannot lead to a {goal} has come to its end, and found none."
            )]
        }
    };
    // The conclusion stays last.
    let last = sentences.len() - 1;
    sentences.splice(last..last, refusals(instance, refused));
    sentences
}

/// The sentences of a reason for a page, which draws the start itself, and not in the file's signs.
pub fn beside_picture(instance: &Instance, reason: Option<&Reason>) -> Vec<String> {
    let mut sentences = sentences(instance, reason);
    if let Some(heading) = sentences.iter().position(|line| line == START_HEADING) {
        let picture = sentences[heading + 1..]
            .iter()
            .take_while(|line| line.is_empty() || line.starts_with(' '))
            .count();
        sentences.drain(heading..=heading + picture);
    }
    sentences
}

/// A sentence that names the bounds that refused moves, if any did. `refused` has a count for each variable.
pub fn refusals(instance: &Instance, refused: &[u64]) -> Option<String> {
    let variables = instance.case.rules.variables.iter().zip(&instance.case.domains).zip(refused);
    let bounds = variables.filter(|(_, count)| **count > 0).map(|((variable, domain), count)| {
        let lengths = domain.lists.iter().filter_map(|&level| domain.sizes[level]);
        let lengths = lengths.map(|most| format!("of at most {}", counted(most, "item")));
        let (lengths, cell) = (lengths.format(" "), domain.describe_cell(&variable.type_.ty));
        let values = if domain.lists.is_empty() { cell } else { format!("{lengths}, each {cell}") };
        format!("{} {values} ({})", variable.name, counted(count, "time"))
    });
    let list = bounds.format(", ").to_string();
    (!list.is_empty()).then(|| format!("These bounds refused moves: {list}."))
}
