//! The real binary in a pseudo-terminal, and the screen that it has drawn there.

use super::patience::{PATIENCE, wait_until};
use super::repo::Repo;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};

const ROWS: u16 = 30;
const COLUMNS: u16 = 120;

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    display: Arc<Display>,
    modes_before: String,
}

/// What the program has sent to the terminal. A thread keeps it up to date.
struct Display {
    emulator: Mutex<vt100::Parser>,
    bytes: Mutex<Vec<u8>>,
    changed: Condvar,
}

impl Display {
    fn new() -> Self {
        let emulator = vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0);
        Self { emulator: Mutex::new(emulator), bytes: Mutex::default(), changed: Condvar::new() }
    }

    /// Reads until the program has closed the terminal.
    fn follow(&self, mut output: impl Read) {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = output.read(&mut buffer) {
            self.bytes.lock().unwrap().extend(&buffer[..length]);
            self.emulator.lock().unwrap().process(&buffer[..length]);
            self.changed.notify_all();
        }
    }
}

impl Terminal {
    /// Starts flakelab with these arguments.
    pub fn open(repo: &Repo, args: &[&str]) -> Self {
        Self::open_with(repo, args, &[])
    }

    /// Starts flakelab with these arguments and environment variables.
    pub fn open_with(repo: &Repo, args: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut command = Self::command(repo, &[&[env!("CARGO_BIN_EXE_flakelab")], args].concat());
        for (name, value) in variables {
            command.env(name, value);
        }
        Self::start(command)
    }

    /// Any program, set up to run at the root of the repository.
    pub fn command(repo: &Repo, argv: &[&str]) -> CommandBuilder {
        let mut command = CommandBuilder::from_argv(argv.iter().map(Into::into).collect());
        command.cwd(&repo.root);
        command.env("TERM", "xterm-256color");
        for (name, value) in repo.environment() {
            command.env(name, value);
        }
        for name in Repo::FOREIGN {
            command.env_remove(name);
        }
        command
    }

    pub fn start(command: CommandBuilder) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() }).unwrap();
        let modes_before = modes_of(&*pty.master);
        let child = pty.slave.spawn_command(command).unwrap();

        let display = Arc::new(Display::new());
        let followed = Arc::clone(&display);
        let output = pty.master.try_clone_reader().unwrap();
        std::thread::spawn(move || followed.follow(output));
        Self { child, keyboard: pty.master.take_writer().unwrap(), master: pty.master, display, modes_before }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until the text is on the screen.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.wait_for(text, |screen| screen.contents().contains(text))
    }

    /// Waits until the text is not on the screen.
    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        self.wait_for(&format!("the end of {text}"), |screen| !screen.contents().contains(text))
    }

    #[track_caller]
    fn wait_for(&mut self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let emulator = self.display.emulator.lock().unwrap();
        let (emulator, wait) =
            self.display.changed.wait_timeout_while(emulator, PATIENCE, |emulator| !holds(emulator.screen())).unwrap();
        let contents = emulator.screen().contents();
        // A panic while the lock is held would poison it, and the thread that reads would panic too.
        drop(emulator);
        assert!(!wait.timed_out(), "gave up waiting for {what} on:\n{contents}");
        self
    }

    /// All that the program has sent to the terminal, with its escape sequences.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.display.bytes.lock().unwrap()).into()
    }

    pub fn resize(&mut self, rows: u16, cols: u16) {
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
        self
    }

    /// Waits until the terminal is as the program found it.
    #[track_caller]
    pub fn is_restored(&mut self) -> &mut Self {
        self.wait_for("the normal screen", |screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        wait_until("the terminal's modes are back", || modes_of(&*self.master) == self.modes_before);
        self
    }

    /// Waits for the program to end, and checks that it has left the terminal as it found it.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        wait_until("flakelab ends", || self.child.try_wait().unwrap().is_some());
        self.is_restored();
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let is_running = matches!(self.child.try_wait(), Ok(None));
        if is_running {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

fn modes_of(terminal: &dyn MasterPty) -> String {
    format!("{:?}", terminal.get_termios())
}
