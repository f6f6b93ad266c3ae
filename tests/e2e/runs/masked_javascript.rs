//! A quarantined JavaScript test that fails hides nothing else that fails `npm test`.

use super::npm_test::package;
use super::{Mood, all_ids, run};
use crate::runners::link_node_modules;
use serde_json::json;

const FLAKE: &str = "it('pays', () => { if (process.env.MOOD) throw new Error('busy'); }); it('tips', () => {});";

/// Each trouble is a file and what is added to it. `imports` begins each test file.
fn check(script: &str, imports: &str, troubles: &[(&str, &str)]) {
    let repo = package(json!({"scripts": {"test": script}}));
    link_node_modules(&repo);
    repo.write("a.test.js", format!("{imports}\n{FLAKE}\n"));
    repo.write("b.test.js", format!("{imports}\nit('adds', () => {{}});\n"));
    repo.write("teardown.cjs", "").commit();
    run(&repo, Mood::Passing, &[]);
    assert_eq!(run(&repo, Mood::Late, &[])["gate"], "red");
    assert_eq!(repo.run(&["quarantine", "add", "pays", "--reason", "busy"]).code, 0);
    repo.commit();
    let excused = run(&repo, Mood::Late, &[]);
    assert_eq!((&excused["gate"], all_ids(&excused).len()), (&json!("green"), 3), "{excused}");

    for (file, addition) in troubles.iter().chain([&("b.test.js", "syntax error")]) {
        let before = std::fs::read_to_string(repo.root.join(file)).unwrap_or_default();
        repo.write(file, before + addition);
        let answer = run(&repo, Mood::Late, &[]);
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
#[ignore = "needs Node"]
fn node_test() {
    check(
        "node --test",
        "const { after, describe, it } = require('node:test');",
        &[
            ("a.test.js", "after(() => { throw new Error('open'); });"),
            ("a.test.js", "describe('x', () => { it('y', () => {}); after(() => { throw new Error('open'); }); });"),
            ("a.test.js", "it('leaks', () => { setImmediate(() => { throw new Error('late'); }); });"),
        ],
    );
}

#[test]
#[ignore = "needs Node and Playwright Test"]
fn playwright() {
    check(
        "playwright test -x",
        "const { test: it } = require('@playwright/test');",
        &[("playwright.config.js", "module.exports = {globalTeardown: './teardown.cjs'}")],
    );
}
