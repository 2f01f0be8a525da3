//! A case's dense index, which is a perfect hash of its states, and its sweep, which is one compiled loop of the moves,
//! the index and the test of a visited bitmap. Both exist only as native code.

use super::{Engine, Function, Query, Space};
use crate::base::diagnostic::counted;
use crate::base::limits::{During, Limit, Run, Task, once};
use crate::base::tuning::{MAX_SWEPT_MOVES, MAX_TRANSLATION_STEPS};
use crate::ir;
use crate::jit::{Kernel, Yield};
use crate::ranking::Ranking;

impl Space<'_> {
    /// The index, which is derived when it is first asked for once the moves are compiled.
    pub(super) fn index(&self) -> Run<Option<&Ranking>> {
        if self.compiled(Function::Moves).is_none() {
            return Ok(None);
        }
        once(&self.index, || self.if_affordable(self.derive_index())).map(Option::as_ref)
    }

    /// The index, if a search has already had it derived.
    pub(super) fn known_index(&self) -> Option<&Ranking> {
        self.index.get()?.as_ref()
    }

    /// Turns a lack of memory for compiling into `None`, as a search can do without the code.
    fn if_affordable<T>(&self, compiled: Run<Option<T>>) -> Run<Option<T>> {
        match compiled {
            Err(halt) if halt.is(Limit::Memory) && self.settings.engine == Engine::Auto => Ok(None),
            compiled => compiled.during(Task::Compiling),
        }
    }

    fn derive_index(&self) -> Run<Option<Ranking>> {
        let function = Function::Query(Query::Index);
        let mut index = Ranking::of(self, self.settings.thresholds.small_box)?;
        if let Some(index) = &mut index {
            self.compile(function, &mut index.program)?;
        }
        let index = index.filter(|_| self.compiled(function).is_some());
        self.log(|| match &index {
            Some(index) => format!("index: {}, by {}", counted(index.size, "place"), index.kind),
            None => "index: none is dense enough".into(),
        });
        Ok(index)
    }

    /// The moves and the index as one kernel, which is made when it is first asked for once there is an index.
    pub(super) fn sweep(&self) -> Run<Option<&Kernel>> {
        // The index of a symmetric puzzle is of standard forms, and dead ends are dropped outside native code.
        let Some(index) = self.known_index().filter(|_| !self.is_symmetric() && self.dead_ends.is_none())
        else {
            return Ok(None);
        };
        once(&self.sweep, || self.if_affordable(self.compile_sweep(index))).map(Option::as_ref)
    }

    fn compile_sweep(&self, index: &Ranking) -> Run<Option<Kernel>> {
        let translated = ir::translate(self, Function::Moves, self.effort(MAX_TRANSLATION_STEPS))?;
        let kernel = match translated.program {
            Some(moves) if moves.emits() > MAX_SWEPT_MOVES => return Ok(None),
            Some(mut moves) => {
                moves.lower();
                let yields = Yield::Successors { has_costs: false };
                Kernel::compile(&moves, self.width(), yields, Some(index), self.limits())?
            }
            None => Err(self.too_large(translated.heaviest)),
        };
        match &kernel {
            Ok(_) => self.log(|| {
                "engine: one loop for the moves and the index, as the search is long and narrow".into()
            }),
            Err(cause) => {
                self.tolerate(cause)?;
                self.log(|| format!("engine: separate loops for the moves and the index, as {cause}"));
            }
        }
        Ok(kernel.ok())
    }
}
