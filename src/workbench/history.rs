//! What is stored, summed up per test and held against the working tree as it is now.

use super::{Workbench, lookup, rerun};
use crate::campaign;
use crate::git::Snapshot;
use crate::model::{Campaign, Company, Signal, Tally, TestId, Verdict, stats};
use crate::store::{CampaignId, Store};
use anyhow::{Context, Result};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The runs over which the flip rate is taken. A campaign is one run.
const WINDOW: usize = 30;

#[derive(Clone, Debug)]
pub struct Past {
    pub id: CampaignId,
    pub campaign: Campaign,
    /// It ran against other inputs than today's.
    pub stale: bool,
}

#[derive(Clone, Debug)]
pub struct TestHistory {
    /// Oldest first, and never empty.
    pub campaigns: Vec<Past>,
    /// Every attempt, whatever its inputs.
    pub total: Tally,
    /// The most telling campaign, with the counts of all that ran on its inputs and in its conditions.
    pub standing: Past,
    pub passed_in: Option<Company>,
    pub flip_rate: f64,
    pub signal: Option<Signal>,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Worst first.
    pub tests: Vec<TestHistory>,
    /// Files that differ from the index.
    pub unstaged: usize,
}

fn sum<'a>(campaigns: impl Iterator<Item = &'a Past>) -> Tally {
    campaigns.map(|past| past.campaign.tally).fold(Tally::default(), |sum, it| Tally {
        passes: sum.passes + it.passes,
        fails: sum.fails + it.fails,
        errors: sum.errors + it.errors,
    })
}

impl TestHistory {
    pub fn id(&self) -> &TestId {
        &self.standing.campaign.test
    }

    pub fn of(campaigns: Vec<Past>) -> Option<Self> {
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
            Some(Past { campaign: Campaign { tally, stop, ..latest.campaign.clone() }, ..*latest })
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
        })?;
        let total = sum(campaigns.iter());
        let signal = match total.verdict() {
            _ if by_inputs.values().any(|group| sum(group.iter().copied()).verdict() == Verdict::Flaky) => {
                Some(Signal::StrongFlake)
            }
            Verdict::Flaky => Some(Signal::InputsChanged),
            _ => None,
        };
        let runs: Vec<bool> = campaigns
            .iter()
            .map(|past| past.campaign.tally)
            .filter(|it| it.observed() > 0)
            .map(|it| it.fails > 0)
            .collect();
        Some(Self {
            passed_in: rerun::passed_in_company(&standing.campaign, campaigns.iter().map(|past| &past.campaign)),
            flip_rate: stats::flip_rate(&runs[runs.len().saturating_sub(WINDOW)..]),
            campaigns,
            total,
            standing,
            signal,
        })
    }
}

impl History {
    pub fn get(&self, test: &TestId) -> Option<&TestHistory> {
        self.tests.iter().find(|it| it.id() == test)
    }
}

impl Workbench {
    pub fn history(&self) -> Result<History> {
        let config = self.config()?;
        let stored = Store::existing(&self.store)?.map(|store| store.campaigns(None)).transpose()?.unwrap_or_default();
        let snapshot = Snapshot::take(&self.repo)?;
        let mut by_test: BTreeMap<TestId, Vec<Past>> = BTreeMap::new();
        for (id, campaign) in stored {
            let stale = campaign.inputs != campaign::inputs(&snapshot.digest, &config.runner_for(campaign.test.path()));
            by_test.entry(campaign.test.clone()).or_default().push(Past { id, campaign, stale });
        }
        let mut tests: Vec<_> = by_test.into_values().filter_map(TestHistory::of).collect();
        tests.sort_by_key(|test| (test.standing.campaign.verdict(), test.standing.stale, Reverse(test.standing.id.0)));
        Ok(History { tests, unstaged: snapshot.unstaged })
    }

    /// Narrows a history to the test that was typed, and its parameters. A test never run leaves it empty.
    pub fn narrow(&self, history: &mut History, typed: &str) -> Result<TestId> {
        let stored: Vec<TestId> = history.tests.iter().map(|test| test.id().clone()).collect();
        let test = match self.find_by_place(typed)? {
            Some(test) => test,
            None => lookup::choose(typed, &stored)?.context("not stored").or_else(|_| self.find_test(typed))?,
        };
        history.tests.retain(|it| test.covers(it.id()));
        Ok(test)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(campaigns: &[(&str, u32, u32)]) -> TestHistory {
        let past = campaigns.iter().zip(1..).map(|(&(inputs, passes, fails), id)| Past {
            id: CampaignId(id),
            campaign: Campaign {
                inputs: inputs.into(),
                tally: Tally { passes, fails, errors: 0 },
                ..Campaign::default()
            },
            stale: inputs != "now",
        });
        TestHistory::of(past.collect()).unwrap()
    }

    #[test]
    fn attempts_across_an_edit_never_add_up_to_flaky() {
        let history = history(&[("old", 0, 5), ("now", 9, 0)]);
        assert_eq!(
            (history.standing.campaign.verdict(), history.signal),
            (Verdict::Transient, Some(Signal::InputsChanged))
        );
        assert_eq!(history.flip_rate, 1.0);
    }

    #[test]
    fn a_later_pass_erases_no_failure() {
        let history = history(&[("now", 0, 1), ("now", 299, 0), ("old", 4, 0)]);
        assert_eq!(history.standing.campaign.tally, Tally { passes: 299, fails: 1, errors: 0 });
        assert_eq!((history.standing.stale, history.signal), (false, Some(Signal::StrongFlake)));
    }
}
