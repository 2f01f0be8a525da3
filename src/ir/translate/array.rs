//! Values whose cells are nodes, and the three things done to any array: index it, choose it, store in it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashMap;

use super::packed::View;
use super::{Stop, Translator, Try};
use crate::base::value::Value;
use crate::ir::outline::Outline;
use crate::ir::{Id, Interval};

/// An index with fewer values than this chooses among the items. With more, they are stored and one is loaded.
const FEW_CHOICES: u64 = 8;

#[derive(Clone)]
pub enum Sym {
    Int(Id),
    /// As many of the first items as the length says.
    List(Rc<[Sym]>, Id),
    /// The one of these constant arrays that a node picks.
    Table(Rc<Rows>, Id),
    /// A part of a state variable, where it lies packed.
    View(View),
    /// An array that differs from case to case, and the parameter at which it begins.
    Parameter(Arc<Outline>, Id),
    /// So many integers that lie in memory, from an entry on.
    Run {
        memory: Id,
        first: Id,
        len: Id,
    },
}

/// Constants of one type, at least one, and the tables made of them.
#[derive(Default)]
pub struct Rows {
    pub values: Vec<Value>,
    /// If they are integers, the table of them. If they are arrays, of their lengths.
    table: OnceCell<usize>,
    /// All their items, and the table of where each one's begin.
    items: OnceCell<(Rc<Rows>, usize)>,
    /// If their items are integers: the table of all those, and the table of where each one's begin.
    integers: OnceCell<(usize, usize)>,
    /// All of them as one array, which can be searched.
    array: OnceCell<Value>,
    /// The item that each has at an index.
    columns: RefCell<FxHashMap<usize, Rc<Rows>>>,
}

impl Rows {
    pub fn new(values: Vec<Value>) -> Rc<Self> {
        Rc::new(Self { values, ..Self::default() })
    }

    pub fn array(&self) -> &Value {
        self.array.get_or_init(|| self.values.iter().cloned().collect())
    }

    fn hold_integers(&self) -> bool {
        matches!(self.values.iter().find_map(|row| row.items().first()), Some(Value::Int(_)))
    }

    /// Where each row begins among the items of all rows.
    fn starts(&self) -> Arc<[i64]> {
        self.values
            .iter()
            .scan(0, |end, row| Some(std::mem::replace(end, *end + row.items().len() as i64)))
            .collect()
    }

    /// Whether `items` are all the items of these rows.
    pub fn has_items(&self, items: &Rc<Self>) -> bool {
        self.items.get().is_some_and(|(own, _)| Rc::ptr_eq(own, items))
    }
}

impl Sym {
    /// Types are checked before anything runs, so this is never asked of an array.
    pub fn int(&self) -> Id {
        debug_assert!(matches!(self, Self::Int(_)), "an array is no integer");
        if let Self::Int(id) = self { *id } else { Id::ZERO }
    }

    /// Whether this is `other` itself or an untouched copy of it.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::List(a, one), Self::List(b, other)) => Rc::ptr_eq(a, b) && one == other,
            (Self::Table(a, one), Self::Table(b, other)) => Rc::ptr_eq(a, b) && one == other,
            (Self::View(a), Self::View(b)) => a == b,
            (Self::Parameter(_, a), Self::Parameter(_, b)) => a == b,
            (Self::Run { memory, first, len }, Self::Run { memory: a, first: b, len: c }) => {
                (memory, first, len) == (a, b, c)
            }
            _ => false,
        }
    }
}

/// The items, if they are all integers.
fn integers(items: &[Sym]) -> Option<Vec<Id>> {
    items.iter().map(|item| if let Sym::Int(id) = item { Some(*id) } else { None }).collect()
}

