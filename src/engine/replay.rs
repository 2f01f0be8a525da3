//! Paths, and their replay on the evaluator, which gives them their move names and vouches for them.

use super::Space;
use crate::instance::Walk;
use crate::limits::{Halt, Run};

/// A start, then each move by its place among those available. Both engines number them alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<u32>);

impl Space<'_> {
    pub fn replay(&self, Path(choices): &Path) -> Run<Walk> {
        let mut walk = Walk { start: self.start(choices[0] as usize).to_vec(), steps: Vec::new() };
        for (made, &choice) in choices[1..].iter().enumerate() {
            if made % 256 == 255 {
                self.limits().poll()?;
            }
            walk.steps.push(self.step(walk.end(), choice).map_err(|halt| walk.blame(halt))?);
        }
        Ok(walk)
    }

    /// Adds to an error the moves that lead to the state where it arose.
    pub fn blame(&self, halt: Halt, path: &Path) -> Halt {
        match (halt, path.0.is_empty()) {
            (error @ Halt::Error(_), false) => {
                self.replay(path).map_or_else(|earlier| earlier, |walk| walk.blame(error))
            }
            (other, _) => other,
        }
    }
}
