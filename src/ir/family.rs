//! Cases that are alike enough to be translated together.
//!
//! Translation takes values from a case: its inputs, its constants, its bounds and its packing. A [`Family`] knows
//! of each such [`Source`] either the one value that it has had, or an [`Outline`] of them all. The first stays a
//! constant of the code, and the second becomes a parameter. The code is right for any case, seen or not, that
//! agrees with its [`Signature`].

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::outline::Outline;
use crate::base::value::Value;
use crate::lang::eval::{Case, Domain, Values};
use crate::lang::instance::Instance;
use crate::lang::layout::Layout;
use crate::lang::typing::rules::Rules;

/// A larger value is neither kept nor passed, so code that needs one is not shared.
const MAX_WORDS: usize = 1 << 12;

/// Where a value is found in a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Input(usize),
    /// One that uses the input.
    Constant(usize),
    /// The bounds of a part of a state variable's cells.
    Low {
        variable: usize,
        part: usize,
    },
    High {
        variable: usize,
        part: usize,
    },
    /// What a variable's [`Field`](crate::lang::layout::Field) has by these names.
    Base(usize),
    Shift(usize),
    Width(usize),
}

impl Source {
    /// All that make up the types and the packing of a state.
    fn of_state(domains: &[Domain]) -> impl Iterator<Item = Self> {
        domains.iter().enumerate().flat_map(|(variable, domain)| {
            let bounded = (0..domain.parts.len()).filter(|&part| bounds(&domain.parts[part]).is_some());
            bounded
                .flat_map(move |part| [Self::Low { variable, part }, Self::High { variable, part }])
                .chain([Self::Base(variable), Self::Shift(variable), Self::Width(variable)])
        })
    }

    /// A constant has no value until the evaluator has needed it. It is not computed here, as that may never end.
    fn value<'a>(self, instance: &Instance<'a>) -> Option<Cow<'a, Value>> {
        let (case, fields) = (instance.case, &instance.layout.fields);
        let number = match self {
            Self::Input(index) => return Some(Cow::Borrowed(&case.inputs[index])),
            Self::Constant(index) => return case.known_constant(index).map(Cow::Borrowed),
            Self::Low { variable, part } => bounds(&case.domains[variable].parts[part])?.0,
            Self::High { variable, part } => bounds(&case.domains[variable].parts[part])?.1,
            Self::Base(variable) => fields[variable].base,
            Self::Shift(variable) => fields[variable].shift.into(),
            Self::Width(variable) => fields[variable].width.into(),
        };
        Some(Cow::Owned(Value::Int(number)))
    }
}

fn bounds(values: &Values) -> Option<(i64, i64)> {
    if let Values::Between(low, high) = *values { Some((low, high)) } else { None }
}

/// What is known of a source.
#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    Always(Value),
    Varying(Arc<Outline>),
}

impl Seen {
    /// What is known once `value` has been seen too, if that can be said.
    fn with(&self, value: &Value) -> Option<Self> {
        let outline = match self {
            Self::Always(same) if same == value => return Some(self.clone()),
            Self::Always(other) => Outline::of(other)?.widened(value)?,
            Self::Varying(outline) => outline.widened(value)?,
        };
        (outline.size() <= MAX_WORDS).then(|| Self::Varying(Arc::new(outline)))
    }

    /// The least and the greatest value of an integer.
    fn ends(&self) -> (i64, i64) {
        match self {
            Self::Always(value) => (value.int(), value.int()),
            Self::Varying(outline) if let Outline::Int(interval) = **outline => (interval.low, interval.high),
            Self::Varying(_) => unreachable!("a bound is an integer"),
        }
    }
}

/// What the cases of a family must agree on: their rules, and the types of their state variables. The bounds are
/// left out if a state is one word and has no lists, as code can repack that cheaply.
#[derive(PartialEq, Eq, Hash)]
pub struct FamilyKey {
    /// The address of the rules, which the family keeps alive.
    rules: usize,
    domains: Vec<Domain>,
    words: usize,
}

