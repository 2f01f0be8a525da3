//! The memory in which generated code keeps arrays, and floods them.
//!
//! Each node that is memory has a part of its own. What is constant is written here, once, and each call of a kernel
//! works on a copy.

use crate::lang::eval::distances::Terrain;

#[derive(Clone, Default)]
pub struct Scratch {
    pub words: Vec<i64>,
    floods: Vec<Flood>,
}

#[derive(Clone, Copy)]
struct Flood {
    terrain: Terrain,
    /// Where the words that describe it begin.
    input: usize,
    /// Where the distances go, which is after those words. The queue follows them.
    output: usize,
}

impl Scratch {
    /// Adds a part that begins with these contents, and gives its place.
    pub fn add(&mut self, contents: impl IntoIterator<Item = i64>) -> usize {
        let first = self.words.len();
        self.words.extend(contents);
        first
    }

    /// Adds a part for a flood of the part at `input`. It gives the flood's number, and the place of its distances.
    pub fn add_flood(&mut self, terrain: Terrain, input: usize) -> (usize, usize) {
        let output = self.add(std::iter::repeat_n(0, 2 * terrain.nodes() + 1));
        self.floods.push(Flood { terrain, input, output });
        (self.floods.len() - 1, output)
    }

    /// Runs the flood that has this number.
    pub fn flood(&mut self, number: usize, from: usize) {
        let Flood { terrain, input, output } = self.floods[number];
        let (before, after) = self.words.split_at_mut(output);
        let (distances, queue) = after.split_at_mut(terrain.nodes());
        terrain.flood(&before[input..], from, distances, queue);
    }
}
