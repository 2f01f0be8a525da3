//! Rewrites a program into cheaper operations, once nothing more needs to be understood about it.
//!
//! The main device is the table. Whatever depends only on a few bits of one word, or on one number with few
//! values, is computed for all of them here and looked up at run time. A long sum or conjunction is first cut
//! into runs of terms that qualify. That one rule gives move tables, permutations of cells and estimates such
//! as the Manhattan distance.

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::FxHashMap;

use super::{Binary, Graph, Id, Interval, Op, Program};
use crate::base::limits::with_stack;

/// The most bits that index one table.
const WINDOW: u32 = 9;
/// The most entries in all the tables of one program, so that they stay in the cache.
const MAX_ENTRIES: usize = 1 << 16;

/// The condition `source & mask == bits`.
struct BitTest {
    source: Id,
    mask: i64,
    bits: i64,
}

/// One test that stands for several conditions on a word.
struct MergedTest {
    test: BitTest,
    parts: Vec<Id>,
}

/// What a node's value depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Support {
    Nothing,
    /// The bits of a node from one shift up to another.
    Window(Id, u32, u32),
    /// A node with few values.
    Pivot(Id),
    Much,
}

impl Support {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            (Self::Window(source, a, b), Self::Window(same, c, d))
                if source == same && b.max(d) - a.min(c) <= WINDOW =>
            {
                Self::Window(source, a.min(c), b.max(d))
            }
            _ if self == other => self,
            _ => Self::Much,
        }
    }
}

struct Lowering<'g> {
    graph: &'g mut Graph,
    uses: FxHashMap<Id, u32>,
    /// With about how many instructions lead from there to the node.
    supports: FxHashMap<Id, (Support, u32)>,
    lowered: FxHashMap<Id, Id>,
    entries_left: usize,
}

impl Program {
    pub fn lower(&mut self) {
        let roots = self.roots();
        let operands =
            self.graph.reachable(&roots, |_| false).into_iter().flat_map(|id| self.graph.op(id).operands());
        let mut uses = FxHashMap::default();
        operands.chain(roots.iter().copied()).for_each(|id| *uses.entry(id).or_default() += 1);
        let (supports, lowered) = Default::default();
        let mut lowering =
            Lowering { graph: &mut self.graph, uses, supports, lowered, entries_left: MAX_ENTRIES };
        self.steps.iter_mut().for_each(|step| step.each_node(&mut |id| *id = lowering.lower(*id)));
        self.share_floods();
    }
}

