//! Proofs by counting the letters of a word, as Hofstadter counts the I's of MU.
//!
//! Each move is run on a word that is not known, to learn what it does to the counts (Parikh, 1966): it multiplies them,
//! and adds a number to each. The remainders that a count can come to are then few enough to list. Neither the word's
//! length nor its bound matters.

mod path;
mod run;
mod word;

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use crate::base::limits::Run;
use crate::base::value::{Ty, Value};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::Variable;
use path::{COUNTS, Exit, LENGTH, Path, Sum, Try};
use run::{Runner, Sym};
use word::{Effect, Word};

const MAX_LETTERS: usize = 8;
const MAX_MODULUS: i128 = 12;
/// The most expressions that are evaluated for one variable.
const FUEL: usize = 100_000;
/// The most vectors of remainders that are tried against the goals, for one modulus.
const MAX_TRIED: usize = 200_000;

/// A factor for each letter's count.
type Weights = Vec<i128>;

/// What is known of the counts in one kind of goal: each of these sums, with its constant, is a multiple of a number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Goal(Vec<(Weights, i128, i128)>);

/// All that the rules say of the letters of one variable.
struct Counts<'a> {
    instance: &'a Instance<'a>,
    variable: usize,
    alphabet: Vec<i64>,
    /// A letter that the word is taken to begin with, which every move must then keep there.
    head: Option<usize>,
    starts: BTreeSet<Vec<i128>>,
    /// For each `[[move]]`.
    effects: Vec<BTreeSet<Effect>>,
    goals: BTreeSet<Goal>,
}

/// A weighted count of a word's letters, and the remainders that it can come to, none of which a goal has.
pub struct LetterProof {
    pub variable: usize,
    pub alphabet: Vec<i64>,
    /// The place in the alphabet of a letter that the word always begins with, if the proof relies on one.
    pub head: Option<usize>,
    pub weights: Weights,
    pub modulus: i128,
    pub remainders: BTreeSet<i128>,
    /// The counts of the starts.
    pub starts: BTreeSet<i128>,
    /// For each `[[move]]`, the ways in which it can change the count: it multiplies by one number, and adds another.
    pub changes: Vec<BTreeSet<(i128, i128)>>,
    pub goals: GoalCounts,
}

/// What the weighted count of a goal can be.
pub enum GoalCounts {
    Values(Vec<i128>),
    Remainders(Vec<i128>),
}

pub fn prove(instance: &Instance) -> Run<Option<LetterProof>> {
    for variable in 0..instance.case.rules.variables.len() {
        let Some(mut counts) = Counts::of(instance, variable) else { continue };
        for head in [None, counts.head].into_iter().dedup() {
            counts.head = head;
            match counts.learn().map(|()| counts.proof()) {
                Ok(Some(proof)) => return Ok(Some(proof)),
                Err(Exit::Halted(halt)) => return Err(halt),
                Ok(None) | Err(Exit::Closed | Exit::Unknown) => {}
            }
        }
    }
    Ok(None)
}

fn weighed(weights: &[i128], counts: &[i128]) -> i128 {
    weights.iter().zip(counts).map(|(weight, count)| weight * count).sum()
}

impl<'a> Counts<'a> {
    /// The letter counts of the start states, if the variable is a word.
    fn of(instance: &'a Instance, variable: usize) -> Option<Self> {
        let field = &instance.layout.fields[variable];
        let alphabet = match instance.case.rules.variables[variable].type_.ty.item() {
            Ty::Char => field.alphabet.clone().unwrap_or_default(),
            Ty::Enum(names) if field.alphabet.is_none() => (0..names.labels.len() as i64).collect(),
            _ => Vec::new(),
        };
        if !(2..=MAX_LETTERS).contains(&alphabet.len()) || field.items.is_some() || instance.starts.is_empty()
        {
            return None;
        }
        let words = instance.starts.chunks(instance.width()).map(|start| instance.layout.read(field, start));
        let count = |word: &Value, letter: i64| {
            word.items().iter().filter(|item| item.int() == letter).count() as i128
        };
        let starts =
            words.clone().map(|word| alphabet.iter().map(|&letter| count(&word, letter)).collect()).collect();
        let first = words.map(|word| word.items().first().map(Value::int)).all_equal_value().ok().flatten();
        let head = first.and_then(|letter| alphabet.binary_search(&letter).ok());
        Some(Self { instance, variable, alphabet, head, starts, effects: Vec::new(), goals: BTreeSet::new() })
    }

