//! The name of a law in the author's own words, and what must be explained before it is used.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;

use super::marks::{Marks, Spot};
use super::phrases::{meaning, place_name};
use crate::base::diagnostic::shorten;
use crate::base::value::{Ty, Value};
use crate::ir::Coordinate;
use crate::lang::instance::Instance;
use crate::proof::invariant::Law;
use crate::render::legend::{Entry, legend};

/// The most cells of one array that are named one by one. More are drawn.
const NAMED_CELLS: usize = 4;
/// The most characters that the values of a type are listed in.
const LISTED: usize = 400;

/// What a law adds up.
pub struct Quantity {
    /// `red - white`, or `the number of $ on A`.
    pub name: String,
    pub is_prose: bool,
    pub modulus: i128,
    /// What must be added to a sum of codes, to give the sum of what they stand for.
    offset: BigInt,
    /// The text for each code, if it is one cell that is no number.
    labels: Vec<String>,
}

impl Quantity {
    pub fn show(&self, code: i128) -> String {
        let label = usize::try_from(code).ok().and_then(|code| self.labels.get(code));
        label.cloned().unwrap_or_else(|| (&self.offset + code).to_string())
    }

    pub fn remainder(&self, code: i128) -> i128 {
        (&self.offset + code).mod_floor(&self.modulus.into()).try_into().unwrap_or_default()
    }
}

pub struct Notation<'a> {
    instance: &'a Instance<'a>,
    coordinates: &'a [Coordinate],
    marks: Option<Marks<'a>>,
    /// The letters for patterns: those that are no sign of the picture, and no name of an input or a variable.
    letters: Vec<char>,
    legend: Vec<Entry>,
    glossary: IndexSet<String>,
    /// Sets of cells and weights for cells, each of which has a letter: what it is, and its picture.
    patterns: IndexSet<(&'static str, Vec<String>)>,
}

/// Stands for a pattern's letter until it has one.
const MARK: &str = "\0";

impl<'a> Notation<'a> {
    pub fn new(instance: &'a Instance, coordinates: &'a [Coordinate]) -> Self {
        let (glossary, patterns) = Default::default();
        let (rules, marks) = (&instance.case.rules, Marks::of(instance));
        let names = rules
            .inputs
            .iter()
            .map(|input| &input.name)
            .chain(rules.variables.iter().map(|variable| &variable.name));
        let taken =
            marks.iter().flat_map(Marks::start).chain(names.filter(|name| name.len() == 1).cloned()).join("");
        // If the picture has every letter, they are used all the same.
        let letters = ('A'..='Z').sorted_by_key(|&letter| taken.contains(letter)).collect();
        Self {
            instance,
            coordinates,
            marks,
            letters,
            legend: legend(instance).unwrap_or_default(),
            glossary,
            patterns,
        }
    }

    fn letter(&self, index: usize) -> String {
        self.letters[index % self.letters.len()].into()
    }

    /// The picture of the start, and what the names and letters that have been used mean.
    pub fn explanations(self) -> Vec<String> {
        let has_one_start = self.instance.starts.len() == self.instance.width();
        let start = self
            .marks
            .as_ref()
            .filter(|_| has_one_start)
            .map(|marks| [vec![super::START_HEADING.into()], marks.start()].concat());
        let patterns = self.patterns.iter().enumerate().flat_map(|(index, (meaning, picture))| {
            let lines = picture.iter().map(|line| line.replace(MARK, &self.letter(index))).collect_vec();
            [format!("{} {meaning}:", self.letter(index))].into_iter().chain(lines)
        });
        start.into_iter().flatten().chain(self.glossary.clone()).chain(patterns).collect()
    }

    /// A sentence for each variable of these laws and of the goal, or for every variable if there are no laws.
    pub fn bounds(&self, laws: &[Law]) -> Vec<String> {
        let case = self.instance.case;
        let named = laws.iter().flat_map(|law| &law.terms).map(|term| self.variable_of(term.0)).collect_vec();
        let matters = |variable: &usize| named.contains(variable) || case.rules.goal_reads.contains(variable);
        let bounded = (0..case.domains.len()).filter(|variable| laws.is_empty() || matters(variable));
        let sentence = |index: usize| {
            let (variable, domain) = (&case.rules.variables[index], &case.domains[index]);
            let each = if domain.sizes.is_empty() { "" } else { "Each cell of " };
            format!("{each}{} must be {}.", variable.name, domain.describe_cell(&variable.type_.ty))
        };
        bounded.map(sentence).collect()
    }

