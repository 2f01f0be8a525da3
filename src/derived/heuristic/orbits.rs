//! Symmetry reduction for a search over packed keys: each key is replaced by the least of its images.

use itertools::Itertools;

use crate::derived::heuristic::projection::Projection;
use crate::derived::model::Automorphism;

/// The most symmetries that are used. Their images of a chunk fill one cache line.
pub const MAX_IMAGES: usize = 8;
/// How many images are computed for a group of that size or less, which is much quicker.
const FEW_IMAGES: usize = 2;

pub struct Orbits {
    /// For each chunk of a key: its shift, and for each value of its bits what they give to each image.
    chunks: Vec<(u32, Vec<[u64; MAX_IMAGES]>)>,
    images: usize,
}

impl Orbits {
    /// `None` for a group of the identity alone. `projection` must have all the tokens, and no two identical ones.
    pub fn new(projection: &Projection, group: &[&Automorphism]) -> Option<Self> {
        let entry = |places: &Vec<_>| {
            std::array::from_fn(|lane| {
                let symmetry = group[lane % group.len()];
                places.iter().map(|&place: &u16| projection.bits_of(symmetry[usize::from(place)])).sum()
            })
        };
        let chunks =
            projection.chunk_places().map(|(shift, values)| (shift, values.iter().map(entry).collect_vec()));
        (group.len() > 1).then(|| Self { chunks: chunks.collect(), images: group.len() })
    }

    #[inline(always)]
    pub fn least(&self, key: u64) -> u64 {
        if self.images <= FEW_IMAGES {
            self.least_of::<FEW_IMAGES>(key)
        } else {
            self.least_of::<MAX_IMAGES>(key)
        }
    }

    #[inline(always)]
    fn least_of<const N: usize>(&self, key: u64) -> u64 {
        let mut images = [0; N];
        for (shift, entries) in &self.chunks {
            let entry = &entries[(key >> shift) as usize & (entries.len() - 1)];
            images = std::array::from_fn(|lane| images[lane] | entry[lane]);
        }
        images.into_iter().fold(u64::MAX, u64::min)
    }
}
