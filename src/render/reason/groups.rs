//! Algebra's proofs in words. A piece is named by the cells in which it lies at the start.

use itertools::Itertools;

use super::phrases::{all_of, cell_name, conclusion, needs, with_remainders};
use crate::algebra::{Kind, Obstruction, PieceCells, Refutation};
use crate::base::diagnostic::{counted, grouped};
use crate::lang::instance::Instance;

/// The most pieces that one sentence names.
const NAMED_PIECES: usize = 12;

pub fn sentences(
    instance: &Instance,
    Refutation { obstruction, ways, has_hole }: &Refutation,
) -> Vec<String> {
    let needs = needs(&instance.case.rules);
    let every_move = if *has_hole { "Every walk of the hole that ends where it began" } else { "Every move" };
    let mut sentences = match obstruction {
        Obstruction::NoPlace { pieces, places: 0 } if pieces[0].len() > 1 => {
            let cells = pieces[0].iter().map(|&cell| vec![cell]).collect_vec();
            vec![format!(
                "What starts in {} moves as one piece, which can never get to a place where the goal allows all of it.",
                named(instance, &cells)
            )]
        }
        Obstruction::NoPlace { pieces, places: 0 } => {
            vec![format!(
                "What starts in {} can never get to a place where the goal allows it.",
                named(instance, pieces)
            )]
        }
        Obstruction::NoPlace { pieces, places } => vec![format!(
            "The {} that start in {} can get to only {} where the goal allows them.",
            counted(pieces.len(), "piece"),
            named(instance, pieces),
            counted(places, "place")
        )],
        Obstruction::Twist { kind, modulus } => {
            let (twist, multiple) =
                (if kind.sides == 2 { "flip" } else { "twist" }, with_remainders(&[0], *modulus as i128));
            vec![
                introduction(instance, kind),
                format!(
                    "{every_move} gives the {} {twist}s that add up to {}.",
                    plural(kind),
                    if *modulus == 2 { "an even number" } else { &multiple }
                ),
                format!(
                    "{needs} {twist}s that do not, as if one {} had been taken out and put back {}.",
                    noun(kind),
                    if kind.sides == 2 { "flipped" } else { "twisted" }
                ),
            ]
        }
        Obstruction::Parity { kinds } => {
            let pieces = all_of(kinds.iter().map(|kind| format!("the {} {}", kind.pieces, plural(kind))));
            let together = if kinds.len() > 1 { ", counted together" } else { "" };
            let claims = [
                format!("{every_move} amounts to an even number of swaps of {pieces}{together}."),
                format!("{needs} an odd number, as if two pieces had been taken out and swapped."),
            ];
            kinds.iter().map(|kind| introduction(instance, kind)).chain(claims).collect()
        }
        Obstruction::Settled { placed, misfits, settles_all, order } => {
            let effect = if *settles_all {
                "that settles where all the others are"
            } else {
                "that limits where the others can be"
            };
            let mut sentences =
                vec![format!("The moves can make {} of the pieces.", counted(order, "permutation"))];
            sentences.push(format!(
                "Once the pieces that start in {} are where the goal wants them, {effect}.",
                named(instance, placed)
            ));
            sentences.push(match &misfits[..] {
                [] => "But they cannot all be there at once.".into(),
                [_] => format!(
                    "The piece that starts in {} is then not as the goal wants it.",
                    named(instance, misfits)
                ),
                _ => format!(
                    "One of the pieces that start in {} is then not as the goal wants it.",
                    named(instance, misfits)
                ),
            });
            sentences
        }
        Obstruction::NoCounts => vec![
            "The order of the moves does not matter, so a solution is a count for each move.".into(),
            "The goal gives an equation for each cell, and no whole counts satisfy them all.".into(),
        ],
    };
    if *has_hole {
        sentences.insert(0, "Think of the goal with its hole slid back to where the hole starts.".into());
    }
    if *ways > 1 && !matches!(obstruction, Obstruction::NoCounts) {
        sentences.push(format!(
            "That is for one of {} ways to meet the goal. Each of the others is ruled out too.",
            grouped(ways)
        ));
    }
    sentences.push(format!("So {}.", conclusion(&instance.case.rules)));
    sentences
}

/// What a cuber calls a piece with so many sides.
fn noun(kind: &Kind) -> &'static str {
    match kind.sides {
        2 => "edge",
        3 => "corner",
        _ => "piece",
    }
}

fn plural(kind: &Kind) -> String {
    format!("{}s", noun(kind))
}

fn introduction(instance: &Instance, kind: &Kind) -> String {
    let example = all_of(kind.example.iter().map(|&cell| cell_name(instance, cell)));
    let pieces = match (kind.sides, noun(kind)) {
        (1, _) => counted(kind.pieces, "piece"),
        (sides, "piece") => format!("{} that can each face {sides} ways", counted(kind.pieces, "piece")),
        (sides, noun) => format!("{}: pieces that can each face {sides} ways", counted(kind.pieces, noun)),
    };
    format!("The moves carry {pieces}. One of them starts in {example}.")
}

/// Some pieces, each by its first cell.
fn named(instance: &Instance, pieces: &[PieceCells]) -> String {
    let mut names = pieces
        .iter()
        .filter_map(|cells| cells.first())
        .sorted()
        .map(|&cell| cell_name(instance, cell))
        .collect_vec();
    if names.len() > NAMED_PIECES {
        let others = format!("{} more", names.len() - NAMED_PIECES + 1);
        names.splice(NAMED_PIECES - 1.., [others]);
    }
    all_of(names)
}
