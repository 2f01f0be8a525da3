//! The answers about a game, or a puzzle with chance: its value, the value of each move, a line of best play, and the
//! judgement of a game that was played.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Listing, Order};
use super::transcript;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Run;
use crate::base::value;
use crate::lang::eval::decimal::rounded;
use crate::lang::instance::{Choice, Step, Walk};
use crate::lang::typing::rules::{Contest, Fact, Facts, Hint, Verdict};
use crate::search::game::Verdicts;
use crate::solve::{Solver, Value, Valuer};

/// The most moves of a line in which chance decides, and the most nodes of a strategy's tree.
const LONGEST_CHANCE_LINE: usize = 200;
const LARGEST_TREE: usize = 2000;
/// The decimal places of `result.value` before a template rounds it.
const PRECISE_PLACES: u32 = 60;

/// What is to be worked out besides the value and the first best move.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub options: bool,
    pub line: bool,
    /// Whether the file's template is to be filled in.
    pub template: bool,
}

pub struct Valuation {
    pub value: Value,
    /// The name of the first best move.
    pub best: Option<String>,
    /// Who is to move in a game: 0 or 1.
    pub player: usize,
    /// The name and the value of each available move.
    pub options: Option<Vec<(String, Value)>>,
    pub line: Option<Line>,
    /// Under "min-worst", the whole strategy, if a line is wanted.
    pub tree: Option<Vec<TreeNode>>,
    pub printed: Option<String>,
    pub score: Option<i64>,
    pub trusted: Vec<Hint>,
}

/// Best play from the start. Chance is played by seeded dice, and the worst case by an adversary.
pub struct Line {
    pub walk: Walk,
    /// Whether it goes on to the end of play. A drawn game may stop where a position comes again.
    pub is_complete: bool,
}

/// A position in the tree of a strategy. The nodes are listed depth first.
pub struct TreeNode {
    pub depth: usize,
    /// The outcome that leads here, as its `chance` names show it. It is empty at the root and after a move without chance.
    pub outcome: String,
    pub state: Vec<u64>,
    pub next: Next,
}

pub enum Next {
    Move(String),
    Goal,
    /// The position has come before, at this node.
    Repeat(usize),
    /// The tree is too large to go on.
    Cut,
}

/// A position's value, and its first best move.
pub type Advice = (Value, Option<String>);

/// What valuing every position shows.
pub struct Census {
    pub positions: u64,
    pub verdicts: Option<Verdicts>,
    /// Whether symmetric positions have counted as one.
    pub counts_forms: bool,
    pub start: Valuation,
}

/// A game that was played, judged.
pub struct Review {
    pub walk: Walk,
    pub mistakes: Vec<Mistake>,
    /// Why the list cannot be followed past the end of `walk`, if it cannot.
    pub problem: Option<String>,
    /// The value where the list ends, who is then to move, and whether play is over.
    pub end: Value,
    pub player: usize,
    pub is_over: bool,
    pub trusted: Vec<Hint>,
}

impl Review {
    /// The number of the illegal move, or else of the first mistake, from 1.
    pub fn wrong_move(&self) -> Option<usize> {
        let illegal = self.problem.as_ref().map(|_| self.walk.steps.len() + 1);
        illegal.or(self.mistakes.first().map(|mistake| mistake.number))
    }

    /// `"illegal"`, `"not-best"` or `"best"`.
    pub fn status(&self) -> &'static str {
        if self.problem.is_some() {
            "illegal"
        } else if self.mistakes.is_empty() {
            "best"
        } else {
            "not-best"
        }
    }
}

/// A move that threw something away. To win more slowly, or to lose sooner, throws nothing away.
pub struct Mistake {
    /// From 1.
    pub number: usize,
    pub name: String,
    pub player: usize,
    pub value: Value,
    pub best: String,
    pub best_value: Value,
}

/// Picks an outcome of a move by its weight.
pub fn roll<'c>(choice: &'c Choice, dice: &mut fastrand::Rng) -> &'c Step {
    let weight = |step: &Step| u64::from(step.label().weight());
    let mut left = dice.u64(..choice.outcomes.iter().map(weight).sum::<u64>());
    let is_hit = |step: &&Step| left.checked_sub(weight(step)).map(|rest| left = rest).is_none();
    choice.outcomes.iter().find(is_hit).unwrap_or(&choice.outcomes[0])
}