impl Lowering<'_> {
    fn support(&mut self, id: Id) -> (Support, u32) {
        if let Some(&known) = self.supports.get(&id) {
            return known;
        }
        let (op, interval) = (self.graph.op(id).clone(), self.graph.interval(id));
        let own = match &op {
            Op::Sum(terms, _) => terms.iter().map(|term| 1 + u32::from(term.1 != 1)).sum(),
            Op::Binary(Binary::Div | Binary::Mod | Binary::Pow | Binary::Gcd, ..) | Op::Unary(..) => 3,
            Op::Bits(..) | Op::Select(..) | Op::Within(..) | Op::Outside(..) => 2,
            _ => 1,
        };
        let operands = op.operands().into_iter().map(|operand| with_stack(|| self.support(operand)));
        let (joined, cost) =
            operands.fold((Support::Nothing, own), |a, b| (a.0.join(b.0), a.1.saturating_add(b.1)));
        let support = match (op, joined) {
            _ if interval.single().is_some() => (Support::Nothing, 0),
            (Op::Bits(source, shift, width @ ..=WINDOW), Support::Much) => {
                (Support::Window(source, shift, shift + width), own)
            }
            (op, joined) if op.is_opaque() || joined == Support::Much => {
                (if interval.span() < 1 << WINDOW { Support::Pivot(id) } else { Support::Much }, 0)
            }
            _ => (joined, cost),
        };
        *self.supports.entry(id).or_insert(support)
    }

    fn lower(&mut self, id: Id) -> Id {
        if let Some(&lowered) = self.lowered.get(&id) {
            return lowered;
        }
        let interval = self.graph.interval(id);
        let lowered = match interval.single() {
            Some(value) => self.graph.constant(value),
            None => with_stack(|| self.tabulate(id).unwrap_or_else(|| self.rewrite(id))),
        };
        *self.lowered.entry(id).or_insert(self.graph.narrow(lowered, interval))
    }

    fn rewrite(&mut self, id: Id) -> Id {
        match self.graph.op(id).clone() {
            Op::Sum(terms, constant) => {
                let terms = self.in_runs(terms.into_vec(), |graph, run| graph.sum(run.iter().copied(), 0));
                self.graph.sum(terms, constant)
            }
            Op::Binary(op @ (Binary::And | Binary::Or), a, b)
                if self.graph.is_bool(a) && self.graph.is_bool(b) =>
            {
                let (parts, mut tests) = (self.parts(op, id), Vec::new());
                let parts = self
                    .merge_tests(op == Binary::And, parts, &mut tests)
                    .into_iter()
                    .map(|part| (part, 1))
                    .collect();
                let combine = |graph: &mut Graph, parts: &[(Id, i64)]| {
                    parts[1..].iter().fold(parts[0].0, |all, part| graph.binary(op, all, part.0))
                };
                tests.extend(self.in_runs(parts, combine));
                combine(self.graph, &tests)
            }
            Op::Binary(op @ (Binary::Div | Binary::Mod), a, b)
                if let Some(divisor @ 1..) = self.graph.known(b) =>
            {
                let a = self.lower(a);
                self.divide(op, a, divisor).unwrap_or_else(|| self.graph.binary(op, a, b))
            }
            op => {
                let operands = op.operands().into_iter().map(|operand| self.lower(operand)).collect_vec();
                self.graph.rebuild(id, &operands)
            }
        }
    }

    /// Lowers the terms of a sum or the like, with one table for each run of them that deserves it.
    fn in_runs(
        &mut self,
        terms: Vec<(Id, i64)>,
        combine: impl Fn(&mut Graph, &[(Id, i64)]) -> Id,
    ) -> Vec<(Id, i64)> {
        let mut runs: Vec<(Support, Vec<_>)> = Vec::new();
        for (support, term) in terms.into_iter().map(|term| (self.support(term.0).0, term)).sorted() {
            match runs.last_mut() {
                Some((joined, run)) if joined.join(support) != Support::Much => {
                    *joined = joined.join(support);
                    run.push(term);
                }
                _ => runs.push((support, vec![term])),
            }
        }
        let mut lowered = Vec::new();
        for (support, run) in runs {
            let whole = (support != Support::Much).then(|| combine(self.graph, &run));
            match whole.and_then(|whole| self.tabulate(whole)) {
                Some(table) => lowered.push((table, 1)),
                None => lowered.extend(run.into_iter().map(|(term, factor)| (self.lower(term), factor))),
            }
        }
        lowered
    }

    /// The operands of a tree of one operation, short of any part that has other uses.
    fn parts(&self, op: Binary, root: Id) -> Vec<Id> {
        let (mut parts, mut pending) = (Vec::new(), vec![root]);
        while let Some(id) = pending.pop() {
            match *self.graph.op(id) {
                Op::Binary(same, a, b)
                    if same == op
                        && (id == root || self.uses.get(&id) == Some(&1))
                        && self.graph.is_bool(a)
                        && self.graph.is_bool(b) =>
                {
                    pending.extend([a, b]);
                }
                _ => parts.push(id),
            }
        }
        parts
    }

    /// Turns the tests of several cells in one word into one test under a mask. Gives back the other parts.
    fn merge_tests(&mut self, is_all: bool, parts: Vec<Id>, tests: &mut Vec<(Id, i64)>) -> Vec<Id> {
        let (mut others, mut words) = (Vec::new(), Vec::<MergedTest>::new());
        for part in parts {
            let test = if is_all { part } else { self.graph.not(part) };
            let Some(test) = self.bit_test(test) else {
                others.push(part);
                continue;
            };
            match words
                .iter_mut()
                .find(|word| word.test.source == test.source && word.test.mask & test.mask == 0)
            {
                Some(word) => {
                    word.test.mask |= test.mask;
                    word.test.bits |= test.bits;
                    word.parts.push(part);
                }
                None => words.push(MergedTest { test, parts: vec![part] }),
            }
        }
        for MergedTest { test: BitTest { source, mask, bits }, parts } in words {
            if parts.len() == 1 {
                others.extend(parts);
                continue;
            }
            let source = self.lower(source);
            let masked = self.graph.with_constant(Binary::And, source, mask);
            let matches = self.graph.equals(masked, bits);
            tests.push((if is_all { matches } else { self.graph.not(matches) }, 1));
        }
        others
    }

    /// A condition as a test of bits, if it says that a field has one value.
    fn bit_test(&self, condition: Id) -> Option<BitTest> {
        let (field, value) = match *self.graph.op(condition) {
            Op::Within(field, wanted) => (field, self.graph.interval(field).meet(wanted)?.single()?),
            Op::Binary(Binary::Xor, field, Id::ONE) => (field, 0),
            _ => (condition, 1),
        };
        let Op::Bits(source, shift, width) = *self.graph.op(field) else { return None };
        let mask = (u64::MAX >> (u64::BITS - width)) << shift;
        Some(BitTest { source, mask: mask as i64, bits: value << shift })
    }

    /// Division by a constant as a multiplication and a shift (Granlund and Montgomery, 1994).
    fn divide(&mut self, op: Binary, a: Id, divisor: i64) -> Option<Id> {
        let graph = &mut *self.graph;
        if divisor.count_ones() == 1 {
            return Some(match op {
                Binary::Div => graph.with_constant(Binary::Shr, a, divisor.trailing_zeros().into()),
                _ => graph.bits(a, 0, divisor.trailing_zeros()),
            });
        }
        let interval = graph.interval(a);
        if !Interval::new(-1 << 29, 1 << 29).covers(interval) || divisor > 1 << 29 {
            return None;
        }
        let raise = Integer::div_ceil(&-interval.low.min(0), &divisor);
        let natural = graph.offset(a, raise * divisor);
        let shift = 2 + (interval.high + raise * divisor).max(1).ilog2() + divisor.ilog2();
        let product = graph.scale(natural, (1 << shift) / divisor + 1);
        let quotient = graph.bits(product, shift, u64::BITS);
        Some(if op == Binary::Div {
            graph.offset(quotient, -raise)
        } else {
            graph.sum([(natural, 1), (quotient, -divisor)], 0)
        })
    }

    /// The node as an entry of a table, if that can be done and is cheaper.
    fn tabulate(&mut self, id: Id) -> Option<Id> {
        let (leaf, values): (_, Vec<i64>) = match self.support(id) {
            (Support::Window(source, low, high), 5..) => {
                (source, (0..1 << (high - low)).map(|bits| bits << low).collect())
            }
            (Support::Pivot(pivot), 3..) => {
                let Interval { low, high } = self.graph.interval(pivot);
                (pivot, (low..=high).collect())
            }
            _ => return None,
        };
        self.entries_left = self.entries_left.checked_sub(values.len())?;
        let (first, entries) = (values[0], evaluate(self.graph, id, leaf, values));
        let (table, lowered) = (self.graph.add_table(entries.into()), self.lower(leaf));
        let index = match self.support(id).0 {
            Support::Window(_, low, high) => self.graph.bits(lowered, low, high - low),
            _ => self.graph.offset(lowered, first.wrapping_neg()),
        };
        Some(self.graph.lookup(table, index))
    }
}

/// The value of `root` for each of these values of `leaf`, which is all that it depends on.
fn evaluate(graph: &Graph, root: Id, leaf: Id, values: Vec<i64>) -> Vec<i64> {
    let len = values.len();
    let mut columns = FxHashMap::from_iter([(leaf, values)]);
    let mut constants = Vec::new();
    let order = graph.reachable(&[root], |id| {
        constants.extend(graph.known(id).map(|value| (id, vec![value; len])));
        id == leaf || graph.known(id).is_some()
    });
    columns.extend(constants);
    for id in order {
        let op = graph.op(id);
        let operands = op.operands().iter().map(|operand| &columns[operand][..]).collect_vec();
        let column = (0..len).map(|row| graph.apply(op, |at| operands[at][row])).collect();
        columns.insert(id, column);
    }
    columns.remove(&root).unwrap_or_default()
}
