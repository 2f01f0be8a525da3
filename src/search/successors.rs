//! The successors of a batch of states: what a worker writes and a search reads.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::{Expand, Failure, System};
use crate::base::limits::{Limit, Limits, Run};

/// Successor states, ordered by parent and then by move. The vectors are reused buffers, and may be longer than their
/// contents.
pub struct Successors {
    width: usize,
    words: Vec<u64>,
    /// The cost of the move to each successor. Empty if every move costs `unit_cost`.
    costs: Vec<i64>,
    has_costs: bool,
    unit_cost: i64,
    /// The standard form of each successor. Empty unless the system is symmetric.
    forms: Vec<u64>,
    is_symmetric: bool,
    /// How many successors the buffers can hold.
    capacity: usize,
    len: usize,
    /// For each expanded parent, the index just past its last successor.
    ends: Vec<u32>,
    parents: usize,
}

/// The buffers of [`Successors`], for a worker that fills them in bulk. It writes from `len`, below `capacity`.
pub struct Buffers<'a> {
    pub words: &'a mut [u64],
    pub costs: &'a mut [i64],
    /// For each parent that it expands, the worker writes here the index just past that parent's last successor.
    pub ends: &'a mut [u32],
    pub len: usize,
    pub capacity: usize,
}

/// The queue and visited set of a breadth-first search, lent to a worker that can expand states and detect duplicates
/// in one fused loop, which is faster than working in batches.
pub struct Sweep<'a> {
    /// The packed states. Those from word `head` on are yet to be expanded, and new states are appended.
    pub queue: &'a mut Vec<u64>,
    pub head: usize,
    /// For each new state, its position among the successors.
    pub places: &'a mut Vec<u32>,
    /// The visited set, with one bit for each dense index.
    pub visited: &'a mut [AtomicU64],
}

/// Reading.
impl Successors {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The words in a state.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many states have been expanded.
    #[inline]
    pub fn parents(&self) -> usize {
        self.parents
    }

    #[inline]
    pub fn states(&self) -> &[u64] {
        &self.words[..self.len * self.width]
    }

    /// The keys for duplicate detection: the successors' standard forms in a symmetric system, and otherwise the
    /// successors themselves.
    #[inline]
    pub fn keys(&self) -> &[u64] {
        if self.forms.is_empty() { self.states() } else { &self.forms[..self.len * self.width] }
    }

    #[inline]
    pub fn state(&self, index: usize) -> &[u64] {
        debug_assert!(index < self.len);
        &self.words[index * self.width..][..self.width]
    }

    #[inline]
    pub fn key(&self, index: usize) -> &[u64] {
        &self.keys()[index * self.width..][..self.width]
    }

    #[inline]
    pub fn cost(&self, index: usize) -> i64 {
        if self.has_costs { self.costs[index] } else { self.unit_cost }
    }

    /// Whether a move leaves its parent unchanged. Such a move does not count as an edge of a graph, as a cycle or as
    /// part of an optimal solution. A move to a different state with the same standard form does count.
    #[inline]
    pub fn is_self_loop(&self, index: usize, parent: &[u64]) -> bool {
        self.state(index) == parent
    }

    #[inline]
    pub fn ends(&self) -> &[u32] {
        &self.ends[..self.parents]
    }

    /// The indices of one state's successors.
    #[inline]
    pub fn of(&self, parent: usize) -> Range<usize> {
        parent.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[parent] as usize
    }
}

/// Writing.
impl Successors {
    pub fn new(system: &impl System) -> Self {
        let profile = system.profile();
        debug_assert!(profile.width > 0);
        Self {
            width: profile.width,
            words: Vec::new(),
            costs: Vec::new(),
            has_costs: profile.has_costs,
            unit_cost: profile.unit_cost,
            forms: Vec::new(),
            is_symmetric: profile.is_symmetric,
            capacity: 0,
            len: 0,
            ends: Vec::new(),
            parents: 0,
        }
    }

    /// Empties the buffers, and prepares them for the successors of up to `parents` states.
    #[inline]
    pub fn clear(&mut self, parents: usize) {
        self.len = 0;
        self.parents = 0;
        if self.ends.len() < parents {
            self.ends.resize(parents, 0);
        }
    }

    /// Replaces the contents by the start states, as if those were the successors of a single parent.
    pub fn start(&mut self, system: &impl System, worker: &mut impl Expand) -> Result<(), Failure> {
        debug_assert!(system.starts().len().is_multiple_of(self.width));
        self.clear(1);
        let added = self.add_parent(|out| {
            for state in system.starts().chunks(out.width) {
                out.push(state, 1, system.resources().limits)?;
            }
            Ok(())
        });
        added.map_err(|halt| Failure::new(0, halt))?;
        self.canonicalize(0, worker)
    }

