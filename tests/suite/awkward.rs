//! An author's text stays text in every output. `tests/browser` opens the report of the same file.

use serde_json::Value as Json;

use crate::drawn::{data, svg};
use crate::support::{run, run_with_stdin};

const FILE: &str = "tests/browser/awkward.toml";
const MOVE: &str = "</script>\"\\&lt;\x1b[2J倒水\\";
/// Control characters are spelled out.
const SHOWN_MOVE: &str = r#"</script>"\&lt;\u{1b}[2J倒水\"#;

#[test]
fn in_the_terminal() {
    let coloured =
        |args: &[&str]| run_with_stdin(&[args, &[FILE, "--color=always"]].concat(), "hint\n\x1b[2J\n1\n");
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
