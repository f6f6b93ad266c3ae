//! What the selected and the marked rows stand for: their tests, their detail and their failure.

use super::State;
use super::rows::{Row, RowKey};
use super::work::StartedCampaign;
use crate::app::{Detail, RunReport, Subject};
use crate::git::Scope;
use crate::model::{Attempt, Finding, Run, TestId};
use crate::store::CampaignId;
use crate::tui::event::Fallible;

impl State {
    pub fn selected(&self) -> Option<Row<'_>> {
        self.rows().get(self.list().position).copied()
    }

    pub fn selected_test(&self) -> Option<&TestId> {
        self.selected()?.test()
    }

    /// The marked rows, or else the selected one.
    fn chosen_rows(&self) -> Vec<Row<'_>> {
        let marked_keys = &self.list().marked;
        if !marked_keys.is_empty() {
            let mut marked = self.all_rows(self.tab);
            marked.retain(|row| marked_keys.contains(&row.key()));
            if !marked.is_empty() {
                return marked;
            }
        }
        self.selected().into_iter().collect()
    }

    /// The tests of the marked rows, or else of the selected one. Each is named once.
    pub fn chosen_tests(&self) -> Vec<TestId> {
        let mut tests: Vec<TestId> = Vec::new();
        for test in self.chosen_rows().into_iter().filter_map(Row::test) {
            if !tests.contains(test) {
                tests.push(test.clone());
            }
        }
        tests
    }

    /// The findings that would go into the baseline: the marked ones, or else all that are listed.
    pub fn findings_to_accept(&self) -> Vec<&Finding> {
        let rows = if self.list().marked.is_empty() { self.rows() } else { self.chosen_rows() };
        rows.into_iter().filter_map(Row::open_finding).collect()
    }

    /// The campaign that would be cancelled: the selected row's, or else the only one there is.
    pub fn campaign_to_cancel(&self) -> Option<&StartedCampaign> {
        let selected_campaign = match self.selected() {
            Some(Row::Started(started)) if started.is_done() => None,
            Some(Row::Started(started)) => Some(started),
            Some(row) => row.test().and_then(|test| self.unfinished_campaign_of(test)),
            None => None,
        };
        if selected_campaign.is_none() && self.unfinished_campaigns().count() == 1 {
            return self.unfinished_campaigns().next();
        }
        selected_campaign
    }

    /// What to load for a row's detail pane.
    pub fn subject_of(&self, row: Row) -> Subject {
        let mut subject = Subject {
            path: row.test().map_or("", TestId::path).into(),
            test: row.test().cloned(),
            campaign: self.campaign_of(row),
            ..Subject::default()
        };
        match row {
            Row::Finding(finding) => {
                subject.path = finding.file.clone();
                subject.line = Some(finding.line);
                subject.staged = self.scope == Scope::Staged;
            }
            Row::Run(run) => subject.run = Some((run.id.clone(), self.marked_run_other_than(run))),
            _ => {}
        }
        subject
    }

    /// The stored campaign whose verdict a row shows.
    fn campaign_of(&self, row: Row) -> Option<CampaignId> {
        match row {
            Row::PastCampaign(past) => Some(past.id),
            Row::Started(started) => Some(started.result()?.id),
            _ => Some(self.history_of(row.test()?)?.standing.as_ref()?.id),
        }
    }

    /// The ID of the run that was marked last, with which `run` is compared.
    fn marked_run_other_than(&self, run: &Run) -> Option<String> {
        self.list().marked.iter().rev().find_map(|key| match key {
            RowKey::Run(id) if *id != run.id => Some(id.clone()),
            _ => None,
        })
    }

    /// The last detail that arrived, if it is of the selected row's file, test and run. Its line or its campaign
    /// may be a frame out of date, which is better than a pane that flickers.
    pub fn loaded_detail(&self) -> Option<&Fallible<Box<Detail>>> {
        let loaded = self.last_detail.as_ref()?;
        let wanted = self.subject.as_ref()?;
        let is_wanted = loaded.subject.path == wanted.path
            && loaded.subject.test == wanted.test
            && loaded.subject.run == wanted.run;
        is_wanted.then_some(&loaded.detail)
    }

    pub fn detail(&self) -> Option<&Detail> {
        self.loaded_detail()?.as_deref().ok()
    }

    pub fn run_report(&self) -> Option<&RunReport> {
        self.detail()?.report.as_ref()
    }

    /// The attempt that shows best what went wrong with the selected row: a failure, or else an error.
    pub fn attempt_to_show(&self) -> Option<&Attempt> {
        if let Some(attempt) = self.attempt_of_finished_campaign(self.selected()?) {
            return Some(attempt);
        }
        let loaded = self.last_detail.as_ref()?;
        if self.subject.as_ref() != Some(&loaded.subject) {
            return None;
        }
        loaded.detail.as_ref().ok()?.problem.as_ref()
    }

    /// A campaign that has just ended has its attempt before the detail does.
    fn attempt_of_finished_campaign<'a>(&'a self, row: Row<'a>) -> Option<&'a Attempt> {
        let started = match row {
            Row::Started(started) => started,
            Row::PastCampaign(_) | Row::Run(_) => return None,
            _ => self.started_campaigns.iter().rfind(|started| row.test() == Some(&started.campaign.test))?,
        };
        let result = started.result()?;
        let is_superseded = self.subject.as_ref()?.campaign.is_some_and(|shown| shown.0 > result.id.0);
        if is_superseded { None } else { result.first_problem.as_ref() }
    }

    /// What a pass of the selected test printed.
    pub fn passing_output(&self) -> Option<&str> {
        self.detail()?.passing.as_deref()
    }

    /// The line at which the selected row's finding or test is.
    pub fn selected_line(&self) -> Option<u32> {
        self.subject.as_ref()?.line.or_else(|| self.detail()?.line)
    }
}
