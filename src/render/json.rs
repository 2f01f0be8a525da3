//! The objects that `--json` prints, one a line. Their keys are a promise: add to them, never change them.

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::review;
use crate::analyze::answer::Answer;
use crate::analyze::design::Analysis;
use crate::analyze::verify::{Fault, Verdict};
use crate::instance::Instance;
use crate::limits::{Bound, Limit, Progress, Run, Stop};
use crate::search::bfs::{Census, Layers};
use crate::solve::cost;
use crate::value::{Ty, Value};

/// One line: the case's number, and then the keys of `rest`.
pub fn line(case: u64, rest: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Line<T> {
        case: u64,
        #[serde(flatten)]
        rest: T,
    }
    serde_json::to_string(&Line { case, rest }).unwrap_or_default() + "\n"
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

pub fn answer(instance: &Instance, answer: &Answer) -> Run<Json> {
    let Some(walk) = &answer.solution else {
        return Ok(json!({ "status": "impossible", "why": answer.why }));
    };
    let mut object = json!({
        "status": "solved",
        "length": walk.steps.len(),
        "cost": cost(instance, walk)?,
        "moves": walk.names().collect::<Vec<_>>(),
        "start": state(instance, &walk.start),
        "final": state(instance, walk.end()),
    });
    if let Some(rating) = answer.rating {
        object["best"] = rating.is_best.into();
        object["bound"] = rating.bound.into();
    }
    Ok(object)
}

/// A struct rather than a tree of values, as there may be millions of layers.
pub fn stats(census: &Census) -> impl Serialize {
    #[derive(Serialize)]
    struct Stats<'a> {
        status: &'a str,
        states: u64,
        depth: usize,
        layers: &'a Layers,
        goals: u64,
    }
    let Census { states, goals, ref layers } = *census;
    Stats { status: "complete", states, depth: census.depth(), layers, goals }
}

pub fn stop(Stop { limit, progress: Progress { depth, states }, bound }: Stop) -> Json {
    let limit = match limit {
        Limit::Memory => "memory",
        Limit::States => "states",
        Limit::Time => "time",
        Limit::Interrupt => "interrupt",
    };
    let bound = bound.map(Bound::value);
    json!({ "status": "stopped", "limit": limit, "depth": depth, "states": states, "bound": bound })
}

pub fn analysis(instance: &Instance, analysis: &Analysis) -> Run<Json> {
    let Analysis { states, goals, best, ways, dead_ends, hardest, unused_moves, .. } = analysis;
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
    }))
}

pub fn verdict(instance: &Instance, verdict: &Verdict) -> Run<Json> {
    let (status, walk, wrong_move) = match verdict {
        Verdict::Best(walk) => ("best", Some(walk), None),
        Verdict::RightlyImpossible => ("best", None, None),
        Verdict::WronglyImpossible(_) => ("not-best", None, None),
        Verdict::Illegal(stumble) => ("illegal", None, Some(stumble.walk.steps.len() + 1)),
        Verdict::Unfinished(walk) => ("unfinished", Some(walk), None),
        Verdict::NotBest { walk, fault: Fault::After(sound), .. } => {
            ("not-best", Some(walk), Some(sound + 1))
        }
        Verdict::NotBest { walk, .. } => ("not-best", Some(walk), None),
        Verdict::Unproved { walk, .. } => ("stopped", Some(walk), None),
    };
    let mut object = match verdict {
        Verdict::Unproved { stop, .. } => self::stop(*stop),
        _ => json!({ "status": status }),
    };
    object["length"] = walk.map(|walk| walk.steps.len()).into();
    object["cost"] = walk.map(|walk| cost(instance, walk)).transpose()?.into();
    object["move"] = wrong_move.into();
    object["why"] = review::verdict(instance, verdict)?.into();
    Ok(object)
}
