//! An author's text stays text in every output. `tests/browser` opens the report of the same file.

use std::fs;

use serde_json::Value as Json;

use crate::drawn::{data, svg};
use crate::support::{Run, command, finish, run, run_in, run_on, run_with_stdin};

const FILE: &str = "tests/browser/awkward.toml";
const MOVE: &str = "</script>\"\\&lt;\x1b[2J倒水\\";
/// Control characters are spelled out.
const SHOWN_MOVE: &str = r#"</script>"\&lt;\u{1b}[2J倒水\"#;

#[test]
fn in_the_terminal() {
    let coloured = |args: &[&str]| {
        let typed = if args == ["play"] { "hint\n\x1b[2J\n1\n" } else { "" };
        run_with_stdin(&[args, &[FILE, "--color=always"]].concat(), typed)
    };
    for args in [&["solve", "--trace"][..], &["play"], &["states", "--draw", "--paths"]] {
        let output = coloured(args).stdout;
        let own_styles = ["\x1b[0m", "\x1b[1m", "\x1b[7m", "\x1b[33m"];
        let rest = own_styles.iter().fold(output, |text, style| text.replace(style, ""));
        assert!(rest.contains(SHOWN_MOVE) && rest.contains(r"\\u{1b}猫1"), "{rest}");
        assert!(!rest.contains(['\x1b', '\x07']), "{rest:?}");
    }
    assert_eq!(coloured(&["solve"]).stdout, "</pre><i>\\u{1b}[0m\n");
}

#[test]
fn in_json() {
    let answer: Json = serde_json::from_str(&run(&[FILE, "--json"]).stdout).unwrap();
    assert_eq!(answer["moves"][0], MOVE);
}

