//! Text to values: the cases of an input, one at a time.

mod comments;
mod headers;
mod lines;
mod literal;
mod named;
mod numbers;
mod refusal;
mod rewriting;
mod scanner;
mod table;
mod values;
mod writing;

use std::sync::Arc;

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Source, counted};
use crate::base::limits::{Halt, Limits, Run, keep_unless_halted, unless_failed};
use crate::base::value::Value;
use crate::lang::eval::{Case, Machine};
use crate::lang::typing::rules::{Cases, Cell, Input, Rules};
use rewriting::Prepared;
use scanner::{Bookmark, Scanner};
use values::{Wanted, Words};
pub use writing::{runs_to_a_blank_line, write_case, write_input};

pub const MAX_INPUT_BYTES: usize = 64 << 20;

/// Everything that a run's inputs are read from.
#[derive(Clone, Default)]
pub struct Given {
    /// With no text at all there is one case, whatever the file's `cases` says.
    pub text: Option<Source>,
    /// Inputs given by name, by their index.
    pub named: Vec<(usize, Source)>,
    /// Whether the user has asked for samples to complete whatever is given.
    pub wants_sample: bool,
}

impl Given {
    pub fn text(name: &str, text: &str) -> Self {
        Self { text: Some(Source::new(name, text)), ..Self::default() }
    }

    /// Gives one input by name, in place of any value that it was given before.
    pub fn set(&mut self, rules: &Rules, name: &str, text: &str) -> Result<(), Diagnostic> {
        let index = index_of(rules, name)?;
        self.named.retain(|(other, _)| *other != index);
        self.named.push((index, Source::new(&format!("--set {name}"), text)));
        Ok(())
    }

    fn named(&self, index: usize) -> Option<&Source> {
        self.named.iter().find(|(named, _)| *named == index).map(|(_, source)| source)
    }

    /// Whether any part of a case is given. An input that has a default and no sample is only an option, and may be
    /// named to ask another question about the sample case.
    pub fn begins_case(&self, rules: &Rules) -> bool {
        let is_option = |input: &Input| input.default.is_some() && input.sample.is_none();
        self.text.is_some() || self.named.iter().any(|(index, _)| !is_option(&rules.inputs[*index]))
    }

    /// Whether the inputs that are left out take their samples.
    pub fn uses_sample(&self, rules: &Rules) -> bool {
        self.wants_sample || !self.begins_case(rules)
    }

    /// The inputs that are left for the text to give.
    pub fn unnamed<'r>(&self, rules: &'r Rules) -> impl Iterator<Item = &'r Input> {
        rules
            .inputs
            .iter()
            .enumerate()
            .filter(|(index, input)| input.is_read && self.named(*index).is_none())
            .map(|(_, input)| input)
    }
}

/// The place of an input among all.
pub fn index_of(rules: &Rules, name: &str) -> Result<usize, Diagnostic> {
    let names = || rules.inputs.iter().map(|input| input.name.as_str());
    names().position(|known| known == name).ok_or_else(|| {
        let known = if rules.inputs.is_empty() {
            "it has none".into()
        } else {
            format!("it has {}", names().join(", "))
        };
        Diagnostic::new(format!("the puzzle has no input `{name}`")).help(known).suggest(name, names())
    })
}

/// Yields each case, and stops after the first error.
pub struct Reader<'a> {
    rules: &'a Arc<Rules>,
    given: &'a Given,
    limits: &'a Limits,
    cases: &'a Cases,
    /// The text as it is read, once the first case has been asked for.
    text: Option<Prepared<'a>>,
    bookmark: Bookmark,
    is_over: bool,
    number: u64,
    /// How many cases there are, once that is known.
    total: Option<u64>,
    /// Whether the last item was a case or an error in one, and not an error in what lies around the cases.
    is_in_case: bool,
    /// Whether that case is the only one, as far as is known.
    is_alone: bool,
    /// Whether each case after the first must follow a blank line.
    is_spaced: bool,
}

impl<'a> Reader<'a> {
    pub fn new(rules: &'a Arc<Rules>, given: &'a Given, limits: &'a Limits) -> Self {
        Self::counting(&rules.cases, rules, given, limits)
    }

    /// The same, but a puzzle of one case takes as many as there are, each from a new line on.
    pub fn of_levels(rules: &'a Arc<Rules>, given: &'a Given, limits: &'a Limits) -> Self {
        let takes_more = rules.cases == Cases::One && given.unnamed(rules).next().is_some();
        Self::counting(if takes_more { &Cases::OneOrMore } else { &rules.cases }, rules, given, limits)
    }

    fn counting(cases: &'a Cases, rules: &'a Arc<Rules>, given: &'a Given, limits: &'a Limits) -> Self {
        Self {
            rules,
            given,
            limits,
            cases,
            text: None,
            bookmark: Bookmark::default(),
            is_over: false,
            is_spaced: false,
            number: 0,
            total: (given.text.is_none() || *cases == Cases::One).then_some(1),
            is_in_case: false,
            is_alone: matches!(cases, Cases::One | Cases::OneOrMore),
        }
    }