impl Value {
    /// The word for its kind, as `status` in JSON and `result.verdict` have it.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Verdict { verdict, .. } => verdict.name(),
            Self::Number { .. } => "valued",
            Self::Impossible => "impossible",
        }
    }

    /// The value, if it is known to be a whole number.
    pub(crate) fn integer(&self) -> Option<i64> {
        let Self::Number { exact: Some(exact), .. } = self else { return None };
        exact.is_integer().then(|| exact.numer().to_i64())?
    }

    /// A number in decimals, to the ten significant figures of which nine are proved.
    pub(crate) fn decimal(&self) -> Option<String> {
        let Self::Number { approximate, exact } = self else { return None };
        // A fraction may be too small for floating point.
        if let Some(exact) = exact.as_ref().filter(|exact| !approximate.is_normal() && !exact.is_zero()) {
            let places = exact.denom().to_string().len() + 10;
            let digits = (exact.abs() * BigInt::from(10).pow(places as u32)).to_integer().to_string();
            let sign = if exact.is_negative() { "-" } else { "" };
            return Some(format!("{sign}0.{}{}", "0".repeat(places - digits.len()), &digits[..10]));
        }
        let short: f64 = format!("{approximate:.9e}").parse().ok()?;
        Some(self.integer().map_or_else(|| short.to_string(), |whole| whole.to_string()))
    }

    /// A number in the form that `model` has: as a fraction, or rounded to as many decimals.
    pub(crate) fn written_like(&self, model: &str) -> Option<String> {
        match (self, model.split_once('.')) {
            (_, Some((_, decimals))) => Some(rounded(&self.precise()?, decimals.len())),
            (Self::Number { exact: Some(exact), .. }, None) => Some(exact.to_string()),
            _ => self.decimal(),
        }
    }

    /// A number in enough decimals to be rounded again.
    fn precise(&self) -> Option<String> {
        let Self::Number { exact, approximate } = self else { return None };
        let Some(exact) = exact else { return Some(approximate.to_string()) };
        let unit = BigInt::from(10).pow(PRECISE_PLACES);
        let scaled = (exact.abs() * BigRational::from(unit.clone())).to_integer();
        let (sign, places) = (if exact.is_negative() { "-" } else { "" }, PRECISE_PLACES as usize);
        Some(format!("{sign}{}.{:0>places$}", &scaled / &unit, (&scaled % &unit).to_string()))
    }
}

impl Valuer<'_> {
    /// The first best move of a position.
    fn best_choice(&mut self, state: &[u64]) -> Run<Option<Choice>> {
        let mut choices = self.space.choices(state)?;
        Ok(self.best_move(state, &choices)?.map(|place| choices.swap_remove(place)))
    }

    /// The outcome of a move that leaves the greatest cost.
    pub fn worst_outcome<'c>(&mut self, choice: &'c Choice) -> Run<&'c Step> {
        let mut worst = (i64::MIN, &choice.outcomes[0]);
        for step in &choice.outcomes {
            let cost = self
                .of_position(&step.state)?
                .integer()
                .map_or(i64::MAX, |cost| cost + step.label().amount());
            worst = if cost > worst.0 { (cost, step) } else { worst };
        }
        Ok(worst.1)
    }

    fn line(&mut self, contest: Contest) -> Run<Line> {
        let mut walk = Walk { start: self.space.start(0).to_vec(), steps: Vec::new() };
        let (mut dice, mut seen) = (fastrand::Rng::with_seed(0), FxHashSet::default());
        while let Some(choice) = self.best_choice(walk.end())? {
            let goes_on = match contest {
                Contest::Verdict => seen.insert(walk.end().to_vec()),
                Contest::Margin | Contest::MinWorst => true,
                _ => walk.steps.len() < LONGEST_CHANCE_LINE,
            };
            if !goes_on {
                return Ok(Line { walk, is_complete: false });
            }
            let step = if contest == Contest::MinWorst {
                self.worst_outcome(&choice)?
            } else {
                roll(&choice, &mut dice)
            };
            walk.steps.push(step.clone());
            self.space.limits().poll()?;
        }
        Ok(Line { walk, is_complete: true })
    }

    fn tree(&mut self) -> Run<Vec<TreeNode>> {
        let (mut nodes, mut seen) = (Vec::new(), FxHashMap::default());
        let mut open = vec![(0, String::new(), self.space.start(0).to_vec())];
        while let Some((depth, outcome, state)) = open.pop() {
            let next = match (self.best_choice(&state)?, seen.get(&state)) {
                (None, _) => Next::Goal,
                (_, Some(&earlier)) => Next::Repeat(earlier),
                _ if nodes.len() + open.len() > LARGEST_TREE => Next::Cut,
                (Some(Choice { name, outcomes }), None) => {
                    seen.insert(state.clone(), nodes.len());
                    let shown = |step: &Step| step.name[name.len()..].trim_start_matches(": ").to_owned();
                    open.extend(outcomes.into_iter().rev().map(|step| (depth + 1, shown(&step), step.state)));
                    Next::Move(name)
                }
            };
            nodes.push(TreeNode { depth, outcome, state, next });
        }
        Ok(nodes)
    }
}

