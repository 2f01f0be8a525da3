//! Recognises a positional game (Hales and Jewett, 1963) in the actions of a game's rules: two players take turns to
//! mark an empty cell, and the first to fill a line wins. A cell may have to wait until another is marked, as under
//! gravity.
//!
//! The lines are the terms of the ending's condition, in disjunctive normal form.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::partial::{Branch, Evaluator, Partial};
use super::{Action, Actions, Codes, Effect};
use crate::base::label::Label;
use crate::base::limits::{Run, with_stack};
use crate::ir::Omit;
use crate::ir::{Binary, Id, Instruction, Op};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Contest, Verdict};

/// The most cells. The rest of a word of 64 bits is left for a table to keep a score in.
pub const MAX_PLACES: usize = 56;
/// The most terms of a normal form.
const MAX_TERMS: usize = 4096;

/// Cells are numbered as in the state, and a set of them is a bit mask.
#[derive(Debug)]
pub struct Placement {
    pub places: usize,
    /// The code of each player's mark. A cell with the third code is empty.
    pub marks: [u8; 2],
    /// For each cell, the one that must be marked before it, or 0.
    pub supports: Vec<u64>,
    pub lines: Vec<u64>,
}

/// The states in which each of these cells has one of its codes.
type Term = BTreeMap<usize, Codes>;

impl Placement {
    /// The positional game that the rules are, if they are one and about so many steps show it.
    pub fn derive(instance: &Instance, steps: usize) -> Run<Option<Self>> {
        let Some(valued) = &instance.case.rules.valued else { return Ok(None) };
        let places =
            instance.layout.fields.iter().map(super::cells::cells_in).sum::<usize>().saturating_sub(1);
        let can_lose = valued.endings.iter().any(|(_, verdict)| *verdict == Verdict::Lost);
        if valued.contest != Contest::Verdict
            || valued.turn.is_none()
            || !can_lose
            || !(1..=MAX_PLACES).contains(&places)
        {
            return Ok(None);
        }
        let Ok(actions) = Actions::derive_with(instance, steps, Omit::Endings, usize::MAX)? else {
            return Ok(None);
        };
        Ok(Self::from_moves(&actions, places).and_then(|mut game| {
            let verdicts = valued.endings.iter().map(|(_, verdict)| *verdict).collect_vec();
            let [lines, others] =
                [0, 1].map(|player| game.lines_against(player, &actions, &verdicts, valued.stuck, steps));
            game.lines = lines.filter(|lines| Some(lines) == others.as_ref())?.into_iter().collect();
            game.lines.iter().map(|line| line.count_ones()).all_equal_value().ok().map(|_| game)
        }))
    }

    /// The game without its lines. The last cell of the state says who is to move.
    fn from_moves(actions: &Actions, places: usize) -> Option<Self> {
        let first =
            actions.actions.first().filter(|_| actions.failures.is_empty() && actions.distinct.is_empty())?;
        let empty = first.guard[first.effects.first()?.0].single()?;
        // For each player and cell: the mark, the cells that must be marked, and those that must be empty.
        let mut moves = BTreeMap::new();
        for (action, player) in actions
            .actions
            .iter()
            .flat_map(|action| action.guard[places].iter().map(move |player| (action, player)))
        {
            let (cell, mark) = mark_of(action, places, player)?;
            let needs = |is_empty: bool| {
                let is_needed = |other: &usize| {
                    action.guard[*other] != actions.bounds[*other]
                        && action.guard[*other].contains(empty) == is_empty
                };
                (0..places).filter(is_needed).map(|other| 1_u64 << other).sum::<u64>()
            };
            let is_plain = |(codes, all): (&Codes, &Codes)| {
                all.len() == 3 && [*all, Codes::only(empty), *all - Codes::only(empty)].contains(codes)
            };
            let is_new = moves.insert((player, cell), (mark, needs(false), needs(true))).is_none();
            (is_new && action.guard.iter().zip(actions.bounds.iter()).take(places).all(is_plain))
                .then_some(())?;
        }
        let marks = [moves.get(&(0, 0))?.0, moves.get(&(1, 0))?.0];
        let below: Vec<_> =
            (0..places).map(|cell| moves.get(&(0, cell)).map(|found| found.1)).collect::<Option<_>>()?;
        // Each cell must wait for just one other, and for whatever that one waits for.
        let support = |cell: usize| {
            (0..places).find(|&under| below[under] | 1 << under == below[cell] && below[under] != below[cell])
        };
        let supports: Vec<_> = (0..places)
            .map(|cell| if below[cell] == 0 { Some(0) } else { support(cell).map(|under| 1 << under) })
            .collect::<Option<_>>()?;
        let is_regular = |(&(player, cell), &(mark, marked, vacant)): (&(u8, usize), &(u8, u64, u64))| {
            // A cell that waits for this one is empty whenever this one is.
            let above = (0..places)
                .filter(|&other| below[other] >> cell & 1 == 1)
                .map(|other| 1_u64 << other)
                .sum::<u64>();
            mark == marks[usize::from(player)] && marked == below[cell] && vacant & !above == 1 << cell
        };
        let is_game = moves.len() == 2 * places
            && moves.iter().all(is_regular)
            && [empty, marks[0], marks[1]].iter().all_unique();
        is_game.then_some(Self { places, marks, supports, lines: Vec::new() })
    }

