//! A state from Python, checked and packed. This undoes [`json::state`](crate::render::json::state).

use itertools::{Itertools, izip};
use serde_json::{Map, Value as Json};

use crate::base::diagnostic::{Diagnostic, shorten};
use crate::base::value::{Ty, Value};
use crate::lang::instance::Instance;

pub type Variables = Map<String, Json>;

pub fn packed(instance: &Instance, given: &Variables) -> Result<Vec<u64>, Diagnostic> {
    let refuse = |cause: String| Diagnostic::new(format!("this is not a state of the case: {cause}"));
    let variables = &instance.case.rules.variables;
    if let Some(stray) = given.keys().find(|&key| variables.iter().all(|variable| variable.name != *key)) {
        let names = variables.iter().map(|variable| variable.name.as_str());
        return Err(refuse(format!("there is no variable `{stray}`")).suggest(stray, names));
    }
    let values = izip!(variables, &instance.case.domains).map(|(variable, domain)| {
        let (name, ty) = (&variable.name, &variable.type_.ty);
        let written = given.get(name).ok_or_else(|| refuse(format!("`{name}` is missing")))?;
        let value = value(written, ty)
            .ok_or_else(|| refuse(format!("`{name}` is {ty}, not {}", shorten(&written.to_string(), 60))))?;
        domain.check(&value).map_err(|breach| refuse(domain.explain(&breach, name, ty)))?;
        Ok::<_, Diagnostic>(value)
    });
    let packed = instance.layout.pack(&values.try_collect::<_, Vec<_>, _>()?);
    instance.check_state(&packed).map(|()| packed)
}

fn value(written: &Json, ty: &Ty) -> Option<Value> {
    match (written, ty) {
        (Json::Number(number), Ty::Int) => number.as_i64().map(Value::Int),
        (&Json::Bool(truth), Ty::Bool) => Some(Value::Int(truth.into())),
        (Json::String(text), Ty::Char) => text.chars().exactly_one().ok().map(|sign| Value::Int(sign as i64)),
        (Json::String(label), Ty::Enum(labels)) => labels.find(label).map(|index| Value::Int(index as i64)),
        (Json::String(text), _) if ty.is_text() => Some(Value::text(text)),
        (Json::Array(items), Ty::Mixed(parts)) if items.len() != parts.len() => None,
        (Json::Array(items), Ty::Array(_) | Ty::Tuple | Ty::Mixed(_)) => {
            items.iter().enumerate().map(|(index, item)| value(item, &ty.part(index))).collect()
        }
        _ => None,
    }
}
