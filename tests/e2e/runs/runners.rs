//! Whole runs, shards, retries and selection with each runner other than Cargo.

use super::{Mood, all_ids, assert_shards_agree, ids_in_class, run};
use crate::support::Repo;

/// Checks a suite with these tests. Those with "moody" in their names are in `moody_file`, and fail if `MOOD` is set.
fn check_runner(repo: &Repo, moody_file: &str, expected_ids: &[&str]) {
    repo.write(".gitignore", "target\nnode_modules\nout\ntest-results\n").commit();
    let good = run(repo, Mood::Passing, &[]);
    assert_eq!(good["gate"], "green", "{good}");
    assert_eq!(all_ids(&good), expected_ids, "{good}");
    repo.run(&["baseline", "run"]);

    let bad = assert_shards_agree(repo, Mood::Late);
    let regressions = ids_in_class(&bad, "regression");
    assert!(!regressions.is_empty(), "{bad}");
    assert!(regressions.iter().all(|id| id.to_lowercase().contains("moody")), "{bad}");
    assert_eq!(bad["complete"], true, "{bad}");

    check_that_a_campaign_fails_alike(repo, regressions[0]);
    check_selection_and_retries(repo, moody_file, expected_ids);
}

/// A campaign's failure has the signature of a run's, so a quarantine entry made from one covers the other.
fn check_that_a_campaign_fails_alike(repo: &Repo, test: &str) {
    repo.command(&["rerun", test, "--runs", "1"]).env("MOOD", Mood::Late.value()).output().unwrap();
    let history = repo.json(&["history", test]);
    assert_eq!(history["tests"][0]["signatures"].as_array().unwrap().len(), 1);
}

fn check_selection_and_retries(repo: &Repo, moody_file: &str, ids: &[&str]) {
    repo.write(moody_file, repo.read(moody_file) + "\n");
    let answer = run(repo, Mood::Late, &["--select", "changed", "--retries", "1"]);
    let ids_in_file: Vec<&str> = ids.iter().copied().filter(|id| id.starts_with(moody_file)).collect();
    assert_eq!(all_ids(&answer), ids_in_file);
    assert_eq!(answer["tests"][0]["attempts"][1]["outcome"], "fail", "{answer}");
    assert_eq!(answer["tests"][0]["selected_because"], "its file changed", "{answer}");
}

const PYTHON_TESTS: &str = "import os, pytest
def test_moody():
    assert not os.environ['MOOD']
def test_moody_dies():
    if os.environ['MOOD']: os._exit(0)
@pytest.mark.parametrize('n', [1, 2])
def test_passes(n): pass
";

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn pytest_runs() {
    let expected_ids = [
        "api/test_a.py::test_moody",
        "api/test_a.py::test_moody_dies",
        "api/test_a.py::test_passes[1]",
        "api/test_a.py::test_passes[2]",
        "api/test_b.py::(module)",
    ];
    for options in ["", "-n 2"] {
        let repo = Repo::new();
        repo.write("api/pytest.ini", format!("[pytest]\naddopts = -x {options}\n"));
        repo.write("api/test_a.py", PYTHON_TESTS);
        repo.write("api/test_b.py", "import pytest\npytest.importorskip('nothing')\n");
        check_runner(&repo, "api/test_a.py", &expected_ids);
    }
}

const GO_HEADER: &str = r#"package p
import ("os"; "testing")
var mood = os.Getenv("MOOD")
"#;

const GO_MOODY_TESTS: &str = r#"func TestMoody(t *testing.T) { t.Run("a b", func(t *testing.T) { if mood != "" { t.Fatal(mood) } }) }
func TestMoodyPanics(t *testing.T) { if mood != "" { panic(mood) } }
"#;

const GO_PASSING_TEST: &str = "func TestPasses(t *testing.T) {}\n";

#[test]
#[ignore = "needs Go"]
fn go_runs() {
    let repo = Repo::new();
    repo.write("go.mod", "module example.com/m\ngo 1.21\n");
    repo.write("a_test.go", [GO_HEADER, GO_MOODY_TESTS, GO_PASSING_TEST].concat());
    repo.write("b/b_test.go", [GO_HEADER, GO_PASSING_TEST].concat());
    // A build tag keeps this file out of the run.
    repo.write("e2e/e_test.go", ["//go:build e2e\n\n", GO_HEADER, GO_PASSING_TEST].concat());
    let expected_ids = [
        "a_test.go::TestMoody",
        "a_test.go::TestMoody/a_b",
        "a_test.go::TestMoodyPanics",
        "a_test.go::TestPasses",
        "b/b_test.go::TestPasses",
    ];
    check_runner(&repo, "a_test.go", &expected_ids);
}

struct Framework {
    /// The `test` script in `package.json`.
    script: &'static str,
    /// The line that gives a test file `describe` and `it`.
    imports: &'static str,
}

const FRAMEWORKS: &[Framework] = &[
    Framework { script: "jest", imports: "" },
    Framework { script: "vitest", imports: "import { describe, it } from 'vitest';" },
    Framework { script: "mocha '*.test.js'", imports: "" },
    Framework { script: "node --test", imports: "const { describe, it } = require('node:test');" },
    Framework {
        script: "playwright test",
        imports: "const { test: it } = require('@playwright/test'); const { describe } = it;",
    },
];

const JAVASCRIPT_MOODY_TEST: &str = "describe('cart', () => { describe('tax', () => { \
    it('is moody', () => { if (process.env.MOOD) throw new Error('late'); }); }); });";

#[test]
#[ignore = "needs Node, Jest, Vitest, Mocha and Playwright Test"]
fn javascript_runs() {
    let node_modules = std::env::var_os("FLAKELAB_TEST_NODE_MODULES").unwrap();
    for Framework { script, imports } in FRAMEWORKS {
        let repo = Repo::new();
        std::os::unix::fs::symlink(&node_modules, repo.root.join("node_modules")).unwrap();
        repo.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
        repo.write("a.test.js", format!("{imports}\n{JAVASCRIPT_MOODY_TEST}"));
        repo.write("b.test.js", format!("{imports}\nit('passes', () => {{}});"));
        check_runner(&repo, "a.test.js", &["a.test.js::cart::tax::is moody", "b.test.js::passes"]);
    }
}

fn java_test_class(name: &str, method: &str) -> String {
    format!("package shop;\nimport org.junit.jupiter.api.*;\nclass {name} {{\n  @Test void {method}\n}}\n")
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn maven_runs() {
    let repo = Repo::new();
    repo.add_sample("maven");
    std::fs::remove_dir_all(repo.root.join("shop/src/test")).unwrap();

    let moody_file = "shop/src/test/java/shop/ATest.java";
    let passing_file = "shop/src/test/java/shop/BTest.java";
    let moody_method = r#"moody() { Assertions.assertEquals("", System.getenv("MOOD")); }"#;
    repo.write(moody_file, java_test_class("ATest", moody_method));
    repo.write(passing_file, java_test_class("BTest", "passes() {}"));

    let moody_id = format!("{moody_file}::ATest::moody");
    let passing_id = format!("{passing_file}::BTest::passes");
    check_runner(&repo, moody_file, &[&moody_id, &passing_id]);
}
