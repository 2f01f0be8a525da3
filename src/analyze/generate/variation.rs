//! How each input of a level comes about: as it was given, by its default, rearranged, or drawn from its type.

use std::sync::Arc;

use fastrand::Rng;

use super::board::Board;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};
use crate::base::value::{Ty, Value};
use crate::lang::eval::{Case, Domain, Machine, Values};
use crate::lang::typing::rules::{Cell, Input};

/// A number whose type has an open end goes to at least this, or to twice the greatest that was given.
const OPEN_END: i64 = 100;

enum Role {
    Given,
    /// It has its default, which may depend on what is varied.
    Default,
    Board(Board),
    /// With how far an open end of its type goes.
    Numbers(i64),
}

pub struct Variation<'a> {
    first: &'a Case,
    limits: &'a Limits,
    roles: Vec<Role>,
    varied: &'a [usize],
}

impl<'a> Variation<'a> {
    pub fn new(first: &'a Case, varied: &'a [usize], limits: &'a Limits) -> Run<Self> {
        let role = |(index, input): (usize, &Input)| {
            let (value, mut machine) = (&first.inputs[index], Machine::new(first, limits));
            if varied.contains(&index) {
                return Ok(role_of_varied(input, value)?);
            }
            let domain = machine.domain(&input.type_)?;
            let default = input.default.as_ref().filter(|_| first.defaulted.contains(&index));
            let default = default.map(|it| machine.initial(it, &input.name, &input.type_, &domain));
            Ok(if default.is_some_and(|it| it.is_ok_and(|it| it == *value)) {
                Role::Default
            } else {
                Role::Given
            })
        };
        let roles = first.rules.inputs.iter().enumerate().map(role).collect::<Run<_>>()?;
        Ok(Self { first, limits, roles, varied })
    }

    /// What the user may not expect of how the inputs are varied.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let inputs = self.first.rules.inputs.iter().zip(&self.roles);
        inputs.filter(|(_, role)| matches!(role, Role::Board(board) if board.has_doubtful_border)).map(
            |(input, _)| {
                format!(
                    "the outline of `{}` is taken for a wall, and stays; another sign on it would free it",
                    input.name
                )
            },
        )
    }

    /// Inputs that differ a little from these, if at all.
    pub fn changed(&self, case: &Case, rng: &mut Rng) -> Run<Vec<Value>> {
        let mut inputs = case.inputs.clone();
        loop {
            let index = self.varied[rng.usize(..self.varied.len())];
            match &self.roles[index] {
                Role::Board(board) => inputs[index] = board.rearranged(&inputs[index], rng),
                Role::Numbers(end) => {
                    let input = &case.rules.inputs[index];
                    let domain = Machine::new(case, self.limits).domain(&input.type_)?;
                    redraw(&mut inputs[index], input, &domain, *end, rng);
                }
                Role::Given | Role::Default => unreachable!("a varied input has one of the other roles"),
            }
            if rng.u8(..4) > 0 {
                return Ok(inputs);
            }
        }
    }

    /// The inputs with one piece fewer, in each way.
    pub fn removals(&self, inputs: &[Value]) -> impl Iterator<Item = Vec<Value>> {
        let boards = self.roles.iter().enumerate().filter_map(|(index, role)| match role {
            Role::Board(board) => Some((index, board)),
            _ => None,
        });
        boards.flat_map(move |(index, board)| {
            let with = move |fewer| [&inputs[..index], &[fewer], &inputs[index + 1..]].concat();
            board.removals(&inputs[index]).map(with)
        })
    }

    /// The case with these inputs, and with the defaults that follow from them. It is an error if the file refuses them.
    pub fn case(&self, inputs: Vec<Value>) -> Run<Case> {
        let (rules, limits) = (&self.first.rules, self.limits);
        let mut case = Case::new(Arc::clone(rules), 1);
        for ((input, role), mut value) in rules.inputs.iter().zip(&self.roles).zip(inputs) {
            let mut machine = Machine::new(&case, limits);
            let domain = machine.domain(&input.type_)?;
            if let (Role::Default, Some(default)) = (role, &input.default) {
                value = machine.initial(default, &input.name, &input.type_, &domain)?;
            }
            let explain = |breach| Diagnostic::new(domain.explain(&breach, &input.name, &input.type_.ty));
            domain.check(&value).map_err(explain)?;
            case.inputs.push(value);
        }
        let mut machine = Machine::new(&case, limits);
        if let Some(objection) = machine.objection()? {
            return Err(objection.into());
        }
        case.domains = machine.domains()?;
        Ok(case)
    }
}

fn role_of_varied(input: &Input, value: &Value) -> Result<Role, Diagnostic> {
    let (type_, name) = (&input.type_, &input.name);
    let is_board = match (&type_.cells[..], type_.dimensions.len()) {
        ([Cell::Grid(_) | Cell::Word | Cell::Line | Cell::Lines], _) => true,
        ([Cell::Int(..)], levels) => levels > 1 || levels == 1 && type_.distinct,
        ([_], levels) => levels > 0,
        _ => false,
    };
    if !input.is_read {
        Err(Diagnostic::new(format!("`{name}` is never read, so no input could give it"))
            .help("vary another input"))
    } else if is_board {
        Ok(Role::Board(Board::of(value, &type_.ty)))
    } else if type_.cells.iter().any(is_drawn) {
        let mut end = OPEN_END;
        if type_.ty.descend(type_.ty.depth()) == Ty::Int {
            value.each_int(&mut |n| end = end.max(n.saturating_abs().saturating_mul(2)));
        }
        Ok(Role::Numbers(end))
    } else {
        Err(Diagnostic::new(format!("`{name}` has neither cells to rearrange nor numbers to draw"))
            .help("vary a board, or an input that has numbers"))
    }
}

fn is_drawn(cell: &Cell) -> bool {
    matches!(cell, Cell::Int(..) | Cell::Bool | Cell::Label(_) | Cell::Char(Some(_)))
}

/// Replaces one number: by any of its type, or by one that is near.
fn redraw(value: &mut Value, input: &Input, domain: &Domain, open_end: i64, rng: &mut Rng) {
    let (mut path, mut cell) = (Vec::new(), &*value);
    for _ in 0..domain.sizes.len() + usize::from(domain.parts.len() > 1) {
        let Some(index) = rng.choice(0..cell.items().len()) else { return };
        path.push(index);
        cell = &cell.items()[index];
    }
    let part = if domain.parts.len() > 1 { path[path.len() - 1] } else { 0 };
    let drawn = match (&domain.parts[part], cell) {
        _ if !is_drawn(&input.type_.cells[part]) => None,
        (&Values::Between(low, high), &Value::Int(old)) => {
            let least =
                if low == i64::MIN { (-open_end).min(high.saturating_sub(open_end / 2)) } else { low };
            let most = if high == i64::MAX { open_end.max(low.saturating_add(open_end / 2)) } else { high };
            let step = 1 << rng.u32(..=most.abs_diff(least).max(2).ilog2().min(61));
            let near = old.saturating_add(rng.i64(-step..=step)).clamp(least, most);
            Some(if rng.u8(..3) == 0 { rng.i64(least..=most) } else { near })
        }
        (Values::Alphabet(letters), _) => rng.choice(letters).copied(),
        _ => None,
    };
    if let Some(drawn) = drawn {
        value.edit(&path, |cell| *cell = Value::Int(drawn));
    }
}
