//! An input as a board: which of its cells may move, what its pieces are, and its rearrangements.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

use crate::base::value::{Ty, Value};

/// The characters that usually stand for an empty cell.
const BLANKS: [char; 4] = [' ', '.', '-', '_'];
const SIDES: [Place; 4] = [[-1, 0], [1, 0], [0, -1], [0, 1]];

type Place = [isize; 2];

/// What all the rearrangements of one board have in common.
pub struct Board {
    /// How many levels down the rows lie.
    depth: usize,
    blank: i64,
    /// All the cells but those of a solid border, and those outside it.
    movable: Vec<Place>,
    /// Whether it has a border with no blank cell inside, which may then be no wall but an island's floor.
    pub has_doubtful_border: bool,
}

#[derive(Clone)]
struct Cells(Vec<Vec<i64>>);

impl Cells {
    fn get(&self, [row, column]: Place) -> Option<i64> {
        self.0.get(usize::try_from(row).ok()?)?.get(usize::try_from(column).ok()?).copied()
    }

    fn set(&mut self, [row, column]: Place, sign: i64) {
        self.0[row as usize][column as usize] = sign;
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        let rows = self.0.iter().zip(0..);
        rows.flat_map(|(row, r)| (0..row.len() as isize).map(move |c| [r, c]))
    }

    /// The sign that most of these places have, and how many have it.
    fn commonest(&self, places: impl Iterator<Item = Place>) -> Option<(i64, usize)> {
        let counts = places.filter_map(|place| self.get(place)).counts();
        counts.into_iter().max_by_key(|&(sign, count)| (count, sign))
    }

    /// The cells of a solid border, which need not be a rectangle, with the blank ones outside it.
    fn border(&self, blank: i64) -> FxHashSet<Place> {
        let around = |place| iproduct!(-1..=1, -1..=1).map(move |(down, right)| add(place, [down, right]));
        let edge =
            self.places().filter(|&place| around(place).any(|other| self.get(other).is_none())).collect_vec();
        let is_blank = |place: Place| self.get(place) == Some(blank);
        let outside = flood(edge.iter().copied().filter(|&place| is_blank(place)), is_blank);
        let beside = outside.iter().flat_map(|&place| around(place)).chain(edge.iter().copied());
        let wall = beside.filter(|&place| self.get(place).is_some() && !is_blank(place)).collect_vec();
        if wall.iter().map(|&place| self.get(place)).all_equal() {
            let border: FxHashSet<_> = outside.into_iter().chain(wall).collect();
            if self.places().any(|place| !border.contains(&place) && !is_blank(place)) {
                return border;
            }
        }
        // A wall may have a door or two.
        match self.commonest(edge.iter().copied()) {
            Some((sign, count))
                if sign != blank && 5 * count >= 4 * edge.len() && edge.len() < self.places().count() =>
            {
                edge.into_iter().collect()
            }
            _ => FxHashSet::default(),
        }
    }
}

fn add(a: Place, b: Place) -> Place {
    [a[0] + b[0], a[1] + b[1]]
}

/// The places that are joined to `seeds`, side by side, through those that are open.
fn flood(seeds: impl Iterator<Item = Place>, is_open: impl Fn(Place) -> bool) -> FxHashSet<Place> {
    let (mut reached, mut pending) = (FxHashSet::default(), seeds.collect_vec());
    while let Some(place) = pending.pop() {
        if reached.insert(place) {
            pending.extend(SIDES.map(|side| add(place, side)).into_iter().filter(|&next| is_open(next)));
        }
    }
    reached
}

impl Board {
    /// `ty` is an array, of any depth, of integers or their like.
    pub fn of(value: &Value, ty: &Ty) -> Self {
        let mut board =
            Self { depth: ty.depth() - 1, blank: 0, movable: Vec::new(), has_doubtful_border: false };
        let cells = board.cells(value);
        let usual =
            if ty.descend(ty.depth()) == Ty::Char { BLANKS.map(|c| c as i64).to_vec() } else { vec![0] };
        let likely =
            cells.places().filter(|&place| cells.get(place).is_some_and(|sign| usual.contains(&sign)));
        board.blank =
            cells.commonest(likely).or_else(|| cells.commonest(cells.places())).map_or(0, |most| most.0);
        let border = if board.depth == 1 { cells.border(board.blank) } else { FxHashSet::default() };
        board.movable = cells.places().filter(|place| !border.contains(place)).collect();
        board.has_doubtful_border = !border.is_empty() && board.occupied(&cells).len() == board.movable.len();
        board
    }

