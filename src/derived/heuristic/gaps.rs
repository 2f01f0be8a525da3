//! A count of the neighbours that must be parted (Helmert, 2010).
//!
//! A *link* joins two neighbouring sites. A move carries most links to other links, with the same two tokens on them,
//! and breaks a few. A pair of places is *good* if a goal has it, or if a move can carry it to a good one. Only a
//! move that breaks a link can make a bad one good, so the bad links over the most that a move breaks are a bound.

use itertools::Itertools;

use crate::base::limits::Limits;
use crate::derived::model::{BLOCKED, Model, Move, Place};

/// The most pairs of places that a table is made for.
const MAX_PAIRS: usize = 1 << 24;

/// How the row of sites ends.
#[derive(Clone, Copy, Debug)]
pub enum Ends {
    Loose,
    Joined,
    /// The first site, or the last, is linked to something that never moves, as a pancake is to the plate.
    FirstFixed,
    LastFixed,
}

pub struct GapHeuristic {
    /// Pairs of sites. The number after the last site's stands for what never moves, and so does that after the last
    /// place's.
    links: Vec<(usize, usize)>,
    /// The site of each place, and of that which never moves.
    sites: Vec<usize>,
    /// For each pair of places.
    is_good: Vec<bool>,
    /// The greatest number of links that a move breaks, and the least cost of a move.
    broken: u32,
    cost: u32,
}

impl GapHeuristic {
    /// `None` if the count would say nothing, or if time runs out first.
    pub fn new(model: &Model, goals: &[Vec<Place>], ends: Ends, limits: &Limits) -> Option<Self> {
        let places = model.sites.len() + 1;
        let row = goals.first()?.iter().map(|&place| model.site(place)).sorted().collect_vec();
        let (first, last, fixed) = (row[0], row[row.len() - 1], usize::from(*model.sites.iter().max()?) + 1);
        if !model.is_whole || row.len() < 3 || places * places > MAX_PAIRS {
            return None;
        }
        let end = match ends {
            Ends::Loose => None,
            Ends::Joined => Some((last, first)),
            Ends::FirstFixed => Some((first, fixed)),
            Ends::LastFixed => Some((last, fixed)),
        };
        let links = row.iter().copied().tuple_windows().chain(end).collect_vec();
        let sites = model.sites.iter().map(|&site| site.into()).chain([fixed]).collect();
        let cost = model.moves.iter().map(|step| step.cost).min()?;
        let mut links = Self { links, sites, is_good: vec![false; places * places], broken: 1, cost };

        let backward = model.inverses();
        let carried = backward.iter().map(|step| limits.poll_clock().ok().map(|_| links.carried(step)));
        let carried: Vec<_> = carried.collect::<Option<_>>()?;
        let broken = carried.iter().map(|carried| links.links.len() - carried.len() / 2).max()?;
        links.broken = links.broken.max(broken as u32);
        // Where a move can break most links, the count says nothing.
        (2 * broken < links.links.len()).then_some(())?;
        links.close(goals, &backward, &carried, limits)?;
        Some(links)
    }

    /// The links that a move carries to links, each both ways round and in order.
    fn carried(&self, step: &Move) -> Vec<(usize, usize)> {
        let mut images = vec![None; self.fixed_site() + 1];
        for place in (0..step.next.len() as Place).filter(|&place| step.changes(place)) {
            images[self.sites[usize::from(place)]] =
                Some(self.sites[usize::from(step.next[usize::from(place)])]);
        }
        let is_carried = |&(a, b): &(usize, usize)| {
            let image = (images[a].unwrap_or(a), images[b].unwrap_or(b));
            // To turn one token over beside one that stays is to part them.
            let is_turned_alone = image == (a, b) && images[a].is_some() != images[b].is_some();
            !is_turned_alone && self.links.iter().any(|&link| link == image || link == (image.1, image.0))
        };
        self.links.iter().copied().filter(is_carried).flat_map(|(a, b)| [(a, b), (b, a)]).sorted().collect()
    }

    fn close(
        &mut self,
        goals: &[Vec<Place>],
        backward: &[Move],
        carried: &[Vec<(usize, usize)>],
        limits: &Limits,
    ) -> Option<()> {
        let (mut pending, mut at) = (Vec::new(), Vec::new());
        for goal in goals {
            self.locate(goal, &mut at);
            pending.extend(self.links.iter().flat_map(|&(a, b)| [(at[a], at[b]), (at[b], at[a])]));
        }
        while let Some((a, b)) = pending.pop() {
            let pair = self.pair(a, b);
            if std::mem::replace(&mut self.is_good[pair], true) {
                continue;
            }
            limits.poll_clock().ok()?;
            let link = (self.sites[usize::from(a)], self.sites[usize::from(b)]);
            for (step, _) in
                backward.iter().zip(carried).filter(|(_, carried)| carried.binary_search(&link).is_ok())
            {
                let [a, b] = [a, b].map(|place| *step.next.get(usize::from(place)).unwrap_or(&place));
                pending.extend((a != BLOCKED && b != BLOCKED).then_some((a, b)));
            }
        }
        Some(())
    }

    fn fixed_site(&self) -> usize {
        self.sites[self.sites.len() - 1]
    }

    #[inline]
    fn pair(&self, a: Place, b: Place) -> usize {
        usize::from(a) * self.sites.len() + usize::from(b)
    }

    /// Fills `at` with the place at each site.
    #[inline]
    fn locate(&self, state: &[Place], at: &mut Vec<Place>) {
        at.resize(self.fixed_site() + 1, self.sites.len() as Place - 1);
        state.iter().for_each(|&place| at[self.sites[usize::from(place)]] = place);
    }

    /// `at` is room to work in, which only this one's calls may have used.
    #[inline]
    pub fn bound(&self, state: &[Place], at: &mut Vec<Place>) -> u32 {
        self.locate(state, at);
        let bad = self.links.iter().filter(|&&(a, b)| !self.is_good[self.pair(at[a], at[b])]).count();
        (bad as u32).div_ceil(self.broken) * self.cost
    }

    pub fn most(&self) -> u32 {
        (self.links.len() as u32).div_ceil(self.broken) * self.cost
    }
}
