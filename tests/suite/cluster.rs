//! `--hosts`: several processes, all on the loopback address, and what they do when one fails them.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::disk::SEARCHES;
use crate::support::{Run, command, finish, run};

const SECRET: &str = "a secret for the tests";
const POTS: &[&str] = &["pots", "-i", "3 5 4"];
/// It takes long enough to be cut short.
const LONG: &[&str] = &["stats", "ball-sort", "-i", "8 3"];

struct Cluster {
    place: TempDir,
    addresses: Vec<String>,
}

impl Cluster {
    /// Its ports lie below those that the system gives to outgoing connections.
    fn of(processes: usize) -> Self {
        static TAKEN: AtomicU16 = AtomicU16::new(0);
        let first = 12_000 + (std::process::id() % 64) as u16 * 256;
        let ports = (0..1000).map(|_| format!("127.0.0.1:{}", first + TAKEN.fetch_add(1, Relaxed)));
        let addresses: Vec<_> =
            ports.filter(|address| TcpListener::bind(address).is_ok()).take(processes).collect();
        let place = TempDir::new().unwrap();
        let lines =
            format!("\u{feff}# As a person might save it.\r\n\r\n{}  # last\r\n", addresses.join(" \r\n"));
        fs::write(place.path().join("hosts"), lines).unwrap();
        Self { place, addresses }
    }

    /// Whatever goes wrong, it ends by itself.
    fn command(&self, process: usize, args: &[&str]) -> Command {
        let mut command = command(args);
        command.args(["--hosts", "hosts", "--process", &process.to_string(), "--timeout", "120"]);
        command.current_dir(self.place.path()).env("PUZZLERUN_SECRET", SECRET);
        command
    }

    fn start(&self, process: usize, args: &[&str]) -> Child {
        self.command(process, args).spawn().unwrap()
    }

    fn start_all(&self, args: &[&str], is_on_disk: bool) -> Vec<Child> {
        let start = |process| {
            let folder = ["--work-dir", &format!("work{process}")];
            self.start(process, &[args, if is_on_disk { &folder } else { &[] }].concat())
        };
        (0..self.addresses.len()).map(start).collect()
    }

    /// Requires that a process has stopped for want of another, which it names.
    fn assert_misses(&self, run: &Run, missed: usize, what: &str) {
        let sentence = format!("process {missed} ({}) {what}", self.addresses[missed]);
        assert!(run.status == 3 && run.stderr.contains(&sentence), "no \"{sentence}\" in:\n{run}");
    }
}

fn finish_all(children: Vec<Child>) -> Vec<Run> {
    std::thread::scope(|scope| {
        let waits: Vec<_> = children.into_iter().map(|child| scope.spawn(|| finish(child))).collect();
        waits.into_iter().map(|wait| wait.join().unwrap()).collect()
    })
}

/// Sends a signal to a verbose process as soon as it has finished some layers.
fn signal_in_mid_search(child: &mut Child, signal: Signal) {
    let mut notes = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|note| note.starts_with("note: layer 5:")));
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

#[test]
fn two_three_and_four_processes_give_the_answer_of_one() {
    for (number, args) in SEARCHES.iter().enumerate() {
        let runs = finish_all(Cluster::of(2 + number % 3).start_all(args, number % 2 == 0));
        assert_eq!(runs[0], run(args), "{args:?}");
        for other in &runs[1..] {
            assert_eq!((other.status, other.stdout.as_str()), (runs[0].status, ""), "{args:?}: {other}");
        }
    }
}

#[test]
fn each_holds_about_its_share() {
    let runs = finish_all(Cluster::of(4).start_all(&["stats", "tiles", "--verbose"], false));
    let held =
        |run: &Run| run.notes("process ")[0].split(' ').nth(4).unwrap().replace(',', "").parse().unwrap();
    let shares: Vec<u32> = runs.iter().map(held).collect();
    assert_eq!(shares.iter().sum::<u32>(), 181_440);
    assert!(shares.iter().all(|&share| share < 181_440 / 4 * 21 / 20), "{shares:?}");
}

#[test]
fn strangers_are_dropped_and_the_run_goes_on() {
    let cluster = Cluster::of(2);
    let first = cluster.start(0, POTS);
    let connect = || {
        let attempt = |_| {
            TcpStream::connect(&cluster.addresses[0])
                .map_err(|_| std::thread::sleep(Duration::from_millis(10)))
        };
        (0..3000).map(attempt).find_map(Result::ok).unwrap()
    };
    let (_silent, mut noisy) = (connect(), connect());
    // A challenge, a card of no bytes, and a signature that is wrong.
    noisy.write_all(&[0; 66]).unwrap();
    let mut told = Vec::new();
    noisy.read_to_end(&mut told).unwrap();
    assert_eq!(told.len(), 49, "a stranger is told more than a greeting, a challenge and a refusal");

    let guesser = finish(cluster.command(1, POTS).env("PUZZLERUN_SECRET", "a guess").spawn().unwrap());
    assert!(guesser.status == 2 && guesser.stderr.contains("has another secret"), "{guesser}");
    assert_eq!(finish_all(vec![first, cluster.start(1, POTS)])[0], run(POTS));
}

