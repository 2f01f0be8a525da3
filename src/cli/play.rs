//! `puzzlerun play`

use std::io::{BufRead, IsTerminal, Read};
use std::sync::atomic::Ordering::Relaxed;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::cases::report;
use super::options::{Job, Needs, Target};
use super::{Outcome, Status, console, scenes};
use crate::analyze::budget::Budget;
use crate::analyze::game::Game;
use crate::diagnostic::{Diagnostic, counted, printable};
use crate::engine::Space;
use crate::input::{MAX_INPUT_BYTES, Reader};
use crate::instance::Step;
use crate::limits::{Limit, Limits, Run, wait_for};
use crate::render::turn;
use crate::solve::Solver;

const PROMPT: &str = "> ";
/// For listing and drawing, afresh at each turn, so that the time the player takes does not count.
const TURN: Budget = Budget::new(u64::MAX, 60);
const HELP: &str = "\
NAME       make that move; several may share a line
2, #2      make the move with that number; only `#2` will do where a move is called `2`
undo       take back the last move
restart    begin again; `restart 2` begins from the second start state
hint       name the next move of a best way from here
quit       stop playing
Where a move has the name of a command, write the command as `:undo`.";

/// Play a puzzle in the terminal
#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.hide(true)), after_help = "Examples:
  puzzlerun play river
  puzzlerun play pots --input \"3 5 4\"
  echo hint | puzzlerun play tiles

Type `help` in the game for its commands. `--timeout` and `--max-states` apply to each hint.")]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Outcome {
    let job = scenes::open(&args.target, Needs { takes_stdin: true, ..Needs::default() })?;
    Ok(play(&job).unwrap_or_else(|halt| report(halt, &job.rules, None)))
}

fn play(job: &Job) -> Run<Status> {
    let mut cases = Reader::new(&job.rules, &job.given, &job.settings.limits);
    let case = cases.next().ok_or_else(|| Diagnostic::new("the input has no case to play"))??;
    if cases.next().transpose()?.is_some() {
        console::note("the input has several cases; this is the first");
    }
    let space = job.space(&case)?;
    space.notes.iter().for_each(|note| console::note(note));
    if space.starts.is_empty() {
        console::print("There is no start state, so there is nothing to play.\n");
        return Ok(Status::Answered);
    }

    console::print(&turn::welcome(&space));
    let (mut table, mut editor) = (Table { game: Game::new(&space), steps: Vec::new() }, editor());
    let (mut status, mut line) = (Status::Answered, String::from(":restart"));
    loop {
        match TURN.spend(&space, &space.starts, |space| table.obey(space, line.trim())) {
            Ok(Some(reply)) => console::print(&reply),
            Ok(None) => return Ok(status),
            Err(halt) if halt.is(Limit::Interrupt) => return Ok(Status::Interrupted),
            // An author who has found a faulty rule will want to undo and look again.
            Err(halt) => status = report(halt, &job.rules, None).record(),
        }
        let read = match &mut editor {
            Some(editor) => editor.readline(PROMPT),
            None => read_piped(space.limits()),
        };
        line = match read {
            Ok(line) => line,
            Err(ReadlineError::Eof) => return Ok(status),
            Err(ReadlineError::Interrupted) => return Ok(Status::Interrupted),
            Err(error) => return Err(Diagnostic::new(format!("cannot read the moves: {error}")).into()),
        };
    }
}

fn editor() -> Option<DefaultEditor> {
    let config = rustyline::Config::builder().auto_add_history(true).build();
    let is_interactive = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    is_interactive.then(|| DefaultEditor::with_config(config).ok()).flatten()
}

