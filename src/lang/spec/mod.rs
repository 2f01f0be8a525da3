//! TOML to [`Spec`]: the sections of a puzzle file, with the place of every string.
//!
//! The JSON Schema for editors is derived from these same types, and their doc comments are its
//! descriptions.

mod field;
mod game;
mod include;
mod legend;
mod mistakes;
mod schema;
mod stdin;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Source, Span};
pub use field::{Code, Input, Placed, Words};
pub use game::{Best, Game, Objective, Verdict};
pub use include::{Included, Shipped, is_file_beside, shipped};
pub use legend::{Shape, Sign};
pub use mistakes::blame_misplaced_key;
pub use schema::schema;
pub use stdin::Stdin;

pub const MAX_FILE_BYTES: usize = 1 << 20;
const FORMAT: i64 = 1;

pub type Text = Placed<String>;

/// A puzzle: what a state is, which moves exist and what the goal is.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "puzzlerun puzzle file")]
pub struct Spec {
    /// The puzzle's name.
    pub title: Option<String>,
    /// The rules in plain words.
    pub about: Option<String>,
    /// Where the puzzle comes from.
    pub source: Option<String>,
    /// The version of the file format: 1, which is also what its absence means.
    #[serde(rename = "format")]
    #[schemars(range(min = 1, max = FORMAT))]
    _format: Option<i64>,
    /// A file to take the inputs, enums and definitions from, with the keys on reading input: the name of a shipped
    /// file, or of a `.toml` file beside this one.
    pub include: Option<Text>,
    /// How one input holds several cases: "counted", "one or more", "until end", or "until" and the words that end it.
    pub cases: Option<Text>,
    /// Whether standard input is read even though every input has a default or a sample: true, false, or "unless set"
    /// to read it only when no `--set` or `--sweep` is given.
    pub stdin: Option<Stdin>,
    /// A regular expression. An input line in which it matches is read as a blank line.
    pub ignore: Option<Text>,
    /// Statements that are run on each case first, with no state. A `require` that fails refuses the input.
    pub accept: Option<Text>,
    /// The `accept` of each included file.
    #[serde(skip)]
    pub included_accepts: Vec<Text>,
    /// Replacements that are made in the input's text, in order, before it is read.
    #[serde(default, rename = "rewrite")]
    pub rewrites: Vec<Rewrite>,
    /// The hints that are believed without being confirmed: "estimate", "symmetry" or both.
    #[serde(default)]
    pub trust: Vec<Hint>,
    /// What is read, in order: a type, or a table with a type and a default or a sample.
    #[serde(default)]
    pub input: IndexMap<Text, Placed<Input>>,
    /// Named lists of labels.
    #[serde(default, rename = "enum")]
    pub enums: IndexMap<Text, Vec<Text>>,
    /// Named expressions, and functions such as "free(r, c)".
    #[serde(default)]
    pub define: IndexMap<Text, Placed<Code>>,
    /// The variables that make up a state.
    #[serde(default)]
    pub state: IndexMap<Text, Variable>,
    /// Several start states, made from the variables' start values as a move would make them.
    pub start: Option<Start>,
    /// Named conditions that every state must meet.
    #[serde(default)]
    pub always: IndexMap<Text, Placed<Code>>,
    /// The moves, in the order in which they are tried.
    #[serde(default, rename = "move")]
    pub moves: Vec<Move>,
    /// Which states count as one.
    pub symmetry: Option<Symmetry>,
    /// What is to be reached.
    pub goal: Option<Goal>,
    /// Makes the file a game for two. It stands in place of `[goal]`.
    pub game: Option<Game>,
    /// How answers and states are shown.
    pub output: Option<Output>,
    /// For each sign in a picture: its colour, its shape and what it is called.
    #[serde(default)]
    pub legend: IndexMap<Text, Sign>,
    /// Inputs with known answers, which `puzzlerun check` tests.
    #[serde(default, rename = "example")]
    pub examples: Vec<Example>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table [[rewrite]]")]
pub struct Rewrite {
    /// A regular expression, in which `^` and `$` match at the ends of each line.
    #[serde(rename = "match")]
    pub pattern: Text,
    /// A template for what replaces each match. `group[0]` is the match, and `group[1]` its first group. Empty if
    /// absent.
    pub to: Option<Text>,
    /// A regular expression. The rule applies only to an input in which it matches.
    #[serde(rename = "if")]
    pub condition: Option<Text>,
    /// The name of an input. The rule does not apply if `--set` or `--sweep` gives that input.
    pub unless_set: Option<Text>,
    /// A template like `to`. Unless it comes out empty, the input is refused at the match, in these words.
    pub refuse: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { type = \"0..9\", start = 0 }")]
pub struct Variable {
    /// The values it may have, such as "0..9" or "[n] bool".
    #[serde(rename = "type")]
    pub type_: Text,
    /// Its first value. One cell's value fills a whole array.
    pub start: Placed<Code>,
    /// What it means.
    pub about: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "the table [start]")]
