//! Runs the typed tree on an unknown state, and records what it computes.
//!
//! It follows [`eval`](crate::eval) part for part. Both branches of an `if` are run, each under its guard,
//! and a store chooses between the new value and the old by that guard. Loops are unrolled, but for a move's
//! `for`.

mod array;
mod builtin;
mod expression;
mod model;
mod moves;
mod order;
mod packed;
mod sequence;
mod statement;
mod successor;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::logic::Facts;
use super::{Function, Graph, Id, Instruction, Program};
use crate::diagnostic::Span;
use crate::eval::Machine;
use crate::instance::Instance;
use crate::limits::{Halt, Run, with_stack};
use crate::typing::rules::Body;
use array::{Rows, Sym};
pub use model::{Coordinate, Model, model};

/// How far a translation may go.
#[derive(Clone, Copy)]
pub struct Effort {
    /// In the units of [`Graph::work`].
    pub work: usize,
    /// The most moves that one `for` is written out as.
    pub unrolled_moves: usize,
}

/// Why translation does not go on from here.
enum Stop {
    /// Wherever the guard holds, this is an error or a gap.
    GiveUp,
    /// The move is never available.
    Refused,
    /// A `for` makes too many moves to be written out.
    TooManyMoves,
    TooLarge,
    Halt(Halt),
}

type Try<T> = Result<T, Stop>;

#[derive(Clone)]
struct Local {
    value: Sym,
    /// The guard under which it was declared. A store under the same one is certain.
    guard: Id,
}

struct Translator<'a> {
    instance: &'a Instance<'a>,
    machine: Machine<'a>,
    effort: Effort,
    graph: Graph,
    steps: Vec<Instruction>,
    gaps: Vec<Span>,
    state: Vec<Sym>,
    locals: Vec<Local>,
    /// The condition under which the code being translated runs, given `required`.
    guard: Id,
    /// What the steps so far in the enclosing blocks require.
    required: Id,
    /// Whether the innermost loop has not been left by `break`.
    looping: Id,
    /// Whether moves are counted, as for [`Function::Tally`], rather than made.
    is_tally: bool,
    /// Each move so far: what it requires, and the state after it.
    outcomes: Vec<(Id, Vec<Sym>)>,
    /// The moves and the work at which the `for` being written out is abandoned.
    unrolling: Option<(usize, usize)>,
    /// Each search of a whole permutation for a constant: the variable, the constant, and its place.
    searches: Vec<(usize, i64, Id)>,
    /// The constant arrays, by the address of their items.
    constants: FxHashMap<usize, Rc<Rows>>,
}

/// The program for a function, unless it takes more than the effort allowed.
pub fn translate(instance: &Instance, function: Function, effort: Effort) -> Run<Option<Program>> {
    let (rules, mut translator) = (&instance.case.rules, Translator::new(instance, effort));
    translator.is_tally = function == Function::Tally;
    let translated = translator.block(|translator| match function {
        Function::Moves | Function::Tally => translator.moves(),
        Function::Form => translator.standard_form(),
        Function::Goal => translator.answer(&rules.goal),
        Function::Estimate => translator.answer(&rules.estimate),
        Function::Filter => translator.answer(&rules.filter),
    });
    let Translator { graph, gaps, .. } = translator;
    Ok(finished(translated)?.map(|steps| Program { graph, steps, gaps }))
}

fn finished<T>(result: Try<T>) -> Run<Option<T>> {
    match result {
        Err(Stop::Halt(halt)) => Err(halt),
        result => Ok(result.ok()),
    }
}

impl<'a> Translator<'a> {
    fn new(instance: &'a Instance<'a>, effort: Effort) -> Self {
        let mut translator = Self {
            instance,
            machine: instance.machine(),
            effort,
            graph: Graph::default(),
            steps: Vec::new(),
            gaps: Vec::new(),
            state: Vec::new(),
            locals: Vec::new(),
            guard: Id::TRUE,
            required: Id::TRUE,
            looping: Id::TRUE,
            is_tally: false,
            outcomes: Vec::new(),
            unrolling: None,
            searches: Vec::new(),
            constants: FxHashMap::default(),
        };
        translator.state =
            (0..instance.layout.fields.len()).map(|variable| translator.variable(variable)).collect();
        translator
    }

    fn answer(&mut self, body: &Option<Body>) -> Try<()> {
        let answer = body.as_ref().map_or(Ok(Id::ZERO), |body| self.run(body))?;
        self.steps.push(Instruction::Emit(vec![answer], Id::ONE));
        Ok(())
    }

