//! What names mean, and what each part of a file may use.
//!
//! Definitions are checked when first named, so they may be used above where they are written. A function
//! is checked once for each list of argument types.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rules::{Body, Constant, Expr, Facts, Kind, Memo, Pattern, Rules, Statement};
use super::{Checked, Typed};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::limits::with_stack;
use crate::syntax::tree::{self, Name};
use crate::syntax::{MAX_NESTING, too_nested};
use crate::value::{Enum, Ty, Value};

/// The most steps that one expression may take, loops aside, once its calls are written out.
const MAX_WEIGHT: u64 = 1 << 27;
/// The most bodies that checking functions for their arguments' types may produce.
const MAX_INSTANCES: usize = 100_000;

#[derive(Clone)]
pub enum Global {
    Input(usize, Ty),
    Variable(usize, Ty),
    Enum(Arc<Enum>),
    Label(Arc<Enum>, usize),
    Definition(usize),
}

pub struct Definition {
    pub name: Name,
    pub parameters: Option<Vec<tree::Pattern>>,
    pub body: tree::Expr,
}

/// A definition, checked.
#[derive(Clone)]
pub struct Instance {
    /// An index into the rules' constants or functions.
    index: usize,
    is_constant: bool,
    ty: Ty,
    uses: Uses,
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
    instances: FxHashMap<(usize, Vec<Ty>), Instance>,
    /// The definitions being checked, outermost first.
    active: Vec<usize>,
    pub frame: Frame,
    /// The places where the names that have been read were declared.
    pub used: FxHashSet<Span>,
    /// The names that deserve a warning if nothing reads them.
    pub expected: FxHashMap<Span, String>,
}