    fn learn(&mut self) -> Try<()> {
        let (rules, mut fuel) = (&self.instance.case.rules, FUEL);
        let goal = rules.goal.as_ref().ok_or(Exit::Unknown)?;
        self.goals = self.on_each_path(&mut fuel, |runner| {
            runner.locals = vec![Sym::Opaque; goal.locals];
            // A claim does not hold where it cannot be evaluated, so no such word may be left out.
            let holds = match rules.is_claim {
                true => runner.supposing(|runner| runner.holds(&goal.expr))?,
                false => runner.holds(&goal.expr)?,
            };
            holds.then(|| self.goal_on(&runner.path)).ok_or(Exit::Closed)
        })?;
        if self.goals.iter().any(|goal| goal.0.is_empty()) || self.goals.is_empty() {
            return Err(Exit::Unknown);
        }
        let effects = rules.moves.iter().map(|rule| {
            self.on_each_path(&mut fuel, |runner| {
                runner.make(rule)?;
                let Sym::Word(word) = runner.state[self.variable].clone() else { return Err(Exit::Unknown) };
                let (alphabet, path) = (&self.alphabet, &mut runner.path);
                if let Some(head) = self.head
                    && word.first(alphabet, path)? != Some(alphabet[head])
                {
                    return Err(Exit::Unknown);
                }
                word.effect(alphabet, path)
            })
        });
        self.effects = effects.try_collect()?;
        Ok(())
    }

    fn on_each_path<T: Ord>(
        &self,
        fuel: &mut usize,
        run: impl Fn(&mut Runner) -> Try<T>,
    ) -> Try<BTreeSet<T>> {
        let (mut results, mut next, mut machine) =
            (BTreeSet::new(), Some(Path::default()), self.instance.machine());
        while let Some(mut path) = next {
            self.instance.limits().poll().map_err(|limit| Exit::Halted(limit.into()))?;
            *fuel = fuel.checked_sub(COUNTS + self.alphabet.len()).ok_or(Exit::Unknown)?;
            let state = self.any_state(&mut path)?;
            let mut runner = Runner {
                machine: &mut machine,
                alphabet: &self.alphabet,
                path,
                state,
                locals: Vec::new(),
                fuel,
            };
            match run(&mut runner) {
                Ok(result) => _ = results.insert(result),
                Err(Exit::Closed) => {}
                Err(exit) => return Err(exit),
            }
            next = runner.path.successor();
        }
        Ok(results)
    }

    /// Gives a path its first symbols, and what is known of them in any state.
    fn any_state(&self, path: &mut Path) -> Try<Vec<Sym>> {
        for _ in 0..COUNTS + self.alphabet.len() {
            let symbol = path.fresh()?;
            path.require_at_least(&symbol, &Sum::of(0))?;
        }
        let length = Sum::symbol(LENGTH);
        if let Some(fixed) = self.instance.case.domains[self.variable].fixed_length(0) {
            path.require_at_least(&length, &Sum::of(fixed as i64))?;
            path.require_at_least(&Sum::of(fixed as i64), &length)?;
        }
        if let Some(head) = self.head {
            path.require_at_least(&length, &Sum::of(1))?;
            path.letters.push((Sum::of(0), head));
        }
        let variables = self.instance.case.rules.variables.iter().enumerate();
        let value = |(index, variable): (usize, &Variable)| match &variable.type_.ty {
            _ if index == self.variable => Ok(Sym::Word(Word::whole())),
            Ty::Int | Ty::Bool | Ty::Char | Ty::Enum(_) => path.fresh().map(Sym::Int),
            _ => Ok(Sym::Opaque),
        };
        variables.map(value).collect()
    }

    /// What a path on which the goal holds says of the counts.
    fn goal_on(&self, path: &Path) -> Goal {
        let letters = self.alphabet.len();
        let unit = |letter: usize| (0..letters).map(|other| i128::from(other == letter)).collect_vec();
        if path.gap(&Sum::symbol(LENGTH), &Sum::of(0)) == Some(path.letters.len() as i128)
            && path.letters.iter().all(|(position, _)| position.known().is_some())
        {
            let count = |letter| path.letters.iter().filter(|(_, read)| *read == letter).count() as i128;
            return Goal((0..letters).map(|letter| (unit(letter), -count(letter), 0)).collect());
        }
        let of_counts =
            path.multiples.iter().filter(|(sum, _)| sum.terms.keys().all(|&it| it < COUNTS + letters));
        let condition = |(sum, modulus): &(Sum, i128)| {
            let factor = |symbol: usize| sum.terms.get(&symbol).copied().unwrap_or(0);
            (
                (0..letters).map(|letter| factor(COUNTS + letter) + factor(LENGTH)).collect(),
                sum.constant,
                *modulus,
            )
        };
        Goal(of_counts.map(condition).collect())
    }

