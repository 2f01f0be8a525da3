//! A declared type with its sizes and bounds worked out, and the test of whether a value is inside it.

use itertools::Itertools;

use super::{Machine, check_size};
use crate::base::diagnostic::{Diagnostic, counted, shorten};
use crate::base::limits::Run;
use crate::base::value::{Ty, Value};
use crate::lang::typing::rules::{Body, Cell, Initial, Type};

/// The most characters that the values of a type are described in.
const DESCRIBED: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    /// Only an input may leave a size open.
    pub sizes: Vec<Option<usize>>,
    /// The levels whose size is only the most that they may have.
    pub lists: Vec<usize>,
    pub distinct: bool,
    /// What a cell may hold, or each part of a tuple, or each square of a grid.
    pub parts: Vec<Values>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Values {
    Between(i64, i64),
    /// In ascending order.
    Alphabet(Vec<i64>),
    /// The items of this array, which are arrays or tuples and all differ. Each is one cell.
    Items(Value),
    /// Any text, or any lines of it.
    Text,
}

/// The way in which a value is outside its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    Length { expected: usize, found: usize },
    TooLong { most: usize, found: usize },
    Bound { part: usize, value: Value },
    Repeated(Value),
}

/// Where a letter is in an alphabet. Many have no gaps, and need no search.
#[inline]
pub fn place_in(alphabet: &[i64], letter: i64) -> Option<usize> {
    let guess = letter.wrapping_sub(*alphabet.first()?) as usize;
    if alphabet.get(guess) == Some(&letter) { Some(guess) } else { alphabet.binary_search(&letter).ok() }
}

impl Values {
    #[inline]
    pub fn contains(&self, n: i64) -> bool {
        match self {
            Self::Between(low, high) => (*low..=*high).contains(&n),
            Self::Alphabet(letters) => place_in(letters, n).is_some(),
            Self::Items(_) => false,
            Self::Text => true,
        }
    }

    /// The first thing in a cell that is none of these. A word or a grid is one cell, though it is an array.
    #[inline]
    fn outsider(&self, cell: &Value) -> Option<Value> {
        match (self, cell) {
            (Self::Text, _) => None,
            (_, Value::Int(n)) => (!self.contains(*n)).then_some(Value::Int(*n)),
            (Self::Items(items), _) => items.place_of(cell).is_none().then(|| cell.clone()),
            (_, grid) => {
                grid.items().iter().flat_map(Value::items).find(|n| !self.contains(n.int())).cloned()
            }
        }
    }

    /// The values, which have this type, as they follow "must be".
    pub fn describe(&self, ty: &Ty) -> String {
        let one_of = |first: &mut dyn Iterator<Item = Value>| {
            let first: Value = first.take(DESCRIBED).collect();
            format!("one of {}", shorten(&first.literal(&ty.clone().array()), DESCRIBED))
        };
        match self {
            Self::Between(i64::MIN, i64::MAX) | Self::Text => "an integer".into(),
            Self::Between(low, i64::MAX) => format!("at least {low}"),
            Self::Between(low, high) => format!("in {low}..{high}"),
            Self::Alphabet(letters) => one_of(&mut letters.iter().copied().map(Value::Int)),
            Self::Items(items) => one_of(&mut items.items().iter().cloned()),
        }
    }
}

impl Domain {
    /// The greatest length at each level of a state variable, a tuple's included.
    pub fn shape(&self) -> Vec<usize> {
        self.sizes
            .iter()
            .flatten()
            .copied()
            .chain((self.parts.len() > 1).then_some(self.parts.len()))
            .collect()
    }

    /// The length that a state variable must have at a level, unless that may vary.
    pub fn fixed_length(&self, level: usize) -> Option<usize> {
        match self.sizes.get(level) {
            Some(size) => size.filter(|_| !self.lists.contains(&level)),
            None => (level == self.sizes.len() && self.parts.len() > 1).then_some(self.parts.len()),
        }
    }

    /// Where a value that is stored this many levels into a state variable has a length that it may never have: the one
    /// expected, and the one found.
    pub fn unsuited(&self, value: &Value, level: usize) -> Option<(usize, usize)> {
        let items = value.items();
        match self.fixed_length(level) {
            Some(expected) if expected != items.len() => Some((expected, items.len())),
            _ if level >= self.sizes.len() || matches!(items.first(), Some(Value::Int(_))) => None,
            _ => items.iter().find_map(|item| self.unsuited(item, level + 1)),
        }
    }

    /// The type of one part of a cell, given that of the whole value.
    pub fn part_type(&self, part: usize, whole: &Ty) -> Ty {
        let cell = whole.descend(self.sizes.len());
        match self.parts[part] {
            Values::Items(_) => cell,
            _ => cell.parts().get(part).cloned().unwrap_or_else(|| cell.descend(cell.depth())),
        }
    }

    /// The values that a cell may have, given the type of the whole value.
    pub fn describe_cell(&self, whole: &Ty) -> String {
        let parts = self.parts.iter().enumerate();
        parts.map(|(part, values)| values.describe(&self.part_type(part, whole))).join(" and ")
    }

