//! A puzzle with its settings and shared tables, and how a question about one of its cases is set up.

use std::sync::Arc;

use super::{Options, Puzzle};
use crate::analyze::examples::{self, CheckReport};
use crate::analyze::generate::{self, Generated, Request};
use crate::analyze::side_limits::SideLimits;
use crate::analyze::transcript;
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::{During, Halt, Limit, Limits, Run, Task, wait_for};
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::input::{Given, Reader};
use crate::lang::instance::{Walk, abridge};
use crate::lang::typing::rules::Rules;
use crate::lang::typing::{self, Extras};
use crate::render::text;
use crate::search::external::{ExternalContext, Instruction, garbled};
use crate::solve::hints::log_symmetry;
use crate::solve::{self, Solver, search_at};

/// How the keys and the built-in function that take a regular expression begin.
const PATTERN_WORDS: [&str; 2] = ["ignore", "match"];

/// A puzzle, the options for its searches, and the machine code and tables that its cases share.
///
/// Each question has the options' limits on states and time to itself. The limit on memory is for the whole session. Several
/// threads may ask one session questions at once, and different sessions have nothing in common.
pub struct Session {
    pub(crate) rules: Arc<Rules>,
    pub(crate) settings: Settings,
    /// Moves to make before any question, whose end is then the start.
    pub(crate) after: Option<String>,
}

/// What a question needs of its case.
#[derive(Clone, Copy, Default)]
pub struct Role {
    /// Whether it counts or lists states. It then gives one for each form of a `[symmetry]`, whatever the goal.
    pub counts_forms: bool,
    /// Whether other cases run beside this one, and so have the other cores.
    pub shares_cores: bool,
}

impl Role {
    pub const COUNTING: Self = Self { counts_forms: true, shares_cores: false };
}

impl Session {
    /// A session that has compiled and derived nothing yet.
    pub fn new(puzzle: &Puzzle, options: &Options) -> Self {
        Self { rules: puzzle.0.clone(), settings: options.settings(), after: None }
    }

    /// Reads a puzzle file within the limits.
    ///
    /// The type checker bounds its own work, except for compiling regular expressions, which cannot poll and can take
    /// minutes. So rules that may have any are checked on a thread, which is waited for until a limit is reached.
    pub(crate) fn load(file: Source, extras: &Extras, settings: Settings) -> Run<Self> {
        let conditions = [extras.goal, extras.claim, extras.filter, extras.solution_filter];
        let has_pattern = |text: &str| PATTERN_WORDS.iter().any(|word| text.contains(word));
        let rules = if has_pattern(&file.text)
            || extras.included.iter().any(|it| has_pattern(&it.source.text))
            || conditions.into_iter().flatten().any(has_pattern)
        {
            let [goal, claim, filter, solution_filter] =
                conditions.map(|condition| condition.map(str::to_owned));
            let included = extras.included.to_vec();
            let check = move || {
                Ok(typing::load(
                    file,
                    &Extras {
                        goal: goal.as_deref(),
                        claim: claim.as_deref(),
                        filter: filter.as_deref(),
                        solution_filter: solution_filter.as_deref(),
                        included: &included,
                    },
                ))
            };
            // The system refuses a thread only for want of memory.
            let checked =
                wait_for(check, || settings.limits.poll()).and_then(|started| started.or(Err(Limit::Memory)));
            checked.map_err(Halt::from).during(Task::Compiling)??
        } else {
            typing::load(file, extras)?
        };
        // Machine code is shared only among the cases of one puzzle.
        Ok(Self {
            rules: rules.into(),
            settings: Settings { families: Arc::default(), games: Arc::default(), ..settings },
            after: None,
        })
    }

    /// This session under other limits. The two share their machine code and tables.
    pub(crate) fn with_limits(&self, limits: Limits) -> Self {
        Self {
            rules: self.rules.clone(),
            settings: self.settings.with_limits(limits),
            after: self.after.clone(),
        }
    }

    /// A session for the same file with other conditions. It shares only this session's limits.
    pub(crate) fn with_conditions(&self, conditions: Extras) -> Run<Self> {
        let Settings { table_cache, proofs, .. } = Settings::default();
        let settings =
            Settings { table_cache, proofs, ..self.settings.with_limits(self.limits().narrowed(None, None)) };
        Self::load(
            self.rules.sources[0].clone(),
            &Extras { included: &self.rules.included, ..conditions },
            settings,
        )
    }

