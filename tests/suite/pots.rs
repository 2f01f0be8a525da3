//! Pots, against a search written for that one puzzle.

use std::collections::{HashSet, VecDeque};

use itertools::iproduct;

use crate::support::{on_both_engines, run, run_on};

fn by_hand(big_a: u32, big_b: u32, target: u32) -> String {
    let (mut queue, mut seen) = (VecDeque::from([(0, 0, Vec::new())]), HashSet::from([(0, 0)]));
    while let Some((a, b, moves)) = queue.pop_front() {
        if a == target || b == target {
            return format!("{}\n{}", moves.len(), moves.concat());
        }
        let (right, left) = (a.min(big_b - b), b.min(big_a - a));
        let successors = [
            ("FILL(1)\n", big_a, b),
            ("FILL(2)\n", a, big_b),
            ("DROP(1)\n", 0, b),
            ("DROP(2)\n", a, 0),
            ("POUR(1,2)\n", a - right, b + right),
            ("POUR(2,1)\n", a + left, b - left),
        ];
        for (name, a, b) in successors.into_iter().filter(|&(_, a, b)| seen.insert((a, b))) {
            queue.push_back((a, b, [&moves[..], &[name]].concat()));
        }
    }
    "impossible\n".into()
}

#[test]
fn the_judges_sample() {
    let output = on_both_engines(&["puzzles/pots.toml", "--input", "3 5 4"], run).to_string();
    assert_eq!(output, "6\nFILL(2)\nPOUR(2,1)\nDROP(1)\nPOUR(2,1)\nFILL(2)\nPOUR(2,1)\n");
}

#[test]
fn every_pair_of_pots_up_to_30_litres() {
    let file = format!("cases = \"until end\"\n{}", include_str!("../../puzzles/pots.toml"));
    let pairs = || iproduct!(1..=30, 1..=30);
    let agrees = |engine: &str, cases: Vec<(u32, u32, u32)>| {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("input");
        std::fs::write(&input, cases.iter().map(|(a, b, c)| format!("{a} {b} {c}\n")).collect::<String>())
            .unwrap();
        let output =
            run_on(&file, &["puzzle.toml", "--input-file", input.to_str().unwrap(), "--engine", engine]);
        assert_eq!(output.to_string(), cases.iter().map(|&(a, b, c)| by_hand(a, b, c)).collect::<String>());
    };
    agrees("eval", pairs().flat_map(|(a, b)| (0..=a.max(b)).map(move |c| (a, b, c))).collect());
    // Each case is compiled, so one target a pair has to do.
    if cfg!(feature = "native") {
        agrees("native", pairs().map(|(a, b)| (a, b, (7 * a + b) % (a.max(b) + 1))).collect());
    }
}
