//! `run --report PATH -- COMMAND`. The command is a script that plays a test runner.

use super::{Mood, gate, gated_answer};
use crate::support::{Done, Repo};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::io::{BufRead, BufReader};

/// Writes a report of one class to a file, and fails as a runner does. The first test fails if `MOOD` is set.
const RUNNER: &str = r#"#!/bin/sh
file=${1:-report.xml} class=${2:-pay} failure=
[ -z "$MOOD" ] || [ "$class" != pay ] || failure="<failure message='it is $MOOD'/>"
mkdir -p "$(dirname "$file")"
echo "<testsuite><testcase classname='test_$class' name='test_moody'>$failure</testcase>
<testcase classname='test_$class' name='test_$class'/></testsuite>" > "$file"
[ -z "$failure" ]
"#;

/// A repository with two files of tests, and the runner as `./pytest`.
pub(super) fn shop() -> Repo {
    let repo = Repo::new();
    for class in ["pay", "cart"] {
        repo.write(&format!("test_{class}.py"), format!("def test_moody(): pass\ndef test_{class}(): pass\n"));
    }
    repo.write("pytest", RUNNER);
    assert!(repo.program("chmod").args(["+x", "pytest"]).status().unwrap().success());
    repo.commit();
    repo
}

/// The shop with its moody test in the quarantine.
pub(super) fn shop_with_flake() -> Repo {
    let repo = shop();
    let answer = run(&repo, Mood::Late, "report.xml", "./pytest");
    assert_eq!((&answer["gate"], &answer["complete"]), (&"red".into(), &true.into()), "{answer}");
    let add = ["quarantine", "add", "test_pay.py::test_moody", "--reason", "it is sometimes late"];
    repo.run(&add).assert_refused(&["real failure"]);
    assert_eq!(run(&repo, Mood::Passing, "report.xml", "./pytest")["gate"], "green");
    assert_eq!(repo.run(&add).code, 0);
    repo
}

/// `reports` may go on with other options. The format comes first, since all after `--` is the command's.
pub(super) fn run(repo: &Repo, mood: Mood, reports: &str, command: &str) -> Value {
    let words = shell_words::split(&format!("--format json run --report {reports} -- {command}")).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let done = Done::from(repo.command(&words).env("MOOD", mood.value()).env_remove("MAKELEVEL").output().unwrap());
    let answer = done.json();
    let code = ["green", "red", "", "unknown"].iter().position(|gate| answer["gate"] == *gate);
    assert_eq!(code, Some(done.code as usize), "{done:?}");
    answer
}

#[track_caller]
pub(super) fn assert_green(answer: &Value) {
    assert_eq!(answer["gate"], "green", "{answer}");
}

#[track_caller]
pub(super) fn assert_unknown(answer: &Value, words: &str) {
    assert_eq!(answer["gate"], "unknown", "{answer}");
    assert!(answer["gaps"].to_string().contains(words), "want `{words}` in {}", answer["gaps"]);
}

#[test]
fn a_failing_exit_code_is_green_only_if_quarantined_failures_explain_it() {
    let repo = shop_with_flake();
    let run = |mood, command: &str| run(&repo, mood, "report.xml", command);
    assert_green(&run(Mood::Late, "./pytest"));
    assert_eq!(run(Mood::Wrong, "./pytest")["gate"], "red");
    assert_eq!(run(Mood::Wrong, "sh -c './pytest; true'")["gate"], "red");
    assert_unknown(&run(Mood::Passing, "sh -c './pytest; exit 1'"), "no test in its reports failed");
    assert_unknown(&run(Mood::Late, "sh -c './pytest; exit 2'"), "exit code 2");
    assert_unknown(&run(Mood::Late, "sh -c './pytest; kill -9 $$'"), "SIGKILL");
    assert_unknown(&run(Mood::Late, "sh -c './pytest && ./lint'"), "`./lint` comes after the tests");
    assert_unknown(&run(Mood::Passing, "no-such-program"), "was not found");
    assert_green(&self::run(&repo, Mood::Late, "report.xml --failure-code 42", "sh -c './pytest; exit 42'"));
}

