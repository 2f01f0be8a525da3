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
    &["solve", "fifteen", "-i", EIGHT_PUZZLE, "--json", "--trace"],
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

/// Three dials, whose order does not matter: 27 states, of 10 forms. To solve it is also to count its states.
pub const DIALS: &str = "state.dial = { type = '[3] 0..2', start = [0, 0, 0] }
move = [{ name = 'turn {i}', for = 'i in 0..2', do = 'dial[i] = (dial[i] + 1) % 3' }]
symmetry.do = 'dial = sort(dial)'
goal.when = 'dial == [2, 2, 2]'
output.solved = '{result.length} moves, {result.states} states'
";
/// It takes 30 moves. `tiles` would solve it with its estimate in memory, and without on disk.
const EIGHT_PUZZLE: &str = "8 7 6\n5 4 3\n2 1 0";
/// A goal that tells apart the states of one form.
pub const LOPSIDED: &str = "dial == [2, 1, 0]";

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

/// A place whose work folder is one that a release has written.
fn released(fixture: &str) -> TempDir {
    let place = TempDir::new().unwrap();
    fs::create_dir(place.path().join("work")).unwrap();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/work-folders").join(fixture);
    for (name, bytes) in contents(&stored) {
        fs::write(place.path().join("work").join(name), bytes).unwrap();
    }
    place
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
    let searches: [&[&str]; 2] =
        [&["fifteen", "-i", EIGHT_PUZZLE, "--json"], &["stats", "ball-sort", "-i", "6 3"]];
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
        fs::remove_file(folder.join(&name)).unwrap();
        assert!(refused(&place, POTS).stderr.contains(&name), "{name} is not missed");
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
fn keys_alone_are_not_taken_for_a_new_folder() {
    let place = begun(POTS);
    let folder = place.path().join("work");
    for name in
        contents(&folder).into_keys().filter(|name| name.ends_with(".layer") || name.ends_with(".json"))
    {
        fs::remove_file(folder.join(name)).unwrap();
    }
    assert!(refused(&place, POTS).stderr.contains("no puzzlerun.json"));
}

/// After a cut in the power, a file may have its length but not its bytes.
#[test]
fn drafts_that_are_filled_with_zeros_are_replaced() {
    let new = TempDir::new().unwrap();
    fs::create_dir(new.path().join("work")).unwrap();
    let drafts = ["case1-count-40.layer.draft", "case1-count-40.keys.draft", "case1-count-2.keys.draft"];
    for (place, drafts) in [(begun(POTS), &drafts[..]), (new, &["puzzlerun.json.draft"])] {
        let folder = place.path().join("work");
        drafts.iter().for_each(|name| fs::write(folder.join(name), [0; 4096]).unwrap());
        assert_eq!(on_disk(&place, POTS, &[]).stdout, run(POTS).stdout);
        assert_eq!(contents(&folder).len(), 3, "more than the answer is left");
    }
}

#[test]
fn a_table_that_is_filled_with_zeros_is_replaced() {
    let (place, args) = (TempDir::new().unwrap(), ["rubik", "-i", "R U F D L B R2 U' F", "--cache", "kept"]);
    let (answer, folder) = (run_in(place.path(), &args).stdout, place.path().join("kept"));
    for (name, bytes) in contents(&folder) {
        fs::write(folder.join(name), vec![0; bytes.len()]).unwrap();
    }
    let again = run_in(place.path(), &args);
    assert!(again.stdout == answer && again.stderr.contains("is damaged"), "{again}");
    assert!(contents(&folder).values().any(|bytes| bytes.starts_with(b"puzzlerun table")));
    assert!(!again.stderr.contains("left as it is"), "{again}");
}

#[test]
fn commands_that_differ_on_the_symmetry_share_a_folder_and_no_files() {
    for commands in [["stats", "solve"], ["solve", "stats"]] {
        let place = TempDir::new().unwrap();
        fs::write(place.path().join("dials.toml"), DIALS).unwrap();
        let commands = commands.map(|command| [command, "dials.toml", "--goal", LOPSIDED]);
        for limit in ["2", "8", "20"] {
            commands
                .iter()
                .for_each(|args| assert_ne!(on_disk(&place, args, &["--max-states", limit]).status, 2));
        }
        for args in commands.iter().cycle().take(4) {
            assert_eq!(on_disk(&place, args, &[]).stdout, run_in(place.path(), args).stdout, "{commands:?}");
        }
        assert_eq!(on_disk(&place, &["dials.toml", "--goal", LOPSIDED], &[]).stdout, "3 moves, 27 states\n");
    }
}

#[test]
fn a_plain_search_does_not_go_on_from_one_that_has_dropped_layers() {
    let (tiles, plain) = (["stats", "tiles"], ["stats", "tiles", "--search", "plain"]);
    let place = TempDir::new().unwrap();
    assert_eq!(on_disk(&place, &plain, &["--max-states", "10000"]).status, 3);
    let derived = on_disk(&place, &tiles, &["--max-states", "20000"]);
    assert!(derived.status == 3 && derived.stderr.contains("going on from depth"), "{derived}");
    assert!(refused(&place, &plain).stderr.contains("was begun without `--search plain`"));
    assert_eq!(on_disk(&place, &tiles, &[]).stdout, run(&tiles).stdout);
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

/// It fails `fsync` on folders, with the error and from the call that the environment names.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const FAILING_FSYNC: &str = r#"
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

int fsync(int file) {
    static int calls;
    struct stat status;
    if (fstat(file, &status) || !S_ISDIR(status.st_mode) || calls++ < atoi(getenv("GOOD_CALLS"))) return 0;
    errno = atoi(getenv("ERROR"));
    return -1;
}
"#;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_folder_that_fails_to_sync_is_an_error_and_keeps_its_older_layer() {
    use nix::errno::Errno;
    let build = TempDir::new().unwrap();
    fs::write(build.path().join("fsync.c"), FAILING_FSYNC).unwrap();
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "fsync.so", "fsync.c"]).current_dir(&build);
    assert!(compiler.status().unwrap().success());
    let failing = |place: &TempDir, error: Errno, good_calls: usize| {
        let mut program = command(&[POTS, &["--work-dir", "work"]].concat());
        program.env("LD_PRELOAD", build.path().join("fsync.so")).current_dir(place);
        program.env("ERROR", (error as i32).to_string()).env("GOOD_CALLS", good_calls.to_string());
        finish(program.spawn().unwrap())
    };
    // In turn these are the syncs of the new folder's name, the manifest, the keys of a layer, and a layer.
    for (good_calls, layers) in [(0, 0), (1, 0), (10, 1), (11, 2)] {
        let place = TempDir::new().unwrap();
        for good_calls in [good_calls, 0] {
            let failed = failing(&place, Errno::EIO, good_calls);
            assert!(failed.status == 2 && failed.stderr.contains("cannot sync the folder"), "{failed}");
            let names = contents(&place.path().join("work")).into_keys();
            assert_eq!(names.filter(|name| name.ends_with(".layer")).count(), layers);
        }
        assert_eq!(on_disk(&place, POTS, &[]).stdout, run(POTS).stdout);
    }
    assert_eq!(
        failing(&TempDir::new().unwrap(), Errno::EINVAL, 0),
        run(POTS),
        "some file systems sync no folder"
    );
}

