//! Rubik's cube in face turns, by IDA*.
//!
//! One table holds all the corners. Two more pair the edges of the middle slice with the twists and with the
//! flips, and are read along each of the cube's three axes.

use crate::patterns::{Coordinate, Distances};

const FACES: &str = "URFDLB";
/// Three for each face: a quarter, a half and three quarters.
const TURNS: usize = 18;

/// A quarter turn carries pieces round four places, and twists each as it leaves.
struct Cycle {
    places: [usize; 4],
    twists: [u8; 4],
}

/// The places are URF, UFL, ULB, UBR, DFR, DLF, DBL and DRB.
const CORNERS: [Cycle; 6] = [
    Cycle { places: [0, 1, 2, 3], twists: [0; 4] },
    Cycle { places: [0, 3, 7, 4], twists: [1, 2, 1, 2] },
    Cycle { places: [0, 4, 5, 1], twists: [2, 1, 2, 1] },
    Cycle { places: [4, 7, 6, 5], twists: [0; 4] },
    Cycle { places: [1, 5, 6, 2], twists: [2, 1, 2, 1] },
    Cycle { places: [2, 6, 7, 3], twists: [2, 1, 2, 1] },
];

/// The places are UR, UF, UL, UB, DR, DF, DL, DB, FR, FL, BL and BR.
const EDGES: [Cycle; 6] = [
    Cycle { places: [0, 1, 2, 3], twists: [0; 4] },
    Cycle { places: [0, 11, 4, 8], twists: [0; 4] },
    Cycle { places: [1, 8, 5, 9], twists: [1; 4] },
    Cycle { places: [4, 7, 6, 5], twists: [0; 4] },
    Cycle { places: [2, 9, 6, 10], twists: [0; 4] },
    Cycle { places: [3, 10, 7, 11], twists: [1; 4] },
];

/// A coordinate that has a value in each place, which `carry` changes by the twist on its way.
fn coordinate(cycles: &[Cycle; 6], goal: &[u8], carry: fn(u8, u8) -> u8) -> Coordinate<TURNS> {
    Coordinate::new(goal.to_vec(), |value, turn| {
        let Cycle { places, twists } = &cycles[turn / 3];
        let mut value = value.to_vec();
        for _ in 0..=turn % 3 {
            let leaving = places.map(|place| value[place]);
            for i in 0..4 {
                value[places[(i + 1) % 4]] = carry(leaving[i], twists[i]);
            }
        }
        value
    })
}

/// The same turn, on a cube that is rolled so many times about its URF corner.
fn rolled(turn: usize, rolls: usize) -> usize {
    turn / 9 * 9 + (turn + 3 * rolls) % 9
}

/// The cube as it is seen along one axis.
#[derive(Clone, Copy, Default)]
struct View {
    twists: u16,
    flips: u16,
    slice: u16,
}

#[derive(Clone, Copy, Default)]
struct Cube {
    corners: u16,
    views: [View; 3],
}

pub struct Solver {
    corners: Coordinate<TURNS>,
    twists: Coordinate<TURNS>,
    flips: Coordinate<TURNS>,
    slice: Coordinate<TURNS>,
    corners_and_twists: Distances,
    slice_and_twists: Distances,
    slice_and_flips: Distances,
}

impl Solver {
    pub fn new() -> Self {
        let corners = coordinate(&CORNERS, &[0, 1, 2, 3, 4, 5, 6, 7], |piece, _| piece);
        let twists = coordinate(&CORNERS, &[0; 8], |twist, gain| (twist + gain) % 3);
        let flips = coordinate(&EDGES, &[0; 12], |flip, gain| flip ^ gain);
        let slice = coordinate(&EDGES, &[0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4], |piece, _| piece);
        Self {
            corners_and_twists: Distances::new(&corners, &twists),
            slice_and_twists: Distances::new(&slice, &twists),
            slice_and_flips: Distances::new(&slice, &flips),
            corners,
            twists,
            flips,
            slice,
        }
    }

    pub fn fewest_moves(&self, scramble: &str) -> u32 {
        let mut cube = Cube::default();
        for word in scramble.split_whitespace() {
            let (face, suffix) = word.split_at(1);
            let face = FACES.find(face).expect("a turn begins with a face");
            let amount = ["", "2", "'"].iter().position(|&known| known == suffix).expect("a known suffix");
            cube = self.after(&cube, 3 * face + amount);
        }
        (0..).find(|&moves| self.solves(&cube, moves, None)).unwrap()
    }

    fn after(&self, cube: &Cube, turn: usize) -> Cube {
        let views = std::array::from_fn(|axis| {
            let (view, turn) = (cube.views[axis], rolled(turn, axis));
            View {
                twists: self.twists.after(view.twists, turn),
                flips: self.flips.after(view.flips, turn),
                slice: self.slice.after(view.slice, turn),
            }
        });
        Cube { corners: self.corners.after(cube.corners, turn), views }
    }

    /// With no moves left, only the solved cube passes: the three slices hold all the edges.
    fn may_solve(&self, cube: &Cube, moves: u32) -> bool {
        self.corners_and_twists.get(cube.corners, cube.views[0].twists) <= moves
            && cube.views.iter().all(|view| {
                self.slice_and_twists.get(view.slice, view.twists) <= moves
                    && self.slice_and_flips.get(view.slice, view.flips) <= moves
            })
    }

    fn solves(&self, cube: &Cube, moves: u32, last_face: Option<usize>) -> bool {
        if !self.may_solve(cube, moves) {
            return false;
        }
        // Opposite faces commute, so they are turned in one order only.
        let is_redundant = |face| last_face == Some(face) || last_face == Some(face + 3);
        moves == 0
            || (0..TURNS)
                .filter(|turn| !is_redundant(turn / 3))
                .any(|turn| self.solves(&self.after(cube, turn), moves - 1, Some(turn / 3)))
    }
}
