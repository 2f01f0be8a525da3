//! The puzzle and input of a run, as text: everything that decides which states the run visits. A work folder compares
//! these to check that it resumes the same search, and processes compare them to check that they share one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Serialize, Deserialize)]
pub struct RunSpec {
    pub puzzle: PuzzleSpec,
    pub input: InputSpec,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct PuzzleSpec {
    pub text: String,
    /// The text of each file that the puzzle includes, by the name that `include` gives it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub included: BTreeMap<String, String>,
    pub goal: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct InputSpec {
    pub text: Option<String>,
    pub set: BTreeMap<String, String>,
    pub after: Option<String>,
}

/// The XXH3 hash of a value's compact JSON.
pub fn checksum(value: &impl Serialize) -> u64 {
    xxh3_64(&serde_json::to_vec(value).expect("it is plain data"))
}
