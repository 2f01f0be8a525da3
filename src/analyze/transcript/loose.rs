//! A list as people write it: numbered, with repeats, or with names that are nearly right.
//!
//! The text is divided once for all readings. A name counts before any other use of its characters, and the names
//! of refused moves count too, so that an illegal move is never taken for a legal one that looks like it. What could
//! be meant in two ways is refused.

use indexmap::IndexSet;
use itertools::Itertools;

use super::printout;
use super::repeats::{self, MAX_DEPTH, MAX_MOVES, Repeat};
use super::spelling::{self, Likeness, Match};
use super::trail::{Ends, Trail};
use super::{IllegalMove, Readings, is_separator, no_such_move, quote, skip};
use crate::base::diagnostic::{grouped, printable};
use crate::base::limits::{Halt, Limit, Run};
use crate::engine::Space;
use crate::lang::instance::Step;

struct Reader<'a, 't> {
    space: &'a Space<'a>,
    trail: Trail<'a>,
    /// Never empty.
    ends: Ends,
    unread: &'t str,
    /// How many moves were made before the list, and how many of its own have been read.
    made: usize,
    moves: usize,
    /// How many it may have once its repeats are made.
    max_moves: usize,
    /// The number that the next label must have, if the list is numbered.
    next_label: Option<usize>,
    /// Those that are open, the innermost last.
    repeats: Vec<Repeat<'t>>,
    has_repeats: bool,
    /// The first name whose last digits might be a count, which matters only in a list that has repeats.
    doubt: Option<IllegalMove>,
}

/// The moves of the states that have been reached.
#[derive(Default)]
struct Choices {
    /// Each with the node that it is made from.
    available: Vec<(usize, Step)>,
    /// Each name with the cause, in the order of the states.
    refused: Vec<(String, String)>,
}

enum Failure {
    IllegalMove(IllegalMove),
    Halt(Halt),
}

type Read<T> = Result<T, Failure>;

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Limit> for Failure {
    fn from(limit: Limit) -> Self {
        Self::Halt(limit.into())
    }
}

pub fn follow(space: &Space, text: &str, made: usize) -> Run<Readings> {
    let (trail, ends) = Trail::new(space);
    let mut reader = Reader {
        space,
        trail,
        ends,
        unread: skip(text),
        made,
        moves: 0,
        max_moves: MAX_MOVES + text.len(),
        next_label: None,
        repeats: Vec::new(),
        has_repeats: false,
        doubt: None,
    };
    match (reader.list(), reader.doubt) {
        (Err(Failure::Halt(halt)), _) => Err(halt),
        (_, Some(doubt)) if reader.has_repeats => Ok(Err(doubt)),
        (Err(Failure::IllegalMove(illegal)), _) => Ok(Err(illegal)),
        (Ok(()), _) => Ok(Ok(reader.trail.walks_to(&reader.ends))),
    }
}

impl Choices {
    /// The names that a text begins with: the longest first, and of those the nearest.
    fn matches<'t>(&self, text: &'t str) -> Vec<Match<'_, 't>> {
        let available = self.available.iter().map(|(_, step)| step.name.as_str());
        let names: IndexSet<_> =
            available.chain(self.refused.iter().map(|(name, _)| name.as_str())).collect();
        let matches = names.into_iter().filter_map(|name| spelling::find(text, name));
        matches.sorted_by_key(|found| (found.rest.len(), found.likeness)).collect()
    }

    fn begin(&self, text: &str) -> bool {
        !self.matches(text).is_empty()
    }
}

