//! Linear equations modulo any number, by elimination to Howell's form (Howell, 1986).
//!
//! The unknowns are how often each move is made, and each move adds its own vector to the state.

use num_bigint::BigUint;
use num_integer::Integer;

use super::meter::{Meter, Try};

/// A number below the modulus, which is at most [`MAX_MODULUS`].
pub type Residue = u16;
pub const MAX_MODULUS: usize = 1 << 14;

pub struct Echelon {
    pub modulus: Residue,
    /// The length of a move's vector.
    equations: usize,
    moves: usize,
    /// Each row is a sum of moves: its vector, followed by how often it has each move.
    rows: Vec<Row>,
}

/// A row whose first entry that is not 0 is in a later column than that of any earlier row.
pub struct Row {
    pub pivot: usize,
    pub entries: Vec<Residue>,
    /// How many multiples of the row differ in that column.
    pub multiples: Residue,
}

/// Adds a multiple of one row to another.
fn add_multiple(row: &mut [Residue], other: &[Residue], factor: Residue, modulus: Residue) {
    for (entry, &added) in row.iter_mut().zip(other).filter(|(_, added)| **added != 0) {
        *entry = ((u32::from(*entry) + u32::from(added) * u32::from(factor)) % u32::from(modulus)) as Residue;
    }
}

impl Echelon {
    pub fn new(vectors: &[Vec<Residue>], equations: usize, modulus: Residue, meter: &mut Meter) -> Try<Self> {
        let (moves, mut rows) = (vectors.len(), Vec::new());
        meter.limits.claim(2 * (moves + equations).pow(2) * size_of::<Residue>())?;
        let with_counts = |(index, vector): (usize, &Vec<Residue>)| {
            vector.iter().copied().chain((0..moves).map(|other| Residue::from(other == index))).collect()
        };
        let mut pending: Vec<Vec<Residue>> = vectors.iter().enumerate().map(with_counts).collect();
        for pivot in 0..equations + moves {
            let Some(first) = pending.iter().position(|row| row[pivot] != 0) else { continue };
            let mut entries = pending.remove(first);
            // Euclid's algorithm on two rows leaves 0 in this column of one of them.
            for other in &mut pending {
                while other[pivot] != 0 {
                    if other[pivot] < entries[pivot] {
                        std::mem::swap(other, &mut entries);
                    }
                    let factor = modulus - other[pivot] / entries[pivot];
                    add_multiple(&mut other[pivot..], &entries[pivot..], factor, modulus);
                    meter.spend((entries.len() - pivot) / 8 + 1)?;
                }
            }
            // The least multiple of the row that has 0 in this column may still matter in later ones.
            let multiples = modulus / entries[pivot].gcd(&modulus);
            if multiples < modulus {
                let mut multiple = vec![0; entries.len()];
                add_multiple(&mut multiple, &entries, multiples, modulus);
                pending.push(multiple);
            }
            rows.push(Row { pivot, entries, multiples });
        }
        Ok(Self { modulus, equations, moves, rows })
    }

    fn rank(&self) -> usize {
        self.rows.partition_point(|row| row.pivot < self.equations)
    }

    /// How many different vectors are sums of moves.
    pub fn span(&self) -> BigUint {
        self.rows[..self.rank()].iter().map(|row| BigUint::from(row.multiples)).product()
    }

    /// How often to make each move so that their sum is `wanted`, if that can be done.
    pub fn solve(&self, wanted: &[Residue]) -> Option<Vec<Residue>> {
        let modulus = self.modulus;
        let mut sum: Vec<_> = wanted.iter().map(|&entry| (modulus - entry) % modulus).collect();
        sum.resize(self.equations + self.moves, 0);
        for Row { pivot, entries, multiples } in &self.rows[..self.rank()] {
            let clears = |&factor: &Residue| {
                (u32::from(sum[*pivot]) + u32::from(entries[*pivot]) * u32::from(factor)) % u32::from(modulus)
                    == 0
            };
            let factor = (0..*multiples).find(clears)?;
            add_multiple(&mut sum, entries, factor, modulus);
        }
        let counts = sum.split_off(self.equations);
        sum.iter().all(|&entry| entry == 0).then_some(counts)
    }

    /// The sums of moves that change nothing, as rows of counts. Every such sum is made in exactly one way by taking
    /// each row fewer than its `multiples` times.
    pub fn null_space(&self) -> Vec<Row> {
        let counts = |row: &Row| Row {
            pivot: row.pivot - self.equations,
            entries: row.entries[self.equations..].to_vec(),
            multiples: row.multiples,
        };
        self.rows[self.rank()..].iter().map(counts).collect()
    }
}

/// Adds a row to some counts.
#[inline]
pub fn add_row(counts: &mut [Residue], row: &[Residue], modulus: Residue) {
    for (count, &added) in counts.iter_mut().zip(row) {
        let sum = *count + added;
        *count = sum.min(sum.wrapping_sub(modulus));
    }
}
