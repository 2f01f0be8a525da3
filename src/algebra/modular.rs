//! Puzzles such as Lights Out, in which each move turns some dials a fixed number of steps round.
//!
//! Such moves commute, so a solution is a count for each move. Elimination finds one solution, and a search of the null
//! space finds the best (Anderson and Feil, 1998).

use itertools::Itertools;
use num_bigint::BigUint;
use num_integer::Integer;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::echelon::{Echelon, MAX_MODULUS, Residue, add_row};
use super::meter::{Meter, Obstacle, Try, require};
use super::null_space::cheapest;
use super::tokens::{TokenSet, Tokens};
use super::{Counts, Sample};

pub struct Dials {
    /// The tokens of each site, in the order in which the dial turns. The start's comes first.
    dials: Vec<Vec<usize>>,
    /// For each move, how many steps it turns each dial.
    steps: Vec<Vec<usize>>,
    /// A common multiple of the dials' sizes.
    modulus: usize,
}

impl Dials {
    /// The dials, if every site is one.
    pub fn of(tokens: &Tokens) -> Option<Self> {
        let dials: Vec<_> = (0..tokens.sites.len()).map(|site| dial(tokens, site)).collect::<Option<_>>()?;
        let step = |images: &Vec<u32>, dial: &Vec<usize>| {
            dial.iter().position(|&token| token == images[dial[0]] as usize)
        };
        let steps = tokens.images.iter().map(|images| dials.iter().map(|dial| step(images, dial)).collect());
        let widen = |modulus: usize, dial: &Vec<usize>| {
            Some(modulus.lcm(&dial.len())).filter(|&lcm| lcm <= MAX_MODULUS)
        };
        Some(Self {
            steps: steps.collect::<Option<_>>()?,
            modulus: dials.iter().try_fold(1, widen)?.max(2),
            dials,
        })
    }

    pub fn count(&self, meter: &mut Meter) -> Try<BigUint> {
        Ok(self.echelon(&(0..self.dials.len()).collect_vec(), meter)?.span())
    }

    /// A uniform random state. Uniform counts give one, as each state has equally many of them.
    pub fn sample(&self, tokens: &Tokens, random: &mut fastrand::Rng) -> Sample {
        let order = |steps: &Vec<usize>| {
            let orders = steps.iter().zip(&self.dials).map(|(step, dial)| dial.len() / step.gcd(&dial.len()));
            orders.fold(1, |all, order| order.lcm(&all))
        };
        let counts = self.steps.iter().map(|steps| random.usize(..order(steps))).collect_vec();
        let token = |(site, dial): (usize, &Vec<usize>)| {
            dial[self.steps.iter().zip(&counts).map(|(steps, count)| steps[site] * count).sum::<usize>()
                % dial.len()]
        };
        let choices = counts.iter().zip(0..).flat_map(|(&count, choice)| std::iter::repeat_n(choice, count));
        Sample { state: tokens.state(self.dials.iter().enumerate().map(token)), choices: choices.collect() }
    }

    /// How many states lie at each depth. The counts that lead to one state differ by the null space, and its depth is
    /// the least of their totals. So the moves are taken in one at a time, keeping only how many counts have each list
    /// of totals.
    pub fn layers(&self, meter: &mut Meter) -> Try<Vec<u64>> {
        let echelon = self.echelon(&(0..self.dials.len()).collect_vec(), meter)?;
        require(echelon.span().bits() < 64, Obstacle::Effort)?;
        let mut null_space = vec![vec![0; self.steps.len()]];
        for row in echelon.null_space() {
            meter.spend(null_space.len() * usize::from(row.multiples) * self.steps.len())?;
            for earlier in 0..null_space.len() * usize::from(row.multiples - 1) {
                let mut next = null_space[earlier].clone();
                add_row(&mut next, &row.entries, echelon.modulus);
                null_space.push(next);
            }
        }
        let mut ways = FxHashMap::from_iter([(SmallVec::<[u32; 4]>::from_elem(0, null_space.len()), 1_u128)]);
        // Moves that the null space treats alike come together, which keeps the lists few.
        let columns =
            (0..self.steps.len()).map(|at| null_space.iter().map(|counts| counts[at]).collect_vec());
        for column in columns.sorted() {
            meter.spend(ways.len() * self.modulus * null_space.len())?;
            for (totals, number) in std::mem::take(&mut ways) {
                for count in 0..echelon.modulus {
                    let added = column.iter().map(|offset| u32::from((count + offset) % echelon.modulus));
                    *ways
                        .entry(totals.iter().zip(added).map(|(total, more)| total + more).collect())
                        .or_default() += number;
                }
            }
        }
        let by_depth = ways
            .into_iter()
            .map(|(totals, number)| (totals.into_iter().min(), number))
            .into_grouping_map()
            .sum();
        Ok(by_depth
            .into_iter()
            .sorted()
            .map(|(_, number)| (number / null_space.len() as u128) as u64)
            .collect())
    }

