//! The built-in functions. The evaluator computes those of constants, and tables for the rare ones.

use itertools::Itertools;

use super::{Rows, Stop, Sym, Translator, Try};
use crate::base::diagnostic::Span;
use crate::base::value::Value;
use crate::ir::{Binary, Id, Interval, Unary};
use crate::lang::eval::apply_builtin;
use crate::lang::typing::rules::{Arithmetic, Builtin, TextFunction};

/// The most values of an argument that a function is tabulated for.
const MAX_TABULATED: u64 = 4096;
/// A constant array that is longer than this is searched by a table.
const SHORT: usize = 8;
/// The most nodes of a constant graph for which all distances are tabulated.
const SMALL_GRAPH: usize = 256;

impl Translator<'_> {
    pub fn builtin(&mut self, builtin: &Builtin, arguments: &[Sym], span: Span) -> Try<Sym> {
        let known = arguments.iter().map(|argument| self.known(argument)).collect_vec();
        if let Some(values) = known.iter().cloned().collect::<Option<Vec<_>>>() {
            return self.apply(builtin, &values, span).map(|value| self.constant(&value));
        }
        let is_long = known.iter().flatten().any(|value| value.cells() > SHORT);
        let prefers_table = match builtin {
            Builtin::Find(_) | Builtin::Contains(_) => is_long,
            Builtin::GraphDistances => {
                known[0].as_ref().is_some_and(|lists| lists.items().len() <= SMALL_GRAPH)
            }
            _ => matches!(
                builtin,
                Builtin::CycleSources | Builtin::Divisors | Builtin::Text(_) | Builtin::OnText(_)
            ),
        };
        if prefers_table && let Some(result) = self.tabulate(builtin, arguments, &known, span)? {
            return Ok(result);
        }
        let (a, b) = (&arguments[0], &arguments[arguments.len() - 1]);
        match builtin {
            Builtin::Len => Ok(Sym::Int(self.len(a))),
            Builtin::Sort => self.sort(a),
            Builtin::Reverse => {
                let len = self.len(a);
                self.consecutive(Id::ONE, len, span, |translator, number| {
                    let index = translator.graph.subtract(len, number);
                    translator.item(a, index)
                })
            }
            Builtin::Unique => self.unique(a),
            Builtin::Flat => self.flat(a),
            Builtin::Concat => self.concat(a, b),
            Builtin::Transpose => self.transpose(a, span),
            Builtin::Add => self.add_arrays(a, b),
            Builtin::Inside => self.inside(a, b).map(Sym::Int),
            Builtin::Contains(depth) => self.find(b, a, *depth).map(|(is_found, _)| Sym::Int(is_found)),
            Builtin::Find(depth) => {
                let ((is_found, position), missing) = (self.find(a, b, *depth)?, self.graph.constant(-1));
                let mut position = position
                    .into_iter()
                    .map(|index| Sym::Int(self.graph.select(is_found, index, missing)))
                    .collect_vec();
                Ok(if *depth == 1 { position.remove(0) } else { self.array(position) })
            }
            Builtin::OnText(TextFunction::Find) => self.find_part(a, b).map(Sym::Int),
            Builtin::GridDistances => self.grid_distances(a, b, span),
            Builtin::GraphDistances => self.graph_distances(a, b.int(), span),
            Builtin::Count
            | Builtin::CycleSources
            | Builtin::Divisors
            | Builtin::Group
            | Builtin::Text(_)
            | Builtin::Join(_)
            | Builtin::OnText(_) => Err(self.gap(span)),
            _ => self.on_integers(builtin, a.int(), b.int()).map(Sym::Int),
        }
    }

    fn apply(&mut self, builtin: &Builtin, values: &[Value], span: Span) -> Try<Value> {
        let before = self.machine.steps;
        let result = apply_builtin(&mut self.machine, builtin, values, span);
        self.spend(1 + (self.machine.steps - before) as usize / 32)?;
        Self::evaluated(result)
    }

    /// The function as a table, if all its arguments are known but for one: an integer with few values, or one of
    /// some constants.
    fn tabulate(
        &mut self,
        builtin: &Builtin,
        arguments: &[Sym],
        known: &[Option<Value>],
        span: Span,
    ) -> Try<Option<Sym>> {
        let unknown = arguments.iter().zip(known).filter(|(_, known)| known.is_none());
        let (values, at) = match unknown.exactly_one() {
            Ok((&Sym::Int(number), _)) if self.graph.interval(number).span() < MAX_TABULATED => {
                let Interval { low, high } = self.graph.interval(number);
                ((low..=high).map(Value::Int).collect(), self.graph.offset(number, low.wrapping_neg()))
            }
            Ok((Sym::Table(rows, at), _)) => (rows.values.clone(), *at),
            _ => return Ok(None),
        };
        let mut results = Vec::new();
        for value in &values {
            let arguments = known.iter().map(|known| known.as_ref().unwrap_or(value).clone()).collect_vec();
            results.push(match self.apply(builtin, &arguments, span) {
                Err(Stop::GiveUp) => None,
                result => Some(result?),
            });
        }
        let filler = results.iter().flatten().next().ok_or(Stop::GiveUp)?.clone();
        let failures = self.graph.add_table(results.iter().map(|result| result.is_none().into()).collect());
        let fails = self.graph.lookup(failures, at);
        self.forbid(fails)?;
        let rows =
            Rows::new(results.into_iter().map(|result| result.unwrap_or_else(|| filler.clone())).collect());
        Ok(Some(self.pick(&rows, at)))
    }

    fn on_integers(&mut self, builtin: &Builtin, a: Id, b: Id) -> Try<Id> {
        let graph = &mut self.graph;
        let is_natural = graph.within(a, Interval::NATURAL);
        let (result, is_valid) = match builtin {
            Builtin::Abs => {
                let negated = graph.scale(a, -1);
                let magnitude = graph.binary(Binary::Max, a, negated);
                let is_valid = graph.outside(a, Interval::point(i64::MIN));
                (
                    if is_valid == Id::TRUE { graph.narrow(magnitude, Interval::NATURAL) } else { magnitude },
                    is_valid,
                )
            }
            Builtin::Gcd => {
                let gcd = graph.binary(Binary::Gcd, a, b);
                (gcd, graph.within(gcd, Interval::NATURAL))
            }
            Builtin::Isqrt => (graph.unary(Unary::Isqrt, a), is_natural),
            Builtin::Popcount => (graph.unary(Unary::Popcount, a), is_natural),
            Builtin::IsPrime => (graph.unary(Unary::IsPrime, a), Id::TRUE),
            _ => {
                let is_code = graph.within(a, Interval::new(0, char::MAX as i64));
                let is_no_surrogate = graph.outside(a, Interval::new(0xd800, 0xdfff));
                (a, graph.and(is_code, is_no_surrogate))
            }
        };
        self.ensure(is_valid).map(|()| result)
    }

    fn unique(&mut self, array: &Sym) -> Try<Sym> {
        let mut entries = self.entries_of(array)?;
        for (earlier, later) in (0..entries.len()).tuple_combinations() {
            self.spend(1)?;
            let is_repeat = self.equal(&entries[earlier].1, &entries[later].1)?;
            entries[later].0 = self.graph.select(is_repeat, Id::FALSE, entries[later].0);
        }
        self.compact(entries)
    }

    fn flat(&mut self, array: &Sym) -> Try<Sym> {
        let rows = self.entries_of(array)?;
        let entries = self.entries_inside(rows)?;
        self.compact(entries)
    }

    fn transpose(&mut self, array: &Sym, span: Span) -> Try<Sym> {
        let (rows, height) = (self.entries_of(array)?, self.len(array));
        let width = rows.first().map_or(Id::ZERO, |(is_there, row)| {
            let len = self.len(row);
            self.graph.select(*is_there, len, Id::ZERO)
        });
        for (is_there, row) in &rows {
            let len = self.len(row);
            let fits = self.graph.equal(len, width);
            self.guarded(*is_there, |translator| translator.ensure(fits))?;
        }
        self.consecutive(Id::ZERO, width, span, |translator, column| {
            let cells = rows.iter().map_while(|(_, row)| translator.item_if_any(row, column).transpose());
            let cells = cells.try_collect()?;
            Ok(translator.list(cells, height))
        })
    }

    fn add_arrays(&mut self, a: &Sym, b: &Sym) -> Try<Sym> {
        let (len, other) = (self.len(a), self.len(b));
        let fits = self.graph.equal(len, other);
        self.ensure(fits)?;
        let mut sums = Vec::new();
        for ((is_there, a), b) in self.entries_of(a)?.into_iter().zip(self.items(b)?) {
            let sum = self
                .guarded(is_there, |translator| translator.arithmetic(Arithmetic::Add, a.int(), b.int()))?;
            sums.push(Sym::Int(sum.unwrap_or(Id::ZERO)));
        }
        Ok(self.list(sums, len))
    }

    fn inside(&mut self, array: &Sym, position: &Sym) -> Try<Id> {
        let (mut array, mut all) = (Some(array.clone()), Id::TRUE);
        for (is_given, index) in self.entries_of(position)? {
            let len = array.as_ref().map_or(Id::ZERO, |array| self.len(array));
            let exists = self.graph.is_index(index.int(), len);
            let passes = self.graph.select(is_given, exists, Id::TRUE);
            all = self.graph.and(all, passes);
            array = array.map(|array| self.item_if_any(&array, index.int())).transpose()?.flatten();
        }
        Ok(all)
    }

    /// Whether `wanted` is found this many levels down, and if so at which indices.
    pub fn find(&mut self, array: &Sym, wanted: &Sym, depth: usize) -> Try<(Id, Vec<Id>)> {
        if depth == 0 {
            return Ok((self.equal(array, wanted)?, Vec::new()));
        }
        if let Sym::View(view) = array
            && let field = self.field(view.variable)
            && (view.level, view.patches.len(), field.shape.len(), field.codes.len()) == (0, 0, depth, 1)
            && field.len > 0
            && field.is_plain()
        {
            let (is_found, cell) = self.search(view.variable, wanted.int());
            return Ok((is_found, self.position(cell, &field.shape)));
        }
        if let Some(found) = self.look_up(array, wanted, depth)? {
            return Ok(found);
        }
        let (mut is_found, mut position) = (Id::FALSE, vec![Id::ZERO; depth]);
        for (at, (is_there, item)) in self.entries_of(array)?.into_iter().enumerate().rev() {
            let (is_inside, deeper) = self.find(&item, wanted, depth - 1)?;
            let is_here = self.graph.and(is_there, is_inside);
            for (index, here) in position.iter_mut().zip([self.number(at)].into_iter().chain(deeper)) {
                // What is found nowhere has any position, and the last keeps the interval narrow.
                *index = if is_found == Id::FALSE { here } else { self.graph.select(is_here, here, *index) };
            }
            is_found = self.graph.or(is_found, is_here);
        }
        Ok((is_found, position))
    }

    /// Where one text is first a part of another, or -1.
    fn find_part(&mut self, whole: &Sym, part: &Sym) -> Try<Id> {
        let (letters, wanted) = (self.items(whole)?, self.entries_of(part)?);
        let (whole_len, part_len) = (self.len(whole), self.len(part));
        let (room, mut place) = (self.graph.subtract(whole_len, part_len), self.graph.constant(-1));
        for first in (0..=letters.len()).rev() {
            self.spend(wanted.len())?;
            let mut is_here = self.graph.within(room, Interval::new(first as i64, i64::MAX));
            for (letter, (is_there, wanted)) in letters[first..].iter().zip(&wanted) {
                let is_same = self.graph.equal(letter.int(), wanted.int());
                let agrees = self.graph.select(*is_there, is_same, Id::TRUE);
                is_here = self.graph.and(is_here, agrees);
            }
            let here = self.number(first);
            place = self.graph.select(is_here, here, place);
        }
        Ok(place)
    }

    /// The indices of a cell in an array of this shape.
    pub fn position(&mut self, mut cell: Id, shape: &[usize]) -> Vec<Id> {
        let mut position = vec![Id::ZERO; shape.len()];
        for level in (1..shape.len()).rev() {
            (cell, position[level]) = self.graph.divide(cell, shape[level]);
        }
        position[0] = cell;
        position
    }
}
