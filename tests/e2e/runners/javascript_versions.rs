//! Both ends of each JavaScript framework's range of versions. The other tests have the newest Jest, Mocha and
//! Playwright Test.

use crate::support::{Done, Repo};
use serde_json::{Value, json};
use std::path::PathBuf;

const TESTS: &str = r#"let limit = 10;
describe("cart", () => {
  it("raises the limit", () => { limit = 99; });
  it("keeps the limit", () => {
    if (process.env.MOOD === "crash") process.kill(process.pid, "SIGKILL");
    if (limit > 10) throw new Error("raised");
  });
});
"#;
const VICTIM: &str = "a.test.js::cart::keeps the limit";
const POLLUTER: &str = "a.test.js::cart::raises the limit";

const IMPORT_VITEST: &str = r#"import { describe, it } from "vitest";"#;
const REQUIRE_NODE_TEST: &str = r#"const { describe, it } = require("node:test");"#;
const REQUIRE_PLAYWRIGHT: &str = r#"const { test: it } = require("@playwright/test"); const { describe } = it;"#;

/// A project with the packages and the Node that `.ci/toolchains` has installed for one end of the ranges.
struct Project {
    repo: Repo,
    toolchain: PathBuf,
}

impl Project {
    fn new(end: &str, script: &str, imports: &str) -> Self {
        let toolchains = std::env::var_os("FLAKELAB_TEST_JAVASCRIPT").expect("source .ci/toolchains first");
        let toolchain = PathBuf::from(toolchains).join(end);
        let repo = Repo::new();
        std::os::unix::fs::symlink(toolchain.join("node_modules"), repo.root.join("node_modules")).unwrap();
        repo.write(".gitignore", "node_modules\ntest-results\n");
        repo.write("package.json", json!({"scripts": {"test": script}}).to_string());
        repo.write("a.test.js", format!("{imports}\n{TESTS}"));
        repo.write("b.test.js", format!("{imports}\nit('adds', () => {{}});\n")).commit();
        Self { repo, toolchain }
    }

    fn answer(&self, mood: &str, args: &[&str]) -> Value {
        let path = format!("{}:{}", self.toolchain.join("node/bin").display(), std::env::var("PATH").unwrap());
        let mut command = self.repo.command(args);
        command.args(["--format", "json"]).env("PATH", path).env("MOOD", mood);
        Done::from(command.output().unwrap()).json()
    }

    fn check(&self) -> &Self {
        self.check_reruns();
        self.check_runs();
        self
    }

