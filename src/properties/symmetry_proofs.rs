//! A symmetry that is proved from the rules is right: every state is compared with the others of its form.

use fastrand::Rng;
use itertools::Itertools;

use super::grammar::File;
use super::harness::{Check, Coverage, for_all, pick, same, told};
use crate::base::limits::{Limits, Run};
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::typing::rules::Hint;
use crate::proof::symmetry::Strength;
use crate::solve::Solver;

/// Three items, each with a value and a mark. Every state is a start.
const STATE: &str = "state.a = { type = '[3] 0..2', start = 0 }
state.b = { type = '[3] 0..1', start = 0 }
start.for = 'n in 0..<27, m in 0..<8'
start.do = 'a = [n / 9, n / 3 % 3, n % 3]; b = [m / 4, m / 2 % 2, m % 2]'";

const FORMS: [&str; 9] = [
    "let both = sort([[a[i], b[i]] for i in 0..2]); a = [p[0] for p in both]; b = [p[1] for p in both]",
    "a = sort(a)",
    "b = sort(b)",
    "a[1..] = sort(a[1..])",
    "if [a, b] > [reverse(a), reverse(b)] { a = reverse(a); b = reverse(b) }",
    "let least = min([a[k..] ++ a[..<k], b[k..] ++ b[..<k]] for k in 0..2); a = least[0]; b = least[1]",
    "a = min(a, [2 - x for x in a])",
    "b = min(b, [1 - x for x in b])",
    "if a[0] > a[1] { a[0], a[1], b[0], b[1] = a[1], a[0], b[1], b[0] }",
];

/// Numbers that depend on the items `i` and `j`. Most treat all items alike, and some only seem to.
const NUMBERS: [&str; 24] = [
    "a[i]",
    "a[j]",
    "b[i]",
    "b[j]",
    "1",
    "2",
    "sum(a)",
    "sum(b)",
    "max(a)",
    "min(a[i], a[j])",
    "abs(a[i] - a[j])",
    "abs(a[i] - 1)",
    "count(x == a[i] for x in a)",
    "len(unique(a))",
    "sum(a[k] * b[k] for k in 0..2)",
    "sum(a[k] for k in 0..2 if k != i)",
    "(a[j] if b[i] == 1 else 1)",
    "a[(i + 1) % 3]",
    "b[2 - i]",
    "a[0]",
    "abs(i - j)",
    "find(a, 1)",
    "a[b[i]]",
    "len(unique(a)[1..])",
];

fn number(rng: &mut Rng) -> String {
    let one = |rng: &mut Rng| pick(rng, NUMBERS);
    match rng.u8(..5) {
        0 => format!("({} {} {})", one(rng), pick(rng, ["+", "-", "*"]), one(rng)),
        _ => one(rng).into(),
    }
}

fn condition(rng: &mut Rng) -> String {
    format!("{} {} {}", number(rng), pick(rng, ["==", "!=", "<", "<="]), number(rng))
}

fn statement(rng: &mut Rng) -> String {
    match rng.u8(..10) {
        0 => "a[i], a[j] = a[j], a[i]".into(),
        1 => "b[i] = 1 - b[i]".into(),
        2 => format!("a[i] = {}", number(rng)),
        3 => format!("a[j] {} 1", pick(rng, ["+=", "-="])),
        4 => format!("require {}", condition(rng)),
        5 => format!("if {} {{ {} }} else {{ {} }}", condition(rng), statement(rng), statement(rng)),
        6 => format!(
            "for k in 0..2 {{ if a[k] == 1 {{ {} }}; b[k] = 1 - b[k] }}",
            pick(rng, ["continue", "break"])
        ),
        7 => format!(
            "let t = 0; for x in a {{ if x > b[i] {{ t {} x }} }}; b[j] = t % 2",
            pick(rng, ["+=", "="])
        ),
        8 => "while a[i] > a[j] { a[i] -= 1 }".into(),
        _ => "a[i] = 2 - a[i]".into(),
    }
}

/// A puzzle whose rules come close to having its symmetry.
fn nearly_symmetric(rng: &mut Rng) -> File {
    let moves = (0..rng.usize(1..=2)).map(|rule| {
        let when = if rng.u8(..3) == 0 { condition(rng) } else { pick(rng, ["true", "i != j"]).into() };
        let cost = if rng.u8(..5) == 0 { format!("abs({})", number(rng)) } else { "1".into() };
        let (name, pairs) = (format!("{rule} {{i}} {{j}}"), "i in 0..2, j in 0..2");
        format!(
            "  {{ name = '{name}', for = '{pairs}', when = '{when}', do = '{}', cost = '{cost}' }},",
            statement(rng)
        )
    });
    let moves = moves.collect_vec().join("\n");
    let goal = format!("{}({} for i in 0..2 for j in 0..2)", pick(rng, ["any", "all"]), condition(rng));
    File(format!(
        "{STATE}\nmove = [\n{moves}\n]\ngoal.when = '{goal}'\nsymmetry.do = '{}'\n",
        pick(rng, FORMS)
    ))
}

#[derive(Default)]
struct Reached {
    canonical: Coverage,
    sound: Coverage,
    /// Symmetries that are wrong, and so must not be proved.
    wrong: Coverage,
}

/// The cost of a best solution from each of a few starts.
fn costs(space: &Space, rng: &mut Rng) -> Run<Vec<Option<i64>>> {
    let cost_from = |start: &[u64]| {
        let space = space.begun_at(start.to_vec())?;
        let solver = Solver::new(&space);
        solver.solution()?.map(|walk| solver.cost(walk)).transpose()
    };
    rng.choose_multiple(space.starts.chunks(space.width()), 8).into_iter().map(cost_from).collect()
}

fn proves_nothing_false(case: &Case, rng: &mut Rng, coverage: &Reached) -> Check {
    let settings = Settings { limits: Limits::new(Some(2000), None, None), ..Settings::default() };
    let Some(space) = Space::new(case, &settings).ok().filter(|space| space.is_symmetric()) else {
        return Ok(());
    };
    let proof = told(case, settings.proofs.prove(&space))?;
    // A rule that fails to evaluate ends the comparison.
    let Ok(evidence) = space.find_asymmetry(2000) else { return Ok(()) };
    let count = match (proof, evidence) {
        (Ok(Strength::Canonical), Some(evidence)) => {
            return Err(format!("it is proved, but for {:?}, {}", evidence.states, evidence.difference));
        }
        (Ok(Strength::Canonical), None) => &coverage.canonical,
        (Ok(Strength::Sound), _) => {
            let plain = told(case, space.without(&[Hint::Symmetry]))?;
            let Ok(expected) = costs(&plain, &mut rng.clone()) else { return Ok(()) };
            same("the costs", told(case, costs(&space, rng))?, expected)?;
            &coverage.sound
        }
        (Err(_), Some(_)) => &coverage.wrong,
        (Err(_), None) => return Ok(()),
    };
    count.add();
    Ok(())
}

#[test]
fn a_proved_symmetry_is_right_in_every_state() {
    let coverage = Reached::default();
    for_all(1200, nearly_symmetric, |_, case, rng| proves_nothing_false(case, rng, &coverage));
    coverage.canonical.require("canonical symmetries", 80);
    coverage.sound.require("symmetries that are only sound", 30);
    coverage.wrong.require("wrong symmetries", 300);
}

#[test]
fn the_prover_takes_anything_in_the_language() {
    let coverage = Reached::default();
    for_all(2000, File::any, |_, case, rng| proves_nothing_false(case, rng, &coverage));
    coverage.wrong.require("wrong symmetries", 20);
}
