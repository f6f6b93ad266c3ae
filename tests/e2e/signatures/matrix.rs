//! Each real tool, on a sample whose one test fails as the variable `MOOD` says, with `VALUE` in its message.
//!
//! | Mood | What fails |
//! | --- | --- |
//! | `flake` | An assertion |
//! | `other` | Another assertion, in the same words |
//! | `twice` | The first assertion, and then something else in the same execution |
//! | `raise` | A throw |
//! | `throw` | The first assertion's statement, with an exception |

use crate::support::{Done, Repo};
use serde_json::Value;
use std::fs;

/// What stands for the checkout's path in a report from CI.
const ROOT_IN_CI: &str = "/builds/acme/shop";

struct Tool<'a> {
    /// The test's source file, and a line that does nothing in its language.
    source: (&'a str, &'a str),
    /// The arguments of the flakelab commands that run the test here.
    here: &'a [&'a str],
    /// Shell commands that each run the test and write the file `$REPORT`.
    in_ci: &'a [&'a str],
    /// The moods that must differ from `flake`, and from each other.
    other_moods: &'a [&'a str],
}

/// The one signature among the failures in an answer.
fn signature_in(answer: &Value) -> String {
    let of_run = &answer["tests"][0]["attempts"][0]["signature"];
    let signature = of_run.as_str().or(answer["failure"]["signature"].as_str());
    signature.unwrap_or_else(|| panic!("no failure in {answer}")).to_owned()
}

fn here(repo: &Repo, args: &str, mood: &str, value: &str) -> Done {
    let mut command = repo.command(&args.split(' ').collect::<Vec<_>>());
    command.args(["--format", "json"]).envs([("MOOD", mood), ("VALUE", value)]).output().unwrap().into()
}

/// Runs the team's own command, and gates its report as if it had been written in another folder.
fn in_ci(repo: &Repo, script: &str, mood: &str, value: &str) -> Done {
    let report = repo.root.with_file_name("report");
    let _ = fs::remove_file(&report);
    let mut shell = repo.program("sh");
    shell.args(["-c", script]).envs([("MOOD", mood), ("VALUE", value), ("CI", "true")]).env("REPORT", &report);
    let ran = Done::from(shell.output().unwrap());
    let text = fs::read_to_string(&report).unwrap_or_else(|_| panic!("`{script}` wrote no report: {ran:?}"));
    fs::write(&report, text.replace(repo.root.to_str().unwrap(), ROOT_IN_CI)).unwrap();
    let commit = repo.git(&["rev-parse", "HEAD"]);
    repo.run(&["gate", report.to_str().unwrap(), "--commit", commit.trim(), "--format", "json"])
}

/// Moves every line down, and breaks the assertions over two lines.
fn move_and_reformat(repo: &Repo, (path, idle_line): (&str, &str)) {
    let source = repo.read(path).replace(", 200)", ",\n        200)").replace("Equal(200)", "Equal(\n200)");
    let (first_line, rest) = source.split_once('\n').unwrap();
    repo.write(path, format!("{first_line}\n{idle_line}\n{idle_line}\n{idle_line}\n{rest}")).commit();
}

fn check(repo: &Repo, tool: &Tool) {
    repo.write(".gitignore", "node_modules\ntarget\nbuild\ncoverage\nCargo.lock\n__pycache__\n.*cache\n");
    repo.write(".flakelab/config.yml", "quarantine:\n  auto: false\n").commit();
    let ways = || tool.here.iter().map(|args| (*args, true)).chain(tool.in_ci.iter().map(|script| (*script, false)));
    let run = |(way, is_here), mood, value| (if is_here { here } else { in_ci })(repo, way, mood, value);
    let first_way = ways().next().unwrap();

    assert_eq!(run(first_way, "", "").code, 0);
    let flaked = run(first_way, "flake", "apple").json();
    let test = flaked["tests"][0]["id"].as_str().unwrap();
    assert_eq!(repo.run(&["quarantine", "add", test, "--reason", "it is busy"]).code, 0);
    let mut signatures = vec![("flake", signature_in(&flaked))];
    for mood in tool.other_moods {
        let failed = run(first_way, mood, "apple");
        assert_eq!(failed.code, 1, "{mood}");
        let signature = signature_in(&failed.json());
        assert!(signatures.iter().all(|(_, earlier)| *earlier != signature), "{mood} is taken for another failure");
        signatures.push((mood, signature));
    }

    move_and_reformat(repo, tool.source);
    let last_way = ways().next_back().unwrap();
    assert_eq!(run(last_way, "", "").code, 0);
    let covered = run(last_way, "flake", "damson");
    assert_eq!(covered.code, 0, "{covered:?}");
    for way in ways() {
        for (mood, signature) in &signatures {
            let answer = run(way, mood, "blackberry").json();
            assert_eq!(signature_in(&answer), *signature, "{mood}, by {way:?}: {answer:#}");
        }
    }
}

