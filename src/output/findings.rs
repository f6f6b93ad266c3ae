//! What every format says about a finding and a scan.

use super::Lang;
use crate::app::Scan;
use crate::model::{Finding, Hidden, Verdict, text};

impl Lang {
    pub fn title(self, finding: &Finding) -> String {
        finding.message.as_deref().map_or_else(|| self.text(&format!("{}.title", finding.rule)).into(), text::one_line)
    }

    pub fn suggestion(self, finding: &Finding) -> String {
        if finding.message.is_some() {
            self.title(finding)
        } else {
            self.text(&format!("{}.suggestion", finding.rule)).into()
        }
    }

    pub fn why_hidden(self, finding: &Finding) -> Option<String> {
        Some(match finding.hidden.as_ref()? {
            Hidden::Baseline => self.text("hidden.baseline").into(),
            Hidden::Suppressed(reason) => self.fill("hidden.suppressed", &[("reason", &text::one_line(reason))]),
        })
    }

    /// What the reruns showed, if the scan made any.
    pub fn confirmation(self, scan: &Scan, finding: &Finding) -> Option<String> {
        let unchanged = |reason: &str| self.fill("rerun.inconclusive", &[("reason", &text::one_line(reason))]);
        let verdicts = scan.verdicts.as_ref().filter(|_| finding.hidden.is_none())?;
        Some(match finding.test.as_ref().and_then(|test| verdicts.get(test)) {
            None => self.text("rerun.no_test").into(),
            Some(Err(reason)) => unchanged(reason),
            Some(Ok(answer)) => match answer.campaign.verdict() {
                Verdict::Inconclusive => {
                    unchanged(answer.campaign.reason.as_deref().unwrap_or(&self.summary(&answer.campaign)))
                }
                verdict => self.fill(&format!("rerun.{verdict}"), &[("verdict", &self.headline(&answer.campaign))]),
            },
        })
    }

    /// All that follows the title.
    pub fn remarks(self, scan: &Scan, finding: &Finding) -> Vec<String> {
        let suggestion = finding.message.is_none().then(|| self.suggestion(finding));
        [suggestion, self.confirmation(scan, finding), self.why_hidden(finding)].into_iter().flatten().collect()
    }

    /// The title and the remarks, for formats that have one field for both.
    pub fn message(self, scan: &Scan, finding: &Finding) -> String {
        let title = self.title(finding).trim_end_matches('.').to_owned() + ".";
        [vec![title], self.remarks(scan, finding)].concat().join(" ")
    }

    pub fn total(self, scan: &Scan) -> String {
        let (baseline, suppressed) = scan.hidden_counts();
        let counted = |key: &str, count: usize| {
            self.fill(&format!("{key}.{}", if count == 1 { "one" } else { "many" }), &[("count", &count)])
        };
        let (findings, files) = (counted("findings", scan.findings().count()), counted("files", scan.file_count()));
        let total = match () {
            () if scan.is_off => self.text("total.off").into(),
            () => self.fill("total", &[("findings", &findings), ("files", &files), ("scope", &scan.scope)]),
        };
        let hidden = (baseline + suppressed > 0)
            .then(|| self.fill("total.hidden", &[("baseline", &baseline), ("suppressed", &suppressed)]));
        [Some(total), hidden].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