/// Echoes the line, so that the output reads as the game would on a terminal.
fn read_piped(limits: &Limits) -> Result<String, ReadlineError> {
    let read = || {
        let mut line = String::new();
        std::io::stdin().lock().take(MAX_INPUT_BYTES as u64).read_line(&mut line).map(|_| line)
    };
    // The player may take any time, so only Ctrl-C ends the wait.
    let poll = || if limits.interrupted.load(Relaxed) { Err(ReadlineError::Interrupted) } else { Ok(()) };
    let line = wait_for(read, poll)??;
    if line.is_empty() {
        return Err(ReadlineError::Eof);
    }
    let line = line.trim_start_matches('\u{feff}').trim_end();
    console::print(&format!("{}\n", format!("{PROMPT}{}", printable(line)).trim_end()));
    Ok(line.into())
}

struct Table {
    game: Game,
    /// The moves that were last listed.
    steps: Vec<Step>,
}

impl Table {
    /// The reply to a line, or `None` if it ends the game.
    fn obey(&mut self, space: &Space, line: &str) -> Run<Option<String>> {
        let is_move = self.steps.iter().any(|step| step.name == line);
        let command = if is_move { String::new() } else { line.trim_start_matches(':').to_lowercase() };
        let remark = match command.split_whitespace().collect::<Vec<_>>()[..] {
            ["quit" | "exit"] => return Ok(None),
            ["help" | "?"] => Some(HELP.into()),
            ["hint"] => Some(self.hint(space)?),
            ["undo"] => self.game.undo().is_none().then(|| "There is no move to undo.".into()),
            ["restart"] => {
                self.game.restart(self.game.walk.start.clone());
                None
            }
            ["restart", number] => {
                let starts = space.starts.chunks(space.width());
                let count = counted(starts.len(), "start state");
                let start = numbered(starts, number).map(|start| self.game.restart(start.to_vec()));
                start.is_none().then(|| format!("There is no such start: the puzzle has {count}."))
            }
            _ if line.is_empty() => None,
            _ => match self.choose(space, line)? {
                Ok(steps) => {
                    steps.into_iter().for_each(|step| self.game.make(step));
                    None
                }
                Err(problem) => Some(problem),
            },
        };
        match remark {
            Some(remark) => Ok(Some(printable(&remark).into_owned() + "\n")),
            None => self.show(space).map(Some).map_err(|halt| self.game.walk.blame(halt)),
        }
    }

    /// The moves that a line stands for, or why it stands for none. A name counts before a number.
    fn choose(&self, space: &Space, line: &str) -> Run<Result<Vec<Step>, String>> {
        let number = line.strip_prefix('#').unwrap_or(line);
        let is_name = || {
            let refused = space.refusals(self.game.walk.end())?;
            Run::Ok(
                self.steps.iter().any(|step| step.name == line)
                    || refused.iter().any(|(name, _)| name == line),
            )
        };
        if number.parse::<usize>().is_err() || is_name()? {
            return self.game.read(space, line);
        }
        let missing =
            || format!("There is no move #{number}, with {} available.", counted(self.steps.len(), "move"));
        Ok(numbered(self.steps.iter(), number).map(|step| vec![step.clone()]).ok_or_else(missing))
    }

    fn hint(&mut self, space: &Space) -> Run<String> {
        if let Err(no_goal) = Solver::new(space).require_goal() {
            return Ok(format!("No hint: {}.", no_goal.message()));
        }
        Ok(turn::hint(self.game.hint(space)?, &self.steps))
    }

    fn show(&mut self, space: &Space) -> Run<String> {
        // If the moves fail here, those of the last state must not be left to choose from.
        self.steps.clear();
        self.steps = space.steps_from(self.game.walk.end())?;
        self.game.glance(space)?;
        let position = turn::position(space, &self.game.walk)?;
        let standing = turn::standing(space, &self.game.walk, &self.game.standing(space)?)?;
        Ok(position + &standing + &turn::menu(space, &self.steps))
    }
}

/// The item with this number, from 1.
fn numbered<T>(mut items: impl Iterator<Item = T>, number: &str) -> Option<T> {
    items.nth(number.parse::<usize>().ok()?.checked_sub(1)?)
}
