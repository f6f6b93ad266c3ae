//! What is stored, summed up per test and held against the working tree as it is now.

use super::{App, Investigations, lookup, rerun};
use crate::campaign;
use crate::git::Snapshot;
use crate::model::{
    Campaign, Company, FailureGroup, Millis, Sighting, Signal, Summary, Tally, TestId, Verdict, stats, string_enum,
    time,
};
use crate::policy::signal::{self, WINDOW};
use crate::store::{CampaignId, Store};
use anyhow::{Context, Result};
use std::cmp::Reverse;
use std::collections::BTreeMap;

string_enum! {
    #[derive(Default)]
    Order {
        /// By signal, then flip rate, then failure rate.
        #[default]
        Worst = "worst",
        Flips = "flips",
        Rate = "rate",
        TimeLost = "time-lost",
        Recent = "recent",
        Name = "name",
    }
}

/// Chooses tests. It changes none of their figures.
#[derive(Default)]
pub struct Filter {
    pub signal: Option<Signal>,
    /// The test has run on it.
    pub branch: Option<String>,
    /// The test has run since.
    pub since: Option<Millis>,
}

impl Filter {
    /// Takes `signal:`, `branch:` or `age:` with its value, and says whether the word was one of those.
    pub fn take(&mut self, word: &str, now: Millis) -> bool {
        match word.split_once(':') {
            Some(("signal", start)) => {
                self.signal = Signal::ALL.iter().copied().find(|it| it.as_str().starts_with(start))
            }
            Some(("branch", name)) => self.branch = Some(name.into()),
            Some(("age", span)) => self.since = time::parse_span(span).ok().map(|span| now - span),
            _ => return false,
        }
        true
    }

    pub fn admits(&self, test: &TestHistory) -> bool {
        let mut branches = test
            .reported
            .iter()
            .flat_map(|it| &it.branches)
            .chain(test.campaigns.iter().filter_map(|it| it.campaign.branch.as_ref()));
        self.signal.is_none_or(|signal| test.signal == Some(signal))
            && self.since.is_none_or(|since| test.last_at >= since)
            && self.branch.as_ref().is_none_or(|wanted| branches.any(|branch| branch == wanted))
    }
}

#[derive(Clone, Debug)]
pub struct PastCampaign {
    pub id: CampaignId,
    pub campaign: Campaign,
    /// It ran against other inputs than today's.
    pub stale: bool,
}

#[derive(Clone, Debug)]
pub struct TestHistory {
    pub id: TestId,
    pub last_at: Millis,
    pub reported: Option<Summary>,
    /// Commonest first.
    pub failures: Vec<FailureGroup>,
    /// Oldest first.
    pub campaigns: Vec<PastCampaign>,
    /// Every attempt, whatever its inputs.
    pub total: Tally,
    /// The most telling campaign, with the counts of all that ran on its inputs and in its conditions.
    pub standing: Option<PastCampaign>,
    pub passed_in: Option<Company>,
    pub flip_rate: f64,
    pub signal: Option<Signal>,
    pub inquiries: Investigations,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub tests: Vec<TestHistory>,
    /// Files that differ from the index.
    pub unstaged: usize,
}

fn sum<'a>(campaigns: impl Iterator<Item = &'a PastCampaign>) -> Tally {
    campaigns.map(|past| past.campaign.tally).fold(Tally::default(), |sum, it| sum + it)
}

impl TestHistory {
    /// The reported attempts that show its signal. A campaign's own counts show what it found.
    pub fn proof(&self) -> &[Sighting] {
        self.reported.as_ref().filter(|it| it.signal == self.signal).map_or(&[], |it| &it.proof)
    }

    pub fn broken_since(&self) -> Option<&str> {
        self.proof()
            .iter()
            .find(|it| self.signal == Some(Signal::Broken) && it.attempt.outcome.failed())?
            .origin
            .commit
            .as_deref()
    }

    /// To failures and retries in reports. A campaign's are on purpose.
    pub fn time_lost_ms(&self) -> f64 {
        self.reported.as_ref().map_or(0.0, |it| it.time_lost_ms)
    }

