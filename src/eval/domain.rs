//! A declared type with its sizes and bounds worked out, and the test of whether a value is inside it.

use itertools::Itertools;

use super::{Machine, check_size};
use crate::diagnostic::{Diagnostic, counted, shorten};
use crate::limits::Run;
use crate::typing::rules::{Body, Cell, Initial, Type};
use crate::value::{Ty, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    /// Only an input may leave a size open.
    pub sizes: Vec<Option<usize>>,
    pub distinct: bool,
    /// What a cell may hold, or each part of a tuple, or each square of a grid.
    pub parts: Vec<Values>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Values {
    Between(i64, i64),
    /// In ascending order.
    Alphabet(Vec<i64>),
    /// Any text, or any lines of it.
    Text,
}

/// The way in which a value is outside its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    Length { expected: usize, found: usize },
    Bound { part: usize, value: i64 },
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
            Self::Text => true,
        }
    }

    /// The first integer in a cell that is none of these. A word or a grid is one cell, though it is an array.
    #[inline]
    fn outsider(&self, cell: &Value) -> Option<i64> {
        match (self, cell) {
            (Self::Text, _) => None,
            (_, Value::Int(n)) => (!self.contains(*n)).then_some(*n),
            (_, grid) => {
                grid.items().iter().flat_map(Value::items).map(Value::int).find(|&n| !self.contains(n))
            }
        }
    }

    /// The values as they follow "must be".
    pub fn describe(&self) -> String {
        match self {
            Self::Between(i64::MIN, i64::MAX) | Self::Text => "an integer".into(),
            Self::Between(low, i64::MAX) => format!("at least {low}"),
            Self::Between(low, high) => format!("in {low}..{high}"),
            Self::Alphabet(letters) => {
                let letters: Value = letters.iter().map(|&letter| Value::Int(letter)).collect();
                format!("one of {}", shorten(&letters.literal(&Ty::text()), 100))
            }
        }
    }
}

impl Domain {
    /// The length at each level of a state variable, a tuple's included.
    pub fn shape(&self) -> Vec<usize> {
        self.sizes
            .iter()
            .flatten()
            .copied()
            .chain((self.parts.len() > 1).then_some(self.parts.len()))
            .collect()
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
                length(size.unwrap_or(items.len()), items.len())?;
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
        let subject = if ty.depth() == 0 { format!("`{name}`") } else { format!("this part of `{name}`") };
        match breach {
            Breach::Length { expected, found } => {
                format!("`{name}` needs {} in a place where this has {found}", counted(expected, "item"))
            }
            Breach::Bound { part, value } => {
                let subject = if self.parts.len() == 1 && ty.depth() > 0 {
                    format!("each cell of `{name}`")
                } else {
                    subject
                };
                let ty = cell.parts().get(*part).cloned().unwrap_or_else(|| cell.descend(cell.depth()));
                format!(
                    "{subject} must be {}, not {}",
                    self.parts[*part].describe(),
                    Value::Int(*value).literal(&ty)
                )
            }
            Breach::Repeated(value) => {
                format!("the cells of `{name}` must be distinct, but {} is there twice", value.literal(&cell))
            }
        }
    }
}

impl Machine<'_> {
    pub fn domain(&mut self, type_: &Type) -> Run<Domain> {
        let sizes = type_.dimensions.iter().map(|size| size.as_ref().map(|size| self.size(size)).transpose());
        let sizes: Vec<_> = sizes.try_collect()?;
        let cells =
            sizes.iter().flatten().fold(type_.cells.len(), |cells, &size| cells.saturating_mul(size.max(1)));
        check_size(cells, type_.span).map_err(|error| error.help("use smaller sizes"))?;
        let parts = type_.cells.iter().map(|cell| self.values(cell)).try_collect()?;
        Ok(Domain { sizes, distinct: type_.distinct, parts })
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
            Cell::Char(Some(alphabet)) => {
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
        for &size in domain.sizes.iter().rev().flatten().filter(|_| initial.fills) {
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
