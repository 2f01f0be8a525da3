//! Pig, by value iteration. Banked scores never fall, so each pair of scores is settled alone, the highest first.

/// The chance of winning at the start of a turn, given those chances for other scores. `chance` is scratch space.
fn turn(at_start: &[Vec<f64>], mine: usize, theirs: usize, chance: &mut [f64]) -> f64 {
    let after_holding = &at_start[theirs];
    let after_a_one = 1.0 - after_holding[mine];
    for total in (mine..at_start.len()).rev() {
        let rolling = (after_a_one + chance[total + 2..=total + 6].iter().rev().sum::<f64>()) / 6.0;
        chance[total] = if total == mine { rolling } else { rolling.max(1.0 - after_holding[total]) };
    }
    chance[mine]
}

pub fn chance_of_winning([target]: [usize; 1]) -> f64 {
    let (mut at_start, mut scratch) = (vec![vec![0.5; target]; target], vec![1.0; target + 6]);
    for ahead in (0..target).rev() {
        for behind in (0..=ahead).rev() {
            loop {
                let guess = turn(&at_start, ahead, behind, &mut scratch);
                let change = guess - std::mem::replace(&mut at_start[ahead][behind], guess);
                at_start[behind][ahead] = turn(&at_start, behind, ahead, &mut scratch);
                if change.abs() < 1e-13 {
                    break;
                }
            }
        }
    }
    at_start[0][0]
}
