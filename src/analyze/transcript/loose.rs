//! Parses a move list as people write it: numbered, with repeats, or with names that are nearly right.
//!
//! The text is split into names once, for all readings. Characters that can be read as a move's name are read that way,
//! in preference to a label, a count or a bracket. The names of unavailable moves count too, so that an illegal move is
//! never mistaken for a similar legal one. Ambiguous text is rejected.

use indexmap::IndexSet;
use itertools::Itertools;

use super::reading_tree::{Ends, ReadingTree};
use super::repeats::{self, MAX_DEPTH, MAX_MOVES, Repeat};
use super::spelling::{self, Closeness, Match};
use super::{IllegalMove, Readings, is_separator, no_such_move, quote, skip};
use super::{printout, turns};
use crate::base::diagnostic::{grouped, printable};
use crate::base::limits::{Halt, Limit, Run};
use crate::engine::Space;
use crate::lang::instance::Step;

struct LooseParser<'a, 't> {
    space: &'a Space<'a>,
    tree: ReadingTree<'a>,
    /// The readings of the text so far. Never empty.
    ends: Ends,
    unread: &'t str,
    /// How many moves were made before the list.
    made: usize,
    /// How many moves of the list have been read.
    moves: usize,
    /// The most moves that the list may have once its repeats are expanded.
    max_moves: usize,
    /// The number that the next label must have, if the list is numbered.
    next_label: Option<usize>,
    /// The repeats that are open, the innermost last.
    repeats: Vec<Repeat<'t>>,
    has_repeats: bool,
    /// The error for the first name whose last digits might be a repeat count. It is reported only if the list turns
    /// out to use repeats.
    count_ambiguity: Option<IllegalMove>,
}

/// The moves that could come next, over all current readings.
#[derive(Default)]
struct Choices {
    /// Each available move, with the node that it is made from.
    available: Vec<(usize, Step)>,
    /// The name of each unavailable move and the reason, in the order of the states.
    refused: Vec<(String, String)>,
    /// Whether the names are in the notation of twisty puzzles.
    are_turns: bool,
}

enum ParseError {
    IllegalMove(IllegalMove),
    Halt(Halt),
}

type ParseResult<T> = Result<T, ParseError>;

impl From<Halt> for ParseError {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Limit> for ParseError {
    fn from(limit: Limit) -> Self {
        Self::Halt(limit.into())
    }
}

/// Parses `text` from each start state. Messages number the moves as if `made` moves came before the list.
pub fn parse(space: &Space, text: &str, made: usize) -> Run<Readings> {
    let (tree, ends) = ReadingTree::new(space);
    let mut parser = LooseParser {
        space,
        tree,
        ends,
        unread: skip(text),
        made,
        moves: 0,
        max_moves: MAX_MOVES + text.len(),
        next_label: None,
        repeats: Vec::new(),
        has_repeats: false,
        count_ambiguity: None,
    };
    match (parser.read_list(), parser.count_ambiguity) {
        (Err(ParseError::Halt(halt)), _) => Err(halt),
        (_, Some(count_ambiguity)) if parser.has_repeats => Ok(Err(count_ambiguity)),
        (Err(ParseError::IllegalMove(illegal)), _) => Ok(Err(illegal)),
        (Ok(()), _) => Ok(Ok(parser.tree.walks_to(&parser.ends))),
    }
}

impl Choices {
    /// The names that `text` begins with, longest first. Among equally long ones, the closest spelling comes first.
    fn matches<'t>(&self, text: &'t str) -> Vec<Match<'_, 't>> {
        let matches = self.names().into_iter().filter_map(|name| spelling::find(text, name));
        let matches = matches.filter(|found| !self.are_turns || found.closeness != Closeness::OtherCase);
        matches.sorted_by_key(|found| (found.rest.len(), found.closeness)).collect()
    }

    fn names(&self) -> IndexSet<&str> {
        let available = self.available.iter().map(|(_, step)| step.name.as_str());
        available.chain(self.refused.iter().map(|(name, _)| name.as_str())).collect()
    }

    fn has_match(&self, text: &str) -> bool {
        !self.matches(text).is_empty()
    }
}

