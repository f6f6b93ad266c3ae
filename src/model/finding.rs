//! What a scan finds in test code.

use super::{TestId, string_enum};
use serde::{Deserialize, Serialize};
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

/// A generation of the built-in rules. Each release that finds more than the one before it starts a new edition, so
/// that an upgrade can tell which findings a team has never been shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edition(u32);

impl Edition {
    pub const FIRST: Self = Self(1);
    pub const SECOND: Self = Self(2);
    pub const LATEST: Self = Self::SECOND;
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
    /// The first edition of the rules that would have reported it with this config.
    pub edition: Edition,
    /// Whether it is in old code, and is from an edition that the team has not adopted. It then fails no scan.
    pub is_advisory: bool,
}

impl Finding {
    pub fn fails_at(&self, threshold: Threshold) -> bool {
        !self.is_advisory && threshold.is_met_by(self.severity)
    }

    /// The first and one-past-last underlined characters, counted from 1.
    pub fn columns(&self) -> Range<usize> {
        let column = |offset: usize| self.code.get(..offset).map_or(0, |before| before.chars().count()) + 1;
        column(self.span.start)..column(self.span.end)
    }
}
