//! Finding an unknown value in a constant array, in constant time.
//!
//! A long array gets a perfect hash table (after PTHash, by Pibiri and Trani, 2021). The hash is linear in the cells, so
//! it is one sum, and moves that change one cell share most of it. The table gives the only place where the value can be,
//! and a comparison says whether it is.

use std::cmp::Reverse;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Rows, Sym, Translator, Try};
use crate::base::value::Value;
use crate::ir::{Binary, Id, Interval};
use crate::lang::typing::rules::Builtin;

/// An array with no more cells than this is gone through.
pub const FEW_KEYS: usize = 24;
/// An odd number with its bits well mixed: 2^64 over the golden ratio.
const MIXER: i64 = 0x9e37_79b9_7f4a_7c15_u64 as i64;
const MAX_PILOT: i64 = 1 << 16;

/// The different values at one depth of an array.
pub struct Index {
    /// There is a bucket for each value of a hash's top bits. Its pilot sends each of its keys to a slot of its own.
    bucket_bits: u32,
    pilots: usize,
    /// For each slot a key, and each index of the position at which that is first found.
    keys: Rc<Rows>,
    positions: Vec<Rc<Rows>>,
}

/// There are four slots to a bucket, and at least one and a half to a key.
const SLOT_BITS: u32 = 2;

/// The factor of the item at an index, in an array whose own factor is given.
fn factor_of(array: i64, at: usize) -> i64 {
    fastrand::Rng::with_seed((array as u64).wrapping_add(at as u64)).i64(..) | 1
}

fn hash(value: &Value, factor: i64) -> i64 {
    let own = if let Value::Int(n) = value { *n } else { value.items().len() as i64 };
    let items = value.items().iter().enumerate().map(|(at, item)| hash(item, factor_of(factor, at)));
    items.fold(own.wrapping_mul(factor), i64::wrapping_add)
}

fn top_bits(n: i64, bits: u32) -> usize {
    (n as u64 >> (u64::BITS - bits)) as usize
}

/// A pilot for each bucket, and which hash is in each slot. There are none if two hashes are equal.
fn find_pilots(hashes: &[i64], bucket_bits: u32) -> Option<(Vec<i64>, Vec<Option<usize>>)> {
    let slot_bits = bucket_bits + SLOT_BITS;
    let (mut pilots, mut slots) = (vec![0; 1 << bucket_bits], vec![None; 1 << slot_bits]);
    let bucket_of = |key: usize| top_bits(hashes[key], bucket_bits);
    let keys = (0..hashes.len()).sorted_unstable_by_key(|&key| bucket_of(key)).collect_vec();
    for bucket in
        keys.chunk_by(|&a, &b| bucket_of(a) == bucket_of(b)).sorted_by_key(|keys| Reverse(keys.len()))
    {
        let slot_of = |key: usize, pilot: i64| top_bits((hashes[key] ^ pilot).wrapping_mul(MIXER), slot_bits);
        let pilot = (0..MAX_PILOT).map(|pilot| pilot.wrapping_mul(MIXER)).find(|&pilot| {
            let taken = bucket.iter().map(|&key| slot_of(key, pilot));
            taken.clone().all(|slot| slots[slot].is_none()) && taken.tuple_combinations().all(|(a, b)| a != b)
        })?;
        pilots[bucket_of(bucket[0])] = pilot;
        bucket.iter().for_each(|&key| slots[slot_of(key, pilot)] = Some(key));
    }
    Some((pilots, slots))
}

/// What a table is for: the values that lie so deep in the array at an address, and have such a length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subject {
    address: usize,
    depth: usize,
    len: Interval,
}

/// The first position of each different value.
type Keys<'v> = IndexMap<&'v Value, SmallVec<[usize; 2]>, FxBuildHasher>;

fn add_keys<'v>(
    value: &'v Value,
    subject: Subject,
    position: &mut SmallVec<[usize; 2]>,
    keys: &mut Keys<'v>,
) {
    if position.len() < subject.depth {
        for (at, item) in value.items().iter().enumerate() {
            position.push(at);
            add_keys(item, subject, position, keys);
            position.pop();
        }
    } else if subject.len.covers(Interval::point(value.items().len() as i64)) {
        keys.entry(value).or_insert_with(|| position.clone());
    }
}

