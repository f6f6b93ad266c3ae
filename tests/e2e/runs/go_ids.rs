//! A Go test has one ID, whether flakelab runs it or reads its report.

use super::{Mood, assert_shards_agree, outcomes, own_run, run};
use crate::support::Repo;

const REPORTERS: [&str; 2] = ["go test -json -count=1 ./... > out/report", "gotestsum --junitfile out/report"];

fn module() -> Repo {
    let repo = Repo::new();
    repo.write("go.mod", "module example.com/shop\ngo 1.22\n").write(".gitignore", "out\n").commit();
    repo
}

/// A file that starts with `header`, and has a test named `TestPay`.
fn test_file(header: &str, body: &str) -> String {
    format!("{header}\nimport \"testing\"\nfunc TestPay(t *testing.T) {{ {body} }}\n")
}

fn assert_outcomes_everywhere(repo: &Repo, expected: &[&str]) {
    assert_eq!(outcomes(&run(repo, Mood::Passing, &[])), expected);
    assert_eq!(outcomes(&assert_shards_agree(repo, Mood::Passing)), expected);
    for reporter in REPORTERS {
        assert_eq!(outcomes(&own_run(repo, Mood::Passing, reporter)), expected, "{reporter}");
    }
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn a_test_that_is_declared_for_each_platform_is_in_the_file_that_was_built() {
    let repo = module();
    let body = r#"t.Run("cash", func(t *testing.T) {})"#;
    repo.write("a_windows_test.go", test_file("package shop", body));
    repo.write("b_test.go", test_file("//go:build !windows && !plan9\n\npackage shop", body));
    repo.write("c_test.go", test_file("//go:build plan9\n\npackage shop", body));
    assert_outcomes_everywhere(&repo, &["b_test.go::TestPay pass", "b_test.go::TestPay/cash pass"]);
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn namesakes_in_a_package_and_its_external_tests_are_no_flake() {
    let repo = module();
    repo.write("a_test.go", test_file("package shop_test", r#"t.Fatal("broken")"#));
    repo.write("b_test.go", test_file("package shop", ""));
    assert_outcomes_everywhere(&repo, &["a_test.go::TestPay fail", "b_test.go::TestPay pass"]);
}

#[test]
#[ignore = "needs Go"]
fn a_test_that_is_repeated_keeps_its_id() {
    let repo = module();
    repo.write("a_test.go", test_file("package shop", "")).write(".flakelab/config.yml", "runner: {args: [-count=2]}");
    assert_eq!(outcomes(&run(&repo, Mood::Passing, &[])), ["a_test.go::TestPay pass pass"]);
}

const RUNS_A_FAILING_TEST: &str = r#"
    all := func(_, _ string) (bool, error) { return true, nil }
    inner := testing.InternalTest{Name: "TestPay/refused", F: func(t *testing.T) { t.Fatal("as it should") }}
    if testing.RunTests(all, []testing.InternalTest{inner}) { t.Fatal("it passed") }
"#;

#[test]
#[ignore = "needs Go"]
fn a_test_that_another_runs_to_see_it_fail_is_no_failure() {
    let repo = module();
    repo.write("a_test.go", test_file("package shop", RUNS_A_FAILING_TEST));
    for answer in [run(&repo, Mood::Passing, &[]), own_run(&repo, Mood::Passing, REPORTERS[0])] {
        assert_eq!(outcomes(&answer), ["a_test.go::TestPay pass", "a_test.go::TestPay/refused skip"]);
        assert_eq!(answer["gate"], "green", "{answer}");
    }
}

#[test]
#[ignore = "needs Go"]
fn a_module_under_testdata_is_left_out_and_any_other_is_run() {
    let repo = Repo::new();
    for (folder, body) in [(".", ""), ("tools", ""), ("lint/testdata/broken", "t.Fail()")] {
        repo.write(&format!("{folder}/go.mod"), "module m\n");
        let test = format!("package m\nimport \"testing\"\nfunc TestA(t *testing.T) {{ {body} }}\n");
        repo.write(&format!("{folder}/a_test.go"), test);
    }
    let answer = repo.commit().json(&["run"]);
    assert_eq!(super::all_ids(&answer), ["a_test.go::TestA", "tools/a_test.go::TestA"]);
    assert_eq!(answer["gate"], "green", "{answer}");
}
