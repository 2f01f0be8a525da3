//! Counts, verdicts and solutions by algebra, against published figures; and counts of solutions of any size.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::Value;

use crate::support::{self, Run, run};

fn run_on(file: String, options: &[&str]) -> Run {
    support::run_on(file, &[options, &["puzzle.toml"]].concat())
}

#[track_caller]
fn output(Run { status, stdout, stderr }: Run) -> String {
    assert_eq!(status, 0, "{stdout}{stderr}");
    stdout.trim_end().into()
}

#[track_caller]
fn json(run: Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}{}", run.stdout, run.stderr))
}

/// A puzzle that must be sorted by moves that are each some cycles, from a start with the items in `first`.
fn sorting(first: &[usize], moves: &[Vec<Vec<usize>>]) -> String {
    format!(
        "define = {{ first = {first:?}, moves = {moves:?} }}\nstate.at = {{ type = '[len(first)] 0..max(first)', start = 'first' }}\n\
         move = [{{ name = '{{m}}', for = 'm in 0..<len(moves)', do = 'at = cycled(at, moves[m])' }}]\ngoal.when = 'at == sort(first)'"
    )
}

fn shuffled(mut items: Vec<usize>) -> Vec<usize> {
    fastrand::Rng::with_seed(1).shuffle(&mut items);
    items
}

/// A turn of a ring of places, and the turn back.
fn both_ways(ring: Vec<usize>) -> [Vec<Vec<usize>>; 2] {
    [vec![ring.iter().copied().rev().collect()], vec![ring]]
}

fn mathieu_12(first: &[usize]) -> String {
    let third = [[0, 11], [1, 10], [2, 5], [3, 7], [4, 8], [6, 9]].map(Vec::from).into();
    sorting(first, &[vec![(0..11).collect()], vec![vec![2, 6, 10, 7], vec![3, 9, 4, 5]], third])
}

/// Two rings of 20 balls that cross at two places, five apart. The balls have four colours.
fn hungarian_rings() -> String {
    let right = [0].into_iter().chain(20..24).chain([5]).chain(24..38).collect();
    let balls = shuffled((0..38).map(|ball| ball % 4).collect());
    sorting(&balls, &[both_ways((0..20).collect()), both_ways(right)].concat())
}

#[test]
fn counts_are_the_published_ones() {
    let count = |args: &[&str]| output(run(&[&["states", "--count"], args].concat()));
    assert_eq!(count(&["rubik"]), "43252003274489856000");
    assert_eq!(count(&["skewb"]), "3149280");
    assert_eq!(count(&["tiles", "-i", "4 4"]), "10461394944000");
    assert_eq!(count(&["lights", "-i", "5"]), "8388608");
    assert_eq!(output(run_on(mathieu_12(&(0..12).collect_vec()), &["states", "--count"])), "95040");
    // 38! / (10! 10! 9! 9!)
    assert_eq!(output(run_on(hungarian_rings(), &["states", "--count"])), "301625696863690399200");
}

#[test]
fn other_puzzles_are_counted_and_sampled_from_a_list() {
    let pots = |args: &[&str]| run(&[&["states", "pots", "-i", "3 5 4"], args].concat());
    assert_eq!(json(pots(&["--count", "--json"]))["count"], "16");
    assert_eq!(output(pots(&["--count", "--where", "a == 1"])), "2");
    let drawn = output(pots(&["--random", "400", "--seed", "1", "--paths"]));
    assert_eq!(drawn.lines().collect::<HashSet<_>>(), output(pots(&["--paths"])).lines().collect());
    assert!(pots(&["--count", "-v"]).stderr.contains("algebra: none, as "));
}

#[test]
fn a_fair_scramble_leads_to_its_state() {
    let draw = |seed| json(run(&["states", "rubik", "--random", "2", "--seed", seed, "--paths", "--json"]));
    let drawn = draw("5");
    assert_eq!(drawn, draw("5"));
    assert_ne!(drawn["states"][0], drawn["states"][1]);
    let moves = drawn["paths"][1].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).join(" ");
    let goal = ["corner", "twist", "edge", "flip"]
        .map(|name| format!("{name} == {}", drawn["states"][1][name]))
        .join(" and ");
    assert_eq!(json(run(&["rubik", "--after", &moves, "--goal", &goal, "--json"]))["length"], 0);
}

#[test]
fn impossible_positions_get_a_cubers_reason() {
    let cube = |corners: &str, twists: usize, flips: usize| {
        let goal = format!(
            "corner == {corners} and edge == 0..<12 and twist == [{twists}, 0, 0, 0, 0, 0, 0, 0] and flip[0] == {flips} and sum(flip[1..]) == 0"
        );
        run(&["rubik", "--goal", &goal, "--why"])
    };
    let runs = [
        cube("0..<8", 1, 0),
        cube("0..<8", 0, 1),
        run_on(mathieu_12(&[1, 2, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11]), &[]),
        run_on(sorting(&[1, 0, 2, 3, 4, 5, 6, 7, 8], &[vec![(0..9).collect()], vec![vec![0, 1, 2]]]), &[]),
        run_on(sorting(&[8, 1, 2, 3, 4, 5, 6, 7, 0], &[vec![(0..8).collect()], vec![vec![0, 1]]]), &[]),
    ];
    assert!(runs.iter().all(|run| run.status == 0));
    insta::assert_snapshot!(
        runs.iter().map(|run| run.stdout.split("\n\n").next().unwrap().trim_end()).join("\n\n")
    );
}

