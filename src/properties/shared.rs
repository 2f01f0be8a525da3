//! Code that is compiled for a family of cases does for each of them exactly what the evaluator does.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use itertools::Itertools;

use super::engines::{compare_searches, compare_states, lively};
use super::grammar::File;
use super::harness::{Check, for_all, on_eval, pick, told};
use super::plain::Plain;
use crate::base::limits::Limits;
use crate::engine::{Settings, Space, Thresholds};
use crate::lang::eval::Case;
use crate::lang::input::{Given, Reader};
use crate::search::bfs;

const MAX_STATES: u64 = 60;
const CASES: usize = 7;

/// The definitions of a random puzzle that become inputs, with their types.
const INPUTS: [(&str, &str); 3] = [("scale", "1.."), ("ragged", "[][] int"), ("maze", "lines")];

/// A random puzzle with more inputs, in which the least value of some variables depends on them too.
fn with_inputs(rng: &mut Rng) -> File {
    let File(file) = lively(rng);
    let line = |line: &str| {
        for (name, type_) in INPUTS {
            if let Some(value) = line.strip_prefix(&format!("define.{name} = ")) {
                return format!("input.{name} = {{ type = \"{type_}\", default = {value} }}");
            }
        }
        if rng.u8(..3) == 0 { line.replace("type = \"0..", "type = \"2 - K..") } else { line.into() }
    };
    File(file.lines().map(line).join("\n") + "\n")
}

/// A case of the same rules, in which some of the inputs are drawn anew.
fn variant(case: &Case, varied: &[&str], rng: &mut Rng) -> Option<Case> {
    let mut given = Given::text("input", "");
    for &name in varied {
        let mut rows = |item: fn(&mut Rng) -> String, gap| {
            let rows = (0..rng.usize(2..5)).map(|_| (0..rng.usize(2..5)).map(|_| item(rng)).join(gap));
            rows.collect_vec().join("\n")
        };
        let text = match name {
            "ragged" => rows(|rng| rng.i64(-2..5).to_string(), " "),
            "maze" => rows(|rng| pick(rng, ["a", ".", "z", "é"]).into(), ""),
            "scale" => pick(rng, [1, 1, 2, 3, 40, 1_000_003_i64]).to_string(),
            _ => rng.i64(2..=5).to_string(),
        };
        given.set(&case.rules, name, &text).ok()?;
    }
    Reader::new(&case.rules, &given, &Limits::default()).next()?.ok()
}

/// Compares a case with the evaluator, and says whether it had shared code for its moves.
fn compare(case: &Case, settings: &Settings, rng: &mut Rng) -> Result<bool, String> {
    let eval = on_eval();
    let Ok(reference) = Space::new(case, &eval) else { return Ok(false) };
    let (space, plain) = (told(case, Space::new(case, settings))?, Plain::search(&reference, MAX_STATES));
    compare_states(&space, &reference, &plain.states(), rng)?;
    compare_searches(&space, &plain, rng)?;
    Ok(space.has_shared_moves())
}

#[test]
fn shared_code_agrees_with_the_evaluator() {
    let (cases, shared) = (AtomicU64::new(0), AtomicU64::new(0));
    for_all(150, with_inputs, |_, first, rng| -> Check {
        let thresholds = Thresholds {
            // Now and then a case goes on from shared code to its own.
            compile_after: pick(rng, [u64::MAX, u64::MAX, u64::MAX, 200]),
            share_after: 1,
            eagerness: u64::MAX,
            unrolled_moves: pick(rng, [0, 3, 256, 256]),
            ..Thresholds::default()
        };
        let limits = Limits::new(Some(MAX_STATES), None, None);
        let settings = Settings { thresholds, limits, ..Settings::default() };
        let varied = ["K", "scale", "ragged", "maze"].into_iter().filter(|_| rng.u8(..4) > 0).collect_vec();
        let variants = (0..CASES).flat_map(|_| variant(first, &varied, rng)).collect_vec();
        // The first few make a family, so that the code is compiled for several cases, and then meets others.
        let founders = variants.iter().take(3).flat_map(|case| Space::new(case, &settings)).collect_vec();
        founders.iter().for_each(|space| drop(bfs::census(space)));
        drop(founders);
        for case in &variants {
            let context =
                |failure| format!("{failure}\nwith the inputs {:?} and {thresholds:?}", case.inputs);
            shared.fetch_add(compare(case, &settings, rng).map_err(context)?.into(), Relaxed);
            cases.fetch_add(1, Relaxed);
        }
        Ok(())
    });
    let (cases, shared) = (cases.into_inner(), shared.into_inner());
    println!("{shared} of {cases} cases had shared code");
    assert!(cases <= CASES as u64 || shared * 2 > cases, "most cases should have");
}
