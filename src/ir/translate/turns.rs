//! `while`. Its turns are written out for as long as they are certain, and the rest become a loop.
//!
//! What the loop changes is handed from turn to turn as unknowns, which need intervals and greatest lengths. Those are
//! found by translating a turn, widening them to hold what it leaves, and trying again (Cousot and Cousot, 1977). The
//! widening stops at a guess, and a state whose loop passes that is left to the evaluator.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Stop, Sym, Translator, Try};
use crate::ir::{Carried, Id, Instruction, Interval};
use crate::lang::typing::rules::{Expr, Root, Statement};

/// The most turns that are written out.
const MAX_UNROLLED: usize = 256;
/// So many tries take in just what was seen, before the rest leap ahead.
const CAREFUL_TRIES: usize = 1;
/// A counter is guessed to stay below this, so that adding a few of them cannot overflow.
pub const FAR: i64 = 1 << 60;
/// An array that keeps growing is guessed to stay this much longer than the longest in the state.
const SPARE_ITEMS: usize = 16;

/// What a value that is handed on keeps within.
#[derive(Clone, PartialEq)]
enum Extent {
    Int(Interval),
    /// It has as many items as it may.
    Array {
        len: Interval,
        items: Vec<Extent>,
    },
}

impl Extent {
    /// An extent for the values of both. With a `room` for arrays, it leaps to a guess, and may not hold all of `seen`.
    fn widened(self, seen: Self, room: Option<usize>) -> Self {
        match (self, seen) {
            (Self::Int(old), Self::Int(new)) => {
                Self::Int(if room.is_some() { leap(old, new) } else { old.hull(new) })
            }
            (Self::Array { len, items }, Self::Array { len: new_len, items: new_items }) => {
                let (low, grows) = (len.low.min(new_len.low), new_items.len() > items.len());
                let most = room.map(|room| room.max(items.len()));
                let pairs = items.into_iter().zip_longest(new_items);
                let mut items =
                    pairs.map(|pair| pair.reduce(|old, new| old.widened(new, room))).collect_vec();
                if let Some(most) = most.filter(|_| grows) {
                    items.resize(most, items[items.len() - 1].clone());
                }
                let low = if room.is_some() && low < len.low { 0 } else { low };
                Self::Array { len: Interval::new(low, items.len() as i64), items }
            }
            _ => unreachable!("a variable has one type"),
        }
    }
}

/// An interval whose ends have moved far out, where they did not hold `new`.
fn leap(old: Interval, new: Interval) -> Interval {
    let low = match new.low {
        low if low >= old.low => old.low,
        0.. => 0,
        low if low >= -2 * FAR => old.low.min(-FAR),
        _ => i64::MIN,
    };
    let high = match new.high {
        high if high <= old.high => old.high,
        ..=1 => 1,
        high if high <= 2 * FAR => old.high.max(FAR),
        _ => i64::MAX,
    };
    Interval::new(low, high)
}

/// Adds what statements store in, and the locals that they declare.
fn survey(statements: &[Statement], stored: &mut BTreeSet<Root>, declared: &mut BTreeSet<usize>) {
    for statement in statements {
        match statement {
            Statement::Let(pattern, _) => pattern.add_slots(declared),
            Statement::Assign(stores) => stored.extend(stores.iter().map(|(place, _)| place.root)),
            Statement::Update(place, ..) => _ = stored.insert(place.root),
            Statement::If(_, then, otherwise) => {
                [then, otherwise].iter().for_each(|body| survey(body, stored, declared))
            }
            Statement::For(_, _, body) | Statement::While(_, body) => survey(body, stored, declared),
            Statement::Require(..) | Statement::Break | Statement::Continue => {}
        }
    }
}

