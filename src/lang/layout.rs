//! Where each cell of a state lies in its packed words.
//!
//! A cell is stored as a *code*: its distance from the least value, or its place in the alphabet. All cells
//! of a variable have one width and none straddles two words, so that compiled code can index an array
//! with a shift and a mask.
//!
//! A list has room for as many cells as it may hold, and those beyond its end have their least code, so equal states
//! have equal words. Its length is kept in a field of its own.

use smallvec::{SmallVec, smallvec};

use crate::base::diagnostic::{Diagnostic, grouped};
use crate::base::value::Value;
use crate::lang::eval::{Case, Domain, State, Values, place_in};

const MAX_STATE_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Layout {
    /// One for each state variable, and after them those for the lengths of lists.
    pub fields: Vec<Field>,
    variables: usize,
    pub words: usize,
    /// The bits of each word that belong to some cell.
    pub used_bits: Vec<u64>,
}

/// One state variable, or the lengths of its lists at one level.
#[derive(Clone, Debug)]
pub struct Field {
    /// The greatest length at each level.
    pub shape: Vec<usize>,
    /// For each level that is a list, the field of the lengths there.
    pub lengths: Vec<Option<usize>>,
    /// The number of cells, each part of a tuple counting as one.
    pub len: usize,
    /// The value whose code is 0.
    pub base: i64,
    pub alphabet: Option<Vec<i64>>,
    /// The items of a `one of`, if they are arrays. The value of a cell is then its place among them.
    pub items: Option<Value>,
    /// Whether no two cells are equal, which is never so where cells may be unused.
    pub distinct: bool,
    /// The least and greatest code of each part of a tuple, or of the one plain cell.
    pub codes: Vec<(u64, u64)>,
    pub width: u32,
    /// Where the first cell is. A variable that takes several words starts at bit 0.
    pub word: usize,
    pub shift: u32,
}

impl Field {
    fn new(domain: &Domain) -> Self {
        let bounds = domain.parts.iter().map(|values| match values {
            Values::Between(low, high) => (*low, *high.max(low)),
            Values::Alphabet(letters) => (0, letters.len().saturating_sub(1) as i64),
            Values::Items(items) => (0, items.items().len().saturating_sub(1) as i64),
            Values::Text => (0, 0),
        });
        let base = bounds.clone().map(|(low, _)| low).min().unwrap_or(0);
        let codes: Vec<_> = bounds.map(|(low, high)| (low.abs_diff(base), high.abs_diff(base))).collect();
        let width = codes.iter().map(|(_, high)| u64::BITS - high.leading_zeros()).fold(1, u32::max);
        let alphabet =
            if let Values::Alphabet(letters) = &domain.parts[0] { Some(letters.clone()) } else { None };
        let items = if let Values::Items(items) = &domain.parts[0] { Some(items.clone()) } else { None };
        let shape = domain.shape();
        Self {
            len: shape.iter().product(),
            lengths: vec![None; shape.len()],
            shape,
            base,
            alphabet,
            items,
            distinct: domain.distinct && domain.lists.is_empty(),
            codes,
            width,
            word: 0,
            shift: 0,
        }
    }

    /// The field for the lengths of a variable's lists at one level.
    fn of_lengths(domain: &Domain, level: usize) -> Self {
        let (sizes, most) = (domain.sizes[..level].to_vec(), domain.sizes[level].unwrap_or(0));
        Self::new(&Domain {
            sizes,
            lists: Vec::new(),
            distinct: false,
            parts: vec![Values::Between(0, most as i64)],
        })
    }

    pub fn has_lists(&self) -> bool {
        self.lengths.iter().any(Option::is_some)
    }

    /// Whether it is a fixed number of integers, as opposed to lists or whole items.
    pub fn is_plain(&self) -> bool {
        self.items.is_none() && !self.has_lists()
    }

    pub fn per_word(&self) -> usize {
        (u64::BITS / self.width) as usize
    }

    /// Whether its cells hold each of their values exactly once.
    pub fn is_permutation(&self) -> bool {
        self.distinct && self.len > 0 && self.codes == [(0, self.len as u64 - 1)]
    }

