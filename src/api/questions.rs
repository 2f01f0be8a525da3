//! The questions that other programs can ask a [`Session`]. Each mirrors a command of the `puzzlerun` program.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;

use super::session::Role;
use super::{
    Analysis, Answer, BestSolutions, Case, Check, Claim, Error, Level, LevelOptions, Move, Session, Solution,
    State, Valuation, Verdict,
};
use crate::analyze::answer::Quality;
use crate::analyze::generate::{self, Generated, Request, Requirements, SignCount};
use crate::analyze::listing::Order;
use crate::analyze::valuation::Wanted;
use crate::analyze::verify;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Run, with_stack};
use crate::lang::eval;
use crate::lang::input::{Given, index_of};
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::Extras;
use crate::lang::typing::rules::Hint;
use crate::render::{json, reason, review, valuation};
use crate::search::bfs::Census;
use crate::solve::{Rating, Solver, Value};

impl Session {
    /// Finds a best solution, or the reason there is none.
    pub fn solve(&self, case: &Case) -> Result<Answer, Error> {
        self.question(case, Role::default(), |solver| answer(solver, Quality::Best))
    }

    /// Finds a good solution soon. "Impossible" is as certain as with [`Self::solve`].
    pub fn solve_any(&self, case: &Case) -> Result<Answer, Error> {
        self.question(case, Role::default(), |solver| answer(solver, Quality::Any))
    }

    /// Counts the best solutions, and lists the first `limit` of them.
    pub fn solve_all(&self, case: &Case, limit: usize) -> Result<BestSolutions, Error> {
        self.question(case, Role::default(), |solver| {
            let paths = if solver.solution()?.is_some() && limit > 0 {
                solver.best_paths(limit)?
            } else {
                Vec::new()
            };
            let listed =
                paths.iter().map(|path| solver.replay(path).map(|walk| names(&walk))).try_collect()?;
            Ok(BestSolutions { listed, count: solver.ways_unless_endless()?.cloned() })
        })
    }

    /// Counts the reachable states, up to a depth if one is given. Under a `[symmetry]`, those of one form count as one.
    pub fn stats(&self, case: &Case, max_depth: Option<usize>) -> Result<Census, Error> {
        self.question(case, Role::COUNTING, |solver| Ok(solver.stats(max_depth)?))
    }

    /// Lists the reachable states, or one of each form under a `[symmetry]`.
    pub fn states(&self, case: &Case, order: Order) -> Result<Vec<State>, Error> {
        self.question(case, Role::COUNTING, |solver| {
            let listing = solver.listing(order, false)?;
            let (mut footprint, mut bytes) = (solver.limits().footprint(), 0);
            let unpack = |&number: &usize| {
                let state = state(solver, listing.state(number));
                // A value of JSON takes about as much memory as thirty characters of the state's text.
                bytes += size_of::<State>() + 32 * state.text.len();
                footprint.set(bytes);
                solver.limits().poll().map(|()| state)
            };
            Ok(listing.shown.iter().map(unpack).try_collect()?)
        })
    }

    /// How many states can be reached, by algebra where it applies. Under a `[symmetry]`, those of one form count as one.
    pub fn count(&self, case: &Case) -> Result<BigUint, Error> {
        self.question(case, Role::COUNTING, |solver| solver.count_states())
    }

    /// So many states, each uniform over all that can be reached, with some moves that lead to it if those are wanted.
    pub fn random_states(
        &self,
        case: &Case,
        count: usize,
        seed: u64,
        with_moves: bool,
    ) -> Result<Vec<(State, Vec<String>)>, Error> {
        self.question(case, Role::COUNTING, |solver| {
            let drawn = solver.random_states(count, seed, with_moves)?.into_iter();
            Ok(drawn.map(|one| (state(solver, &one.state), one.moves.unwrap_or_default())).collect())
        })
    }

    /// The start states.
    pub fn starts(&self, case: &Case) -> Result<Vec<State>, Error> {
        self.question(case, Role::default(), |solver| {
            Ok(solver.starts.chunks(solver.width()).map(|start| state(solver, start)).collect())
        })
    }

