//! Strongly connected components, by Pearce's variant (2016) of Tarjan's algorithm (1972), without recursion.

use crate::base::limits::{Limits, Run};

/// The nodes of a graph, component by component. No edge leads to a later component, and within a component the nodes are
/// in the postorder of a depth-first search, so most edges lead to an earlier node.
pub struct Components {
    order: Vec<u32>,
    /// Whether each place in `order` is the last of its component.
    is_last: Vec<bool>,
}

impl Components {
    pub fn of<I: Iterator<Item = u32>>(
        len: usize,
        successors: impl Fn(u32) -> I,
        limits: &Limits,
    ) -> Run<Self> {
        const UNSEEN: u32 = 0;
        const DONE: u32 = u32::MAX;
        // The least visiting number that each node is known to reach.
        let mut low = limits.filled(UNSEEN, len)?;
        let mut found = Self { order: Vec::with_capacity(len), is_last: limits.filled(false, len)? };
        let (mut path, mut finished, mut visits) = (Vec::new(), Vec::new(), 0);
        for root in 0..len as u32 {
            let mut next = (low[root as usize] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = next.take() {
                    visits += 1;
                    low[node as usize] = visits;
                    path.push((node, visits, finished.len(), successors(node)));
                    if visits % 4096 == 0 {
                        limits.poll()?;
                    }
                }
                let Some((node, number, first_finished, targets)) = path.last_mut() else { break };
                let mut least = low[*node as usize];
                next = targets.find(|&target| {
                    let theirs = low[target as usize];
                    least = if theirs == UNSEEN { least } else { least.min(theirs) };
                    theirs == UNSEEN
                });
                low[*node as usize] = least;
                if next.is_some() {
                    continue;
                }
                finished.push(*node);
                if least == *number {
                    found.order.extend(
                        finished.drain(*first_finished..).inspect(|&member| low[member as usize] = DONE),
                    );
                    found.is_last[found.order.len() - 1] = true;
                }
                path.pop();
                if let Some(&(parent, ..)) = path.last() {
                    low[parent as usize] = low[parent as usize].min(least);
                }
            }
        }
        Ok(found)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let mut is_last = self.is_last.iter();
        self.order.chunk_by(move |_, _| is_last.next() == Some(&false))
    }
}
