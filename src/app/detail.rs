//! The code and the attempts behind one row.

use super::App;
use crate::detect;
use crate::git::Lines;
use crate::model::{Attempt, Reported, Sighting, SourceExcerpt, TestId};
use crate::store::{CampaignId, Store};
use anyhow::Result;

/// Lines kept on each side of the one in question: more than a pane shows.
const CONTEXT: u32 = 60;
const STRIP: u32 = 120;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub path: String,
    /// The test's own first line, if absent.
    pub line: Option<u32>,
    pub staged: bool,
    pub test: Option<TestId>,
    pub campaign: Option<CampaignId>,
    /// A run, and another to hold it against instead of its baseline.
    pub run: Option<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub source: SourceExcerpt,
    pub line: Option<u32>,
    /// The lines that are not in the last commit.
    pub added: Lines,
    pub recent: Vec<Attempt>,
    pub sightings: Vec<Sighting>,
    /// The campaign's first failure, else the latest one from a report.
    pub telling: Option<Attempt>,
    /// What a passing attempt printed.
    pub passing: Option<String>,
    pub report: Option<super::RunReport>,
}

impl App {
    pub fn detail(&self, subject: &Subject) -> Result<Detail> {
        let report = subject.run.as_ref().map(|(run, against)| self.run_report(run, against.as_deref())).transpose()?;
        let mut detail = Detail { report, ..Detail::default() };
        let text = match subject.staged {
            true => self
                .repo
                .staged_content(&subject.path)?
                .and_then(|bytes| super::scan::decode(&bytes).ok().map(Into::into)),
            false => self.text_of(&subject.path),
        };
        if let Some(text) = text {
            let site = |test| detect::tests_in(&subject.path, &text).into_iter().rfind(|site| site.id.covers(test));
            detail.line = subject.line.or_else(|| Some(site(subject.test.as_ref()?)?.line));
            if let Some(line) = detail.line {
                detail.source =
                    detect::highlight(&subject.path, &text, line.saturating_sub(CONTEXT).max(1)..=line + CONTEXT);
                let changes = self
                    .repo
                    .changes(&Default::default(), std::slice::from_ref(&subject.path), &|_| true)
                    .unwrap_or_default();
                if let Some(change) = changes.iter().find(|change| change.path == subject.path) {
                    detail.added = Lines::added(
                        change.old.as_ref().and_then(|old| super::scan::decode(old).ok()).as_deref(),
                        &text,
                    )?;
                }
            }
        }
        // The history's own pane reports a store that cannot be opened; the code is still worth showing.
        if let (Some(test), Ok(Some(store))) = (&subject.test, Store::existing(&self.store)) {
            detail.recent = store.recent_attempts(test, STRIP)?;
            detail.telling = subject.campaign.map(|id| store.telling_attempt(id)).transpose()?.flatten();
            detail.passing = store.passing_output(test, subject.campaign)?;
            let (sightings, output) = store.sightings(test)?;
            let reported = sightings.iter().rfind(|it| it.attempt.outcome.failed()).map(|it| {
                let Reported { at, attempt, outcome, duration_ms, message, signature, peak_memory_bytes, .. } =
                    it.attempt.clone();
                Attempt {
                    number: attempt,
                    outcome,
                    conditions: Default::default(),
                    ended_at: at,
                    duration_ms,
                    message,
                    signature,
                    peak_memory_bytes,
                    output,
                }
            });
            (detail.telling, detail.sightings) = (detail.telling.or(reported), sightings);
        }
        Ok(detail)
    }
}
