//! Tests that would fool a warm Jest or Vitest into hiding a flake or inventing one.

use super::link_node_modules;
use crate::support::{Done, Repo};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The first 12 attempts are always fresh.
const RUNS: u64 = 16;
const WARM_RUNS: u64 = 4;

const JEST: &str = "jest";
const VITEST: &str = "vitest run --globals";

/// It passes only where no earlier attempt has left a trace.
const LEAVES_TRACES: &str = r#"
let executions = 0;
it("works", async () => {
  expect([executions++, globalThis.seen, process.env.SEEN, [].seen]).toEqual([0, undefined, undefined, undefined]);
  globalThis.seen = process.env.SEEN = Array.prototype.seen = "yes";
  const dependency = require("./dependency.cjs");
  expect(dependency.uses++).toBe(0);

  // Only an attempt that inherits this timer can see its file.
  const { existsSync, writeFileSync } = require("fs");
  const file = require("os").tmpdir() + "/rang";
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(existsSync(file)).toBe(false);
  setInterval(() => writeFileSync(file, ""), 15).unref();
});"#;

fn project(script: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    link_node_modules(&repo);
    repo.write(".gitignore", "node_modules\n").write("package.json", json!({"scripts": {"test": script}}).to_string());
    for (file, content) in files {
        repo.write(file, content);
    }
    repo.commit();
    repo
}

fn rerun(repo: &Repo) -> Value {
    repo.json(&["rerun", "works", "--runs", &RUNS.to_string(), "--jobs", "1", "--no-early-exit"])
}

#[derive(Debug, PartialEq)]
enum WarmProcess {
    Stays,
    IsReplacedEachTime,
}

/// No warm attempt was set aside, so the guard had nothing to mend.
#[track_caller]
fn assert_warm(answer: &Value, verdict: &str, expected: WarmProcess) {
    assert_eq!((&answer["verdict"], &answer["forked"]), (&json!(verdict), &json!(WARM_RUNS)), "{answer}");
    let seen = if answer["fresh_processes"] == RUNS { WarmProcess::IsReplacedEachTime } else { WarmProcess::Stays };
    assert_eq!(seen, expected, "{answer}");
}

#[track_caller]
fn assert_one_kind_of_failure(repo: &Repo) {
    let exported = repo.run(&["export"]).stdout;
    let events = exported.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let attempts = events.filter(|event| event["flakelab"]["signature"].is_string());
    let describe = |event: Value| {
        let attempt = &event["payload"]["test_attempt_completed"];
        format!("{} {} {}", attempt["outcome"], attempt["message"], event["flakelab"]["signature"])
    };
    let kinds: BTreeSet<String> = attempts.map(describe).collect();
    assert_eq!(kinds.len(), 1, "{kinds:?}");
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn each_attempt_has_its_own_modules_globals_variables_and_timers() {
    for script in [JEST, &format!("{VITEST} --no-isolate")] {
        let repo = project(script, &[("a.test.js", LEAVES_TRACES), ("dependency.cjs", "exports.uses = 0;")]);
        assert_warm(&rerun(&repo), "transient", WarmProcess::Stays);
    }
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn a_failure_has_the_signature_that_it_has_in_a_fresh_process() {
    let snapshot = (
        "__snapshots__/a.test.ts.snap",
        "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`works 1`] = `1`;\n",
    );
    let in_typescript =
        ("a.test.ts", "type Cents = number;\nit('works', () => {\n  expect(2 as Cents).toMatchSnapshot();\n});");
    let as_module = ("a.test.mjs", "import { equal } from 'node:assert';\nit('works', () => {\n  equal(1, 2);\n});");
    let jest_with_modules = "NODE_OPTIONS=--experimental-vm-modules jest";
    for repo in [project(VITEST, &[in_typescript, snapshot]), project(jest_with_modules, &[as_module])] {
        assert_warm(&rerun(&repo), "real_failure", WarmProcess::Stays);
        assert_one_kind_of_failure(&repo);
    }
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn an_unhandled_error_fails_the_test_and_ends_the_process() {
    let after_the_run = "it('works', () => { setTimeout(() => { throw new Error('late'); }, 100); });";
    let at_once = "it('works', () => { Promise.reject(new Error('late')); });";
    for (script, test) in [(JEST, after_the_run), (VITEST, at_once)] {
        let repo = project(script, &[("a.test.js", test)]);
        assert_warm(&rerun(&repo), "real_failure", WarmProcess::IsReplacedEachTime);
    }
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest_is_replaced_once_a_test_has_changed_what_it_shares() {
    let test = "const fs = require('fs'); it('works', () => { expect(fs.seen).toBe(undefined); fs.seen = true; });";
    assert_warm(&rerun(&project(JEST, &[("a.test.js", test)])), "transient", WarmProcess::IsReplacedEachTime);
}

#[test]
#[ignore = "needs Node"]
fn every_kind_of_shared_state_is_watched() {
    let watcher = concat!(env!("CARGO_MANIFEST_DIR"), "/src/runner/helpers/shared_state.cjs");
    let repo = Repo::new();
    for (action, is_unchanged) in [
        ("fs.readdirSync('.'); new URL('a:b'); crypto.randomUUID()", true),
        ("fs.promises.readFile = () => {}", false),
        ("http.request = () => {}", false),
        ("Buffer.prototype.toJSON = () => {}", false),
        ("events.defaultMaxListeners = 99", false),
        ("process.chdir('..')", false),
        ("process.umask(0o777)", false),
        ("fs.openSync('.')", false),
    ] {
        // `node -p` loads a built-in module when its name is first used, so the script names them all beforehand.
        let script = format!(
            "fs, http, events; const isUnchanged = require({}).watchSharedState(); {action}; isUnchanged()",
            json!(watcher)
        );
        let done = Done::from(repo.program("node").args(["-p", &script]).output().unwrap());
        assert_eq!(done.stdout.trim(), is_unchanged.to_string(), "{action}: {done:?}");
    }
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn a_global_set_up_takes_fresh_processes() {
    let test = ("a.test.js", "it('works', () => {});");
    let for_jest =
        [test, ("jest.config.json", r#"{"globalSetup": "./setup.js"}"#), ("setup.js", "module.exports = () => {};")];
    let for_vitest = [
        test,
        ("vitest.config.mjs", "export default {test: {globalSetup: './setup.mjs'}};"),
        ("setup.mjs", "export function setup() {}"),
    ];
    for repo in [project(JEST, &for_jest), project(VITEST, &for_vitest)] {
        let answer = rerun(&repo);
        assert_eq!((&answer["passes"], &answer["forked"]), (&json!(RUNS), &json!(0)), "{answer}");
        assert!(answer["notes"].to_string().contains("has a global set-up"), "{answer}");
    }
}
