//! Checks `[legend]`.

use super::rules::{Body, Piece, Sign, Template};
use super::scope::Uses;
use super::{Checked, Loader};
use crate::base::diagnostic::Diagnostic;
use crate::lang::spec::{self, Code, Placed, Text};

impl Loader<'_> {
    pub(super) fn sign(&mut self, key: &Text, sign: &spec::Sign) -> Checked<Sign> {
        Ok(Sign {
            signs: self.signs(key)?,
            name: sign.name.clone(),
            colour: sign.colour.as_ref().map(colour).transpose()?,
            shape: sign.shape,
            text: sign.text.clone(),
            places: sign.at.as_ref().map(|at| self.places(at)).transpose()?,
        })
    }

    /// A key is a template, as a sign may come from the input. But a brace alone is a sign like any other.
    fn signs(&mut self, key: &Text) -> Checked<Template> {
        let (pieces, frame) =
            self.checker.in_frame(Uses::inputs(usize::MAX), |checker| match key.value.chars().count() {
                1 => Ok(vec![Piece::Prose(key.value.clone())]),
                _ => checker.pieces(&key.fragment(self.file).template()?),
            })?;
        Ok(Template { pieces, locals: frame.locals, facts: frame.uses.facts })
    }

    fn places(&mut self, at: &Placed<Code>) -> Checked<Body> {
        let written = at.expression(self.file)?;
        let (expr, frame) =
            self.checker.in_frame(Uses::inputs(usize::MAX), |checker| checker.positions("at", &written))?;
        Ok(Body { expr, locals: frame.locals })
    }
}

/// Red, green and blue.
fn colour(text: &Text) -> Checked<[u8; 3]> {
    let parsed = csscolorparser::parse(&text.value).map_err(|_| {
        Diagnostic::at(text.span, "this is not a colour").help(
            "write one of the names of CSS, such as \"red\" or \"lightblue\", or a code such as \"#d92d20\"",
        )
    })?;
    let [red, green, blue, _] = parsed.to_rgba8();
    Ok([red, green, blue])
}
