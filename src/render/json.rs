//! The objects that `--json` prints, one a line. Their keys are a promise: add to them, never change them.
//!
//! One that may hold millions of items is a struct, which is written as it is walked, rather than a tree of values.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::reason;
use super::{escaped_json, review};
use crate::analyze::answer::Answer;
use crate::analyze::design::Analysis;
use crate::analyze::difficulty::Difficulty;
use crate::analyze::generate::{Level, NearMiss};
use crate::analyze::verify::Verdict;
use crate::analyze::whole_graph::{Edge, Node, WholeGraph};
use crate::base::limits::{Bound, Limit, Progress, Run, Stop, ValueBounds};
use crate::base::value::{Ty, Value};
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::{Hint, Rules};
use crate::search::bfs::{Census, Layers};
use crate::solve::cost;

/// One line: the case's number, and then the keys of `rest`.
pub fn line(case: u64, rest: &impl Serialize) -> String {
    escaped_json::to_string(&numbered(case, rest)) + "\n"
}

/// The object on such a line.
pub fn numbered(case: u64, rest: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Numbered<T> {
        case: u64,
        #[serde(flatten)]
        rest: T,
    }
    Numbered { case, rest }
}

/// An array whose items are made as they are written, so that they are never all held.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Each variable by its name.
pub fn state(instance: &Instance, state: &[u64]) -> Json {
    let variables = instance.case.rules.variables.iter().zip(instance.layout.unpack(state));
    let pairs = variables.map(|(variable, cells)| (variable.name.clone(), value(&cells, &variable.type_.ty)));
    pairs.collect::<Map<_, _>>().into()
}

pub fn value(value: &Value, ty: &Ty) -> Json {
    match (value, ty) {
        (_, Ty::Char | Ty::Enum(_)) => value.show(ty).into(),
        (Value::Int(n), Ty::Bool) => (*n != 0).into(),
        (Value::Int(n), _) => (*n).into(),
        _ if ty.is_text() => value.show(ty).into(),
        _ => {
            value.items().iter().enumerate().map(|(index, item)| self::value(item, &ty.part(index))).collect()
        }
    }
}

pub fn answer(instance: &Instance, answer: &Answer) -> Run<impl Serialize> {
    #[derive(Serialize)]
    #[serde(tag = "status", rename_all = "lowercase")]
    enum Object<M> {
        Impossible {
            why: Vec<String>,
        },
        Solved {
            length: usize,
            cost: i64,
            #[serde(skip_serializing_if = "Option::is_none")]
            score: Option<i64>,
            moves: M,
            start: Box<Json>,
            r#final: Box<Json>,
            #[serde(flatten)]
            rating: Option<Json>,
        },
    }
    let Some(walk) = &answer.solution else {
        return Ok(resting_on(
            Object::Impossible { why: reason::sentences(instance, answer.why.as_ref()) },
            &answer.trusted,
        ));
    };
    let solved = Object::Solved {
        length: walk.steps.len(),
        cost: cost(instance, walk)?,
        score: answer.score,
        moves: Lazy(|| walk.names()),
        start: state(instance, &walk.start).into(),
        r#final: state(instance, walk.end()).into(),
        rating: answer.rating.map(|rating| json!({ "best": rating.is_best, "bound": rating.bound })),
    };
    Ok(resting_on(solved, &answer.trusted))
}

/// An object, and after its keys the trusted hints that it rests on, if there are any.
pub fn resting_on(object: impl Serialize, trusted: &[Hint]) -> impl Serialize {
    #[derive(Serialize)]
    struct Resting<'a, T> {
        #[serde(flatten)]
        object: T,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        trusted: &'a [Hint],
    }
    Resting { object, trusted }
}

/// The stop of a search that was to confirm this solution as a best one.
pub fn unconfirmed(instance: &Instance, walk: &Walk, stop: Stop) -> Run<Json> {
    let mut object = self::stop(stop);
    object["length"] = walk.steps.len().into();
    object["cost"] = cost(instance, walk)?.into();
    object["moves"] = walk.names().collect();
    object["start"] = state(instance, &walk.start);
    object["final"] = state(instance, walk.end());
    object["best"] = false.into();
    Ok(object)
}

