//! The rows of each tab's list, and the filter over them.

use super::State;
use super::work::StartedCampaign;
use crate::app::{Filter, PastCampaign, QuarantineRow, TestHistory, printed_fits};
use crate::model::{Campaign, Finding, Lang, Run, TestId, Verdict};
use crate::output::{quarantine, runs};
use crate::store::CampaignId;
use crate::tui::action::Tab;
use crate::tui::effect::StartedId;
use crate::tui::field::Field;
use std::cmp::Reverse;
use std::collections::HashSet;

/// What one tab remembers.
#[derive(Default)]
pub struct ListState {
    pub selected: Option<RowKey>,
    /// The index of the selected row. If that row goes, the one that takes its place is selected.
    pub position: usize,
    pub filter: Field,
    pub marked: Vec<RowKey>,
}

/// Names a row, so that a selection survives changes to its list.
#[derive(Clone, Debug, PartialEq)]
pub enum RowKey {
    Finding { file: String, fingerprint: String },
    Test(TestId),
    Started(StartedId),
    PastCampaign(CampaignId),
    Run(String),
}

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Finding(&'a Finding),
    Test(&'a TestHistory),
    Started(&'a StartedCampaign),
    PastCampaign(&'a PastCampaign),
    Quarantined(&'a QuarantineRow),
    Run(&'a Run),
}

impl<'a> Row<'a> {
    pub fn key(self) -> RowKey {
        match self {
            Self::Finding(finding) => {
                RowKey::Finding { file: finding.file.clone(), fingerprint: finding.fingerprint.clone() }
            }
            Self::Test(history) => RowKey::Test(history.id.clone()),
            Self::Started(started) => RowKey::Started(started.id),
            Self::PastCampaign(past) => RowKey::PastCampaign(past.id),
            Self::Quarantined(row) => RowKey::Test(row.entry.id.clone()),
            Self::Run(run) => RowKey::Run(run.id.clone()),
        }
    }

    pub fn test(self) -> Option<&'a TestId> {
        match self {
            Self::Finding(finding) => finding.test.as_ref(),
            Self::Test(history) => Some(&history.id),
            Self::Started(started) => Some(&started.campaign.test),
            Self::PastCampaign(past) => Some(&past.campaign.test),
            Self::Quarantined(row) => Some(&row.entry.id),
            Self::Run(_) => None,
        }
    }

    /// The row's finding, unless a comment or the baseline already hides it.
    pub fn open_finding(self) -> Option<&'a Finding> {
        match self {
            Self::Finding(finding) if finding.hidden.is_none() => Some(finding),
            _ => None,
        }
    }

    /// The text in which a filter looks for its words, in lower case.
    fn searchable_text(self, lang: Lang) -> String {
        let both_names = |verdict: Verdict| format!("{verdict} {}", lang.verdict(verdict));
        let own_words = match self {
            Self::Finding(finding) => format!("{} {} {}", finding.file, finding.rule, finding.severity),
            Self::Test(TestHistory { standing: Some(past), .. }) | Self::PastCampaign(past) => {
                let staleness = if past.stale { "stale" } else { "" };
                format!("{} {staleness}", both_names(past.campaign.verdict()))
            }
            Self::Test(_) => String::new(),
            Self::Started(started) => both_names(started.campaign.verdict()),
            Self::Quarantined(row) => {
                let badge = quarantine::badge(row).text;
                let breadth = if row.entry.is_broad() { "broad" } else { "" };
                format!("{} {} {badge} {breadth}", row.entry.owner, row.entry.reason)
            }
            Self::Run(run) => format!("{} {} {}", run.id, run.gate, runs::place(run)),
        };
        format!("{own_words} {}", self.test().map_or("", TestId::as_str)).to_lowercase()
    }
}

/// Keeps the rows of the tests that a name from a CI log fits.
fn keep_printed_name(rows: &mut Vec<Row>, printed: &str) {
    let tests: Vec<TestId> = rows.iter().filter_map(|row| row.test().cloned()).collect();
    let fits = printed_fits(printed, &tests, &|_| None);
    rows.retain(|row| row.test().is_some_and(|test| fits.iter().any(|fit| test.covers(fit))));
}

impl State {
    pub fn list(&self) -> &ListState {
        &self.lists[self.tab as usize]
    }

    pub fn list_mut(&mut self) -> &mut ListState {
        self.list_of_mut(self.tab)
    }

    pub fn list_of_mut(&mut self, tab: Tab) -> &mut ListState {
        &mut self.lists[tab as usize]
    }

    /// The rows of a tab, whatever its filter says.
    pub fn all_rows(&self, tab: Tab) -> Vec<Row<'_>> {
        let rows = match tab {
            Tab::Findings => self.scan.get().map(|scan| scan.listed(self.findings_listing).map(Row::Finding).collect()),
            Tab::History => self.history.get().map(|history| history.tests.iter().map(Row::Test).collect()),
            Tab::Campaigns => Some(self.campaign_rows()),
            Tab::Quarantine => self.quarantine.get().map(|status| status.tests.iter().map(Row::Quarantined).collect()),
            Tab::Runs => self.runs.get().map(|runs| runs.all.iter().map(Row::Run).collect()),
        };
        rows.unwrap_or_default()
    }

    /// The campaigns that were started on this screen, then the other stored ones. The newest of each come first.
    fn campaign_rows(&self) -> Vec<Row<'_>> {
        fn identity(campaign: &Campaign) -> (&TestId, i64) {
            (&campaign.test, campaign.started_at)
        }
        let started_here: HashSet<_> =
            self.started_campaigns.iter().map(|started| identity(&started.campaign)).collect();
        let mut stored: Vec<&PastCampaign> = Vec::new();
        for test in self.history.get().iter().flat_map(|history| &history.tests) {
            stored.extend(test.campaigns.iter().filter(|past| !started_here.contains(&identity(&past.campaign))));
        }
        stored.sort_by_key(|past| Reverse(past.id.0));

        let mut rows: Vec<Row> = self.started_campaigns.iter().rev().map(Row::Started).collect();
        rows.extend(stored.into_iter().map(Row::PastCampaign));
        rows
    }

    /// The current tab's rows that pass its filter.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = self.all_rows(self.tab);
        if self.list().filter.is_empty() {
            return rows;
        }
        // History understands terms such as `signal:flaky`. Every other word is looked for in the row's text.
        let mut terms = Filter::default();
        let mut words = Vec::new();
        for word in self.list().filter.text().split_whitespace() {
            let is_term = self.tab == Tab::History && terms.take(word, self.now);
            if !is_term {
                words.push(word.to_lowercase());
            }
        }
        rows.retain(|row| match row {
            Row::Test(history) => terms.admits(history),
            _ => true,
        });
        if !words.is_empty() {
            let has_words = |row: &Row| {
                let text = row.searchable_text(self.lang);
                words.iter().all(|word| text.contains(word))
            };
            if rows.iter().any(has_words) {
                rows.retain(has_words);
            } else {
                keep_printed_name(&mut rows, self.list().filter.text());
            }
        }
        rows
    }
}
