//! What small rules become, as printed.

use super::{Effort, Function, Query, translate};
use crate::lang::instance::with_instance;

const EFFORT: Effort = Effort { work: 100_000, unrolled_moves: 4 };

/// The file, and a function of it before and after lowering.
fn printed(function: Function, file: &str) -> String {
    with_instance(file, |instance| {
        let mut program = translate(instance, function, EFFORT).unwrap().program.unwrap();
        let translated = program.to_string();
        program.lower();
        format!("{file}\n\n--- translated\n{translated}\n--- lowered\n{program}")
    })
}

#[test]
fn pouring_needs_no_test_of_bounds() {
    let file = r#"state = { a = { type = "0..300", start = 0 }, b = { type = "0..500", start = 0 } }
move = [{ name = "pour", do = "let m = min(a, 500 - b); a -= m; b += m" }]"#;
    insta::assert_snapshot!(printed(Function::Moves, file));
}

#[test]
fn what_may_fail_gives_up_and_is_safe_all_the_same() {
    let file = r#"state.n = { type = "0..100000", start = 1 }
move = [{ name = "divide", when = "n % 2 == 0", do = "n = 600 / n" }]"#;
    insta::assert_snapshot!(printed(Function::Moves, file));
}

#[test]
fn a_short_for_is_written_out_and_a_long_one_is_a_loop() {
    let file = r#"state.n = { type = "0..100000", start = 0 }
move = [{ name = "+{k}", for = "k in [1, 3]", do = "n += k" }, { name = "-{k}", for = "k in 1..9", do = "n -= k", cost = "k" }]"#;
    insta::assert_snapshot!(printed(Function::Moves, file));
}

#[test]
fn a_swap_keeps_an_array_distinct() {
    let file = r#"state.a = { type = "[4] distinct 0..3", start = [0, 1, 2, 3] }
move = [{ name = "swap", do = "a[0], a[3] = a[3], a[0]" }]"#;
    insta::assert_snapshot!(printed(Function::Moves, file));
}

#[test]
fn an_array_is_compared_with_its_own_sort_without_sorting() {
    let file = r#"state.a = { type = "[3] 0..99", start = 0 }
goal.when = "a == sort(a)""#;
    insta::assert_snapshot!(printed(Function::Query(Query::Goal), file));
}

#[test]
fn a_function_of_a_small_number_becomes_a_table() {
    let file = r#"state.n = { type = "0..9", start = 0 }
goal = { when = "n == 9", estimate = "abs(n * n - 81) / 17" }"#;
    insta::assert_snapshot!(printed(Function::Query(Query::Estimate), file));
}
