//! The value of a game, or of a puzzle with chance, as text and as JSON.

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};
use unicode_width::UnicodeWidthStr;

use super::json::{resting_on, state};
use super::text::{self, STRONG, Sink};
use crate::analyze::valuation::{Census, Line, Mistake, Next, Review, TreeNode, Valuation};
use crate::base::diagnostic::{counted, grouped, one_line, printable, shorten};
use crate::base::limits::Run;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Contest, Verdict};
use crate::solve::Value;

/// A fraction of more characters than this is left out of text.
const LONGEST_FRACTION: usize = 40;

fn contest(instance: &Instance) -> Contest {
    instance.case.rules.valued.as_ref().map_or(Contest::Verdict, |valued| valued.contest)
}

/// "The first player" for the usual labels, and otherwise the label with a capital.
pub fn player(instance: &Instance, player: usize) -> String {
    match instance.player_name(player) {
        usual @ ("first" | "second") => format!("The {usual} player"),
        label => label.chars().take(1).flat_map(char::to_uppercase).chain(label.chars().skip(1)).collect(),
    }
}

/// A value in a few words, such as "won in 3 moves" or "4.666666667 (14/3)".
pub fn brief(value: &Value) -> String {
    match value {
        Value::Verdict { verdict, length: Some(length) } => {
            format!("{} in {}", verdict.name(), counted(length, "move"))
        }
        Value::Number { exact, .. } => {
            let fraction =
                exact.iter().filter(|exact| !exact.is_integer()).map(|exact| format!(" ({exact})"));
            value.decimal().unwrap_or_default()
                + &fraction.filter(|text| text.len() <= LONGEST_FRACTION).join("")
        }
        _ => value.status().into(),
    }
}

/// A sentence that gives the value of a position in which `mover` is to move.
pub fn sentence(instance: &Instance, value: &Value, mover: usize) -> String {
    let (number, name) = (brief(value), player(instance, mover));
    match (value, contest(instance)) {
        (Value::Impossible, _) => "The goal cannot be made certain: however one plays, the outcomes may keep it out of reach for ever.".into(),
        (Value::Verdict { verdict: Verdict::Drawn, .. }, _) => "The game is a draw.".into(),
        (Value::Verdict { verdict, length }, _) => {
            let winner = player(instance, mover ^ usize::from(*verdict == Verdict::Lost));
            match length {
                Some(length @ 1..) => format!("{winner} wins in {}.", counted(length, "move")),
                _ => format!("{winner} has won."),
            }
        }
        (_, Contest::Margin) => match value.integer().unwrap_or(0) {
            0 => "The game is a draw on points.".into(),
            margin => format!(
                "{} wins by {}.",
                player(instance, mover ^ usize::from(margin < 0)),
                counted(margin.abs(), "point")
            ),
        },
        (_, Contest::ChanceOfWinning) => format!("{name} wins with chance {number}."),
        (_, Contest::ExpectedMargin) => format!("{name} has an expected margin of {number}."),
        (_, Contest::MaxProbability) => format!("The best chance of reaching the goal is {number}."),
        (_, Contest::MinExpected) => format!("The least expected cost is {number}."),
        (_, Contest::MaxExpected) => format!("The greatest expected total is {number}."),
        (_, Contest::MinWorst | Contest::Verdict) => {
            format!("A cost of {number} suffices, whatever the outcomes.")
        }
    }
}

