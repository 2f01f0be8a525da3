//! A checked puzzle: names resolved, types known, and sugar lowered to a small core.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use regex::Regex;

pub use super::filter::DepthFilter;
pub use super::tree::*;
use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::value::{Enum, Ty, Value};
use crate::lang::spec::{Example, Included};
pub use crate::lang::spec::{Hint, Objective, Shape, Stdin, Verdict};
pub use crate::lang::syntax::tree::{Arithmetic, Padding};

pub(super) const GOAL_OPTION: &str = "--goal";

#[derive(Debug, Default)]
pub struct Rules {
    /// The file, then the files that it includes, then any expressions from the command line.
    pub sources: Vec<Source>,
    pub included: Vec<Included>,
    pub title: Option<String>,
    pub about: Option<String>,
    pub credit: Option<String>,
    pub cases: Cases,
    /// When standard input is read although the inputs could do without it. If the file does not say, it is not read,
    /// and data that is waiting there is refused.
    pub stdin: Option<Stdin>,
    /// Matches in the lines of an input that are read as blank.
    pub ignore: Option<Regex>,
    pub inputs: Vec<Input>,
    pub rewrites: Vec<Rewrite>,
    /// The `accept` of each included file, and then the file's own.
    pub accepts: Vec<Accept>,
    /// The definitions that use no state.
    pub constants: Vec<Constant>,
    /// A body for each function and list of argument types, and for each definition that uses state.
    pub functions: Vec<Body>,
    pub variables: Vec<Variable>,
    pub start: Option<Move>,
    pub always: Vec<(String, Body)>,
    pub moves: Vec<Move>,
    pub symmetry: Option<Move>,
    /// Whether a goal or a filter from outside the file may tell apart states that `[symmetry]` counts as one.
    pub sees_past_symmetry: bool,
    /// In a game or a puzzle with chance, this is the condition that ends play.
    pub goal: Option<Body>,
    /// What a game, or a puzzle with chance, has in place of a solution to find.
    pub valued: Option<Valued>,
    /// The state variables that the goal requires to equal a constant, and those constants.
    pub goal_values: Vec<(usize, Body)>,
    /// If the goal is that some one of these variables has a constant value, or has it in a cell: those, with their
    /// constants.
    pub goal_choices: Vec<(usize, Body)>,
    /// The state variables that the goal looks at, and those that `draw` does.
    pub goal_reads: BTreeSet<usize>,
    pub draw_reads: BTreeSet<usize>,
    /// Whether the goal is to find a counterexample to a claim.
    pub is_claim: bool,
    pub objective: Objective,
    pub estimate: Option<Body>,
    pub guide: Option<Body>,
    /// The hints that the file says to believe.
    pub trust: Vec<Hint>,
    /// Which states `states --where` lists, if the condition does not name the depth.
    pub filter: Option<Body>,
    /// Which states `states --where` lists, if the condition names the depth.
    pub depth_filter: Option<DepthFilter>,
    /// What `generate --where` wants of a level's solution, and the results that it names.
    pub solution_filter: Option<(Body, Facts)>,
    pub solved: Option<Template>,
    pub unsolved: Option<Template>,
    pub draw: Option<(Body, Ty)>,
    /// Whether each text in `draw` is one cell.
    pub draws_words: bool,
    pub legend: Vec<Sign>,
    /// The gesture of each move, if it has one.
    pub gestures: Vec<Option<Gesture>>,
    /// What a solved case is worth, and the results that it names.
    pub score: Option<(Body, Facts)>,
    pub total: Option<Template>,
    /// Whether `total` needs every score, and not only their sum, extremes and number.
    pub total_lists_scores: bool,
    pub examples: Vec<Example>,
    pub warnings: Vec<Diagnostic>,
}

impl Rules {
    /// The condition of `states --where`, of either kind.
    pub fn any_filter(&self) -> Option<&Body> {
        self.filter.as_ref().or(self.depth_filter.as_ref().map(|filter| &filter.condition))
    }

    /// The file's symmetry, unless a condition from the command line may tell apart the states of one form.
    pub fn symmetry_of_goal(&self) -> Option<&Move> {
        self.symmetry.as_ref().filter(|_| !self.sees_past_symmetry)
    }

