//! Agreeing to a diagnosis and steering it, in the workbench in a pseudo-terminal.

use crate::support::{Puppet, Repo, SLEEPY, Terminal};

const CTRL_D: &str = "\x04";

/// The polluter also calls a server at this port.
fn polluted_tests(port: u16) -> String {
    format!(
        "static LIMIT: std::sync::Mutex<u32> = std::sync::Mutex::new(10);
#[test]
fn a_raises_the_limit() {{
    let _ = std::net::TcpStream::connect((\"127.0.0.1\", {port}));
    *LIMIT.lock().unwrap() = 99;
}}
#[test]
fn keeps_the_limit() {{ assert_eq!(*LIMIT.lock().unwrap(), 10); }}
"
    )
}

#[test]
fn other_tests_run_only_after_a_question_that_counts_them() {
    let server = Puppet::new();
    let repo = Repo::new();
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";
    repo.write("Cargo.toml", manifest)
        .write("src/lib.rs", polluted_tests(server.port()))
        .write(".gitignore", "target\nCargo.lock\n")
        .commit();
    let mut screen = Terminal::open(&repo, &[]);
    screen.press("tkeeps").shows("1 of 2").press(CTRL_D).shows("Run this command?").shows("also run 1 other test");

    screen.press("t").shows("Diagnosis of").lacks("building");
    screen.press("c").shows("inconclusive:").shows("no other test was allowed to run");

    // The command is approved by now, and that does not cover the other test.
    screen.press("Eg\r").shows("Run other tests too?");
    screen.press("y").shows("d go on").shows("polluted: It fails when src/lib.rs::a_raises_the_limit has run");
    // Only the other test has reached for the network.
    screen.lacks("H network");
}

#[test]
fn a_running_diagnosis_is_given_time_and_skips_an_experiment() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, t.sh, '{{.Test}}']\n").write("test_a.py", SLEEPY);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep");

    // The puppet listens on the host's network.
    screen.press("H").shows("Share the host's network?").press("y").shows("may use the host's network");
    screen.press("d").shows("Run this command?").press("y");
    let waiting = puppet.next();
    screen.shows("> skip").press("++++++++++").shows("diagnosing, 11:");

    screen.press(">");
    waiting.assert_ends();
    let next = puppet.next();
    screen.press("c").shows("inconclusive:");
    next.assert_ends();
}
