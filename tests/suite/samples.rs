//! A sample is a whole case. It never completes a case that the user has begun, unless `--sample` asks for that.

use puzzlerun::{Answer, Error, Options, Puzzle};

use crate::support::{Run, run, run_in};

fn run_line(line: &str) -> Run {
    run(&shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn half_a_case_is_refused_unless_the_sample_is_asked_for() {
    for (line, missing) in [
        ("word-ladder -i 'bold worn'", "dictionary"),
        ("word-ladder -i cold", "to"),
        ("word-ladder --set from=bold --set to=worn", "dictionary"),
        ("word-ladder --set dictionary=warm", "from"),
        ("route -i 'Mill Farm'", "roads"),
        ("jugs -i 4", "size"),
        ("klotski -i '5 4' --goal true", "layout"),
        ("stats klotski --sweep R=5..5 --max-depth 1", "C"),
        ("cube --set twists=0,0,0,0,0,0,0", "corners"),
        ("play route -i 'Mill Farm' -o -", "roads"),
        ("generate jugs -i 4 --vary wanted", "size"),
    ] {
        let refused = run_line(line);
        let cause = refused.stderr.lines().next().unwrap_or_default();
        assert!(refused.status == 2 && cause.ends_with(&format!("`{missing}`")), "{line}: {refused}");
        assert_eq!(run_line(&format!("{line} --sample")).status, 0, "{line}");
    }
}

#[test]
fn an_option_may_be_set_on_the_sample() {
    for line in ["jugs --set wanted=4", "jugs --sweep wanted=1..2", "valves --set minutes=5"] {
        let run = run_line(line);
        assert_eq!(run.status, 0, "{run}");
        assert_eq!(run, run_line(&format!("{line} --sample")));
    }
}

#[test]
fn a_size_alone_gives_a_computed_start_and_not_the_sample() {
    for (name, size) in [("tiles", "3 3"), ("topspin", "20")] {
        assert!(run(&[name, "-i", size]).stdout.starts_with("Solved in 0 moves"));
        assert_eq!(run(&[name, "-i", size, "--sample"]), run(&[name]));
    }
    assert_eq!(run_line("stats tiles -i '3 3'"), run_line("stats tiles"));
}

#[test]
fn a_work_folder_tells_the_sample_from_the_default() {
    let folder = tempfile::tempdir().unwrap();
    let line = ["tiles", "-i", "3 3", "--work-dir", "work"];
    assert_eq!(run_in(folder.path(), &line).status, 0);
    let other = run_in(folder.path(), &[&line[..], &["--sample"]].concat());
    assert!(other.status == 2 && other.stderr.contains("input"), "{other}");
}

#[test]
fn the_library_gives_the_sample_only_when_asked() {
    let ladder = Puzzle::parse("ladder", include_str!("../../puzzles/classic/word-ladder.toml")).unwrap();
    for (input, missing) in [("cat dog", "dictionary"), ("", "from")] {
        let Err(Error::Invalid(error)) = ladder.cases(input) else { panic!("{input:?} was completed") };
        assert_eq!(error.message(), format!("the input ends before `{missing}`"));
    }
    let answer = ladder.sample().unwrap().solve(&Options::default()).unwrap();
    assert!(matches!(answer, Answer::Solved(solution) if solution.moves.len() == 4));

    let pots = Puzzle::parse("pots", include_str!("../../puzzles/pots.toml")).unwrap();
    assert!(matches!(pots.sample(), Err(Error::Invalid(_))));
}
