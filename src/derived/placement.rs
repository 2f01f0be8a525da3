//! Solves a positional game on bitboards, by alpha-beta search with null windows and a transposition table.
//!
//! The lines give each player's *threats*: the empty cells that would complete one. With those the search wins at once
//! where it can, blocks where it must, never opens a cell that the opponent threatens, and tries first the move that makes
//! most threats. This is the method of Pascal Pons's solver for Connect Four, for any lines.

use std::sync::Mutex;

use itertools::Itertools;

use crate::actions::{MAX_PLACES, Placement};
use crate::base::bits::ones;
use crate::base::limits::{Run, lock};
use crate::base::tuning::{MAX_PLACEMENT_SLOTS, PLACEMENT_SLOTS_PER_NODE};
use crate::search::game::{GameScore, Interruption, Member, Team, WIN, Window};
use crate::search::{Resources, hash};

const LONGEST_LINE: usize = 6;

/// The lines that are translations of one another.
struct Shape {
    /// The distance of each cell of a line from its first.
    offsets: [u32; LONGEST_LINE],
    /// The first cell of each line.
    anchors: u64,
}

pub struct PlacementSolver {
    game: Placement,
    shapes: Vec<Shape>,
    /// The cells that become available once each cell is marked.
    opens: [u64; 64],
    /// Breaks ties between moves: a cell on more lines comes first.
    priorities: [u32; 64],
    /// The teams that no search is using. What their tables hold is true for every case that has these rules.
    teams: Mutex<Vec<Team>>,
}

/// A position, for the player to move.
#[derive(Clone, Copy)]
struct Board {
    mine: u64,
    theirs: u64,
    /// The cells that can be marked now.
    open: u64,
    /// The opponent's threats.
    danger: u64,
    /// How many cells are empty.
    left: i32,
}

impl PlacementSolver {
    /// `None` if the lines are too short or too long.
    pub fn new(game: Placement) -> Option<Self> {
        (2..=LONGEST_LINE).contains(&(game.lines.first()?.count_ones() as usize)).then_some(())?;
        let by_shape = game.lines.iter().into_group_map_by(|line| *line >> line.trailing_zeros());
        let shape = |(cells, lines): (u64, Vec<&u64>)| Shape {
            offsets: std::array::from_fn(|at| ones(cells).nth(at).unwrap_or(0) as u32),
            anchors: lines.iter().map(|line| 1 << line.trailing_zeros()).sum(),
        };
        let opens = std::array::from_fn(|cell| {
            game.supports.iter().positions(|&under| under == 1 << cell).map(|above| 1 << above).sum()
        });
        let priorities = std::array::from_fn(|cell| {
            game.lines.iter().filter(|&line| line >> cell & 1 == 1).count().min(255) as u32
        });
        Some(Self {
            shapes: by_shape.into_iter().map(shape).collect(),
            opens,
            priorities,
            teams: Mutex::default(),
            game,
        })
    }

    /// The score of a state that is given cell by cell, as far as it lies within a window. `proved` is kept up to date.
    /// `None` for a state in which the game is over, or that play could not bring about.
    pub fn score(
        &self,
        cells: &[u8],
        window: Window,
        proved: &mut Window,
        resources: Resources,
    ) -> Run<Option<GameScore>> {
        let Placement { places, marks, supports, lines, .. } = &self.game;
        let marked = |player: u8| {
            cells[..*places]
                .iter()
                .positions(|&code| code == marks[usize::from(player)])
                .map(|cell| 1_u64 << cell)
                .sum::<u64>()
        };
        let (mine, theirs) = (marked(cells[*places]), marked(1 - cells[*places]));
        let supported = supports
            .iter()
            .positions(|under| under & !(mine | theirs) == 0)
            .map(|cell| 1_u64 << cell)
            .sum::<u64>();
        let (open, left) =
            (supported & !(mine | theirs), *places as i32 - (mine | theirs).count_ones() as i32);
        if (mine | theirs) & !supported != 0
            || left == 0
            || lines.iter().any(|line| line & !mine == 0 || line & !theirs == 0)
        {
            return Ok(None);
        }
        let board = Board { mine, theirs, open, danger: 0, left };
        let new_team = || Team::new(1, PLACEMENT_SLOTS_PER_NODE, MAX_PLACEMENT_SLOTS);
        let mut team = lock(&self.teams).pop().unwrap_or_else(new_team);
        team.nodes = 0;
        let solve = match lines[0].count_ones() {
            2 => Searcher::<2>::solve,
            3 => Searcher::<3>::solve,
            4 => Searcher::<4>::solve,
            5 => Searcher::<5>::solve,
            _ => Searcher::<LONGEST_LINE>::solve,
        };
        let score = solve(self, &mut team, resources, board, window, proved)?;
        lock(&self.teams).push(team);
        Ok(Some(score))
    }
}

