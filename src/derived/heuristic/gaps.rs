//! The gap heuristic (Helmert, 2010), generalised from pancakes to any puzzle whose moves keep most neighbours
//! together.
//!
//! The sites (positions that hold a piece) are taken as a row, and a *link* is a pair of adjacent sites. A move carries
//! most links to other links, with the same two pieces on them, and breaks a few. A pair of places (a site with its
//! content) is *good* if it is linked in a goal, or if a move can carry it to a good pair. A link whose pair is not
//! good is a *gap*.
//!
//! Only a move that breaks a link can remove its gap. So the number of gaps, divided by the most links that one move
//! breaks, is a lower bound on the number of moves.

use itertools::{Itertools, iproduct};

use crate::base::limits::Limits;
use crate::derived::model::{BLOCKED, Model, Move, Place};

/// The size limit of the table of pairs of places.
const MAX_PAIRS: usize = 1 << 24;

/// The most sites for which another order than the declared one is sought.
const MAX_REORDERED: usize = 60;
/// The most sites that one step of that search rearranges.
const LONGEST_STRETCH: usize = 7;

/// How the row of sites ends.
#[derive(Clone, Copy, Debug)]
pub enum RowEnds {
    /// The end sites have only one neighbour each.
    Loose,
    /// The last site is linked to the first, making a ring.
    Joined,
    /// The first site is linked to an anchor that never moves, as the bottom pancake is to the plate.
    FirstFixed,
    /// The last site is linked to the anchor.
    LastFixed,
}

pub struct GapHeuristic {
    /// Pairs of adjacent sites. The anchor has a site and a place of its own, numbered after all the real ones.
    links: Vec<(usize, usize)>,
    /// The site of each place, with the anchor's last.
    sites: Vec<usize>,
    /// Whether each pair of places is good, indexed by [`Self::pair`].
    is_good: Vec<bool>,
    /// The most links that one move breaks.
    broken: u32,
    /// The least cost of a move.
    cost: u32,
}

/// The orders of the sites that are worth trying as the row: as they are declared, and as the moves suggest.
pub fn rows(model: &Model, goal: &[Place], limits: &Limits) -> Vec<Vec<usize>> {
    let declared = goal.iter().map(|&place| model.site(place)).sorted().collect_vec();
    if declared.len() > MAX_REORDERED || model.moves.len() > 2 * MAX_REORDERED || model.hubs > 0 {
        return vec![declared];
    }
    let images = model.moves.iter().map(|step| site_images(model, step)).collect_vec();
    // Neighbours are moved by nearly the same moves. The row begins where the fewest moves reach.
    let unlike = |a: usize, b: usize| {
        images.iter().filter(|images| images[a].is_some() != images[b].is_some()).count()
    };
    let mut row = declared
        .iter()
        .copied()
        .sorted_by_key(|&site| images.iter().filter(|images| images[site].is_some()).count())
        .collect_vec();
    for next in 1..row.len() {
        let nearest =
            row[next..].iter().position_min_by_key(|&&site| unlike(row[next - 1], site)).unwrap_or(0);
        row.swap(next, next + nearest);
    }
    let broken = |row: &[usize]| {
        let mut position =
            vec![0; images.first().map_or(0, Vec::len).max(row.iter().max().map_or(0, |last| last + 1))];
        row.iter().enumerate().for_each(|(at, &site)| position[site] = at);
        let after = |images: &[Option<usize>], site: usize| position[images[site].unwrap_or(site)];
        let links = images.iter().cartesian_product(row.windows(2));
        links.filter(|(images, link)| after(images, link[0]).abs_diff(after(images, link[1])) != 1).count()
    };
    let as_declared = broken(&declared);
    if as_declared <= images.len() {
        return vec![declared];
    }
    // Hill climbing mends the rest, by reversing or rotating a short stretch.
    let changes: [fn(&mut [usize]); 3] =
        [<[usize]>::reverse, |part| part.rotate_left(1), |part| part.rotate_right(1)];
    let (mut least, mut has_improved) = (broken(&row), true);
    while std::mem::take(&mut has_improved) && limits.poll_clock().is_ok() {
        for (first, len, change) in iproduct!(0..row.len(), 2..=LONGEST_STRETCH, changes) {
            let mut changed = row.clone();
            changed.get_mut(first..first + len).into_iter().for_each(change);
            let count = broken(&changed);
            if count < least {
                (row, least, has_improved) = (changed, count, true);
            }
        }
    }
    if least < as_declared { vec![declared, row] } else { vec![declared] }
}

