//! When each function of a state is compiled.
//!
//! Compiling costs about as much as evaluating a few thousand moves, so under `auto` a function earns it: once
//! the evaluator has spent on it about what compiling would take. No case then pays much over twice the least.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use itertools::Itertools;

use super::{Engine, Query, Space};
use crate::diagnostic::{Diagnostic, counted, shorten};
use crate::ir::{self, Effort, Program};
use crate::limits::{Run, once};
use crate::native::index::{self, Index};
use crate::native::{Kernel, Yield};

/// The evaluator's steps that take as long as compiling one instruction, and as one unit of translation.
const STEPS_PER_INSTRUCTION: u64 = 500;
const STEPS_PER_WORK: u64 = 6;
/// Past either of these, a function stays with the evaluator.
const MAX_WORK: u64 = 3_000_000;
const MAX_INSTRUCTIONS: usize = 150_000;

/// The moves, and then each query.
const FUNCTIONS: usize = 7;

#[derive(Default)]
pub struct Compiler {
    slots: [Slot; FUNCTIONS],
    index: OnceLock<Option<Index>>,
    sweep: OnceLock<Option<Kernel>>,
}

#[derive(Default)]
struct Slot {
    /// `None` once it is known that there will be no kernel.
    kernel: OnceLock<Option<Kernel>>,
    /// The evaluator's steps on this function.
    spent: AtomicU64,
    /// The steps at which compiling is next thought of. It is held by the thread that does so.
    due: Mutex<u64>,
    /// Whether the user has been told that the kernel leaves some states to the evaluator.
    is_partial: OnceLock<()>,
}

fn source(function: Option<Query>) -> ir::Function {
    match function {
        None => ir::Function::Moves,
        Some(Query::Goal) => ir::Function::Goal,
        Some(Query::Estimate) => ir::Function::Estimate,
        Some(Query::Form) => ir::Function::Form,
        Some(Query::Filter) => ir::Function::Filter,
        Some(Query::Tally) => ir::Function::Tally,
        Some(Query::Index) => unreachable!("an index is derived, not written by the author"),
    }
}

fn describe(function: Option<Query>) -> &'static str {
    match function {
        None => "the moves",
        Some(Query::Goal) => "the goal",
        Some(Query::Estimate) => "the estimate",
        Some(Query::Form) => "the symmetry",
        Some(Query::Index) => "the index",
        Some(Query::Filter) => "`--where`",
        Some(Query::Tally) => "the count of moves",
    }
}

