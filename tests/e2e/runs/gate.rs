//! How the gate treats retries, crashes and coverage.

use super::{Mood, gate, ids_in_class, run, small_shop};
use crate::support::Repo;

/// A test that fails on its first attempt and passes on its second.
const WARMS_UP: &str = r#"#[test]
fn warms_up() { assert!(std::fs::remove_file("out").is_ok() || std::fs::write("out", "").is_err()); }
"#;

#[test]
fn a_module_in_two_binaries_is_two_tests_and_no_retry() {
    let repo = small_shop();
    repo.write("src/both.rs", "#[test]\nfn it() { assert!(option_env!(\"CARGO_BIN_NAME\").is_some()); }");
    repo.write("src/lib.rs", "mod both;");
    repo.write("src/main.rs", "mod both;\nfn main() {}");
    repo.write(".flakelab/config.yml", "gate: {accept_retried_pass: true}");

    let answer = run(&repo, Mood::Passing, &[]);
    assert_eq!(answer["gate"], "red");
    assert_eq!(ids_in_class(&answer, "new")[..2], ["src/both.rs::it", "src/both.rs::it #2"]);
}

#[test]
fn methods_with_one_display_name_in_a_gradle_report_are_no_retry() {
    let repo = Repo::new();
    let source = r#"package shop; class CartTest {
        @Test @DisplayName("adds items") void adds() {}
        @Test @DisplayName("adds items") void addsAgain() {}
        @Test @DisplayName("pays up") void pays() {} }"#;
    repo.write("src/test/java/shop/CartTest.java", source).commit();
    let failure_then_pass = |name| {
        let case = format!("testcase classname='shop.CartTest' name='{name}'");
        format!("<{case}><failure message='no'/></testcase><{case}/>")
    };
    let cases = ["adds items", "pays up"].map(failure_then_pass).concat();
    repo.write("report.xml", format!("<testsuite name='shop.CartTest'>{cases}</testsuite>"));

    let answer = gate(&repo, &["report.xml"]);
    let id = |name| format!("src/test/java/shop/CartTest.java::CartTest::{name}");
    assert_eq!(ids_in_class(&answer, "flaky"), [id("pays")], "{answer}");
    assert_eq!(ids_in_class(&answer, "new"), [id("adds items"), id("adds items #2")], "{answer}");
}

#[test]
fn a_crash_fails_its_own_test_and_the_rest_still_run() {
    let crashed = run(&small_shop(), Mood::Crash, &[]);
    assert_eq!(crashed["gate"], "red", "{crashed}");
    assert_eq!(crashed["complete"], true, "{crashed}");
    assert_eq!(crashed["totals"]["passed"], 1, "{crashed}");
    assert_eq!(crashed["tests"][0]["attempts"][0]["outcome"], "fatal");
}

fn config_that_exempts(test: &str) -> String {
    format!("gate:\n  exemptions: [{{test: '{test}', evidence: a cold cache, remove_when: it is warmed}}]\n")
}

#[test]
fn a_retried_pass_is_red_unless_it_is_accepted_or_exempt() {
    struct Case {
        config: String,
        gate: &'static str,
    }
    let cases = [
        Case { config: String::new(), gate: "red" },
        Case { config: config_that_exempts("tests/once.rs"), gate: "red" },
        Case { config: config_that_exempts("tests/once.rs::warms_up"), gate: "green" },
        Case { config: "gate: {accept_retried_pass: true}".into(), gate: "green" },
    ];
    let repo = small_shop();
    repo.write("tests/once.rs", WARMS_UP).commit();
    for case in cases {
        repo.write(".flakelab/config.yml", &case.config);
        let answer = run(&repo, Mood::Passing, &["--retries", "2", "--no-auto-quarantine"]);
        assert_eq!(answer["gate"], case.gate, "{}", case.config);
        assert_eq!(ids_in_class(&answer, "flaky").len(), 1, "{}", case.config);
        assert_eq!(answer["totals"]["attempts"], 4, "{}", case.config);
    }

    // A pass in another report is no retry.
    repo.write("a.xml", "<testsuite><testcase classname='c' name='t'><failure/></testcase></testsuite>");
    repo.write("b.xml", "<testsuite><testcase classname='c' name='t'></testcase></testsuite>");
    assert_eq!(gate(&repo, &["a.xml", "b.xml"])["gate"], "red");
}

/// Gates a passing report that covers this many of 100 lines, and tells whether a drop was flagged.
fn flags_a_drop(repo: &Repo, covered_lines: u32, options: &[&str]) -> bool {
    let mut lcov = String::from("SF:a\n");
    for line in 1..=100 {
        let hits = u8::from(line <= covered_lines);
        lcov += &format!("DA:{line},{hits}\n");
    }
    lcov += "end_of_record\n";
    repo.write("a.xml", "<testsuite><testcase name='t'/></testsuite>");
    repo.write("lcov.info", lcov);

    let answer = gate(repo, &[&["a.xml", "--coverage", "lcov.info"], options].concat());
    answer["coverage"]["dropped"] == true
}

#[test]
fn a_coverage_drop_raises_the_flag() {
    let repo = small_shop();
    assert!(!flags_a_drop(&repo, 90, &[]));
    assert!(!flags_a_drop(&repo, 88, &[]));
    assert!(!flags_a_drop(&repo, 10, &["--partial"]));
    assert!(flags_a_drop(&repo, 86, &[]));

    let stale = run(&repo, Mood::Passing, &["--coverage", "lcov.info"]);
    assert!(stale["coverage"].is_null(), "{stale}");
    assert!(stale["notes"].to_string().contains("older than the run"), "{stale}");
}
