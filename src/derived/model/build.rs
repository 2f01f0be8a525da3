//! Builds a [`Model`] from a puzzle's actions, and proves that the two agree: in no reachable state does a move fail to
//! evaluate, or break a `distinct` constraint.
//!
//! The steps are to group cells into sites ([`Sites`]), rewrite actions as rearrangements of those sites, number the
//! places (a site with a value) and find the tokens that move among them ([`PlaceTable`]), narrow the moves to what is
//! reachable ([`Cooccurrence`]), and last drop the tokens that cannot matter.

use std::ops::Range;

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::FxHashMap;

use super::cooccurrence::Cooccurrence;
use super::place_table::PlaceTable;
use super::sites::Sites;
use super::transfer::{Rearrangements, rearrangements};
use super::{BLOCKED, BuildError, MAX_COST, Model, Move, NoModel, Place, Places};
use crate::actions::{Action, Actions, Codes, Cube, Effect, Goal, Obstacle};
use crate::base::limits::{Limit, Limits, Run};

const MAX_TOKENS: usize = 255;
const MAX_GOALS: usize = 1 << 14;

/// Computes the goal as cubes. Its argument narrows a cube to the reachable codes, and returns false if nothing is
/// left. See [`Actions::goal`].
pub type GoalFinder<'a> = &'a dyn Fn(&dyn Fn(&mut Cube) -> bool) -> Run<Result<Goal, Obstacle>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Tokens that cannot matter to a solution are left out.
    Solving,
    /// Every token is kept, and every move costs 1.
    Counting,
}

/// Translates between one case's states, actions and costs and those of its model.
pub struct ModelBinding {
    place_table: PlaceTable,
    /// For each move of the model, the action that it came from. One action may be split into several moves.
    pub actions: Vec<usize>,
    /// The cost in the puzzle that a cost of 1 in the model stands for.
    pub unit: i64,
    /// For each token of the model, its index among all the tokens of the case.
    kept: Vec<usize>,
    /// For each place of the hub that was kept, the places of the dropped hubs that only mirror it, such as a variable
    /// that stores where the hole is.
    implied: FxHashMap<Place, Vec<Place>>,
}

/// All the tokens of a case and their moves, before any is left out.
struct DraftModel {
    place_table: PlaceTable,
    moves: Vec<Move>,
    actions: Vec<usize>,
    unit: i64,
    starts: Vec<Vec<Place>>,
    cooccurrence: Cooccurrence,
}

impl Model {
    /// Estimates the work of building and surveying a model, in the steps that [`Actions::derive`] counts.
    pub fn steps_for(actions: &Actions) -> u64 {
        let (moves, places) = (actions.actions.len(), actions.bounds.iter().map(Codes::len).sum::<usize>());
        (32 * moves * (places + moves / 4)) as u64
    }

    /// `starts` holds the cells of each start state, and must not be empty.
    pub fn new(
        actions: &Actions,
        starts: &[Vec<u8>],
        goal: GoalFinder,
        purpose: Purpose,
        limits: &Limits,
    ) -> Run<Result<(Self, ModelBinding), NoModel>> {
        let unbuilt = |reason| match reason {
            BuildError::NoModel(no_model) => Ok(Err(no_model)),
            BuildError::Stopped(limit) => Err(limit.into()),
        };
        let draft = match DraftModel::new(actions, starts, purpose, true, limits) {
            Err(BuildError::NoModel(NoModel::MayFail)) => {
                DraftModel::new(actions, starts, purpose, false, limits)
            }
            draft => draft,
        };
        let draft = match draft {
            Ok(draft) => draft,
            Err(reason) => return unbuilt(reason),
        };
        let codes = draft.place_table.sites.codes();
        let goal = goal(&|cube| {
            cube.iter_mut().zip(codes.iter()).for_each(|(own, &possible)| *own = *own & possible);
            draft.within(cube).is_some()
        })?;
        match goal {
            Ok(goal) => draft.finish(&goal, purpose, limits).map(Ok).or_else(unbuilt),
            Err(obstacle) => Ok(Err(NoModel::Goal(obstacle))),
        }
    }
}

