//! The rules as a page runs them: the typed tree as JSON, which `assets/rules.js` evaluates.
//!
//! What uses no state is worked out here and travels as its value, so a page needs no reader of input, and holds only
//! the inputs and constants that the moves, the goal and the picture name.

mod pattern;
mod tree;

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::limits::{Run, unless_failed};
use crate::base::value::{Ty, Value};
use crate::lang::eval::pattern::Pattern;
use crate::lang::eval::{Domain, Values};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Body, Expr, Gesture, Rules, Variable};

/// The scripts that run a program.
pub const SCRIPT: &str = concat!(
    include_str!("../assets/values.js"),
    include_str!("../assets/builtins.js"),
    include_str!("../assets/patterns.js"),
    include_str!("../assets/evaluator.js"),
    include_str!("../assets/rules.js"),
);

/// The greatest integer that JavaScript's numbers hold exactly. One beyond it travels as a string.
const EXACT: u64 = (1 << 53) - 1;

/// What is the same for every case.
pub struct Program<'r> {
    pub json: Json,
    uses: Uses<'r>,
}

/// What the code that has been written out names.
#[derive(Default)]
struct Uses<'r> {
    functions: BTreeSet<usize>,
    inputs: BTreeSet<usize>,
    constants: BTreeSet<usize>,
    /// The second argument of each `matches`.
    patterns: Vec<&'r Expr>,
}

impl<'r> Program<'r> {
    /// The rules alone. The key of a player's record is made from this.
    pub fn of(rules: &'r Rules) -> Self {
        Self::written(rules, false)
    }

    pub fn with_gestures(rules: &'r Rules) -> Self {
        Self::written(rules, true)
    }

    fn written(rules: &'r Rules, has_gestures: bool) -> Self {
        let mut writer = tree::Writer { rules, uses: Uses::default() };
        let always = rules.always.iter().map(|(name, body)| json!([name, writer.expr(&body.expr)]));
        let mut json = json!({
            "always": always.collect_vec(),
            "variables": rules.variables.iter().map(|it| json!([it.name, type_(&it.type_.ty)])).collect_vec(),
            "moves": rules.moves.iter().map(|rule| writer.rule(rule)).collect_vec(),
            "symmetry": rules.symmetry_of_goal().map(|rule| writer.statements(&rule.statements)),
            "goal": rules.goal.as_ref().map(|goal| writer.expr(&goal.expr)),
            "draw": rules.draw.as_ref().map(|(draw, ty)| json!([writer.expr(&draw.expr), type_(ty)])),
            "objective": rules.objective,
        });
        // Only a game or a puzzle with chance has this key, as the JSON of any other puzzle is part of its storage
        // keys.
        if let Some(valued) = &rules.valued {
            let chances =
                rules.moves.iter().map(|rule| rule.chance.as_ref().map(|it| [it.is_outcome, it.name_pieces]));
            json["valued"] = json!({
                "chances": chances.collect_vec(),
                "ending": valued.ending_value.as_ref().map(|ending| writer.expr(&ending.expr)),
                "guide": rules.guide.as_ref().filter(|_| rules.is_game()).map(|guide| writer.expr(&guide.expr)),
            });
        }
        if rules.draws_words {
            json["drawsWords"] = true.into();
        }
        if has_gestures {
            let gesture = |gesture: &'r Option<Gesture>| {
                let Gesture { from, to } = gesture.as_ref()?;
                Some(json!([writer.expr(from), to.as_ref().map(|to| writer.expr(to))]))
            };
            json["gestures"] = rules.gestures.iter().map(gesture).collect();
        }
        let mut functions = Map::new();
        while let Some(&index) =
            writer.uses.functions.iter().find(|it| !functions.contains_key(&it.to_string()))
        {
            functions.insert(index.to_string(), writer.expr(&rules.functions[index].expr));
        }
        json["functions"] = functions.into();
        Self { json, uses: writer.uses }
    }

    pub fn names_input(&self, index: usize) -> bool {
        self.uses.inputs.contains(&index)
    }

    /// Refuses rules that a page could not run.
    pub fn check(&self) -> Result<(), Diagnostic> {
        match self.uses.patterns.iter().find(|pattern| !pattern::is_fixed(pattern)) {
            None => Ok(()),
            Some(pattern) => {
                Err(Diagnostic::at(pattern.span, "a page cannot work out a pattern during play")
                    .help("write the pattern here, or give it a name of its own under `[define]`"))
            }
        }
    }

    /// The text of the pattern of each `matches` in one case, leaving out any that fails to evaluate.
    pub fn patterns(&self, instance: &Instance) -> Run<Vec<String>> {
        let (mut machine, mut patterns) = (instance.machine(), Vec::new());
        for &expr in self.uses.patterns.iter().filter(|expr| pattern::is_fixed(expr)) {
            let text = unless_failed(machine.run(&Body { expr: expr.clone(), locals: 0 }))?;
            patterns.extend(text.map(|text| text.show(&Ty::text())));
        }
        Ok(patterns)
    }

    /// What the rules know of one case. What fails here is left out, and so fails in the page if it is ever needed.
    pub fn setting(&self, instance: &Instance) -> Run<Json> {
        let (case, mut machine) = (instance.case, instance.machine());
        let inputs = self.uses.inputs.iter().map(|&index| (index.to_string(), value(&case.inputs[index])));
        let mut constants = Map::new();
        for &index in &self.uses.constants {
            if let Some(known) = unless_failed(machine.constant(index))? {
                constants.insert(index.to_string(), value(known));
            }
        }
        let mut patterns = Vec::new();
        for text in self.patterns(instance)?.iter().unique() {
            // This compiles within the limits, so a pattern that passes is also quick to make an automaton of.
            if unless_failed(Pattern::compile(text, Span::default(), instance.limits()))?.is_some() {
                patterns.extend(pattern::automaton(text));
            }
        }
        let domains = case.domains.iter().zip(&case.rules.variables).map(|(domain, it)| bounds(domain, it));
        Ok(json!({
            "inputs": inputs.collect::<Map<_, _>>(),
            "constants": constants,
            "patterns": patterns,
            "domains": domains.collect_vec(),
            "directions": unless_failed(instance.directions())?.unwrap_or_default(),
        }))
    }
}

