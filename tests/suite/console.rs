//! What goes to which stream, in which order, and in colour or not.

use itertools::Itertools;

use crate::support::{command, finish, run, run_on};

#[test]
fn help_has_examples() {
    for name in ["--help", "solve", "states", "stats", "analyze", "verify", "check"] {
        let run = run(&[name, "--help"]);
        assert!(run.status == 0 && run.stdout.contains("Examples:\n  puzzlerun "), "{run}");
    }
}

#[test]
fn errors_have_colour_in_a_pipe_only_on_request() {
    let has_colour = |when: &str, no_color: &str| {
        let child = command(&["pots", "-i", "x", "--color", when]).env("NO_COLOR", no_color).spawn();
        finish(child.unwrap()).stderr.contains('\x1b')
    };
    assert_eq!(
        [has_colour("auto", ""), has_colour("never", ""), has_colour("always", "1")],
        [false, false, true]
    );
}

#[test]
fn verbose_notes_leave_the_answer_alone() {
    let (plain, verbose) = (run(&["pots", "-i", "3 5 4"]), run(&["pots", "-i", "3 5 4", "--verbose"]));
    assert_eq!((&plain.stdout, plain.stderr.as_str()), (&verbose.stdout, ""));
    assert!(verbose.stderr.starts_with("note: "), "{verbose}");
}

#[test]
fn cases_that_run_side_by_side_print_in_order_up_to_the_first_error() {
    let file =
        "cases = 'until end'\ninput.n = 'int'\ngoal.when = '1 / (n % 300) >= 0'\noutput.solved = '{n}'";
    let input = (1..=999).join(" ");
    let runs =
        ["1", "2", "5"].map(|threads| run_on(file, &["puzzle.toml", "-i", &input, "--threads", threads]));
    assert!(runs.iter().all_equal() && runs[0].stderr.contains("in case 300\n"), "{runs:?}");
    assert_eq!((runs[0].status, runs[0].stdout.trim_end()), (2, (1..300).join("\n").as_str()));
}
