//! Pancakes, by IDA* on the number of gaps: neighbours whose sizes are not neighbours.

pub fn fewest_moves(sizes: &[u8]) -> u32 {
    let plate = sizes.len() as u8 + 1;
    let mut stack = [sizes, &[plate]].concat();
    let gaps = stack.windows(2).map(|pair| gap(pair[0], pair[1])).sum();
    (gaps..).find(|&moves| sorts(&mut stack, gaps, moves, 0)).unwrap()
}

fn gap(a: u8, b: u8) -> u32 {
    u32::from(a.abs_diff(b) > 1)
}

fn sorts(stack: &mut [u8], gaps: u32, moves: u32, last_flip: usize) -> bool {
    if gaps == 0 {
        return true;
    }
    (2..stack.len()).filter(|&flip| flip != last_flip).any(|flip| {
        let gaps = gaps - gap(stack[flip - 1], stack[flip]) + gap(stack[0], stack[flip]);
        if gaps >= moves {
            return false;
        }
        stack[..flip].reverse();
        let is_sorted = sorts(stack, gaps, moves - 1, flip);
        stack[..flip].reverse();
        is_sorted
    })
}
