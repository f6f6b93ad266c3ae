//! The result of a scan: the findings of each file, and the verdicts on the tests that they are in.

use super::source::SkipReason;
use crate::app::CampaignResult;
use crate::detect::Findings;
use crate::git::Scope;
use crate::model::{Finding, Hidden, Severity, TestId, Verdict};
use std::collections::BTreeMap;

/// For each test that was to be rerun, its campaign or else the reason why it could not be run.
pub type Verdicts = BTreeMap<TestId, Result<CampaignResult, String>>;

/// Which of a scan's findings are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    Visible,
    /// Also those that the baseline or a comment hides.
    WithHidden,
}

impl Listing {
    pub fn toggled(self) -> Self {
        match self {
            Self::Visible => Self::WithHidden,
            Self::WithHidden => Self::Visible,
        }
    }
}

/// How many findings are hidden, by what hides them.
#[derive(Clone, Copy, Debug)]
pub struct HiddenCounts {
    pub by_baseline: usize,
    pub by_comment: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub scope: Scope,
    /// Whether the config has switched the detector off.
    pub is_off: bool,
    /// The verdicts on the flagged tests, once they have been rerun.
    pub verdicts: Option<Verdicts>,
    /// For each changed test file, by path, its findings or else the reason why it was skipped.
    pub(super) files: BTreeMap<String, Result<Findings, SkipReason>>,
}

impl Scan {
    /// Every finding, hidden or not, in order of file and line.
    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.files.values().flatten().flat_map(|file| &file.findings)
    }

    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.files.values_mut().flatten().flat_map(|file| &mut file.findings)
    }

    /// The findings that count, which are those that neither the baseline nor a comment hides.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.all().filter(|finding| finding.hidden.is_none())
    }

    /// The findings to show: those that count, and the hidden ones too if they are asked for.
    pub fn listed(&self, listing: Listing) -> impl Iterator<Item = &Finding> {
        self.all().filter(move |finding| listing == Listing::WithHidden || finding.hidden.is_none())
    }

    /// How many findings the baseline hides, and how many comments do.
    pub fn hidden_counts(&self) -> HiddenCounts {
        let by_baseline = self.all().filter(|finding| finding.hidden == Some(Hidden::Baseline)).count();
        let by_comment = self.all().filter(|finding| matches!(finding.hidden, Some(Hidden::Suppressed(_)))).count();
        HiddenCounts { by_baseline, by_comment }
    }

    /// What the user should know beside the findings: the files that were skipped, and the comments that hide nothing.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.files.iter().flat_map(|(path, file)| match file {
            Ok(file) => file.notices.clone(),
            Err(reason) => vec![format!("{path} was skipped: {reason}")],
        })
    }

    /// How many files were scanned.
    pub fn file_count(&self) -> usize {
        self.files.values().flatten().count()
    }

    /// Whether a file may have findings that the scan could not see.
    pub(in crate::app) fn is_unsure_of(&self, path: &str) -> bool {
        match self.files.get(path) {
            Some(Ok(file)) => file.has_syntax_errors,
            Some(Err(_)) => true,
            None => false,
        }
    }

    /// The campaign on the test that a finding is in, if that test has been rerun.
    pub fn campaign_for(&self, finding: &Finding) -> Option<&CampaignResult> {
        campaign_on(finding, self.verdicts.as_ref()?)
    }

    /// Adds the verdicts, and lowers to `info` the findings whose test did not fail. No finding is dropped.
    pub(in crate::app) fn add_verdicts(&mut self, verdicts: Verdicts) {
        for finding in self.all_mut().filter(|finding| finding.hidden.is_none()) {
            if campaign_on(finding, &verdicts).is_some_and(|result| result.campaign.verdict() == Verdict::Transient) {
                finding.severity = Severity::Info;
            }
        }
        self.verdicts = Some(verdicts);
    }

    /// A scan of one file, for the tests of the screens.
    #[cfg(test)]
    pub fn of(path: &str, findings: Findings) -> Self {
        Self { files: [(path.into(), Ok(findings))].into(), ..Self::default() }
    }
}

fn campaign_on<'a>(finding: &Finding, verdicts: &'a Verdicts) -> Option<&'a CampaignResult> {
    verdicts.get(finding.test.as_ref()?)?.as_ref().ok()
}
