//! Checks the keys that say where the input comes from, and what it may be.

use super::rules::{Accept, Rewrite, Stdin, Template};
use super::scope::Uses;
use super::{Checked, Loader, compile_regex};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Ty;
use crate::lang::spec::{self, Spec, Text};
use crate::lang::syntax::tree::{Name, Pattern};

impl Loader<'_> {
    pub(super) fn reading(&mut self, spec: &Spec) -> Checked<()> {
        let all_inputs = Uses::inputs(usize::MAX);
        self.checker.rules.stdin = spec.stdin.or(self.checker.rules.has_sample().then_some(Stdin::UnlessSet));
        if let Some(pattern) = &spec.ignore {
            self.checker.rules.ignore = Some(compile_regex(&pattern.value, pattern.span)?);
        }
        for accept in spec.included_accepts.iter().chain(&spec.accept) {
            let written = accept.fragment(self.file).statements()?;
            let (statements, frame) = self.checker.in_frame(all_inputs, |checker| {
                checker.frame.may_require = true;
                checker.statements(&written)
            })?;
            self.checker.rules.accepts.push(Accept { statements, locals: frame.locals });
        }
        for (index, input) in spec.input.values().enumerate() {
            let Some(among) = input.table().among else { continue };
            let (written, ty) =
                (among.expression(self.file)?, self.checker.rules.inputs[index].type_.ty.clone().array());
            self.checker.rules.inputs[index].among =
                Some(self.checker.body(all_inputs, |checker| checker.expect(&written, &ty))?);
        }
        for rewrite in &spec.rewrites {
            let checked = self.rewrite(rewrite)?;
            self.checker.rules.rewrites.push(checked);
        }
        Ok(())
    }

    fn rewrite(
        &mut self,
        spec::Rewrite { pattern, to, condition, unless_set, refuse }: &spec::Rewrite,
    ) -> Checked<Rewrite> {
        let by_lines = |pattern: &Text| compile_regex(&format!("(?m){}", pattern.value), pattern.span);
        let group = Pattern::Name(Name { text: "group".into(), span: pattern.span });
        let mut template = |text: Option<&Text>| {
            let written =
                text.map(|text| text.fragment(self.file).template()).transpose()?.unwrap_or_default();
            let (pieces, frame) = self.checker.in_frame(Uses::default(), |checker| {
                checker.bind(&group, &Ty::text().array(), false)?;
                checker.pieces(&written)
            })?;
            Checked::Ok(Template { pieces, locals: frame.locals, facts: frame.uses.facts })
        };
        let (template, refusal) =
            (template(to.as_ref())?, refuse.as_ref().map(|text| template(Some(text))).transpose()?);
        let input_named = |name: &Text| {
            let index = self.checker.rules.inputs.iter().position(|input| input.name == name.value);
            index
                .ok_or_else(|| Diagnostic::at(name.span, format!("the puzzle has no input `{}`", name.value)))
        };
        Ok(Rewrite {
            condition: condition.as_ref().map(by_lines).transpose()?,
            pattern: by_lines(pattern)?,
            unless_set: unless_set.as_ref().map(input_named).transpose()?,
            template,
            refusal,
        })
    }
}
