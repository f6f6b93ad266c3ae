//! Reports that hide a failure, or that are far larger inside than they look.

use crate::support::Repo;
use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::{Cursor, Write};

const MIB: usize = 1 << 20;

const PASSING: &str = r#"<testsuite name="web"><testcase classname="web" name="renders"/></testsuite>"#;

const PHPUNIT_WITHOUT_PROVIDER: &str = r#"<testsuites><testsuite name="PriceTest" tests="2" warnings="1">
    <testcase name="testPlain" classname="PriceTest" assertions="1"/>
    <testsuite name="PriceTest::testTax" tests="1" warnings="1">
        <testcase name="Warning" assertions="0">
            <warning type="PHPUnit\Framework\Warning">provider rates() is missing</warning>
        </testcase>
    </testsuite>
</testsuite></testsuites>"#;

const TESTNG_RETRY: &str = r#"<testsuite name="shop.MailTest" tests="2" skipped="1">
    <testcase name="sends" classname="shop.MailTest"><skipped message="outbox empty"/></testcase>
    <testcase name="sends" classname="shop.MailTest"/>
</testsuite>"#;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// A gzip of a JUnit report whose one test case holds about `mib` MiB of `filler`. Gzip streams can be joined, so
/// only one MiB has to be packed.
fn gzip_filled_with(filler: &str, mib: usize) -> Vec<u8> {
    let start = gzip(r#"<testsuite name="web"><testcase classname="web" name="renders">"#);
    let middle = gzip(&filler.repeat(MIB / filler.len())).repeat(mib);
    [start, middle, gzip("</testcase></testsuite>")].concat()
}

fn long_output() -> String {
    format!("<system-out>{}</system-out>", "x".repeat(100_000))
}

fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Imports a file that has to be refused with these words, and checks that nothing of it was stored.
#[track_caller]
fn assert_import_refused(content: &[u8], words: &str) {
    let repo = Repo::new();
    repo.write("report", content);
    let done = repo.run(&["import", "report", "--format=json"]);
    assert_eq!(done.code, 2, "{done:?}");
    let error = &done.json()["files"][0]["error"];
    assert!(error.as_str().is_some_and(|error| error.contains(words)), "{error}");
    assert_eq!(repo.json(&["history"])["tests"], serde_json::json!([]));
}

#[test]
fn a_phpunit_test_that_never_ran_keeps_the_gate_from_being_green() {
    let repo = Repo::new();
    repo.write("phpunit.xml", PHPUNIT_WITHOUT_PROVIDER);

    let file = &repo.json(&["import", "phpunit.xml"])["files"][0];
    assert_eq!(file["passed"], 1);
    assert_eq!(file["run_errors"][0], "PriceTest::testTax never ran: provider rates() is missing");
    let gate = repo.run(&["gate", "phpunit.xml"]);
    assert!(matches!(gate.code, 1 | 3), "{gate:?}");
}

#[test]
fn a_failure_that_testng_retried_makes_the_test_flaky() {
    let repo = Repo::new();
    repo.write("surefire.xml", TESTNG_RETRY);
    let gate = repo.run(&["gate", "surefire.xml", "--format=json"]);
    assert_eq!(gate.code, 1, "{gate:?}");
    assert_eq!(gate.json()["tests"][0]["class"], "flaky");
}

#[test]
fn a_test_case_with_endless_failures_is_refused() {
    assert_import_refused(&gzip_filled_with("<failure/>", 2), "limit of 100,000 failures");
}

#[test]
fn a_gzip_that_unpacks_without_end_is_refused() {
    let cases = r#"</testcase><testcase classname="web" name="renders">"#;
    assert_import_refused(&gzip_filled_with(cases, 300), "200 times its size");
}

#[test]
fn the_entries_of_a_zip_share_one_limit() {
    let large = gzip_filled_with(&long_output(), 40);
    let twice = zip_of(&[("a.xml", PASSING.as_bytes()), ("b.xml.gz", &large), ("c.xml.gz", &large)]);
    assert_import_refused(&twice, "unpack it and import the files");

    let repo = Repo::new();
    repo.write("once.zip", zip_of(&[("b.xml.gz", &large)]));
    assert_eq!(repo.json(&["import", "once.zip"])["files"][0]["passed"], 1);
}

#[test]
fn a_long_suite_name_is_not_stored_for_every_case() {
    let cases: String = (0..2000).map(|number| format!(r#"<testcase name="t{number}"/>"#)).collect();
    let report = format!(r#"<testsuite name="{}">{cases}</testsuite>"#, "n".repeat(10_000));
    assert_import_refused(report.as_bytes(), "limit of 16 times the report's size");
}

#[test]
fn a_bare_skip_before_a_pass_is_noted_as_a_possible_retry() {
    let notes_on = |second_name: &str| {
        let repo = Repo::new();
        let skipped = r#"<testcase classname="shop.MailTest" name="sends"><skipped/></testcase>"#;
        let passed = format!(r#"<testcase classname="shop.MailTest" name="{second_name}"/>"#);
        repo.write("report.xml", format!("<testsuite>{skipped}{passed}</testsuite>")).commit();
        repo.run(&["gate", "report.xml"]).stdout
    };
    assert!(notes_on("sends").contains("TestNG's retry"));
    assert!(!notes_on("prints").contains("TestNG's retry"));
}
