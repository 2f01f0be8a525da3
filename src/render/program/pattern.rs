//! A regular expression as a page runs it: the Thompson NFA that the `regex` crate builds, for `assets/patterns.js`.

use regex_automata::nfa::thompson::{NFA, State, Transition};
use regex_automata::util::primitives::StateID;
use regex_syntax::hir::{Class, HirKind};
use serde_json::{Value as Json, json};

use crate::lang::typing::rules::{Expr, Kind};

/// The limit that `regex::Regex::new` puts on the bytes of an NFA.
const SIZE_LIMIT: usize = 10 << 20;

/// Whether a pattern is known before play begins.
pub fn is_fixed(pattern: &Expr) -> bool {
    matches!(pattern.kind, Kind::Literal(_) | Kind::Input(_) | Kind::Constant(_))
}

/// The automaton of a pattern, over the bytes of UTF-8. It is `None` if this is no regular expression.
pub fn automaton(pattern: &str) -> Option<Json> {
    let config = NFA::config().nfa_size_limit(Some(SIZE_LIMIT));
    let nfa = NFA::compiler().configure(config).build(pattern).ok()?;
    Some(json!({
        "source": pattern,
        "start": nfa.start_anchored().as_u32(),
        "states": nfa.states().iter().map(state).collect::<Json>(),
        "word": if nfa.look_set_any().contains_word_unicode() { word_characters()? } else { Vec::new() },
    }))
}

fn state(state: &State) -> Json {
    let consuming = |transitions: &[Transition]| {
        let ranges =
            transitions.iter().map(|range| [range.start.into(), range.end.into(), range.next.as_u32()]);
        json!({ "ranges": ranges.collect::<Vec<_>>() })
    };
    let branching =
        |targets: &[StateID]| json!({ "next": targets.iter().map(StateID::as_u32).collect::<Json>() });
    match state {
        State::ByteRange { trans } => consuming(&[*trans]),
        State::Sparse(sparse) => consuming(&sparse.transitions),
        State::Dense(dense) => {
            let range = |byte| Some(Transition { start: byte, end: byte, next: dense.matches_byte(byte)? });
            consuming(&(0..=u8::MAX).filter_map(range).collect::<Vec<_>>())
        }
        State::Look { look, next } => json!({ "next": [next.as_u32()], "look": format!("{look:?}") }),
        State::Union { alternates } => branching(alternates),
        State::BinaryUnion { alt1, alt2 } => branching(&[*alt1, *alt2]),
        State::Capture { next, .. } => branching(&[*next]),
        State::Fail => branching(&[]),
        State::Match { .. } => json!({ "isMatch": true }),
    }
}

/// The ranges of `\w`, in order. A browser's own tables may follow another version of Unicode.
fn word_characters() -> Option<Vec<[u32; 2]>> {
    let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(r"\w").ok()?.into_kind() else {
        return None;
    };
    Some(class.iter().map(|range| [range.start().into(), range.end().into()]).collect())
}
