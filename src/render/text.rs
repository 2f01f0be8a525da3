//! Solutions, states and sizes as people read them.

use std::borrow::Cow;

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::picture::{self, Picture};
use super::reason;
use super::{chart, stop, valuation};
use crate::analyze::answer::{Answer, Output, Reachable};
use crate::base::diagnostic::{counted, grouped, one_line, printable, shorten};
use crate::base::limits::{Bound, Run, unless_failed};
use crate::base::value::{Ty, Value};
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::{Contest, Objective};
use crate::search::bfs::{Census, Layers};
use crate::solve::{Rating, cost};

pub const STRONG: Style = Style::new().bold();
/// The longest state that is shown beside a move without `--trace`.
const BRIEF: usize = 60;
/// The most cells of a state that is shown so, if it has a picture of several rows.
const BRIEF_CELLS: usize = 8;

/// The most lines of a picture that are shown with an impossible goal.
const MAX_SHOWN_LINES: usize = 64;

/// Takes text as it is made, in whole lines, so that a long one need not be held.
pub type Sink<'a> = &'a mut dyn FnMut(&str) -> Run<()>;

/// All that `write` gives its sink.
pub fn gathered(write: impl FnOnce(Sink) -> Run<()>) -> Run<String> {
    let mut text = String::new();
    write(&mut |lines| {
        text += lines;
        Ok(())
    })?;
    Ok(text)
}

/// What `puzzlerun FILE` prints for a case, with no styles.
pub fn plain_output(instance: &Instance, output: &Output) -> Run<String> {
    Ok(match output {
        Output::States(states) => {
            let gap = if instance.case.number > 1 { "\n" } else { "" };
            gap.to_owned() + &state_lines(instance, states)
        }
        Output::Nothing => String::new(),
        Output::Valuation(found) => {
            anstream::adapter::strip_str(&gathered(|out| valuation::answer(instance, found, out))?)
                .to_string()
        }
        Output::Answer(answer) if let Some(text) = &answer.printed => text.clone(),
        Output::Answer(unworded) => {
            let styled = gathered(|out| answer(instance, unworded, out))?;
            anstream::adapter::strip_str(&styled).to_string()
        }
    })
}

/// The file's template filled in, or else the default.
pub fn answer(instance: &Instance, answer: &Answer, out: Sink) -> Run<()> {
    let why = reason::sentences(instance, answer.why.as_ref());
    match (&answer.printed, &answer.solution) {
        (Some(text), _) => out(&printable(text)).and_then(|()| out(&reasons(&why))),
        (None, Some(walk)) => solution(instance, walk, answer.rating, out),
        (None, None) => {
            let list = answer.reachable.as_ref().map(|states| reachable(instance, states)).transpose()?;
            out(&(impossible(&why)
                + &as_read(instance, &why, answer.goal.as_deref())?
                + &list.unwrap_or_default()))
        }
    }
}

pub fn impossible(why: &[String]) -> String {
    format!("{STRONG}The goal is impossible.{STRONG:#}\n{}", reasons(why))
}

/// The start and the goal, so that a user can see whether the input was read as it was meant. The start is
/// left out if the reason `why` has shown it.
fn as_read(instance: &Instance, why: &[String], goal: Option<&[u64]>) -> Run<String> {
    let opening = match instance.starts.len() / instance.width() {
        0 => return Ok(String::new()),
        1 => "The start is".into(),
        starts => format!("The first of the {} starts is", grouped(starts)),
    };
    let mut text = String::from("\n");
    let start = (!why.iter().any(|line| line == reason::START_HEADING))
        .then(|| (opening.as_str(), instance.start(0)));
    for (opening, state) in start.into_iter().chain(goal.map(|goal| ("The goal is", goal))) {
        let lines = showing(instance, opening, state)?;
        let shown = lines.iter().take(MAX_SHOWN_LINES).map(|line| shorten(line, 1100));
        text.extend(
            shown
                .chain((lines.len() > MAX_SHOWN_LINES).then(|| "  ...".into()))
                .map(|line| format!("{}\n", printable(&line))),
        );
    }
    Ok(if text == "\n" { String::new() } else { text })
}

