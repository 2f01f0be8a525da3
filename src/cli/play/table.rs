//! One level in a terminal: what each command, name and key does to the game.

use itertools::Itertools;

use super::keyboard::{Typed, keys_in};
use crate::api::host::{Game, Solver, Standing};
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

pub enum Reply {
    Stay(String),
    /// With the level to go on to, unless the game is over.
    Leave(String, Option<usize>),
}

/// The moves that something stands for, or why it stands for none.
type Choice = Result<Vec<Step>, String>;

pub struct Table {
    game: Game,
    directions: Directions,
    /// The moves that were last listed, and all that were tried there.
    steps: Vec<Step>,
    tried: Vec<Tried>,
    /// From 0.
    level: usize,
    levels: usize,
}

impl Table {
    /// A rule that fails here will fail again, and be reported, when the start is shown.
    pub fn new(solver: &Solver, limits: &Limits, level: usize, levels: usize) -> Self {
        let directions = solver.directions().unwrap_or_default();
        let tried = solver.tried(solver.start(0), &directions).unwrap_or_default();
        Self { game: Game::new(solver, limits), directions, steps: Vec::new(), tried, level, levels }
    }

    /// The keys of the moves that were last tried, each with a name.
    pub fn named_keys(&self) -> Vec<(&str, &str)> {
        let keys = self.tried.iter().filter_map(|tried| Some((tried.key.as_deref()?, tried.name.as_str())));
        keys.unique_by(|(key, _)| *key).collect()
    }

    pub fn keys(&self) -> Vec<String> {
        self.named_keys().into_iter().map(|(key, _)| key.into()).collect()
    }

    pub fn obey(&mut self, solver: &Solver, typed: &Typed) -> Run<Reply> {
        let line = match typed {
            Typed::Line(line) => line.trim(),
            Typed::Key(key) => {
                let choice = self.press(solver, [key.as_str()])?;
                return self.make(solver, choice.unwrap_or(Ok(Vec::new())));
            }
        };
        let command =
            if self.is_name(line) { String::new() } else { line.trim_start_matches(':').to_lowercase() };
        let remark = match command.split_whitespace().collect_vec()[..] {
            ["quit" | "exit"] => return Ok(Reply::Leave(String::new(), None)),
            ["help" | "?"] => return Ok(Reply::Stay(format!("{HELP}\n"))),
            ["hint"] => Some(self.hint(solver)?),
            ["undo"] => self.game.undo().is_none().then(|| "There is no move to undo.".into()),
            ["restart"] => {
                self.game.restart(self.game.walk.start.clone());
                None
            }
            ["restart", number] => {
                let starts = solver.starts.chunks(solver.width());
                let count = counted(starts.len(), "start state");
                let start = numbered(starts, number).map(|start| self.game.restart(start.to_vec()));
                start.is_none().then(|| format!("There is no such start: the puzzle has {count}."))
            }
            ["next"] if self.levels > 1 => return Ok(self.go_to(self.next_level())),
            ["level", number] if self.levels > 1 => return Ok(self.go_to(numbered(0..self.levels, number))),
            _ if line.is_empty() => None,
            _ => return self.choose(solver, line).and_then(|choice| self.make(solver, choice)),
        };
        remark.map_or_else(|| self.show(solver), |remark| Ok(say(&remark)))
    }

    /// Whether a line is the name of a move here, as the file spells it or as it is shown.
    fn is_name(&self, line: &str) -> bool {
        self.tried.iter().any(|tried| tried.name == line || one_line(&tried.name) == line)
    }

    fn next_level(&self) -> Option<usize> {
        Some(self.level + 1).filter(|next| *next < self.levels)
    }

    fn go_to(&self, level: Option<usize>) -> Reply {
        match level {
            Some(_) => Reply::Leave(String::new(), level),
            None => say(&format!("There is no such level: the input has {}.", self.levels)),
        }
    }

    fn make(&mut self, solver: &Solver, choice: Choice) -> Run<Reply> {
        match choice {
            Ok(steps) => steps.into_iter().for_each(|step| self.game.make(step)),
            Err(problem) => return Ok(say(&problem)),
        }
        self.show(solver)
    }

    /// A name counts before a key, and a key before a number.
    fn choose(&self, solver: &Solver, line: &str) -> Run<Choice> {
        if self.is_name(line) {
            return self.game.read(solver, line);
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
        Ok(match self.game.read(solver, line)? {
            Ok(steps) => Ok(steps),
            Err(problem) => self.press(solver, keys_in(line))?.unwrap_or(Err(problem)),
        })
    }

    /// What keys stand for, one after another, unless one of them is no key of a move.
    fn press<'k>(&self, solver: &Solver, keys: impl IntoIterator<Item = &'k str>) -> Run<Option<Choice>> {
        let mut steps: Vec<Step> = Vec::new();
        for key in keys {
            let state = steps.last().map_or(self.game.walk.end(), |step| &step.state);
            let mut moves = solver.tried(state, &self.directions)?;
            moves.retain(|tried| tried.key.as_deref() == Some(key));
            let places = moves.iter().filter_map(|tried| tried.outcome.as_ref().ok()).collect_vec();
            let number = self.game.walk.steps.len() + steps.len() + 1;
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
        Ok(turn::hint(self.game.hint(solver)?, &self.steps))
    }

    fn show(&mut self, solver: &Solver) -> Run<Reply> {
        self.describe(solver).map_err(|halt| self.game.walk.blame(halt))
    }

    fn describe(&mut self, solver: &Solver) -> Run<Reply> {
        // If the moves fail here, those of the last state must not be left to choose from.
        (self.steps, self.tried) = Default::default();
        self.steps = solver.steps_from(self.game.walk.end())?;
        self.tried = solver.tried(self.game.walk.end(), &self.directions)?;
        self.game.glance(solver)?;
        let (walk, standing) = (&self.game.walk, self.game.standing(solver)?);
        let text = turn::position(solver, walk)? + &turn::standing(solver, walk, &standing)?;
        // Where moves earn, a player at a goal may want to go on.
        let is_over = match &standing {
            Standing::Solved(rival) if solver.case.rules.objective == Objective::MaxSum => {
                rival.as_ref().is_some_and(|rival| rival.is_matched)
            }
            other => matches!(other, Standing::Solved(_)),
        };
        Ok(match self.next_level() {
            Some(next) if is_over => Reply::Leave(text, Some(next)),
            _ => Reply::Stay(text + &turn::menu(solver, &self.steps)),
        })
    }
}

fn say(remark: &str) -> Reply {
    Reply::Stay(one_line(remark).into_owned() + "\n")
}

/// The item with this number, from 1.
fn numbered<T>(mut items: impl Iterator<Item = T>, number: &str) -> Option<T> {
    items.nth(number.parse::<usize>().ok()?.checked_sub(1)?)
}