impl Solver<'_> {
    /// The value of the start, with whatever else is wanted.
    pub fn valuation(&self, wanted: Wanted) -> Run<Valuation> {
        self.with_valuer(|valuer| self.valuation_by(valuer, wanted))
    }

    pub(super) fn valuation_by(&self, valuer: &mut Valuer, wanted: Wanted) -> Run<Valuation> {
        let (rules, start) = (&self.case.rules, self.start(0));
        let contest = rules.valued.as_ref().map_or(Contest::Verdict, |valued| valued.contest);
        let value = valuer.of_position(start)?;
        let template = rules.template(value != Value::Impossible).filter(|_| wanted.template);
        let needs_move =
            template.is_none_or(|template| template.facts.union(rules.scored_facts()).has(Fact::Move));
        let best = if needs_move { valuer.best_choice(start)?.map(|choice| choice.name) } else { None };
        let of_each = |valuer: &mut Valuer| -> Run<_> {
            self.choices(start)?
                .into_iter()
                .map(|choice| valuer.of_move(&choice).map(|value| (choice.name, value)))
                .collect()
        };
        let options = wanted.options.then(|| of_each(valuer)).transpose()?;
        let wants_line = wanted.line && value != Value::Impossible;
        let line = wants_line.then(|| valuer.line(contest)).transpose()?;
        let tree = (wants_line && contest == Contest::MinWorst).then(|| valuer.tree()).transpose()?;
        let (player, trusted) = (self.first_to_move()?, self.trusted()?);
        let mut valuation =
            Valuation { value, best, player, options, line, tree, printed: None, score: None, trusted };
        if let Some(template) = template {
            let text = self.machine_at(start).render(template, self.facts_of(&valuation, template.facts)?)?;
            valuation.printed = Some(if text.ends_with('\n') { text } else { text + "\n" });
        }
        valuation.score = match &rules.score {
            _ if valuation.value == Value::Impossible => None,
            Some((score, named)) => {
                Some(self.machine_at(start).run_knowing(score, self.facts_of(&valuation, *named)?)?.int())
            }
            None => rules.total.as_ref().and(valuation.value.integer()),
        };
        Ok(valuation)
    }

    fn facts_of(
        &self,
        Valuation { value, best, player, .. }: &Valuation,
        named: Facts,
    ) -> Run<Vec<(Fact, value::Value)>> {
        let (number, text) =
            (value::Value::Int, |text: Option<&str>| value::Value::text(text.unwrap_or_default()));
        let is_whole =
            self.case.rules.valued.as_ref().is_some_and(|valued| valued.contest.has_whole_values());
        let length = if let Value::Verdict { length: Some(length), .. } = value { *length } else { 0 };
        let mut facts = vec![
            (Fact::Case, number(self.case.number as i64)),
            (Fact::Player, number(*player as i64)),
            (Fact::Verdict, text(Some(value.status()))),
            (Fact::Length, number(length.into())),
            (Fact::Move, text(best.as_deref())),
            (
                Fact::Value,
                if is_whole {
                    number(value.integer().unwrap_or(0))
                } else {
                    text(value.decimal().as_deref())
                },
            ),
            (Fact::PreciseValue, text(value.precise().as_deref())),
        ];
        if named.has(Fact::States) || named.has(Fact::Goals) {
            let census = self.census()?;
            facts.extend([
                (Fact::States, number(census.states as i64)),
                (Fact::Goals, number(census.goals as i64)),
            ]);
        }
        Ok(facts)
    }

    /// Values every position that can be reached.
    pub fn value_census(&self) -> Run<Census> {
        self.with_valuer(|valuer| {
            let (positions, verdicts) = valuer.value_all()?;
            let start = self.valuation_by(valuer, Wanted::default())?;
            Ok(Census { positions, verdicts, counts_forms: valuer.space.is_symmetric(), start })
        })
    }

    /// A listing, cut down to the positions that have a verdict if one is given. With `with_strategy`, also the value and
    /// the first best move of each position that is shown.
    pub fn valued_listing(
        &self,
        order: Order,
        with_paths: bool,
        only: Option<Verdict>,
        with_strategy: bool,
    ) -> Run<(Listing<'_>, Option<Vec<Advice>>)> {
        let mut listing = self.listing(order, with_paths)?;
        let values =
            (only.is_some() || with_strategy).then(|| self.value_listing(&mut listing, only, with_strategy));
        let values = values.transpose()?.filter(|_| with_strategy);
        Ok((listing, values))
    }

    /// Keeps in a listing only the positions that have a verdict, if one is given. Gives the value of each that is kept,
    /// and `with_moves` its first best move.
    fn value_listing(
        &self,
        listing: &mut Listing,
        only: Option<Verdict>,
        with_moves: bool,
    ) -> Run<Vec<Advice>> {
        self.with_valuer(|valuer| {
            if valuer.value_all()?.1.is_none() && only.is_some() {
                let error = Diagnostic::new("only a game with neither points nor chance has verdicts");
                return Err(error.help("`--strategy` gives the value of each position").into());
            }
            let mut values = Vec::new();
            for number in std::mem::take(&mut listing.shown) {
                let value = valuer.of_position(listing.state(number))?;
                if only.is_none_or(|verdict| value.status() == verdict.name()) {
                    let best = if with_moves { valuer.best_choice(listing.state(number))? } else { None };
                    values.extend(with_moves.then(|| (value, best.map(|choice| choice.name))));
                    listing.shown.push(number);
                }
                self.limits().poll()?;
            }
            Ok(values)
        })
    }

    /// Judges each move of a list. A move with chance is written with its outcome, as in `roll: 6`.
    pub fn review(&self, moves: &str) -> Run<Review> {
        self.with_valuer(|valuer| {
            let (walk, problem) = match transcript::read(self.space, moves, 0)? {
                Ok(mut walks) => (walks.swap_remove(0), None),
                Err(illegal) => (illegal.walk, Some(illegal.problem)),
            };
            // The later positions are the easier ones, and what is learnt of them helps with the earlier.
            let end = valuer.of_position(walk.end())?;
            let last_player = self.first_to_move()? ^ usize::from(self.passes_turn(&walk));
            let (mut player, mut mistakes) = (last_player, Vec::new());
            for (made, step) in walk.steps.iter().enumerate().rev() {
                let before = walk.state_after(made);
                player ^= usize::from(!step.label().again());
                let choices = self.choices(before)?;
                let choice = choices
                    .iter()
                    .find(|choice| choice.outcomes.contains(step))
                    .ok_or_else(|| self.lost_path())?;
                let (value, best_value) = (valuer.of_move(choice)?, valuer.of_position(before)?);
                let keeps_verdict = matches!(value, Value::Verdict { .. } | Value::Impossible)
                    && value.status() == best_value.status();
                if !keeps_verdict
                    && !valuer.is_best(before, choice)?
                    && let Some(best) = valuer.best_move(before, &choices)?
                {
                    let (name, best) = (choice.name.clone(), choices[best].name.clone());
                    mistakes.push(Mistake { number: made + 1, name, player, value, best, best_value });
                }
            }
            mistakes.reverse();
            let (is_over, trusted) = (self.choices(walk.end())?.is_empty(), self.trusted()?);
            Ok(Review { walk, mistakes, problem, end, player: last_player, is_over, trusted })
        })
    }
}
