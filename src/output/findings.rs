//! What every format says about a finding and about a scan.

use crate::app::{HiddenCounts, Scan};
use crate::model::{Finding, Hidden, Lang, Severity, Verdict, text};

/// A severity in the formats that know only three.
#[derive(Clone, Copy)]
pub enum Level {
    Note,
    Warning,
    Error,
}

impl Level {
    pub fn of(severity: Severity) -> Self {
        match severity {
            Severity::Info | Severity::Low => Self::Note,
            Severity::Medium => Self::Warning,
            Severity::High | Severity::Critical => Self::Error,
        }
    }
}

impl Lang {
    pub fn title(self, finding: &Finding) -> String {
        match &finding.message {
            Some(message) => text::one_line(message),
            None => self.text(&format!("{}.title", finding.rule)).into(),
        }
    }

    /// How to mend a finding. A team's own rule has one message, which serves as both title and suggestion.
    pub fn suggestion(self, finding: &Finding) -> String {
        match &finding.message {
            Some(message) => text::one_line(message),
            None => self.text(&format!("{}.suggestion", finding.rule)).into(),
        }
    }

    pub fn why_hidden(self, finding: &Finding) -> Option<String> {
        let reason = match finding.hidden.as_ref()? {
            Hidden::Baseline => self.text("hidden.baseline").into(),
            Hidden::Suppressed(reason) => self.fill("hidden.suppressed", &[("reason", &text::one_line(reason))]),
        };
        Some(reason)
    }

    /// What rerunning the finding's test showed. `None` if the scan reran nothing, or if the finding is hidden.
    pub fn confirmation(self, scan: &Scan, finding: &Finding) -> Option<String> {
        if finding.hidden.is_some() {
            return None;
        }
        let verdicts = scan.verdicts.as_ref()?;
        let campaign = match finding.test.as_ref().and_then(|test| verdicts.get(test)) {
            None => return Some(self.text("rerun.no_test").into()),
            Some(Err(reason)) => return Some(self.not_confirmed(reason)),
            Some(Ok(result)) => &result.campaign,
        };
        let verdict = campaign.verdict();
        if verdict == Verdict::Inconclusive {
            let reason = campaign.reason.clone().unwrap_or_else(|| self.summary(campaign));
            return Some(self.not_confirmed(&reason));
        }
        Some(self.fill(&format!("rerun.{verdict}"), &[("verdict", &self.headline(campaign))]))
    }

    fn not_confirmed(self, reason: &str) -> String {
        self.fill("rerun.inconclusive", &[("reason", &text::one_line(reason))])
    }

    /// The sentences that follow a finding's title.
    pub fn remarks(self, scan: &Scan, finding: &Finding) -> Vec<String> {
        let mut remarks = Vec::new();
        if finding.message.is_none() {
            remarks.push(self.suggestion(finding));
        }
        remarks.extend(self.confirmation(scan, finding));
        if finding.is_advisory && finding.hidden.is_none() {
            remarks.push(self.text("advisory").into());
        }
        remarks.extend(self.why_hidden(finding));
        remarks
    }

    /// The title and the remarks together, for formats that have one field for both.
    pub fn message(self, scan: &Scan, finding: &Finding) -> String {
        let mut sentences = vec![format!("{}.", self.title(finding).trim_end_matches('.'))];
        sentences.extend(self.remarks(scan, finding));
        sentences.join(" ")
    }

    /// How many findings there are, in how many files, and how many are hidden.
    pub fn total(self, scan: &Scan) -> String {
        let mut total = if scan.is_off {
            self.text("total.off").into()
        } else {
            let findings = self.counted("findings", scan.findings().count());
            let files = self.counted("files", scan.file_count());
            self.fill("total", &[("findings", &findings), ("files", &files), ("scope", &scan.scope)])
        };
        let HiddenCounts { by_baseline, by_comment } = scan.hidden_counts();
        if by_baseline + by_comment > 0 {
            total.push(' ');
            total += &self.fill("total.hidden", &[("baseline", &by_baseline), ("suppressed", &by_comment)]);
        }
        let advisory = scan.findings().filter(|finding| finding.is_advisory).count();
        if advisory > 0 {
            total.push(' ');
            total += &self.fill("total.advisory", &[("count", &advisory)]);
        }
        total
    }

    fn counted(self, noun: &str, count: usize) -> String {
        let form = if count == 1 { "one" } else { "many" };
        self.fill(&format!("{noun}.{form}"), &[("count", &count)])
    }
}
