//! What each format says of a test's name, and of a run that is red although no test in it has failed.

use crate::model::Outcome::{self, Fail, InfraFailure, Pass, Unknown};
use crate::report::tests::sample_text;
use crate::report::{Case, Input, Report};
use serde_json::{Value, json};

fn read(text: &str) -> Report {
    let mut report = Report::default();
    crate::report::read(&mut Input::new(text.as_bytes()).unwrap(), &mut report).unwrap();
    report
}

fn sample(name: &str) -> Report {
    read(&sample_text(name))
}

fn names(report: &Report) -> Vec<&str> {
    report.cases.iter().map(Case::name).collect()
}

/// The name and the outcome of each case whose name starts so.
fn results<'a>(report: &'a Report, start: &str) -> Vec<(&'a str, Outcome)> {
    let cases = report.cases.iter().filter(|case| case.name().starts_with(start));
    cases.map(|case| (case.name(), case.outcome)).collect()
}

/// All that the report does not account for.
fn gaps(report: &Report) -> Vec<&str> {
    report.errors.iter().chain(&report.incomplete).map(String::as_str).collect()
}

#[test]
fn nunit_names_a_test_by_its_fixture_and_its_method() {
    let report = sample("dotnet/nunit.xml");
    assert_eq!(gaps(&report), [""; 0]);
    assert_eq!(results(&report, "Adds"), [(r#"Adds(1.5d,"a")"#, Pass), ("Adds[with nothing]", Pass)]);
    let fixtures: Vec<_> =
        report.cases[7..].iter().map(|case| (case.suite.as_str(), case.variant.as_deref())).collect();
    let expected = [("Shop.TaxTests", Some("(0.07d)")), ("Shop.TaxTests", Some("(0.19d)")), ("Shop.KioskTests", None)];
    assert_eq!(fixtures, expected);

    let opens = &report.cases[0];
    assert_eq!((opens.message.as_str(), opens.duration_ms), ("drawer stuck", 12.0));
    assert!(opens.detail.contains("TillTests.cs:line 6") && opens.detail.matches("drawer").count() == 1);
}

/// A run of one suite, which has these attributes and this message, around tests with these attributes.
fn nunit(run: &str, suite: &str, message: &str, tests: &[&str]) -> Report {
    let tests: String = tests.iter().map(|attributes| format!("<test-case name='t' {attributes}/>")).collect();
    let failure = format!("<failure><message>{message}</message></failure>");
    read(&format!("<test-run {run}><test-suite fullname='S' {suite}>{failure}{tests}</test-suite></test-run>"))
}

#[test]
fn an_nunit_run_can_fail_outside_its_tests() {
    let (passed, failed) = ("result='Passed'", "result='Failed'");
    let torn_down = "result='Failed' label='Error' site='TearDown'";
    let after_failure = "One or more child tests had errors\nTearDown : boom";
    for (report, gap) in [
        (nunit(failed, torn_down, "TearDown : boom", &[passed]), "S failed outside any test: TearDown : boom"),
        (nunit(failed, torn_down, after_failure, &[failed]), "S failed outside any test: TearDown : boom"),
        (
            nunit(failed, "result='Failed' label='Invalid'", "no such file", &[]),
            "S failed outside any test: no such file",
        ),
        (nunit(failed, passed, "", &[passed]), "the run failed outside any test"),
        (nunit("total='2'", passed, "", &[passed]), "it counts 2 tests, but lists 1"),
        (nunit("failed='1'", passed, "", &[passed]), "it counts 1 failure, but lists 0"),
        (nunit("testcasecount='5'", failed, "", &[failed]), "the run stopped after 1 of its 5 tests"),
    ] {
        assert_eq!(gaps(&report), [gap]);
    }

    let cancelled = "result='Failed' label='Cancelled'";
    let report = nunit(cancelled, cancelled, "", &[cancelled]);
    assert_eq!((results(&report, "t"), gaps(&report)), (vec![("t", Unknown)], vec!["the run was cancelled"]));

    let filtered = sample_text("dotnet/nunit.xml")
        .replacen("testcasecount=\"10\"", "testcasecount=\"50\"", 1)
        .replace("</command-line>", "</command-line><filter><cat>Till</cat></filter>");
    assert_eq!(gaps(&read(&filtered)), [""; 0]);
}

#[test]
fn xunit_names_a_test_by_its_method() {
    let report = sample("dotnet/xunit.xml");
    let expected =
        ["Opens", r#"Adds(price: 1.5, item: "a")"#, "Beeps", "Weighs[a light parcel]", "Weighs[a heavy parcel]"];
    assert_eq!(names(&report)[..5], expected);
    assert_eq!([&report.cases[0].message, &report.cases[5].message], ["drawer stuck", "no printer"]);
    assert_eq!(gaps(&report), [""; 0]);
}

#[test]
fn an_xunit_run_can_fail_outside_its_tests() {
    let error = "<errors><error type='test-class-cleanup' name='Shop.TillTests'>\
                 <failure><message>boom</message></failure></error></errors>";
    for (from, to, gap) in [
        ("<errors/>", error, "test-class-cleanup Shop.TillTests: boom"),
        ("errors=\"0\"", "errors='1'", "/ci/Shop.Tests.dll counts errors outside its tests"),
        ("total=\"7\"", "total='9'", "it counts 9 tests, but lists 7"),
        ("total=\"7\"", "", "/ci/Shop.Tests.dll did not finish"),
    ] {
        assert_eq!(gaps(&read(&sample_text("dotnet/xunit.xml").replacen(from, to, 1))), [gap]);
    }
}

#[test]
fn a_trx_run_that_was_aborted_is_incomplete_even_with_a_failure() {
    let crash = "<RunInfo outcome='Error'><Text>The active test run was aborted. Reason: a crash</Text></RunInfo>";
    for (outcome, remark, expected) in [("Failed", "", 0), ("Aborted", "", 1), ("Failed", crash, 1)] {
        let summary = format!("<ResultSummary outcome='{outcome}'>{remark}</ResultSummary>");
        let report = read(&format!("<TestRun><UnitTestResult outcome='Failed'/>{summary}</TestRun>"));
        assert_eq!(gaps(&report).len(), expected, "{summary}");
    }
}

#[test]
fn rspec_errors_outside_examples_and_lost_examples_are_gaps() {
    assert_eq!(gaps(&sample("rspec/after_context_error.json")), ["An error occurred in an `after(:context)` hook."]);
    assert!(gaps(&sample("rspec/load_error.json"))[0].starts_with("An error occurred while loading ./spec/x_spec.rb"));
    let passing = sample_text("rspec/pass.json");
    for (from, to, gap) in [
        ("examples_count\":0", "examples_count\":2", "2 errors occurred outside of examples"),
        ("example_count\":7", "example_count\":8", "it counts 8 tests, but lists 7"),
        ("\"summary\"", "\"other\"", "it has no summary"),
    ] {
        assert_eq!(gaps(&read(&passing.replace(from, to))), [gap]);
    }
}

#[test]
fn rspec_namesakes_keep_their_numbers_in_any_order() {
    let example = |index: u32, status: &str| json!({"id": format!("./a_spec.rb[1:{index}]"), "full_description": "Cart is free", "status": status});
    let report = read(&json!({"examples": [example(10, "failed"), example(9, "passed")]}).to_string());
    assert_eq!(results(&report, ""), [("Cart is free #2", Fail), ("Cart is free", Pass)]);
    assert_eq!(report.cases[0].file.as_deref(), Some("a_spec.rb"));
}

fn ctrf(summary: Value, tests: Value) -> Report {
    read(&json!({"results": {"tool": {}, "summary": summary, "tests": tests}}).to_string())
}

#[test]
fn ctrf_adds_a_test_id_only_where_the_name_may_not_be_enough() {
    let tests = json!([
        {"name": "saves", "suite": "cart", "testId": "b", "status": "failed"},
        {"name": "saves", "suite": "cart", "testId": "a", "status": "passed"},
        {"name": "saves", "suite": "profile", "testId": "c", "status": "passed"},
        {"name": "loads", "testId": "d", "status": "passed"},
        {"name": "adds", "parameters": {"size": 1}, "status": "passed"},
        {"name": "adds", "parameters": {"size": 2}, "status": "passed"},
    ]);
    let expected = ["saves [b]", "saves [a]", "saves", "loads [d]", r#"adds [{"size":1}]"#, r#"adds [{"size":2}]"#];
    assert_eq!(names(&ctrf(json!({}), tests)), expected);
}

#[test]
fn a_ctrf_summary_that_counts_more_than_is_listed_is_a_gap() {
    let report = ctrf(json!({"tests": 2, "failed": 1}), json!([{"name": "saves", "status": "passed"}]));
    assert_eq!(gaps(&report), ["it counts 1 failure, but lists 0"]);
}

#[test]
fn what_ctest_could_not_run_is_no_skip() {
    let report = sample("ctest/not_run.xml");
    let lost: Vec<&str> = report.cases.iter().filter(|case| case.outcome == InfraFailure).map(Case::name).collect();
    assert_eq!(lost, ["not_built", "lacks_file", "needs_database", "bad_folder"]);
}

#[test]
fn a_testng_retry_leaves_each_row_its_name() {
    let surefire = ["stamps[gold](1)", "stamps[silver](2)", "stamps[silver](2)", "stamps[bronze](3)"];
    let gradle = ["stamps[0](gold)", "stamps[1](silver)", "stamps[1](silver)", "stamps[2](bronze)"];
    for (file, rows) in [("results", surefire), ("surefire", surefire), ("gradle", gradle)] {
        let report = sample(&format!("testng/{file}.xml"));
        let expected: Vec<_> = rows.into_iter().zip([Pass, Fail, Pass, Pass]).collect();
        assert_eq!(results(&report, "stamps"), expected, "{file}");
        assert_eq!(results(&report, "sends"), [("sends", Fail), ("sends", Pass)], "{file}");
    }

    let numbers = sample_text("testng/gradle.xml").replace("(silver)", "(7)");
    assert_eq!(results(&read(&numbers), "stamps[1]"), [("stamps[1](7)", Fail), ("stamps[1](7)", Pass)]);
    let bare_rows = sample("testng/junit.xml");
    assert_eq!(results(&bare_rows, "weighs"), [("weighs", Fail), ("weighs #2", Pass), ("weighs #3", Pass)]);
}

#[test]
fn gradle_retries_a_method_but_its_rows_stay_apart() {
    for file in ["gradle/retried.xml", "gradle/merged.xml"] {
        let report = sample(file);
        assert_eq!(results(&report, "saves"), [("saves()", Fail), ("saves()", Pass)], "{file}");
        assert_eq!(results(&report, "[1]")[..2], [("[1] a, b", Pass), ("[1] a, b #2", Fail)], "{file}");
    }
    let titled = read(&sample_text("gradle/retried.xml").replace("saves()", "saves the cart"));
    assert_eq!(results(&titled, "saves"), [("saves the cart", Fail), ("saves the cart", Pass)]);
}

#[test]
fn a_title_that_comes_again_in_junit_is_another_test() {
    for (suite, class, name) in [
        ("Cucumber", "Shipping", "Charges"),
        ("shipping", "shipping", "charges by weight"),
        ("s", "cart.test.ts", "adds"),
        ("s", "shop.RunCucumberTest", "charges by weight"),
    ] {
        let case = |content| format!("<testcase classname='{class}' name='{name}'>{content}</testcase>");
        let report = read(&format!("<testsuite name='{suite}'>{}{}</testsuite>", case("<failure/>"), case("")));
        assert_eq!(names(&report), [name, &format!("{name} #2")]);
    }
}

#[test]
fn a_stream_that_stops_short_is_not_mended_by_one_that_is_joined_to_it() {
    for name in ["go/pass.jsonl", "libtest/pass.jsonl", "bazel/pass.jsonl"] {
        let whole = sample_text(name);
        assert_eq!(gaps(&read(&whole.repeat(2))), [""; 0], "{name}");
        let lines: Vec<&str> = whole.split_inclusive('\n').collect();
        for end in 1..lines.len() {
            let start = lines[..end].concat();
            for joined in [format!("{start}{whole}"), format!("{whole}{start}")] {
                assert!(read(&joined).incomplete.is_some(), "{name} cut after line {end}");
            }
        }
    }
}

#[test]
fn a_report_of_another_format_that_is_joined_on_is_noticed() {
    let names = ["go/pass.jsonl", "libtest/pass.jsonl", "bazel/pass.jsonl", "pytest/pass.xml", "dotnet/xunit.xml"];
    let mut reports = names.map(sample_text).to_vec();
    reports.push("TAP version 13\n1..1\nok 1\n".into());
    for first in &reports {
        for second in reports.iter().filter(|second| *second != first) {
            let joined = format!("{}\n{second}", first.trim_end());
            let mut report = Report::default();
            let result = crate::report::read(&mut Input::new(joined.as_bytes()).unwrap(), &mut report);
            assert!(result.is_err() || report.incomplete.is_some(), "{first:.40} and {second:.40}");
        }
    }
}

#[test]
fn a_libtest_binary_that_stopped_at_a_failure_is_incomplete() {
    let stream = sample_text("libtest/fail.jsonl").replace("\"test_count\": 1", "\"test_count\": 3");
    assert_eq!(gaps(&read(&stream)), ["a test binary stopped after 1 of its 3 tests"]);
}
