//! Values and their static types.
//!
//! A value is an integer or an array. Booleans, characters and labels are integers too; only the static
//! type, which printing takes as an argument, tells them apart.

mod index;
mod types;

use std::cmp::Ordering;
use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use index::Index;
pub use types::{Enum, Ty};

/// The most cells that one value may hold.
pub const MAX_CELLS: usize = 1 << 24;

/// Positions are the commonest arrays, so two items need no allocation of their own.
pub type Items = SmallVec<[Value; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Int(i64),
    /// Shared until it is written to.
    Array(Arc<Array>),
}

/// Items, which compare in dictionary order, and the number of cells in all of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Array {
    items: Items,
    cells: usize,
    index: Index,
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Int(n) => state.write_i64(*n),
            Self::Array(array) => state.write_u32(array.digest()),
        }
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        text.chars().map(|c| Self::Int(c as i64)).collect()
    }

    /// The integer. Types are checked before anything runs, so this is never asked of an array.
    #[inline]
    pub fn int(&self) -> i64 {
        debug_assert!(matches!(self, Self::Int(_)), "an array is taken for an integer");
        match self {
            Self::Int(n) => *n,
            Self::Array(_) => 0,
        }
    }

    /// The items of an array; an integer has none.
    #[inline]
    pub fn items(&self) -> &[Value] {
        match self {
            Self::Int(_) => &[],
            Self::Array(array) => &array.items,
        }
    }

    /// The size that [`MAX_CELLS`] limits. An empty array takes room too, so it counts as one.
    #[inline]
    pub fn cells(&self) -> usize {
        match self {
            Self::Int(_) => 1,
            Self::Array(array) => array.cells.max(1),
        }
    }

    /// Calls `visit` on every integer inside, in order.
    pub fn each_int(&self, visit: &mut impl FnMut(i64)) {
        match self {
            Self::Int(n) => visit(*n),
            Self::Array(array) => array.items.iter().for_each(|item| match item {
                Self::Int(n) => visit(*n),
                deeper => deeper.each_int(visit),
            }),
        }
    }

    /// The values `depth` levels down, in order.
    pub fn at_depth(&self, depth: usize) -> Vec<&Value> {
        (0..depth).fold(vec![self], |level, _| level.into_iter().flat_map(Self::items).collect())
    }

    /// Whether this is `other` itself or an untouched copy of it. It does not compare items.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(a), Self::Array(b)) => Arc::ptr_eq(a, b),
            _ => self == other,
        }
    }

    /// Changes in place what lies at `path`, whose indices must exist.
    pub fn edit(&mut self, path: &[usize], change: impl FnOnce(&mut Value)) {
        match (self, path) {
            (Self::Array(array), [index, rest @ ..]) => {
                let array = Arc::make_mut(array);
                array.index = Index::default();
                let item = &mut array.items[*index];
                array.cells -= item.cells();
                item.edit(rest, change);
                array.cells += item.cells();
            }
            (value, _) => {
                debug_assert!(path.is_empty(), "an integer is indexed");
                change(value);
            }
        }
    }

    /// Replaces one integer of an array, whose index must exist, by another.
    #[inline]
    pub fn set_integer(&mut self, index: usize, integer: Value) {
        if let Self::Array(array) = self {
            let array = Arc::make_mut(array);
            (array.index, array.items[index]) = (Index::default(), integer);
        }
    }

    /// How many items a change to the array at `path` would copy, because other values share them.
    #[inline]
    pub fn shared_items(&self, path: &[usize]) -> usize {
        let (mut value, mut is_shared, mut items) = (self, false, 0);
        for index in path.iter().map(Some).chain([None]) {
            let Self::Array(array) = value else { break };
            is_shared |= Arc::strong_count(array) > 1;
            items += if is_shared { array.items.len() } else { 0 };
            value = index.map_or(value, |&index| &array.items[index]);
        }
        items
    }

    /// Adds the items of `tail` to the end of an array.
    pub fn append(&mut self, tail: &Value) {
        debug_assert!(matches!((&*self, tail), (Self::Array(_), Self::Array(_))), "only arrays are joined");
        if let (Self::Array(array), Self::Array(tail)) = (self, tail) {
            let array = Arc::make_mut(array);
            array.index.extend(array.items.len(), &tail.items);
            array.items.extend(tail.items.iter().cloned());
            array.cells += tail.cells;
        }
    }

    /// The value as a template prints it.
    pub fn show(&self, ty: &Ty) -> String {
        let mut text = String::new();
        self.write(ty, &mut text);
        text
    }

    /// Appends the value as a template prints it.
    pub fn write(&self, ty: &Ty, out: &mut String) {
        let Self::Int(n) = *self else {
            if ty.is_text() {
                let characters = self.items().iter().map(|code| character(code.int()));
                return out.extend(characters.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
            }
            let item = ty.item();
            let holds_tuples = matches!(item.descend(item.depth()), Ty::Mixed(_));
            let separator = match item.depth() + usize::from(holds_tuples) {
                0 => " ",
                1 => "\n",
                _ => "\n\n",
            };
            for (index, value) in self.items().iter().enumerate() {
                out.push_str(if index == 0 { "" } else { separator });
                value.write(ty.parts().get(index).unwrap_or(&item), out);
            }
            return;
        };
        match ty {
            Ty::Bool => out.push_str(if n == 0 { "false" } else { "true" }),
            Ty::Char => out.push(character(n).unwrap_or(char::REPLACEMENT_CHARACTER)),
            Ty::Enum(names) if (0..names.labels.len() as i64).contains(&n) => {
                out.push_str(&names.labels[n as usize]);
            }
            _ => _ = write!(out, "{n}"),
        }
    }

    /// The value on one line, as an author would write it.
    pub fn literal(&self, ty: &Ty) -> String {
        match self {
            _ if *ty == Ty::Char || ty.is_text() => format!("{:?}", self.show(ty)),
            Self::Int(_) => self.show(ty),
            Self::Array(array) => {
                let items: Vec<_> = array
                    .items
                    .iter()
                    .enumerate()
                    .map(|(index, value)| value.literal(&ty.part(index)))
                    .collect();
                format!("[{}]", items.join(", "))
            }
        }
    }
}

impl From<Items> for Value {
    fn from(items: Items) -> Self {
        let cells = items.iter().map(Value::cells).fold(0, usize::saturating_add);
        Self::Array(Arc::new(Array { items, cells, index: Index::default() }))
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        // A plain vector is filled several times as fast.
        let items = items.into_iter();
        if items.size_hint().0 > 2 { Items::from_vec(items.collect()) } else { items.collect() }.into()
    }
}

/// The character with this code.
pub fn character(code: i64) -> Option<char> {
    char::from_u32(code.try_into().ok()?)
}

/// A comparison of two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    #[inline]
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        }
    }
}
