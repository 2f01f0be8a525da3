//! The replay of a path on the evaluator, which gives it its move names and vouches for it.

use super::Space;
use crate::instance::Walk;
use crate::limits::{During, Run, Task};
use crate::search::Path;

impl Space<'_> {
    pub fn replay(&self, path: &Path) -> Run<Walk> {
        self.walk_along(path).during(Task::Replay)
    }

    fn walk_along(&self, Path(choices): &Path) -> Run<Walk> {
        let mut walk = Walk { start: self.start(choices[0] as usize).to_vec(), steps: Vec::new() };
        for (made, &choice) in choices[1..].iter().enumerate() {
            if made % 256 == 255 {
                self.limits().poll()?;
            }
            walk.steps.push(self.step(walk.end(), choice).map_err(|halt| walk.blame(halt))?);
        }
        Ok(walk)
    }
}
