//! Values games for two that have no chance. A position is a state of a [`System`], whose costs are [`Label`]s.
//!
//! Values are in negamax form: each is for the player to move.

mod alpha_beta;
mod memo;
mod retrograde;
mod tabulation;
mod team;
mod transpositions;

pub use alpha_beta::AlphaBeta;
pub use retrograde::retrograde;
pub use tabulation::{Tabulated, Tabulation};
pub use team::{Interruption, Member, Team};
use transpositions::Transpositions;

use super::{Expand, Failure};
use crate::base::diagnostic::Diagnostic;
use crate::base::label::Label;
use crate::base::limits::{Halt, Run};

/// A margin of points, or a verdict. A win in `n` moves is `WIN - n`, a loss is the negative of that, and a draw is 0.
pub type GameScore = i32;

pub const WIN: GameScore = 1 << 30;

/// The scores between two bounds, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub low: GameScore,
    pub high: GameScore,
}

impl Window {
    pub const ALL: Self = Self { low: -WIN, high: WIN };

    pub fn clamp(self, score: GameScore) -> GameScore {
        score.clamp(self.low, self.high)
    }
}

/// What a game is played for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scoring {
    Verdict,
    Points,
}

impl Scoring {
    /// The score of a move for its mover, given the score of the position that it leads to. For points, it may pass
    /// [`WIN`], which [`Self::checked`] refuses.
    #[inline(always)]
    pub fn of_move(self, label: Label, after: GameScore) -> GameScore {
        let own = if label.again() { after } else { -after };
        match self {
            Self::Verdict => own - own.signum(),
            Self::Points => own + label.amount() as GameScore,
        }
    }

    /// The bar at which to test the position after a move, to learn whether the move scores more than `bar`. It does if that
    /// position scores more than the result where the mover goes again, and if it does not where the turn passes.
    #[inline]
    pub fn bar_after(self, label: Label, bar: GameScore) -> GameScore {
        let own = match self {
            Self::Verdict => bar + GameScore::from(bar > 0) - GameScore::from(bar < -1),
            Self::Points => {
                (i64::from(bar) - label.amount()).clamp((-WIN).into(), i64::from(WIN) - 1) as GameScore
            }
        };
        if label.again() { own } else { -own - 1 }
    }

    /// The score of a position that has no moves, given what the rules say of it.
    pub fn of_ending(self, ending: i64) -> Run<GameScore> {
        match self {
            Self::Verdict => Ok(ending as GameScore * WIN),
            Self::Points => self.checked(ending),
        }
    }

    #[inline]
    fn checked(self, score: i64) -> Run<GameScore> {
        if self == Self::Points && score.unsigned_abs() >= WIN as u64 {
            return Err(Diagnostic::new("a margin of points passes the limit of 2^30").into());
        }
        Ok(score as GameScore)
    }

    fn at_end(self, worker: &mut impl Expand, position: &[u64]) -> Run<GameScore> {
        let mut ending = [0];
        worker.endings(position, &mut ending).map_err(|Failure { halt, .. }| halt)?;
        self.of_ending(ending[0] as i64)
    }
}

/// How many positions have each verdict, for the player to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdicts {
    pub won: u64,
    pub lost: u64,
    pub drawn: u64,
}

impl FromIterator<GameScore> for Verdicts {
    fn from_iter<I: IntoIterator<Item = GameScore>>(scores: I) -> Self {
        let mut counts = [0; 3];
        scores.into_iter().for_each(|score| counts[(score.signum() + 1) as usize] += 1);
        let [lost, drawn, won] = counts;
        Self { won, lost, drawn }
    }
}

/// The error for a move that is labelled [`Label::INVALID`].
pub fn out_of_range() -> Halt {
    Diagnostic::new("a move's weight, points or cost is out of range")
        .help("a weight is from 0 to 2^30 - 1, and points and costs are less than 2^30 from 0")
        .into()
}
