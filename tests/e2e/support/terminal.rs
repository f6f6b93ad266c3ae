use super::{PATIENCE, Repo, wait_until};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use std::io::Write;
use std::sync::{Arc, Condvar, Mutex};

/// The binary in a pseudo-terminal, and the screen that it has drawn.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    screen: Arc<(Mutex<vt100::Parser>, Condvar)>,
    bytes: Arc<Mutex<Vec<u8>>>,
    modes_before: String,
}

impl Terminal {
    pub fn open(repo: &Repo, args: &[&str]) -> Self {
        Self::open_with(repo, args, &[])
    }

    pub fn open_with(repo: &Repo, args: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut command = Self::command(repo, &[&[env!("CARGO_BIN_EXE_flakelab")], args].concat());
        variables.iter().for_each(|(name, value)| command.env(name, value));
        Self::start(command)
    }

    pub fn command(repo: &Repo, argv: &[&str]) -> CommandBuilder {
        let mut command = CommandBuilder::from_argv(argv.iter().map(Into::into).collect());
        command.cwd(&repo.root);
        command.env("TERM", "xterm-256color");
        repo.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        Repo::FOREIGN.iter().for_each(|name| command.env_remove(name));
        command
    }

    pub fn start(command: CommandBuilder) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows: 30, cols: 120, ..PtySize::default() }).unwrap();
        let modes_before = format!("{:?}", pty.master.get_termios());
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&bytes);
        let child = pty.slave.spawn_command(command).unwrap();
        let screen = Arc::new((
            Mutex::new(vt100::Parser::new(30.try_into().unwrap(), 120.try_into().unwrap(), 0)),
            Condvar::new(),
        ));
        let (mut output, shared) = (pty.master.try_clone_reader().unwrap(), Arc::clone(&screen));
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                kept.lock().unwrap().extend(&buffer[..length]);
                shared.0.lock().unwrap().process(&buffer[..length]);
                shared.1.notify_all();
            }
        });
        Self { child, keys: pty.master.take_writer().unwrap(), master: pty.master, screen, bytes, modes_before }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn wait(&mut self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let (parser, waited) = self
            .screen
            .1
            .wait_timeout_while(self.screen.0.lock().unwrap(), PATIENCE, |it| !holds(it.screen()))
            .unwrap();
        let contents = parser.screen().contents();
        drop(parser);
        assert!(!waited.timed_out(), "gave up waiting for {what} on:\n{contents}");
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.wait(text, |screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        self.wait(&format!("the end of {text}"), |screen| !screen.contents().contains(text))
    }

    /// All that it has sent to the terminal.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into()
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

    #[track_caller]
    pub fn is_restored(&mut self) -> &mut Self {
        self.wait("the normal screen", |screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        wait_until("the terminal's modes are back", || format!("{:?}", self.master.get_termios()) == self.modes_before);
        self
    }

    /// Waits for the end, and checks that the terminal is as it was found.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        wait_until("flakelab ends", || self.child.try_wait().unwrap().is_some());
        self.is_restored().child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
