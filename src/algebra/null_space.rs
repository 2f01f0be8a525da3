//! Finds the cheapest solution of a system of modular equations, by branch and bound over its null space.

use std::cmp::Reverse;

use itertools::Itertools;

use super::echelon::{Echelon, Residue, Row, add_row};
use super::meter::{Meter, Try};
use crate::base::limits::with_stack;
use crate::base::tuning::NULL_SPACE_CREDIT;
use crate::search::Work;

/// The cheapest counts that have the same effect as `counts`. Of equally cheap ones it takes those that make the
/// earliest moves most often, as their solution comes first in move order.
pub fn cheapest(
    mut counts: Vec<Residue>,
    echelon: &Echelon,
    costs: &[i64],
    meter: &mut Meter,
) -> Try<Vec<Residue>> {
    let rows = echelon.null_space();
    // A cheap solution has few of each move, so the search begins with the fewest in the pivots' columns.
    for row in &rows {
        while counts[row.pivot] >= echelon.modulus / row.multiples {
            add_row(&mut counts, &row.entries, echelon.modulus);
        }
    }
    // No other search has a chance on a puzzle with a large null space, so one of a known size is worth its price.
    let price = rows
        .iter()
        .fold(2 + counts.len() as Work / 32, |price, row| price.saturating_mul(row.multiples.into()));
    if price <= NULL_SPACE_CREDIT {
        meter.left = meter.left.saturating_add(2 * price);
    }
    // A move's count is final once the last row that has it has been chosen. The moves are sorted by that row.
    let settled_after =
        |index: usize| rows.iter().rposition(|row| row.entries[index] != 0).map_or(0, |row| row + 1);
    let (levels, order): (Vec<_>, Vec<_>) =
        (0..counts.len()).map(|index| (settled_after(index), index)).sorted().unzip();
    let sorted = |counts: &[Residue]| order.iter().map(|&index| counts[index]).collect_vec();
    let mut search = Search {
        rows: rows.iter().map(|row| Row { entries: sorted(&row.entries), ..*row }).collect(),
        settled: (0..=rows.len()).map(|level| levels.partition_point(|&other| other <= level)).collect(),
        costs: order.iter().map(|&index| costs[index] as u64).collect(),
        is_uniform: costs.iter().all_equal(),
        modulus: echelon.modulus,
        counts: vec![sorted(&counts); rows.len() + 1],
        best: (u128::MAX, Reverse(counts)),
        order,
    };
    search.visit(0, 0, meter)?;
    Ok(search.best.1.0)
}

struct Search {
    /// The moves, in the order that all but `best` have them in.
    order: Vec<usize>,
    rows: Vec<Row>,
    /// For each level, how many moves have their final counts.
    settled: Vec<usize>,
    costs: Vec<u64>,
    is_uniform: bool,
    modulus: Residue,
    /// The counts at each level. Those that an earlier level has settled are not kept up to date.
    counts: Vec<Vec<Residue>>,
    best: (u128, Reverse<Vec<Residue>>),
}

impl Search {
    /// Tries every multiple of the rows from `level` on. `cost` is that of the moves that earlier levels have settled.
    fn visit(&mut self, level: usize, mut cost: u128, meter: &mut Meter) -> Try<()> {
        let (first, open) =
            (level.checked_sub(1).map_or(0, |above| self.settled[above]), self.settled[level]);
        let newly_settled = &self.counts[level][first..open];
        cost += match self.is_uniform {
            true => newly_settled.iter().map(|&count| u32::from(count)).sum::<u32>().into(),
            false => newly_settled
                .iter()
                .zip(&self.costs[first..])
                .map(|(&n, &cost)| u128::from(n) * u128::from(cost))
                .sum::<u128>(),
        };
        meter.spend(1 + (self.order.len() - first) / 64)?;
        if cost > self.best.0 {
            return Ok(());
        }
        if level == self.rows.len() {
            let mut counts = vec![0; self.order.len()];
            for (at, &index) in self.order.iter().enumerate() {
                counts[index] = self.counts[self.settled.partition_point(|&settled| settled <= at)][at];
            }
            self.best = (cost, Reverse(counts)).min(self.best.clone());
            return meter.spend(self.order.len());
        }
        let (above, below) = self.counts.split_at_mut(level + 1);
        below[0][open..].copy_from_slice(&above[level][open..]);
        for _ in 0..self.rows[level].multiples {
            with_stack(|| self.visit(level + 1, cost, meter))?;
            add_row(&mut self.counts[level + 1][open..], &self.rows[level].entries[open..], self.modulus);
        }
        Ok(())
    }
}