fn reachable(instance: &Instance, Reachable { count, states }: &Reachable) -> Run<String> {
    let these = if *count == 1 { "state".into() } else { format!("{count} states") };
    let pictures: Option<Vec<_>> = states
        .chunks(instance.width())
        .map(|state| drawn(instance, state).transpose())
        .collect::<Option<Run<_>>>()
        .transpose()?;
    Ok(match pictures {
        Some(pictures) => format!("\nThe {these} that can be reached:\n{}", picture::side_by_side(&pictures)),
        None => {
            let names = instance.case.rules.variables.iter().map(|variable| &variable.name).join(", ");
            format!("\nThe {these} that can be reached ({names}):\n{}", state_lines(instance, states))
        }
    })
}

/// The lines of the picture of a state, if the file has a `draw` that works there.
fn drawn(instance: &Instance, state: &[u64]) -> Run<Option<Vec<String>>> {
    let picture = instance.case.rules.draw.as_ref().map(|_| unless_failed(Picture::of(instance, state)));
    Ok(picture.transpose()?.flatten().map(|picture| picture.lines(None)))
}

/// A sentence that ends with a state: its picture on lines of their own, or else its variables.
pub fn showing(instance: &Instance, opening: &str, state: &[u64]) -> Run<Vec<String>> {
    Ok(match drawn(instance, state)? {
        Some(lines) => {
            [format!("{opening} this:")].into_iter().chain(lines.into_iter().map(picture::indented)).collect()
        }
        None => vec![format!("{opening} {}.", shorten(&instance.describe(state), 1000))],
    })
}

fn solution(instance: &Instance, walk: &Walk, rating: Option<Rating>, out: Sink) -> Run<()> {
    // Where a state is drawn as a board, its variables say little, and `--trace` shows more.
    let is_board = instance.case.rules.draw.as_ref().is_some_and(|(_, ty)| ty.depth() > 1)
        && instance.layout.fields.iter().map(|field| field.len).sum::<usize>() > BRIEF_CELLS;
    let is_brief = !is_board && walk.states().all(|state| instance.describe(state).width() <= BRIEF);
    let beside =
        |state| Ok(is_brief.then(|| one_line(&instance.describe(state)).into_owned()).into_iter().collect());
    out(&verdict(instance, walk, rating)?)?;
    if !is_brief && instance.starts.len() > instance.width() {
        out(&format!("It starts from {}.\n", one_line(&instance.describe(&walk.start))))?;
    }
    steps(instance, walk, walk.states().map(beside), out)
}

pub fn reasons(why: &[String]) -> String {
    why.iter().map(|sentence| one_line(sentence).into_owned() + "\n").collect()
}

/// The verdict, and each state drawn beside its move.
pub fn trace(instance: &Instance, walk: &Walk, rating: Option<Rating>, out: Sink) -> Run<()> {
    out(&verdict(instance, walk, rating)?)?;
    drawn_steps(instance, walk, out)
}

pub fn drawn_steps(instance: &Instance, walk: &Walk, out: Sink) -> Run<()> {
    let mut before = None;
    let draw = |state| {
        let picture = Picture::of(instance, state)?;
        let lines = picture.lines(before.as_ref());
        before = Some(picture);
        Ok(lines)
    };
    steps(instance, walk, walk.states().map(draw), out)
}

fn verdict(instance: &Instance, walk: &Walk, rating: Option<Rating>) -> Run<String> {
    let rated = rating.map(|rating| format!(" This is {}.", standing(instance, rating))).unwrap_or_default();
    Ok(format!("{STRONG}Solved in {}.{STRONG:#}{rated}\n", measure(instance, walk)?))
}

/// "proved best", or "not proved best; no solution has fewer than 6 moves".
pub fn standing(instance: &Instance, rating: Rating) -> String {
    if rating.is_best {
        return "proved best".into();
    }
    let rules = &instance.case.rules;
    let known = rating.bound.map(|value| match rules.objective {
        _ if rules.counts_moves() => Bound::Moves(value),
        Objective::MinSum | Objective::MinMax => Bound::LeastCost(value),
        Objective::MaxSum | Objective::MaxMin => Bound::GreatestCost(value),
    });
    let limit = known.map_or_else(|| "no bound is known".into(), stop::bound);
    format!("not proved best; {limit}")
}

/// "6 moves", or "5 moves, at a cost of 17".
pub fn measure(instance: &Instance, walk: &Walk) -> Run<String> {
    let moves = counted(walk.steps.len(), "move");
    Ok(match instance.case.rules.counts_moves() {
        true => moves,
        false => format!(
            "{moves}, {} of {}",
            if instance.case.rules.objective == Objective::MaxSum { "for a gain" } else { "at a cost" },
            cost(instance, walk)?
        ),
    })
}

