//! Findings as cards for a terminal, with the risky code underlined.

use super::marks;
use super::style::{Look, Tone};
use crate::app::{Listing, Scan};
use crate::model::{Finding, text};
use std::ops::Range;

/// The risky code, and the code on each side of it, is cut to this many columns. A minified file has very long lines.
const MOST_CODE_COLUMNS: usize = 100;

pub fn scan(look: Look, scan: &Scan, listing: Listing) -> String {
    let cards: String = scan.listed(listing).map(|finding| card(look, scan, finding)).collect();
    format!("{cards}{}\n", text::one_line(&look.lang.total(scan)))
}

fn card(look: Look, scan: &Scan, finding: &Finding) -> String {
    let tone = marks::severity_tone(finding.severity);
    let rule = look.paint(tone, &format!("{} {}:", finding.severity, text::one_line(&finding.rule)));
    let title = look.paint(Tone::Strong, &look.lang.title(finding));
    let test = finding.test_name.as_deref().unwrap_or("-");

    let mut lines = vec![
        format!("{rule} {title}"),
        text::one_line(&format!("  {}:{}  {test}", finding.file, finding.line)),
        underlined_code(look, tone, finding),
    ];
    for remark in look.lang.remarks(scan, finding) {
        lines.push(format!("  {remark}"));
    }
    lines.join("\n") + "\n\n"
}

/// Two lines: the code after its line number, and carets under the risky part.
fn underlined_code(look: Look, tone: Tone, finding: &Finding) -> String {
    let code_in = |bytes: Range<usize>| text::one_line(finding.code.get(bytes).unwrap_or_default());
    let before = text::fit_end(code_in(0..finding.span.start).trim_start(), MOST_CODE_COLUMNS);
    let risky = text::fit(&code_in(finding.span.clone()), MOST_CODE_COLUMNS);
    let after = text::fit(&code_in(finding.span.end..finding.code.len()), MOST_CODE_COLUMNS);

    let number = finding.line.to_string();
    let margin = " ".repeat(number.len());
    let bar = look.paint(Tone::Quiet, "│");
    let indent = " ".repeat(text::width(&before));
    let carets = look.paint(tone, &"^".repeat(text::width(&risky).max(1)));
    format!("  {number} {bar} {before}{risky}{after}\n  {margin} {bar} {indent}{carets}")
}
