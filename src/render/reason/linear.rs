//! A proof by sums of cells, as a pupil can read it, with one fact in each sentence.

use itertools::Itertools;

use super::notation::{Notation, Quantity};
use super::phrases::{conclusion, either, needs, with_remainders};
use crate::base::value::{Ty, Value};
use crate::lang::eval::Values;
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
        let common = stated.iter().map(|(quantity, value)| quantity.states(&[*value])).all_equal_value();
        let lasting =
            common.ok().filter(|_| laws.len() <= STATED).map(|state| format!(" So {all} stay {state}."));
        sentences.push(format!("While {all} hold, every move keeps them so.{}", lasting.unwrap_or_default()));
    }

    let premises = &stated[..proof.premises.len().min(STATED)];
    let given = match premises {
        [] => String::new(),
        [(quantity, value)] => format!("With {} = {}, ", quantity.name, quantity.show(*value)),
        _ => "With those values, ".into(),
    };
    let last = if breaches.is_empty() {
        sentences.extend(notation.bounds(&proof.premises));
        let subject = if rules.is_claim { "is a counterexample" } else { "is a goal" };
        let cause = misfit(instance).filter(|_| premises.is_empty());
        format!(
            "{}, so {}.",
            cause.unwrap_or(format!("No state within these bounds {subject}")),
            conclusion(rules)
        )
    } else {
        let wanted = breaches
            .iter()
            .take(STATED)
            .map(|(law, needs)| (notation.quantity(law), &needs[..], law.value(origin).unwrap_or_default()));
        let wanted = wanted.collect_vec();
        let others = (breaches.len() > STATED).then(|| "one of the others to change".into());
        let list = wanted
            .iter()
            .map(|(quantity, needs, start)| needed(quantity, needs, *start))
            .chain(others)
            .join(", or ");
        let clashes = wanted.iter().map(|(quantity, needs, start)| clash(quantity, needs, *start));
        let clash = clashes.into_iter().all_equal_value().ok().flatten().filter(|_| breaches.len() <= STATED);
        format!(
            "{} {list}. {}, so {}.",
            needs(rules),
            clash.as_deref().unwrap_or("That can never happen"),
            conclusion(rules)
        )
    };
    let (initial, rest) = last.split_at(1);
    sentences.push(if given.is_empty() {
        last.clone()
    } else {
        format!("{given}{}{rest}", initial.to_lowercase())
    });
    [notation.explanations(), sentences].concat()
}

/// Why the one value that goals need of a quantity is not like its start: "3 is odd".
fn clash(quantity: &Quantity, needs: &[Need], start: i128) -> Option<String> {
    let values = needs.iter().map(|need| if let Need::Exactly(value) = need { Some(*value) } else { None });
    let value = values.into_iter().all_equal_value().ok()??;
    match quantity.modulus {
        0 => None,
        2 => Some(format!("{} is {}", quantity.show(value), quantity.states(&[value]))),
        _ => Some(format!("{} is not {}", quantity.show(value), quantity.states(&[start]))),
    }
}

/// "The goal needs a or b to be 7. 7 fits in neither", if the goal asks for one number that no variable of it can hold.
fn misfit(instance: &Instance) -> Option<String> {
    let (case, choices) = (instance.case, &instance.case.rules.goal_choices);
    let values = choices.iter().map(|(_, value)| instance.machine().run(value).ok());
    let Value::Int(value) = values.into_iter().all_equal_value().ok()?? else { return None };
    let name = |&(variable, _): &(usize, _)| {
        let (domain, declared) = (&case.domains[variable], &case.rules.variables[variable]);
        let is_number = declared.type_.ty.descend(declared.type_.ty.depth()) == Ty::Int;
        let excludes =
            |part: &Values| matches!(part, Values::Between(low, high) if !(*low..=*high).contains(&value));
        let cell = if domain.sizes.is_empty() { "" } else { "a cell of " };
        (is_number && domain.parts.iter().all(excludes)).then(|| format!("{cell}{}", declared.name))
    };
    let names: Vec<_> = choices.iter().map(name).collect::<Option<_>>()?;
    let fit = match names.len() {
        1 => "does not fit there",
        2 => "fits in neither",
        _ => "fits in none of them",
    };
    Some(format!("The goal needs {} to be {value}. {value} {fit}", either(names)))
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
