//! A run as JUnit XML, in Surefire's dialect, which has a place for every attempt.

use crate::app::RunReport;
use crate::model::time::Moment;
use crate::model::{Attempt, RunTest, text};

/// Text that is safe in XML and HTML, in an element or a quoted attribute.
pub fn escape(words: &str) -> String {
    quick_xml::escape::escape(text::clean(words).replace(['\u{fffe}', '\u{ffff}'], "")).into()
}

fn element(tag: &str, attempt: &Attempt) -> String {
    let (message, output) = (escape(attempt.message()), escape(&attempt.output));
    let body = if tag == "failure" { output } else { format!("<stackTrace>{output}</stackTrace>") };
    format!("      <{tag} type=\"{}\" message=\"{message}\">{body}</{tag}>\n", attempt.outcome)
}

/// Only what blocks the gate is a `failure`, so that a CI's own reading of the file agrees with ours.
fn case(test: &RunTest) -> String {
    let skipped = |why: &str| format!("      <skipped message=\"{}\"/>\n", escape(why));
    let failures = |first, rest| {
        test.failures().enumerate().map(|(at, it)| element(if at == 0 { first } else { rest }, it)).collect::<String>()
    };
    let body = match test.tally() {
        _ if test.blocks => failures("failure", "rerunFailure"),
        tally if tally.passes > 0 => failures("flakyFailure", "flakyFailure"),
        _ => skipped(
            &Some(super::runs::remarks(test).join("; ")).filter(|it| !it.is_empty()).unwrap_or(test.class.to_string()),
        ),
    };
    let (name, seconds) = (test.name(), test.each_attempt().map(|it| it.duration_ms).sum::<f64>() / 1000.0);
    let (class, name) = name.split_once("::").unwrap_or(("", &name));
    format!(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{seconds:.3}\">\n      \
         <properties><property name=\"flakelab.class\" value=\"{}\"/></properties>\n{body}    </testcase>\n",
        escape(class),
        escape(name),
        test.class
    )
}

pub fn run(RunReport { run, tests, .. }: &RunReport) -> String {
    let gap = |gap: &String| {
        format!(
            "    <testcase classname=\"flakelab\" name=\"unaccounted for\">\n      <error message=\"{}\"/>\n    </testcase>\n",
            escape(gap)
        )
    };
    let tests: Vec<&RunTest> = tests.iter().filter(|test| !test.attempts.is_empty()).collect();
    let cases: String = tests.iter().map(|test| case(test)).chain(run.extent.gaps.iter().map(gap)).collect();
    let (failures, errors) = (tests.iter().filter(|test| test.blocks).count(), run.extent.gaps.len());
    let skipped = tests.iter().filter(|test| !test.blocks && test.tally().passes == 0).count();
    let counts =
        format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"", tests.len() + errors);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  \
         <testsuite name=\"{}\" timestamp=\"{}\" {counts}>\n{cases}  </testsuite>\n</testsuites>\n",
        escape(&run.project),
        String::from(Moment(run.started_at))
    )
}
