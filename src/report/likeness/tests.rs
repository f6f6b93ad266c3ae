//! What lies in real folders of artifacts, and which of it a gate has to miss.

use super::{is_named_like_report, is_unrelated, looks_like_report};
use crate::report::{Input, Report, Unrecognised, read};

/// Fails if the file can be read, or is taken for a damaged report of a known format.
fn is_missed(name: &str, text: &str) -> bool {
    if is_unrelated(name) {
        return false;
    }
    let error = read(&mut Input::new(text.as_bytes()).unwrap(), &mut Report::default()).expect_err(name);
    let found: &Unrecognised = error.downcast_ref().unwrap_or_else(|| panic!("{name}: {error:#}"));
    looks_like_report(name, text, found)
}

#[test]
fn reports_of_other_formats_and_garbled_ones_are_missed() {
    for (name, text) in [
        ("a.xml", r#"<TestReport><Test name="opens"/></TestReport>"#),
        ("a.xml", r#"<test-results total="1"><test-case name="opens" success="False"/></test-results>"#),
        ("output.xml", r#"<robot><suite><test name="opens"><status status="FAIL"/></test></suite></robot>"#),
        ("Test.xml", r#"<Site><Testing><Test Status="failed"/></Testing></Site>"#),
        ("a", r#"<Catch2TestRun name="shop"/>"#),
        ("a.xml", r#"<suite><case name="opens" status="failed"/></suite>"#),
        ("coverage-tests.xml", r#"<report><test name="opens" result="failed"/></report>"#),
        ("TestResults.xml", "<run/>"),
        ("api.xml", "<html><body>404 Not Found</body></html>"),
        ("api.xml", "<Error><Code>NoSuchKey</Code></Error>"),
        ("api.XML.gz", "Segmentation fault"),
        ("TEST-shop.CoverageTest.xml", "\0\0\0\0"),
        ("a.json", r#"{"created": 1, "tests": [{"nodeid": "a.py::t", "outcome": "failed"}]}"#),
        ("a.json", r#"[{"testName": "opens", "status": "FAILED"}]"#),
        ("a.ndjson", "{\"meta\":{}}\n{\"gherkinDocument\":{}}\n"),
        ("a.jsonl", "{\"test\":\"a\",\"result\":\"pass\"}\n{\"test\":\"b\",\"result\":\"fail\"}\n"),
        ("api.json", r#"{"numFailedTestSuites": 1, "numFa"#),
        ("api.json", "> shop@1.0.0 test\n> jest --json\n{}"),
        ("cucumber.json", "[]"),
        ("results-2.json", "{}"),
        ("test-results.csv", "name,status\nopens,failed\n"),
        ("api.tap", "perl: command not found"),
        ("api", "not ok 7 - opens"),
        ("api.zip", "Not Found"),
    ] {
        assert!(is_missed(name, text), "{name}: {text}");
    }
}

#[test]
fn what_other_tools_leave_beside_reports_is_not() {
    for (name, text) in [
        ("README.md", "It prints:\n\nTAP version 13\nok 1 - adds\n"),
        ("index.html", "<html><td class='failed'>test</td></html>"),
        ("._api.xml", "\0\x05\x16\x07"),
        ("server.log", "{\"level\":\"info\",\"event\":\"started\"}\n{\"test\":\"a\",\"status\":\"failed\"}\n"),
        ("server.log.1.gz", "[INFO] up\nok 200 GET /health\nretrying\n1..5\n"),
        ("audit.log", "{\"Action\":\"Create\",\"invocation_id\":\"7\"}\n"),
        ("server.jsonl", "{\"level\":\"info\"}\n{\"level\":\"warn\"}\n"),
        ("shop.CartTest.txt", "Tests run: 2, Failures: 1, Errors: 0, Skipped: 0 <<< FAILURE!"),
        ("pom.xml", "<project><testFailureIgnore>true</testFailureIgnore><test>a</test></project>"),
        ("assembly.xml", "<assembly><id>bin</id></assembly>"),
        ("testng-failed.xml", r#"<suite name="Failed suite"><test name="shop(failed)"/></suite>"#),
        ("failsafe-summary.xml", r#"<failsafe-summary result="null"><failures>0</failures></failsafe-summary>"#),
        ("jacocoTestReport.xml", r#"<report name="shop"><sessioninfo id="a"/></report>"#),
        ("report.xml", r#"<coverage line-rate="1"/>"#),
        ("index.xml", r#"<phpunit><tests><test name="a" status="success"/></tests></phpunit>"#),
        ("lint-results.xml", "<issues/>"),
        ("coverage-final.json", r#"{"/a.js": {"s": {"0": 1}}}"#),
        ("coverage.xml", "no data"),
        ("lcov.info", "TN:\nSF:a.js\n"),
        ("package.json", r#"{"version": "3.1.0", "scripts": {"test": "jest"}, "examples": ["a"]}"#),
        ("tsconfig.test.json", "{ // comment\n}"),
        (".last-run.json", r#"{"status": "failed", "failedTests": ["a"]}"#),
        ("eslint.json", "[]"),
        ("bundle-report.json", r#"[{"label": "main.js", "elements": [{"size": 1}]}]"#),
        ("results.bin", "\x05\0"),
        ("LICENSE", "Permission is granted"),
    ] {
        assert!(!is_missed(name, text), "{name}: {text}");
    }
}

#[test]
fn an_empty_file_is_judged_by_its_name() {
    for name in ["a.trx", "a.tap", "in/a.xml", "a.jsonl", "a.zip!b.json", "a.tar.gz", "a.gz", "junit", "test_results"] {
        assert!(is_named_like_report(name), "{name}");
    }
    for name in [".gitkeep", "test-results.log", "a.txt", "coverage.xml", "trace.zip", "logs.tar.gz", "a.xml/done"] {
        assert!(!is_named_like_report(name), "{name}");
    }
}
