//! Findings and runs as Markdown, for a pull request or a job's summary.

use super::{escape, runs};
use crate::app::{Listing, RunReport, Scan};
use crate::model::{Finding, Lang, RunTest, text};

/// A job's summary on GitHub holds at most 1 MiB.
const MOST_ROWS: usize = 300;
const LONGEST_CODE_LINE: usize = 300;

pub fn scan(lang: Lang, scan: &Scan, listing: Listing) -> String {
    let mut paragraphs = vec!["## flakelab".to_owned(), escape::markdown(&lang.total(scan))];
    for finding in scan.listed(listing) {
        paragraphs.extend(finding_paragraphs(lang, scan, finding));
    }
    format!("{}\n", paragraphs.join("\n\n").trim_end())
}

fn finding_paragraphs(lang: Lang, scan: &Scan, finding: &Finding) -> Vec<String> {
    let title = escape::markdown(&lang.title(finding));
    let heading = format!("### {} {}: {title}", finding.severity, escape::code_span(&finding.rule));
    let mut place = escape::code_span(&format!("{}:{}", finding.file, finding.line));
    if let Some(test) = &finding.test_name {
        place += &format!(" · {}", escape::code_span(test));
    }
    let code = text::fit(text::one_line(&finding.code).trim(), LONGEST_CODE_LINE);

    let mut paragraphs = vec![heading, place, escape::code_block(&code)];
    paragraphs.extend(lang.remarks(scan, finding).iter().map(|remark| escape::markdown(remark)));
    paragraphs
}

pub fn run(report: &RunReport) -> String {
    [heading(report), details(report)].concat().join("\n\n") + "\n"
}

pub(super) fn heading(report: &RunReport) -> Vec<String> {
    let identity = escape::markdown(&runs::identity(report));
    let classes = escape::markdown(&runs::classes(&report.run));
    vec![format!("## flakelab {}", runs::headline(&report.run)), format!("{identity}: {classes}")]
}

pub(super) fn details(report: &RunReport) -> Vec<String> {
    let mut paragraphs = Vec::new();
    let notable: Vec<&RunTest> = report.tests.iter().filter(|test| test.is_notable()).collect();
    if !notable.is_empty() {
        let rows: Vec<String> = notable.iter().take(MOST_ROWS).map(|test| test_row(test)).collect();
        paragraphs.push(format!("| Class | Test | Gate | Details |\n| --- | --- | --- | --- |\n{}", rows.join("\n")));
    }
    if notable.len() > MOST_ROWS {
        paragraphs.push(format!("And {} more.", notable.len() - MOST_ROWS));
    }

    let footnotes: Vec<String> =
        runs::footnotes(report).iter().map(|footnote| format!("- {}", escape::markdown(&footnote.text))).collect();
    if !footnotes.is_empty() {
        paragraphs.push(footnotes.join("\n"));
    }
    paragraphs
}

fn test_row(test: &RunTest) -> String {
    let class = runs::class_name(test.class);
    let name = escape::markdown(&test.name());
    let gate = if test.blocks { "**blocks**" } else { "" };
    let details = escape::markdown(&runs::remarks(test).join("; "));
    format!("| {class} | {name} | {gate} | {details} |")
}
