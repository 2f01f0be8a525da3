//! Invariants hold in every reachable state, and a proof of "impossible" never contradicts a plain search.
//! What a proof says of the moves is true of every state inside the types, reachable or not.

use std::cell::Cell;

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::grammar::File;
use super::harness::{Check, Specimen, ensure, for_all, on_eval, told};
use super::plain::Plain;
use crate::diagnostic::Source;
use crate::engine::Space;
use crate::eval::{Case, Machine};
use crate::invariant::{Coset, model, prove};
use crate::typing::{self, Extras};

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

/// What a proof says of its laws.
#[derive(Clone, Copy, PartialEq)]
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

/// The claim of a proof, and the text of each law.
fn parse(proof: &str) -> Option<(Claim, Vec<&str>)> {
    let openings = [
        ("No move changes ", Claim::Conserved),
        ("The start has ", Claim::Inductive),
        ("Every start has ", Claim::Inductive),
        ("Every reachable state has ", Claim::Observed),
    ];
    let (claim, rest) =
        openings.into_iter().find_map(|(opening, claim)| Some((claim, proof.strip_prefix(opening)?)))?;
    let (laws, _) = rest.split_once(", and any move ").or_else(|| rest.split_once(", but "))?;
    Some((claim, laws.split(" or ").flat_map(|laws| laws.split(" and ")).collect()))
}

/// `None` for a law that the language cannot say.
fn read_back<'p>(file: &impl Specimen, space: &Space, law: &'p str) -> Result<Option<Stated<'p>>, String> {
    if !law.contains(" = ") || law.contains(" P") {
        return Ok(None);
    }
    let mut text = law.replace(" mod ", " % ").replace(" = ", " == ");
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
fn check_wording(file: &impl Specimen, space: &Space, proof: &str, states: &[u64], rng: &mut Rng) -> Check {
    // The places of characters and items are no part of the language.
    let Some((claim, texts)) = parse(proof).filter(|_| !proof.contains("counts as its place")) else {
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
                format!("{} changes `{}` in {state}, against: {proof}", step.name, law.text)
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
struct Mixer(String);

impl Mixer {
    fn new(rng: &mut Rng) -> Self {
        let (names, unit) = (["a", "b", "c"], rng.u32(2..=4));
        let mut toml = format!("goal.when = 'a == {}'\n", rng.u32(..24));
        for name in names {
            toml += &format!("state.{name} = {{ type = '0..23', start = {} }}\n", unit * rng.u32(..4));
        }
        for number in 0..rng.u32(1..=4) {
            let (target, source) = (names[rng.usize(..3)], names[rng.usize(..3)]);
            let (sign, times, more) = (["=", "+=", "-="][rng.usize(..3)], rng.u32(..3), unit * rng.u32(..2));
            toml += &format!(
                "[[move]]\nname = 'm{number}'\ndo = '{target} {sign} {times} * {source} + {more}'\n"
            );
        }
        Self(toml)
    }
}

impl Specimen for Mixer {
    fn toml(&self) -> String {
        self.0.clone()
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        std::iter::empty()
    }
}

#[test]
fn invariants_that_lean_on_others_are_stated_with_them() {
    let together = Cell::new(0);
    for_all(150, Mixer::new, |file, case, rng| {
        let settings = on_eval();
        let space = told(case, Space::new(case, &settings))?;
        let Some(proof) = told(case, prove(&space, None))? else { return Ok(()) };
        let is_joint = matches!(parse(&proof), Some((Claim::Inductive, laws)) if laws.len() > 1);
        together.set(together.get() + u32::from(is_joint));
        check_wording(file, &space, &proof, &Plain::search(&space, 100).states(), rng)
    });
    assert!(together.get() >= 15 || std::env::var_os("PUZZLERUN_SEED").is_some(), "{together:?}");
}
