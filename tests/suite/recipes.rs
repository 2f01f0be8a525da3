//! The scripts for ssh and Slurm in `docs/large-searches.md`, run as they are printed. Stand-ins for `ssh`, `scontrol`
//! and `srun` start every process on this machine, at loopback addresses.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::cluster::free_ports;
use crate::support::{command, finish, run_in};

const PAGE: &str = include_str!("../../docs/large-searches.md");
const PUZZLE: &str = "input.size = { type = '[2] int', default = [2, 3] }
state.n = { type = '0..size[0] * size[1]', start = 0 }
move = [{ name = 'up', do = 'n += 1' }]";

const STAND_INS: [(&str, &str); 4] = [
    ("openssl", "echo 5d0c7be1a94f3862c07e19ab4d52f6e3"),
    // As on another machine, each command runs in a home folder of its own, and inherits no secret.
    (
        "ssh",
        r#"echo "$1" >> called; home=$(mktemp -d home.XXXXXX); cp hosts mine.toml "$home"; cd "$home"
           unset PUZZLERUN_SECRET; sh -c "$2" && test "$1" != "$FAILING_HOST""#,
    ),
    ("scontrol", r#"echo "$3" | tr , '\n'"#),
    // Neither job's tasks start until both jobs have written their hosts.
    (
        "srun",
        r#"while [ "${1#--}" != "$1" ]; do shift; done
           touch "ready-$SLURM_JOB_ID"; until [ -e ready-1 ] && [ -e ready-2 ]; do sleep 0.05; done
           SLURM_PROCID=1 "$@" & SLURM_PROCID=0 "$@" && wait $!"#,
    ),
];

/// The script on the page that has this word.
fn recipe(word: &str) -> &'static str {
    let mut scripts = PAGE.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    scripts.find(|script| script.contains(word)).unwrap()
}

/// A folder with the puzzle, and with the program and the stand-ins under `bin`.
fn home() -> TempDir {
    let home = TempDir::new().unwrap();
    let bin = home.path().join("bin");
    fs::create_dir(&bin).unwrap();
    fs::write(home.path().join("mine.toml"), PUZZLE).unwrap();
    symlink(command(&[]).get_program(), bin.join("puzzlerun")).unwrap();
    for (name, script) in STAND_INS {
        fs::write(bin.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(bin.join(name), Permissions::from_mode(0o755)).unwrap();
    }
    home
}

fn start(home: &TempDir, script: &str, variables: &[(&str, &str)]) -> Child {
    let path = format!("{}:{}", home.path().join("bin").display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(home).env("PATH", path).envs(variables.iter().copied());
    shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn the_ssh_recipe_reads_any_hosts_file_and_fails_if_any_machine_does() {
    for (failing_host, status) in [("", 0), ("127.0.0.2", 1)] {
        let (home, port) = (home(), free_ports().next().unwrap());
        let hosts = format!(
            "\u{feff}# The lab: room 2\r\n\r\n127.0.0.1:{port} # fast\r\n  127.0.0.2:{port}\t\r\n#127.0.0.9:1\n127.0.0.3:{port}"
        );
        fs::write(home.path().join("hosts"), hosts).unwrap();
        let run = finish(start(&home, recipe("ssh "), &[("FAILING_HOST", failing_host)]));
        assert_eq!(
            (run.status, &run.stdout),
            (status, &run_in(home.path(), &["stats", "mine.toml"]).stdout),
            "{run}"
        );
        let called = fs::read_to_string(home.path().join("called")).unwrap();
        assert_eq!(
            Vec::from_iter(itertools::sorted(called.lines())),
            ["127.0.0.1", "127.0.0.2", "127.0.0.3"]
        );
    }
}

#[test]
fn the_slurm_recipe_asks_for_all_memory_and_two_jobs_do_not_meet() {
    let (home, script) = (home(), recipe("#SBATCH"));
    assert!(script.lines().any(|line| line.starts_with("#SBATCH") && line.contains(" --mem=0")));
    let script = script.replace(":7000", &format!(":{}", free_ports().next().unwrap()));
    // Each node has a `/scratch` of its own.
    let script = script.replace("/scratch/", "scratch-$SLURM_JOB_ID/");
    let jobs = [("1", "127.0.0.1,127.0.0.2"), ("2", "127.0.0.3,127.0.0.4")]
        .map(|(job, nodes)| start(&home, &script, &[("SLURM_JOB_ID", job), ("SLURM_JOB_NODELIST", nodes)]));
    for run in jobs.map(finish) {
        assert_eq!(run, run_in(home.path(), &["stats", "mine.toml", "--input", "4 4"]));
    }
}
