//! Values and their static types.
//!
//! A value is an integer or an array. Booleans, characters and labels are integers too; only the static
//! type, which printing takes as an argument, tells them apart.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most cells that one value may hold.
pub const MAX_CELLS: usize = 1 << 24;

/// Positions are the commonest arrays, so two items need no allocation of their own.
pub type Items = SmallVec<[Value; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Int(i64),
    /// Shared until it is written to.
    Array(Arc<Array>),
}

/// Items, which compare in dictionary order, and the number of cells in all of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Array {
    items: Items,
    cells: usize,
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

    pub fn same_shape(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.items(), other.items());
        let is_flat = matches!(ours.first(), Some(Self::Int(_)));
        ours.len() == theirs.len() && (is_flat || ours.iter().zip(theirs).all(|(a, b)| a.same_shape(b)))
    }

    /// Changes in place what lies at `path`, whose indices must exist.
    pub fn edit(&mut self, path: &[usize], change: impl FnOnce(&mut Value)) {
        match (self, path) {
            (Self::Array(array), [index, rest @ ..]) => {
                let array = Arc::make_mut(array);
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

    /// How many items a change to the array at `path` would copy, because other values share them.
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
        Self::Array(Arc::new(Array { items, cells }))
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

#[derive(Debug, PartialEq, Eq)]
pub struct Enum {
    pub name: String,
    pub labels: Vec<String>,
    by_lowercase: FxHashMap<String, usize>,
}

impl Enum {
    pub fn new(name: String, labels: Vec<String>) -> Self {
        let by_lowercase =
            labels.iter().map(|label| label.to_lowercase()).zip(0..labels.len()).rev().collect();
        Self { name, labels, by_lowercase }
    }

    /// The place of the first label that is `word` in any letter case.
    pub fn find(&self, word: &str) -> Option<usize> {
        self.by_lowercase.get(&word.to_lowercase()).copied()
    }
}

/// The name is enough, and there may be many labels.
impl Hash for Enum {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Int,
    Bool,
    Char,
    Enum(Arc<Enum>),
    /// An array of integers that a position treats as one cell.
    Tuple,
    /// A tuple whose parts differ in type. Its value is an array, but as no one type is that of its items,
    /// it has no depth, and nothing that works on arrays takes it.
    Mixed(Arc<[Ty]>),
    Array(Arc<Ty>),
    /// The item of `[]`. No value has this type, so it fits anywhere.
    Unknown,
}

impl Ty {
    pub fn array(self) -> Self {
        Self::Array(Arc::new(self))
    }

    pub fn text() -> Self {
        Self::Char.array()
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Array(item) if **item == Self::Char)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Enum(_) | Self::Unknown)
    }

    /// The type of an array's items.
    pub fn item(&self) -> Ty {
        match self {
            Self::Array(item) => (**item).clone(),
            Self::Tuple => Self::Int,
            _ => Self::Unknown,
        }
    }

    /// The types of a mixed tuple's parts. Any other type has none.
    pub fn parts(&self) -> &[Ty] {
        if let Self::Mixed(parts) = self { parts } else { &[] }
    }

    /// The type at one index of an array or of a mixed tuple.
    pub fn part(&self, index: usize) -> Ty {
        self.parts().get(index).cloned().unwrap_or_else(|| self.item())
    }

    /// The type `levels` indices in.
    pub fn descend(&self, levels: usize) -> Ty {
        (0..levels).fold(self.clone(), |ty, _| ty.item())
    }

    /// How many indices lead to something that is no array.
    pub fn depth(&self) -> usize {
        match self {
            Self::Array(item) => 1 + item.depth(),
            Self::Tuple => 1,
            _ => 0,
        }
    }

    /// The type that values of both types fit, if there is one.
    pub fn common(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Self::Unknown, known) | (known, Self::Unknown) => Some(known.clone()),
            _ if self.is_number() && other.is_number() => Some(Self::Int),
            (Self::Char, Self::Array(item)) | (Self::Array(item), Self::Char) => {
                matches!(**item, Self::Char | Self::Unknown).then(Self::text)
            }
            _ if self.depth() > 0 && other.depth() > 0 => self.item().common(&other.item()).map(Self::array),
            _ => None,
        }
    }

    fn plural(&self) -> String {
        match self {
            _ if self.is_text() => "texts".into(),
            Self::Int => "integers".into(),
            Self::Bool => "bools".into(),
            Self::Char => "characters".into(),
            Self::Enum(names) => format!("`{}` labels", names.name),
            Self::Tuple | Self::Array(_) => format!("arrays of {}", self.item().plural()),
            Self::Mixed(parts) => format!("tuples ({})", parts.iter().join(", ")),
            Self::Unknown => "nothing".into(),
        }
    }
}

/// The type as a message names it: "an array of integers".
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            _ if self.is_text() => f.write_str("text"),
            Self::Int => f.write_str("an integer"),
            Self::Bool => f.write_str("a bool"),
            Self::Char => f.write_str("a character"),
            Self::Enum(names) => write!(f, "a `{}` label", names.name),
            Self::Tuple | Self::Array(_) => write!(f, "an array of {}", self.item().plural()),
            Self::Mixed(parts) => write!(f, "a tuple ({})", parts.iter().join(", ")),
            Self::Unknown => f.write_str("an item of an empty array"),
        }
    }
}