    /// The moves that are available in a state of this case, in move order.
    pub fn moves(&self, case: &Case, from: &State) -> Result<Vec<Move>, Error> {
        self.alone(case, |session| {
            let instance = Instance::without_starts(&case.0, session.limits())?;
            let is_own = from.packed.len() == instance.width()
                && instance.check_state(&from.packed).is_ok()
                && instance.describe(&from.packed) == from.text;
            if !is_own {
                return Err(Diagnostic::new(format!("{from} is a state of another case")).into());
            }
            let mut steps = instance.steps_from(&from.packed)?;
            steps
                .iter_mut()
                .filter(|_| self.rules.valued.is_some())
                .for_each(|step| step.cost = step.label().amount());
            let steps = steps.into_iter();
            Ok(steps
                .map(|step| Move { result: state(&instance, &step.state), name: step.name, cost: step.cost })
                .collect())
        })
    }

    /// Builds the graph of all states, and counts the best solutions and the dead ends.
    pub fn analyze(&self, case: &Case) -> Result<Analysis, Error> {
        self.question(case, Role::default(), |solver| {
            let found = solver.analyze()?;
            let hardest = found.hardest.iter().flat_map(|hardest| &hardest.states);
            Ok(Analysis {
                states: found.states,
                goals: found.goals,
                best: found.best.map(|walk| solution(solver, &walk, None, found.trusted)).transpose()?,
                ways: found.ways,
                dead_ends: found.dead_ends,
                hardest_length: found.hardest.as_ref().map(|hardest| hardest.length),
                hardest_states: hardest.map(|packed| state(solver, packed)).collect(),
                unused_moves: found.unused_moves,
                difficulty: found.difficulty,
            })
        })
    }

    /// Judges a list of moves, written as for `puzzlerun verify`: are they legal, do they reach a goal, and are they best?
    pub fn verify(&self, case: &Case, moves: &str) -> Result<Verdict, Error> {
        self.question(case, Role::default(), |solver| {
            if self.rules.valued.is_some() {
                let judged = solver.review(moves)?;
                let (status, why) = (judged.status().into(), valuation::review(solver, &judged));
                let wrong_move = judged.wrong_move().map(|number| number as u64);
                return Ok(Verdict { status, wrong_move, why, trusted: judged.trusted });
            }
            let (verdict, trusted) = solver.verify(moves)?;
            if let verify::Verdict::Unproved { stop, .. } = verdict {
                return Err(Halt::Stopped(stop.into()));
            }
            Ok(Verdict {
                status: verdict.status().into(),
                wrong_move: verdict.wrong_move().map(|number| number as u64),
                why: review::verdict(solver, &verdict)?,
                trusted,
            })
        })
    }

    /// Values a game, or a puzzle with chance, and finds its first best move.
    pub fn value(&self, case: &Case) -> Result<Valuation, Error> {
        self.question(case, Role::default(), |solver| {
            let found = solver.valuation(Wanted::default())?;
            Ok(Valuation { value: found.value, best_move: found.best, trusted: found.trusted })
        })
    }

    /// The name and the value of each move at the start of a game, or of a puzzle with chance, for the player who makes it.
    pub fn options(&self, case: &Case) -> Result<Vec<(String, Value)>, Error> {
        let wanted = Wanted { options: true, ..Wanted::default() };
        self.question(case, Role::default(), |solver| {
            Ok(solver.valuation(wanted)?.options.unwrap_or_default())
        })
    }

    /// Shows that a condition holds in every reachable state, or gives the shortest way to break it.
    pub fn prove(&self, case: &Case, condition: &str) -> Result<Claim, Error> {
        let extras = Extras { claim: Some(condition), ..Extras::default() };
        let session = self.alone(case, |session| session.with_conditions(extras))?;
        session.question(&Case(session.adopt(&case.0)), Role::default(), |solver| {
            let answer = solver.answer(Quality::Best)?;
            Ok(match &answer.solution {
                Some(walk) => Claim::Fails(names(walk)),
                None => Claim::Holds(reason::sentences(solver, answer.why.as_ref())),
            })
        })
    }

