//! `distances`: a breadth-first flood over a grid or a graph. Native code calls the same floods.

use super::expression::item;
use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::value::Value;

/// The distance to a node that cannot be reached.
pub const UNREACHED: i64 = -1;

/// Sets each node's distance from `from`. `queue` has room for every node, and one more.
#[inline]
fn flood<N: IntoIterator<Item = (usize, bool)>>(
    from: usize,
    neighbours: impl Fn(usize) -> N,
    distances: &mut [i64],
    queue: &mut [i64],
) {
    distances.fill(UNREACHED);
    (distances[from], queue[0]) = (0, from as i64);
    let (mut head, mut tail) = (0, 1);
    while head < tail {
        let node = queue[head] as usize;
        let farther = distances[node] + 1;
        // Whether a neighbour is new is as good as random, so there is no branch on it.
        for (next, is_open) in neighbours(node) {
            let is_new = is_open & (distances[next] == UNREACHED);
            distances[next] = std::hint::select_unpredictable(is_new, farther, distances[next]);
            queue[tail] = next as i64;
            tail += usize::from(is_new);
        }
        head += 1;
    }
}

/// The cells of a grid, numbered by rows, with a closed cell between the rows and a closed row above and below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Padded {
    pub stride: usize,
    pub cells: usize,
}

impl Padded {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { stride: columns + 1, cells: (rows + 2).saturating_mul(columns + 1) }
    }

    pub fn cell(self, row: usize, column: usize) -> usize {
        (row + 1) * self.stride + column
    }
}

/// How a run of words describes a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Terrain {
    /// A bit for each cell, set if it is open.
    Grid(Padded),
    /// For each node the word at which its neighbours begin, then the word at which the last one's end, then all those.
    Lists { nodes: usize },
}

impl Terrain {
    pub fn nodes(self) -> usize {
        match self {
            Self::Grid(grid) => grid.cells,
            Self::Lists { nodes } => nodes,
        }
    }

    /// `distances` has room for every node, and `queue` for one more.
    pub fn flood(self, words: &[i64], from: usize, distances: &mut [i64], queue: &mut [i64]) {
        match self {
            Self::Grid(Padded { stride, .. }) => {
                let is_open = |cell: usize| words[cell / 64] >> (cell % 64) & 1 == 1;
                let entry = |cell: usize| (cell, is_open(cell));
                let beside = |cell: usize| {
                    [entry(cell - stride), entry(cell - 1), entry(cell + 1), entry(cell + stride)]
                };
                flood(from, beside, distances, queue);
            }
            Self::Lists { .. } => {
                let beside = |node: usize| &words[words[node] as usize..words[node + 1] as usize];
                flood(from, |node| beside(node).iter().map(|&next| (next as usize, true)), distances, queue);
            }
        }
    }
}

pub fn in_grid(open: &Value, from: &Value, span: Span) -> Result<Value, Diagnostic> {
    let [row, column] = from.items() else {
        let message = format!("a position in a grid has 2 indices, not {}", from.items().len());
        return Err(Diagnostic::at(span, message).help("start from `[row, column]`"));
    };
    item(open, row.int(), span).and_then(|cells| item(cells, column.int(), span))?;
    let rows = open.items();
    let grid = Padded::new(rows.len(), rows.iter().map(|row| row.items().len()).max().unwrap_or(0));
    // Rows may differ in length, and then the rectangle around them can be far larger than they are.
    super::check_size(grid.cells / 4, span)?;
    let mut bits = vec![0; grid.cells.div_ceil(64)];
    for (r, row) in rows.iter().enumerate() {
        for (is_open, cell) in row.items().iter().zip(grid.cell(r, 0)..) {
            bits[cell / 64] |= is_open.int() << (cell % 64);
        }
    }
    let (mut distances, from) = (vec![0; grid.cells], grid.cell(row.int() as usize, column.int() as usize));
    Terrain::Grid(grid).flood(&bits, from, &mut distances, &mut vec![0; grid.cells + 1]);
    let row_of = |(r, row): (usize, &Value)| integers(&distances[grid.cell(r, 0)..][..row.items().len()]);
    Ok(rows.iter().enumerate().map(row_of).collect())
}

pub fn in_graph(neighbours: &Value, from: i64, span: Span) -> Result<Value, Diagnostic> {
    let lists = neighbours.items();
    let named = lists.iter().flat_map(Value::items).map(Value::int);
    if let Some(stranger) = named.chain([from]).find(|node| !(0..lists.len() as i64).contains(node)) {
        let message = format!("there is no node {stranger} in a graph of {}", counted(lists.len(), "node"));
        return Err(Diagnostic::at(span, message)
            .help("nodes are numbered from 0, and each has a list; `find` gives -1 for what is not there"));
    }
    let mut distances = vec![0; lists.len()];
    let beside = |node: usize| lists[node].items().iter().map(|next| (next.int() as usize, true));
    flood(from as usize, beside, &mut distances, &mut vec![0; lists.len() + 1]);
    Ok(integers(&distances))
}

fn integers(numbers: &[i64]) -> Value {
    numbers.iter().copied().map(Value::Int).collect()
}
