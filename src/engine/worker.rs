//! The one interface between the language and the searches.

use super::Space;
use super::interpreter::Interpreter;
use crate::limits::{Halt, Limit, Limits, Run};
use crate::native::{Frontier, Kernel, Reached, Sink};

/// A function of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// 1 for a goal, else 0.
    Goal,
    Estimate,
    /// The words of the standard form.
    Form,
    /// A number below [`Space::index_size`] that no other reachable form has.
    Index,
    /// 1 for a state that `states --where` lists, else 0.
    Filter,
    /// For each `[[move]]`, how many of its moves are available. Then, for each variable, how many moves its
    /// bounds refuse.
    Tally,
}

impl Query {
    /// The words in an answer.
    pub fn size(self, space: &Space) -> usize {
        match self {
            Self::Form => space.width(),
            Self::Tally => space.case.rules.moves.len() + space.layout.fields.len(),
            _ => 1,
        }
    }
}

/// A state of a batch could not be dealt with. Those before it have been.
pub struct Failure {
    pub at: usize,
    /// Which of its successors is to blame, if one is.
    pub successor: Option<u32>,
    pub halt: Halt,
}

/// The successors of a batch of states, in order. The vectors are buffers, longer than what they hold.
pub struct Successors {
    pub(super) width: usize,
    pub(super) words: Vec<u64>,
    /// Empty if no move has a cost.
    pub(super) costs: Vec<i64>,
    has_costs: bool,
    /// How many successors the buffers can hold.
    capacity: usize,
    /// For each state expanded, how many successors it and those before it have.
    pub(super) ends: Vec<u32>,
    pub(super) len: usize,
    pub(super) parents: usize,
    /// Empty without `[symmetry]`.
    forms: Vec<u64>,
}

impl Successors {
    pub fn new(space: &Space) -> Self {
        let (words, costs, ends, forms) = Default::default();
        let (width, has_costs) = (space.width(), space.case.rules.has_costs());
        Self { width, words, costs, has_costs, capacity: 0, ends, len: 0, parents: 0, forms }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn states(&self) -> &[u64] {
        &self.words[..self.len * self.width]
    }

    /// What tells successors apart: their standard forms, or else themselves.
    #[inline]
    pub fn keys(&self) -> &[u64] {
        if self.forms.is_empty() { self.states() } else { &self.forms[..self.len * self.width] }
    }

    #[inline]
    pub fn state(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    #[inline]
    pub fn key(&self, index: usize) -> &[u64] {
        &self.keys()[index * self.width..][..self.width]
    }

    #[inline]
    pub fn cost(&self, index: usize) -> i64 {
        if self.has_costs { self.costs[index] } else { 1 }
    }

    #[inline]
    pub fn ends(&self) -> &[u32] {
        &self.ends[..self.parents]
    }

    /// The indices of one state's successors.
    #[inline]
    pub fn of(&self, parent: usize) -> std::ops::Range<usize> {
        parent.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[parent] as usize
    }

    pub(super) fn grow(&mut self, limits: &Limits) -> Result<(), Limit> {
        let capacity = (self.capacity * 2).max(16);
        u32::try_from(capacity).map_err(|_| Limit::Memory)?;
        limits.claim(capacity * (self.width + 1) * size_of::<u64>())?;
        self.words.resize(capacity * self.width, 0);
        self.costs.resize(if self.has_costs { capacity } else { 0 }, 1);
        self.capacity = capacity;
        Ok(())
    }

    /// Appends a copy of `state`, to be edited.
    pub(super) fn push(&mut self, state: &[u64], cost: i64, limits: &Limits) -> Result<&mut [u64], Limit> {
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

    /// Goes on through `count` states as far as native code can.
    #[inline(always)]
    fn fill(&mut self, kernel: &Kernel, states: &[u64], count: usize) -> Reached {
        let (states, count) = (&states[self.parents * self.width..], count - self.parents);
        self.receive(|sink| kernel.expand(states, count, sink))
    }

    #[inline(always)]
    fn receive(&mut self, run: impl FnOnce(Sink) -> Reached) -> Reached {
        let (words, costs, ends) = (&mut self.words, &mut self.costs, &mut self.ends[self.parents..]);
        let reached = run(Sink { words, costs, ends, len: self.len, capacity: self.capacity });
        self.parents += reached.states;
        self.len = self.ends().last().map_or(0, |&end| end as usize);
        reached
    }

    /// Ends the successors of one state.
    pub(super) fn close(&mut self) {
        self.ends[self.parents] = self.len as u32;
        self.parents += 1;
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.len = len;
    }

    /// Empties it, to take the successors of up to so many states.
    #[inline]
    pub fn clear(&mut self, parents: usize) {
        (self.len, self.parents) = (0, 0);
        if self.ends.len() < parents {
            self.ends.resize(parents, 0);
        }
    }
}

/// One thread's access to the rules.
pub struct Worker<'a> {
    pub space: &'a Space<'a>,
    interpreter: Interpreter<'a>,
    is_symmetric: bool,
}

impl<'a> Worker<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        Self { space, interpreter: Interpreter::new(space), is_symmetric: space.is_symmetric() }
    }

