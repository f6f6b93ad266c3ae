//! What `import` says about each report.

use super::phrases;
use crate::app::{Imported, Imports};
use crate::model::text;

pub fn summary(imports: &Imports) -> String {
    let mut lines: Vec<String> = imports.files.iter().flat_map(lines_about).collect();
    lines.extend(imports.unread.iter().map(|file| format!("{}: not read: {}", file.path, file.why)));
    let others = imports.ignored.len() - imports.unread.len();
    if others > 0 {
        lines.push(format!("Left out {}: no test report, or a copy of one.", text::count(others, "other file")));
    }
    phrases::safe_lines(&lines)
}

fn lines_about(file: &Imported) -> Vec<String> {
    if let Some(error) = &file.error {
        return vec![format!("{}: refused: {error}", file.path)];
    }
    let mut lines = vec![format!("{}: {}, {}", file.path, file.format.unwrap_or_default(), counts(file))];
    if let Some(reason) = &file.incomplete_because {
        lines.push(format!("  incomplete: {reason}"));
    }
    for error in &file.run_errors {
        lines.push(format!("  {error}"));
    }
    lines
}

fn counts(file: &Imported) -> String {
    let mut counts = format!("{} passed, {} failed, {} skipped", file.passed, file.failed, file.skipped);
    let unusual_counts = [
        (file.unobserved, "without a result"),
        (file.cached, "from a cache"),
        (file.passed_over, "other events passed over"),
    ];
    for (count, label) in unusual_counts {
        if count > 0 {
            counts += &format!(", {count} {label}");
        }
    }
    let attempts = file.passed + file.failed + file.skipped + file.unobserved;
    if attempts > 0 && file.added == 0 {
        counts += " (already stored)";
    }
    counts
}
