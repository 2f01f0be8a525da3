//! Where the states of a graph go: a column for each depth, with the solution along one straight row.
//!
//! Each column is ordered by the mean row of its states' parents, which keeps most links from crossing. This
//! is one sweep of the barycentre method of Sugiyama, Tagawa and Toda.

use itertools::Itertools;

use crate::analyze::neighbourhood::Neighbourhood;

/// The row of each node. The topmost is 0, and a column may be offset by half a row. The solution runs
/// through the middle or, if the columns are to `hang`, along the top.
pub fn rows(Neighbourhood { nodes, links, .. }: &Neighbourhood, hang: bool) -> Vec<f64> {
    let forward = links.keys().filter(|link| nodes[link.source].depth < nodes[link.target].depth);
    let parents = forward.map(|link| (link.target, link.source)).into_group_map();
    let columns = (0..nodes.len()).into_group_map_by(|&node| nodes[node].depth);
    let mut rows = vec![0.0; nodes.len()];
    for (_, column) in columns.into_iter().sorted() {
        let pull = |node: &usize| {
            let mean =
                |parents: &Vec<usize>| parents.iter().map(|&p| rows[p]).sum::<f64>() / parents.len() as f64;
            parents.get(node).map_or(0.0, mean)
        };
        let best = column.iter().copied().find(|&node| nodes[node].is_best);
        let others = column.into_iter().filter(|&node| Some(node) != best);
        let mut column = others.sorted_by(|a, b| pull(a).total_cmp(&pull(b))).collect_vec();
        let middle = match best {
            _ if hang => {
                column.splice(..0, best);
                0.0
            }
            Some(best) => {
                let above = column.partition_point(|node| pull(node) < 0.0);
                let place = (column.len() / 2).clamp(above, column.partition_point(|node| pull(node) <= 0.0));
                column.insert(place, best);
                place as f64
            }
            None => (column.len() - 1) as f64 / 2.0,
        };
        column.iter().enumerate().for_each(|(place, &node)| rows[node] = place as f64 - middle);
    }
    let top = rows.iter().copied().fold(0.0, f64::min);
    rows.into_iter().map(|row| row - top).collect()
}
