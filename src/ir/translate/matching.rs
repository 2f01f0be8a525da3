//! A loop over a table that wants only the items with a certain key.
//!
//! It either looks up their group, or goes through all the items and passes over the others. It must not evaluate its
//! condition for those: proofs take a state that is given up for one in which the rules fail.

use super::guard::unless_given_up;
use super::lookup::FEW_KEYS;
use super::{Rows, Stop, Sym, Translator, Try};
use crate::base::value::Value;
use crate::ir::{Id, Instruction};
use crate::lang::typing::rules::{Expr, Kind, Matching};

/// What such a loop goes through.
pub enum Narrowed {
    /// Just the items that match.
    Group(Sym),
    /// The whole array, of which a sieve lets some items pass. With none, all do.
    Whole(Option<Sieve>),
}

pub struct Sieve {
    /// The key of each item.
    keys: Sym,
    wanted: Wanted,
}

struct Wanted {
    key: Sym,
    /// Where the key cannot be evaluated, every item is tried, as the loop's condition may guard against that.
    fails: Id,
}

impl Translator<'_> {
    pub fn narrow(&mut self, matching: &Matching) -> Try<Narrowed> {
        let Some(wanted) = self.wanted(&matching.key)? else { return Ok(Narrowed::Whole(None)) };
        if let Some(group) = self.group(matching, &wanted)? {
            return Ok(Narrowed::Group(group));
        }
        let keys = self.value(&Expr { kind: Kind::Constant(matching.keys), span: matching.array.span });
        Ok(Narrowed::Whole(unless_given_up(keys)?.map(|keys| Sieve { keys, wanted })))
    }

    /// Whether the loop is given the item at an index of the whole array.
    pub fn passes(&mut self, Sieve { keys, wanted }: &Sieve, at: Id) -> Try<Id> {
        let Some(key) = self.item_if_any(keys, at)? else { return Ok(Id::FALSE) };
        let matches = self.equal(&key, &wanted.key)?;
        Ok(self.graph.or(wanted.fails, matches))
    }

    fn wanted(&mut self, key: &Expr) -> Try<Option<Wanted>> {
        let before = self.steps.len();
        let key = self.value(key);
        let (mut fails, steps) = (Id::FALSE, self.steps.split_off(before));
        for step in steps {
            match step {
                Instruction::GiveUp(condition) => fails = self.graph.or(fails, condition),
                step => self.steps.push(step),
            }
        }
        Ok(unless_given_up(key)?.map(|key| Wanted { key, fails }))
    }

    /// The items that match, unless it is better to go through all of them.
    fn group(&mut self, matching: &Matching, wanted: &Wanted) -> Try<Option<Sym>> {
        if self.is_for_reasoning || self.parameters.is_some() {
            return Ok(None);
        }
        let table = unless_given_up(Self::evaluated(self.machine.constant(matching.groups)))?;
        let Some([keys, groups]) = table.map(Value::items) else { return Ok(None) };
        if groups.items().iter().map(|group| group.items().len()).sum::<usize>() <= FEW_KEYS {
            return Ok(None);
        }
        let place = self.place_among(keys, &wanted.key)?;
        self.spend(groups.items().len() / 16)?;
        let mut rows = vec![Value::from_iter([])];
        rows.extend_from_slice(groups.items());
        let mut row = self.graph.offset(place, 1);
        if wanted.fails != Id::FALSE {
            let (all, last) = (self.value(&matching.array)?, self.number(rows.len()));
            rows.push(self.known(&all).ok_or(Stop::GiveUp)?);
            row = self.graph.select(wanted.fails, last, row);
        }
        Ok(Some(self.pick(&Rows::new(rows), row)))
    }
}
