//! `rerun`: its verdicts, when it stops, and what edits, signals, hooks and reports do to a campaign.

use crate::support::{Done, Puppet, Repo, wait_until};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::Value;
use std::process::Child;

/// A campaign's verdict and its counts of attempts.
#[derive(Debug, PartialEq)]
struct Tally<'a> {
    verdict: &'a str,
    passes: u64,
    fails: u64,
    errors: u64,
    runs: u64,
}

impl<'a> Tally<'a> {
    fn of(answer: &'a Value) -> Self {
        let count = |field: &str| answer[field].as_u64().unwrap();
        Self {
            verdict: answer["verdict"].as_str().unwrap(),
            passes: count("passes"),
            fails: count("fails"),
            errors: count("errors"),
            runs: count("runs"),
        }
    }
}

/// Runs a campaign in which each attempt runs the next of these shell commands.
fn play_campaign(options: &[&str], attempts: &[&str]) -> Done {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&[&["rerun", "t.sh::it"], options].concat());
    puppet.play(attempts);
    Done::of(child)
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

#[test]
fn each_verdict_has_its_exit_code() {
    struct Case {
        /// Those after the second are the attempts that check a result against the sandbox.
        attempts: &'static [&'static str],
        exit_code: i32,
        tally: Tally<'static>,
    }
    let cases = [
        Case {
            attempts: &["exit 0", "exit 0"],
            exit_code: 0,
            tally: Tally { verdict: "transient", passes: 2, fails: 0, errors: 0, runs: 2 },
        },
        Case {
            attempts: &["exit 1", "kill -KILL $$", "exit 1", "kill -KILL $$"],
            exit_code: 1,
            tally: Tally { verdict: "real_failure", passes: 0, fails: 2, errors: 0, runs: 2 },
        },
        Case {
            attempts: &["exit 1", "exit 0"],
            exit_code: 1,
            tally: Tally { verdict: "flaky", passes: 1, fails: 1, errors: 0, runs: 2 },
        },
        Case {
            attempts: &["exit 127", "exit 127", "exit 127"],
            exit_code: 3,
            tally: Tally { verdict: "inconclusive", passes: 0, fails: 0, errors: 2, runs: 2 },
        },
    ];
    for case in cases {
        let done = play_campaign(&["--runs=2", "--isolation=copy"], case.attempts);
        let answer = done.json();
        assert_eq!(Tally::of(&answer), case.tally);
        assert_eq!(done.code, case.exit_code, "{answer}");
        assert_eq!(answer["judged_by"], "exit_code");
    }
}

#[test]
fn a_mixed_result_stops_the_campaign_but_an_error_does_not() {
    let answer = play_campaign(&["--runs=9"], &["exit 0", "exit 127", "exit 0", "echo boom; exit 1"]).json();
    assert_eq!(Tally::of(&answer), Tally { verdict: "flaky", passes: 2, fails: 1, errors: 1, runs: 4 });
    assert!(answer["summary"].as_str().unwrap().starts_with("flaky, early exit after 4 of 9: fails 33%"), "{answer}");
    assert_eq!(answer["failure"]["output"], "boom\n");

    let answer = play_campaign(&["--runs=4", "--no-early-exit"], &["exit 0", "exit 1", "exit 1", "exit 0"]).json();
    assert_eq!(Tally::of(&answer), Tally { verdict: "flaky", passes: 2, fails: 2, errors: 0, runs: 4 });
    assert_eq!(answer["failure_rate"]["estimate"], 0.5);
}

#[test]
fn the_default_plan_ends_by_itself() {
    let passing = Repo::with_script("exit 0").json(&["rerun", "t.sh::it"]);
    assert!(passing["passes"] == 299 || passing["stop"] == "out_of_time", "{passing}");

    let failing = Repo::with_script("exit 1").json(&["rerun", "t.sh::it"]);
    assert_eq!(failing["fails"], 30);

    let no_runs = Repo::with_script("exit 0").run(&["rerun", "t.sh::it", "--runs=0"]);
    assert_eq!(no_runs.code, 3, "{no_runs:?}");
    assert!(no_runs.stdout.contains("inconclusive"), "{no_runs:?}");
}