#[test]
fn a_second_step_that_never_ran_is_missed_by_its_report_or_by_the_baseline() {
    let repo = shop_with_flake();
    repo.write("both", "for class in pay cart; do ./pytest out/$class.xml $class || exit; done");
    assert_unknown(&run(&repo, Mood::Late, "out/pay.xml out/cart.xml", "sh both"), "no report at out/cart.xml");
    assert_green(&run(&repo, Mood::Passing, "out", "sh both"));
    std::fs::remove_dir_all(repo.root.join("out")).unwrap();
    assert_unknown(&run(&repo, Mood::Late, "out", "sh both"), "2 tests did not run");
}

#[test]
fn only_what_the_command_wrote_is_read() {
    let repo = shop();
    let run = |reports: &str, command: &str| run(&repo, Mood::Passing, reports, command);
    assert_green(&run("kept.xml", "./pytest kept.xml"));
    assert!(repo.program("touch").args(["-t", "200101010000", "kept.xml"]).status().unwrap().success());
    for _ in 0..2 {
        assert_green(&run("report.xml", "cp -p kept.xml report.xml"));
    }
    assert_unknown(&run("report.xml", "true"), "report.xml is from before this run");
    assert_unknown(&run("report.xml", "chmod 600 report.xml"), "untouched");
    assert_unknown(&run("'*.xml'", "mv report.xml moved.xml"), "untouched");
    assert_unknown(&run("report.xml", "sh -c ': > report.xml'"), "report.xml: ");
    assert!(repo.root.join("kept.xml").exists() && repo.root.join("moved.xml").exists());
}

#[test]
fn a_report_that_a_cache_left_untouched_is_never_green_and_litter_is_only_named() {
    let repo = shop();
    let both = "sh -c './pytest a/out/1.xml; ./pytest b/out/1.xml cart; echo done > b/out/server.log'";
    let answer = run(&repo, Mood::Passing, "'**/out' a", both);
    assert_green(&answer);
    assert_eq!(answer["totals"]["attempts"], 4);
    assert_unknown(&run(&repo, Mood::Passing, "'**/out'", "./pytest a/out/1.xml"), "b/out/1.xml");

    repo.git(&["rm", "-q", "test_cart.py"]);
    run(&repo, Mood::Late, "a", "./pytest a/out/failed.xml");
    // A test is taken for deleted only if the source has no other of its name.
    assert_unknown(&run(&repo, Mood::Passing, "'**/out'", "./pytest a/out/1.xml"), "b/out/1.xml");
    repo.write("b/out/1.xml", repo.read("b/out/1.xml").replace("test_moody", "test_empty"));
    let answer = run(&repo, Mood::Passing, "'**/out'", "./pytest a/out/1.xml");
    assert_green(&answer);
    assert!(answer["notes"].to_string().contains("a/out/failed.xml, b/out/1.xml"), "{answer}");
}

#[test]
fn a_flake_enters_the_quarantine_by_itself_and_a_failure_in_one_environment_does_not() {
    let repo = shop();
    for _ in 0..6 {
        run(&repo, Mood::Passing, "out --project matrix", "sh -c './pytest out/old.xml; MOOD=x ./pytest out/new.xml'");
    }
    assert!(!repo.root.join(".flakelab/quarantine.yml").exists());

    // Git does not ignore the report, and it must not make each run's inputs new.
    let repo = shop();
    for mood in [Mood::Passing, Mood::Late].repeat(3) {
        run(&repo, mood, "report.xml", "sh -c './pytest; code=$?; echo \"<!-- $$ -->\" >> report.xml; exit $code'");
    }
    assert!(repo.read(".flakelab/quarantine.yml").contains("test_pay.py::test_moody"));
}

