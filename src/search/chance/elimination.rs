//! Sparse Gaussian elimination in floating point, for equations of the form `x = b + P x`.
//!
//! The next node to be eliminated is always one that adds the fewest terms (Markowitz, 1957). Nothing here is trusted:
//! the caller proves its bounds afterwards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashSet;

use crate::base::limits::{Limits, Run};
use crate::search::Work;

/// The work of updating one term, where a sweep over one outcome is 1.
const WORK_PER_UPDATE: Work = 16;

/// The terms of one row of `P`: each node, in order, with its factor.
pub type Row = Vec<(u32, f64)>;

/// An LU decomposition, as the record of each elimination.
pub struct Factors(Vec<Pivot>);

struct Pivot {
    node: usize,
    /// 1 less the node's own factor in its row.
    divisor: f64,
    /// The node's row at that time, divided by `divisor`.
    row: Row,
    /// The rows that had the node, each with its factor there.
    readers: Row,
}

impl Factors {
    /// The factors, unless the equations are singular or `work` runs out.
    pub fn of(mut rows: Vec<Row>, work: &mut Work, limits: &Limits) -> Run<Option<Self>> {
        let mut readers = vec![FxHashSet::default(); rows.len()];
        for (row, reader) in rows.iter().zip(0_u32..) {
            row.iter().for_each(|&(node, _)| _ = readers[node as usize].insert(reader));
        }
        let fill = |node: usize, rows: &[Row], readers: &[FxHashSet<u32>]| {
            Reverse((rows[node].len() * readers[node].len(), node))
        };
        let mut queue: BinaryHeap<_> = (0..rows.len()).map(|node| fill(node, &rows, &readers)).collect();
        let (mut pivots, mut is_done) = (Vec::new(), vec![false; rows.len()]);
        let (mut footprint, mut terms) = (limits.footprint(), 0);
        while let Some(entry @ Reverse((_, node))) = queue.pop() {
            if is_done[node] || entry != fill(node, &rows, &readers) {
                continue;
            }
            is_done[node] = true;
            let mut row = std::mem::take(&mut rows[node]);
            let divisor = 1.0 - take_term(&mut row, node);
            *work = work.saturating_sub(WORK_PER_UPDATE * entry.0.0 as Work + 32);
            if *work == 0 || divisor <= 1e-15 {
                return Ok(None);
            }
            for (other, factor) in &mut row {
                *factor /= divisor;
                readers[*other as usize].remove(&(node as u32));
            }
            let mut pivot = Pivot { node, divisor, row, readers: Vec::new() };
            for reader in std::mem::take(&mut readers[node])
                .into_iter()
                .filter(|&reader| reader as usize != node)
                .sorted()
            {
                let own = &mut rows[reader as usize];
                let factor = take_term(own, node);
                let merged =
                    own.iter().merge_join_by(&pivot.row, |a, b| a.0.cmp(&b.0)).map(|pair| match pair {
                        EitherOrBoth::Left(&term) => term,
                        EitherOrBoth::Both(&(other, own), &(_, added)) => (other, own + factor * added),
                        EitherOrBoth::Right(&(other, added)) => {
                            readers[other as usize].insert(reader);
                            terms += 1;
                            (other, factor * added)
                        }
                    });
                *own = merged.collect();
                pivot.readers.push((reader, factor));
            }
            queue.extend(
                pivot
                    .row
                    .iter()
                    .chain(&pivot.readers)
                    .map(|&(other, _)| fill(other as usize, &rows, &readers)),
            );
            pivots.push(pivot);
            footprint.set(48 * terms + 256 * rows.len());
            limits.poll()?;
        }
        Ok(Some(Self(pivots)))
    }

    /// The solution for the constants `b`.
    pub fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        for Pivot { node, divisor, readers, .. } in &self.0 {
            let own = values[*node] / divisor;
            values[*node] = own;
            readers.iter().for_each(|&(reader, factor)| values[reader as usize] += factor * own);
        }
        for Pivot { node, row, .. } in self.0.iter().rev() {
            values[*node] += row.iter().map(|&(other, factor)| factor * values[other as usize]).sum::<f64>();
        }
        values
    }
}

/// Removes a node's term from a row, and gives its factor.
fn take_term(row: &mut Row, node: usize) -> f64 {
    row.binary_search_by_key(&(node as u32), |term| term.0).map_or(0.0, |at| row.remove(at).1)
}
