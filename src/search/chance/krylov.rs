//! Solves equations of the form `x = b + P x` approximately, by BiCGSTAB (van der Vorst, 1992).
//!
//! It suits a well-connected component, whose matrix elimination would fill in. Nothing here is trusted: the caller proves its
//! bounds afterwards.

use super::elimination::Row;
use crate::base::limits::{Limits, Run};
use crate::search::Work;

/// A solution is accepted once no equation is out by more than this share of the greatest constant.
pub const TOLERANCE: f64 = 1e-7;

/// The matrix `P`, row after row.
pub struct SparseMatrix {
    terms: Vec<(u32, f64)>,
    /// Where the terms of each row end.
    ends: Vec<usize>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn greatest_magnitude(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |greatest, item| if item.abs() > greatest { item.abs() } else { greatest })
}

fn add_multiple(sum: &mut [f64], factor: f64, added: &[f64]) {
    sum.iter_mut().zip(added).for_each(|(sum, added)| *sum += factor * added);
}

impl SparseMatrix {
    pub fn new(rows: Vec<Row>) -> Self {
        let (mut terms, mut ends) = (Vec::new(), Vec::new());
        for row in rows {
            terms.extend(row);
            ends.push(terms.len());
        }
        Self { terms, ends }
    }

    /// Writes `x - P x` to `image`.
    fn apply(&self, x: &[f64], image: &mut [f64]) {
        let mut start = 0;
        for ((image, own), &end) in image.iter_mut().zip(x).zip(&self.ends) {
            let row = &self.terms[std::mem::replace(&mut start, end)..end];
            *image = own - row.iter().map(|&(node, factor)| factor * x[node as usize]).sum::<f64>();
        }
    }

    /// The solution for the constants `b`, unless the method breaks down or `work` runs out.
    pub fn solve(&self, constants: Vec<f64>, work: &mut Work, limits: &Limits) -> Run<Option<Vec<f64>>> {
        // The constants are scaled to at most 1, so that their squares do not underflow.
        let (len, scale) = (constants.len(), greatest_magnitude(&constants).max(f64::MIN_POSITIVE));
        let mut residual: Vec<f64> = constants.into_iter().map(|constant| constant / scale).collect();
        // The usual shadow is the first residual. That is often 0 nearly everywhere, which makes the method break down.
        let mut random = fastrand::Rng::with_seed(0);
        let shadow: Vec<f64> = (0..len).map(|_| random.f64()).collect();
        let [mut solution, mut image, mut residual_image] = [(); 3].map(|()| vec![0.0; len]);
        let (mut direction, mut rho) = (residual.clone(), dot(&shadow, &residual));
        while greatest_magnitude(&residual) > TOLERANCE {
            limits.poll()?;
            let Some(left) = work.checked_sub((self.terms.len() + 4 * len) as Work) else { return Ok(None) };
            *work = left;

            self.apply(&direction, &mut image);
            let alpha = rho / dot(&shadow, &image);
            add_multiple(&mut solution, alpha, &direction);
            add_multiple(&mut residual, -alpha, &image);
            if greatest_magnitude(&residual) <= TOLERANCE {
                break;
            }

            self.apply(&residual, &mut residual_image);
            let omega = dot(&residual_image, &residual) / dot(&residual_image, &residual_image);
            add_multiple(&mut solution, omega, &residual);
            add_multiple(&mut residual, -omega, &residual_image);

            let last_rho = std::mem::replace(&mut rho, dot(&shadow, &residual));
            let beta = rho / last_rho * (alpha / omega);
            if !beta.is_finite() {
                return Ok(None);
            }
            for ((direction, residual), image) in direction.iter_mut().zip(&residual).zip(&image) {
                *direction = residual + beta * (*direction - omega * image);
            }
        }
        let is_finite = solution.iter().all(|value| value.is_finite());
        Ok(is_finite.then(|| solution.into_iter().map(|value| value * scale).collect()))
    }
}