/// A position as the transposition table holds it. Its two sets of cells do not fit in a key of one word, so the rest of
/// them is in the value, below the two bounds on its score.
struct Entry {
    hash: u64,
    key: u64,
    rest: u64,
}

impl Entry {
    /// A stored bound has this added, so that no value is 0.
    const BIAS: i32 = 64;

    #[inline(always)]
    fn of(mine: u64, theirs: u64) -> Self {
        Self {
            hash: hash(&[mine, theirs]),
            key: theirs | mine << MAX_PLACES,
            rest: mine >> (64 - MAX_PLACES),
        }
    }

    #[inline(always)]
    fn bounds(&self, member: &Member) -> Option<(i32, i32)> {
        let value =
            member.table.get(self.hash, &[self.key]).filter(|value| value << 16 >> 16 == self.rest)?;
        Some((i32::from((value >> 48) as u8) - Self::BIAS, (value >> 56) as i32 - Self::BIAS))
    }

    #[inline(always)]
    fn store(&self, member: &Member, low: i32, high: i32) {
        let value = self.rest | ((low + Self::BIAS) as u64) << 48 | ((high + Self::BIAS) as u64) << 56;
        member.table.insert(self.hash, &[self.key], value);
    }
}

/// One search, for lines of `K` cells. Here a win scores one more than the cells that are empty at its end, so that a score
/// does not depend on the position that it is seen from.
struct Searcher<'a, const K: usize> {
    solver: &'a PlacementSolver,
    /// How many cells are empty at the root.
    left_at_root: i32,
}

impl<'a, const K: usize> Searcher<'a, K> {
    fn solve(
        solver: &'a PlacementSolver,
        team: &mut Team,
        resources: Resources,
        mut board: Board,
        window: Window,
        proved: &mut Window,
    ) -> Run<GameScore> {
        let searcher = Self { solver, left_at_root: board.left };
        if searcher.threats(board.mine) & board.open != 0 {
            return Ok(window.clamp(WIN - 1));
        }
        board.danger = searcher.threats(board.theirs) & !board.mine;
        // The scores that can occur, in order: the mover loses after an even number of moves, and wins after an odd one.
        let (losses, wins) = (
            (2..=board.left).step_by(2).map(|moves| moves - board.left - 1),
            (3..=board.left).step_by(2).map(|moves| board.left + 1 - moves),
        );
        let scores = losses.chain([0]).chain(wins).sorted().collect_vec();
        let public = |at: usize| scores[at].signum() * (WIN - (board.left + 1 - scores[at].abs()));
        let place_of =
            |score: GameScore| (0..scores.len()).find(|&at| public(at) >= score).unwrap_or(scores.len() - 1);
        let (mut low, mut high, draw) = (0, scores.len() - 1, place_of(0));
        loop {
            *proved = Window { low: public(low), high: public(high) };
            if window.clamp(proved.low) == window.clamp(proved.high) {
                return Ok(window.clamp(proved.low));
            }
            // A test far from a draw is a shallow search, so those come first.
            let middle = low.midpoint(high);
            let guess = if middle <= draw {
                middle.min((low + draw).div_ceil(2))
            } else {
                middle.max(draw.midpoint(high))
            };
            let wanted = place_of(window.low + 1).saturating_sub(1)..=place_of(window.high).saturating_sub(1);
            let bar = guess.min(*wanted.end()).max(*wanted.start()).clamp(low, high - 1);
            let test = |member: &mut Member| searcher.exceeds(member, board, scores[bar]);
            match team.search(resources, u64::MAX, test, test) {
                Ok(true) => low = bar + 1,
                Ok(false) => high = bar,
                Err(Interruption::Halt(halt)) => return Err(halt),
                Err(_) => unreachable!("the search has no limit on its nodes or its depth"),
            }
        }
    }

