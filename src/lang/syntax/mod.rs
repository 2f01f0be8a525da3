//! Text to tree: the strings of a puzzle file, parsed by `grammar/puzzle.pest`.

mod expression;
mod scan;
mod statement;
pub mod tree;

use itertools::Itertools;
use pest::Parser;
use pest::iterators::{Pair, Pairs};

use crate::base::diagnostic::{Diagnostic, Span};
use tree::{Cell, Expr, Name, Padding, Pattern, Piece, Statement, Type};

/// How deep brackets, types and definitions may nest.
pub const MAX_NESTING: usize = 100;
/// How deep a tree may be, counting each link of a chain such as `1 + 1 + ...` as a level.
const MAX_DEPTH: usize = 1000;
const MAX_PADDING: usize = 1000;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/puzzle.pest"]
struct Grammar;

type Parsed<T> = Result<T, Diagnostic>;

/// A decoded string that knows where each of its bytes stands in the source.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub text: String,
    /// Pairs of an offset in `text` and its offset in the source; between them both advance together.
    pub anchors: Vec<(usize, usize)>,
}

impl Fragment {
    /// Text that stands in the source exactly as it is, from `offset` on.
    pub fn verbatim(text: &str, offset: usize) -> Self {
        Self { text: text.to_owned(), anchors: vec![(0, offset)] }
    }

    pub fn expression(&self) -> Parsed<Expr> {
        self.reader().program(&self.text)
    }

    pub fn statements(&self) -> Parsed<Vec<Statement>> {
        self.reader().parse(Rule::program, &self.text, |reader, pairs| reader.statements(pairs))
    }

    /// The `for` of a move: `i in A, j in B`.
    pub fn loop_head(&self) -> Parsed<Vec<(Pattern, Expr)>> {
        self.reader().parse(Rule::loop_head, &self.text, |reader, pairs| {
            let binders: Vec<_> = pairs.filter(|pair| pair.as_rule() == Rule::binder).collect();
            let reader = reader.deeper(binders.len(), reader.span(0..self.text.len()))?;
            binders.into_iter().map(|binder| reader.binder(binder)).collect()
        })
    }

    /// A name, and its parameters if it has any: `free(r, c)`.
    pub fn signature(&self) -> Parsed<(Name, Option<Vec<Pattern>>)> {
        self.reader().parse(Rule::signature, &self.text, |reader, mut pairs| {
            let name = reader.name(&take(&mut pairs));
            let parameters = pairs.find(|pair| pair.as_rule() == Rule::parameters);
            parameters.iter().try_for_each(|list| reader.refuse_twins(list))?;
            Ok((name, parameters.map(|list| list.into_inner().map(|pair| reader.shape(pair)).collect())))
        })
    }

    pub fn type_(&self) -> Parsed<Type> {
        self.reader().parse(Rule::type_text, &self.text, |reader, pairs| {
            let span = reader.span(0..self.text.len());
            let (dimensions, lists, cells) = Default::default();
            let mut ty = Type { dimensions, lines_of: None, lists, distinct: false, cells, span };
            for pair in pairs {
                match pair.as_rule() {
                    Rule::dimension => {
                        let mut parts = parts(pair).peekable();
                        if parts.next_if(|part| part.as_rule() == Rule::through).is_some() {
                            ty.lists.push(ty.dimensions.len());
                        }
                        let size = parts.next().map(|size| reader.expr(size));
                        ty.dimensions.push(size.transpose()?);
                    }
                    Rule::lines_of if ty.lines_of.is_some() => return Err(lines_in_a_line(span)),
                    Rule::lines_of => {
                        ty.lines_of = Some(ty.dimensions.len());
                        ty.dimensions.push(None);
                    }
                    Rule::distinct => ty.distinct = true,
                    Rule::one_of => ty.cells.push(Cell::OneOf(reader.expr(take(&mut parts(pair)))?)),
                    Rule::cell => ty.cells.push(reader.cell(pair)?),
                    Rule::tuple => ty.cells = parts(pair).map(|c| reader.cell(c)).collect::<Parsed<_>>()?,
                    _ => {}
                }
            }
            if ty.dimensions.len() > MAX_NESTING { Err(too_nested(span)) } else { Ok(ty) }
        })
    }

    pub fn template(&self) -> Parsed<Vec<Piece>> {
        let reader = self.reader();
        let mut parsed = Grammar::parse(Rule::template, &self.text).expect("any text is a template");
        let piece = |pair: Pair<Rule>| match pair.as_rule() {
            Rule::brace => Ok(Piece::Prose(pair.as_str()[1..].to_owned())),
            Rule::hole => reader.hole(pair),
            Rule::stray => {
                let at = pair.as_span().start();
                Err(Diagnostic::at(reader.span(at..at + 1), "this brace has no partner")
                    .help("write `{name}` to print a value, and `{{` or `}}` to print a brace"))
            }
            _ => Ok(Piece::Prose(pair.as_str().to_owned())),
        };
        parts(take(&mut parsed)).map(piece).collect()
    }

    fn reader(&self) -> Reader<'_> {
        Reader { fragment: self, offset: 0, depth: 0 }
    }
}

/// Builds trees from pest's pairs.
#[derive(Clone, Copy)]
struct Reader<'a> {
    fragment: &'a Fragment,
    /// Where in the fragment the parsed text starts.
    offset: usize,
    /// How deep in the tree the node being built may lie.
    depth: usize,
}

