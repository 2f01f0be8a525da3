//! Tiered compilation: when each function of a state (the moves, the goal, the estimate...) goes to the JIT.
//!
//! Compiling costs about as much as evaluating a few thousand moves, so `--engine auto` compiles a function once
//! the evaluator has spent on it about what compiling would take. That is the ski-rental rule: no case pays much over
//! twice the least possible. The cost of compiling is known only after translating to the IR, so a translation may be
//! tried, and put off, several times.
//!
//! `--engine native` compiles every function at once, and warns the user of whatever stays with the evaluator.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use itertools::Itertools;

use super::shared::SharedKernel;
use super::{Engine, Function, Space};
use crate::base::diagnostic::{Diagnostic, Span, counted, shorten};
use crate::base::limits::{During, Halt, Limit, Run, Task, lock};
use crate::base::tuning::{
    MAX_INSTRUCTIONS, MAX_TRANSLATION_STEPS, STEPS_PER_INSTRUCTION, STEPS_PER_TRANSLATION_STEP,
};
use crate::ir::{self, Effort, Program, Translated};
use crate::jit::{Kernel, Yield};

/// How far one function has got on its way to native code.
#[derive(Default)]
pub struct Slot {
    /// The case's own code. It holds `None` once it is known that there will be none.
    kernel: OnceLock<Option<Kernel>>,
    /// The family's code, which serves until the case has code of its own.
    shared_kernel: OnceLock<SharedKernel>,
    /// The evaluator's steps on this function.
    evaluated: AtomicU64,
    /// The evaluator's steps plus the work of the family's code, measured in steps.
    spent: AtomicU64,
    /// The value of `spent` at which [`Space::review`] next looks for better code.
    next_review: AtomicU64,
    /// The value of `spent` at which compiling is next considered. The thread that compiles holds this lock.
    due: Mutex<u64>,
    /// Whether the user has been told that the kernel leaves some states to the evaluator.
    is_partial: AtomicBool,
}

impl Slot {
    pub fn evaluated(&self) -> u64 {
        self.evaluated.load(Relaxed)
    }
}

/// What comes of translating a function with the effort that it has earned.
pub(super) enum Translation {
    Ready(Box<Program>),
    /// It is not worth compiling until the evaluator has spent this many steps.
    Postponed {
        until: u64,
    },
    TooLarge {
        heaviest: Option<Span>,
    },
}

