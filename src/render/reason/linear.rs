//! A proof by sums of cells, as a pupil can read it, with one fact in each sentence.

use itertools::Itertools;

use super::notation::{Notation, Quantity};
use super::phrases::{either, needs, with_remainders};
use crate::lang::instance::Instance;
use crate::proof::invariant::{Grounds, Law, LinearProof, MAX_STATED_LAWS as STATED, Need};

pub fn sentences(instance: &Instance, proof: &LinearProof) -> Vec<String> {
    let LinearProof { coordinates, origin, exclusion: proof, grounds } = proof;
    let (rules, mut notation) = (&instance.case.rules, Notation::new(instance, coordinates));
    let breaches = proof.breaches.iter().filter(|(law, _)| !law.terms.is_empty()).collect_vec();
    let supporting = if let Grounds::Inductive(laws) = grounds { &laws[..] } else { &[] };
    let laws =
        proof.premises.iter().chain(breaches.iter().map(|(law, _)| law)).chain(supporting).collect_vec();
    let are_joint = laws.len() > 1 && matches!(grounds, Grounds::Inductive(_));

    let mut start = |law: &Law| (notation.quantity(law), law.value(origin).unwrap_or_default());
    let stated = laws.iter().take(STATED).map(|law| start(law)).collect_vec();
    let mut sentences =
        stated.iter().map(|(quantity, value)| keeping(quantity, *value, grounds, are_joint)).collect_vec();
    sentences.extend(
        (laws.len() > STATED).then(|| format!("There are {} more such invariants.", laws.len() - STATED)),
    );
    if are_joint {
        let all = if laws.len() == 2 { "both" } else { "all of these" };
        sentences.push(format!("While {all} hold, every move keeps them so."));
    }

    let premises = &stated[..proof.premises.len().min(STATED)];
    let given = match premises {
        [] => String::new(),
        [(quantity, value)] => format!("With {} = {}, ", quantity.name, quantity.show(*value)),
        _ => "With those values, ".into(),
    };
    let conclusion = if breaches.is_empty() {
        sentences.extend(notation.bounds(&proof.premises));
        let subject = if rules.is_claim { "is a counterexample" } else { "is a goal" };
        format!("No state within these bounds {subject}.")
    } else {
        let wanted = breaches.iter().take(STATED).map(|(law, needs)| {
            needed(&notation.quantity(law), needs, law.value(origin).unwrap_or_default())
        });
        let others = (breaches.len() > STATED).then(|| "one of the others to change".into());
        format!("{} {}.", needs(rules), wanted.chain(others).join(", or "))
    };
    let (initial, rest) = conclusion.split_at(1);
    sentences.push(if given.is_empty() {
        conclusion.clone()
    } else {
        format!("{given}{}{rest}", initial.to_lowercase())
    });
    [notation.explanations(), sentences].concat()
}

/// How a quantity starts, and that it stays so. Laws that hold only together get a sentence for that.
fn keeping(quantity: &Quantity, value: i128, grounds: &Grounds, is_joint: bool) -> String {
    let (subject, state) = (quantity.subject(), quantity.states(&[value]));
    let start = match quantity.modulus {
        0 => format!("{subject} starts at {state}"),
        2 => format!("{subject} starts {state}"),
        _ => format!("{subject} starts as {state}"),
    };
    match (grounds, quantity.modulus) {
        _ if is_joint => format!("{start}."),
        (Grounds::Observed, _) => format!("{start}, and is so in every state that can be reached."),
        (Grounds::Conserved, 0) => format!("{start}, and no move changes it."),
        (_, 2) => format!("{start}, and every move keeps it {state}."),
        _ => format!("{start}, and every move keeps it so."),
    }
}

/// What goals need of a quantity that starts at `start`: "b = 3 or 5", "b to be odd".
fn needed(quantity: &Quantity, needs: &[Need], start: i128) -> String {
    let name = &quantity.name;
    let exact: Option<Vec<_>> =
        needs.iter().map(|need| if let Need::Exactly(n) = need { Some(*n) } else { None }).collect();
    let reduced: Option<Vec<_>> = needs.iter().map(Need::value).collect();
    let few = |values: &Vec<i128>| values.iter().unique().count() <= STATED;
    match (exact.filter(few), reduced.filter(few)) {
        (Some(values), _) if quantity.is_prose => format!("{name} to be {}", quantity.values(&values)),
        (Some(values), _) => format!("{name} = {}", quantity.values(&values)),
        (_, Some(values)) => format!("{name} to be {}", quantity.states(&values)),
        _ if quantity.modulus == 2 => format!("{name} to be {}", quantity.states(&[start + 1])),
        _ => format!("{name} not to be {}", quantity.states(&[start])),
    }
}

impl Quantity {
    fn subject(&self) -> String {
        if self.is_prose { self.name.replacen("the", "The", 1) } else { self.name.clone() }
    }

    fn values(&self, codes: &[i128]) -> String {
        either(codes.iter().sorted().dedup().map(|&code| self.show(code)))
    }

    /// Its values or, if it has a modulus, their remainders.
    fn states(&self, codes: &[i128]) -> String {
        match self.modulus {
            0 => self.values(codes),
            modulus => with_remainders(
                &codes.iter().map(|&code| self.remainder(code)).sorted().dedup().collect_vec(),
                modulus,
            ),
        }
    }
}