#[test]
fn in_dot() {
    let dot = run(&["graph", FILE]).stdout;
    assert!(dot.contains(r#"0 -> 1 [label="</script>\"\\&amp;lt;\\u{1b}[2J倒水\\","#), "{dot}");
    assert!(dot.contains(r#"1 [label="</text>\"\l\\\\u{1b}猫1\l","#), "{dot}");
    assert!(dot.contains(r#"\"q\" 'r' \\N &amp;amp; \\u{1b}[31m 倒水"#), "{dot}");
}

#[test]
fn in_svg() {
    let svg = svg(&[FILE]);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts: Vec<_> = document.descendants().filter_map(|node| node.text()).collect();
    let title = "</script><script>alert(1)</script> \"q\" 'r' \\N &amp; \\u{1b}[31m 倒水 {data} \u{fffd}";
    for wanted in [title, SHOWN_MOVE, "</text>\""] {
        assert!(texts.contains(&wanted), "{wanted} is not in {texts:?}");
    }
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
}

#[test]
fn in_html() {
    let page = run(&["report", FILE]).stdout;
    assert_eq!(
        ["<script", "</script", "</style", "<!--", "\x1b"].map(|tag| page.matches(tag).count()),
        [2, 2, 1, 0, 0]
    );
    assert_eq!(data(&page)["cases"][0]["frames"][1]["name"], SHOWN_MOVE);
}

/// DEL, C1 controls, every line end but `\n`, and every bidirectional control.
const CONTROLS: &str = "\u{7f}\u{80}\u{85}\u{9b}\u{9f}\u{b}\u{c}\r\u{2028}\u{2029}\u{61c}\u{200e}\u{200f}\
                        \u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\u{2066}\u{2067}\u{2068}\u{2069}\u{206e}";

/// A puzzle with `§` in every field that is shown on one line, and `¶` in those that may have several.
const MARKED: &str = r#"
    title = "title§"
    about = "about¶"
    source = "source¶"
    input.top = { type = "1..9", default = 2, about = "top§" }
    state.n = { type = "0..top", start = 0, about = "n§" }
    state.sign = { type = "char('a¶')", start = "'a'" }
    move = [
        { name = "up§", key = "u", do = "n += 1" },
        { name = "back§", when = "n == 1", do = "n = 0" },
        { name = "never§", do = "require n > 9 else 'refused§'" },
    ]
    goal.when = "n == 2"
    legend.a = { name = "legend§" }
"#;

/// Each command that shows some of those fields.
const COMMANDS: [&str; 17] = [
    "solve",
    "solve --trace",
    "solve --all --verbose",
    "solve --after UP§",
    "solve --after never§",
    "solve --goal 'n / (n - 1) == 7'",
    "solve --sweep top=1..2",
    "states --paths",
    "states --paths --draw",
    "analyze",
    "prove 'n < 2'",
    "verify --moves never§",
    "verify --moves 'up§ back§ up§ up§'",
    "verify --moves sideways",
    "check",
    "graph",
    "play",
];

/// Runs each command on the marked puzzle, with `field` in place of `§`, in the name of the file too.
fn run_marked(field: &str, options: &[&str]) -> Vec<(&'static str, Run)> {
    let folder = tempfile::tempdir().unwrap();
    let in_toml = |text: &str| text.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect::<String>();
    let text = MARKED.replace('§', &in_toml(field)).replace('¶', &in_toml(&field.replace('\n', "")));
    let file = if cfg!(unix) { format!("puzzle{field}.toml") } else { "puzzle.toml".into() };
    fs::write(folder.path().join(&file), text).unwrap();
    fs::write(folder.path().join("typed"), "hint\nnever\n1\nsideways\nu\n").unwrap();
    let run = |line: &'static str| {
        let mut words: Vec<_> =
            shlex::split(line).unwrap().iter().map(|word| word.replace('§', field)).collect();
        words.insert(1, file.clone());
        let args: Vec<_> = words.iter().map(String::as_str).chain(options.iter().copied()).collect();
        let mut command = command(&args);
        if line == "play" {
            command.stdin(fs::File::open(folder.path().join("typed")).unwrap());
        }
        (line, finish(command.current_dir(folder.path()).spawn().unwrap()))
    };
    COMMANDS.map(run).into()
}

#[track_caller]
fn assert_no_controls(what: &str, text: &str) {
    assert!(!text.contains(|c| CONTROLS.contains(c)), "{what}: {text:?}");
}

#[test]
fn no_control_reaches_the_terminal() {
    for (line, run) in run_marked(CONTROLS, &[]) {
        let shown = run.to_string();
        assert_no_controls(line, &shown);
        let is_spelt_out = shown.contains(r"\u{202e}") || shown.contains("<U+202E>");
        // `analyze` names a move that is never made as the file spells it, which is with the escapes of TOML.
        let is_spelt_out = is_spelt_out || line == "analyze" && shown.contains(r"\u202e");
        assert!(is_spelt_out || line.contains("--sweep"), "{line}: {shown}");
    }
}

#[test]
fn no_control_comes_back_from_the_command_line() {
    let (folder, odd) = (tempfile::tempdir().unwrap(), format!("odd{CONTROLS}\nforged"));
    let option = format!("--{odd}");
    for args in [
        &["new", &odd][..],
        &[&odd],
        &["solve", "pots", &option],
        &["pots", "--threads", &odd],
        &["pots", "-i", &odd],
    ] {
        let shown = run_in(folder.path(), args).to_string();
        assert_no_controls(args[0], &shown);
        assert!(shown.contains("odd") && !shown.contains("\nforged"), "{shown}");
    }
}

#[test]
fn json_escapes_every_control_and_keeps_the_text() {
    let mut with_names = 0;
    for (line, run) in run_marked(CONTROLS, &["--json"]) {
        assert_no_controls(line, &run.to_string());
        for object in run.stdout.lines() {
            let object: Json = serde_json::from_str(object).unwrap();
            with_names += usize::from(object["moves"][0] == format!("up{CONTROLS}"));
        }
    }
    assert!(with_names >= 5, "{with_names}");

    let total = "cases = 'until end'\ninput.n = 'int'\ngoal.when = true\noutput.total = \"\\u202e\\u007f\"";
    let run = run_on(total, &["puzzle.toml", "-i", "1", "--json"]);
    assert!(run.stdout.contains(r#""total":"\u202e\u007f""#), "{run}");
}

#[test]
fn no_control_reaches_a_picture_or_a_page() {
    let folder = tempfile::tempdir().unwrap();
    let escaped: String = CONTROLS.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect();
    // The comment puts raw characters into the copy of the file that a report has.
    let text = MARKED.replace(['§', '¶'], &escaped) + "# \u{202e}\u{2028}\n";
    fs::write(folder.path().join("puzzle.toml"), text).unwrap();
    for (command, file) in [("graph", "a.svg"), ("graph", "a.dot"), ("report", "a.html"), ("play", "b.html")]
    {
        let run = run_in(folder.path(), &[command, "puzzle.toml", "-o", file]);
        assert!(run.status == 0 && run.stderr.is_empty(), "{run}");
        let written = fs::read_to_string(folder.path().join(file)).unwrap();
        assert_no_controls(file, &written);
        assert!(written.contains(r"\u{202e}"), "{file}");
    }
}

#[test]
fn a_line_end_in_a_name_starts_no_line() {
    for (line, run) in run_marked("\nforged", &[]) {
        let shown = run.to_string();
        let is_forged = |line: &str| line.trim_start().starts_with("forged");
        assert!(!shown.lines().any(is_forged), "{line}: {shown}");
        // In DOT a single backslash and `n` would break the line of a label.
        let spelling = match line {
            "graph" => r"up\\nforged",
            "analyze" => r"never\u000a",
            _ => r"\nforged",
        };
        assert!(shown.contains(spelling) || line.contains("--sweep"), "{line}: {shown}");
    }
}

#[test]
fn a_line_end_in_a_cell_starts_no_line() {
    let text = r#"state.signs = { type = "[3] char('a\\n')", start = "'a\\na'" }"#;
    assert_eq!(run_on(text, &["states", "puzzle.toml"]).to_string(), "a \\n a\n");
}

#[test]
fn a_name_that_was_spelt_out_is_read_back() {
    let text = MARKED.replace('§', r"\n\u202e\u001b").replace('¶', "");
    let solution = run_on(&text, &["puzzle.toml"]).stdout;
    assert!(solution.contains(r"1. up\n\u{202e}\u{1b}"), "{solution}");
    let verdict = run_on(&text, &["verify", "puzzle.toml", "--moves", &solution]);
    assert_eq!(verdict.to_string(), "This is a best solution: 2 moves.\n");
}
