//! How the graph of a game, or of a puzzle with chance, shows values: a shade and some words for each position, and a key.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::valuation::brief;
use crate::analyze::appraisal::Appraisal;
use crate::analyze::neighbourhood::{Link, Neighbourhood, Node};
use crate::base::limits::Run;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Contest, Verdict};
use crate::solve::Value;

/// The shades for numbers, from the least to the greatest. Each takes an equal part of the range of the values drawn.
const SCALE: [&str; 5] = ["scale0", "scale1", "scale2", "scale3", "scale4"];

pub struct Shading {
    /// One for each node of the neighbourhood.
    pub positions: Vec<Shaded>,
    pub best_links: FxHashSet<Link>,
    /// The shades that are used, each with its meaning.
    pub key: Vec<(&'static str, String)>,
    /// A sentence that says what the shades measure.
    pub meaning: String,
}

pub struct Shaded {
    /// A class in SVG.
    pub shade: &'static str,
    /// Whether play is over.
    pub is_end: bool,
    /// The value in a few words, for a graph.
    pub label: Option<String>,
    /// The value in a sentence, for a report.
    pub description: String,
}

/// What a value measures.
fn measure(contest: Contest) -> &'static str {
    match contest {
        Contest::Verdict => "result for the player to move",
        Contest::Margin => "margin of points still to come for the player to move",
        Contest::ChanceOfWinning => "chance of winning for the player to move",
        Contest::ExpectedMargin => "expected margin of points still to come for the player to move",
        Contest::MaxProbability => "best chance of reaching the goal",
        Contest::MinExpected => "least expected cost still to come",
        Contest::MaxExpected => "greatest expected total still to come",
        Contest::MinWorst => "cost that suffices whatever the outcomes",
    }
}

fn number(value: &Value) -> Option<f64> {
    if let Value::Number { approximate, .. } = value { Some(*approximate) } else { None }
}

/// A number to four significant figures, unless it is whole.
fn short(number: f64) -> String {
    let rounded = format!("{number:.3e}").parse().ok().filter(|_| number.fract() != 0.0);
    // Adding 0 turns -0 into 0.
    (rounded.unwrap_or(number) + 0.0).to_string()
}

impl Shading {
    pub fn of(
        instance: &Instance,
        contest: Contest,
        part: &Neighbourhood,
        appraisal: &Appraisal,
    ) -> Run<Self> {
        let numbers = || appraisal.values.iter().filter_map(number);
        let (low, high) = numbers().minmax().into_option().unwrap_or_default();
        let on_scale = |number: f64| {
            let share = if high > low { (number - low) / (high - low) } else { 0.5 };
            SCALE[((share * SCALE.len() as f64) as usize).min(SCALE.len() - 1)]
        };
        let shaded = |(index, node): (usize, &Node)| {
            let (value, is_end) = (appraisal.values.get(index), instance.choices(&node.state)?.is_empty());
            let (shade, label) = match value {
                None => ("unknown", None),
                Some(Value::Impossible) => ("dead", None),
                Some(Value::Number { approximate, .. }) => {
                    (on_scale(*approximate), Some(short(*approximate)))
                }
                Some(value @ Value::Verdict { verdict, .. }) => {
                    let shade = match verdict {
                        Verdict::Won => "win",
                        Verdict::Lost => "loss",
                        Verdict::Drawn => "draw",
                    };
                    (shade, Some(if is_end { verdict.name().into() } else { brief(value) }))
                }
            };
            let ending = match is_end {
                true if node.is_goal && !contest.is_game() => "This is a goal. ",
                true => "Play is over. ",
                false => "",
            };
            let worth = match value {
                None => "Its value is not known.".into(),
                Some(Value::Impossible) => "The goal cannot be made certain from here.".into(),
                Some(Value::Verdict { verdict, .. }) if is_end => {
                    format!("The {}: {}.", measure(contest), verdict.name())
                }
                Some(value) => format!("The {}: {}.", measure(contest), brief(value)),
            };
            Ok(Shaded { shade, is_end, label, description: format!("{ending}{worth}") })
        };
        let positions = part.nodes.iter().enumerate().map(shaded).collect::<Run<Vec<_>>>()?;

        let ranges = SCALE.into_iter().filter_map(|shade| {
            let (least, most) =
                numbers().filter(|&number| on_scale(number) == shade).minmax().into_option()?;
            Some((shade, [least, most].map(short).iter().dedup().join(" to ")))
        });
        let words = [
            ("win", "won"),
            ("loss", "lost"),
            ("draw", "drawn"),
            ("dead", "impossible"),
            ("unknown", "not valued"),
        ];
        let words = words.into_iter().filter(|(shade, _)| positions.iter().any(|it| it.shade == *shade));
        let key = ranges.chain(words.map(|(shade, word)| (shade, word.into()))).collect();
        let meaning = format!("Colours show the {}.", measure(contest));
        Ok(Self { positions, best_links: appraisal.best_links.clone(), key, meaning })
    }
}
