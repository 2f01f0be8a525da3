//! The answer to a workload: how many states lie at each depth.

use std::fmt;

/// Layer sizes, run-length encoded because `pots` has two million layers.
#[derive(Default)]
pub struct Layers {
    runs: Vec<(usize, usize)>,
}

impl Layers {
    #[inline]
    pub fn push(&mut self, size: usize) {
        match self.runs.last_mut() {
            Some((last, repeats)) if *last == size => *repeats += 1,
            _ => self.runs.push((size, 1)),
        }
    }
}

/// Prints `states`, `depth` and `layers` lines; `2*7` means seven layers of two.
impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let states: usize = self.runs.iter().map(|(size, repeats)| size * repeats).sum();
        let count: usize = self.runs.iter().map(|(_, repeats)| repeats).sum();
        write!(f, "states {states}\ndepth {}\nlayers", count - 1)?;
        self.runs.iter().try_for_each(|(size, repeats)| match repeats {
            1 => write!(f, " {size}"),
            _ => write!(f, " {size}*{repeats}"),
        })
    }
}
