//! The moves of a state as a player meets them: available or refused, and with the key that makes each. That is a
//! move's own `key`, or else the direction that its name ends with.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Instance;
use crate::base::limits::{Run, unless_failed};
use crate::lang::eval::Machine;
use crate::lang::typing::rules::Move;
use crate::lang::typing::{ARROWS, key_named};

/// Each in the order of [`ARROWS`].
const WORDS: [[&str; 4]; 2] = [ARROWS, ["north", "south", "west", "east"]];
/// These may as well be the faces of a cube, so they count only where every move is one of them.
const LETTERS: [[&str; 4]; 2] = [["u", "d", "l", "r"], ["n", "s", "w", "e"]];

/// The arrow for each last word of a name, in lower case.
pub type Directions = BTreeMap<&'static str, &'static str>;

/// A move that is tried in a state.
pub struct Tried {
    /// Which `[[move]]` it comes from.
    rule: usize,
    pub name: String,
    pub key: Option<String>,
    /// Its place among the available moves, or else why it is refused.
    pub outcome: Result<usize, String>,
}

impl Instance<'_> {
    /// The directions that moves are named for. There are none if a direction does not tell the moves of the first start
    /// apart, as where each of several blocks can go `left`.
    pub fn directions(&self) -> Run<Directions> {
        let Some(start) = self.starts.chunks(self.width()).next() else { return Ok(Directions::new()) };
        let moves = self.tried(start, &Directions::new())?;
        let are_all = |letters: &[&str; 4]| {
            !moves.is_empty()
                && moves.iter().all(|tried| letters.contains(&tried.name.to_lowercase().as_str()))
        };
        let spellings = WORDS.into_iter().chain(LETTERS.into_iter().filter(are_all));
        let directions: Directions = spellings.flat_map(|words| words.into_iter().zip(ARROWS)).collect();

        let pointing = moves.iter().filter_map(|tried| Some((arrow(&tried.name, &directions)?, tried)));
        let (available, all) = (pointing.clone().filter(|(_, tried)| tried.outcome.is_ok()), pointing);
        let are_apart = available.map(|(arrow, _)| arrow).all_unique()
            && all.map(|(arrow, tried)| (arrow, tried.rule)).all_unique();
        Ok(if are_apart { directions } else { Directions::new() })
    }

    /// Every move that a search would try in a state, but for a refused one whose name cannot be told.
    pub fn tried(&self, state: &[u64], directions: &Directions) -> Run<Vec<Tried>> {
        self.try_moves(state, directions, false)
    }

    /// The same for a player who does not choose the outcomes of `chance`: each outcome has only the name of its move.
    pub fn tried_choices(&self, state: &[u64], directions: &Directions) -> Run<Vec<Tried>> {
        let mut moves = self.tried(state, directions)?;
        for tried in &mut moves {
            let rule = &self.case.rules.moves[tried.rule];
            if rule.chance.as_ref().is_some_and(|chance| chance.name_pieces < rule.name.len()) {
                tried.name.truncate(tried.name.rfind(": ").unwrap_or(tried.name.len()));
                if rule.key.is_none() {
                    tried.key = arrow(&tried.name, directions).map(str::to_owned);
                }
            }
        }
        Ok(moves)
    }

    /// The moves that are not available in a state, by the names that they would have had, and why not. Among them are
    /// those that a loop over a table passes over, unless its condition fails on one, which is no fault of the file.
    pub fn refusals(&self, state: &[u64]) -> Run<Vec<(String, String)>> {
        let moves = match unless_failed(self.try_moves(state, &Directions::new(), true))? {
            Some(all) => all,
            None => self.tried(state, &Directions::new())?,
        };
        Ok(moves.into_iter().filter_map(|tried| Some((tried.name, tried.outcome.err()?))).collect())
    }

    fn try_moves(&self, state: &[u64], directions: &Directions, tries_all: bool) -> Run<Vec<Tried>> {
        let (mut moves, mut available, mut machine) = (Vec::new(), 0, self.machine_at(state));
        machine.tries_all = tries_all;
        let result = machine.each_move(&mut |machine, attempt| {
            let (name, outcome) = match &attempt.outcome {
                Ok(_) => {
                    available += 1;
                    (Some(machine.name(attempt.rule)?), Ok(available - 1))
                }
                Err(refusal) => {
                    let cause = machine.cause(attempt.rule, refusal)?;
                    (machine.name_of_refused(attempt.rule)?, Err(cause))
                }
            };
            let Some(name) = name else { return Ok(()) };
            let key = match own_key(machine, attempt.rule) {
                _ if attempt.rule.key.is_none() => arrow(&name, directions).map(str::to_owned),
                Err(_) if outcome.is_err() => None,
                key => key?,
            };
            let rule = self.case.rules.moves.element_offset(attempt.rule).unwrap_or(0);
            moves.push(Tried { rule, name, key, outcome });
            Ok(())
        });
        result.map_err(|halt| halt.explain(|error| self.in_state(error, state)))?;
        Ok(moves)
    }
}

fn own_key(machine: &mut Machine, rule: &Move) -> Run<Option<String>> {
    let Some((pieces, span)) = &rule.key else { return Ok(None) };
    Ok(key_named(&machine.pieces(pieces)?, *span)?)
}

fn arrow(name: &str, directions: &Directions) -> Option<&'static str> {
    directions.get(name.to_lowercase().rsplit(' ').next()?).copied()
}
