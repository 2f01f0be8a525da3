//! The states at each depth, as bars.

use crate::base::diagnostic::grouped;
use crate::search::bfs::Layers;

/// The most bars in a chart for the terminal, and the most characters in one.
const BARS: usize = 60;
const LENGTH: usize = 40;

/// A run of depths, as it is labelled, and the states at them.
pub struct Bucket {
    pub label: String,
    pub states: u64,
}

/// The layers in at most `most` runs of one length, but for the last.
pub fn buckets(layers: &Layers, most: usize) -> Vec<Bucket> {
    let (run, mut sizes) = (layers.len().div_ceil(most).max(1), layers.iter());
    let bucket = |first: usize| {
        let last = layers.depth().min(first + run - 1);
        let label = if first == last { first.to_string() } else { format!("{first}..{last}") };
        Bucket { label, states: sizes.by_ref().take(run).sum() }
    };
    (0..layers.len()).step_by(run).map(bucket).collect()
}

pub fn bars(layers: &Layers) -> String {
    let buckets = buckets(layers, if layers.len() > BARS { BARS / 3 } else { BARS });
    let tallest = buckets.iter().map(|bucket| bucket.states).max().unwrap_or(1);
    let left = buckets.iter().map(|bucket| bucket.label.len()).fold("depth".len(), usize::max);
    let right = grouped(tallest).len().max("states".len());
    let mut chart = format!("{:>left$}  {:>right$}\n", "depth", "states");
    for Bucket { label, states } in buckets {
        let eighths = (states * 8 * LENGTH as u64).div_ceil(tallest) as usize;
        let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        chart += &format!("{label:>left$}  {:>right$}  {}{tip}\n", grouped(states), "█".repeat(eighths / 8));
    }
    chart
}
