//! Findings, hunts and runs as workflow commands, which GitHub Actions turns into annotations.

use super::diagnosis::causes;
use super::findings::Level;
use super::style::{Tone, Toned};
use super::{hunt, phrases, runs};
use crate::app::{RunReport, Scan};
use crate::model::hunt::{Failed, Flake, Hunt};
use crate::model::trace::SourceLine;
use crate::model::{Finding, Lang, RunTest, TestId, text};

pub fn scan(lang: Lang, scan: &Scan) -> String {
    let mut lines: Vec<String> = scan.findings().map(|finding| finding_annotation(lang, scan, finding)).collect();
    // The total names the revision that the user gave, and `::` in a line could start a command.
    lines.push(text::one_line(&lang.total(scan)).replace("::", ":"));
    lines.join("\n") + "\n"
}

fn finding_annotation(lang: Lang, scan: &Scan, finding: &Finding) -> String {
    let columns = finding.columns();
    let properties = format!(
        "file={},line={},col={},endColumn={},title={}",
        escape_property(&finding.file),
        finding.line,
        columns.start,
        columns.end,
        escape_property(&format!("{}: {}", finding.rule, lang.title(finding))),
    );
    annotation(Level::of(finding.severity), &properties, &lang.message(scan, finding))
}

pub fn hunt(hunt: &Hunt) -> String {
    let groups = hunt.groups();
    let mut lines = Vec::from_iter(
        groups.iter().flat_map(|group| &group.flakes).map(|flake| flake_annotation(Level::Error, flake)),
    );
    lines.extend(hunt.broken.iter().map(|broken| failure_annotation(Level::Warning, "broken, not flaky", broken)));
    lines.extend(
        hunt.leads.iter().map(|lead| failure_annotation(Level::Note, "failed in a sweep, not proved flaky", lead)),
    );
    lines.extend(hunt.advice.iter().map(|flake| flake_annotation(Level::Note, flake)));
    lines.extend(hunt.gaps.iter().map(|gap| annotation(Level::Warning, "title=flakelab hunt is not finished", gap)));
    lines.push(hunt::headline(hunt).text);
    lines.join("\n") + "\n"
}

fn flake_annotation(level: Level, flake: &Flake) -> String {
    let message = [
        causes::sentence(flake.cause, Some(&flake.proof)),
        format!("It {}: {}", causes::evidence(&flake.proof), text::headline(&flake.proof.message)),
        causes::usual_fix(flake.cause, &flake.culprits).into(),
        format!("To reproduce: {}", phrases::command(&flake.reproducer)),
    ];
    annotation(level, &test_properties(flake.cause.as_str(), &flake.test, flake.place.as_ref()), &message.join("\n"))
}

fn failure_annotation(level: Level, label: &str, failed: &Failed) -> String {
    let message = format!("It failed in {} sweeps: {}", phrases::ratio(failed.tally), failed.message);
    annotation(level, &test_properties(label, &failed.test, failed.place.as_ref()), &message)
}

fn test_properties(label: &str, test: &TestId, place: Option<&SourceLine>) -> String {
    let title = escape_property(&format!("{label}: {test}"));
    match place {
        Some(place) => format!("file={},line={},title={title}", escape_property(&place.file), place.line),
        None => format!("file={},title={title}", escape_property(test.path())),
    }
}

pub fn run(report: &RunReport) -> String {
    let judged_tests = report.tests.iter().filter(|test| test.reason.is_some());
    let mut lines: Vec<String> = judged_tests.map(test_annotation).collect();
    lines.extend(runs::footnotes(report).iter().map(footnote_annotation));
    lines.push(runs::headline(&report.run));
    lines.join("\n") + "\n"
}

fn test_annotation(test: &RunTest) -> String {
    let level = if test.blocks { Level::Error } else { Level::Note };
    let file = escape_property(test.id.path());
    let title = escape_property(&format!("{}: {}", runs::class_name(test.class), test.name()));
    annotation(level, &format!("file={file},title={title}"), &runs::remarks(test).join("\n"))
}

fn footnote_annotation(footnote: &Toned) -> String {
    let level = if matches!(footnote.tone, Tone::Bad | Tone::Warning) { Level::Warning } else { Level::Note };
    annotation(level, "title=flakelab", &footnote.text)
}

/// The properties must have been escaped. The message may be untrusted.
fn annotation(level: Level, properties: &str, message: &str) -> String {
    let command = match level {
        Level::Note => "notice",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    format!("::{command} {properties}::{}", escape_message(message))
}

fn escape_message(untrusted: &str) -> String {
    text::clean(untrusted).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(untrusted: &str) -> String {
    escape_message(untrusted).replace(':', "%3A").replace(',', "%2C")
}
