//! A proof by counting letters, move by move.

use itertools::Itertools;

use super::{Counts, Proof, weighed};
use crate::diagnostic::shorten;
use crate::invariant::phrases::{self, either};
use crate::value::Value;

pub fn word(counts: &Counts, Proof { weights, modulus, remainders }: &Proof) -> Vec<String> {
    let rules = &counts.instance.case.rules;
    let variable = &rules.variables[counts.variable];
    let letter = |place: usize| Value::Int(counts.alphabet[place]).show(&variable.type_.ty.item());
    let mut sentences = phrases::meaning(variable).into_iter().collect_vec();
    sentences
        .extend(counts.head.map(|head| format!("{} always begins with {}.", variable.name, letter(head))));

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
    let starts = counts.starts.iter().map(|start| weighed(weights, start)).sorted().dedup();
    sentences.push(format!("{subject} starts at {}.", either(starts)));

    let changes = rules.moves.iter().zip(&counts.effects).filter_map(|(rule, effects)| {
        let changes =
            effects.iter().map(|effect| (effect.times, weighed(weights, &effect.plus))).sorted().dedup();
        let changes = changes.filter(|change| *change != (1, 0)).map(change).collect_vec();
        let name = rules.quote_string(rule.span);
        (!changes.is_empty())
            .then(|| format!("The move `{}` can only {}.", shorten(&name, 60), either(changes)))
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
    sentences.push(format!("{} it to be {}.", phrases::needs(rules), needed(counts, weights, *modulus)));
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

/// The values that goals give a weighted count, or failing that their remainders.
fn needed(counts: &Counts, weights: &[i128], modulus: i128) -> String {
    let exact = counts.goals.iter().map(|goal| {
        let count = |letter: usize| {
            let is_alone =
                |form: &[i128]| form.iter().enumerate().all(|(at, &factor)| factor == (at == letter).into());
            goal.0
                .iter()
                .find(|(form, _, divisor)| *divisor == 0 && is_alone(form))
                .map(|(_, constant, _)| -constant)
        };
        let terms = weights.iter().enumerate().filter(|(_, weight)| **weight != 0);
        terms.map(|(letter, weight)| Some(weight * count(letter)?)).sum::<Option<i128>>()
    });
    match exact.collect::<Option<Vec<_>>>() {
        Some(values) => either(values.into_iter().sorted().dedup()),
        None => {
            let vectors = counts.remainders_in_goals(modulus).unwrap_or_default();
            let remainders = vectors.iter().map(|counts| weighed(weights, counts).rem_euclid(modulus));
            phrases::with_remainders(&remainders.sorted().dedup().collect_vec(), modulus)
        }
    }
}
