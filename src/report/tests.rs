//! Every reader, on reports that real runners wrote.

use super::*;
use std::fs;
use std::path::Path;

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/reports").join(name)).unwrap()
}

/// Each file, its passed, failed and skipped attempts, and whether it shows a run with nothing wrong.
fn expected() -> Vec<(String, [usize; 3], String)> {
    let row = |line: &str| {
        let fields: Vec<&str> = line.split('\t').collect();
        (fields[0].into(), [1, 2, 3].map(|at| fields[at].parse().unwrap()), fields[4].into())
    };
    String::from_utf8(sample("expected.tsv")).unwrap().lines().skip(1).map(row).collect()
}

fn report(bytes: &[u8]) -> Result<Report> {
    let mut report = Report::default();
    read(&mut Input::new(bytes)?, &mut report).map(|_| report)
}

fn counts(report: &Report) -> [usize; 3] {
    let kinds: [fn(Outcome) -> bool; 3] = [|it| it == Outcome::Pass, Outcome::failed, |it| it == Outcome::Skip];
    kinds.map(|is| report.cases.iter().filter(|case| is(case.outcome)).count())
}

fn is_clean(report: &Report) -> bool {
    matches!(counts(report), [(1..), 0, _]) && report.errors.is_empty() && report.incomplete.is_none()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    format!("{:#}", report(bytes.as_ref()).unwrap_err())
}

#[test]
fn only_a_test_that_ran_alone_is_blamed_for_an_end() {
    let go = |events: &str| -> String {
        let line = |event: &str| {
            let (action, test) = event.split_once(':').unwrap_or((event, ""));
            format!("{{\"Action\":\"{action}\",\"Package\":\"p\",\"Test\":\"{test}\",\"Output\":\"panic: boom\\n\"}}\n")
        };
        events.split(' ').map(line).collect()
    };
    let libtest = |tests: &[&str], rest: &str| {
        let starts = tests.iter().map(|it| format!("{{\"type\":\"test\",\"event\":\"started\",\"name\":\"{it}\"}}\n"));
        format!("{{\"type\":\"suite\",\"event\":\"started\"}}\n{}{rest}", starts.collect::<String>())
    };
    for (text, want) in [
        (go("run:A fail"), &["A"][..]),
        (go("run:A run:A/x fail"), &["A", "A/x"]),
        (go("run:A run:B fail"), &[]),
        (go("run:A run:B output:A fail:A fail"), &["A"]),
        (go("run:A"), &[]),
        (libtest(&["a"], ""), &["a"]),
        (libtest(&["a", "b"], ""), &[]),
        (libtest(&["a"], "{\"type\":\"te"), &[]),
    ] {
        let report = report(text.as_bytes()).unwrap();
        let blamed = Vec::from_iter(report.cases.iter().filter(|case| case.outcome.failed()).map(Case::name));
        assert!(blamed == want && !is_clean(&report), "{text}{report:?}");
    }
}

#[test]
fn tap_that_was_copied_from_a_terminal_loses_no_test() {
    let tap = "1..2\nok 1 - adds\nnot ok 2 - divides\n";
    let coloured = tap.lines().map(|line| format!("\x1b[31m{line}\x1b[0m\n")).collect();
    for text in [coloured, tap.replace('\n', "\r"), tap.replace(' ', "\u{a0}")] {
        let report = report(text.as_bytes()).unwrap();
        assert_eq!((counts(&report), report.cases[1].name(), &report.incomplete), ([1, 1, 0], "divides", &None));
    }
}

#[test]
fn every_sample_reads_the_same_however_it_was_saved() {
    for (name, want, clean) in expected() {
        let text = String::from_utf8(sample(&name)).unwrap();
        let utf16 = |to_bytes: fn(u16) -> [u8; 2], bom: &str| {
            format!("{bom}{text}").encode_utf16().flat_map(to_bytes).collect()
        };
        let spaced = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n\r\n"));
        for bytes in [
            text.clone().into(),
            spaced.into(),
            utf16(u16::to_le_bytes, "\u{feff}"),
            utf16(u16::to_be_bytes, ""),
            text.trim_end().into(),
        ] as [Vec<u8>; 5]
        {
            let report = report(&bytes).unwrap_or_else(|error| panic!("{name}: {error:#}"));
            assert_eq!(counts(&report), want, "{name}");
            assert!(clean == "-" || is_clean(&report) == (clean == "yes"), "{name}: {report:?}");
        }
    }
}

