//! No hint changes an answer. Right hints are damaged at random, and each question then gets the answer that it has
//! without them, or else an error that blames a hint.

use std::fmt::Debug;

use fastrand::Rng;
use itertools::Itertools;

use super::harness::{Check, Coverage, Specimen, ensure, for_all, on_each_engine, pick, same, told};
use super::network::Network;
use crate::analyze::verify::{Verdict, judge};
use crate::base::limits::Run;
use crate::base::tuning::AnyBudgets;
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::instance::Walk;
use crate::lang::typing::rules::{Hint, Objective};
use crate::search::work_of;
use crate::solve::{Solver, badness};

/// A network, and hints that are given for each state: for each node, on each of its two sides.
#[derive(Clone)]
struct Damaged {
    network: Network,
    /// The node and the side of each state's standard form.
    forms: Option<Vec<[[usize; 2]; 2]>>,
    estimates: Option<Vec<[i64; 2]>>,
    /// How many entries of the right hints have been overwritten.
    damage: usize,
}

impl Damaged {
    fn random(rng: &mut Rng) -> Self {
        let right = if rng.u8(..4) == 0 { Network::tangled(rng) } else { Network::random(rng) };
        let nodes = right.is_goal.len();
        let mut estimates = right.estimates.as_ref().map(|all| all.iter().map(|&one| [one; 2]).collect_vec());
        let has_symmetry = estimates.is_none() || rng.u8(..3) == 0;
        let mut forms = has_symmetry.then(|| (0..nodes).map(|node| [[node, 0]; 2]).collect_vec());
        let damage = pick(rng, [0, 1, 1, 1, 2, 4]);
        for _ in 0..damage {
            let (node, side) = (rng.usize(..nodes), usize::from(rng.u8(..4) == 0));
            let error = pick(rng, [1, 3, 30]) * if right.objective == Objective::MaxSum { -1 } else { 1 };
            match (&mut forms, &mut estimates) {
                (forms, Some(estimates)) if forms.is_none() || rng.bool() => estimates[node][side] += error,
                (forms, _) => forms.as_mut().unwrap()[node][side] = [rng.usize(..nodes), 0],
            }
        }
        Self { network: right.without_hints(), forms, estimates, damage }
    }
}

impl Specimen for Damaged {
    fn toml(&self) -> String {
        let symmetry = self.forms.iter().map(|forms| {
            format!("symmetry.do = 'let form = {forms:?}[at][side]; at, side = form[0], form[1]'\n")
        });
        let estimate = self.estimates.iter().map(|all| format!("goal.estimate = '{all:?}[at][side]'\n"));
        symmetry.chain(estimate).chain([self.network.toml()]).collect()
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        self.network.simpler().map(|network| Self { network, ..self.clone() })
    }
}

/// How often the property has met what it is there to test.
#[derive(Default)]
struct Reached {
    /// Runs in which believing the hints would have given a wrong answer.
    misled: Coverage,
    /// Those of them in which a single state was damaged.
    misled_at_one_state: Coverage,
    answered: Coverage,
}

/// One case, with its hints and without.
struct Pair<'a> {
    specimen: &'a Damaged,
    hinted: &'a Space<'a>,
    plain: &'a Space<'a>,
}

impl Pair<'_> {
    /// Requires the same answer from both, unless a damaged hint is blamed. Says whether there was an answer.
    fn agree<T: PartialEq + Debug>(
        &self,
        what: &str,
        ask: impl Fn(&Solver) -> Run<T>,
    ) -> Result<bool, String> {
        let [found, expected] =
            [self.hinted, self.plain].map(|space| told(space.case, ask(&Solver::new(space))));
        match (found, expected) {
            (Ok(found), expected) => same(what, Ok(found), expected).map(|()| true),
            (Err(_), Err(_)) => Ok(false),
            (Err(error), Ok(_)) => {
                let blames_hint = ["this estimate", "standard form", "the cycle is"]
                    .iter()
                    .any(|words| error.contains(words));
                ensure(blames_hint && self.specimen.damage > 0, || format!("{what}: {error}")).map(|()| false)
            }
        }
    }
}

/// What is promised of a best solution. Where a move is free, or costs are not added up, a hint may decide a tie.
fn promised(space: &Space, walk: &Walk) -> (i128, Option<String>) {
    let rules = &space.case.rules;
    let is_first = rules.objective == Objective::MinSum && !rules.sources[0].text.contains("cost = 0");
    (badness(space, walk), is_first.then(|| walk.names().join(" ")))
}

