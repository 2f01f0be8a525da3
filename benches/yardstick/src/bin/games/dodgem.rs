//! Dodgem, by retrograde analysis. Each side numbers the squares in its own way, as `lane * size + progress`.

use rustc_hash::FxHashMap;

use crate::Verdict;

/// The cars of the player to move and of the opponent, as sets of squares.
type Position = [u64; 2];

fn squares(mut cars: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let square = (cars != 0).then(|| cars.trailing_zeros() as usize);
        cars &= cars.wrapping_sub(1);
        square
    })
}

fn for_each_move(size: usize, [mine, theirs]: Position, mut visit: impl FnMut(Position)) {
    let taken = squares(theirs).fold(mine, |taken, at| taken | 1 << (at % size * size + at / size));
    for at in squares(mine) {
        let (lane, progress, car) = (at / size, at % size, 1u64 << at);
        let forward = if progress + 1 == size { 0 } else { car << 1 };
        for (is_open, to) in [(true, forward), (lane > 0, car >> size), (lane + 1 < size, car << size)] {
            if is_open && to & taken == 0 {
                visit([theirs, mine ^ car | to]);
            }
        }
    }
}

pub fn verdict([size]: [usize; 1]) -> Verdict {
    let start = [(1..size).fold(0, |cars, lane| cars | 1 << (lane * size)); 2];
    let (mut positions, mut numbers) = (vec![start], FxHashMap::from_iter([(start, 0)]));
    // The moves into a position form a linked list: `latest` has its head, and `moves` each source and the next link.
    let (mut latest, mut moves, mut unrefuted) = (vec![usize::MAX], Vec::new(), Vec::new());
    while let Some(&position) = positions.get(unrefuted.len()) {
        let before = moves.len();
        for_each_move(size, position, |next| {
            let number = *numbers.entry(next).or_insert(positions.len());
            if number == positions.len() {
                positions.push(next);
                latest.push(usize::MAX);
            }
            moves.push((unrefuted.len(), std::mem::replace(&mut latest[number], moves.len())));
        });
        unrefuted.push(moves.len() - before);
    }
    let mut verdicts = vec![Verdict::Drawn; positions.len()];
    let mut layer: Vec<_> = (0..positions.len()).filter(|&number| unrefuted[number] == 0).collect();
    layer.iter().for_each(|&number| verdicts[number] = Verdict::Won(0));
    let mut length = 0;
    while !layer.is_empty() {
        length += 1;
        for settled in std::mem::take(&mut layer) {
            let is_lost = matches!(verdicts[settled], Verdict::Lost(_));
            let mut link = latest[settled];
            while let Some(&(source, next)) = moves.get(link) {
                link = next;
                unrefuted[source] -= 1;
                if verdicts[source] == Verdict::Drawn && (is_lost || unrefuted[source] == 0) {
                    verdicts[source] = if is_lost { Verdict::Won(length) } else { Verdict::Lost(length) };
                    layer.push(source);
                }
            }
        }
    }
    verdicts[0]
}
