//! A survey in words and pictures, which is all that DOT, SVG and HTML need to know of a case.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::legend::{Entry, legend};
use super::picture::Picture;
use super::program::{self, Program};
use super::reason;
use super::shading::Shading;
use super::{match_turn, stop, text, valuation};
use crate::analyze::appraisal::Appraisal;
use crate::analyze::neighbourhood::{Distance, Link, Neighbourhood};
use crate::analyze::survey::{SolveOutcome, Survey};
use crate::base::diagnostic::{counted, grouped, one_line, shorten};
use crate::base::limits::{Run, Stop};
use crate::lang::input::write_input;
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::Rules;
use crate::search::bfs::Layers;

/// The most moves of a solution that a report plays.
const PLAYED: usize = 1000;
/// The most rows and columns of cells in the picture of a state.
const ROWS: usize = 60;
const COLUMNS: usize = 80;
/// The most lines, and characters in a line, of a label in a graph.
const LABEL_LINES: usize = 14;
const LABEL_WIDTH: usize = 40;

/// The scenes of a puzzle's first cases.
pub struct Album<'r> {
    pub rules: &'r Rules,
    /// The moves of `--after`.
    pub after: Option<&'r str>,
    pub scenes: Vec<Scene>,
    /// Whether later cases were left out.
    pub has_more: bool,
}

pub struct Scene {
    /// "Case 2", if the puzzle has cases.
    pub heading: Option<String>,
    /// In one sentence.
    pub verdict: String,
    pub has_goal: bool,
    pub is_solved: bool,
    /// What cut short the search for a solution, if anything did.
    pub stop: Option<Stop>,
    pub reasons: Vec<String>,
    /// The file's own template, filled in.
    pub printed: Option<String>,
    pub inputs: Vec<Input>,
    /// The start and each move of the solution.
    pub frames: Vec<Frame>,
    /// Whether those are all of its moves.
    pub ends_at_goal: bool,
    /// What the last frame is called if so: "goal", or "end" where play ends without one.
    pub ending: &'static str,
    /// The values, in a game or a puzzle with chance.
    pub shading: Option<Shading>,
    pub legend: Vec<Entry>,
    /// Under `[symmetry]`, what a page needs to make the moves itself.
    pub symmetric: Option<Json>,
    /// The picture of each node of the neighbourhood.
    pub stills: Vec<Still>,
    pub neighbourhood: Neighbourhood,
    pub layers: Layers,
    pub states: Option<u64>,
    /// How much of the state graph is shown.
    pub extent: String,
    /// What else was left out.
    pub omissions: Vec<String>,
}

#[derive(Serialize)]
pub struct Input {
    name: String,
    value: String,
    about: Option<String>,
}

#[derive(Serialize)]
pub struct Frame {
    name: String,
    cost: Option<String>,
    picture: Still,
}

/// A [`Picture`] made small enough to keep by the thousand.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Still {
    panels: Vec<Strip>,
    #[serde(skip)]
    pub label: Vec<String>,
    #[serde(skip)]
    is_cropped: bool,
}

#[derive(Clone, Serialize)]
struct Strip {
    name: Option<String>,
    /// The cells of each row, with `separator` between.
    rows: Vec<String>,
    separator: &'static str,
    bounds: Option<[String; 2]>,
}

impl Album<'_> {
    pub fn title(&self) -> &str {
        self.rules.title.as_deref().unwrap_or(self.rules.sources[0].file_name())
    }

    pub fn omission(&self) -> Option<String> {
        self.has_more.then(|| format!("The cases after case {} are left out.", self.scenes.len()))
    }

    /// The title and the sentences that stand over the graph of a scene.
    pub fn caption(&self, scene: &Scene) -> (String, Vec<String>) {
        let title = [self.title()].into_iter().chain(scene.heading.as_deref()).join(": ");
        let first = format!("{} {}", scene.verdict, scene.extent);
        let after =
            self.after.map(|moves| format!("It begins after these moves: {}", shorten(moves.trim(), 200)));
        let of_values =
            scene.shading.iter().flat_map(|shading| scene.reasons.iter().chain([&shading.meaning]));
        (
            shorten(&title, 200).into(),
            [first].into_iter().chain(after).chain(of_values.cloned()).chain(self.omission()).collect(),
        )
    }
}