    pub fn of(
        id: TestId,
        campaigns: Vec<PastCampaign>,
        reported: Option<Summary>,
        mut failures: Vec<FailureGroup>,
    ) -> Self {
        let mut by_conditions = BTreeMap::new();
        let mut by_inputs = BTreeMap::new();
        for past in &campaigns {
            let Campaign { inputs, company, isolation, .. } = &past.campaign;
            by_conditions.entry((inputs, company, isolation)).or_insert_with(Vec::new).push(past);
            by_inputs.entry(inputs).or_insert_with(Vec::new).push(past);
        }
        // A later pass erases no failure, so on today's inputs a flake stays the answer.
        let pooled = by_conditions.into_values().filter_map(|group| {
            let tally = sum(group.iter().copied());
            let latest = *group.iter().max_by_key(|past| (past.campaign.verdict() == tally.verdict(), past.id.0))?;
            let stop = latest.campaign.stop.filter(|_| tally == latest.campaign.tally);
            Some(PastCampaign { campaign: Campaign { tally, stop, ..latest.campaign.clone() }, ..*latest })
        });
        let standing = pooled.max_by_key(|past| {
            let (fresh, tally) = (!past.stale, past.campaign.tally);
            (
                fresh,
                fresh && tally.verdict() == Verdict::Flaky,
                fresh && tally.fails > 0,
                fresh && tally.observed() > 0,
                past.id.0,
            )
        });
        let (own, theirs) = (sum(campaigns.iter()), reported.as_ref().map(|it| it.tally).unwrap_or_default());
        let total = own + theirs;
        let is_flaky = by_inputs.values().any(|group| sum(group.iter().copied()).verdict() == Verdict::Flaky);
        let differs = (total.verdict() == Verdict::Flaky).then_some(Signal::InputsChanged);
        let signal = is_flaky.then_some(Signal::StrongFlake).or(reported.as_ref().and_then(|it| it.signal)).or(differs);
        let observed = campaigns.iter().map(|past| &past.campaign).filter(|it| it.tally.observed() > 0);
        let mut runs: Vec<(Millis, bool)> = reported
            .iter()
            .flat_map(|it| it.runs.clone())
            .chain(observed.map(|it| (it.started_at, it.tally.fails > 0)))
            .collect();
        runs.sort_by_key(|&(at, _)| at);
        let runs: Vec<bool> = runs[runs.len().saturating_sub(WINDOW)..].iter().map(|&(_, failed)| failed).collect();
        reported.iter().flat_map(|it| &it.failures).for_each(|kind| {
            match failures.iter_mut().find(|it| it.signature == kind.signature) {
                Some(known) => known.count += kind.count,
                None => failures.push(kind.clone()),
            }
        });
        failures.sort_by_key(|kind| Reverse(kind.count));
        Self {
            passed_in: standing
                .as_ref()
                .and_then(|it| rerun::passed_in_company(&it.campaign, campaigns.iter().map(|past| &past.campaign))),
            last_at: campaigns
                .iter()
                .map(|it| it.campaign.started_at)
                .chain(reported.as_ref().map(|it| it.last_at))
                .max()
                .unwrap_or_default(),
            flip_rate: stats::flip_rate(&runs),
            id,
            reported,
            failures,
            campaigns,
            total,
            standing,
            signal,
            inquiries: Investigations::default(),
        }
    }
}

impl History {
    pub fn get(&self, test: &TestId) -> Option<&TestHistory> {
        self.tests.iter().find(|it| it.id == *test)
    }

    pub fn sort(&mut self, order: Order) {
        let millionths = |share: f64| (share * 1e6) as i64;
        self.tests.sort_by_cached_key(|test| {
            // The cautious end of the interval, so that one failure in two runs does not lead the list.
            let rate = || millionths(stats::rough_low(test.total.fails, test.total.observed()));
            let key = match order {
                Order::Worst => {
                    (-test.signal.map_or(Signal::ALL.len() as i64, |it| it as i64), millionths(test.flip_rate), rate())
                }
                Order::Flips => (millionths(test.flip_rate), 0, 0),
                Order::Rate => (rate(), 0, 0),
                Order::TimeLost => (test.time_lost_ms() as i64, 0, 0),
                Order::Recent => (test.last_at, 0, 0),
                Order::Name => (0, 0, 0),
            };
            (Reverse(key), test.id.clone())
        });
    }

    /// Failures by signature across tests, commonest first.
    pub fn failure_kinds(&self) -> Vec<(FailureGroup, Vec<&TestId>)> {
        let mut kinds: BTreeMap<&str, (FailureGroup, Vec<&TestId>)> = BTreeMap::new();
        for (test, kind) in self.tests.iter().flat_map(|test| test.failures.iter().map(move |kind| (test, kind))) {
            let (sum, tests) =
                kinds.entry(&kind.signature).or_insert_with(|| (FailureGroup { count: 0, ..kind.clone() }, Vec::new()));
            sum.count += kind.count;
            tests.push(&test.id);
        }
        let mut kinds = Vec::from_iter(kinds.into_values());
        kinds.sort_by_key(|(kind, _)| Reverse(kind.count));
        kinds
    }
}

pub struct HistoryLookup {
    pub test: Option<TestId>,
    pub history: History,
    /// Each test's reported attempts, if one was named.
    pub timelines: Vec<Vec<Sighting>>,
}

