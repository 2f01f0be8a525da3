//! What the player types: lines, and on a terminal also single keys, which need no Enter.

use std::io::{BufRead, IsTerminal, Read};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustyline::error::ReadlineError;
use rustyline::{
    Cmd, ConditionalEventHandler, DefaultEditor, Event, EventContext, EventHandler, KeyCode, KeyEvent,
    Modifiers, RepeatCount,
};

use crate::base::diagnostic::one_line;
use crate::base::limits::{lock, wait_for};
use crate::cli::console;
use crate::lang::input::MAX_INPUT_BYTES;
use crate::lang::typing::ARROWS;

const PROMPT: &str = "> ";
/// What a terminal sends for the arrows, in its two modes, and their signs. Each is in the order of [`ARROWS`].
const SPELLINGS: [[&str; 4]; 4] = [
    ARROWS,
    ["\x1b[A", "\x1b[B", "\x1b[D", "\x1b[C"],
    ["\x1bOA", "\x1bOB", "\x1bOD", "\x1bOC"],
    ["↑", "↓", "←", "→"],
];

pub enum Typed {
    Line(String),
    Key(String),
}

pub struct Keyboard {
    editor: Option<DefaultEditor>,
    trap: Trap,
    interrupted: Arc<AtomicBool>,
}

/// Ends an empty line at once when one of the puzzle's keys is pressed.
#[derive(Clone, Default)]
struct Trap(Arc<Mutex<Keys>>);

#[derive(Default)]
struct Keys {
    awaited: Vec<String>,
    pressed: Option<String>,
}

impl ConditionalEventHandler for Trap {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let key = match *event.get(0).filter(|_| context.line().is_empty())? {
            KeyEvent(KeyCode::Up, Modifiers::NONE) => "up".into(),
            KeyEvent(KeyCode::Down, Modifiers::NONE) => "down".into(),
            KeyEvent(KeyCode::Left, Modifiers::NONE) => "left".into(),
            KeyEvent(KeyCode::Right, Modifiers::NONE) => "right".into(),
            KeyEvent(KeyCode::Char(c), Modifiers::NONE) if c != ':' => c.to_string(),
            _ => return None,
        };
        let mut keys = lock(&self.0);
        keys.pressed = keys.awaited.contains(&key).then_some(key);
        keys.pressed.is_some().then_some(Cmd::AcceptLine)
    }
}

impl Keyboard {
    pub fn new(interrupted: Arc<AtomicBool>) -> Self {
        let config = rustyline::Config::builder().auto_add_history(true).build();
        let is_interactive = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        let (mut editor, trap) =
            (is_interactive.then(|| DefaultEditor::with_config(config).ok()).flatten(), Trap::default());
        if let Some(editor) = &mut editor {
            editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(trap.clone())));
        }
        Self { editor, trap, interrupted }
    }

    /// Whether a key acts as soon as it is pressed.
    pub fn is_live(&self) -> bool {
        self.editor.is_some()
    }

    pub fn read(&mut self, awaited: Vec<String>) -> Result<Typed, ReadlineError> {
        let Some(editor) = &mut self.editor else { return self.read_piped().map(Typed::Line) };
        *lock(&self.trap.0) = Keys { awaited, pressed: None };
        let line = editor.readline(PROMPT)?;
        Ok(lock(&self.trap.0).pressed.take().map_or(Typed::Line(line), Typed::Key))
    }

    /// Echoes the line, so that the output reads as the game would on a terminal.
    fn read_piped(&self) -> Result<String, ReadlineError> {
        let read = || {
            let mut line = String::new();
            std::io::stdin().lock().take(MAX_INPUT_BYTES as u64).read_line(&mut line).map(|_| line)
        };
        // The player may take any time, so only Ctrl-C ends the wait.
        let poll = || if self.interrupted.load(Relaxed) { Err(ReadlineError::Interrupted) } else { Ok(()) };
        let line = wait_for(read, poll)??;
        if line.is_empty() {
            return Err(ReadlineError::Eof);
        }
        let line = line.trim_start_matches('\u{feff}').trim_end();
        console::print(&format!("{}\n", format!("{PROMPT}{}", one_line(line)).trim_end()));
        Ok(line.into())
    }
}

/// A line as keys: arrows, however they are spelt, and single characters.
pub fn keys_in(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', ',']);
        let mut arrows = SPELLINGS.into_iter().flat_map(|spellings| spellings.into_iter().zip(ARROWS));
        let character = &rest[..rest.chars().next()?.len_utf8()];
        let (spelling, key) =
            arrows.find(|(spelling, _)| rest.starts_with(spelling)).unwrap_or((character, character));
        rest = &rest[spelling.len()..];
        Some(key)
    })
}