    /// Words for the case of the last item, if it was in one and there may be others.
    pub fn place(&self) -> Option<String> {
        (self.is_in_case && !self.is_alone).then(|| format!("in case {}", self.number))
    }

    /// Goes on in the text from where the last case ended.
    fn resume(&mut self) -> Run<Option<Case>> {
        let Some(given) = &self.given.text else { return self.next_case(None) };
        let text = match self.text.take() {
            Some(text) => text,
            None => self.prepare(given)?,
        };
        let mut scanner = Scanner::new(&text, self.limits, self.bookmark);
        let case = self.next_case(Some(&mut scanner));
        self.bookmark = scanner.bookmark();
        self.text = Some(text);
        if matches!(case, Err(Halt::Error(_))) && self.has_spaced_cases()? {
            *self = self.spaced();
            return self.resume();
        }
        case
    }

    /// A reader of cases with blank lines between them, which is how `generate` prints levels for a file with no `cases`.
    /// Without the blank lines, a count of cases or a stray line would be taken for a case.
    fn spaced(&self) -> Self {
        Self { is_spaced: true, ..Self::of_levels(self.rules, self.given, self.limits) }
    }

    /// Whether the text of a file with no `cases` has a second whole case after a blank line.
    fn has_spaced_cases(&self) -> Run<bool> {
        let mut cases = self.spaced();
        let may_have = *self.cases == Cases::One && *cases.cases != Cases::One;
        Ok(may_have
            && unless_failed(cases.by_ref().take(2).collect::<Run<Vec<_>>>())?
                .is_some_and(|read| read.len() == 2))
    }

