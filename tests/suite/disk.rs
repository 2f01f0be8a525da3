//! `--work-dir`: the same answers as in memory, whenever the program is killed, and whatever is done to the folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use tempfile::TempDir;

use crate::support::{Run, command, finish, run, run_in};

/// Searches with and without a symmetry, moves that can be undone, a solution, and several cases.
pub const SEARCHES: &[&[&str]] = &[
    &["pots", "-i", "3 5 4"],
    &["pots", "-i", "2 4 3", "--why"],
    &["balls"],
    &["solve", "tiles", "--json", "--trace"],
    &["tiles", "-i", "3 3  2 1 3 4 5 6 7 8 0"],
    &["ball-sort", "--json"],
    &["find-multiple", "-i", "2 6 19 0"],
    &["stats", "ball-sort", "-i", "5 3"],
    &["stats", "pancake", "-i", "7", "--json"],
    &["stats", "rubik", "--max-depth", "3"],
    &["stats", "pots", "-i", "3 5 4", "--max-depth", "7"],
    &["stats", "pots", "-i", "3 5 4", "--goal", "a == 1", "--after", "FILL(1)"],
    &["pots", "-i", "3 5 4", "--goal", "10 / (b - 2) == 7"],
];

const POTS: &[&str] = &["stats", "pots", "-i", "30 47 4"];

/// Runs in `place`, with the work folder `work`.
fn on_disk(place: &TempDir, args: &[&str], more: &[&str]) -> Run {
    run_in(place.path(), &[args, &["--work-dir", "work"], more].concat())
}

/// A place whose work folder holds half of a search.
fn begun(args: &[&str]) -> TempDir {
    let place = TempDir::new().unwrap();
    assert_eq!(on_disk(&place, args, &["--max-states", "60"]).status, 3);
    place
}

pub fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap());
    fs::read_dir(folder).unwrap().map(Result::unwrap).map(read).collect()
}

/// Requires an error that leaves the work folder as it was.
fn refused(place: &TempDir, args: &[&str]) -> Run {
    let before = contents(&place.path().join("work"));
    let run = on_disk(place, args, &[]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{run}");
    assert!(contents(&place.path().join("work")) == before, "the folder has changed: {run}");
    run
}

#[test]
fn answers_are_those_of_a_search_in_memory_and_are_given_again() {
    for args in SEARCHES {
        let (place, expected) = (TempDir::new().unwrap(), run(args));
        assert_eq!(on_disk(&place, args, &[]), expected, "{args:?}");
        assert_eq!(on_disk(&place, args, &["--quiet"]).stdout, expected.stdout, "{args:?} again");
    }
}

#[test]
fn a_run_that_is_killed_at_fifty_moments_loses_only_the_layer_in_hand() {
    let searches: [&[&str]; 2] = [&["tiles", "--json"], &["stats", "ball-sort", "-i", "6 3"]];
    let mut rng = Rng::with_seed(15);
    let depth_in = |line: &str, before: &str| -> Option<usize> {
        line.strip_prefix(before)?.split([':', ',']).next()?.parse().ok()
    };
    for args in searches {
        let (expected, mut kills) = (run(args).stdout, 0);
        while kills < 25 {
            let (place, mut committed) = (TempDir::new().unwrap(), None);
            while kills < 25 {
                let mut program = command(&[args, &["--work-dir", "work", "--verbose"]].concat());
                let mut child = program.current_dir(place.path()).spawn().unwrap();
                let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
                let mut layers = notes.by_ref().filter_map(|line| {
                    let resumed = depth_in(&line, "note: going on from depth ");
                    assert!(resumed.is_none() || resumed >= committed, "{line}, after {committed:?}");
                    assert!(!line.starts_with("error"), "{line}");
                    let depth = depth_in(&line, "note: layer ")?;
                    assert!(Some(depth) > committed, "{line}, after {committed:?}");
                    committed = Some(depth);
                    committed
                });
                let wanted = rng.usize(0..3);
                if layers.by_ref().take(wanted).count() < wanted {
                    child.wait().unwrap();
                    break;
                }
                std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
                child.kill().unwrap();
                kills += usize::from(!child.wait().unwrap().success());
            }
            assert_eq!(on_disk(&place, args, &[]).stdout, expected, "{args:?}");
            assert_eq!(contents(&place.path().join("work")).len(), 3, "more than the answer is left");
        }
    }
}

#[test]
fn a_stop_says_where_the_work_is_and_the_next_run_that_it_goes_on() {
    let place = TempDir::new().unwrap();
    let pots = ["pots", "-i", "3 5 4"];
    let runs = [on_disk(&place, &pots, &["--max-states", "6"]), on_disk(&place, &pots, &[])];
    insta::assert_snapshot!(format!("{}\n{}", runs[0], runs[1]));
}

#[test]
fn a_stop_on_memory_mentions_the_options_where_they_would_serve() {
    let mentions = |command| {
        let run = run(&[command, "ball-sort", "-i", "12 3", "--max-memory", "48MiB"]);
        assert_eq!(run.status, 3, "{run}");
        run.stderr.contains("`--work-dir`") && run.stderr.contains("`--hosts`")
    };
    assert!(mentions("stats") && !mentions("states"));
}

#[test]
fn only_moves_that_can_be_undone_let_it_forget() {
    let forgets = |args: &[&str]| {
        let run =
            on_disk(&TempDir::new().unwrap(), &[&["stats", "-v"], args].concat(), &["--max-states", "50000"]);
        run.stderr.contains("every move can be undone")
    };
    assert!(forgets(&["tiles"]) && forgets(&["rubik"]) && forgets(&["pancake", "-i", "8"]));
    assert!(!forgets(&["peg-solitaire"]) && !forgets(&["ball-sort", "-i", "6 3"]));
}

#[test]
fn other_searches_refuse_the_options_and_make_no_folder() {
    let place = TempDir::new().unwrap();
    let rules = "state.n = { type = '0..3', start = 0 }\n[[move]]\nname = 'up'\ndo = 'n += 1'\n";
    let files = [
        ("aimless.toml", rules.to_owned()),
        ("costs.toml", format!("{rules}cost = 'n + 1'\n[goal]\nwhen = 'n == 3'")),
        ("ways.toml", format!("{rules}[goal]\nwhen = 'n == 3'\n[output]\nsolved = '{{result.ways}}'")),
    ];
    files.iter().for_each(|(name, text)| fs::write(place.path().join(name), text).unwrap());
    let commands = ["analyze balls", "aimless.toml", "costs.toml", "ways.toml", "balls --all", "balls --any"];
    let shown =
        commands.map(|line| format!("$ {line}\n{}", on_disk(&place, &Vec::from_iter(line.split(' ')), &[])));
    insta::assert_snapshot!(shown.join("\n"));
    assert!(!place.path().join("work").exists());
}

#[test]
fn a_folder_is_for_one_puzzle_and_one_input() {
    let place = begun(POTS);
    let others: [&[&str]; 4] = [
        &["stats", "balls"],
        &["stats", "pots", "-i", "30 47 5"],
        &["stats", "pots", "-i", "30 47 4", "--goal", "a == 1"],
        &["stats", "pots", "-i", "30 47 4", "--after", "FILL(1)"],
    ];
    insta::assert_snapshot!(others.map(|args| refused(&place, args).to_string()).join("\n"));
    assert_eq!(on_disk(&place, POTS, &[]).stdout, run(POTS).stdout);
}

#[test]
fn any_damage_is_found_and_nothing_is_destroyed() {
    let (place, mut rng) = (begun(POTS), Rng::with_seed(3));
    let folder = place.path().join("work");
    for (name, whole) in contents(&folder).into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        for round in 0..12 {
            let (mut damaged, at) = (whole.clone(), rng.usize(..whole.len() - 1));
            match round % 4 {
                0 => damaged.truncate(at),
                _ => damaged[at] ^= 0x40,
            }
            fs::write(folder.join(&name), damaged).unwrap();
            let run = refused(&place, POTS);
            assert!(run.stderr.contains(&name), "{name} at {at}: {run}");
        }
        if !name.ends_with(".layer") {
            fs::remove_file(folder.join(&name)).unwrap();
            assert!(refused(&place, POTS).stderr.contains(&name));
        }
        fs::write(folder.join(&name), whole).unwrap();
    }
    assert_eq!(on_disk(&place, POTS, &[]).stdout, run(POTS).stdout);
}