    pub fn is_game(&self) -> bool {
        self.valued.as_ref().is_some_and(|valued| valued.contest.is_game())
    }

    pub fn has_sample(&self) -> bool {
        self.inputs.iter().any(|input| input.sample.is_some())
    }

    /// Whether an input that holds nothing is a mistake, because the file's own values are only there to show it off.
    pub fn expects_input(&self) -> bool {
        self.has_sample() || matches!(self.stdin, Some(Stdin::Always | Stdin::UnlessSet))
    }

    pub fn has_costs(&self) -> bool {
        self.moves.iter().any(|rule| rule.cost.is_some())
    }

    /// What the `cost` of a move is called: under "max-sum" it is a gain.
    pub fn cost_word(&self) -> &'static str {
        if self.objective == Objective::MaxSum { "gain" } else { "cost" }
    }

    /// Whether the cells of `draw` are characters.
    pub fn draws_characters(&self) -> bool {
        !self.draws_words && self.draw.as_ref().is_some_and(|(_, ty)| ty.descend(ty.depth()) == Ty::Char)
    }

    /// Whether the best solution is simply the one with the fewest moves.
    pub fn counts_moves(&self) -> bool {
        self.objective == Objective::MinSum && !self.has_costs()
    }

    /// The results that `solved` or the score names.
    pub fn output_facts(&self) -> Facts {
        self.solved.as_ref().map(|solved| solved.facts).unwrap_or_default().union(self.scored_facts())
    }

    /// Those that the score names.
    pub fn scored_facts(&self) -> Facts {
        self.score.as_ref().map(|(_, facts)| *facts).unwrap_or_default()
    }

    /// The template for a case that is solved, or for one that is not.
    pub fn template(&self, is_solved: bool) -> Option<&Template> {
        if is_solved { &self.solved } else { &self.unsolved }.as_ref()
    }

    /// Whether such a case prints nothing, as the total speaks for it.
    pub fn is_silent(&self, is_solved: bool) -> bool {
        self.total.is_some() && self.solved.is_none() && self.template(is_solved).is_none()
    }

    /// Makes it the goal to break a claim. What the file says of its own goal goes, and so does `[symmetry]`, under
    /// which the claim may hold of one state and not of its like.
    pub(super) fn refute(&mut self, Body { expr, locals }: Body) {
        let denial = Expr { span: expr.span, kind: Kind::Not(expr.into()) };
        (self.goal, self.is_claim, self.objective) =
            (Some(Body { expr: denial, locals }), true, Objective::MinSum);
        (self.estimate, self.guide, self.symmetry) = (None, None, None);
        self.ask_for_fewest_moves();
    }

    /// Drops the costs or the labels of the moves, and the output that speaks of them.
    pub(super) fn ask_for_fewest_moves(&mut self) {
        self.valued = None;
        (self.solved, self.unsolved, self.score, self.total) = (None, None, None, None);
        self.moves.iter_mut().for_each(|rule| rule.cost = None);
    }

    /// What a way to the goal is called.
    pub fn sought(&self) -> &'static str {
        if self.is_claim { "counterexample" } else { "solution" }
    }

    /// The condition that stands in for the file's own goal, if one does.
    pub fn given_goal(&self) -> Option<&str> {
        self.sources[1..].iter().find(|source| source.name == GOAL_OPTION).map(|source| source.text.as_str())
    }

    /// The source text at `span`, on one line.
    pub fn quote(&self, span: Span) -> String {
        let text = self.sources.iter().find_map(|source| source.quote(span)).unwrap_or_default();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The TOML string at `span`, on one line and without its quotes.
    pub fn quote_string(&self, span: Span) -> String {
        let text = self.quote(span);
        text.trim_matches(text.chars().next().unwrap_or('"')).trim().to_owned()
    }
}

/// The kinds of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contest {
    /// A game that is won, lost or drawn.
    Verdict,
    /// A game for points.
    Margin,
    /// Those two with chance.
    ChanceOfWinning,
    ExpectedMargin,
    /// A puzzle for one, by its `best`.
    MaxProbability,
    MinExpected,
    MaxExpected,
    MinWorst,
}

impl Contest {
    pub fn is_game(self) -> bool {
        matches!(self, Self::Verdict | Self::Margin | Self::ChanceOfWinning | Self::ExpectedMargin)
    }

