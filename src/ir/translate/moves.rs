//! Moves and standard forms.
//!
//! A `for` is written out if it makes few moves, since its names are then constants. Otherwise it is a loop.

use super::matching::{Narrowed, Sieve};
use super::successor::Breach;
use super::{Outcome, Output, Stop, Sym, Translator, Try, Unrolling};
use crate::ir::{Id, Instruction, Interval};
use crate::lang::typing::rules::{Clause, Expr, Kind, Move, Objective, Pattern};

/// The most items of an array whose length is unknown that are written out.
const FEW: i64 = 8;
/// The work that each move written out may take, on average.
const WORK_PER_MOVE: usize = 600;

/// A part of a move's `for`. A comprehension there is not built: its clauses become stages too.
#[derive(Clone, Copy)]
enum Stage<'r> {
    For(&'r Pattern, &'r Expr),
    If(&'r Expr),
    Let(&'r Pattern, &'r Expr),
}

/// The numbers from this one on, or the items of an array.
enum Source {
    Numbers(Id),
    Items(Sym),
    /// Those of another source that pass.
    Sifted(Box<Source>, Sieve),
}

fn add_stages<'r>(pattern: &'r Pattern, array: &'r Expr, stages: &mut Vec<Stage<'r>>) {
    let Kind::Comprehension(item, clauses) = &array.kind else {
        return stages.push(Stage::For(pattern, array));
    };
    for clause in clauses {
        match clause {
            Clause::For(pattern, array) => add_stages(pattern, array, stages),
            Clause::If(condition) => stages.push(Stage::If(condition)),
        }
    }
    stages.push(Stage::Let(pattern, item));
}