/// For each site, and for one more past the last: the site to which a move takes what is there, if it changes that.
fn site_images(model: &Model, step: &Move) -> Vec<Option<usize>> {
    let mut images = vec![None; model.sites.iter().max().map_or(0, |&last| usize::from(last)) + 2];
    for place in (0..step.next.len() as Place).filter(|&place| step.changes(place)) {
        images[model.site(place)] = Some(model.site(step.next[usize::from(place)]));
    }
    images
}

impl GapHeuristic {
    /// `None` if the heuristic does not suit the model, or if time runs out first.
    pub fn new(
        model: &Model,
        goals: &[Vec<Place>],
        row: &[usize],
        ends: RowEnds,
        limits: &Limits,
    ) -> Option<Self> {
        let places = model.sites.len() + 1;
        let (first, last, anchor) =
            (*row.first()?, *row.last()?, usize::from(*model.sites.iter().max()?) + 1);
        if !model.is_whole || row.len() < 3 || places * places > MAX_PAIRS {
            return None;
        }
        let end = match ends {
            RowEnds::Loose => None,
            RowEnds::Joined => Some((last, first)),
            RowEnds::FirstFixed => Some((first, anchor)),
            RowEnds::LastFixed => Some((last, anchor)),
        };
        let links = row.iter().copied().tuple_windows().chain(end).collect_vec();
        let sites = model.sites.iter().map(|&site| site.into()).chain([anchor]).collect();
        let cost = model.moves.iter().map(|step| step.cost).min()?;
        let mut heuristic = Self { links, sites, is_good: vec![false; places * places], broken: 1, cost };

        let backward = model.inverses();
        let carried = backward
            .iter()
            .map(|step| limits.poll_clock().ok().map(|_| heuristic.carried(&site_images(model, step))));
        let carried: Vec<_> = carried.collect::<Option<_>>()?;
        let broken = carried.iter().map(|carried| heuristic.links.len() - carried.len() / 2).max()?;
        heuristic.broken = heuristic.broken.max(broken as u32);
        // If one move can break half of the links, the bound is too weak to be of use.
        (2 * broken < heuristic.links.len()).then_some(())?;
        heuristic.mark_good_pairs(goals, &backward, &carried, limits)?;
        Some(heuristic)
    }

    /// The links that a move with these [`site_images`] carries to links, each in both directions, sorted.
    fn carried(&self, images: &[Option<usize>]) -> Vec<(usize, usize)> {
        let is_carried = |&(a, b): &(usize, usize)| {
            let image = (images[a].unwrap_or(a), images[b].unwrap_or(b));
            // Flipping a piece in place breaks its link to a neighbour that does not change.
            let is_turned_alone = image == (a, b) && images[a].is_some() != images[b].is_some();
            !is_turned_alone && self.links.iter().any(|&link| link == image || link == (image.1, image.0))
        };
        self.links.iter().copied().filter(is_carried).flat_map(|(a, b)| [(a, b), (b, a)]).sorted().collect()
    }

    /// Fills `is_good` by searching backward from the pairs that the goals have. `None` if time runs out.
    fn mark_good_pairs(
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

    fn anchor_site(&self) -> usize {
        self.sites[self.sites.len() - 1]
    }

    #[inline]
    fn pair(&self, a: Place, b: Place) -> usize {
        usize::from(a) * self.sites.len() + usize::from(b)
    }

    /// Fills `at` with the place at each site.
    #[inline]
    fn locate(&self, state: &[Place], at: &mut Vec<Place>) {
        at.resize(self.anchor_site() + 1, self.sites.len() as Place - 1);
        state.iter().for_each(|&place| at[self.sites[usize::from(place)]] = place);
    }

    /// The heuristic value of `state`. `at` is a scratch buffer, which must be empty or last used by this heuristic.
    #[inline]
    pub fn bound(&self, state: &[Place], at: &mut Vec<Place>) -> u32 {
        self.locate(state, at);
        let gaps = self.links.iter().filter(|&&(a, b)| !self.is_good[self.pair(at[a], at[b])]).count();
        (gaps as u32).div_ceil(self.broken) * self.cost
    }

    /// The value of a state in which every link is a gap.
    pub fn max_value(&self) -> u32 {
        (self.links.len() as u32).div_ceil(self.broken) * self.cost
    }
}
