//! Random well-typed puzzle files, drawn from the productions in the two `.grammar` files.
//!
//! A line `SORT WEIGHT TEXT` is a production, and counts only while the `[section]` above it is in scope.
//! A `.` after the weight marks a leaf, which ends a deep expansion. A `!` marks what may well fail to
//! evaluate, which only a reckless puzzle uses. The holes in the text are:
//!
//! | hole | becomes |
//! | --- | --- |
//! | `@int` | a production of that sort |
//! | `@int1` | the same as every other `@int1` in the line |
//! | `@int+i+j` | one made with the sections `i` and `j` in scope too |
//! | `@-3:5` | a number between these two |

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;
use itertools::Itertools;

use super::harness::Specimen;

static PRODUCTIONS: LazyLock<Vec<Production>> =
    LazyLock::new(|| [include_str!("language.grammar"), include_str!("pieces.grammar")].map(read).concat());

#[derive(Clone)]
struct Production {
    section: &'static str,
    sort: &'static str,
    weight: u32,
    is_leaf: bool,
    is_reckless: bool,
    text: &'static str,
}

fn read(file: &'static str) -> Vec<Production> {
    let word = |line: &'static str| line.split_once(' ').map(|(word, rest)| (word, rest.trim())).unwrap();
    let (mut section, mut productions) = ("", Vec::new());
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            section = line.trim_matches(['[', ']']);
            continue;
        }
        let (sort, rest) = word(line);
        let (marks, text) = word(rest);
        let weight = marks.trim_end_matches(['.', '!']).parse().unwrap();
        let (is_leaf, is_reckless) = (marks.contains('.'), marks.contains('!'));
        productions.push(Production { section, sort, weight, is_leaf, is_reckless, text });
    }
    productions
}

/// The text of a puzzle file, with one entry or move a line.
pub struct File(pub String);

impl File {
    /// A puzzle that may use anything in the language.
    pub fn any(rng: &mut Rng) -> Self {
        let is_free = rng.u8(..4) > 0;
        Writer::new(rng, is_free).file()
    }

    /// A puzzle with few irregular moves or none, which is likely to have invariants.
    pub fn regular(rng: &mut Rng) -> Self {
        let is_free = rng.u8(..5) == 0;
        Writer { is_reckless: false, ..Writer::new(rng, is_free) }.file()
    }
}

impl Specimen for File {
    fn toml(&self) -> String {
        self.0.clone()
    }

    /// The file without one line, or with something simple for what one pair of brackets holds.
    fn simpler(&self) -> impl Iterator<Item = Self> {
        let (text, mut open, mut cuts) = (&self.0, Vec::new(), Vec::new());
        for (at, c) in text.char_indices() {
            match c {
                '(' | '{' => open.push(at + 1),
                ')' => {
                    cuts.extend(open.pop().into_iter().flat_map(|from| [(from..at, "1"), (from..at, "true")]))
                }
                '}' => cuts.extend(open.pop().map(|from| (from..at, ""))),
                _ => {}
            }
        }
        let lines = text.match_indices('\n').tuple_windows().map(|((from, _), (to, _))| (from..to, ""));
        let cuts = lines.chain(cuts.into_iter().rev()).filter(|(cut, filler)| cut.len() > filler.len());
        cuts.map(|(cut, filler)| Self([&text[..cut.start], filler, &text[cut.end..]].concat()))
    }
}

struct Writer<'r> {
    rng: &'r mut Rng,
    scope: Vec<&'static str>,
    /// Whether it has moves that follow no pattern.
    is_free: bool,
    is_reckless: bool,
    /// How deep an expansion gets before only leaves are left.
    depth: u32,
}

impl<'r> Writer<'r> {
    fn new(rng: &'r mut Rng, is_free: bool) -> Self {
        let (is_reckless, depth) = (is_free && rng.u8(..5) < 3, rng.u32(2..=5));
        Self { rng, scope: vec!["always"], is_free, is_reckless, depth }
    }

