//! What `play` shows of a game or of a puzzle with chance: who plays what, the points, hints and the result.

use super::stop;
use super::text::STRONG;
use super::turn::{drawn_position, numbered_menu};
use super::valuation::{brief, player};
use crate::analyze::match_play::Match;
use crate::analyze::strategy::Advice;
use crate::base::diagnostic::{counted, one_line, shorten};
use crate::base::limits::{Run, Stop};
use crate::lang::instance::{Choice, Instance};
use crate::lang::typing::rules::Contest;

pub(super) fn is_for_points(contest: Contest) -> bool {
    matches!(contest, Contest::Margin | Contest::ExpectedMargin)
}

/// What the sum of a puzzle's costs is called, if it counts.
pub(super) fn total_name(contest: Contest) -> Option<&'static str> {
    match contest {
        Contest::MinExpected | Contest::MinWorst => Some("Cost"),
        Contest::MaxExpected => Some("Total"),
        _ => None,
    }
}

/// The words of a hint that come before the value.
pub(super) fn outlook(contest: Contest) -> &'static str {
    match contest {
        Contest::Verdict => "With best play, your game is",
        Contest::Margin => "With best play, your margin from here on is",
        Contest::ChanceOfWinning => "With best play, your chance of winning is",
        Contest::ExpectedMargin => "With best play, your expected margin from here on is",
        Contest::MaxProbability => "With best play, your chance of reaching the goal is",
        Contest::MinExpected => "With best play, the expected cost from here on is",
        Contest::MaxExpected => "With best play, the expected total from here on is",
        Contest::MinWorst => "With best play, the cost from here on is at most",
    }
}

/// Who plays which side, and what decides the outcomes.
pub fn opening(instance: &Instance, played: &Match) -> String {
    let mut text = String::new();
    if played.contest.is_game() {
        let [own, other] = [played.side, 1 - played.side].map(|side| instance.player_name(side));
        text += &format!("You play {own}, and the machine plays {other}.\n");
    }
    if played.contest == Contest::MinWorst {
        text += "Each move gets its worst outcome.\n";
    } else if instance.case.rules.moves.iter().any(|rule| rule.chance.is_some()) {
        text += &format!("The dice are those of `--seed {}`.\n", played.seed);
    }
    text
}

/// The last move with its outcome, the position that it leads to, and the points or the cost so far.
pub fn position(instance: &Instance, played: &Match) -> Run<String> {
    let (contest, made) = (played.contest, played.walk.steps.len());
    let heading = played.walk.steps.last().map_or("start".into(), |step| {
        let mover = match played.movers()[made - 1] == played.side {
            _ if !contest.is_game() => "",
            true => "You: ",
            false => "The machine: ",
        };
        let amount = step.label().amount();
        let points =
            if is_for_points(contest) && amount != 0 { format!(" ({amount:+})") } else { String::new() };
        format!("{made}. {mover}{}{points}", one_line(&shorten(&step.name, 200)))
    });
    let totals = match total_name(contest) {
        Some(name) => format!("{name}: {}.\n", played.totals()[0]),
        None if is_for_points(contest) => format!("Points: {}.\n", points(played, played.totals())),
        None => String::new(),
    };
    Ok(drawn_position(instance, &played.walk, &heading)? + &totals)
}

fn points(played: &Match, totals: [i64; 2]) -> String {
    format!("you {}, the machine {}", totals[played.side], totals[1 - played.side])
}

/// How play has ended, in a position with no moves.
pub fn result(instance: &Instance, played: &Match) -> Run<String> {
    let sentence = if played.contest.is_game() {
        let (mut totals, mover) = (played.totals(), played.mover());
        totals[mover] = totals[mover].saturating_add(played.ending(instance)?);
        let winner = usize::from(totals[1] > totals[0]);
        let verdict = match () {
            () if totals[0] == totals[1] => "The game is a draw.".into(),
            () if winner == played.side => format!("{} has won: that is you.", player(instance, winner)),
            () => format!("{} has won: that is the machine.", player(instance, winner)),
        };
        match is_for_points(played.contest) {
            true => format!("{verdict} Final points: {}.", points(played, totals)),
            false => verdict,
        }
    } else if instance.is_goal(played.walk.end())? {
        format!("You have reached the goal in {}.", counted(played.walk.steps.len(), "move"))
    } else {
        "No move is left, so play is over.".into()
    };
    Ok(format!("{STRONG}{sentence}{STRONG:#}\n"))
}

pub fn menu(choices: &[Choice]) -> String {
    numbered_menu(choices.iter().map(|choice| one_line(&shorten(&choice.name, 200)).into_owned()))
}

pub fn hint(contest: Contest, advice: Result<Advice, Stop>, choices: &[Choice]) -> String {
    match advice {
        Ok(Advice { value, best: Some(best), .. }) => {
            format!("Try {} (#{}). {} {}.", choices[best].name, best + 1, outlook(contest), brief(&value))
        }
        Ok(_) => "The goal cannot be made certain from here.".into(),
        Err(stop) => format!("No hint: the search {}.", stop::cause(stop.limit)),
    }
}

/// The notice that a limit has kept the machine's move, or the worst outcome, from being found.
pub fn guess(contest: Contest, stop: Stop) -> String {
    let instead = if contest.is_game() { "it plays its best guess" } else { "dice pick the outcome" };
    format!(
        "\nThe machine cannot value this position, as the search {}, so {instead}.\n",
        stop::cause(stop.limit)
    )
}