    /// The cells that would complete a line of `marked`, whether they are empty or not.
    #[inline(always)]
    fn threats(&self, marked: u64) -> u64 {
        let mut found = 0;
        for Shape { offsets, anchors } in &self.solver.shapes {
            let has: [u64; K] =
                std::array::from_fn(|at| if at == 0 { marked } else { marked >> offsets[at] });
            for (missing, offset) in offsets[..K].iter().enumerate() {
                let lines = (0..K).filter(|&at| at != missing).fold(*anchors, |lines, at| lines & has[at]);
                found |= if missing == 0 { lines } else { lines << offset };
            }
        }
        found
    }

    /// Whether a position scores more than `bar`, given that the mover cannot win at once.
    fn exceeds(&self, member: &mut Member, board: Board, bar: i32) -> Result<bool, Interruption> {
        let Board { mine, theirs, open, danger, left } = board;
        let forced = open & danger;
        let opens_danger = ones(danger).fold(0, |cells, cell| cells | self.solver.game.supports[cell]);
        let safe = [open, forced, 0]
            [usize::from(forced != 0) + usize::from(forced & forced.wrapping_sub(1) != 0)]
            & !opens_danger;
        // With one cell left, a threat on it is blocked, and so `safe` is not empty.
        if safe == 0 || left <= 2 {
            return Ok(if safe == 0 { 1 - left } else { 0 } > bar);
        }
        let entry = Entry::of(mine, theirs);
        let (low, high) = entry.bounds(member).unwrap_or((3 - left, left - 2));
        if low > bar || high <= bar {
            return Ok(low > bar);
        }
        let depth = (self.left_at_root - left) as usize;
        member.visit(depth)?;
        let mut moves = smallvec::SmallVec::<[(u32, u64); 16]>::new();
        for cell in ones(safe) {
            let marked = mine | 1 << cell;
            member.table.prefetch(Entry::of(theirs, marked).hash);
            let threats = self.threats(marked) & !(marked | theirs);
            moves.push((
                threats.count_ones() << 16 | self.solver.priorities[cell] << 8 | cell as u32,
                threats,
            ));
        }
        let best_first = std::iter::from_fn(|| {
            let best = moves.iter().position_max_by_key(|(rank, _)| *rank)?;
            let (rank, danger) = moves.swap_remove(best);
            let cell = (rank & 63) as usize;
            Some(Board {
                mine: theirs,
                theirs: mine | 1 << cell,
                open: open ^ 1 << cell | self.solver.opens[cell],
                danger,
                left: left - 1,
            })
        });
        let is_above = member.any_cutoff(
            depth,
            best_first,
            |next| Entry::of(next.mine, next.theirs).hash,
            |member, next| Ok(!self.exceeds(member, next, -bar - 1)?),
        )?;
        // A win for the mover leaves a number of cells of the same parity as `left - 1`, and a loss one of the other parity.
        let cannot_occur = |score: i32| score != 0 && (score > 0) != ((score + left) % 2 == 0);
        let (low, high) = if is_above {
            (bar + 1 + i32::from(cannot_occur(bar + 1)), high)
        } else {
            (low, bar - i32::from(cannot_occur(bar)))
        };
        entry.store(member, low, high);
        Ok(is_above)
    }
}