    /// Replaces `out` by the start states, as if they were the successors of one state.
    pub fn starts(&mut self, out: &mut Successors) -> Result<(), Failure> {
        out.clear(1);
        for state in self.space.starts.chunks(out.width) {
            out.push(state, 1, self.space.limits()).map_err(|limit| Failure::new(0, limit.into()))?;
        }
        out.close();
        self.standardize(0, out)
    }

    /// Replaces `out` by the successors of `count` states.
    #[inline(always)]
    pub fn expand(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        out.clear(count);
        self.extend(states, count, out)
    }

    /// The same, where `out` has the successors of the first few already.
    #[inline(always)]
    pub fn extend(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        let first = out.len;
        // A deep search comes here once for every state or two, so the usual case is kept short.
        if let Some(kernel) = self.space.compiled(None) {
            out.fill(kernel, states, count);
        }
        if out.parents == count && !self.is_symmetric {
            return Ok(());
        }
        let expanded = self.successors(states, count, out);
        self.standardize(first, out).and(expanded)
    }

    /// Extends `out` to as many of `most` states as native code can, and admits their successors as it goes. It
    /// leaves out costs.
    pub fn sweep(&mut self, mut frontier: Frontier, most: usize, out: &mut Successors) -> Run<()> {
        if let Some(kernel) = self.space.sweep()? {
            frontier.head += out.parents * out.width;
            let count = most - out.parents;
            out.receive(|sink| kernel.sweep(frontier, count, sink));
        }
        Ok(())
    }

    #[inline(never)]
    fn successors(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        while out.parents < count {
            let (first, limits) = (out.parents, self.space.limits());
            let kernel = self.space.kernel(None).map_err(|halt| Failure::new(first, halt))?;
            let reached = kernel.map_or_else(Reached::default, |kernel| out.fill(kernel, states, count));
            let went_on = match reached {
                _ if out.parents == count => break,
                Reached { is_full: 1, .. } => out.grow(limits).map_err(Halt::from),
                Reached { states: 1.., .. } => limits.poll().map_err(Halt::from),
                _ => {
                    let state = &states[first * out.width..][..out.width];
                    self.interpret(None, kernel, |interpreter| interpreter.expand(state, out))
                }
            };
            went_on.map_err(|halt| Failure::new(out.parents, halt))?;
        }
        Ok(())
    }

    /// Lets the evaluator deal with one state that there is no native code for, or that it has given up on.
    fn interpret(
        &mut self,
        function: Option<Query>,
        kernel: Option<&Kernel>,
        work: impl FnOnce(&mut Interpreter<'a>) -> Run<()>,
    ) -> Run<()> {
        let before = self.interpreter.steps();
        work(&mut self.interpreter)?;
        match kernel {
            Some(_) => self.space.excuse(function),
            None => self.space.charge(function, self.interpreter.steps() - before),
        }
        Ok(())
    }

    /// Finds the standard forms of the successors from `first` on.
    #[inline(never)]
    fn standardize(&mut self, first: usize, out: &mut Successors) -> Result<(), Failure> {
        if !self.is_symmetric {
            return Ok(());
        }
        out.forms.resize(out.words.len(), 0);
        let words = first * out.width..out.len * out.width;
        let (states, forms) = (&out.words[words.clone()], &mut out.forms[words]);
        self.answer(Query::Form, states, out.len - first, forms).map_err(|Failure { at, halt, .. }| {
            let culprit = first + at;
            let parent = out.ends().partition_point(|&end| end as usize <= culprit);
            (out.len, out.parents) = (out.of(parent).start, parent);
            Failure { at: parent, successor: Some((culprit - out.len) as u32), halt }
        })
    }

    /// Fills `out` with the answer for each of `count` states.
    #[inline(always)]
    pub fn answer(
        &mut self,
        query: Query,
        states: &[u64],
        count: usize,
        out: &mut [u64],
    ) -> Result<(), Failure> {
        match self.space.compiled(Some(query)).map_or(0, |kernel| kernel.answer(states, count, out)) {
            done if done == count => Ok(()),
            done => self.answer_from(done, query, states, count, out),
        }
    }

    #[inline(never)]
    fn answer_from(
        &mut self,
        mut at: usize,
        query: Query,
        states: &[u64],
        count: usize,
        out: &mut [u64],
    ) -> Result<(), Failure> {
        let width = self.space.width();
        let size = query.size(self.space);
        while at < count {
            let (states, out) = (&states[at * width..], &mut out[at * size..]);
            let kernel = self.space.kernel(Some(query)).map_err(|halt| Failure::new(at, halt))?;
            at += match kernel.map_or(0, |kernel| kernel.answer(states, count - at, out)) {
                0 => self
                    .interpret(Some(query), kernel, |interpreter| {
                        interpreter.answer(query, &states[..width], &mut out[..size])
                    })
                    .map(|()| 1)
                    .map_err(|halt| Failure::new(at, halt))?,
                done => done,
            };
        }
        Ok(())
    }

    /// Like [`Self::answer`] for a query of one word, into a vector of just that length.
    pub fn ask(&mut self, query: Query, states: &[u64], out: &mut Vec<u64>) -> Result<(), Failure> {
        out.resize(states.len() / self.space.width(), 0);
        self.answer(query, states, out.len(), out).inspect_err(|failure| out.truncate(failure.at))
    }
}

impl Failure {
    fn new(at: usize, halt: Halt) -> Self {
        Self { at, successor: None, halt }
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        failure.halt
    }
}
