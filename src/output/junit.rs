//! A run as JUnit XML, in Surefire's dialect, which has a place for every attempt.
//!
//! Only a test that blocks the gate gets a `failure`, so that a CI which reads the file agrees with the gate.

use super::{escape, runs};
use crate::app::RunReport;
use crate::model::time::Moment;
use crate::model::{Attempt, RunTest};

pub fn run(report: &RunReport) -> String {
    let run = &report.run;
    let gaps = &run.extent.gaps;
    let tests: Vec<&RunTest> = report.tests.iter().filter(|test| !test.attempts.is_empty()).collect();

    let total = tests.len() + gaps.len();
    let failures = tests.iter().filter(|test| test.blocks).count();
    let skipped = tests.iter().filter(|test| is_shown_as_skipped(test)).count();
    let counts = format!(r#"tests="{total}" failures="{failures}" errors="{}" skipped="{skipped}""#, gaps.len());
    let name = escape::xml(&run.project);
    let timestamp = String::from(Moment(run.started_at));

    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        format!("<testsuites {counts}>"),
        format!(r#"  <testsuite name="{name}" timestamp="{timestamp}" {counts}>"#),
    ];
    for test in tests {
        lines.extend(test_case(test));
    }
    for gap in gaps {
        lines.extend(gap_case(gap));
    }
    lines.push("  </testsuite>".into());
    lines.push("</testsuites>".into());
    lines.join("\n") + "\n"
}

/// A test that never passed and yet does not block, such as one in the quarantine, is neither green nor red.
fn is_shown_as_skipped(test: &RunTest) -> bool {
    !test.blocks && test.tally().passes == 0
}

fn test_case(test: &RunTest) -> Vec<String> {
    let full_name = escape::xml(&test.name());
    let (class_name, name) = full_name.split_once("::").unwrap_or(("", &full_name));
    let seconds = test.each_attempt().map(|attempt| attempt.duration_ms).sum::<f64>() / 1000.0;

    let mut lines = vec![
        format!(r#"    <testcase classname="{class_name}" name="{name}" time="{seconds:.3}">"#),
        format!(r#"      <properties><property name="flakelab.class" value="{}"/></properties>"#, test.class),
    ];
    if is_shown_as_skipped(test) {
        lines.push(skipped_element(test));
    } else if test.blocks {
        let mut failures = test.failures();
        lines.extend(failures.next().map(failure_element));
        lines.extend(failures.map(|retry| retry_element("rerunFailure", retry)));
    } else {
        lines.extend(test.failures().map(|failure| retry_element("flakyFailure", failure)));
    }
    lines.push("    </testcase>".into());
    lines
}

fn skipped_element(test: &RunTest) -> String {
    let remarks = runs::remarks(test).join("; ");
    let message = if remarks.is_empty() { test.class.as_str() } else { &remarks };
    format!(r#"      <skipped message="{}"/>"#, escape::xml(message))
}

fn failure_element(attempt: &Attempt) -> String {
    format!("      <failure {}>{}</failure>", failure_attributes(attempt), escape::xml(&attempt.output))
}

fn retry_element(tag: &str, attempt: &Attempt) -> String {
    let output = escape::xml(&attempt.output);
    format!("      <{tag} {}><stackTrace>{output}</stackTrace></{tag}>", failure_attributes(attempt))
}

fn failure_attributes(attempt: &Attempt) -> String {
    format!(r#"type="{}" message="{}""#, attempt.outcome, escape::xml(attempt.message()))
}

/// Whatever the run cannot account for is an error, so that the file does not look green.
fn gap_case(gap: &str) -> [String; 3] {
    [
        r#"    <testcase classname="flakelab" name="unaccounted for">"#.into(),
        format!(r#"      <error message="{}"/>"#, escape::xml(gap)),
        "    </testcase>".into(),
    ]
}
