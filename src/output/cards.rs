//! Findings as cards, with the code underlined.

use super::{Look, Tone, marks};
use crate::app::Scan;
use crate::model::{Finding, text};

/// Code before and after the finding is cut to this, for minified files.
const ROOM: usize = 100;

pub fn scan(look: Look, scan: &Scan, show_hidden: bool) -> String {
    scan.listed(show_hidden).map(|finding| card(look, scan, finding)).collect::<String>()
        + &text::one_line(&look.lang.total(scan))
        + "\n"
}

fn card(look: Look, scan: &Scan, finding: &Finding) -> String {
    let tone = marks::severity_tone(finding.severity);
    let part = |range: std::ops::Range<usize>| text::one_line(finding.code.get(range).unwrap_or_default());
    let before = text::fit_end(part(0..finding.span.start).trim_start(), ROOM);
    let marked = text::fit(&part(finding.span.clone()), ROOM);
    let after = text::fit(&part(finding.span.end..finding.code.len()), ROOM);
    let number = finding.line.to_string();
    let (margin, bar) = (" ".repeat(number.len()), look.paint(Tone::Quiet, "│"));
    let lines = [
        format!(
            "{} {}",
            look.paint(tone, &format!("{} {}:", finding.severity, text::one_line(&finding.rule))),
            look.paint(Tone::Strong, &look.lang.title(finding))
        ),
        text::one_line(&format!(
            "  {}:{}  {}",
            finding.file,
            finding.line,
            finding.test_name.as_deref().unwrap_or("-")
        )),
        format!("  {number} {bar} {before}{marked}{after}"),
        format!(
            "  {margin} {bar} {}{}",
            " ".repeat(text::width(&before)),
            look.paint(tone, &"^".repeat(text::width(&marked).max(1)))
        ),
    ];
    let remarks = look.lang.remarks(scan, finding).into_iter().map(|remark| format!("  {remark}"));
    lines.into_iter().chain(remarks).collect::<Vec<_>>().join("\n") + "\n\n"
}
