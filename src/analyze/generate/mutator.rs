//! Random mutations of a level's inputs. Each input stays as given, follows its default, is rearranged as a board, or
//! has its numbers redrawn from its type.

use std::sync::Arc;

use fastrand::Rng;

use super::board::Board;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};
use crate::base::value::{Ty, Value};
use crate::lang::eval::{Case, Domain, Machine, Values};
use crate::lang::typing::rules::{Cell, Input};

/// A number whose type is unbounded is drawn up to this bound, or up to twice the largest given value if that is more.
const MIN_DEFAULT_BOUND: i64 = 100;

enum InputRole {
    Given,
    /// The input takes its default, which is recomputed because it may depend on the varied inputs.
    Default,
    Board(Board),
    /// The input's numbers are redrawn. Holds the bound to use where their type has none.
    Numbers(i64),
}

pub struct Mutator<'a> {
    first: &'a Case,
    limits: &'a Limits,
    roles: Vec<InputRole>,
    varied: &'a [usize],
}

impl<'a> Mutator<'a> {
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
                InputRole::Default
            } else {
                InputRole::Given
            })
        };
        let roles = first.rules.inputs.iter().enumerate().map(role).collect::<Run<_>>()?;
        Ok(Self { first, limits, roles, varied })
    }

    /// Notes for the user on guesses about the inputs that may be surprising.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let inputs = self.first.rules.inputs.iter().zip(&self.roles);
        inputs.filter(|(_, role)| matches!(role, InputRole::Board(board) if board.has_doubtful_border)).map(
            |(input, _)| {
                format!(
                    "the outline of `{}` is taken for a wall, and stays; another sign on it would free it",
                    input.name
                )
            },
        )
    }

    /// The inputs of `case` after one or more small random changes. They may come out unchanged.
    pub fn mutate(&self, case: &Case, rng: &mut Rng) -> Run<Vec<Value>> {
        let mut inputs = case.inputs.clone();
        loop {
            let index = self.varied[rng.usize(..self.varied.len())];
            match &self.roles[index] {
                InputRole::Board(board) => inputs[index] = board.rearranged(&inputs[index], rng),
                InputRole::Numbers(end) => {
                    let input = &case.rules.inputs[index];
                    let domain = Machine::new(case, self.limits).domain(&input.type_)?;
                    redraw(&mut inputs[index], input, &domain, *end, rng);
                }
                InputRole::Given | InputRole::Default => {
                    unreachable!("a varied input has one of the other roles")
                }
            }
            if rng.u8(..4) > 0 {
                return Ok(inputs);
            }
        }
    }

    /// Each varied board, with its index among the inputs and its type.
    pub fn boards(&self) -> impl Iterator<Item = (usize, &Board, &Ty)> {
        self.roles.iter().zip(&self.first.rules.inputs).enumerate().filter_map(|(index, (role, input))| {
            match role {
                InputRole::Board(board) => Some((index, board, &input.type_.ty)),
                _ => None,
            }
        })
    }

    /// The board at an index that [`Self::boards`] has given.
    pub fn board(&self, index: usize) -> &Board {
        let InputRole::Board(board) = &self.roles[index] else { unreachable!("the input is a board") };
        board
    }

    /// Every set of inputs that results from removing one piece from one board.
    pub fn removals(&self, inputs: &[Value]) -> impl Iterator<Item = Vec<Value>> {
        self.boards().flat_map(move |(index, board, _)| {
            let with = move |fewer| [&inputs[..index], &[fewer], &inputs[index + 1..]].concat();
            board.removals(&inputs[index]).map(with)
        })
    }

    /// Builds the case with these inputs, recomputing the defaults. Fails if the file rejects the inputs.
    pub fn case(&self, inputs: Vec<Value>) -> Run<Case> {
        let (rules, limits) = (&self.first.rules, self.limits);
        let mut case = Case::new(Arc::clone(rules), 1);
        for ((input, role), mut value) in rules.inputs.iter().zip(&self.roles).zip(inputs) {
            let mut machine = Machine::new(&case, limits);
            let domain = machine.domain(&input.type_)?;
            if let (InputRole::Default, Some(default)) = (role, &input.default) {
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

fn role_of_varied(input: &Input, value: &Value) -> Result<InputRole, Diagnostic> {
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
        Ok(InputRole::Board(Board::of(value, &type_.ty)))
    } else if type_.cells.iter().any(can_redraw) {
        let mut end = MIN_DEFAULT_BOUND;
        if type_.ty.descend(type_.ty.depth()) == Ty::Int {
            value.each_int(&mut |n| end = end.max(n.saturating_abs().saturating_mul(2)));
        }
        Ok(InputRole::Numbers(end))
    } else {
        Err(Diagnostic::new(format!("`{name}` has neither cells to rearrange nor numbers to draw"))
            .help("vary a board, or an input that has numbers"))
    }
}

fn can_redraw(cell: &Cell) -> bool {
    matches!(cell, Cell::Int(..) | Cell::Bool | Cell::Label(_) | Cell::Char(Some(_)))
}

/// Replaces one random number in `value`, either by any value of its type or by a value near the old one.
fn redraw(value: &mut Value, input: &Input, domain: &Domain, default_bound: i64, rng: &mut Rng) {
    let (mut path, mut cell) = (Vec::new(), &*value);
    for _ in 0..domain.sizes.len() + usize::from(domain.parts.len() > 1) {
        let Some(index) = rng.choice(0..cell.items().len()) else { return };
        path.push(index);
        cell = &cell.items()[index];
    }
    let part = if domain.parts.len() > 1 { path[path.len() - 1] } else { 0 };
    let drawn = match (&domain.parts[part], cell) {
        _ if !can_redraw(&input.type_.cells[part]) => None,
        (&Values::Between(low, high), &Value::Int(old)) => {
            let least = if low == i64::MIN {
                (-default_bound).min(high.saturating_sub(default_bound / 2))
            } else {
                low
            };
            let most = if high == i64::MAX {
                default_bound.max(low.saturating_add(default_bound / 2))
            } else {
                high
            };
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
