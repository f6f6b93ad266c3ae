//! What is stored, summed up for each test and held against the working tree as it is now.

use super::evidence::{self, SUMMARY_RULES, Today};
use super::{App, QuarantineRow, relatives};
use crate::config::owners::Owners;
use crate::config::quarantine::Quarantine;
use crate::model::quarantine::QuarantineChange;
use crate::model::{Attempt, FailureGroup, Millis, Signal, TestId, time};
use crate::policy::grouping::{self, Grouping, Headings};
use crate::policy::history::{Facts, PastCampaign, TestHistory};
use crate::policy::ranking::{self, Order};
use crate::signature;
use crate::store::Store;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// Chooses tests. It changes none of their figures.
#[derive(Default)]
pub struct Filter {
    pub signal: Option<Signal>,
    /// A branch on which the test has run.
    pub branch: Option<String>,
    /// A time since which the test has run.
    pub since: Option<Millis>,
}

impl Filter {
    /// Takes a word such as `signal:broken`, `branch:main` or `age:7d`. Returns false for any other word.
    pub fn take(&mut self, word: &str, now: Millis) -> bool {
        match word.split_once(':') {
            Some(("signal", start)) => {
                self.signal = Signal::ALL.iter().copied().find(|signal| signal.as_str().starts_with(start));
            }
            Some(("branch", name)) => self.branch = Some(name.into()),
            Some(("age", span)) => self.since = time::parse_span(span).ok().map(|span| now - span),
            _ => return false,
        }
        true
    }

    pub fn admits(&self, test: &TestHistory) -> bool {
        self.signal.is_none_or(|signal| test.signal == Some(signal))
            && self.since.is_none_or(|since| test.last_at >= since)
            && self.branch.as_ref().is_none_or(|branch| test.has_run_on(branch))
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub tests: Vec<TestHistory>,
    /// How many files differ from the index.
    pub unstaged: usize,
    /// It is empty unless the tests are grouped.
    pub headings: Headings,
}

impl History {
    pub fn get(&self, id: &TestId) -> Option<&TestHistory> {
        self.tests.iter().find(|test| test.id == *id)
    }

    pub fn sort(&mut self, order: Order) {
        ranking::sort(&mut self.tests, order);
    }

    /// Groups the tests, which keep their order within each group.
    pub fn group(&mut self, grouping: Grouping) {
        let kind_of = |message: &str| signature::telling_words(message).unwrap_or_else(|| message.to_owned());
        self.headings = grouping::group(&mut self.tests, grouping, kind_of);
    }

    /// Each kind of failure with the tests that have had it, the commonest first. A signature belongs to one test's
    /// code, so the failures of different tests are of one kind if they have the same words. The first of them lends
    /// the kind its signature.
    pub fn failure_kinds(&self) -> Vec<(FailureGroup, Vec<&TestId>)> {
        let mut by_words: BTreeMap<(String, usize), (FailureGroup, Vec<&TestId>)> = BTreeMap::new();
        for test in &self.tests {
            // Two failures of one test stay apart, whatever they say.
            let mut times_said: HashMap<String, usize> = HashMap::new();
            for group in &test.failures {
                let words = signature::telling_words(&group.message).unwrap_or_else(|| group.signature.clone());
                let times = times_said.entry(words.clone()).or_default();
                *times += 1;
                let empty = || (FailureGroup { count: 0, ..group.clone() }, Vec::new());
                let (sum, tests) = by_words.entry((words, *times)).or_insert_with(empty);
                sum.count += group.count;
                tests.push(&test.id);
            }
        }
        let mut kinds = Vec::from_iter(by_words.into_values());
        kinds.sort_by_cached_key(|(group, _)| (Reverse(group.count), group.signature.clone()));
        kinds
    }
}

/// The answer to a question about the history.
pub struct HistoryLookup {
    /// The test that was named, if one was.
    pub test: Option<TestId>,
    pub history: History,
    /// If a test was named, the reported attempts of each test in `history`.
    pub timelines: Vec<Vec<Attempt>>,
    /// If a test was named, the entries of the quarantine.
    pub quarantine: Vec<QuarantineRow>,
}

impl App {
    /// The history of every test, the worst first.
    pub fn history(&self) -> Result<History> {
        let today = self.today()?;
        // A damaged quarantine file does not hide the history. The commands that need that file report it.
        let quarantine = Quarantine::load(&self.repo.root).unwrap_or_default();
        let mut facts = HashMap::new();
        if let Some(store) = Store::existing(&self.store)? {
            facts = facts_by_test(self, &store, &today)?;
            self.add_owners(&mut facts, &quarantine);
            add_releases(&mut facts, &quarantine);
            add_old_failures(&mut facts, &store)?;
            relatives::share_fixes_with_parameters(&mut facts);
        }
        let tests = facts.into_iter().map(|(id, facts)| TestHistory::of(id, facts)).collect();
        let mut history = History { tests, unstaged: today.unstaged, ..History::default() };
        history.sort(Order::Worst);
        Ok(history)
    }

