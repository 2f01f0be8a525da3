//! The page on which a puzzle is played: `assets/game.html`, with the rules and each level set into it.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::document::Document;
use super::identity;
use super::legend::legend;
use super::match_page;
use super::program::{self, Program};
use super::reason;
use crate::analyze::reference::ReferenceSolution;
use crate::analyze::strategy::WholeStrategy;
use crate::base::diagnostic::{Diagnostic, shorten};
use crate::base::limits::Run;
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::{Input, Rules};
use crate::solve::cost;

/// The most start states that a player may choose from, besides that of the solution.
const STARTS: usize = 500;
/// The most moves of a solution that the page keeps for hints.
const KEPT_MOVES: usize = 10_000;

pub struct Page<'r> {
    rules: &'r Rules,
    program: Program<'r>,
    /// The program without its gestures, which are no part of a level's identity.
    bare: Program<'r>,
    levels: Vec<Json>,
}

/// The levels of a page that an earlier release wrote, with what it takes to find their records and replay their moves.
pub struct FormerPage<'r> {
    program: Program<'r>,
    levels: Vec<Json>,
}

/// How a page opens.
pub struct Opening<'a> {
    /// In a game, the player's side and the seed of the dice, where those are given.
    pub side: Option<usize>,
    pub seed: Option<u64>,
    /// The moves of `--after`.
    pub after: Option<&'a str>,
    /// What a [`FormerPage`] has made of the same levels.
    pub former: Option<Json>,
}

/// The key under which a browser keeps a level's record.
fn identity(program: &Program, instance: &Instance) -> Run<String> {
    let start = instance.starts.chunks(instance.width()).next().map(|start| program::state(instance, start));
    Ok(identity::of_level(
        &program.json,
        &program.setting(instance)?,
        &program.patterns(instance)?,
        start.as_ref(),
    ))
}

impl<'r> FormerPage<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self { program: Program::of(rules), levels: Vec::new() }
    }

    pub fn add(&mut self, instance: &Instance) -> Run<()> {
        let starts = instance.starts.chunks(instance.width()).take(STARTS);
        self.levels.push(json!({
            "identity": identity(&self.program, instance)?,
            "setting": self.program.setting(instance)?,
            "starts": starts.map(|start| program::state(instance, start)).collect_vec(),
        }));
        Ok(())
    }

    pub fn json(self) -> Json {
        json!({ "program": self.program.json, "levels": self.levels })
    }
}

impl<'r> Page<'r> {
    pub fn new(rules: &'r Rules) -> Result<Self, Diagnostic> {
        let program = Program::with_gestures(rules);
        program.check()?;
        Ok(Self { rules, program, bare: Program::of(rules), levels: Vec::new() })
    }

    /// Adds a level, which must have a start.
    pub fn add(&mut self, instance: &Instance, par: &ReferenceSolution) -> Run<()> {
        // What fails at the very start is the author's to see, not the player's.
        instance.tried(instance.start(0), &instance.directions()?)?;
        instance.draw(instance.start(0)).transpose()?;

        let solution = if let ReferenceSolution::Best(walk) | ReferenceSolution::Good(walk) = par {
            Some(walk)
        } else {
            None
        };
        let starts = instance.starts.chunks(instance.width()).take(STARTS);
        let starts = starts.chain(solution.map(|walk| &walk.start[..])).unique().collect_vec();
        let known = |walk: &Walk| {
            Run::Ok(json!({
                "score": program::integer(cost(instance, walk)?),
                "isBest": matches!(par, ReferenceSolution::Best(_)),
                "start": starts.iter().position(|start| **start == walk.start),
                "choices": choices(instance, walk)?,
            }))
        };
        let setting = self.program.setting(instance)?;
        let starts_shown = starts.iter().map(|start| program::state(instance, start)).collect_vec();
        self.levels.push(json!({
            "identity": identity(&self.bare, instance)?,
            "setting": setting,
            "starts": starts_shown,
            "inputs": small_inputs(instance, &self.bare),
            "legend": legend(instance)?,
            "solution": solution.map(known).transpose()?,
            "whyImpossible": if let ReferenceSolution::Impossible(why) = par { Some(reason::beside_picture(instance, why.as_ref())) } else { None },
        }));
        Ok(())
    }

    /// Adds a level of a game or of a puzzle with chance, which must have one start.
    pub fn add_match(&mut self, instance: &Instance, strategy: &WholeStrategy) -> Run<()> {
        self.add(instance, &ReferenceSolution::NoGoal)?;
        if let Some(level) = self.levels.last_mut() {
            level["match"] = match_page::level(instance, strategy)?;
        }
        Ok(())
    }

    pub fn text(self, Opening { side, seed, after, former }: Opening) -> String {
        let rules = self.rules;
        let mut data = json!({ "countsMoves": rules.counts_moves(), "former": former });
        (data["program"], data["levels"]) = (self.program.json, self.levels.into());
        let (match_script, start) = match &rules.valued {
            Some(valued) => {
                data["terms"] = match_page::terms(valued, side, seed);
                (match_page::SCRIPT, "const game = startGame((data) => new Match(data));\n")
            }
            None => ("", "const game = startGame((data) => new Game(data));\n"),
        };
        // Whoever is sent the page has no use for the folder that the file was in.
        let file = Path::new(&rules.sources[0].name).file_stem().unwrap_or_default().to_string_lossy();
        let scripts = [
            program::SCRIPT,
            include_str!("assets/session.js"),
            include_str!("assets/hint.js"),
            include_str!("assets/migration.js"),
            include_str!("assets/gestures.js"),
            include_str!("assets/hand.js"),
            include_str!("assets/controls.js"),
            include_str!("assets/game.js"),
            match_script,
            start,
        ];
        let title = rules.title.as_deref().unwrap_or(&file);
        let (body, styles) = (include_str!("assets/game.html"), [include_str!("assets/game.css")]);
        Document { title, body, styles: &styles, scripts: &scripts, data, after }.text(rules)
    }
}

/// Each move by its place among those that are available, which spoils nothing for one who reads the page's source.
fn choices(instance: &Instance, walk: &Walk) -> Run<Option<Vec<usize>>> {
    if walk.steps.len() > KEPT_MOVES {
        return Ok(None);
    }
    let choice = |(state, step)| Ok(instance.steps_from(state)?.iter().position(|other| other == step));
    walk.states().zip(&walk.steps).map(choice).collect()
}

/// The inputs that are one number, or a text that the rules name. The picture may not show them, and the goal may be
/// among them. A text that only makes the start may be a scramble, which would spoil the game.
fn small_inputs(instance: &Instance, program: &Program) -> Vec<Json> {
    let inputs = instance.case.rules.inputs.iter().zip(&instance.case.inputs).enumerate();
    let small = inputs.filter(|(index, (Input { is_read, type_, .. }, _))| {
        *is_read && (type_.ty.depth() == 0 || type_.ty.is_text() && program.names_input(*index))
    });
    small
        .map(|(_, (input, value))| {
            json!([input.name, shorten(&value.show(&input.type_.ty), 80), input.about])
        })
        .collect()
}
