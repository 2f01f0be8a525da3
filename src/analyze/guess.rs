//! The machine's move in a game that is too large to value: a look-ahead of one move and one reply.

use crate::base::limits::Run;
use crate::lang::instance::{Choice, Instance, Step};
use crate::lang::typing::rules::Body;

/// The place of a move that wins at once, or else of one that does not lose at once. Among equals it is the one with the
/// most points, then the one that `guide` likes best, and then the first. Outcomes count by their weights.
pub fn best_guess(instance: &Instance, choices: &[Choice]) -> Run<usize> {
    let mut best = (0, [f64::NEG_INFINITY; 2]);
    for (place, choice) in choices.iter().enumerate() {
        let rating = [
            expected(choice, |step| gain(instance, step, true))?,
            expected(choice, |step| for_mover(instance, step, instance.case.rules.guide.as_ref()))?,
        ];
        if rating > best.1 {
            best = (place, rating);
        }
    }
    Ok(best.0)
}

/// The weighted mean over the outcomes of a move.
fn expected(choice: &Choice, rate: impl Fn(&Step) -> Run<f64>) -> Run<f64> {
    let (mut sum, mut weights) = (0.0, 0.0);
    for step in &choice.outcomes {
        let weight = f64::from(step.label().weight());
        (sum, weights) = (sum + weight * rate(step)?, weights + weight);
    }
    Ok(sum / weights)
}

/// What a step brings its mover: its points, and the ending or, if `sees_reply`, the opponent's best reply. A win is 1.
fn gain(instance: &Instance, step: &Step, sees_reply: bool) -> Run<f64> {
    instance.limits().poll()?;
    let replies = instance.choices(&step.state)?;
    let later = if replies.is_empty() {
        let valued = instance.case.rules.valued.as_ref();
        for_mover(instance, step, valued.and_then(|valued| valued.ending_value.as_ref()))?
    } else if sees_reply && !step.label().again() {
        let mut best_reply = f64::NEG_INFINITY;
        for reply in &replies {
            best_reply = best_reply.max(expected(reply, |step| gain(instance, step, false))?);
        }
        -best_reply
    } else {
        0.0
    };
    Ok(step.label().amount() as f64 + later)
}

/// Evaluates a rule, which speaks of the player to move, after a step. Gives it from the side of the step's mover.
fn for_mover(instance: &Instance, step: &Step, rule: Option<&Body>) -> Run<f64> {
    let Some(rule) = rule else { return Ok(0.0) };
    let value = instance.machine_at(&step.state).run(rule)?.int() as f64;
    Ok(if step.label().again() { value } else { -value })
}
