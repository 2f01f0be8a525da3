//! The built-in functions.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use smallvec::SmallVec;

use super::expression::arithmetic;
use super::{Machine, check_size, distances, integer};
use crate::base::diagnostic::{Diagnostic, Span, counted, grouped};
use crate::base::limits::Run;
use crate::base::value::{Items, Ty, Value, character};
use crate::lang::typing::rules::{Arithmetic, Builtin, Expr};

impl Machine<'_> {
    pub(super) fn builtin(&mut self, builtin: &Builtin, arguments: &[Expr], span: Span) -> Run<Value> {
        let mut values = SmallVec::<[Value; 2]>::new();
        for argument in arguments {
            values.push(self.value(argument)?);
        }
        apply_builtin(self, builtin, &values, span)
    }
}

pub fn apply_builtin(
    machine: &mut Machine,
    builtin: &Builtin,
    arguments: &[Value],
    span: Span,
) -> Run<Value> {
    let (a, b) = (&arguments[0], &arguments[arguments.len() - 1]);
    let items = a.items();
    let or_fail = |result: Option<i64>, problem: &str| {
        result
            .map(Value::Int)
            .ok_or_else(|| Diagnostic::at(span, format!("{problem}, and this is {}", a.int())))
    };
    let too_great = || Diagnostic::at(span, "overflow: 2 ** 63 does not fit in 64 bits");
    machine.spend(match builtin {
        Builtin::Len | Builtin::Inside => 0,
        Builtin::Find(depth) => a.cells_searched(*depth) + b.cells(),
        Builtin::Contains(depth) => b.cells_searched(*depth) + a.cells(),
        _ => a.cells() + b.cells(),
    })?;
    Ok(match builtin {
        Builtin::Abs => Value::Int(a.int().checked_abs().ok_or_else(too_great)?),
        Builtin::Gcd => Value::Int(integer::gcd(a.int(), b.int()).ok_or_else(too_great)?),
        Builtin::Isqrt => or_fail(a.int().checked_isqrt(), "`isqrt` needs a number that is not negative")?,
        Builtin::Popcount => or_fail(
            (a.int() >= 0).then(|| a.int().count_ones().into()),
            "`popcount` needs a number that is not negative",
        )?,
        Builtin::IsPrime => Value::Int(integer::is_prime(a.int()).into()),
        Builtin::Chr => or_fail(character(a.int()).map(|_| a.int()), "`chr` needs the code of a character")?,
        Builtin::Divisors => {
            or_fail((a.int() >= 1).then_some(a.int()), "`divisors` needs a number of at least 1")?;
            divisors(machine, a.int())?
        }
        Builtin::Len => Value::Int(items.len() as i64),
        Builtin::Sort => items.iter().cloned().sorted_unstable().collect(),
        Builtin::Reverse => items.iter().rev().cloned().collect(),
        Builtin::Unique => a.unique(),
        Builtin::Group => group(a, b),
        Builtin::CycleSources => cycle_sources(machine, a.int() as usize, b, span)?,
        Builtin::Count => count(&a.show(&Ty::text()), arguments.get(1).map(Value::int), span)?,
        Builtin::GridDistances => distances::in_grid(a, b, span)?,
        Builtin::GraphDistances => distances::in_graph(a, b.int(), span)?,
        Builtin::Flat => concatenate(machine, items, span)?,
        Builtin::Concat => concatenate(machine, arguments, span)?,
        Builtin::Transpose => {
            let width = items.iter().map(|row| row.items().len()).all_equal_value();
            if let Err(Some((one, other))) = width {
                let message =
                    format!("`transpose` needs rows of one length, and these have {one} and {other}");
                return Err(Diagnostic::at(span, message).into());
            }
            (0..width.unwrap_or(0))
                .map(|column| items.iter().map(|row| row.items()[column].clone()).collect())
                .collect()
        }
        Builtin::Add if items.len() != b.items().len() => {
            let message = format!(
                "`add` needs arrays of one length, and these have {} and {}",
                items.len(),
                b.items().len()
            );
            return Err(Diagnostic::at(span, message).into());
        }
        Builtin::Add => {
            let sums =
                items.iter().zip(b.items()).map(|(x, y)| arithmetic(Arithmetic::Add, x.int(), y.int(), span));
            sums.map_ok(Value::Int).collect::<Run<_>>()?
        }
        Builtin::Inside => {
            let cell = b
                .items()
                .iter()
                .try_fold(a, |array, index| array.items().get(usize::try_from(index.int()).ok()?));
            Value::Int(cell.is_some().into())
        }
        Builtin::Find(1) => Value::Int(a.place_of(b).map_or(-1, |place| place as i64)),
        Builtin::Find(depth) => position(a, b, *depth),
        Builtin::Contains(depth) => Value::Int(b.place_holding(a, *depth).is_some().into()),
        Builtin::OnText(function) => super::text::apply(machine, *function, arguments, span)?,
        Builtin::Text(ty) => text(machine, &a.show(ty), span)?,
        Builtin::Join(ty) => {
            machine.reserve(items.len().saturating_sub(1).saturating_mul(b.items().len()), span)?;
            text(machine, &items.iter().map(|item| item.show(ty)).join(&b.show(&Ty::text())), span)?
        }
    })
}

