//! Every reader, on reports that real runners wrote and on damaged copies of them.

use super::{Case, Input, Report};
use crate::model::Outcome;
use anyhow::Result;
use serde_json::json;
use std::fs;
use std::path::Path;

#[derive(Debug, Default, PartialEq)]
struct Counts {
    passed: usize,
    failed: usize,
    skipped: usize,
}

/// A row of `expected.tsv`.
struct Sample {
    name: String,
    counts: Counts,
    /// Whether the report shows a run with nothing wrong, or `None` if either answer is right.
    is_clean: Option<bool>,
}

pub fn sample_text(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/reports").join(name)).unwrap()
}

fn samples() -> Vec<Sample> {
    let mut samples = Vec::new();
    for row in sample_text("expected.tsv").lines().skip(1) {
        let fields: Vec<&str> = row.split('\t').collect();
        let [name, passed, failed, skipped, clean] = fields[..] else { panic!("a bad row: {row}") };
        let number = |field: &str| field.parse().unwrap();
        samples.push(Sample {
            name: name.to_owned(),
            counts: Counts { passed: number(passed), failed: number(failed), skipped: number(skipped) },
            is_clean: if clean == "-" { None } else { Some(clean == "yes") },
        });
    }
    samples
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Report> {
    let mut report = Report::default();
    super::read(&mut Input::new(bytes.as_ref())?, &mut report)?;
    Ok(report)
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    match read(bytes) {
        Ok(report) => panic!("it was read, with {} cases", report.cases.len()),
        Err(error) => format!("{error:#}"),
    }
}

fn counts(report: &Report) -> Counts {
    let mut counts = Counts::default();
    for case in &report.cases {
        match case.outcome {
            Outcome::Pass => counts.passed += 1,
            Outcome::Skip => counts.skipped += 1,
            outcome if outcome.failed() => counts.failed += 1,
            _ => {}
        }
    }
    counts
}

fn is_clean(report: &Report) -> bool {
    let counts = counts(report);
    counts.passed > 0 && counts.failed == 0 && report.errors.is_empty() && report.incomplete.is_none()
}

fn failed_tests(report: &Report) -> Vec<&str> {
    report.cases.iter().filter(|case| case.outcome.failed()).map(Case::name).collect()
}

/// A `go test -json` stream of events such as `run:A` for a test and `fail` for the package. Any output is a panic.
fn go_events(events: &str) -> String {
    let mut stream = String::new();
    for event in events.split(' ') {
        let (action, test) = event.split_once(':').unwrap_or((event, ""));
        stream += &format!("{}\n", json!({"Action": action, "Package": "p", "Test": test, "Output": "panic: boom\n"}));
    }
    stream
}

/// A libtest stream in which these tests start and none ends.
fn libtest_starts(tests: &[&str]) -> String {
    let mut stream = format!("{}\n", json!({"type": "suite", "event": "started"}));
    for name in tests {
        stream += &format!("{}\n", json!({"type": "test", "event": "started", "name": name}));
    }
    stream
}

#[test]
fn only_a_test_that_ran_alone_is_blamed_for_an_end() {
    let assert_blamed = |stream: String, expected: &[&str]| {
        let report = read(&stream).unwrap();
        assert_eq!(failed_tests(&report), expected, "{stream}");
        assert!(!is_clean(&report), "{stream}");
    };
    assert_blamed(go_events("run:A fail"), &["A"]);
    assert_blamed(go_events("run:A run:A/x fail"), &["A", "A/x"]);
    assert_blamed(go_events("run:A run:B fail"), &[]);
    assert_blamed(go_events("run:A run:B output:A fail:A fail"), &["A"]);
    assert_blamed(go_events("run:A"), &[]);
    assert_blamed(libtest_starts(&["a"]), &["a"]);
    assert_blamed(libtest_starts(&["a", "b"]), &[]);
    assert_blamed(libtest_starts(&["a"]) + "{\"type\":\"te", &[]);
}

#[test]
fn a_go_race_after_the_pass_fails_the_test_that_raced() {
    let report = read(sample_text("go/race_after_pass.jsonl")).unwrap();
    assert_eq!(failed_tests(&report), ["TestLeaks"]);
    assert!(report.cases[0].detail.starts_with("WARNING: DATA RACE"));
}

#[test]
fn a_race_report_survives_a_long_failure_in_junit() {
    let progress = "counting the shelves\n".repeat(5000);
    let failure = format!("<failure>{progress}WARNING: DATA RACE\n{progress}</failure>");
    let report = read(format!("<testsuite><testcase name='TestA'>{failure}</testcase></testsuite>")).unwrap();
    assert!(report.cases[0].detail.contains("WARNING: DATA RACE"));
}

#[test]
fn tap_that_was_copied_from_a_terminal_loses_no_test() {
    let tap = "1..2\nok 1 - adds\nnot ok 2 - divides\n";
    let coloured = tap.lines().map(|line| format!("\x1b[31m{line}\x1b[0m\n")).collect();
    for text in [coloured, tap.replace('\n', "\r"), tap.replace(' ', "\u{a0}")] {
        let report = read(text).unwrap();
        assert_eq!(counts(&report), Counts { passed: 1, failed: 1, skipped: 0 });
        assert_eq!(failed_tests(&report), ["divides"]);
        assert_eq!(report.incomplete, None);
    }
}

#[test]
fn a_tap_subtest_is_named_after_the_points_that_follow_it() {
    let report = read("        ok 1 - a\n    ok 1 - b\n    ok 2 - c\nok 1 - d\nok 2 - e\n1..2\n").unwrap();
    let names: Vec<String> = report.cases.iter().map(|case| case.names.join("/")).collect();
    assert_eq!(names, ["d/b/a", "d/b", "d/c", "d", "e"]);
}

/// The same text as editors and shells may save it.
fn ways_to_save(text: &str) -> Vec<Vec<u8>> {
    let from_windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n\r\n"));
    let utf16_with_mark = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf16_without_mark = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    vec![text.into(), text.trim_end().into(), from_windows.into(), utf16_with_mark, utf16_without_mark]
}

#[test]
fn every_sample_reads_the_same_however_it_was_saved() {
    for sample in samples() {
        for bytes in ways_to_save(&sample_text(&sample.name)) {
            let report = read(bytes).unwrap_or_else(|error| panic!("{}: {error:#}", sample.name));
            assert_eq!(counts(&report), sample.counts, "{}", sample.name);
            if let Some(expected) = sample.is_clean {
                assert_eq!(is_clean(&report), expected, "{}: {report:?}", sample.name);
            }
        }
    }
}

#[test]
fn a_declared_encoding_and_control_characters_are_read() {
    let latin1 = b"<?xml version='1.0' encoding='ISO-8859-1'?>\
                   <testsuite><testcase name='caf\xe9'><failure>\x1b[31m\0</failure></testcase></testsuite>";
    assert_eq!(read(latin1).unwrap().cases[0].name(), "café");

    let wrongly_declared = "<?xml version='1.0' encoding='utf-16'?><testsuite><testcase name='café'/></testsuite>";
    assert_eq!(read(wrongly_declared).unwrap().cases[0].name(), "café");
}

#[test]
fn a_cut_off_report_never_looks_clean() {
    let names = [
        "go/pass.jsonl",
        "libtest/pass.jsonl",
        "bazel/pass.jsonl",
        "jest/pass.json",
        "mocha/pass.json",
        "playwright/pass.json",
        "nextest/pass.xml",
        "rspec/pass.json",
        "cucumber/js_pass.json",
    ];
    for name in names {
        let text = sample_text(name);
        let bytes = text.trim_end().as_bytes();
        for end in (0..bytes.len()).step_by(7) {
            assert!(!read(&bytes[..end]).is_ok_and(|report| is_clean(&report)), "{name} cut at {end}");
        }
    }
}

#[test]
fn a_stream_of_events_that_is_cut_inside_a_record_keeps_the_earlier_ones() {
    let events = sample_text("other/events.jsonl");
    let report = read(&events[..events.len() - 9]).unwrap();
    assert_eq!(counts(&report), Counts { passed: 0, failed: 1, skipped: 0 });
    assert!(report.incomplete.is_some());
}

#[test]
fn a_malformed_report_is_refused_with_its_line_and_cause() {
    let events = sample_text("other/events.jsonl");
    assert!(refusal(events.replace("\"pass\"", "\"maybe\"")).starts_with("line 3: `maybe` is not one of pass,"));
    assert!(refusal(events.replace("{\"build_finished\":{}}}", "")).starts_with("line 2: "));
    assert!(refusal(events.replace("\"schema_version\":1", "\"schema_version\":2")).contains("Upgrade flakelab"));
    let of_a_newer_export = events.replace("\"schema_version\":1", "\"schema_version\":1,\"flakelab\":{\"version\":3}");
    assert!(refusal(of_a_newer_export).contains("version 3 of flakelab's export"));
    assert!(refusal("<testsuite>\n<testcase>\n</testsuite>\n").starts_with("line 3: "));
    assert_eq!(refusal(r#"{"testResults": [],}"#), "line 1: column 20: trailing comma");
    assert!(refusal("ok  \texample.com/a\t0.1s\n").contains("no test report"));
}

#[test]
fn a_record_that_is_too_large_or_too_deep_is_refused() {
    assert!(refusal("<testsuite>".repeat(257)).contains("nested more than 256 deep"));
    let huge = "x".repeat(17 << 20);
    for start in ["<testsuite>", "{\"Action\":\"", "{\"testResults\": [\"", "1..1\n"] {
        assert!(refusal(format!("{start}{huge}")).contains("limit of 16 MiB"), "{start}");
    }
}

#[test]
fn no_entity_is_expanded() {
    let entities = r#"<!DOCTYPE a [<!ENTITY x SYSTEM "secret.txt"><!ENTITY y "&x;&x;">]>"#;
    let report = read(format!(r#"{entities}<testsuite><testcase name="&y;"/></testsuite>"#)).unwrap();
    assert_eq!(report.cases[0].name(), "&y;");
}

#[test]
fn a_name_or_a_count_cannot_be_multiplied_without_end() {
    let name = "n".repeat(10_000);
    let junit = format!("<testsuite name='{name}'>{}</testsuite>", "<testcase name='t'/>".repeat(2000));
    let tap = format!("{}ok 1 - {name}\n1..1\n", "    ok\n".repeat(2000));
    let jest = json!({"testResults": [{"name": name, "assertionResults": vec![json!({}); 2000]}]});
    let mocha = json!({"stats": {"passes": 1}, "passes": vec![json!({"currentRetry": 1000}); 100]});
    let trx = format!(
        "<TestRun>{}<UnitTest id='1'><TestMethod className='{name}'/></UnitTest></TestRun>",
        "<UnitTestResult testId='1'/>".repeat(2000)
    );
    for report in [junit, tap, jest.to_string(), mocha.to_string(), trx] {
        assert!(refusal(&report).contains("limit of 16 times the report's size"), "{report:.60}");
    }
    assert!(refusal(format!("<testsuite name='{name}{name}'/>")).contains("limit of 16 KiB"));
}

#[test]
fn text_that_many_failures_share_is_left_out_but_every_failure_counts() {
    let stack = format!("Error: boom\n{}", "    at frame (a.js:1:1)\n".repeat(1200));
    let mocha = json!({"stats": {"passes": 0}, "failures": [{"currentRetry": 199, "err": {"stack": stack}}]});
    let report = read(mocha.to_string()).unwrap();

    assert_eq!(counts(&report).failed, 200);
    assert!(report.cases.iter().all(|case| case.message == "Error: boom"));
    assert_eq!(report.cases[0].detail, stack);
    let kept_bytes: usize = report.cases.iter().map(|case| case.detail.len()).sum();
    assert!(kept_bytes < 4_500_000, "{kept_bytes}");
}

#[test]
fn a_large_report_of_short_cases_in_a_deep_package_is_read() {
    let suite = "com.example.shop.checkout.payments.".repeat(5);
    let cases: String = (0..40_000).map(|number| format!("<testcase name='t{number}'/>")).collect();
    let report = read(format!("<testsuite name='{suite}'>{cases}</testsuite>")).unwrap();
    assert_eq!(counts(&report).passed, 40_000);
}

/// Replaces a few bytes with a piece of syntax, or with a part of another report.
fn mutate(bytes: &mut Vec<u8>, donors: &[String], random: &mut fastrand::Rng) {
    const PIECES: &str = "\"|<|</|/>|{|}|[|]|\n|\\|#|&|é|\0|-1|1e999|4294967295|18446744073709551615|null|    ";
    let replacement = if random.bool() {
        random.choice(PIECES.split('|').collect::<Vec<_>>()).unwrap().as_bytes()
    } else {
        let donor = random.choice(donors).unwrap().as_bytes();
        let start = random.usize(..donor.len());
        &donor[start..donor.len().min(start + random.usize(..80))]
    };
    let start = random.usize(..=bytes.len());
    let end = bytes.len().min(start + random.usize(..12));
    bytes.splice(start..end, replacement.iter().copied());
}

/// `FLAKELAB_FUZZ` sets the number of rounds for each sample, which is also the seed.
#[test]
fn no_mutation_of_a_sample_panics() {
    let rounds = std::env::var("FLAKELAB_FUZZ").map_or(12, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(rounds);
    let mut originals: Vec<String> = samples().iter().map(|sample| sample_text(&sample.name)).collect();
    originals.retain(|text| text.len() < 8000);
    for original in &originals {
        for _ in 0..rounds {
            let mut bytes = original.clone().into_bytes();
            for _ in 0..random.usize(1..4) {
                mutate(&mut bytes, &originals, &mut random);
            }
            let survived = std::panic::catch_unwind(|| drop(read(&bytes)));
            assert!(survived.is_ok(), "{}", bytes.escape_ascii());
        }
    }
}
