//! Runs the typed tree on an unknown state, and records what it computes.
//!
//! It follows [`eval`](crate::lang::eval) part for part, with a node of the graph wherever that has an integer. Both
//! branches of an `if` are run, each under its [`guard`], and a store chooses between the new value and the old
//! by that guard. Loops are unrolled, but for a move's `for` and a `while` that depends on the state.
//!
//! | to see how | read |
//! | --- | --- |
//! | the language is run | [`moves`], [`statement`], [`turns`], [`expression`], [`builtin`], [`flood`] |
//! | arrays of unknown items work | [`array`], [`sequence`], [`order`] |
//! | constant arrays are searched | [`lookup`] |
//! | a packed state is read and written | [`packed`], [`items`], [`successor`], [`distinct`] |
//! | one translation serves many cases | [`parameters`] |
//! | the rules are laid out for reasoning | [`cells`], [`model`] |

mod array;
mod builtin;
mod cells;
mod distinct;
mod expression;
mod flood;
mod guard;
mod items;
mod lookup;
mod matching;
mod model;
mod moves;
mod order;
mod packed;
mod parameters;
mod sequence;
mod statement;
mod successor;
mod turns;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Function, Graph, Id, Instruction, Program, Query};
use crate::base::diagnostic::Span;
use crate::base::limits::{Halt, Run, with_stack};
use crate::base::value::Value;
use crate::lang::eval::Machine;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::Body;
use array::{Rows, Sym};
pub use cells::{Cellwise, Omit, cellwise};
pub use model::{Coordinate, Model, model};
use parameters::Parameters;
pub use parameters::translate_family;

/// How far a translation may go.
#[derive(Clone, Copy)]
pub struct Effort {
    /// In the units of [`Graph::work`].
    pub work: usize,
    /// The most moves that one `for` is written out as.
    pub unrolled_moves: usize,
}

/// Limits are polled about this much work apart.
const POLL_EVERY: usize = 1 << 12;

/// What has come of translating a function.
pub struct Translated {
    /// `None` if it takes more than the effort allowed.
    pub program: Option<Program>,
    /// The expression or move that is most to blame for its size.
    pub heaviest: Option<Span>,
}

/// An expression or a move, and the work that it took.
#[derive(Clone, Copy)]
struct Part {
    span: Span,
    work: usize,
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

/// What becomes of a move that is available.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    /// The words of the state after it are emitted.
    Words,
    /// The code of each cell after it is emitted.
    Cells,
    /// It is counted, as for [`Query::Tally`].
    Tally,
}

/// A move that has been translated, or all those of a loop.
struct Outcome {
    required: Id,
    after: Vec<Sym>,
}

/// How far the `for` that is being written out may go, before it is made a loop instead.
#[derive(Clone, Copy)]
struct Unrolling {
    max_outcomes: usize,
    max_work: usize,
}

/// A search of a whole permutation for a constant.
#[derive(Clone, Copy, PartialEq)]
struct Sought {
    variable: usize,
    value: i64,
    /// The cell that has it.
    place: Id,
}

struct Translator<'a> {
    instance: &'a Instance<'a>,
    machine: Machine<'a>,
    /// `None` if the code is for this one case.
    parameters: Option<Parameters<'a>>,
    effort: Effort,
    /// Whether the result is to be understood rather than run. It then has no memory, hash tables or `While`.
    is_for_reasoning: bool,
    /// How many of each move's first loops are left out. In a game the first one tests whether play has ended.
    skipped_loops: usize,
    /// What the moves leave out, if they are translated cell by cell.
    omit: Omit,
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
    output: Output,
    outcomes: Vec<Outcome>,
    unrolling: Option<Unrolling>,
    searches: Vec<Sought>,
    last_sort: Option<order::Sort>,
    /// The constant arrays, by the address of their items.
    constants: FxHashMap<usize, Rc<Rows>>,
    /// The hash tables of those that have been searched.
    indexes: FxHashMap<lookup::Subject, Option<Rc<lookup::Index>>>,
    /// The long alphabets that have been searched, by their variable.
    alphabets: FxHashMap<usize, Value>,
    heaviest: Option<Part>,
    /// The work at which the limits are next polled.
    next_poll: usize,
}

pub fn translate(instance: &Instance, function: Function, effort: Effort) -> Run<Translated> {
    Translator::new(instance, effort).function(function)
}