#[test]
fn the_secret_is_never_sent() {
    let cluster = Cluster::of(2);
    let impostor = TcpListener::bind(&cluster.addresses[0]).unwrap();
    let caller = cluster.start(1, POTS);
    let (mut socket, _) = impostor.accept().unwrap();
    // A greeting and a challenge, a welcome, and a card of no bytes with a signature that is wrong.
    socket.write_all(&[&b"puzzlerun peer 1"[..], &[7; 32], &[1], &[0; 34]].concat()).unwrap();
    let mut sent = Vec::new();
    socket.read_to_end(&mut sent).unwrap();
    assert!(!sent.is_empty() && !String::from_utf8_lossy(&sent).contains(SECRET));
    assert!(finish(caller).stderr.contains("has another secret"));
}

#[test]
fn processes_must_be_on_one_search() {
    let others: [(&[&str], &str); 2] =
        [(&["balls"], "has another puzzle"), (&["pots", "-i", "3 5 1"], "has another input")];
    for (args, complaint) in others {
        let cluster = Cluster::of(2);
        for run in finish_all(vec![cluster.start(0, POTS), cluster.start(1, args)]) {
            assert!(run.status == 2 && run.stderr.contains(complaint), "{run}");
        }
    }
}

#[test]
fn mistakes_in_starting_a_process_are_explained() {
    let cluster = Cluster::of(1);
    let attempt = |hosts: &str, secret: &str| {
        fs::write(cluster.place.path().join("hosts"), hosts).unwrap();
        finish(cluster.command(1, POTS).env("PUZZLERUN_SECRET", secret).spawn().unwrap()).to_string()
    };
    let files =
        ["", "127.0.0.1:7000", "127.0.0.1:7000\n127.0.0.1", "127.0.0.1:7000\n  127.0.0.1:7000 # again"];
    let shown = files.map(|hosts| attempt(hosts, SECRET)).join("\n");
    insta::assert_snapshot!(shown + "\n" + &attempt("127.0.0.1:7000\n127.0.0.1:7001", ""));
}

#[test]
fn a_death_ends_the_others_and_the_same_commands_go_on() {
    let (cluster, args) = (Cluster::of(3), [LONG, &["--verbose", "--json"]].concat());
    let mut children = cluster.start_all(&args, true);
    let mut victim = children.remove(1);
    signal_in_mid_search(&mut victim, Signal::SIGKILL);
    victim.wait().unwrap();
    let survivors = finish_all(children);
    survivors.iter().for_each(|run| cluster.assert_misses(run, 1, "has ended"));
    assert!(survivors[0].stdout.contains(r#""status":"stopped","limit":"peer""#), "{}", survivors[0]);

    let (folder, aside) = (cluster.place.path().join("work2"), cluster.place.path().join("aside"));
    fs::rename(&folder, &aside).unwrap();
    let mismatched = finish_all(cluster.start_all(&args, true));
    for run in mismatched {
        assert!(run.status == 2 && run.stderr.contains("are not from one run"), "{run}");
    }
    fs::remove_dir_all(&folder).and_then(|()| fs::rename(&aside, &folder)).unwrap();

    let resumed = finish_all(cluster.start_all(&args, true));
    assert!(resumed.iter().all(|run| run.status == 0 && run.stderr.contains("going on from depth")));
    assert_eq!(resumed[0].stdout, run(&args).stdout);
}

/// The two waits run side by side.
#[test]
fn so_does_one_that_is_missing_or_frozen() {
    let (short_of_one, cluster) = (Cluster::of(3), Cluster::of(3));
    let waiting = vec![short_of_one.start(0, POTS), short_of_one.start(2, POTS)];
    let mut children = cluster.start_all(&[LONG, &["--verbose"]].concat(), false);
    let mut frozen = children.remove(2);
    signal_in_mid_search(&mut frozen, Signal::SIGSTOP);
    let survivors = finish_all(children);
    frozen.kill().and_then(|()| frozen.wait()).unwrap();
    survivors.iter().for_each(|run| cluster.assert_misses(run, 2, "has sent nothing"));
    finish_all(waiting).iter().for_each(|run| short_of_one.assert_misses(run, 1, "is missing"));
}
