//! What `play` shows: the state, how things stand, and the moves to choose from.

use unicode_width::UnicodeWidthStr;

use super::picture::Picture;
use super::text::{self, STRONG, measure};
use crate::analyze::game::{Game, Hint};
use crate::diagnostic::{counted, grouped, printable, shorten};
use crate::engine::Space;
use crate::instance::Step;
use crate::limits::Run;
use crate::solve::Solver;

/// The most moves that are listed, and the width that the list is folded to.
const LISTED: usize = 100;
const WIDTH: usize = 80;

pub fn welcome(space: &Space) -> String {
    let (rules, starts) = (&space.case.rules, space.starts.len() / space.width());
    let title = rules.title.iter().map(|title| format!("{STRONG}{}{STRONG:#}\n", printable(title)));
    let mut text: String =
        title.chain(rules.about.iter().map(|about| printable(about.trim()).into_owned() + "\n")).collect();
    text += "Type a move's name or number, or undo, restart, hint, help or quit.\n";
    if starts > 1 {
        text += &format!("There are {} start states; `restart 2` begins from the second.\n", grouped(starts));
    }
    text
}

/// The state at the end of the game so far, where `steps` are available.
pub fn position(space: &Space, game: &Game, steps: &[Step]) -> Run<String> {
    let (walk, solver) = (&game.walk, Solver::new(space));
    let before = walk.states().nth_back(1).map(|state| Picture::of(space, state)).transpose()?;
    let heading = match walk.steps.last() {
        Some(step) => format!("{}. {}", walk.steps.len(), name(space, step)),
        None => "start".into(),
    };
    let mut lines = vec![format!("\n{STRONG}{heading}{STRONG:#}")];
    let picture = Picture::of(space, walk.end())?.lines(before.as_ref());
    lines.extend(picture.iter().map(|line| format!("  {line}").trim_end().to_owned()));
    if space.is_goal(walk.end())? {
        let rival = match game.rival(space)? {
            Some((true, _)) => " That is a best solution.".into(),
            Some((false, best)) => format!(" A best solution has {}.", measure(&solver, &best)?),
            None => String::new(),
        };
        lines.push(format!("{STRONG}Solved in {}.{STRONG:#}{rival}", measure(&solver, walk)?));
    } else if game.lost_after.is_some() {
        lines.push(format!("{STRONG}{}{STRONG:#}", loss(game)));
    }
    lines.extend(menu(space, steps));
    Ok(lines.join("\n") + "\n")
}

/// `steps` are the moves available.
pub fn hint(hint: Hint, steps: &[Step]) -> Option<String> {
    Some(match hint {
        Hint::Plan([]) => "You are at a goal, and no further move is better.".into(),
        Hint::Plan(plan @ [.., next]) => {
            let is_next = |step: &Step| step.state == next.state && step.name == next.name;
            let number = steps.iter().position(is_next).map_or(0, |place| place + 1);
            let (name, left) = (printable(&next.name), counted(plan.len(), "move"));
            format!("Try {name} (#{number}). A best way from here has {left}.")
        }
        Hint::Cut((limit, progress)) => format!("No hint: the search {}.", text::stop(limit, progress)),
        Hint::Lost => return None,
    })
}

pub fn loss(game: &Game) -> &'static str {
    match game.lost_after {
        Some(0) => "The goal cannot be reached from this start.",
        _ => "The goal can no longer be reached; undo or restart.",
    }
}

fn name(space: &Space, step: &Step) -> String {
    let cost = if space.case.rules.has_costs() { format!(" (cost {})", step.cost) } else { String::new() };
    format!("{}{cost}", printable(&shorten(&step.name, 200)))
}

fn menu(space: &Space, steps: &[Step]) -> Vec<String> {
    let entries = steps.iter().zip(1..).map(|(step, number)| format!("#{number} {}", name(space, step)));
    let rest = (steps.len() > LISTED).then(|| format!("and {} more", grouped(steps.len() - LISTED)));
    let mut lines: Vec<String> = Vec::new();
    for entry in entries.take(LISTED).chain(rest) {
        match lines.last_mut().filter(|line| line.width() + 3 + entry.width() <= WIDTH) {
            Some(line) => *line += &format!("   {entry}"),
            None => lines.push(entry),
        }
    }
    if lines.is_empty() { vec!["No move is available.".into()] } else { lines }
}
