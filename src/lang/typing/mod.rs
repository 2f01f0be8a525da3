//! [`Spec`] to [`Rules`]: names resolved and types checked. It knows no input yet.

mod action;
mod builtin;
mod convert;
mod declared;
mod definition;
mod expression;
mod filter;
mod gesture;
mod key;
mod legend;
mod needs;
mod reading;
pub mod rules;
mod scope;
mod statement;
mod tables;
mod tree;
mod tuple;
mod valued;
mod warnings;

use std::sync::Arc;

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::with_stack;
use crate::base::value::{Enum, Ty};
use crate::lang::spec::{self, Code, Included, Placed, Spec, Text};
use crate::lang::syntax::Fragment;
use crate::lang::syntax::tree::Name;
pub use builtin::compile_regex;
use convert::Typed;
use declared::require_readable;
use definition::Definition;
pub use key::{ARROWS, key_named};
use rules::{Body, Cases, Fact, Facts, GOAL_OPTION, Input, Rules, Template, Variable};
use scope::{Checker, Global, Uses};

type Checked<T> = Result<T, Diagnostic>;

/// What is given beside the file.
#[derive(Default)]
pub struct Extras<'a> {
    /// Replaces the file's goal condition, and drops its estimate and guide.
    pub goal: Option<&'a str>,
    /// Makes it the goal to find, in the fewest moves, a state in which this does not hold.
    pub claim: Option<&'a str>,
    /// The condition of `states --where`.
    pub filter: Option<&'a str>,
    /// The condition of `generate --where`.
    pub solution_filter: Option<&'a str>,
    /// The files that the puzzle may include, besides the shipped ones.
    pub included: &'a [Included],
}

/// Reads and checks a puzzle file.
pub fn load(file: Source, extras: &Extras) -> Checked<Rules> {
    let mut included = Vec::new();
    let spec = with_stack(|| Spec::parse_with_included(&file, extras.included, &mut included));
    let mut sources = [file].into_iter().chain(included.iter().map(|it| it.source.clone())).collect_vec();
    let files =
        Source { name: String::new(), text: sources.iter().map(|source| &source.text).join("\n"), base: 0 };
    let mut add = |name, text: Option<&str>| {
        let source = Source { base: sources[sources.len() - 1].end() + 1, ..Source::new(name, text?) };
        let fragment = Fragment::verbatim(&source.text, source.base);
        sources.push(source);
        Some(fragment)
    };
    let conditions = [
        add(GOAL_OPTION, extras.goal),
        add("the claim", extras.claim),
        add("--where", extras.filter),
        add("--where", extras.solution_filter),
    ];
    let file = &sources[0];
    let check = || {
        Loader { checker: Checker::default(), file: &files, own_end: file.end(), players: None }
            .load(spec?, conditions)
    };
    match with_stack(check) {
        Ok(rules) => Ok(Rules { sources, included, ..rules }),
        Err(error) => Err(spec::blame_misplaced_key(&file.text, error).locate(&sources)),
    }
}

/// Walks the sections of a file.
struct Loader<'a> {
    checker: Checker,
    /// The text of the file and of those that it includes, end to end.
    file: &'a Source,
    /// Where the file's own text ends.
    own_end: usize,
    /// The enum `Player` of a game.
    players: Option<Arc<Enum>>,
}