/// The answer to the search for a counterexample.
pub fn claim(instance: &Instance, answer: &Answer) -> Json {
    let Some(walk) = &answer.solution else {
        return json!({ "status": "holds", "why": reason::sentences(instance, answer.why.as_ref()) });
    };
    json!({
        "status": "fails",
        "length": walk.steps.len(),
        "moves": walk.names().collect::<Json>(),
        "start": state(instance, &walk.start),
        "final": state(instance, walk.end()),
    })
}

/// The line that follows those of the cases, of which so many have no solution and so no score.
pub fn total(text: &str, scores: &[i64], impossible: usize) -> String {
    let total = text.strip_suffix('\n').unwrap_or(text);
    // A `json!` tree would take some 70 bytes for each score.
    #[derive(Serialize)]
    struct Total<'a> {
        status: &'a str,
        total: &'a str,
        scores: &'a [i64],
        impossible: usize,
    }
    escaped_json::to_string(&Total { status: "total", total, scores, impossible }) + "\n"
}

/// `states` gives so many packed states, and `paths` the moves to each.
pub fn listing<'a, S: Iterator<Item = &'a [u64]>>(
    instance: &Instance,
    count: usize,
    states: impl Fn() -> S,
    paths: Option<impl Serialize>,
) -> impl Serialize {
    #[derive(Serialize)]
    struct Object<S, P> {
        status: &'static str,
        count: usize,
        states: S,
        #[serde(skip_serializing_if = "Option::is_none")]
        paths: Option<P>,
    }
    let states = Lazy(move || states().map(move |words| state(instance, words)));
    Object { status: "complete", count, states, paths }
}

pub fn stats(census: &Census) -> impl Serialize {
    #[derive(Serialize)]
    struct Stats<'a> {
        status: &'a str,
        states: u64,
        depth: usize,
        layers: &'a Layers,
        goals: u64,
    }
    let Census { states, goals, ref layers, is_partial } = *census;
    Stats {
        status: if is_partial { "partial" } else { "complete" },
        states,
        depth: census.depth(),
        layers,
        goals,
    }
}

/// A count that was stopped, with the layers that it had finished.
pub fn stopped_stats(stop: Stop, layers: &Layers) -> impl Serialize {
    #[derive(Serialize)]
    struct Stopped<'a> {
        #[serde(flatten)]
        stop: Json,
        layers: &'a Layers,
    }
    Stopped { stop: self::stop(stop), layers }
}

pub fn stop(Stop { limit, progress: Progress { depth, states }, bound, value, .. }: Stop) -> Json {
    let limit = match limit {
        Limit::Memory => "memory",
        Limit::States => "states",
        Limit::Time => "time",
        Limit::Interrupt => "interrupt",
        Limit::Peer => "peer",
        Limit::Unconfirmed => "unconfirmed",
    };
    let bound = bound.map(Bound::value);
    let mut object =
        json!({ "status": "stopped", "limit": limit, "depth": depth, "states": states, "bound": bound });
    match value {
        Some(ValueBounds::Verdict { to_win, to_lose }) => {
            object["bounds"] = json!({ "moves_to_win": to_win, "moves_to_lose": to_lose })
        }
        Some(ValueBounds::Margin { low, high }) => object["bounds"] = json!({ "low": low, "high": high }),
        Some(ValueBounds::Number { low, high }) => object["bounds"] = json!({ "low": low, "high": high }),
        None => {}
    }
    object
}