impl Checker {
    pub fn declare(&mut self, name: &Name, global: Global) -> Checked<()> {
        let Some((earlier, _)) = self.globals.insert(name.text.clone(), (global, name.span)) else {
            return Ok(());
        };
        let what = match earlier {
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
            tree::Pattern::Unpack(_, span) if ty.depth() == 0 && *ty != Ty::Unknown => {
                Err(Diagnostic::at(*span, format!("this pattern takes an array apart, but it is given {ty}")))
            }
            tree::Pattern::Unpack(parts, span) => {
                let parts = parts.iter().map(|part| self.bind(part, &ty.item(), mutable));
                Ok(Pattern::Unpack(parts.collect::<Checked<_>>()?, *span))
            }
        }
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
        let (kind, ty, uses) = match self.global(name).ok_or_else(|| self.unknown(name, span))? {
            Global::Input(index, ty) => (Kind::Input(index), ty, Uses::inputs(index + 1)),
            Global::Variable(index, ty) => (Kind::State(index), ty, Uses { state: true, ..Uses::default() }),
            Global::Label(names, n) => {
                (Kind::Literal(Value::Int(n as i64)), Ty::Enum(names), Uses::default())
            }
            Global::Enum(names) => {
                let labels = (0..names.labels.len() as i64).map(Value::Int).collect();
                (Kind::Literal(labels), Ty::Enum(names).array(), Uses::default())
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
        let (allowed, ours) = (self.frame.allowed, &mut self.frame.uses);
        *ours = Uses {
            inputs: ours.inputs.max(uses.inputs),
            state: ours.state || uses.state,
            facts: ours.facts.union(uses.facts),
            chain: ours.chain.max(uses.chain),
            weight: ours.weight + uses.weight,
        };
        let (problem, help) = if uses.state && !allowed.state {
            (
                "depends on the state, and there is no state here",
                "types, `start`, `default` and `unsolved` can use only inputs and constants",
            )
        } else if uses.inputs > allowed.inputs {
            (
                "depends on an input that has not been read yet",
                "an input's type and default can use only the inputs above it",
            )
        } else if !allowed.facts.includes(uses.facts) {
            (
                "is not known here",
                "`solved` can name any `result`, and `unsolved` only `case`, `states`, `goals` and `farthest`",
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

    /// A use of a definition, with its arguments if it is a function.
    pub fn apply(&mut self, index: usize, arguments: Vec<Typed>, span: Span) -> Checked<Typed> {
        let definition = self.definitions[index].clone();
        let (name, wanted) = (&definition.name.text, definition.parameters.as_ref().map_or(0, Vec::len));
        self.used.insert(definition.name.span);
        if arguments.len() != wanted {
            let message = format!("`{name}` takes {}, not {}", counted(wanted, "argument"), arguments.len());
            return Err(Diagnostic::at(span, message));
        }
        let (arguments, types) = arguments.into_iter().map(|typed| (typed.expr, typed.ty)).unzip();
        let Instance { index, is_constant, ty, uses } = self.instance(index, types, span)?;
        self.depend(uses, name, span)?;
        Ok(Typed::new(
            if is_constant { Kind::Constant(index) } else { Kind::Call(index, arguments) },
            span,
            ty,
        ))
    }

    pub fn instance(&mut self, index: usize, types: Vec<Ty>, span: Span) -> Checked<Instance> {
        let key = (index, types);
        if let Some(known) = self.instances.get(&key) {
            return Ok(known.clone());
        }
        self.check_room(index, span)?;
        let definition = self.definitions[index].clone();
        self.active.push(index);
        let anything = Uses { facts: Facts::ALL, ..Uses::state() };
        let checked = self.in_frame(anything, |checker| checker.definition(&definition, &key.1));
        self.active.pop();

        let (Typed { expr, ty }, frame) = checked?;
        let mut uses = Uses { chain: frame.uses.chain + 1, ..frame.uses };
        if uses.chain > MAX_NESTING {
            return Err(too_long(span));
        }
        let body = Body { expr, locals: frame.locals };
        let is_constant = key.1.is_empty() && !uses.state && uses.facts == Facts::default();
        let index = if is_constant {
            uses.weight = 0;
            self.rules.constants.push(Constant { body, shared: (uses.inputs == 0).then(Memo::default) });
            self.rules.constants.len() - 1
        } else {
            self.rules.functions.push(body);
            self.rules.functions.len() - 1
        };
        Ok(self.instances.entry(key).or_insert(Instance { index, is_constant, ty, uses }).clone())
    }

    fn check_room(&self, index: usize, span: Span) -> Checked<()> {
        if let Some(first) = self.active.iter().position(|&active| active == index) {
            let cycle = self.active[first..].iter().chain([&index]);
            let names: Vec<_> = cycle.map(|&index| self.definitions[index].name.text.as_str()).collect();
            return Err(Diagnostic::at(span, format!("`{}` is defined in terms of itself", names[0]))
                .note(format!("the cycle is {}", names.join(" -> ")))
                .help("there is no recursion: write a `for` loop, or let the moves do the repeating"));
        }
        if self.instances.len() >= MAX_INSTANCES {
            return Err(Diagnostic::at(
                span,
                "functions are called with more than 100,000 different lists of types",
            ));
        }
        if self.active.len() >= MAX_NESTING { Err(too_long(span)) } else { Ok(()) }
    }

    fn definition(&mut self, definition: &Definition, types: &[Ty]) -> Checked<Typed> {
        let mut unpacking = Vec::new();
        let parameters = definition.parameters.iter().flatten().zip(types);
        let arguments: Vec<_> = parameters.clone().map(|_| self.new_slot()).collect();
        for ((parameter, ty), slot) in parameters.zip(arguments) {
            if let tree::Pattern::Unpack(_, span) = parameter {
                let argument = Expr { kind: Kind::Local(slot), span: *span };
                unpacking.push(Statement::Let(self.bind(parameter, ty, false)?, argument));
            } else {
                // A plain parameter is bound to the slot that its argument arrives in.
                let next = std::mem::replace(&mut self.frame.locals, slot);
                self.bind(parameter, ty, false)?;
                self.frame.locals = next;
            }
        }
        Ok(self.expr(&definition.body)?.after(unpacking))
    }

    /// Checks the definitions that nothing names. A function is given arguments that fit anywhere.
    pub fn check_unused_definitions(&mut self) -> Checked<()> {
        for (index, definition) in self.definitions.clone().iter().enumerate() {
            if !self.used.contains(&definition.name.span) {
                let types = definition.parameters.iter().flatten().map(|_| Ty::Unknown).collect();
                self.instance(index, types, definition.name.span)?;
            }
        }
        Ok(())
    }
}

fn too_long(span: Span) -> Diagnostic {
    Diagnostic::at(span, "this chain of definitions is longer than the limit of 100")
}

/// An array type, unless it is nested too deep.
pub fn array_of(item: Ty, span: Span) -> Checked<Ty> {
    if item.depth() < MAX_NESTING { Ok(item.array()) } else { Err(too_nested(span)) }
}