    /// The lines by which the opponent of `player` has won, if the endings say no more than that, and that a full board
    /// with no line is drawn.
    fn lines_against(
        &self,
        player: u8,
        actions: &Actions,
        verdicts: &[Verdict],
        stuck: Verdict,
        steps: usize,
    ) -> Option<BTreeSet<u64>> {
        let mut cube = actions.bounds.clone();
        cube.0[self.places] = Codes::only(player);
        let branch = Branch { splits: vec![0; cube.len()], cube };
        let mut expander = Expander { evaluator: Evaluator::new(&actions.rules, false), actions, steps };
        let (mut lines, mut own_lines, mut when_full) = (BTreeSet::new(), BTreeSet::new(), None);
        for (instructions, &verdict) in actions.rules.endings.iter().zip(verdicts) {
            let [Instruction::Emit(answer, _)] = &instructions[..] else { return None };
            for term in expander.terms(answer[0], &branch)? {
                let cells = term.keys().map(|cell| 1_u64 << cell).sum::<u64>();
                let has_only = |codes: Codes| !term.is_empty() && term.values().all(|&own| own == codes);
                let [mine, theirs] =
                    [player, 1 - player].map(|player| Codes::only(self.marks[usize::from(player)]));
                match verdict {
                    Verdict::Lost if has_only(theirs) => _ = lines.insert(cells),
                    // The game ends before a player can be to move with a line of their own.
                    _ if has_only(mine) => _ = own_lines.insert(cells),
                    Verdict::Drawn if term.len() == self.places && has_only(mine | theirs) => {
                        when_full = Some(verdict)
                    }
                    _ => return None,
                }
            }
        }
        (when_full.unwrap_or(stuck) == Verdict::Drawn && own_lines.is_subset(&lines)).then_some(lines)
    }
}

/// The cell that an action marks for a player and the code that it writes, if it does only that and passes the turn.
fn mark_of(action: &Action, turn: usize, player: u8) -> Option<(usize, u8)> {
    let code = |effect: &Effect| match effect {
        Effect::Set(code) => Some(*code),
        Effect::Map { source, table } => (*source == turn).then(|| table[usize::from(player)]),
    };
    let [(cell, mark), (last, next)] = &action.effects[..] else { return None };
    (*last == turn && code(next)? == 1 - player && !Label(action.cost).again())
        .then_some((*cell, code(mark)?))
}

/// Puts conditions into disjunctive normal form.
struct Expander<'a> {
    evaluator: Evaluator<'a>,
    actions: &'a Actions,
    steps: usize,
}

impl Expander<'_> {
    /// The terms in which a node is true, within a branch. `None` if they are too many.
    fn terms(&mut self, id: Id, branch: &Branch) -> Option<Vec<Term>> {
        self.evaluator.enter(branch);
        let graph = &self.actions.rules.graph;
        let terms = match (self.evaluator.value(id), graph.op(id)) {
            _ if self.evaluator.steps > self.steps => return None,
            (Partial::Constant(truth), _) => Vec::from_iter((truth != 0).then(Term::new)),
            (Partial::Table(table, _), _) => {
                let codes =
                    branch.cube[table.cell].iter().filter(|&code| table.entries[usize::from(code)] != 0);
                vec![Term::from([(table.cell, codes.collect())])]
            }
            (_, &Op::Binary(op @ (Binary::And | Binary::Or), a, b))
                if graph.is_bool(a) && graph.is_bool(b) =>
            {
                let (left, right) = with_stack(|| self.terms(a, branch).zip(self.terms(b, branch)))?;
                match op {
                    Binary::Or => [left, right].concat(),
                    _ if left.len() * right.len() > MAX_TERMS => return None,
                    _ => left
                        .iter()
                        .cartesian_product(&right)
                        .filter_map(|(left, right)| both(left, right))
                        .collect(),
                }
            }
            (mixed, _) => {
                let (cell, mut terms) = (mixed.pivot()?.table.cell, Vec::new());
                for code in branch.cube[cell].iter() {
                    let (mut part, fixed) = (branch.clone(), Term::from([(cell, Codes::only(code))]));
                    part.cube.0[cell] = Codes::only(code);
                    terms.extend(
                        with_stack(|| self.terms(id, &part))?.iter().filter_map(|term| both(term, &fixed)),
                    );
                }
                terms
            }
        };
        (terms.len() <= MAX_TERMS).then_some(terms)
    }
}

/// The states that are in two terms, if there are any.
fn both(left: &Term, right: &Term) -> Option<Term> {
    let mut term = left.clone();
    for (&cell, &codes) in right {
        term.entry(cell).and_modify(|own| *own = *own & codes).or_insert(codes);
    }
    term.values().all(|codes| !codes.is_empty()).then_some(term)
}
