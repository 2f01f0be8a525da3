//! Treats an input as a board for level generation: works out which cells may move and which form pieces, and makes
//! random rearrangements. The rules do not say which symbols are walls or blanks, so this is guesswork from the input.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

use crate::base::value::{Ty, Value};

/// The characters that usually stand for an empty cell.
const BLANKS: [char; 4] = [' ', '.', '-', '_'];
const DIRECTIONS: [Position; 4] = [[-1, 0], [1, 0], [0, -1], [0, 1]];

type Position = [isize; 2];

/// What all the rearrangements of one board have in common.
pub struct Board {
    /// How many array levels lie above the rows: 0 for a single row, and 1 for a grid.
    depth: usize,
    blank: i64,
    /// Every cell except a solid border and the cells outside that border.
    movable: Vec<Position>,
    /// Whether the border has no blank cell inside it. Such a border may be the floor of an island, and not a wall.
    pub has_doubtful_border: bool,
}

#[derive(Clone)]
struct Cells(Vec<Vec<i64>>);

impl Cells {
    fn get(&self, [row, column]: Position) -> Option<i64> {
        self.0.get(usize::try_from(row).ok()?)?.get(usize::try_from(column).ok()?).copied()
    }

    fn set(&mut self, [row, column]: Position, symbol: i64) {
        self.0[row as usize][column as usize] = symbol;
    }

    fn positions(&self) -> impl Iterator<Item = Position> {
        let rows = self.0.iter().zip(0..);
        rows.flat_map(|(row, r)| (0..row.len() as isize).map(move |c| [r, c]))
    }

    /// The most common symbol at these positions, and its count.
    fn most_common(&self, positions: impl Iterator<Item = Position>) -> Option<(i64, usize)> {
        let counts = positions.filter_map(|position| self.get(position)).counts();
        counts.into_iter().max_by_key(|&(symbol, count)| (count, symbol))
    }

    /// The cells of a solid border, which need not be a rectangle, and the blank cells outside it. Empty if there is no
    /// border.
    fn border(&self, blank: i64) -> FxHashSet<Position> {
        let around =
            |position| iproduct!(-1..=1, -1..=1).map(move |(down, right)| add(position, [down, right]));
        let edge = self
            .positions()
            .filter(|&position| around(position).any(|other| self.get(other).is_none()))
            .collect_vec();
        let is_blank = |position: Position| self.get(position) == Some(blank);
        let outside = flood_fill(edge.iter().copied().filter(|&position| is_blank(position)), is_blank);
        let beside = outside.iter().flat_map(|&position| around(position)).chain(edge.iter().copied());
        let wall =
            beside.filter(|&position| self.get(position).is_some() && !is_blank(position)).collect_vec();
        if wall.iter().map(|&position| self.get(position)).all_equal() {
            let border: FxHashSet<_> = outside.into_iter().chain(wall).collect();
            if self.positions().any(|position| !border.contains(&position) && !is_blank(position)) {
                return border;
            }
        }
        // A wall may have a door or two, so accept an edge of which at least four fifths is one symbol.
        match self.most_common(edge.iter().copied()) {
            Some((symbol, count))
                if symbol != blank
                    && 5 * count >= 4 * edge.len()
                    && edge.len() < self.positions().count() =>
            {
                edge.into_iter().collect()
            }
            _ => FxHashSet::default(),
        }
    }
}

fn add(a: Position, b: Position) -> Position {
    [a[0] + b[0], a[1] + b[1]]
}

/// Flood fill: the positions connected to `seeds` by orthogonal steps through open positions.
fn flood_fill(
    seeds: impl Iterator<Item = Position>,
    is_open: impl Fn(Position) -> bool,
) -> FxHashSet<Position> {
    let (mut reached, mut pending) = (FxHashSet::default(), seeds.collect_vec());
    while let Some(position) = pending.pop() {
        if reached.insert(position) {
            pending.extend(
                DIRECTIONS
                    .map(|direction| add(position, direction))
                    .into_iter()
                    .filter(|&next| is_open(next)),
            );
        }
    }
    reached
}

impl Board {
    /// Infers the layout from `value`. `ty` must be an array, of any depth, whose cells are stored as integers.
    pub fn of(value: &Value, ty: &Ty) -> Self {
        let mut board =
            Self { depth: ty.depth() - 1, blank: 0, movable: Vec::new(), has_doubtful_border: false };
        let cells = board.cells(value);
        let usual =
            if ty.descend(ty.depth()) == Ty::Char { BLANKS.map(|c| c as i64).to_vec() } else { vec![0] };
        let likely = cells
            .positions()
            .filter(|&position| cells.get(position).is_some_and(|symbol| usual.contains(&symbol)));
        board.blank = cells
            .most_common(likely)
            .or_else(|| cells.most_common(cells.positions()))
            .map_or(0, |most| most.0);
        let border = if board.depth == 1 { cells.border(board.blank) } else { FxHashSet::default() };
        board.movable = cells.positions().filter(|position| !border.contains(position)).collect();
        board.has_doubtful_border = !border.is_empty() && board.occupied(&cells).len() == board.movable.len();
        board
    }

