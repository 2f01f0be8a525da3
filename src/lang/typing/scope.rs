//! What names mean, and what each part of a file may use.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::definition::{Definition, Instance};
use super::filter::DEPTH;
use super::needs::Needs;
use super::rules::{Body, Expr, Facts, Kind, Pattern, Rules};
use super::rules::{Contest, Fact};
use super::valued::opponent_of;
use super::{Checked, Typed};
use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::limits::with_stack;
use crate::base::value::{Enum, Ty, Value};
use crate::lang::syntax::tree::{self, Name};
use crate::lang::syntax::{MAX_NESTING, too_nested};

/// The most steps that one expression may take, loops aside, once its calls are written out.
const MAX_WEIGHT: u64 = 1 << 27;
/// The most nodes that may be checked. A function's count again for each list of types that it is called with.
const MAX_NODES: usize = 1 << 22;

#[derive(Clone)]
pub enum Global {
    Input(usize, Ty),
    Variable(usize, Ty),
    Enum(Arc<Enum>),
    Label(Arc<Enum>, usize),
    Definition(usize),
    /// `player` or `opponent` in a game. If a rule names either, this state variable holds the player to move.
    Player {
        names: Arc<Enum>,
        variable: usize,
        is_opponent: bool,
    },
}

/// What an expression depends on, or what it may depend on.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// The first this many inputs.
    pub inputs: usize,
    pub state: bool,
    pub facts: Facts,
    /// The length of the longest chain of definitions.
    pub chain: usize,
    pub weight: u64,
}

impl Uses {
    pub fn inputs(count: usize) -> Self {
        Self { inputs: count, ..Self::default() }
    }

    pub fn state() -> Self {
        Self { state: true, ..Self::inputs(usize::MAX) }
    }
}

#[derive(Clone)]
pub struct Local {
    pub slot: usize,
    pub ty: Ty,
    /// Only `let` makes a local that can be assigned.
    pub mutable: bool,
    pub span: Span,
}

/// What is known while one body is checked.
#[derive(Default)]
pub struct Frame {
    visible: FxHashMap<String, Vec<Local>>,
    declared: Vec<String>,
    pub locals: usize,
    pub uses: Uses,
    allowed: Uses,
    /// Whether this is a `do`, which may assign state.
    pub acts: bool,
    pub may_require: bool,
    pub in_loop: bool,
    /// The types that later stores have asked of locals, by the place of their declaration.
    pub widened: FxHashMap<Span, Ty>,
    pub stale: bool,
}

#[derive(Default)]
pub struct Checker {
    pub rules: Rules,
    pub globals: FxHashMap<String, (Global, Span)>,
    pub functions: FxHashMap<String, usize>,
    pub definitions: Vec<Arc<Definition>>,
    pub instances: FxHashMap<(usize, Vec<Ty>), Instance>,
    /// What each of the rules' functions needs.
    pub function_needs: Vec<Needs>,
    /// The definitions being checked, outermost first.
    pub active: Vec<usize>,
    /// The mixed tuples that the inputs declare.
    pub tuples: Vec<Ty>,
    /// What kind of value the file asks for, if it is a game or has chance.
    pub contest: Option<Contest>,
    /// Whether a rule has named `player` or `opponent`, and whether an output template is being checked, which is no rule.
    pub names_player: bool,
    pub is_in_output: bool,
    /// Whether the condition of `states --where` is being checked, which alone may name [`DEPTH`].
    pub knows_depth: bool,
    /// The places of each `^` that was probably meant as a power.
    pub doubtful_xors: FxHashSet<Span>,
    /// What has been checked since this was last cleared uses only so many of the first inputs.
    pub inputs_seen: usize,
    nodes: usize,
    pub frame: Frame,
    /// The places where the names that have been read were declared.
    pub used: FxHashSet<Span>,
    /// The names that deserve a warning if nothing reads them.
    pub expected: FxHashMap<Span, String>,
}

impl Checker {
    pub fn declare(&mut self, name: &Name, global: Global) -> Checked<()> {
        let Some((earlier, place)) = self.globals.insert(name.text.clone(), (global, name.span)) else {
            return Ok(());
        };
        let what = match earlier {
            // The labels that players have by default give way to the file's own names.
            Global::Label(..) if place == Span::default() => return Ok(()),
            Global::Player { .. } => "a player of the game",
            Global::Input(..) => "an input",
            Global::Variable(..) => "a state variable",
            Global::Enum(_) => "an enum",
            Global::Label(..) => "a label",
            Global::Definition(_) => "a definition",
        };
        Err(Diagnostic::at(name.span, format!("`{}` is already the name of {what}", name.text))
            .help("inputs, enums, labels, definitions and state variables share their names; rename one"))
    }

