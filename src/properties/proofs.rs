//! Invariants hold in every reachable state, and a proof of "impossible" never contradicts a plain search.
//! What a proof says of the moves is true of every state inside the types, reachable or not.

use std::cell::Cell;

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::grammar::File;
use super::harness::{Check, Specimen, ensure, for_all, on_eval, pick, told};
use super::plain::Plain;
use crate::base::diagnostic::Source;
use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::eval::{Case, Machine};
use crate::lang::typing::{self, Extras};
use crate::proof::invariant::{self, Coset, model};
use crate::render::reason;
use crate::solve::{Evidence, Reason};

const MAX_STATES: u64 = 600;
/// How many states are drawn from all that the types allow.
const SCATTERED: usize = 200;

fn puzzle(rng: &mut Rng) -> File {
    if rng.u8(..4) == 0 { File::any(rng) } else { File::regular(rng) }
}

#[test]
fn what_is_proved_impossible_is_never_reached() {
    for_all(600, puzzle, |file, case, rng| {
        let settings = on_eval();
        let Ok(space) = Space::new(case, &settings) else { return Ok(()) };
        let plain = Plain::search(&space, MAX_STATES);
        let mut proofs = vec![told(case, prove(&space, None))?];
        // Neither a part of the states nor one of each form can stand for them all.
        if plain.halt.is_none() && !space.is_symmetric() {
            proofs.push(told(case, prove(&space, Some(&plain.states())))?);
        }
        check_coset(&space, &plain.states())?;
        proofs
            .iter()
            .flatten()
            .try_for_each(|proof| check_wording(file, &space, proof, &plain.states(), rng))?;
        let Some(goal) = plain.reached.values().find(|reached| reached.is_goal) else { return Ok(()) };
        ensure(proofs.iter().all(Option::is_none), || {
            let goal = space.describe(&goal.state);
            format!("the goal {goal} is reached, but the moves and the states prove {proofs:?}")
        })
    });
}

#[test]
fn many_random_puzzles_have_a_proof() {
    let (settings, mut from_moves, mut from_states) = (on_eval(), 0, 0);
    for case in (0..150).flat_map(|seed| puzzle(&mut Rng::with_seed(seed)).load()) {
        let Ok(space) = Space::new(&case, &settings) else { continue };
        let plain = Plain::search(&space, 100);
        let has_proof = |states: Option<&[u64]>| u32::from(matches!(prove(&space, states), Ok(Some(_))));
        from_moves += has_proof(None);
        if plain.halt.is_none() && !space.is_symmetric() {
            from_states += has_proof(Some(&plain.states()));
        }
    }
    println!("{from_moves} proofs from the moves, and {from_states} from the states");
    assert!(from_moves >= 25 && from_states >= 15);
}

fn check_coset(space: &Space, states: &[u64]) -> Check {
    let Some(mut model) = told(space.case, model(space))? else { return Ok(()) };
    let Some((coset, _)) = told(space.case, Coset::of_moves(space, &mut model))? else { return Ok(()) };
    states.chunks(space.width()).try_for_each(|state| {
        ensure(coset.contains(space, &model, state), || {
            format!("{} is reached, but breaks an invariant", space.describe(state))
        })
    })
}

/// What a proof says of its laws, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Conserved,
    Inductive,
    Observed,
}

/// A printed invariant, read back as an expression.
struct Stated<'p> {
    text: &'p str,
    case: Case,
}

impl Stated<'_> {
    /// `None` if its arithmetic overflows.
    fn holds(&self, space: &Space, state: &[u64]) -> Option<bool> {
        let mut machine = Machine::new(&self.case, space.limits());
        machine.state = space.layout.unpack(state);
        machine.holds(self.case.rules.filter.as_ref()?).ok()
    }
}