/// The file's template filled in, or else the value and the best move; then the options and the line, if there are any.
pub fn answer(instance: &Instance, valuation: &Valuation, out: Sink) -> Run<()> {
    if let Some(text) = &valuation.printed {
        return out(&printable(text));
    }
    out(&format!("{STRONG}{}{STRONG:#}\n", sentence(instance, &valuation.value, valuation.player)))?;
    if let Some(best) = &valuation.best {
        let is_lost = matches!(valuation.value, Value::Verdict { verdict: Verdict::Lost, .. });
        let whose = if is_lost {
            "Every move loses. The first that holds out longest"
        } else {
            "The first best move"
        };
        let mover = if contest(instance).is_game() && !is_lost {
            format!(" for {}", object_form(instance, valuation.player))
        } else {
            String::new()
        };
        out(&format!("{whose}{mover} is: {}\n", one_line(best)))?;
    }
    if valuation.value == Value::Impossible {
        out(&text::reasons(&text::showing(instance, "The start is", instance.start(0))?))?;
    }
    if let Some(options) = valuation.options.as_ref().filter(|options| !options.is_empty()) {
        let column = options.iter().map(|(name, _)| one_line(name).width()).max().unwrap_or(0) + 3;
        out("\n")?;
        for (name, value) in options {
            out(&format!(
                "{}{}{}\n",
                one_line(name),
                " ".repeat(column - one_line(name).width()),
                brief(value)
            ))?;
        }
    }
    match (&valuation.tree, &valuation.line) {
        (Some(nodes), _) => out("\n").and_then(|()| tree(instance, nodes, out)),
        (_, Some(Line { walk, is_complete })) => {
            let has_chance = instance.case.rules.moves.iter().any(|rule| rule.chance.is_some());
            out(if has_chance { "\nOne way that best play may go:\n" } else { "\n" })?;
            text::drawn_steps(instance, walk, out)?;
            out(if *is_complete {
                ""
            } else if has_chance {
                "Play goes on.\n"
            } else {
                "This position has come before.\n"
            })
        }
        _ => Ok(()),
    }
}

/// A player's name as it stands inside a sentence.
fn object_form(instance: &Instance, mover: usize) -> String {
    match instance.player_name(mover) {
        usual @ ("first" | "second") => format!("the {usual} player"),
        label => label.into(),
    }
}

/// A strategy, with each outcome under its move. A move has a number if the tree refers back to it.
fn tree(instance: &Instance, nodes: &[TreeNode], out: Sink) -> Run<()> {
    let repeated = nodes
        .iter()
        .filter_map(|node| if let Next::Repeat(earlier) = node.next { Some(earlier) } else { None });
    let repeated = repeated.sorted().dedup().collect_vec();
    let mark = |node: &usize| {
        repeated.binary_search(node).map_or(String::new(), |place| format!(" [{}]", place + 1))
    };
    for (number, TreeNode { depth, outcome, state, next }) in nodes.iter().enumerate() {
        let action = match next {
            Next::Move(name) => format!("{name}{}", mark(&number)),
            Next::Goal => format!("done: {}", shorten(&instance.describe(state), 100)),
            Next::Repeat(earlier) => format!("go on as at{}", mark(earlier)),
            Next::Cut => "...".into(),
        };
        let condition = if outcome.is_empty() { String::new() } else { format!("if {outcome}: ") };
        out(&format!("{}{}\n", "  ".repeat(*depth), one_line(&(condition + &action))))?;
    }
    Ok(())
}

/// The keys that give a value.
fn value_keys(value: &Value) -> Map<String, Json> {
    let keys = match value {
        Value::Verdict { length, .. } => [("length", json!(length))].to_vec(),
        Value::Number { approximate, exact } => {
            let number = value.integer().map_or_else(|| json!(approximate), Json::from);
            [("value", number), ("exact", json!(exact.as_ref().map(ToString::to_string)))].to_vec()
        }
        Value::Impossible => [("value", Json::Null), ("exact", Json::Null)].to_vec(),
    };
    [("status", value.status().into())]
        .into_iter()
        .chain(keys)
        .map(|(key, value)| (key.into(), value))
        .collect()
}

/// A move's name, and the keys of a value.
pub fn with_move(value: &Value, name: Option<&str>) -> Json {
    Json::Object([("move".into(), json!(name))].into_iter().chain(value_keys(value)).collect())
}

