//! `graph` and `report`: what they claim of each state, what they leave out, and the files that they write.

use std::collections::VecDeque;
use std::fs;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::shipped::files;
use crate::support::{on_both_engines, run, run_on, run_with_stdin};

/// The data in a report.
pub fn data(page: &str) -> Json {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

pub fn svg(args: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph.svg");
    let run = run(&[&["graph", "-o", path.to_str().unwrap()], args].concat());
    assert_eq!(run.status, 0, "{run}");
    fs::read_to_string(path).unwrap()
}

fn first_case(text: &str, args: &[&str]) -> Json {
    let run = on_both_engines(&[&["report", "puzzle.toml"], args].concat(), |args| run_on(text, args));
    data(&run.stdout)["cases"][0].take()
}

fn items(array: &Json) -> &[Json] {
    array.as_array().unwrap()
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let is_current = svg(&["pots", "--input", "3 5 4"]) == include_str!("../../docs/pots.svg");
    assert!(is_current, "run `puzzlerun graph pots --input \"3 5 4\" -o docs/pots.svg`");
}

#[test]
fn svg_has_a_column_for_each_depth_and_the_solution_in_one_row() {
    let svg = svg(&["pots", "--input", "3 5 4"]);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let places = |kind| {
        let states = document.descendants().filter(|node| node.has_attribute("data-state"));
        let states = states.filter(|node| node.attribute("class").unwrap().split(' ').contains(kind));
        states.map(|node| node.attribute("transform").unwrap().split_once(',').unwrap()).collect_vec()
    };
    let columns = places("state").into_iter().counts_by(|(x, _)| x[10..].parse::<f64>().unwrap() as u32);
    assert_eq!(
        columns.into_iter().sorted().map(|(_, states)| states).collect_vec(),
        [1, 2, 3, 2, 2, 2, 2, 2]
    );
    assert!(places("state").iter().all_unique() && places("best").iter().map(|(_, y)| y).all_equal());
    assert_eq!(["start", "goal", "best", "dead"].map(|kind| places(kind).len()), [1, 2, 7, 0]);
}

#[test]
fn a_solution_that_takes_the_long_way_still_runs_forward() {
    let text = r#"
        state.n = { type = "0..3", start = 0 }
        move = [{ name = "+{k}", for = "k in 1..3", do = "n += k", cost = "k * k" }]
        goal.when = "n == 3"
    "#;
    let dot = run_on(text, &["graph", "puzzle.toml"]).stdout;
    assert!(
        dot.contains("Solved in 3 moves") && dot.contains("0 -> 3") && !dot.contains("constraint"),
        "{dot}"
    );
}

/// A scramble of the numbers below `size`, in which multiples of 5 are stuck.
const SCRAMBLE: &str = r#"
    input = { size = "1..", target = "0..", toll = "1.." }
    state.n = { type = "0..<size", start = 1 }
    move = [{ name = "{k}", for = "k in 1..3", when = "n % 5 != 0", do = "n = (n * (k + 1) + k) % size", cost = "toll ** k" }]
    goal.when = "n == target"
"#;

fn moves_to(target: u64, from: u64, size: u64) -> Option<u64> {
    let (mut seen, mut queue) = (vec![false; size as usize], VecDeque::from([(from, 0)]));
    while let Some((n, moves)) = queue.pop_front() {
        if n == target {
            return Some(moves);
        }
        if n % 5 != 0 && !std::mem::replace(&mut seen[n as usize], true) {
            queue.extend((1..=3).map(|k| ((n * (k + 1) + k) % size, moves + 1)));
        }
    }
    None
}

#[test]
fn every_distance_agrees_with_a_plain_search() {
    let plain = SCRAMBLE.replace(r#", cost = "toll ** k""#, "");
    // The whole graph; a part of one that is measured whole; and a part of one that is too large for that.
    for (size, most_states, is_all_known) in [(101, "9999", true), (2003, "9999", true), (2003, "900", false)]
    {
        for (text, target) in [plain.as_str(), SCRAMBLE].into_iter().cartesian_product([47, 95]) {
            let case = first_case(text, &["-i", &format!("{size} {target} 2"), "--max-states", most_states]);
            let mut unknown = 0;
            for state in items(&case["states"]) {
                let n = state["picture"][0]["rows"][0].as_str().unwrap().parse().unwrap();
                let truth = match moves_to(target, n, size) {
                    None => "A dead end: no goal can be reached from here.".into(),
                    Some(0) => "This is a goal.".into(),
                    Some(1) => "1 move from a goal.".into(),
                    Some(moves) => format!("{moves} moves from a goal."),
                };
                match state["distance"].as_str().unwrap() {
                    "Its distance from a goal is not known." => unknown += 1,
                    claim => assert_eq!(claim, truth, "from {n} to {target} below {size}"),
                }
            }
            assert!(case["isSolved"] == true && unknown < items(&case["states"]).len());
            assert_eq!(unknown == 0, is_all_known);
        }
    }
}

const COUNTER: &str = r#"
    input = { top = "0..", target = "0.." }
    state.n = { type = "0..top", start = 0 }
    move = [{ name = "up", do = "n += 1" }]
    goal.when = "n == target"
"#;

#[test]
fn a_large_graph_says_what_is_left_out() {
    let extent = |args: &[&str]| first_case(COUNTER, args)["extent"].take();
    assert_eq!(extent(&["-i", "499 9"]), "Shown: all 500 states.");
    assert_eq!(extent(&["-i", "500 9"]), "Shown: the 130 states around the solution. Left out: 371 more.");
    assert_eq!(extent(&["-i", "500 501"]), "Shown: the 120 states nearest the start. Left out: 381 more.");

    let uncounted = first_case(COUNTER, &["-i", "1000000000000 9", "--max-states", "50"]);
    assert!(uncounted["extent"].as_str().unwrap().ends_with("Left out: the rest, which were not counted."));
    assert!((40..=50).contains(&items(&uncounted["bars"]).len()));

    let long = first_case(COUNTER, &["-i", "1200 1200"]);
    assert_eq!(long["extent"], "Shown: the 500 states at the beginning of the solution. Left out: 701 more.");
    assert_eq!(long["reasons"][0], "Only the first 1,000 moves are played.");
    assert_eq!(long["states"][499]["distance"], "701 moves from a goal.");
    assert_eq!(items(&long["frames"]).len(), 1001);
}

#[test]
fn many_moves_and_large_pictures_are_cut_down() {
    let dense = r#"
        state.n = { type = "0..<90", start = 0 }
        move = [{ name = "to {m}", for = "m in 0..<90", do = "n = m" }]
    "#;
    let case = first_case(dense, &[]);
    assert_eq!(case["extent"], "Shown: all 90 states. Left out: some of the moves.");
    assert_eq!(items(&case["states"]).iter().map(|state| items(&state["moves"]).len()).sum::<usize>(), 4000);

    let case = first_case("state.wall = { type = \"[100][100] char('#')\", start = \"'#'\" }", &[]);
    assert_eq!(case["reasons"][0], "Pictures are cut off after 60 rows and 80 columns.");
    assert_eq!(case["states"][0]["picture"][0]["rows"], Json::from(vec!["#".repeat(80); 60]));
}

#[test]
fn a_search_that_was_cut_short_never_says_impossible() {
    for command in ["graph", "report"] {
        // The goal is also too far for the search for any solution, which takes over at the limit.
        let limits = ["--max-states", "50", "--timeout", "1"];
        let run = run_on(
            COUNTER,
            &[&[command, "puzzle.toml", "-i", "9000000000 9000000000"], &limits[..]].concat(),
        );
        assert!(run.status == 3 && run.stderr.contains("stopped at the limit on states"), "{run}");
        assert!(run.stdout.contains("No answer was found within the limits."));
        assert!(!run.stdout.contains("impossible") && !run.stdout.contains("A dead end"));
    }
}

#[test]
fn the_first_ten_cases_are_drawn() {
    let text = format!("cases = 'until end'\n{COUNTER}");
    let report =
        |cases: usize| run_on(&text, &["report", "puzzle.toml", "-i", &"3 2 3 4 ".repeat(cases / 2)]);
    let (all, more) = (report(10), report(12));
    assert_eq!((all.stderr.as_str(), &data(&all.stdout)["omission"]), ("", &Json::Null));
    assert_eq!(more.stderr, "note: The cases after case 10 are left out.\n");
    let verdicts =
        items(&data(&more.stdout)["cases"]).iter().map(|case| case["verdict"].clone()).collect_vec();
    assert_eq!(verdicts, ["Solved in 2 moves.", "The goal is impossible."].repeat(5));
}

#[test]
fn several_cases_are_one_graph_and_share_no_node() {
    let dot =
        run_on(format!("cases = 'until end'\n{COUNTER}"), &["graph", "puzzle.toml", "-i", "3 2 3 4"]).stdout;
    assert_eq!([dot.matches("digraph").count(), dot.matches(": Case ").count()], [1, 2]);
    let nodes = dot.lines().filter_map(|line| Some(line.split_once(" [label=")?.0)).collect_vec();
    assert!(nodes.len() > 2 && nodes.iter().all_unique(), "{dot}");
}

#[test]
fn a_report_goes_on_from_the_moves_of_after() {
    let page = run(&["report", "pots", "-i", "3 5 4", "--after", "FILL(2) POUR(2,1)"]).stdout;
    assert_eq!(data(&page)["cases"][0]["verdict"], "Solved in 4 moves.");
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let report =
        |input, path: &std::path::Path| run(&["report", "pots", "-i", input, "-o", path.to_str().unwrap()]);
    assert_eq!(report("3 5 2", &page).status, 0);
    let earlier = fs::read_to_string(&page).unwrap();
    assert_eq!(report("3 5 x", &page).status, 2);
    assert_eq!(fs::read_to_string(&page).unwrap(), earlier);
    assert!(report("3 5 4", &folder.path().join("missing/page.html")).stderr.contains("cannot write"));
    assert_eq!(report("3 5 4", &page).to_string(), "");
    assert_eq!(fs::read_to_string(&page).unwrap(), run(&["report", "pots", "-i", "3 5 4"]).stdout);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn every_shipped_puzzle_is_drawn_and_played() {
    for path in files("puzzles") {
        let file: toml::Table = fs::read_to_string(&path).unwrap().parse().unwrap();
        let input = file["example"][0]
            .get("input")
            .map(|input| input.as_str().map_or(input.to_string(), String::from));
        let mut args = vec![path.to_str().unwrap(), "--max-states", "300"];
        args.extend(input.iter().flat_map(|input| ["--input", input]));

        let report = run(&[&["report"], &args[..]].concat());
        assert!(matches!(report.status, 0 | 3), "{path:?}: {}", report.stderr);
        let case = &data(&report.stdout)["cases"][0];
        let graph = roxmltree::Document::parse(case["graphs"][0].as_str().unwrap()).unwrap();
        let drawn = graph.descendants().filter(|node| node.has_attribute("data-state")).count();
        assert!(drawn > 0 && drawn == items(&case["states"]).len(), "{path:?}");

        // The report's solution, typed in, wins the game, if it begins from the first start and has no opponent or dice.
        let moves =
            items(&case["frames"]).iter().skip(1).map(|frame| frame["name"].as_str().unwrap()).join(" ");
        let game = run_with_stdin(&[&["play"], &args[..]].concat(), format!("hint\n{moves}\n"));
        assert_eq!(game.status, 0, "{path:?}: {game}");
        let is_winnable = case["isSolved"] == true
            && !file.contains_key("start")
            && !path.parent().unwrap().ends_with("games");
        let verdict = case["verdict"].as_str().unwrap().split(" (").next().unwrap();
        assert!(!is_winnable || game.stdout.contains(verdict), "{path:?}: {game}");
    }
}