#[test]
fn attempts_across_an_edit_never_add_up() {
    fn change_a_file(repo: &Repo) {
        repo.write("data", "new");
    }
    fn add_a_file(repo: &Repo) {
        repo.write("sub/added", "");
    }
    fn change_a_file_and_undo_it(repo: &Repo) {
        repo.write("data", "new");
        repo.write("data", "old");
    }
    for edit in [change_a_file, add_a_file, change_a_file_and_undo_it] {
        let puppet = Puppet::new();
        let repo = puppet.repo();
        repo.write("data", "old").commit();
        let child = repo.start(&["rerun", "t.sh::it"]);
        puppet.play(&["exit 0"]);
        let second = puppet.next();
        edit(&repo);
        second.tell("exit 1");
        let answer = Done::of(child).json();
        assert_eq!(Tally::of(&answer), Tally { verdict: "transient", passes: 1, fails: 0, errors: 0, runs: 1 });
        assert_eq!(answer["stop"], "inputs_changed");
        assert_eq!(repo.json(&["history"])["tests"][0]["fails"], 0);
    }
}

#[test]
fn only_content_and_the_command_make_a_verdict_stale() {
    let repo = Repo::with_script("exit 0");
    let is_stale = || repo.json(&["history", "it"])["tests"][0]["stale"].as_bool().unwrap();
    repo.write(".gitignore", "*.log").write("data", "1");
    repo.json(&["rerun", "t.sh::it", "--runs=1"]);

    repo.write("x.log", "").write(".flakelab/baseline.json", "").commit();
    assert!(!is_stale(), "an ignored file, the baseline and a commit change no input");
    repo.write("data", "2");
    assert!(is_stale(), "a file has changed");
    repo.write("data", "1");
    assert!(!is_stale(), "the change is undone");
    repo.write(".flakelab/config.yml", "runner:\n  command: [sh, '{{.File}}']\n");
    assert!(is_stale(), "the command has changed");
}

#[test]
fn our_own_output_and_store_are_no_edit() {
    let repo = Repo::with_script("exit 0");
    let log = std::fs::File::create(repo.root.join("log")).unwrap();
    let mut command = repo.command(&["rerun", "t.sh::it", "--runs=5", "--store=kept", "--format=json"]);
    command.stderr(log);
    let done = Done::from(command.output().unwrap());
    assert_eq!(done.json()["stop"], "completed");
}

#[test]
fn ctrl_c_gives_the_result_so_far() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it"]);
    puppet.play(&["exit 0", "exit 0"]);
    // The third attempt ignores SIGTERM, says that it has begun, and waits.
    let third = puppet.next().tell("trap '' TERM; echo >&3; read -r <&3").heard();
    signal(&child, Signal::INT);
    let answer = Done::of(child).json();
    assert_eq!(Tally::of(&answer), Tally { verdict: "transient", passes: 2, fails: 0, errors: 0, runs: 2 });
    assert_eq!(answer["stop"], "cancelled");
    third.assert_ends();
}

#[test]
fn a_suspended_attempt_is_no_failure() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let child = repo.start(&["rerun", "t.sh::it", "--runs=2"]);
    puppet.play(&["exit 0"]);
    let second = puppet.next();
    signal(&child, Signal::STOP);
    waitpid(Some(Pid::from_child(&child)), WaitOptions::UNTRACED).unwrap();
    second.tell("exit 1").assert_ends();
    signal(&child, Signal::CONT);
    let answer = Done::of(child).json();
    assert_eq!(Tally::of(&answer), Tally { verdict: "transient", passes: 1, fails: 0, errors: 1, runs: 2 });
}

#[test]
fn a_kill_loses_no_finished_attempt_and_leaves_nothing() {
    let puppet = Puppet::new();
    let repo = puppet.repo();
    let mut child = repo.start(&["rerun", "t.sh::it"]);
    puppet.play(&["exit 0", "exit 0"]);
    let third = puppet.next();
    child.kill().unwrap();
    child.wait().unwrap();
    third.assert_ends();
    assert_eq!(repo.json(&["history"])["tests"][0]["passes"], 2);
    wait_until("the temp folder is empty", || repo.temp_is_empty());
}

