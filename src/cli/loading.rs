//! Turns a puzzle file into rules, within the limits on time and memory.

use crate::diagnostic::Source;
use crate::limits::{During, Halt, Limit, Limits, Run, Task, wait_for};
use crate::typing::rules::Rules;
use crate::typing::{self, Extras};

/// The key and the built-in function that take a regular expression.
const PATTERN_WORDS: [&str; 2] = ["ignore", "matches"];

/// The type checker bounds its own work, except for compiling regular expressions, which cannot poll and can take
/// minutes. So rules that may have any are checked on a thread, which is waited for until a limit is reached.
pub fn load(file: Source, extras: &Extras, limits: &Limits) -> Run<Rules> {
    let conditions = [extras.goal, extras.claim, extras.filter];
    let has_pattern = |text: &str| PATTERN_WORDS.iter().any(|word| text.contains(word));
    if !has_pattern(&file.text) && !conditions.into_iter().flatten().any(has_pattern) {
        return Ok(typing::load(file, extras)?);
    }
    let [goal, claim, filter] = conditions.map(|condition| condition.map(str::to_owned));
    let check = move || {
        let extras = Extras { goal: goal.as_deref(), claim: claim.as_deref(), filter: filter.as_deref() };
        Ok(typing::load(file, &extras))
    };
    // The system refuses a thread only for want of memory.
    let checked = wait_for(check, || limits.poll()).and_then(|started| started.map_err(|_| Limit::Memory));
    Ok(checked.map_err(Halt::from).during(Task::Compiling)??)
}
