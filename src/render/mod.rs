//! Answers as text, JSON and pictures. Nothing here searches, or touches a file or the terminal.
//!
//! Text for the terminal carries its styles, which are stripped where colour is off. An author's own text
//! goes through [`printable`](crate::base::diagnostic::printable) before any style is added, or through
//! [`one_line`](crate::base::diagnostic::one_line) if it is a name or another field of one line.

pub mod chart;
mod document;
pub mod dot;
pub mod escaped_json;
pub mod format;
pub mod game;
pub mod html;
mod identity;
pub mod json;
mod layered;
mod legend;
pub mod match_page;
pub mod match_turn;
pub mod picture;
pub mod program;
pub mod reason;
pub mod review;
mod row;
pub mod scene;
mod shading;
#[cfg(feature = "python")]
pub mod sketch;
pub mod stop;
pub mod svg;
pub mod text;
pub mod turn;
pub mod valuation;
