//! Each hint that a shipped puzzle trusts is right in every reachable state of some small inputs.

use std::path::Path;
use std::sync::Arc;

use super::estimate::find_misjudged_solution;
use crate::base::diagnostic::Source;
use crate::base::limits::with_stack;
use crate::engine::{Settings, Space};
use crate::lang::input::{Given, Reader};
use crate::lang::typing::rules::{Hint, Rules};
use crate::lang::typing::{self, Extras};
use crate::search::bfs;

const VALVES: &str =
    "AA 0 BB DD FF\nBB 5 AA CC\nCC 20 BB GG\nDD 9 AA EE\nEE 3 DD\nFF 14 AA GG\nGG 7 FF CC HH\nHH 11 GG";
const PEGS: &str = " ooo \nooooo\noo.oo\nooooo\n ooo ";
const BOXES: &str = "########\n#   #  #\n# $ $  #\n#.#@ . #\n#  $ . #\n#      #\n########";

/// The inputs on which the hints of each puzzle are tested.
const INPUTS: [(&str, &[&str]); 6] = [
    ("classic/pancake", &["3", "5", "7"]),
    ("classic/tiles", &["2 2", "2 4", "3 2  5 4 3 2 1 0  0 1 2 3 4 5"]),
    ("classic/valves", &[VALVES]),
    ("classic/peg-solitaire", &[PEGS, "oooo\noo.o\noooo\noooo\n\n1 2"]),
    ("classic/sokoban-pushes", &[BOXES]),
    ("judge/cake", &["100 2", "700 3", "1500 4"]),
];

fn load(path: &Path) -> Arc<Rules> {
    let source = Source::new("shipped.toml", &std::fs::read_to_string(path).unwrap());
    Arc::new(typing::load(source, &Extras::default()).unwrap())
}

/// Tests the trusted hints on every state of one input, and gives the number of those states.
fn test_every_state(rules: &Arc<Rules>, input: &str) -> u64 {
    let (given, settings) = (Given::text("input", input), Settings::default());
    let case = Reader::new(rules, &given, &settings.limits).next().unwrap().unwrap();
    let space = Space::new(&case, &settings).unwrap();
    let states = bfs::census(&space.without(&[Hint::Symmetry]).unwrap()).unwrap().states;
    for hint in &rules.trust {
        let is_right = match hint {
            Hint::Symmetry => space.find_asymmetry(usize::MAX).unwrap().is_none(),
            Hint::Estimate => find_misjudged_solution(&space, None, states as usize).unwrap().is_none(),
        };
        assert!(is_right, "{hint:?} on {input:?}");
    }
    states
}

#[test]
fn the_hints_that_shipped_puzzles_trust_are_right() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("puzzles");
    let mut pending = vec![top.clone()];
    while let Some(path) = pending.pop() {
        if let Ok(entries) = path.read_dir() {
            pending.extend(entries.map(|entry| entry.unwrap().path()));
            continue;
        }
        let rules = with_stack(|| load(&path));
        let inputs = INPUTS.iter().find(|(name, _)| top.join(name).with_extension("toml") == path);
        assert_eq!(inputs.is_some(), !rules.trust.is_empty(), "{path:?}");
        if let Some((_, inputs)) = inputs {
            let states: u64 = inputs.iter().map(|input| with_stack(|| test_every_state(&rules, input))).sum();
            assert!(states >= 1000, "{path:?} was tested on only {states} states");
        }
    }
}