impl Translator<'_> {
    pub fn number(&mut self, n: usize) -> Id {
        self.graph.constant(n as i64)
    }

    pub fn constant(&mut self, value: &Value) -> Sym {
        if let Value::Int(n) = value {
            return Sym::Int(self.graph.constant(*n));
        }
        let rows = self.constants.entry(value.items().as_ptr().addr());
        Sym::Table(rows.or_insert_with(|| Rows::new(vec![value.clone()])).clone(), Id::ZERO)
    }

    /// The value, if it is the same in every state.
    pub fn known(&self, sym: &Sym) -> Option<Value> {
        match sym {
            Sym::Int(id) => self.graph.known(*id).map(Value::Int),
            Sym::Table(rows, at) => rows.values.get(self.graph.known(*at)? as usize).cloned(),
            Sym::List(..) | Sym::View(_) | Sym::Parameter(..) | Sym::Run { .. } => None,
        }
    }

    pub fn array(&mut self, items: Vec<Sym>) -> Sym {
        let len = self.number(items.len());
        self.list(items, len)
    }

    /// An array of the first `len` items.
    pub fn list(&mut self, mut items: Vec<Sym>, len: Id) -> Sym {
        items.truncate(self.graph.interval(len).high.max(0) as usize);
        let len = self.graph.clamp(len, items.len() + 1);
        let known = self
            .graph
            .known(len)
            .and_then(|len| items[..len as usize].iter().map(|item| self.known(item)).collect());
        match known {
            Some(value) => self.constant(&value),
            None => Sym::List(items.into(), len),
        }
    }

    /// The one of `rows` that a node picks, which must exist.
    pub fn pick(&mut self, rows: &Rc<Rows>, at: Id) -> Sym {
        match (self.graph.known(at), &rows.values[0]) {
            (Some(at), first) => self.constant(rows.values.get(at as usize).unwrap_or(first)),
            (_, Value::Int(_)) => Sym::Int(self.measure(rows, at, Value::int)),
            _ => Sym::Table(rows.clone(), at),
        }
    }

    fn measure(&mut self, rows: &Rows, at: Id, measure: fn(&Value) -> i64) -> Id {
        let table =
            rows.table.get_or_init(|| self.graph.add_table(rows.values.iter().map(measure).collect()));
        self.graph.lookup(*table, at)
    }

    pub fn len(&mut self, array: &Sym) -> Id {
        match array {
            Sym::Int(_) => Id::ZERO,
            Sym::List(_, len) | Sym::Run { len, .. } => *len,
            Sym::Table(rows, _) if rows.values.len() == 1 => self.number(rows.values[0].items().len()),
            Sym::Table(rows, at) => self.measure(rows, *at, |row| row.items().len() as i64),
            Sym::View(view) => self.view_len(view),
            Sym::Parameter(outline, first) => self.parameter_len(outline, *first),
        }
    }

    /// An item, after a test that it exists.
    pub fn index(&mut self, array: &Sym, index: Id) -> Try<Sym> {
        let len = self.len(array);
        let exists = self.graph.is_index(index, len);
        self.ensure(exists)?;
        self.item(array, index)
    }

    /// An item, or any value of its type where it does not exist. It gives up if it never does.
    pub fn item(&mut self, array: &Sym, index: Id) -> Try<Sym> {
        self.spend(1)?;
        let indices = self.indices(array, index).ok_or(Stop::GiveUp)?;
        match array {
            Sym::Int(_) => Err(Stop::GiveUp),
            Sym::View(view) => Ok(self.view_item(view, index)),
            Sym::Parameter(outline, first) => Ok(self.parameter_item(outline, *first, index)),
            Sym::Table(rows, at) if self.graph.known(index).is_none() && rows.hold_integers() => {
                self.integer_item(rows, *at, index).map(Sym::Int)
            }
            Sym::Table(rows, at) => Ok(self.table_item(rows, *at, index)),
            &Sym::Run { memory, first, .. } => {
                let entry = self.graph.add(first, index);
                Ok(Sym::Int(self.graph.load(memory, entry)))
            }
            Sym::List(items, _) => match self.known_items(items, index) {
                Some(rows) => {
                    let at = self.graph.clamp(index, items.len());
                    Ok(self.pick(&rows, at))
                }
                None if indices.span() >= FEW_CHOICES
                    && !self.is_for_reasoning
                    && let Some(cells) = integers(items) =>
                {
                    let memory = self.graph.stored(&cells);
                    Ok(Sym::Int(self.graph.load(memory, index)))
                }
                None => {
                    (indices.low..indices.high).try_fold(items[indices.high as usize].clone(), |rest, at| {
                        let is_this = self.graph.equals(index, at);
                        self.choose(is_this, &items[at as usize], &rest)
                    })
                }
            },
        }
    }

    /// The indices of `array` that `index` may be.
    fn indices(&mut self, array: &Sym, index: Id) -> Option<Interval> {
        let len = self.len(array);
        self.graph.interval(index).meet(Interval::new(0, self.graph.interval(len).high - 1))
    }

    fn known_items(&self, items: &[Sym], index: Id) -> Option<Rc<Rows>> {
        self.graph
            .known(index)
            .is_none()
            .then(|| items.iter().map(|item| self.known(item)).collect::<Option<_>>())?
            .map(Rows::new)
    }

    pub fn table_item(&mut self, rows: &Rows, at: Id, index: Id) -> Sym {
        if let Some(index) = self.graph.known(index).map(|index| index as usize) {
            if let [only] = &rows.values[..] {
                return self.constant(&only.items()[index]);
            }
            let column = || {
                self.graph.work += rows.values.len() / 2;
                let filler = rows.values.iter().find_map(|row| row.items().get(index));
                Rows::new(
                    rows.values.iter().flat_map(|row| row.items().get(index).or(filler)).cloned().collect(),
                )
            };
            let column = rows.columns.borrow_mut().entry(index).or_insert_with(column).clone();
            return self.pick(&column, at);
        }
        let (items, starts) = rows.items.get_or_init(|| {
            self.graph.work += rows.values.iter().map(|row| row.items().len()).sum::<usize>() / 4;
            (
                Rows::new(rows.values.iter().flat_map(Value::items).cloned().collect()),
                self.graph.add_table(rows.starts()),
            )
        });
        let place = self.place_among_items(rows, at, *starts, index, items.values.len());
        self.pick(items, place)
    }

    /// Like [`Self::table_item`], for rows of integers. A grid may have millions, so they are copied only once, and
    /// only if the effort allows.
    fn integer_item(&mut self, rows: &Rows, at: Id, index: Id) -> Try<Id> {
        if rows.integers.get().is_none() {
            let count = rows.values.iter().map(|row| row.items().len()).sum();
            self.spend(count / 16)?;
            let mut items = rows.values.iter().flat_map(Value::items);
            let table =
                self.graph.add_table((0..count).map(|_| items.next().map_or(0, Value::int)).collect());
            rows.integers.get_or_init(|| (table, self.graph.add_table(rows.starts())));
        }
        let &(table, starts) = rows.integers.get().expect("the tables have been made");
        let place = self.place_among_items(rows, at, starts, index, self.graph.table(table).len());
        Ok(self.graph.lookup(table, place))
    }

    /// Where an item of the row `at` lies among the `count` items of all rows.
    fn place_among_items(&mut self, rows: &Rows, at: Id, starts: usize, index: Id, count: usize) -> Id {
        let len = self.measure(rows, at, |row| row.items().len() as i64);
        let start = match self.graph.known(len) {
            Some(len) => self.graph.scale(at, len),
            None => self.graph.lookup(starts, at),
        };
        let place = self.graph.add(start, index);
        self.graph.clamp(place, count)
    }

    /// As many items as the array may have.
    pub fn items(&mut self, array: &Sym) -> Try<Vec<Sym>> {
        let len = self.len(array);
        let most = self.graph.interval(len).high as usize;
        self.spend(most)?;
        (0..most).map(|at| self.nth(array, at)).collect()
    }

    pub fn nth(&mut self, array: &Sym, at: usize) -> Try<Sym> {
        let index = self.number(at);
        self.item(array, index)
    }

    /// Whether the array has an item at this index.
    pub fn has(&mut self, array: &Sym, at: usize) -> Id {
        let len = self.len(array);
        self.graph.within(len, Interval::new(at as i64 + 1, i64::MAX))
    }

    /// `a` where the condition holds, and else `b`.
    pub fn choose(&mut self, condition: Id, a: &Sym, b: &Sym) -> Try<Sym> {
        self.spend(1)?;
        Ok(match (a, b) {
            _ if condition == Id::TRUE || a.is(b) => a.clone(),
            _ if condition == Id::FALSE => b.clone(),
            (Sym::Int(a), Sym::Int(b)) => Sym::Int(self.graph.select(condition, *a, *b)),
            (Sym::Table(rows, a), Sym::Table(same, b)) if Rc::ptr_eq(rows, same) => {
                Sym::Table(rows.clone(), self.graph.select(condition, *a, *b))
            }
            (&Sym::Run { memory, first, len }, &Sym::Run { memory: same, first: other, len: other_len })
                if memory == same =>
            {
                let (first, len) = (
                    self.graph.select(condition, first, other),
                    self.graph.select(condition, len, other_len),
                );
                Sym::Run { memory, first, len }
            }
            _ if let (Some(a), Some(b)) = (self.known(a), self.known(b)) => {
                self.pick(&Rows::new(vec![b, a]), condition)
            }
            _ => {
                let pairs = self.items(a)?.into_iter().zip_longest(self.items(b)?);
                let items = pairs.map(|pair| match pair {
                    EitherOrBoth::Both(a, b) => self.choose(condition, &a, &b),
                    EitherOrBoth::Left(only) | EitherOrBoth::Right(only) => Ok(only),
                });
                let (items, a, b) = (items.try_collect()?, self.len(a), self.len(b));
                let len = self.graph.select(condition, a, b);
                self.list(items, len)
            }
        })
    }

    /// `whole` with `new` at `path`, where the condition holds.
    pub fn replace(&mut self, whole: &Sym, path: &[Id], new: &Sym, condition: Id) -> Try<Sym> {
        let [index, rest @ ..] = path else { return self.choose(condition, new, whole) };
        let mut items = self.items(whole)?;
        for at in self.indices(whole, *index).into_iter().flat_map(|indices| indices.low..=indices.high) {
            let is_this = self.graph.equals(*index, at);
            let condition = self.graph.and(condition, is_this);
            items[at as usize] = self.replace(&items[at as usize], rest, new, condition)?;
        }
        let len = self.len(whole);
        Ok(self.list(items, len))
    }

    /// A value that has this shape, which it gives up unless `value` has.
    pub fn conform(&mut self, value: &Sym, shape: &[usize]) -> Try<Sym> {
        let [wanted, inner @ ..] = shape else { return Ok(value.clone()) };
        if matches!(value, Sym::View(view) if self.view_shape(view) == shape && self.field(view.variable).is_plain())
        {
            return Ok(value.clone());
        }
        let len = self.len(value);
        let fits = self.graph.equals(len, *wanted as i64);
        self.ensure(fits)?;
        let items = (0..*wanted).map(|at| self.nth(value, at).and_then(|item| self.conform(&item, inner)));
        let items = items.try_collect()?;
        Ok(self.array(items))
    }

    /// Appends every integer of a value whose shape is fixed.
    pub fn cells(&mut self, value: &Sym, cells: &mut Vec<Id>) -> Try<()> {
        match value {
            Sym::Int(id) => cells.push(*id),
            array => self.items(array)?.iter().try_for_each(|item| self.cells(item, cells))?,
        }
        Ok(())
    }
}
