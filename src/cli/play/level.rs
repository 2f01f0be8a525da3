//! Plays one level in a terminal: interprets each command, move name and key that the player types.

use itertools::Itertools;

use super::controller::{Controller, Place, Response, numbered, say};
use super::keyboard::{PlayerInput, keys_in};
use crate::api::host::{PlayStatus, Playthrough, Solver};
use crate::base::diagnostic::{counted, one_line};
use crate::base::limits::{Limits, Run};
use crate::lang::instance::{Directions, Step, Tried};
use crate::lang::typing::rules::Objective;
use crate::render::turn;

const HELP: &str = "\
NAME       make that move; several may share a line
KEY        make the move that has that key
2, #2      make the move with that number; only `#2` will do where a move is called `2`
undo       take back the last move
restart    begin again; `restart 2` begins from the second start state
hint       name the next move of a best way from here
next       go on to the next level; `level 3` goes to the third
quit       stop playing
Where a move has the name of a command, write the command as `:undo`.";

/// The moves that the player's input stands for, or a message that says what is wrong with the input.
type ChosenMoves = Result<Vec<Step>, String>;

pub struct LevelController {
    playthrough: Playthrough,
    directions: Directions,
    /// The available moves, as last listed in the menu.
    steps: Vec<Step>,
    /// Every move that was tried in the state last shown, whether or not it is available.
    tried: Vec<Tried>,
    place: Place,
}

impl LevelController {
    /// Errors are ignored here: a rule that fails now will fail again, and be reported, when the start state is shown.
    pub fn new(solver: &Solver, limits: &Limits, place: Place) -> Self {
        let directions = solver.directions().unwrap_or_default();
        let tried = solver.tried(solver.start(0), &directions).unwrap_or_default();
        Self { playthrough: Playthrough::new(solver, limits), directions, steps: Vec::new(), tried, place }
    }
}

impl Controller for LevelController {
    fn tried(&self) -> &[Tried] {
        &self.tried
    }

    fn opening(&self, solver: &Solver) -> String {
        turn::starts(solver)
    }

    fn handle(&mut self, solver: &Solver, input: &PlayerInput) -> Run<Response> {
        let line = match input {
            PlayerInput::Line(line) => line.trim(),
            PlayerInput::Key(key) => {
                let choice = self.press(solver, [key.as_str()])?;
                return self.make(solver, choice.unwrap_or(Ok(Vec::new())));
            }
        };
        let command =
            if self.is_name(line) { String::new() } else { line.trim_start_matches(':').to_lowercase() };
        let remark = match command.split_whitespace().collect_vec()[..] {
            ["quit" | "exit"] => return Ok(Response::Leave(String::new(), None)),
            ["help" | "?"] => return Ok(Response::Stay(format!("{HELP}\n"))),
            ["hint"] => Some(self.hint(solver)?),
            ["undo"] => self.playthrough.undo().is_none().then(|| "There is no move to undo.".into()),
            ["restart"] => {
                self.playthrough.restart(self.playthrough.walk.start.clone());
                None
            }
            ["restart", number] => {
                let starts = solver.starts.chunks(solver.width());
                let count = counted(starts.len(), "start state");
                let start = numbered(starts, number).map(|start| self.playthrough.restart(start.to_vec()));
                start.is_none().then(|| format!("There is no such start: the puzzle has {count}."))
            }
            ["next"] if self.place.levels > 1 => return Ok(self.place.go_to(self.place.next())),
            ["level", number] if self.place.levels > 1 => {
                return Ok(self.place.go_to(numbered(0..self.place.levels, number)));
            }
            _ if line.is_empty() => None,
            _ => return self.choose(solver, line).and_then(|choice| self.make(solver, choice)),
        };
        remark.map_or_else(|| self.show(solver), |remark| Ok(say(&remark)))
    }
}

impl LevelController {
    /// Whether `line` is the name of a move in the current state, as the file spells it or as it is displayed.
    fn is_name(&self, line: &str) -> bool {
        self.tried.iter().any(|tried| tried.name == line || one_line(&tried.name) == line)
    }

