//! What the terminal's loop asks of a level that is being played, whether of a puzzle or of a game.

use itertools::Itertools;

use super::keyboard::PlayerInput;
use crate::api::host::Solver;
use crate::base::diagnostic::one_line;
use crate::base::limits::Run;
use crate::lang::instance::Tried;
use crate::lang::typing::ARROWS;

pub trait Controller {
    /// What is said once, before the level's start is shown.
    fn opening(&self, solver: &Solver) -> String;

    fn handle(&mut self, solver: &Solver, input: &PlayerInput) -> Run<Response>;

    /// Every move that was tried in the state last shown, whether or not it is available.
    fn tried(&self) -> &[Tried];

    /// Each key of the moves in `tried`, with the name of the first move that has that key.
    fn named_keys(&self) -> Vec<(&str, &str)> {
        let keys = self.tried().iter().filter_map(|tried| Some((tried.key.as_deref()?, tried.name.as_str())));
        // A typed name counts before a key, so a key that is the name of another move cannot be used.
        let is_shadowed =
            |key: &str, name: &str| key != name && self.tried().iter().any(|other| other.name == key);
        keys.filter(|(key, name)| !is_shadowed(key, name)).unique_by(|(key, _)| *key).collect()
    }

    fn keys(&self) -> Vec<String> {
        // A key that begins a longer name waits for Enter, or else `R2` could not be typed.
        let begins_name = |key: &str| {
            self.tried().iter().any(|tried| {
                tried.name.len() > key.len()
                    && tried.name.starts_with(key)
                    && tried.key.as_deref() != Some(key)
            })
        };
        self.named_keys()
            .into_iter()
            .filter(|(key, _)| ARROWS.contains(key) || !begins_name(key))
            .map(|(key, _)| key.into())
            .collect()
    }
}

pub enum Response {
    /// Print the text and stay on this level.
    Stay(String),
    /// Print the text and go to the level with this index, or quit if there is none.
    Leave(String, Option<usize>),
}

/// A level's place among the levels of the input.
#[derive(Clone, Copy)]
pub struct Place {
    /// From 0.
    pub level: usize,
    pub levels: usize,
}

impl Place {
    pub fn next(self) -> Option<usize> {
        Some(self.level + 1).filter(|next| *next < self.levels)
    }

    pub fn go_to(self, level: Option<usize>) -> Response {
        match level {
            Some(_) => Response::Leave(String::new(), level),
            None => say(&format!("There is no such level: the input has {}.", self.levels)),
        }
    }
}

pub fn say(remark: &str) -> Response {
    Response::Stay(one_line(remark).into_owned() + "\n")
}

/// The item at the position that the text `number` gives, counting from 1.
pub fn numbered<T>(mut items: impl Iterator<Item = T>, number: &str) -> Option<T> {
    items.nth(number.parse::<usize>().ok()?.checked_sub(1)?)
}