impl Translator<'_> {
    /// Whether `wanted` is found this many levels down, and if so at which indices, if a hash table is the way to tell.
    pub fn look_up(&mut self, array: &Sym, wanted: &Sym, depth: usize) -> Try<Option<(Id, Vec<Id>)>> {
        let Some(array) = self.known(array).filter(|array| array.cells() > FEW_KEYS) else {
            return Ok(None);
        };
        if self.is_for_reasoning {
            // It is to be gone through, and it is better to find out at once that there is no time for that.
            return self.spend(array.cells()).map(|()| None);
        }
        let len = self.len(wanted);
        let subject =
            Subject { address: array.items().as_ptr().addr(), depth, len: self.graph.interval(len) };
        let Some(index) = self.index_of(&array, subject)? else { return Ok(None) };
        let (mut terms, slot_bits) = (Vec::new(), index.bucket_bits + SLOT_BITS);
        self.add_hash_terms(wanted, Id::TRUE, MIXER, &mut terms)?;
        let hash = self.graph.sum(terms, 0);
        let bucket = self.graph.bits(hash, u64::BITS - index.bucket_bits, index.bucket_bits);
        let pilot = self.graph.lookup(index.pilots, bucket);
        let steered = self.graph.binary(Binary::Xor, hash, pilot);
        let mixed = self.graph.scale(steered, MIXER);
        let slot = self.graph.bits(mixed, u64::BITS - slot_bits, slot_bits);
        let key = self.pick(&index.keys, slot);
        let position = index.positions.iter().map(|indices| self.pick(indices, slot).int()).collect();
        Ok(Some((self.equal(&key, wanted)?, position)))
    }

    fn index_of(&mut self, array: &Value, subject: Subject) -> Try<Option<Rc<Index>>> {
        // This keeps the array alive, so no other gets its address.
        self.constant(array);
        if !self.indexes.contains_key(&subject) {
            self.spend(array.cells() / 32)?;
            let mut keys = Keys::default();
            add_keys(array, subject, &mut SmallVec::new(), &mut keys);
            self.spend(keys.len())?;
            let index = self.build_index(keys.into_iter().collect(), subject.depth).map(Rc::new);
            self.indexes.insert(subject, index);
        }
        Ok(self.indexes[&subject].clone())
    }

    fn build_index(&mut self, keys: Vec<(&Value, SmallVec<[usize; 2]>)>, depth: usize) -> Option<Index> {
        if keys.is_empty() {
            return None;
        }
        let bucket_bits = (keys.len().max(FEW_KEYS) * 3 / 2).next_power_of_two().ilog2() - SLOT_BITS;
        let hashes = keys.iter().map(|(key, _)| hash(key, MIXER)).collect_vec();
        let (pilots, slots) = find_pilots(&hashes, bucket_bits)?;
        // A free slot may have any key, as no value that is sent there is equal to one.
        let slots = || slots.iter().map(|key| &keys[key.unwrap_or(0)]);
        let indices =
            |level: usize| slots().map(|(_, position)| Value::Int(position[level] as i64)).collect();
        Some(Index {
            bucket_bits,
            pilots: self.graph.add_table(pilots.into()),
            keys: Rows::new(slots().map(|(key, _)| (*key).clone()).collect()),
            positions: (0..depth).map(|level| Rows::new(indices(level))).collect(),
        })
    }

    /// The terms of [`hash`], for a value that counts only where it is there.
    fn add_hash_terms(
        &mut self,
        value: &Sym,
        is_there: Id,
        factor: i64,
        terms: &mut Vec<(Id, i64)>,
    ) -> Try<()> {
        let own = if let Sym::Int(n) = value { *n } else { self.len(value) };
        terms.push((self.graph.select(is_there, own, Id::ZERO), factor));
        for (at, (has_item, item)) in self.entries_of(value)?.into_iter().enumerate() {
            let has_item = self.graph.and(is_there, has_item);
            self.add_hash_terms(&item, has_item, factor_of(factor, at), terms)?;
        }
        Ok(())
    }

    /// The code of a value in a variable's alphabet and whether it has one, if a hash table can tell.
    pub fn look_up_letter(&mut self, variable: usize, value: Id) -> Option<(Id, Id)> {
        let field = self.field(variable);
        let letters = self
            .alphabets
            .entry(variable)
            .or_insert_with(|| field.alphabet.iter().flatten().copied().map(Value::Int).collect())
            .clone();
        let letters = self.constant(&letters);
        // Whatever stops this will stop the next step too.
        let (is_found, position) = self.look_up(&letters, &Sym::Int(value), 1).ok()??;
        Some((position[0], is_found))
    }

    /// The place of a value in an array whose items all differ, or -1.
    pub fn place_among(&mut self, items: &Value, wanted: &Sym) -> Try<Id> {
        let array = self.constant(items);
        if let (Sym::Table(rows, _), Sym::Table(picked_from, at)) = (&array, wanted)
            && rows.has_items(picked_from)
        {
            return Ok(*at);
        }
        Ok(self.builtin(&Builtin::Find(1), &[array, wanted.clone()], Default::default())?.int())
    }

    /// Whether two arrays that are each one of some constants are equal, if that is quicker to tell by which they are.
    pub fn same_pick(&mut self, a: &Sym, b: &Sym) -> Try<Option<Id>> {
        let (Sym::Table(one, at), Sym::Table(other, other_at)) = (a, b) else { return Ok(None) };
        let mut picks = [(one, *at), (other, *other_at)];
        picks.sort_by_key(|(rows, _)| rows.values.len());
        let [(few, _), (many, many_at)] = picks;
        if few.values.len() == 1 {
            self.spend(many.values.len() / 16)?;
            match many.values.iter().positions(|row| *row == few.values[0]).at_most_one() {
                Ok(Some(place)) => return Ok(Some(self.graph.equals(many_at, place as i64))),
                Ok(None) => return Ok(Some(Id::FALSE)),
                Err(_) => {}
            }
        }
        if many.values.len() <= FEW_KEYS || many.values.iter().all(|row| row.cells() <= 2) {
            return Ok(None);
        }
        self.spend(few.values.len() + many.values.len())?;
        let [a, b] = picks.map(|(rows, at)| {
            let place = |row| Value::Int(few.array().place_of(row).map_or(-1, |place| place as i64));
            self.pick(&Rows::new(rows.values.iter().map(place).collect()), at).int()
        });
        Ok(Some(self.graph.equal(a, b)))
    }
}
