//! A proof by counting letters, move by move.

use itertools::Itertools;

use super::phrases::{self, either};
use crate::base::diagnostic::shorten;
use crate::base::value::Value;
use crate::lang::typing::rules::{Piece, Rules};
use crate::proof::invariant::{GoalCounts, LetterProof};

pub fn sentences(rules: &Rules, proof: &LetterProof) -> Vec<String> {
    let LetterProof { weights, modulus, remainders, .. } = proof;
    let variable = &rules.variables[proof.variable];
    let letter = |place: usize| Value::Int(proof.alphabet[place]).show(&variable.type_.ty.item());
    let mut sentences = phrases::meaning(variable).into_iter().collect_vec();
    sentences
        .extend(proof.head.map(|head| format!("{} always begins with {}.", variable.name, letter(head))));

    let weighted = weights.iter().enumerate().filter(|(_, weight)| **weight != 0).collect_vec();
    let subject = match weighted[..] {
        _ if weighted.len() == weights.len() && weights.iter().all_equal() => {
            format!("The length of {}", variable.name)
        }
        [(a, _), (b, sign)] => {
            let sign = if *sign < 0 { "less" } else { "plus" };
            format!(
                "The number of {}'s in {}, {sign} the number of {}'s,",
                letter(a),
                variable.name,
                letter(b)
            )
        }
        _ => format!("The number of {}'s in {}", letter(weighted[0].0), variable.name),
    };
    sentences.push(format!("{subject} starts at {}.", either(&proof.starts)));

    let changes = rules.moves.iter().zip(&proof.changes).filter_map(|(rule, changes)| {
        let changes = changes.iter().copied().filter(|change| *change != (1, 0)).map(change).collect_vec();
        let name =
            rule.name.iter().map(|piece| if let Piece::Prose(prose) = piece { prose } else { "…" }).join("");
        (!changes.is_empty())
            .then(|| format!("The move “{}” can only {}.", shorten(&name, 60), either(changes)))
    });
    let changes = changes.collect_vec();
    let conclusion = match remainders.iter().exactly_one() {
        Ok(&only) => format!("So it is always {}.", phrases::with_remainders(&[only], *modulus)),
        Err(_) => {
            let others = (0..*modulus).filter(|other| !remainders.contains(other)).collect_vec();
            format!("So it is never {}.", phrases::with_remainders(&others, *modulus))
        }
    };
    match changes.len() {
        0 => sentences.push("No move changes it.".into()),
        changing => {
            sentences.extend(changes);
            sentences.extend((changing < rules.moves.len()).then(|| "No other move changes it.".into()));
            sentences.push(conclusion);
        }
    }
    let needed = match &proof.goals {
        GoalCounts::Values(values) => either(values),
        GoalCounts::Remainders(remainders) => phrases::with_remainders(remainders, *modulus),
    };
    sentences.push(format!(
        "{} it to be {needed}. So {}.",
        phrases::needs(rules),
        phrases::conclusion(rules)
    ));
    sentences
}

fn change((times, plus): (i128, i128)) -> String {
    let scaling = match times {
        0 => return format!("set it to {plus}"),
        1 => None,
        2 => Some("double it".into()),
        _ => Some(format!("multiply it by {times}")),
    };
    let adding = match plus {
        0 => None,
        1.. => Some(format!("add {plus} to it")),
        _ => Some(format!("take {} from it", -plus)),
    };
    scaling.into_iter().chain(adding).join(" and then ")
}
