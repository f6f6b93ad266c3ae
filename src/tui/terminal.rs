//! Takes over the terminal, and gives it back on every way out.

use crate::app::clipboard;
use anyhow::{Context, Result};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::{DefaultTerminal, Frame};
use std::io::stdout;
use std::mem::ManuallyDrop;

/// Asks for clicks and the wheel only. crossterm's own command also reports every movement of the pointer,
/// which would keep the workbench awake.
const CAPTURE_MOUSE: &str = "\x1b[?1000h\x1b[?1006h";
const RELEASE_MOUSE: &str = "\x1b[?1006l\x1b[?1000l";

/// The exit code that Rust gives a program whose main thread panics.
const PANIC_EXIT_CODE: i32 = 101;

pub struct Screen {
    /// ratatui's own `Drop` prints, and so panics if the terminal has gone. `restore` does its work instead.
    terminal: ManuallyDrop<DefaultTerminal>,
    captures_mouse: bool,
}

impl Screen {
    pub fn open() -> Result<Self> {
        exit_on_any_panic();
        let terminal = DefaultTerminal::new(CrosstermBackend::new(stdout()))?;
        // The screen exists before any mode is set, so that dropping it undoes a half-done `take_over`.
        let screen = Self { terminal: ManuallyDrop::new(terminal), captures_mouse: false };
        take_over()?;
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        self.terminal.draw(draw)?;
        Ok(())
    }

    /// Makes the next frame a whole one. `Terminal::clear` would ask the terminal a question and wait.
    pub fn clear(&mut self) -> Result<()> {
        execute!(stdout(), Clear(ClearType::All))?;
        self.terminal.swap_buffers();
        Ok(())
    }

    /// Stops the process and its tests, and returns when the shell continues it.
    pub fn suspend(&mut self) -> Result<()> {
        self.leave();
        crate::sandbox::stop_self();
        self.resume()
    }

    /// Gives the terminal back until [`Screen::resume`].
    pub fn leave(&mut self) {
        restore();
        self.captures_mouse = false;
    }

    pub fn resume(&mut self) -> Result<()> {
        take_over()?;
        self.clear()
    }

    pub fn set_mouse_capture(&mut self, is_wanted: bool) -> Result<()> {
        if self.captures_mouse != is_wanted {
            execute!(stdout(), Print(if is_wanted { CAPTURE_MOUSE } else { RELEASE_MOUSE }))?;
            self.captures_mouse = is_wanted;
        }
        Ok(())
    }

    /// The request is written between frames. From another thread it could land inside an escape sequence.
    pub fn send_to_clipboard(&mut self, text: &str) -> Result<()> {
        execute!(stdout(), Print(clipboard::terminal_request(text)))?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn take_over() -> Result<()> {
    terminal::enable_raw_mode().context("cannot use this terminal")?;
    execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
    Ok(())
}

/// Undoes every mode. Errors are ignored, because the terminal may have gone.
fn restore() {
    let _ = execute!(stdout(), Print(RELEASE_MOUSE), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
}

/// A panic on any thread ends the process, so that the loop never draws on a terminal that was given back.
/// The sandboxes' supervisors see the process go, and clean up after it.
fn exit_on_any_panic() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore();
        print_panic(panic);
        std::process::exit(PANIC_EXIT_CODE);
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    const IS_CHILD: &str = "FLAKELAB_TEST_PANIC";
    const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";

    /// The test runs itself again in a pseudo-terminal, where it takes over the screen and panics on a thread.
    #[test]
    fn a_panic_on_any_thread_restores_the_terminal() {
        if std::env::var_os(IS_CHILD).is_some() {
            let _screen = Screen::open().unwrap();
            let _ = std::thread::spawn(|| panic!("on purpose")).join();
            std::process::exit(0);
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let modes_before = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_on_any_thread"]);
        command.env(IS_CHILD, "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);

        let mut output = Vec::new();
        let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut output);
        let output = String::from_utf8_lossy(&output);
        let (_, on_normal_screen) = output.split_once(LEAVE_ALTERNATE_SCREEN).unwrap();
        assert!(on_normal_screen.contains("on purpose"), "{output:?}");
        assert_eq!(child.wait().unwrap().exit_code(), 101);
        assert_eq!(format!("{:?}", pty.master.get_termios()), modes_before);
    }
}