    fn cells(&self, value: &Value) -> Cells {
        let rows = value.at_depth(self.depth).into_iter();
        Cells(rows.map(|row| row.items().iter().map(Value::int).collect()).collect())
    }

    fn occupied(&self, cells: &Cells) -> Vec<Place> {
        self.movable.iter().copied().filter(|&place| cells.get(place) != Some(self.blank)).collect()
    }

    /// All the cells with the sign of this one, if they are several and hang together, as those of a car do.
    fn piece_at(&self, cells: &Cells, place: Place) -> Option<Vec<Place>> {
        let is_alike = |other: Place| cells.get(other) == cells.get(place);
        let piece = self.movable.iter().copied().filter(|&other| is_alike(other)).collect_vec();
        (piece.len() > 1 && flood([place].into_iter(), is_alike).len() == piece.len()).then_some(piece)
    }

    /// The board with two cells swapped, or with a piece moved. It may be the same as before.
    pub fn rearranged(&self, value: &Value, rng: &mut Rng) -> Value {
        let mut cells = self.cells(value);
        let (Some(from), Some(&anywhere)) = (rng.choice(self.occupied(&cells)), rng.choice(&self.movable))
        else {
            return value.clone();
        };
        let nearby =
            Some(add(from, SIDES[rng.usize(..SIDES.len())])).filter(|place| self.movable.contains(place));
        let (to, sign) =
            (nearby.filter(|_| rng.u8(..3) == 0).unwrap_or(anywhere), cells.get(from).unwrap_or(0));
        match self.piece_at(&cells, from).filter(|_| rng.u8(..3) > 0) {
            None => {
                cells.set(from, cells.get(to).unwrap_or(0));
                cells.set(to, sign);
            }
            Some(piece) => {
                piece.iter().for_each(|&place| cells.set(place, self.blank));
                let is_turned = rng.bool();
                let offsets = piece.iter().map(|place| [place[0] - from[0], place[1] - from[1]]);
                let offsets =
                    offsets.map(|[down, right]| if is_turned { [right, down] } else { [down, right] });
                let landing = |anchor: Place| offsets.clone().map(move |offset| add(anchor, offset));
                let is_free =
                    |place: Place| cells.get(place) == Some(self.blank) && self.movable.contains(&place);
                let anchors =
                    self.movable.iter().filter(|&&anchor| landing(anchor).all(is_free)).collect_vec();
                let Some(&anchor) = rng.choice(anchors) else { return value.clone() };
                landing(anchor).for_each(|place| cells.set(place, sign));
            }
        }
        refilled(value, &mut cells.0.into_iter().flatten())
    }

    /// The board without each of its pieces in turn, and without each of its cells.
    pub fn removals(&self, value: &Value) -> impl Iterator<Item = Value> {
        let cells = self.cells(value);
        let occupied = self.occupied(&cells);
        let pieces = occupied.iter().filter_map(|&place| self.piece_at(&cells, place)).unique().collect_vec();
        pieces.into_iter().chain(occupied.into_iter().map(|place| vec![place])).map(move |removed| {
            let mut rest = cells.clone();
            removed.into_iter().for_each(|place| rest.set(place, self.blank));
            refilled(value, &mut rest.0.into_iter().flatten())
        })
    }
}

/// A value of the same shape, with these integers.
fn refilled(shape: &Value, signs: &mut impl Iterator<Item = i64>) -> Value {
    match shape {
        Value::Int(old) => Value::Int(signs.next().unwrap_or(*old)),
        Value::Array(_) => shape.items().iter().map(|item| refilled(item, signs)).collect(),
    }
}