    fn check_reruns(&self) {
        let alone = self.answer("", &["rerun", VICTIM, "--runs", "1"]);
        assert_eq!(alone["verdict"], "transient", "{alone}");

        let crashed = self.answer("crash", &["rerun", VICTIM, "--runs", "1"]);
        assert_eq!(crashed["verdict"], "real_failure", "{crashed}");

        let polluted = self.answer("", &["provoke", VICTIM, "--after", POLLUTER, "--runs", "1"]);
        assert_eq!(polluted["fails"], 1, "{polluted}");
        let exported = self.repo.run(&["export"]).stdout;
        assert!(exported.contains(r#"throw new Error(\"raised\")"#), "the failure has no place: {exported}");
    }

    /// A quarantine excuses the failed test, and not a file that fails to load.
    fn check_runs(&self) {
        let shard = self.answer("", &["run", "--shard", "2/2"]);
        assert_eq!((&shard["gate"], shard["tests"].as_array().unwrap().len()), (&json!("red"), 2), "{shard}");
        let added = self.repo.run(&["quarantine", "add", VICTIM, "--reason", "polluted"]);
        assert_eq!(added.code, 0, "{added:?}");
        self.repo.commit();
        let excused = self.answer("", &["run"]);
        assert_eq!(excused["gate"], "green", "{excused}");

        self.repo.write("c.test.js", "throw new Error('cannot load');\nit('never loads', () => {});");
        let broken = self.answer("", &["run"]);
        assert_eq!(broken["gate"], "unknown", "{broken}");
    }

    fn check_warm_attempts(&self) {
        let answer = self.answer("", &["rerun", VICTIM, "--runs", "18", "--jobs", "2"]);
        assert_eq!((&answer["passes"], &answer["forked"]), (&json!(18), &json!(6)), "{answer}");
        assert!(answer["fresh_processes"].as_u64().unwrap() < 18, "{answer}");
    }
}

#[test]
#[ignore = "needs the oldest Node and Jest"]
fn oldest_jest() {
    let project = Project::new("oldest", "jest", "");
    project.check().check_warm_attempts();

    // Jest 27 leaves retries out of its report.
    project.repo.write("d.test.js", "jest.retryTimes(1); let tries = 0; it('retries', () => expect(tries++).toBe(1));");
    let retried = project.answer("", &["rerun", "d.test.js::retries", "--runs", "1"]);
    assert_eq!(retried["verdict"], "real_failure", "{retried}");

    // Jest 27 cannot shuffle, so our helper does.
    let fails_with =
        |seed| project.answer("", &["provoke", VICTIM, "--shuffle-seed", seed, "--after", POLLUTER, "--runs", "1"]);
    assert_eq!([&fails_with("1")["fails"], &fails_with("2")["fails"]], [1, 0]);
}

#[test]
#[ignore = "needs the oldest Node and Vitest"]
fn oldest_vitest() {
    Project::new("oldest", "vitest run", IMPORT_VITEST).check().check_warm_attempts();
}

#[test]
#[ignore = "needs the newest Node and Vitest"]
fn newest_vitest() {
    Project::new("newest", "vitest run", IMPORT_VITEST).check().check_warm_attempts();
}

#[test]
#[ignore = "needs the oldest Node and Mocha"]
fn oldest_mocha() {
    Project::new("oldest", "mocha *.test.js", "").check();
}

#[test]
#[ignore = "needs the oldest Node"]
fn oldest_node_test() {
    Project::new("oldest", "node --test", REQUIRE_NODE_TEST).check();
}

#[test]
#[ignore = "needs the newest Node"]
fn newest_node_test() {
    Project::new("newest", "node --test", REQUIRE_NODE_TEST).check();
}

#[test]
#[ignore = "needs the oldest Node and Playwright Test"]
fn oldest_playwright() {
    let project = Project::new("oldest", "playwright test", REQUIRE_PLAYWRIGHT);
    // This version overwrites the config's reporters with ours.
    project.repo.write("playwright.config.js", "module.exports = {reporter: 'dot'};").commit();
    project.check();

    // Its report has no totals, from which to learn that a failure kept other tests from running.
    let serial = "describe.configure({mode: 'serial'}); it('fails', () => { throw 1; }); it('follows', () => {});";
    project.repo.write("c.test.js", format!("{REQUIRE_PLAYWRIGHT}\n{serial}"));
    let cut_short = project.answer("", &["run"]);
    assert!(cut_short["gaps"].to_string().contains("did not run after a failure"), "{cut_short}");

    let shuffled = project.answer("", &["provoke", VICTIM, "--shuffle-seed", "1"]);
    assert!(shuffled.to_string().contains("cannot shuffle before version 1.64"), "{shuffled}");
}

#[test]
fn a_version_outside_the_range_is_named() {
    let repo = Repo::new();
    repo.write("package.json", r#"{"scripts": {"test": "jest"}}"#).write("a.test.js", "it('adds', () => {});");
    repo.write("node_modules/jest/package.json", r#"{"version": "26.6.3"}"#).commit();
    let answer = repo.json(&["rerun", "adds", "--runs", "1"]);
    assert!(answer["reason"].as_str().unwrap().starts_with("Jest 26.6.3 is older than"), "{answer}");
}