impl Space<'_> {
    #[inline]
    fn slot(&self, function: Option<Query>) -> &Slot {
        &self.compiler.slots[function.map_or(0, |query| query as usize + 1)]
    }

    /// The native code for a query, or for the moves, if there is any yet.
    #[inline]
    pub(super) fn compiled(&self, function: Option<Query>) -> Option<&Kernel> {
        self.slot(function).kernel.get()?.as_ref()
    }

    /// The same, after compiling it if that is due.
    pub(super) fn kernel(&self, function: Option<Query>) -> Run<Option<&Kernel>> {
        match self.slot(function).kernel.get() {
            Some(kernel) => Ok(kernel.as_ref()),
            None => self.consider(function).map(|()| self.compiled(function)),
        }
    }

    /// Records the evaluator's work on a state that there was no kernel for.
    pub(super) fn charge(&self, function: Option<Query>, steps: u64) {
        self.slot(function).spent.fetch_add(steps, Relaxed);
    }

    /// Records that a kernel gave up on a state, and that the evaluator found nothing wrong with it.
    pub(super) fn excuse(&self, function: Option<Query>) {
        self.slot(function).is_partial.get_or_init(|| {
            // Proofs count on this: short of very long loops, a program with no gaps gives up only on errors.
            if cfg!(test) {
                panic!("native code gave up on a sound state, in {}", describe(function));
            }
            self.log(|| format!("engine: eval for a state with very long loops, in {}", describe(function)));
        });
    }

    #[cold]
    fn consider(&self, function: Option<Query>) -> Run<()> {
        let (slot, name, thresholds) = (self.slot(function), describe(function), self.settings.thresholds);
        let spent = match self.settings.engine {
            Engine::Auto if cfg!(feature = "native") => slot.spent.load(Relaxed),
            Engine::Native => u64::MAX,
            _ => {
                slot.kernel.get_or_init(|| None);
                return Ok(());
            }
        };
        // Other threads wait for the outcome, which is quicker than going on without it.
        let Ok(mut due) = slot.due.lock() else { return Ok(()) };
        if spent < thresholds.compile_after.max(*due) || slot.kernel.get().is_some() {
            return Ok(());
        }
        let earned = spent.saturating_mul(thresholds.eagerness);
        let effort = Effort {
            work: (earned / STEPS_PER_WORK).min(MAX_WORK) as usize,
            unrolled_moves: thresholds.unrolled_moves,
        };
        let mut program = ir::translate(self, source(function), effort)?;
        let size = program.as_mut().map(Program::size);
        match (program, size) {
            (None, _) if (effort.work as u64) < MAX_WORK => *due = spent * 4,
            (_, Some(size @ ..=MAX_INSTRUCTIONS)) if size as u64 * STEPS_PER_INSTRUCTION > earned => {
                *due = (size as u64 * STEPS_PER_INSTRUCTION).max(2 * spent);
            }
            (Some(mut program), Some(..=MAX_INSTRUCTIONS)) => {
                program.lower();
                self.compile(function, &mut program)?;
            }
            _ => {
                self.log(|| format!("engine: eval for {name}, as the code would be too large"));
                slot.kernel.get_or_init(|| None);
            }
        }
        Ok(())
    }

    fn compile(&self, function: Option<Query>, program: &mut Program) -> Run<()> {
        let (name, rules) = (describe(function), &self.case.rules);
        let yields = function.map_or(Yield::Successors { has_costs: rules.has_costs() }, |query| {
            Yield::Answer(query.size(self))
        });
        let kernel = match Kernel::compile(program, self.width(), yields, None) {
            Err(cause) if self.settings.engine == Engine::Native => {
                return Err(Diagnostic::new(format!("cannot make machine code: {cause}"))
                    .help("leave out `--engine native`")
                    .into());
            }
            kernel => {
                kernel.inspect_err(|cause| self.log(|| format!("engine: eval for {name}, as {cause}"))).ok()
            }
        };
        if kernel.is_some() {
            let cause =
                if self.settings.engine == Engine::Auto { "as the search has grown" } else { "as asked" };
            let size = program.size();
            self.log(|| format!("engine: native for {name} ({}), {cause}", counted(size, "operation")));
            for gap in program.gaps.iter().unique() {
                self.slot(function).is_partial.get_or_init(|| ());
                self.log(|| {
                    format!("engine: eval for any state that reaches `{}`", shorten(&rules.quote(*gap), 60))
                });
            }
        }
        self.slot(function).kernel.get_or_init(|| kernel);
        Ok(())
    }

    /// A number above that of every answer to [`Query::Index`], if there is an index. There is none until the
    /// moves are compiled.
    pub fn index_size(&self) -> Run<Option<u64>> {
        let Some(_) = self.compiled(None) else { return Ok(None) };
        once(&self.compiler.index, || {
            let mut index = index::derive(self)?;
            if let Some(index) = &mut index {
                self.compile(Some(Query::Index), &mut index.program)?;
            }
            let index = index.filter(|_| self.compiled(Some(Query::Index)).is_some());
            self.log(|| match &index {
                Some(index) => format!("index: {}", counted(index.size, "place")),
                None => "index: none is dense enough".into(),
            });
            Run::Ok(index)
        })?;
        Ok(self.known_index_size())
    }

    /// The same, if a search has already had a use for an index.
    pub fn known_index_size(&self) -> Option<u64> {
        self.index().map(|index| index.size)
    }

    fn index(&self) -> Option<&Index> {
        self.compiler.index.get()?.as_ref()
    }

    /// The moves and the index as one kernel, which is made when it is first asked for once there is an index.
    pub(super) fn sweep(&self) -> Run<Option<&Kernel>> {
        // The index of a symmetric puzzle is of standard forms.
        let Some(index) = self.index().filter(|_| !self.is_symmetric()) else { return Ok(None) };
        once(&self.compiler.sweep, || self.compile_sweep(index)).map(Option::as_ref)
    }

    fn compile_sweep(&self, index: &Index) -> Run<Option<Kernel>> {
        let effort =
            Effort { work: MAX_WORK as usize, unrolled_moves: self.settings.thresholds.unrolled_moves };
        Ok(ir::translate(self, ir::Function::Moves, effort)?.and_then(|mut moves| {
            moves.lower();
            self.log(|| {
                "engine: one loop for the moves and the index, as the search is long and narrow".into()
            });
            Kernel::compile(&moves, self.width(), Yield::Successors { has_costs: false }, Some(index)).ok()
        }))
    }
}
