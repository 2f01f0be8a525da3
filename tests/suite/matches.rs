//! `play`, `graph` and `report` on games for two, and on puzzles with chance.

use crate::support::{Run, run, run_on, run_with_stdin};

fn play(args: &[&str], moves: &str) -> String {
    let Run { status, stdout, stderr } = run_with_stdin(&[&["play"], args].concat(), moves);
    assert_eq!((status, stderr.as_str()), (0, ""), "{stdout}");
    stdout
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[test]
fn the_machine_punishes_a_mistake() {
    let text = play(&["noughts-and-crosses"], "1\n1\n2\nhint\n9\nundo\n4\n");
    assert_has(
        &text,
        &[
            "You play X, and the machine plays O.",
            "2. The machine: 5",
            "The move 1 is illegal",
            "Try 7 (#3). With best play, your game is drawn.",
        ],
    );
    assert_eq!(text.matches("O has won: that is the machine.").count(), 2, "{text}");
}

#[test]
fn the_machine_begins_for_a_player_who_goes_second() {
    let text = play(&["noughts-and-crosses", "--side", "O"], "undo\n");
    assert_has(&text, &["1. The machine: 1", "There is no move to undo."]);
}

#[test]
fn a_seed_fixes_the_dice() {
    let game = |seed| {
        play(&["pig", "--input", "20", "--seed", seed], &"roll\n".repeat(12)).replace("--seed 8", "--seed 7")
    };
    assert_eq!(game("7"), game("7"));
    assert_ne!(game("7"), game("8"));
    assert_has(&game("7"), &["[r] roll   [h] hold", "1. You: roll: "]);
}

#[test]
fn the_machine_says_when_it_guesses_and_still_blocks() {
    let text = play(&["connect-four", "--input", "5161", "--max-states", "10"], "7\n");
    assert_has(&text, &["so it plays its best guess.", "2. The machine: 4"]);
}

#[test]
fn sides_and_seeds_are_refused_where_they_mean_nothing() {
    for (args, message) in [
        (["river", "--side", "first"], "`--side` is for a game for two"),
        (["river", "--seed", "1"], "`--seed` is for dice"),
        (["noughts-and-crosses", "--side", "Z"], "write `--side X` or `--side O`"),
    ] {
        let refused = run(&[&["play"], &args[..]].concat());
        assert_eq!(refused.status, 2);
        assert_has(&refused.stderr, &[message]);
    }
}

#[test]
fn a_graph_colours_positions_by_value() {
    let dot = run(&["graph", "nim", "--input", "1 2"]).stdout;
    let with_fill =
        |fill: &str| dot.lines().filter(|line| line.contains(fill) && !line.contains("key_")).count();
    // Of the six positions, 1 1 and 0 0 are lost.
    assert_eq!([with_fill("#b5d8ff"), with_fill("#ffc4b8")], [4, 2], "{dot}");
    assert_has(&dot, &["The first player wins in 3 moves.", "key_win [label=\"won\"", "play is over"]);
    assert!(!dot.contains("goal") && !dot.contains("cost"), "{dot}");
}

#[test]
fn a_graph_that_a_limit_stops_says_what_is_missing() {
    let stopped = run(&["graph", "connect-four", "--input", "4", "--max-states", "1000"]);
    assert_eq!(stopped.status, 3);
    assert_has(
        &stopped.stdout,
        &["No value was found", "Values and best moves are missing", "not valued", "0 -> 1"],
    );
}

/// The walker falls at 0, and has no end in sight on the other side. By the gambler's ruin, with steps up twice as likely as
/// steps down, it ever falls from 1 with a chance of 1/2. The coin is expected to show heads at the second toss.
#[test]
fn a_search_with_chance_that_is_cut_short_gives_bounds_and_no_value() {
    let stopped = |best: &str, chance: &str, step: &str, json: &[&str]| {
        let file = format!(
            "state.at = {{ type = '0..1000000', start = 1 }}\ngoal = {{ when = 'at == 0', best = '{best}' }}\n\
             move = [{{ name = 'go', chance = '{chance}', do = '{step}' }}]"
        );
        let stopped = run_on(file, &[&["puzzle.toml", "--max-states", "100"], json].concat());
        assert_eq!(stopped.status, 3);
        stopped.stdout + &stopped.stderr
    };
    let walk = |json| stopped("max-probability", "step in [-1, 1, 1]", "at += step", json);
    assert_has(&walk(&[]), &["positions; the value is at least 0.499999\n"]);
    assert_has(&walk(&["--json"]), &[r#""status":"stopped""#, r#""bounds":{"low":0.499999,"high":null}"#]);
    let tosses = |best| stopped(best, "heads in 0..1", "at = 0 if heads == 1 else at + 1", &[]);
    assert_has(&tosses("min-expected"), &["the value is at least 1.999999\n"]);
    assert_has(&tosses("min-worst"), &["the value is at least "]);
}

fn value_of(file: &str) -> String {
    let run = run_on(file, &["puzzle.toml"]);
    assert_eq!(run.status, 0, "{run}");
    run.stdout
}

/// A walk from a corner of a hypercube to the far one is a chain on the distance, whose steps take `up` to go up.
#[test]
fn a_well_connected_walk_is_valued() {
    let (mut up, mut total) = (0.0, 0.0);
    for ones in 0..12 {
        up = (12.0 + f64::from(ones) * up) / f64::from(12 - ones);
        total += up;
    }
    let file = "state.x = { type = '0..4095', start = 0 }\ngoal = { when = 'x == 4095', best = 'min-expected' }\n\
                move = [{ name = 'flip', chance = 'i in 0..11', do = 'x ^= 1 << i' }]";
    assert_has(&value_of(file), &[&format!("cost is {total:.6}")]);
}

/// Every move is a fair bet, so the chance of reaching one end first goes by the distance from the other.
#[test]
fn a_long_fair_game_is_valued() {
    let file = "state.x = { type = '0..4000', start = 1000 }\ngame = { won = 'x == (4000 if player == first else 0)', lost = 'x % 4000 == 0' }\n\
                move = [{ name = '{k}', for = 'k in 1..min(2, x, 4000 - x)', chance = 'd in [-1, 1]', do = 'x += d * k' }]";
    assert_has(&value_of(file), &["first player wins with chance 0.25"]);
}

/// The first to shoot wins with chance p / (1 - (1 - p)^2), which is 1 / (2 - p).
#[test]
fn like_outcomes_count_by_their_weights() {
    let file = "state.hit = { type = 'bool', start = false }\ngame.lost = 'hit'\n\
                move = [{ name = 'shoot', chance = 'd in 1..100', weight = 'd', do = 'hit = d % 50 == 0' }]";
    // The hits weigh 150 of 5,050, so p is 3/101.
    assert_has(&value_of(file), &["(101/199)"]);
}

/// 2^-1100 is 7.362151829 times 10^-332.
#[test]
fn a_chance_too_small_for_floating_point_is_not_printed_as_0() {
    let file = "state.run = { type = '-1..1100', start = 0 }\ngoal = { when = 'run == 1100', best = 'max-probability' }\n\
                move = [{ name = 'toss', when = 'run >= 0', chance = 'heads in 0..1', do = 'run = run + 1 if heads == 1 else -1' }]";
    assert_has(&value_of(file), &[&format!(" 0.{}7362151829", "0".repeat(331))]);
}
