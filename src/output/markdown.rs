//! Findings and runs as Markdown, for a pull request or a job's summary.

use super::questions::{self, Answer};
use super::{escape, runs};
use crate::app::{Listing, Overview, RunReport, Scan};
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

/// The run, and where the project stands. That comes before the run's tests, which can fill many screens.
pub fn job_summary(report: &RunReport, overview: &Overview) -> String {
    let answers = [questions::default_branch, questions::chores, questions::costliest, questions::progress];
    let items = answers.map(|answer| answer_item(&answer(overview)));
    let pointer = "`flakelab history TEST` tells a test's story, and its next step.".to_owned();
    [heading(report), vec![items.join("\n"), pointer], details(report)].concat().join("\n\n") + "\n\n"
}

fn answer_item(answer: &Answer) -> String {
    let mut parts = Vec::from_iter(answer.gist.iter().map(|gist| escape::markdown(&gist.text)));
    for mention in &answer.tests {
        let state = escape::markdown(&format!("{}{}", mention.state.text, mention.addressee()));
        parts.push(format!("{} {state}", escape::code_span(mention.test.leaf())));
    }
    parts.extend(answer.remarks.iter().map(|remark| escape::markdown(remark)));
    format!("- **{}** {}", escape::markdown(&answer.question), parts.join(" · "))
}

fn heading(report: &RunReport) -> Vec<String> {
    let identity = escape::markdown(&runs::identity(report));
    let classes = escape::markdown(&runs::classes(&report.run));
    vec![format!("## flakelab {}", runs::headline(&report.run)), format!("{identity}: {classes}")]
}

fn details(report: &RunReport) -> Vec<String> {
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
