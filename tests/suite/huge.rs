//! The commands on a puzzle that is too large for a plain search, and the cache of its tables.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::support::{Run, command, finish, run_in, run_with_stdin};

/// Fourteen tokens in a ring, of which a move reverses four: 87,178,291,200 states. Each move undoes itself.
const RING: &str = r#"
state.ring = { type = "[14] distinct 0..<14", start = "0..<14" }
goal.when = "ring == 0..<14"

[start]
do = "for i in [4, 5, 8, 9, 11, 9, 2, 1, 3, 6, 9, 6] { ring = turned(ring, i) }"

[define]
"turned(r, i)" = "[r[(2 * i + 17 - k) % 14] if (k + 14 - i) % 14 < 4 else r[k] for k in 0..<14]"

[[move]]
name = "t{i}"
for = "i in 0..<14"
do = "ring = turned(ring, i)"

# A copy of one move hides the symmetries, which would make the tables too small to be kept.
[[move]]
name = "copy"
do = "ring = turned(ring, 0)"
"#;
const UNSCRAMBLE: [&str; 12] = ["t6", "t9", "t6", "t3", "t1", "t2", "t9", "t11", "t9", "t8", "t5", "t4"];
const READ: &str = "tables: read from the cache";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("ring.toml"), RING).unwrap();
        Self(folder)
    }

    fn run(&self, command: &str, options: &[&str]) -> Run {
        run_in(self.0.path(), &[&[command, "ring.toml"], options].concat())
    }

    fn json(&self, command: &str, options: &[&str]) -> (i32, Json) {
        let run = self.run(command, &[options, &["--json"]].concat());
        (run.status, serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run}")))
    }

    fn solve_with_cache(&self) -> Run {
        self.run("solve", &["--cache", "kept/tables", "--verbose", "--threads", "1"])
    }

    fn tables(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.0.path().join("kept/tables")).unwrap();
        entries.map(|entry| entry.unwrap().path()).sorted().collect()
    }
}

type Change = fn(&mut Vec<u8>);

fn edit(path: &Path, change: Change) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_second_run_reads_its_tables_from_the_cache() {
    let folder = Folder::new();
    let (first, second) = (folder.solve_with_cache(), folder.solve_with_cache());
    assert!(first.notes(READ).is_empty() && !second.notes(READ).is_empty(), "{first}{second}");
    assert_eq!([&first.stdout, &second.stdout], [&folder.run("solve", &[]).stdout; 2]);
    assert!(folder.tables().iter().all(|path| path.extension().is_some_and(|end| end == "table")));
}

#[test]
fn a_damaged_table_is_noticed_and_replaced() {
    let damages: [(Change, _); 8] = [
        (|bytes| bytes.clear(), "is damaged"),
        (|bytes| bytes.truncate(40), "is damaged"),
        (|bytes| bytes.truncate(bytes.len() - 1), "is damaged"),
        (|bytes| bytes.push(0), "is damaged"),
        (|bytes| bytes[16] ^= 1, "holds another table"),
        (|bytes| bytes[32..48].fill(0xff), "is damaged"),
        (|bytes| *bytes.last_mut().unwrap() ^= 1, "is damaged"),
        (|bytes| bytes[64..].fill(0), "is damaged"),
    ];
    let folder = Folder::new();
    let answer = folder.solve_with_cache().stdout;
    let table = folder.tables().into_iter().min_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let sound = fs::read(&table).unwrap();
    for (damage, note) in damages {
        edit(&table, damage);
        let run = folder.solve_with_cache();
        assert!(run.status == 0 && run.stdout == answer && run.stderr.matches(note).count() == 1, "{run}");
        assert!(fs::read(&table).unwrap() == sound, "not replaced after:\n{run}");
    }
}