    fn variable_of(&self, coordinate: usize) -> usize {
        let (Coordinate::Cell { variable, .. }
        | Coordinate::Parity { variable }
        | Coordinate::Position { variable, .. }) = self.coordinates[coordinate];
        variable
    }

    pub fn quantity(&mut self, law: &Law) -> Quantity {
        let base = |index: usize| match self.coordinates[index] {
            Coordinate::Cell { variable, .. } => self.instance.layout.fields[variable].base,
            _ => 0,
        };
        let offset = law.terms.iter().map(|&(index, factor)| BigInt::from(factor) * base(index)).sum();
        let labels = self.labels(law);
        let coordinates = self.coordinates;
        let runs = law.terms.chunk_by(|a, b| matches!(
            (coordinates[a.0], coordinates[b.0]),
            (Coordinate::Cell { variable: one, .. }, Coordinate::Cell { variable: other, .. }) if one == other
        ));
        let terms = runs.flat_map(|run| self.terms(run, !labels.is_empty())).collect_vec();
        let signed = terms.iter().map(|(factor, name)| {
            let sign = if *factor < 0 { " - " } else { " + " };
            if factor.abs() == 1 {
                format!("{sign}{name}")
            } else {
                format!("{sign}{} * {name}", factor.abs())
            }
        });
        let sum: String = signed.collect();
        let name = sum.strip_prefix(" + ").map_or_else(|| sum.replacen(" - ", "-", 1), str::to_owned);
        Quantity { is_prose: name.starts_with("the "), name, modulus: law.modulus, offset, labels }
    }

    /// What each code stands for, if a law is the value of one cell that holds no number.
    fn labels(&self, law: &Law) -> Vec<String> {
        let ([(index, 1)], 0) = (&law.terms[..], law.modulus) else { return Vec::new() };
        let Coordinate::Cell { variable, cell } = self.coordinates[*index] else { return Vec::new() };
        let field = &self.instance.layout.fields[variable];
        let ty = self.instance.case.rules.variables[variable].type_.ty.descend(field.shape.len());
        let values = match (&field.alphabet, &field.items, &ty) {
            (Some(letters), ..) => letters.iter().copied().map(Value::Int).collect(),
            (_, Some(items), _) => items.items().to_vec(),
            (.., Ty::Bool) if self.spots(variable, &[cell]).is_none() => vec![Value::Int(0), Value::Int(1)],
            (.., Ty::Enum(names)) => (0..names.labels.len() as i64).map(Value::Int).collect(),
            _ => Vec::new(),
        };
        values.iter().map(|value| value.literal(&ty)).collect()
    }

    /// Where some cells of an array are drawn, if each has a place of its own.
    fn spots(&self, variable: usize, cells: &[usize]) -> Option<Vec<Spot>> {
        let marks = self.marks.as_ref().filter(|_| self.instance.layout.fields[variable].len > 1)?;
        let spots: Vec<_> = cells.iter().map(|&cell| marks.spot(variable, cell)).collect::<Option<_>>()?;
        spots.iter().map(|spot| spot.place).all_unique().then_some(spots)
    }

    /// Factors and names for the cells of one variable, or for one other coordinate.
    fn terms(&mut self, run: &[(usize, i128)], is_labelled: bool) -> Vec<(i128, String)> {
        let ((first, factor), variable) = (run[0], self.variable_of(run[0].0));
        let (field, declared) =
            (&self.instance.layout.fields[variable], &self.instance.case.rules.variables[variable]);
        self.glossary.extend(meaning(declared));
        let Coordinate::Cell { cell, .. } = self.coordinates[first] else {
            return vec![(factor, self.derived(self.coordinates[first]))];
        };
        let (name, ty) = (&declared.name, declared.type_.ty.descend(field.shape.len()));
        let letters =
            field.alphabet.as_ref().map(|letters| letters.iter().copied().map(Value::Int).collect());
        if let Some(values) = letters.as_ref().or(field.items.as_ref()).filter(|_| !is_labelled) {
            let kind = if ty == Ty::Char { "character" } else { "value" };
            let values = values.literal(&ty.clone().array());
            self.glossary.insert(format!(
                "A {kind} of {name} counts as its place in {}, from 0.",
                shorten(&values, LISTED)
            ));
        }
        let cells = run.iter().map(|&(index, factor)| (cell + index - first, factor)).collect_vec();
        let is_even = run.iter().all(|term| term.1 == factor);
        if is_even && run.len() == field.len && field.len > 1 {
            let all = (1..field.shape.len()).fold(name.clone(), |cells, _| format!("flat({cells})"));
            return vec![(factor, format!("{}({all})", if ty == Ty::Bool { "count" } else { "sum" }))];
        }
        let spots =
            self.spots(variable, &cells.iter().map(|(cell, _)| *cell).collect_vec()).filter(|_| !is_labelled);
        if spots.is_some() || run.len() > NAMED_CELLS {
            return vec![self.pattern(variable, &cells, spots)];
        }
        let term = |&(cell, factor): &(usize, i128)| {
            let place = place_name(self.instance, variable, cell);
            (factor, if ty == Ty::Bool && !is_labelled { format!("int({place})") } else { place })
        };
        cells.iter().map(term).collect()
    }

