//! What expressions, statements and templates mean. Each expected value is worked out from the reference.

use itertools::Itertools;

use crate::support::run_on;

const FILE: &str = r#"
enum.Dir = ["up", "right", "down", "left"]
define = { a = [3, 1, 4, 1, 5], g = [[1, 2, 3], [4, 5, 6]], maze = ["S.#", "..E"], none = "[0][0..<0]" }
goal.when = true
"#;

/// Each row is a template and what it prints.
fn assert_templates(rows: impl Iterator<Item = (String, &'static str)> + Clone) {
    let template = rows.clone().map(|(template, _)| template + "¶").join("\n");
    let run = run_on(format!("{FILE}output.solved = {template:?}"), &["puzzle.toml"]);
    assert_eq!((run.stderr.as_str(), run.stdout.matches('¶').count()), ("", rows.clone().count()));
    let wrong = rows.zip(run.stdout.split("¶\n")).filter(|((_, expected), actual)| expected != actual);
    assert_eq!(wrong.collect_vec(), []);
}

/// Each row is an expression and its value as it prints.
fn assert_values(rows: &[(&str, &'static str)]) {
    assert_templates(rows.iter().map(|(code, value)| (format!("{{{code}\n}}"), *value)));
}

#[test]
fn precedence() {
    assert_values(&[
        ("1 if true or false else 2 if true else 3", "1"),
        ("1 if false else 2 if false else 3", "3"),
        ("true or true and false", "true"),
        ("not false and false", "false"),
        ("not 1 == 2", "true"),
        ("2 in 1..1 | 2", "true"),
        ("1 | 3 ^ 1", "3"),
        ("3 ^ 2 & 1", "3"),
        ("6 & 1 << 1", "2"),
        ("1 << 1 + 1", "4"),
        ("64 >> 2 >> 1", "8"),
        ("5 & 3 == 1", "true"),
        ("10 - 3 - 2 + 2 * 3", "11"),
        ("24 / 4 / 2 * 5 % 4", "3"),
        ("-7 / 2", "-4"),
        ("-2 ** 2", "-4"),
        ("2 ** 3 ** 2", "512"),
        ("2 ** --1 * 3", "6"),
        ("-a[0] ** a[1]", "-3"),
        ("(1..2) ++ [7] ++ (0..<1)", "1 2 7 0"),
    ]);
}

#[test]
fn integers() {
    assert_values(&[
        ("[7 / 2, -7 / 2, 7 / -2, -7 / -2]", "3 -4 -4 3"),
        ("[7 % 3, -7 % 3, 7 % -3, -7 % -3]", "1 2 -2 -1"),
        ("(-9223372036854775807 - 1) % -1", "0"),
        ("[0 ** 0, 0 ** 100, 1 ** 999, (-1) ** 10 ** 15, (-1) ** 999]", "1 0 1 1 -1"),
        ("[(-2) ** 63, -1 << 63]", "-9223372036854775808 -9223372036854775808"),
        ("[-7 >> 1, -1 >> 63, 0 << 63, -1 & 6, -8 | 1]", "-4 -1 0 6 -7"),
        ("[abs(-3), gcd(-12, 18), gcd(0, 0), isqrt(24), isqrt(25), popcount(255)]", "3 6 0 4 5 8"),
        ("isqrt(9223372036854775807)", "3037000499"),
        ("[n for n in -3..20 if is_prime(n)]", "2 3 5 7 11 13 17 19"),
        ("[is_prime(2 ** 61 - 1), is_prime(3215031751)]", "true false"),
        ("divisors(36) ++ divisors(1)", "1 2 3 4 6 9 12 18 36 1"),
    ]);
}

#[test]
fn comparisons_and_short_circuits() {
    assert_values(&[
        ("[0 <= 2 < 3, 0 <= 3 < 3, 1 < 2 != 3 > 0, (1 < 2) == true]", "true false true true"),
        ("[2 < 1 < 1 / 0, false and 1 / 0 == 0, true or 1 / 0 == 0]", "false false true"),
        ("1 if true else 1 / 0", "1"),
        (
            "[[1, 2] < [1, 3], [1] < [1, 0], [2] > [1, 9], [] < [0], [1] == [1, 1]]",
            "true true true true false",
        ),
        ("['ab' < 'b', 'a' == 'ab', 'a' < 'ab', false < true, g != g]", "true false true true false"),
        ("[3 in 1..3, 3 in 1..<3, 3 not in 5..1, 10 ** 11 in 0..10 ** 12]", "true false true true"),
        (
            "[4 in a, 2 in a, 5 in g, [4, 5, 6] in g, [4, 5] in g, 1 in []]",
            "true false true true false false",
        ),
        (
            "['E' in maze, '..E' in maze, 'x' in 'x', 'q' in 'a'..'z', 'ab' in ['a', 'b']]",
            "true true true true false",
        ),
        ("[any(1 / i == 1 for i in [1, 0]), all(1 / i == 0 for i in [1, 0])]", "true false"),
        ("any(i == 5 for i in 0..10 ** 12)", "true"),
    ]);
}

#[test]
fn arrays() {
    assert_values(&[
        ("[1..3, 1..<3, -1..-1]", "1 2 3\n1 2\n-1"),
        ("[len(3..2), len(3..<3), len(0..<-9223372036854775807 - 1)]", "0 0 0"),
        ("[a[1..3], a[1..<3], a[9..<9] ++ a[-1..-2] ++ a[4..4]]", "1 4 1\n1 4\n5"),
        ("[g[1][0], g[[1, 2]], a[[2]], g[add([0, 0], [1, 1])]]", "4 6 4 5"),
        ("[10 * i + j for i in 1..3 if i != 2 for j in i..3 if j > 1]", "12 13 33"),
        ("[x * z for [x, _, z] in g]", "3 24"),
        ("[y for [[_, y], _] in [[[1, 2], [3, 4]]]]", "2"),
        ("[1, 2,] ++ [max(3, 4,)]", "1 2 4"),
        ("[min(a), max(a), min(2, 1, 3), sum(a), sum(none), count(x == 1 for x in a)]", "1 5 1 14 0 2"),
        ("[any([]), all([]), any([false, true]), all([false, true])]", "false true true false"),
        ("[max(g), min([2], [1, 9])]", "4 5 6\n1 9"),
        ("[sort(a), reverse(a), unique(a), flat(g)]", "1 1 3 4 5\n5 1 4 1 3\n3 1 4 5\n1 2 3 4 5 6"),
        ("sort([[2], [1, 5], [1]])", "1\n1 5\n2"),
        ("transpose(g) ++ transpose([])", "1 4\n2 5\n3 6"),
        ("[len(g), len(flat([g, g])), len([[], []])]", "2 4 2"),
        ("[find(a, 1), find(a, 9), find(g, [4, 5, 6]), find(maze, '..E')]", "1 -1 1 1"),
        ("[find(g, 6), find(g, 9), find(maze, '.'), find([g, g], 9)]", "1 2\n-1 -1\n0 1\n-1 -1 -1"),
        ("[inside(a, 4), inside(a, 5), inside(a, -1), inside(g, 1)]", "true false false true"),
        ("[inside(g, 1, 2), inside(g, [2, 1]), inside([[1], [2, 3]], 0, 1)]", "true false false"),
    ]);
}

#[test]
fn texts_and_labels() {
    assert_values(&[
        (r#"'a\tb\\' ++ "\"'" ++ '\'\n' ++ '#'"#, "a\tb\\\"''\n#"),
        ("len('two\nlines') + len('x') + len('') + len('汉字')", "12"),
        ("[int('A'), int(true), int(down), int(7)]", "65 1 2 7"),
        ("[chr(97), chr(27721)] ++ ('x'..'z') ++ sort('cab')", "a汉xyzabc"),
        ("['a', 'bc']", "a\nbc"),
        ("'a' if true else 'bc'", "a"),
        ("reverse(text(120)) ++ text([true]) ++ text(left)", "021trueleft"),
        ("join(a, '') ++ join(maze, ', ') ++ join('ab', '-') ++ join(g, ';')", "31415S.#, ..Ea-b1 2 3;4 5 6"),
        ("transpose(maze)", "S.\n..\n#E"),
        ("Dir", "up right down left"),
        ("[Dir[(left + 2) % len(Dir)], max(up, down)]", "right down"),
        ("[up + 1, a[down], left]", "1 4 3"),
        ("[down == 2, up < left, right in Dir]", "true true true"),
        ("let d = up; d = d + 1; d", "right"),
    ]);
}

#[test]
fn statements() {
    assert_values(&[
        ("let x = 7; x += 3; x -= 1; x *= 4; x /= 5; x %= 4; x ^= 6; x |= 8; x &= 12; x", "12"),
        ("let b = a; b[0] = 9; b[1..2] = [7, 8]; b[[4]] += 1; [a, b]", "3 1 4 1 5\n9 7 8 1 6"),
        ("let h = g; h[[1, 0]] = 0; h[0][1..<3] = [8, 9]; h[1] = h[1] ++ [7]; h", "1 8 9\n0 5 6 7"),
        ("let [x, y] = [1, 2]; x, y = y, x; [x, y]", "2 1"),
        ("let i = 0; let b = [0, 0]; i, b[i] = 1, 5; b", "5 0"),
        ("let x = 0; x, x = 1, 2; x", "2"),
        ("let x = 1; if true { let x = 2; x += 1 } let a = x; let a = a + 1; a", "2"),
        (
            "let s = ''; for i in 0..2 { if i == 0 { s = 'a' } else if i < 2 { s = 'b' } else { s = s ++ 'c' } } s",
            "bc",
        ),
        ("let n = 0; for i in 0..10 ** 12 { if i == 6 { break } if i % 2 == 0 { continue } n += i } n", "9"),
        ("let n = 0; for i in 1..3 { for j in 1..3 { if j > i { break } n += 1 } } n", "6"),
        ("let b = [1, 2]; for x in b { b = b ++ [x] } b", "1 2 1 2"),
        ("let b = []; for i in 1..2 { b = b ++ [[i, i]] } b", "1 1\n2 2"),
        ("let b = [[], []]; b[1] = 'hi'; b", "\nhi"),
        ("let w = []; let n = 0; for _ in 1..2 { for j in w { n += int(1 in j..j) } w = [1] } n", "1"),
        ("let w = []; let h = g; for _ in 1..2 { for p in w { h[p] = 0 } w = [[1, 1]] } h", "1 2 3\n4 0 6"),
        ("let s = 'a'; s = s ++ 'b'; s", "ab"),
    ]);
}

#[test]
fn lines_and_comments() {
    assert_values(&[
        ("let x = 1 +\n 2\nlet y = (x\n * 2)\nx, y = y,\n x\n[x,\n y]", "6 3"),
        ("let x = 1\n-x", "-1"),
        ("true\n and false\n or true", "true"),
        ("1 if false\n else 2", "2"),
        ("let x = 0\nif false {\n x = 1\n}\nelse {\n x = 2\n};;\nx", "2"),
        ("[1, # one (or two\n 2] # done", "1 2"),
        ("let größe = 1; let iffy = 2; let in_ = 3; let 数 = 4; größe + iffy + in_ + 数", "10"),
    ]);
}

#[test]
fn templates() {
    let rows = [
        ("{{{1}}} {{}}", "{1} {}"),
        ("[{7:4}][{7:04}][{-7:04}][{12345:4}][{'ab':3}][{'汉':3}]", "[   7][0007][-007][12345][ ab][ 汉]"),
        ("{'}'}{':4'}{\"{\"} it's # here", "}:4{ it's # here"),
        ("{[g, g]}", "1 2 3\n4 5 6\n\n1 2 3\n4 5 6"),
        ("{[maze, maze]}", "S.#\n..E\n\nS.#\n..E"),
        ("<{none}{[]}>", "<>"),
    ];
    assert_templates(rows.iter().map(|(template, text)| (template.to_string(), *text)));
}

#[test]
fn texts_are_taken_apart() {
    assert_values(&[
        ("ints('x=-3, y=+4..2-4 -07 --1 a−5')", "-3 4 2 4 -7 -1 -5"),
        ("ints('-1-2')", "-1 2"),
        ("len(ints('none'))", "0"),
        ("number(' -12 ') + number('7') + number('+1')", "-4"),
        ("join(words(' a  bc\\td '), '|')", "a|bc|d"),
        ("join(split('a, b, , c', ', '), '|')", "a|b||c"),
        ("len(split('', ','))", "1"),
        ("join(matches('Valve AA to DD, II', '[A-Z][A-Z]'), '|')", "AA|DD|II"),
        ("join(matches('é1 22', '\\\\d+'), '|')", "1|22"),
        ("replace('aaa', 'aa', 'b') ++ replace('a.b', '.', '')", "baab"),
        ("upper('straße') ++ lower('ÉA')", "STRASSEéa"),
        ("upper('a') == 'A' and upper('ß') == 'ß' and lower(maze[0][0]) in 'rst'", "true"),
        ("['III' in 'MIIIU', 'UU' in 'MIIIU', '' in 'MI', 'IU' not in 'MI']", "true false true true"),
        ("[find('éMIIU', 'IU'), find('MI', 'MIU'), find('MI', 'I')]", "3 -1 1"),
        ("'ab' in ['a', 'b']", "false"),
    ]);
}

/// The guide is wrong, and the state so wide that `--any` soon gives up on the exact search.
#[test]
fn a_score_that_counts_the_best_solutions_is_of_one_however_it_is_printed() {
    let puzzle = r#"
        state = { wide = { type = "[5] 0..2 ** 62", start = 0 }, n = { type = "0..6000", start = 0 } }
        move = [{ name = "a", do = "n += 1" }, { name = "b", do = "n += 2" }]
        goal = { when = "n == 6000", guide = "6000 - n + 5 * int(n % 2 == 0) + 10 * int(n % 3 != 0)" }
        output = { score = "result.length * 1000 + result.ways", total = "{sum(result.scores)}" }
    "#;
    for form in ["--quiet", "--json", "--trace"] {
        let run = run_on(puzzle, &["puzzle.toml", "--any", form]);
        assert!(run.stdout.lines().last().is_some_and(|total| total.contains("3000001")), "{form}");
    }
}
