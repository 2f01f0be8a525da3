//! The library, as another program uses it.

use std::time::Duration;

use puzzlerun::{Answer, Error, Limit, Options, Puzzle};

/// Reach N from 1. Doubling costs 3, so it pays only from 4 on.
const COUNT: &str = r#"
cases = "until end"
input.N = "1.."
state.n = { type = "1..9", start = 1 }
move = [{ name = "+1", do = "n += 1" }, { name = "*2", do = "n *= 2", cost = 3 }]
goal.when = "n == N or 1 / (N - 99) > 0"
"#;

fn solve(input: &str, options: &Options) -> Result<Answer, Error> {
    Puzzle::parse("count.toml", COUNT)?.cases(input)?[0].solve(options)
}

#[test]
fn each_case_has_its_answer() {
    let cases = Puzzle::parse("count.toml", COUNT).unwrap().cases("8 10").unwrap();
    let answers: Vec<_> = cases.iter().map(|case| case.solve(&Options::default()).unwrap()).collect();
    let [Answer::Solved(solution), Answer::Impossible { why, .. }] = &answers[..] else {
        panic!("{answers:?}")
    };
    assert_eq!((solution.moves.concat().as_str(), solution.cost), ("+1+1+1*2", 6));
    assert!(!why.is_empty());

    let census = cases[0].explore(&Options::default()).unwrap();
    assert_eq!((census.states, census.goals, census.layers().collect()), (9, 1, vec![1, 1, 2, 3, 2]));
}

#[test]
fn errors_show_their_place() {
    let errors = [
        (Puzzle::parse("bad.toml", "goal.when = 'x'").err(), "unknown name `x`", "bad.toml:1:14"),
        (solve("0", &Options::default()).err(), "`N` must be at least 1, not 0", "input:1:1"),
        (solve("99", &Options::default()).err(), "division by zero", "count.toml:6:24"),
    ];
    for (error, message, place) in errors {
        let Some(Error::Invalid(diagnostic)) = error else { panic!("{error:?}") };
        assert_eq!(diagnostic.message(), message);
        assert!(diagnostic.to_string().contains(place), "{diagnostic}");
    }
}

#[test]
fn a_limit_is_no_answer() {
    let (mut few_states, mut no_time) = <(Options, Options)>::default();
    (few_states.max_states, no_time.timeout) = (Some(3), Some(Duration::ZERO));
    assert!(matches!(solve("9", &few_states), Err(Error::Stopped(Limit::States, _))));
    assert!(matches!(solve("9", &no_time), Err(Error::Stopped(Limit::Time, _))));
}