    pub fn has_whole_values(self) -> bool {
        matches!(self, Self::Margin | Self::MinWorst)
    }
}

/// The rules that only a game, or a puzzle with chance, has. The cost of each of its moves is a
/// [`Label`](crate::base::label::Label). If play can end by a condition, each move's first loop tests that.
#[derive(Debug)]
pub struct Valued {
    pub contest: Contest,
    pub players: Option<Arc<Enum>>,
    pub begins: Body,
    /// The state variable that holds the player to move, if any rule names that player. It is the last one.
    pub turn: Option<usize>,
    /// The conditions that end a game, in the order in which they are tested.
    pub endings: Vec<(Body, Verdict)>,
    pub stuck: Verdict,
    /// What a position with no moves is worth to the player to move: points, or else the sign of a verdict. A goal
    /// counts as a win.
    pub ending_value: Option<Body>,
    /// A game's moves and endings use only so many of the first inputs.
    pub inputs_in_play: usize,
}

/// What a move with `chance` has besides.
#[derive(Debug)]
pub struct Chance {
    /// The local that is false for the successor that begins the move, and true for its outcomes.
    pub is_outcome: usize,
    /// How many pieces of the name are the move's own. The rest show the outcome.
    pub name_pieces: usize,
}

#[derive(Debug, Default, PartialEq)]
pub enum Cases {
    #[default]
    One,
    Counted,
    /// Up to these words, or to the end.
    Until(Vec<String>),
    /// Up to the end. A case that has no others beside it is shown as it is under `One`.
    OneOrMore,
}

impl Cases {
    /// An input that holds this case and no other.
    pub fn only(&self, case: &str) -> String {
        if *self == Self::Counted { format!("1\n{case}\n") } else { format!("{case}\n") }
    }
}

#[derive(Debug)]
pub struct Input {
    pub name: String,
    pub about: Option<String>,
    pub type_: Type,
    /// Completes any case that leaves this input out.
    pub default: Option<Initial>,
    /// This input's part of the file's sample case. It never completes a case that the user has begun.
    pub sample: Option<Initial>,
    /// Whether it is taken from the input's text, if it is not given by name.
    pub is_read: bool,
    /// The array that the value must be an item of.
    pub among: Option<Body>,
}

impl Input {
    /// What gives this input its value if the user does not.
    pub fn fallback(&self, uses_sample: bool) -> Option<&Initial> {
        self.sample.as_ref().filter(|_| uses_sample).or(self.default.as_ref())
    }
}

/// A `[[rewrite]]`.
#[derive(Debug)]
pub struct Rewrite {
    pub condition: Option<Regex>,
    pub pattern: Regex,
    /// The input that must not be given by name.
    pub unless_set: Option<usize>,
    /// The first local of each template is `group`.
    pub template: Template,
    pub refusal: Option<Template>,
}

/// The statements that may refuse a case.
#[derive(Debug)]
pub struct Accept {
    pub statements: Vec<Statement>,
    pub locals: usize,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub about: Option<String>,
    pub type_: Type,
    pub start: Initial,
}

#[derive(Debug)]
pub struct Constant {
    pub body: Body,
    /// Where the value is kept for the whole run, if it uses no input.
    pub shared: Option<Memo>,
}

#[derive(Debug, Default)]
pub struct Memo {
    pub value: OnceLock<Value>,
    /// Held while the value is computed, so that two threads do not both do it.
    pub computing: Mutex<()>,
}

/// A `start`, a `default` or a `sample`.
#[derive(Debug)]
pub struct Initial {
    pub body: Body,
    /// Whether it is the value of one cell or one list, to be copied into all of them.
    pub fills: bool,
}

#[derive(Debug)]
pub struct Type {
    pub ty: Ty,
    pub dimensions: Vec<Option<Body>>,
    /// The dimension that has an item on each line.
    pub lines_of: Option<usize>,
    /// The dimensions whose size is only the most that they may have.
    pub lists: Vec<usize>,
    pub distinct: bool,
    /// One, or the several of a tuple.
    pub cells: Vec<Cell>,
    pub span: Span,
}

impl Type {
    /// How many dimensions come before the first list.
    pub fn fixed_levels(&self) -> usize {
        self.lists.first().copied().unwrap_or(self.dimensions.len())
    }
}

