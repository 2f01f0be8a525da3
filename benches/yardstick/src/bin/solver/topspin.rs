//! TopSpin with 14 tokens and a turntable of 4, by IDA*.
//!
//! The ring looks the same from every place, so one table of seven neighbouring tokens is read four ways.

use crate::patterns::{Coordinate, Distances};

const TOKENS: usize = 14;
const TURNTABLE: usize = 4;
/// The first token of each run of seven that is looked up. Together they cover the ring.
const RUNS: [usize; 4] = [0, 7, 3, 10];

/// The places of a run's first four tokens and of its other three, counted from where the run belongs.
#[derive(Clone, Copy)]
struct Run {
    head: u16,
    tail: u16,
}

pub struct Solver {
    head: Coordinate<TOKENS>,
    tail: Coordinate<TOKENS>,
    distances: Distances,
}

/// How far `place` is clockwise of `origin`.
fn past(origin: usize, place: usize) -> usize {
    (place + TOKENS - origin) % TOKENS
}

fn spun(places: &[u8], spin: usize) -> Vec<u8> {
    let moved = |&place: &u8| match past(spin, place.into()) {
        offset @ ..TURNTABLE => ((spin + TURNTABLE - 1 - offset) % TOKENS) as u8,
        _ => place,
    };
    places.iter().map(moved).collect()
}

/// Spins that do not overlap commute, so they are made in ascending order only.
fn is_redundant(last: usize, spin: usize) -> bool {
    spin == last || (spin < last && past(last, spin).min(past(spin, last)) >= TURNTABLE)
}

impl Solver {
    pub fn new() -> Self {
        let head = Coordinate::new(vec![0, 1, 2, 3], spun);
        let tail = Coordinate::new(vec![4, 5, 6], spun);
        Self { distances: Distances::new(&head, &tail), head, tail }
    }

    pub fn fewest_moves(&self, ring: &[u8]) -> u32 {
        let runs = RUNS.map(|first| {
            let place = |i| ring.iter().position(|&token| usize::from(token) == (first + i) % TOKENS + 1);
            let places: Vec<_> = (0..7).map(|i| past(first, place(i).expect("every token")) as u8).collect();
            Run { head: self.head.number(&places[..4]), tail: self.tail.number(&places[4..]) }
        });
        (0..).find(|&moves| self.solves(runs, moves, None)).unwrap()
    }

    fn solves(&self, runs: [Run; 4], moves: u32, last: Option<usize>) -> bool {
        if runs.iter().any(|run| self.distances.get(run.head, run.tail) > moves) {
            return false;
        }
        let after = |spin| {
            std::array::from_fn(|i| {
                let spin = past(RUNS[i], spin);
                Run { head: self.head.after(runs[i].head, spin), tail: self.tail.after(runs[i].tail, spin) }
            })
        };
        moves == 0
            || (0..TOKENS)
                .filter(|&spin| !last.is_some_and(|last| is_redundant(last, spin)))
                .any(|spin| self.solves(after(spin), moves - 1, Some(spin)))
    }
}
