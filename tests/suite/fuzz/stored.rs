//! Work folders and tables. Damage by accident must not change an answer. Damage whose checksums have been made to
//! fit may do that, as nothing could tell, but it must cause no panic.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::Value as Json;
use tempfile::TempDir;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::fuzz;
use crate::disk::contents;
use crate::support::{Run, run_in};

const LIMITS: [&str; 4] = ["--timeout", "5", "--max-memory", "500M"];

/// A command, what it has stored in the folder `kept`, and what it should go on to print.
struct Stored {
    args: Vec<&'static str>,
    files: Vec<(String, Vec<u8>)>,
    answer: String,
}

impl Stored {
    /// `at_first` are options for only the run that stores.
    fn by(command: &'static str, at_first: &[&str]) -> Self {
        let (place, args) = (TempDir::new().unwrap(), Vec::from_iter(command.split('|')));
        run_in(place.path(), &[&args, at_first].concat());
        let files = contents(&place.path().join("kept")).into_iter().filter(|(_, bytes)| !bytes.is_empty());
        Self { files: files.collect(), answer: run_in(place.path(), &args).stdout, args }
    }

    /// Runs the command again, after `change` has had the name and the bytes of one file.
    fn run_after(&self, rng: &mut Rng, change: impl Fn(&Path, &mut Vec<u8>, &mut Rng)) -> Run {
        let (place, victim) = (TempDir::new().unwrap(), rng.usize(..self.files.len()));
        fs::create_dir(place.path().join("kept")).unwrap();
        for (number, (name, mut bytes)) in self.files.iter().cloned().enumerate() {
            let path = place.path().join("kept").join(name);
            if number == victim {
                change(&path, &mut bytes, rng);
            }
            fs::write(path, bytes).unwrap();
        }
        let run = run_in(place.path(), &[&self.args[..], &LIMITS].concat());
        assert!(matches!(run.status, 0 | 2 | 3), "{:?}: {run}", self.args);
        run
    }
}

/// Overwrites a few bytes.
fn scribble(bytes: &mut [u8], rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    let end = bytes.len().min(at + rng.choice([1, 1, 8, 4096]).unwrap());
    match rng.u8(..4) {
        0 => bytes[at..end].fill(0),
        1 => bytes[at..end].fill(0xff),
        2 => rng.fill(&mut bytes[at..end]),
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
}

fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    match rng.u8(..5) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, rng.u8(..)),
        _ => scribble(bytes, rng),
    }
}

/// Changes one number, flag or list.
fn distort(json: &mut Json, rng: &mut Rng) {
    match json {
        Json::Object(fields) => distort(rng.choice(fields.values_mut().collect::<Vec<_>>()).unwrap(), rng),
        Json::Array(items) if items.is_empty() => items.push(rng.u64(..8).into()),
        Json::Array(items) => match (rng.usize(..items.len()), rng.u8(..6)) {
            (at, 0) => drop(items.remove(at)),
            (at, 1) => items.push(items[at].clone()),
            (at, _) => distort(&mut items[at], rng),
        },
        Json::Bool(flag) => *flag = !*flag,
        Json::Number(number) => {
            let old = number.as_u64().unwrap();
            let near = [0, old.wrapping_add(1), old.saturating_sub(1), old / 2];
            let far = [u16::MAX.into(), u32::MAX.into(), u64::MAX];
            *json = rng.choice([&near[..], &far].concat()).unwrap().into();
        }
        Json::Null | Json::String(_) => *json = "exhausted".into(),
    }
}

/// Changes a block or the index of a file of states, and makes its checksums fit.
fn forge_states(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let trailer = bytes.split_off(bytes.len() - 16);
    let length = u64::from_le_bytes(trailer[..8].try_into().unwrap()) as usize;
    let mut index: Json = serde_json::from_slice(&bytes.split_off(bytes.len() - length)).unwrap();
    let partitions = index["partitions"].as_array_mut().unwrap().iter_mut();
    let blocks: Vec<_> = partitions.flat_map(|blocks| blocks.as_array_mut().unwrap()).collect();
    match rng.choice(blocks).filter(|_| rng.u8(..3) == 0) {
        Some(block) => {
            let [at, length] = ["at", "bytes"].map(|key| block[key].as_u64().unwrap() as usize);
            scribble(&mut bytes[at..at + length], rng);
            block["checksum"] = xxh3_64(&bytes[at..at + length]).into();
        }
        None => distort(&mut index[rng.choice(["layer", "partitions"]).unwrap()], rng),
    }
    let index = serde_json::to_vec(&index).unwrap();
    let trailer = [index.len() as u64, xxh3_64(&index)].map(u64::to_le_bytes);
    bytes.extend([&index, trailer.as_flattened()].concat());
}

#[test]
fn work_folders() {
    let halfway = ["--max-states", "60"];
    let folders = [
        Stored::by("stats|pots|-i|30 47 4|--work-dir|kept", &halfway),
        Stored::by("solve|tiles|-i|2 3  4 5 0 1 2 3|--work-dir|kept", &halfway),
        Stored::by("solve|ball-sort|-i|3 2|--work-dir|kept", &["--max-states", "20"]),
        Stored::by("solve|pots|-i|3 5 4|--work-dir|kept", &[]),
    ];
    fuzz(120, |rng| {
        let (stored, is_forged) = (rng.choice(&folders).unwrap(), rng.bool());
        let run =
            stored.run_after(rng, |path, bytes, rng| match is_forged && !path.ends_with("puzzlerun.json") {
                true => forge_states(bytes, rng),
                false => damage(bytes, rng),
            });
        assert!(is_forged || run.status == 2 || run.stdout == stored.answer, "{:?}: {run}", stored.args);
        run.status == 2
    });
}

#[test]
fn tables() {
    // The magic, the key and the length come before the checksum, and the table after it.
    const CHECKSUM: std::ops::Range<usize> = 48..64;
    let caches = [
        Stored::by("fifteen|-i|15 1 10 13 3 0 9 4 2 12 6 7 5 14 11 8|--cache|kept", &[]),
        Stored::by("rubik|-i|R U F D L B R2 U' F D2 L' B|--cache|kept", &[]),
    ];
    fuzz(12, |rng| {
        let (stored, is_forged) = (rng.choice(&caches).unwrap(), rng.bool());
        let run = stored.run_after(rng, |_, bytes, rng| {
            if !is_forged {
                return damage(bytes, rng);
            }
            let (header, table) = bytes.split_at_mut(CHECKSUM.end);
            (0..rng.usize(1..50)).for_each(|_| scribble(table, rng));
            header[CHECKSUM].copy_from_slice(&xxh3_128(table).to_le_bytes());
        });
        assert!(is_forged || run.status == 3 || run.stdout == stored.answer, "{:?}: {run}", stored.args);
        run.stderr.contains("built afresh")
    });
}