impl Scene {
    pub fn of(instance: &Instance, survey: Survey) -> Run<Self> {
        let Survey { finding, why, printed, states, layers, neighbourhood } = survey;
        let mut reasons = reason::beside_picture(instance, why.as_ref());
        let (case, mut solution, mut stop) = (instance.case, None, None);
        let (mut shading, mut is_complete) = (None, true);
        let verdict = match &finding {
            SolveOutcome::Valued(contest, appraisal) => {
                let line = appraisal.start.as_ref().and_then(|start| start.line.as_ref());
                (solution, stop) = (line.map(|line| &line.walk), appraisal.stop);
                is_complete = line.is_some_and(|line| line.is_complete);
                shading = Some(Shading::of(instance, *contest, &neighbourhood, appraisal)?);
                reasons = remarks(instance, appraisal, neighbourhood.nodes.len());
                match &appraisal.start {
                    Some(start) => valuation::sentence(instance, &start.value, start.player),
                    None => "No value was found within the limits.".into(),
                }
            }
            SolveOutcome::Solved(walk, rating) => {
                solution = Some(&**walk);
                let standing = rating.map(|rating| format!(" ({})", text::standing(instance, rating)));
                format!("Solved in {}{}.", text::measure(instance, walk)?, standing.unwrap_or_default())
            }
            SolveOutcome::Impossible => "The goal is impossible.".into(),
            &SolveOutcome::Stopped(cause) => {
                stop = Some(cause);
                reasons.push(format!("The search {}. There may be a solution.", stop::describe(cause)));
                "No answer was found within the limits.".into()
            }
            SolveOutcome::NoGoal => "This puzzle has no goal.".into(),
        };
        let frames = solution.map_or(Ok(Vec::new()), |walk| frames(instance, walk))?;
        let drawn: FxHashMap<_, _> = solution.into_iter().flat_map(Walk::states).zip(&frames).collect();
        let stills = neighbourhood.nodes.iter().map(|node| match drawn.get(&node.state[..]) {
            Some(frame) => Ok(frame.picture.clone()),
            None => Still::of(instance, &node.state),
        });
        let mut stills = stills.collect::<Run<Vec<_>>>()?;
        for (still, shaded) in stills.iter_mut().zip(shading.iter().flat_map(|shading| &shading.positions)) {
            still.label.extend(shaded.label.clone());
        }
        let is_goal = match solution {
            Some(walk) if shading.is_some() => !case.rules.is_game() && instance.is_goal(walk.end())?,
            _ => true,
        };

        let mut omissions = Vec::new();
        if solution.is_some_and(|walk| walk.steps.len() > PLAYED) {
            omissions.push(format!("Only the first {} are played.", counted(PLAYED, "move")));
        }
        if stills.iter().chain(frames.iter().map(|frame| &frame.picture)).any(|still| still.is_cropped) {
            omissions.push(format!("Pictures are cut off after {ROWS} rows and {COLUMNS} columns."));
        }
        let inputs = case.rules.inputs.iter().zip(&case.inputs).enumerate();
        let inputs = inputs.filter(|(index, (input, _))| input.is_read || !case.defaulted.contains(index));
        let inputs = inputs.map(|(_, (input, value))| Input {
            name: input.name.clone(),
            value: shorten(&write_input(input, value), 400).into(),
            about: input.about.clone(),
        });
        Ok(Self {
            heading: (!case.is_alone).then(|| format!("Case {}", case.number)),
            has_goal: case.rules.goal.is_some(),
            is_solved: solution.is_some(),
            ends_at_goal: is_complete && solution.is_some_and(|walk| walk.steps.len() <= PLAYED),
            ending: if is_goal { "goal" } else { "end" },
            shading,
            legend: legend(instance)?,
            symmetric: instance.is_symmetric().then(|| runnable(instance, &neighbourhood)).transpose()?,
            printed: printed.map(|text| shorten(text.trim_end(), 10_000).into()),
            inputs: inputs.collect(),
            extent: extent(instance, &neighbourhood, states, solution),
            verdict,
            stop,
            reasons,
            frames,
            stills,
            neighbourhood,
            layers,
            states,
            omissions,
        })
    }

    /// The words for the kinds that a node is of, as classes in SVG and keys in its legend. A shade takes the place of
    /// the colours of a start and of a goal.
    pub fn kinds(&self, number: usize) -> impl Iterator<Item = &'static str> + use<> {
        let node = &self.neighbourhood.nodes[number];
        let shaded = self.shading.as_ref().map(|shading| &shading.positions[number]);
        let kinds = [
            (node.is_best, "best"),
            (node.is_start, if shaded.is_some() { "origin" } else { "start" }),
            shaded.map_or((node.is_goal, "goal"), |shaded| (shaded.is_end, "end")),
            shaded.map_or((node.distance == Distance::DeadEnd, "dead"), |shaded| (true, shaded.shade)),
            (node.is_open, "open"),
        ];
        kinds.into_iter().filter_map(|(is, kind)| is.then_some(kind))
    }

    /// Whether a link is off the best line, but has a best move of its own position.
    pub fn is_optimal(&self, link: &Link) -> bool {
        !link.is_best && self.shading.as_ref().is_some_and(|shading| shading.best_links.contains(link))
    }
}

