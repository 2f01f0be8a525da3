//! One thread's access to the rules. Native code goes as far through a batch as it can, and the evaluator deals
//! with each state that there is no code for, or that the code gives up on.

use super::interpreter::Interpreter;
use super::{Function, Query, Space};
use crate::base::limits::Run;
use crate::jit::{Frontier, Kernel, Reached, Sink};
use crate::search::{Buffers, Expand, Failure, Successors, Sweep, answers};

pub struct Worker<'a> {
    pub space: &'a Space<'a>,
    interpreter: Interpreter<'a>,
}

impl Expand for Worker<'_> {
    #[inline(always)]
    fn successors(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        let Some(dead_ends) = self.space.dead_ends() else { return self.all_successors(states, count, out) };
        let first = out.parents();
        let expanded = self.all_successors(states, count, out);
        out.retain(states, first, |before, after| !dead_ends.is_entered(before, after));
        expanded
    }

    #[inline(always)]
    fn goals(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.answer(Query::Goal, states, out.len(), out)
    }

    #[inline(always)]
    fn estimates(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.answer(Query::Estimate, states, out.len(), out)
    }

    fn endings(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.answer(Query::Ending, states, out.len(), out)
    }

    fn guesses(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        let query = if self.space.case.rules.guide.is_some() { Query::Guide } else { Query::Estimate };
        self.answer(query, states, out.len(), out)
    }

    #[inline(always)]
    fn forms(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.answer(Query::Form, states, states.len() / self.space.width(), out)
    }

    #[inline(always)]
    fn indices(&mut self, forms: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.answer(Query::Index, forms, out.len(), out)
    }

    fn sweep(&mut self, sweep: Sweep, most: usize, out: &mut Successors) -> Run<()> {
        if let Some(kernel) = self.space.sweep()? {
            let Sweep { queue, head, places, visited } = sweep;
            let frontier = Frontier { queue, head, places, visited };
            let count = most - out.parents();
            receive(out, |sink| kernel.sweep(frontier, count, sink));
        }
        Ok(())
    }
}

impl<'a> Worker<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        Self { space, interpreter: Interpreter::new(space) }
    }

    /// The successors, dead ends included.
    #[inline(always)]
    pub(super) fn all_successors(
        &mut self,
        states: &[u64],
        count: usize,
        out: &mut Successors,
    ) -> Result<(), Failure> {
        // A deep search comes here once for every state or two, so the usual case is kept short.
        if let Some(kernel) = self.space.compiled(Function::Moves) {
            run_moves(kernel, states, count, out);
        }
        if out.parents() == count { Ok(()) } else { self.remaining_successors(states, count, out) }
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
        let kernel = self.space.compiled(Function::Query(query));
        let done = kernel.map_or(0, |kernel| kernel.answer(states, count, out));
        if done == count { Ok(()) } else { self.remaining_answers(done, query, states, count, out) }
    }

    /// Like [`Self::answer`] for a query of one word, into a vector of just that length.
    pub fn ask(&mut self, query: Query, states: &[u64], out: &mut Vec<u64>) -> Result<(), Failure> {
        debug_assert_eq!(query.size(self.space), 1);
        let count = states.len() / self.space.width();
        answers(count, out, |out| self.answer(query, states, count, out))
    }

    #[inline(never)]
    fn remaining_successors(
        &mut self,
        states: &[u64],
        count: usize,
        out: &mut Successors,
    ) -> Result<(), Failure> {
        while out.parents() < count {
            self.advance(states, count, out).map_err(|halt| Failure::new(out.parents(), halt))?;
        }
        Ok(())
    }

    /// Runs native code until it stops, and deals with whatever stopped it.
    fn advance(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Run<()> {
        let limits = self.space.limits();
        let kernel = self.space.kernel(Function::Moves)?;
        let reached = kernel.map_or_else(Reached::default, |kernel| run_moves(kernel, states, count, out));
        self.space.record_states(Function::Moves, reached.states);
        if out.parents() == count {
            Ok(())
        } else if reached.is_full == 1 {
            Ok(out.grow(limits)?)
        } else if reached.states > 0 {
            // The kernel may only have used up its allowance of loop turns, and then gets further when called again.
            Ok(limits.poll()?)
        } else {
            let state = &states[out.parents() * out.width()..][..out.width()];
            self.interpret(Function::Moves, kernel, |interpreter| interpreter.expand(state, out))
        }
    }

    #[inline(never)]
    fn remaining_answers(
        &mut self,
        mut at: usize,
        query: Query,
        states: &[u64],
        count: usize,
        out: &mut [u64],
    ) -> Result<(), Failure> {
        let (function, width, size) = (Function::Query(query), self.space.width(), query.size(self.space));
        while at < count {
            let (states, out) = (&states[at * width..], &mut out[at * size..]);
            let kernel = self.space.kernel(function).map_err(|halt| Failure::new(at, halt))?;
            let done = kernel.map_or(0, |kernel| kernel.answer(states, count - at, out));
            self.space.record_states(function, done);
            if done == 0 {
                let (state, out) = (&states[..width], &mut out[..size]);
                self.interpret(function, kernel, |interpreter| interpreter.answer(query, state, out))
                    .map_err(|halt| Failure::new(at, halt))?;
            }
            at += done.max(1);
        }
        Ok(())
    }

    /// Lets the evaluator deal with one state that there is no native code for, or that it has given up on.
    fn interpret(
        &mut self,
        function: Function,
        kernel: Option<&Kernel>,
        work: impl FnOnce(&mut Interpreter<'a>) -> Run<()>,
    ) -> Run<()> {
        let before = self.interpreter.steps();
        work(&mut self.interpreter)?;
        match (kernel, self.space.compiled(function)) {
            (Some(tried), Some(own)) if std::ptr::eq(tried, own) => self.space.record_fallback(function),
            _ => self.space.record_steps(function, self.interpreter.steps() - before),
        }
        Ok(())
    }
}

/// Goes on through `count` states as far as native code can.
#[inline(always)]
fn run_moves(kernel: &Kernel, states: &[u64], count: usize, out: &mut Successors) -> Reached {
    let (states, count) = (&states[out.parents() * out.width()..], count - out.parents());
    receive(out, |sink| kernel.expand(states, count, sink))
}

/// Lets a kernel write into `out`.
#[inline(always)]
fn receive(out: &mut Successors, run: impl FnOnce(Sink) -> Reached) -> Reached {
    let mut reached = Reached::default();
    out.add_parents(|Buffers { words, costs, ends, len, capacity }| {
        reached = run(Sink { words, costs, ends, len, capacity });
        reached.states
    });
    reached
}
