//! What `play` shows: the state, how things stand, and the moves to choose from.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::legend::legend;
use super::picture::{GAP, Picture, TERMINAL, indented};
use super::stop;
use super::text::{STRONG, measure};
use crate::analyze::play::{BestComparison, Loss, PlayStatus, PlayerHint};
use crate::base::diagnostic::{counted, grouped, one_line, printable, shorten};
use crate::base::limits::Run;
use crate::lang::instance::{Instance, Step, Walk};
use crate::lang::typing::ARROWS;

/// The most moves that are listed.
const LISTED: usize = 100;

/// Each of `keys` has the name of its move. Where they are `live`, they need no Enter.
pub fn welcome(instance: &Instance, keys: &[(&str, &str)], are_live: bool) -> Run<String> {
    let rules = &instance.case.rules;
    let mut lines = rules.about.iter().map(|about| printable(about.trim()).into_owned()).collect_vec();
    lines.extend(rules.given_goal().map(|goal| format!("Here the goal is another: {}", one_line(goal))));
    let signs = legend(instance)?
        .into_iter()
        .filter(|entry| entry.places.is_empty() && entry.signs != [" "] && rules.draw.is_some());
    let signs = signs
        .filter_map(|entry| {
            Some(format!("{} {}", entry.signs.join(if rules.draws_words { " " } else { "" }), entry.name?))
        })
        .collect_vec();
    lines.extend(fold(signs));
    lines.push("Type a move's name or number, or undo, restart, hint, help or quit.".into());
    let (arrows, characters): (Vec<_>, Vec<_>) = keys.iter().partition(|(key, _)| ARROWS.contains(key));
    if !arrows.is_empty() && are_live {
        lines.push("The arrow keys make moves too.".into());
    }
    if !characters.is_empty() {
        let keys = characters.iter().take(LISTED).map(|(key, name): &(&str, &str)| format!("[{key}] {name}"));
        lines.extend(fold(["Keys:".into()].into_iter().chain(keys)));
        lines.extend(
            are_live.then(|| "These act at once, so begin a command with a colon, as in `:undo`.".into()),
        );
    }
    let title = rules.title.iter().map(|title| format!("{STRONG}{}{STRONG:#}\n", one_line(title)));
    Ok(title.chain(lines.into_iter().map(|line| line + "\n")).collect())
}

/// The heading of a level, which counts from 0, if there are several.
pub fn level(level: usize, count: usize) -> String {
    if count > 1 { format!("\n{STRONG}Level {} of {count}{STRONG:#}\n", level + 1) } else { String::new() }
}

pub fn starts(instance: &Instance) -> String {
    match instance.starts.len() / instance.width() {
        1 => String::new(),
        starts => {
            format!("There are {} start states; `restart 2` begins from the second.\n", grouped(starts))
        }
    }
}

/// The state at the end of the moves made so far.
pub fn position(instance: &Instance, walk: &Walk) -> Run<String> {
    let heading = match walk.steps.last() {
        Some(step) => format!("{}. {}", walk.steps.len(), name(instance, step)),
        None => "start".into(),
    };
    drawn_position(instance, walk, &heading)
}

/// The state at the end of a walk, under a heading, with the cells that the last move changed highlighted.
pub(super) fn drawn_position(instance: &Instance, walk: &Walk, heading: &str) -> Run<String> {
    let before = walk.states().nth_back(1).map(|state| Picture::of(instance, state)).transpose()?;
    let mut lines = vec![format!("\n{STRONG}{heading}{STRONG:#}")];
    let picture = Picture::of(instance, walk.end())?.lines(before.as_ref());
    lines.extend(picture.into_iter().map(indented));
    Ok(lines.join("\n") + "\n")
}

/// A line on how the game stands after `walk`, unless it is still open.
pub fn standing(instance: &Instance, walk: &Walk, standing: &PlayStatus) -> Run<String> {
    Ok(match standing {
        PlayStatus::Solved(rival) => {
            let comparison = match rival {
                Some(BestComparison { is_matched: true, .. }) => " That is a best solution.".into(),
                Some(BestComparison { best, .. }) => {
                    format!(" A best solution has {}.", measure(instance, best)?)
                }
                None => String::new(),
            };
            format!("{STRONG}Solved in {}.{STRONG:#}{comparison}\n", measure(instance, walk)?)
        }
        PlayStatus::Lost(cause) => format!("{STRONG}{}{STRONG:#}\n", loss(*cause)),
        PlayStatus::Open => String::new(),
    })
}

/// `steps` are the moves available.
pub fn hint(hint: PlayerHint, steps: &[Step]) -> String {
    match hint {
        PlayerHint::Plan([]) => "You are at a goal, and no further move is better.".into(),
        PlayerHint::Plan(plan @ [.., next]) => {
            let is_next = |step: &Step| step.state == next.state && step.name == next.name;
            let number = steps.iter().position(is_next).map_or(0, |place| place + 1);
            let (name, left) = (one_line(&next.name), counted(plan.len(), "move"));
            format!("Try {name} (#{number}). A best way from here has {left}.")
        }
        PlayerHint::Stopped(stop) => format!("No hint: the search {}.", stop::describe(stop)),
        PlayerHint::Lost(cause) => loss(cause).into(),
    }
}

fn loss(loss: Loss) -> &'static str {
    match loss {
        Loss::FromTheStart => "The goal cannot be reached from this start.",
        Loss::ByAMove => "The goal can no longer be reached; undo or restart.",
    }
}

fn name(instance: &Instance, step: &Step) -> String {
    let cost = if instance.case.rules.has_costs() {
        format!(" ({} {})", instance.case.rules.cost_word(), step.cost)
    } else {
        String::new()
    };
    format!("{}{cost}", one_line(&shorten(&step.name, 200)))
}

/// The moves to choose from.
pub fn menu(instance: &Instance, steps: &[Step]) -> String {
    numbered_menu(steps.iter().map(|step| name(instance, step)))
}

pub(super) fn numbered_menu(names: impl ExactSizeIterator<Item = String>) -> String {
    let rest = (names.len() > LISTED).then(|| format!("and {} more", grouped(names.len() - LISTED)));
    let entries = names.zip(1..).map(|(name, number)| format!("#{number} {name}"));
    let lines = fold(entries.take(LISTED).chain(rest));
    if lines.is_empty() { "No move is available.\n".into() } else { lines.join("\n") + "\n" }
}

/// As many entries on each line as fit, made safe to show.
fn fold(entries: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for entry in entries {
        let entry = one_line(&entry).into_owned();
        match lines.last_mut().filter(|line| line.width() + GAP + entry.width() <= TERMINAL) {
            Some(line) => *line += &format!("{:GAP$}{entry}", ""),
            None => lines.push(entry),
        }
    }
    lines
}
