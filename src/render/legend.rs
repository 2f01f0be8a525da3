//! `[legend]`, worked out for one case.

use itertools::Itertools;
use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::Run;
use crate::base::value::Value;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Body, Shape};

/// No sign is placed beyond this row or column.
const FARTHEST: i64 = 1000;

#[derive(Serialize)]
pub struct Entry {
    pub signs: Vec<String>,
    pub name: Option<String>,
    pub colour: Option<[u8; 3]>,
    pub shape: Option<Shape>,
    pub text: Option<String>,
    /// Where it lies, besides where `draw` puts it.
    pub places: Vec<[i64; 2]>,
}

pub fn legend(instance: &Instance) -> Run<Vec<Entry>> {
    let rules = &instance.case.rules;
    let entries = rules.legend.iter().map(|sign| {
        let key = instance.machine().render(&sign.signs, Vec::new())?;
        Ok(Entry {
            signs: match () {
                () if rules.draws_characters() => key.chars().map_into().collect(),
                () if rules.draws_words => key.split_whitespace().map_into().collect(),
                () => vec![key],
            },
            name: sign.name.clone(),
            colour: sign.colour,
            shape: sign.shape,
            text: sign.text.clone(),
            places: sign.places.as_ref().map_or(Ok(Vec::new()), |at| places(instance, at))?,
        })
    });
    entries.collect()
}

/// Leaves out those that are off any board, such as the `[-1, -1]` of `find`.
fn places(instance: &Instance, at: &Body) -> Run<Vec<[i64; 2]>> {
    let value = instance.machine().run(at)?;
    let is_one = matches!(value.items().first(), Some(Value::Int(_)));
    let mut places = Vec::new();
    for position in if is_one { std::slice::from_ref(&value) } else { value.items() } {
        let [row, column] = position.items() else {
            let message = format!(
                "a position is a row and a column, not {}",
                counted(position.items().len(), "number")
            );
            return Err(Diagnostic::at(at.expr.span, message).help("write `[row, column]`").into());
        };
        places.push([row.int(), column.int()]);
    }
    places.retain(|place| place.iter().all(|index| (0..=FARTHEST).contains(index)));
    Ok(places)
}