    fn add_owners(&self, facts: &mut HashMap<TestId, Facts>, quarantine: &Quarantine) {
        let owners = Owners::read(&self.repo.root);
        let mut by_file: HashMap<String, Option<String>> = HashMap::new();
        for (test, facts) in facts.iter_mut() {
            facts.owner.clone_from(by_file.entry(test.path().into()).or_insert_with_key(|path| owners.of(path)));
        }
        for entry in &quarantine.tests {
            facts.entry(entry.id.clone()).and_modify(|facts| facts.owner = Some(entry.owner.clone()));
        }
    }

    /// The history of the test that was typed, or of all tests.
    pub fn look_up(&self, typed: Option<&str>, filter: &Filter, order: Order) -> Result<HistoryLookup> {
        let mut history = self.history()?;
        let test = typed.map(|typed| self.narrow(&mut history, typed)).transpose()?;
        history.tests.retain(|test| filter.admits(test));
        history.sort(order);

        let mut timelines = Vec::new();
        if test.is_some()
            && let Some(store) = Store::existing(&self.store)?
        {
            for test in &history.tests {
                timelines.push(store.reported_attempts(&test.id)?);
            }
        }
        let quarantine = test.as_ref().and_then(|_| self.quarantine_status().ok()).unwrap_or_default().tests;
        Ok(HistoryLookup { test, history, timelines, quarantine })
    }

    /// Deletes what is older than `before`, and returns how many attempts that was.
    pub fn prune(&self, before: Millis) -> Result<usize> {
        Store::existing(&self.store)?.map_or(Ok(0), |store| store.prune(before))
    }

    /// Narrows a history to the test that was typed, with its parameters and subtests, and returns that test.
    /// A test that has never run leaves the history empty.
    pub fn narrow(&self, history: &mut History, typed: &str) -> Result<TestId> {
        let test = self.find_stored_or_in_source(history, typed)?;
        history.tests.retain(|stored| test.covers(&stored.id));
        Ok(test)
    }

    fn find_stored_or_in_source(&self, history: &History, typed: &str) -> Result<TestId> {
        if let Some(test) = self.find_by_place(typed)? {
            return Ok(test);
        }
        let stored: Vec<TestId> = history.tests.iter().map(|test| test.id.clone()).collect();
        // A name that fits several parameters of one test means that test.
        let chosen = self.choose(typed, &stored).or_else(|ambiguity| {
            let bare: Vec<TestId> = stored.iter().map(TestId::without_parameters).collect();
            self.choose(typed, &bare).ok().flatten().map(Some).ok_or(ambiguity)
        });
        match chosen? {
            Some(test) => Ok(test),
            None => self.find_test(typed),
        }
    }
}

fn add_releases(facts: &mut HashMap<TestId, Facts>, quarantine: &Quarantine) {
    let releases = Vec::from_iter(quarantine.log.iter().filter(|logged| logged.action == QuarantineChange::Release));
    for (test, facts) in facts.iter_mut() {
        // The entry of a file is for its failure to load, and says nothing of its tests.
        let speaks_for_it = |entry: &TestId| entry == test || (entry.covers(test) && !entry.is_only_a_path());
        let latest = releases.iter().filter(|release| speaks_for_it(&release.test)).map(|release| release.at.0).max();
        facts.released_at = latest.filter(|_| !quarantine.tests.iter().any(|entry| entry.id.overlaps(test)));
    }
}

/// A summary has only a test's latest runs, and a fix or a release must be held against its last failure of all.
fn add_old_failures(facts: &mut HashMap<TestId, Facts>, store: &Store) -> Result<()> {
    let fixed = relatives::fixed_tests(facts);
    for (test, facts) in facts.iter_mut() {
        let Some(summary) = &facts.reported else { continue };
        let has_lately_failed = summary.runs.iter().any(|run| run.failed() && !run.is_outage);
        let matters = || facts.released_at.is_some() || fixed.iter().any(|fixed| fixed.covers(test));
        if summary.tally.fails > 0 && !has_lately_failed && matters() {
            let is_its_own_failure = |it: &&Attempt| it.is_trial() && it.outcome.failed() && it.outage.is_none();
            facts.old_failure = store.reported_attempts(test)?.iter().rfind(is_its_own_failure).map(|it| it.at);
        }
    }
    Ok(())
}

fn facts_by_test(app: &App, store: &Store, today: &Today) -> Result<HashMap<TestId, Facts>> {
    let summaries = store.summaries(SUMMARY_RULES)?;
    let mut facts: HashMap<TestId, Facts> = HashMap::with_capacity(summaries.len());
    for (test, suspicion) in app.suspicions(store, &summaries)? {
        facts.entry(test).or_default().suspicion = Some(suspicion);
    }
    for (test, summary) in summaries {
        facts.entry(test).or_default().reported = Some(summary);
    }
    for (id, campaign) in store.campaigns(None)? {
        let stale = campaign.inputs != today.inputs(&campaign.test);
        facts.entry(campaign.test.clone()).or_default().campaigns.push(PastCampaign { id, campaign, stale });
    }
    for (test, group) in store.campaign_failures()? {
        facts.entry(test).or_default().campaign_failures.push(group);
    }
    for (test, investigations) in evidence::all_investigations(store, today)? {
        facts.entry(test).or_default().investigations = investigations;
    }
    Ok(facts)
}