    /// A case of this session with the inputs of a case of the same file. See [`Self::with_conditions`].
    pub(crate) fn adopt(&self, case: &Case) -> Case {
        let mut adopted = Case::new(self.rules.clone(), case.number);
        (adopted.inputs, adopted.domains) = (case.inputs.clone(), case.domains.clone());
        adopted.defaulted.clone_from(&case.defaulted);
        adopted
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.settings.limits
    }

    pub(crate) fn read<'a>(&'a self, given: &'a Given) -> Reader<'a> {
        Reader::new(&self.rules, given, self.limits())
    }

    /// Asks a question of one case, under the session's own limits.
    pub(crate) fn ask<T>(&self, case: &Case, role: Role, question: impl FnOnce(&Solver) -> Run<T>) -> Run<T> {
        self.ask_under(&self.settings, case, role, question)
    }

    /// Asks a question of one case under other limits, with a clock that starts now.
    pub(crate) fn ask_with_side_limits<T>(
        &self,
        limits: SideLimits,
        case: &Case,
        question: impl FnOnce(&Solver) -> Run<T>,
    ) -> Run<T> {
        self.ask_under(&limits.settings(&self.settings), case, Role::default(), question)
    }

    fn ask_under<T>(
        &self,
        settings: &Settings,
        case: &Case,
        role: Role,
        question: impl FnOnce(&Solver) -> Run<T>,
    ) -> Run<T> {
        let mut space = self.space(case, settings)?;
        space.use_symmetry(role.counts_forms || space.is_symmetric());
        space.shares_cores = role.shares_cores;
        space.log_actions().and_then(|()| log_symmetry(&space))?;
        question(&Solver::new(&space))
    }

    /// The states of a case, as it is after the moves of [`Self::after`].
    fn space<'a>(&self, case: &'a Case, settings: &'a Settings) -> Run<Space<'a>> {
        let space = Space::new(case, settings)?;
        let Some(moves) = &self.after else { return Ok(space) };
        let (readings, is_exact) = transcript::read_with_exactness(&space, moves, 0)?;
        let walks = readings.map_err(|illegal| {
            Diagnostic::new("the moves of `--after` cannot be made").note(illegal.problem)
        })?;
        let mut resumed = space.begun_at(walks.iter().flat_map(Walk::end).copied().collect())?;
        resumed.instance.notes = space.notes.clone();
        resumed.instance.has_turn_passed = space.passes_turn(&walks[0]);
        // Another letter case may be another move to whoever wrote the list, as on a twisty puzzle.
        if !is_exact {
            let read = abridge(walks[0].names().collect());
            resumed.instance.notes.push(format!("the moves of `--after` are read as: {read}"));
        }
        Ok(resumed)
    }

    /// The file's `total`, if it has one, for a run whose solved cases have these scores.
    pub(crate) fn total(&self, scores: &[i64]) -> Run<Option<String>> {
        solve::total(&self.rules, scores, self.limits()).during(Task::Output)
    }

    pub(crate) fn examine(&self) -> CheckReport {
        examples::check(&self.rules, &self.settings, text::plain_output)
    }

    pub(crate) fn find_levels(&self, request: &Request) -> Generated {
        generate::generate(request, &self.settings)
    }

    /// Takes part in each search that process 0 orders, and gives the exit status with which that process ends.
    pub(crate) fn follow(&self, external: &ExternalContext, given: &Given) -> Run<u8> {
        let (mut cases, mut case) = (self.read(given), None::<Case>);
        loop {
            let request = match external.await_instruction(self.limits())? {
                Instruction::Search(request) => request,
                Instruction::End(status) => {
                    external.close();
                    return Ok(status);
                }
            };
            let case = loop {
                match &case {
                    Some(case) if case.number == request.case => break case,
                    _ => case = Some(cases.next().ok_or_else(|| garbled(0))??),
                }
            };
            let mut space = self.space(case, &self.settings)?;
            space.use_symmetry(request.is_symmetric);
            // What all processes have found together is for process 0 to tell.
            if let Err(unfinished) = search_at(external, &space, request, &|| Ok(false))
                && external.is_out_of_step()
            {
                return Err(unfinished.halt);
            }
        }
    }
}
