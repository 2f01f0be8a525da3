//! Random small puzzles of the kinds that derived searches are for, each spelt in one of several ways.

use fastrand::Rng;
use itertools::Itertools;

use super::grammar::File;
use super::harness::pick;

pub fn any(rng: &mut Rng) -> File {
    File(pick(rng, [permutation, permutation, pancakes, sliding, sliding, counters, towers])(rng))
}

fn shuffled(rng: &mut Rng, mut items: Vec<usize>) -> Vec<usize> {
    rng.shuffle(&mut items);
    items
}

/// The values of `n` pieces, which all differ or come in a few colours.
fn pieces(rng: &mut Rng, n: usize) -> Vec<usize> {
    let alike = pick(rng, [1, 1, 1, 2, 3]);
    (0..n).map(|piece| piece.div_ceil(alike)).collect()
}

fn distinct(rng: &mut Rng, pieces: &[usize]) -> &'static str {
    if pieces.iter().all_unique() && rng.bool() { "distinct " } else { "" }
}

/// The end of a move's table, in a puzzle whose moves all have costs or none has.
fn cost(rng: &mut Rng, has_costs: bool) -> String {
    if has_costs { format!(", cost = {}", pick(rng, [2, 2, 4, 6])) } else { String::new() }
}

/// A goal for the array `a`: one state, a few, or many.
fn goal(rng: &mut Rng, home: &[usize]) -> String {
    let (n, other) = (home.len(), shuffled(rng, home.to_vec()));
    let goals = [
        format!("a == {home:?}"),
        format!("all(a[i] == {home:?}[i] for i in 0..<{n})"),
        format!("sum(abs(a[i] - {home:?}[i]) for i in 0..<{n}) == 0"),
        "a == sort(a)".into(),
        format!("a == {home:?} or a == {other:?}"),
        format!("a[0..<{0}] == {home:?}[0..<{0}]", rng.usize(1..n)),
        format!("count(a[i] == {home:?}[i] for i in 0..<{n}) >= {}", n - 2),
    ];
    pick(rng, goals)
}

/// A few cycles of pieces, which need have no inverses, and may twist what they move.
fn permutation(rng: &mut Rng) -> String {
    let (twists, has_costs) = (pick(rng, [1, 1, 2, 3]), rng.u8(..4) == 0);
    let n = if twists == 1 { rng.usize(4..=6) } else { 4 };
    let home = pieces(rng, n);
    let turn = |number: usize| {
        let (mut from, mut spin) = ((0..n).collect_vec(), vec![0; n]);
        let cycle = &shuffled(rng, from.clone())[..rng.usize(2..=n)];
        for (&to, &source) in cycle.iter().circular_tuple_windows() {
            (from[to], spin[to]) = (source, rng.usize(..twists));
        }
        let when = if rng.u8(..6) == 0 {
            format!("a[{}] != {}", rng.usize(..n), rng.usize(..n))
        } else {
            "true".into()
        };
        let twist = format!("t = [(t[{from:?}[i]] + {spin:?}[i]) % {twists} for i in 0..<{n}]");
        let cost = cost(rng, has_costs);
        format!(
            r#"  {{ name = "m{number}", when = "{when}", do = "a = [a[i] for i in {from:?}]; {twist}"{cost} }},"#
        )
    };
    let moves = (0..3).map(turn).join("\n");
    let (start, distinct, goal) = (shuffled(rng, home.clone()), distinct(rng, &home), goal(rng, &home));
    let starts = if rng.u8(..5) == 0 {
        r#"start = { for = "i in 0..2", do = "a[0], a[i] = a[i], a[0]" }"#
    } else {
        ""
    };
    let untwisted = if rng.u8(..4) > 0 { " and sum(t) == 0" } else { "" };
    format!(
        r#"state.a = {{ type = "[{n}] {distinct}0..<{n}", start = {start:?} }}
state.t = {{ type = "[{n}] 0..<{twists}", start = 0 }}
{starts}
move = [
{moves}
]
goal.when = "({goal}){untwisted}"
"#
    )
}

