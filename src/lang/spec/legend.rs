//! The section `[legend]`: how a page draws each sign of a picture.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Placed, Text};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { name = \"robot\", colour = \"red\", shape = \"disc\" }"
)]
pub struct Sign {
    /// What it is called.
    pub name: Option<String>,
    /// A colour of CSS, such as "red" or "#d92d20".
    #[serde(alias = "color")]
    pub colour: Option<Text>,
    /// What it is drawn as.
    pub shape: Option<Shape>,
    /// What is written on it, such as an emoji.
    pub text: Option<String>,
    /// An expression for a position, or for several, where it lies under or beside what `draw` shows.
    pub at: Option<Placed<Code>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    #[serde(alias = "square")]
    Tile,
    #[serde(alias = "circle")]
    Disc,
    Card,
    Slot,
    Tube,
    Ring,
    Dot,
    Diamond,
    Triangle,
    Star,
    Cross,
    ArrowUp,
    ArrowDown,
    ArrowLeft,
    ArrowRight,
    Wall,
    Floor,
    Water,
    Bar,
    Pole,
    Lamp,
    Text,
    Blank,
}
