//! Each runner, live, on a sample project whose right answers are known.
//!
//! A sample's `cases.tsv` has four columns: a test, the options of `rerun`, the verdicts that are right, and words
//! that the answer must hold.

mod javascript_versions;
mod javascript_warm;
mod names;
mod rust;
mod versions;

use crate::support::{Done, Repo};

/// One line of a `cases.tsv`.
struct Expectation<'a> {
    test: &'a str,
    options: &'a str,
    verdicts: &'a str,
    words: &'a str,
}

impl<'a> Expectation<'a> {
    fn parse(line: &'a str) -> Self {
        let mut columns = line.split('\t');
        let mut next = || columns.next().unwrap_or_default();
        Self { test: next(), options: next(), verdicts: next(), words: next() }
    }

    /// Reruns the test, and describes the answer if it is wrong.
    fn mismatch(&self, repo: &Repo) -> Option<String> {
        let mut args = vec!["rerun", self.test];
        args.extend(self.options.split(' '));
        let answer = repo.json(&args);
        let has_right_verdict = self.verdicts.split(',').any(|verdict| answer["verdict"] == verdict);
        if has_right_verdict && answer.to_string().contains(self.words) {
            return None;
        }
        let telling = ["error", "command", "summary", "notes", "failure"].map(|field| answer[field].to_string());
        Some(format!("{args:?} should be {} with {:?}\n  {}\n", self.verdicts, self.words, telling.join(" ")))
    }
}

#[track_caller]
pub fn check(repo: &Repo, cases: &str) {
    let mismatches: String = cases.lines().filter_map(|line| Expectation::parse(line).mismatch(repo)).collect();
    assert!(mismatches.is_empty(), "\n{mismatches}");
}

pub fn sample(names: &[&str]) -> Repo {
    let repo = Repo::new();
    for name in names {
        repo.add_sample(name);
    }
    repo.write(".gitignore", "target\nnode_modules\nCargo.lock\n").commit();
    repo
}