/// The claim of a proof, and each law as a condition, with the proof's own names for its terms.
fn parse(proof: &[String]) -> Option<(Claim, Vec<String>)> {
    let endings = [
        (", and no move changes it.", Claim::Conserved),
        (", and is so in every state that can be reached.", Claim::Observed),
    ];
    let laws = proof.iter().filter_map(|sentence| {
        let (sum, rest) = sentence.split_once(" starts ")?;
        let claim =
            endings.iter().find(|(ending, _)| rest.ends_with(ending)).map_or(Claim::Inductive, |it| it.1);
        let condition = match rest.split(", and ").next()?.trim_end_matches('.').split(' ').collect_vec()[..]
        {
            ["at", ref value @ ..] => format!("{sum} == {}", value.join(" ")),
            ["even"] => format!("({sum}) % 2 == 0"),
            ["odd"] => format!("({sum}) % 2 == 1"),
            ["as", "a", "multiple", "of", modulus] => format!("({sum}) % {modulus} == 0"),
            ["as", remainder, "more", .., modulus] => format!("({sum}) % {modulus} == {remainder}"),
            _ => panic!("this cannot be read: {sentence}"),
        };
        Some((claim, condition))
    });
    let (claims, laws): (Vec<_>, _) = laws.unzip();
    Some((claims.into_iter().max()?, laws))
}

/// `None` for a law that the language cannot say.
fn read_back<'p>(file: &impl Specimen, space: &Space, law: &'p str) -> Result<Option<Stated<'p>>, String> {
    if ["he ", "row(", "column(", "place("].iter().any(|words| law.contains(words)) {
        return Ok(None);
    }
    let mut text = law.to_owned();
    for (variable, field) in space.case.rules.variables.iter().zip(&space.layout.fields) {
        let cells = (1..field.shape.len()).fold(variable.name.clone(), |cells, _| format!("flat({cells})"));
        let pairs = format!("count({cells}[i] > {cells}[j] for j in 0..<len({cells}) for i in 0..<j)");
        text = text.replace(&format!("inversions({})", variable.name), &pairs);
    }
    let extras = Extras { filter: Some(&text), ..Extras::default() };
    match typing::load(Source::new("random.toml", &file.toml()), &extras) {
        Ok(rules) => Ok(Some(Stated { text: law, case: Case::new(rules.into(), 1) })),
        Err(error) if error.message().contains("64 bits") => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}

/// Has the evaluator try the printed invariants on every reachable state, and what is said of the moves on others too.
fn check_wording(
    file: &impl Specimen,
    space: &Space,
    proof: &[String],
    states: &[u64],
    rng: &mut Rng,
) -> Check {
    // The places of characters and items are no part of the language.
    let Some((claim, texts)) = parse(proof).filter(|_| !proof.concat().contains("counts as its place"))
    else {
        return Ok(());
    };
    let laws: Vec<_> = texts.iter().map(|law| read_back(file, space, law)).flatten_ok().try_collect()?;
    for law in &laws {
        let broken = states.chunks(space.width()).find(|state| law.holds(space, state) == Some(false));
        ensure(broken.is_none(), || format!("`{}` does not hold in {broken:?}", law.text))?;
    }
    if claim == Claim::Observed || claim == Claim::Inductive && laws.len() < texts.len() {
        return Ok(());
    }
    for state in scatter(space, rng) {
        if claim == Claim::Inductive && laws.iter().any(|law| law.holds(space, &state) != Some(true)) {
            continue;
        }
        for (step, law) in iproduct!(&space.steps_from(&state).unwrap_or_default(), &laws) {
            let truths = law.holds(space, &state).zip(law.holds(space, &step.state));
            ensure(truths.is_none_or(|(before, after)| before == after), || {
                let state = space.describe(&state);
                format!("{} changes `{}` in {state}, against: {proof:#?}", step.name, law.text)
            })?;
        }
    }
    Ok(())
}

/// States inside the types, reachable or not: a walk from a start that sets or swaps cells at random.
fn scatter(space: &Space, rng: &mut Rng) -> Vec<Vec<u64>> {
    let mut states = vec![space.start(0).to_vec()];
    for _ in 0..SCATTERED {
        let mut state = states[states.len() - 1].clone();
        let Some(field) = rng.choice(&space.layout.fields).filter(|field| field.len > 0) else { continue };
        let (cell, other) = (rng.usize(..field.len), rng.usize(..field.len));
        let changes = match rng.bool() && cell != other {
            true => vec![(cell, field.code(&state, other)), (other, field.code(&state, cell))],
            false => vec![(cell, rng.u64(..) & field.mask())],
        };
        for (cell, code) in changes {
            let (word, shift) = field.place(cell);
            state[word] = state[word] & !(field.mask() << shift) | code << shift;
        }
        if space.check_state(&state).is_ok() {
            states.push(state);
        }
    }
    states.into_iter().unique().collect()
}

