//! Values to text: a case as an input that the [`Reader`](super::Reader) takes for that case.

use itertools::Itertools;

use crate::base::value::{Ty, Value};
use crate::lang::typing::rules::{Cell, Input, Rules, Type};

/// The inputs that are read, with no line end after the last. Not every value can be written so that it reads back:
/// an empty `[] T` cannot, nor a grid with a blank row.
pub fn write_case(rules: &Rules, inputs: &[Value]) -> String {
    let (mut text, mut gap) = (String::new(), "");
    for (input, value) in rules.inputs.iter().zip(inputs).filter(|(input, _)| input.is_read) {
        let type_ = &input.type_;
        let is_inline = type_.dimensions.is_empty() && !matches!(type_.cells[0], Cell::Grid(_) | Cell::Lines);
        text += if gap == " " && !is_inline { "\n" } else { gap };
        text += &write(value, type_, 0);
        let ends_line = !is_inline || matches!(type_.cells.last(), Some(Cell::Line));
        gap = match (runs_to_a_blank_line(input), ends_line) {
            (true, _) => "\n\n",
            (_, true) => "\n",
            _ => " ",
        };
    }
    text
}

/// The value of one input, as a user would write it.
pub fn write_input(input: &Input, value: &Value) -> String {
    write(value, &input.type_, 0)
}

pub fn runs_to_a_blank_line(Input { type_, .. }: &Input) -> bool {
    type_.lines_of.is_some()
        || matches!(type_.cells[0], Cell::Grid(_) | Cell::Lines)
        || matches!(type_.dimensions[..], [.., None, None])
}

fn write(value: &Value, type_: &Type, level: usize) -> String {
    let (items, inner) = (value.items().iter(), type_.dimensions.len() - level);
    let separator = match (inner, &type_.cells[..]) {
        (0, [Cell::Grid(square)]) if matches!(**square, Cell::Int(..)) => {
            return items.map(|row| row.items().iter().map(Value::int).join("")).join("\n");
        }
        (0, _) => return value.show(&type_.ty.descend(level)),
        (_, [Cell::Grid(_) | Cell::Lines]) => "\n\n",
        _ if type_.lines_of == Some(level) || matches!(type_.cells.last(), Some(Cell::Line)) => "\n",
        (1, _) if type_.ty.descend(level + 1) == Ty::Char => "",
        _ if inner == 1 || type_.lines_of.is_some_and(|lines| lines < level) => " ",
        (2, _) if type_.lines_of.is_none() => "\n",
        _ => "\n\n",
    };
    items.map(|item| write(item, type_, level + 1)).join(separator)
}