fn text(machine: &Machine, text: &str, span: Span) -> Run<Value> {
    check_size(text.chars().count(), span)?;
    super::text::text_value(text, machine.limits)
}

fn concatenate(machine: &mut Machine, parts: &[Value], span: Span) -> Run<Value> {
    machine.reserve(parts.iter().filter(|part| !part.items().is_empty()).map(Value::cells).sum(), span)?;
    let mut items = Items::with_capacity(parts.iter().map(|part| part.items().len()).sum());
    parts.iter().for_each(|part| items.extend(part.items().iter().cloned()));
    Ok(items.into())
}

/// The indices of the first `wanted`, which lies `depth` levels down, or -1 for each.
fn position(mut array: &Value, wanted: &Value, depth: usize) -> Value {
    let mut indices = Items::from_elem(Value::Int(-1), depth);
    for (level, index) in indices.iter_mut().enumerate() {
        let Some(place) = array.place_holding(wanted, depth - level) else { break };
        (*index, array) = (Value::Int(place as i64), &array.items()[place]);
    }
    indices.into()
}

/// For each index, the one whose item ends there once the cycles have been made in turn.
fn cycle_sources(machine: &mut Machine, len: usize, cycles: &Value, span: Span) -> Run<Value> {
    machine.spend(len)?;
    let mut sources = (0..len as i64).collect_vec();
    for cycle in cycles.items() {
        let indices = cycle.items().iter().map(Value::int);
        if let Some(index) = indices.clone().find(|index| !(0..len as i64).contains(index)) {
            let message =
                format!("a cycle has the index {index}, and the array has {}", counted(len, "item"));
            return Err(Diagnostic::at(span, message).help("indices are counted from 0").into());
        }
        if let Some(index) = indices.clone().duplicates().next() {
            let error = Diagnostic::at(span, format!("a cycle has the index {index} twice"));
            return Err(error.help("write each index once: the last item goes to the first index").into());
        }
        indices
            .rev()
            .tuple_windows()
            .for_each(|(later, earlier)| sources.swap(later as usize, earlier as usize));
    }
    Ok(sources.into_iter().map(Value::Int).collect())
}

/// The count that has these digits, or its remainder.
fn count(digits: &str, modulus: Option<i64>, span: Span) -> Run<Value> {
    let count: BigInt = digits.parse().expect("a count is given as its digits");
    let number = match modulus {
        Some(0) => return arithmetic(Arithmetic::Rem, 0, 0, span).map(Value::Int),
        Some(modulus) => count.mod_floor(&modulus.into()),
        None => count,
    };
    let too_great = |_| {
        Diagnostic::at(span, format!("overflow: this count is {}, which passes 64 bits", grouped(&number)))
            .help("a count of any size can be printed as it stands, or be followed at once by `% m`")
    };
    Ok(Value::Int(i64::try_from(&number).map_err(too_great)?))
}

fn group(array: &Value, keys: &Value) -> Value {
    let (mut groups, mut items) = (Vec::new(), array.items().iter().cloned());
    let keys = keys.unique_with(|place| {
        groups.resize(groups.len().max(place + 1), Items::new());
        groups[place].extend(items.next());
    });
    [keys, groups.into_iter().map(Value::from).collect()].into_iter().collect()
}

fn divisors(machine: &mut Machine, n: i64) -> Run<Value> {
    let mut small = Vec::new();
    for candidate in 1..=n.isqrt() {
        machine.spend(1)?;
        if n % candidate == 0 {
            small.push(candidate);
        }
    }
    let large = small.iter().rev().map(|divisor| n / divisor);
    Ok(small.iter().copied().chain(large).dedup().map(Value::Int).collect())
}
