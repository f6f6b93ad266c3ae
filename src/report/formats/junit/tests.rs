//! The dialects of JUnit XML, each on the smallest report that shows it.

use crate::model::Outcome::{self, Fail, Pass, Skip, Unknown};
use crate::report::{Input, Report};

fn read(xml: &str) -> Report {
    let mut report = Report::default();
    super::read(&mut Input::new(xml.as_bytes()).unwrap(), &mut report).unwrap();
    report
}

fn suite(name: &str, cases: &str) -> Report {
    read(&format!("<testsuite name='{name}'>{cases}</testsuite>"))
}

fn case(class: &str, name: &str, content: &str) -> String {
    format!("<testcase classname='{class}' name='{name}'>{content}</testcase>")
}

/// The number and the outcome of each attempt.
fn attempts(report: &Report) -> Vec<(u32, Outcome)> {
    report.cases.iter().map(|case| (case.attempt, case.outcome)).collect()
}

#[test]
fn surefire_retries_are_attempts() {
    let flaky = suite("s", &case("c", "t", "<flakyFailure/><flakyError/>"));
    assert_eq!(attempts(&flaky), [(1, Fail), (2, Fail), (3, Pass)]);

    let broken = suite("s", &case("c", "t", "<rerunFailure message='second'/><failure message='first'/>"));
    assert_eq!(attempts(&broken), [(1, Fail), (2, Fail)]);
    assert_eq!(broken.cases[0].message, "first");
}

#[test]
fn pytest_repeats_are_retries_unless_they_are_a_teardown() {
    let retried = suite("pytest", &case("c", "t", "").repeat(3));
    assert_eq!(attempts(&retried), [(1, Fail), (2, Fail), (3, Pass)]);

    let teardown = case("c", "t", "<failure/>") + &case("c", "t", "<error message='failed on teardown with x'/>");
    assert_eq!(attempts(&suite("pytest", &teardown)), [(1, Fail)]);
}

#[test]
fn a_flaky_failure_counts_in_a_suite_of_pytest_too() {
    let converted = suite("pytest", &case("c", "t", "<flakyFailure message='timed out'/>"));
    assert_eq!(attempts(&converted), [(1, Fail), (2, Pass)]);
}

#[test]
fn testng_skips_before_a_pass_are_retried_failures() {
    let class = "shop.MailTest(suffix)";
    let cases = [
        case(class, "sends", "<skipped message='outbox empty'/>"),
        case(class, "sends", "<skipped>java.lang.AssertionError: still empty</skipped>"),
        case(class, "prints", ""),
        case(class, "sends", ""),
    ];
    let report = suite("TestSuite", &cases.concat());
    assert_eq!(attempts(&report), [(1, Pass), (1, Fail), (2, Fail), (3, Pass)]);
    assert_eq!(report.cases[1].message, "outbox empty");
    assert_eq!(report.cases[2].message, "java.lang.AssertionError: still empty");
}

#[test]
fn testng_skips_before_a_failure_are_attempts_of_the_same_test() {
    let retried = case("shop.MailTest", "sends", "<skipped message='outbox empty'/>");
    let cases = retried.repeat(2) + &case("shop.MailTest", "sends", "<failure/>");
    assert_eq!(attempts(&suite("TestSuite", &cases)), [(1, Fail), (2, Fail), (3, Fail)]);
}

#[test]
fn a_method_that_surefire_lists_again_is_another_test_unless_it_follows_a_skip() {
    let endings = ["<failure/>", "", "<skipped message='outbox empty'/>", ""];
    let cases = endings.map(|ending| case("shop.MailTest", "sends", ending)).concat();
    let report = read(&format!("<testsuite noNamespaceSchemaLocation='surefire-test-report.xsd'>{cases}</testsuite>"));
    let names: Vec<&str> = report.cases.iter().map(|case| case.name()).collect();
    assert_eq!(names, ["sends", "sends #2", "sends #3", "sends #3"]);
    assert_eq!(attempts(&report), [(1, Fail), (1, Pass), (1, Fail), (2, Pass)]);
}

#[test]
fn a_pass_after_a_bare_testng_skip_is_a_retry_but_invents_no_failure() {
    let cases = case("shop.MailTest", "sends", "<skipped/>") + &case("shop.MailTest", "sends", "");
    assert_eq!(attempts(&suite("s", &cases)), [(1, Skip), (2, Pass)]);
}

#[test]
fn a_testng_retry_with_arguments_is_matched_to_its_own_row() {
    let cases = [
        case("shop.MailTest", "sends[gold](1)", "<skipped message='outbox empty'/>"),
        case("shop.MailTest", "sends[gold](2)", ""),
        case("shop.MailTest", "sends[silver](3)", "<skipped/>"),
        case("shop.MailTest", "sends[bronze](4)", ""),
    ];
    let report = suite("TestSuite", &cases.concat());
    assert_eq!(attempts(&report), [(1, Fail), (2, Pass), (1, Pass), (1, Skip)]);
    assert_eq!(report.cases[0].names, report.cases[1].names);
}

