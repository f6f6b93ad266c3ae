//! The project's own test command is the oracle: where it fails, flakelab gives no clean pass.

use crate::runners::link_node_modules;
use crate::support::{Done, Repo};
use serde_json::Value;

/// The exit code of `run` when it could not account for everything.
const COULD_NOT_FIND_OUT: i32 = 3;

#[track_caller]
fn assert_own_command_fails(repo: &Repo, command: &[&str]) {
    let done = Done::from(repo.program(command[0]).args(&command[1..]).output().unwrap());
    assert_ne!(done.code, 0, "{command:?} passes, so it proves nothing: {done:?}");
}

fn rerun_once(repo: &Repo, test: &str) -> Value {
    repo.json(&["rerun", test, "--runs", "1"])
}

#[track_caller]
fn assert_verdict(answer: &Value, verdict: &str, words: &str) {
    assert!(answer["verdict"] == verdict && answer.to_string().contains(words), "want {verdict}, {words:?}: {answer}");
}

#[track_caller]
fn assert_run_is_not_green(repo: &Repo, words: &str) {
    let done = Done::of(repo.start(&["run", "--retries", "0"]));
    assert!([1, COULD_NOT_FIND_OUT].contains(&done.code) && done.stdout.contains(words), "want {words:?}: {done:?}");
}

fn go_project_with_race_detector(tests: &str) -> Repo {
    let repo = Repo::new();
    repo.write("go.mod", "module tally\n\ngo 1.22\n").write("tally_test.go", tests);
    repo.write(".flakelab/config.yml", "runner:\n  args: [-race]\n").commit();
    assert_own_command_fails(&repo, &["go", "test", "-race", "./..."]);
    repo
}

#[test]
#[ignore = "needs Go with its race detector"]
fn a_data_race_deep_in_a_long_log_is_shown() {
    let repo = go_project_with_race_detector(
        r#"package tally

import (
	"fmt"
	"strings"
	"testing"
)

func TestStock(t *testing.T) {
	log := strings.Repeat("one more crate is on the shelf\n", 4000)
	fmt.Print(log)
	crates, done := 0, make(chan bool)
	go func() { crates++; done <- true }()
	crates++
	<-done
	fmt.Print(log)
}
"#,
    );
    assert_verdict(&rerun_once(&repo, "TestStock"), "real_failure", "WARNING: DATA RACE");
    assert_run_is_not_green(&repo, "race detected");
}

#[test]
#[ignore = "needs Go with its race detector"]
fn a_data_race_after_the_pass_fails_the_test() {
    let repo = go_project_with_race_detector(
        r#"package tally

import (
	"os"
	"testing"
)

var crates int
var start, done = make(chan bool), make(chan bool)

func TestMain(m *testing.M) {
	code := m.Run()
	close(start)
	crates++
	<-done
	os.Exit(code)
}

func TestLeavesAWorker(t *testing.T) {
	go func() { <-start; crates++; close(done) }()
}
"#,
    );
    assert_verdict(&rerun_once(&repo, "TestLeavesAWorker"), "real_failure", "WARNING: DATA RACE");
    assert_run_is_not_green(&repo, "data race outside any test");
}

const REJECTS_AT_ONCE: &str = r#"it("sends", () => { Promise.reject(new Error("outbox is closed")); });"#;
const THROWS_AFTER_THE_RUN: &str =
    r#"it("sends", () => { setTimeout(() => { throw new Error("outbox is closed"); }, 300); });"#;
const LEAVES_A_TIMER: &str = r#"it("sends", () => { setInterval(() => {}, 1000); });"#;
const IMPORT_VITEST: &str = r#"import { it } from "vitest";"#;
const REQUIRE_NODE_TEST: &str = r#"const { it } = require("node:test");"#;

/// A project with the test `sends`, and a sound test after it.
fn javascript_project(script: &str, lines: &[&str]) -> Repo {
    let repo = Repo::new();
    link_node_modules(&repo);
    repo.write(".gitignore", "node_modules\n")
        .write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
    repo.write("mail.test.js", format!("{}\nit(\"is sound\", () => {{}});\n", lines.join("\n"))).commit();
    repo
}