#[test]
fn what_is_not_a_table_is_neither_used_nor_replaced() {
    let folder = Folder::new();
    let answer = folder.solve_with_cache().stdout;
    let tables = folder.tables();
    tables.iter().for_each(|table| fs::write(table, "a shopping list").unwrap());
    fs::remove_file(&tables[0]).unwrap();
    fs::create_dir(&tables[0]).unwrap();

    let run = folder.solve_with_cache();
    assert!(run.stdout == answer && run.notes(READ).is_empty(), "{run}");
    assert_eq!(run.stderr.matches("is left as it is").count(), tables.len(), "{run}");
    assert!(
        tables[0].is_dir() && tables[1..].iter().all(|table| fs::read(table).unwrap() == b"a shopping list")
    );
}

#[test]
fn a_cache_that_cannot_be_written_costs_one_note() {
    let folder = Folder::new();
    let run = folder.run("solve", &["--cache", "ring.toml/tables"]);
    assert_eq!((run.status, &run.stdout), (0, &folder.run("solve", &[]).stdout));
    assert!(run.stderr.starts_with("note: cannot keep tables in ring.toml/tables: "), "{run}");
    assert_eq!(run.stderr.lines().count(), 1, "{run}");
}

#[test]
fn processes_can_fill_one_cache_together() {
    let folder = Folder::new();
    let start = || command(&["ring.toml", "--cache", "kept/tables"]).current_dir(&folder.0).spawn().unwrap();
    let runs = [start(), start(), start()].map(finish);
    assert!(runs.iter().all_equal() && runs[0].stderr.is_empty(), "{runs:?}");
    let later = folder.solve_with_cache();
    assert!(!later.notes(READ).is_empty() && !later.stderr.contains("afresh"), "{later}");
}

#[test]
fn a_plain_search_derives_nothing_and_says_what_it_has_ruled_out() {
    let run = Folder::new().run("solve", &["--search", "plain", "--max-states", "100000", "--verbose"]);
    assert!(run.status == 3 && run.notes("tables: ").is_empty(), "{run}");
    assert!(
        run.stderr.contains("at depth 5 after 100,000 states; no solution has fewer than 6 moves"),
        "{run}"
    );
}

#[test]
fn verify_finds_the_first_wrong_move() {
    let folder = Folder::new();
    let (status, verdict) = folder.json("verify", &["--moves", &UNSCRAMBLE.join(" ")]);
    assert_eq!((status, &verdict["status"]), (0, &"best".into()));
    for sound in [1, 6] {
        // The move after the sound ones takes back the last of them.
        let (before, after) = UNSCRAMBLE.split_at(sound);
        let moves = [before, &[before[sound - 1]; 2], after].concat().join(" ");
        let (status, verdict) = folder.json("verify", &["--moves", &moves, "--max-memory", "300M"]);
        assert_eq!((status, &verdict["move"]), (1, &(sound + 1).into()), "{verdict}");
    }
}

#[test]
fn verify_says_what_it_knows_when_it_is_stopped() {
    let moves = UNSCRAMBLE.join(" ");
    let (status, verdict) = Folder::new().json("verify", &["--moves", &moves, "--max-states", "20"]);
    let known = ["status", "limit", "length", "bound"].map(|key| &verdict[key]).iter().join(" ");
    assert_eq!((status, known.as_str()), (3, r#""stopped" "states" 12 2"#));
    assert_eq!(verdict["why"][0], "The moves are legal, and reach the goal in 12 moves.");
}

#[test]
fn after_report_and_hint_reach_as_far_as_solve() {
    let folder = Folder::new();
    assert_eq!(folder.json("solve", &["--after", UNSCRAMBLE[0]]).1["length"], 11);
    let report = folder.run("report", &["--max-memory", "100M", "--timeout", "600"]);
    assert!(report.status == 0 && report.stdout.contains("Solved in 12 moves."), "{}", report.stderr);
    let file = folder.0.path().join("ring.toml");
    let game = run_with_stdin(&["play", file.to_str().unwrap(), "--timeout", "600"], "hint\n");
    assert!(game.stdout.contains("A best way from here has 12 moves."), "{game}");
}