/// Three numbers, and moves that add multiples of one to another, so that invariants lean on each other.
fn mixer(rng: &mut Rng, goal: &str) -> String {
    let (names, unit) = (["a", "b", "c"], rng.u32(2..=4));
    let mut toml = format!("goal.when = '{goal}'\n");
    for name in names {
        toml += &format!("state.{name} = {{ type = '0..23', start = {} }}\n", unit * rng.u32(..4));
    }
    for number in 0..rng.u32(1..=4) {
        let (target, source) = (names[rng.usize(..3)], names[rng.usize(..3)]);
        let (sign, times, more) = (["=", "+=", "-="][rng.usize(..3)], rng.u32(..3), unit * rng.u32(..2));
        toml +=
            &format!("[[move]]\nname = 'm{number}'\ndo = '{target} {sign} {times} * {source} + {more}'\n");
    }
    toml
}

#[test]
fn invariants_that_lean_on_others_are_stated_with_them() {
    let together = Cell::new(0);
    let puzzle = |rng: &mut Rng| {
        let goal = format!("a == {}", rng.u32(..24));
        mixer(rng, &goal)
    };
    for_all(150, puzzle, |file, case, rng| {
        let settings = on_eval();
        let space = told(case, Space::new(case, &settings))?;
        let Some(proof) = told(case, prove(&space, None))? else { return Ok(()) };
        let is_joint = matches!(parse(&proof), Some((Claim::Inductive, laws)) if laws.len() > 1);
        together.set(together.get() + u32::from(is_joint));
        check_wording(file, &space, &proof, &Plain::search(&space, 100).states(), rng)
    });
    assert!(together.get() >= 15 || std::env::var_os("PUZZLERUN_SEED").is_some(), "{together:?}");
}

/// The sentences of a proof that no goal can be reached, if one is found.
fn prove(space: &Space, states: Option<&[u64]>) -> Run<Option<Vec<String>>> {
    let reason = |certificate| Reason {
        evidence: Evidence::Invariant(std::sync::Arc::new(certificate)),
        refused: Vec::new(),
    };
    Ok(invariant::prove(space, states)?
        .map(|certificate| reason::sentences(space, Some(&reason(certificate)))))
}

/// Requires that what is proved impossible is never reached, and that at least so many of the puzzles have a proof.
fn assert_sound_and_of_use(seeds: u64, puzzle: fn(&mut Rng) -> String, least: u32) {
    let proved = Cell::new(0);
    for_all(seeds, puzzle, |_, case, _| {
        let settings = on_eval();
        let Ok(space) = Space::new(case, &settings) else { return Ok(()) };
        let Some(proof) = told(case, prove(&space, None))? else { return Ok(()) };
        proved.set(proved.get() + 1);
        let goal = Plain::search(&space, 3000).reached.into_values().find(|reached| reached.is_goal);
        ensure(goal.is_none(), || format!("a goal is reached, against: {proof:#?}"))
    });
    assert!(proved.get() >= least || std::env::var_os("PUZZLERUN_SEED").is_some(), "{proved:?}");
}