fn pancakes(rng: &mut Rng) -> String {
    let is_burnt = rng.bool();
    let n = if is_burnt { 4 } else { rng.usize(5..=6) };
    let home = pieces(rng, n).iter().map(|piece| piece + 1).collect_vec();
    let (start, distinct, goal) = (shuffled(rng, home.clone()), distinct(rng, &home), goal(rng, &home));
    let (sign, least, cost) =
        (if is_burnt { "-" } else { "" }, rng.usize(1..=2), pick(rng, ["", "", r#", cost = "k""#]));
    let estimate =
        if rng.u8(..4) == 0 { format!(r#"goal.estimate = "int(not ({goal}))""#) } else { String::new() };
    format!(
        r#"state.a = {{ type = "[{n}] {distinct}-{n}..{n}", start = {start:?} }}
move = [{{ name = "{{k}}", for = "k in {least}..{n}", do = "a[0..<k] = [{sign}x for x in reverse(a[0..<k])]"{cost} }}]
goal.when = "{goal}"
{estimate}
"#
    )
}

/// Tiles on a random graph, with the hole found or kept in a variable.
fn sliding(rng: &mut Rng) -> String {
    let n = rng.usize(5..=6);
    let home = pieces(rng, n);
    let start = shuffled(rng, home.clone());
    let around =
        |cell: usize| vec![(cell + 1) % n, (cell + n - 1) % n, if rng.bool() { rng.usize(..n) } else { n }];
    let beside = (0..n).map(around).collect_vec();
    let hole = start.iter().position(|&tile| tile == 0).expect("a hole");
    let (variable, find, keep) = match rng.bool() {
        true => (format!(r#"state.hole = {{ type = "0..<{n}", start = {hole} }}"#), "hole", "; hole = next"),
        false => (String::new(), "find(a, 0)", ""),
    };
    let slide = pick(rng, ["a[h], a[next] = a[next], a[h]", "a[h] = a[next]; a[next] = 0"]);
    let cost = pick(rng, ["", "", "", r#", cost = "d + 1""#, r#", cost = "a[next]""#]);
    let (distinct, goal) = (distinct(rng, &home), goal(rng, &home));
    format!(
        r#"state.a = {{ type = "[{n}] {distinct}0..<{n}", start = {start:?} }}
{variable}
move = [{{ name = "{{d}}", for = "d in 0..2", do = "let h = {find}; let next = {beside:?}[h][d]; require next < {n} and next != h; {slide}{keep}"{cost} }}]
goal.when = "{goal}"
"#
    )
}

/// Dials that moves turn, set, swap or copy, some only when another dial allows.
fn counters(rng: &mut Rng) -> String {
    let (n, size, has_costs) = (rng.usize(3..=4), rng.usize(3..=5), rng.u8(..4) == 0);
    let turn = |number: usize| {
        let change = |_| {
            let (i, j, k) = (rng.usize(..n), rng.usize(..n), rng.usize(1..size));
            let turn = format!("a[{i}] = (a[{i}] + {k}) % {size}");
            let others = [
                format!("a[{i}] += 1"),
                format!("a[{i}] = a[{i}] * 2 % {size}"),
                format!("a[{i}] = {k}"),
                format!("a[{i}], a[{j}] = a[{j}], a[{i}]"),
                format!("a[{i}], a[{j}] = a[{j}], 0"),
            ];
            if rng.bool() { turn } else { pick(rng, others) }
        };
        let changes = (0..2).map(change).join("; ");
        let when = if rng.u8(..3) == 0 {
            format!("a[{}] < {}", rng.usize(..n), rng.usize(1..size))
        } else {
            "true".into()
        };
        format!(r#"  {{ name = "m{number}", when = "{when}", do = "{changes}"{} }},"#, cost(rng, has_costs))
    };
    let moves = (0..4).map(turn).join("\n");
    let [start, home] = [(); 2].map(|()| (0..n).map(|_| rng.usize(..size)).collect_vec());
    let goal = goal(rng, &home);
    format!(
        "state.a = {{ type = \"[{n}] 0..<{size}\", start = {start:?} }}\nmove = [\n{moves}\n]\ngoal.when = \"{goal}\"\n"
    )
}

/// Hanoi, in which some pegs may not be next to each other.
fn towers(rng: &mut Rng) -> String {
    let (pegs, discs) = pick(rng, [(3, 3), (3, 4), (4, 4)]);
    let [start, home] = [(); 2].map(|()| (0..discs).map(|_| rng.usize(..pegs)).collect_vec());
    let (barred, goal) = ([rng.usize(..pegs), rng.usize(..pegs)], goal(rng, &home));
    let cost = pick(rng, ["", "", r#", cost = "abs(from - to)""#]);
    format!(
        r#"define."top(p)" = "find(a, p) if p in a else {discs}"
state.a = {{ type = "[{discs}] 0..<{pegs}", start = {start:?} }}
move = [{{ name = "{{from}}>{{to}}", for = "from in 0..<{pegs}, to in 0..<{pegs}", when = "top(from) < top(to) and [from, to] != {barred:?}", do = "a[top(from)] = to"{cost} }}]
goal.when = "{goal}"
"#
    )
}
