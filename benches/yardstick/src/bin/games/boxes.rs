//! Dots and Boxes, by dynamic programming over the set of lines that are still open.

pub fn margin([rows, columns]: [usize; 2]) -> i8 {
    let across = |r: usize, c: usize| r * columns + c;
    let down = |r: usize, c: usize| across(rows + 1, 0) + r * (columns + 1) + c;
    let lines = down(rows, 0);
    // For each line, the other three sides of each box beside it. Where there is no box, the line itself stands in.
    let mut others: Vec<[usize; 2]> = (0..lines).map(|line| [1 << line; 2]).collect();
    for r in 0..rows {
        for c in 0..columns {
            let sides = [(across(r, c), 0), (across(r + 1, c), 1), (down(r, c), 0), (down(r, c + 1), 1)];
            let all = sides.iter().fold(0, |all, (line, _)| all | 1 << line);
            for (line, side) in sides {
                others[line][side] = all ^ 1 << line;
            }
        }
    }
    let mut margins = vec![0i8; 1 << lines];
    for open in 1..margins.len() {
        let (mut untried, mut best) = (open, i8::MIN);
        while untried != 0 {
            let line = untried.trailing_zeros() as usize;
            untried &= untried - 1;
            let closed = i8::from(open & others[line][0] == 0) + i8::from(open & others[line][1] == 0);
            let rest = margins[open ^ 1 << line];
            best = best.max(if closed == 0 { -rest } else { closed + rest });
        }
        margins[open] = best;
    }
    margins[margins.len() - 1]
}
