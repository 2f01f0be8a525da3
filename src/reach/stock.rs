//! The tables that have been built for a model, and which to build next.
//!
//! A table is bought with work: it is built once the searches have spent, or are about to spend, as much as it costs.
//! So an easy case builds next to nothing, and no run spends much more on tables than on searching. Of the tables that
//! promise a better bound than there is, the cheapest comes first.

use std::sync::Arc;

use bytesize::ByteSize;
use itertools::Itertools;

use super::bounds::{Bound, Source, Tables};
use super::flood::{FAR, WORK_PER_STATE};
use super::library::{Library, Shelf};
use super::links::{Ends, Links};
use super::meter::{Break, Meter, Metered};
use super::model::{Model, Move};
use super::patterns::{Affinity, Pattern};
use super::perimeter::{Backward, Filter, Hashes};
use super::projection::{Charge, Index};
use super::sequences::Sequences;
use super::tree::Tree;
use crate::diagnostic::counted;
use crate::limits::Limit;

/// The credit that the first, smallest tables are bought with.
const ADVANCE: u64 = 1 << 14;
/// The efforts with which redundant sequences are looked for, at first and once a search is long.
const EFFORTS: [usize; 2] = [1 << 19, 1 << 25];
/// The most bounds that a search looks at, and how far the mean of one may lag behind the best.
const MAX_BOUNDS: usize = 3;
const MAX_LAG: f64 = 1.5;
/// The bits for each state in a filter: as many as there is memory for.
const BITS_EACH: [f64; 3] = [14.0, 9.0, 5.0];
/// The bytes that are read from the store, or cleared, in one unit of work.
const BYTES_PER_WORK: f64 = 32.0;

pub struct Stock {
    tables: Tables,
    effort: usize,
    /// The tokens in each of the next patterns, and which way of grouping them. `None` if there is no room for them.
    next_patterns: Option<(usize, usize)>,
    /// The mean bound that each size of pattern has given.
    means: Vec<f64>,
    inverse: Option<Inverse>,
    may_widen: bool,
    has_links: bool,
    /// What a beam goes by, where the bounds tell too few states apart.
    pub guide: Option<Arc<Bound>>,
    /// The work of the searches that no table has been bought with yet.
    pub credit: u64,
    /// The most work that a solved case has taken.
    pub hardest: u64,
}

/// What it takes to search backward.
struct Inverse {
    moves: Vec<Move>,
    sequences: Sequences,
    hashes: Hashes,
}

enum Purchase {
    Sequences,
    Patterns(Vec<Index>),
    /// The filters up to this radius.
    Perimeter(usize),
}

/// What building needs.
#[derive(Clone, Copy)]
pub struct Workshop<'a> {
    pub library: &'a Library,
    pub shelf: &'a Shelf,
    pub meter: &'a Meter<'a>,
}

impl Stock {
    pub fn new(model: &Model) -> Self {
        let sequences = Arc::new(Sequences::new(model, &model.moves, EFFORTS[0]));
        Self {
            tables: Tables { bounds: Vec::new(), perimeter: Vec::new(), sequences },
            effort: EFFORTS[0],
            next_patterns: Some((1, 0)),
            means: Vec::new(),
            inverse: None,
            may_widen: true,
            has_links: false,
            guide: None,
            credit: ADVANCE,
            hardest: 0,
        }
    }

    /// What is worth looking at. A perimeter that lags behind the bounds is not.
    pub fn tables(&self) -> Tables {
        let mut tables = self.tables.clone();
        if (tables.perimeter.len() as f64) < self.best_mean() - MAX_LAG {
            tables.perimeter.clear();
        }
        tables
    }

    fn best_mean(&self) -> f64 {
        self.tables.bounds.first().map_or(0.0, |bound| bound.mean)
    }

    /// Whether, going back from the goal, the sequences have come to multiply much faster than the states.
    pub fn has_met_cycles(&self) -> bool {
        let [.., before, _, last] = &self.tables.perimeter[..] else { return false };
        let growth = |count: fn(&Filter) -> u64| (count(last) as f64 / count(before).max(1) as f64).ln();
        last.sequences() > 3 * last.states() + (1 << 16)
            && growth(Filter::states) < 0.8 * growth(Filter::sequences)
    }