#[test]
fn a_cut_off_report_never_looks_clean() {
    // A stream of events has no end record, so it is left out.
    for name in [
        "go/pass.jsonl",
        "libtest/pass.jsonl",
        "bazel/pass.jsonl",
        "jest/pass.json",
        "mocha/pass.json",
        "playwright/pass.json",
        "nextest/pass.xml",
    ] {
        let bytes = sample(name);
        for end in (0..bytes.trim_ascii_end().len()).step_by(7) {
            assert!(!report(&bytes[..end]).is_ok_and(|report| is_clean(&report)), "{name} cut at {end}");
        }
    }
    let events = sample("other/events.jsonl");
    let cut = report(&events[..events.len() - 9]).unwrap();
    assert!(counts(&cut) == [0, 1, 0] && cut.incomplete.is_some());
}

#[test]
fn a_malformed_report_is_refused_with_its_line_and_cause() {
    let events = String::from_utf8(sample("other/events.jsonl")).unwrap();
    assert!(refusal(events.replace("\"pass\"", "\"maybe\"")).starts_with("line 3: `maybe` is not one of pass,"));
    assert!(refusal(events.replace("{\"build_finished\":{}}}", "")).starts_with("line 2: "));
    assert!(refusal(events.replace("\"schema_version\":1", "\"schema_version\":2")).contains("Upgrade flakelab"));
    assert!(refusal("<testsuite>\n<testcase>\n</testsuite>\n").starts_with("line 3: "));
    assert!(refusal("ok  \texample.com/a\t0.1s\n").contains("no test report"));
}

#[test]
fn limits_hold_and_no_entity_is_expanded() {
    assert!(refusal("<testsuite>".repeat(257)).contains("nested more than 256 deep"));
    let huge = "x".repeat(17 << 20);
    for text in [
        format!("<testsuite>{huge}"),
        format!("{{\"Action\":\"{huge}"),
        format!("{{\"testResults\": [\"{huge}"),
        format!("1..1\n{huge}"),
    ] {
        assert!(refusal(text).contains("limit of 16 MiB"));
    }
    let entities = r#"<!DOCTYPE a [<!ENTITY x SYSTEM "file:///etc/passwd"><!ENTITY y "&x;&x;">]><testsuite><testcase name="&y;"/></testsuite>"#;
    assert_eq!(report(entities.as_bytes()).unwrap().cases[0].name(), "&y;");
}

#[test]
fn other_encodings_and_control_characters_are_read() {
    let latin = b"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'><failure>\x1b[31m\0</failure></testcase></testsuite>";
    assert_eq!(report(latin).unwrap().cases[0].name(), "café");
}

/// A mutation fuzzer. `FLAKELAB_FUZZ` sets the rounds per sample, and the seed with it.
#[test]
fn no_mutation_of_a_sample_panics() {
    let rounds = std::env::var("FLAKELAB_FUZZ").map_or(12, |rounds| rounds.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(rounds);
    let samples: Vec<_> = expected().iter().map(|(name, ..)| sample(name)).filter(|bytes| bytes.len() < 8000).collect();
    let pieces = [
        "\"",
        "<",
        "</",
        "/>",
        "{",
        "}",
        "[",
        "]",
        "\n",
        "\\",
        "#",
        "&",
        "é",
        "\0",
        "-1",
        "1e999",
        "4294967295",
        "18446744073709551615",
        "null",
        "    ",
    ];
    for original in &samples {
        for _ in 0..rounds {
            let mut bytes = original.clone();
            for _ in 0..rng.usize(1..4) {
                let (at, other) = (rng.usize(..=bytes.len()), &samples[rng.usize(..samples.len())]);
                let donor = &other[rng.usize(..other.len())..];
                let insert = if rng.bool() {
                    pieces[rng.usize(..pieces.len())].as_bytes()
                } else {
                    &donor[..donor.len().min(rng.usize(..80))]
                };
                bytes.splice(at..bytes.len().min(at + rng.usize(..12)), insert.iter().copied());
            }
            let survived = std::panic::catch_unwind(|| drop(report(&bytes)));
            assert!(survived.is_ok(), "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
}