#[test]
fn the_run_is_of_this_commit_and_its_files_say_the_same() {
    let repo = shop_with_flake();
    let options =
        "report.xml --events ../events.jsonl --junit ../gate.xml --summary ../summary.md --coverage lcov.info";
    let coverage = r"printf 'SF:a.py\nDA:1,1\nDA:2,0\nend_of_record\n' > lcov.info";
    let answer = run(&repo, Mood::Late, options, &format!("sh -c \"{coverage}; ./pytest\""));
    assert_green(&answer);
    assert_eq!(answer["commit"], repo.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(answer["coverage"]["percent"], 50.0);
    assert!(repo.read("../gate.xml").contains("test_moody"));
    assert!(repo.read("../summary.md").contains(r"test\_moody"));
    assert_green(&gate(&repo, &["../events.jsonl", "--store", "../first"]));

    run(&repo, Mood::Late, "report.xml --events ../events.jsonl", "sh -c './pytest; exit 2'");
    assert_unknown(&gate(&repo, &["../events.jsonl", "--store", "../second"]), "exit code 2");
}

#[test]
fn output_is_passed_on_and_stdout_holds_only_json_if_that_was_asked_for() {
    let repo = shop();
    let command = ["run", "--report", "report.xml", "--", "sh", "-c", "printf said; echo warned >&2; ./pytest"];
    let text = repo.run(&command);
    assert!(text.code == 0 && text.stdout.starts_with("said\n") && text.stderr == "warned\n", "{text:?}");
    let json = repo.run(&[&["--format", "json"], &command[..]].concat());
    assert!(json.json()["gate"] == "green" && json.stderr.contains("said") && json.stderr.contains("warned"));
}

#[test]
fn a_signal_is_passed_on_and_the_command_is_waited_for() {
    let repo = shop();
    // The outer shell dies of the signal at once, and the inner one then writes its report.
    repo.write("inner", "trap './pytest; echo cleaned > ../cleaned; exit 0' $1; echo ready; while :; do sleep 1; done");
    for (signal, name) in [(Signal::TERM, "TERM"), (Signal::INT, "INT"), (Signal::HUP, "HUP")] {
        let script = format!("sh inner {name}; true");
        let mut child = repo.command(&["run", "--report", "report.xml", "--", "sh", "-c", &script]).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "ready");
        kill_process(Pid::from_child(&child), signal).unwrap();
        let rest: String = lines.collect();
        assert_eq!(child.wait().unwrap().code(), Some(3), "{name}: {rest}");
        assert!(rest.contains("cancelled") && rest.contains("2 passed"), "{name}: {rest}");
        std::fs::remove_file(repo.root.join("../cleaned")).unwrap();
    }
}

#[test]
fn the_config_can_name_the_command_and_a_dry_run_runs_nothing() {
    let repo = shop();
    repo.write(".flakelab/config.yml", "run: {command: [./pytest, out/1.xml], reports: [out]}");
    assert_eq!(repo.json(&["run", "--dry-run"])["projects"][0]["command"][0], "./pytest");
    assert!(!repo.root.join("out").exists());
    assert_green(&gated_answer(&repo, Mood::Passing, &["run"]));
    repo.run(&["run", "--shard", "1/2"]).assert_refused(&["--shard", "run.command"]);

    repo.write(".flakelab/config.yml", "run: {command: [make]}");
    repo.run(&["run"]).assert_refused(&["run.reports"]);
}

#[test]
fn options_that_make_no_sense_are_refused_before_anything_runs() {
    let repo = shop();
    for (options, words) in [
        ("-- ./pytest", "--report"),
        ("--report report.xml", "after --"),
        ("--report report.xml ./pytest", "after --"),
        ("--report - -- ./pytest", "flakelab gate -"),
        ("--report [z-a].xml -- ./pytest", "no valid glob"),
        ("--partial", "your own command"),
        ("--select changed --report report.xml -- ./pytest", "--select"),
        ("--shard 1/2 --report report.xml -- ./pytest", "--shard"),
        ("--retries 1 --report report.xml -- ./pytest", "--retries"),
        ("--timeout 9 --report report.xml -- ./pytest", "--timeout"),
    ] {
        repo.run(&format!("run {options}").split(' ').collect::<Vec<_>>()).assert_refused(&[words]);
    }
    assert!(!repo.root.join("report.xml").exists());
}