#[track_caller]
pub fn check_sample(repo: &Repo) {
    check(repo, &repo.read("cases.tsv"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn cargo() {
    check_sample(&sample(&["cargo"]));
}

#[test]
fn cargo_knows_which_targets_have_no_harness() {
    let repo = sample(&[]);
    let package = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";
    let tests_run = |manifest: &str| {
        let answer = repo.write("Cargo.toml", format!("{package}{manifest}")).commit().json(&["run"]);
        let tests = answer["tests"].as_array().unwrap_or_else(|| panic!("{answer}"));
        tests.iter().map(|test| test["id"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    repo.write("src/lib.rs", "#[test]\nfn adds() {}\npub fn main() {}\n").write("benches/shop.rs", "fn main() {}\n");
    assert_eq!(tests_run("[[bench]]\nname = 'shop'\nharness = false\n"), ["src/lib.rs::adds"]);
    assert!(tests_run("[lib]\nharness = false\n").contains(&"src/lib.rs::main".to_owned()));
}

#[test]
#[ignore = "needs pytest, pytest-rerunfailures, pytest-xdist and NumPy"]
fn pytest() {
    check_sample(&sample(&["pytest"]));
}

#[test]
#[ignore = "needs Python with venv and pytest"]
fn pytest_in_a_monorepos_virtualenv() {
    const TEST: &str = "import os, sys

def test_home():
    assert sys.prefix.endswith('api/.venv') and os.getcwd().endswith('api')
";
    let repo = Repo::new();
    let python = |args: &[&str]| {
        let done = Done::from(repo.program("python3").args(args).output().unwrap());
        assert_eq!(done.code, 0, "{done:?}");
        done.stdout
    };
    repo.write("api/pyproject.toml", "").write("api/tests/test_a.py", TEST);
    python(&["-m", "venv", "--without-pip", "--system-site-packages", "api/.venv"]);
    let packages = python(&["-c", "import os, pytest; print(os.path.dirname(pytest.__path__[0]), end='')"]);
    repo.write(".flakelab/config.yml", format!("runner:\n  env: {{PYTHONPATH: '{packages}'}}\n"));
    check(&repo, "test_home\t--runs 1\ttransient\t.venv/bin/python");
    check(&repo, "test_home\t--runs 1 --isolation copy\ttransient");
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
#[ignore = "needs Maven and a JDK"]
fn maven_finds_the_package_of_a_latin1_file() {
    const TEST: &[u8] =
        b"// caf\xe9\npackage shop;\nclass TillTest {\n  @org.junit.jupiter.api.Test void opens() {}\n}\n";
    let repo = sample(&["maven"]);
    repo.write("pom.xml", repo.read("pom.xml").replace("UTF-8", "ISO-8859-1"));
    repo.write("shop/src/test/java/shop/TillTest.java", TEST);
    check(repo.commit(), "TillTest::opens\t--runs 1\ttransient\tshop.TillTest#opens");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_through_a_configured_command() {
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
fn the_documented_recipe_is_the_tested_one() {
    let recipe = include_str!("../samples/unittest/.flakelab/config.yml");
    assert!(include_str!("../../docs/runners.md").contains(recipe), "{recipe}");
}

#[test]
fn an_unknown_runner_is_refused_with_its_place_and_the_known_ones() {
    let repo = Repo::new();
    repo.write(".flakelab/config.yml", "runner:\n  folders:\n    web: {use: jets}\n").commit();
    repo.run(&["scan"]).assert_refused(&[".flakelab/config.yml", "runner.folders.web.use", "`jets`", "jest, vitest"]);
}

/// How one JavaScript framework spells the tests of the `js` sample.
struct Framework {
    script: &'static str,
    /// The lines that each test file begins with.
    imports: &'static str,
    /// A file of tests that only this framework can have. `FAILS_ONCE` in it stands for a body that does.
    own_tests: &'static str,
    /// The cases that hold for this framework beyond those of the sample.
    own_cases: &'static [&'static str],
    can_shuffle: bool,
}

const LEFT_OUT_BY_ONLY: &str = "is left out\t--runs 1\tinconclusive";
const RETRIED: &str = "is retried\t--runs 1\treal_failure";
const REQUIRE_ASSERT: &str = r#"const assert = require("node:assert");"#;

/// Gives a repository the JavaScript frameworks that `.ci/toolchains` has installed.
pub fn link_node_modules(repo: &Repo) {
    let modules = std::env::var_os("FLAKELAB_TEST_NODE_MODULES").expect("FLAKELAB_TEST_NODE_MODULES is set by .ci/run");
    std::os::unix::fs::symlink(modules, repo.root.join("node_modules")).unwrap();
}

impl Framework {
    fn check(&self) {
        let repo = sample(&["js"]);
        link_node_modules(&repo);
        repo.write("package.json", format!(r#"{{"scripts": {{"test": "REGION=north {}"}}}}"#, self.script));
        let own_tests = self.own_tests.replace("FAILS_ONCE", r#"() => assert.ok(executions++ > 0, "first try")"#);
        repo.write("own.js", format!("let executions = 0;\n{own_tests}\n"));
        for name in ["traps", "deaths", "company", "only", "broken", "own"] {
            let tests = repo.read(&format!("{name}.js"));
            repo.write(&format!("{name}.test.js"), format!("{}\n{tests}", self.imports));
        }
        check(repo.commit(), &(repo.read("cases.tsv") + &self.own_cases.join("\n")));

        if self.can_shuffle {
            // A shuffled suite would meet the tests that kill it.
            repo.git(&["rm", "-q", "deaths.test.js", "only.test.js", "broken.test.js", "traps.test.js", "own.test.js"]);
            check(&repo, "keeps the limit\t--runs 60 --with shuffled\tflaky\tpolluted");
        }
    }
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest() {
    let jest = Framework {
        script: "jest",
        imports: REQUIRE_ASSERT,
        own_tests: r#"jest.retryTimes(2); it("is retried", FAILS_ONCE);"#,
        own_cases: &[LEFT_OUT_BY_ONLY, RETRIED],
        can_shuffle: true,
    };
    jest.check();
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest() {
    let vitest = Framework {
        script: "vitest",
        imports: r#"import assert from "node:assert"; import { beforeEach, describe, it } from "vitest";"#,
        own_tests: r#"it("is retried", { retry: 2 }, FAILS_ONCE);"#,
        own_cases: &[LEFT_OUT_BY_ONLY, RETRIED],
        can_shuffle: true,
    };
    vitest.check();
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    let mocha = Framework {
        script: "mocha '*.test.js'",
        imports: REQUIRE_ASSERT,
        own_tests: r#"it("is retried", FAILS_ONCE).retries(2);"#,
        own_cases: &[LEFT_OUT_BY_ONLY, RETRIED, "never begins\t--runs 1\treal_failure"],
        can_shuffle: true,
    };
    mocha.check();
}

#[test]
#[ignore = "needs Node"]
fn node_test() {
    let node = Framework {
        script: "node --test",
        imports: r#"const assert = require("node:assert"); const { beforeEach, describe, it } = require("node:test");"#,
        own_tests: r#"it("parent", async (t) => { await t.test("good", () => {}); await t.test("bad", FAILS_ONCE); });"#,
        own_cases: &[
            "parent::good\t--runs 1\ttransient",
            "parent::bad\t--runs 1\treal_failure",
            "parent\t--runs 1\treal_failure",
        ],
        can_shuffle: false,
    };
    node.check();
}

#[test]
#[ignore = "needs Node and Playwright Test"]
fn playwright() {
    let playwright = Framework {
        script: "playwright test",
        imports: r#"const assert = require("node:assert");
            const { test: it } = require("@playwright/test");
            const { describe, beforeEach } = it;"#,
        own_tests: r#"describe.configure({ retries: 2 }); it("is retried", ({}, info) => assert.ok(info.retry > 0));"#,
        own_cases: &[RETRIED],
        can_shuffle: true,
    };
    playwright.check();
}
