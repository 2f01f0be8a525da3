//! Files and surroundings that try to break the program. Each must end quickly, with a short message.

use std::fmt::Write;

use itertools::Itertools;

use crate::support::{Run, run, run_on};

/// A puzzle that prints the value of `code`.
fn printing(code: &str) -> String {
    format!("goal.when = true\noutput.solved = '{{x}}'\n[define]\nx = '''{code}'''\n")
}

/// A puzzle with the functions `f0` to `f{last}`, each made from the one before it.
fn chained(last: usize, first: &str, next: &str) -> String {
    let link = |n: usize| format!("'f{n}(v)' = '{}'\n", next.replace('F', &format!("f{}", n - 1)));
    printing(&format!("f{last}(1)")) + &format!("'f0(v)' = '{first}'\n") + &(1..=last).map(link).join("")
}

fn solve(file: &str) -> Run {
    run_on(file, &["puzzle.toml"])
}

#[test]
fn each_limit_is_named() {
    let nested = |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    let calls = (0..90).map(|depth| format!("f({})", nested("[", "]", depth))).join(" + ");
    let many_types = printing(&calls) + &format!("'f(v)' = 'len(\"{}\")'", "a".repeat(50_000));
    let files = [
        ("20,000 parentheses", printing(&nested("(", ")", 20_000))),
        ("20,000 minus signs", printing(&nested("-", "", 20_000))),
        ("20,000 indices", printing(&nested("", "[0]", 20_000))),
        ("20,000 choices", printing(&nested("1 if true else ", "", 20_000))),
        ("20,000 branches", printing(&nested("if true { } else ", "", 20_000).replace('1', "{ } 1"))),
        ("20,000 TOML arrays", format!("define.x = {}", nested("[", "]", 20_000))),
        ("20,000 braces", format!("output.solved = '{}'", nested("{ ", "", 20_000))),
        ("20,000 sizes", format!("input.x = '{}..2'", nested("[1]", "", 20_000))),
        ("a sum of 100,000 terms", printing(&nested("1 + ", "", 99_999))),
        ("60 unclosed brackets", printing(&nested("[(", "", 30))),
        ("an error 99 brackets deep", printing(&nested("[f(1 if (", " +))]", 33))),
        ("100,000 unclosed quotes", format!("output.solved = '{{{}'", "\\\"".repeat(100_000))),
        ("calls that double", chained(60, "v", "F(v) + F(v)")),
        ("values that double", chained(60, "[v]", "let w = F(v); [w, w]")),
        ("a long text in a function of 90 types", many_types),
        ("a chain of 101 definitions", chained(100, "v", "F(v)")),
        ("a range as a value", printing("0..10 ** 12")),
        ("a huge separator", printing("join(0..99999, text(0..99999))")),
        ("a file of over 1 MiB", "#".repeat(1 << 20) + "\n"),
        ("a long name", printing(&"name".repeat(100_000))),
        ("an error on a long line", printing(&format!("[{0}oops, {0}]", "1, ".repeat(5_000)))),
        ("escape characters", "title = 'x' \x1b[2J".into()),
    ];
    let mut shown = String::new();
    for (name, file) in files {
        let run = solve(&file);
        assert!(run.status == 2 && run.stderr.len() < 2000, "{name}: {run}");
        writeln!(shown, "## {name}\n{}", run.stderr).unwrap();
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn what_is_just_inside_the_limits_works() {
    let works = |file: String, expected: &str| assert_eq!(solve(&file).to_string().trim_end(), expected);
    works(printing(&format!("{}7{}", "(".repeat(100), ")".repeat(100))), "7");
    works(printing(&format!("0{}", " + 1".repeat(1000))), "1000");
    works(printing(&(0..=1000).map(|n| format!("abs({n})")).join(" < ")), "true");
    works(chained(98, "v", &format!("F(v){}", " + 1".repeat(999))), "97903");
    works(printing("1") + &"#".repeat((1 << 20) - printing("1").len()), "1");
    works(printing("let row = 0..<4096; len([row for _ in row])"), "4096");
    works(printing("len(s)") + "[state]\ns = { type = '[65536] 0..255', start = 0 }", "65536");
}

#[test]
fn an_input_may_have_64_mib() {
    let input = tempfile::NamedTempFile::new().unwrap();
    input.as_file().set_len((64 << 20) + 1).unwrap();
    let run = run(&["pots", "--input-file", input.path().to_str().unwrap()]);
    assert!(run.status == 2 && run.stderr.ends_with("is larger than the limit of 64 MiB\n"), "{run}");
}

#[test]
fn a_timeout_ends_a_long_evaluation() {
    let endless = [
        "sum(i % 2 for i in 0..10 ** 15)",
        "len(divisors(2 ** 62))",
        "let a = 0..999999; len(min(a for _ in 0..10 ** 15))",
        "let a = 0..999999; for i in 0..10 ** 15 { let b = a; b[0] = i } 0",
        "let a = 0..999999; for i in 0..10 ** 15 { let b = a; b = b ++ [i] } 0",
    ];
    for code in endless {
        let run = run_on(printing(code), &["puzzle.toml", "--timeout", "0.1"]);
        assert!(run.status == 3 && run.stderr.contains("the limit on time"), "{code}: {run}");
    }
}

/// A text of `a` and `b` with no period, and a pattern for which one search of it takes billions of steps.
const IRREGULAR: &str = "['ab'[popcount(i * i * i) % 2] for i in 0..<300000]";
const SLOW_PATTERN: &str = "[ab]*a[ab]{30000}[^ab]";

#[test]
fn a_timeout_ends_a_regular_expression() {
    let slow = [
        // Each match is found by reading to the end of the text.
        "matches(['A' for i in 0..<300000], '.*[^A-Z]|[A-Z]')".to_owned(),
        "matches(['A' for i in 0..<3000000], '.*[^A-Z]|[A-Z]')".to_owned(),
        format!("matches({IRREGULAR}, '{SLOW_PATTERN}')"),
        // The only match is inside a character, and the search starts again from each byte before it.
        r"matches(flat(['a ' for i in 0..<150000]) ++ 'a☃a', '(?-u:\\B)')".to_owned(),
        r"matches('a', flat(['(?i:[\\x00-\\x{10FFFF}])' for i in 0..<200000]))".to_owned(),
    ];
    for code in slow {
        let run = run_on(printing(&format!("len({code})")), &["puzzle.toml", "--timeout", "1"]);
        assert!(run.status == 3 && run.stderr.contains("the limit on time"), "{code}: {run}");
    }
}

#[test]
fn a_timeout_ends_the_compiling_of_a_pattern_in_a_file() {
    let pattern = "(?i:[ -\u{10ffff}])".repeat(50_000);
    for file in [format!("ignore = '{pattern}'"), printing(&format!("len(matches('a', '{pattern}'))"))] {
        for command in ["solve", "check"] {
            let run = run_on(&file, &[command, "puzzle.toml", "--timeout", "0.2"]);
            assert!(run.status == 3 && run.stderr.contains("time, while compiling the rules"), "{run}");
        }
    }
}

#[test]
fn a_timeout_ends_the_search_for_lines_to_ignore() {
    let line: String =
        (0..1_000_000_u64).map(|i| ['a', 'b'][(i * i * i).count_ones() as usize % 2]).collect();
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, line).unwrap();
    let file = format!("ignore = '{SLOW_PATTERN}'\ninput.text = 'line'\ngoal.when = true");
    let run =
        run_on(file, &["puzzle.toml", "--input-file", input.path().to_str().unwrap(), "--timeout", "1"]);
    assert!(run.status == 3 && run.stderr.contains("the limit on time, while reading the input"), "{run}");
}

#[test]
fn the_limit_on_memory_binds_a_text_that_is_taken_apart() {
    let with_limit = |code: &str| {
        let file = printing(&format!("let t = flat([row for _ in 0..<1000]); len({code})"));
        run_on(file + "row = \"flat(['a ' for _ in 0..<1000])\"", &["puzzle.toml", "--max-memory", "90M"])
    };
    assert_eq!(with_limit("t").to_string(), "2000000\n");
    for code in ["matches(t, '.')", "words(t)", "split(t, ' ')"] {
        let run = with_limit(code);
        assert!(run.status == 3 && run.stderr.contains("the limit on memory"), "{code}: {run}");
    }
}

#[test]
fn a_directory_is_no_file() {
    for args in [&["src"][..], &["pots", "--input-file", "src"], &["check", "src"]] {
        let run = run(args);
        assert!(run.status == 2 && run.stderr.starts_with("error: cannot read src: "), "{run}");
    }
}

#[cfg(target_os = "linux")]
mod surroundings {
    use std::fs::File;
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use super::printing;
    use crate::support::{command, finish};

    /// Starts the program, and waits for the first line that it prints.
    fn started(args: &[&str]) -> (Child, impl BufRead + use<>) {
        let mut child = command(args).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        (child, output)
    }

    fn saved(text: &str) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        file
    }

    #[test]
    fn a_closed_pipe_ends_the_output_quietly() {
        let (child, output) = started(&["states", "pots", "-i", "10000 10001 1"]);
        drop(output);
        assert_eq!(finish(child).to_string(), "");
    }

    #[test]
    fn a_full_disk_is_an_error() {
        let run = finish(
            command(&["pots", "-i", "3 5 4"]).stdout(File::create("/dev/full").unwrap()).spawn().unwrap(),
        );
        assert!(run.status == 2 && run.stderr.starts_with("error: cannot write the output: "), "{run}");
    }

    #[test]
    fn ctrl_c_ends_a_long_evaluation() {
        let file = saved(&format!(
            "cases = 'until end'\ninput.n = 'int'\n{}",
            printing("sum(i % 2 for i in 0..10 ** n)")
        ));
        let (child, _output) = started(&[file.path().to_str().unwrap(), "-i", "1 15"]);
        assert!(
            Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
        );
        let run = finish(child);
        assert!(run.status == 130 && run.stderr.starts_with("error: interrupted, while "), "{run}");
    }

    #[test]
    fn a_failed_allocation_is_a_stop() {
        let file = saved(&printing("len(0..<2 ** 24)"));
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -v 200000 && exec \"$0\" \"$1\"", env!("CARGO_BIN_EXE_puzzlerun")]);
        let run = finish(shell.arg(file.path()).stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        assert!(run.status == 3 && run.stderr.contains("the system refused more memory"), "{run}");
    }
}