    fn cells(&self, value: &Value) -> Cells {
        let rows = value.at_depth(self.depth).into_iter();
        Cells(rows.map(|row| row.items().iter().map(Value::int).collect()).collect())
    }

    fn occupied(&self, cells: &Cells) -> Vec<Position> {
        self.movable.iter().copied().filter(|&position| cells.get(position) != Some(self.blank)).collect()
    }

    /// The multi-cell piece at `position`, such as a car in Rush Hour: all the cells with the same symbol, provided
    /// that there are several and they are connected.
    fn piece_at(&self, cells: &Cells, position: Position) -> Option<Vec<Position>> {
        let is_alike = |other: Position| cells.get(other) == cells.get(position);
        let piece = self.movable.iter().copied().filter(|&other| is_alike(other)).collect_vec();
        (piece.len() > 1 && flood_fill([position].into_iter(), is_alike).len() == piece.len())
            .then_some(piece)
    }

    /// The board with two random cells swapped, or with a random piece moved. The result may equal `value`.
    pub fn rearranged(&self, value: &Value, rng: &mut Rng) -> Value {
        let mut cells = self.cells(value);
        let (Some(from), Some(&anywhere)) = (rng.choice(self.occupied(&cells)), rng.choice(&self.movable))
        else {
            return value.clone();
        };
        let nearby = Some(add(from, DIRECTIONS[rng.usize(..DIRECTIONS.len())]))
            .filter(|position| self.movable.contains(position));
        let (to, symbol) =
            (nearby.filter(|_| rng.u8(..3) == 0).unwrap_or(anywhere), cells.get(from).unwrap_or(0));
        match self.piece_at(&cells, from).filter(|_| rng.u8(..3) > 0) {
            None => {
                cells.set(from, cells.get(to).unwrap_or(0));
                cells.set(to, symbol);
            }
            Some(piece) => {
                piece.iter().for_each(|&position| cells.set(position, self.blank));
                let is_turned = rng.bool();
                let offsets = piece.iter().map(|position| [position[0] - from[0], position[1] - from[1]]);
                let offsets =
                    offsets.map(|[down, right]| if is_turned { [right, down] } else { [down, right] });
                let landing = |anchor: Position| offsets.clone().map(move |offset| add(anchor, offset));
                let is_free = |position: Position| {
                    cells.get(position) == Some(self.blank) && self.movable.contains(&position)
                };
                let anchors =
                    self.movable.iter().filter(|&&anchor| landing(anchor).all(is_free)).collect_vec();
                let Some(&anchor) = rng.choice(anchors) else { return value.clone() };
                landing(anchor).for_each(|position| cells.set(position, symbol));
            }
        }
        refilled(value, &mut cells.0.into_iter().flatten())
    }

    /// How many cells inside the border have this symbol.
    pub fn count(&self, value: &Value, symbol: i64) -> usize {
        let cells = self.cells(value);
        self.movable.iter().filter(|&&position| cells.get(position) == Some(symbol)).count()
    }

    /// The symbols of the pieces, each once.
    pub fn symbols(&self, value: &Value) -> Vec<i64> {
        let cells = self.cells(value);
        self.occupied(&cells).into_iter().filter_map(|position| cells.get(position)).unique().collect()
    }

    pub fn is_blank(&self, symbol: i64) -> bool {
        symbol == self.blank
    }

    /// The board with one more of a symbol on a random blank cell, or with a random one of them blanked.
    pub fn recounted(&self, value: &Value, symbol: i64, is_added: bool, rng: &mut Rng) -> Option<Value> {
        let mut cells = self.cells(value);
        let [old, new] = if is_added { [self.blank, symbol] } else { [symbol, self.blank] };
        let places = self.movable.iter().filter(|&&position| cells.get(position) == Some(old)).collect_vec();
        cells.set(*rng.choice(places)?, new);
        Some(refilled(value, &mut cells.0.into_iter().flatten()))
    }

    /// Every board that results from removing one multi-cell piece, or from blanking one cell.
    pub fn removals(&self, value: &Value) -> impl Iterator<Item = Value> {
        let cells = self.cells(value);
        let occupied = self.occupied(&cells);
        let pieces =
            occupied.iter().filter_map(|&position| self.piece_at(&cells, position)).unique().collect_vec();
        pieces.into_iter().chain(occupied.into_iter().map(|position| vec![position])).map(move |removed| {
            let mut rest = cells.clone();
            removed.into_iter().for_each(|position| rest.set(position, self.blank));
            refilled(value, &mut rest.0.into_iter().flatten())
        })
    }
}

/// A value with the same shape as `shape`, whose integers are taken from `symbols`.
fn refilled(shape: &Value, symbols: &mut impl Iterator<Item = i64>) -> Value {
    match shape {
        Value::Int(old) => Value::Int(symbols.next().unwrap_or(*old)),
        Value::Array(_) => shape.items().iter().map(|item| refilled(item, symbols)).collect(),
    }
}
