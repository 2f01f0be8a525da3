//! The questions that Python asks of a case. Each is a command, with that command's own options.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::options::{Choice, Variant};
use super::state::{self, Variables};
use crate::api::host::{Generated, Order, Quality, Role, Solver, Verdict, Wanted};
use crate::api::objects;
use crate::api::{LevelOptions, Session};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{During, Halt, Run, Task};
use crate::cli::document;
use crate::cli::play::{MatchOptions, page};
use crate::lang::eval::Case;
use crate::lang::instance::Instance;
use crate::lang::spec;
use crate::render::scene::{Album, Scene};
use crate::render::{dot, html, json, svg, valuation};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    Solve { any: bool, all: bool, limit: usize, trace: bool },
    Stats { max_depth: Option<usize> },
    Count { r#where: Option<String> },
    Analyze,
    Verify { moves: String },
    Prove { condition: String },
    Graph,
    Draw { format: Drawing, any: bool },
    Play { side: Option<String>, seed: Option<u64> },
    Generate(Levels),
    Inputs,
    Starts,
    Moves { state: Variables },
    Goal { state: Variables },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Drawing {
    Svg,
    Dot,
    Report,
}

/// The options of `generate`. A range is its first and its last number.
#[derive(Deserialize)]
pub struct Levels {
    vary: Vec<String>,
    count: usize,
    seed: u64,
    unique: bool,
    minimal: bool,
    length: (usize, usize),
    sign: Vec<(String, (usize, usize))>,
    r#where: Option<String>,
}

impl Question {
    pub fn variant(&self) -> Variant {
        match self {
            Self::Count { r#where } => Variant { filter: r#where.clone(), ..Variant::default() },
            Self::Prove { condition } => Variant { claim: Some(condition.clone()), ..Variant::default() },
            _ => Variant::default(),
        }
    }

    /// Whether this question searches, and its answer does not depend on the time or the memory that the search has.
    pub fn is_repeatable(&self) -> bool {
        matches!(
            self,
            Self::Solve { any: false, .. }
                | Self::Stats { .. }
                | Self::Count { .. }
                | Self::Analyze
                | Self::Prove { .. }
        )
    }

    /// The answer, as JSON.
    pub fn answer(&self, session: &Session, case: &Case) -> Run<String> {
        let ask = |role, question: &dyn Fn(&Solver) -> Run<String>| session.ask(case, role, question);
        let (plain, is_valued) = (Role::default(), session.rules.valued.is_some());
        match *self {
            Self::Solve { any: true, all, .. } if all || is_valued => {
                Err(Diagnostic::new("`any` is for one solution of a puzzle with no opponent and no chance")
                    .help("leave it out")
                    .into())
            }
            Self::Solve { all, trace, .. } if is_valued => ask(plain, &|solver| {
                let found = solver.valuation(Wanted { options: all, line: trace, template: false })?;
                Ok(numbered(solver, valuation::object(solver, &found)))
            }),
            Self::Solve { any, all, limit, trace } => ask(plain, &|solver| {
                let answer = solver.scored_answer(if any { Quality::Any } else { Quality::Best })?;
                let paths = (all && answer.solution.is_some()).then(|| solver.best_paths(limit.max(1)));
                let paths = paths.transpose().during(Task::Analysis)?;
                Ok(numbered(solver, objects::solved(solver, &answer, trace, paths.as_deref())?))
            }),
            Self::Stats { max_depth } => {
                ask(Role::COUNTING, &|solver| Ok(numbered(solver, json::stats(&solver.stats(max_depth)?))))
            }
            Self::Count { .. } => {
                ask(Role::COUNTING, &|solver| Ok(json!(solver.count_states()?.to_string()).to_string()))
            }
            Self::Analyze => ask(plain, &|solver| Ok(numbered(solver, objects::analyzed(solver)?))),
            Self::Verify { ref moves } => ask(plain, &|solver| verify(solver, moves)),
            Self::Prove { .. } => ask(plain, &|solver| {
                Ok(numbered(solver, json::claim(solver, &solver.answer(Quality::Best)?)))
            }),
            Self::Graph => {
                ask(plain, &|solver| Ok(numbered(solver, json::graph(solver, &solver.whole_graph()?))))
            }
            Self::Draw { format, any } => Ok(json!(draw(session, case, format, any)?).to_string()),
            Self::Play { ref side, seed } => {
                let options = MatchOptions::new(&session.rules, side.as_deref(), seed)?;
                Ok(json!(page::text(session, std::slice::from_ref(case), options, None)?).to_string())
            }
            Self::Generate(ref levels) => generate(session, case, levels),
            Self::Inputs => {
                let inputs = session.rules.inputs.iter().zip(&case.inputs);
                Ok(inputs
                    .map(|(input, value)| (&input.name, json::value(value, &input.type_.ty)))
                    .collect::<Json>()
                    .to_string())
            }
            Self::Starts => ask(plain, &|solver| {
                Ok(solver
                    .starts
                    .chunks(solver.width())
                    .map(|start| json::state(solver, start))
                    .collect::<Json>()
                    .to_string())
            }),
            Self::Moves { ref state } => {
                let instance = Instance::without_starts(case, session.limits())?;
                let steps = instance.steps_from(&state::packed(&instance, state)?)?;
                Ok(steps
                    .iter()
                    .map(|step| json!([step.name, json::state(&instance, &step.state)]))
                    .collect::<Json>()
                    .to_string())
            }
            Self::Goal { ref state } => {
                let instance = Instance::without_starts(case, session.limits())?;
                let state = state::packed(&instance, state)?;
                Ok((session.rules.goal.is_some() && instance.is_goal(&state)?).to_string())
            }
        }
    }
}

fn numbered(solver: &Solver, object: impl Serialize) -> String {
    json::line(solver.case.number, &object)
}

fn verify(solver: &Solver, moves: &str) -> Run<String> {
    if solver.case.rules.valued.is_some() {
        return Ok(numbered(solver, valuation::review_object(solver, &solver.review(moves)?)));
    }
    match solver.verify(moves)? {
        (Verdict::Unproved { stop, .. }, _) => Err(Halt::Stopped(stop.into())),
        (verdict, trusted) => Ok(numbered(solver, json::verdict(solver, &verdict, &trusted)?)),
    }
}

fn draw(session: &Session, case: &Case, format: Drawing, wants_any: bool) -> Run<String> {
    document::limit_memory(session);
    let mut limits = session.limits().narrowed(None, None);
    limits.timeout.get_or_insert(document::DEFAULT_TIMEOUT);
    let timed = session.with_limits(limits);
    let scene = timed.ask(case, Role::default(), |solver| solver.survey(wants_any, Scene::of))?;
    let album = Album {
        rules: &session.rules,
        after: session.after.as_deref(),
        scenes: vec![scene],
        has_more: false,
    };
    Ok(match format {
        Drawing::Svg => svg::document(&album),
        Drawing::Dot => dot::document(&album),
        Drawing::Report => html::page(&album),
    })
}

/// A pair of the levels, and of what `generate` prints if it gives up.
fn generate(session: &Session, case: &Case, wanted: &Levels) -> Run<String> {
    if wanted.vary.is_empty() || session.after.is_some() || session.rules.given_goal().is_some() {
        return Err(Diagnostic::new(
            "`generate` needs an input to vary, and takes neither `after` nor `goal`",
        )
        .into());
    }
    let options = LevelOptions {
        vary: wanted.vary.clone(),
        count: wanted.count,
        seed: wanted.seed,
        lengths: wanted.length.0..=wanted.length.1,
        signs: wanted.sign.iter().map(|(sign, (least, most))| (sign.clone(), *least..=*most)).collect(),
        condition: wanted.r#where.clone(),
        unique: wanted.unique,
        minimal: wanted.minimal,
    };
    let Generated { levels, ending } = session.levels_like(case, &options)?;
    let miss = json::near_miss(&session.rules, ending?.as_ref());
    Ok(json!([levels.iter().map(|level| json::level(&session.rules, level)).collect_vec(), miss]).to_string())
}

/// The options of `states`.
#[derive(Deserialize)]
pub struct Listing {
    r#where: Option<String>,
    order: Choice<Order>,
    paths: bool,
    verdict: Option<Choice<spec::Verdict>>,
    strategy: bool,
    random: Option<usize>,
    seed: Option<u64>,
}

#[derive(Default)]
pub struct Listed {
    pub packed: Vec<u64>,
    /// For each state, an object with its `path` or its `strategy`. Empty if neither was asked for.
    pub extras: Vec<Json>,
}

impl Listing {
    pub fn variant(&self) -> Variant {
        Variant { filter: self.r#where.clone(), ..Variant::default() }
    }

    pub fn answer(&self, session: &Session, case: &Case) -> Run<Listed> {
        session.ask(case, Role::COUNTING, |solver| match self.random {
            Some(_) if self.strategy || self.verdict.is_some() => {
                Err(Diagnostic::new("`random` does not go with `verdict` or `strategy`").into())
            }
            Some(count) => {
                let drawn = solver.random_states(
                    count,
                    self.seed.unwrap_or_else(|| fastrand::u64(..)),
                    self.paths,
                )?;
                let extras =
                    drawn.iter().filter_map(|one| Some(json!({ "path": one.moves.as_ref()? }))).collect();
                Ok(Listed { packed: drawn.into_iter().flat_map(|one| one.state).collect(), extras })
            }
            None => self.all(solver),
        })
    }

    fn all(&self, solver: &Solver) -> Run<Listed> {
        let verdict = self.verdict.map(|choice| choice.0);
        let (listing, values) = solver.valued_listing(self.order.0, self.paths, verdict, self.strategy)?;
        let paths = self.paths.then(|| listing.paths()).transpose()?;
        let (mut listed, mut footprint, mut bytes) = (Listed::default(), solver.limits().footprint(), 0);
        for (index, &number) in listing.shown.iter().enumerate() {
            listed.packed.extend(listing.state(number));
            bytes += 2 * size_of_val(listing.state(number));
            if paths.is_some() || values.is_some() {
                let path = paths.as_ref().map(|paths| paths.to(number));
                let strategy = values
                    .as_ref()
                    .map(|values| valuation::with_move(&values[index].0, values[index].1.as_deref()));
                bytes += 2 * size_of::<Json>() * (8 + path.as_ref().map_or(0, Vec::len));
                listed.extras.push(json!({ "path": path, "strategy": strategy }));
            }
            footprint.set(bytes);
            solver.limits().poll()?;
        }
        Ok(listed)
    }
}
