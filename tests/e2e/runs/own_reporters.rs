//! A project's own JavaScript reporters run beside flakelab's, since they can fail `npm test`.

use super::npm_test::package;
use super::{Mood, run};
use crate::runners::link_node_modules;
use crate::support::Repo;
use serde_json::json;

const FLAKE: &str = "it('pays', () => { if (process.env.MOOD == 'late') throw new Error('busy'); });";

/// Each of these fails a run that has a skipped test, if its option `forbid` says so.
const JEST_REPORTER: &str = "module.exports = class {
  constructor(config, options) { this.forbid = options.forbid ?? process.env.FORBID; }
  onTestResult(file, result) { this.skips ||= result.numPendingTests; }
  getLastError() { if (this.forbid && this.skips) return new Error('a test was skipped'); }
};";
const VITEST_REPORTER: &str = "export default class {
  constructor(options) { this.forbid = options.forbid ?? process.env.FORBID; }
  onTestRunEnd([file]) { if (this.forbid && [...file.children.allTests('skipped')].length) process.exitCode = 1; }
}";
const MOCHA_REPORTER: &str = "module.exports = class {
  constructor(runner, options) { runner.on('pending', () => { this.objects = options.reporterOptions.forbid; }); }
  done(failures, exit) { exit(this.objects ? 1 : failures); }
};";
const PLAYWRIGHT_REPORTER: &str = "export default class {
  constructor(options: any) { this.forbid = options.forbid ?? process.env.FORBID; }
  onTestEnd(test, result) { this.skips ||= result.status == 'skipped'; }
  onEnd() { if (this.forbid && this.skips) return {status: 'failed'}; }
}";

fn project(script: &str, imports: &str, files: &[(&str, &str)]) -> Repo {
    let repo = package(json!({"scripts": {"test": script}}));
    link_node_modules(&repo);
    for (file, content) in files {
        repo.write(file, content);
    }
    repo.write("a.test.js", format!("{imports}\n{FLAKE}\n")).commit();
    repo
}

/// The run is green until the reporter objects, and a quarantined failure does not hide that.
fn check(repo: &Repo) {
    let answer = run(repo, Mood::Passing, &[]);
    assert_eq!(answer["gate"], "green", "{answer}");
    assert_eq!(run(repo, Mood::Late, &[])["gate"], "red");
    assert_eq!(repo.run(&["quarantine", "add", "pays", "--reason", "busy"]).code, 0);
    let answer = run(repo.commit(), Mood::Late, &[]);
    assert_eq!(answer["gate"], "green", "{answer}");

    repo.write("a.test.js", repo.read("a.test.js") + "it.skip('tips', () => {});");
    for mood in [Mood::Passing, Mood::Late] {
        let answer = run(repo, mood, &[]);
        assert_eq!(answer["gate"], "unknown", "{answer}");
    }
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    let config = "module.exports = {reporters: ['default', ['<rootDir>/strict.js', {forbid: true}]]};";
    let reporter = ("strict.js", JEST_REPORTER);
    check(&project("jest -c unit.js", "", &[reporter, ("unit.js", config)]));
    check(&project("FORBID=1 jest --reporters default ./strict.js", "", &[reporter]));
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest() {
    let reporter = ("strict.mjs", VITEST_REPORTER);
    for reporters in ["['html', ['./strict.mjs', {forbid: true}]]", "new Strict({forbid: true})"] {
        let config = format!("import Strict from './strict.mjs'; export default {{test: {{reporters: {reporters}}}}};");
        check(&project("vitest --globals", "", &[reporter, ("vitest.config.mjs", &config)]));
    }
    check(&project("FORBID=1 vitest --globals --reporter=./strict.mjs", "", &[reporter]));
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    let config = r#"{"reporter": "./strict.js", "reporter-option": ["forbid=yes"]}"#;
    let reporter = ("strict.js", MOCHA_REPORTER);
    check(&project("mocha --expose-gc a.test.js", "", &[reporter, (".mocharc.json", config)]));
    check(&project("mocha -R ${STYLE:-./strict.js} -O forbid=yes a.test.js", "", &[reporter]));
}

#[test]
#[ignore = "needs Node and Playwright Test"]
fn playwright() {
    let imports = "const { test: it } = require('@playwright/test');";
    let config = "export default {reporter: [['html', {open: 'always'}], ['./strict.ts', {forbid: true}]]};";
    let configured =
        project("playwright test", imports, &[("strict.ts", PLAYWRIGHT_REPORTER), ("playwright.config.ts", config)]);
    check(&configured);
    assert!(!configured.root.join("playwright-report").exists());
    let script = "FORBID=1 playwright test --reporter=dot,./strict.mts";
    check(&project(script, imports, &[("strict.mts", PLAYWRIGHT_REPORTER)]));
}

#[test]
#[ignore = "needs Node and Mocha"]
fn a_reporter_that_cannot_be_loaded_is_named() {
    let answer = run(&project("mocha -R ./missing.js a.test.js", "", &[]), Mood::Passing, &[]);
    assert_eq!(answer["gate"], "unknown");
    assert!(answer["gaps"].to_string().contains("the reporter ./missing.js could not be kept"), "{answer}");
}

#[test]
#[ignore = "needs Node and Mocha"]
fn a_dropped_pipe_is_named() {
    let answer = run(&project("mocha a.test.js 2>&1 | grep passing", "", &[]), Mood::Passing, &[]);
    assert!(answer["notes"].to_string().contains("`| grep passing` after mocha did not run"), "{answer}");
}

#[test]
#[ignore = "needs Node, Jest and jest-junit"]
fn a_report_in_the_tree_is_no_input() {
    let repo = project("jest", "", &[("jest.config.json", r#"{"reporters": ["default", "jest-junit"]}"#)]);
    repo.write("junit.xml", "left by an earlier `npm test`");
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(answer["gate"], "green", "{answer}");
    assert!(!answer.to_string().contains("changed during the run"), "{answer}");
    assert!(repo.read("junit.xml").contains("pays"));

    // Only a test that has passed and failed on the same inputs counts as flaky.
    run(&repo, Mood::Late, &[]);
    assert!(repo.json(&["history", "pays"]).to_string().contains("strong_flake"));
}