    /// Runs `check` in a frame of its own, again and again until the types of its locals settle.
    pub fn in_frame<T>(
        &mut self,
        allowed: Uses,
        check: impl Fn(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Frame)> {
        let mut widened = FxHashMap::default();
        for _ in 0..=2 * MAX_NESTING {
            let outer = std::mem::replace(&mut self.frame, Frame { allowed, widened, ..Frame::default() });
            let result = with_stack(|| check(self));
            let frame = std::mem::replace(&mut self.frame, outer);
            if !frame.stale {
                return Ok((result?, frame));
            }
            widened = frame.widened;
        }
        let span = widened.into_keys().min_by_key(|span| span.start).unwrap_or_default();
        Err(Diagnostic::at(span, "the type of this local never settles")
            .help("give it a first value that is not `[]`"))
    }

    /// Checks an expression that stands alone.
    pub fn body(&mut self, allowed: Uses, check: impl Fn(&mut Self) -> Checked<Expr>) -> Checked<Body> {
        self.in_frame(allowed, check).map(|(expr, frame)| Body { expr, locals: frame.locals })
    }

    /// Checks an expression of type `ty` that stands alone, and says which results it names.
    pub fn body_with_facts(
        &mut self,
        allowed: Uses,
        written: &tree::Expr,
        ty: &Ty,
    ) -> Checked<(Body, Facts)> {
        let (expr, frame) = self.in_frame(allowed, |checker| checker.expect(written, ty))?;
        Ok((Body { expr, locals: frame.locals }, frame.uses.facts))
    }

    /// Runs `check`, then forgets the locals that it declared.
    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = self.frame.declared.len();
        let result = check(self);
        for name in self.frame.declared.split_off(outer) {
            self.frame.visible.entry(name).or_default().pop();
        }
        result
    }