#[test]
fn processes_write_at_once() {
    let repo = Repo::with_script("exit 0");
    let children: Vec<_> = (0..4).map(|_| repo.start(&["rerun", "t.sh::it", "--runs=25"])).collect();
    for child in children {
        assert_eq!(Done::of(child).json()["passes"], 25);
    }
    assert_eq!(repo.json(&["history"])["tests"][0]["passes"], 100);
}

/// A config with this `before_each` script, and an `after_each` that writes to the log and then fails.
fn config_with_hooks(before_each: &str) -> String {
    let template = "runner:
  command: [bash, '{{.File}}']
  before_each: [sh, -c, 'BEFORE_EACH']
  after_each: [sh, -c, 'echo after >> ../log; exit 4']
";
    template.replace("BEFORE_EACH", before_each)
}

#[test]
fn hooks_wrap_each_attempt_and_a_failed_cleanup_changes_nothing() {
    let repo = Repo::with_script("test -e ../ready");
    repo.write("t.sh", format!("tail -n1 {}/../log | grep -q before", repo.root.display()));
    repo.write(".flakelab/config.yml", config_with_hooks("echo before >> ../log"));
    let answer = repo.json(&["rerun", "t.sh::it", "--runs=3"]);
    assert_eq!(Tally::of(&answer), Tally { verdict: "transient", passes: 3, fails: 0, errors: 0, runs: 3 });
    assert_eq!(repo.read("../log"), "before\nafter\n".repeat(3));
    assert!(answer["notes"].to_string().contains("after_each failed with exit code 4"), "{answer}");

    repo.write(".flakelab/config.yml", config_with_hooks("exit 9"));
    let answer = repo.json(&["rerun", "t.sh::it", "--runs=2"]);
    assert_eq!(Tally::of(&answer), Tally { verdict: "inconclusive", passes: 0, fails: 0, errors: 2, runs: 2 });
    assert_eq!(answer["failure"]["outcome"], "infra_failure");
}

fn junit_report(test: &str, body: &str) -> String {
    format!("<testsuite><testcase name='{test}'>{body}</testcase></testsuite>")
}

#[test]
fn a_report_outranks_the_exit_code() {
    struct Case {
        report: String,
        exit_code: i32,
        verdict: &'static str,
    }
    let cut_off_report = junit_report("it", "").replace("</testsuite>", "");
    let cases = [
        Case { report: junit_report("it", ""), exit_code: 1, verdict: "transient" },
        Case { report: junit_report("it", "<failure/>"), exit_code: 0, verdict: "real_failure" },
        Case { report: junit_report("it", "<skipped/>"), exit_code: 0, verdict: "inconclusive" },
        Case { report: junit_report("it_too", ""), exit_code: 0, verdict: "inconclusive" },
        Case { report: cut_off_report, exit_code: 0, verdict: "inconclusive" },
        Case { report: String::new(), exit_code: 0, verdict: "inconclusive" },
    ];
    let repo = Repo::new();
    repo.write(".flakelab/config.yml", "runner:\n  command: [bash, '{{.File}}', '{{.Report}}']\n");
    for Case { report, exit_code, verdict } in cases {
        repo.write("t.sh", format!("printf %s \"{report}\" > \"$1\"; exit {exit_code}"));
        assert_eq!(repo.json(&["rerun", "t.sh::it", "--runs=1"])["verdict"], verdict, "{report}");
    }
}

#[test]
fn names_and_logs_stay_text() {
    let repo = Repo::with_script(r"printf '\033]0;owned\007\033[2Jred\xff\n'; exit 1");
    let name = "t.sh::$(touch pwned); {{.File}} '\x1b[31m";
    let campaign = repo.run(&["rerun", name, "--runs=1"]);
    let history = repo.run(&["history"]);
    for done in [campaign, history] {
        assert!(done.stdout.contains("$(touch pwned)"), "{done:?}");
        assert!(!done.stdout.contains('\x1b'), "{done:?}");
    }
    assert_eq!(repo.json(&["history"])["tests"][0]["id"], name);
}
