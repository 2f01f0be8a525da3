//! Solutions, states and sizes as people read them.

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::chart;
use super::picture::Picture;
use crate::analyze::listing::{Listing, Order};
use crate::diagnostic::{counted, grouped, printable};
use crate::engine::Space;
use crate::instance::Walk;
use crate::limits::{Limit, Progress, Run};
use crate::search::bfs::Census;
use crate::solve::Solver;
use crate::value::Value;

pub const STRONG: Style = Style::new().bold();
/// The most states that are listed under "impossible".
const LISTED: u64 = 50;
/// The longest state that is shown beside a move without `--trace`.
const BRIEF: usize = 60;
/// The most cells of a state that is shown so, if it has a picture of several rows.
const BRIEF_CELLS: usize = 8;

/// What `puzzlerun FILE` prints for a case, with no styles: the answer, or the states if there is no goal.
pub fn plain_output(solver: &Solver) -> Run<String> {
    if solver.space.case.rules.goal.is_none() {
        let gap = if solver.space.case.number > 1 { "\n" } else { "" };
        return Ok(gap.to_owned() + &sorted_states(solver.space)?);
    }
    let solution = solver.solution()?;
    match solver.templated(solution)? {
        Some(text) => Ok(text),
        None => Ok(anstream::adapter::strip_str(&default_answer(solver, solution)?).to_string()),
    }
}

/// The file's template filled in, or else the default.
pub fn answer(solver: &Solver, solution: Option<&Walk>) -> Run<String> {
    match solver.templated(solution)? {
        Some(text) => Ok(printable(&text).into_owned()),
        None => default_answer(solver, solution),
    }
}

fn default_answer(solver: &Solver, solution: Option<&Walk>) -> Run<String> {
    let space = solver.space;
    let Some(walk) = solution else {
        let mut text = format!("{STRONG}The goal is impossible.{STRONG:#}\n{}", reasons(solver)?);
        if let Some(count @ 1..=LISTED) = solver.searched() {
            let names = space.case.rules.variables.iter().map(|variable| &variable.name).join(", ");
            let states = if count == 1 { "state".into() } else { format!("{count} states") };
            text += &format!(
                "\nThe {states} that can be reached ({names}):\n{}",
                printable(&sorted_states(space)?)
            );
        }
        return Ok(text);
    };
    let describe = |state| space.case.describe(&space.layout.unpack(state));
    // Where a state is drawn as a board, its variables say little, and `--trace` shows more.
    let is_board = space.case.rules.draw.as_ref().is_some_and(|(_, ty)| ty.depth() > 1)
        && space.layout.fields.iter().map(|field| field.len).sum::<usize>() > BRIEF_CELLS;
    let is_brief = !is_board && walk.states().all(|state| describe(state).width() <= BRIEF);
    let beside = |state| Ok(is_brief.then(|| printable(&describe(state)).into_owned()).into_iter().collect());
    let mut text = verdict(solver, walk)?;
    if !is_brief && space.starts.len() > space.width() {
        text += &format!("It starts from {}.\n", printable(&describe(&walk.start)));
    }
    Ok(text + &steps(solver, walk, walk.states().map(beside))?)
}

pub fn reasons(solver: &Solver) -> Run<String> {
    Ok(solver.why()?.iter().map(|sentence| printable(sentence).into_owned() + "\n").collect())
}

/// The verdict, and each state drawn beside its move.
pub fn trace(solver: &Solver, walk: &Walk) -> Run<String> {
    let mut before = None;
    let draw = |state| {
        let picture = Picture::of(solver.space, state)?;
        let lines = picture.lines(before.as_ref());
        before = Some(picture);
        Ok(lines)
    };
    Ok(verdict(solver, walk)? + &steps(solver, walk, walk.states().map(draw))?)
}

fn verdict(solver: &Solver, walk: &Walk) -> Run<String> {
    Ok(format!("{STRONG}Solved in {}.{STRONG:#}\n", measure(solver, walk)?))
}

/// "6 moves", or "5 moves, at a cost of 17".
pub fn measure(solver: &Solver, walk: &Walk) -> Run<String> {
    let moves = counted(walk.steps.len(), "move");
    Ok(match solver.space.case.rules.counts_moves() {
        true => moves,
        false => format!("{moves}, at a cost of {}", solver.cost(walk)?),
    })
}

/// The numbered moves, with the lines of a picture beside each and beside the start.
fn steps(solver: &Solver, walk: &Walk, pictures: impl Iterator<Item = Run<Vec<String>>>) -> Run<String> {
    let (digits, has_costs) = (walk.steps.len().to_string().len(), solver.space.case.rules.has_costs());
    let moves = walk.steps.iter().zip(1..).map(|(step, number)| {
        let cost = if has_costs { format!(" (cost {})", step.cost) } else { String::new() };
        format!("{number:>digits$}. {}{cost}", printable(&step.name))
    });
    let labels: Vec<_> = [format!("{:digits$}  start", "")].into_iter().chain(moves).collect();
    let column = labels.iter().map(|label| label.width()).max().unwrap_or(0).min(BRIEF) + 3;
    let mut text = String::new();
    for (index, (label, lines)) in labels.iter().zip(pictures).enumerate() {
        solver.space.limits().poll()?;
        let lines = lines?;
        if lines.is_empty() && index > 0 {
            text += &format!("{label}\n");
        }
        text += if lines.len() > 1 { "\n" } else { "" };
        for (line, label) in lines.iter().zip([label.as_str()].into_iter().chain(std::iter::repeat(""))) {
            let gap = column.saturating_sub(label.width()).max(1);
            text += format!("{label}{:gap$}{line}", "").trim_end();
            text.push('\n');
        }
    }
    Ok(text)
}

/// Appends a state's cells, in declared order with spaces between.
pub fn write_cells(space: &Space, state: &[u64], text: &mut String) {
    let mut gap = "";
    for (field, variable) in space.layout.fields.iter().zip(&space.case.rules.variables) {
        let ty = variable.type_.ty.descend(variable.type_.ty.depth());
        for cell in field.cells(state) {
            text.push_str(std::mem::replace(&mut gap, " "));
            Value::Int(cell).write(&ty, text);
        }
    }
}

fn sorted_states(space: &Space) -> Run<String> {
    let (listing, mut text) = (Listing::new(space, Order::Sorted, false)?, String::new());
    for &number in &listing.shown {
        write_cells(space, listing.state(number), &mut text);
        text.push('\n');
    }
    Ok(text)
}

pub fn stats(space: &Space, census: &Census) -> String {
    let up_to = if space.is_symmetric() { ", up to symmetry" } else { "" };
    let mut text =
        format!("states  {}{up_to}\ndepth   {}\n", grouped(census.states), grouped(census.depth()));
    if space.case.rules.goal.is_some() {
        text += &format!("goals   {}\n", grouped(census.goals));
    }
    if census.states > 0 { text + "\n" + &chart::bars(&census.layers) } else { text }
}

/// Which limit stopped a search, and how far it had got.
pub fn stop(limit: Limit, Progress { depth, states }: Progress) -> String {
    let cause = match limit {
        Limit::Memory => "stopped at the limit on memory",
        Limit::States => "stopped at the limit on states",
        Limit::Time => "stopped at the limit on time",
        Limit::Interrupt => "interrupted",
    };
    format!("{cause}, at depth {depth} after {}", counted(states, "state"))
}