    /// Builds what the credit pays for, with that of a search that is `expected` to take so much. Gives what is then
    /// expected of that search.
    pub fn invest(&mut self, workshop: Workshop, mut expected: u64) -> Metered<u64> {
        if !std::mem::replace(&mut self.has_links, true) {
            self.add_links(workshop);
        }
        loop {
            let offers =
                [self.offer_sequences(), self.offer_patterns(workshop), self.offer_perimeter(workshop)];
            let cheapest = offers.into_iter().flatten().min_by(|a, b| a.1.total_cmp(&b.1));
            let funds = self.credit.saturating_add(expected) as f64;
            let Some((purchase, price)) = cheapest.filter(|(_, price)| *price <= funds) else {
                return Ok(expected);
            };
            let built = match &purchase {
                Purchase::Sequences => self.lengthen_sequences(&workshop.shelf.model),
                Purchase::Patterns(indices) => self.add_patterns(workshop, indices),
                Purchase::Perimeter(radius) => self.widen_perimeter(workshop, *radius),
            };
            workshop.meter.resources.limits.announce(None);
            match (built, purchase) {
                (Err(Break::Halt(halt)), Purchase::Patterns(_)) if halt.is(Limit::Memory) => {
                    self.next_patterns = None
                }
                (Err(Break::Halt(halt)), Purchase::Perimeter(_)) if halt.is(Limit::Memory) => {
                    self.may_widen = false
                }
                (built, _) => built?,
            }
            // A table that was worth much of the search will have shortened it.
            let shortened = expected / (workshop.shelf.survey.branching as u64).max(4);
            expected = if price > shortened as f64 { shortened } else { expected - price as u64 };
            self.credit = self.credit.saturating_sub(price as u64);
        }
    }

    fn add_bound(&mut self, bound: Bound) {
        let bounds = &mut self.tables.bounds;
        bounds.insert(bounds.partition_point(|other| other.mean > bound.mean), Arc::new(bound));
        let least = bounds[0].mean - MAX_LAG;
        bounds.truncate(bounds.partition_point(|bound| bound.mean >= least).min(MAX_BOUNDS));
    }

    fn add_links(&mut self, Workshop { shelf, meter, .. }: Workshop) {
        let Some(goals) = &shelf.survey.goals else { return };
        let links = [Ends::Loose, Ends::Joined, Ends::FirstFixed, Ends::LastFixed].into_iter();
        let links = links.filter_map(|ends| Links::new(&shelf.model, goals, ends));
        let bounds = links.map(|links| Bound::new(Source::Links(links), &shelf.survey.samples));
        if let Some(best) = bounds.max_by(|a, b| a.mean.total_cmp(&b.mean)) {
            meter.resources.log(|| {
                format!("tables: neighbours that must be parted, a bound of {:.1} on average", best.mean)
            });
            self.add_bound(best);
        }
    }

    fn offer_sequences(&self) -> Option<(Purchase, f64)> {
        (self.effort < EFFORTS[1]).then_some((Purchase::Sequences, EFFORTS[1] as f64 / 2.0))
    }

    fn lengthen_sequences(&mut self, model: &Model) -> Metered<()> {
        self.effort = EFFORTS[1];
        self.tables.sequences = Arc::new(Sequences::new(model, &model.moves, self.effort));
        self.inverse = None;
        Ok(())
    }

    fn offer_patterns(&self, Workshop { library, shelf, .. }: Workshop) -> Option<(Purchase, f64)> {
        let ((size, variant), model) = (self.next_patterns?, &shelf.model);
        let typical = self.best_mean().max(self.tables.perimeter.len() as f64);
        if let [.., before, last] = self.means[..]
            && last + (last - before).max(0.5) < typical
        {
            return None;
        }
        let charge = charge_for(model);
        let groups = Affinity::new(model, charge).groups(model, size, variant).into_iter();
        let groups = groups
            .take(if charge == Charge::ByToken { usize::MAX } else { MAX_BOUNDS })
            .pad_using(1, |_| Vec::new());
        let indices = groups.map(|group| Index::new(model, &(0..model.hubs).chain(group).collect_vec()));
        let indices: Vec<_> = indices.collect::<Option<_>>()?;
        let price = |index: &Index| {
            let tokens = index.tokens().collect_vec();
            let search = match library.stored(model, &(&tokens, charge)) {
                Some(_) => 0.0,
                None => model.arrangements(&tokens) * (shelf.survey.branching + WORK_PER_STATE as f64),
            };
            search + index.size as f64 / BYTES_PER_WORK
        };
        let price = indices.iter().map(price).sum();
        Some((Purchase::Patterns(indices), price))
    }

    fn add_patterns(&mut self, workshop: Workshop, indices: &[Index]) -> Metered<()> {
        let (Workshop { shelf, meter, .. }, Some((size, variant))) = (workshop, self.next_patterns) else {
            return Ok(());
        };
        let (model, bytes) = (&shelf.model, indices.iter().map(|index| index.size).sum::<usize>());
        // The queue of a table that is being filled may take as much again as the table.
        meter.resources.limits.claim(bytes + indices.iter().map(|index| index.size).max().unwrap_or(0))?;
        let charge = charge_for(model);
        let combined = if charge == Charge::ByToken { "added" } else { "maximised" };
        let (tables, pieces) = (counted(indices.len(), "pattern database"), counted(size, "piece"));
        meter.announce(&format!("{tables} of {pieces}, {combined} ({})", ByteSize(bytes as u64)));

        let patterns: Vec<_> = indices.iter().map(|index| workshop.pattern(index, charge)).try_collect()?;
        let sums = if charge == Charge::ByToken {
            vec![patterns]
        } else {
            patterns.into_iter().map(|it| vec![it]).collect()
        };
        let bounds =
            sums.into_iter().map(|sum| Bound::new(Source::Sum(sum), &shelf.survey.samples)).collect_vec();
        if variant == 0 {
            self.means.push(bounds.iter().map(|bound| bound.mean).fold(0.0, f64::max));
        }
        bounds.into_iter().for_each(|bound| self.add_bound(bound));

        // The next tables are at least eight times as large.
        let loose = &model.tokens[model.hubs..];
        let bits =
            loose.iter().map(|places| (places.len() as f64).log2()).sum::<f64>() / loose.len().max(1) as f64;
        self.next_patterns = match variant {
            _ if size >= loose.len() => None,
            0 if charge == Charge::ByToken && size > 2 => Some((size, 1)),
            _ => Some(((size + (3.0 / bits).ceil() as usize).min(loose.len()), 0)),
        };
        Ok(())
    }