impl DraftModel {
    fn new(
        actions: &Actions,
        starts: &[Vec<u8>],
        purpose: Purpose,
        guesses: bool,
        limits: &Limits,
    ) -> Result<Self, BuildError> {
        let sites = Sites::new(actions, starts, limits)?;
        let Rearrangements { moves: cases, assumed_unreachable } =
            rearrangements(actions, &sites, guesses, limits)?;
        let place_table = PlaceTable::new(sites, &cases, starts)?;
        let unit = actions.actions.iter().fold(0, |unit, action| action.cost.gcd(&unit)).max(1);
        let (mut moves, mut origins) = (Vec::new(), Vec::new());
        for case in &cases {
            let Some(next) = place_table.destinations(case) else { continue };
            let cost = match purpose {
                Purpose::Solving => u32::try_from(actions.actions[case.action].cost / unit).ok(),
                Purpose::Counting => Some(1),
            };
            moves.push(Move {
                cost: cost.filter(|cost| (1..=MAX_COST).contains(cost)).ok_or(NoModel::Costs)?,
                next,
            });
            origins.push(case.action);
        }
        let starts = starts.iter().filter_map(|start| place_table.tokens_in(start)).collect_vec();
        let cooccurrence = Cooccurrence::new(&place_table, &moves, &starts, limits)?;
        let mut draft = Self { place_table, moves, actions: origins, unit, starts, cooccurrence };
        draft.tighten();
        // Tightening the moves may have revealed more hubs.
        draft.cooccurrence = Cooccurrence::new(&draft.place_table, &draft.moves, &draft.starts, limits)?;
        draft.tighten();

        // The model is exact up to the first state in one of these sets. So if the model reaches none of them, neither
        // does the puzzle.
        let failures = actions.failures.iter().filter_map(|failure| draft.place_table.sites.allowed(failure));
        draft.require_unreachable(failures.chain(assumed_unreachable), limits)?;
        let stays_distinct = |cells: &Range<usize>| {
            draft
                .actions
                .iter()
                .map(|&action| &actions.actions[action])
                .all(|action| only_rearranges(action, cells) || only_renames(action, cells))
                || draft.place_table.keeps_distinct(cells)
        };
        if actions.distinct.iter().all(stays_distinct) { Ok(draft) } else { Err(NoModel::MayRepeat.into()) }
    }

    /// Blocks each move at the places that cannot occur when it is made, and drops the moves that can never be made.
    fn tighten(&mut self) {
        let all = std::mem::take(&mut self.moves).into_iter().zip(std::mem::take(&mut self.actions));
        for (mut step, action) in all {
            if self.cooccurrence.tighten(&self.place_table, &mut step) {
                self.moves.push(step);
                self.actions.push(action);
            }
        }
    }

    fn within(&self, cube: &Cube) -> Option<Places> {
        self.place_table.within(&self.place_table.sites.allowed(cube)?)
    }

    /// Fails unless every one of `sets` is proved unreachable. A set is given by the values allowed at each site.
    fn require_unreachable(
        &self,
        sets: impl Iterator<Item = Vec<Codes>>,
        limits: &Limits,
    ) -> Result<(), BuildError> {
        for allowed in sets {
            limits.poll()?;
            let within = self.place_table.within(&allowed);
            if within
                .is_some_and(|within| self.cooccurrence.cases(&self.place_table, &within).next().is_some())
            {
                return Err(NoModel::MayFail.into());
            }
        }
        Ok(())
    }

