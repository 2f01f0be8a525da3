//! What the page of a game, or of a puzzle with chance, has besides that of a puzzle: the sides, the dice and the strategy.

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::match_turn::{is_for_points, outlook, total_name};
use super::program;
use super::valuation::brief;
use crate::analyze::strategy::WholeStrategy;
use crate::base::diagnostic::counted;
use crate::base::limits::Run;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Contest, Valued};

/// The most positions whose best moves a page holds, in all its levels together.
pub const STRATEGY_POSITIONS: usize = 50_000;

/// The scripts that follow those of a puzzle's page.
pub(super) const SCRIPT: &str = concat!(
    include_str!("assets/choices.js"),
    include_str!("assets/machine.js"),
    include_str!("assets/match-session.js"),
    include_str!("assets/match.js"),
);

/// What is the same for every level. `side` and `seed` are those that the page opens with, if they were given.
pub(super) fn terms(valued: &Valued, side: Option<usize>, seed: Option<u64>) -> Json {
    json!({
        "players": valued.players.as_ref().map(|players| &players.labels),
        "isForPoints": is_for_points(valued.contest),
        "isWorstCase": valued.contest == Contest::MinWorst,
        "totalName": total_name(valued.contest),
        "outlook": outlook(valued.contest),
        "side": side,
        "seed": seed.map(|seed| seed.to_string()),
    })
}

/// Why a level has no strategy, if it has none.
pub fn why_imperfect(strategy: &WholeStrategy) -> Option<String> {
    match strategy {
        WholeStrategy::Known(_) => None,
        WholeStrategy::TooLarge => {
            Some(format!("a page has room for only {}", counted(STRATEGY_POSITIONS, "position")))
        }
        WholeStrategy::Stopped(stop) => Some(format!("the search {}", super::stop::cause(stop.limit))),
    }
}

/// Who begins a level, and its strategy. A position's entry has the place of its best move, the place of its value among
/// `values`, and then any worst outcomes.
pub(super) fn level(instance: &Instance, strategy: &WholeStrategy) -> Run<Json> {
    let (mut values, mut entries) = (IndexSet::new(), Map::new());
    if let WholeStrategy::Known(positions) = strategy {
        for (state, advice) in positions {
            instance.limits().poll()?;
            let head = [json!(advice.best), values.insert_full(brief(&advice.value)).0.into()];
            let entry = head.into_iter().chain(advice.worst.iter().map(|&place| place.into()));
            entries.insert(position_key(instance, state), entry.collect());
        }
    }
    Ok(json!({
        "first": instance.first_to_move()?,
        "whyImperfect": why_imperfect(strategy),
        "values": values.into_iter().collect_vec(),
        "strategy": entries,
    }))
}

/// The 64-bit FNV-1a hash of a state's text, as `positionKey` in `assets/machine.js` computes it. A hash keeps the size of
/// a strategy independent of the size of a state.
fn position_key(instance: &Instance, state: &[u64]) -> String {
    let text = program::state(instance, state).to_string();
    let bytes = text.bytes().filter(|&byte| byte != b'"');
    let hash = bytes
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:x}")
}
