//! Pattern databases for puzzles whose moves are always available, and whose moves have inverses.

use std::collections::HashMap;

const UNSEEN: u8 = u8::MAX;

/// One aspect of a state, such as the twists of the corners. Its values are numbered, with the goal's as 0.
pub struct Coordinate<const MOVES: usize> {
    numbers: HashMap<Vec<u8>, u16>,
    successors: Vec<[u16; MOVES]>,
}

impl<const MOVES: usize> Coordinate<MOVES> {
    pub fn new(goal: Vec<u8>, after: impl Fn(&[u8], usize) -> Vec<u8>) -> Self {
        let mut numbers = HashMap::from([(goal.clone(), 0)]);
        let mut values = vec![goal];
        let mut successors = Vec::new();
        while let Some(value) = values.get(successors.len()).cloned() {
            successors.push(std::array::from_fn(|turn| {
                *numbers.entry(after(&value, turn)).or_insert_with_key(|new| {
                    values.push(new.clone());
                    u16::try_from(values.len() - 1).expect("a coordinate fits 16 bits")
                })
            }));
        }
        Self { numbers, successors }
    }

    pub fn number(&self, value: &[u8]) -> u16 {
        self.numbers[value]
    }

    pub fn after(&self, number: u16, turn: usize) -> u16 {
        self.successors[usize::from(number)][turn]
    }
}

/// The fewest moves that bring two coordinates to the goal at once.
pub struct Distances {
    width: usize,
    table: Vec<u8>,
}

impl Distances {
    pub fn new<const MOVES: usize>(rows: &Coordinate<MOVES>, columns: &Coordinate<MOVES>) -> Self {
        let width = columns.successors.len();
        let mut table = vec![UNSEEN; rows.successors.len() * width];
        table[0] = 0;
        for depth in 0.. {
            let mut has_grown = false;
            // A move takes a whole row to one other row, and the two fit the cache.
            for (row, next_rows) in rows.successors.iter().enumerate() {
                let layer: Vec<_> =
                    (0..width).filter(|column| table[row * width + column] == depth).collect();
                has_grown |= !layer.is_empty();
                for (turn, &next_row) in next_rows.iter().enumerate() {
                    let next_row = &mut table[usize::from(next_row) * width..][..width];
                    for &column in &layer {
                        let entry = &mut next_row[usize::from(columns.successors[column][turn])];
                        *entry = (*entry).min(depth + 1);
                    }
                }
            }
            if !has_grown {
                break;
            }
        }
        Self { width, table }
    }

    pub fn get(&self, row: u16, column: u16) -> u32 {
        self.table[usize::from(row) * self.width + usize::from(column)].into()
    }
}
