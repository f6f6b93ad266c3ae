//! The faults that users of terminal programs most often report.
//!
//! Those about drawing are tested in `tui::tests`, those about signals in `workbench`, and unusual repositories in
//! `diff`.

use crate::support::{Done, Puppet, Repo, SLEEPY, Terminal, wait_until};
use rustix::process::Signal;
use std::fs;
use std::os::unix::fs::PermissionsExt;

const FLAKELAB: &str = env!("CARGO_BIN_EXE_flakelab");
const CONFIG: &str = ".flakelab/config.yml";
const PREFERENCES: &str = "../config/flakelab/workbench.yml";

const CTRL_C: &str = "\x03";
const CTRL_Z: &str = "\x1a";

fn repo_with_a_finding() -> Repo {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY);
    repo
}

/// The state of a process as `ps` gives it, such as `S` for sleeping and `T` for stopped.
fn process_state(repo: &Repo, pid: &str) -> Option<char> {
    let done = Done::from(repo.program("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap());
    done.stdout.chars().next()
}

fn count_watches(pid: u32) -> usize {
    let mut watches = 0;
    for descriptor in fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap().flatten() {
        watches += fs::read_to_string(descriptor.path()).unwrap_or_default().matches("inotify wd").count();
    }
    watches
}

/// Whether a process is in a system call whose fourth argument is -1. For `epoll_wait`, that means no timeout.
fn waits_without_timeout(pid: u32) -> bool {
    let number_and_arguments = fs::read_to_string(format!("/proc/{pid}/syscall")).unwrap();
    number_and_arguments.split(' ').nth(4).is_some_and(|timeout| timeout.ends_with("ffffffff"))
}

#[test]
fn generated_folders_are_not_watched() {
    let repo = repo_with_a_finding();
    for package in 0..50 {
        repo.write(&format!("node_modules/{package}/index.js"), "");
    }
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep");
    let watches = count_watches(screen.pid());
    assert!((1..10).contains(&watches), "{watches} watches");
}

#[test]
fn an_idle_workbench_has_no_timer() {
    let repo = repo_with_a_finding();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("time.sleep(1)").resize(12, 40);
    wait_until("it waits without a timeout", || waits_without_timeout(screen.pid()));
}

#[test]
fn the_workbench_ends_when_its_window_closes() {
    const PANIC_EXIT_CODE: u32 = 101;
    let repo = repo_with_a_finding();
    let window = portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    let mut child = window.slave.spawn_command(Terminal::command(&repo, &[FLAKELAB])).unwrap();
    let mut start_of_first_frame = [0; 200];
    window.master.try_clone_reader().unwrap().read_exact(&mut start_of_first_frame).unwrap();

    drop(window);
    wait_until("it has ended", || child.try_wait().unwrap().is_some());
    assert_ne!(child.wait().unwrap().exit_code(), PANIC_EXIT_CODE);
}

#[test]
fn ctrl_z_stops_the_test_too() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let mut screen = Terminal::open(&repo, &["rerun", "t.sh::it", "--isolation", "copy"]);
    // The test writes down its process ID, says that it has, and then waits.
    let pid_file = repo.temp().join("pid");
    let _waiting = puppet.next().tell(&format!("echo $$ > {}; echo >&3; read -r <&3", pid_file.display())).heard();
    let test_pid = fs::read_to_string(pid_file).unwrap();

    screen.press(CTRL_Z);
    wait_until("the test has stopped", || process_state(&repo, &test_pid) == Some('T'));
    wait_until("flakelab has stopped", || process_state(&repo, &screen.pid().to_string()) == Some('T'));
    screen.signal(Signal::CONT);
    wait_until("the test goes on", || process_state(&repo, &test_pid) == Some('S'));
}

#[test]
fn an_editor_with_arguments_gets_the_line_and_every_key() {
    // This editor shows where it was opened, ignores Ctrl-C, and appends the line that is typed to the file.
    let editor = r#"bash -c 'trap "" INT; echo "at $0 ${1##*/}"; read -r; echo "$REPLY" >> "$1"'"#;
    let repo = repo_with_a_finding();
    let mut screen = Terminal::open_with(&repo, &[], &[("VISUAL", editor)]);
    screen.shows("hard-sleep").press("e").shows("at +4 test_a.py");
    screen.press(CTRL_C).shows("^C");
    screen.press("    time.sleep(2)\n").shows("Findings (2)");
    assert_eq!(screen.press("q").exit_code(), 0);
}

#[test]
fn a_missing_editor_is_named() {
    let repo = repo_with_a_finding();
    let mut screen = Terminal::open_with(&repo, &[], &[("VISUAL", "absent")]);
    screen.shows("hard-sleep").press("e").shows("cannot start `absent`");
}

#[test]
#[ignore = "needs user namespaces"]
fn without_watches_the_workbench_polls_and_says_so() {
    let repo = Repo::new();
    // The limit belongs to the new user namespace, so the machine's own stays as it is.
    let script = "echo 0 > /proc/sys/user/max_inotify_watches; exec \"$0\"";
    let mut screen = Terminal::start(Terminal::command(&repo, &["unshare", "-Ur", "sh", "-c", script, FLAKELAB]));
    screen.shows("looking every second");
    repo.write("test_a.py", SLEEPY);
    screen.shows("hard-sleep");
}

#[test]
fn the_workbench_draws_before_a_slow_git_has_answered() {
    // libgit2 cannot read SHA-256, so the `git` command is asked. This one waits for the puppet at its first diff.
    let repo = Repo::init(&["--object-format=sha256"]);
    let puppet = Puppet::new();
    let path = std::env::var("PATH").unwrap();
    let wait = format!("if [[ $* == *diff-index* && ! -e $0.done ]]; then\n{}fi", puppet.script());
    let slow_git = repo.temp().join("git");
    fs::write(&slow_git, format!("#!/bin/bash\n{wait}\nPATH='{path}' exec git \"$@\"\n")).unwrap();
    fs::set_permissions(&slow_git, fs::Permissions::from_mode(0o755)).unwrap();
    repo.write("test_a.py", SLEEPY);

    let mut screen = Terminal::open_with(&repo, &[], &[("PATH", &format!("{}:{path}", repo.temp().display()))]);
    let waiting_git = puppet.next();
    screen.shows("Loading").press("?").shows("Keys").press("q");
    waiting_git.tell("touch $0.done");
    screen.shows("hard-sleep");
}

#[test]
fn a_scan_works_without_the_git_command() {
    let repo = repo_with_a_finding();
    let done = Done::from(repo.command(&["scan"]).env("PATH", "").output().unwrap());
    assert!(done.stdout.contains("hard-sleep"), "{done:?}");
}

#[test]
fn a_repository_of_another_user_is_refused_as_git_refuses_it() {
    const ANOTHER_USER: u32 = 12345;
    // Only root can give a folder away. Anyone else tells the `git` command to take it for another's, in a repository
    // that only that command can read.
    let repo = if rustix::process::geteuid().is_root() { Repo::new() } else { Repo::init(&["--object-format=sha256"]) };
    let _ = std::os::unix::fs::chown(&repo.root, Some(ANOTHER_USER), None);
    let done = Done::from(repo.command(&["scan"]).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").output().unwrap());
    done.assert_refused(&["safe.directory"]);
}

#[test]
fn copying_over_ssh_goes_through_the_terminal() {
    let test_id_in_base64 = "dGVzdF9hLnB5Ojp0ZXN0X3dhaXRz";
    let repo = repo_with_a_finding();
    let mut screen = Terminal::open_with(&repo, &[], &[("SSH_TTY", "/dev/pts/9")]);
    screen.shows("hard-sleep").press("C").shows("Sent to the terminal");
    assert!(screen.written().contains(&format!("\x1b]52;c;{test_id_in_base64}")));
}

#[test]
fn keys_and_themes_load_live_and_a_broken_file_changes_nothing() {
    let click_on_last_tab = "\x1b[<0;116;1M";
    let own_background = "48;2;1;2;3";
    let any_true_colour = "8;2;";
    let repo = repo_with_a_finding();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("r rerun").press(click_on_last_tab).shows("No runs yet").press("1");

    repo.write("../config/flakelab/themes/mine.yml", "parent: dark\nstyles: {text: 'white on #010203'}");
    repo.write(PREFERENCES, "ascii: true\nkeys: {rerun: [F5]}");
    screen.shows("F5 rerun").shows("+ Findings").shows("Press F5 to");
    screen.press("T").shows("mine").press("G\r").shows("The theme is now mine");
    assert!(screen.written().contains(own_background));

    // The file is replaced in one step. Written in place it would be empty for a moment, and an empty file is valid.
    repo.write("../next.yml", "keys: {reurn: [r]}").write(CONFIG, "scan: {rules: {hard-slep: off}}");
    fs::rename(repo.root.join("../next.yml"), repo.root.join(PREFERENCES)).unwrap();
    screen.shows("no action `reurn`").shows("Keeping the last good config").shows("hard-sleep").shows("F5 rerun");

    repo.write(PREFERENCES, "").write(CONFIG, "scan: {rules: {hard-sleep: high}}");
    screen.lacks("Keeping").shows("high").shows("r rerun");

    // The chosen theme is remembered, and NO_COLOR outranks it.
    assert!(Terminal::open(&repo, &[]).shows("hard-sleep").written().contains(own_background));
    let mut without_colour = Terminal::open_with(&repo, &[], &[("NO_COLOR", "1")]);
    assert!(!without_colour.shows("hard-sleep").written().contains(any_true_colour));
}
