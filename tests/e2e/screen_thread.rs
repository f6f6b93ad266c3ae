//! The screen's thread never waits for git, SQLite or a file. Each test holds one of them up, checks that the
//! workbench still draws and answers, and then lets go and checks that the held work was only late.

use crate::support::{PATIENCE, Repo, SLEEPY, Terminal, wait_until};
use rustix::fs::OFlags;
use rustix::process::Signal;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

const SETTINGS: &str = "../config/flakelab/workbench.yml";
const APPROVALS: &str = "../config/flakelab/approved.json";
const CONFIG: &str = ".flakelab/config.yml";

/// Opens the help and closes it again.
#[track_caller]
fn assert_keys_answer(screen: &mut Terminal) {
    screen.press("?").shows("╭ Keys");
    screen.press("?").lacks("╭ Keys");
}

/// One uncommitted test with a finding. It passes.
fn repo_with_finding() -> Repo {
    let repo = Repo::with_script("exit 0");
    repo.write(CONFIG, "runner:\n  command: [bash, t.sh]\n").commit();
    repo.write("test_a.py", SLEEPY);
    repo
}

/// A file whose reader waits until the test gives it its content.
struct HeldFile {
    path: PathBuf,
    writer: Option<File>,
}

impl HeldFile {
    fn new(repo: &Repo, path: &str) -> Self {
        let path = repo.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(repo.program("mkfifo").arg(&path).status().unwrap().success());
        Self { path, writer: None }
    }

    /// Opening a FIFO to write without blocking works only while somebody has it open to read.
    fn wait_for_reader(&mut self) {
        wait_until("flakelab opens the FIFO", || {
            let mut options = File::options();
            self.writer = options.write(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(&self.path).ok();
            self.writer.is_some()
        });
    }

    /// The waiting reader gets the content from the FIFO, and later ones get it from a plain file.
    fn release(self, content: &str) {
        let plain = self.path.with_extension("new");
        fs::write(&plain, content).unwrap();
        fs::rename(plain, &self.path).unwrap();
        self.writer.unwrap().write_all(content.as_bytes()).unwrap();
    }
}

/// A program on `PATH` that waits for as long as the test holds it.
struct HeldProgram {
    folder: PathBuf,
}

impl HeldProgram {
    /// Once it is released, it runs the shell command `then` with the usual `PATH`.
    fn new(repo: &Repo, name: &str, then: &str) -> Self {
        let folder = repo.root.with_file_name("bin");
        let script = format!(
            "#!/bin/sh\nhere=$(dirname \"$0\")\nPATH=${{PATH#*:}}\n\
             while [ -e \"$here/held\" ]; do touch \"$here/waiting\"; sleep 0.05; done\n{then}\n"
        );
        repo.write(&format!("../bin/{name}"), script).write("../bin/held", "");
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        Self { folder }
    }

    fn open_workbench(&self, repo: &Repo) -> Terminal {
        let path = format!("{}:{}", self.folder.display(), std::env::var("PATH").unwrap());
        let mut command = Terminal::command(repo, &[env!("CARGO_BIN_EXE_flakelab")]);
        command.env("PATH", path);
        for variable in ["SSH_TTY", "DISPLAY", "WAYLAND_DISPLAY"] {
            command.env_remove(variable);
        }
        Terminal::start(command)
    }

    fn wait_for_caller(&self) {
        wait_until("flakelab runs the program", || self.folder.join("waiting").exists());
    }

