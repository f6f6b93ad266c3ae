//! The workbench in a pseudo-terminal, driven as a user would drive it.

use crate::support::{Puppet, Repo, SLEEPY, Terminal, wait_until};
use rustix::process::Signal;

const CONFIG: &str = ".flakelab/config.yml";
const CTRL_C: &str = "\x03";
const CTRL_Z: &str = "\x1a";
const ESC: &str = "\x1b";
const BACKSPACE: &str = "\x7f";

/// A test that sleeps, and then passes only if the puppet at this port says "yes".
fn sleepy_rust_test(port: u16) -> String {
    format!(
        r#"#[test]
fn settles() {{
    std::thread::sleep(std::time::Duration::from_millis(1));
    let mut answer = String::new();
    let gateway = std::net::TcpStream::connect("127.0.0.1:{port}").unwrap();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(gateway), &mut answer).unwrap();
    println!("the gateway has answered");
    assert!(answer == "yes\n", "not settled");
}}
"#
    )
}

/// Python tests that each have a finding. A puppet runs in their place, so that no Python is needed.
fn repo_with_puppet_tests(puppet: &Puppet, names: &[&str]) -> Repo {
    let repo = puppet.repo();
    repo.write(CONFIG, "runner:\n  command: [bash, t.sh, '{{.Test}}']\n");
    repo.write("test_a.py", names.iter().map(|name| SLEEPY.replace("waits", name)).collect::<String>());
    repo
}

#[test]
fn a_saved_test_goes_from_finding_to_verdict_to_stale() {
    let puppet = Puppet::new();
    let repo = Repo::new();
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";
    repo.write("Cargo.toml", manifest).write("src/lib.rs", "").write(".gitignore", "target\n").commit();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("No findings in these changes");

    repo.write("tests/pay.rs", sleepy_rust_test(puppet.port()));
    screen.shows("hard-sleep").shows("+     std::thread::sleep(");
    screen.press("r").shows("cargo test --workspace -- settles");
    assert!(!repo.root.join("target").exists(), "something ran before the user agreed");

    screen.press("y");
    puppet.play(&["yes"]);
    screen.shows("pass 1  fail 0  error 0");
    puppet.play(&["yes"]);
    screen.shows("pass 2  fail 0  error 0");
    puppet.play(&["no"]);
    screen.shows("flaky, early exit after 3 of 299");
    screen.press("o").shows("Attempt 3 (fail): not settled").shows("the gateway has answered");
    assert_eq!(screen.press("qq").exit_code(), 0);

    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep");
    screen.press("2").shows("╭ History").shows("≈ flaky 1/3");
    repo.write("src/lib.rs", "// edited\n");
    screen.shows("◌ stale flaky");

    // The approval was remembered, so there is no question this time.
    screen.press("r");
    puppet.play(&["yes"]);
    screen.shows("pass 1  fail 0");
    assert_eq!(screen.press(CTRL_C).exit_code(), 0);
}

#[test]
fn campaigns_run_queue_and_cancel() {
    let puppet = Puppet::new();
    let repo = repo_with_puppet_tests(&puppet, &["one", "two"]);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("Findings (2)");
    screen.press("  ").shows("2 marked");
    screen.press("r").shows("The same goes for 1 more test");
    screen.press("y").shows("Campaigns (2)");
    let attempt = puppet.next();

    screen.press("3c").shows("Campaigns (1)");
    screen.press("q").shows("1 campaign will be cancelled");
    assert_eq!(screen.press("y").exit_code(), 0);
    attempt.assert_ends();

    let history = repo.json(&["history"]);
    assert!(history["tests"].as_array().unwrap().iter().all(|test| test["fails"] == 0), "{history}");
    assert!(repo.temp_is_empty());
}

#[test]
fn any_test_can_be_picked_and_given_options() {
    let puppet = Puppet::new();
    let repo = repo_with_puppet_tests(&puppet, &[]);
    repo.write("test_b.py", "def test_quietly():\n    pass\n\ndef test_other():\n    pass\n").commit();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("No findings");
    screen.press("t").shows("2 of 2");
    screen.press("qtly").shows("1 of 2");
    screen.press("\t").shows("Rerun test_quietly");
    screen.press("x\r").shows("Runs: give a whole number");
    screen.press(BACKSPACE).press("2\r").shows("bash t.sh test_quietly");
    screen.press("y");
    puppet.play(&["exit 0", "exit 0"]);
    screen.shows("not reproduced in 2 runs").shows("Judged by exit code");
}

