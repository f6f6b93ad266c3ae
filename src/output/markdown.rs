//! Findings and runs as Markdown, for a pull request or a job summary.

use super::{Lang, runs};
use crate::app::{RunReport, Scan};
use crate::model::{Finding, text};

/// Untrusted text, on one line, with nothing that Markdown, HTML or a mention would act on.
pub fn escape(words: &str) -> String {
    let escaped = |c| match c {
        '<' | '>' | '&' | '@' => format!("&#{};", c as u32),
        '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '!' | '$' => format!("\\{c}"),
        c => c.to_string(),
    };
    text::one_line(words).chars().map(escaped).collect::<String>().replace("://", ":\u{200b}//")
}

/// A fence longer than any run of backticks inside.
fn fence(code: &str, least: usize) -> String {
    "`".repeat(least.max(code.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1))
}

pub fn block(code: &str) -> String {
    format!("{0}\n{code}\n{0}", fence(code, 3))
}

fn code_span(code: &str) -> String {
    let (code, gap) = (text::one_line(code), if code.contains('`') { " " } else { "" });
    format!("{0}{gap}{code}{gap}{0}", fence(&code, 1))
}

pub fn scan(lang: Lang, scan: &Scan, show_hidden: bool) -> String {
    let section = |finding: &Finding| {
        let code = text::fit(text::one_line(&finding.code).trim(), 300);
        let test = finding.test_name.as_deref().map(|name| format!(" · {}", code_span(name))).unwrap_or_default();
        let mut parts = vec![
            format!("### {} {}: {}", finding.severity, code_span(&finding.rule), escape(&lang.title(finding))),
            code_span(&format!("{}:{}", finding.file, finding.line)) + &test,
            block(&code),
        ];
        parts.extend(lang.remarks(scan, finding).iter().map(|remark| escape(remark)));
        parts.join("\n\n") + "\n\n"
    };
    format!(
        "## flakelab\n\n{}\n\n{}",
        escape(&lang.total(scan)),
        scan.listed(show_hidden).map(section).collect::<String>()
    )
    .trim_end()
    .to_owned()
        + "\n"
}

pub fn run(report: &RunReport) -> String {
    // A job's summary holds 1 MiB.
    const MOST_ROWS: usize = 300;
    let notable: Vec<_> = report.tests.iter().filter(|test| test.is_notable()).collect();
    let rows = notable.iter().take(MOST_ROWS).map(|test| {
        let gate = if test.blocks { "**blocks**" } else { "" };
        format!(
            "| {} | {} | {gate} | {} |\n",
            escape(test.class.as_str()),
            escape(&test.name()),
            escape(&runs::remarks(test).join("; "))
        )
    });
    let table = (!notable.is_empty())
        .then(|| format!("| Class | Test | Gate | Details |\n| --- | --- | --- | --- |\n{}", rows.collect::<String>()));
    let more = (notable.len() > MOST_ROWS).then(|| format!("And {} more.\n", notable.len() - MOST_ROWS));
    let notes: String = runs::footnotes(report).iter().map(|note| format!("- {}\n", escape(&note.text))).collect();
    let head = format!(
        "## flakelab {}\n\n{}: {}\n",
        runs::headline(&report.run),
        escape(&runs::identity(report)),
        escape(&runs::classes(&report.run))
    );
    [Some(head), table, more, Some(notes).filter(|it| !it.is_empty())]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untrusted_text_stays_text() {
        assert_eq!(escape("<b>@all [x](y)\n# *"), r"&#60;b&#62;&#64;all \[x\](y) \# \*");
        assert_eq!(code_span("a `` b"), "``` a `` b ```");
    }
}