impl<'t> Reader<'_, 't> {
    fn list(&mut self) -> Read<()> {
        self.unread = printout::after_heading(self.unread).unwrap_or(self.unread);
        if let Some(state) = printout::at_start_state(self.space, self.unread) {
            self.unread = state;
            self.state()?;
        }
        self.next_label = printout::label(skip(self.unread)).map(|(number, _)| number);
        loop {
            self.unread = skip(self.unread);
            if self.unread.is_empty() {
                break;
            }
            let choices = self.choices(self.ends.values().copied())?;
            self.label(&choices)?;
            self.open_repeats(&choices)?;
            self.name(&choices)?;
            self.close_repeats()?;
            if self.next_label.is_some() {
                self.unread = printout::after_cost(self.unread).unwrap_or(self.unread);
                self.state()?;
            }
        }
        match self.repeats.last() {
            Some(open) => self.refuse(format!("The bracket at {} is never closed.", quote(open.written))),
            None => Ok(()),
        }
    }

    fn choices(&self, nodes: impl Iterator<Item = usize>) -> Run<Choices> {
        let mut choices = Choices::default();
        for node in nodes {
            choices.available.extend(self.trail.steps_from(node)?.into_iter().map(|step| (node, step)));
            choices.refused.extend(self.space.refusals(&self.trail.step(node).state)?);
        }
        Ok(choices)
    }

    /// Passes over the number of a move, or of a line of moves.
    fn label(&mut self, choices: &Choices) -> Read<()> {
        let expected = self.next_label.filter(|_| self.repeats.is_empty());
        let Some((expected, (number, rest))) = expected.zip(printout::label(self.unread)) else {
            return Ok(());
        };
        if choices.matches(self.unread).iter().any(|found| found.rest.len() <= rest.len()) {
            return Ok(());
        }
        if number != expected {
            return self.refuse(format!("At {}, the next number should be {expected}.", quote(self.unread)));
        }
        self.next_label = Some(number.saturating_add(1));
        self.unread = skip(rest);
        Ok(())
    }

    /// Keeps the readings that end in the state that is written here, if one is.
    fn state(&mut self) -> Read<()> {
        if !printout::begins_with_state(self.space, self.unread) {
            return Ok(());
        }
        let after = |state: &[u64]| printout::after_state(self.space, self.unread, state);
        let Some(rest) = self.ends.keys().find_map(|state| after(state)) else {
            let written = quote(self.unread.trim_start());
            return self.refuse(match self.moves {
                0 => format!("The list starts from {written}, which is no start state."),
                moves => {
                    format!("Move {} does not lead to {written}, as the list has it.", self.made + moves)
                }
            });
        };
        self.ends.retain(|state, _| after(state).is_some());
        self.unread = rest;
        Ok(())
    }

    fn open_repeats(&mut self, choices: &Choices) -> Read<()> {
        while let Some(mut repeat) = Repeat::open(self.unread, self.moves)
            && !choices.begin(self.unread)
        {
            // In `2(1,2)`, the bracket may be a part of a name.
            let after_count = super::split_digits(self.unread).1;
            if choices.begin(after_count) && !after_count.starts_with(is_separator) {
                (repeat.body, repeat.is_bracketed) = (after_count, false);
            } else if !repeat.is_bracketed {
                break;
            }
            if self.repeats.len() == MAX_DEPTH {
                return self.refuse(format!("At {}, the brackets are too deep.", quote(self.unread)));
            }
            self.unread = skip(repeat.body);
            self.repeats.push(repeat);
            self.has_repeats = true;
        }
        Ok(())
    }

    /// Ends a turn of each repeat that ends here, until one has another to make.
    fn close_repeats(&mut self) -> Read<()> {
        while let Some(innermost) = self.repeats.last() {
            let (mut count, mut rest) = (innermost.count, self.unread);
            if innermost.is_bracketed {
                let Some(after) = skip(rest).strip_prefix(')') else { break };
                rest = after;
            }
            if count.is_none() {
                (count, rest) = self.trailing_count(rest)?;
            }
            let turns_left = count.unwrap_or(1) - innermost.turns - 1;
            let to_come = turns_left.saturating_mul(self.moves - innermost.moves_before);
            if to_come > self.max_moves.saturating_sub(self.moves) {
                let (written, most) = (quote(innermost.written), grouped(MAX_MOVES));
                return self
                    .refuse(format!("The repeat at {written} makes the list longer than {most} moves."));
            }
            if turns_left > 0
                && let Some(innermost) = self.repeats.last_mut()
            {
                innermost.turns += 1;
                innermost.moves_before = self.moves;
                self.unread = innermost.body;
                break;
            }
            self.repeats.pop();
            self.unread = rest;
        }
        Ok(())
    }

    /// The count after a closing bracket, if there is one, and the text after that.
    fn trailing_count(&self, text: &'t str) -> Read<(Option<usize>, &'t str)> {
        let Some((count, rest)) = repeats::trailing_count(text) else { return Ok((None, text)) };
        let (at, repeated) = (text.trim_start(), format!("the bracket {count} times"));
        let choices = self.choices(self.ends.values().copied())?;
        if let Some(found) = choices.matches(at).first() {
            return Err(Failure::IllegalMove(
                self.ambiguity(at, &[repeated, format!("the move {}", found.name)]),
            ));
        }
        if text.starts_with(|c: char| c.is_ascii_digit()) && runs_on(rest) {
            return Err(Failure::IllegalMove(
                self.ambiguity(at, &[repeated, format!("what follows {count} times")]),
            ));
        }
        Ok((Some(count), rest))
    }

    /// Makes the move that is named here.
    fn name(&mut self, choices: &Choices) -> Read<()> {
        let (matches, number) = (choices.matches(self.unread), self.made + self.moves + 1);
        let Some(&best) = matches.first() else {
            let problem =
                no_such_move(self.space, &self.trail.step(self.ends[0]).state, number, self.unread)?;
            return Err(Failure::IllegalMove(self.illegal(problem)));
        };
        if best.likeness != Likeness::Exact {
            self.rule_out_rivals(choices, &matches)?;
        }
        if self.doubt.is_none() {
            self.doubt = self.digits_as_count(&matches);
        }

        let ends = self.after(choices, best.name);
        if ends.is_empty() {
            let refusal = choices.refused.iter().find(|(name, _)| name == best.name);
            let cause = refusal.map_or("", |(_, cause)| cause);
            let written = match (self.repeats.first(), best.likeness) {
                (Some(repeat), _) => format!(" in {},", quote(repeat.written)),
                (None, Likeness::Exact) => String::new(),
                (None, _) => format!(" written {},", quote(self.up_to(best.rest))),
            };
            let problem = format!("Move {number}, {},{written} is illegal: {cause}.", best.name);
            return Err(Failure::IllegalMove(self.illegal(problem)));
        }
        (self.ends, self.unread) = (ends, best.rest);
        self.moves += 1;
        Ok(())
    }

    /// The readings that go on with an available move of this name.
    fn after(&mut self, choices: &Choices, name: &str) -> Ends {
        let mut ends = Ends::new();
        for (parent, step) in choices.available.iter().filter(|(_, step)| step.name == name) {
            self.trail.extend(*parent, step.clone(), &mut ends);
        }
        ends
    }

    /// The first match must be nearer than any as long, and no shorter one may have another name after it.
    fn rule_out_rivals(&mut self, choices: &Choices, matches: &[Match]) -> Read<()> {
        let best = matches[0];
        let mut readings = vec![best.name.to_owned()];
        for rival in &matches[1..] {
            if rival.rest.len() == best.rest.len() {
                readings.extend((rival.likeness == best.likeness).then(|| rival.name.to_owned()));
                continue;
            }
            let ends = self.after(choices, rival.name);
            let later = self.choices(ends.into_values())?;
            let next =
                [&later, choices].into_iter().flat_map(|choices| choices.matches(skip(rival.rest))).next();
            readings.extend(next.map(|next| format!("{} and then {}", rival.name, next.name)));
        }
        if readings.len() == 1 {
            Ok(())
        } else {
            Err(Failure::IllegalMove(self.ambiguity(self.unread, &readings)))
        }
    }

    /// The two meanings of `R2U`, where both `R2` and `R` are names.
    fn digits_as_count(&self, matches: &[Match]) -> Option<IllegalMove> {
        let best = matches.first().filter(|best| runs_on(best.rest))?;
        let written = self.up_to(best.rest);
        let stem = written.trim_end_matches(|c: char| c.is_ascii_digit());
        let count = Some(&written[stem.len()..]).filter(|digits| !digits.is_empty())?;
        let before = match matches.iter().find(|shorter| self.up_to(shorter.rest) == stem) {
            Some(shorter) => format!("{} and then ", shorter.name),
            None if stem.is_empty() => String::new(),
            None => return None,
        };
        Some(self.ambiguity(self.unread, &[best.name.into(), format!("{before}what follows {count} times")]))
    }

    /// The unread text before `rest`.
    fn up_to(&self, rest: &str) -> &'t str {
        &self.unread[..self.unread.len() - rest.len()]
    }

    fn illegal(&self, problem: String) -> IllegalMove {
        let problem = printable(&problem).into_owned();
        IllegalMove { walk: self.trail.walk_to(self.ends[0]), problem, unread: self.unread.len() }
    }

    fn refuse(&self, problem: String) -> Read<()> {
        Err(Failure::IllegalMove(self.illegal(problem)))
    }

    /// It counts as having read the whole text, since a reading that got further has only guessed.
    fn ambiguity(&self, at: &str, readings: &[String]) -> IllegalMove {
        let (number, readings) = (self.made + self.moves + 1, readings.join(", or "));
        let problem = format!("Move {number}, at {}, is ambiguous: it may mean {readings}.", quote(at));
        IllegalMove { unread: 0, ..self.illegal(problem) }
    }
}

/// Whether a move or a bracket begins this text, with nothing to set it off from what came before.
fn runs_on(text: &str) -> bool {
    text.starts_with(|c| !is_separator(c) && c != ')')
}
