//! Integer lattices in Hermite normal form. Every method gives `None` if a number grows past 128 bits.

use num_integer::Integer;

use super::law::Law;

pub type Vector = Vec<i128>;

#[derive(Clone)]
pub struct Lattice {
    /// For each column, the row whose first entry that is not zero is there. That entry is positive.
    rows: Vec<Option<Vector>>,
    /// A rough count of the work done.
    pub work: usize,
}

/// Adds `factor` times `source` to `target`.
pub fn add_multiple(target: &mut [i128], factor: i128, source: &[i128]) -> Option<()> {
    for (entry, &other) in target.iter_mut().zip(source).filter(|(_, other)| **other != 0) {
        // The headroom lets entries be negated and divided without a thought.
        *entry = entry.checked_add(factor.checked_mul(other)?).filter(|sum| sum.unsigned_abs() < 1 << 126)?;
    }
    Some(())
}

impl Lattice {
    pub fn new(columns: usize) -> Self {
        Self { rows: vec![None; columns], work: 0 }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Vector> {
        self.rows.iter().flatten()
    }

    /// The step in which a column can change while those before it do not, or 0 if it cannot.
    pub fn step(&self, column: usize) -> i128 {
        self.rows[column].as_ref().map_or(0, |row| row[column])
    }

    /// Whether it holds every integer point.
    pub fn is_everything(&self) -> bool {
        (0..self.rows.len()).all(|column| self.step(column) == 1)
    }

    /// Says whether the lattice has grown.
    pub fn insert(&mut self, mut vector: Vector) -> Option<bool> {
        let (mut has_grown, columns) = (false, self.rows.len());
        self.work += columns;
        for column in 0..columns {
            // Euclid's algorithm, on whole rows.
            while vector[column] != 0 {
                self.work += columns;
                let row = self.rows[column].get_or_insert_with(|| vec![0; columns]);
                if row[column] != 0 {
                    let quotient = Integer::div_floor(&vector[column], &row[column]);
                    add_multiple(&mut vector, -quotient, row)?;
                } else if vector[column] < 0 {
                    vector.iter_mut().for_each(|entry| *entry = -*entry);
                }
                if vector[column] != 0 {
                    std::mem::swap(row, &mut vector);
                    has_grown = true;
                }
            }
        }
        if has_grown {
            self.reduce()?;
        }
        Some(has_grown)
    }

    /// Keeps the entries above each pivot smaller than it, so that they do not grow.
    fn reduce(&mut self) -> Option<()> {
        for column in 0..self.rows.len() {
            let (above, [Some(row), ..]) = self.rows.split_at_mut(column) else { continue };
            self.work += column / 4;
            for earlier in
                above.iter_mut().flatten().filter(|earlier| !(0..row[column]).contains(&earlier[column]))
            {
                let quotient = Integer::div_floor(&earlier[column], &row[column]);
                add_multiple(earlier, -quotient, row)?;
                self.work += row.len();
            }
        }
        Some(())
    }

    /// The lattice of the values that some linear forms take on this one.
    pub fn project(&self, forms: &[Law]) -> Option<Self> {
        let mut image = Self::new(forms.len());
        // The later rows are the simpler, and keep the numbers small.
        for row in self.rows.iter().rev().flatten() {
            image.insert(forms.iter().map(|form| form.value(row)).collect::<Option<_>>()?)?;
        }
        Some(image)
    }

    /// Equalities and congruences that hold of this lattice's points and of no others. They come from
    /// making its matrix diagonal, as for the Smith normal form.
    pub fn laws(&self) -> Option<Vec<Law>> {
        let columns = self.rows.len();
        // Each column of the matrix, followed by the form that it is the values of.
        let column = |at: usize| {
            self.rows().map(|row| row[at]).chain((0..columns).map(|other| (other == at).into())).collect()
        };
        let (mut open, height): (Vec<Vector>, _) = ((0..columns).map(column).collect(), self.rows().count());
        let mut laws = Vec::new();
        loop {
            let entries = open
                .iter()
                .enumerate()
                .flat_map(|(at, column)| (0..height).map(move |row| (column[row].abs(), at, row)));
            let mut entries = entries.filter(|entry| entry.0 != 0);
            let Some((size, at, row)) =
                entries.clone().find(|entry| entry.0 == 1).or_else(|| entries.by_ref().min())
            else {
                break;
            };
            let mut pivot = open.remove(at);
            for other in open.iter_mut().filter(|other| other[row] != 0) {
                let quotient = other[row] / pivot[row];
                add_multiple(other, -quotient, &pivot)?;
            }
            // With the rest of its row clear, a step on rows changes this column alone.
            let is_alone = open.iter().all(|other| other[row] == 0);
            (0..height).filter(|&other| is_alone && other != row).for_each(|other| pivot[other] %= size);
            if !is_alone || (0..height).any(|other| other != row && pivot[other] != 0) {
                open.push(pivot);
            } else if size > 1 {
                laws.push(Law::new(&pivot[height..], size));
            }
        }
        laws.extend(open.iter().map(|column| Law::new(&column[height..], 0)));
        Some(laws)
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn the_laws_hold_of_exactly_the_lattices_points() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut lattice = Lattice::new(3);
            for _ in 0..rng.usize(0..4) {
                let vector: Vector = (0..3).map(|_| rng.i128(-6..=6)).collect();
                lattice.insert(vector.clone()).unwrap();
                assert!(lattice.laws().unwrap().iter().all(|law| law.value(&vector) == Some(0)));
            }
            let laws = lattice.laws().unwrap();
            for (x, y, z) in iproduct!(-4..=4, -4..=4, -4..=4) {
                let is_lawful = laws.iter().all(|law| law.value(&[x, y, z]) == Some(0));
                assert_eq!(is_lawful, !lattice.clone().insert(vec![x, y, z]).unwrap());
            }
        }
    }
}
