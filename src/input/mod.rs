//! Text to values: the cases of an input, one at a time.

mod scanner;

use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Source, Span, counted};
use crate::eval::{Case, Machine};
use crate::limits::{Limits, Run};
use crate::typing::rules::{Cases, Cell, Input, Rules};
use crate::value::Value;
use scanner::{Scanner, rectangle};

pub const MAX_INPUT_BYTES: usize = 64 << 20;

/// Everything that a run's inputs are read from.
#[derive(Clone, Default)]
pub struct Given {
    /// With no text at all there is one case, whatever the file's `cases` says.
    pub text: Option<Source>,
    /// Inputs given by name, by their index.
    pub named: Vec<(usize, Source)>,
}

impl Given {
    pub fn text(name: &str, text: &str) -> Self {
        Self { text: Some(Source::new(name, text)), named: Vec::new() }
    }

    /// Gives one input by name, in place of any value that it was given before.
    pub fn set(&mut self, rules: &Rules, name: &str, text: &str) -> Result<(), Diagnostic> {
        let names = || rules.inputs.iter().map(|input| input.name.as_str());
        let index = names().position(|known| known == name).ok_or_else(|| {
            let known = if rules.inputs.is_empty() {
                "it has none".into()
            } else {
                format!("it has {}", names().join(", "))
            };
            Diagnostic::new(format!("the puzzle has no input `{name}`")).help(known).suggest(name, names())
        })?;
        self.named.retain(|(other, _)| *other != index);
        self.named.push((index, Source::new(&format!("--set {name}"), text)));
        Ok(())
    }

    fn named(&self, index: usize) -> Option<&Source> {
        self.named.iter().find(|(named, _)| *named == index).map(|(_, source)| source)
    }

    /// The inputs that are not given by name.
    pub fn unnamed<'r>(&self, rules: &'r Rules) -> impl Iterator<Item = &'r Input> {
        rules
            .inputs
            .iter()
            .enumerate()
            .filter(|(index, _)| self.named(*index).is_none())
            .map(|(_, input)| input)
    }
}

/// Yields each case, and stops after the first error.
pub struct Reader<'a> {
    rules: &'a Arc<Rules>,
    given: &'a Given,
    limits: &'a Limits,
    scanner: Option<Scanner<'a>>,
    number: u64,
    /// How many cases there are, once that is known.
    total: Option<u64>,
    /// Whether the last item was a case or an error in one, and not an error in what lies around the cases.
    is_in_case: bool,
}

impl<'a> Reader<'a> {
    pub fn new(rules: &'a Arc<Rules>, given: &'a Given, limits: &'a Limits) -> Self {
        let total = (given.text.is_none() || rules.cases == Cases::One).then_some(1);
        let scanner = given.text.as_ref().map(Scanner::new);
        Self { rules, given, limits, scanner, number: 0, total, is_in_case: false }
    }

    /// Words for the case of the last item, if it was in one and there may be others.
    pub fn place(&self) -> Option<String> {
        (self.is_in_case && self.rules.cases != Cases::One).then(|| format!("in case {}", self.number))
    }

    fn next_case(&mut self) -> Run<Option<Case>> {
        let several = self.rules.cases != Cases::One;
        self.is_in_case = false;
        if let Some(scanner) = &mut self.scanner {
            scanner.check_size()?;
            match &self.rules.cases {
                Cases::Counted if self.total.is_none() => self.total = Some(scanner.count()?),
                Cases::Until(words) if scanner.is_done() || scanner.comes_to(words) => return Ok(None),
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
        let before = self.scanner.as_ref().map(Scanner::offset);
        let case = self.read()?;
        match &mut self.scanner {
            Some(scanner) if !several => scanner.finish(&match self.given.unnamed(self.rules).last() {
                Some(last) => format!("`{}`, the last input", last.name),
                None => "all inputs have their values".into(),
            })?,
            Some(scanner) if Some(scanner.offset()) == before => {
                return Err(scanner
                    .error_here("this case reads no input, and each case must".into())
                    .help("give the puzzle an `[input]`, or remove `cases`")
                    .into());
            }
            _ => {}
        }
        Ok(Some(case))
    }

    fn read(&mut self) -> Run<Case> {
        let mut case = Case::new(self.rules.clone(), self.number);
        for (index, input) in self.rules.inputs.iter().enumerate() {
            let value = self.value(&mut Machine::new(&case, self.limits), index, input)?;
            case.inputs.push(value);
        }
        let mut machine = Machine::new(&case, self.limits);
        case.domains =
            self.rules.variables.iter().map(|variable| machine.domain(&variable.type_)).try_collect()?;
        Ok(case)
    }

    fn value(&mut self, machine: &mut Machine, index: usize, input: &Input) -> Run<Value> {
        let domain = machine.domain(&input.type_)?;
        if let Some(source) = self.given.named(index) {
            let mut scanner = Scanner::new(source);
            let value = scanner.input(input, &domain, self.limits)?;
            scanner.finish(&format!("`{}`", input.name))?;
            return Ok(value);
        }
        match (&mut self.scanner, &input.default) {
            (Some(scanner), default) if default.is_none() || !scanner.has_run_out(&input.type_.cells[0]) => {
                scanner.input(input, &domain, self.limits)
            }
            (_, Some(default)) => {
                let value = machine.initial(default, &input.name, &input.type_, &domain)?;
                match input.type_.cells[0] {
                    Cell::Grid => Ok(rectangles(&value, domain.sizes.len(), input.type_.span)?),
                    _ => Ok(value),
                }
            }
            _ => Err(Diagnostic::new(format!("the input `{}` has no value", input.name))
                .help("give the puzzle an input, or give this one a `default`")
                .into()),
        }
    }
}

/// Pads each of the grids that lie `depth` levels down.
fn rectangles(value: &Value, depth: usize, span: Span) -> Result<Value, Diagnostic> {
    match depth.checked_sub(1) {
        Some(inner) => value.items().iter().map(|item| rectangles(item, inner, span)).collect(),
        None => rectangle(value.items(), span),
    }
}

impl Iterator for Reader<'_> {
    type Item = Run<Case>;

    fn next(&mut self) -> Option<Run<Case>> {
        let next = self.next_case().transpose();
        if !matches!(next, Some(Ok(_))) {
            (self.scanner, self.total) = (None, Some(self.number));
        }
        next
    }
}
