//! Reads what the player types: whole lines, and on a terminal also single keys, which need no Enter.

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
/// The spellings of the arrow keys: their names, their escape sequences in a terminal's two cursor modes, and their
/// symbols. Each row is in the order of [`ARROWS`].
const SPELLINGS: [[&str; 4]; 4] = [
    ARROWS,
    ["\x1b[A", "\x1b[B", "\x1b[D", "\x1b[C"],
    ["\x1bOA", "\x1bOB", "\x1bOD", "\x1bOC"],
    ["↑", "↓", "←", "→"],
];

pub enum PlayerInput {
    Line(String),
    Key(String),
}

pub struct Keyboard {
    editor: Option<DefaultEditor>,
    key_handler: KeyHandler,
    interrupted: Arc<AtomicBool>,
}

/// A line-editor hook that submits the line at once when one of the puzzle's keys is pressed on an empty line.
#[derive(Clone, Default)]
struct KeyHandler(Arc<Mutex<KeyState>>);

#[derive(Default)]
struct KeyState {
    awaited: Vec<String>,
    pressed: Option<String>,
}

impl ConditionalEventHandler for KeyHandler {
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
        let (mut editor, key_handler) = (
            is_interactive.then(|| DefaultEditor::with_config(config).ok()).flatten(),
            KeyHandler::default(),
        );
        if let Some(editor) = &mut editor {
            editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(key_handler.clone())));
        }
        Self { editor, key_handler, interrupted }
    }

    /// Whether a key acts as soon as it is pressed.
    pub fn is_live(&self) -> bool {
        self.editor.is_some()
    }

    /// Waits for a line, or on a terminal for one of the `awaited` keys.
    pub fn read(&mut self, awaited: Vec<String>) -> Result<PlayerInput, ReadlineError> {
        let Some(editor) = &mut self.editor else { return self.read_piped().map(PlayerInput::Line) };
        *lock(&self.key_handler.0) = KeyState { awaited, pressed: None };
        let line = editor.readline(PROMPT)?;
        Ok(lock(&self.key_handler.0).pressed.take().map_or(PlayerInput::Line(line), PlayerInput::Key))
    }

    /// Reads a line when not on a terminal. The line is echoed, so that the output looks like an interactive session.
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

/// Splits a line into keys: arrows in any of their [`SPELLINGS`], and single characters.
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