    /// A term for cells that are drawn: in the file's picture if they have `spots` there, or else as the array has
    /// them.
    fn pattern(
        &mut self,
        variable: usize,
        cells: &[(usize, i128)],
        spots: Option<Vec<Spot>>,
    ) -> (i128, String) {
        let (field, declared) =
            (&self.instance.layout.fields[variable], &self.instance.case.rules.variables[variable]);
        let is_even = cells.iter().map(|(_, factor)| factor).all_equal();
        let mark = |weight: i128| if is_even { MARK.to_owned() } else { weight.to_string() };
        let picture = match spots.as_ref().zip(self.marks.as_ref()) {
            Some((spots, marks)) => marks.marked(
                &spots.iter().zip(cells).map(|(spot, cell)| (spot.place, mark(cell.1))).collect_vec(),
            ),
            None => {
                let mut marks = vec![String::from("."); field.len];
                cells.iter().for_each(|&(cell, weight)| marks[cell] = mark(weight));
                let width = marks.iter().map(String::len).max().unwrap_or(1);
                let line = |row: &[String]| {
                    format!("  {}", row.iter().map(|mark| format!("{mark:>width$}")).join(" "))
                };
                marks.chunks(field.shape[field.shape.len() - 1]).map(line).collect()
            }
        };
        let meaning = match cells {
            [_] => "is this cell",
            _ if is_even => "is these cells",
            _ => "gives each cell a weight",
        };
        let number = self.patterns.insert_full((meaning, picture)).0;
        let (pattern, name) = (self.letter(number), &declared.name);
        let sign = spots
            .iter()
            .flatten()
            .map(|spot| &spot.sign)
            .all_equal_value()
            .ok()
            // Another variable may be drawn over it.
            .filter(|sign| sign.trim() != "" && self.instance.case.rules.draw_reads.len() == 1);
        // A page does not show the file's signs, so a sign goes by its name if it has one.
        let called =
            |sign: &String| self.legend.iter().find(|entry| entry.signs.contains(sign))?.name.as_ref();
        let counted = sign.map_or(name, |sign| called(sign).unwrap_or(sign));
        match (is_even, declared.type_.ty.descend(field.shape.len()) == Ty::Bool) {
            (true, true) => (cells[0].1, format!("the number of “{counted}” cells in {pattern}")),
            (true, false) => (cells[0].1, format!("the sum of {name} on {pattern}")),
            (false, true) => (1, format!("the sum of the weights {pattern} over the “{counted}” cells")),
            (false, false) => (1, format!("the sum of {name}, weighted by {pattern},")),
        }
    }

    fn derived(&mut self, coordinate: Coordinate) -> String {
        let variables = &self.instance.case.rules.variables;
        match coordinate {
            Coordinate::Position { variable, value, level } => {
                let (name, ty) = (&variables[variable].name, &variables[variable].type_.ty);
                let value = Value::Int(value).literal(&ty.descend(ty.depth()));
                let axis = match (ty.depth(), level) {
                    (1, _) => "place",
                    (2, 0) => "row",
                    (2, _) => "column",
                    _ => return format!("find({name}, {value})[{level}]"),
                };
                self.glossary.insert(format!(
                    "{axis}({value}) is the {axis} of {name} that has the {value}, counted from 0."
                ));
                format!("{axis}({value})")
            }
            Coordinate::Parity { variable } | Coordinate::Cell { variable, .. } => {
                let name = &variables[variable].name;
                let is_listed = self.instance.layout.fields[variable].items.is_some();
                let order = if is_listed { "comes later in its `one of`" } else { "is the greater" };
                self.glossary.insert(format!(
                    "inversions({name}) counts the pairs of cells, in reading order, whose first {order}."
                ));
                format!("inversions({name})")
            }
        }
    }
}
