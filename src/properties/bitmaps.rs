//! A count on bitmaps gives the census of a plain queue, however the states are split and to whatever depth.

use std::num::NonZero;

use fastrand::Rng;

use super::families;
use super::grammar::File;
use super::harness::{
    Check, Coverage, bitmap_thresholds, for_all, on_each_engine, on_eval, pick, same, told,
};
use super::plain::Plain;
use crate::base::limits::{Halt, Limit};
use crate::derived::{BitmapCounter, Purpose};
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::search::System;
use crate::search::bfs::Census;
use crate::search::{Search, Status};
use crate::solve::{Modeller, count};

const MAX_STATES: u64 = 3000;

/// What a count to a depth must give, for a puzzle all of whose states have been found.
fn expected(plain: &Plain, whole: &Census, max_depth: Option<usize>) -> Census {
    let depth = max_depth.unwrap_or(usize::MAX);
    Census { is_partial: depth < whole.depth(), ..plain.up_to(depth).0 }
}

fn some_depth(whole: &Census, rng: &mut Rng) -> Option<usize> {
    let near_the_end = whole.depth().saturating_sub(1) + rng.usize(0..3);
    let any = rng.usize(0..=whole.depth());
    pick(rng, [None, None, Some(near_the_end), Some(any)])
}

/// Runs the counter by itself under several splits, and counts the censuses that it gives.
fn check_counter(case: &Case, rng: &mut Rng, censuses: &Coverage) -> Check {
    let eval = on_eval();
    let Ok(reference) = Space::new(case, &eval) else { return Ok(()) };
    if reference.is_symmetric() || reference.starts.is_empty() {
        return Ok(());
    }
    let plain = Plain::search(&reference, MAX_STATES);
    let whole = plain.enumerate().map(|(census, _)| census);
    if whole.as_ref().is_err_and(|halt| halt.is(Limit::States)) {
        return Ok(());
    }
    for _ in 0..4 {
        let mut settings = Settings { threads: NonZero::new(pick(rng, [1, 3])), ..on_eval() };
        settings.thresholds.search = bitmap_thresholds(rng);
        let space = told(case, Space::new(case, &settings))?;
        let Status::Done(made) = told(case, Modeller::new(&space, Purpose::Counting).run(1 << 20))? else {
            return Ok(());
        };
        let whole =
            told(case, whole.clone()).map_err(|error| format!("there is a model, and yet:\n{error}"))?;
        let (counter, max_depth) =
            (BitmapCounter::new(made.model, made.starts, space.resources()), some_depth(&whole, rng));
        if counter.price > 1 << 18 {
            continue;
        }
        if let Some(census) =
            told(case, counter.count(max_depth, 1 << 20, space.resources()).map_err(Halt::from))?
        {
            let what = format!("the census to {max_depth:?} with {:?}", settings.thresholds.search);
            same(&what, census, expected(&plain, &whole, max_depth))?;
            censuses.add();
        }
    }
    Ok(())
}

#[test]
fn bitmaps_count_what_a_queue_does() {
    const SEEDS: u64 = 300;
    let censuses = Coverage::default();
    for_all(SEEDS, families::any, |_, case, rng| check_counter(case, rng, &censuses));
    censuses.require("counts on bitmaps", 2 * SEEDS);
}

#[test]
fn so_they_do_in_any_puzzle_that_has_a_model() {
    let censuses = Coverage::default();
    for_all(400, File::regular, |_, case, rng| check_counter(case, rng, &censuses));
    censuses.require("counts on bitmaps", 100);
}

#[test]
fn whichever_search_counts_the_census_and_the_errors_are_the_same() {
    let check = |case: &Case, rng: &mut Rng| {
        let eval = on_eval();
        let Ok(reference) = Space::new(case, &eval) else { return Ok(()) };
        let plain = Plain::search(&reference, MAX_STATES);
        let whole = told(case, plain.enumerate()).map(|(census, _)| census);
        on_each_engine(rng, Some(MAX_STATES), |settings, rng| {
            let space = told(case, Space::new(case, settings))?;
            let max_depth = whole.as_ref().ok().and_then(|whole| some_depth(whole, rng));
            let found = told(case, count(&space, max_depth).map_err(Halt::from));
            let wanted = whole.clone().map(|whole| expected(&plain, &whole, max_depth));
            same(&format!("the census to {max_depth:?}"), found, wanted)
        })
    };
    for_all(60, families::any, |_, case, rng| check(case, rng));
    for_all(60, File::regular, |_, case, rng| check(case, rng));
}
