//! Retrograde analysis (Ströhlein, 1970; Thompson, 1986), for a game that has cycles. It works back from the ends: a
//! position is won once one move wins, and lost once all its moves lose. What is never settled is drawn.

use super::{GameScore, Scoring, WIN};
use crate::base::limits::{Limits, Run};
use crate::search::positions::PositionGraph;

/// The verdict of each position.
pub fn retrograde(graph: &PositionGraph, limits: &Limits) -> Run<Vec<GameScore>> {
    let (incoming, mut scores) = (graph.incoming(limits)?, limits.filled(0, graph.len())?);
    let mut open_moves = limits.filled(0, graph.len())?;
    let mut settled = Vec::new();
    for position in graph.numbers() {
        open_moves[position as usize] = graph.edges(position).len() as u32;
        if let Some(ending @ (-1 | 1)) = graph.ending(position) {
            scores[position as usize] = ending as GameScore * WIN;
            settled.push(position);
        }
    }
    // Positions are settled in order of length, so a win gets its shortest line and a loss its longest.
    let mut next = 0;
    while let Some(&position) = settled.get(next) {
        for &(source, edge) in incoming.of(position) {
            let at = source as usize;
            if scores[at] == 0 {
                let score = Scoring::Verdict.of_move(graph.edge(edge).label(), scores[position as usize]);
                open_moves[at] -= 1;
                if score > 0 || open_moves[at] == 0 {
                    scores[at] = score;
                    settled.push(source);
                }
            }
        }
        next += 1;
        if next % 4096 == 0 {
            limits.poll()?;
        }
    }
    Ok(scores)
}
