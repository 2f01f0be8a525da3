//! The static types of values.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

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