impl FamilyKey {
    pub fn of(instance: &Instance) -> Self {
        let (mut domains, words) = (instance.case.domains.clone(), instance.width());
        for values in domains.iter_mut().flat_map(|domain| &mut domain.parts) {
            if words == 1 && !instance.layout.has_lists() && bounds(values).is_some() {
                *values = Values::Between(0, 0);
            }
        }
        Self { rules: Arc::as_ptr(&instance.case.rules).addr(), domains, words }
    }
}

/// Cases of one [`FamilyKey`].
pub struct Family {
    rules: Arc<Rules>,
    /// Types that hold the states of all the cases, in as many words as each case's own.
    domains: Vec<Domain>,
    seen: FxHashMap<Source, Seen>,
    /// How many of the cases have made it wider.
    pub widenings: u64,
}

impl Family {
    /// A family for cases like this one, with none in it yet.
    pub fn like(instance: &Instance) -> Self {
        let (rules, domains) = (instance.case.rules.clone(), instance.case.domains.clone());
        Self { rules, domains, seen: FxHashMap::default(), widenings: 0 }
    }

    /// Widens the family to take in a case, as far as it can.
    pub fn add(&mut self, instance: &Instance) {
        let inputs = (0..self.rules.inputs.len()).map(Source::Input);
        let constants = (0..self.rules.constants.len()).map(Source::Constant);
        let mut news = FxHashMap::default();
        for source in Source::of_state(&self.domains).chain(inputs).chain(constants) {
            let Some(value) = source.value(instance).filter(|value| value.cells() <= MAX_WORDS) else {
                continue;
            };
            let seen = match self.seen.get(&source) {
                None => Some(Seen::Always(value.into_owned())),
                Some(before) => before.with(&value).filter(|now| now != before),
            };
            news.extend(seen.map(|seen| (source, seen)));
        }
        if news.is_empty() {
            return;
        }
        let mut widest = self.blank_case();
        for (variable, domain) in widest.domains.iter_mut().enumerate() {
            for (part, values) in domain.parts.iter_mut().enumerate() {
                let Values::Between(low, high) = values else { continue };
                *low = news.get(&Source::Low { variable, part }).map_or(*low, |seen| seen.ends().0);
                *high = news.get(&Source::High { variable, part }).map_or(*high, |seen| seen.ends().1);
            }
        }
        if Layout::new(&widest).is_ok_and(|layout| layout.words == instance.width()) {
            self.domains = widest.domains;
            self.seen.extend(news);
            self.widenings += 1;
        }
    }

    /// A case with the family's types and no input.
    pub(super) fn blank_case(&self) -> Case {
        let mut case = Case::new(self.rules.clone(), 0);
        case.domains.clone_from(&self.domains);
        case
    }

    /// That of code which has yet to use any input. It is `None` until a case has been added.
    pub(super) fn signature(&self) -> Option<Signature> {
        let mut signature = Signature::default();
        for source in Source::of_state(&self.domains) {
            signature.require(source, self)?;
        }
        Some(signature)
    }
}

/// What some code assumes of a case.
#[derive(Default)]
pub struct Signature {
    /// With where each one's parameters begin.
    sources: IndexMap<Source, (Seen, usize)>,
    words: usize,
}

impl Signature {
    /// Assumes what the family knows of a source, if anything. It gives that, and where its parameters begin.
    pub(super) fn require(&mut self, source: Source, family: &Family) -> Option<(Seen, usize)> {
        let seen = family.seen.get(&source)?;
        let entry = self.sources.entry(source).or_insert_with(|| {
            let first = self.words;
            if let Seen::Varying(outline) = seen {
                self.words += outline.size();
            }
            (seen.clone(), first)
        });
        Some(entry.clone())
    }

    /// The parameters for a case of the family's kinship, if it is all that the code assumes.
    pub fn parameters(&self, instance: &Instance) -> Option<Vec<i64>> {
        let mut words = Vec::with_capacity(self.words);
        let agrees = self.sources.iter().all(|(source, (seen, _))| {
            source.value(instance).is_some_and(|value| match seen {
                Seen::Always(assumed) => *assumed == *value,
                Seen::Varying(outline) => outline.write(&value, &mut words),
            })
        });
        agrees.then_some(words)
    }
}
