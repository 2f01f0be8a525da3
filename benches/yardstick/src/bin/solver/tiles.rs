//! The 15-puzzle with the hole first, by IDA* on additive pattern databases of 6, 6 and 3 tiles.
//!
//! The tables are read a second time for the board's mirror image in its diagonal.

const GROUPS: [&[usize]; 3] = [&[1, 2, 3], &[4, 5, 8, 9, 12, 13], &[6, 7, 10, 11, 14, 15]];
const UNSEEN: u8 = u8::MAX;

/// For each group, the places of its tiles at four bits a tile.
type Keys = [usize; 3];

fn neighbours(place: usize) -> impl Iterator<Item = usize> {
    let (row, column) = (place / 4, place % 4);
    let steps = [(row > 0, -4), (column < 3, 1), (row < 3, 4), (column > 0, -1)];
    steps.into_iter().filter(|&(is_inside, _)| is_inside).map(move |(_, by)| place.wrapping_add_signed(by))
}

fn mirrored(place: usize) -> usize {
    place % 4 * 4 + place / 4
}

/// The places that the hole can reach without moving a tile of `taken`. Sets have a bit for each place.
fn room(hole: usize, taken: u16) -> u16 {
    let mut room: u16 = 1 << hole;
    loop {
        let grown = (room | room << 4 | room >> 4 | (room & 0x7777) << 1 | (room & 0xEEEE) >> 1) & !taken;
        if grown == room {
            return room;
        }
        room = grown;
    }
}

/// The fewest slides of a group's own tiles, with the hole where it suits best. Other tiles slide for free.
fn distances(group: &[usize]) -> Vec<u8> {
    let shifts = (0..group.len()).map(|i| 4 * i);
    let places = |key: usize| shifts.clone().fold(0, |taken: u16, shift| taken | 1 << (key >> shift & 15));
    let goal = group.iter().rev().fold(0, |key, tile| key << 4 | tile);
    let mut table = vec![UNSEEN; 1 << (4 * group.len())];
    let mut holes_seen = vec![0; table.len()];
    holes_seen[goal] = room(0, places(goal));
    let mut layer = vec![(goal, holes_seen[goal])];
    let mut depth = 0;
    while !layer.is_empty() {
        for (key, holes) in std::mem::take(&mut layer) {
            table[key] = table[key].min(depth);
            for shift in shifts.clone() {
                let from = key >> shift & 15;
                for to in neighbours(from).filter(|to| holes >> to & 1 == 1) {
                    let next = key ^ (from ^ to) << shift;
                    if holes_seen[next] >> from & 1 == 0 {
                        let next_holes = room(from, places(next));
                        holes_seen[next] |= next_holes;
                        layer.push((next, next_holes));
                    }
                }
            }
        }
        depth += 1;
    }
    table
}

#[derive(Clone, Copy, Default)]
struct Slot {
    group: usize,
    shift: usize,
}

#[derive(Clone, Copy, Default)]
struct Board {
    /// The tile in each place, at four bits a place.
    tiles: u64,
    hole: usize,
    keys: Keys,
    mirror_keys: Keys,
}

pub struct Solver {
    tables: [Vec<u8>; 3],
    slots: [Slot; 16],
}

impl Solver {
    pub fn new() -> Self {
        let mut slots = [Slot::default(); 16];
        for (group, tiles) in GROUPS.iter().enumerate() {
            for (i, &tile) in tiles.iter().enumerate() {
                slots[tile] = Slot { group, shift: 4 * i };
            }
        }
        Self { tables: GROUPS.map(distances), slots }
    }

    pub fn fewest_moves(&self, tiles: &[u8]) -> u32 {
        let mut board = Board::default();
        for (place, &tile) in tiles.iter().enumerate() {
            match tile {
                0 => board.hole = place,
                _ => self.toggle(&mut board, tile.into(), place),
            }
        }
        // Each slide changes the colour of the hole's square.
        let parity = (board.hole / 4 + board.hole % 4) as u32 % 2;
        (parity..).step_by(2).find(|&moves| self.solves(&board, moves, None)).unwrap()
    }

    /// Puts a tile in a place, or takes it out again.
    fn toggle(&self, board: &mut Board, tile: usize, place: usize) {
        let (slot, mirror_slot) = (self.slots[tile], self.slots[mirrored(tile)]);
        board.tiles ^= (tile as u64) << (4 * place);
        board.keys[slot.group] ^= place << slot.shift;
        board.mirror_keys[mirror_slot.group] ^= mirrored(place) << mirror_slot.shift;
    }

    fn bound(&self, keys: Keys) -> u32 {
        self.tables.iter().zip(keys).map(|(table, key)| u32::from(table[key])).sum()
    }

    fn solves(&self, board: &Board, moves: u32, last_hole: Option<usize>) -> bool {
        if self.bound(board.keys) > moves || self.bound(board.mirror_keys) > moves {
            return false;
        }
        moves == 0
            || neighbours(board.hole).filter(|&hole| Some(hole) != last_hole).any(|hole| {
                let tile = (board.tiles >> (4 * hole) & 15) as usize;
                let mut next = Board { hole, ..*board };
                self.toggle(&mut next, tile, hole);
                self.toggle(&mut next, tile, board.hole);
                self.solves(&next, moves - 1, Some(board.hole))
            })
    }
}
