//! The answers of `scan` and `baseline findings`.

use super::campaign::Rerun;
use crate::app::{self, Listing};
use crate::model::{self, Hidden, Lang, Verdict};
use serde::Serialize;

#[derive(Serialize)]
pub struct Scan {
    scope: String,
    enabled: bool,
    files_scanned: usize,
    findings: Vec<Finding>,
    hidden: HiddenCounts,
    notices: Vec<String>,
    /// Present only under `--show-hidden`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_findings: Option<Vec<Finding>>,
}

#[derive(Serialize)]
struct HiddenCounts {
    baseline: usize,
    suppressed: usize,
}

impl Scan {
    pub fn new(lang: Lang, scan: &app::Scan, listing: Listing) -> Self {
        let convert = |finding| Finding::new(lang, scan, finding);
        let hidden = scan.hidden_counts();
        let hidden_findings = match listing {
            Listing::Visible => None,
            Listing::WithHidden => Some(scan.all().filter(|finding| finding.hidden.is_some()).map(convert).collect()),
        };
        Self {
            scope: scan.scope.to_string(),
            enabled: !scan.is_off,
            files_scanned: scan.file_count(),
            findings: scan.findings().map(convert).collect(),
            hidden: HiddenCounts { baseline: hidden.by_baseline, suppressed: hidden.by_comment },
            notices: scan.notices().collect(),
            hidden_findings,
        }
    }
}

#[derive(Serialize)]
struct Finding {
    rule: String,
    severity: &'static str,
    file: String,
    line: u32,
    column: usize,
    /// The test's own name. In a helper or a fixture, this and `test_id` are null.
    test: Option<String>,
    test_id: Option<String>,
    title: String,
    suggestion: String,
    fingerprint: String,
    /// Present only on a finding that fails no scan, because both its rule is new to the team and its code is old.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    advisory: bool,
    #[serde(flatten)]
    hidden: Option<HiddenBy>,
    #[serde(flatten)]
    confirmation: Option<Confirmation>,
}

impl Finding {
    fn new(lang: Lang, scan: &app::Scan, finding: &model::Finding) -> Self {
        Self {
            rule: finding.rule.clone(),
            severity: finding.severity.as_str(),
            file: finding.file.clone(),
            line: finding.line,
            column: finding.columns().start,
            test: finding.test_name.clone(),
            test_id: finding.test.as_ref().map(ToString::to_string),
            title: lang.title(finding),
            suggestion: lang.suggestion(finding),
            fingerprint: finding.fingerprint.clone(),
            advisory: finding.is_advisory,
            hidden: finding.hidden.as_ref().map(HiddenBy::from),
            confirmation: Confirmation::new(lang, scan, finding),
        }
    }
}

/// The fields that a hidden finding adds.
#[derive(Serialize)]
#[serde(tag = "hidden_by", rename_all = "snake_case")]
enum HiddenBy {
    Baseline,
    Comment { reason: String },
}

impl From<&Hidden> for HiddenBy {
    fn from(hidden: &Hidden) -> Self {
        match hidden {
            Hidden::Baseline => Self::Baseline,
            Hidden::Suppressed(reason) => Self::Comment { reason: reason.clone() },
        }
    }
}

/// The fields that `--rerun` adds to a finding.
#[derive(Serialize)]
struct Confirmation {
    verdict: Option<&'static str>,
    confirmed: bool,
    note: String,
    rerun: Option<Rerun>,
}

impl Confirmation {
    fn new(lang: Lang, scan: &app::Scan, finding: &model::Finding) -> Option<Self> {
        let note = lang.confirmation(scan, finding)?;
        let result = scan.campaign_for(finding);
        let verdict = result.map(|result| result.campaign.verdict());
        Some(Self {
            verdict: verdict.map(Verdict::as_str),
            confirmed: verdict == Some(Verdict::Flaky),
            note,
            rerun: result.map(|result| Rerun::new(lang, result)),
        })
    }
}

/// The answer of `baseline findings`.
#[derive(Serialize)]
pub struct Baseline {
    pub path: &'static str,
    pub added: usize,
    pub pruned: usize,
    /// How many entries match no finding and were kept.
    pub unmatched: usize,
    pub total: usize,
}
