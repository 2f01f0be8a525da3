//! Puzzle files and inputs as editors and shells save them. Each must give the clean file's answer.

use crate::support::{run_in, run_on, run_with_stdin};

const PUZZLE: &str = r#"cases = "counted"

[input]
n = "1.."
name = "word"
row = "[] int"
board = "[2][n] char('# ')"
rows = "[][] bool"

[goal]
when = """
n > 0 and
    len(row) > 0"""

[output]
solved = "{name}: {row}; {join(board, '|')}; {join(rows, '|')}"
"#;
const INPUT: &str = "2\n3 café\n1 -2\n# #\n #\n01\n1\n\n1 汉字\n7\n#\n#\n0\n";
const ANSWER: &str = "café: 1 -2; # #| # ; false true|true\n汉字: 7; #|#; false\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

fn variants(text: &str) -> [(&'static str, Vec<u8>); 10] {
    [
        ("clean", text.into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("UTF-16, little-endian", utf16(text, u16::to_le_bytes)),
        ("UTF-16, big-endian", utf16(text, u16::to_be_bytes)),
        ("no-break spaces", text.replace(' ', "\u{a0}").into()),
        ("trailing spaces and tabs", text.replace('\n', " \t\n").into()),
        ("blank lines around", format!("\n\n{text}\n\n").into()),
        ("no final line end", text.trim_end().into()),
    ]
}

#[test]
fn puzzle_files() {
    for (name, file) in variants(PUZZLE) {
        assert_eq!(run_on(file, &["puzzle.toml", "--input", INPUT]).to_string(), ANSWER, "{name}");
    }
}

#[test]
fn inputs_under_a_path_that_is_not_ascii() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("énigme 谜.toml"), PUZZLE).unwrap();
    for (name, input) in variants(INPUT) {
        std::fs::write(folder.path().join("données"), input).unwrap();
        let run = run_in(folder.path(), &["énigme 谜.toml", "--input-file", "données"]);
        assert_eq!(run.to_string(), ANSWER, "{name}");
    }
}

#[test]
fn lists_of_moves() {
    for (name, moves) in variants("2\nFILL(2)\nPOUR(2,1)\n") {
        let run = run_with_stdin(&["verify", "pots", "-i", "3 5 2", "--moves-file", "-"], moves);
        assert_eq!(run.to_string(), "This is a best solution: 2 moves.\n", "{name}");
    }
}

#[test]
fn other_encodings_are_refused() {
    for file in [&b"title = 'caf\xe9'"[..], b"t\0i\0t\0l\0e\0"] {
        let run = run_on(file, &["puzzle.toml"]);
        assert!(run.status == 2 && run.stderr.starts_with("error: this is not UTF-8 text"), "{run}");
    }
}