    /// About how many of something the filter of a radius will have, going by those that there are.
    fn foresee(&self, shelf: &Shelf, radius: usize, count: fn(&Filter) -> u64) -> f64 {
        let (filters, goals) = (&self.tables.perimeter, shelf.survey.goals.as_ref().map_or(0, Vec::len));
        let dearest = shelf.model.moves.iter().map(|step| step.cost as usize).max().unwrap_or(1);
        let (last, growth) = match filters.len().checked_sub(dearest + 1).map(|first| &filters[first..]) {
            Some([first, .., last]) => (
                count(last) as f64,
                (count(last) as f64 / count(first).max(1) as f64).powf(1.0 / dearest as f64),
            ),
            _ => {
                (filters.last().map_or(goals as u64, |last| count(last)) as f64, shelf.survey.branching + 1.0)
            }
        };
        last * growth.powi((radius + 1 - filters.len().max(1)) as i32)
    }

    fn offer_perimeter(&self, Workshop { library, shelf, .. }: Workshop) -> Option<(Purchase, f64)> {
        shelf.survey.goals.as_ref().filter(|_| self.may_widen && !self.has_met_cycles())?;
        let built = self.tables.perimeter.len();
        // The first few show how fast they grow. After those, only one that beats the bounds is of use.
        let is_small = self.foresee(shelf, built, Filter::sequences) < 2000.0;
        let radius = if is_small { built } else { built.max(self.best_mean() as usize) };
        let price = |radius| match library.stored(&shelf.model, &(radius, shelf.hashes.signature())) {
            Some(bytes) => bytes as f64 / BYTES_PER_WORK,
            None => self.foresee(shelf, radius, Filter::sequences) + 64.0,
        };
        (radius < FAR as usize).then(|| (Purchase::Perimeter(radius), (built..=radius).map(price).sum()))
    }

    fn widen_perimeter(&mut self, Workshop { library, shelf, meter }: Workshop, most: usize) -> Metered<()> {
        let (model, goals) = (&shelf.model, shelf.survey.goals.as_deref().unwrap_or_default());
        for radius in self.tables.perimeter.len()..=most {
            let states = self.foresee(shelf, radius, Filter::states);
            let sizes = BITS_EACH.map(|bits| Filter::words_for(states, bits));
            let fits = |words: &usize| meter.resources.limits.claim(words.saturating_mul(9)).is_ok();
            let words = sizes.into_iter().find(fits).ok_or(Limit::Memory)?;
            if words > 1 << 12 {
                meter.announce(&format!(
                    "all that is within {radius} of the goal ({})",
                    ByteSize(words as u64 * 8)
                ));
            }
            let Inverse { moves, sequences, hashes } = self.inverse.get_or_insert_with(|| {
                let moves = model.inverses();
                Inverse {
                    sequences: Sequences::new(model, &moves, self.effort),
                    hashes: Hashes::new(model, &moves),
                    moves,
                }
            });
            let backward = Backward { tree: Tree { moves, sequences }, hashes, goals };
            let build = || backward.fill(radius as u32, words, meter, meter.resources.threads);
            let pages =
                library.fetch(model, &(radius, hashes.signature()), meter, Filter::may_have_words, build)?;
            self.tables.perimeter.push(Arc::new(Filter(pages)));
        }
        Ok(())
    }
}

pub fn charge_for(model: &Model) -> Charge {
    if model.moves_one_token() && model.tokens.len() > model.hubs { Charge::ByToken } else { Charge::Always }
}

impl Workshop<'_> {
    pub fn pattern(self, index: &Index, charge: Charge) -> Metered<Pattern> {
        let (model, meter) = (&self.shelf.model, self.meter);
        let build = || Pattern::fill(model, index, charge, meter, meter.resources.threads);
        let table = (index.tokens().collect_vec(), charge);
        Ok(Pattern::new(
            index.clone(),
            self.library.fetch(model, &table, meter, |len| len == index.size, build)?,
        ))
    }
}