    /// Checks two branches, of which only one will run.
    pub fn either<A, B>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Checked<A>,
        second: impl FnOnce(&mut Self) -> Checked<B>,
    ) -> Checked<(A, B)> {
        let before = self.frame.uses.weight;
        let first = first(self)?;
        let after_first = std::mem::replace(&mut self.frame.uses.weight, before);
        let second = second(self)?;
        self.frame.uses.weight = self.frame.uses.weight.max(after_first);
        Ok((first, second))
    }

    /// Counts work, so that no file can keep the checker busy.
    pub fn spend(&mut self, nodes: usize, span: Span) -> Checked<()> {
        self.nodes += nodes;
        if self.nodes <= MAX_NODES {
            return Ok(());
        }
        Err(Diagnostic::at(span, "checking this file passes the limit of 2^22 terms")
            .help("a function is checked again for each list of types that it is called with"))
    }

    pub fn new_slot(&mut self) -> usize {
        self.frame.locals += 1;
        self.frame.locals - 1
    }

    /// Declares the names of a pattern that takes apart a value of type `ty`.
    pub fn bind(&mut self, pattern: &tree::Pattern, ty: &Ty, mutable: bool) -> Checked<Pattern> {
        match pattern {
            tree::Pattern::Name(Name { text, span }) => {
                let wider = self.frame.widened.get(span).filter(|wider| super::convert::fits(ty, wider));
                let local =
                    Local { ty: wider.unwrap_or(ty).clone(), slot: self.new_slot(), mutable, span: *span };
                let slot = local.slot;
                if mutable {
                    self.expected.insert(*span, text.clone());
                }
                if text != "_" {
                    self.frame.visible.entry(text.clone()).or_default().push(local);
                    self.frame.declared.push(text.clone());
                }
                Ok(Pattern::Local(slot))
            }
            tree::Pattern::Unpack(parts, span) if let Ty::Mixed(types) = ty => {
                if parts.len() != types.len() {
                    let message =
                        format!("this pattern has {}, but it is given {ty}", counted(parts.len(), "part"));
                    return Err(
                        Diagnostic::at(*span, message).help("write `_` for a part that is not needed")
                    );
                }
                let parts = parts.iter().zip(types.iter()).map(|(part, ty)| self.bind(part, ty, mutable));
                Ok(Pattern::Unpack(parts.collect::<Checked<_>>()?, *span))
            }
            tree::Pattern::Unpack(_, span) if ty.depth() == 0 && *ty != Ty::Unknown => {
                Err(Diagnostic::at(*span, format!("this pattern takes an array apart, but it is given {ty}")))
            }
            tree::Pattern::Unpack(parts, span) => {
                let parts = parts.iter().map(|part| self.bind(part, &ty.item(), mutable));
                Ok(Pattern::Unpack(parts.collect::<Checked<_>>()?, *span))
            }
        }
    }

    /// The names of the locals in scope, in the order of their declaration.
    pub fn declared_locals(&self) -> &[String] {
        &self.frame.declared
    }

    pub fn local(&self, name: &str) -> Option<&Local> {
        self.frame.visible.get(name)?.last()
    }

    pub fn global(&mut self, name: &str) -> Option<Global> {
        let (global, span) = self.globals.get(name)?;
        self.used.insert(*span);
        if let Global::Label(names, _) = global {
            self.used.extend(self.globals.get(&names.name).map(|entry| entry.1));
        }
        Some(global.clone())
    }

    pub fn name(&mut self, name: &str, span: Span) -> Checked<Typed> {
        if let Some(Local { slot, ty, span: declared, .. }) = self.local(name).cloned() {
            self.used.insert(declared);
            return Ok(Typed::new(Kind::Local(slot), span, ty));
        }
        if self.knows_depth && name == DEPTH && !self.globals.contains_key(name) {
            self.frame.uses.facts = self.frame.uses.facts.union(Facts::of(&[Fact::Length]));
            return Ok(Typed::new(Kind::Fact(Fact::Length), span, Ty::Int));
        }
        let (kind, ty, uses) = match self.global(name).ok_or_else(|| self.unknown(name, span))? {
            Global::Input(index, ty) => (Kind::Input(index), ty, Uses::inputs(index + 1)),
            Global::Variable(index, ty) => (Kind::State(index), ty, Uses { state: true, ..Uses::default() }),
            Global::Label(names, n) => {
                (Kind::Literal(Value::Int(n as i64)), Ty::Enum(names), Uses::default())
            }
            Global::Enum(names) => {
                self.spend(names.labels.len(), span)?;
                let labels = (0..names.labels.len() as i64).map(Value::Int).collect();
                (Kind::Literal(labels), Ty::Enum(names).array(), Uses::default())
            }
            Global::Player { names, variable, is_opponent } => {
                self.names_player |= !self.is_in_output;
                let (kind, uses) = match self.names_player {
                    true => (Kind::State(variable), Uses { state: true, ..Uses::default() }),
                    false => (
                        Kind::Fact(Fact::Player),
                        Uses { facts: Facts::of(&[Fact::Player]), ..Uses::default() },
                    ),
                };
                (if is_opponent { opponent_of(kind) } else { kind }, Ty::Enum(names), uses)
            }
            Global::Definition(index) => return self.apply(index, Vec::new(), span),
        };
        self.depend(uses, name, span)?;
        Ok(Typed::new(kind, span, ty))
    }

    pub fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let locals = self.frame.declared.iter();
        let known = locals.chain(self.globals.keys()).map(String::as_str).chain(["true", "false"]);
        let error = Diagnostic::at(span, format!("unknown name `{name}`"));
        if self.functions.contains_key(name) {
            return error.help(format!("`{name}` is a function: write `{name}(...)`"));
        }
        error.help(format!("define it, or write '{name}' in quotes if it is text")).suggest(name, known)
    }

    /// Records that the body being checked needs `uses`, through `name`.
    pub fn depend(&mut self, uses: Uses, name: &str, span: Span) -> Checked<()> {
        self.inputs_seen = self.inputs_seen.max(uses.inputs);
        let (allowed, ours) = (self.frame.allowed, &mut self.frame.uses);
        *ours = Uses {
            inputs: ours.inputs.max(uses.inputs),
            state: ours.state || uses.state,
            facts: ours.facts.union(uses.facts),
            chain: ours.chain.max(uses.chain),
            weight: ours.weight + uses.weight,
        };
        let is_of_a_case = uses.state || uses.inputs > 0 || !Facts::OF_RUN.includes(uses.facts);
        let (problem, help) = if is_of_a_case && allowed.facts == Facts::OF_RUN {
            (
                "belongs to one case, and `total` comes after them all",
                "work out what each case adds in `score`, and use `result.scores` here",
            )
        } else if uses.facts.includes(Facts::OF_RUN) && !allowed.facts.includes(Facts::OF_RUN) {
            ("is not known until the last case is answered", "only `total` can name `result.scores`")
        } else if uses.state && !allowed.state {
            (
                "depends on the state, and there is no state here",
                "types, `start`, `default`, `accept`, `unsolved` and `[legend]` can use only inputs and constants",
            )
        } else if uses.inputs > allowed.inputs {
            (
                "depends on an input that has not been read yet",
                "an input's type and default can use only the inputs above it",
            )
        } else if !allowed.facts.includes(uses.facts) {
            (
                "is not known here",
                "`solved` and `score` can name any `result` of a case, and `unsolved` only `case`, `states`, `goals` and `farthest`",
            )
        } else if ours.weight > MAX_WEIGHT {
            (
                "takes this past the limit of 2^27 steps, with its calls written out",
                "name a repeated call with `let`, so that it is made once",
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::at(span, format!("`{name}` {problem}")).help(help))
    }
}

/// An array type, unless it is nested too deep.
pub fn array_of(item: Ty, span: Span) -> Checked<Ty> {
    if item.depth() < MAX_NESTING { Ok(item.array()) } else { Err(too_nested(span)) }
}