    /// Adds the goal, and drops the tokens that `purpose` does not need.
    fn finish(
        self,
        goal: &Goal,
        purpose: Purpose,
        limits: &Limits,
    ) -> Result<(Model, ModelBinding), BuildError> {
        let failures = goal.failures.iter().filter_map(|failure| self.place_table.sites.allowed(failure));
        self.require_unreachable(failures, limits)?;
        let mut goals = Vec::new();
        for cube in &goal.cubes {
            limits.poll()?;
            let Some(within) = self.within(cube) else { continue };
            goals.extend(self.cooccurrence.cases(&self.place_table, &within));
            if goals.len() > MAX_GOALS {
                return Err(NoModel::TooLarge.into());
            }
        }

        let (hubs, implied) = self.fewest_hubs();
        let others = (0..self.place_table.kinds.len()).filter(|kind| !self.cooccurrence.hubs.contains(kind));
        let mobile = others.filter(|&kind| self.place_table.kinds[kind].is_mobile()).collect_vec();
        let relevant = if purpose == Purpose::Solving {
            self.relevant(&mobile, &goals, limits)?
        } else {
            mobile.clone()
        };
        let is_whole = relevant.len() == mobile.len();

        let (mut tokens, mut kept) = (Vec::new(), Vec::new());
        for &number in hubs.iter().chain(&relevant) {
            let (earlier, kind) = (&self.place_table.kinds[..number], &self.place_table.kinds[number]);
            let first: usize = earlier.iter().map(|kind| kind.count).sum();
            kept.extend(first..first + kind.count);
            tokens.extend(std::iter::repeat_n(
                kind.places.start as Place..kind.places.end as Place,
                kind.count,
            ));
        }
        if tokens.is_empty() || tokens.len() > MAX_TOKENS {
            return Err(NoModel::TooLarge.into());
        }
        let Self { place_table, mut moves, actions, unit, .. } = self;
        let is_used = |place: usize| tokens.iter().any(|places| places.contains(&(place as Place)));
        for place in (0..place_table.places.len()).filter(|&place| !is_used(place)) {
            moves.iter_mut().for_each(|step| step.next[place] = BLOCKED);
        }
        let sites = place_table.places.iter().map(|&(site, _)| site as u16).collect();
        let model = Model { sites, tokens, hubs: hubs.len(), moves, goals, is_whole };
        Ok((model, ModelBinding { place_table, actions, unit, kept, implied }))
    }

    /// The hubs to keep, and the table for [`ModelBinding::implied`]. If one hub's place determines those of the others, and
    /// the others never change site, only that hub is kept.
    fn fewest_hubs(&self) -> (Vec<usize>, FxHashMap<Place, Vec<Place>>) {
        let cooccurrence = &self.cooccurrence;
        let sites_of = |kind: usize| {
            self.place_table.places[self.place_table.kinds[kind].places.clone()].iter().map(|at| at.0)
        };
        let rests = |kind: usize| sites_of(kind).all_equal();
        let tells_all = |&at: &usize| {
            let others_rest = cooccurrence.hubs.iter().all(|&hub| hub == cooccurrence.hubs[at] || rests(hub));
            others_rest && cooccurrence.places_by_position.keys().map(|position| position[at]).all_unique()
        };
        match (0..cooccurrence.hubs.len()).find(tells_all) {
            Some(at) => (
                vec![cooccurrence.hubs[at]],
                cooccurrence
                    .places_by_position
                    .keys()
                    .map(|position| (position[at], position.clone()))
                    .collect(),
            ),
            None => (cooccurrence.hubs.clone(), FxHashMap::default()),
        }
    }

    /// Those of `kinds` whose tokens can block a move or violate a goal. When a goal fixes the sites of some pieces,
    /// another piece is not relevant merely because it must keep off those sites: it cannot be there anyway.
    fn relevant(&self, kinds: &[usize], goals: &[Places], limits: &Limits) -> Result<Vec<usize>, Limit> {
        let site = |place: usize| self.place_table.places[place].0;
        let sites_in = |goal: &Places, kind: usize| {
            self.place_table.kinds[kind]
                .places
                .clone()
                .filter(|&place| goal.contains(place))
                .map(site)
                .dedup()
                .collect_vec()
        };
        let is_placed = |&kind: &usize| {
            goals.iter().all(|goal| sites_in(goal, kind).len() == self.place_table.kinds[kind].count)
        };
        let placed = kinds.iter().copied().filter(is_placed).collect_vec();
        let matters = |kind: &usize| {
            let places = &self.place_table.kinds[*kind].places;
            let spoils = |goal: &Places| {
                let claimed = placed.iter().flat_map(|&other| sites_in(goal, other)).collect_vec();
                places.clone().any(|place| !goal.contains(place) && !claimed.contains(&site(place)))
            };
            placed.contains(kind)
                || self.moves.iter().any(|step| step.next[places.clone()].contains(&BLOCKED))
                || goals.iter().any(spoils)
        };
        kinds.iter().map(|&kind| limits.poll().map(|()| kind)).filter_ok(matters).collect()
    }
}

