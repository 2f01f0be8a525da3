//! Cheap statistics of a model, from a random walk and a shallow search. They guide the choice of search and tables.

use std::cmp::Reverse;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::base::limits::{Limit, Limits};
use crate::base::tuning::{FEW_GOALS, SHORT_CYCLE_REPEATS};
use crate::derived::heuristic::move_pruning::MovePruning;
use crate::derived::heuristic::subtrees::MoveTree;
use crate::derived::heuristic::zobrist::Zobrist;
use crate::derived::model::{Model, Place};

const SAMPLES: usize = 96;
/// The number of moves that the random walk makes between two samples.
const STRIDE: usize = 32;

pub struct ModelSurvey {
    /// States along a random walk.
    pub samples: Vec<Vec<Place>>,
    /// The mean number of moves available in a sampled state.
    pub branching: f64,
    /// The tokens (pieces or cells), sorted so that those that the walk moved most often come first.
    pub by_activity: Vec<usize>,
    /// The goal states, if there are few.
    pub goals: Option<Vec<Vec<Place>>>,
    /// Whether a shallow search visits the same states many times despite move pruning, which is bad for IDA*.
    pub has_short_cycles: bool,
    /// An estimate of the number of states, which errs on the high side.
    pub states: f64,
}

impl ModelSurvey {
    pub fn new(
        model: &Model,
        starts: &[Vec<Place>],
        move_pruning: &MovePruning,
        zobrist: &Zobrist,
        limits: &Limits,
    ) -> Result<Self, Limit> {
        let (mut rng, mut state, mut history) = (Rng::with_seed(0), starts[0].clone(), MovePruning::START);
        let (mut samples, mut activity) = (Vec::new(), vec![0; model.tokens.len()]);
        for step in 1..=SAMPLES * STRIDE {
            limits.poll_clock()?;
            let mut transitions = move_pruning.after(history).to_vec();
            rng.shuffle(&mut transitions);
            let next = transitions.iter().find_map(|transition| {
                Some((model.moves[usize::from(transition.move_index)].after(&state)?, transition.history))
            });
            match next {
                Some((after, longer)) => {
                    (0..after.len())
                        .filter(|&token| after[token] != state[token])
                        .for_each(|token| activity[token] += 1);
                    (state, history) = (after, longer);
                }
                None if history == MovePruning::START => state.clone_from(&starts[0]),
                None => history = MovePruning::START,
            }
            samples.extend((step % STRIDE == 0).then(|| state.clone()));
        }
        let available = |state: &Vec<Place>| {
            (0..model.moves.len()).filter(|&number| zobrist.after(number as u16, state).is_some()).count()
        };
        let moves = samples.iter().map(|state| limits.poll_clock().map(|_| available(state)));
        let branching = moves.sum::<Result<usize, _>>()? as f64 / SAMPLES as f64;

        let (mut visits, mut states) = (0, FxHashSet::default());
        MoveTree { moves: &model.moves, move_pruning }.split(&starts[..1], 100, 2048, |state| {
            visits += 1;
            states.insert(zobrist.of(state));
        });
        let tokens = (0..model.tokens.len()).collect_vec();
        Ok(Self {
            samples,
            branching,
            goals: model.goal_states(FEW_GOALS),
            has_short_cycles: visits > SHORT_CYCLE_REPEATS * states.len(),
            states: model.estimate_states(&tokens),
            by_activity: tokens.into_iter().sorted_by_key(|&token| Reverse(activity[token])).collect(),
        })
    }
}
