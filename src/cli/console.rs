//! The command line's two streams: the answer on stdout, and everything else on stderr.

use super::args::Format;
use crate::json;
use crate::model::{Lang, text};
use crate::output::{Look, ascii};
use crate::sandbox::Cancel;
use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};
use std::borrow::Cow;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Console {
    pub format: Format,
    pub look: Look,
}

impl Console {
    pub fn new(format: Format, lang: Lang) -> Self {
        let wanted = std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()) && !is_dumb();
        Self { format, look: Look { lang, colour: wanted && io::stdout().is_terminal() } }
    }

    pub fn answer<Json: serde::Serialize>(
        &self,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> Json,
    ) -> Result<()> {
        print(&if self.format == Format::Json { json::document(json()) } else { text() })
    }
}

static IS_ASCII: AtomicBool = AtomicBool::new(false);

pub fn set_ascii(is_ascii: bool) {
    IS_ASCII.store(is_ascii, Ordering::Relaxed);
}

/// Only our own marks change. A test's name stays what it is, so that it can be pasted.
fn spelled(text: &str) -> Cow<'_, str> {
    if IS_ASCII.load(Ordering::Relaxed) { text.chars().map(|c| ascii(c).unwrap_or(c)).collect() } else { text.into() }
}

fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|term| term == "dumb")
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb()
}

/// A reader that has seen enough, as `head` has, is no error.
pub fn print(text: &str) -> Result<()> {
    let text = &spelled(text);
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the answer"))
        }
        _ => Ok(()),
    }
}

pub fn notice(message: &str) {
    let _ = writeln!(io::stderr(), "{}", spelled(&text::clean(message)));
}

/// Rewrites the current line of a terminal. Empty text clears it.
pub fn progress(line: &str) {
    if io::stderr().is_terminal() && !is_dumb() {
        let columns = rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| usize::from(size.ws_col));
        let _ = write!(io::stderr(), "\r\x1b[2K{}", spelled(&text::fit(line, columns.checked_sub(1).unwrap_or(79))));
    }
}

/// The first signal cancels, which gives the result so far. A second ends the process, and the cells clean up.
pub fn cancel_on_signal() -> Result<Cancel> {
    let cancel = Cancel::new()?;
    let (mut signals, handle) =
        (signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGTSTP])?, cancel.clone());
    std::thread::spawn(move || {
        for signal in &mut signals {
            match signal {
                SIGTSTP => crate::sandbox::stop_self(),
                SIGINT if handle.is_cancelled() => std::process::exit(128 + signal),
                _ => handle.cancel(),
            }
        }
    });
    Ok(cancel)
}