impl Translator<'_> {
    pub fn moves(&mut self) -> Try<()> {
        (0..self.instance.case.rules.moves.len()).try_for_each(|rule| self.moves_of(rule))
    }

    /// The moves that one `[[move]]` makes.
    pub fn moves_of(&mut self, index: usize) -> Try<()> {
        let (rule, mut stages) = (&self.instance.case.rules.moves[index], Vec::new());
        rule.loops[self.skipped_loops..]
            .iter()
            .for_each(|(pattern, array)| add_stages(pattern, array, &mut stages));
        self.weighed(rule.span, |translator| {
            translator
                .nest(|outer| outer.in_frame(Vec::new(), rule.locals, |inner| inner.combine(index, &stages)))
        })
    }

    pub fn standard_form(&mut self) -> Try<()> {
        let before = self.state.clone();
        if let Some(rule) = &self.instance.case.rules.symmetry {
            self.in_frame(Vec::new(), rule.locals, |translator| translator.statements(&rule.statements))?;
        }
        let words = self.successor(&before, |translator, _, holds| translator.ensure(holds))?;
        self.steps.push(Instruction::Emit(words, Id::ONE));
        Ok(())
    }

    fn nest(&mut self, work: impl FnOnce(&mut Self) -> Try<()>) -> Try<()> {
        let steps = self.block(work)?;
        self.steps.extend((!steps.is_empty()).then_some(Instruction::Block(steps)));
        Ok(())
    }

    fn combine(&mut self, rule: usize, stages: &[Stage]) -> Try<()> {
        let Some((&stage, inner)) = stages.split_first() else { return self.attempt(rule) };
        match stage {
            Stage::If(condition) => self.int(condition).and_then(|condition| self.require(condition))?,
            Stage::Let(pattern, item) => self.value(item).and_then(|item| self.bind(pattern, item))?,
            Stage::For(pattern, array) => {
                let (source, count) = self.source_of(array)?;
                return self.each_move(count, &|translator, at| {
                    let item = translator.take_from(&source, at)?;
                    translator.bind(pattern, item)?;
                    translator.combine(rule, inner)
                });
            }
        }
        self.combine(rule, inner)
    }

    /// What a `for` goes through, and how many items that has.
    fn source_of(&mut self, array: &Expr) -> Try<(Source, Id)> {
        let items = match &array.kind {
            Kind::Range(range) => {
                return self.range(range, array.span).map(|(first, count)| (Source::Numbers(first), count));
            }
            Kind::Matching(matching) => match self.narrow(matching)? {
                Narrowed::Group(group) => group,
                Narrowed::Whole(None) => return self.source_of(&matching.array),
                Narrowed::Whole(Some(sieve)) => {
                    let (whole, count) = self.source_of(&matching.array)?;
                    return Ok((Source::Sifted(whole.into(), sieve), count));
                }
            },
            _ => self.value(array)?,
        };
        Ok((Source::Items(items.clone()), self.len(&items)))
    }

    /// The item at an index. The move is refused if there is none to take.
    fn take_from(&mut self, source: &Source, at: Id) -> Try<Sym> {
        match source {
            Source::Numbers(first) => Ok(Sym::Int(self.graph.add(*first, at))),
            Source::Items(array) => self.item(array, at),
            Source::Sifted(whole, sieve) => {
                self.passes(sieve, at).and_then(|passes| self.require(passes))?;
                self.take_from(whole, at)
            }
        }
    }

    /// Runs `body` for each of `0..<count`.
    fn each_move(&mut self, count: Id, body: &dyn Fn(&mut Self, Id) -> Try<()>) -> Try<()> {
        let Interval { low, high } = self.graph.interval(count);
        let allowed = self.effort.unrolled_moves as i64;
        let most = if low == high || self.output == Output::Cells { 16 * allowed } else { FEW.min(allowed) };
        if high <= most && self.unroll(count, body)? {
            return Ok(());
        }
        let counter = self.graph.unknown(Interval::new(0, high - 1));
        let body = self.block(|translator| body(translator, counter))?;
        self.steps.push(Instruction::Loop { counter, count, body });
        Ok(())
    }

    /// Writes `body` out for each of `0..<count`, and says whether that stayed within the effort allowed.
    fn unroll(&mut self, count: Id, body: &dyn Fn(&mut Self, Id) -> Try<()>) -> Try<bool> {
        let (steps, outcomes, gaps) = (self.steps.len(), self.outcomes.len(), self.gaps.len());
        let (outer, allowed) = (self.unrolling, self.effort.unrolled_moves);
        let own = Unrolling {
            max_outcomes: outcomes + allowed,
            max_work: self.graph.work + allowed * WORK_PER_MOVE,
        };
        self.unrolling = outer.or(Some(own));
        let unrolled = (0..self.graph.interval(count).high).try_for_each(|at| {
            self.nest(|translator| {
                let is_there = translator.graph.within(count, Interval::new(at + 1, i64::MAX));
                translator.require(is_there)?;
                let at = translator.graph.constant(at);
                body(translator, at)
            })
        });
        self.unrolling = outer;
        match unrolled {
            // It is the outermost `for` that becomes a loop.
            Err(Stop::TooManyMoves) if outer.is_none() => {
                self.steps.truncate(steps);
                self.outcomes.truncate(outcomes);
                self.gaps.truncate(gaps);
                Ok(false)
            }
            unrolled => unrolled.map(|()| true),
        }
    }

    fn attempt(&mut self, index: usize) -> Try<()> {
        let rules = &self.instance.case.rules;
        let (rule, before): (&Move, _) = (&rules.moves[index], self.state.clone());
        if let Some(when) = &rule.when {
            self.int(when).and_then(|when| self.require(when))?;
        }
        self.statements(&rule.statements)?;
        // An outcome of chance that leaves its types is an error, where any other move is only not available.
        let insist = |translator: &mut Self, holds| {
            if rule.chance.is_some() { translator.ensure(holds) } else { translator.require(holds) }
        };
        let words = match self.output {
            Output::Cells => self.successor_cells(&before, insist)?,
            Output::Words | Output::Tally if rule.chance.is_some() => {
                self.successor(&before, |translator, _, holds| insist(translator, holds))?
            }
            Output::Words | Output::Tally => self.successor(&before, Self::refuse_unless)?,
        };
        for (_, condition) in &rules.always {
            self.run(condition).and_then(|holds| insist(self, holds))?;
        }
        let after = std::mem::replace(&mut self.state, before);
        self.outcomes.push(Outcome { required: self.required, after });
        if self.output == Output::Tally {
            self.steps.push(Instruction::Count(index, Id::ONE));
            return Ok(());
        }
        let cost = rule.cost.as_ref().map_or(Ok(Id::ONE), |cost| self.int(cost))?;
        if rules.objective == Objective::MinSum {
            let is_natural = self.graph.within(cost, Interval::NATURAL);
            self.ensure(is_natural)?;
        }
        self.steps.push(Instruction::Emit(words, cost));
        Ok(())
    }

    /// Refuses a move unless its new state is inside the types in some respect.
    fn refuse_unless(&mut self, breach: Breach, holds: Id) -> Try<()> {
        if let (Breach::Bounds { variable }, Output::Tally) = (breach, self.output)
            && holds != Id::TRUE
        {
            let word = self.instance.case.rules.moves.len() + variable;
            self.steps.push(Instruction::Count(word, self.graph.not(holds)));
        }
        self.require(holds)
    }
}
