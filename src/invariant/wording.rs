//! A proof in the author's own names.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;

use super::coset::Coset;
use super::exclusion::Proof;
use super::induction::Grounds;
use super::law::Law;
use crate::diagnostic::shorten;
use crate::instance::Instance;
use crate::ir::Coordinate;
use crate::value::{Ty, Value};

/// The most cells of one array that are named one by one. More are drawn.
const NAMED_CELLS: usize = 4;
/// The most characters that the values of a type are listed in.
const LISTED: usize = 400;
/// The most laws that are stated.
pub const STATED: usize = 12;

struct Writer<'a> {
    instance: &'a Instance<'a>,
    coordinates: &'a [Coordinate],
    /// Explanations of notation, and the patterns that have been given letters.
    glossary: IndexSet<String>,
    patterns: IndexSet<String>,
}

pub fn word(
    instance: &Instance,
    coordinates: &[Coordinate],
    coset: &Coset,
    proof: &Proof,
    grounds: &Grounds,
) -> String {
    let mut writer = Writer { instance, coordinates, glossary: IndexSet::new(), patterns: IndexSet::new() };
    let mut keep = |law: &Law| writer.equation(law, &[law.value(&coset.origin).unwrap_or_default()]);
    let premises = proof.premises.iter().take(STATED).map(&mut keep).collect_vec();
    let breaches = || proof.breaches.iter().filter(|(law, _)| !law.terms.is_empty());
    let kept =
        premises.iter().cloned().chain(breaches().take(STATED).map(|(law, _)| keep(law))).collect_vec();
    let supporting = match grounds {
        Grounds::Inductive(laws) => laws.iter().map(keep).collect(),
        Grounds::Conserved | Grounds::Observed => Vec::new(),
    };
    let broken = breaches().take(STATED).map(|(law, values)| writer.equation(law, values)).join(", or ");

    let unstated = proof.premises.len() + breaches().count() - kept.len();
    let kept = kept.into_iter().chain((unstated > 0).then(|| format!("{unstated} more such invariants")));
    let claim = match grounds {
        Grounds::Conserved => format!("No move changes {}", kept.format(" or ")),
        Grounds::Inductive(_) => format!(
            "{} start has {}, and any move from such a state keeps that",
            if instance.starts.len() > instance.width() { "Every" } else { "The" },
            kept.chain(supporting).format(" and ")
        ),
        Grounds::Observed => format!("Every reachable state has {}", kept.format(" and ")),
    };
    let or_other = if breaches().count() > STATED { ", or breaks one of the others" } else { "" };
    let sentence = match (&premises[..], broken.is_empty()) {
        ([], true) => "No state within the bounds of the variables is a goal.".into(),
        (_, true) => format!("{claim}, but no goal within the bounds of the variables has that."),
        ([], _) => format!("{claim}, but every goal has {broken}{or_other}."),
        ([premise], _) => format!("{claim}, but every goal with {premise} has {broken}{or_other}."),
        _ => format!("{claim}, but every goal that keeps those equalities has {broken}{or_other}."),
    };
    let patterns =
        writer.patterns.iter().enumerate().map(|(index, pattern)| format!("{} {pattern}", letter(index)));
    [sentence].into_iter().chain(writer.glossary).chain(patterns).join("\n")
}

fn letter(index: usize) -> String {
    if index == 0 { "P".into() } else { format!("P{}", index + 1) }
}