    pub fn check(&self, value: &Value) -> Result<(), Breach> {
        self.check_level(value, &self.sizes)?;
        if self.distinct {
            let mut cells = value.at_depth(self.sizes.len());
            cells.sort_unstable();
            if let Some(pair) = cells.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(Breach::Repeated(pair[0].clone()));
            }
        }
        Ok(())
    }

    fn check_level(&self, value: &Value, sizes: &[Option<usize>]) -> Result<(), Breach> {
        let items = value.items();
        let length = |expected, found| {
            if expected == found { Ok(()) } else { Err(Breach::Length { expected, found }) }
        };
        let bound = |part: usize, value: &Value| match self.parts[part].outsider(value) {
            Some(value) => Err(Breach::Bound { part, value }),
            None => Ok(()),
        };
        match sizes {
            [size, inner @ ..] => {
                match (*size, items.len()) {
                    (Some(most), found) if self.lists.contains(&(self.sizes.len() - sizes.len())) => {
                        if found > most {
                            return Err(Breach::TooLong { most, found });
                        }
                    }
                    (size, found) => length(size.unwrap_or(found), found)?,
                }
                match (inner, &self.parts[..]) {
                    ([], [_]) => items.iter().try_for_each(|item| bound(0, item)),
                    _ => items.iter().try_for_each(|item| self.check_level(item, inner)),
                }
            }
            [] if self.parts.len() == 1 => bound(0, value),
            [] => {
                length(self.parts.len(), items.len())?;
                items.iter().enumerate().try_for_each(|(part, item)| bound(part, item))
            }
        }
    }

    /// What is wrong with the value of `name`, whose whole type is `ty`.
    pub fn explain(&self, breach: &Breach, name: &str, ty: &Ty) -> String {
        let cell = ty.descend(self.sizes.len());
        match breach {
            Breach::Length { expected, found } => {
                format!("`{name}` needs {} in a place where this has {found}", counted(expected, "item"))
            }
            Breach::TooLong { most, found } => {
                let subject = if self.lists == [0] { "" } else { "a list in " };
                format!("{subject}`{name}` can have at most {}, not {found}", counted(most, "item"))
            }
            Breach::Bound { part, value } => {
                let part_type = self.part_type(*part, ty);
                let subject = match self.parts.len() {
                    _ if ty.depth() == 0 || *ty == part_type => "",
                    1 => "each cell of ",
                    _ => "this part of ",
                };
                let (values, value) = (self.parts[*part].describe(&part_type), value.literal(&part_type));
                format!("{subject}`{name}` must be {values}, not {}", shorten(&value, DESCRIBED))
            }
            Breach::Repeated(value) => {
                format!("the cells of `{name}` must be distinct, but {} is there twice", value.literal(&cell))
            }
        }
    }
}

impl Machine<'_> {
    /// Those of the state variables.
    pub fn domains(&mut self) -> Run<Vec<Domain>> {
        self.case.rules.variables.iter().map(|variable| self.domain(&variable.type_)).collect()
    }

    pub fn domain(&mut self, type_: &Type) -> Run<Domain> {
        let sizes = type_.dimensions.iter().map(|size| size.as_ref().map(|size| self.size(size)).transpose());
        let sizes: Vec<_> = sizes.try_collect()?;
        let cells =
            sizes.iter().flatten().fold(type_.cells.len(), |cells, &size| cells.saturating_mul(size.max(1)));
        check_size(cells, type_.span).map_err(|error| error.help("use smaller sizes"))?;
        let parts = type_.cells.iter().map(|cell| self.values(cell)).try_collect()?;
        Ok(Domain { sizes, lists: type_.lists.clone(), distinct: type_.distinct, parts })
    }

    fn size(&mut self, size: &Body) -> Run<usize> {
        match self.run(size)?.int() {
            negative @ ..0 => {
                Err(Diagnostic::at(size.expr.span, format!("an array cannot have {negative} items")).into())
            }
            n => Ok(n.try_into().unwrap_or(usize::MAX)),
        }
    }

    fn values(&mut self, cell: &Cell) -> Run<Values> {
        let mut bound =
            |bound: &Option<Body>, open| bound.as_ref().map_or(Ok(open), |b| self.run(b).map(|n| n.int()));
        Ok(match cell {
            Cell::Int(low, high) => Values::Between(bound(low, i64::MIN)?, bound(high, i64::MAX)?),
            Cell::Bool => Values::Between(0, 1),
            Cell::Label(names) => Values::Between(0, names.labels.len() as i64 - 1),
            Cell::Char(None) => Values::Between(0, char::MAX as i64),
            Cell::OneOf(array, item) if item.depth() > 0 || !item.parts().is_empty() => {
                Values::Items(self.run(array)?.unique())
            }
            Cell::Char(Some(alphabet)) | Cell::OneOf(alphabet, _) => {
                let mut letters = Vec::new();
                self.run(alphabet)?.each_int(&mut |letter| letters.push(letter));
                Values::Alphabet(letters.into_iter().sorted_unstable().dedup().collect())
            }
            Cell::Grid(square) if !matches!(**square, Cell::Char(None)) => self.values(square)?,
            Cell::Word | Cell::Line | Cell::Lines | Cell::Grid(_) => Values::Text,
        })
    }

    /// The `start` or `default` of `name`, which must be inside its type.
    pub fn initial(&mut self, initial: &Initial, name: &str, type_: &Type, domain: &Domain) -> Run<Value> {
        let (mut value, span) = (self.run(&initial.body)?, initial.body.expr.span);
        for &size in domain.sizes[..type_.fixed_levels()].iter().rev().flatten().filter(|_| initial.fills) {
            self.reserve(size.saturating_mul(value.cells()), span)?;
            value = std::iter::repeat_n(value, size).collect();
        }
        domain.check(&value).map_err(|breach| {
            Diagnostic::at(span, domain.explain(&breach, name, &type_.ty)).help(format!(
                "change this value, or the type `{}`",
                self.case.rules.quote(type_.span).trim_matches(['"', '\''])
            ))
        })?;
        Ok(value)
    }
}