impl Loader<'_> {
    fn load(mut self, spec: Spec, conditions: [Option<Fragment>; 4]) -> Checked<Rules> {
        self.checker.rules.objective =
            spec.goal.as_ref().map(|goal| goal.best.objective()).unwrap_or_default();
        self.checker.contest = valued::contest_of(&spec)?;
        self.checker.rules.trust = spec.trust.clone();
        self.players(&spec)?;
        self.enums(&spec)?;
        self.definitions(&spec)?;
        self.inputs_and_variables(&spec)?;
        self.reading(&spec)?;
        self.actions(&spec)?;
        self.goal(&spec)?;
        self.valued(&spec)?;
        self.output(&spec)?;
        self.checker.is_in_output = false;
        self.checker.rules.legend =
            spec.legend.iter().map(|(key, sign)| self.sign(key, sign)).try_collect()?;
        let mut condition = |text: Fragment| {
            let expr = text.expression()?;
            self.checker.body(Uses::state(), |checker| checker.expect(&expr, &Ty::Bool))
        };
        let [goal, claim, filter, solution_filter] = conditions;
        let (mut goal, claim) =
            (goal.map(&mut condition).transpose()?, claim.map(&mut condition).transpose()?);
        filter.map_or(Ok(()), |text| self.state_filter(text))?;
        solution_filter.map_or(Ok(()), |text| self.solution_filter(text))?;
        let names_player = self.checker.names_player;
        self.checker.rules.gestures = spec.moves.iter().map(|rule| self.gesture(rule)).try_collect()?;
        self.checker.check_unused_definitions(self.own_end)?;
        self.checker.names_player = names_player;
        let sees_past_symmetry = goal
            .iter()
            .chain(self.checker.rules.any_filter())
            .any(|given| self.checker.sees_past_symmetry(given));
        // A puzzle with chance takes a given goal for its own. In a game it is a position to be reached by any play.
        if self.checker.contest.is_some_and(|contest| !contest.is_game()) && goal.is_some() {
            self.checker.rules.goal = goal.take();
        }
        self.checker.finish_valued();

        let warnings = self.warnings();
        let reads =
            |body: Option<&Body>| body.map(|body| self.checker.needs(&body.expr).reads).unwrap_or_default();
        let goal_reads = reads(claim.as_ref().or(goal.as_ref()).or(self.checker.rules.goal.as_ref()));
        let draw_reads = reads(self.checker.rules.draw.as_ref().map(|(draw, _)| draw));
        let sought = goal.as_ref().or(self.checker.rules.goal.as_ref()).filter(|_| claim.is_none());
        let goal_values =
            sought.map(|goal| self.checker.equations(&goal.expr, goal.locals)).unwrap_or_default();
        let goal_choices =
            sought.and_then(|goal| self.checker.choices(&goal.expr, goal.locals)).unwrap_or_default();
        let mut rules = Rules { goal_values, goal_choices, goal_reads, draw_reads, ..self.checker.rules };
        if goal.is_some() {
            (rules.goal, rules.estimate, rules.guide) = (goal, None, None);
            if rules.valued.is_some() {
                rules.ask_for_fewest_moves();
            }
        }
        if let Some(claim) = claim {
            rules.refute(claim);
        }
        let cases = spec.cases.as_ref().map(cases).transpose()?.unwrap_or_default();
        let Spec { title, about, source: credit, examples, .. } = spec;
        Ok(Rules { title, about, credit, cases, examples, warnings, sees_past_symmetry, ..rules })
    }

    fn plain_name(&self, key: &Text) -> Checked<Name> {
        match key.fragment(self.file).signature()? {
            (name, None) => Ok(name),
            _ => Err(Diagnostic::at(key.span, "only an entry of `[define]` can have parameters")),
        }
    }

    /// Declares a name that something should read.
    fn declare(&mut self, name: &Name, global: Global) -> Checked<()> {
        self.checker.expected.insert(name.span, name.text.clone());
        self.checker.declare(name, global)
    }

    fn enums(&mut self, spec: &Spec) -> Checked<()> {
        for (key, labels) in &spec.enums {
            let name = self.plain_name(key)?;
            let labels: Vec<_> = labels.iter().map(|label| self.plain_name(label)).try_collect()?;
            if labels.is_empty() {
                return Err(Diagnostic::at(name.span, "an enum needs at least one label"));
            }
            let texts = labels.iter().map(|label| label.text.clone()).collect();
            let names = Arc::new(Enum::new(name.text.clone(), texts));
            self.declare(&name, Global::Enum(names.clone()))?;
            for (index, label) in labels.iter().enumerate() {
                self.checker.declare(label, Global::Label(names.clone(), index))?;
                if names.find(&label.text) != Some(index) {
                    return Err(Diagnostic::at(
                        label.span,
                        "this label differs from another only in letter case",
                    )
                    .help("labels are read in any letter case, so rename one"));
                }
            }
        }
        Ok(())
    }

    fn definitions(&mut self, spec: &Spec) -> Checked<()> {
        for (index, (key, code)) in spec.define.iter().enumerate() {
            let (name, parameters) = key.fragment(self.file).signature()?;
            self.checker.expected.insert(name.span, name.text.clone());
            if parameters.is_none() {
                self.checker.declare(&name, Global::Definition(index))?;
            } else if self.checker.functions.insert(name.text.clone(), index).is_some() {
                return Err(Diagnostic::at(
                    name.span,
                    format!("the function `{}` is defined twice", name.text),
                )
                .help("rename one"));
            }
            let body = code.expression(self.file)?;
            self.checker.definitions.push(Arc::new(Definition { name, parameters, body }));
        }
        Ok(())
    }

    fn inputs_and_variables(&mut self, spec: &Spec) -> Checked<()> {
        let inputs = spec.input.iter().map(|(key, input)| (key, input.table())).collect_vec();
        let mut announce = |key: &Text, type_: &Text, global: &dyn Fn(Ty) -> Global| {
            let (name, written) = (self.plain_name(key)?, type_.fragment(self.file).type_()?);
            let ty = self.checker.static_type(&written)?;
            self.checker.admit_tuple(&ty);
            self.declare(&name, global(ty)).map(|()| (name.text, written))
        };
        let input_types: Vec<_> = (inputs.iter().enumerate())
            .map(|(index, (key, input))| announce(key, &input.type_, &|ty| Global::Input(index, ty)))
            .try_collect()?;
        let variable_types: Vec<_> = (spec.state.iter().enumerate())
            .map(|(index, (key, variable))| announce(key, &variable.type_, &|ty| Global::Variable(index, ty)))
            .try_collect()?;

        let (checker, file) = (&mut self.checker, self.file);
        input_types.iter().try_for_each(|(_, written)| require_readable(written))?;
        // The type of a `one of` comes from an expression, so all names had to be declared first.
        let all = Uses::inputs(usize::MAX);
        let variable_types: Vec<_> = (variable_types.into_iter())
            .map(|(name, written)| checker.declared_type(&written, all).map(|type_| (name, type_)))
            .try_collect()?;
        for (name, type_) in &variable_types {
            type_.require_bounds()?;
            if let Some((Global::Variable(_, ty), _)) = checker.globals.get_mut(name) {
                *ty = type_.ty.clone();
            }
        }
        for (index, ((name, written), (_, input))) in input_types.into_iter().zip(inputs).enumerate() {
            let earlier = Uses::inputs(index);
            let type_ = checker.declared_type(&written, earlier)?;
            let [default, sample] = [input.default, input.sample]
                .map(|code| code.map(|code| checker.initial(&code.expression(file)?, &type_, earlier)));
            checker.rules.inputs.push(Input {
                name,
                about: input.about,
                type_,
                default: default.transpose()?,
                sample: sample.transpose()?,
                is_read: input.read.unwrap_or(true),
                among: None,
            });
        }
        for ((name, type_), variable) in variable_types.into_iter().zip(spec.state.values()) {
            let start = checker.initial(&variable.start.expression(file)?, &type_, all)?;
            checker.rules.variables.push(Variable { name, about: variable.about.clone(), type_, start });
        }
        Ok(())
    }

    fn of_state(&mut self, code: &Placed<Code>, ty: &Ty) -> Checked<Body> {
        let expr = code.expression(self.file)?;
        self.checker.body(Uses::state(), |checker| checker.expect(&expr, ty))
    }

    fn goal(&mut self, spec: &Spec) -> Checked<()> {
        let Some(goal) = &spec.goal else { return Ok(()) };
        self.checker.rules.goal = Some(self.of_state(&goal.when, &Ty::Bool)?);
        if let Some(estimate) = &goal.estimate {
            if !matches!(goal.best, spec::Best::MinSum | spec::Best::MaxSum) {
                return Err(Diagnostic::at(
                    estimate.span,
                    "an estimate works only under `best = \"min-sum\"` or `\"max-sum\"`",
                )
                .help("remove it"));
            }
            self.checker.rules.estimate = Some(self.of_state(estimate, &Ty::Int)?);
        }
        if let Some(guide) = &goal.guide {
            self.checker.rules.guide = Some(self.of_state(guide, &Ty::Int)?);
        }
        Ok(())
    }

    fn output(&mut self, spec: &Spec) -> Checked<()> {
        let Some(output) = &spec.output else { return Ok(()) };
        if let Some(draw) = &output.draw {
            let draw = draw.expression(self.file)?;
            let (Typed { expr, ty }, frame) =
                self.checker.in_frame(Uses::state(), |checker| checker.expr(&draw))?;
            if output.words && !(matches!(ty.depth(), 2 | 3) && ty.descend(ty.depth()) == Ty::Char) {
                return Err(Diagnostic::at(
                    expr.span,
                    format!("with `words = true`, `draw` needs rows of texts, and this is {ty}"),
                )
                .help("write `text(x)` for a cell that is a number or a character"));
            }
            self.checker.rules.draws_words = output.words;
            self.checker.rules.draw = Some((Body { expr, locals: frame.locals }, ty));
        }
        self.checker.is_in_output = true;
        let of_solution = Uses { facts: Facts::OF_SOLUTION, ..Uses::state() };
        if let Some(score) = &output.score {
            let score = score.expression(self.file)?;
            self.checker.rules.score = Some(self.checker.body_with_facts(of_solution, &score, &Ty::Int)?);
        }
        let mut template = |text: &Option<Text>, allowed| {
            let Some(text) = text else { return Ok(None) };
            let written = text.fragment(self.file).template()?;
            let (pieces, frame) = self.checker.in_frame(allowed, |checker| checker.pieces(&written))?;
            Checked::Ok(Some(Template { pieces, locals: frame.locals, facts: frame.uses.facts }))
        };
        let of_any_case = Facts::of(&[Fact::Case, Fact::States, Fact::Goals, Fact::Farthest, Fact::Verdict]);
        let solved = template(&output.solved, of_solution)?;
        let unsolved = template(&output.unsolved, Uses { facts: of_any_case, ..Uses::inputs(usize::MAX) })?;
        let total = template(&output.total, Uses { facts: Facts::OF_RUN, ..Uses::default() })?;
        self.checker.rules.total_lists_scores =
            total.as_ref().is_some_and(|it| self.checker.lists_scores(&it.pieces));
        let rules = &mut self.checker.rules;
        (rules.solved, rules.unsolved, rules.total) = (solved, unsolved, total);
        Ok(())
    }
}

fn cases(text: &Text) -> Checked<Cases> {
    match text.value.split_whitespace().collect_vec()[..] {
        ["counted"] => Ok(Cases::Counted),
        ["one", "or", "more"] => Ok(Cases::OneOrMore),
        ["until", "end"] => Ok(Cases::Until(Vec::new())),
        ["until", ref words @ ..] if !words.is_empty() => {
            Ok(Cases::Until(words.iter().map(|&word| word.to_owned()).collect()))
        }
        _ => Err(Diagnostic::at(text.span, "this is not a way to count cases")
            .help("write \"counted\", \"one or more\", \"until end\", or the words that end the input, as in \"until 0 0\"")),
    }
}
