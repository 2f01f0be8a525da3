//! Hanoi with four pegs and up to 16 discs, by breadth-first search from both ends.
//!
//! A state is the peg of each disc in two bits, smallest disc lowest, and is its own place in a bitmap.

const LOW_BITS: u32 = 0x5555_5555;

struct Side {
    seen: Vec<u64>,
    frontier: Vec<u32>,
}

impl Side {
    fn new(origin: u32, discs: usize) -> Self {
        let mut side = Self { seen: vec![0; (1_usize << (2 * discs)).div_ceil(64)], frontier: Vec::new() };
        side.visit(origin);
        side
    }

    fn has_seen(&self, state: u32) -> bool {
        self.seen[state as usize / 64] >> (state % 64) & 1 == 1
    }

    fn visit(&mut self, state: u32) {
        if !self.has_seen(state) {
            self.seen[state as usize / 64] |= 1 << (state % 64);
            self.frontier.push(state);
        }
    }

    /// `discs` has the low bit of each disc.
    fn advance(&mut self, discs: u32) {
        for state in std::mem::take(&mut self.frontier) {
            // The shift of the smallest disc on each peg, or 32 for an empty peg.
            let tops = [0, 1, 2, 3].map(|peg| {
                let differences = state ^ (peg * LOW_BITS);
                (!(differences | differences >> 1) & discs).trailing_zeros()
            });
            for a in 0..4 {
                for b in 0..a {
                    let smaller = tops[a].min(tops[b]);
                    if smaller < 32 {
                        self.visit(state ^ ((a ^ b) as u32) << smaller);
                    }
                }
            }
        }
    }
}

pub fn fewest_moves(pegs: &[u8]) -> u32 {
    let start = pegs.iter().rev().fold(0, |state, &peg| state << 2 | u32::from(peg));
    let goal = u32::MAX >> (32 - 2 * pegs.len());
    let (mut near, mut far) = (Side::new(start, pegs.len()), Side::new(goal, pegs.len()));
    let mut moves = 0;
    while !near.frontier.iter().any(|&state| far.has_seen(state)) {
        if far.frontier.len() < near.frontier.len() {
            std::mem::swap(&mut near, &mut far);
        }
        near.advance(goal & LOW_BITS);
        moves += 1;
    }
    moves
}