    /// If this is a `distinct` array of tuples that have at most 256 values, the number of values of each part.
    pub fn joined_sizes(&self) -> Option<SmallVec<[u64; 4]>> {
        let sizes = self.codes.iter().map(|(low, high)| (high - low).saturating_add(1));
        let is_small = || sizes.clone().fold(1, u64::saturating_mul) <= 256;
        (self.distinct && self.codes.len() > 1 && is_small()).then(|| sizes.collect())
    }

    /// The code of each part of the tuple that has this number in dictionary order.
    pub fn parts_of(&self, mut number: u64) -> SmallVec<[u64; 4]> {
        let part = |&(low, high): &(u64, u64)| {
            let size = high - low + 1;
            let rest = number / size;
            low + std::mem::replace(&mut number, rest) % size
        };
        let mut parts: SmallVec<_> = self.codes.iter().rev().map(part).collect();
        parts.reverse();
        parts
    }

    pub fn mask(&self) -> u64 {
        u64::MAX >> (u64::BITS - self.width)
    }

    /// The word and the lowest bit of a cell.
    pub fn place(&self, cell: usize) -> (usize, u32) {
        (self.word + cell / self.per_word(), self.shift + (cell % self.per_word()) as u32 * self.width)
    }

    /// The place of the cell that follows the one at a place.
    #[inline]
    fn after(&self, (word, shift): (usize, u32)) -> (usize, u32) {
        if shift + 2 * self.width > u64::BITS { (word + 1, 0) } else { (word, shift + self.width) }
    }

    /// Reads the cell at a place, and moves on to the next.
    #[inline]
    fn take(&self, words: &[u64], place: &mut (usize, u32)) -> i64 {
        let (word, shift) = std::mem::replace(place, self.after(*place));
        self.value(words[word] >> shift & self.mask())
    }

    /// The place of each cell, in order.
    fn places(&self) -> impl Iterator<Item = (usize, u32)> {
        std::iter::successors(Some((self.word, self.shift)), |&place| Some(self.after(place))).take(self.len)
    }

    pub fn codes_in(&self, words: &[u64]) -> impl Iterator<Item = u64> {
        self.places().map(|(word, shift)| words[word] >> shift & self.mask())
    }

    /// The value of each cell, in order.
    pub fn cells(&self, words: &[u64]) -> impl Iterator<Item = i64> {
        self.codes_in(words).map(|code| self.value(code))
    }

    /// The array of this shape whose first cell is at a place.
    fn read(&self, shape: &[usize], words: &[u64], place: &mut (usize, u32)) -> Value {
        match shape {
            [] => Value::Int(self.take(words, place)),
            [len] => (0..*len).map(|_| Value::Int(self.take(words, place))).collect(),
            [len, inner @ ..] => (0..*len).map(|_| self.read(inner, words, place)).collect(),
        }
    }

    pub fn code(&self, words: &[u64], cell: usize) -> u64 {
        let (word, shift) = self.place(cell);
        words[word] >> shift & self.mask()
    }

    /// The value that a code stands for.
    #[inline]
    pub fn value(&self, code: u64) -> i64 {
        self.alphabet.as_ref().map_or(self.base.wrapping_add_unsigned(code), |letters| letters[code as usize])
    }

    /// The code of a value that a cell may have.
    #[inline]
    fn encode(&self, value: i64) -> u64 {
        match &self.alphabet {
            Some(letters) => place_in(letters, value).unwrap_or(0) as u64,
            None => value.abs_diff(self.base),
        }
    }

    #[inline]
    fn put(&self, (word, shift): (usize, u32), code: u64, words: &mut [u64]) {
        words[word] = words[word] & !(self.mask() << shift) | code << shift;
    }

    /// Overwrites a plain variable with a value that is inside its type.
    fn write(&self, value: &Value, words: &mut [u64]) {
        let mut place = (self.word, self.shift);
        value.each_int(&mut |n| {
            self.put(place, self.encode(n), words);
            place = self.after(place);
        });
    }

    /// Gives every cell its least code.
    fn clear(&self, words: &mut [u64]) {
        for (place, &(least, _)) in self.places().zip(self.codes.iter().cycle()) {
            self.put(place, least, words);
        }
    }
}

impl Layout {
    /// The packed state that has these codes in its cells, in order.
    pub fn pack_codes(&self, codes: impl IntoIterator<Item = u64>) -> SmallVec<[u64; 4]> {
        let mut words = smallvec![0; self.words];
        for ((word, shift), code) in self.fields.iter().flat_map(Field::places).zip(codes) {
            words[word] |= code << shift;
        }
        words
    }

