//! Reference solvers for games: `games WORKLOAD < CASES`.
//!
//! Each is written for its one game, and runs on one thread. A case is a line, and so is its answer, which is for the
//! player to move.

mod boxes;
mod chomp;
mod connect_four;
mod dodgem;
mod pig;

use std::fmt;
use std::process::ExitCode;

const USAGE: &str = "usage: games connect-four|chomp|boxes|dodgem|pig < CASES";

/// A verdict, with the number of moves that both players make until the end.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Won(u32),
    Lost(u32),
    Drawn,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Won(length) => write!(out, "won {length}"),
            Self::Lost(length) => write!(out, "lost {length}"),
            Self::Drawn => write!(out, "drawn"),
        }
    }
}

fn numbers<const N: usize>(line: &str) -> [usize; N] {
    let numbers: Vec<_> = line.split_whitespace().map(|word| word.parse().expect("a size")).collect();
    numbers.try_into().expect("a case has a number for each size")
}

fn answer_each<T: fmt::Display>(mut answer: impl FnMut(&str) -> T) {
    for line in std::io::stdin().lines() {
        println!("{}", answer(&line.expect("the cases are text")));
    }
}

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("connect-four") => {
            let mut solver = connect_four::Solver::new();
            answer_each(|line| solver.verdict(line));
        }
        Some("chomp") => answer_each(|line| chomp::verdict(numbers(line))),
        Some("boxes") => answer_each(|line| boxes::margin(numbers(line))),
        Some("dodgem") => answer_each(|line| dodgem::verdict(numbers(line))),
        Some("pig") => answer_each(|line| pig::chance_of_winning(numbers(line))),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