#[test]
fn any_solution_of_a_group_is_found_and_is_short() {
    let length = |file: String| json(run_on(file, &["--any", "--json"]))["length"].as_u64().unwrap();
    let top_spin = [&both_ways((0..20).collect())[..], &[vec![vec![0, 3], vec![1, 2]]]].concat();
    assert!(length(sorting(&shuffled((0..20).collect()), &top_spin)) <= 150);
    assert!(length(hungarian_rings()) <= 400);
}

#[test]
fn a_large_sliding_puzzle_is_solved() {
    let board = json(run(&["states", "tiles", "-i", "10 10", "--random", "1", "--seed", "1", "--json"]));
    let solved = json(run(&["tiles", "-i", &board["states"][0]["tile"].to_string(), "--any", "--json"]));
    assert!((500..5000).contains(&solved["length"].as_u64().unwrap()), "{}", solved["length"]);
}

/// The figures are those of OEIS A075464.
#[test]
fn lights_out_takes_the_published_presses() {
    for (size, presses) in [("5", 15), ("6", 28), ("7", 33), ("10", 44), ("19", 141)] {
        assert_eq!(json(run(&["lights", "-i", size, "--json"]))["length"], presses);
    }
    assert_eq!(output(run(&["lights", "-i", "4"])), output(run(&["lights", "-i", "4", "--search", "plain"])));
}

/// A walk across a square that goes only right and down, or with `diagonal` also both at once.
fn lattice(size: usize, diagonal: bool, template: &str) -> Run {
    let steps = if diagonal { "[[0, 1], [1, 0], [1, 1]]" } else { "[[0, 1], [1, 0]]" };
    let file = format!(
        "state.at = {{ type = '[2] 0..{size}', start = 0 }}\nmove = [{{ name = '{{d}}', for = 'd in {steps}', do = 'at = add(at, d)' }}]\n\
         goal.when = 'min(at) == {size}'\noutput.solved = '{template}'"
    );
    run_on(file, &[])
}

#[test]
fn counts_of_solutions_have_any_size() {
    // The binomial coefficient of 100 and 50, and the central Delannoy number for 10.
    let counts =
        lattice(50, false, "{result.ways} {(result.ways) % 1000000007} {len(text(result.all_ways))}");
    assert_eq!(output(counts), "100891344545564193334812497256 538992043 30");
    assert_eq!(output(lattice(10, true, "{result.ways + 1} {result.all_ways}")), "2 8097453");
    assert!(lattice(50, false, "{result.ways + 1}").stderr.contains("passes 64 bits"));
}

#[test]
fn all_solutions_end_at_their_first_goal() {
    let count = |steps: &str| {
        let file = format!(
            "state.n = {{ type = '0..9', start = 0 }}\nmove = [{{ name = '{{k}}', for = 'k in {steps}', do = 'n += k' }}]\n\
             goal.when = 'n >= 2'\noutput.solved = '{{result.all_ways}}'"
        );
        run_on(file, &[])
    };
    assert_eq!(output(count("[0, 1, 2]")), "3");
    assert!(count("[1, -1]").stderr.contains("endlessly many solutions"));
}

/// By Wilson's theorem, half of the 21! arrangements can be reached, as the board is bipartite.
#[test]
fn walls_that_are_kept_in_the_state_are_no_pieces() {
    let file = r##"
        define.solved = ["#abc#", "defgh", "ij.kl", "mnopq", "#rst#"]
        state.board = { type = "[5][5] char(solved)", start = "solved" }
        [[move]]
        name = "{step}"
        for = "step in [[-1, 0], [1, 0], [0, -1], [0, 1]]"
        do = """
        let hole = find(board, '.')
        let next = add(hole, step)
        require inside(board, next) and board[next] != '#'
        board[hole], board[next] = board[next], '.'"""
    "##;
    let half = (3..=21).product::<u128>();
    assert_eq!(output(run_on(file.into(), &["states", "--count"])), half.to_string());
}

/// A perfect shuffle keeps the first and the last card equally far from the two ends.
#[test]
fn cards_that_travel_together_are_named_together() {
    let file = "state.deck = { type = '[52] 1..52', start = '1..52' }\ngoal.when = 'deck == [2, 1] ++ (3..52)'\n\
                move = [{ name = '{top}', for = 'top in [0, 26]', do = 'deck = flat([[deck[top + i], deck[26 - top + i]] for i in 0..25])' }]";
    let printed = output(run_on(file.into(), &[]));
    assert!(printed.contains("What starts in deck[0] and deck[51] moves as one piece"), "{printed}");
}
