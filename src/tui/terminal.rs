//! Takes over the terminal, and gives it back on every way out.

use anyhow::{Context, Result};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::DefaultTerminal;
use ratatui::backend::CrosstermBackend;
use std::io::stdout;
use std::mem::ManuallyDrop;

pub struct Screen {
    /// Its own `Drop` prints, and so panics, if the terminal has gone. `restore` does that work.
    pub terminal: ManuallyDrop<DefaultTerminal>,
    has_mouse: bool,
}

/// Clicks and the wheel only. crossterm's own command also reports every movement, which would keep us awake.
fn mouse(is_on: bool) -> Print<&'static str> {
    Print(if is_on { "\x1b[?1000h\x1b[?1006h" } else { "\x1b[?1006l\x1b[?1000l" })
}

fn enter() -> Result<()> {
    terminal::enable_raw_mode().context("cannot use this terminal")?;
    Ok(execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste)?)
}

fn restore() {
    let _ = execute!(stdout(), mouse(false), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
}

impl Screen {
    pub fn open() -> Result<Self> {
        let report = std::panic::take_hook();
        // A panic on any thread ends the process, rather than leave the loop drawing on a restored terminal.
        // The cells see us go, and clean up.
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            std::process::exit(101);
        }));
        let screen = Self {
            terminal: ManuallyDrop::new(DefaultTerminal::new(CrosstermBackend::new(stdout()))?),
            has_mouse: false,
        };
        enter().map(|()| screen)
    }

    /// Makes the next frame a whole one. `Terminal::clear` would ask the terminal a question and wait.
    pub fn forget(&mut self) -> Result<()> {
        execute!(stdout(), Clear(ClearType::All))?;
        self.terminal.swap_buffers();
        Ok(())
    }

    /// Returns when the shell continues us.
    pub fn suspend(&mut self) -> Result<()> {
        self.leave();
        crate::sandbox::stop_self();
        self.resume()
    }

    pub fn leave(&mut self) {
        restore();
        self.has_mouse = false;
    }

    pub fn resume(&mut self) -> Result<()> {
        enter()?;
        self.forget()
    }

    pub fn set_mouse(&mut self, is_on: bool) -> Result<()> {
        if std::mem::replace(&mut self.has_mouse, is_on) != is_on {
            execute!(stdout(), mouse(is_on))?;
        }
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}
