//! The three permutation puzzles, described for the bit-sliced search.

use super::sliced::{self, Move};
use crate::layers::Layers;
use crate::puzzles::Cube;

pub fn pancake(count: u8) -> Layers {
    let flip = |top| Move { mode: 0, from: (0..top).rev().chain(top..count).collect(), extra: vec![0] };
    sliced::search(&[(2..=count).map(flip).collect()], 0)
}

/// The mode is the blank's cell and the pieces are the tiles in reading order:
/// a sideways slide keeps that order and a vertical one rotates a window of it.
pub fn tiles(height: usize, width: usize) -> Layers {
    let cells = height * width;
    let slide = |blank: usize, target: usize| {
        let mut board: Vec<u8> = (0..cells as u8 - 1).collect();
        board.insert(blank, u8::MAX);
        board.swap(blank, target);
        board.remove(target);
        Move { mode: target, from: board, extra: vec![0] }
    };
    let distance = |a: usize, b: usize| (a / width).abs_diff(b / width) + (a % width).abs_diff(b % width);
    let modes: Vec<Vec<Move>> = (0..cells)
        .map(|blank| {
            let targets = (0..cells).filter(|&target| distance(blank, target) == 1);
            targets.map(|target| slide(blank, target)).collect()
        })
        .collect();
    sliced::search(&modes, cells - 1)
}

/// The extra coordinate is six orientations in base 3; they decide the seventh.
pub fn cube() -> Layers {
    let turn = |(from, twist): ([u8; 7], [u8; 7])| {
        let twisted = |code: u16| {
            let mut old = [1, 3, 9, 27, 81, 243, 729].map(|unit| code / unit % 3);
            old[6] = (12 - old.iter().sum::<u16>()) % 3;
            (0..6).rev().fold(0, |code, i| 3 * code + (old[usize::from(from[i])] + u16::from(twist[i])) % 3)
        };
        Move { mode: 0, from: from.to_vec(), extra: (0..729).map(twisted).collect() }
    };
    sliced::search(&[Cube::TURNS.map(turn).into()], 0)
}
