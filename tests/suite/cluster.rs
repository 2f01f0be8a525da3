//! `--hosts`: several processes, all on the loopback address, and what they do when one fails them.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::disk::{DIALS, LOPSIDED, SEARCHES};
use crate::hints::{MIRROR, SHORT_CUT};
use crate::support::{Run, command, finish, run, run_in};

/// As `openssl rand -hex 16` makes them.
const SECRET: &str = "5d0c7be1a94f3862c07e19ab4d52f6e3";
const POTS: &[&str] = &["pots", "-i", "3 5 4"];
/// It takes long enough to be cut short.
const LONG: &[&str] = &["stats", "ball-sort", "-i", "8 3"];

struct Cluster {
    place: TempDir,
    addresses: Vec<String>,
}

/// Ports of the loopback address that nothing uses. They lie below those that the system gives to outgoing connections.
pub fn free_ports() -> impl Iterator<Item = u16> {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 12_000 + (std::process::id() % 64) as u16 * 256;
    let ports = (0..1000).map(move |_| first + TAKEN.fetch_add(1, Relaxed));
    ports.filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
}

impl Cluster {
    fn of(processes: usize) -> Self {
        let addresses: Vec<_> =
            free_ports().take(processes).map(|port| format!("127.0.0.1:{port}")).collect();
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

    /// A connection to process 0, as soon as that listens.
    fn connect(&self) -> TcpStream {
        let attempt = |_| {
            TcpStream::connect(&self.addresses[0]).map_err(|_| std::thread::sleep(Duration::from_millis(10)))
        };
        (0..3000).map(attempt).find_map(Result::ok).unwrap()
    }

    /// Runs two processes with a relay between them, which flips a bit in one of the messages from process 1 if it is
    /// given that message's number. Also gives all the bytes that have passed.
    fn relay(&self, args: &[&str], victim: Option<usize>) -> (Vec<Run>, Vec<u8>) {
        // The relay holds the address of process 0 only until process 1 has called.
        let listener = TcpListener::bind(&self.addresses[0]).unwrap();
        let second = self.start(1, args);
        let (caller, _) = listener.accept().unwrap();
        drop(listener);
        let first = self.start(0, args);
        let callee = self.connect();
        let mut greeting = [0; 16];
        (&callee).read_exact(&mut greeting).and_then(|()| (&caller).write_all(&greeting)).unwrap();
        std::thread::scope(|scope| {
            let up = scope.spawn(|| forward(&caller, &callee, victim));
            let down = scope.spawn(|| forward(&callee, &caller, None));
            (finish_all(vec![first, second]), [up.join().unwrap(), down.join().unwrap()].concat())
        })
    }

    /// Requires that a process has stopped for want of another, which it names.
    fn assert_misses(&self, run: &Run, missed: usize, what: &str) {
        let sentence = format!("process {missed} ({}) {what}", self.addresses[missed]);
        assert!(run.status == 3 && run.stderr.contains(&sentence), "no \"{sentence}\" in:\n{run}");
    }
}

/// Passes on messages until a connection closes, and gives their bytes.
fn forward(mut from: &TcpStream, mut to: &TcpStream, victim: Option<usize>) -> Vec<u8> {
    let mut passed = Vec::new();
    let _closed: std::io::Result<()> = (0..).try_for_each(|number| {
        let mut length = [0; 2];
        from.read_exact(&mut length)?;
        let mut message = vec![0; u16::from_be_bytes(length).into()];
        from.read_exact(&mut message)?;
        message[0] ^= u8::from(victim == Some(number));
        passed.extend(&message);
        to.write_all(&[&length, &message[..]].concat())
    });
    let _ = to.shutdown(Shutdown::Write);
    passed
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
fn an_answer_is_confirmed_without_a_doubted_symmetry() {
    let (cluster, rules) = (Cluster::of(2), SHORT_CUT.replace("300", "12"));
    let solve = |symmetry: &str| {
        fs::write(cluster.place.path().join("walk.toml"), rules.clone() + symmetry).unwrap();
        finish_all(cluster.start_all(&["walk.toml"], false))
    };
    let wrong = solve(MIRROR);
    assert!(
        wrong.iter().all(|run| run.status == 2) && wrong[0].stderr.contains("do not behave alike"),
        "{wrong:?}"
    );
    // Each of these two states is one move from the goal, and has no other move.
    let right = solve("symmetry.do = 'if at == [11, 12] { at = [12, 11] }'");
    assert!(right[0].stdout.starts_with("Solved in 14 moves"), "{}", right[0]);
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
    let (_silent, mut noisy) = (cluster.connect(), cluster.connect());
    // A first message of the right length, made without the secret.
    noisy.write_all(&[&[0, 48][..], &[7; 48]].concat()).unwrap();
    let mut told = Vec::new();
    noisy.read_to_end(&mut told).unwrap();
    assert_eq!(told, b"puzzlerun peer 2\0\0", "a stranger is told more than a greeting and a refusal");

    let guess = "0b61f8d3275ce49a1d07c3be98f2a645";
    let guesser = finish(cluster.command(1, POTS).env("PUZZLERUN_SECRET", guess).spawn().unwrap());
    assert!(guesser.status == 2 && guesser.stderr.contains("has another secret"), "{guesser}");
    assert_eq!(finish_all(vec![first, cluster.start(1, POTS)])[0], run(POTS));
}

#[test]
fn a_listener_without_the_secret_or_of_release_0_2_is_refused() {
    let openings = [
        ([&b"puzzlerun peer 2"[..], &[0, 48], &[7; 48]].concat(), "has another secret", 50),
        (b"puzzlerun peer 1".to_vec(), "runs another version of puzzlerun", 0),
    ];
    for (opening, complaint, bytes) in openings {
        let cluster = Cluster::of(2);
        let listener = TcpListener::bind(&cluster.addresses[0]).unwrap();
        let caller = cluster.start(1, POTS);
        let (mut socket, _) = listener.accept().unwrap();
        socket.write_all(&opening).unwrap();
        let mut sent = Vec::new();
        socket.read_to_end(&mut sent).unwrap();
        assert_eq!(sent.len(), bytes, "the caller has sent more than its half of the handshake");
        let run = finish(caller);
        assert!(run.status == 2 && run.stderr.contains(complaint), "{run}");
    }
}

#[test]
fn nothing_is_sent_in_the_clear() {
    let args = ["stats", "tiles"];
    let (runs, traffic) = Cluster::of(2).relay(&args, None);
    assert_eq!(runs[0], run(&args));
    assert!(traffic.len() > 181_440 * 4, "only {} bytes have passed the relay", traffic.len());
    let text = String::from_utf8_lossy(&traffic);
    assert!([SECRET, "version", "seeks_goal", "longest_path"].iter().all(|word| !text.contains(word)));
    // Half of the bytes of a packed state are zeros, and one in 256 of those of a ciphertext.
    assert!(traffic.iter().filter(|&&byte| byte == 0).count() < traffic.len() / 200);
}

#[test]
fn a_changed_bit_stops_the_search() {
    // Messages 0 and 1 are the handshake and the card.
    for victim in [2, 20] {
        let cluster = Cluster::of(2);
        let (runs, _) = cluster.relay(&["stats", "tiles"], Some(victim));
        cluster.assert_misses(&runs[0], 1, "sent was changed on the way");
        cluster.assert_misses(&runs[1], 0, "has ended");
    }
}

#[test]
fn the_options_of_process_0_shape_the_search() {
    let cluster = Cluster::of(2);
    let forgets = |first: &str, second: &str| {
        let start = |process, how| cluster.start(process, &["stats", "tiles", "-v", "--search", how]);
        let runs = finish_all(vec![start(0, first), start(1, second)]);
        assert!(runs[0].stdout.contains("181,440"), "{}", runs[0]);
        Vec::from_iter(runs.iter().map(|run| run.stderr.contains("every move can be undone")))
    };
    assert_eq!([forgets("auto", "plain"), forgets("plain", "auto")], [[true; 2], [false; 2]]);
}

/// Left to themselves, `stats` and `solve` may differ on whether to use the symmetry under this goal.
#[test]
fn the_others_use_the_symmetry_just_as_process_0_does() {
    for commands in [["solve", "stats"], ["stats", "solve"]] {
        let cluster = Cluster::of(2);
        fs::write(cluster.place.path().join("dials.toml"), DIALS).unwrap();
        let [first, second] = commands.map(|command| [command, "dials.toml", "--goal", LOPSIDED]);
        let runs = finish_all(vec![cluster.start(0, &first), cluster.start(1, &second)]);
        assert_eq!(runs[0], run_in(cluster.place.path(), &first));
    }
}

#[test]
fn a_process_that_was_started_wrongly_can_use_its_folder_again() {
    let cluster = Cluster::of(2);
    let mistaken = vec![
        cluster.start(0, &["pots", "-i", "3 5 1", "--work-dir", "work0"]),
        cluster.start(1, &["balls", "--work-dir", "work1"]),
    ];
    assert!(finish_all(mistaken).iter().all(|run| run.status == 2));
    assert_eq!(finish_all(cluster.start_all(POTS, true))[0], run(POTS));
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
    let hosts = Cluster::of(2).addresses.join("\n");
    let secrets = ["", "x", &"ab".repeat(16)].map(|secret| attempt(&hosts, secret)).join("\n");
    insta::assert_snapshot!(shown + "\n" + &secrets);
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

/// The three waits run side by side.
#[test]
fn so_does_one_that_is_missing_or_frozen() {
    let (short_of_one, cluster) = (Cluster::of(3), Cluster::of(3));
    let waiting = vec![short_of_one.start(0, POTS), short_of_one.start(2, POTS)];
    // Process 0 calls nobody, so the other host's name is never looked up.
    let hidden = Cluster::of(1);
    fs::write(hidden.place.path().join("hosts"), format!("{}\nnode1.invalid:7000", hidden.addresses[0]))
        .unwrap();
    let unreachable = hidden.start(0, POTS);
    let mut children = cluster.start_all(&[LONG, &["--verbose"]].concat(), false);
    let mut frozen = children.remove(2);
    signal_in_mid_search(&mut frozen, Signal::SIGSTOP);
    let survivors = finish_all(children);
    frozen.kill().and_then(|()| frozen.wait()).unwrap();
    survivors.iter().for_each(|run| cluster.assert_misses(run, 2, "has sent nothing"));
    finish_all(waiting).iter().for_each(|run| short_of_one.assert_misses(run, 1, "is missing"));
    let unreachable = finish(unreachable);
    let hints = unreachable.stderr.matches("listens on the loopback address 127.0.0.1, which other").count();
    assert_eq!(
        (unreachable.status, hints),
        (3, 2),
        "one hint is due at once, and one at the end:\n{unreachable}"
    );
}