/// What the store holds on one test.
#[derive(Default)]
struct Stored {
    campaigns: Vec<PastCampaign>,
    reported: Option<Summary>,
    failures: Vec<FailureGroup>,
    inquiries: Investigations,
}

impl App {
    /// Worst first.
    pub fn history(&self) -> Result<History> {
        let (config, snapshot) = (self.config()?, Snapshot::take(&self.repo)?);
        let mut by_test: BTreeMap<TestId, Stored> = BTreeMap::new();
        if let Some(store) = Store::existing(&self.store)? {
            for (id, campaign) in store.campaigns(None)? {
                let stale =
                    campaign.inputs != campaign::inputs(&snapshot.digest, &config.runner_for(campaign.test.path()));
                by_test.entry(campaign.test.clone()).or_default().campaigns.push(PastCampaign { id, campaign, stale });
            }
            store
                .summaries(signal::summarise)?
                .into_iter()
                .for_each(|(test, summary)| by_test.entry(test).or_default().reported = Some(summary));
            store
                .campaign_failures()?
                .into_iter()
                .for_each(|(test, kind)| by_test.entry(test).or_default().failures.push(kind));
        }
        self.inquiries()?
            .into_iter()
            .for_each(|(test, inquiries)| by_test.entry(test).or_default().inquiries = inquiries);
        let tests = by_test.into_iter().map(|(id, it)| {
            let test = TestHistory::of(id, it.campaigns, it.reported, it.failures);
            TestHistory {
                last_at: test.last_at.max(it.inquiries.diagnosis.as_ref().map_or(0, |it| it.at)),
                inquiries: it.inquiries,
                ..test
            }
        });
        let mut history = History { tests: tests.collect(), unstaged: snapshot.unstaged };
        history.sort(Order::Worst);
        Ok(history)
    }

    pub fn look_up(&self, typed: Option<&str>, filter: &Filter, order: Order) -> Result<HistoryLookup> {
        let mut history = self.history()?;
        let test = typed.map(|typed| self.narrow(&mut history, typed)).transpose()?;
        history.tests.retain(|test| filter.admits(test));
        history.sort(order);
        let timelines = history
            .tests
            .iter()
            .filter(|_| test.is_some())
            .map(|test| self.sightings(&test.id))
            .collect::<Result<_>>()?;
        Ok(HistoryLookup { test, history, timelines })
    }

    /// A test's attempts from reports, oldest first.
    pub fn sightings(&self, test: &TestId) -> Result<Vec<Sighting>> {
        Ok(Store::existing(&self.store)?.map(|store| store.sightings(test)).transpose()?.unwrap_or_default().0)
    }

    pub fn prune(&self, before: Millis) -> Result<usize> {
        Store::existing(&self.store)?.map_or(Ok(0), |store| store.prune(before))
    }

    /// Narrows a history to the test that was typed, and its parameters. A test never run leaves it empty.
    pub fn narrow(&self, history: &mut History, typed: &str) -> Result<TestId> {
        let stored: Vec<TestId> = history.tests.iter().map(|test| test.id.clone()).collect();
        let test = match self.find_by_place(typed)? {
            Some(test) => test,
            None => lookup::choose(typed, &stored)?.context("not stored").or_else(|_| self.find_test(typed))?,
        };
        history.tests.retain(|it| test.covers(&it.id));
        Ok(test)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(campaigns: &[(&str, u32, u32)]) -> TestHistory {
        let past = campaigns.iter().zip(1..).map(|(&(inputs, passes, fails), id)| PastCampaign {
            id: CampaignId(id),
            campaign: Campaign {
                inputs: inputs.into(),
                tally: Tally { passes, fails, errors: 0 },
                ..Campaign::default()
            },
            stale: inputs != "now",
        });
        TestHistory::of(TestId::default(), past.collect(), None, Vec::new())
    }

    #[test]
    fn attempts_across_an_edit_never_add_up_to_flaky() {
        let history = history(&[("old", 0, 5), ("now", 9, 0)]);
        assert_eq!(
            (history.standing.as_ref().unwrap().campaign.verdict(), history.signal),
            (Verdict::Transient, Some(Signal::InputsChanged))
        );
        assert_eq!(history.flip_rate, 1.0);
    }

    #[test]
    fn a_later_pass_erases_no_failure() {
        let history = history(&[("now", 0, 1), ("now", 299, 0), ("old", 4, 0)]);
        assert_eq!(history.standing.as_ref().unwrap().campaign.tally, Tally { passes: 299, fails: 1, errors: 0 });
        assert_eq!((history.standing.as_ref().unwrap().stale, history.signal), (false, Some(Signal::StrongFlake)));
    }
}