fn sample(name: &str) -> Repo {
    let repo = Repo::new();
    repo.add_sample(&format!("signatures/{name}"));
    repo
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let in_ci = ["auto", "long -l", "short --color=yes", "native"]
        .map(|style| format!("pytest --junitxml $REPORT --tb={style}"));
    let tool = Tool {
        source: ("test_pay.py", "# moved"),
        here: &["run", "rerun test_pay --runs 3", "rerun test_pay --runs 1 --fresh"],
        in_ci: &in_ci.each_ref().map(String::as_str),
        other_moods: &["other", "twice", "raise", "throw"],
    };
    check(&sample("pytest"), &tool);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_without_a_traceback_goes_by_the_words() {
    const TEST: &str = "import os\n\ndef test_pay():\n    status = len(os.environ['VALUE']) or 200\n    \
        assert status == 200\n    total = len(os.environ['MOOD']) or 1999\n    assert total == 1999\n";
    const BRIEF: [&str; 2] = ["pytest --junitxml $REPORT --tb=line", "pytest --junitxml $REPORT --tb=no"];
    for is_added_here in [true, false] {
        let repo = Repo::new();
        repo.write("pytest.ini", "[pytest]\n").write("test_pay.py", TEST);
        repo.write(".gitignore", "__pycache__\n.pytest_cache\n").commit();
        for value in ["", "apple"] {
            if is_added_here {
                here(&repo, "run", "", value)
            } else {
                in_ci(&repo, BRIEF[1], "", value)
            };
        }
        assert_eq!(repo.run(&["quarantine", "add", "test_pay", "--reason", "it is busy"]).code, 0);
        for (mood, value, code) in [("", "damson", 0), ("", "", 0), ("other", "", 1), ("", "", 0)] {
            assert_eq!(here(&repo, "run --no-auto-quarantine", mood, value).code, code, "{mood}");
            assert_eq!(in_ci(&repo, BRIEF[usize::from(is_added_here)], mood, value).code, code, "{mood}");
        }
    }
}

/// `head` imports what the sample's body uses, and `same` is how it compares two values.
fn check_javascript(script: &str, file: &str, head: &str, same: &str, in_ci: &[&str], other_moods: &[&str]) {
    let repo = sample("js");
    let body = repo.read("body.js").replace("same(got, want)", same);
    fs::remove_file(repo.root.join("body.js")).unwrap();
    repo.write(file, format!("{head}\n{body}"));
    repo.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
    let modules = std::env::var("FLAKELAB_TEST_NODE_MODULES").expect("source .ci/toolchains first");
    std::os::unix::fs::symlink(modules, repo.root.join("node_modules")).unwrap();
    check(&repo, &Tool { source: (file, "// moved"), here: &["run", "rerun pays --runs 1"], in_ci, other_moods });
}

#[test]
#[ignore = "needs Node, Jest and jest-junit"]
fn jest() {
    let in_ci = ["JEST_JUNIT_OUTPUT_FILE=$REPORT node_modules/.bin/jest --reporters jest-junit --coverage"];
    let moods = ["other", "twice", "raise", "throw"];
    check_javascript("jest", "pay.test.js", "", "expect(got).toBe(want)", &in_ci, &moods);
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest() {
    let head = "import { afterEach, expect, it } from 'vitest';";
    let in_ci = ["node_modules/.bin/vitest run --reporter junit --outputFile $REPORT"];
    let moods = ["other", "twice", "raise", "throw"];
    check_javascript("vitest run", "pay.test.mts", head, "expect(got as number).toBe(want)", &in_ci, &moods);
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha() {
    let head = "const assert = require('node:assert');";
    let in_ci = ["node_modules/.bin/mocha --reporter xunit --reporter-option output=$REPORT"];
    let moods = ["other", "raise", "throw"];
    check_javascript("mocha", "test/pay.js", head, "assert.strictEqual(got, want)", &in_ci, &moods);
}

#[test]
#[ignore = "needs Node"]
fn node_test() {
    let head = "const assert = require('node:assert'), { afterEach, it } = require('node:test');";
    let in_ci = ["node --test --test-reporter junit --test-reporter-destination $REPORT"];
    let moods = ["other", "raise", "throw"];
    check_javascript("node --test", "pay.test.js", head, "assert.strictEqual(got, want)", &in_ci, &moods);
}

fn check_go(name: &str) {
    let repo = sample(name);
    assert!(repo.program("go").args(["mod", "tidy"]).output().unwrap().status.success());
    let tool = Tool {
        source: ("pay_test.go", "// moved"),
        here: &["run", "rerun TestPay --runs 1"],
        in_ci: &["go test -json -count=1 >$REPORT", "gotestsum --junitfile $REPORT -- -count=1"],
        other_moods: &["other", "twice", "raise"],
    };
    check(&repo, &tool);
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn go() {
    check_go("go");
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn testify() {
    check_go("testify");
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn ginkgo() {
    check_go("ginkgo");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn rust() {
    let repo = sample("rust");
    repo.write(".config/nextest.toml", "[profile.default.junit]\npath = 'junit.xml'\n");
    let tool = Tool {
        source: ("src/lib.rs", "// moved"),
        here: &["run", "rerun pays --runs 1"],
        in_ci: &["RUST_BACKTRACE=1 cargo nextest run; cp target/nextest/default/junit.xml $REPORT"],
        other_moods: &["other", "raise"],
    };
    check(&repo, &tool);
}

#[test]
#[ignore = "needs Maven and a JDK"]
fn junit() {
    let tool = Tool {
        source: ("src/test/java/shop/PayTest.java", "// moved"),
        here: &["run"],
        in_ci: &["mvn -q test; cp target/surefire-reports/TEST-shop.PayTest.xml $REPORT"],
        other_moods: &["other", "twice", "raise"],
    };
    check(&sample("junit"), &tool);
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    let tool = Tool {
        source: ("PayTest.php", "// moved"),
        here: &[],
        in_ci: &["phpunit --log-junit $REPORT PayTest.php"],
        other_moods: &["other", "raise"],
    };
    check(&sample("phpunit"), &tool);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn googletest_and_ctest() {
    const BUILD: &str = "([ -d build ] || cmake -B build) && cmake --build build";
    for command in ["build/pay --gtest_output=xml:$REPORT", "ctest --test-dir build --output-junit $REPORT"] {
        let tool = Tool {
            source: ("pay_test.cc", "// moved"),
            here: &[],
            in_ci: &[&format!("{BUILD} && {command}")],
            other_moods: &["other", "twice", "raise"],
        };
        check(&sample("googletest"), &tool);
    }
}