#[test]
fn a_testng_retry_on_the_junit_platform_is_not_the_next_row() {
    let retried = "<skipped>java.lang.AssertionError: empty\n at org.testng.Assert.fail(Assert.java:1)</skipped>";
    let cases = [
        case("shop.MailTest", "sends[0]", retried),
        case("shop.MailTest", "sends[1]", ""),
        case("shop.MailTest", "stamps(int)[0]", retried),
        case("shop.MailTest", "stamps(int)[1]", ""),
        case("shop.MailTest", "stamps(int)[2]", ""),
        case("shop.MailTest", "junit[0]", "<skipped message='not today'/>"),
        case("shop.MailTest", "junit[1]", ""),
    ];
    let report = suite("shop.MailTest", &cases.concat());
    let names: Vec<&str> = report.cases.iter().map(|case| case.name()).collect();
    assert_eq!(names, ["sends", "sends", "stamps(int)[0]", "stamps(int)[0]", "stamps(int)[1]", "junit[1]", "junit[0]"]);
    assert_eq!(attempts(&report), [(1, Fail), (2, Pass), (1, Fail), (2, Pass), (1, Pass), (1, Pass), (1, Skip)]);
}

#[test]
fn other_skips_beside_a_namesake_stay_skips() {
    let deliberate = "<skipped type='org.testng.SkipException'/>";
    let pairs = [
        case("shop.MailTest", "sends", deliberate) + &case("shop.MailTest", "sends", ""),
        case("shop.MailTest", "sends", "<skipped/>") + &case("shop.PostTest", "sends", ""),
        case("Mail", "sends a letter", "<skipped/>") + &case("Mail", "sends a letter", ""),
        case("mail.test.ts", "sends", "<skipped/>") + &case("mail.test.ts", "sends", ""),
        case("shop.MailTest", "sends", "") + &case("shop.MailTest", "sends", "<skipped/>"),
    ];
    for cases in pairs {
        let attempts = attempts(&suite("s", &cases));
        assert!(attempts.len() == 2 && attempts.contains(&(1, Skip)) && attempts.contains(&(1, Pass)), "{cases}");
    }
    let exhausted = case("shop.MailTest", "sends", "<skipped/>") + &case("shop.MailTest", "sends", "<failure/>");
    assert_eq!(attempts(&suite("s", &exhausted)), [(1, Skip), (1, Fail)]);
}

#[test]
fn a_phpunit_test_whose_data_provider_is_missing_is_a_run_error() {
    let warning = r"<warning type='PHPUnit\Framework\Warning'>provider is missing</warning>";
    let report = suite("PriceTest::testTax", &format!("<testcase name='Warning' assertions='0'>{warning}</testcase>"));
    assert!(report.cases.is_empty());
    assert_eq!(report.errors, ["PriceTest::testTax never ran: provider is missing"]);
}

#[test]
fn a_phpunit_test_with_a_warning_passes_only_if_it_made_assertions() {
    let with_assertions = |count: u32| {
        let warning = r"<warning type='PHPUnit\Framework\Warning'>cannot mock it</warning>";
        suite("PriceTest", &format!("<testcase name='testTax' assertions='{count}'>{warning}</testcase>"))
    };
    assert_eq!(attempts(&with_assertions(0)), [(1, Unknown)]);
    assert_eq!(with_assertions(0).cases[0].message, "cannot mock it");
    assert_eq!(attempts(&with_assertions(2)), [(1, Pass)]);
}

#[test]
fn a_bare_case_is_not_always_a_pass() {
    assert_eq!(attempts(&suite("s", "<testcase name='t' status='notrun'/>")), [(1, Skip)]);
    assert_eq!(attempts(&suite("s", "<testcase name='t' status='undefined'/>")), [(1, Skip)]);
    assert_eq!(attempts(&suite("pytest", "<testcase time='0.1'/>")), []);
}

#[test]
fn a_failure_that_only_the_header_counts_is_a_run_error_beside_another() {
    let report = read(&format!("<testsuite failures='1' errors='1'>{}</testsuite>", case("c", "t", "<failure/>")));
    assert_eq!(report.errors, ["its header counts 2 failures, but it lists 1"]);
}

#[test]
fn text_is_joined_across_entities() {
    let report = suite("s", &case("c", "a &amp; b", "<failure>1 &lt; 2 &x; <![CDATA[<ok>]]></failure>"));
    assert_eq!(report.cases[0].name(), "a & b");
    assert_eq!(report.cases[0].message, "1 < 2 &x; <ok>");
}

#[test]
fn every_cut_is_noticed() {
    let xml = "<testsuite><testcase name='t'><failure><![CDATA[x]]>&lt;</failure></testcase></testsuite>";
    for end in 0..xml.len() {
        let report = read(&xml[..end]);
        assert!(report.incomplete.is_some(), "cut at {end}");
        assert!(report.cases.iter().all(|case| case.outcome == Fail), "cut at {end}");
    }
}
