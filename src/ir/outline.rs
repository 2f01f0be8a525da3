//! What some values of one type have in common, and how such a value is laid out as parameters.
//!
//! An integer is one word. An array is its length and then as many items as the longest has, each of one size, so
//! that code finds any of them by a multiplication. Code runs speculatively, so the items past the end hold values
//! that are inside the outline too.

use std::sync::Arc;

use super::Interval;
use crate::base::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Outline {
    Int(Interval),
    /// There is no item if all the arrays are empty.
    Array {
        len: Interval,
        item: Option<Arc<Outline>>,
    },
}

impl Outline {
    /// The narrowest that a value fits. There is none for a tuple of integers and arrays.
    pub fn of(value: &Value) -> Option<Self> {
        if let Value::Int(n) = value {
            return Some(Self::Int(Interval::point(*n)));
        }
        let mut item: Option<Self> = None;
        for outline in value.items().iter().map(Self::of) {
            item = Some(match item {
                None => outline?,
                Some(earlier) => earlier.join(&outline?, Interval::hull)?,
            });
        }
        Some(Self::Array { len: Interval::point(value.items().len() as i64), item: item.map(Arc::new) })
    }

    /// One that `value` fits too. Integers get room to spare, so that a rising series soon stops widening it.
    pub fn widened(&self, value: &Value) -> Option<Self> {
        self.join(&Self::of(value)?, |old, new| {
            let ones = |n: i64| u64::MAX.unbounded_shr(n.max(0).leading_zeros()) as i64;
            let low = if new.low >= 0 { 0 } else { !ones(!new.low) };
            Interval::new(
                if new.low < old.low { low } else { old.low },
                if new.high > old.high { ones(new.high) } else { old.high },
            )
        })
    }

    fn join(&self, other: &Self, join_ints: fn(Interval, Interval) -> Interval) -> Option<Self> {
        match (self, other) {
            (Self::Int(ours), Self::Int(theirs)) => Some(Self::Int(join_ints(*ours, *theirs))),
            (Self::Array { len, item }, Self::Array { len: other_len, item: other_item }) => {
                let item = match (item, other_item) {
                    (Some(ours), Some(theirs)) => Some(Arc::new(ours.join(theirs, join_ints)?)),
                    (ours, theirs) => ours.as_ref().or(theirs.as_ref()).cloned(),
                };
                Some(Self::Array { len: len.hull(*other_len), item })
            }
            _ => None,
        }
    }

    /// How many words a value takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Array { len, item: Some(item) } => {
                item.size().saturating_mul(len.high as usize).saturating_add(1)
            }
            _ => 1,
        }
    }

    /// Appends the words of a value, and says whether it fits. If it does not, they mean nothing.
    pub fn write(&self, value: &Value, words: &mut Vec<i64>) -> bool {
        match (self, value) {
            (Self::Int(interval), &Value::Int(n)) => {
                words.push(n);
                interval.covers(Interval::point(n))
            }
            (Self::Array { len, item }, Value::Array(_)) => {
                let items = value.items();
                words.push(items.len() as i64);
                len.covers(Interval::point(items.len() as i64))
                    && item.iter().all(|outline| {
                        let fits = items.iter().all(|item| outline.write(item, words));
                        (items.len() as i64..len.high).for_each(|_| outline.write_filler(words));
                        fits
                    })
            }
            _ => false,
        }
    }

    fn write_filler(&self, words: &mut Vec<i64>) {
        match self {
            Self::Int(interval) => words.push(interval.low),
            Self::Array { len, item } => {
                words.push(len.low);
                if let Some(item) = item {
                    (0..len.high).for_each(|_| item.write_filler(words));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(rows: &[&[i64]]) -> Value {
        rows.iter().map(|row| row.iter().copied().map(Value::Int).collect::<Value>()).collect()
    }

    #[test]
    fn an_end_that_is_passed_moves_out_to_a_power_of_two() {
        let widened = |n| Outline::Int(Interval::new(3, 5)).widened(&Value::Int(n)).unwrap();
        let expected = [(3, 5), (3, 15), (0, 5), (-8, 5), (i64::MIN, 5), (3, i64::MAX)];
        assert_eq!(
            [4, 9, 2, -5, i64::MIN, i64::MAX].map(widened),
            expected.map(|(low, high)| Outline::Int(Interval::new(low, high)))
        );
    }

    #[test]
    fn short_arrays_are_filled_up_and_others_do_not_fit() {
        let outline = Outline::of(&rows(&[&[4, 6], &[5]])).unwrap().widened(&rows(&[])).unwrap();
        let mut words = Vec::new();
        assert!(outline.write(&rows(&[&[6]]), &mut words));
        assert_eq!((outline.size(), words), (7, vec![1, 1, 6, 4, 1, 4, 4]));
        for unsuited in [rows(&[&[7]]), rows(&[&[]]), rows(&[&[4, 4, 4]]), rows(&[&[4], &[4], &[4]])] {
            assert!(!outline.write(&unsuited, &mut Vec::new()));
        }
    }
}
