//! The command line's surroundings: the answer goes to stdout, everything else goes to stderr, and signals cancel.

use super::args::Format;
use crate::json;
use crate::model::{Lang, text};
use crate::output::{Look, ascii};
use crate::sandbox::{self, Cancel};
use anyhow::{Context, Result};
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use std::borrow::Cow;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// Returns the cursor to the start of its line, and erases the line.
const CLEAR_LINE: &str = "\r\x1b[2K";

/// The width of a terminal that does not tell its own.
const DEFAULT_COLUMNS: usize = 80;

/// Shells report a process that a signal ended as this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;

static ASCII_ONLY: AtomicBool = AtomicBool::new(false);

/// How the user wants the answer printed.
pub struct Console {
    pub format: Format,
    pub look: Look,
}

impl Console {
    pub fn new(format: Format, lang: Lang) -> Self {
        let colour_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let colour = !colour_refused && !is_dumb_terminal() && io::stdout().is_terminal();
        Self { format, look: Look { lang, colour } }
    }

    /// Prints the answer as JSON if that was asked for, and otherwise as text. Only the one that is needed is built.
    pub fn answer<Json: Serialize>(&self, text: impl FnOnce() -> String, json: impl FnOnce() -> Json) -> Result<()> {
        if self.format == Format::Json { print(&json::document(json())) } else { print(&text()) }
    }
}

/// From here on, flakelab's own marks are printed as ASCII.
pub fn use_ascii() {
    ASCII_ONLY.store(true, Ordering::Relaxed);
}

/// Only flakelab's own marks are replaced. A test's name stays as it is, so that it can be pasted.
fn with_chosen_marks(text: &str) -> Cow<'_, str> {
    if !ASCII_ONLY.load(Ordering::Relaxed) {
        return text.into();
    }
    text.chars().map(|character| ascii(character).unwrap_or(character)).collect()
}

fn is_dumb_terminal() -> bool {
    std::env::var_os("TERM").is_some_and(|term| term == "dumb")
}

/// Whether a person is at a terminal on which the workbench can draw.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb_terminal()
}

/// Writes to stdout. It is not an error if the reader has seen enough and gone, as `head` does.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout();
    let written = stdout.write_all(with_chosen_marks(text).as_bytes()).and_then(|()| stdout.flush());
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the answer"),
    }
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
pub fn notice(message: &str) {
    let _ = writeln!(io::stderr(), "{}", with_chosen_marks(&text::clean(message)));
}

/// Prints the notes that come with the first report of progress, which is made before any attempt starts.
/// They say what the attempts can reach, and after the attempts that would be too late.
#[derive(Default)]
pub struct OpeningNotes {
    shown: Option<Vec<String>>,
}

impl OpeningNotes {
    pub fn show_once(&mut self, notes: &[String]) {
        if self.shown.is_none() {
            notes.iter().for_each(|note| notice(note));
            self.shown = Some(notes.to_vec());
        }
    }

    /// Takes out of an answer's notes those that its reader has just seen. An answer that is saved or piped keeps all.
    pub fn avoid_repeats(&self, console: &Console, notes: &mut Vec<String>) {
        let is_on_one_screen =
            console.format == Format::Text && io::stdout().is_terminal() && io::stderr().is_terminal();
        if is_on_one_screen && let Some(shown) = &self.shown {
            notes.retain(|note| !shown.contains(note));
        }
    }
}

/// Replaces the current line of stderr, if that is a terminal. Empty text clears the line.
pub fn progress(line: &str) {
    if !io::stderr().is_terminal() || is_dumb_terminal() {
        return;
    }
    let columns = match rustix::termios::tcgetwinsize(io::stderr()) {
        Ok(size) if size.ws_col > 0 => usize::from(size.ws_col),
        _ => DEFAULT_COLUMNS,
    };
    // Writing in the last column would move some terminals on to the next line.
    let fitted = text::fit(line, columns - 1);
    let _ = write!(io::stderr(), "{CLEAR_LINE}{}", with_chosen_marks(&fitted));
}

/// The first signal cancels the work, which then gives its result so far. A second Ctrl-C ends the process at once,
/// and leaves each sandbox's supervisor to clean up.
pub fn cancel_on_signal() -> Result<Cancel> {
    let cancel = Cancel::new()?;
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGTSTP])?;
    let canceller = cancel.clone();
    std::thread::spawn(move || {
        for signal in &mut signals {
            match signal {
                SIGTSTP => sandbox::stop_self(),
                SIGINT if canceller.is_cancelled() => std::process::exit(SIGNAL_EXIT_BASE + signal),
                _ => canceller.cancel(),
            }
        }
    });
    Ok(cancel)
}

/// Passes signals on to the user's own command, which decides when to end. If it will not, a third Ctrl-C ends this
/// process, and the supervisor then kills the command.
pub fn pass_signals_on() -> Result<Cancel> {
    const MOST_INTERRUPTS: u32 = 3;
    let cancel = Cancel::new()?;
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP])?;
    let canceller = cancel.clone();
    std::thread::spawn(move || {
        let mut interrupts = 0;
        for signal in &mut signals {
            interrupts += u32::from(signal == SIGINT);
            match signal {
                SIGTSTP => sandbox::stop_self(),
                _ if interrupts == MOST_INTERRUPTS => std::process::exit(SIGNAL_EXIT_BASE + signal),
                _ => canceller.pass_on(signal),
            }
        }
    });
    Ok(cancel)
}