impl Space<'_> {
    #[inline]
    fn slot(&self, function: Function) -> &Slot {
        &self.slots[function.number()]
    }

    /// The native code for a function, if there is any yet.
    #[inline]
    pub(super) fn compiled(&self, function: Function) -> Option<&Kernel> {
        self.slot(function).kernel.get()?.as_ref()
    }

    #[cfg(all(test, feature = "native"))]
    pub fn has_shared_moves(&self) -> bool {
        self.slot(Function::Moves).shared_kernel.get().is_some()
    }

    /// The best code for a function, after compiling whatever is due: the case's own, or else its family's.
    #[inline]
    pub(super) fn kernel(&self, function: Function) -> Run<Option<&Kernel>> {
        let slot = self.slot(function);
        if slot.spent.load(Relaxed) >= slot.next_review.load(Relaxed) {
            self.review(function).during(Task::Compiling)?;
        }
        Ok(self
            .compiled(function)
            .or_else(|| slot.shared_kernel.get().map(|shared_kernel| &shared_kernel.kernel)))
    }

    /// Looks for better code than a function has, and decides when to look again.
    #[cold]
    fn review(&self, function: Function) -> Run<()> {
        let slot = self.slot(function);
        // The evaluator needs next to no memory, and gives the same answer.
        let is_bearable = |halt: &Halt| halt.is(Limit::Memory) && self.settings.engine == Engine::Auto;
        match self.compile_if_due(function) {
            Err(halt) if is_bearable(&halt) => {
                let name = function.name();
                self.log_fallback(&format!("{name}, as there is no memory to compile it in"));
                slot.kernel.get_or_init(|| None);
            }
            compiled => compiled?,
        }
        if slot.kernel.get().is_some() {
            slot.next_review.store(u64::MAX, Relaxed);
            return Ok(());
        }
        if slot.shared_kernel.get().is_none() {
            match self.family_kernel(function) {
                Ok(Some(shared_kernel)) => _ = slot.shared_kernel.set(shared_kernel),
                Err(halt) if !is_bearable(&halt) => return Err(halt),
                Ok(None) | Err(_) => {}
            }
        }
        // The family's code may only be waiting for a constant that the evaluator is about to compute, so try again.
        let retry =
            if slot.shared_kernel.get().is_none() { 2 * slot.spent.load(Relaxed) + 1 } else { u64::MAX };
        let due = self.settings.thresholds.compile_after.max(*lock(&slot.due));
        slot.next_review.store(due.min(retry), Relaxed);
        Ok(())
    }

    /// Records that a kernel has handled so many states. The work of a family's kernel counts toward compiling the
    /// case's own.
    #[inline]
    pub(super) fn record_states(&self, function: Function, states: usize) {
        let slot = self.slot(function);
        if let Some(shared_kernel) = slot.shared_kernel.get() {
            // This is much cheaper than an atomic addition, and a count that another thread loses does no harm.
            slot.spent
                .store(slot.spent.load(Relaxed) + states as u64 * shared_kernel.steps_per_state, Relaxed);
        }
    }

    /// Records the evaluator's work on a state, where the case has no code of its own.
    pub(super) fn record_steps(&self, function: Function, steps: u64) {
        self.slot(function).spent.fetch_add(steps, Relaxed);
        self.slot(function).evaluated.fetch_add(steps, Relaxed);
    }

    /// Records that a kernel gave up on a state, and that the evaluator found nothing wrong with it.
    pub(super) fn record_fallback(&self, function: Function) {
        let is_partial = &self.slot(function).is_partial;
        if is_partial.load(Relaxed) || is_partial.swap(true, Relaxed) {
            return;
        }
        // Proofs count on this: short of very long loops, a program with no gaps gives up only on errors.
        if cfg!(test) {
            panic!("native code gave up on a sound state, in {}", function.name());
        }
        self.log_fallback(&format!("a state with very long loops, in {}", function.name()));
    }

    fn compile_if_due(&self, function: Function) -> Run<()> {
        let slot = self.slot(function);
        let spent = match self.settings.engine {
            Engine::Auto if cfg!(feature = "native") => slot.spent.load(Relaxed),
            Engine::Native => u64::MAX,
            Engine::Auto | Engine::Eval => {
                slot.kernel.get_or_init(|| None);
                return Ok(());
            }
        };
        // Other threads wait for the outcome, which is quicker than going on without it.
        let mut due = lock(&slot.due);
        if spent < self.settings.thresholds.compile_after.max(*due) || slot.kernel.get().is_some() {
            return Ok(());
        }
        let translated = ir::translate(self, function, self.effort_earned(spent))?;
        match self.appraise(translated, spent) {
            Translation::Ready(mut program) => self.compile(function, &mut program)?,
            Translation::Postponed { until } => {
                debug_assert_ne!(self.settings.engine, Engine::Native);
                *due = until;
            }
            Translation::TooLarge { heaviest } => {
                self.log_fallback(&format!("{}, as {}", function.name(), self.too_large(heaviest)));
                slot.kernel.get_or_init(|| None);
            }
        }
        Ok(())
    }

    fn earned(&self, spent: u64) -> u64 {
        spent.saturating_mul(self.settings.thresholds.eagerness)
    }

    /// How far to go in translating a function that the evaluator has `spent` so many steps on.
    pub(super) fn effort_earned(&self, spent: u64) -> Effort {
        self.effort((self.earned(spent) / STEPS_PER_TRANSLATION_STEP).min(MAX_TRANSLATION_STEPS))
    }

    /// Decides whether a translated function is worth compiling, after the evaluator has `spent` so many steps on it.
    pub(super) fn appraise(&self, Translated { program, heaviest }: Translated, spent: u64) -> Translation {
        let Some(mut program) = program else {
            let could_try_harder = self.earned(spent) / STEPS_PER_TRANSLATION_STEP < MAX_TRANSLATION_STEPS;
            return if could_try_harder {
                Translation::Postponed { until: spent * 4 }
            } else {
                Translation::TooLarge { heaviest }
            };
        };
        let size = program.size();
        if size > MAX_INSTRUCTIONS {
            return Translation::TooLarge { heaviest };
        }
        let price = size as u64 * STEPS_PER_INSTRUCTION;
        if price > self.earned(spent) {
            return Translation::Postponed { until: price.max(2 * spent) };
        }
        program.lower();
        Translation::Ready(Box::new(program))
    }

    /// Why there is no code, with the expression or the move that is most to blame.
    pub(super) fn too_large(&self, heaviest: Option<Span>) -> String {
        let Some(span) = heaviest else { return "the code would be too large".into() };
        let rules = &self.case.rules;
        let is_move = rules.moves.iter().any(|rule| rule.span == span);
        let (kind, text) =
            if is_move { ("the move ", rules.quote_string(span)) } else { ("", rules.quote(span)) };
        format!("the code would be too large, above all for {kind}`{}`", shorten(&text, 60))
    }

    pub(super) fn effort(&self, work: u64) -> Effort {
        Effort { work: work as usize, unrolled_moves: self.settings.thresholds.unrolled_moves }
    }

    pub(super) fn yields(&self, function: Function) -> Yield {
        match function {
            Function::Moves => Yield::Successors { has_costs: self.profile.has_costs },
            Function::Query(query) => Yield::Answer(query.size(self)),
        }
    }

    /// Compiles a function's lowered program, and stores the kernel, or stores that there will be none.
    pub(super) fn compile(&self, function: Function, program: &mut Program) -> Run<()> {
        let kernel = match Kernel::compile(program, self.width(), self.yields(function), None, self.limits())?
        {
            Ok(kernel) => {
                self.log_kernel(function, program);
                Some(kernel)
            }
            Err(cause) => {
                self.tolerate(&cause)?;
                self.log_fallback(&format!("{}, as {cause}", function.name()));
                None
            }
        };
        self.slot(function).kernel.get_or_init(|| kernel);
        Ok(())
    }

    /// A failure to make machine code is an error only if machine code was asked for.
    pub(super) fn tolerate(&self, cause: &str) -> Result<(), Diagnostic> {
        if self.settings.engine == Engine::Native {
            let error = Diagnostic::new(format!("cannot make machine code: {cause}"));
            return Err(error.help("leave out `--engine native`"));
        }
        Ok(())
    }

    fn log_kernel(&self, function: Function, program: &mut Program) {
        let cause = if self.settings.engine == Engine::Auto { "as the search has grown" } else { "as asked" };
        self.log(|| {
            format!(
                "engine: native for {} ({}), {cause}",
                function.name(),
                counted(program.size(), "operation")
            )
        });
        for &gap in program.gaps.iter().unique() {
            self.slot(function).is_partial.store(true, Relaxed);
            let code = shorten(&self.case.rules.quote(gap), 60).to_string();
            self.log_fallback(&format!("any state that reaches `{code}`"));
        }
    }

    /// Says what stays with the evaluator: in the log, or else in a warning if native code was asked for.
    fn log_fallback(&self, what: &str) {
        let warn = self.settings.warn.filter(|_| self.settings.engine == Engine::Native);
        if let Some(tell) = self.settings.log.or(warn) {
            tell(&format!("engine: eval for {what}"));
        }
    }
}
