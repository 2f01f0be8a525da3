//! Random small games and puzzles with chance, as explicit graphs that the simple solvers of the tests can read.

use fastrand::Rng;
use itertools::Itertools;

use super::harness::{Specimen, pick};
use crate::lang::typing::rules::Contest;

#[derive(Clone, Copy)]
pub struct Outcome {
    pub target: usize,
    pub weight: i64,
    pub amount: i64,
    pub again: bool,
}

/// Play starts at position 0.
#[derive(Clone)]
pub struct Arena {
    pub contest: Contest,
    /// The moves of each position, each as its outcomes.
    pub moves: Vec<Vec<Vec<Outcome>>>,
    /// For each position with no moves: the sign of its verdict, its points, or whether it is a goal.
    pub endings: Vec<i64>,
    /// Whether the file names `player`, which changes the positions and no value.
    names_player: bool,
}

impl Arena {
    pub fn random(contest: Contest, most_positions: usize, rng: &mut Rng) -> Self {
        let (len, has_chance) =
            (rng.usize(3..=most_positions), !matches!(contest, Contest::Verdict | Contest::Margin));
        let is_for_points = matches!(contest, Contest::Margin | Contest::ExpectedMargin);
        let may_cycle = rng.u8(..8) < if is_for_points { 1 } else { 6 };
        let outcome = |from: usize, rng: &mut Rng| Outcome {
            target: if may_cycle && rng.bool() { rng.usize(..len) } else { rng.usize(from + 1..len) },
            weight: if has_chance { rng.i64(1..=3) } else { 1 },
            amount: match contest {
                _ if is_for_points || contest == Contest::MaxExpected && !may_cycle => rng.i64(-3..=5),
                Contest::MaxExpected => pick(rng, [0, 0, 0, 2]),
                _ => pick(rng, [0, 1, 1, 4]),
            },
            again: !contest.is_game() || rng.u8(..4) == 0,
        };
        let moves = (0..len).map(|from| {
            let count = if from + 1 == len || from > 0 && rng.u8(..5) == 0 {
                0
            } else {
                rng.usize(1..=if has_chance { 2 } else { 3 })
            };
            (0..count)
                .map(|_| {
                    (0..if has_chance { pick(rng, [1, 1, 2, 3]) } else { 1 })
                        .map(|_| outcome(from, rng))
                        .collect()
                })
                .collect()
        });
        let moves = moves.collect_vec();
        let ending = |_| {
            if is_for_points {
                rng.i64(-2..=2)
            } else if contest.is_game() {
                rng.i64(-1..=1)
            } else {
                pick(rng, [1, 1, -1])
            }
        };
        let endings = (0..len).map(ending).collect();
        Self { contest, moves, endings, names_player: contest.is_game() && rng.bool() }
    }

    pub fn len(&self) -> usize {
        self.moves.len()
    }

    /// The positions that can be reached from some, where `successors` gives those that follow each.
    pub fn reach<I: IntoIterator<Item = usize>>(
        from: impl IntoIterator<Item = usize>,
        successors: impl Fn(usize) -> I,
    ) -> Vec<usize> {
        let mut found = from.into_iter().unique().collect_vec();
        let mut next = 0;
        while let Some(&position) = found.get(next) {
            let new = successors(position)
                .into_iter()
                .unique()
                .filter(|target| !found.contains(target))
                .collect_vec();
            found.extend(new);
            next += 1;
        }
        found
    }

    fn targets(&self, position: usize) -> Vec<usize> {
        self.moves[position].iter().flatten().map(|outcome| outcome.target).collect()
    }

    pub fn reachable(&self) -> Vec<usize> {
        Self::reach([0], |position| self.targets(position))
    }

    pub fn has_cycle(&self) -> bool {
        self.reachable()
            .into_iter()
            .any(|position| Self::reach(self.targets(position), |at| self.targets(at)).contains(&position))
    }
}

impl Specimen for Arena {
    fn toml(&self) -> String {
        let mut text = format!("state.at = {{ type = '0..<{}', start = 0 }}\nmove = [\n", self.len());
        let has_chance = !matches!(self.contest, Contest::Verdict | Contest::Margin);
        for (from, (place, outcomes)) in self
            .moves
            .iter()
            .enumerate()
            .flat_map(|(from, moves)| moves.iter().enumerate().map(move |it| (from, it)))
        {
            let rows = outcomes
                .iter()
                .map(|it| [it.target as i64, it.weight, it.amount, it.again.into()])
                .collect_vec();
            let (source, weight) = if has_chance { ("chance", ", weight = 'w'") } else { ("for", "") };
            // `again` sees the state before the move.
            let keys = match self.contest {
                Contest::Verdict | Contest::ChanceOfWinning => {
                    format!("again = 'same == 1 and at == {from}'")
                }
                Contest::Margin | Contest::ExpectedMargin => "again = 'same == 1', points = 'n'".into(),
                _ => "cost = 'n'".into(),
            };
            let player = if self.names_player { " and player != opponent" } else { "" };
            text += &format!(
                "  {{ name = 'm{place}', when = 'at == {from}{player}', {source} = '[to, w, n, same] in {rows:?}', do = 'at = to'{weight}, {keys} }},\n"
            );
        }
        let is = |ending: i64| {
            format!(
                "'at in {:?}'",
                (0..self.len())
                    .filter(|&at| self.moves[at].is_empty() && self.endings[at] == ending)
                    .collect_vec()
            )
        };
        let best = match self.contest {
            Contest::Verdict | Contest::ChanceOfWinning => {
                return format!("{text}]\ngame = {{ won = {}, drawn = {} }}", is(1), is(0));
            }
            Contest::Margin | Contest::ExpectedMargin => {
                return format!("{text}]\ngame.points = '{:?}[at]'", self.endings);
            }
            Contest::MaxProbability => "max-probability",
            Contest::MinExpected => "min-expected",
            Contest::MaxExpected => "max-expected",
            Contest::MinWorst => "min-worst",
        };
        format!("{text}]\ngoal = {{ when = {}, best = '{best}' }}", is(1))
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        let moves = self
            .moves
            .iter()
            .enumerate()
            .filter(|(_, moves)| moves.len() > 1)
            .flat_map(|(from, moves)| (0..moves.len()).map(move |place| (from, place)));
        moves.map(|(from, place)| {
            let mut simpler = self.clone();
            simpler.moves[from].remove(place);
            simpler
        })
    }
}