#[track_caller]
fn assert_unhandled_error_counts(script: &str, lines: &[&str]) -> Repo {
    let repo = javascript_project(script, lines);
    assert_own_command_fails(&repo, &["npm", "test"]);
    assert_verdict(&rerun_once(&repo, "sends"), "real_failure", "outbox is closed");
    assert_verdict(&rerun_once(&repo, "is sound"), "transient", "");
    assert_run_is_not_green(&repo, "outbox is closed");
    repo
}

/// The project's own command would wait for ever.
#[track_caller]
fn assert_a_timer_is_not_waited_for(script: &str) {
    let answer = rerun_once(&javascript_project(script, &[LEAVES_A_TIMER]), "sends");
    assert_verdict(&answer, "transient", "");
    assert!(!answer["notes"].to_string().contains("The test passed, but"), "{answer}");
}

#[test]
#[ignore = "needs Node and Vitest"]
fn an_unhandled_rejection_fails_a_vitest_test() {
    let repo = assert_unhandled_error_counts("vitest run", &[IMPORT_VITEST, REJECTS_AT_ONCE]);
    let with_other_tests = repo.json(&["rerun", "sends", "--runs", "1", "--with", "file"]);
    assert_verdict(&with_other_tests, "inconclusive", "outbox is closed");
}

#[test]
#[ignore = "needs Node and Vitest"]
fn an_unhandled_rejection_that_the_project_tolerates_is_no_failure() {
    let repo = javascript_project("vitest run --dangerouslyIgnoreUnhandledErrors", &[IMPORT_VITEST, REJECTS_AT_ONCE]);
    assert_verdict(&rerun_once(&repo, "sends"), "transient", "");
}

#[test]
#[ignore = "needs Node and Jest"]
fn an_unhandled_error_fails_a_jest_test() {
    assert_unhandled_error_counts("jest", &[REJECTS_AT_ONCE]);
    let rejects_later = r#"it("sends", () => {
        require("node:timers").setTimeout(() => Promise.reject(new Error("outbox is closed")), 300);
    });"#;
    assert_unhandled_error_counts("jest", &[rejects_later]);
    assert_a_timer_is_not_waited_for("jest");
}

#[test]
#[ignore = "needs Node and Mocha"]
fn an_unhandled_error_fails_a_mocha_test() {
    assert_unhandled_error_counts("mocha mail.test.js", &[THROWS_AFTER_THE_RUN]);
    assert_a_timer_is_not_waited_for("mocha mail.test.js");
}

#[test]
#[ignore = "needs Node and Mocha"]
fn a_whole_run_waits_longer_for_a_timer_than_a_rerun() {
    let throws_much_later = THROWS_AFTER_THE_RUN.replace("300", "1500");
    assert_run_is_not_green(&javascript_project("mocha mail.test.js", &[&throws_much_later]), "outbox is closed");
}

#[test]
#[ignore = "needs Node and Mocha"]
fn an_error_after_the_projects_own_forced_exit_is_no_failure() {
    let never_throws = r#"it("sends", () => { process.once("beforeExit", () => { throw new Error("too late"); }); });"#;
    let repo = javascript_project("mocha --exit mail.test.js", &[never_throws]);
    assert_verdict(&rerun_once(&repo, "sends"), "transient", "");
}

#[test]
#[ignore = "needs Node"]
fn an_unhandled_error_fails_a_node_test() {
    assert_unhandled_error_counts("node --test", &[REQUIRE_NODE_TEST, REJECTS_AT_ONCE]);
    assert_unhandled_error_counts("node --test", &[REQUIRE_NODE_TEST, THROWS_AFTER_THE_RUN]);
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn testngs_own_retry_hides_no_failure() {
    let repo = Repo::new();
    repo.add_sample("testng").write(".gitignore", "target\n").commit();
    assert_verdict(&rerun_once(&repo, "delivers"), "real_failure", "retried the test by itself");

    let run = repo.json(&["run", "--retries", "0"]);
    assert_eq!(run["tests"].as_array().map(Vec::len), Some(1), "{run}");
    assert_ne!(run["tests"][0]["class"], "stable_pass", "{run}");
}
