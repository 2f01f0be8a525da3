//! Runs the typed tree on values. This is the meaning of the language: native code is tested against it,
//! hands it every state that goes wrong, and has its solutions replayed on it.

mod builtin;
pub mod decimal;
pub mod distances;
mod domain;
mod expression;
pub mod integer;
mod moves;
pub mod pattern;
mod refusal;
mod statement;
mod text;

use std::sync::{Arc, OnceLock};

use unicode_width::UnicodeWidthStr;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::limits::{During, Limits, Run, Task, lock, once, with_stack};
use crate::base::value::{MAX_CELLS, Value};
use crate::lang::typing::rules::{Body, Cases, Expr, Fact, Padding, Piece, Rules, Template};
pub use builtin::apply_builtin;
pub use domain::{Breach, Domain, Values, place_in};
pub use refusal::Refusal;
use statement::OnFailure;

/// Limits are polled about this many steps apart.
const POLL_EVERY: u64 = 1 << 13;

/// The value of each state variable.
pub type State = Vec<Value>;

/// A puzzle with one case's input.
#[derive(Debug)]
pub struct Case {
    pub rules: Arc<Rules>,
    /// From 1.
    pub number: u64,
    /// Whether it needs no number in what is printed, as the input has no others.
    pub is_alone: bool,
    pub inputs: Vec<Value>,
    /// Which of them were left out, and have their defaults.
    pub defaulted: Vec<usize>,
    /// The type of each state variable.
    pub domains: Vec<Domain>,
    constants: Vec<OnceLock<Value>>,
}

impl Case {
    /// A case whose input is yet to be read.
    pub fn new(rules: Arc<Rules>, number: u64) -> Self {
        let constants = vec![OnceLock::new(); rules.constants.len()];
        let is_alone = rules.cases == Cases::One;
        Self {
            rules,
            number,
            is_alone,
            inputs: Vec::new(),
            defaulted: Vec::new(),
            domains: Vec::new(),
            constants,
        }
    }

    /// A constant that uses the input, if it has been computed.
    pub fn known_constant(&self, index: usize) -> Option<&Value> {
        self.constants[index].get()
    }

    /// `a = 3, b = [1, 2]`
    pub fn describe(&self, state: &[Value]) -> String {
        if state.is_empty() {
            return "(no variables)".into();
        }
        let pairs = self.rules.variables.iter().zip(state);
        let pairs = pairs
            .map(|(variable, value)| format!("{} = {}", variable.name, value.literal(&variable.type_.ty)));
        pairs.collect::<Vec<_>>().join(", ")
    }
}

/// One thread's evaluator.
pub struct Machine<'a> {
    pub case: &'a Case,
    limits: &'a Limits,
    pub state: State,
    facts: Vec<(Fact, Value)>,
    /// The locals of every body being run. Those of the innermost start at `base`.
    stack: Vec<Value>,
    base: usize,
    on_failure: OnFailure,
    /// Whether loops go through the items that they could pass over, as when refused moves are wanted.
    pub tries_all: bool,
    /// What the last `require` to be explained had to say.
    reason: Option<String>,
    /// A rough count of the work done.
    pub steps: u64,
    next_poll: u64,
}

impl<'a> Machine<'a> {
    pub fn new(case: &'a Case, limits: &'a Limits) -> Self {
        let (state, facts, stack, on_failure, reason) = Default::default();
        Self {
            case,
            limits,
            state,
            facts,
            stack,
            base: 0,
            on_failure,
            tries_all: false,
            reason,
            steps: 0,
            next_poll: POLL_EVERY,
        }
    }

    pub fn run(&mut self, body: &Body) -> Run<Value> {
        self.in_frame(self.stack.len(), body.locals, |machine| machine.value(&body.expr))
    }

    pub fn holds(&mut self, condition: &Body) -> Run<bool> {
        Ok(self.in_frame(self.stack.len(), condition.locals, |machine| machine.int(&condition.expr))? != 0)
    }

    /// Fills in a template. `facts` has each one that it names.
    pub fn render(&mut self, template: &Template, facts: Vec<(Fact, Value)>) -> Run<String> {
        self.facts = facts;
        self.in_frame(self.stack.len(), template.locals, |machine| machine.pieces(&template.pieces))
    }

