//! A program as text, for tests and for whoever wonders what became of a move.
//!
//! A node is printed with its interval, just before the first instruction that uses it. Constants are written in
//! place.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Carried, Graph, Id, Instruction, Interval, Op, Program};

/// How many of a table's entries are shown.
const SHOWN_ENTRIES: usize = 16;

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        Printer { graph: &self.graph, out, numbers: FxHashMap::default(), depth: 0 }.all(&self.steps)
    }
}

impl Display for Interval {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match (self.low, self.high) {
            (i64::MIN, i64::MAX) => write!(out, ".."),
            (i64::MIN, high) => write!(out, "..{high}"),
            (low, i64::MAX) => write!(out, "{low}.."),
            (low, high) => write!(out, "{low}..{high}"),
        }
    }
}

struct Printer<'a, 'f> {
    graph: &'a Graph,
    out: &'a mut Formatter<'f>,
    /// The nodes that have been printed, numbered in that order.
    numbers: FxHashMap<Id, usize>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn all(&mut self, instructions: &[Instruction]) -> fmt::Result {
        instructions.iter().try_for_each(|instruction| self.instruction(instruction))
    }

    fn instruction(&mut self, instruction: &Instruction) -> fmt::Result {
        let text = match instruction {
            Instruction::Require(condition) => format!("require {}", self.define(*condition)?),
            Instruction::GiveUp(condition) => format!("give up if {}", self.define(*condition)?),
            Instruction::Count(word, amount) => format!("count {} in word {word}", self.define(*amount)?),
            Instruction::Emit(words, cost) => {
                let words: Vec<_> = words.iter().map(|&word| self.define(word)).try_collect()?;
                format!("emit [{}] cost {}", words.join(", "), self.define(*cost)?)
            }
            Instruction::Block(body) => return self.nested("block", body),
            Instruction::Loop { counter, count, body } => {
                let heading = format!("loop {} below {}", self.define(*counter)?, self.define(*count)?);
                return self.nested(&heading, body);
            }
            Instruction::While { carried, body, again } => {
                let firsts = self.handed(carried, |carried| carried.first)?;
                self.nested(&format!("repeat with {firsts}"), body)?;
                format!(
                    "again if {} with {}",
                    self.define(*again)?,
                    self.handed(carried, |carried| carried.next)?
                )
            }
            Instruction::Compute(id) => format!("compute {}", self.define(*id)?),
        };
        self.line(&text)
    }

    fn handed(&mut self, carried: &[Carried], value: fn(&Carried) -> Id) -> Result<String, fmt::Error> {
        let pairs = carried
            .iter()
            .map(|one| Ok(format!("{} = {}", self.define(one.unknown)?, self.define(value(one))?)));
        pairs.process_results(|mut pairs| pairs.join(", "))
    }

    fn nested(&mut self, heading: &str, body: &[Instruction]) -> fmt::Result {
        self.line(heading)?;
        self.depth += 1;
        self.all(body)?;
        self.depth -= 1;
        Ok(())
    }

    fn line(&mut self, text: &str) -> fmt::Result {
        writeln!(self.out, "{}{text}", "  ".repeat(self.depth))
    }

    /// Prints what a node needs that is not printed yet, and gives its name.
    fn define(&mut self, root: Id) -> Result<String, fmt::Error> {
        let is_named = |id| self.graph.known(id).is_some() || self.numbers.contains_key(&id);
        for id in self.graph.reachable(&[root], is_named) {
            self.numbers.insert(id, self.numbers.len());
            self.line(&format!("{}: {} = {}", self.name(id), self.graph.interval(id), self.operation(id)))?;
        }
        Ok(self.name(root))
    }

    fn name(&self, id: Id) -> String {
        self.graph.known(id).map_or_else(|| format!("v{}", self.numbers[&id]), |value| value.to_string())
    }

    fn operation(&self, id: Id) -> String {
        let name = |id: &Id| self.name(*id);
        match self.graph.op(id) {
            Op::Const(value) => value.to_string(),
            Op::Word(index) => format!("word {}", name(index)),
            Op::Parameter(index) => format!("parameter {}", name(index)),
            Op::Unknown(_) => "unknown".into(),
            Op::Bits(source, shift, width) => format!("bits {shift}..<{} of {}", shift + width, name(source)),
            Op::Sum(terms, constant) => {
                let terms = terms.iter().map(|(term, factor)| match factor {
                    1 => name(term),
                    _ => format!("{factor} * {}", name(term)),
                });
                terms.chain((*constant != 0).then(|| constant.to_string())).join(" + ")
            }
            Op::Within(subject, interval) => format!("{} in {interval}", name(subject)),
            Op::Outside(subject, interval) => format!("{} not in {interval}", name(subject)),
            Op::Unary(op, a) => format!("{op:?}({})", name(a)),
            Op::Binary(op, a, b) => format!("{op:?}({}, {})", name(a), name(b)),
            Op::Select(condition, a, b) => format!("{} if {} else {}", name(a), name(condition), name(b)),
            Op::Stored(values) => format!("stored [{}]", values.iter().map(name).join(", ")),
            Op::Flood(terrain, words, from) => {
                format!("flood {terrain:?} of {} from {}", name(words), name(from))
            }
            Op::Entry(memory, index) => format!("{}[{}]", name(memory), name(index)),
            Op::Lookup(table, index) => {
                let entries = self.graph.table(*table);
                let rest = if entries.len() > SHOWN_ENTRIES { ", ..." } else { "" };
                format!("[{}{rest}][{}]", entries.iter().take(SHOWN_ENTRIES).join(", "), name(index))
            }
        }
    }
}