/// Whether `action` only permutes the codes among `cells`, which keeps them distinct.
fn only_rearranges(action: &Action, cells: &Range<usize>) -> bool {
    /// The old content of a cell: its code if the guard fixes that, and otherwise the cell's number.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Content {
        Code(u8),
        Cell(usize),
    }
    let old = |cell: usize| action.guard[cell].single().map_or(Content::Cell(cell), Content::Code);
    let new = |effect: &Effect| match effect {
        Effect::Set(code) => Some(Content::Code(*code)),
        Effect::Map { source, table } => {
            action.guard[*source].iter().all(|code| table[usize::from(code)] == code).then(|| old(*source))
        }
    };
    let effects = || action.effects.iter().filter(|(cell, _)| cells.contains(cell));
    effects().map(|(_, effect)| new(effect)).sorted().eq(effects().map(|(cell, _)| Some(old(*cell))).sorted())
}

/// Whether `action` maps every one of `cells` through the same one-to-one table, which keeps them distinct.
fn only_renames(action: &Action, cells: &Range<usize>) -> bool {
    let renaming = |cell: usize| match action.effect_on(cell)? {
        Effect::Map { source, table } if *source == cell => {
            Some(action.guard[cell].iter().map(|code| (code, table[usize::from(code)])).collect_vec())
        }
        _ => None,
    };
    let renaming = cells.clone().map(renaming).dedup().exactly_one().ok().flatten();
    renaming.is_some_and(|pairs| pairs.iter().map(|(_, new)| new).all_unique())
}

impl ModelBinding {
    /// The number of tokens in a state of the model.
    pub fn width(&self) -> usize {
        self.kept.len()
    }

    /// The model's state for `cells`. Never `None` for a reachable state.
    pub fn state(&self, cells: &[u8]) -> Option<Vec<Place>> {
        let all = self.place_table.tokens_in(cells)?;
        Some(self.kept.iter().map(|&token| all[token]).collect())
    }

    /// Turns `cells`, which must hold some reachable state, into the cells of `state`. Requires [`Model::is_whole`].
    pub fn write(&self, state: &[Place], cells: &mut [u8]) {
        let implied = self.implied.get(&state[0]).into_iter().flatten();
        state.iter().chain(implied).for_each(|&place| self.place_table.write(place, cells));
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::actions::cells_of;
    use crate::lang::instance::with_instance;

    /// Builds the model of a stack of pancakes, under limits that bind only the building.
    fn build(pancakes: usize, limits: &Limits) -> Run<Result<(), NoModel>> {
        let file = format!(
            "state.a = {{ type = '[{pancakes}] distinct 0..<{pancakes}', start = '0..<{pancakes}' }}\n\
             move = [{{ name = 'flip', for = 'i in 2..{pancakes}', do = 'a[..<i] = reverse(a[..<i])' }}]"
        );
        with_instance(&file, |instance| {
            let actions = Actions::derive(instance, 1 << 27).unwrap().unwrap();
            let starts = [cells_of(instance, &instance.starts)];
            let model =
                Model::new(&actions, &starts, &|_| Ok(Ok(Goal::default())), Purpose::Counting, limits)?;
            Ok(model.map(drop))
        })
    }

    #[test]
    fn the_building_of_a_model_heeds_the_clock() {
        assert_eq!(build(8, &Limits::default()).unwrap(), Ok(()));
        let no_time = Limits::new(None, None, Some(Duration::ZERO));
        assert!(build(8, &no_time).is_err_and(|halt| halt.is(Limit::Time)));
    }

    #[test]
    fn too_many_places_make_no_model() {
        assert_eq!(build(100, &Limits::default()).unwrap(), Err(NoModel::TooLarge));
    }
}