    fn run(&mut self, body: &Body) -> Try<Id> {
        self.in_frame(Vec::new(), body.locals, |translator| translator.int(&body.expr))
    }

    fn in_frame<T>(
        &mut self,
        arguments: Vec<Sym>,
        locals: usize,
        work: impl FnOnce(&mut Self) -> Try<T>,
    ) -> Try<T> {
        self.spend(locals / 8)?;
        let values = arguments.into_iter().chain(std::iter::repeat(Sym::Int(Id::ZERO))).take(locals);
        let frame = values.map(|value| Local { value, guard: self.guard }).collect();
        let outer = std::mem::replace(&mut self.locals, frame);
        let result = with_stack(|| work(self));
        self.locals = outer;
        result
    }

    /// Counts work, and stops if that is too much.
    fn spend(&mut self, work: usize) -> Try<()> {
        self.graph.work = self.graph.work.saturating_add(work);
        match self.unrolling {
            Some((moves, work)) if self.outcomes.len() > moves || self.graph.work > work => {
                Err(Stop::TooManyMoves)
            }
            _ if self.graph.work > self.effort.work => Err(Stop::TooLarge),
            _ => Ok(()),
        }
    }

    /// What the evaluator has found. Its errors are raised only where the guard holds.
    fn evaluated<T>(result: Run<T>) -> Try<T> {
        result.map_err(|halt| if let Halt::Error(_) = halt { Stop::GiveUp } else { Stop::Halt(halt) })
    }

    /// Leaves to the evaluator every state that gets here.
    fn gap(&mut self, span: Span) -> Stop {
        self.gaps.push(span);
        Stop::GiveUp
    }

    fn facts(&self) -> Facts {
        let mut facts = self.graph.facts(&[self.guard]);
        facts.extend(self.graph.facts(&[self.required]));
        facts
    }

    /// A condition, or its value if the guard settles that.
    fn settled(&self, condition: Id) -> Id {
        if self.graph.known(condition).is_some() {
            return condition;
        }
        self.graph
            .decide(&self.facts(), condition)
            .map_or(condition, |truth| if truth { Id::TRUE } else { Id::FALSE })
    }

    /// Runs `work` where a condition holds. It has no result if there is nowhere that it succeeds.
    fn guarded<T>(&mut self, condition: Id, work: impl FnOnce(&mut Self) -> Try<T>) -> Try<Option<T>> {
        let (outer, condition) = (self.guard, self.settled(condition));
        self.guard = self.graph.and(outer, condition);
        let result = match self.guard {
            Id::FALSE => Ok(None),
            guard => match work(self) {
                Err(Stop::GiveUp) if guard != outer => {
                    self.steps.push(Instruction::GiveUp(guard));
                    Ok(None)
                }
                result => result.map(Some),
            },
        };
        self.guard = outer;
        result
    }

    /// Gives up where the guard holds and this does not.
    fn ensure(&mut self, condition: Id) -> Try<()> {
        let failure = self.graph.not(self.settled(condition));
        self.forbid(failure)
    }

    fn forbid(&mut self, failure: Id) -> Try<()> {
        match self.settled(failure) {
            Id::FALSE => {}
            Id::TRUE => return Err(Stop::GiveUp),
            failure => self.steps.push(Instruction::GiveUp(self.graph.and(self.guard, failure))),
        }
        Ok(())
    }

    /// Refuses the move where the guard holds and this does not.
    fn require(&mut self, condition: Id) -> Try<()> {
        match self.graph.select(self.guard, self.settled(condition), Id::TRUE) {
            Id::TRUE => {}
            Id::FALSE => return Err(Stop::Refused),
            condition => {
                self.steps.push(Instruction::Require(condition));
                self.required = self.graph.and(self.required, condition);
            }
        }
        Ok(())
    }

    /// The steps that `work` makes, without those at the end that have no effect.
    fn block(&mut self, work: impl FnOnce(&mut Self) -> Try<()>) -> Try<Vec<Instruction>> {
        let outer = (std::mem::take(&mut self.steps), self.required, self.state.clone());
        let result = with_stack(|| work(self));
        let mut steps = std::mem::take(&mut self.steps);
        (self.steps, self.required, self.state) = outer;
        self.guard = Id::TRUE;
        match result {
            Ok(()) | Err(Stop::Refused) => {}
            Err(Stop::GiveUp) => steps.push(Instruction::GiveUp(Id::TRUE)),
            Err(stop) => return Err(stop),
        }
        while steps.pop_if(|step| matches!(step, Instruction::Require(_))).is_some() {}
        Ok(steps)
    }
}
