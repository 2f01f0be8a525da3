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
    levels: Vec<Json>,
}

impl<'r> Page<'r> {
    pub fn new(rules: &'r Rules) -> Result<Self, Diagnostic> {
        let program = Program::of(rules);
        program.check()?;
        Ok(Self { rules, program, levels: Vec::new() })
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
        let patterns = self.program.patterns(instance)?;
        self.levels.push(json!({
            "identity": identity::of_level(&self.program.json, &setting, &patterns, starts_shown.first()),
            "setting": setting,
            "starts": starts_shown,
            "inputs": small_inputs(instance, &self.program),
            "legend": legend(instance)?,
            "solution": solution.map(known).transpose()?,
            "whyImpossible": if let ReferenceSolution::Impossible(why) = par { Some(reason::sentences(instance, why.as_ref())) } else { None },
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

    /// The page of a game opens with the player on `side`, and with the dice of `seed`, where those are given.
    pub fn text(self, side: Option<usize>, seed: Option<u64>) -> String {
        let rules = self.rules;
        let mut data = json!({ "countsMoves": rules.counts_moves() });
        (data["program"], data["levels"]) = (self.program.json, self.levels.into());
        let (match_script, start) = match &rules.valued {
            Some(valued) => {
                data["terms"] = match_page::terms(valued, side, seed);
                (match_page::SCRIPT, "startGame((data) => new Match(data));\n")
            }
            None => ("", "startGame((data) => new Game(data));\n"),
        };
        // Whoever is sent the page has no use for the folder that the file was in.
        let file = Path::new(&rules.sources[0].name).file_stem().unwrap_or_default().to_string_lossy();
        let scripts = [
            program::SCRIPT,
            include_str!("assets/session.js"),
            include_str!("assets/hint.js"),
            include_str!("assets/pointing.js"),
            include_str!("assets/controls.js"),
            include_str!("assets/game.js"),
            match_script,
            start,
        ];
        let title = rules.title.as_deref().unwrap_or(&file);
        let (body, styles) = (include_str!("assets/game.html"), [include_str!("assets/game.css")]);
        Document { title, body, styles: &styles, scripts: &scripts, data }.text(rules)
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