    /// Tests the file's examples and its hints.
    pub fn check(&self) -> Result<Check, Error> {
        let findings = with_stack(|| self.with_fresh_clock().examine());
        if let Some((halt, _)) = findings.halt {
            return Err(Error::new(halt, &self.rules));
        }
        let warnings =
            findings.warnings.into_iter().map(|warning| warning.locate(&self.rules.sources)).collect();
        Ok(Check { examples: self.rules.examples.len(), failures: findings.failures, warnings })
    }

    /// Looks for levels that are like this case, and gives them from easy to hard. It gives fewer than were asked for if
    /// it can find no more.
    pub fn generate(&self, case: &Case, options: &LevelOptions) -> Result<Vec<Level>, Error> {
        self.alone(case, |session| {
            let Generated { levels, ending } = session.levels_like(&case.0, options)?;
            let level = |level: generate::Level| Level {
                input: self.rules.cases.only(&level.text),
                length: level.length,
            };
            ending.map(|_| levels.into_iter().map(level).collect())
        })
    }

    pub(crate) fn levels_like(&self, case: &eval::Case, options: &LevelOptions) -> Run<Generated> {
        let session = self
            .with_conditions(Extras { solution_filter: options.condition.as_deref(), ..Extras::default() })?;
        let varied: Vec<_> = options.vary.iter().map(|name| index_of(&self.rules, name)).try_collect()?;
        let sign_count = |(sign, range): &(String, RangeInclusive<usize>)| SignCount {
            sign: sign.clone(),
            range: range.clone(),
        };
        let requirements = Requirements {
            lengths: options.lengths.clone(),
            signs: options.signs.iter().map(sign_count).collect(),
            is_unique: options.unique,
            is_minimal: options.minimal,
        };
        let (first, given) = (&session.adopt(case), &Given::default());
        Ok(session.find_levels(&Request {
            first,
            given,
            varied: &varied,
            requirements,
            count: options.count,
            seed: options.seed,
        }))
    }

    /// The same session, with a clock that starts now.
    fn with_fresh_clock(&self) -> Self {
        let limits = self.limits();
        self.with_limits(limits.for_part(limits.max_states, limits.timeout))
    }

    /// Does the work of one question about a case, with a clock of its own.
    fn alone<T>(&self, case: &Case, work: impl FnOnce(Self) -> Run<T>) -> Result<T, Error> {
        if !Arc::ptr_eq(&self.rules, &case.0.rules) {
            let error = Diagnostic::new("this case is of another puzzle")
                .help("read the case with the session's own puzzle");
            return Err(Error::Invalid(error));
        }
        with_stack(|| work(self.with_fresh_clock())).map_err(|halt| Error::new(halt, &self.rules))
    }

    fn question<T>(&self, case: &Case, role: Role, ask: impl FnOnce(&Solver) -> Run<T>) -> Result<T, Error> {
        self.alone(case, |session| session.ask(&case.0, role, ask))
    }
}

fn answer(solver: &Solver, quality: Quality) -> Run<Answer> {
    let found = solver.answer(quality)?;
    Ok(match &found.solution {
        Some(walk) => Answer::Solved(solution(solver, walk, found.rating, found.trusted)?),
        None => {
            Answer::Impossible { why: reason::sentences(solver, found.why.as_ref()), trusted: found.trusted }
        }
    })
}

/// A solution with no rating is a best one.
fn solution(solver: &Solver, walk: &Walk, rating: Option<Rating>, trusted: Vec<Hint>) -> Run<Solution> {
    let cost = solver.cost(walk)?;
    let Rating { is_best, bound } = rating.unwrap_or(Rating::best(cost));
    Ok(Solution { moves: names(walk), cost, is_best, bound, trusted })
}

fn names(walk: &Walk) -> Vec<String> {
    walk.names().map(str::to_owned).collect()
}

fn state(instance: &Instance, packed: &[u64]) -> State {
    State {
        variables: json::state(instance, packed),
        text: instance.describe(packed),
        packed: packed.to_vec(),
    }
}
