//! Checks the sections that act on a state: `[[move]]`, `[start]` and `[symmetry]`, with `[always]`, which limits them.

use itertools::Itertools;

use super::rules::{Gesture, Move, Piece};
use super::scope::{Checker, Uses};
use super::{Checked, Loader, key_named, valued};
use crate::base::diagnostic::Span;
use crate::base::value::Ty;
use crate::lang::spec::{self, Code, Placed, Spec, Text};
use crate::lang::syntax::tree as written;

/// The parts that `[[move]]`, `[start]` and `[symmetry]` have in common.
#[derive(Default)]
pub(super) struct Action<'a> {
    pub name: Option<&'a Text>,
    pub key: Option<&'a Text>,
    pub for_: Option<&'a Text>,
    pub when: Option<&'a Placed<Code>>,
    pub do_: Option<&'a Text>,
    pub cost: Option<&'a Placed<Code>>,
    pub is_symmetry: bool,
    /// The keys of games and chance, if this is a `[[move]]`.
    pub valued: Option<valued::Written>,
    /// `from` and `to`, if they are to be checked.
    pub gesture: Option<(written::Expr, Option<written::Expr>)>,
}

impl Loader<'_> {
    pub(super) fn actions(&mut self, spec: &Spec) -> Checked<()> {
        if let Some(spec::Start { for_, when, do_ }) = &spec.start {
            let start =
                Action { for_: for_.as_ref(), when: when.as_ref(), do_: do_.as_ref(), ..Action::default() };
            self.checker.rules.start = Some(self.action(&start)?);
        }
        self.checker.inputs_seen = 0;
        for (name, code) in &spec.always {
            let condition = self.of_state(code, &Ty::Bool)?;
            self.checker.rules.always.push((name.value.clone(), condition));
        }
        for rule in &spec.moves {
            let action = self.action_of(rule)?;
            let checked = self.action(&action)?;
            self.checker.rules.moves.push(checked);
        }
        if let Some(spec::Symmetry { do_ }) = &spec.symmetry {
            let symmetry = Action { do_: Some(do_), is_symmetry: true, ..Action::default() };
            self.checker.rules.symmetry = Some(self.action(&symmetry)?);
        }
        Ok(())
    }

    pub(super) fn action_of<'s>(&mut self, rule: &'s spec::Move) -> Checked<Action<'s>> {
        Ok(Action {
            name: Some(&rule.name),
            key: rule.key.as_ref(),
            for_: rule.for_.as_ref(),
            when: rule.when.as_ref(),
            do_: rule.do_.as_ref(),
            cost: rule.cost.as_ref(),
            valued: Some(self.written_keys(rule)?),
            ..Action::default()
        })
    }

    fn action(&mut self, action: &Action) -> Checked<Move> {
        Ok(self.action_and_gesture(action)?.0)
    }

    pub(super) fn action_and_gesture(&mut self, action: &Action) -> Checked<(Move, Option<Gesture>)> {
        let file = self.file;
        let loops = action.for_.map(|text| text.fragment(file).loop_head()).transpose()?.unwrap_or_default();
        let when = action.when.map(|code| code.expression(file)).transpose()?;
        let statements =
            action.do_.map(|text| text.fragment(file).statements()).transpose()?.unwrap_or_default();
        let name = action.name.map(|text| text.fragment(file).template()).transpose()?.unwrap_or_default();
        let key = action.key.map(|text| text.fragment(file).template()).transpose()?;
        let cost = action.cost.map(|code| code.expression(file)).transpose()?;
        let span = action.name.or(action.do_).map_or_else(Span::default, |text| text.span);

        let (checked, _) = self.checker.in_frame(Uses::state(), |checker| {
            let mut loops: Vec<_> =
                loops.iter().map(|(pattern, values)| checker.binder(pattern, values)).try_collect()?;
            let when = when.as_ref().map(|when| checker.expect(when, &Ty::Bool)).transpose()?;
            if let Some(when) = &when {
                loops.iter_mut().for_each(|(pattern, array)| checker.narrow_loop(pattern, array, when));
            }
            let naming_pieces = |checker: &mut Checker| {
                let gesture = action.gesture.as_ref().map(|(from, to)| {
                    let from = checker.positions("from", from)?;
                    Checked::Ok(Gesture {
                        from,
                        to: to.as_ref().map(|to| checker.positions("to", to)).transpose()?,
                    })
                });
                Checked::Ok((
                    checker.pieces(&name)?,
                    key.as_ref().map(|key| checker.pieces(key)).transpose()?,
                    gesture.transpose()?,
                ))
            };
            // The name of a move with chance is the same for all its outcomes, and so sees nothing that follows.
            let has_chance = action.valued.as_ref().is_some_and(|written| written.chance.is_some());
            let early = has_chance.then(|| naming_pieces(checker)).transpose()?;
            let outcomes = action
                .valued
                .as_ref()
                .map_or(Ok(None), |written| checker.outcomes(written, when.as_ref(), &mut loops))?;
            (checker.frame.acts, checker.frame.may_require) = (true, !action.is_symmetry);
            let statements = checker.statements(&statements)?;
            (checker.frame.acts, checker.frame.may_require) = (false, false);
            let cost = cost.as_ref().map(|cost| checker.expect(cost, &Ty::Int)).transpose()?;
            let (name, key, gesture) = early.map_or_else(|| naming_pieces(checker), Ok)?;
            let key = key.zip(action.key.map(|text| text.span));
            if let Some((pieces, span)) = &key
                && let [Piece::Prose(fixed)] = &pieces[..]
            {
                key_named(fixed, *span)?;
            }
            let (naming, has_fixed_cost, again, chance, locals) = Default::default();
            let mut rule = Move {
                name,
                key,
                loops,
                when,
                statements,
                naming,
                cost,
                has_fixed_cost,
                again,
                chance,
                locals,
                span,
            };
            if let Some(written) = &action.valued {
                checker.label(&mut rule, written, outcomes)?;
            }
            rule.naming = checker
                .naming(&rule.statements, rule.name.iter().chain(rule.key.iter().flat_map(|key| &key.0)));
            rule.has_fixed_cost = rule.cost.as_ref().is_none_or(|cost| checker.needs(cost).is_constant());
            Ok((Move { locals: checker.frame.locals, ..rule }, gesture))
        })?;
        Ok(checked)
    }
}