    /// Renders a template whose first local is `argument`.
    pub fn render_with(&mut self, template: &Template, argument: Value) -> Run<String> {
        self.stack.push(argument);
        self.in_frame(self.stack.len() - 1, template.locals, |machine| machine.pieces(&template.pieces))
    }

    /// Runs a body that names these facts.
    pub fn run_knowing(&mut self, body: &Body, facts: Vec<(Fact, Value)>) -> Run<Value> {
        self.facts = facts;
        self.run(body)
    }

    pub fn constant(&mut self, index: usize) -> Run<&'a Value> {
        let constant = &self.case.rules.constants[index];
        let cell = constant.shared.as_ref().map_or(&self.case.constants[index], |memo| &memo.value);
        if let Some(value) = cell.get() {
            return Ok(value);
        }
        let _alone = constant.shared.as_ref().map(|memo| lock(&memo.computing));
        once(cell, || {
            // A constant is paid for once, so it is no reason to compile the moves.
            let outer = (self.steps, self.next_poll, std::mem::take(&mut self.on_failure));
            let value = with_stack(|| self.run(&constant.body));
            (self.steps, self.next_poll, self.on_failure) = outer;
            value.during(Task::Definition(constant.body.expr.span))
        })
    }

    /// Runs `work` with `locals` slots, which start at `base` in the stack.
    #[inline]
    fn in_frame<T>(&mut self, base: usize, locals: usize, work: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.stack.resize(base + locals, Value::Int(0));
        let outer = std::mem::replace(&mut self.base, base);
        let result = work(self);
        self.base = outer;
        self.stack.truncate(base);
        result
    }

    fn call(&mut self, function: usize, arguments: &[Expr]) -> Run<Value> {
        self.spend(1)?;
        let (body, base) = (&self.case.rules.functions[function], self.stack.len());
        for argument in arguments {
            let argument = self.value(argument)?;
            self.stack.push(argument);
        }
        with_stack(|| self.in_frame(base, body.locals, |machine| machine.value(&body.expr)))
    }

    /// Counts work, so that a long evaluation notices the limits.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Run<()> {
        self.steps += steps as u64;
        if self.steps >= self.next_poll {
            self.next_poll = self.steps + POLL_EVERY;
            self.limits.poll()?;
            if matches!(self.on_failure, OnFailure::PassOver { until } if self.steps > until) {
                return Err(Diagnostic::new("a move that is not made goes on for too long").into());
            }
        }
        Ok(())
    }

    /// Makes sure that a value of this many cells may be built.
    fn reserve(&mut self, cells: usize, span: Span) -> Run<()> {
        check_size(cells, span)?;
        self.limits.claim(cells * size_of::<Value>())?;
        self.spend(cells)
    }

    /// Fills in a template that sees the locals of the move being visited.
    pub fn pieces(&mut self, pieces: &[Piece]) -> Run<String> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Prose(prose) => text += prose,
                Piece::Hole(expr, ty, padding) => {
                    let value = self.value(expr)?;
                    self.spend(value.cells())?;
                    let shown = value.show(ty);
                    pad(
                        &padding
                            .places
                            .map_or_else(|| shown.clone(), |places| decimal::rounded(&shown, places)),
                        *padding,
                        &mut text,
                    );
                }
            }
        }
        Ok(text)
    }
}

fn pad(text: &str, Padding { width, zeros, .. }: Padding, out: &mut String) {
    let missing = if width == 0 { 0 } else { width.saturating_sub(text.width()) };
    let (sign, rest) = text.split_at(usize::from(zeros && text.starts_with('-')));
    out.push_str(sign);
    out.extend(std::iter::repeat_n(if zeros { '0' } else { ' ' }, missing));
    out.push_str(rest);
}

#[inline]
pub fn check_size(cells: usize, span: Span) -> Result<(), Diagnostic> {
    if cells <= MAX_CELLS {
        return Ok(());
    }
    Err(Diagnostic::at(span, "this value would pass the limit of 2^24 cells")
        .help("`for` and `in` can use a range of any size, as they never build it"))
}