    fn release(&self) {
        fs::remove_file(self.folder.join("held")).unwrap();
    }
}

/// libgit2 cannot read a SHA-256 repository, so even finding its root takes the `git` command.
fn repo_that_needs_the_git_command() -> Repo {
    let repo = Repo::init(&["--object-format=sha256"]);
    repo.commit().write("test_a.py", SLEEPY);
    repo
}

/// Keeps readers and writers out of the store until it is dropped.
fn lock_store(repo: &Repo) -> rusqlite::Connection {
    let store = rusqlite::Connection::open(repo.root.join(".git/flakelab/history.db")).unwrap();
    store.busy_timeout(PATIENCE).unwrap();
    store.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    store
}

fn repo_with_history() -> Repo {
    let repo = repo_with_finding();
    repo.json(&["rerun", "test_a.py::test_waits", "--runs", "1"]);
    repo
}

/// Asks to quarantine the selected test. That takes its failures from the store.
fn quarantine_selected_test(screen: &mut Terminal) {
    screen.press("x").shows("Quarantine test_waits");
    screen.press("it is known\r").lacks("Quarantine test_waits");
}

#[test]
fn a_git_that_blocks_holds_up_neither_the_first_frame_nor_the_keys() {
    let repo = repo_that_needs_the_git_command();
    let git = HeldProgram::new(&repo, "git", "exec git \"$@\"");
    let mut screen = git.open_workbench(&repo);
    git.wait_for_caller();
    screen.shows("Loading…");
    assert_keys_answer(&mut screen);
    screen.press("t").shows("Reading the tests…");

    git.release();
    screen.shows("test_a.py::test_waits").shows("Findings (1)");
}

#[test]
fn the_workbench_opens_and_quits_with_everything_held_at_once() {
    let repo = repo_that_needs_the_git_command();
    repo.write("report.xml", "<testsuite><testcase classname='a' name='b'/></testsuite>");
    repo.json(&["import", "report.xml"]);
    let _lock = lock_store(&repo);
    let git = HeldProgram::new(&repo, "git", "exec git \"$@\"");
    let mut settings = HeldFile::new(&repo, SETTINGS);

    let mut screen = git.open_workbench(&repo);
    git.wait_for_caller();
    settings.wait_for_reader();
    screen.shows("Loading…");
    assert_keys_answer(&mut screen);
    assert_eq!(screen.press("q").exit_code(), 0);
}

#[test]
fn a_locked_store_holds_up_only_what_is_in_it() {
    let repo = repo_with_history();
    let lock = lock_store(&repo);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep");
    quarantine_selected_test(&mut screen);
    screen.press("2").shows("╭ History").shows("Loading…");
    assert_keys_answer(&mut screen);
    screen.press("Tj\r").shows("The theme is now dark.");
    repo.write("test_b.py", SLEEPY);
    screen.shows("Findings (2)");

    drop(lock);
    screen.shows("History (1)").shows("Quarantine (1)");
}

#[test]
fn quitting_gives_the_terminal_back_and_then_finishes_a_write() {
    let repo = repo_with_history();
    let lock = lock_store(&repo);
    let mut screen = Terminal::open(&repo, &[]);
    quarantine_selected_test(screen.shows("hard-sleep"));
    screen.press("q").is_restored().shows("Ctrl-C leaves at once");

    drop(lock);
    assert_eq!(screen.exit_code(), 0);
    assert!(repo.read(".flakelab/quarantine.yml").contains("it is known"));
}

#[test]
fn a_write_that_fails_after_quitting_is_reported() {
    let repo = repo_with_finding();
    repo.write("t.sh", "exit 1").json(&["rerun", "test_a.py::test_waits", "--runs", "1"]);
    let lock = lock_store(&repo);
    let mut screen = Terminal::open(&repo, &[]);
    quarantine_selected_test(screen.shows("hard-sleep"));
    screen.press("q").is_restored();

    drop(lock);
    screen.shows("flakelab: test_a.py::test_waits has only failed").exit_code();
}

#[test]
fn an_interrupt_leaves_without_a_write_that_is_held_up() {
    let repo = repo_with_history();
    let _lock = lock_store(&repo);
    let mut screen = Terminal::open(&repo, &[]);
    quarantine_selected_test(screen.shows("hard-sleep"));
    screen.press("q").shows("Ctrl-C leaves at once");
    assert_eq!(screen.signal(Signal::INT).exit_code(), 0);
    assert!(!repo.root.join(".flakelab/quarantine.yml").exists());
}

#[test]
fn settings_that_are_slow_to_read_apply_when_they_come() {
    let repo = repo_with_finding();
    let mut settings = HeldFile::new(&repo, SETTINGS);
    let mut screen = Terminal::open(&repo, &[]);
    settings.wait_for_reader();
    screen.shows("hard-sleep").shows(" r rerun");
    assert_keys_answer(&mut screen);

    settings.release("keys: {rerun: [F5]}\n");
    screen.shows("F5 rerun");
}

#[test]
fn a_config_that_is_slow_to_read_holds_up_no_key() {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY);
    let mut config = HeldFile::new(&repo, CONFIG);
    let mut screen = Terminal::open(&repo, &[]);
    config.wait_for_reader();
    screen.shows("Loading…");
    assert_keys_answer(&mut screen);

    config.release("");
    screen.shows("hard-sleep");
}

#[test]
fn approvals_that_are_slow_to_read_hold_up_only_the_question() {
    let repo = repo_with_finding();
    let mut approvals = HeldFile::new(&repo, APPROVALS);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep").press("r").shows("Working out the command…");
    approvals.wait_for_reader();
    assert_keys_answer(&mut screen);

    approvals.release(r#"{"version": 1, "repositories": {}}"#);
    screen.shows("Run this command?");
}

#[test]
fn a_clipboard_tool_that_blocks_holds_up_no_key() {
    let repo = repo_with_finding();
    let clipboard = HeldProgram::new(&repo, "pbcopy", "cat > \"$here/copied\"");
    let mut screen = clipboard.open_workbench(&repo);
    screen.shows("hard-sleep").press("C");
    clipboard.wait_for_caller();
    assert_keys_answer(&mut screen);

    clipboard.release();
    screen.shows("Copied to the clipboard.");
    assert_eq!(repo.read("../bin/copied"), "test_a.py::test_waits");
}