#[test]
fn files_that_it_did_not_make_are_left_alone() {
    let place = begun(POTS);
    let folder = place.path().join("work");
    let strangers =
        ["notes.txt", "case1-count-007.layer", "case1-count-2.layer.draft", "case1-count-40.keys.draft"];
    strangers.iter().for_each(|name| fs::write(folder.join(name), "mine").unwrap());
    let blocked = on_disk(&place, POTS, &[]);
    assert!(blocked.status == 2 && blocked.stderr.contains("40.keys.draft is in the way"), "{blocked}");
    fs::rename(folder.join(strangers[3]), folder.join("moved")).unwrap();
    assert_eq!(on_disk(&place, POTS, &[]).stdout, run(POTS).stdout);
    assert_eq!(contents(&folder).values().filter(|bytes| *bytes == b"mine").count(), strangers.len());
}

#[test]
fn a_second_process_is_kept_out() {
    let place = begun(POTS);
    let lock = fs::File::open(place.path().join("work/puzzlerun.lock")).unwrap();
    lock.lock().unwrap();
    assert!(refused(&place, POTS).stderr.starts_with("error: another process is at work in work\n"));
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_after_which_the_search_goes_on() {
    let (place, args) = (TempDir::new().unwrap(), ["stats", "tiles"]);
    let mut cramped = std::process::Command::new("bash");
    cramped
        .args(["-c", "ulimit -f 40; exec \"$0\" stats tiles --work-dir work"])
        .arg(command(&[]).get_program());
    let piped = std::process::Stdio::piped;
    cramped.current_dir(place.path()).stdin(std::process::Stdio::null()).stdout(piped()).stderr(piped());
    let full = finish(cramped.spawn().unwrap());
    assert!(full.status == 2 && full.stderr.contains("the disk is full"), "{full}");
    assert!(contents(&place.path().join("work")).keys().all(|name| !name.ends_with(".draft")));
    let again = on_disk(&place, &args, &[]);
    assert!(again.stderr.contains("going on from depth"), "{again}");
    assert_eq!(again.stdout, run(&args).stdout);
}

/// Each folder holds half of a count and half of a search for a solution, and must never be written again.
#[test]
fn folders_of_format_1_go_on() {
    for (fixture, puzzle) in
        [("tiles", ["tiles", "-i", "2 4  0 7 2 1 4 3 6 5"]), ("ball-sort", ["ball-sort", "-i", "4 3"])]
    {
        let place = TempDir::new().unwrap();
        fs::create_dir(place.path().join("work")).unwrap();
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/work-folders").join(fixture);
        for (name, bytes) in contents(&stored) {
            fs::write(place.path().join("work").join(name), bytes).unwrap();
        }
        for command in ["stats", "solve"] {
            let args = [&[command], &puzzle[..]].concat();
            let resumed = on_disk(&place, &args, &[]);
            assert!(resumed.stderr.starts_with("note: going on from depth"), "{resumed}");
            assert_eq!(resumed.stdout, run(&args).stdout);
        }
    }
}