#[test]
fn a_test_can_be_rerun_at_another_commit() {
    let repo = Repo::with_script("exit 0");
    repo.write(CONFIG, "runner:\n  command: [bash, t.sh]\n")
        .write("test_a.py", "def test_waits():\n    pass\n")
        .commit();
    repo.write("t.sh", "exit 1").write("test_a.py", SLEEPY);
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("hard-sleep");
    screen.press("R2\t\t\tHEAD\r").shows("Run this command?");
    screen.press("y").shows("pass 2  fail 0");

    screen.press("R\t\t\tnowhere\r").shows("unknown revision `nowhere`");
}

#[test]
fn changes_are_followed_through_libgit2() {
    assert_changes_are_followed(&Repo::new());
}

#[test]
fn changes_are_followed_through_the_git_command() {
    assert_changes_are_followed(&Repo::init(&["--object-format=sha256"]));
}

fn assert_changes_are_followed(repo: &Repo) {
    repo.write(".gitignore", "ignored/\n").write("ignored/test_no.py", SLEEPY).commit();
    let mut screen = Terminal::open(repo, &[]);
    screen.shows("No findings");

    repo.write("new/deep/test_a.py", SLEEPY);
    screen.shows("new/deep/test_a.py").shows("Findings (1)");
    repo.write("new/deep/test_b.py", SLEEPY.replace("waits", "other"));
    screen.shows("Findings (2)").shows("test_b.py::test_other");
    screen.press("/test_a\r").lacks("test_b.py");
    screen.press(ESC).shows("test_b.py");

    repo.commit();
    screen.shows("No findings");
    repo.write("new/deep/test_a.py", SLEEPY.to_owned() + "    time.sleep(2)\n");
    screen.shows("Findings (1)").shows(":5");
    screen.press("Sjj\r").shows("Findings: all files").shows("Findings (3)");

    repo.write(CONFIG, "runer: {}\n");
    screen.shows("unknown field `runer`");
    repo.write(CONFIG, "");
    screen.lacks("runer").shows("hard-sleep");
    screen.press("Sjjjnowhere\r").shows("unknown revision `nowhere`");
}

#[test]
fn outside_a_repository_it_refuses_on_the_normal_screen() {
    let repo = Repo::new();
    std::fs::remove_dir_all(repo.root.join(".git")).unwrap();
    let mut screen = Terminal::open(&repo, &[]);
    assert_eq!(screen.exit_code(), 2);
    screen.shows("is not in a git repository");
}

#[test]
fn every_signal_restores_the_terminal_and_ends_the_tests() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT, Signal::QUIT] {
        let puppet = Puppet::new();
        let repo = repo_with_puppet_tests(&puppet, &["one"]);
        let mut screen = Terminal::open(&repo, &[]);
        screen.shows("hard-sleep").press("ry");
        let attempt = puppet.next();
        screen.signal(signal).exit_code();
        attempt.assert_ends();
        assert!(repo.temp_is_empty(), "after {signal:?}");
    }
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_continued() {
    let repo = Repo::new();
    let mut screen = Terminal::open(&repo, &[]);
    screen.shows("No findings").press(CTRL_Z).is_restored();
    let pid = screen.pid().to_string();
    wait_until("it has stopped", || {
        let process_state = repo.program("ps").args(["-o", "stat=", "-p", &pid]).output().unwrap().stdout;
        process_state.starts_with(b"T")
    });
    screen.signal(Signal::CONT).shows("No findings");
    assert_eq!(screen.press("q").exit_code(), 0);
}

#[test]
fn rerun_shows_live_progress_on_a_terminal() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let mut screen = Terminal::open(&repo, &["rerun", "t.sh::it"]);
    puppet.play(&["exit 0"]);
    screen.shows("1/299  pass 1  fail 0  error 0");
    screen.press(CTRL_C).shows("not reproduced in 1 run").shows("Cancelled");
    assert_eq!(screen.exit_code(), 0);
}

#[test]
fn the_demo_has_real_verdicts_and_leaves_nothing() {
    let repo = Repo::new();
    let mut screen = Terminal::open(&repo, &["demo"]);
    screen.shows("hard-sleep").shows("time-dependency");
    screen.shows("1/5 order_settles sleeps");
    screen.press("2").shows("≈ flaky").shows("✗ real failure").press("zz").shows("@catalogue");
    screen.press("3").shows("✓ not reproduced").press("4").shows("✓ ready").press("5").shows("sample07");
    assert_eq!(screen.press("q").exit_code(), 0);
    assert!(repo.temp_is_empty());
}
