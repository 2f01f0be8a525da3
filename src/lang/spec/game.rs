//! What a file asks for: the `best` of a `[goal]`, or a `[game]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Placed, Text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Best {
    /// The least total cost.
    #[default]
    MinSum,
    /// The greatest total cost.
    MaxSum,
    /// The least cost of the dearest move.
    MinMax,
    /// The greatest cost of the cheapest move.
    MaxMin,
    /// With chance: the greatest chance of reaching the goal.
    MaxProbability,
    /// With chance: the least expected cost of making the goal certain.
    MinExpected,
    /// With chance: the greatest expected total of the costs.
    MaxExpected,
    /// With chance: the least cost that suffices whatever the outcomes.
    MinWorst,
}

/// Which path to a goal is best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    #[default]
    MinSum,
    MaxSum,
    MinMax,
    MaxMin,
}

impl Best {
    /// A puzzle with chance has no best path, and so has the default.
    pub fn objective(self) -> Objective {
        match self {
            Self::MaxSum => Objective::MaxSum,
            Self::MinMax => Objective::MinMax,
            Self::MaxMin => Objective::MaxMin,
            _ => Objective::MinSum,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "the table [game]")]
pub struct Game {
    /// The labels of the two players, which form the enum `Player`; ["first", "second"] if absent.
    pub players: Option<Placed<Vec<Text>>>,
    /// Who moves first. It may use inputs.
    pub begins: Option<Placed<Code>>,
    /// The condition under which the player to move has won.
    pub won: Option<Placed<Code>>,
    /// The condition under which the player to move has lost.
    pub lost: Option<Placed<Code>>,
    /// The condition under which the game is drawn.
    pub drawn: Option<Placed<Code>>,
    /// What befalls a player with no move; "lost" if absent.
    pub stuck: Option<Placed<Verdict>>,
    /// In a game for points, a condition that ends it.
    pub over: Option<Placed<Code>>,
    /// In a game for points, what the player to move gets at its end.
    pub points: Option<Placed<Code>>,
    /// How good the position looks for the player to move. It orders the search, and promises nothing.
    pub guide: Option<Placed<Code>>,
}

/// How a game ends for the player to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// That player wins
    Won,
    /// The other player wins
    Lost,
    /// Neither wins
    Drawn,
}

impl Verdict {
    pub(crate) fn sign(self) -> i64 {
        i64::from(self == Self::Won) - i64::from(self == Self::Lost)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Lost => "lost",
            Self::Drawn => "drawn",
        }
    }
}