    fn make(&mut self, solver: &Solver, choice: ChosenMoves) -> Run<Response> {
        match choice {
            Ok(steps) if matches!(&steps[..], [only] if only.state == self.playthrough.walk.end()) => {
                return Ok(say(&format!("{} changes nothing here, so it is not counted.", steps[0].name)));
            }
            Ok(steps) => steps.into_iter().for_each(|step| self.playthrough.make(step)),
            Err(problem) => return Ok(say(&problem)),
        }
        self.show(solver)
    }

    /// Interprets a line as moves. A move's name takes precedence over a key, and a key over a number in the menu.
    fn choose(&self, solver: &Solver, line: &str) -> Run<ChosenMoves> {
        if self.is_name(line) {
            return self.playthrough.read(solver, line);
        }
        if let Ok(key) = keys_in(line).exactly_one()
            && let Some(choice) = self.press(solver, [key])?
        {
            return Ok(choice);
        }
        let number = line.strip_prefix('#').unwrap_or(line);
        if number.parse::<usize>().is_ok() {
            let missing = || {
                format!("There is no move #{number}, with {} available.", counted(self.steps.len(), "move"))
            };
            return Ok(numbered(self.steps.iter(), number)
                .map(|step| vec![step.clone()])
                .ok_or_else(missing));
        }
        Ok(match self.playthrough.read(solver, line)? {
            Ok(steps) => Ok(steps),
            Err(problem) => self.press(solver, keys_in(line))?.unwrap_or(Err(problem)),
        })
    }

    /// The moves that a sequence of keys makes. Returns `None` if one of the keys belongs to no move.
    fn press<'k>(
        &self,
        solver: &Solver,
        keys: impl IntoIterator<Item = &'k str>,
    ) -> Run<Option<ChosenMoves>> {
        let mut steps: Vec<Step> = Vec::new();
        for key in keys {
            let state = steps.last().map_or(self.playthrough.walk.end(), |step| &step.state);
            let mut moves = solver.tried(state, &self.directions)?;
            moves.retain(|tried| tried.key.as_deref() == Some(key));
            let places = moves.iter().filter_map(|tried| tried.outcome.as_ref().ok()).collect_vec();
            let number = self.playthrough.walk.steps.len() + steps.len() + 1;
            let problem = match (&places[..], moves.first()) {
                (&[&place], _) => {
                    steps.push(solver.step(state, place as u32)?);
                    continue;
                }
                (_, None) => return Ok(None),
                ([], Some(Tried { name, outcome: Err(cause), .. })) => {
                    format!("Move {number}, {name}, is illegal: {cause}.")
                }
                _ => "Several moves have that key, so give a name or a number.".into(),
            };
            return Ok(Some(Err(problem)));
        }
        Ok(Some(Ok(steps)))
    }

    fn hint(&mut self, solver: &Solver) -> Run<String> {
        if let Err(no_goal) = solver.require_goal() {
            return Ok(format!("No hint: {}.", no_goal.message()));
        }
        Ok(turn::hint(self.playthrough.hint(solver)?, &self.steps))
    }

    fn show(&mut self, solver: &Solver) -> Run<Response> {
        self.describe(solver).map_err(|halt| self.playthrough.walk.blame(halt))
    }

    fn describe(&mut self, solver: &Solver) -> Run<Response> {
        // Clear the lists first, so that if a rule fails here, the previous state's moves cannot be chosen.
        (self.steps, self.tried) = Default::default();
        self.steps = solver.steps_from(self.playthrough.walk.end())?;
        self.tried = solver.tried(self.playthrough.walk.end(), &self.directions)?;
        self.playthrough.check_if_lost(solver)?;
        let (walk, standing) = (&self.playthrough.walk, self.playthrough.standing(solver)?);
        let text = turn::position(solver, walk)? + &turn::standing(solver, walk, &standing)?;
        // When the objective is to maximize a sum, a player at a goal may want to go on and score more.
        let is_over = match &standing {
            PlayStatus::Solved(comparison) if solver.case.rules.objective == Objective::MaxSum => {
                comparison.as_ref().is_some_and(|comparison| comparison.is_matched)
            }
            other => matches!(other, PlayStatus::Solved(_)),
        };
        Ok(match self.place.next() {
            Some(next) if is_over => Response::Leave(text, Some(next)),
            _ => Response::Stay(text + &turn::menu(solver, &self.steps)),
        })
    }
}
