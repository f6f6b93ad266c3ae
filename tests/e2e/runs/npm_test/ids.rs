//! A JavaScript test has one ID in `run`, `rerun` and `gate`, and tests with like titles stay apart.

use super::package;
use crate::runners::link_node_modules;
use crate::runs::{Mood, all_ids, gate, run, tests};
use serde_json::{Value, json};

const HELPER: &str = "exports.behavesLikeCache = (it) => { it('forgets', () => {}); };";

const TESTS: &str = "const { behavesLikeCache } = require('./tests/shared.cjs');
function behavesLikeStore() { it('stores', () => {}); }
describe('store', () => {
  describe('on disk', () => { behavesLikeStore(); behavesLikeCache(it); });
  describe('in memory', () => { behavesLikeStore(); });
  for (const name of ['a b']) {
    it(`reads ${name}`, () => {});
    it(`reads ${name} twice`, () => { throw new Error('the neighbour'); });
    describe('with ' + name, () => { it('opens', () => {}); });
  }
  it('closes', () => { throw new Error('the first'); });
  it('closes', () => {});
});
it('GET /users', () => {});
it('GET /users/1', () => {});
";

const NAMES: [&str; 10] = [
    "GET /users",
    "GET /users/1",
    "store::closes",
    "store::closes #2",
    "store::in memory::stores",
    "store::on disk::forgets",
    "store::on disk::stores",
    "store::reads a b",
    "store::reads a b twice",
    "store::with a b::opens",
];

fn failed_ids(answer: &Value) -> Vec<&str> {
    let mut failed: Vec<&str> =
        tests(answer).filter(|test| test["blocks"] == true).filter_map(|test| test["id"].as_str()).collect();
    failed.sort();
    failed
}

/// Each of `reporters` is what the script needs to write `out/report`.
fn check(script: &str, imports: &str, reporters: &[&str]) {
    let repo = package(json!({"scripts": {"test": script}}));
    link_node_modules(&repo);
    repo.write("tests/shared.cjs", HELPER).write("a.test.js", format!("{imports}{TESTS}")).commit();

    let ran = run(&repo, Mood::Passing, &[]);
    assert_eq!(all_ids(&ran), NAMES.map(|name| format!("a.test.js::{name}")), "{ran}");
    assert_eq!(failed_ids(&ran), ["a.test.js::store::closes", "a.test.js::store::reads a b twice"]);
    for reporter in reporters {
        let command = format!("mkdir -p out; PATH=node_modules/.bin:$PATH {script} {reporter}");
        repo.program("sh").args(["-c", &command]).output().unwrap();
        let gated = gate(&repo, &["out/report"]);
        assert_eq!((all_ids(&gated), failed_ids(&gated)), (all_ids(&ran), failed_ids(&ran)), "{reporter}");
    }
    for (typed, verdict) in [
        ("a.test.js:7", "transient"),
        ("a.test.js:11", "real_failure"),
        ("a.test.js:12", "transient"),
        ("a.test.js::store::on disk::forgets", "transient"),
    ] {
        assert_eq!(repo.json(&["rerun", typed, "--runs", "1"])["verdict"], verdict, "{typed}");
    }
    repo.run(&["rerun", "a.test.js:2"]).assert_refused(&["on disk::stores", "in memory::stores"]);
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    check("jest", "", &["--json --outputFile out/report"]);
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest() {
    check("vitest run --globals", "", &["--reporter junit --outputFile out/report"]);
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    check("mocha a.test.js", "", &["-R xunit > out/report", "-R json > out/report"]);
}

#[test]
#[ignore = "needs Node"]
fn node_test() {
    check("node --test", "const { describe, it } = require('node:test');", &["--test-reporter junit > out/report"]);
}
