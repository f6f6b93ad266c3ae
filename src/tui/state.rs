//! All that the screen shows, and the lists that follow from it.

use super::action::Tab;
use super::event::{JobId, Outcome};
use super::field::Field;
use super::overlay::Overlay;
use super::taste::Taste;
use crate::app::{
    CampaignResult, Detail, Filter, History, Order, PastCampaign, Proposal, QuarantineRow, QuarantineStatus, RunReport,
    Runs, Scan, Subject, TestHistory,
};
use crate::campaign::Phase;
use crate::git::{Head, Scope};
use crate::model::diagnosis::Investigation;
use crate::model::{Campaign, Finding, Lang, Millis, Run, Tally, TestId};
use crate::output::{Tone, quarantine, runs};
use crate::store::CampaignId;
use std::collections::HashSet;

pub enum Stage {
    Queued,
    Active(Phase),
    Done(Outcome<Box<CampaignResult>>),
}

/// A campaign that was started on this screen.
pub struct Job {
    pub id: JobId,
    pub proposal: Proposal,
    pub campaign: Campaign,
    pub stage: Stage,
}

impl Job {
    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done(_))
    }
}

/// Names a row, so that a selection survives changes to its list.
#[derive(Clone, Debug, PartialEq)]
pub enum RowKey {
    Finding(String, String),
    Test(TestId),
    Job(JobId),
    PastCampaign(CampaignId),
    Run(String),
}

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Finding(&'a Finding),
    Test(&'a TestHistory),
    Job(&'a Job),
    PastCampaign(&'a PastCampaign),
    Entry(&'a QuarantineRow),
    Run(&'a Run),
}

impl<'a> Row<'a> {
    pub fn key(self) -> RowKey {
        match self {
            Self::Finding(finding) => RowKey::Finding(finding.file.clone(), finding.fingerprint.clone()),
            Self::Test(test) => RowKey::Test(test.id.clone()),
            Self::Job(job) => RowKey::Job(job.id),
            Self::PastCampaign(past) => RowKey::PastCampaign(past.id),
            Self::Entry(it) => RowKey::Test(it.entry.id.clone()),
            Self::Run(run) => RowKey::Run(run.id.clone()),
        }
    }

    pub fn test(self) -> Option<&'a TestId> {
        match self {
            Self::Finding(finding) => finding.test.as_ref(),
            Self::Test(test) => Some(&test.id),
            Self::Job(job) => Some(&job.campaign.test),
            Self::PastCampaign(past) => Some(&past.campaign.test),
            Self::Entry(it) => Some(&it.entry.id),
            Self::Run(_) => None,
        }
    }

    /// Its finding, unless that is already hidden.
    pub fn finding(self) -> Option<&'a Finding> {
        if let Self::Finding(finding) = self { Some(finding).filter(|it| it.hidden.is_none()) } else { None }
    }

    /// What a filter is matched against.
    fn words(self) -> String {
        let of = |campaign: &Campaign, stale| format!("{} {}", campaign.verdict(), if stale { "stale" } else { "" });
        let own = match self {
            Self::Finding(finding) => format!("{} {} {}", finding.file, finding.rule, finding.severity),
            Self::Test(TestHistory { standing: Some(past), .. }) | Self::PastCampaign(past) => {
                of(&past.campaign, past.stale)
            }
            Self::Test(_) => String::new(),
            Self::Entry(it) => format!("{} {} {}", it.entry.owner, it.entry.reason, quarantine::badge(it).text),
            Self::Run(run) => format!("{} {} {}", run.id, run.gate, runs::place(run)),
            Self::Job(job) => of(&job.campaign, false),
        };
        format!("{own} {}", self.test().map_or("", TestId::as_str)).to_lowercase()
    }
}

#[derive(Default)]
pub struct ListState {
    pub selected: Option<RowKey>,
    /// Where the selection was, for when its row goes.
    pub position: usize,
    pub filter: Field,
    pub marked: Vec<RowKey>,
}

#[derive(Default)]
pub struct State {
    pub name: String,
    pub lang: Lang,
    pub taste: Taste,
    /// Why the user's settings, and the project's, are not what their files say.
    pub broken: [Option<String>; 2],
    pub head: Head,
    pub now: Millis,
    pub ticks: usize,
    pub size: (u16, u16),
    pub tab: Tab,
    pub scope: Scope,
    /// `None` until loaded.
    pub scan: Option<Outcome<Scan>>,
    pub history: Option<Outcome<History>>,
    pub ward: Option<Outcome<QuarantineStatus>>,
    pub runs: Option<Outcome<Runs>>,
    /// The run under way: what it is doing, and its counts.
    pub suite: Option<(String, Tally)>,
    /// The diagnosis or verification under way, and the one before it.
    pub inquiry: Option<Investigation>,
    pub last_inquiry: Option<Investigation>,
    /// The tests to verify on every save, and those of them that are waiting to be.
    pub armed: Vec<TestId>,
    pub due: Vec<TestId>,
    /// One of those has been asked for, and has yet to start.
    pub is_asking: bool,
    pub jobs: Vec<Job>,
    pub last_finished: Option<JobId>,
    pub most_active: usize,
    pub lists: [ListState; Tab::ALL.len()],
    pub filtering: bool,
    pub show_hidden: bool,
    pub order: Order,
    pub overlay: Option<Overlay>,
    /// What was last asked for, and what has last arrived.
    pub subject: Option<Subject>,
    pub detail: Option<(Subject, Outcome<Detail>)>,
    /// Shown until the next key.
    pub message: Option<(Tone, String)>,
}

impl State {
    pub fn list(&self) -> &ListState {
        &self.lists[self.tab as usize]
    }

    pub fn list_mut(&mut self) -> &mut ListState {
        &mut self.lists[self.tab as usize]
    }

    pub fn history_of(&self, test: &TestId) -> Option<&TestHistory> {
        self.history.as_ref()?.as_ref().ok()?.get(test)
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| !job.is_done())
    }

    /// How many campaigns and runs quitting would cancel.
    pub fn under_way(&self) -> usize {
        self.unfinished().count() + usize::from(self.suite.is_some()) + usize::from(self.inquiry.is_some())
    }

    pub fn run_report(&self) -> Option<&RunReport> {
        self.detail()?.as_ref().ok()?.report.as_ref()
    }

    pub fn job_of(&self, test: &TestId) -> Option<&Job> {
        self.unfinished().find(|job| job.campaign.test == *test)
    }

    pub fn is_stale(&self, job: &Job) -> bool {
        let mut stored = self.history_of(&job.campaign.test).into_iter().flat_map(|history| &history.campaigns);
        stored.any(|past| past.stale && past.campaign.started_at == job.campaign.started_at)
    }

    pub fn all_rows(&self, tab: Tab) -> Vec<Row<'_>> {
        let tests = self.history.iter().flatten().flat_map(|history| &history.tests);
        match tab {
            Tab::Findings => {
                self.scan.iter().flatten().flat_map(|scan| scan.listed(self.show_hidden)).map(Row::Finding).collect()
            }
            Tab::History => tests.map(Row::Test).collect(),
            Tab::Quarantine => self.ward.iter().flatten().flat_map(|ward| &ward.tests).map(Row::Entry).collect(),
            Tab::Runs => self.runs.iter().flatten().flat_map(|runs| &runs.all).map(Row::Run).collect(),
            Tab::Campaigns => {
                let own: HashSet<_> =
                    self.jobs.iter().map(|job| (&job.campaign.test, job.campaign.started_at)).collect();
                let is_job = |past: &PastCampaign| own.contains(&(&past.campaign.test, past.campaign.started_at));
                let mut past: Vec<&PastCampaign> =
                    tests.flat_map(|test| &test.campaigns).filter(|past| !is_job(past)).collect();
                past.sort_by_key(|past| -past.id.0);
                self.jobs.iter().rev().map(Row::Job).chain(past.into_iter().map(Row::PastCampaign)).collect()
            }
        }
    }

    /// The current tab's rows that hold every word of its filter.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let (mut rows, mut filter) = (self.all_rows(self.tab), Filter::default());
        let typed = self.list().filter.text().split_whitespace();
        let words: Vec<String> = typed
            .filter(|word| self.tab != Tab::History || !filter.take(word, self.now))
            .map(str::to_lowercase)
            .collect();
        rows.retain(|row| !matches!(row, Row::Test(test) if !filter.admits(test)));
        if !words.is_empty() {
            rows.retain(|row| {
                let own = row.words();
                words.iter().all(|word| own.contains(word))
            });
        }
        rows
    }

    pub fn selected(&self) -> Option<Row<'_>> {
        self.rows().get(self.list().position).copied()
    }

    /// The marked rows, or else the selected one.
    pub fn chosen(&self) -> Vec<Row<'_>> {
        let marked: Vec<Row> = self
            .all_rows(self.tab)
            .into_iter()
            .filter(|row| !self.list().marked.is_empty() && self.list().marked.contains(&row.key()))
            .collect();
        if marked.is_empty() { Vec::from_iter(self.selected()) } else { marked }
    }

    pub fn chosen_tests(&self) -> Vec<TestId> {
        let mut tests: Vec<TestId> = Vec::new();
        for test in self.chosen().into_iter().filter_map(Row::test) {
            if !tests.contains(test) {
                tests.push(test.clone());
            }
        }
        tests
    }

    /// What `b` would accept: the marked findings, or else all that are listed.
    pub fn acceptable(&self) -> Vec<&Finding> {
        let rows = if self.list().marked.is_empty() { self.rows() } else { self.chosen() };
        rows.into_iter().filter_map(Row::finding).collect()
    }

    /// The campaign that `c` cancels: the selected row's, or the only one there is.
    pub fn cancellable(&self) -> Option<&Job> {
        let own = match self.selected() {
            Some(Row::Job(job)) => Some(job).filter(|job| !job.is_done()),
            row => row.and_then(Row::test).and_then(|test| self.job_of(test)),
        };
        own.or_else(|| self.unfinished().next().filter(|_| self.unfinished().count() == 1))
    }

    pub fn subject_of(&self, row: Row) -> Subject {
        let standing = || Some(self.history_of(row.test()?)?.standing.as_ref()?.id);
        let of_test = |campaign| Subject {
            path: row.test().map_or("", TestId::path).into(),
            test: row.test().cloned(),
            campaign,
            ..Subject::default()
        };
        match row {
            Row::Finding(finding) => Subject {
                path: finding.file.clone(),
                line: Some(finding.line),
                staged: self.scope == Scope::Staged,
                ..of_test(standing())
            },
            Row::Test(_) | Row::Entry(_) => of_test(standing()),
            Row::Run(run) => {
                let marked = self.list().marked.iter().rev().find_map(|key| match key {
                    RowKey::Run(id) if *id != run.id => Some(id.clone()),
                    _ => None,
                });
                Subject { run: Some((run.id.clone(), marked)), ..Subject::default() }
            }
            Row::PastCampaign(past) => of_test(Some(past.id)),
            Row::Job(Job { stage: Stage::Done(Ok(answer)), .. }) => of_test(Some(answer.id)),
            Row::Job(_) => of_test(None),
        }
    }

    /// The loaded detail, if it is of the selected row's file and test. A moved line may lag by a frame.
    pub fn detail(&self) -> Option<&Outcome<Detail>> {
        let ((loaded, detail), wanted) = (self.detail.as_ref()?, self.subject.as_ref()?);
        ((&loaded.path, &loaded.test, &loaded.run) == (&wanted.path, &wanted.test, &wanted.run)).then_some(detail)
    }

    /// The attempt that `o` shows. A campaign that has just ended has it before the detail does.
    pub fn telling(&self) -> Option<&crate::model::Attempt> {
        let row = self.selected()?;
        let latest = self.jobs.iter().rfind(|job| {
            Some(&job.campaign.test) == row.test() && matches!(row, Row::Finding(_) | Row::Test(_) | Row::Entry(_))
        });
        let just_in = match if let Row::Job(job) = row { Some(job) } else { latest } {
            Some(Job { stage: Stage::Done(Ok(answer)), .. }) => answer
                .first_problem
                .as_ref()
                .filter(|_| self.subject.as_ref().is_some_and(|it| it.campaign.is_none_or(|id| id.0 <= answer.id.0))),
            _ => None,
        };
        just_in.or_else(|| {
            self.detail()?
                .as_ref()
                .ok()?
                .problem
                .as_ref()
                .filter(|_| self.detail.as_ref().map(|it| &it.0) == self.subject.as_ref())
        })
    }

    /// The selected row's file and line.
    pub fn place(&self) -> Option<(String, u32)> {
        let subject = self.subject.as_ref()?;
        Some((subject.path.clone(), subject.line.or_else(|| self.detail()?.as_ref().ok()?.line)?))
    }

    /// What a pass and a failure of the selected test printed.
    pub fn comparison(&self) -> Option<(&str, &str)> {
        Some((self.detail()?.as_ref().ok()?.passing.as_ref()?, &self.telling()?.output))
    }
}