/// Each folder holds half of a count and half of a search for a solution, and must never be written again.
#[test]
fn folders_of_format_1_go_on() {
    for (fixture, puzzle) in
        [("tiles", ["tiles", "-i", "2 4  0 7 2 1 4 3 6 5"]), ("ball-sort", ["ball-sort", "-i", "4 3"])]
    {
        let place = released(fixture);
        for command in ["stats", "solve"] {
            let args = [&[command], &puzzle[..]].concat();
            let resumed = on_disk(&place, &args, &[]);
            assert!(resumed.stderr.starts_with("note: going on from depth"), "{resumed}");
            assert_eq!(resumed.stdout, run(&args).stdout);
        }
    }
}

/// The folder that release 0.2 left after some commands with `--goal`, beside the puzzle that they were given.
fn released_with_dials(fixture: &str) -> TempDir {
    let place = released(fixture);
    let manifest = fs::read(place.path().join("work/puzzlerun.json")).unwrap();
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    fs::write(place.path().join("dials.toml"), manifest["purpose"]["puzzle"]["text"].as_str().unwrap())
        .unwrap();
    place
}

/// Each folder holds half of a count by the symmetry, and half of a search for a solution. The latter is by the
/// symmetry only where the goal reads no dial. The puzzle has no template, so `solve` never counted.
#[test]
fn folders_of_format_1_with_a_goal_go_on_for_the_same_kind_of_search() {
    for (fixture, goal) in [("dials-lopsided-goal", LOPSIDED), ("dials-blind-goal", "false")] {
        let place = released_with_dials(fixture);
        let [counted, solved] = ["stats", "solve"].map(|command| {
            let args = [command, "dials.toml", "--goal", goal];
            let resumed = on_disk(&place, &args, &[]);
            assert_eq!((resumed.status, &resumed.stdout), (0, &run_in(place.path(), &args).stdout));
            resumed
        });
        let goes_on = |run: &Run| run.stderr.contains("going on from depth");
        assert_eq!(goes_on(&counted), counted.stdout.starts_with("states  10"), "{counted}");
        assert!(goes_on(&solved), "{solved}");
    }
}

/// In one folder `stats` has finished. In the other, `solve` has gone on without the symmetry from a layer of `stats`.
#[test]
fn a_count_of_format_1_that_may_be_of_either_kind_is_made_again() {
    for fixture in ["dials-counted-by-stats", "dials-counted-by-both"] {
        for commands in [["solve", "stats"], ["stats", "solve"]] {
            let place = released_with_dials(fixture);
            let counts = || {
                let files = contents(&place.path().join("work")).into_iter();
                Vec::from_iter(files.filter(|(name, _)| name.contains("count") && !name.contains("symmetry")))
            };
            let before = counts();
            let runs = commands.map(|command| {
                let args = [command, "dials.toml", "--goal", LOPSIDED];
                let again = on_disk(&place, &args, &[]);
                assert_eq!((again.status, &again.stdout), (0, &run_in(place.path(), &args).stdout));
                again
            });
            assert!(runs[0].stderr.contains("counting from the start"), "{}", runs[0]);
            assert!(!before.is_empty() && counts() == before, "the files of release 0.2 have changed");
        }
    }
}
