//! Plays one level of a game, or of a puzzle with chance, in a terminal: interprets what the player types, and lets the
//! machine reply.

use itertools::Itertools;

use super::controller::{Controller, Place, Response, numbered, say};
use super::keyboard::{PlayerInput, keys_in};
use super::terminal::TURN_LIMITS;
use crate::api::host::{Match, Solver};
use crate::base::diagnostic::{counted, one_line};
use crate::base::limits::Run;
use crate::cli::console;
use crate::lang::instance::{Choice, Directions, Tried};
use crate::render::match_turn;

const HELP: &str = "\
NAME       make that move
KEY        make the move that has that key
2, #2      make the move with that number; only `#2` will do where a move is called `2`
undo       take back your last move, and any reply
restart    begin again, with the same dice
hint       name a best move, and the value of the position
next       go on to the next level; `level 3` goes to the third
quit       stop playing
Where a move has the name of a command, write the command as `:undo`.";

/// The most moves that the machine makes in a row. Its best play may be to keep the turn for ever.
const LONGEST_TURN: usize = 1000;

pub struct MatchController {
    played: Match,
    directions: Directions,
    /// The player's moves, as last listed in the menu.
    choices: Vec<Choice>,
    /// Every move and outcome that was tried in the position last shown, whether or not it is available.
    tried: Vec<Tried>,
    place: Place,
}

impl Controller for MatchController {
    fn tried(&self) -> &[Tried] {
        &self.tried
    }

    fn opening(&self, solver: &Solver) -> String {
        match_turn::opening(solver, &self.played)
    }

    fn handle(&mut self, solver: &Solver, input: &PlayerInput) -> Run<Response> {
        let line = match input {
            PlayerInput::Line(line) => line.trim(),
            PlayerInput::Key(key) => return self.make(solver, key, self.with_key(key)),
        };
        let command =
            if self.is_name(line) { String::new() } else { line.trim_start_matches(':').to_lowercase() };
        match command.split_whitespace().collect_vec()[..] {
            ["quit" | "exit"] => return Ok(Response::Leave(String::new(), None)),
            ["help" | "?"] => return Ok(Response::Stay(format!("{HELP}\n"))),
            ["hint"] if self.choices.is_empty() => return Ok(say("No hint: you have no move.")),
            ["hint"] => {
                let advice = self.played.advice(solver)?;
                return Ok(say(&match_turn::hint(self.played.contest, advice, &self.choices)));
            }
            ["undo"] => {
                if !self.played.undo() {
                    return Ok(say("There is no move to undo."));
                }
            }
            ["restart"] => self.played.restart(),
            ["next"] if self.place.levels > 1 => return Ok(self.place.go_to(self.place.next())),
            ["level", number] if self.place.levels > 1 => {
                return Ok(self.place.go_to(numbered(0..self.place.levels, number)));
            }
            _ if line.is_empty() => {}
            _ => return self.make(solver, line, self.meant_by(line)),
        }
        self.go_on(solver)
    }
}

impl MatchController {
    /// Errors are ignored here: a rule that fails now will fail again, and be reported, when the start is shown.
    pub fn new(solver: &Solver, played: Match, place: Place) -> Self {
        let directions = solver.directions().unwrap_or_default();
        let tried = solver.tried_choices(solver.start(0), &directions).unwrap_or_default();
        Self { played, directions, choices: Vec::new(), tried, place }
    }

    /// Whether `line` is the name of a move in the current position, available or not.
    fn is_name(&self, line: &str) -> bool {
        self.tried.iter().any(|tried| is_spelt(&tried.name, line))
    }

    /// The places of the moves that a line may stand for. A name takes precedence over a key, a key over a number in the
    /// menu, and that over a name in another letter case.
    fn meant_by(&self, line: &str) -> Vec<usize> {
        let names = || self.choices.iter().map(|choice| &choice.name);
        if self.is_name(line) {
            return names().positions(|name| is_spelt(name, line)).collect();
        }
        if let Ok(key) = keys_in(line).exactly_one()
            && self.tried.iter().any(|tried| tried.key.as_deref() == Some(key))
        {
            return self.with_key(key);
        }
        match numbered(0..self.choices.len(), line.strip_prefix('#').unwrap_or(line)) {
            Some(place) => vec![place],
            None => names().positions(|name| name.to_lowercase() == line.to_lowercase()).collect(),
        }
    }

    fn with_key(&self, key: &str) -> Vec<usize> {
        let keyed =
            self.tried.iter().filter(|tried| tried.outcome.is_ok() && tried.key.as_deref() == Some(key));
        let names = keyed.map(|tried| &tried.name).collect_vec();
        self.choices.iter().positions(|choice| names.contains(&&choice.name)).collect()
    }

    /// Makes the move that was `typed`, if that stands for exactly one of the choices.
    fn make(&mut self, solver: &Solver, typed: &str, places: Vec<usize>) -> Run<Response> {
        let [place] = places[..] else { return Ok(say(&self.problem(typed, places.len()))) };
        if let Some(stop) = self.played.make(solver, &self.choices, place)? {
            console::print(&match_turn::guess(self.played.contest, stop));
        }
        self.go_on(solver)
    }

    fn problem(&self, typed: &str, readings: usize) -> String {
        let key = keys_in(typed).exactly_one().ok();
        let is_meant =
            |tried: &&Tried| is_spelt(&tried.name, typed) || key.is_some() && tried.key.as_deref() == key;
        match self.tried.iter().filter(is_meant).find_map(|tried| tried.outcome.as_ref().err()) {
            _ if self.choices.is_empty() => "You have no move; undo or restart.".into(),
            _ if readings > 1 => "That stands for several moves, so give a number.".into(),
            Some(cause) => format!("The move {typed} is illegal: {cause}."),
            None => {
                format!("There is no move `{typed}`, with {} available.", counted(self.choices.len(), "move"))
            }
        }
    }

    /// Shows the position, and then each of the machine's moves, until the player is to move or play is over.
    fn go_on(&mut self, solver: &Solver) -> Run<Response> {
        // Clear the lists first, so that if a rule fails here, the previous position's moves cannot be chosen.
        (self.choices, self.tried) = Default::default();
        for _ in 0..=LONGEST_TURN {
            let shown = solver.with_side_limits(TURN_LIMITS, |solver| self.show_or_reply(solver));
            if let Some(response) = shown.map_err(|halt| self.played.walk.blame(halt))? {
                return Ok(response);
            }
        }
        Ok(say("The machine keeps the turn, and endless play is a draw. Press Enter to let it go on."))
    }

    /// Prints the position. Returns `None` if the machine was to move, and has moved.
    fn show_or_reply(&mut self, solver: &Solver) -> Run<Option<Response>> {
        console::print(&match_turn::position(solver, &self.played)?);
        let choices = solver.choices(self.played.walk.end())?;
        if choices.is_empty() {
            let result = match_turn::result(solver, &self.played)?;
            return Ok(Some(match self.place.next() {
                Some(next) => Response::Leave(result, Some(next)),
                None => Response::Stay(result),
            }));
        }
        if self.played.mover() == self.played.side {
            self.tried = solver.tried_choices(self.played.walk.end(), &self.directions)?;
            self.choices = choices;
            return Ok(Some(Response::Stay(match_turn::menu(&self.choices))));
        }
        if let Some(stop) = self.played.reply(solver, &choices)? {
            console::print(&match_turn::guess(self.played.contest, stop));
        }
        Ok(None)
    }
}

/// Whether `line` is a name as the file spells it, or as it is displayed.
fn is_spelt(name: &str, line: &str) -> bool {
    name == line || one_line(name) == line
}
