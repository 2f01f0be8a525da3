//! Splits a move into cases in which it is as nearly linear as it can be made.
//!
//! Every state in which the move is available falls under at least one case. A case may also cover states
//! that do not exist, which makes what is learnt from it weaker but never wrong.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binary, Graph, Id, Op};

/// The most times that one move is split, one within another.
const MAX_DEPTH: usize = 6;
/// The most values of one node that are gone through.
const MAX_VALUES: u64 = 256;

pub struct Splitter<'a> {
    pub graph: &'a mut Graph,
    /// The nodes that are best split on first.
    pub pivots: &'a [Id],
    /// Past this much [`Graph::work`], moves are left whole.
    pub max_work: usize,
}

impl Splitter<'_> {
    /// What `outputs` are in each case, given a condition.
    pub fn cases(&mut self, given: Id, outputs: &[Id]) -> Vec<Vec<Id>> {
        let mut cases = Vec::new();
        self.split(given, outputs, MAX_DEPTH, &mut cases);
        cases
    }

    fn split(&mut self, given: Id, outputs: &[Id], depth: usize, cases: &mut Vec<Vec<Id>>) {
        if given == Id::FALSE {
            return;
        }
        let mut pinned = self.graph.facts(&[given]).into_iter().flat_map(|fact| self.pin(fact)).collect();
        let outputs: Vec<_> =
            outputs.iter().map(|&output| self.graph.substitute(output, &mut pinned)).collect();
        let is_affordable = depth > 0 && self.graph.work < self.max_work;
        let Some((node, alternatives)) = is_affordable.then(|| self.choice(&outputs)).flatten() else {
            return cases.push(outputs);
        };
        for alternative in alternatives {
            let mut replaced = FxHashMap::from_iter([(node, alternative)]);
            let given = self.graph.substitute(given, &mut replaced);
            let outputs: Vec<_> =
                outputs.iter().map(|&output| self.graph.substitute(output, &mut replaced)).collect();
            self.split(given, &outputs, depth - 1, cases);
        }
    }

    /// A node and the one value that it has where a fact holds.
    fn pin(&mut self, fact: Id) -> Option<(Id, Id)> {
        Some(match *self.graph.op(fact) {
            Op::Within(id, wanted) if let Some(value) = self.graph.interval(id).meet(wanted)?.single() => {
                (id, self.graph.constant(value))
            }
            Op::Binary(Binary::Xor, id, Id::ONE) => (id, Id::FALSE),
            _ => (fact, Id::TRUE),
        })
    }

    /// A node that stands in the way of linearity, and what it may be.
    fn choice(&mut self, outputs: &[Id]) -> Option<(Id, Vec<Id>)> {
        let obstacles = self.obstacles(outputs);
        let operands: Vec<_> = obstacles.iter().flat_map(|&id| self.graph.op(id).operands()).collect();
        let beneath = self.graph.reachable(&operands, |_| false);
        self.graph.work += beneath.len();
        let is_pivot = |id: &&Id| self.pivots.contains(id) || matches!(self.graph.op(**id), Op::Unknown(_));
        if let Some(&pivot) = beneath.iter().filter(is_pivot).find(|&&id| self.has_few_values(id)) {
            return Some(self.each_value(pivot));
        }
        obstacles.into_iter().find_map(|id| match *self.graph.op(id) {
            Op::Binary(Binary::Min | Binary::Max, a, b) => Some((id, vec![a, b])),
            Op::Select(condition, a, b) => {
                let difference = self.graph.subtract(a, b);
                self.graph.known(difference).is_none().then(|| self.each_value(self.cause(condition)))
            }
            Op::Lookup(_, index) if self.has_few_values(index) => Some(self.each_value(index)),
            _ => None,
        })
    }

    /// The nodes that the outputs are linear in, up to a modulus.
    fn obstacles(&self, outputs: &[Id]) -> Vec<Id> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), outputs.to_vec());
        while let Some(id) = pending.pop() {
            match self.graph.op(id) {
                _ if !seen.insert(id) => {}
                op @ (Op::Sum(..) | Op::Binary(Binary::Mod | Binary::Xor, ..)) => {
                    pending.extend(op.operands())
                }
                _ => found.push(id),
            }
        }
        found
    }

    /// A part of a condition with few values, the earlier the better, as other conditions may share it.
    fn cause(&self, mut condition: Id) -> Id {
        loop {
            condition = match *self.graph.op(condition) {
                Op::Binary(Binary::And | Binary::Or | Binary::Xor, a, _) if self.graph.is_bool(a) => a,
                Op::Within(id, _) | Op::Outside(id, _) if self.has_few_values(id) => return id,
                _ => return condition,
            }
        }
    }

    fn has_few_values(&self, id: Id) -> bool {
        (1..MAX_VALUES).contains(&self.graph.interval(id).span())
    }

    fn each_value(&mut self, id: Id) -> (Id, Vec<Id>) {
        let interval = self.graph.interval(id);
        (id, (interval.low..=interval.high).map(|value| self.graph.constant(value)).collect())
    }
}
