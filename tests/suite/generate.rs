//! `generate`: each level is read back and judged by the other commands.

use itertools::Itertools;
use serde_json::Value as Json;

use crate::support::{Run, run, run_on};

/// A ball that rolls until a rock or the edge stops it, and must come to rest on the target.
const ROLLING: &str = r##"
input.level = { type = "grid", default = ["@..#.", ".....", "#....", "..T#.", "#...."] }
enum.Dir = ["up", "right", "down", "left"]
define.step = [[-1, 0], [0, 1], [1, 0], [0, -1]]
state.at = { type = "(0..4, 0..4)", start = "find(level, '@')" }
goal.when = "level[at] == 'T'"
[[move]]
name = "{d}"
for = "d in Dir"
do = "while inside(level, add(at, step[d])) and level[add(at, step[d])] != '#' { at = add(at, step[d]) }"
"##;

fn objects(run: &Run) -> Vec<Json> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The input and the length of each.
fn levels(run: &Run) -> Vec<(String, u64)> {
    assert_eq!(run.status, 0, "{run}");
    let level = |object: Json| (object["input"].as_str().unwrap().into(), object["length"].as_u64().unwrap());
    objects(run).into_iter().map(level).collect()
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn levels_are_unique_minimal_and_of_the_length_that_is_wanted() {
    let options =
        words("generate puzzle.toml --vary level --count 3 --unique --minimal --length 7..8 --json");
    let found = levels(&run_on(ROLLING, &options));
    assert_eq!(found.iter().unique().count(), 3);
    let ask = |command, input: &str| {
        objects(&run_on(ROLLING, &[command, "puzzle.toml", "-i", input, "--json"])).remove(0)
    };
    for (input, length) in found {
        let analysis = ask("analyze", &input);
        assert!(
            (7..=8).contains(&length) && analysis["length"] == length && analysis["ways"] == "1",
            "{input}"
        );
        for (at, _) in input.match_indices('#') {
            let fewer = format!("{}.{}", &input[..at], &input[at + 1..]);
            assert_ne!(ask("solve", &fewer)["length"], length, "{fewer}");
        }
    }
}

#[test]
fn a_seed_gives_the_same_levels_on_any_threads_and_engine() {
    let with = |more| {
        run(&[words("generate sokoban --vary level --count 3 --length 25 --json"), words(more)].concat())
    };
    let first = levels(&with("--seed 7 --threads 1 --engine eval"));
    assert_eq!(first, levels(&with("--seed 7 --threads 5")));
    assert_ne!(first, levels(&with("--seed 8")));
}

#[test]
fn a_border_of_any_shape_stays_and_the_cells_inside_are_rearranged() {
    let given = "  ####\n###  #\n#@ $ #\n#  . #\n#   ##\n#####";
    let found =
        levels(&run(&["generate", "sokoban", "--vary", "level", "--length", "9", "--json", "-i", given]));
    let walls = |level: &str| {
        level.lines().map(|row| row.replace(['@', '$', '.'], " ").trim_end().to_owned()).collect_vec()
    };
    let signs = |level: &str| level.chars().filter(|sign| !sign.is_whitespace()).sorted().collect_vec();
    assert_eq!((walls(&found[0].0), signs(&found[0].0)), (walls(given), signs(given)));
}

#[test]
fn what_is_printed_reads_back() {
    let cases = [
        ("pots", "--vary A,B --vary C --length 40 -i 3,5,4"),
        ("pancake", "--vary first --length 5 --set n=6"),
        ("jugs", "--vary size --length 8"),
        ("tiles", "--vary board --length 12 -i 2,3,1,2,3,4,0,5"),
    ];
    let too_slow_on_eval = [("rush-hour", "--vary board --length 12"), ("cube", "--vary corners --length 7")];
    for (puzzle, options) in
        cases.into_iter().chain(too_slow_on_eval.into_iter().filter(|_| cfg!(feature = "native")))
    {
        let generated = run(&[vec!["generate", puzzle], words(options)].concat());
        assert_eq!(generated.status, 0, "{generated}");
        let answer = objects(&run(&[puzzle, "--json", "-i", &generated.stdout])).remove(0);
        assert!(options.contains(&format!("--length {}", answer["length"])), "{puzzle}: {generated}");
    }
}

#[test]
fn several_levels_are_one_input_for_play_and_for_a_file_of_cases() {
    let options = words("generate puzzle.toml --vary level --count 2 --length 4");
    let printed = run_on(ROLLING, &options).stdout;
    assert!(run_on(ROLLING, &["play", "puzzle.toml", "-i", &printed]).stdout.contains("Level 1 of 2"));

    let counted = format!("cases = 'counted'\n{ROLLING}");
    let printed = run_on(&counted, &options).stdout;
    let answers = objects(&run_on(&counted, &["puzzle.toml", "--json", "-i", &printed]));
    assert_eq!(answers.iter().map(|answer| &answer["length"]).collect_vec(), [4, 4]);
}

#[test]
fn accept_weeds_out_candidates() {
    let file = format!("accept = \"require find(level, '@') == [2, 2]\"\n{ROLLING}");
    let options = [
        words("generate puzzle.toml --vary level --length 5 --json -i"),
        vec!["#....\n.....\n..@..\n#..#.\n...T."],
    ];
    assert_eq!(levels(&run_on(file, &options.concat()))[0].0.find('@'), Some(14));
}

#[test]
fn a_search_that_falls_short_says_so() {
    let few = "input.n = { type = '1..3', default = 1 }\nstate.x = { type = '0..3', start = 0 }\n\
               move = [{ name = 'on', do = 'x += 1' }]\ngoal.when = 'x == n'";
    let run = run_on(few, &words("generate puzzle.toml --vary n --count 4 --quiet"));
    assert_eq!((run.status, run.stdout.as_str()), (3, "1\n\n2\n\n3\n"));
    assert!(run.stderr.contains("gave up after finding 3 of 4 levels"), "{run}");

    let run = run_on(few, &words("generate puzzle.toml --vary m"));
    assert!(run.status == 2 && run.stderr.contains("has no input `m`"), "{run}");
}

#[test]
fn an_island_whose_shore_is_taken_for_a_wall_is_remarked_on() {
    let notes = |level: &str| {
        let options = ["generate", "puzzle.toml", "--vary", "level", "--length", "1", "-i", level];
        run_on(ROLLING, &options).notes("the outline of `level`").len()
    };
    assert_eq!(notes("####.\n#@T#.\n####.\n.....\n....."), 1);
    assert_eq!(notes("#####\n#@.T#\n#...#\n#...#\n#####"), 0);
}

#[test]
fn an_input_that_was_given_stays_even_if_it_equals_its_default() {
    let rules = r#"
        input = { n = "1..20", m = { type = "1..40", default = "n + 1" } }
        state.x = { type = "0..60", start = 0 }
        move = [{ name = "go", do = "x += 1" }]
        goal.when = "x == n + m"
    "#;
    let level = |input| {
        let options = ["generate", "puzzle.toml", "--vary", "n", "--length", "21", "--json", "-i", input];
        levels(&run_on(rules, &options)).remove(0).0
    };
    assert_eq!([level("5 6"), level("5")], ["15 6\n", "10 11\n"]);
}

#[test]
fn signs_come_and_go_within_their_ranges_and_in_pairs_if_they_must() {
    let rocks = levels(&run_on(
        ROLLING,
        &words("generate puzzle.toml --vary level --sign #=6..7 --count 2 --length 6 --json"),
    ));
    assert!(rocks.iter().all(|(level, _)| (6..=7).contains(&level.matches('#').count())), "{rocks:?}");
    for boxes in [1, 3] {
        let options = format!("generate sokoban --vary level --sign $={boxes} --length 12 --json");
        let (level, _) = &levels(&run(&words(&options)))[0];
        assert_eq!([level.matches('$').count(), level.matches(['.', '+']).count()], [boxes; 2], "{level}");
    }
}

#[test]
fn levels_meet_a_condition_and_go_from_easy_to_hard() {
    let condition = "count(m == 'left' for m in result.moves) == 2";
    let options = [words("generate puzzle.toml --vary level --count 4 --where"), vec![condition]].concat();
    let printed = run_on(ROLLING, &options);
    let answers = objects(&run_on(ROLLING, &["puzzle.toml", "--json", "-i", &printed.stdout]));
    let lefts =
        |answer: &Json| answer["moves"].as_array().unwrap().iter().filter(|name| *name == "left").count();
    assert_eq!(answers.iter().map(lefts).collect_vec(), [2; 4], "{printed}");
    assert!(answers.is_sorted_by_key(|answer| answer["length"].as_u64()));
}

#[test]
fn levels_are_spread_over_a_range_of_lengths() {
    let found = levels(&run(&words("generate sokoban --vary level --count 3 --length 10..20 --json")));
    assert_eq!(found.iter().map(|(_, length)| *length).collect_vec(), [10, 15, 20]);
}
