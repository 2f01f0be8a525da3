//! The source is in layers, and imports go one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use crate::shipped::files;

/// The top-level modules. Each may use those of its own layer and of the layers before it.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["lang"],
    &["ir"],
    &["actions"],
    &["proof", "ranking", "jit"],
    &["search"],
    &["derived", "algebra"],
    &["engine"],
    &["solve", "analyze"],
    &["render"],
    &["api"],
    &["cli"],
    &["python"],
    &["properties"],
];
/// The files that are roots of crates, and so no modules.
const ROOTS: &[&str] = &["lib", "main", "build"];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

fn may_use(module: &str, used: &str) -> bool {
    match module {
        _ if module == used => true,
        "properties" => true,
        // Searches run on traits, and know nothing of the language.
        "search" => used == "base",
        "derived" => ["base", "actions", "search"].contains(&used),
        // The command line reads files and inputs, and asks every question through `api`.
        "cli" => ["base", "lang", "api", "render"].contains(&used),
        "python" => ["base", "lang", "api", "render", "cli"].contains(&used),
        _ => layer(used).is_some() && layer(used) <= layer(module),
    }
}

struct SourceFile {
    /// From `src/`.
    path: String,
    /// The top-level module that it is part of.
    module: String,
    /// How many `super`s lead from it to the root of the crate.
    depth: usize,
    /// Its words and marks, without the lines of comments.
    tokens: Vec<String>,
}

impl SourceFile {
    fn new(path: &Path, text: &str) -> Self {
        let names = path.with_extension("");
        let names =
            names.iter().map(|name| name.to_str().unwrap()).filter(|name| *name != "mod").collect_vec();
        // A module of tests at the end of a file may use any layer to build what it tests.
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let characters = code.chars().collect_vec();
        let tokens = characters.chunk_by(|&a, &b| is_word(a) && is_word(b) || [a, b] == [':', ':']);
        let tokens = tokens.filter(|token| !token[0].is_whitespace()).map(String::from_iter).collect();
        Self { path: path.display().to_string(), module: names[0].into(), depth: names.len(), tokens }
    }

    /// The first name of every path from the root of the crate.
    fn imports(&self) -> BTreeSet<&str> {
        let tokens = self.tokens.iter().map(String::as_str).collect_vec();
        let upward = ["super", "::"].repeat(self.depth);
        let mut imports = BTreeSet::new();
        for rest in (0..tokens.len()).map(|start| &tokens[start..]) {
            if let Some(path) = rest.strip_prefix(&["crate", "::"]) {
                imports.extend(first_names(path));
            } else if let Some(path) = rest.strip_prefix(&upward[..]) {
                // In a module of tests inside the file, as many `super`s fall short of the root.
                imports.extend(first_names(path).into_iter().filter(|name| layer(name).is_some()));
            }
        }
        imports
    }
}

/// `a` of `a::b`, and `a` and `d` of `{a::{b, c}, d}`.
fn first_names<'t>(path: &[&'t str]) -> Vec<&'t str> {
    if path[0] != "{" {
        return vec![path[0]];
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (&token, &next) in path.iter().tuple_windows() {
        match token {
            "{" => depth += 1,
            "}" if depth == 1 => break,
            "}" => depth -= 1,
            _ => {}
        }
        if depth == 1 && ["{", ","].contains(&token) && next != "}" {
            names.push(next);
        }
    }
    names
}

fn sources() -> Vec<SourceFile> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = files("src").into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    let sources = paths.map(|path| {
        SourceFile::new(path.strip_prefix(&top).unwrap(), &std::fs::read_to_string(&path).unwrap())
    });
    sources.filter(|file| !ROOTS.contains(&file.module.as_str())).collect()
}

/// Fails if a file of `module` has a word that is banned there.
fn assert_never_names(module: &str, is_banned: impl Fn(&str) -> bool) {
    let files = sources().into_iter().filter(|file| file.module == module).collect_vec();
    assert!(!files.is_empty(), "there is no module `{module}`");
    for file in files {
        assert_eq!(file.tokens.iter().find(|token| is_banned(token)), None, "in {}", file.path);
    }
}

#[test]
fn every_form_of_import_is_seen() {
    let text = "use crate::{lang::{self, eval}, ir};\n// crate::cli\nuse super::super::jit;\n\
                use super::render;\npub(crate) fn f() { crate::solve::g() }";
    let file = SourceFile::new(Path::new("search/table.rs"), text);
    assert_eq!(file.imports(), BTreeSet::from(["ir", "jit", "lang", "solve"]));
}

#[test]
fn imports_go_one_way() {
    let mut faults = Vec::new();
    for file in sources() {
        assert!(layer(&file.module).is_some(), "give `{}` its place in `LAYERS`", file.module);
        let wrong = file.imports().into_iter().filter(|used| !may_use(&file.module, used));
        faults.extend(wrong.map(|used| format!("{} may not use `{used}`", file.path)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn there_is_no_ring() {
    let sources = sources();
    let mut uses = BTreeMap::<&str, BTreeSet<&str>>::new();
    for file in &sources {
        let others = file.imports().into_iter().filter(|used| *used != file.module);
        uses.entry(&file.module).or_default().extend(others);
    }
    // Taking away each module that uses none of the rest leaves only rings, and what stands on them.
    while let Some((&leaf, _)) =
        uses.iter().find(|(_, used)| used.iter().all(|used| !uses.contains_key(used)))
    {
        uses.remove(leaf);
    }
    assert!(uses.is_empty(), "there is a ring among {uses:?}");
}

#[test]
fn searches_know_no_machine_code() {
    assert_never_names("search", |word| word.starts_with("cranelift"));
}

#[test]
fn renderers_start_no_searches() {
    assert_never_names("render", |word| {
        ["engine", "Solver", "Space", "Portfolio", "SideLimits", "Playthrough", "Listing"].contains(&word)
    });
}

#[test]
fn only_the_command_line_changes_the_process() {
    let process_wide = ["ctrlc", "signal_hook", "mallopt", "memory_stats", "set_hook", "stdin", "stdout"];
    for module in ["base", "search", "derived", "engine", "solve", "analyze", "api"] {
        assert_never_names(module, |word| process_wide.contains(&word));
    }
}
