//! What `verify`, `prove` and `analyze` have found, as people read it.

use super::picture::Picture;
use super::reason;
use super::stop;
use super::text::{self, STRONG, Sink, impossible, measure};
use crate::analyze::answer::Answer;
use crate::analyze::design::Analysis;
use crate::analyze::difficulty::Difficulty;
use crate::analyze::verify::{FirstMistake, Verdict};
use crate::base::diagnostic::{counted, grouped, one_line};
use crate::base::limits::{Limit, Run};
use crate::lang::instance::{Instance, Walk, abridge};
use crate::solve::Reason;

/// The sentences that explain a verdict.
pub fn verdict(instance: &Instance, verdict: &Verdict) -> Run<Vec<String>> {
    let showing = |opening: &str, state| text::showing(instance, opening, state);
    let moves = |walk: &Walk| abridge(walk.names().collect());
    Ok(match verdict {
        Verdict::Best(walk) => vec![format!("This is a best solution: {}.", measure(instance, walk)?)],
        Verdict::RightlyImpossible => vec!["This is right: the goal is impossible.".into()],
        Verdict::WronglyImpossible(best) => {
            vec![format!("This is wrong: the goal can be reached in {}.", measure(instance, best)?)]
        }
        Verdict::Illegal(illegal) if instance.starts.is_empty() => vec![illegal.problem.clone()],
        Verdict::Illegal(illegal) => {
            [vec![illegal.problem.clone()], showing("The state there is", illegal.walk.end())?].concat()
        }
        Verdict::Unfinished(walk) => {
            let end =
                showing(&format!("After {} the state is", counted(walk.steps.len(), "move")), walk.end())?;
            [vec!["The moves are legal, but the goal is not reached.".into()], end].concat()
        }
        Verdict::Unproved { walk, stop } => {
            let known = stop.bound.filter(|bound| bound.value() != 0);
            let known = known.map(|bound| format!(": {}", stop::bound(bound))).unwrap_or_default();
            vec![
                format!("The moves are legal, and reach the goal in {}.", measure(instance, walk)?),
                format!("Whether that is best is not known{known}."),
            ]
        }
        Verdict::NotBest { walk, best, fault } => {
            let loss = match *fault {
                FirstMistake::Start => showing("No best solution starts from", &walk.start)?,
                FirstMistake::After(sound) => vec![match walk.steps.get(sound) {
                    Some(step) => {
                        format!("Move {}, {}, is the first that loses the optimum.", sound + 1, step.name)
                    }
                    None => "It stops too soon: a best solution goes on from there.".into(),
                }],
                FirstMistake::Unknown(Limit::Unconfirmed) => Vec::new(),
                FirstMistake::Unknown(limit) => {
                    vec![format!("The search for the first wrong move {}.", stop::cause(limit))]
                }
            };
            let example = if best.steps.is_empty() { String::new() } else { format!(": {}", moves(best)) };
            let reached = format!("The goal is reached in {}, which is not best.", measure(instance, walk)?);
            let quality = if *fault == FirstMistake::Unknown(Limit::Unconfirmed) { "better" } else { "best" };
            let other = format!("A {quality} solution has {}{example}.", measure(instance, best)?);
            [vec![reached], loss, vec![other]].concat()
        }
    })
}

/// The answer to the search for a counterexample.
pub fn claim(instance: &Instance, answer: &Answer, out: Sink) -> Run<()> {
    let Some(walk) = &answer.solution else {
        return out(&format!(
            "{STRONG}It holds in every state that can be reached.{STRONG:#}\n{}",
            text::reasons(&reason::sentences(instance, answer.why.as_ref()))
        ));
    };
    match walk.steps.len() {
        0 => out(&format!("{STRONG}It fails at the start.{STRONG:#}\n"))?,
        moves => {
            out(&format!("{STRONG}It fails after {}, and no sooner.{STRONG:#}\n", counted(moves, "move")))?
        }
    }
    text::drawn_steps(instance, walk, out)
}

/// `why` is the reason that the goal is impossible, if it is.
pub fn analysis(instance: &Instance, analysis: &Analysis, why: Option<&Reason>) -> Run<String> {
    let Analysis { states, goals, best, ways, dead_ends, hardest, unused_moves, tally, difficulty, .. } =
        analysis;
    let ways = match ways.as_ref().map(grouped) {
        Some(one) if one == "1" => "1, so the solution is unique".into(),
        Some(none) if none == "0" => none,
        Some(many) => format!("{many}, so the solution is not unique"),
        None => "endlessly many, round a cycle that costs nothing".into(),
    };
    let unused = match unused_moves.join(", ") {
        _ if unused_moves.is_empty() => "none".into(),
        moves if instance.is_symmetric() => moves + ", in the one state that stands for each form",
        moves => moves,
    };
    let rows = [
        ("states", grouped(states) + if instance.is_symmetric() { ", up to symmetry" } else { "" }),
        ("goals", grouped(goals)),
        ("best solution", best.as_ref().map_or(Ok("none".into()), |walk| measure(instance, walk))?),
        ("best solutions", ways),
        ("dead ends", grouped(dead_ends)),
        ("never available", unused),
    ];
    let for_people = difficulty.iter().zip(best).flat_map(|(difficulty, best)| {
        let lost = difficulty.first_losing_move.map_or("never".into(), |number| format!("at move {number}"));
        let [ever, in_fewest] = chances(difficulty);
        [
            (
                "forced moves",
                format!("{} of {}", grouped(difficulty.forced_moves), grouped(best.steps.len())),
            ),
            ("can be lost", lost),
            (
                "random play",
                format!("solves it with chance {ever}, and in the fewest moves with chance {in_fewest}"),
            ),
        ]
    });
    let mut text: String = rows
        .into_iter()
        .chain(for_people)
        .map(|(key, value)| format!("{key:<17}{}\n", one_line(&value)))
        .collect();
    let Some(hardest) = hardest else {
        return Ok(format!("{text}\n{}", impossible(&reason::sentences(instance, why))));
    };
    text.extend(
        reason::refusals(instance, &tally.refused).map(|bounds| format!("\n{}\n", one_line(&bounds))),
    );
    let (count, length) = (counted(hardest.count, "state"), counted(hardest.length, "move"));
    text += &format!("\n{STRONG}Farthest from a goal: {count}, at {length}.{STRONG:#}\n");
    for state in &hardest.states {
        let lines = Picture::of(instance, state)?.lines(None);
        text += &format!("{}{}\n", if lines.len() > 1 { "\n" } else { "" }, lines.join("\n"));
    }
    if hardest.count > hardest.states.len() {
        text += &format!("\nand {} more\n", grouped(hardest.count - hardest.states.len()));
    }
    Ok(text)
}

/// The chances that random play reaches a goal, at all and in the fewest moves, to three digits. A chance that is known
/// only to lie between two bounds is a range.
pub fn chances(difficulty: &Difficulty) -> [String; 2] {
    let figure = |chance: f64| {
        let scientific = format!("{chance:.2e}");
        if chance > 0.0 && chance < 0.001 {
            scientific
        } else {
            scientific.parse().unwrap_or(chance).to_string()
        }
    };
    let ever = difficulty.chance().map_or_else(|| difficulty.chance_bounds.map(figure).join(".."), figure);
    [ever, figure(difficulty.chance_in_fewest)]
}