    /// How many of the states that can be reached meet a goal.
    pub fn count_goals(&self, goal: &TokenSet, meter: &mut Meter) -> Try<u64> {
        let Some((sites, wanted)) = self.equations(goal)? else { return Ok(0) };
        let echelon = self.echelon(&sites, meter)?;
        let count = if echelon.solve(&wanted).is_some() {
            self.count(meter)? / echelon.span()
        } else {
            BigUint::ZERO
        };
        Ok(count.try_into().map_err(|_| Obstacle::Effort)?)
    }

    /// The dials that a goal sets, and how far each must turn. `None` if some dial cannot meet the goal.
    fn equations(&self, goal: &TokenSet) -> Try<Option<(Vec<usize>, Vec<Residue>)>> {
        let (mut sites, mut wanted) = (Vec::new(), Vec::new());
        for (site, dial) in self.dials.iter().enumerate() {
            match dial.iter().positions(|&token| goal[token]).collect_vec()[..] {
                [] => return Ok(None),
                ref all if all.len() == dial.len() => {}
                [step] => {
                    sites.push(site);
                    wanted.push(self.scaled(site, step));
                }
                _ => return Err(Obstacle::Goal.into()),
            }
        }
        Ok(Some((sites, wanted)))
    }

    /// The cheapest counts that reach a goal, if any do. Without `costs`, any counts that do.
    pub fn solve(&self, goal: &TokenSet, costs: Option<&[i64]>, meter: &mut Meter) -> Try<Option<Counts>> {
        let Some((sites, wanted)) = self.equations(goal)? else { return Ok(None) };
        let echelon = self.echelon(&sites, meter)?;
        let Some(mut counts) = echelon.solve(&wanted) else { return Ok(None) };
        match costs {
            Some(costs) => counts = cheapest(counts, &echelon, costs, meter)?,
            None => self.join_repeats(&mut counts),
        }
        Ok(Some(counts.into_iter().map(u64::from).collect()))
    }

    /// Replaces the repeats of a move by one other move that does as much, wherever there is one.
    fn join_repeats(&self, counts: &mut [Residue]) {
        let move_with: FxHashMap<&[usize], usize> = self.steps.iter().map(Vec::as_slice).zip(0..).collect();
        for (repeated, steps) in self.steps.iter().enumerate() {
            let count = usize::from(counts[repeated]);
            let total =
                steps.iter().zip(&self.dials).map(|(step, dial)| step * count % dial.len()).collect_vec();
            if let Some(&single) = move_with.get(&total[..]).filter(|_| count > 1) {
                counts[repeated] = 0;
                counts[single] = ((usize::from(counts[single]) + 1) % self.modulus) as Residue;
            }
        }
    }

    /// So many steps of a dial, as steps of a dial whose size is the modulus.
    fn scaled(&self, site: usize, steps: usize) -> Residue {
        (self.modulus / self.dials[site].len() * steps) as Residue
    }

    fn echelon(&self, sites: &[usize], meter: &mut Meter) -> Try<Echelon> {
        let vector = |steps: &Vec<usize>| sites.iter().map(|&site| self.scaled(site, steps[site])).collect();
        Echelon::new(
            &self.steps.iter().map(vector).collect_vec(),
            sites.len(),
            self.modulus as Residue,
            meter,
        )
    }
}

/// The tokens of a site in a circular order that every move shifts, if there is one. The orders tried are that of the
/// codes, and the cycle of each move.
fn dial(tokens: &Tokens, site: usize) -> Option<Vec<usize>> {
    let orbit = tokens.orbit(site);
    if orbit.iter().any(|&token| tokens.list[token].site != site) {
        return None;
    }
    let mut by_code = orbit.iter().copied().sorted_by_key(|&token| &tokens.list[token].codes).collect_vec();
    let first = by_code.iter().position(|&token| token == site)?;
    by_code.rotate_left(first);
    let cycles = tokens.images.iter().map(|images| {
        let next = |&token: &usize| Some(images[token] as usize).filter(|&next| next != site);
        std::iter::successors(Some(site), next).collect_vec()
    });
    let shifts = |images: &Vec<u32>, dial: &[usize]| {
        let turned = dial.iter().cycle().skip_while(|&&token| token != images[site] as usize);
        dial.iter().zip(turned).all(|(&token, &image)| images[token] as usize == image)
    };
    let mut orders = [by_code].into_iter().chain(cycles.filter(|cycle| cycle.len() == orbit.len()).take(1));
    orders.find(|dial| tokens.images.iter().all(|images| shifts(images, dial)))
}