impl Writer<'_> {
    /// `(red - white) mod 3 = 0 or 1`. The values are of codes, and are printed as of what those stand for.
    fn equation(&mut self, law: &Law, values: &[i128]) -> String {
        let base = |index: usize| match self.coordinates[index] {
            Coordinate::Cell { variable, .. } => self.instance.layout.fields[variable].base,
            _ => 0,
        };
        let offset: BigInt =
            law.terms.iter().map(|&(index, factor)| BigInt::from(factor) * base(index)).sum();
        let values = values.iter().map(|&value| match law.modulus {
            0 => &offset + value,
            modulus => (&offset + value).mod_floor(&modulus.into()),
        });
        let values = values.sorted().dedup().join(" or ");

        let coordinates = self.coordinates;
        let runs = law.terms.chunk_by(|a, b| matches!(
            (coordinates[a.0], coordinates[b.0]),
            (Coordinate::Cell { variable: one, .. }, Coordinate::Cell { variable: other, .. }) if one == other
        ));
        let terms = runs.flat_map(|run| self.terms(run)).collect_vec();
        let signed = terms.iter().map(|(factor, name)| {
            let sign = if *factor < 0 { " - " } else { " + " };
            if factor.abs() == 1 {
                format!("{sign}{name}")
            } else {
                format!("{sign}{} * {name}", factor.abs())
            }
        });
        let sum: String = signed.collect();
        let sum = sum.strip_prefix(" + ").map_or_else(|| sum.replacen(" - ", "-", 1), str::to_owned);
        match (law.modulus, &terms[..]) {
            (0, _) => format!("{sum} = {values}"),
            (modulus, [(1, _)]) => format!("{sum} mod {modulus} = {values}"),
            (modulus, _) => format!("({sum}) mod {modulus} = {values}"),
        }
    }

    /// Factors and names for the cells of one variable, or for one other coordinate.
    fn terms(&mut self, run: &[(usize, i128)]) -> Vec<(i128, String)> {
        let (first, factor) = run[0];
        let Coordinate::Cell { variable, cell } = self.coordinates[first] else {
            return vec![(factor, self.derived(self.coordinates[first]))];
        };
        let (field, declared) =
            (&self.instance.layout.fields[variable], &self.instance.case.rules.variables[variable]);
        let (name, is_bool) = (&declared.name, declared.type_.ty.descend(field.shape.len()) == Ty::Bool);
        let letters =
            field.alphabet.as_ref().map(|letters| letters.iter().copied().map(Value::Int).collect());
        if let Some(values) = letters.as_ref().or(field.items.as_ref()) {
            let ty = declared.type_.ty.descend(field.shape.len());
            let (kind, values) =
                (if ty == Ty::Char { "character" } else { "value" }, values.literal(&ty.array()));
            let values = shorten(&values, LISTED);
            self.glossary.insert(format!("A {kind} of {name} counts as its place in {values}, from 0."));
        }
        let is_even = run.iter().all(|term| term.1 == factor);
        let total = if is_bool { "count" } else { "sum" };
        if is_even && run.len() == field.len && field.len > 1 {
            let cells = (1..field.shape.len()).fold(name.clone(), |cells, _| format!("flat({cells})"));
            return vec![(factor, format!("{total}({cells})"))];
        }
        if run.len() <= NAMED_CELLS {
            let term = |&(index, factor): &(usize, i128)| {
                let strides =
                    (1..=field.shape.len()).map(|level| field.shape[level..].iter().product::<usize>());
                let indices = strides
                    .zip(&field.shape)
                    .map(|(stride, len)| format!("[{}]", (cell + index - first) / stride % len));
                let place = name.clone() + &indices.collect::<String>();
                (factor, if is_bool { format!("int({place})") } else { place })
            };
            return run.iter().map(term).collect();
        }
        let mut weights = vec![0; field.len];
        run.iter().for_each(|&(index, factor)| weights[cell + index - first] = factor);
        let digits = weights.iter().map(|weight| weight.to_string().len()).max().unwrap_or(1);
        let mark = |weight: &i128| {
            if is_even { if *weight == 0 { "." } else { "#" }.into() } else { format!("{weight:digits$}") }
        };
        let rows = weights
            .chunks(field.shape[field.shape.len() - 1])
            .map(|row| format!("  {}", row.iter().map(mark).join(" ")))
            .join("\n");
        let meaning = if is_even { "is the cells marked #" } else { "is a weight for each cell" };
        let pattern = letter(self.patterns.insert_full(format!("{meaning}:\n{rows}")).0);
        vec![if is_even {
            (factor, format!("{total}({name} in {pattern})"))
        } else {
            (1, format!("sum({name} * {pattern})"))
        }]
    }

    fn derived(&mut self, coordinate: Coordinate) -> String {
        let variables = &self.instance.case.rules.variables;
        match coordinate {
            Coordinate::Position { variable, value, level } => {
                let (name, ty) = (&variables[variable].name, &variables[variable].type_.ty);
                let index = if ty.depth() > 1 { format!("[{level}]") } else { String::new() };
                format!("find({name}, {}){index}", Value::Int(value).literal(&ty.descend(ty.depth())))
            }
            Coordinate::Parity { variable } | Coordinate::Cell { variable, .. } => {
                let name = &variables[variable].name;
                self.glossary.insert(format!("inversions({name}) counts the pairs of cells, in reading order, whose first is the greater."));
                format!("inversions({name})")
            }
        }
    }
}
