//! The API of the library. A [`Session`] holds a puzzle, its settings and the tables that its cases share, and answers
//! every question.
//!
//! Other programs get each answer as owned data, from the methods in `questions.rs`. The command line prints answers of
//! any size as it goes, so it borrows the same answers in their compact form, through [`Session::ask`].
//! The Python module uses that method too.

mod answers;
mod error;
pub(crate) mod objects;
mod options;
mod puzzle;
mod questions;
mod session;

pub use answers::{
    Analysis, Answer, BestSolutions, Check, Claim, Level, Move, Solution, State, Valuation, Verdict,
};
pub use error::Error;
pub use options::{LevelOptions, Options};
pub use puzzle::{Case, Puzzle};
pub use session::Session;

/// All that the command line and Python may name of the lower layers.
pub(crate) mod host {
    // Questions about one case, and their answers.
    pub use super::session::Role;
    pub use crate::analyze::answer::{Answer, Quality};
    pub use crate::analyze::design::Analysis;
    pub use crate::analyze::generate::{Generated, Level, NearMiss, Request, Requirements, SignCount};
    pub use crate::analyze::listing::Order;
    pub use crate::analyze::match_play::Match;
    pub use crate::analyze::play::{PlayStatus, Playthrough};
    pub use crate::analyze::reference::ReferenceSolution;
    pub use crate::analyze::side_limits::SideLimits;
    pub use crate::analyze::valuation::Wanted;
    pub use crate::analyze::verify::Verdict;
    pub use crate::search::Path;
    pub use crate::search::bfs::{Layers, Unfinished};
    pub use crate::solve::{Drawn, Rated, Rating, Solver, Value};

    // What the host provides: settings, threads, a store for tables, a work folder and a network.
    pub use crate::derived::{TableCache, TableKey, TableStore};
    pub use crate::engine::{Engine, Settings, Strategy};
    pub use crate::search::external::{
        AtomicFile, ExternalContext, Instruction, Message, Transport, UnmarkedFiles, WorkFolder, damaged,
        failure, garbled, matches_magic, sync_folder,
    };
    pub use crate::search::in_parallel;
}
