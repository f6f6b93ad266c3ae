//! The faults that users of terminal programs report. Those about drawing (light backgrounds, tiny sizes, wide
//! text, control characters, changing lists, a panic) are in `tui::tests`; signals in `workbench`; odd repositories in `diff`.

use crate::support::{Done, Puppet, Repo, SLEEPY, Terminal, wait_until};
use rustix::process::Signal;
use std::os::unix::fs::PermissionsExt;

fn sleepy() -> Repo {
    let repo = Repo::new();
    repo.write("test_a.py", SLEEPY);
    repo
}

fn state_of(repo: &Repo, pid: &str) -> u8 {
    *repo.program("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout.first().unwrap_or(&b'Z')
}

#[test]
fn generated_folders_are_not_watched() {
    let repo = sleepy();
    (0..50).for_each(|it| _ = repo.write(&format!("node_modules/{it}/index.js"), ""));
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep");
    let descriptors = std::fs::read_dir(format!("/proc/{}/fdinfo", screen.pid())).unwrap().flatten();
    let watches: usize = descriptors
        .map(|it| std::fs::read_to_string(it.path()).unwrap_or_default().matches("inotify wd").count())
        .sum();
    assert!((1..10).contains(&watches), "{watches}");
}

/// The fourth argument of `epoll_wait` is its timeout, and -1 is none.
#[test]
fn idle_it_has_no_timer() {
    let repo = sleepy();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("time.sleep(1)").resize(12, 40);
    let call = || std::fs::read_to_string(format!("/proc/{}/syscall", screen.pid())).unwrap();
    wait_until("it waits for ever", || call().split(' ').nth(4).is_some_and(|timeout| timeout.ends_with("ffffffff")));
}

#[test]
fn it_ends_when_its_window_closes() {
    let repo = sleepy();
    let pty = portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    let mut child = pty.slave.spawn_command(Terminal::command(&repo, &[env!("CARGO_BIN_EXE_flakelab")])).unwrap();
    pty.master.try_clone_reader().unwrap().read_exact(&mut [0; 200]).unwrap();
    drop(pty);
    wait_until("it has ended", || child.try_wait().unwrap().is_some());
    assert_ne!(child.wait().unwrap().exit_code(), 101);
}

#[test]
fn ctrl_z_stops_the_test_too() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let screen = &mut Terminal::open(&repo, &["rerun", "t.sh::it", "--isolation", "copy"]);
    let file = repo.temp().join("pid");
    let _waiting = puppet.next().tell(&format!("echo $$ > {}; echo >&3; read -r <&3", file.display())).heard();
    let pid = std::fs::read_to_string(file).unwrap();
    screen.press("\x1a");
    wait_until("both have stopped", || [&pid, &screen.pid().to_string()].map(|pid| state_of(&repo, pid)) == *b"TT");
    screen.signal(Signal::CONT);
    wait_until("the test goes on", || state_of(&repo, &pid) == b'S');
}