/// The numbered moves, with the lines of a picture beside each and beside the start.
fn steps(
    instance: &Instance,
    walk: &Walk,
    pictures: impl Iterator<Item = Run<Vec<String>>>,
    out: Sink,
) -> Run<()> {
    let (digits, has_costs) = (walk.steps.len().to_string().len(), instance.case.rules.has_costs());
    let moves = walk.steps.iter().zip(1..).map(|(step, number)| {
        let cost = match instance.case.rules.valued.as_ref().map(|valued| valued.contest) {
            None if has_costs => format!(" ({} {})", instance.case.rules.cost_word(), step.cost),
            Some(Contest::Margin | Contest::ExpectedMargin) if step.label().amount() != 0 => {
                format!(" ({:+})", step.label().amount())
            }
            _ => String::new(),
        };
        format!("{number:>digits$}. {}{cost}", one_line(&step.name))
    });
    let labels = [format!("{:digits$}  start", "")].into_iter().chain(moves);
    let column = labels.clone().map(|label| label.width()).max().unwrap_or(0).min(BRIEF) + 3;
    for (index, (label, lines)) in labels.zip(pictures).enumerate() {
        instance.limits().poll()?;
        let (lines, mut text) = (lines?, String::new());
        if lines.is_empty() && index > 0 {
            text += &format!("{label}\n");
        }
        text += if lines.len() > 1 { "\n" } else { "" };
        for (line, label) in lines.iter().zip([label.as_str()].into_iter().chain(std::iter::repeat(""))) {
            let gap = column.saturating_sub(label.width()).max(2);
            text += format!("{label}{:gap$}{line}", "").trim_end();
            text.push('\n');
        }
        out(&text)?;
    }
    Ok(())
}

/// Appends a state's cells on one line, in declared order with spaces between.
pub fn write_cells(instance: &Instance, state: &[u64], text: &mut String) {
    let (start, mut gap) = (text.len(), "");
    for (field, variable) in instance.layout.fields.iter().zip(&instance.case.rules.variables) {
        if !field.is_plain() {
            text.push_str(std::mem::replace(&mut gap, " "));
            write_items(&instance.layout.read(field, state), &variable.type_.ty, &field.lengths, text);
            continue;
        }
        let ty = variable.type_.ty.descend(variable.type_.ty.depth());
        for cell in field.cells(state) {
            text.push_str(std::mem::replace(&mut gap, " "));
            Value::Int(cell).write(&ty, text);
        }
    }
    if let Cow::Owned(shown) = one_line(&text[start..]) {
        text.replace_range(start.., &shown);
    }
}

/// Appends a value whose levels are lists where `lengths` says so. A list is in brackets, to show where it ends, and
/// text is one word.
fn write_items(value: &Value, ty: &Ty, lengths: &[Option<usize>], text: &mut String) {
    let (is_list, inner) = (matches!(lengths, [Some(_), ..]), lengths.get(1..).unwrap_or_default());
    if ty.is_text() && value.items().is_empty() {
        return text.push_str("\"\"");
    }
    if ty.is_text() || matches!(value, Value::Int(_)) {
        return value.write(ty, text);
    }
    text.push_str(if is_list { "[" } else { "" });
    for (index, item) in value.items().iter().enumerate() {
        text.push_str(if index == 0 { "" } else { " " });
        write_items(item, &ty.part(index), inner, text);
    }
    text.push_str(if is_list { "]" } else { "" });
}

fn state_lines(instance: &Instance, states: &[u64]) -> String {
    let mut text = String::new();
    for state in states.chunks(instance.width()) {
        write_cells(instance, state, &mut text);
        text.push('\n');
    }
    text
}

pub fn stats(instance: &Instance, census: &Census) -> String {
    let up_to = if instance.is_symmetric() { ", up to symmetry" } else { "" };
    let beyond = if census.is_partial { ", and there is more beyond" } else { "" };
    let (states, depth) = (grouped(census.states), grouped(census.depth()));
    let mut text = format!("states  {states}{up_to}\ndepth   {depth}{beyond}\n");
    if instance.case.rules.goal.is_some() && !instance.case.rules.is_game() {
        text += &format!("goals   {}\n", grouped(census.goals));
    }
    if census.states > 0 { text + "\n" + &chart::bars(&census.layers) } else { text }
}

/// The layers that a count had finished when it was stopped.
pub fn finished_layers(layers: &Layers) -> String {
    if layers.len() == 0 {
        String::new()
    } else {
        format!("Finished before the stop:\n\n{}", chart::bars(layers))
    }
}