#[derive(Debug)]
pub enum Cell {
    /// The least and the greatest value.
    Int(Option<Body>, Option<Body>),
    Bool,
    Label(Arc<Enum>),
    Char(Option<Body>),
    Word,
    Line,
    Lines,
    /// A rectangle of characters or of digits.
    Grid(Box<Cell>),
    /// Any item of an array, which has items of this type.
    OneOf(Body, Ty),
}

impl Cell {
    /// Whether it is written as a number, a bool or a label, none of which can hold a comma or a bracket.
    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Int(..) | Self::Bool | Self::Label(_))
    }
}

/// A `[[move]]`, or `[start]` or `[symmetry]`, which are run in the same way.
#[derive(Debug)]
pub struct Move {
    pub name: Vec<Piece>,
    pub key: Option<(Vec<Piece>, Span)>,
    pub loops: Vec<(Pattern, Expr)>,
    pub when: Option<Expr>,
    pub statements: Vec<Statement>,
    /// How many of the statements it takes to declare every local that the name and the key use.
    pub naming: usize,
    pub cost: Option<Expr>,
    /// Whether the cost uses no state and no local.
    pub has_fixed_cost: bool,
    /// In a game, whether the same player moves next, once the statements have run.
    pub again: Option<Expr>,
    pub chance: Option<Chance>,
    pub locals: usize,
    pub span: Span,
}

/// A move's `from` and `to`. Each is a position or an array of them, and sees the locals that the move's name sees.
#[derive(Debug)]
pub struct Gesture {
    pub from: Expr,
    pub to: Option<Expr>,
}

/// An entry of `[legend]`.
#[derive(Debug)]
pub struct Sign {
    /// In a picture made of characters, each character of this is a sign.
    pub signs: Template,
    pub name: Option<String>,
    pub colour: Option<[u8; 3]>,
    pub shape: Option<Shape>,
    pub text: Option<String>,
    /// A position, or an array of them.
    pub places: Option<Body>,
}

#[derive(Debug)]
pub struct Template {
    pub pieces: Vec<Piece>,
    pub locals: usize,
    pub facts: Facts,
}

/// What `result.` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Case,
    States,
    Goals,
    Farthest,
    Length,
    Cost,
    Moves,
    Path,
    /// This and the next are a count's decimal digits, as a count may be of any size.
    Ways,
    AllWays,
    OnBest,
    Scores,
    Verdict,
    Move,
    Value,
    /// `result.value` with many decimals, for a template that rounds it.
    PreciseValue,
    /// Who is to move at the start of a game whose states do not say.
    Player,
    /// The next three have no name. Each stands for the scores in one built-in function, so that a total over millions
    /// of cases need not hold them as an array. This one is a short array with the same sum.
    ScoreSum,
    /// The least score and the greatest, or an empty array.
    ScoreExtremes,
    ScoreCount,
}

impl Fact {
    pub const NAMED: [(&'static str, Self); 15] = [
        ("case", Self::Case),
        ("states", Self::States),
        ("goals", Self::Goals),
        ("farthest", Self::Farthest),
        ("length", Self::Length),
        ("cost", Self::Cost),
        ("moves", Self::Moves),
        ("path", Self::Path),
        ("ways", Self::Ways),
        ("all_ways", Self::AllWays),
        ("on_best", Self::OnBest),
        ("scores", Self::Scores),
        ("verdict", Self::Verdict),
        ("move", Self::Move),
        ("value", Self::Value),
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts(u32);

impl Facts {
    pub const ALL: Self = Self(u32::MAX);
    /// What is known of a solved case.
    pub const OF_SOLUTION: Self = Self(!Self::OF_RUN.0);
    /// What is known once every case has its answer.
    pub const OF_RUN: Self = Self(1 << Fact::Scores as u32);

    pub fn of(facts: &[Fact]) -> Self {
        Self(facts.iter().fold(0, |set, &fact| set | 1 << fact as u32))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, fact: Fact) -> bool {
        self.includes(Self::of(&[fact]))
    }

    /// Whether they speak of all the best solutions, and so need more than one to be found.
    pub fn need_all_best(self) -> bool {
        self.has(Fact::Ways) || self.has(Fact::OnBest)
    }

    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}