    /// Adds the successors of the next parent, which `push_all` must [`push`](Self::push). If `push_all` fails, none
    /// are added.
    pub fn add_parent(&mut self, push_all: impl FnOnce(&mut Self) -> Run<()>) -> Run<()> {
        let before = self.len;
        push_all(self).inspect_err(|_| self.len = before)?;
        self.ends[self.parents] = self.len as u32;
        self.parents += 1;
        Ok(())
    }

    /// Appends a copy of `state`, which may then be edited.
    pub fn push(&mut self, state: &[u64], cost: i64, limits: &Limits) -> Result<&mut [u64], Limit> {
        if self.len == self.capacity {
            self.grow(limits)?;
        }
        if self.has_costs {
            self.costs[self.len] = cost;
        }
        let words = &mut self.words[self.len * self.width..][..self.width];
        words.copy_from_slice(state);
        self.len += 1;
        Ok(words)
    }

    /// Lets `fill` write the successors of the next parents in bulk. `fill` returns how many parents it expanded.
    #[inline(always)]
    pub fn add_parents(&mut self, fill: impl FnOnce(Buffers) -> usize) {
        self.parents += fill(Buffers {
            words: &mut self.words,
            costs: &mut self.costs,
            ends: &mut self.ends[self.parents..],
            len: self.len,
            capacity: self.capacity,
        });
        self.len = self.ends().last().map_or(0, |&end| end as usize);
        debug_assert!(self.len <= self.capacity);
    }

    /// Keeps only the wanted successors of the parents from `first` on. `is_wanted` is given a parent, which it finds
    /// in `states`, and a successor. This must come before their standard forms.
    #[inline]
    pub fn retain(&mut self, states: &[u64], first: usize, is_wanted: impl Fn(&[u64], &[u64]) -> bool) {
        // With a width that is known at compile time, a state is compared and copied in registers.
        match self.width {
            1 => self.retain_of_width(1, states, first, is_wanted),
            2 => self.retain_of_width(2, states, first, is_wanted),
            width => self.retain_of_width(width, states, first, is_wanted),
        }
    }

    #[inline(always)]
    fn retain_of_width(
        &mut self,
        width: usize,
        states: &[u64],
        first: usize,
        is_wanted: impl Fn(&[u64], &[u64]) -> bool,
    ) {
        let mut next = first.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        self.len = next;
        for (end, parent) in
            self.ends[first..self.parents].iter_mut().zip(states[first * width..].chunks_exact(width))
        {
            for at in std::mem::replace(&mut next, *end as usize)..*end as usize {
                if is_wanted(parent, &self.words[at * width..][..width]) {
                    self.words.copy_within(at * width..(at + 1) * width, self.len * width);
                    if self.has_costs {
                        self.costs[self.len] = self.costs[at];
                    }
                    self.len += 1;
                }
            }
            *end = self.len as u32;
        }
    }

    /// Doubles the capacity.
    pub fn grow(&mut self, limits: &Limits) -> Result<(), Limit> {
        let capacity = (self.capacity * 2).max(16);
        u32::try_from(capacity).map_err(|_| Limit::Memory)?;
        limits.claim(capacity * (self.width + 1) * size_of::<u64>())?;
        self.words.resize(capacity * self.width, 0);
        self.costs.resize(if self.has_costs { capacity } else { 0 }, 1);
        self.capacity = capacity;
        Ok(())
    }

    /// Computes the standard forms of the successors from index `first` on. If a form fails, the successors of its
    /// parent and of all later parents are dropped.
    #[inline(always)]
    pub(super) fn canonicalize<E: Expand + ?Sized>(
        &mut self,
        first: usize,
        worker: &mut E,
    ) -> Result<(), Failure> {
        if self.is_symmetric { self.find_forms(first, worker) } else { Ok(()) }
    }

    #[inline(never)]
    fn find_forms<E: Expand + ?Sized>(&mut self, first: usize, worker: &mut E) -> Result<(), Failure> {
        self.forms.resize(self.words.len(), 0);
        let words = first * self.width..self.len * self.width;
        let Err(failure) = worker.forms(&self.words[words.clone()], &mut self.forms[words]) else {
            return Ok(());
        };
        let culprit = first + failure.at;
        let parent = self.ends().partition_point(|&end| end as usize <= culprit);
        self.len = self.of(parent).start;
        self.parents = parent;
        Err(Failure { at: parent, successor: Some((culprit - self.len) as u32), halt: failure.halt })
    }
}
