use super::{TestId, string_enum};
use std::ops::Range;

string_enum! {
    Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

string_enum! {
    /// The least severity that fails a scan.
    #[derive(Default)]
    Threshold {
        Critical = "critical",
        High = "high",
        Medium = "medium",
        Low = "low",
        Info = "info",
        Any = "any",
        #[default]
        None = "none",
    }
}

impl Threshold {
    pub fn is_met_by(self, severity: Severity) -> bool {
        self == Self::Any || self.as_str().parse().is_ok_and(|least: Severity| severity >= least)
    }
}

string_enum! {
    /// The language of findings and verdicts.
    #[derive(Default)]
    Lang {
        #[default]
        English = "en",
        Turkish = "tr",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Hidden {
    Baseline,
    /// By a comment, for this reason.
    Suppressed(String),
}

/// A risky place in test code.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// What a team's own rule says. The built-in rules' texts are in the catalogs.
    pub message: Option<String>,
    pub file: String,
    pub line: u32,
    /// The whole source line, and the bytes of it to underline.
    pub code: String,
    pub span: Range<usize>,
    /// The enclosing test and its innermost name. Helpers and fixtures have neither.
    pub test: Option<TestId>,
    pub test_name: Option<String>,
    pub fingerprint: String,
    pub hidden: Option<Hidden>,
}

impl Finding {
    /// The first and one-past-last underlined characters, counted from 1.
    pub fn columns(&self) -> Range<usize> {
        let column = |at: usize| self.code.get(..at).map_or(0, |before| before.chars().count()) + 1;
        column(self.span.start)..column(self.span.end)
    }
}