#[test]
fn an_editor_with_arguments_gets_the_line_and_every_key() {
    let repo = sleepy();
    let editor = ("VISUAL", r#"bash -c 'trap "" INT; echo "at $0 ${1##*/}"; read -r; echo "$REPLY" >> "$1"'"#);
    let mut screen = Terminal::open_with(&repo, &[], &[editor]);
    screen
        .shows("hard-sleep")
        .press("e")
        .shows("at +4 test_a.py")
        .press("\x03")
        .shows("^C")
        .press("    time.sleep(2)\n")
        .shows("Findings (2)")
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    Terminal::open_with(&repo, &[], &[("VISUAL", "absent")])
        .shows("hard-sleep")
        .press("e")
        .shows("cannot start `absent`");
}

#[test]
#[ignore = "needs user namespaces"]
fn without_watches_it_polls_and_says_so() {
    let repo = Repo::new();
    let script = "echo 0 > /proc/sys/user/max_inotify_watches; exec \"$0\"";
    let mut screen = Terminal::start(Terminal::command(
        &repo,
        &["unshare", "-Ur", "sh", "-c", script, env!("CARGO_BIN_EXE_flakelab")],
    ));
    screen.shows("looking every second");
    repo.write("test_a.py", SLEEPY);
    screen.shows("hard-sleep");
}

#[test]
fn it_draws_before_a_slow_git_has_answered() {
    let (repo, puppet) = (Repo::init(&["--object-format=sha256"]), Puppet::new());
    let (git, path) = (repo.write("test_a.py", SLEEPY).temp().join("git"), std::env::var("PATH").unwrap());
    std::fs::write(
        &git,
        format!(
            "#!/bin/bash\nif [[ $* == *diff-index* && ! -e $0.done ]]; then\n{}fi\nPATH='{path}' exec git \"$@\"\n",
            puppet.script()
        ),
    )
    .unwrap();
    std::fs::set_permissions(&git, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut screen = Terminal::open_with(&repo, &[], &[("PATH", &format!("{}:{path}", repo.temp().display()))]);
    let waiting = puppet.next();
    screen.shows("Loading").press("?").shows("Keys").press("q");
    waiting.tell("touch $0.done");
    screen.shows("hard-sleep");
}

#[test]
fn it_works_without_git_and_never_bypasses_safe_directory() {
    let repo = sleepy();
    assert!(Done::from(repo.command(&["scan"]).env("PATH", "").output().unwrap()).stdout.contains("hard-sleep"));
    // Only root can give a folder away. Otherwise git is told to take it for another's, where only it can read it.
    let repo = if rustix::process::geteuid().is_root() { repo } else { Repo::init(&["--object-format=sha256"]) };
    let _ = std::os::unix::fs::chown(&repo.root, Some(12345), None);
    Done::from(repo.command(&["scan"]).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").output().unwrap())
        .assert_refused(&["safe.directory"]);
}

#[test]
fn copying_over_ssh_goes_through_the_terminal() {
    let repo = sleepy();
    let mut screen = Terminal::open_with(&repo, &[], &[("SSH_TTY", "/dev/pts/9")]);
    assert!(
        screen
            .shows("hard-sleep")
            .press("C")
            .shows("Sent to the terminal")
            .written()
            .contains("\x1b]52;c;dGVzdF9hLnB5Ojp0ZXN0X3dhaXRz")
    );
}

#[test]
fn keys_and_themes_load_live_and_a_broken_file_changes_nothing() {
    let repo = sleepy();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("r rerun").press("\x1b[<0;116;1M").shows("No runs yet").press("1");
    repo.write("../config/flakelab/themes/mine.yml", "parent: dark\nstyles: {text: 'white on #010203'}");
    repo.write("../config/flakelab/workbench.yml", "ascii: true\nkeys: {rerun: [F5]}");
    screen
        .shows("F5 rerun")
        .shows("+ Findings")
        .shows("Press F5 to")
        .press("T")
        .shows("mine")
        .press("G\r")
        .shows("The theme is now mine");
    assert!(screen.written().contains("48;2;1;2;3"));
    // Written in place it would be empty for a moment, and empty settings are good ones.
    repo.write("../next.yml", "keys: {reurn: [r]}").write(".flakelab/config.yml", "scan: {rules: {hard-slep: off}}");
    std::fs::rename(repo.root.join("../next.yml"), repo.root.join("../config/flakelab/workbench.yml")).unwrap();
    screen.shows("no action `reurn`").shows("Keeping the last good config").shows("hard-sleep").shows("F5 rerun");
    repo.write("../config/flakelab/workbench.yml", "")
        .write(".flakelab/config.yml", "scan: {rules: {hard-sleep: high}}");
    screen.lacks("Keeping").shows("high").shows("r rerun");
    assert!(Terminal::open(&repo, &[]).shows("hard-sleep").written().contains("48;2;1;2;3"));
    assert!(!Terminal::open_with(&repo, &[], &[("NO_COLOR", "1")]).shows("hard-sleep").written().contains("8;2;"));
}
