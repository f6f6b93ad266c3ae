use super::{TestId, words};
use std::ops::Range;

words! {
    Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

/// A risky place in test code.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    /// The whole source line, and the bytes of it to underline.
    pub code: String,
    pub span: Range<usize>,
    /// The enclosing test and its innermost name. Helpers and fixtures have neither.
    pub test: Option<TestId>,
    pub test_name: Option<String>,
    pub fingerprint: String,
}

impl Finding {
    /// The first and one-past-last underlined characters, counted from 1.
    pub fn columns(&self) -> Range<usize> {
        let column = |at: usize| self.code.get(..at).map_or(0, |before| before.chars().count()) + 1;
        column(self.span.start)..column(self.span.end)
    }
}
