//! A puzzle whose moves permute pieces, with or without a hole: its group, its goals, and the way back to its own moves.

use std::sync::OnceLock;

use itertools::Itertools;
use num_bigint::BigUint;

use super::group::{Group, Target};
use super::meter::{Meter, Obstacle, Try, settled};
use super::sliding::Board;
use super::tokens::{TokenSet, Tokens};
use super::words::{Cost, Speller};
use super::{Obstruction, Refutation, Sample, peeling};
use crate::base::diagnostic::counted;
use crate::base::limits::once;
use crate::base::tuning::PEELING_WORK;

/// The greatest cost that a search for short words gives to one move.
const MAX_MOVE_COST: i64 = 1 << 10;

pub struct Permuting {
    tokens: Tokens,
    group: Group,
    /// The board of a sliding puzzle. Without one, each generator is the move of that number.
    board: Option<Board>,
    /// Each way to meet the goal: a frame of the board, and the tokens from which the route to that frame ends at a goal.
    goals: Result<Vec<(usize, TokenSet)>, Obstacle>,
    speller: OnceLock<Speller>,
}

/// A goal that can be reached.
pub struct Solvable {
    target: Target,
    frame: usize,
}

impl Permuting {
    pub(super) fn new(
        tokens: Tokens,
        board: Option<Board>,
        goals: Result<Vec<(usize, TokenSet)>, Obstacle>,
        meter: &mut Meter,
    ) -> Try<Self> {
        Ok(Self { group: Group::of(&tokens, meter)?, tokens, board, goals, speller: OnceLock::new() })
    }

    pub(super) fn describe(&self) -> String {
        let orbits = self.group.pieces.orbits.iter().map(|orbit| match orbit.sides {
            1 => counted(orbit.pieces, "piece"),
            sides => format!("{} with {sides} sides", counted(orbit.pieces, "piece")),
        });
        let moves = if self.board.is_some() { "the walks of the hole" } else { "the moves" };
        format!(
            "{moves} permute {}",
            orbits.chain(self.group.pieces.orbits.is_empty().then(|| "nothing".into())).format(", ")
        )
    }

    pub fn is_sliding(&self) -> bool {
        self.board.is_some()
    }

    pub fn generators(&self) -> usize {
        self.tokens.images.len()
    }

    fn frames(&self) -> usize {
        self.board.as_ref().map_or(1, |board| board.slides.len())
    }

    pub fn count(&self, meter: &mut Meter) -> Try<BigUint> {
        Ok(self.group.count(&self.tokens, meter)? * self.frames())
    }

    /// Each state is reached by equally many pairs of an element and a frame, so a uniform pair gives a uniform state.
    pub(super) fn sample(
        &self,
        random: &mut fastrand::Rng,
        wants_choices: bool,
        costs: Option<&[i64]>,
        meter: &mut Meter,
    ) -> Try<Sample> {
        let pieces = &self.group.pieces;
        let chain = self.group.chain_for(&pieces.fits(&self.tokens.start()), meter)?;
        let (element, frame) = (chain.random_element(random), random.usize(..self.frames()));
        let tokens = pieces.tokens_after(&element);
        let mut state = self.tokens.state(tokens.iter().copied());
        if let Some(board) = &self.board {
            state = board.moved_to(frame, &state);
        }
        let mut choices = Vec::new();
        if wants_choices {
            let mut goal = TokenSet::with_capacity(self.tokens.list.len());
            goal.extend(tokens);
            let solvable = Solvable { target: Target { fits: pieces.fits(&goal), element }, frame };
            choices = self.solve(&solvable, costs, 1, meter)?.1;
        }
        Ok(Sample { state, choices })
    }

    /// The first goal that can be reached, or the proof that none can.
    pub fn judge(&self, meter: &mut Meter) -> Try<Result<Solvable, Refutation>> {
        let (goals, mut obstructions) = (self.goals.as_ref().map_err(|&obstacle| obstacle)?, Vec::new());
        for (frame, goal) in goals {
            match self.group.judge(&self.tokens, goal, meter)? {
                Ok(target) => return Ok(Ok(Solvable { target, frame: *frame })),
                Err(obstruction) => obstructions.push(obstruction),
            }
        }
        let lacks_places = |obstruction: &Obstruction| matches!(obstruction, Obstruction::NoPlace { .. });
        let obstruction = obstructions.into_iter().min_by_key(lacks_places).ok_or(Obstacle::Goal)?;
        Ok(Err(Refutation { obstruction, ways: goals.len(), has_hole: self.is_sliding() }))
    }

    /// The choices of a solution, and a measure of their cost. A greater `width` takes longer, and finds cheaper ones.
    pub fn solve(
        &self,
        solvable: &Solvable,
        costs: Option<&[i64]>,
        width: usize,
        meter: &mut Meter,
    ) -> Try<(Cost, Vec<u32>)> {
        let Some(board) = &self.board else {
            let cost = |index: usize| costs.map_or(1, |costs| costs[index].min(MAX_MOVE_COST) as Cost);
            let (cost, generators) =
                self.spell(solvable, (0..self.tokens.images.len()).map(cost).collect(), width, meter)?;
            return Ok((cost, generators.into_iter().map(|generator| generator as u32).collect()));
        };
        let route = &board.routes[solvable.frame];
        let cell_of = |token: usize| self.tokens.sites[self.tokens.list[token].site][0];
        let after = self.group.pieces.tokens_after(&solvable.target.element);
        let journeys = after
            .into_iter()
            .enumerate()
            .map(|(site, token)| (cell_of(site), board.carry(route, cell_of(token))));
        let peeled = peeling::solve(
            board,
            &journeys.collect_vec(),
            solvable.frame,
            &mut Meter::new(meter.limits, PEELING_WORK),
        );
        let choices = match settled(peeled)? {
            Ok(choices) => choices,
            Err(_) => {
                let (_, loops) = self.spell(
                    solvable,
                    board.loops.iter().map(|choices| choices.len() as Cost).collect(),
                    1,
                    meter,
                )?;
                board.reduced(loops.into_iter().flat_map(|index| &board.loops[index]).chain(route).copied())
            }
        };
        Ok((choices.len() as Cost, choices))
    }

    fn spell(
        &self,
        solvable: &Solvable,
        costs: Vec<Cost>,
        width: usize,
        meter: &mut Meter,
    ) -> Try<(Cost, Vec<usize>)> {
        once(&self.speller, || Speller::new(&self.group.pieces, &costs, meter))?.spell(
            &solvable.target,
            width,
            meter,
        )
    }
}
