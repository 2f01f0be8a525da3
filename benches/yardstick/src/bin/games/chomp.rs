//! Chomp, by backward induction. A position is the staircase round the bar: from the lowest bit up, a 0 for each step to
//! the right and a 1 for each step up. Every bite makes that number smaller, so positions are valued in ascending order.

use crate::Verdict;

/// The next greater number that has as many 1 bits (Gosper's hack).
fn next_staircase(stairs: usize) -> usize {
    let carried = stairs + (1 << stairs.trailing_zeros());
    carried | (stairs ^ carried) >> (2 + stairs.trailing_zeros())
}

pub fn verdict([rows, columns]: [usize; 2]) -> Verdict {
    let (eaten, whole) = ((1usize << rows) - 1, ((1 << rows) - 1) << columns);
    // A win in n moves scores 127 - n, and a loss the opposite. To eat the last square is worse than any loss.
    let mut scores = vec![i8::MAX; whole + 1];
    let mut stairs = next_staircase(eaten);
    scores[stairs] = -i8::MAX;
    while stairs < whole {
        stairs = next_staircase(stairs);
        let (mut ups, mut least) = (stairs, i8::MAX);
        while ups != 0 {
            let through_up = ups ^ (ups - 1);
            ups &= ups - 1;
            let mut rights = !stairs & through_up;
            while rights != 0 {
                let right = rights.trailing_zeros();
                rights &= rights - 1;
                let bitten = stairs & through_up >> right << right;
                let next = stairs ^ bitten | ((1 << bitten.count_ones()) - 1) << right;
                least = least.min(scores[next]);
            }
        }
        scores[stairs] = least.signum() - least;
    }
    let length = u32::from(127 - scores[whole].unsigned_abs());
    if scores[whole] > 0 { Verdict::Won(length) } else { Verdict::Lost(length) }
}