pub fn analysis(instance: &Instance, analysis: &Analysis) -> Run<Json> {
    let Analysis { states, goals, best, ways, dead_ends, hardest, unused_moves, difficulty, .. } = analysis;
    let difficulty = difficulty.as_ref();
    let hardest = hardest.as_ref().map(|hardest| {
        let states: Json = hardest.states.iter().map(|words| state(instance, words)).collect();
        json!({ "length": hardest.length, "count": hardest.count, "states": states })
    });
    Ok(json!({
        "status": "complete",
        "states": states,
        "ways": ways.as_ref().map_or("endless".into(), ToString::to_string),
        "dead_ends": dead_ends,
        "hardest": hardest,
        "goals": goals,
        "length": best.as_ref().map(|walk| walk.steps.len()),
        "cost": best.as_ref().map(|walk| cost(instance, walk)).transpose()?,
        "unique": *ways == Some(1_u8.into()),
        "unused_moves": unused_moves,
        "forced_moves": difficulty.map(|it| it.forced_moves),
        "first_losing_move": difficulty.and_then(|it| it.first_losing_move),
        "random_chance": difficulty.and_then(Difficulty::chance).map(rounded),
        "random_chance_bounds": difficulty.map(|it| it.chance_bounds.map(rounded)),
        "random_chance_in_fewest": difficulty.map(|it| rounded(it.chance_in_fewest)),
    }))
}

/// A chance to eight digits, since the later ones are only the error of its computation.
fn rounded(chance: f64) -> f64 {
    format!("{chance:.7e}").parse().unwrap_or(chance)
}

/// A graph in the node-link form that networkx reads.
pub fn graph(instance: &Instance, graph: &WholeGraph) -> impl Serialize {
    #[derive(Serialize)]
    struct NodeLink<N, E> {
        status: &'static str,
        directed: bool,
        multigraph: bool,
        graph: Json,
        nodes: N,
        edges: E,
    }
    let node = move |(id, (_, node)): (usize, (_, &Node))| {
        json!({
            "id": id,
            "label": instance.describe(&node.state),
            "state": state(instance, &node.state),
            "depth": node.depth,
            "start": node.depth == 0,
            "goal": node.is_goal,
        })
    };
    let edge = |edge: &Edge| {
        let mut object =
            json!({ "source": edge.source, "target": edge.target, "move": edge.name, "cost": edge.cost });
        edge.chance.inspect(|&chance| object["chance"] = chance.into());
        object
    };
    NodeLink {
        status: "complete",
        directed: true,
        multigraph: true,
        graph: json!({ "name": instance.case.rules.title.as_deref().unwrap_or_default() }),
        nodes: Lazy(move || graph.nodes.iter().enumerate().map(node)),
        edges: Lazy(move || graph.edges.iter().map(edge)),
    }
}

pub fn verdict(instance: &Instance, verdict: &Verdict, trusted: &[Hint]) -> Run<Json> {
    let walk = match verdict {
        Verdict::Best(walk)
        | Verdict::Unfinished(walk)
        | Verdict::NotBest { walk, .. }
        | Verdict::Unproved { walk, .. } => Some(walk),
        Verdict::RightlyImpossible | Verdict::WronglyImpossible(_) | Verdict::Illegal(_) => None,
    };
    let mut object = match verdict {
        Verdict::Unproved { stop, .. } => self::stop(*stop),
        _ => json!({ "status": verdict.status() }),
    };
    object["length"] = walk.map(|walk| walk.steps.len()).into();
    object["cost"] = walk.map(|walk| cost(instance, walk)).transpose()?.into();
    object["move"] = verdict.wrong_move().into();
    object["why"] = review::verdict(instance, verdict)?.into();
    Ok(json!(resting_on(object, trusted)))
}

pub fn level(rules: &Rules, level: &Level) -> Json {
    json!({ "status": "level", "input": rules.cases.only(&level.text), "length": level.length })
}

/// The object that follows the levels when `generate` has given up.
pub fn near_miss(rules: &Rules, nearest: Option<&NearMiss>) -> Json {
    let nearest = nearest.map(|NearMiss { level, flaws, .. }| {
        let why: Vec<_> = flaws.iter().map(|flaw| format!("It {flaw}.")).collect();
        json!({ "input": rules.cases.only(&level.text), "length": level.length, "why": why })
    });
    json!({ "status": "gave-up", "nearest": nearest })
}
