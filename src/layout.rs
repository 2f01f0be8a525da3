//! Where each cell of a state lies in its packed words.
//!
//! A cell is stored as a *code*: its distance from the least value, or its place in the alphabet. All cells
//! of a variable have one width and none straddles two words, so that compiled code can index an array
//! with a shift and a mask.

use crate::diagnostic::{Diagnostic, grouped};
use crate::eval::{Case, Domain, State, Values, place_in};
use crate::value::Value;

const MAX_STATE_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub words: usize,
}

/// One state variable.
#[derive(Clone, Debug)]
pub struct Field {
    pub shape: Vec<usize>,
    /// The number of cells, each part of a tuple counting as one.
    pub len: usize,
    /// The value whose code is 0.
    pub base: i64,
    pub alphabet: Option<Vec<i64>>,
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
            Values::Text => (0, 0),
        });
        let base = bounds.clone().map(|(low, _)| low).min().unwrap_or(0);
        let codes: Vec<_> = bounds.map(|(low, high)| (low.abs_diff(base), high.abs_diff(base))).collect();
        let width = codes.iter().map(|(_, high)| u64::BITS - high.leading_zeros()).fold(1, u32::max);
        let alphabet =
            if let Values::Alphabet(letters) = &domain.parts[0] { Some(letters.clone()) } else { None };
        let shape = domain.shape();
        Self {
            len: shape.iter().product(),
            shape,
            base,
            alphabet,
            distinct: domain.distinct,
            codes,
            width,
            word: 0,
            shift: 0,
        }
    }

    pub fn per_word(&self) -> usize {
        (u64::BITS / self.width) as usize
    }

    /// Whether its cells hold each of their values exactly once.
    pub fn is_permutation(&self) -> bool {
        self.distinct && self.len > 0 && self.codes == [(0, self.len as u64 - 1)]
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

    /// The value of each cell, in order.
    pub fn cells(&self, words: &[u64]) -> impl Iterator<Item = i64> {
        (0..self.len).scan((self.word, self.shift), |place, _| Some(self.take(words, place)))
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

    /// Overwrites the variable with a value that is inside its type.
    pub fn write(&self, value: &Value, words: &mut [u64]) {
        let (mut place, mask) = ((self.word, self.shift), self.mask());
        value.each_int(&mut |n| {
            let code = match &self.alphabet {
                Some(letters) => place_in(letters, n).unwrap_or(0) as u64,
                None => n.abs_diff(self.base),
            };
            let (word, shift) = place;
            words[word] = words[word] & !(mask << shift) | code << shift;
            place = self.after(place);
        });
    }
}

impl Layout {
    pub fn new(case: &Case) -> Result<Self, Diagnostic> {
        let (mut fields, mut word, mut used, mut bits) = (Vec::new(), 0, 0, 0);
        for (domain, variable) in case.domains.iter().zip(&case.rules.variables) {
            let mut field = Field::new(domain);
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
            fields.push(field);
        }
        Ok(Self { fields, words: word + 1 })
    }

    pub fn pack(&self, state: &[Value]) -> Vec<u64> {
        let mut words = vec![0; self.words];
        self.fields.iter().zip(state).for_each(|(field, value)| field.write(value, &mut words));
        words
    }

    pub fn unpack(&self, words: &[u64]) -> State {
        self.fields
            .iter()
            .map(|field| field.read(&field.shape, words, &mut (field.word, field.shift)))
            .collect()
    }
}
