//! Hints at sizes that the script `hints.txt` does not reach, in work folders, in the library and in shipped puzzles.

use puzzlerun::{Answer, Error, Hint, Options, Puzzle};
use serde_json::Value as Json;

use crate::shipped::puzzles;
use crate::support::{Run, run, run_on};

/// A walk on a large grid, with one short cut far from the start. Without it the goal takes 600 moves, and with it 302.
/// The symmetry mirrors the grid, and is wrong only where the short cut begins.
pub const SHORT_CUT: &str = "state.at = { type = '[2] 0..300', start = 0 }
move = [
  { name = 'step {i}', for = 'i in 0..1', do = 'at[i] += 1' },
  { name = 'short cut', when = 'at == [1, 300]', do = 'at = [300, 300]' },
]
goal.when = 'at == [300, 300]'
";
pub const MIRROR: &str = "symmetry.do = 'at = sort(at)'\n";
/// It is the true distance everywhere but on the way to the short cut.
const DISTANCE: &str = "goal.estimate = '600 - sum(at)'\n";

fn json(run: &Run) -> Json {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run}"))
}

#[test]
fn a_hint_that_is_wrong_far_from_the_start_is_found_out() {
    assert_eq!(json(&run_on(SHORT_CUT, &["puzzle.toml", "--json"]))["length"], 302);
    for (hint, evidence) in [(MIRROR, "do not behave alike"), (DISTANCE, "this estimate is 600")] {
        let commands: [&[&str]; 4] =
            [&["solve"], &["solve", "--all"], &["report"], &["solve", "--search", "plain"]];
        for command in commands {
            let run = run_on([SHORT_CUT, hint].concat(), &[command, &["puzzle.toml"]].concat());
            assert!(
                run.status == 2 && run.stdout.is_empty() && run.stderr.contains(evidence),
                "{command:?}: {run}"
            );
        }
    }
}

#[test]
fn a_work_folder_confirms_its_answer_too() {
    let on_disk = |file: String| run_on(file, &["puzzle.toml", "--json", "--work-dir", "work"]);
    let small = SHORT_CUT.replace("300", "12");
    let wrong = on_disk(small.clone() + MIRROR);
    assert!(wrong.status == 2 && wrong.stderr.contains("do not behave alike"), "{wrong}");
    assert_eq!(json(&on_disk(small + DISTANCE))["length"], 14);
}

#[test]
fn an_estimate_that_is_too_low_does_not_hide_the_greatest_total() {
    // Thirteen coins are each taken or left, and whoever takes none gets 100. The estimate knows only of the coins.
    let coins =
        "state = { seen = { type = '0..14', start = 0 }, taken = { type = '[13] bool', start = false } }
        move = [
          { name = 'take', when = 'seen < 13', do = 'taken[seen] = true; seen += 1', cost = 2 },
          { name = 'leave', when = 'seen < 13', do = 'seen += 1', cost = 0 },
          { name = 'end', when = 'seen == 13', do = 'seen += 1', cost = '0 if any(taken) else 100' },
        ]
        goal.when = 'seen == 14'
        goal.best = 'max-sum'
        ";
    assert_eq!(json(&run_on(coins, &["puzzle.toml", "--json"]))["cost"], 100);
    let hinted = run_on(format!("{coins}goal.estimate = '2 * max(13 - seen, 0)'"), &["puzzle.toml"]);
    assert!(hinted.status == 2 && hinted.stderr.contains("100 can still be earned"), "{hinted}");
}

#[test]
fn an_answer_that_is_too_dear_to_confirm_is_a_stop() {
    // The estimate is exact, and without it the search would never end. The `when` keeps algebra out.
    let climb = "state.a = { type = '[12] 0..999', start = 0 }
        move = [{ name = 'up {i}', for = 'i in 0..11', when = 'a[i] < a[0] + 900', do = 'a[i] += 1' }]
        output.solved = 'the answer is {result.length}'
        goal.when = 'all(x == 2 for x in a)'
        goal.estimate = 'sum(abs(2 - x) for x in a)'
        ";
    let stopped = run_on(climb, &["puzzle.toml", "--json"]);
    let answer = json(&stopped);
    assert_eq!(
        (stopped.status, &answer["status"], &answer["limit"]),
        (3, &"stopped".into(), &"unconfirmed".into())
    );
    assert!(answer["best"] == false && stopped.stderr.contains("trust = [\"estimate\"]"), "{stopped}");
    let trusted = json(&run_on(format!("trust = ['estimate']\n{climb}"), &["puzzle.toml", "--json"]));
    assert_eq!((&trusted["moves"], &trusted["trusted"][0]), (&answer["moves"], &"estimate".into()));
}

#[test]
fn the_library_confirms_and_trusts_as_the_program_does() {
    let case = |file: &str| Puzzle::parse("walk.toml", file).unwrap().sample().unwrap();
    let (doubting, mut trusting) = <(Options, Options)>::default();
    for hint in [MIRROR, DISTANCE] {
        assert!(matches!(case(&[SHORT_CUT, hint].concat()).solve(&doubting), Err(Error::Invalid(_))));
    }
    trusting.trust = vec![Hint::Estimate];
    let right = case(&format!("{SHORT_CUT}goal.estimate = 'int(sum(at) < 600)'"));
    for (options, trusted) in [(&doubting, vec![]), (&trusting, vec![Hint::Estimate])] {
        let Ok(Answer::Solved(solution)) = right.solve(options) else { panic!() };
        assert_eq!((solution.cost, solution.trusted), (302, trusted));
    }
}

#[test]
fn each_hint_of_a_shipped_puzzle_is_proved_or_trusted() {
    let mut proved = 0;
    for puzzle in puzzles() {
        let trusts = |hint: &str| {
            puzzle.table.get("trust").is_some_and(|all| all.as_array().unwrap().contains(&hint.into()))
        };
        assert_eq!(
            puzzle.section("goal").any(|(key, _)| key == "estimate"),
            trusts("estimate"),
            "{}",
            puzzle.name()
        );
        if puzzle.table.contains_key("symmetry") && !trusts("symmetry") {
            for input in puzzle.example_inputs().into_iter().chain([Vec::new()]) {
                let mut args = vec!["stats", puzzle.name(), "--verbose", "--max-depth", "0"];
                args.extend(input.iter().map(String::as_str));
                assert_eq!(run(&args).notes("symmetry: "), ["symmetry: proved from the rules"], "{args:?}");
            }
            proved += 1;
        }
    }
    assert!(proved >= 4, "only {proved} symmetries are proved");
}
