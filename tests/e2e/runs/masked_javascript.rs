//! A quarantined JavaScript test that fails hides nothing else that fails `npm test`.

use super::npm_test::package;
use super::{Mood, all_ids, run};
use crate::runners::link_node_modules;
use crate::support::Repo;
use serde_json::{Value, json};

const FLAKE: &str = "it('pays', () => { if (process.env.MOOD) throw new Error('busy'); }); it('tips', () => {});";

/// As in a CI job that starts afresh, no earlier run shows which tests there should be.
fn run_without_history(repo: &Repo) -> Value {
    let store = tempfile::tempdir().unwrap();
    run(repo, Mood::Late, &["--store", store.path().to_str().unwrap()])
}

/// `imports` begins each test file.
fn with_quarantined_flake(script: &str, imports: &str) -> Repo {
    let repo = package(json!({"scripts": {"test": script}}));
    link_node_modules(&repo);
    repo.write("a.test.js", format!("{imports}\n{FLAKE}\n"));
    repo.write("b.test.js", format!("{imports}\nit('adds', () => {{}});\n"));
    repo.write("setup.mjs", "export function teardown() { throw new Error('open'); }");
    repo.write("teardown.cjs", "").commit();
    run(&repo, Mood::Passing, &[]);
    assert_eq!(run(&repo, Mood::Late, &[])["gate"], "red");
    assert_eq!(repo.run(&["quarantine", "add", "pays", "--reason", "busy"]).code, 0);
    repo.commit();
    repo
}

/// Each trouble is a file and what is added to it.
fn check(script: &str, imports: &str, troubles: &[(&str, &str)]) {
    let repo = with_quarantined_flake(script, imports);
    let excused = run_without_history(&repo);
    assert_eq!((&excused["gate"], all_ids(&excused).len()), (&json!("green"), 3), "{excused}");

    for (file, addition) in troubles.iter().chain([&("b.test.js", "syntax error")]) {
        let before = std::fs::read_to_string(repo.root.join(file)).unwrap_or_default();
        repo.write(file, before + addition);
        let answer = run_without_history(&repo);
        assert!(answer["gate"] != "green" && answer["gaps"] != json!([]), "{addition}: {answer}");
        repo.git(&["checkout", "."]);
        repo.git(&["clean", "-fdq"]);
    }
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    let threshold = "{collectCoverage: true, collectCoverageFrom: ['*.js'], coverageThreshold: {global: {lines: 100}}}";
    check(
        "jest --bail --runInBand",
        "",
        &[
            ("a.test.js", "afterAll(() => { throw new Error('open'); });"),
            ("jest.config.js", "module.exports = {globalTeardown: __filename}"),
            ("jest.config.js", &format!("function unused() {{\nreturn 1;\n}}\nmodule.exports = {threshold}")),
        ],
    );
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest() {
    check(
        "CI=true vitest --bail 1",
        "import { afterAll, describe, it } from 'vitest';",
        &[
            ("a.test.js", "afterAll(() => { throw new Error('open'); });"),
            ("a.test.js", "describe('x', () => { it('y', () => {}); afterAll(() => { throw new Error('open'); }); });"),
            ("b.test.js", "it('leaks', async () => { Promise.reject(1); await new Promise(setImmediate); });"),
            ("vitest.config.mjs", "export default {test: {globalSetup: './setup.mjs'}}"),
        ],
    );
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    check(
        "mocha --bail -r ./teardown.cjs *.test.js",
        "",
        &[
            ("a.test.js", "after(() => { throw new Error('open'); });"),
            ("teardown.cjs", "exports.mochaGlobalTeardown = () => { throw new Error('open'); };"),
        ],
    );
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha_goes_on_where_a_hook_asks_it_to_bail() {
    let repo = with_quarantined_flake("mocha *.test.js", "");
    repo.write("a.test.js", format!("before(function () {{ this.test.parent.bail(true); }});\n{FLAKE}\n"));
    let answer = run_without_history(&repo);
    assert_eq!((&answer["gate"], all_ids(&answer).len()), (&json!("green"), 3), "{answer}");
}

#[test]
#[ignore = "needs Node and Mocha"]
fn a_mocha_worker_that_bails_is_named() {
    let repo = with_quarantined_flake("mocha --parallel --jobs 2 *.test.js", "");
    assert_eq!(run_without_history(&repo)["gate"], "green");
    repo.write("b.test.js", format!("describe('till', function () {{ this.bail(true);\n{FLAKE}\n}});"));
    let answer = run_without_history(&repo);
    assert!(answer["gaps"].to_string().contains("till bails out"), "{answer}");
}

#[test]
#[ignore = "needs Node"]
fn node_test() {
    check(
        "node --test",
        "const { after, describe, it } = require('node:test');",
        &[
            ("a.test.js", "after(() => { throw new Error('open'); });"),
            ("a.test.js", "describe('x', () => { it('y', () => {}); after(() => { throw new Error('open'); }); });"),
            ("a.test.js", "it('leaks', () => { setImmediate(() => { throw new Error('late'); }); });"),
            ("a.test.js", "it('leaks', () => { Promise.reject(new Error('late')); });"),
            ("a.test.js", "process.on('exit', () => { throw new Error('never called'); });"),
        ],
    );
}

#[test]
#[ignore = "needs Node"]
fn a_forced_exit_of_node_test_is_no_error() {
    let repo = with_quarantined_flake("node --test --test-force-exit", "const { it } = require('node:test');");
    assert_eq!(run_without_history(&repo)["gate"], "green");
}

#[test]
#[ignore = "needs Node and Playwright Test"]
fn playwright() {
    let projects = "[{name: '', testMatch: 'a.test.js'}, {name: 'shop', testMatch: 'b.test.js', dependencies: ['']}]";
    check(
        "playwright test -x",
        "const { test: it } = require('@playwright/test');",
        &[
            ("playwright.config.js", "module.exports = {globalTeardown: './teardown.cjs'}"),
            ("playwright.config.js", &format!("module.exports = {{projects: {projects}}}")),
            ("a.test.js", "it.describe.configure({mode: 'serial'});"),
        ],
    );
}
