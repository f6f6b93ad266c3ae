//! Findings and runs as GitHub Actions workflow commands, which become annotations.

use super::findings::Level;
use super::{Lang, Tone, runs};
use crate::app::{RunReport, Scan};
use crate::model::{Finding, text};

fn data(words: &str) -> String {
    text::clean(words).replace('%', "%25").replace('\n', "%0A")
}

fn property(words: &str) -> String {
    data(words).replace(':', "%3A").replace(',', "%2C")
}

pub fn scan(lang: Lang, scan: &Scan) -> String {
    let command = |finding: &Finding| {
        let level = match Level::of(finding.severity) {
            Level::Note => "notice",
            Level::Warning => "warning",
            Level::Error => "error",
        };
        let (file, line, columns) = (property(&finding.file), finding.line, finding.columns());
        let title = property(&format!("{}: {}", finding.rule, lang.title(finding)));
        let message = data(&lang.message(scan, finding));
        format!(
            "::{level} file={file},line={line},col={},endColumn={},title={title}::{message}\n",
            columns.start, columns.end
        )
    };
    scan.findings().map(command).collect::<String>() + &text::one_line(&lang.total(scan)).replace("::", ":") + "\n"
}

pub fn run(report: &RunReport) -> String {
    let tests = report.tests.iter().filter(|test| test.reason.is_some()).map(|test| {
        let (level, title) =
            (if test.blocks { "error" } else { "notice" }, property(&format!("{}: {}", test.class, test.name())));
        format!(
            "::{level} file={},title={title}::{}\n",
            property(test.id.path()),
            data(&runs::remarks(test).join("\n"))
        )
    });
    let notes = runs::footnotes(report).into_iter().map(|super::Toned { tone, text: note }| {
        format!(
            "::{} title=flakelab::{}\n",
            if matches!(tone, Tone::Bad | Tone::Warning) { "warning" } else { "notice" },
            data(&note)
        )
    });
    tests.chain(notes).collect::<String>() + &runs::headline(&report.run) + "\n"
}
