//! Text to values: the cases of an input, one at a time.

mod brackets;
mod lines;
mod scanner;
mod values;
mod writing;

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Source, counted};
use crate::base::limits::{Limits, Run, keep_unless_halted};
use crate::base::value::Value;
use crate::lang::eval::pattern::Pattern;
use crate::lang::eval::{Case, Machine};
use crate::lang::typing::rules::{Cases, Cell, Input, Rules};
use scanner::{Bookmark, Scanner};
use values::{Wanted, Words};
pub use writing::{runs_to_a_blank_line, write_case};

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
    /// The text without its ignored lines, once the first case has been asked for.
    text: Option<Cow<'a, Source>>,
    bookmark: Bookmark,
    is_over: bool,
    number: u64,
    /// How many cases there are, once that is known.
    total: Option<u64>,
    /// Whether the last item was a case or an error in one, and not an error in what lies around the cases.
    is_in_case: bool,
    /// Whether that case is the only one, as far as is known.
    is_alone: bool,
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
            None => self.heeded(given)?,
        };
        let mut scanner = Scanner::new(&text, self.limits, self.bookmark);
        let case = self.next_case(Some(&mut scanner));
        self.bookmark = scanner.bookmark();
        self.text = Some(text);
        case
    }

    /// The text with its ignored lines emptied, so that the others keep their numbers.
    fn heeded(&self, source: &'a Source) -> Run<Cow<'a, Source>> {
        if source.text.len() > MAX_INPUT_BYTES {
            return Err(Diagnostic::new(format!("{} is larger than the limit of 64 MiB", source.name)).into());
        }
        let Some(ignore) = &self.rules.ignore else { return Ok(Cow::Borrowed(source)) };
        let ignore = Pattern::new(ignore.clone());
        self.limits.claim(source.text.len())?;
        let mut text = String::with_capacity(source.text.len());
        let mut original = Scanner::new(source, self.limits, Bookmark::default());
        for line in source.text.split_inclusive('\n') {
            let content = line.trim_end_matches('\n');
            text += if ignore.is_match(content, self.limits)? { &line[content.len()..] } else { line };
            original.spend(line.len())?;
        }
        // The file's own values must not stand in for a text that was meant as the input.
        if self.rules.expects_input() && text.trim().is_empty() && !original.is_done() {
            original.skip(char::is_whitespace);
            let first = original.take(original.line().len());
            let error = original.error(first, "the puzzle ignores every line of this input".into());
            return Err(error.note("its `ignore` takes each for a title or a comment").into());
        }
        Ok(Cow::Owned(Source { name: source.name.clone(), text, base: source.base }))
    }

    fn next_case(&mut self, mut scanner: Option<&mut Scanner>) -> Run<Option<Case>> {
        let several = *self.cases != Cases::One;
        self.is_in_case = false;
        if let Some(scanner) = &mut scanner {
            match self.cases {
                Cases::Counted if self.total.is_none() => self.total = Some(scanner.count()?),
                Cases::Until(words) if scanner.is_done() || scanner.comes_to(words) => return Ok(None),
                Cases::OneOrMore if self.number > 0 && scanner.is_done() => return Ok(None),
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
                let what = match last {
                    Some(last) => format!("`{}`, the last input", last.name),
                    None => "all inputs have their values".into(),
                };
                scanner.finish(&what).map_err(|error| {
                    match last.filter(|last| runs_to_a_blank_line(last)) {
                        Some(_) if !several => error.note(
                            "a blank line ends it; with `cases = \"one or more\"` the file reads several",
                        ),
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
            for index in 0..self.rules.inputs.len() {
                let (value, is_default) =
                    self.value(&mut Machine::new(case, self.limits), index, scanner.as_deref_mut())?;
                case.defaulted.extend(is_default.then_some(index));
                case.inputs.push(value);
            }
            let mut machine = Machine::new(case, self.limits);
            if let Some(objection) = machine.objection()? {
                return Err(self.point_at_case(objection, scanner.as_deref(), start).into());
            }
            case.domains = machine.domains()?;
            Ok(())
        })
    }

    /// Shows where the case that has been read from `start` on came from.
    fn point_at_case(&self, error: Diagnostic, scanner: Option<&Scanner>, start: usize) -> Diagnostic {
        match (scanner, &self.given.named[..]) {
            (Some(scanner), _) if scanner.at > start => {
                let end = scanner.source.text[..scanner.at].trim_end().len();
                error.placed((start..end).into()).locate([scanner.source])
            }
            (_, []) if self.rules.has_sample() => error.note("the inputs have their samples"),
            (_, []) => error.note("the inputs have their defaults"),
            (_, [(_, only)]) => error.placed((0..only.text.len()).into()).locate([only]),
            (_, named) => {
                let names = named.iter().map(|(_, source)| format!("`{}`", source.name)).join(", ");
                error.note(format!("the inputs are given by {names}"))
            }
        }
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
            return Ok((brackets::read_named(source, wanted, self.limits)?, false));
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
