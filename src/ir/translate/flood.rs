//! `distances`. The graph is written to memory, and the evaluator's own routine floods it there.

use super::{Omit, Stop, Sym, Translator, Try};
use crate::base::diagnostic::Span;
use crate::ir::{Id, Interval};
use crate::lang::eval::distances::{Padded, Terrain};

impl Translator<'_> {
    pub fn grid_distances(&mut self, open: &Sym, from: &Sym, span: Span) -> Try<Sym> {
        if self.is_for_reasoning && self.omit != Omit::Floods {
            return Err(self.gap(span));
        }
        let (from, rows) = (self.unpack(from, 2)?, self.entries_of(open)?);
        let (row, column) = (from[0].int(), from[1].int());
        self.index(open, row).and_then(|cells| self.index(&cells, column))?;
        let lens: Vec<_> = rows.iter().map(|(_, row)| self.len(row)).collect();
        if self.is_for_reasoning {
            let row_of = |len: Id| {
                let most = self.graph.interval(len).high;
                let cells =
                    (0..most).map(|_| Sym::Int(self.graph.unknown(Interval::new(-1, i64::from(u32::MAX)))));
                let cells = cells.collect();
                self.list(cells, len)
            };
            let (rows, height) = (lens.into_iter().map(row_of).collect(), self.len(open));
            return Ok(self.list(rows, height));
        }
        let columns = lens.iter().map(|&len| self.graph.interval(len).high as usize).max().unwrap_or(0);
        let grid = Padded::new(rows.len(), columns);
        self.spend(grid.cells / 16)?;

        let mut words = vec![Vec::new(); grid.cells.div_ceil(64)];
        for (r, row) in rows.iter().enumerate() {
            for ((is_there, is_open), cell) in
                self.entries_inside(vec![row.clone()])?.into_iter().zip(grid.cell(r, 0)..)
            {
                words[cell / 64].push((self.graph.and(is_there, is_open.int()), 1 << (cell % 64)));
            }
        }
        let words: Vec<_> = words.into_iter().map(|terms| self.graph.sum(terms, 0)).collect();
        let (row, column) = (self.graph.clamp(row, rows.len()), self.graph.clamp(column, columns));
        let from = self.graph.sum([(row, grid.stride as i64), (column, 1)], grid.cell(0, 0) as i64);
        let words = self.graph.stored(&words);
        let memory = self.graph.flood(Terrain::Grid(grid), words, from);

        let runs = lens.into_iter().enumerate().map(|(r, len)| Sym::Run {
            memory,
            first: self.number(grid.cell(r, 0)),
            len,
        });
        let (runs, height) = (runs.collect(), self.len(open));
        Ok(self.list(runs, height))
    }

    pub fn graph_distances(&mut self, neighbours: &Sym, from: Id, span: Span) -> Try<Sym> {
        if self.is_for_reasoning {
            return Err(self.gap(span));
        }
        let (lists, len) = (self.entries_of(neighbours)?, self.len(neighbours));
        let nodes = Some(lists.len()).filter(|&nodes| nodes > 0).ok_or(Stop::GiveUp)?;
        let (mut starts, mut named) = (vec![self.number(nodes + 1)], Vec::new());
        for (node, list) in lists.into_iter().enumerate() {
            for (is_there, next) in self.entries_inside(vec![list])? {
                // A neighbour that is not there is the node itself, which leads nowhere.
                let itself = self.number(node);
                let next = self.guarded(is_there, |translator| translator.node(next.int(), len, nodes))?;
                named.push(self.graph.select(is_there, next.unwrap_or(itself), itself));
            }
            starts.push(self.number(nodes + 1 + named.len()));
        }
        let (from, words) = (self.node(from, len, nodes)?, self.graph.stored(&[starts, named].concat()));
        Ok(Sym::Run { memory: self.graph.flood(Terrain::Lists { nodes }, words, from), first: Id::ZERO, len })
    }

    /// Gives up unless a number is below `len`. Gives it as one that is below `most`, whatever the guard.
    fn node(&mut self, number: Id, len: Id, most: usize) -> Try<Id> {
        let exists = self.graph.is_index(number, len);
        self.ensure(exists)?;
        Ok(self.graph.clamp(number, most))
    }
}
