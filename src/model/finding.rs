//! What a scan finds in test code.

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
        let least = match self {
            Self::Critical => Severity::Critical,
            Self::High => Severity::High,
            Self::Medium => Severity::Medium,
            Self::Low => Severity::Low,
            Self::Info | Self::Any => Severity::Info,
            Self::None => return false,
        };
        severity >= least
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

/// Why a finding is not shown.
#[derive(Clone, Debug, PartialEq)]
pub enum Hidden {
    /// The team has accepted it.
    Baseline,
    /// A comment suppresses it, and gives this reason.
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
    /// The whole source line.
    pub code: String,
    /// The bytes of that line to underline.
    pub span: Range<usize>,
    /// The enclosing test. Helpers and fixtures have none.
    pub test: Option<TestId>,
    /// That test's innermost name.
    pub test_name: Option<String>,
    pub fingerprint: String,
    pub hidden: Option<Hidden>,
}

impl Finding {
    /// The first and one-past-last underlined characters, counted from 1.
    pub fn columns(&self) -> Range<usize> {
        let column = |offset: usize| self.code.get(..offset).map_or(0, |before| before.chars().count()) + 1;
        column(self.span.start)..column(self.span.end)
    }
}
