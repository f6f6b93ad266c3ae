//! Each runner, live. A sample's `cases.tsv` has a test, options, the right verdicts, and words of the answer.

use crate::support::Repo;
use std::path::PathBuf;

fn check(repo: &Repo, cases: &str) {
    let wrong = cases.lines().filter_map(|case| {
        let [test, options, verdicts, words] = std::array::from_fn(|at| case.split('\t').nth(at).unwrap_or_default());
        let answer = repo.json(&[&["rerun", test][..], &options.split(' ').collect::<Vec<_>>()].concat());
        let is_right =
            verdicts.split(',').any(|verdict| answer["verdict"] == verdict) && answer.to_string().contains(words);
        (!is_right).then(|| {
            format!(
                "{case}\n  {} {} {} {} {}\n",
                answer["error"], answer["command"], answer["summary"], answer["notes"], answer["failure"]
            )
        })
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

fn sample(names: &[&str]) -> Repo {
    let repo = Repo::new();
    names.iter().for_each(|name| _ = repo.add_sample(name));
    repo.write(".gitignore", "target\nnode_modules\nCargo.lock\n").commit();
    repo
}

fn check_sample(repo: &Repo) {
    check(repo, &repo.read("cases.tsv"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn cargo() {
    check_sample(&sample(&["cargo"]));
}

#[test]
#[ignore = "needs pytest, pytest-rerunfailures, pytest-xdist and NumPy"]
fn pytest() {
    check_sample(&sample(&["pytest"]));
}

#[test]
#[ignore = "needs Python with venv and pytest"]
fn pytest_in_a_monorepos_virtualenv() {
    let repo = Repo::new();
    repo.write("api/pyproject.toml", "").write("api/tests/test_a.py", "import os, sys\ndef test_home():\n    assert sys.prefix.endswith('api/.venv') and os.getcwd().endswith('api')\n");
    assert!(
        repo.program("python3")
            .args(["-m", "venv", "--without-pip", "--system-site-packages", "api/.venv"])
            .status()
            .unwrap()
            .success()
    );
    let packages = repo
        .program("python3")
        .args(["-c", "import pytest; print(pytest.__path__[0][:-7], end='')"])
        .output()
        .unwrap()
        .stdout;
    repo.write(
        ".flakelab/config.yml",
        format!("runner:\n  env: {{PYTHONPATH: '{}'}}\n", String::from_utf8(packages).unwrap()),
    );
    check(&repo, "test_home\t--runs 1\ttransient\t.venv/bin/python\ntest_home\t--runs 1 --isolation copy\ttransient");
}

#[test]
#[ignore = "needs Go"]
fn go() {
    check_sample(&sample(&["go"]));
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn maven() {
    check_sample(&sample(&["maven"]));
}

#[test]
#[ignore = "needs cargo-nextest"]
fn the_nextest_recipe() {
    let repo = sample(&["cargo", "nextest"]);
    std::fs::remove_file(repo.root.join("shop/tests/broken.rs")).unwrap();
    check_sample(repo.commit());
}

#[test]
#[ignore = "needs unittest-xml-reporting"]
fn the_unittest_recipe() {
    check_sample(&sample(&["unittest"]));
}

#[test]
fn the_documented_recipes_are_the_tested_ones() {
    for recipe in [
        include_str!("../samples/nextest/.flakelab/config.yml"),
        include_str!("../samples/unittest/.flakelab/config.yml"),
    ] {
        assert!(include_str!("../../docs/runners.md").contains(recipe), "{recipe}");
    }
}

const SHUFFLES: &str = "keeps the limit\t--runs 60 --with shuffled\tflaky\tpolluted\n";
const ONLY: &str = "is left out\t--runs 1\tinconclusive\n";
const RETRIES: &str = "is retried\t--runs 1\treal_failure\n";
const FAILS_ONCE: &str = "() => assert.ok(executions++ > 0, \"first try\")";

/// The same tests for each JavaScript runner, under its own imports, with a retry in its own words.
fn check_js(script: &str, imports: &str, retry: &str, more_cases: &[&str]) {
    let repo = sample(&["js"]);
    let modules = std::env::var_os("FLAKELAB_TEST_NODE_MODULES")
        .map(PathBuf::from)
        .expect("FLAKELAB_TEST_NODE_MODULES is set by .ci/run");
    std::os::unix::fs::symlink(modules, repo.root.join("node_modules")).unwrap();
    repo.write("package.json", format!(r#"{{"scripts": {{"test": "REGION=north {script}"}}}}"#));
    repo.write("retry.js", format!("let executions = 0;\n{}\n", retry.replace("BODY", FAILS_ONCE)));
    for name in ["traps", "deaths", "company", "only", "broken", "retry"] {
        repo.write(&format!("{name}.test.js"), format!("{imports}\n{}", repo.read(&format!("{name}.js"))));
    }
    // A shuffled suite would meet the tests that kill it.
    check(repo.commit(), &(repo.read("cases.tsv") + &more_cases.concat().replace(SHUFFLES, "")));
    if more_cases.contains(&SHUFFLES) {
        repo.git(&["rm", "-q", "deaths.test.js", "only.test.js", "broken.test.js", "traps.test.js", "retry.test.js"]);
        check(&repo, SHUFFLES);
    }
}

const ASSERT: &str = "const assert = require(\"node:assert\");";

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    check_js("jest", ASSERT, "jest.retryTimes(2); it(\"is retried\", BODY);", &[ONLY, RETRIES, SHUFFLES]);
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest() {
    let imports = "import assert from \"node:assert\"; import { beforeEach, describe, it } from \"vitest\";";
    check_js("vitest", imports, "it(\"is retried\", { retry: 2 }, BODY);", &[ONLY, RETRIES, SHUFFLES]);
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    check_js(
        "mocha '*.test.js'",
        ASSERT,
        "it(\"is retried\", BODY).retries(2);",
        &["never begins\t--runs 1\treal_failure\n", ONLY, RETRIES, SHUFFLES],
    );
}

#[test]
#[ignore = "needs Node"]
fn node_test() {
    let imports = format!("{ASSERT} const {{ beforeEach, describe, it }} = require(\"node:test\");");
    let subtests = "it(\"parent\", async (t) => { await t.test(\"good\", () => {}); await t.test(\"bad\", BODY); });";
    check_js(
        "node --test",
        &imports,
        subtests,
        &["parent::good\t--runs 1\ttransient\nparent::bad\t--runs 1\treal_failure\nparent\t--runs 1\treal_failure\n"],
    );
}

#[test]
#[ignore = "needs Node and Playwright Test"]
fn playwright() {
    let imports = format!(
        "{ASSERT} const {{ test: it }} = require(\"@playwright/test\"); const {{ describe, beforeEach }} = it;"
    );
    let retry = "describe.configure({ retries: 2 }); it(\"is retried\", ({}, info) => assert.ok(info.retry > 0));";
    check_js("playwright test", &imports, retry, &[RETRIES, SHUFFLES]);
}
