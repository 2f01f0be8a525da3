//! The portfolio for a game without chance. A positional game has a solver of its own. Any other is valued by whichever
//! ends first: the tabulation of all its positions, or alpha-beta search.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::valuer::cycle_error;
use crate::actions::cells_of;
use crate::base::limits::{Halt, Limit, Run, ValueBounds};
use crate::base::tuning::{ALPHA_BETA_SHARE, MANY_POSITIONS};
use crate::derived::PlacementSolver;
use crate::engine::Space;
use crate::lang::instance::Step;
use crate::search::game::{
    AlphaBeta, GameScore, Scoring, Tabulated, Tabulation, Verdicts, WIN, Window, retrograde,
};
use crate::search::positions::PositionGraph;
use crate::search::{Budget, Portfolio, Search, Status, System, Work, work_of};

pub struct GameSolver<'a> {
    space: &'a Space<'a>,
    pub scoring: Scoring,
    placement: Option<Arc<PlacementSolver>>,
    whole: FullAnalysis<'a>,
    alpha_beta: AlphaBeta<'a, Space<'a>>,
    /// The last position whose whole score was asked for, and that score.
    last: Option<(Vec<u64>, GameScore)>,
}

/// How far the valuing of all positions has got.
enum FullAnalysis<'a> {
    Tabulating(Tabulation<'a, Space<'a>>),
    /// The game has a cycle, so its graph is being built for retrograde analysis.
    Exploring(PositionGraph),
    Analysed(PositionGraph, Vec<GameScore>),
    /// There are too many positions for this limit.
    Stopped(Halt),
}

/// The valuing of all positions, as a search for the score of one.
struct FullAnalysisQuery<'q, 'a> {
    space: &'a Space<'a>,
    scoring: Scoring,
    whole: &'q mut FullAnalysis<'a>,
    root: &'q [u64],
    /// The positions that earlier queries have expanded.
    before: u64,
}

/// A search that gets a part of each budget.
struct BudgetShare<'s> {
    search: &'s mut dyn Search<GameScore>,
    divisor: &'s dyn Fn(Budget) -> Work,
    has_answered: bool,
}

impl Search<GameScore> for BudgetShare<'_> {
    fn step(&mut self, budget: Budget) -> Run<Status<GameScore>> {
        let work = if budget.work == Work::MAX { Work::MAX } else { budget.work / (self.divisor)(budget) };
        let status = self.search.step(Budget { work, ..budget })?;
        self.has_answered = matches!(status, Status::Done(_));
        Ok(status)
    }
}

fn tabulation<'a>(space: &'a Space<'a>, scoring: Scoring) -> Run<Tabulation<'a, Space<'a>>> {
    Tabulation::new(space, scoring, u64::BITS - space.layout.used_bits[0].leading_zeros())
}

impl FullAnalysisQuery<'_, '_> {
    fn advance(&mut self, states: u64) -> Run<Status<GameScore>> {
        let space = self.space;
        loop {
            *self.whole = match self.whole {
                FullAnalysis::Tabulating(table) => {
                    match table.run(self.root, self.before.saturating_add(states), space.threads())? {
                        Tabulated::Score(score) => return Ok(Status::Done(score)),
                        Tabulated::Paused => return Ok(Status::Running { depth: 0 }),
                        Tabulated::Cycle(line) if self.scoring == Scoring::Points => {
                            // One thread from a fresh start always meets the same cycle.
                            let first = tabulation(space, self.scoring)?.run(self.root, u64::MAX, 1)?;
                            return Err(cycle_error(
                                space,
                                &if let Tabulated::Cycle(first) = first { first } else { line },
                            ));
                        }
                        Tabulated::Cycle(_) => {
                            space.log(|| "search: retrograde analysis, as the game has a cycle".into());
                            FullAnalysis::Exploring(PositionGraph::new(
                                &space.key_of(space.start(0))?,
                                space.limits(),
                            )?)
                        }
                    }
                }
                FullAnalysis::Exploring(graph) => {
                    if !graph.explore(space, states)? {
                        return Ok(Status::Running { depth: 0 });
                    }
                    let scores = retrograde(graph, space.limits())?;
                    FullAnalysis::Analysed(
                        std::mem::replace(graph, PositionGraph::new(self.root, space.limits())?),
                        scores,
                    )
                }
                FullAnalysis::Analysed(graph, scores) => {
                    let number = graph.number_of(self.root).ok_or_else(|| space.inconsistent())?;
                    return Ok(Status::Done(scores[number as usize]));
                }
                FullAnalysis::Stopped(_) => return Ok(Status::GaveUp),
            };
        }
    }
}

impl Search<GameScore> for FullAnalysisQuery<'_, '_> {
    fn step(&mut self, budget: Budget) -> Run<Status<GameScore>> {
        match self.advance(budget.states()) {
            Err(halt) if halt.is(Limit::Memory) || halt.is(Limit::States) => {
                *self.whole = FullAnalysis::Stopped(halt);
                self.space.limits().gauge.release_freed();
                Ok(Status::GaveUp)
            }
            status => status,
        }
    }
}