impl<'t> LooseParser<'_, 't> {
    fn read_list(&mut self) -> ParseResult<()> {
        if let Some((trace, indent)) =
            printout::at_trace(self.unread).filter(|(trace, _)| !self.describes_states(trace))
        {
            return self.read_trace(trace, indent);
        }
        if self.choices(self.ends.values().copied())?.are_turns {
            self.unread = turns::without_length(self.unread);
        }
        self.unread = printout::after_heading(self.unread).unwrap_or(self.unread);
        if let Some(state) = printout::at_start_state(self.space, self.unread) {
            self.unread = state;
            self.check_state()?;
        }
        self.next_label = printout::label(skip(self.unread)).map(|(number, _)| number);
        loop {
            self.unread = skip(self.unread);
            if self.unread.is_empty() {
                break;
            }
            let choices = self.choices(self.ends.values().copied())?;
            self.skip_label(&choices)?;
            self.open_repeats(&choices)?;
            self.read_move(&choices)?;
            self.close_repeats()?;
            if self.next_label.is_some() {
                self.unread = printout::after_cost(self.unread).unwrap_or(self.unread);
                self.check_state()?;
            }
        }
        match self.repeats.last() {
            Some(open) => self.refuse(format!("The bracket at {} is never closed.", quote(open.written))),
            None => Ok(()),
        }
    }

    /// Whether a trace gives each state as the values of its variables, which [`Self::check_state`] can test.
    fn describes_states(&self, trace: &str) -> bool {
        let rules = &self.space.case.rules;
        let Some(state) = printout::at_start_state(self.space, trace).filter(|_| rules.valued.is_none())
        else {
            return false;
        };
        rules.draw.is_none() && rules.variables.iter().all(|variable| variable.type_.ty.depth() == 0)
            || self.ends.keys().any(|start| printout::after_state(self.space, state, start).is_some())
    }

    /// Reads the numbered moves of a trace, and passes over their pictures.
    fn read_trace(&mut self, mut rest: &'t str, indent: usize) -> ParseResult<()> {
        loop {
            rest = printout::after_picture(rest, indent);
            self.unread = rest.trim_start();
            if self.unread.is_empty() {
                return Ok(());
            }
            let expected = self.moves + 1;
            let line = self
                .unread
                .lines()
                .next()
                .and_then(printout::label)
                .filter(|(number, _)| *number == expected);
            let Some((_, line)) = line else {
                return self
                    .refuse(format!("At {}, the next number should be {expected}.", quote(self.unread)));
            };
            let choices = self.choices(self.ends.values().copied())?;
            self.unread = printout::traced_name(line.trim_start(), choices.names());
            self.read_move(&choices)?;
            if !self.unread.trim().is_empty() {
                return self.refuse(format!("Move {expected} is followed by {}.", quote(self.unread.trim())));
            }
        }
    }

    fn choices(&self, nodes: impl Iterator<Item = usize>) -> Run<Choices> {
        let mut choices = Choices::default();
        for node in nodes {
            choices.available.extend(self.tree.steps_from(node)?.into_iter().map(|step| (node, step)));
            choices.refused.extend(self.space.refusals(&self.tree.step(node).state)?);
        }
        choices.are_turns = turns::is_used_by(choices.names().into_iter());
        Ok(choices)
    }

    /// Skips a label such as `3.`, which numbers a move or a line of moves, and checks that it is in sequence.
    fn skip_label(&mut self, choices: &Choices) -> ParseResult<()> {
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

    /// If the text gives a state here, skips it and keeps only the readings that end in that state.
    fn check_state(&mut self) -> ParseResult<()> {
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

    fn open_repeats(&mut self, choices: &Choices) -> ParseResult<()> {
        while let Some(mut repeat) = Repeat::open(self.unread, self.moves)
            && !choices.has_match(self.unread)
            && (repeat.is_bracketed || !choices.are_turns)
        {
            // In `2(1,2)`, the bracket may be a part of a name.
            let after_count = super::split_digits(self.unread).1;
            if choices.has_match(after_count) && !after_count.starts_with(is_separator) {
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

    /// Ends an iteration of each repeat that ends here, innermost first. At the first repeat that has iterations left,
    /// rewinds the text to that repeat's body.
    fn close_repeats(&mut self) -> ParseResult<()> {
        while let Some(innermost) = self.repeats.last() {
            let (mut count, mut rest) = (innermost.count, self.unread);
            if innermost.is_bracketed {
                let Some(after) = skip(rest).strip_prefix(')') else { break };
                rest = after;
            }
            if count.is_none() {
                (count, rest) = self.trailing_count(rest)?;
            }
            let iterations_left = count.unwrap_or(1) - innermost.iterations - 1;
            let to_come = iterations_left.saturating_mul(self.moves - innermost.moves_before);
            if to_come > self.max_moves.saturating_sub(self.moves) {
                let (written, most) = (quote(innermost.written), grouped(MAX_MOVES));
                return self
                    .refuse(format!("The repeat at {written} makes the list longer than {most} moves."));
            }
            if iterations_left > 0
                && let Some(innermost) = self.repeats.last_mut()
            {
                innermost.iterations += 1;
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
    fn trailing_count(&self, text: &'t str) -> ParseResult<(Option<usize>, &'t str)> {
        let Some((count, rest)) = repeats::trailing_count(text) else { return Ok((None, text)) };
        let (at, repeated) = (text.trim_start(), format!("the bracket {count} times"));
        let choices = self.choices(self.ends.values().copied())?;
        if choices.are_turns && at.starts_with('x') {
            let readings = [repeated, "a turn of the whole puzzle".into()];
            return Err(ParseError::IllegalMove(self.ambiguity(at, &readings)));
        }
        if let Some(found) = choices.matches(at).first() {
            return Err(ParseError::IllegalMove(
                self.ambiguity(at, &[repeated, format!("the move {}", found.name)]),
            ));
        }
        if text.starts_with(|c: char| c.is_ascii_digit()) && starts_without_separator(rest) {
            return Err(ParseError::IllegalMove(
                self.ambiguity(at, &[repeated, format!("what follows {count} times")]),
            ));
        }
        Ok((Some(count), rest))
    }

    /// Reads the next name and makes its move.
    fn read_move(&mut self, choices: &Choices) -> ParseResult<()> {
        let (matches, number) = (choices.matches(self.unread), self.made + self.moves + 1);
        if choices.are_turns
            && let Some((name, rest)) =
                turns::power(self.space, &self.tree.step(self.ends[0]).state, self.unread)?
            && matches.first().is_none_or(|best| best.rest.len() > rest.len())
        {
            (self.ends, self.unread) = (self.after(choices, &name), rest);
            self.moves += 1;
            return Ok(());
        }
        let Some(&best) = matches.first() else {
            let problem = no_such_move(self.space, &self.tree.step(self.ends[0]).state, number, self.unread)?;
            return Err(ParseError::IllegalMove(self.illegal(problem)));
        };
        if best.closeness != Closeness::Exact {
            self.require_unambiguous(choices, &matches)?;
        }
        if self.count_ambiguity.is_none() {
            self.count_ambiguity = self.digits_as_count(&matches);
        }

        let ends = self.after(choices, best.name);
        if ends.is_empty() {
            let refusal = choices.refused.iter().find(|(name, _)| name == best.name);
            let cause = refusal.map_or("", |(_, cause)| cause);
            let written = match (self.repeats.first(), best.closeness) {
                (Some(repeat), _) => format!(" in {},", quote(repeat.written)),
                (None, Closeness::Exact) => String::new(),
                (None, _) => format!(" written {},", quote(self.up_to(best.rest))),
            };
            let problem = format!("Move {number}, {},{written} is illegal: {cause}.", best.name);
            return Err(ParseError::IllegalMove(self.illegal(problem)));
        }
        (self.ends, self.unread) = (ends, best.rest);
        self.moves += 1;
        Ok(())
    }

    /// Extends the readings by each available move called `name`, and returns the new ends.
    fn after(&mut self, choices: &Choices, name: &str) -> Ends {
        let mut ends = Ends::new();
        for (parent, step) in choices.available.iter().filter(|(_, step)| step.name == name) {
            self.tree.extend(*parent, step.clone(), &mut ends);
        }
        ends
    }

    /// Rejects an inexact first match that is ambiguous. It is ambiguous if an equally long match is spelt as closely,
    /// or if a shorter match is followed by another name.
    fn require_unambiguous(&mut self, choices: &Choices, matches: &[Match]) -> ParseResult<()> {
        let best = matches[0];
        let mut readings = vec![best.name.to_owned()];
        for other in &matches[1..] {
            if other.rest.len() == best.rest.len() {
                readings.extend((other.closeness == best.closeness).then(|| other.name.to_owned()));
                continue;
            }
            let ends = self.after(choices, other.name);
            let later = self.choices(ends.into_values())?;
            let next =
                [&later, choices].into_iter().flat_map(|choices| choices.matches(skip(other.rest))).next();
            readings.extend(next.map(|next| format!("{} and then {}", other.name, next.name)));
        }
        if readings.len() == 1 {
            Ok(())
        } else {
            Err(ParseError::IllegalMove(self.ambiguity(self.unread, &readings)))
        }
    }

    /// The error for a name whose last digits could instead be a repeat count, as in `R2U` where both `R2` and `R` are
    /// names.
    fn digits_as_count(&self, matches: &[Match]) -> Option<IllegalMove> {
        let best = matches.first().filter(|best| starts_without_separator(best.rest))?;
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
        IllegalMove { walk: self.tree.walk_to(self.ends[0]), problem, unread: self.unread.len() }
    }

    fn refuse(&self, problem: String) -> ParseResult<()> {
        Err(ParseError::IllegalMove(self.illegal(problem)))
    }

    /// The error for ambiguous text. It claims to have read the whole text, so that it wins over the error of any parse
    /// that got further only by guessing.
    fn ambiguity(&self, at: &str, readings: &[String]) -> IllegalMove {
        let (number, readings) = (self.made + self.moves + 1, readings.join(", or "));
        let problem = format!("Move {number}, at {}, is ambiguous: it may mean {readings}.", quote(at));
        IllegalMove { unread: 0, ..self.illegal(problem) }
    }
}

/// Whether `text` begins with a move or an opening bracket, with no separator before it.
fn starts_without_separator(text: &str) -> bool {
    text.starts_with(|c| !is_separator(c) && c != ')')
}
