//! What is highlighted in the terminal, and when.

use crate::support::{command, finish, run};

const TRACE: [&str; 4] = ["tiles", "--input", "2 2  1 2 0 3", "--trace"];

fn trace(args: &[&str], variables: &[&str]) -> String {
    let mut command = command(&[&TRACE, args].concat());
    finish(command.envs(variables.iter().map(|name| (name, "1"))).spawn().unwrap()).stdout
}

#[test]
fn only_the_cells_that_changed_are_highlighted() {
    let marked =
        trace(&["--color", "always"], &[]).replace("\x1b[1m\x1b[7m\x1b[33m", "<").replace("\x1b[0m", ">");
    let rows: Vec<_> = marked.lines().skip(1).filter_map(|line| line.get(11..)).collect();
    assert_eq!(rows, ["1 2", "0 3", "1 2", "<3> <0>"]);
}

#[test]
fn the_option_outranks_the_environment() {
    let (plain, coloured) = (trace(&["--color", "never"], &[]), trace(&["--color", "always"], &[]));
    assert!(!plain.contains('\x1b') && coloured.contains('\x1b'));
    assert_eq!(run(&TRACE).stdout, plain, "a pipe gets no colour");
    // `CLICOLOR_FORCE` stands in for a terminal.
    assert_eq!(trace(&[], &["CLICOLOR_FORCE"]), coloured);
    assert_eq!(trace(&[], &["CLICOLOR_FORCE", "NO_COLOR"]), plain);
    assert_eq!(trace(&["--color", "never"], &["CLICOLOR_FORCE"]), plain);
    assert_eq!(trace(&["--color", "always"], &["NO_COLOR"]), coloured);
}

#[test]
fn files_and_json_have_no_colour() {
    for args in [&["graph", "river"][..], &["report", "river"], &["river", "--trace", "--json"]] {
        assert_eq!(run(&[args, &["--color", "always"]].concat()), run(args));
    }
}