#[test]
fn goals_with_remainders_and_extremes_are_proved_rightly() {
    let puzzle = |rng: &mut Rng| {
        let mut side = || {
            let sums = [
                "a",
                "b + c",
                "a - b",
                "2 * c - a",
                "min(a, b, c)",
                "max(a, b, c)",
                "max(a, b + 1)",
                "min(c, 7)",
            ];
            match (pick(rng, sums), rng.u32(..8), rng.u32(2..12)) {
                (sum, 0..=2, modulus) => format!("({sum}) % {modulus}"),
                (sum, 3, bits) => format!("({sum}) & {bits}"),
                (_, 4, number) => (number - 2).to_string(),
                (sum, ..) => sum.into(),
            }
        };
        let sides = [side(), side(), side(), side()];
        let [first, second] = [(); 2].map(|()| pick(rng, ["==", "==", "==", "!=", "<", ">="]));
        let joint = pick(rng, ["and", "and", "or", "and not"]);
        mixer(rng, &format!("{} {first} {} {joint} {} {second} {}", sides[0], sides[1], sides[2], sides[3]))
    };
    assert_sound_and_of_use(1500, puzzle, 250);
}

/// Rewrites a word of `ABC`, in a list or in an array of one size.
fn rewriter(rng: &mut Rng) -> String {
    let is_list = rng.u8(..4) > 0;
    let word =
        |rng: &mut Rng, len: usize| (0..len).map(|_| pick(rng, ['A', 'B', 'B', 'C'])).collect::<String>();
    let some = |rng: &mut Rng, least: usize| {
        let len = rng.usize(least..4);
        word(rng, len)
    };
    let (start, target) = if is_list { (some(rng, 1), some(rng, 0)) } else { (word(rng, 5), word(rng, 5)) };
    let goal = match rng.u8(..8) {
        0 => format!("count(c == 'B' for c in w) % {} == {}", rng.u8(2..5), rng.u8(..2)),
        1 => "'C' not in w and len(w) % 2 == 0".into(),
        2 => "all(c == 'A' for c in w) or w[0] == 'C' and len(w) == 1".into(),
        3 => "count(c == 'A' for c in w) == count(c == 'B' for c in w) + n".into(),
        _ => format!("w == '{target} '[..<{}]", target.len()),
    };
    let size = if is_list { "..7" } else { "5" };
    let mut toml = format!(
        "goal.when = \"{goal}\"\nstate.n = {{ type = '0..1', start = 0 }}\n\
         state.w = {{ type = \"[{size}] char('ABC')\", start = \"'{start} '[..<{}]\" }}\n",
        start.len()
    );
    for number in 0..rng.u8(1..4) {
        let (old, letter) = (some(rng, 1), word(rng, 1));
        let (len, new) = (old.len(), if is_list { some(rng, 0) } else { word(rng, old.len()) });
        let (old, new) = (format!("'{old} '[..<{len}]"), format!("'{new} '[..<{}]", new.len()));
        let places = format!("i in {}..len(w) - {len}", rng.u8(..2));
        let (loops, action) = match rng.u8(..if is_list { 12 } else { 5 }) {
            0 | 1 => {
                (places, format!("require w[i..<i + {len}] == {old}; w = w[..<i] ++ {new} ++ w[i + {len}..]"))
            }
            2 => (
                "i in 0..<len(w), j in 0..<len(w)".into(),
                format!("require w[i] != w[j]; w[i], w[j] = w[j], '{letter}'"),
            ),
            3 => (places, format!("if w[i] == '{letter}' {{ w[i..<i + {len}] = {old}; n = 1 - n }}")),
            4 => (
                "_ in 0..0".into(),
                format!("let i = find(w, {old}); require i >= 0; w = w[..<i] ++ {new} ++ w[i + {len}..]"),
            ),
            5 | 6 => ("_ in 0..0".into(), format!("w = w ++ w[{}..]", rng.u8(..3))),
            7 => (places, format!("w = w[..<i] ++ {new} ++ w[i..]")),
            8 => (places, format!("require w[i] != '{letter}'; w = w[i + 1..] ++ w[..<i]")),
            9 => ("_ in 0..0".into(), format!("require len(w) > n; w = w[..<len(w) - 1] ++ {new}")),
            _ => (places, format!("require w[i..<i + {len}] == {old}; w = w[..<i] ++ w[i + {len}..]")),
        };
        toml += &format!("[[move]]\nname = 'm{number}'\nfor = '{loops}'\ndo = \"{action}\"\n");
    }
    toml
}

#[test]
fn counts_of_letters_are_proved_rightly() {
    assert_sound_and_of_use(1500, rewriter, 300);
}
