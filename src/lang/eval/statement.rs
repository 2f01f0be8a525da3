//! Statements.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::expression::{Path, arithmetic, item, slice};
use super::{Machine, check_size};
use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::limits::Run;
use crate::base::value::Value;
use crate::lang::typing::rules::{Builtin, Expr, Kind, Place, Root, Selector, Statement};

/// How a statement ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    /// The `require` here does not hold.
    Refused(Span),
}

/// What a `require` does when its condition is false.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OnFailure {
    #[default]
    Refuse,
    /// It also fills in its template, which a search has no time or use for.
    Explain,
    /// Nothing, as when the name of a refused move is wanted. A loop may then never end, so it fails past these steps.
    PassOver { until: u64 },
}

/// A place with its indices evaluated.
struct Address<'p> {
    place: &'p Place,
    path: Path,
    slice: Option<RangeInclusive<i64>>,
}

impl Machine<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) -> Run<Flow> {
        for statement in statements {
            if self.store_integer(statement)? {
                continue;
            }
            match self.statement(statement)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    /// Runs a statement if it stores an integer in a local or in one item of a local, and says whether it has. Long
    /// loops are mostly such statements, which need none of the tests of shape and size.
    #[inline(always)]
    fn store_integer(&mut self, statement: &Statement) -> Run<bool> {
        let (place, op, operand) = match statement {
            Statement::Assign(stores) if let [(place, value)] = &stores[..] => (place, None, value),
            Statement::Update(place, op, operand) => (place, Some(*op), operand),
            _ => return Ok(false),
        };
        let Place { root: Root::Local(slot), slice: None, steps, span } = place else { return Ok(false) };
        let is_integer =
            op.is_some() || matches!(operand.kind, Kind::Arithmetic(..) | Kind::Literal(Value::Int(_)));
        let stored =
            |old: &Value, new| op.map_or(Ok(new), |op| arithmetic(op, old.int(), new, *span)).map(Value::Int);
        match &steps[..] {
            [] if is_integer => {
                let (new, local) = (self.int(operand)?, &mut self.stack[self.base + slot]);
                *local = stored(local, new)?;
            }
            [Selector::Index(index)] if is_integer => {
                let (new, at) = (self.int(operand)?, self.int(index)?);
                let array = &mut self.stack[self.base + slot];
                let (new, copied) = (stored(item(array, at, index.span)?, new)?, array.shared_items(&[]));
                array.set_integer(at as usize, new);
                self.spend(copied)?;
            }
            _ => return Ok(false),
        }
        self.steps += 2;
        Ok(true)
    }

    fn statement(&mut self, statement: &Statement) -> Run<Flow> {
        self.steps += 1;
        match statement {
            Statement::Let(pattern, value) => {
                let value = self.value(value)?;
                self.bind(pattern, value)?;
            }
            Statement::Assign(stores)
                if let [(place @ Place { root: Root::Local(slot), slice: None, .. }, value)] =
                    &stores[..]
                    && let Kind::Builtin(Builtin::Concat, _) = value.kind =>
            {
                self.store_joined(*slot, place, value)?;
            }
            Statement::Assign(stores) if stores.len() == 1 => {
                let (value, address) = (self.value(&stores[0].1)?, self.address(&stores[0].0)?);
                self.store(address, |_| Ok(value))?;
            }
            Statement::Assign(stores) => {
                let ready =
                    stores.iter().map(|(place, value)| Ok((self.value(value)?, self.address(place)?)));
                for (value, address) in ready.collect::<Run<SmallVec<[_; 2]>>>()? {
                    self.store(address, |_| Ok(value))?;
                }
            }
            Statement::Update(place, op, operand) => {
                let (operand, address) = (self.int(operand)?, self.address(place)?);
                self.store(address, |old| arithmetic(*op, old.int(), operand, place.span).map(Value::Int))?;
            }
            Statement::If(condition, then, otherwise) => {
                let branch = if self.int(condition)? != 0 { then } else { otherwise };
                return self.statements(branch);
            }
            Statement::For(pattern, array, body) => {
                let mut flow = Flow::Next;
                self.each(array, |machine, value| {
                    machine.bind(pattern, value)?;
                    flow = machine.statements(body)?;
                    Ok(matches!(flow, Flow::Next | Flow::Continue))
                })?;
                if let Flow::Refused(_) = flow {
                    return Ok(flow);
                }
            }
            Statement::While(condition, body) => {
                while self.int(condition)? != 0 {
                    self.spend(1)?;
                    match self.statements(body)? {
                        Flow::Next | Flow::Continue => {}
                        Flow::Break => break,
                        refused => return Ok(refused),
                    }
                }
            }
            Statement::Require(condition, reason) => {
                if !matches!(self.on_failure, OnFailure::PassOver { .. }) && self.int(condition)? == 0 {
                    if let (OnFailure::Explain, Some(reason)) = (self.on_failure, reason) {
                        self.reason = Some(self.pieces(reason)?);
                    }
                    return Ok(Flow::Refused(condition.span));
                }
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    #[inline]
    fn address<'p>(&mut self, place: &'p Place) -> Run<Address<'p>> {
        let mut path = Path::new();
        self.path(&place.steps, &mut path)?;
        Ok(Address { place, path, slice: place.slice.as_ref().map(|range| self.range(range)).transpose()? })
    }

    /// Stores `a ++ b ++ ...` in a local. If `a` is what lies there, it grows in place, so that building an array item
    /// by item takes linear time.
    fn store_joined(&mut self, slot: usize, place: &Place, joined: &Expr) -> Run<()> {
        let (mut head, mut tails) = (joined, SmallVec::<[_; 2]>::new());
        while let Kind::Builtin(Builtin::Concat, operands) = &head.kind {
            head = &operands[0];
            tails.insert(0, &operands[1]);
        }
        let mut array = self.value(head)?;
        let tails = tails.into_iter().map(|tail| self.value(tail)).collect::<Run<SmallVec<[_; 2]>>>()?;
        // While nothing else holds the array, it need not be copied.
        let address = self.address(place)?;
        let path: SmallVec<[usize; 4]> = address.path.iter().map(|&(index, _)| index as usize).collect();
        self.store(address, |_| Ok(Value::Int(0)))?;
        for tail in &tails {
            self.reserve(tail.items().len() + array.shared_items(&[]), joined.span)?;
            array.append(tail);
            check_size(array.cells(), joined.span)?;
        }
        let whole = &mut self.stack[self.base + slot];
        whole.edit(&path, |cell| *cell = array);
        Ok(check_size(whole.cells(), place.span)?)
    }

    /// Replaces what is at `address` by what `update` makes of it.
    #[inline]
    fn store(&mut self, address: Address, update: impl FnOnce(&Value) -> Run<Value>) -> Run<()> {
        let Place { root, span, .. } = *address.place;
        let whole = match root {
            Root::Local(slot) => &mut self.stack[self.base + slot],
            Root::State(index) => &mut self.state[index],
        };
        let old = address.path.iter().try_fold(&*whole, |array, &(index, span)| item(array, index, span))?;
        let mut new = update(old)?;
        if let Some(range) = address.slice {
            new = splice(old, slice(range, old.items().len(), span)?, &new, span)?;
        }
        if let (Root::State(index), Value::Array(_)) = (root, &new)
            && let Some((expected, found)) = self.case.domains[index].unsuited(&new, address.path.len())
        {
            return Err(reshaped(expected, found, span).into());
        }
        let path: SmallVec<[usize; 4]> = address.path.iter().map(|&(index, _)| index as usize).collect();
        let cells = new.cells() + path.split_last().map_or(0, |(_, outer)| whole.shared_items(outer));
        whole.edit(&path, |cell| *cell = new);
        check_size(whole.cells(), span)?;
        self.spend(cells)
    }
}

fn splice(
    array: &Value,
    range: std::ops::Range<usize>,
    part: &Value,
    span: Span,
) -> Result<Value, Diagnostic> {
    let (items, part) = (array.items(), part.items());
    if range.len() != part.len() {
        let message =
            format!("a slice of {} cannot take an array of {}", counted(range.len(), "item"), part.len());
        return Err(Diagnostic::at(span, message)
            .help("a store in a slice keeps the array's length; to change that, join parts with `++`"));
    }
    Ok(items[..range.start].iter().chain(part).chain(&items[range.end..]).cloned().collect())
}

#[cold]
fn reshaped(expected: usize, found: usize, span: Span) -> Diagnostic {
    let message =
        format!("an array of {} cannot be stored where the state has {expected}", counted(found, "item"));
    Diagnostic::at(span, message)
        .help("`[n] T` keeps its size; declare `[..n] T` for a list of at most n items")
}