    fn file(mut self) -> File {
        let mut lines = vec![self.fill(CONSTANTS, 0)];
        let declarations = || PRODUCTIONS.iter().filter(|production| production.sort == "state");
        let count = self.rng.choice(if self.is_free { [1, 2, 2, 3] } else { [1, 1, 1, 2] }).unwrap();
        let mut pieces = declarations().map(|production| production.section).dedup().collect_vec();
        self.rng.shuffle(&mut pieces);
        self.scope.extend(&pieces[..count]);
        if self.is_free {
            lines.push(self.fill(DEFINITIONS, 1));
            self.scope.extend(["defined", "free"]);
        }
        let declared = declarations().filter(|production| pieces[..count].contains(&production.section));
        lines.extend(declared.map(|production| format!("state.{}", self.fill(production.text, 0))));

        lines.push("move = [".into());
        for _ in 0..self.rng.usize(3..=5) {
            lines.push(self.fill("  { @move },", 0));
        }
        lines.push(self.fill("]\ngoal.when = \"@goal\"", 0));
        for (percent, text) in EXTRAS {
            if self.rng.u8(..100) < if self.is_free { percent } else { percent / 2 } {
                lines.push(self.fill(text, 0));
            }
        }
        File(lines.join("\n") + "\n")
    }

    fn expand(&mut self, sort: &str, depth: u32) -> String {
        let mut choices = (PRODUCTIONS.iter())
            .filter(|production| production.sort == sort && self.scope.contains(&production.section))
            .filter(|production| self.is_reckless || !production.is_reckless)
            .collect_vec();
        if depth > self.rng.u32(1..=self.depth) && choices.iter().any(|production| production.is_leaf) {
            choices.retain(|production| production.is_leaf);
        }
        // A piece with no standard form of its own leaves the state as it is.
        let Some(total) = choices.iter().map(|production| production.weight).sum1::<u32>() else {
            assert_eq!(sort, "form", "no production is in scope");
            return String::new();
        };
        let mut ticket = self.rng.u32(..total);
        let is_drawn = |production: &&&Production| {
            ticket.checked_sub(production.weight).map(|left| ticket = left).is_none()
        };
        self.fill(choices.iter().find(is_drawn).unwrap().text, depth + 1)
    }

    fn fill(&mut self, text: &'static str, depth: u32) -> String {
        let (mut parts, mut repeated) = (text.split('@'), HashMap::new());
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let end = part.find(|c: char| !c.is_ascii_alphanumeric() && !"+-:".contains(c));
            let (hole, after) = part.split_at(end.unwrap_or(part.len()));
            filled += &match hole.split_once(':') {
                Some((low, high)) => {
                    self.rng.i64(low.parse::<i64>().unwrap()..=high.parse().unwrap()).to_string()
                }
                None => match hole.strip_suffix(|c: char| c.is_ascii_digit()) {
                    Some(sort) => repeated.entry(hole).or_insert_with(|| self.expand(sort, depth)).clone(),
                    None => self.expand_in_scope(hole, depth),
                },
            };
            filled += after;
        }
        filled
    }

    fn expand_in_scope(&mut self, hole: &'static str, depth: u32) -> String {
        let (mut words, outer) = (hole.split('+'), self.scope.len());
        let sort = words.next().unwrap_or_default();
        self.scope.extend(words);
        let text = self.expand(sort, depth);
        self.scope.truncate(outer);
        text
    }
}

const CONSTANTS: &str = r#"input.K = { type = "2..5", default = @2:5 }
enum.Dir = ["up", "right", "down", "left"]
define.N = @2:4
define.M = @2:3
define.scale = "[1, 1, 2, 3, 1000003][@0:4]"
define.A = "@2:20 * scale"
define.B = "@5:30 * scale"
define.step = [[-1, 0], [0, 1], [1, 0], [0, -1]]
define.table = "[@-3:9, @0:3, K, @-300:300][0..<N]"
define.ragged = [[@0:3], [], [@0:3, @-2:9, 1], [2, @0:3]]
define.many = "[i * i * @1:3 % 61 - 9 for i in 0..60] ++ [@huge, @huge]"
define.pairs = "[[i % @5:9 - 1, i / 4 % 7] for i in 0..<40]"
define.spelled = "[[a, b] for a in 'a.zé1' for b in 'a.zé1'] ++ ['a.z', '..é', '', 'up', '0']"
define.maze = ["a.z", "..é"]"#;

const DEFINITIONS: &str = r#"define.now = "@value"
define."f(i, j)" = "@value+i+j"
define."holds(i)" = "@bool+i"
define."listed(j)" = "let w = []; @work+w+j; w ++ @ints+j"
define."measure(items)" = "len(items) + @int"
define."apart([i, j])" = "abs(i - j) + @int+i+j""#;

/// The optional entries, and how many puzzles in a hundred have each.
const EXTRAS: [(u8, &str); 4] = [
    (40, r#"start = { for = "i in 0..@1:4", when = "i != 1 or @bool+i", do = "if i > 0 { @act+i }" }"#),
    (20, r#"always.rule = "@bool or @bool or @bool""#),
    (40, r#"goal.estimate = "@value""#),
    (25, r#"symmetry.do = "@form""#),
];
