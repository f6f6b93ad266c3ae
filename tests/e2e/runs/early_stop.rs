//! A run that stopped early is never green, and neither is one in which a quarantined failure hides another.

use super::{Mood, gate, own_run, run};
use crate::support::Repo;
use serde_json::Value;

/// Writes a JUnit report of the class `suite`. A name that ends in `!` failed.
fn report(repo: &Repo, suite: &str, names: &str) {
    let case = |name: &str| match name.strip_suffix('!') {
        Some(name) => format!(r#"<testcase classname="{suite}" name="{name}"><failure message="busy"/></testcase>"#),
        None => format!(r#"<testcase classname="{suite}" name="{name}"/>"#),
    };
    let cases: String = names.split(' ').map(case).collect();
    repo.write("out/report.xml", format!("<testsuite>{cases}</testsuite>"));
}

fn gate_of(repo: &Repo, suite: &str, names: &str, options: &[&str]) -> Value {
    report(repo, suite, names);
    gate(repo, &[&["out", "--commit", "c1"], options].concat())
}

fn quarantine(repo: &Repo, test: &str) {
    let done = repo.run(&["quarantine", "add", test, "--reason", "it is sometimes busy"]);
    assert_eq!(done.code, 0, "{done:?}");
}

#[track_caller]
fn assert_unknown(answer: &Value, words: &str) {
    assert_eq!(answer["gate"], "unknown", "{answer}");
    assert!(answer["gaps"].to_string().contains(words), "want `{words}` in {}", answer["gaps"]);
}

/// `source` gives the text of `file` with some tests.
fn check_fail_fast(file: &str, suite: &str, source: fn(&[&str]) -> String) -> Repo {
    let repo = Repo::new();
    repo.write(".gitignore", "out\n").write(file, source(&["test_a", "test_b", "test_c", "test_old"])).commit();
    assert_eq!(gate_of(&repo, suite, "test_a test_b test_c test_old", &[])["gate"], "green");
    let red = gate_of(&repo, suite, "test_a test_b!", &[]);
    assert_eq!((&red["gate"], &red["complete"]), (&"red".into(), &false.into()), "it must not become the baseline");
    quarantine(&repo, "test_b");

    repo.write(file, source(&["test_a", "test_b", "test_c"]));
    assert_unknown(&gate_of(&repo, suite, "test_a test_b!", &[]), "1 test did not run");
    assert_eq!(gate_of(&repo, suite, "test_a test_c test_b!", &[])["gate"], "green");
    repo
}

#[test]
fn fail_fast_on_a_quarantined_failure_is_unknown_and_a_deleted_test_is_not() {
    let python = |tests: &[&str]| tests.iter().map(|test| format!("def {test}(): pass\n")).collect();
    let repo = check_fail_fast("test_pay.py", "test_pay", python);
    let without_baseline = gate_of(&repo, "test_pay", "test_a test_b!", &["--store", "../another"]);
    assert_unknown(&without_baseline, "test_pay.py::test_c");
}

#[test]
fn the_same_holds_in_a_language_that_flakelab_cannot_read() {
    check_fail_fast("pay.cc", "Pay", |tests| tests.iter().map(|test| format!("TEST(Pay, {test}) {{}}\n")).collect());
}

#[test]
fn an_interrupted_or_broken_pytest_is_unknown() {
    let repo = Repo::new();
    let internal = r#"<testcase classname="pytest" name="internal"><error message="internal error"/></testcase>"#;
    for (stand_in, words) in [(r#"<testcase time="0.1"/>"#, "interrupted"), (internal, "pytest itself failed")] {
        let cases = format!(r#"<testcase classname="test_pay" name="test_a"/>{stand_in}"#);
        repo.write("report.xml", format!(r#"<testsuite name="pytest">{cases}</testsuite>"#));
        assert_unknown(&gate(&repo, &["report.xml"]), words);
    }
}

/// Quarantines the test that fails when `MOOD` is set, and checks that this makes the run green.
fn quarantine_moody(repo: &Repo, test: &str) {
    repo.write(".gitignore", "__pycache__\n.coverage\n").commit();
    assert_eq!(run(repo, Mood::Passing, &[])["gate"], "green");
    assert_eq!(run(repo, Mood::Late, &[])["gate"], "red");
    quarantine(repo, test);
    let answer = run(repo, Mood::Late, &[]);
    assert_eq!(answer["gate"], "green", "{answer}");
}

/// Runs with the quarantined failure on new inputs, on which the test has also passed.
fn flake(repo: &Repo, options: &[&str]) -> Value {
    run(repo, Mood::Passing, &[]);
    run(repo, Mood::Late, options)
}

#[test]
#[ignore = "needs pytest"]
fn a_quarantined_failure_hides_nothing_in_pytest() {
    let repo = Repo::new();
    repo.write("pytest.ini", "[pytest]\naddopts = -x\nfilterwarnings = error\n");
    repo.write("test_a.py", "import os\ndef test_moody():\n    assert not os.environ['MOOD']\ndef test_z(): pass\n");
    quarantine_moody(&repo, "test_moody");

    let leak = "class Leak:\n    def __del__(self): raise OSError('open')\n\
                def pytest_sessionfinish():\n    leak = Leak()\n    leak.cycle = leak\n";
    for conftest in [
        "def pytest_sessionfinish(session): session.exitstatus = 1",
        "def pytest_sessionfinish(): raise OSError('left open')",
        "def pytest_unconfigure(): raise OSError('left open')",
        // This is how pytest-cov enforces its threshold.
        "import pytest\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtestloop(session):\n    \
         result = yield\n    session.testsfailed += 1\n    return result",
        "import pytest\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtestloop():\n    yield\n    raise OSError('internal')",
        "import atexit, os\natexit.register(os.abort)",
        "import atexit, os\natexit.register(os._exit, 1)",
        leak,
    ] {
        repo.write("conftest.py", conftest);
        assert_eq!(flake(&repo, &[])["gate"], "unknown", "{conftest}");
    }
}

const GO_TESTS: &str = r#"package shop
import ("os"; "testing")
var leaked = false
func TestMoody(t *testing.T) { if os.Getenv("MOOD") != "" { t.Fatal("busy") } }
func TestOther(t *testing.T) { leaked = true }
"#;

fn go_main(body: &str) -> String {
    format!(
        "package shop\nimport (\"os\"; \"testing\")\nfunc TestMain(m *testing.M) {{ code := m.Run(); {body}; os.Exit(code) }}\n"
    )
}

#[test]
#[ignore = "needs Go"]
fn a_quarantined_failure_hides_nothing_in_go() {
    let repo = Repo::new();
    repo.write("go.mod", "module shop\ngo 1.22\n").write("a_test.go", GO_TESTS).write("main_test.go", go_main(""));
    repo.write(".flakelab/config.yml", "runner: {args: [-failfast]}");
    quarantine_moody(&repo, "TestMoody");

    for (teardown, words) in [
        (r#"if leaked { panic("left open") }"#, "panic: left open"),
        ("if leaked { os.Exit(1) }", "without its failed tests"),
        // Like goleak, this looks only if the tests have passed.
        ("if code == 0 && leaked { code = 1 }", "without its failed tests"),
    ] {
        repo.write("main_test.go", go_main(teardown));
        assert_unknown(&flake(&repo, &[]), words);
    }
}

const GO_TABLE: &str = r#"package shop
import ("os"; "testing")
func TestRows(t *testing.T) {
    t.Run("moody", func(t *testing.T) { if os.Getenv("MOOD") != "" { panic("busy") } })
    t.Run("next", func(t *testing.T) { if os.Getenv("MOOD") == "wrong" { t.Fatal("wrong") } })
}
"#;

#[test]
#[ignore = "needs Go"]
fn a_quarantined_panic_hides_no_later_subtest() {
    let repo = Repo::new();
    repo.write("go.mod", "module shop\ngo 1.22\n").write("a_test.go", GO_TABLE).commit();
    run(&repo, Mood::Passing, &[]);
    run(&repo, Mood::Late, &[]);
    quarantine(&repo, "TestRows");

    let sound = run(&repo, Mood::Late, &["--store", "../sound"]);
    assert_eq!(sound["gate"], "green", "{sound}");
    assert_unknown(&run(&repo, Mood::Wrong, &["--store", "../broken"]), "TestRows/next failed");
}

#[test]
#[ignore = "needs Go"]
fn go_with_failfast_is_seen_to_leave_packages_out() {
    let repo = Repo::new();
    let passing = "package b\nimport \"testing\"\nfunc TestB(t *testing.T) {}\n";
    let failing = "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fatal(1) }\n";
    repo.write("go.mod", "module shop\ngo 1.22\n").write("a/a_test.go", failing).write("b/b_test.go", passing);
    repo.write("c/testdata/b_test.go", passing).write("d/go.mod", "module d\n").write("d/b_test.go", passing);
    let gaps_with = |flag: &str| {
        let done = repo.program("go").args(["test", "-json", "-p=1", flag, "./..."]).output().unwrap();
        repo.write("out/go.json", done.stdout);
        gate(&repo, &["out", "--store", &format!("../store{flag}")])["gaps"].to_string()
    };
    let gaps = gaps_with("-failfast");
    assert!(gaps.contains("1 test did not run, such as b/b_test.go::TestB"), "{gaps}");
    assert_eq!(gaps_with("-count=1"), "[]");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_with_x_is_seen_to_leave_parameters_out() {
    let repo = Repo::new();
    repo.write("test_a.py", "import pytest\n@pytest.mark.parametrize('n', [0, 1])\ndef test_rows(n): assert n\n");
    let answer = own_run(&repo, Mood::Passing, "pytest -x --junitxml=out/report");
    assert!(answer["gaps"].to_string().contains("stopping after 1 failures"), "{answer}");
}

#[test]
#[ignore = "needs Go"]
fn go_builds_packages_without_tests_in_shards_and_modules_outside_the_workspace() {
    let repo = Repo::new();
    repo.write("go.work", "go 1.22\nuse ./shop\n");
    for module in ["shop", "tools"] {
        repo.write(&format!("{module}/go.mod"), format!("module {module}\ngo 1.22\n"));
        repo.write(&format!("{module}/a_test.go"), GO_TESTS);
    }
    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!((&answer["gate"], &answer["totals"]["passed"]), (&"green".into(), &4.into()), "{answer}");

    repo.write("shop/cmd/main.go", "package main\nfunc main() { missing() }\n");
    assert_unknown(&run(&repo, Mood::Passing, &[]), "did not build");
    assert_unknown(&run(&repo, Mood::Passing, &["--shard", "1/2"]), "did not build");
}