    /// Prepares the text for reading. It refuses a text with a word like `1,500` if the text can be read both ways.
    fn prepare(&self, source: &'a Source) -> Run<Prepared<'a>> {
        let prepare = |source| Prepared::new(source, self.given, self.rules, self.limits);
        let prepared = prepare(source)?;
        let reads_numbers =
            self.given.unnamed(self.rules).any(|input| input.type_.cells.iter().any(Cell::is_numeric));
        if let Some((word, joined)) = numbers::with_thousands_joined(source).filter(|_| reads_numbers)
            && let Some(one) = self.all_values(prepare(source))?
            && let Some(other) =
                self.all_values(Prepared::new(&joined, self.given, self.rules, self.limits))?
            && one != other
        {
            return Err(numbers::ambiguous_comma(source, word).into());
        }
        Ok(prepared)
    }

    /// How many numbers all the cases of a text hold, and how many values are left to defaults. `None` if it is
    /// refused.
    fn all_values(&self, text: Run<Prepared>) -> Run<Option<(usize, usize)>> {
        let count = |text| {
            let cases = Reader {
                text: Some(text),
                ..Reader::counting(self.cases, self.rules, self.given, self.limits)
            };
            { cases }.fold_ok((0, 0), |(numbers, defaults), case| {
                let inputs = case.inputs.iter().zip(&self.rules.inputs);
                let numeric = inputs.filter(|(_, input)| input.type_.cells.iter().all(Cell::is_numeric));
                (
                    numbers + numeric.map(|(value, _)| value.cells()).sum::<usize>(),
                    defaults + case.defaulted.len(),
                )
            })
        };
        unless_failed(text.and_then(count))
    }

    fn next_case(&mut self, mut scanner: Option<&mut Scanner>) -> Run<Option<Case>> {
        let several = *self.cases != Cases::One;
        self.is_in_case = false;
        if let Some(scanner) = &mut scanner {
            match self.cases {
                Cases::Counted if self.total.is_none() => self.total = Some(scanner.count()?),
                Cases::Until(words) if scanner.is_done() || scanner.comes_to(words) => return Ok(None),
                Cases::OneOrMore if self.number > 0 && scanner.is_done() => return Ok(None),
                _ if self.number > 0 && self.is_spaced && !scanner.is_at_blank_line() => {
                    return Err(scanner.left_over(&format!("case {}", self.number)).into());
                }
                _ => {}
            }
            if let Some(total) = self.total.filter(|_| several) {
                match (self.number < total, scanner.is_done()) {
                    (true, true) => {
                        let message =
                            format!("the input promises {}, but has {}", counted(total, "case"), self.number);
                        return Err(scanner
                            .error_here(message)
                            .help("the first number is the number of cases")
                            .into());
                    }
                    (false, _) => scanner.finish("the last case")?,
                    _ => {}
                }
            }
        }
        if Some(self.number) == self.total {
            return Ok(None);
        }
        (self.number, self.is_in_case) = (self.number + 1, true);
        let before = scanner.as_ref().map(|scanner| scanner.at);
        let mut case = self.read(scanner.as_deref_mut())?;
        self.is_alone &= !several || scanner.as_ref().is_none_or(|scanner| scanner.is_done());
        case.is_alone = self.is_alone;
        let is_last =
            |scanner: &Scanner| !several || self.rules.cases == Cases::One && scanner.is_within_line();
        match scanner {
            Some(scanner) if is_last(scanner) => {
                let last = self.given.unnamed(self.rules).last();
                let begins_line = !several && !scanner.is_within_line() && !scanner.is_at_blank_line();
                let what = match last {
                    Some(last) => format!("`{}`, the last input", last.name),
                    None => "all inputs have their values".into(),
                };
                scanner.finish(&what).map_err(|error| {
                    match last.filter(|last| runs_to_a_blank_line(last)) {
                        Some(_) if !several => {
                            error.note("a blank line ends it, and what follows is not a whole case")
                        }
                        None if begins_line && last.is_some() => {
                            error.note("several cases need a blank line between them")
                        }
                        _ => error,
                    }
                })?
            }
            Some(scanner) if Some(scanner.at) == before && !self.is_alone => {
                return Err(scanner
                    .error_here("this case reads no input, and each case must".into())
                    .help("give the puzzle an `[input]`, or remove `cases`")
                    .into());
            }
            _ => {}
        }
        Ok(Some(case))
    }

    fn read(&self, mut scanner: Option<&mut Scanner>) -> Run<Case> {
        let start = scanner.as_ref().map_or(0, |scanner| scanner.ahead());
        keep_unless_halted(Case::new(self.rules.clone(), self.number), |case| {
            // Where each input was looked for in the text.
            let mut places = Vec::with_capacity(self.rules.inputs.len());
            for index in 0..self.rules.inputs.len() {
                let from = scanner.as_ref().map_or(0, |scanner| scanner.at);
                let (value, is_default) =
                    self.value(&mut Machine::new(case, self.limits), index, scanner.as_deref_mut())?;
                places.push(from..scanner.as_ref().map_or(0, |scanner| scanner.at));
                case.defaulted.extend(is_default.then_some(index));
                case.inputs.push(value);
            }
            let mut machine = Machine::new(case, self.limits);
            if let Some(objection) = machine.objection()? {
                return Err(self.point_at_case(objection, scanner.as_deref(), start).into());
            }
            for (index, place) in places.into_iter().enumerate() {
                self.require_among(&mut machine, index, scanner.as_deref(), place)?;
            }
            case.domains = machine.domains()?;
            Ok(())
        })
    }

    /// The value of one input, and whether it is the file's default or sample.
    fn value(
        &self,
        machine: &mut Machine,
        index: usize,
        scanner: Option<&mut Scanner>,
    ) -> Run<(Value, bool)> {
        let input = &self.rules.inputs[index];
        let domain = machine.domain(&input.type_)?;
        let words = Words::default();
        let wanted = Wanted::new(input, &domain, &words);
        if let Some(source) = self.given.named(index) {
            return Ok((named::read(source, wanted, self.limits)?, false));
        }
        let is_required = input.fallback(true).is_none();
        match (scanner.filter(|_| input.is_read), input.fallback(self.given.uses_sample(self.rules))) {
            (Some(scanner), _) if is_required || !scanner.has_run_out(&wanted.cells[0]) => {
                Ok((scanner.input(wanted)?, false))
            }
            (_, Some(fallback)) => {
                let value = machine.initial(fallback, &input.name, &input.type_, &domain)?;
                match wanted.cells[0] {
                    Cell::Grid(_) => Ok((wanted.rectangles(&value, domain.sizes.len(), self.limits)?, true)),
                    _ => Ok((value, true)),
                }
            }
            (scanner, None) if !is_required => Err(incomplete(input, scanner.as_deref()).into()),
            _ => {
                let help = match input.is_read {
                    true => "give the puzzle an input, or give this one a `default`".into(),
                    false => {
                        format!("it is never read from the input, so give it with `--set {}=...`", input.name)
                    }
                };
                Err(Diagnostic::new(format!("the input `{}` has no value", input.name)).help(help).into())
            }
        }
    }
}

/// The error for a case that leaves out an input which has only a sample.
fn incomplete(input: &Input, scanner: Option<&Scanner>) -> Diagnostic {
    let name = &input.name;
    let (error, remedy) = match scanner {
        Some(scanner) => (
            scanner.error_here(format!("the input ends before `{name}`")),
            format!("add `{name}` here, or `--set` the inputs before it and send it on standard input"),
        ),
        None => (
            Diagnostic::new(format!("a part of the case is given, but not `{name}`")),
            match input.is_read {
                true => format!("give it with `--input`, `--input-file` or `--set {name}=...`"),
                false => format!("give it with `--set {name}=...`"),
            },
        ),
    };
    let about = input.about.iter().map(|about| format!("`{name}` is {about}"));
    about
        .fold(error, Diagnostic::note)
        .help(format!("{remedy}; `--sample` takes it from the puzzle's sample"))
}

impl Iterator for Reader<'_> {
    type Item = Run<Case>;

    fn next(&mut self) -> Option<Run<Case>> {
        if self.is_over {
            return None;
        }
        let next = self.resume().transpose();
        self.is_over = !matches!(next, Some(Ok(_)));
        next
    }
}
