//! What a run was asked, as text: all that decides which states it meets. Work folders and processes compare these.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Serialize, Deserialize)]
pub struct Question {
    pub puzzle: Puzzle,
    pub input: Input,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Puzzle {
    pub text: String,
    pub goal: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub text: Option<String>,
    pub set: BTreeMap<String, String>,
    pub after: Option<String>,
}

/// Of a value's JSON, without spaces.
pub fn checksum(value: &impl Serialize) -> u64 {
    xxh3_64(&serde_json::to_vec(value).expect("it is plain data"))
}