impl Reader<'_> {
    fn parse<T>(
        self,
        rule: Rule,
        text: &str,
        build: impl FnOnce(Self, Pairs<Rule>) -> Parsed<T>,
    ) -> Parsed<T> {
        let code = scan::prepare(self, text)?;
        match Grammar::parse(rule, &code) {
            Ok(pairs) => build(self, pairs),
            Err(error) => Err(scan::explain(self, rule, &code, &error)),
        }
    }

    fn span(self, range: std::ops::Range<usize>) -> Span {
        let anchors = &self.fragment.anchors;
        let place = |at: usize| {
            let (from, to) = anchors[anchors.partition_point(|anchor| anchor.0 <= at) - 1];
            to + at - from
        };
        (place(self.offset + range.start)..place(self.offset + range.end)).into()
    }

    /// The span of a pair, without the white space that pest lets it end with.
    fn span_of(self, pair: &Pair<Rule>) -> Span {
        let start = pair.as_span().start();
        self.span(start..start + pair.as_str().trim_end().len())
    }

    fn deeper(self, levels: usize, span: Span) -> Parsed<Self> {
        if self.depth + levels > MAX_DEPTH {
            return Err(Diagnostic::at(span, "this chain is longer than the limit of 1,000 links")
                .help("put the terms in an array and use `sum`, `any` or `all`, or name parts with `let`"));
        }
        Ok(Self { depth: self.depth + levels, ..self })
    }

    fn name(self, pair: &Pair<Rule>) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.span_of(pair) }
    }

    fn pattern(self, pair: Pair<Rule>) -> Parsed<Pattern> {
        self.refuse_twins(&pair).map(|()| self.shape(pair))
    }

    /// Refuses a pattern or a list of parameters that has a name twice.
    fn refuse_twins(self, pair: &Pair<Rule>) -> Parsed<()> {
        let names = pair.clone().into_inner().flatten().filter(|part| part.as_rule() == Rule::name);
        match names.filter(|name| name.as_str() != "_").duplicates_by(Pair::as_str).next() {
            Some(twin) => {
                Err(Diagnostic::at(self.span_of(&twin), format!("`{}` is named twice", twin.as_str()))
                    .help("rename one, or write `_` for a part that is not needed"))
            }
            None => Ok(()),
        }
    }

    fn shape(self, pair: Pair<Rule>) -> Pattern {
        let span = self.span_of(&pair);
        match pair.as_rule() {
            Rule::unpack => Pattern::Unpack(parts(pair).map(|part| self.shape(part)).collect(), span),
            _ => Pattern::Name(self.name(&pair)),
        }
    }

    fn binder(self, pair: Pair<Rule>) -> Parsed<(Pattern, Expr)> {
        let mut parts = parts(pair);
        Ok((self.pattern(take(&mut parts))?, self.expr(take(&mut parts))?))
    }

    fn cell(self, pair: Pair<Rule>) -> Parsed<Cell> {
        let mut parts = parts(pair);
        let expr = self.expr(take(&mut parts))?;
        Ok(if parts.next().is_some() { Cell::AtLeast(expr) } else { Cell::Plain(expr) })
    }

    fn hole(self, pair: Pair<Rule>) -> Parsed<Piece> {
        let mut parts = parts(pair);
        let code = take(&mut parts);
        let expr = Self { offset: code.as_span().start(), ..self }.program(code.as_str())?;
        let Some(padding) = parts.next() else { return Ok(Piece::Hole(expr, Padding::default())) };
        let spec = padding.as_str()[1..].trim_end_matches('f');
        let (digits, places) =
            spec.split_once('.').map_or((spec, None), |(digits, places)| (digits, Some(places)));
        let size = |digits: &str| {
            format!("0{digits}").parse().ok().filter(|&size| size <= MAX_PADDING).ok_or_else(|| {
                Diagnostic::at(self.span_of(&padding), "this padding is wider than the limit of 1,000")
            })
        };
        let (width, places) = (size(digits)?, places.map(size).transpose()?);
        Ok(Piece::Hole(expr, Padding { width, zeros: digits.starts_with('0'), places }))
    }
}

/// The children of a pair that carry meaning: no keywords and no closing brackets.
fn parts(pair: Pair<'_, Rule>) -> impl Iterator<Item = Pair<'_, Rule>> {
    const PUNCTUATION: [Rule; 12] = [
        Rule::EOI,
        Rule::close,
        Rule::round,
        Rule::square,
        Rule::if_word,
        Rule::else_word,
        Rule::for_word,
        Rule::while_word,
        Rule::in_word,
        Rule::let_word,
        Rule::require_word,
        Rule::one_of_words,
    ];
    pair.into_inner().filter(|part| !PUNCTUATION.contains(&part.as_rule()))
}

fn take<T>(parts: &mut impl Iterator<Item = T>) -> T {
    parts.next().expect("the grammar requires this part")
}

pub fn lines_in_a_line(span: Span) -> Diagnostic {
    Diagnostic::at(span, "this type puts several lines inside one line")
        .help("for several blocks of lines, give their number, as in `[n] lines` or `[n] grid`")
}

pub fn too_nested(span: Span) -> Diagnostic {
    Diagnostic::at(span, "this is nested deeper than the limit of 100 levels")
}