impl Translator<'_> {
    pub fn repeat_while(&mut self, condition: &Expr, body: &[Statement]) -> Try<()> {
        let outer = std::mem::replace(&mut self.looping, Id::TRUE);
        let result = self.unroll_turns(condition, body);
        self.looping = outer;
        result
    }

    /// For reasoning there is no loop, so turns that are uncertain are written out too.
    fn unroll_turns(&mut self, condition: &Expr, body: &[Statement]) -> Try<()> {
        for _ in 0..MAX_UNROLLED {
            self.spend(1)?;
            let before = self.steps.len();
            let goes_on = self.goes_on(condition)?;
            if goes_on == Id::FALSE {
                return Ok(());
            }
            if goes_on != Id::TRUE && !self.is_for_reasoning {
                // The loop will test the condition itself.
                self.steps.truncate(before);
                break;
            }
            self.looping = goes_on;
            self.guarded(goes_on, |translator| translator.statements(body))?;
        }
        let rest = |translator: &mut Self| match translator.is_for_reasoning {
            true => Err(translator.gap(condition.span)),
            false => translator.make_loop(condition, body),
        };
        self.guarded(self.looping, rest).map(drop)
    }

    /// Whether there is another turn.
    fn goes_on(&mut self, condition: &Expr) -> Try<Id> {
        let looping = self.settled(self.looping);
        let holds = self.guarded(looping, |translator| translator.int(condition))?.unwrap_or(Id::FALSE);
        let goes_on = self.graph.and(looping, holds);
        Ok(self.settled(goes_on))
    }

    fn make_loop(&mut self, condition: &Expr, body: &[Statement]) -> Try<()> {
        let (mut stored, mut declared) = Default::default();
        survey(body, &mut stored, &mut declared);
        stored.retain(|root| !matches!(root, Root::Local(slot) if declared.contains(slot)));
        let firsts = stored.iter().map(|&root| self.root(root).clone()).collect_vec();
        let mut extents: Vec<_> = firsts.iter().map(|first| self.extent(first, &[])).try_collect()?;
        let longest = self.longest_side().unwrap_or(0) as usize;
        let (room, required, gaps) = (longest + SPARE_ITEMS, self.required, self.gaps.len());
        for tries in 0.. {
            self.required = required;
            self.gaps.truncate(gaps);
            let starts = extents.iter().map(|extent| self.unknown_within(extent)).collect_vec();
            stored.iter().zip(&starts).for_each(|(&root, start)| *self.root(root) = start.clone());
            let before = self.steps.len();
            let again = self.turn(condition, body);
            let mut body = self.steps.split_off(before);
            if let Err(stop @ (Stop::TooManyMoves | Stop::TooLarge | Stop::Halt(_))) = again {
                return Err(stop);
            }
            // A turn that never ends well is the only one.
            let (again, outcome) = (*again.as_ref().unwrap_or(&Id::FALSE), again.map(drop));
            let nexts = match again {
                Id::FALSE => starts.clone(),
                _ => stored.iter().map(|&root| self.root(root).clone()).collect(),
            };
            let (facts, room) = (self.graph.facts(&[again]), (tries >= CAREFUL_TRIES).then_some(room));
            let wider = extents
                .iter()
                .zip(&nexts)
                .map(|(old, next)| Ok(old.clone().widened(self.extent(next, &facts)?, room)));
            let wider: Vec<_> = wider.try_collect()?;
            if wider != extents {
                extents = wider;
                continue;
            }
            let (mut carried, mut fits) = (Vec::new(), Id::TRUE);
            for (start, first, next) in itertools::izip!(&starts, &firsts, &nexts) {
                let stays =
                    self.hand_on(start, [Some(first.clone()), Some(next.clone())], again, &mut carried)?;
                fits = self.graph.and(fits, stays);
            }
            let outgrows = self.graph.select(fits, Id::FALSE, again);
            body.extend((outgrows != Id::FALSE).then_some(Instruction::GiveUp(outgrows)));
            self.steps.push(Instruction::While { carried, body, again });
            return outcome;
        }
        unreachable!("widening comes to an end")
    }

    /// Tests the condition and runs the body. It gives the condition for another turn.
    fn turn(&mut self, condition: &Expr, body: &[Statement]) -> Try<Id> {
        self.looping = Id::TRUE;
        self.looping = self.goes_on(condition)?;
        self.guarded(self.looping, |translator| translator.statements(body))?;
        Ok(self.graph.and(self.guard, self.looping))
    }

    /// The extent of a value where the facts hold.
    fn extent(&mut self, value: &Sym, facts: &[Id]) -> Try<Extent> {
        let own = if let Sym::Int(id) = value { *id } else { self.len(value) };
        let interval = self.graph.interval_given(facts, self.graph.resolve(facts, own));
        if let Sym::Int(_) = value {
            return Ok(Extent::Int(interval));
        }
        let items = self.items(value)?;
        let items: Vec<_> =
            items.iter().take(interval.high as usize).map(|item| self.extent(item, facts)).try_collect()?;
        Ok(Extent::Array {
            len: Interval::new(interval.low.clamp(0, items.len() as i64), items.len() as i64),
            items,
        })
    }

    fn unknown_within(&mut self, extent: &Extent) -> Sym {
        match extent {
            Extent::Int(interval) => Sym::Int(self.graph.unknown(*interval)),
            Extent::Array { len, items } => {
                let items = items.iter().map(|item| self.unknown_within(item)).collect();
                Sym::List(items, self.graph.unknown(*len))
            }
        }
    }

    /// Records the first and the next value of each unknown in `start`, and gives the condition that the next ones are
    /// inside their intervals. An item that a value lacks is given the least of its interval.
    fn hand_on(
        &mut self,
        start: &Sym,
        values: [Option<Sym>; 2],
        again: Id,
        carried: &mut Vec<Carried>,
    ) -> Try<Id> {
        let mut own = |value: &Sym| if let Sym::Int(id) = value { *id } else { self.len(value) };
        let (unknown, [first, next]) =
            (own(start), values.each_ref().map(|value| value.as_ref().map(&mut own)));
        let (interval, facts) = (self.graph.interval(unknown), self.graph.facts(&[again]));
        let least = self.graph.constant(interval.low);
        let (first, next) = (first.unwrap_or(least), self.graph.resolve(&facts, next.unwrap_or(least)));
        carried.extend(interval.single().is_none().then_some(Carried { unknown, first, next }));
        let next_interval = self.graph.interval_given(&facts, next);
        let mut fits =
            if interval.covers(next_interval) { Id::TRUE } else { self.graph.within(next, interval) };
        let Sym::List(items, _) = start else { return Ok(fits) };
        for (at, item) in items.iter().enumerate() {
            let index = self.number(at);
            let [first, next] = values
                .each_ref()
                .map(|value| value.as_ref().map_or(Ok(None), |value| self.item_if_any(value, index)));
            let stays = self.hand_on(
                item,
                [first?, next?.filter(|_| (at as i64) < next_interval.high)],
                again,
                carried,
            )?;
            fits = self.graph.and(fits, stays);
        }
        Ok(fits)
    }
}