    pub fn new(case: &Case) -> Result<Self, Diagnostic> {
        let mut fields: Vec<_> = case.domains.iter().map(Field::new).collect();
        let mut owners: Vec<_> = case.rules.variables.iter().collect();
        for (variable, domain) in case.domains.iter().enumerate() {
            for &level in &domain.lists {
                fields[variable].lengths[level] = Some(fields.len());
                fields.push(Field::of_lengths(domain, level));
                owners.push(owners[variable]);
            }
        }
        let (mut word, mut used, mut bits) = (0, 0, 0);
        for (field, variable) in fields.iter_mut().zip(owners) {
            let size = field.len * field.width as usize;
            bits += size;
            if bits > MAX_STATE_BYTES * 8 {
                let message = format!(
                    "this takes a state to {} bytes, past the limit of 64 KiB",
                    grouped(bits.div_ceil(8))
                );
                return Err(Diagnostic::at(variable.type_.span, message)
                    .help("keep what never changes in `[input]` or `[define]`"));
            }
            if used > 0 && used as usize + size > u64::BITS as usize {
                (word, used) = (word + 1, 0);
            }
            if field.len > 0 {
                (field.word, field.shift) = (word, used);
                (word, used) = field.place(field.len - 1);
                used += field.width;
            }
        }
        let mut used_bits = vec![0; word + 1];
        for field in &fields {
            field.places().for_each(|place| field.put(place, field.mask(), &mut used_bits));
        }
        Ok(Self { fields, variables: case.domains.len(), words: word + 1, used_bits })
    }

    /// The fields of the state variables themselves.
    pub fn variables(&self) -> &[Field] {
        &self.fields[..self.variables]
    }

    pub fn has_lists(&self) -> bool {
        self.fields.len() > self.variables
    }

    pub fn pack(&self, state: &[Value]) -> Vec<u64> {
        let mut words = vec![0; self.words];
        state.iter().enumerate().for_each(|(variable, value)| self.write(variable, value, &mut words));
        words
    }

    pub fn unpack(&self, words: &[u64]) -> State {
        self.variables().iter().map(|field| self.read(field, words)).collect()
    }

    /// The value of one variable.
    pub fn read(&self, field: &Field, words: &[u64]) -> Value {
        if field.is_plain() {
            field.read(&field.shape, words, &mut (field.word, field.shift))
        } else {
            self.read_part(field, 0, 0, words)
        }
    }

    /// Overwrites a variable with a value that is inside its type.
    pub fn write(&self, variable: usize, value: &Value, words: &mut [u64]) {
        let field = &self.fields[variable];
        if field.is_plain() {
            return field.write(value, words);
        }
        field.clear(words);
        field.lengths.iter().flatten().for_each(|&lengths| self.fields[lengths].clear(words));
        self.write_part(field, 0, 0, value, words);
    }

    /// The part that has this number among all those that there is room for at a level.
    fn read_part(&self, field: &Field, level: usize, number: usize, words: &[u64]) -> Value {
        let Some(&room) = field.shape.get(level) else {
            let code = field.code(words, number);
            return field
                .items
                .as_ref()
                .map_or_else(|| Value::Int(field.value(code)), |items| items.items()[code as usize].clone());
        };
        let len =
            field.lengths[level].map_or(room, |lengths| self.fields[lengths].code(words, number) as usize);
        (0..len).map(|at| self.read_part(field, level + 1, number * room + at, words)).collect()
    }

    fn write_part(&self, field: &Field, level: usize, number: usize, value: &Value, words: &mut [u64]) {
        let Some(&room) = field.shape.get(level) else {
            let code = match &field.items {
                Some(items) => items.place_of(value).unwrap_or(0) as u64,
                None => field.encode(value.int()),
            };
            return field.put(field.place(number), code, words);
        };
        if let Some(lengths) = field.lengths[level].map(|lengths| &self.fields[lengths]) {
            lengths.put(lengths.place(number), value.items().len() as u64, words);
        }
        for (at, item) in value.items().iter().enumerate() {
            self.write_part(field, level + 1, number * room + at, item, words);
        }
    }
}