pub fn object(instance: &Instance, valuation: &Valuation) -> Map<String, Json> {
    let mut object = value_keys(&valuation.value);
    let mut add = |key: &str, value: Json| object.insert(key.into(), value);
    add("move", json!(valuation.best));
    contest(instance).is_game().then(|| add("player", instance.player_name(valuation.player).into()));
    add("start", state(instance, instance.start(0)));
    valuation.score.map(|score| add("score", score.into()));
    if let Some(options) = &valuation.options {
        add("options", options.iter().map(|(name, value)| with_move(value, Some(name))).collect());
    }
    if let Some(Line { walk, .. }) = &valuation.line {
        add("moves", walk.names().collect());
        add("path", walk.states().map(|packed| state(instance, packed)).collect());
    }
    if let Some(nodes) = &valuation.tree {
        let node = |TreeNode { depth, outcome, state: packed, next }: &TreeNode| {
            let name = if let Next::Move(name) = next { Some(name) } else { None };
            let earlier = if let Next::Repeat(earlier) = next { Some(earlier) } else { None };
            json!({ "depth": depth, "outcome": outcome, "state": state(instance, packed), "move": name, "as": earlier })
        };
        add("strategy", nodes.iter().map(node).collect());
    }
    (!valuation.trusted.is_empty()).then(|| add("trusted", json!(valuation.trusted)));
    object
}

pub fn census(instance: &Instance, census: &Census, out: Sink) -> Run<()> {
    answer(instance, &census.start, out)?;
    let up_to = if census.counts_forms { ", up to symmetry" } else { "" };
    let positions = counted(census.positions, "position");
    out(&match census.verdicts {
        None => format!("Play can reach {positions}{up_to}.\n"),
        Some(counts) => {
            let [won, lost, drawn] = [counts.won, counts.lost, counts.drawn].map(grouped);
            format!(
                "Play can reach {positions}{up_to}. For the player to move: {won} won, {lost} lost and {drawn} drawn.\n"
            )
        }
    })
}

pub fn census_object(instance: &Instance, census: &Census) -> Map<String, Json> {
    let mut object = object(instance, &census.start);
    let verdict = object.insert("status".into(), "complete".into());
    object.extend([("verdict".into(), json!(verdict)), ("states".into(), census.positions.into())]);
    let counts = census
        .verdicts
        .iter()
        .flat_map(|counts| [("won", counts.won), ("lost", counts.lost), ("drawn", counts.drawn)]);
    object.extend(counts.map(|(key, count)| (key.into(), count.into())));
    object
}

/// The sentences that judge a game that was played.
pub fn review(instance: &Instance, review: &Review) -> Vec<String> {
    let mistake = |Mistake { number, name, player, value, best, best_value }: &Mistake| {
        let whose = if contest(instance).is_game() {
            format!(" by {}", object_form(instance, *player))
        } else {
            String::new()
        };
        format!(
            "Move {number}{whose}, {name}, is a mistake. Its value is {}, and that of {best} is {}.",
            brief(value),
            brief(best_value)
        )
    };
    let mut sentences = review.mistakes.iter().map(mistake).collect_vec();
    if let Some(problem) = &review.problem {
        let after = review
            .is_over
            .then(|| format!("Play is over after {}.", counted(review.walk.steps.len(), "move")));
        sentences.extend(after.into_iter().chain([problem.clone()]));
        return sentences;
    }
    if sentences.is_empty() {
        sentences.push("No move throws anything away.".into());
    }
    let is_settled = review.is_over && !matches!(review.end, Value::Verdict { .. });
    sentences.push(match () {
        () if is_settled => "Play is over.".into(),
        () if review.is_over => sentence(instance, &review.end, review.player),
        () => format!("Play is not over. From there on: {}", sentence(instance, &review.end, review.player)),
    });
    sentences
}

pub fn review_object(instance: &Instance, judged: &Review) -> Json {
    let mistake = |Mistake { number, name, value, best, best_value, .. }: &Mistake| {
        let [played, best_keys] = [value, best_value].map(value_keys);
        json!({ "move": number, "name": name, "played": played, "best_move": best, "best": best_keys })
    };
    let object = json!({
        "status": judged.status(),
        "move": judged.wrong_move(),
        "length": judged.walk.steps.len(),
        "mistakes": judged.mistakes.iter().map(mistake).collect_vec(),
        "over": judged.is_over,
        "end": value_keys(&judged.end),
        "why": review(instance, judged),
    });
    json!(resting_on(object, &judged.trusted))
}