impl<'a> FullAnalysis<'a> {
    fn query<'q>(
        &'q mut self,
        space: &'a Space<'a>,
        scoring: Scoring,
        root: &'q [u64],
    ) -> FullAnalysisQuery<'q, 'a> {
        let before = if let Self::Tabulating(table) = self { table.expanded() } else { 0 };
        FullAnalysisQuery { space, scoring, whole: self, root, before }
    }

    /// The limit that has stopped it.
    fn stop(&self) -> Halt {
        if let Self::Stopped(halt) = self { halt.clone() } else { Limit::Memory.into() }
    }
}

impl<'a> GameSolver<'a> {
    pub fn new(space: &'a Space<'a>, scoring: Scoring) -> Run<Self> {
        let placement = space.placement()?;
        space.log(|| match placement {
            Some(_) => "search: alpha-beta on bitboards, as the players mark cells to make a line".into(),
            None => "search: every position in turn with alpha-beta".into(),
        });
        let alpha_beta = AlphaBeta::new(space, scoring, space.case.rules.guide.is_some());
        Ok(Self {
            space,
            scoring,
            placement,
            whole: FullAnalysis::Tabulating(tabulation(space, scoring)?),
            alpha_beta,
            last: None,
        })
    }

    /// The score of a position that can be reached, or the nearer end of the window if it lies outside that.
    pub fn score(&mut self, state: &[u64], window: Window) -> Run<GameScore> {
        if let Some((_, score)) = self.last.as_ref().filter(|(known, _)| known == state) {
            return Ok(window.clamp(*score));
        }
        let mut proved = Window::ALL;
        let score = self.search(state, window, &mut proved);
        if let (&Ok(score), Window::ALL) = (&score, window) {
            self.last = Some((state.to_vec(), score));
        }
        score.map_err(
            |halt| if state == self.space.start(0) { halt.knowing(self.bounds(proved)) } else { halt },
        )
    }

    /// Whether a move scores at least `best` for its mover. That takes less search than its score would.
    pub fn reaches(&mut self, step: &Step, best: GameScore) -> Run<bool> {
        let bar = self.scoring.bar_after(step.label(), best - 1);
        Ok((self.score(&step.state, Window { low: bar, high: bar + 1 })? > bar) == step.label().again())
    }

    fn bounds(&self, Window { low, high }: Window) -> ValueBounds {
        match self.scoring {
            Scoring::Points => ValueBounds::Margin {
                low: Some(low).filter(|&low| low > -WIN),
                high: Some(high).filter(|&high| high < WIN),
            },
            Scoring::Verdict => {
                let fewest_moves = |best: GameScore| (best > 0).then(|| (WIN - best).max(1) as u32);
                ValueBounds::Verdict { to_win: fewest_moves(high), to_lose: fewest_moves(-low) }
            }
        }
    }

    fn search(&mut self, state: &[u64], window: Window, proved: &mut Window) -> Run<GameScore> {
        let space = self.space;
        if let Some(placement) = &self.placement
            && let Some(score) =
                placement.score(&cells_of(space, state), window, proved, space.resources())?
        {
            return Ok(score);
        }
        // The search that has answered the last long question will most likely answer this one.
        let (root, favourite) = (space.key_of(state)?, &space.settings.games.favours_alpha_beta);
        let was_favoured = favourite.load(Relaxed);
        let is_favoured = |budget: Budget| was_favoured || budget.states() > MANY_POSITIONS;
        let (mut table, mut tree) =
            (self.whole.query(space, self.scoring, &root), self.alpha_beta.query(&root, window));
        let mut first = BudgetShare {
            search: &mut table,
            divisor: &|budget| if is_favoured(budget) { ALPHA_BETA_SHARE / 4 } else { 1 },
            has_answered: false,
        };
        let mut second = BudgetShare {
            search: &mut tree,
            divisor: &|budget| if is_favoured(budget) { 1 } else { ALPHA_BETA_SHARE },
            has_answered: false,
        };
        let status = Portfolio::new(work_of(space.resources().thresholds.prove_after))
            .run(vec![&mut first, &mut second], Work::MAX);
        if second.has_answered && state == space.start(0) {
            favourite.store(true, Relaxed);
        }
        *proved = tree.proved;
        status?.answer().map(|score| window.clamp(score)).ok_or_else(|| self.whole.stop())
    }

    /// Values every position that can be reached. Gives how many there are, and how many have each sign of score.
    pub fn value_all(&mut self) -> Run<(u64, Verdicts)> {
        let root = self.space.key_of(self.space.start(0))?;
        self.whole.query(self.space, self.scoring, &root).advance(u64::MAX)?;
        self.placement = None;
        match &self.whole {
            FullAnalysis::Tabulating(table) => Ok((table.positions(), table.verdicts())),
            FullAnalysis::Analysed(graph, scores) => {
                Ok((graph.len() as u64, scores.iter().copied().collect()))
            }
            FullAnalysis::Exploring(_) | FullAnalysis::Stopped(_) => Err(self.whole.stop()),
        }
    }
}