fn best(solver: &Solver) -> Run<Option<(i128, Option<String>)>> {
    Ok(solver.solution()?.map(|walk| promised(solver.space, walk)))
}

/// Whether `--any` finds a solution, and whether all that it claims of that solution is true.
fn any_is_true(solver: &Solver, plain: &Space, budgets: AnyBudgets) -> Run<Option<bool>> {
    let Some(rated) = solver.any(budgets)? else { return Ok(None) };
    let truth = Solver::new(plain);
    let Ok(Some(best)) = truth.solution() else { return Ok(Some(!rated.rating.is_best)) };
    let (cost, earns) =
        (truth.cost(best)?, matches!(plain.case.rules.objective, Objective::MaxSum | Objective::MaxMin));
    let is_bound = |bound| if earns { bound >= cost } else { bound <= cost };
    let is_best = badness(plain, &rated.walk) == badness(plain, best);
    Ok(Some((is_best || !rated.rating.is_best) && rated.rating.bound.is_none_or(is_bound)))
}

/// The names along a random walk from the start.
fn random_list(space: &Space, rng: &mut Rng) -> Run<String> {
    let (mut state, mut names) = (space.start(0).to_vec(), Vec::new());
    while names.len() < 8 && !(space.is_goal(&state)? && rng.u8(..4) > 0) {
        let Some(step) = rng.choice(space.steps_from(&state)?) else { break };
        state = step.state;
        names.push(step.name);
    }
    Ok(names.join(" "))
}

fn check(pair: &Pair, rng: &mut Rng, coverage: &Reached) -> Check {
    coverage.answered.add_if(pair.agree("the solution", best)?);
    pair.agree("the ways", |solver| solver.ways())?;
    pair.agree("all solutions", |solver| solver.solution()?.map(|_| solver.best_paths(20)).transpose())?;
    pair.agree("the template", |solver| solver.templated(solver.solution()?))?;
    pair.agree("the analysis", |solver| solver.analyze().map(|analysis| analysis.ways))?;

    let [exact, guided, improving, bounding] = [(); 4].map(|()| work_of(pick(rng, [0, 0, 3, 100])));
    let budgets = AnyBudgets { shortening: 0, exact, guided, improving, bounding, beam: 0 };
    pair.agree("any solution", |solver| any_is_true(solver, pair.plain, budgets))?;

    for list in [told(pair.plain.case, random_list(pair.plain, rng))?, "The goal is impossible.".into()] {
        pair.agree(&format!("the verdict on `{list}`"), |solver| {
            let verdict = judge(solver, &list)?;
            Ok((matches!(verdict, Verdict::Best(_)), std::mem::discriminant(&verdict)))
        })?;
    }
    Ok(())
}

/// Whether a search that believes the hints, and tests them on no sample, gives a wrong answer.
fn is_misled(case: &Case, plain: &Space) -> bool {
    let mut settings = Settings { trust: vec![Hint::Estimate, Hint::Symmetry], ..Settings::default() };
    settings.thresholds.sample_steps = 0;
    let believed = Space::new(case, &settings).and_then(|space| best(&Solver::new(&space)));
    matches!((believed, best(&Solver::new(plain))), (Ok(believed), Ok(truth)) if believed != truth)
}

#[test]
fn damaged_hints_change_no_answer() {
    let coverage = Reached::default();
    for_all(1500, Damaged::random, |specimen, case, rng| {
        let plain_case = specimen.network.load()?;
        let plain_settings = Settings::default();
        let plain = &told(case, Space::new(&plain_case, &plain_settings))?;
        let is_misled = is_misled(case, plain);
        coverage.misled.add_if(is_misled);
        coverage.misled_at_one_state.add_if(is_misled && specimen.damage == 1);
        // Each question compiles the moves anew, so only the cases that matter most run on every engine.
        let check_with = |settings: &Settings, rng: &mut Rng| {
            check(&Pair { specimen, hinted: &told(case, Space::new(case, settings))?, plain }, rng, &coverage)
        };
        if is_misled { on_each_engine(rng, None, check_with) } else { check_with(&plain_settings, rng) }
    });
    coverage.misled.require("cases that the hints would get wrong", 60);
    coverage.misled_at_one_state.require("such cases with one damaged state", 20);
    coverage.answered.require("answers", 700);
}