fn finished<T>(result: Try<T>) -> Run<Option<T>> {
    match result {
        Err(Stop::Halt(halt)) => Err(halt),
        result => Ok(result.ok()),
    }
}

impl<'a> Translator<'a> {
    fn new(instance: &'a Instance<'a>, effort: Effort) -> Self {
        Self::with_parameters(instance, effort, None)
    }

    fn with_parameters(
        instance: &'a Instance<'a>,
        effort: Effort,
        parameters: Option<Parameters<'a>>,
    ) -> Self {
        let mut translator = Self {
            instance,
            machine: instance.machine(),
            parameters,
            effort,
            is_for_reasoning: false,
            skipped_loops: 0,
            omit: Omit::Nothing,
            graph: Graph::default(),
            steps: Vec::new(),
            gaps: Vec::new(),
            state: Vec::new(),
            locals: Vec::new(),
            guard: Id::TRUE,
            required: Id::TRUE,
            looping: Id::TRUE,
            output: Output::Words,
            outcomes: Vec::new(),
            unrolling: None,
            searches: Vec::new(),
            last_sort: None,
            constants: FxHashMap::default(),
            indexes: FxHashMap::default(),
            alphabets: FxHashMap::default(),
            heaviest: None,
            next_poll: POLL_EVERY,
        };
        translator.repack_state();
        translator.state =
            (0..instance.layout.variables().len()).map(|variable| translator.variable(variable)).collect();
        translator
    }

    fn function(&mut self, function: Function) -> Run<Translated> {
        let rules = &self.instance.case.rules;
        if function == Function::Query(Query::Tally) {
            self.output = Output::Tally;
        }
        let translated = self.block(|translator| match function {
            Function::Moves | Function::Query(Query::Tally) => translator.moves(),
            Function::Query(Query::Form) => translator.standard_form(),
            Function::Query(Query::Goal) => translator.answer(&rules.goal),
            Function::Query(Query::Estimate) => translator.answer(&rules.estimate),
            Function::Query(Query::Guide) => translator.answer(&rules.guide),
            Function::Query(Query::Ending) => {
                translator.answer(rules.valued.as_ref().map_or(&None, |valued| &valued.ending_value))
            }
            Function::Query(Query::Filter) => translator.answer(&rules.filter),
            Function::Query(Query::Index) => unreachable!("an index is derived, not written by the author"),
        });
        let (graph, gaps) = (std::mem::take(&mut self.graph), std::mem::take(&mut self.gaps));
        let program = finished(translated)?.map(|steps| Program { graph, steps, gaps });
        Ok(Translated { program, heaviest: self.heaviest.map(|part| part.span) })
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

    /// Translates a part of the file. It takes the blame from an earlier part, or one inside it, only if it is more
    /// than twice the work, so the blame stays with the smallest text that explains the size.
    fn weighed<T>(&mut self, span: Span, translate: impl FnOnce(&mut Self) -> Try<T>) -> Try<T> {
        let before = self.graph.work;
        let result = translate(self);
        let work = self.graph.work.saturating_sub(before);
        if self.heaviest.is_none_or(|heaviest| work / 2 > heaviest.work) {
            self.heaviest = Some(Part { span, work });
        }
        result
    }

    /// Counts work, and stops if that is too much.
    fn spend(&mut self, work: usize) -> Try<()> {
        self.graph.work = self.graph.work.saturating_add(work);
        if self.graph.work >= self.next_poll {
            self.next_poll = self.graph.work.saturating_add(POLL_EVERY);
            self.instance.limits().poll().map_err(|limit| Stop::Halt(limit.into()))?;
        }
        if let Some(Unrolling { max_outcomes, max_work }) = self.unrolling
            && (self.outcomes.len() > max_outcomes || self.graph.work > max_work)
        {
            return Err(Stop::TooManyMoves);
        }
        if self.graph.work > self.effort.work { Err(Stop::TooLarge) } else { Ok(()) }
    }

    /// What the evaluator has found. Its errors are raised only where the guard holds.
    fn evaluated<T>(result: Run<T>) -> Try<T> {
        result.map_err(|halt| if let Halt::Error(_) = halt { Stop::GiveUp } else { Stop::Halt(halt) })
    }
}
