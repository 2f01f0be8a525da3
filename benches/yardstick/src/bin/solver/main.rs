//! Reference solvers for puzzles too large to enumerate: `solver WORKLOAD < CASES`.
//!
//! Each is written for its one puzzle, by the method that is usual for it, and runs on one thread.
//! A case is a line, and so is its answer: the fewest moves.

mod hanoi;
mod pancake;
mod patterns;
mod rubik;
mod tiles;
mod topspin;

use std::process::ExitCode;

const USAGE: &str = "usage: solver tiles|rubik|topspin|hanoi|pancake < CASES";

fn numbers(line: &str) -> Vec<u8> {
    line.split_whitespace().map(|word| word.parse().expect("a case is made of small numbers")).collect()
}

fn answer_each(fewest_moves: impl Fn(&str) -> u32) {
    for line in std::io::stdin().lines() {
        println!("{}", fewest_moves(&line.expect("the cases are text")));
    }
}

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("tiles") => {
            let solver = tiles::Solver::new();
            answer_each(|line| solver.fewest_moves(&numbers(line)));
        }
        Some("rubik") => {
            let solver = rubik::Solver::new();
            answer_each(|line| solver.fewest_moves(line));
        }
        Some("topspin") => {
            let solver = topspin::Solver::new();
            answer_each(|line| solver.fewest_moves(&numbers(line)));
        }
        Some("hanoi") => answer_each(|line| hanoi::fewest_moves(&numbers(line))),
        Some("pancake") => answer_each(|line| pancake::fewest_moves(&numbers(line))),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
