//! The part of a survey that only a game or a puzzle with chance has: a best line, and the values of the positions drawn.

use rustc_hash::FxHashSet;

use super::neighbourhood::{Link, Neighbourhood};
use super::side_limits::catch_limit;
use super::survey::{DRAWN, NEIGHBOURHOOD_LIMITS, room_around};
use super::valuation::{Valuation, Wanted};
use crate::base::limits::{Run, Stop};
use crate::engine::Space;
use crate::lang::instance::Walk;
use crate::solve::{Solver, Value, Valuer};

#[derive(Default)]
pub struct Appraisal {
    /// The value of the start, and a best line. `None` if a limit came first.
    pub start: Option<Valuation>,
    /// The values of the first nodes of the neighbourhood: of all, unless a limit came first.
    pub values: Vec<Value>,
    /// The links that have a best move of their source.
    pub best_links: FxHashSet<Link>,
    pub stop: Option<Stop>,
}

impl Appraisal {
    /// Values the start, gathers the positions around a best line, and values those. A limit leaves what is known so far.
    pub fn of(solver: &Solver) -> Run<(Self, Neighbourhood)> {
        let (mut this, mut gathered) = (Self::default(), None);
        let valued = solver.with_valuer(|valuer| {
            let wanted = Wanted { options: false, line: true, template: true };
            let start = this.start.insert(solver.valuation_by(valuer, wanted)?);
            let part = gathered.insert(gather(solver.space, start.line.as_ref().map(|line| &line.walk))?);
            valuer.wants_exact = false;
            this.value_nodes(valuer, part)
        });
        this.stop = catch_limit(valued)?.err();
        Ok((this, gathered.map_or_else(|| gather(solver.space, None), Ok)?))
    }

    fn value_nodes(&mut self, valuer: &mut Valuer, part: &Neighbourhood) -> Run<()> {
        for (source, node) in part.nodes.iter().enumerate() {
            valuer.space.limits().poll()?;
            let (value, mut best) = (valuer.of_position(&node.state)?, FxHashSet::default());
            for choice in valuer.space.choices(&node.state)? {
                if value != Value::Impossible && valuer.is_best(&node.state, &choice)? {
                    best.extend(choice.outcomes.into_iter().map(|step| step.name));
                }
            }
            let links = part.links.iter().filter(|(link, _)| link.source == source);
            let links = links.filter(|(_, names)| names.iter().any(|name| best.contains(name)));
            self.best_links.extend(links.map(|(link, _)| *link));
            self.values.push(value);
        }
        Ok(())
    }
}

/// All the positions if they fit in a picture, and otherwise those around the line.
fn gather(space: &Space, line: Option<&Walk>) -> Run<Neighbourhood> {
    let up_to = |max_nodes| {
        NEIGHBOURHOOD_LIMITS.run(space, &space.starts, |space| Neighbourhood::gather(space, line, max_nodes))
    };
    let all = up_to(DRAWN)?;
    if all.is_whole { Ok(all) } else { up_to(room_around(line)) }
}
