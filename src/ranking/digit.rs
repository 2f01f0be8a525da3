//! Numbers in mixed radix, with the least significant digit first.

use crate::ir::{Graph, Id, Op};

/// No bitmap could have more bits than this.
pub const MAX_SIZE: u64 = 1 << 40;

/// A node whose values are `0..<size`.
#[derive(Clone, Copy)]
pub struct Digit {
    pub value: Id,
    pub size: u64,
}

/// One number from its digits, unless it would be too large.
pub fn combine(graph: &mut Graph, digits: impl IntoIterator<Item = Digit>) -> Option<Digit> {
    let (mut terms, mut size) = (Vec::<(Id, i64)>::new(), 1_u64);
    for digit in digits.into_iter().filter(|digit| digit.size > 1) {
        if let Some((last, weight)) = terms.last_mut()
            && let Some(both) = join(graph, *last, size / *weight as u64, digit.value)
        {
            *last = both;
        } else {
            terms.push((digit.value, size as i64));
        }
        size = size.checked_mul(digit.size).filter(|&size| size <= MAX_SIZE)?;
    }
    Some(Digit { value: graph.sum(terms, 0), size })
}

/// `low + radix * high` in one step, if the two lie side by side in a word just as they would in that number.
fn join(graph: &mut Graph, low: Id, radix: u64, high: Id) -> Option<Id> {
    let &Op::Bits(word, shift, width) = graph.op(low) else { return None };
    let &Op::Bits(high_word, high_shift, high_width) = graph.op(high) else { return None };
    let is_in_place = high_word == word && high_shift == shift + width && radix == 1 << width;
    is_in_place.then(|| graph.bits(word, shift, width + high_width))
}