    /// The simplest: one letter, then the length, then a difference or a sum of two.
    fn proof(&self) -> Option<LetterProof> {
        let letters = self.alphabet.len();
        let with = |terms: &[(usize, i128)]| {
            (0..letters)
                .map(|letter| terms.iter().find(|term| term.0 == letter).map_or(0, |term| term.1))
                .collect_vec()
        };
        let singles = (0..letters).map(|letter| with(&[(letter, 1)]));
        let pairs = iproduct!([-1, 1], (0..letters).tuple_combinations())
            .map(|(sign, (a, b))| with(&[(a, 1), (b, sign)]));
        let in_goals =
            (2..=MAX_MODULUS).filter_map(|modulus| Some((modulus, self.remainders_in_goals(modulus)?)));
        let in_goals = in_goals.collect_vec();
        iproduct!(singles.chain([vec![1; letters]]).chain(pairs), &in_goals).find_map(
            |(weights, (modulus, goals))| {
                let (remainders, modulus) = (self.remainders(&weights, *modulus), *modulus);
                let in_goals = goals.iter().map(|counts| weighed(&weights, counts).rem_euclid(modulus));
                let is_proof =
                    !goals.is_empty() && !in_goals.clone().any(|count| remainders.contains(&count));
                let change = |effect: &Effect| (effect.times, weighed(&weights, &effect.plus));
                is_proof.then(|| LetterProof {
                    variable: self.variable,
                    alphabet: self.alphabet.clone(),
                    head: self.head,
                    starts: self.starts.iter().map(|start| weighed(&weights, start)).collect(),
                    changes: self
                        .effects
                        .iter()
                        .map(|effects| effects.iter().map(change).collect())
                        .collect(),
                    goals: self.values_in_goals(&weights).map_or_else(
                        || GoalCounts::Remainders(in_goals.sorted().dedup().collect()),
                        GoalCounts::Values,
                    ),
                    weights: weights.clone(),
                    modulus,
                    remainders,
                })
            },
        )
    }

    /// The weighted counts of the goals, if each goal fixes the count of every letter that has a weight.
    fn values_in_goals(&self, weights: &[i128]) -> Option<Vec<i128>> {
        let value = |Goal(conditions): &Goal| {
            let count = |letter: usize| {
                let is_alone = |form: &[i128]| {
                    form.iter().enumerate().all(|(at, &factor)| factor == i128::from(at == letter))
                };
                let equation = conditions.iter().find(|(form, _, divisor)| *divisor == 0 && is_alone(form));
                equation.map(|(_, constant, _)| -constant)
            };
            let terms = weights.iter().enumerate().filter(|(_, weight)| **weight != 0);
            terms.map(|(letter, weight)| Some(weight * count(letter)?)).sum::<Option<i128>>()
        };
        let values: BTreeSet<_> = self.goals.iter().map(value).collect::<Option<_>>()?;
        Some(values.into_iter().collect())
    }

    /// Every vector of remainders that the counts of a goal may have, unless there are too many to try.
    fn remainders_in_goals(&self, modulus: i128) -> Option<Vec<Vec<i128>>> {
        let vectors = (modulus as usize).checked_pow(self.alphabet.len() as u32)?;
        let allows = |Goal(conditions): &Goal, counts: &[i128]| {
            conditions.iter().all(|(weights, constant, divisor)| {
                (weighed(weights, counts) + constant) % num_integer::gcd(*divisor, modulus) == 0
            })
        };
        let all = self.alphabet.iter().map(|_| 0..modulus).multi_cartesian_product();
        let allowed = all.filter(|counts| self.goals.iter().any(|goal| allows(goal, counts)));
        (vectors.saturating_mul(self.goals.len()) <= MAX_TRIED).then(|| allowed.collect())
    }

    /// The remainders that a weighted count can reach.
    fn remainders(&self, weights: &[i128], modulus: i128) -> BTreeSet<i128> {
        let (mut reached, mut pending) =
            (BTreeSet::new(), self.starts.iter().map(|it| weighed(weights, it)).collect_vec());
        while let Some(count) = pending.pop().map(|count| count.rem_euclid(modulus)) {
            if reached.insert(count) {
                pending.extend(
                    self.effects.iter().flatten().map(|it| it.times * count + weighed(weights, &it.plus)),
                );
            }
        }
        reached
    }
}
