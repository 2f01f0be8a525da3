//! `new`, `list`, `schema` and `completions`.

use std::fs;

use serde_json::Value as Json;

use crate::shipped::PuzzleFile;
use crate::shipped::files;
use crate::support::{run, run_in};

#[test]
fn the_starter_passes_check_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (run, file) = (|args: &[&str]| run_in(folder.path(), args), folder.path().join("mine.toml"));
    assert_eq!(run(&["new", "mine"]).status, 0);
    assert_eq!(run(&["check", "mine.toml"]).to_string(), "mine.toml: ok, 2 examples\n");

    fs::write(&file, "my work").unwrap();
    for name in ["mine", "mine.toml", "."] {
        let again = run(&["new", name]);
        assert!(again.status == 2 && again.stderr.contains("exists"), "{again}");
    }
    assert_eq!(fs::read_to_string(file).unwrap(), "my work");
    assert!(run(&["new", "missing/mine.toml"]).stderr.contains("cannot write"));
}

#[test]
fn the_list_has_every_puzzle_and_each_runs_by_its_name_anywhere() {
    let (list, elsewhere) = (run(&["list"]).stdout, tempfile::tempdir().unwrap());
    for path in files("puzzles") {
        let puzzle = PuzzleFile::read(path);
        let (name, file) = (puzzle.name(), &puzzle.table);
        let mut entry = list.lines().skip_while(|line| !line.starts_with(&format!("{name} ")));
        assert!(entry.next().unwrap().ends_with(file["title"].as_str().unwrap()), "{name}");
        let listed = entry
            .take_while(|line| line.starts_with(' '))
            .map(|line| line.trim().split([':', '*']).next().unwrap());
        let inputs = file.get("input").and_then(toml::Value::as_table).into_iter().flatten();
        let inputs =
            inputs.map(|(name, input)| input.get("default").map_or(name.clone(), |_| format!("[{name}]")));
        assert!(inputs.eq(listed), "{name}");

        // The error comes after the file has been found and loaded.
        let error = run_in(elsewhere.path(), &[name, "--set", "nothing=1"]).stderr;
        assert!(error.contains("the puzzle has no input `nothing`"), "{name}: {error}");
    }
}

#[test]
fn the_schema_accepts_every_shipped_file_and_refuses_mistakes() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:puzzle", serde_json::from_str(&run(&["schema"]).stdout).unwrap()).unwrap();
    let schema = compiler.compile("urn:puzzle", &mut schemas).unwrap();
    let validate = |text: &str| {
        schemas.validate(&toml::from_str::<Json>(text).unwrap(), schema).map_err(|error| format!("{error:#}"))
    };
    for path in files("puzzles") {
        assert_eq!(validate(&fs::read_to_string(&path).unwrap()), Ok(()), "{path:?}");
    }
    assert_eq!(validate(include_str!("../../src/cli/starter.toml")), Ok(()));
    for mistake in [
        "titel = 'x'",
        "format = 2",
        "input.n = 3",
        "input.n = { default = 3 }",
        "state.n = { type = '0..9' }",
        "define.x = [1.5]",
        "[move]\nname = 'x'",
        "goal = { when = true, best = 'least' }",
        "example = [{ length = 'six' }]",
    ] {
        assert!(validate(mistake).is_err(), "{mistake}");
    }
}

/// Of a value that fits none of several schemas, an editor cannot say which key is misspelt.
#[test]
fn the_schema_offers_no_choice_with_null() {
    let schema = run(&["schema"]).stdout;
    assert!(
        schema.contains("additionalProperties") && !schema.contains("anyOf") && !schema.contains("\"null\"")
    );
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = run(&["completions", shell]).stdout;
        assert!(
            ["report", "play", "max-states", "trace"].iter().all(|word| script.contains(word)),
            "{shell}"
        );
    }
}

#[test]
fn each_command_has_examples() {
    for command in ["graph", "report", "play", "new", "list", "schema", "completions"] {
        let help = run(&[command, "--help"]).stdout;
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("puzzlerun {command}")), "{help}");
    }
}