pub fn state(instance: &Instance, state: &[u64]) -> Json {
    instance.layout.unpack(state).iter().map(value).collect()
}

pub fn integer(n: i64) -> Json {
    if n.unsigned_abs() <= EXACT { n.into() } else { n.to_string().into() }
}

fn value(value: &Value) -> Json {
    match value {
        Value::Int(n) => integer(*n),
        Value::Array(_) => value.items().iter().map(self::value).collect(),
    }
}

fn type_(ty: &Ty) -> Json {
    match ty {
        Ty::Int | Ty::Unknown => json!({}),
        Ty::Bool => json!({ "labels": ["false", "true"] }),
        Ty::Char => json!({ "isChar": true }),
        Ty::Enum(names) => json!({ "labels": names.labels }),
        Ty::Tuple => json!({ "item": {}, "isTuple": true }),
        Ty::Mixed(parts) => json!({ "parts": parts.iter().map(type_).collect_vec() }),
        Ty::Array(item) => json!({ "item": type_(item) }),
    }
}

/// A variable's type, with the words for each way to leave it.
fn bounds(domain: &Domain, variable: &Variable) -> Json {
    let (name, ty) = (&variable.name, &variable.type_.ty);
    let subject = variable.about.as_ref().map_or(format!("`{name}`"), |about| format!("`{name}`, {about},"));
    let part = |(index, values): (usize, &Values)| {
        let rule = format!("{subject} must be {}", values.describe(&domain.part_type(index, ty)));
        match values {
            Values::Between(low, high) => json!({ "rule": rule, "ends": [integer(*low), integer(*high)] }),
            Values::Alphabet(letters) => {
                json!({ "rule": rule, "among": letters.iter().copied().map(integer).collect_vec() })
            }
            Values::Items(items) => json!({ "rule": rule, "among": value(items) }),
            Values::Text => json!({ "rule": rule }),
        }
    };
    let level = |(index, size): (usize, &Option<usize>)| {
        let most = counted(size.unwrap_or(0), "item");
        let rule = domain.lists.contains(&index).then(|| format!("{subject} has room for only {most}"));
        json!({ "size": size, "listRule": rule })
    };
    json!({
        "levels": domain.sizes.iter().enumerate().map(level).collect_vec(),
        "parts": domain.parts.iter().enumerate().map(part).collect_vec(),
        "distinctRule": domain.distinct.then(|| format!("{subject} must have no value twice")),
        "amounts": super::picture::amounts(domain, ty).map(|(low, high)| [low.to_string(), high.to_string()]),
    })
}

/// The words for a condition that refuses a move, where the author gave none.
fn unmet(rules: &Rules, condition: Span) -> String {
    format!("`{}` does not hold", rules.quote(condition))
}
