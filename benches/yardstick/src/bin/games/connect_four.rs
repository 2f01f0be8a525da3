//! Connect Four on 7 by 6, by the method of Pascal Pons's solver: bitboards, null windows, a transposition table, no move
//! that loses at once, and first the move that makes most threats.
//!
//! A column has seven bits, of which the top one stays clear. A win with `n` discs on the board scores `(44 - n) / 2`.

use crate::Verdict;

const SQUARES: i32 = 42;
const COLUMN: u64 = 0b11_1111;
const FLOOR: u64 = ((1 << 49) - 1) / 127;
/// A prime above 2^17, so that a slot and the low 32 bits of a key determine the key.
const TABLE_SIZE: u64 = 8_388_593;

#[derive(Clone, Copy, Default)]
struct Position {
    mover: u64,
    waiter: u64,
}

impl Position {
    fn filled(self) -> u64 {
        self.mover | self.waiter
    }

    fn playable(self) -> u64 {
        (self.filled() + FLOOR) & (FLOOR * COLUMN)
    }

    fn after(self, square: u64) -> Self {
        Self { mover: self.waiter, waiter: self.mover | square }
    }

    /// The empty squares that would complete a line of `discs`.
    fn threats(self, discs: u64) -> u64 {
        let along = |step: u32| {
            let (up, down) = (|n: u32| discs << (n * step), |n: u32| discs >> (n * step));
            (up(1) & up(2) & (up(3) | down(1))) | (down(1) & down(2) & (down(3) | up(1)))
        };
        let stacked = (discs << 1) & (discs << 2) & (discs << 3);
        (stacked | along(6) | along(7) | along(8)) & (FLOOR * COLUMN) & !self.filled()
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    key: u32,
    least: i8,
    most: i8,
    is_used: bool,
}

pub struct Solver {
    table: Vec<Entry>,
}

impl Solver {
    pub fn new() -> Self {
        Self { table: vec![Entry::default(); TABLE_SIZE as usize] }
    }

    pub fn verdict(&mut self, columns: &str) -> Verdict {
        let play = |at: Position, digit: u8| at.after(at.playable() & COLUMN << (7 * (digit - b'1')));
        let position = columns.bytes().fold(Position::default(), play);
        if position.threats(position.mover) & position.playable() != 0 {
            return Verdict::Won(1);
        }
        let discs = columns.len() as i32;
        let (mut least, mut most) = ((discs - SQUARES) / 2, (SQUARES + 1 - discs) / 2);
        while least < most {
            // Scores far from 0 are the quickest to test.
            let middle = (least + most).div_euclid(2);
            let bar = 1 + if middle > 0 { middle.max(most / 2) } else { middle.min(least / 2) };
            (least, most) = if self.reaches(position, discs, bar) { (bar, most) } else { (least, bar - 1) };
        }
        let longest = (SQUARES + 2 - 2 * least.abs() - discs) as u32;
        match least {
            0 => Verdict::Drawn,
            1.. => Verdict::Won((longest - 1) | 1),
            _ => Verdict::Lost(longest & !1),
        }
    }

    /// Whether the score is at least `bar`. The mover must have no win in one move.
    fn reaches(&mut self, position: Position, discs: i32, bar: i32) -> bool {
        let threats = position.threats(position.waiter);
        let blocks = threats & position.playable();
        let candidates = if blocks == 0 { position.playable() } else { blocks } & !(threats >> 1);
        if candidates == 0 || blocks.count_ones() > 1 {
            return (discs - SQUARES) / 2 >= bar;
        }
        let (least, most) = ((discs + 2 - SQUARES).min(0) / 2, (SQUARES - 1 - discs) / 2);
        if bar <= least || bar > most {
            return bar <= least;
        }
        let key = position.mover + position.filled();
        let slot = (key % TABLE_SIZE) as usize;
        let mut entry = self.table[slot];
        if !entry.is_used || entry.key != key as u32 {
            entry = Entry { key: key as u32, least: least as i8, most: most as i8, is_used: true };
        } else if bar <= entry.least.into() || bar > entry.most.into() {
            return bar <= entry.least.into();
        }
        let (mut ranked, mut count) = ([(0, Position::default()); 7], 0);
        for square in [3, 2, 4, 1, 5, 0, 6].map(|column| candidates & COLUMN << (7 * column)) {
            if square != 0 {
                let next = position.after(square);
                let (rank, mut place) = (next.threats(next.waiter).count_ones(), count);
                while place > 0 && ranked[place - 1].0 < rank {
                    ranked[place] = ranked[place - 1];
                    place -= 1;
                }
                ranked[place] = (rank, next);
                count += 1;
            }
        }
        let is_reached = ranked[..count].iter().any(|&(_, next)| !self.reaches(next, discs + 1, 1 - bar));
        if is_reached {
            entry.least = bar as i8;
        } else {
            entry.most = bar as i8 - 1;
        }
        self.table[slot] = entry;
        is_reached
    }
}