pub struct Start {
    /// One start for each combination, such as "i in 0..<n, j in 0..<n".
    #[serde(rename = "for")]
    pub for_: Option<Text>,
    /// The condition for a combination to be used.
    pub when: Option<Placed<Code>>,
    /// Statements that change the start values.
    #[serde(rename = "do")]
    pub do_: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table [[move]]")]
pub struct Move {
    /// A template for the move's name, such as "flip {k}".
    pub name: Text,
    /// One move for each combination, such as "i in 0..<n, j in 0..<n".
    #[serde(rename = "for")]
    pub for_: Option<Text>,
    /// The condition for the move to be available.
    pub when: Option<Placed<Code>>,
    /// Statements that change the state.
    #[serde(rename = "do")]
    pub do_: Option<Text>,
    /// What the move costs; 1 if absent.
    pub cost: Option<Placed<Code>>,
    /// A template for the key that makes it in `play`: a character, or "up", "down", "left" or "right".
    pub key: Option<Text>,
    /// The cells of `draw` by which a player picks the move up: a position `[row, column]`, or an array of them.
    pub from: Option<Placed<Code>>,
    /// The cells where it may be dropped. With `from` alone, a tap makes the move.
    pub to: Option<Placed<Code>>,
    /// One outcome for each combination, such as "a in 1..6, b in 1..6". The player does not choose.
    pub chance: Option<Text>,
    /// An outcome's weight; 1 if absent. It sees the state before the move.
    pub weight: Option<Placed<Code>>,
    /// In a game, the condition for the same player to move next.
    pub again: Option<Placed<Code>>,
    /// In a game, what the mover gains.
    pub points: Option<Placed<Code>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "the table [symmetry]")]
pub struct Symmetry {
    /// Statements that put a state into a standard form, such as "tube = sort(tube)".
    #[serde(rename = "do")]
    pub do_: Text,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "the table [goal], with `when = \"...\"` under it")]
pub struct Goal {
    /// The condition that a goal state meets.
    pub when: Placed<Code>,
    /// Which solution is best.
    #[serde(default)]
    pub best: Best,
    /// A lower bound on the remaining cost, which lets the search use A*. Under "max-sum", an upper bound on what can
    /// still be earned.
    pub estimate: Option<Placed<Code>>,
    /// A guess at the distance to a goal, which may be too high. Only `solve --any` uses it.
    pub guide: Option<Placed<Code>>,
}

/// A part of a puzzle file that speeds up a search, and is no part of the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hint {
    /// The `estimate` of `[goal]`
    Estimate,
    /// The `[symmetry]`
    Symmetry,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "the table [output]")]
pub struct Output {
    /// A template for the answer when there is a solution.
    pub solved: Option<Text>,
    /// A template for the answer when there is none.
    pub unsolved: Option<Text>,
    /// An expression for the picture of a state.
    pub draw: Option<Placed<Code>>,
    /// Whether each text in `draw` is one cell, such as a card. Otherwise each character is.
    #[serde(default)]
    pub words: bool,
    /// An integer for each solved case, which sees what `solved` sees; `result.cost` if absent.
    pub score: Option<Placed<Code>>,
    /// A template that is printed after the last case, and sees `result.scores`.
    pub total: Option<Text>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table [[example]]")]
pub struct Example {
    /// The input.
    pub input: Option<Placed<Words>>,
    /// Everything that is printed.
    pub output: Option<Placed<Words>>,
    /// Whether there is a solution.
    pub solvable: Option<Placed<bool>>,
    /// The number of moves in the best solution.
    pub length: Option<Placed<u64>>,
    /// The cost of the best solution.
    pub cost: Option<Placed<i64>>,
    /// The number of best solutions.
    pub ways: Option<Placed<Words>>,
    /// The number of reachable states.
    pub states: Option<Placed<u64>>,
    /// The number of reachable goal states.
    pub goals: Option<Placed<u64>>,
    /// In a game: "won", "lost" or "drawn", for the player to move.
    pub verdict: Option<Placed<Words>>,
    /// With points or chance: the value, as a whole number, a fraction such as "14/3", or rounded as in "0.531".
    pub value: Option<Placed<Words>>,
    /// The name of the first best move.
    #[serde(rename = "move")]
    pub best_move: Option<Placed<Words>>,
}

impl Spec {
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        if source.text.len() > MAX_FILE_BYTES {
            return Err(Diagnostic::new(format!("{} is larger than the limit of 1 MiB", source.name))
                .help("give large data as input, with `--input-file`"));
        }
        // Blank lines in front make the parser's offsets those of the source among all of the puzzle's sources.
        let text = "\n".repeat(source.base) + &source.text;
        let explain = |error| mistakes::explain(&text, &error);
        let table = toml::de::DeTable::parse(&text).map_err(explain)?;
        if table.get_ref().is_empty() {
            return Err(Diagnostic::new(format!("{} is empty", source.name))
                .help("`puzzlerun new` writes a file to start from"));
        }
        // A later format may have keys that this one refuses, so its number is looked at first.
        if let Some(format) = table.get_ref().get("format")
            && let Some(number) = format.get_ref().as_integer()
        {
            check_format(i64::from_str_radix(number.as_str(), number.radix()).ok(), format.span().into())?;
        }
        mistakes::refuse_arrays_as_tables(table.get_ref())?;
        Self::deserialize(toml::Deserializer::from(table)).map_err(explain)
    }
}

fn check_format(number: Option<i64>, span: Span) -> Result<(), Diagnostic> {
    match number {
        Some(FORMAT) => Ok(()),
        Some(..FORMAT) => Err(Diagnostic::at(span, "there is no such format").help("write `format = 1`")),
        _ => Err(Diagnostic::at(span, format!("this file's format is newer than format {FORMAT}"))
            .help("upgrade puzzlerun to read it")),
    }
}