impl Still {
    fn of(instance: &Instance, state: &[u64]) -> Run<Self> {
        instance.limits().poll()?;
        let mut picture = Picture::of(instance, state)?;
        let is_cropped = picture.crop(ROWS, COLUMNS);
        let lines = picture.panels.iter().flat_map(|panel| panel.lines(None));
        let mut label: Vec<String> = lines.map(|line| shorten(&line, LABEL_WIDTH).into()).collect();
        if label.len() > LABEL_LINES {
            label.splice(LABEL_LINES - 1.., ["...".into()]);
        }
        let panels = picture.panels.into_iter().map(|panel| {
            let separator = if panel.is_text { "" } else { "\t" };
            let rows = panel
                .rows
                .iter()
                .map(|row| match panel.is_text {
                    true => row.text().into(),
                    false => row.cells().join(separator),
                })
                .collect();
            let bounds = panel.bounds.map(|(low, high)| [low.to_string(), high.to_string()]);
            Strip { name: panel.name, rows, separator, bounds }
        });
        Ok(Self { panels: panels.collect(), label, is_cropped })
    }
}

/// A node stands for all the states of one form, and a move may lead to any of them. So the picture of a move's result
/// is not to be had from the graph.
fn runnable(instance: &Instance, part: &Neighbourhood) -> Run<Json> {
    let states = part.nodes.iter().map(|node| program::state(instance, &node.state)).collect_vec();
    Ok(json!({ "setting": Program::of(&instance.case.rules).setting(instance)?, "states": states }))
}

/// What a reader must know of the best line of a game or a puzzle with chance, and of any values that are missing.
fn remarks(instance: &Instance, appraisal: &Appraisal, shown: usize) -> Vec<String> {
    let line = appraisal.start.as_ref().and_then(|start| start.line.as_ref());
    let has_chance = instance.case.rules.moves.iter().any(|rule| rule.chance.is_some());
    let of_line = line.and_then(|line| match (has_chance, line.is_complete) {
        (true, true) => Some("The best line is one way that play may go."),
        (true, false) => Some("The best line is the beginning of one way that play may go."),
        (false, false) => Some("The best line stops at a position that has come before."),
        (false, true) => None,
    });
    let missing = appraisal.stop.map(|stop| {
        let missing = counted(shown - appraisal.values.len(), "position");
        [
            format!("The search {}.", stop::describe(stop)),
            format!("Values and best moves are missing for {missing} shown."),
        ]
    });
    of_line.map(String::from).into_iter().chain(missing.into_iter().flatten()).collect()
}

/// The name of each move of a walk, and its cost if that is to be shown. In a game, the name has its mover and its
/// points.
fn captions(instance: &Instance, walk: &Walk) -> Run<Vec<(String, Option<String>)>> {
    let (rules, mut mover) = (&instance.case.rules, instance.first_to_move()?);
    let captions = walk.steps.iter().take(PLAYED).map(|step| {
        let (name, label) = (String::from(shorten(&step.name, 200)), step.label());
        match rules.valued.as_ref().map(|valued| valued.contest) {
            None => (name, rules.has_costs().then(|| step.cost.to_string())),
            Some(contest) if contest.is_game() => {
                let points =
                    if label.amount() == 0 { String::new() } else { format!(" ({:+})", label.amount()) };
                let name = format!("{}: {name}{points}", instance.player_name(mover));
                mover ^= usize::from(!label.again());
                (name, None)
            }
            Some(contest) => (name, match_turn::total_name(contest).map(|_| label.amount().to_string())),
        }
    });
    Ok(captions.collect())
}

fn frames(instance: &Instance, walk: &Walk) -> Run<Vec<Frame>> {
    let frame = |((name, cost), state): ((String, _), _)| {
        Ok(Frame { name: one_line(&name).into(), cost, picture: Still::of(instance, state)? })
    };
    [("start".into(), None)]
        .into_iter()
        .chain(captions(instance, walk)?)
        .zip(walk.states())
        .map(frame)
        .collect()
}

fn extent(instance: &Instance, part: &Neighbourhood, states: Option<u64>, solution: Option<&Walk>) -> String {
    let (shown, up_to) = (part.nodes.len(), if instance.is_symmetric() { ", up to symmetry" } else { "" });
    let way = if instance.case.rules.valued.is_some() { "the best line" } else { "the solution" };
    let place = match solution {
        Some(walk) if walk.steps.len() >= shown => format!("at the beginning of {way}"),
        Some(_) => format!("around {way}"),
        None => "nearest the start".into(),
    };
    let these = format!("Shown: the {} {place}{up_to}.", counted(shown, "state"));
    match states.map(|states| states.saturating_sub(shown as u64)) {
        _ if instance.starts.is_empty() => "There is no state to show.".into(),
        _ if part.is_whole && shown == 1 => format!("Shown: the only state{up_to}."),
        _ if part.is_whole => format!("Shown: all {} states{up_to}.", grouped(shown)),
        Some(0) => format!("Shown: all {} states{up_to}. Left out: some of the moves.", grouped(shown)),
        Some(others) => format!("{these} Left out: {} more.", grouped(others)),
        None => format!("{these} Left out: the rest, which were not counted."),
    }
}

/// The names of the moves of one link, as a label.
pub fn names(names: &[String]) -> String {
    one_line(&shorten(&names.iter().take(LABEL_WIDTH).join(", "), LABEL_WIDTH)).into()
}
