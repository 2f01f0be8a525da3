//! A puzzle's moves as permutations of tokens.
//!
//! A *site* is a few cells whose codes travel together, such as a piece's place and its twist. A *token* is a site with
//! the codes in it. A state has one token for each site, and a move carries each token to another, whatever the rest are.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::meter::{Meter, Obstacle, Try, require};

const MAX_TOKENS: usize = 1 << 17;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub site: usize,
    pub codes: SmallVec<[i64; 2]>,
}

/// A set of tokens. As a goal, it stands for the states that have only these.
pub type TokenSet = FixedBitSet;

pub struct Tokens {
    /// The cells of each site.
    pub sites: Vec<Vec<usize>>,
    /// Every token that can be reached. Those of the start come first, and so have the numbers of their sites.
    pub list: IndexSet<Token, FxBuildHasher>,
    /// For each generator, the number of the token to which it carries each token.
    pub images: Vec<Vec<u32>>,
    /// The code of each cell at the start.
    start: Vec<i64>,
}

impl Tokens {
    /// Finds the tokens to which so many generators can carry those of the start.
    pub fn reachable(
        sites: Vec<Vec<usize>>,
        start: &[i64],
        generators: usize,
        mut carry: impl FnMut(usize, &Token) -> Try<Token>,
        meter: &mut Meter,
    ) -> Try<Self> {
        let token = |(site, cells): (usize, &Vec<usize>)| Token {
            site,
            codes: cells.iter().map(|&cell| start[cell]).collect(),
        };
        let mut list: IndexSet<_, _> = sites.iter().enumerate().map(token).collect();
        let (mut images, mut done) = (vec![Vec::new(); generators], 0);
        while let Some(token) = list.get_index(done).cloned() {
            for (generator, images) in images.iter_mut().enumerate() {
                images.push(list.insert_full(carry(generator, &token)?).0 as u32);
            }
            done += 1;
            require(list.len() <= MAX_TOKENS, Obstacle::TooLarge)?;
            meter.spend(3 * generators)?;
        }
        let is_onto = |images: &Vec<u32>| {
            images.iter().map(|&image| image as usize).collect::<TokenSet>().count_ones(..) == done
        };
        require(images.iter().all(is_onto), Obstacle::NotPermutations)?;
        Ok(Self { sites, list, images, start: start.to_vec() })
    }

    pub fn those(&self, mut is_wanted: impl FnMut(&Token) -> bool) -> TokenSet {
        let mut set = TokenSet::with_capacity(self.list.len());
        set.extend(self.list.iter().positions(&mut is_wanted));
        set
    }

    /// The tokens of the start.
    pub fn start(&self) -> TokenSet {
        let mut set = TokenSet::with_capacity(self.list.len());
        set.insert_range(..self.sites.len());
        set
    }

    /// The tokens to which the generators can carry one, which comes first.
    pub fn orbit(&self, token: usize) -> Vec<usize> {
        let mut orbit = IndexSet::<usize, FxBuildHasher>::from_iter([token]);
        for done in 0.. {
            let Some(&token) = orbit.get_index(done) else { break };
            orbit.extend(self.images.iter().map(|images| images[token] as usize));
        }
        orbit.into_iter().collect()
    }

    /// The code of each cell, in the state that has these tokens and is otherwise like the start.
    pub fn state(&self, tokens: impl IntoIterator<Item = usize>) -> Vec<i64> {
        let mut state = self.start.clone();
        for Token { site, codes } in tokens.into_iter().map(|token| &self.list[token]) {
            self.sites[*site].iter().zip(codes).for_each(|(&cell, &code)| state[cell] = code);
        }
        state
    }
}
