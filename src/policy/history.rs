//! One test's campaigns, reports and investigations, summed up.

use super::investigations::Investigations;
use super::scattered::settle;
use super::summary::WINDOW;
use crate::model::diagnosis::Replay;
use crate::model::{Attempt, Campaign, CampaignId, Company, FailureGroup, Inputs, Millis, RunResult, Signal, Summary};
use crate::model::{Settlement, Suspicion, Tally, TestId, Verdict, stats};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One failed run may as well be a rare flake.
const SHORTEST_STREAK: usize = 2;

#[derive(Clone, Debug)]
pub struct PastCampaign {
    pub id: CampaignId,
    pub campaign: Campaign,
    /// It ran against other inputs than today's.
    pub stale: bool,
}

/// What the store holds on one test.
#[derive(Default)]
pub struct Facts {
    pub owner: Option<String>,
    /// Oldest first.
    pub campaigns: Vec<PastCampaign>,
    /// The failures that those campaigns saw.
    pub campaign_failures: Vec<FailureGroup>,
    pub reported: Option<Summary>,
    pub suspicion: Option<Suspicion>,
    pub investigations: Investigations,
    /// When it was released from the quarantine, unless it is in there again.
    pub released_at: Option<Millis>,
    /// Its last failure in a run or a report, if that is too long ago to be among the summary's runs. This and the next
    /// are only looked up for a test that has been fixed or released.
    pub old_failure: Option<Millis>,
    pub last_failure_of_a_parameter: Option<Millis>,
}

impl Facts {
    /// When it last failed in a run, a report or a campaign. An outage does not count.
    pub fn last_failure(&self) -> Option<Millis> {
        let campaigns = self.campaigns.iter().map(|past| run_result(&past.campaign));
        let runs = self.reported.iter().flat_map(|summary| summary.runs.iter().copied()).chain(campaigns);
        let own = runs.filter(|run| run.failed() && !run.is_outage).map(|run| run.at).max();
        own.max(self.old_failure).max(self.last_failure_of_a_parameter)
    }

    pub fn has_failed_only_with(&self, signature: &str) -> bool {
        let reported = self.reported.iter().flat_map(|summary| &summary.failures);
        let mut failures = reported.chain(&self.campaign_failures).peekable();
        failures.peek().is_some() && failures.all(|failure| failure.signature == signature)
    }
}

/// Runs and reports in which a test failed one after another, and those in which it has passed since.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EndedStreak {
    pub failed: usize,
    pub passed_since: usize,
}

#[derive(Clone, Debug)]
pub struct TestHistory {
    pub id: TestId,
    /// The owner of its quarantine entry, or else of its file.
    pub owner: Option<String>,
    pub last_at: Millis,
    /// See [`Facts::last_failure`].
    pub last_failure: Option<Millis>,
    /// It has left the quarantine, and has not failed since.
    pub is_released: bool,
    /// What runs and reports have said of it.
    pub reported: Option<Summary>,
    /// The commonest first.
    pub failures: Vec<FailureGroup>,
    /// Oldest first.
    pub campaigns: Vec<PastCampaign>,
    /// Every attempt that was not an experiment, whatever its inputs.
    pub total: Tally,
    /// The campaign that says the most, with the counts of all that ran on its inputs and in its setting.
    pub standing: Option<PastCampaign>,
    /// Set when it always fails alone, yet has passed on the same inputs with these other tests.
    pub passed_in: Option<Company>,
    pub flip_rate: f64,
    pub signal: Option<Signal>,
    /// What its lone failures suggest. It stays when a campaign has settled it.
    pub suspicion: Option<Suspicion>,
    pub settlement: Option<Settlement>,
    pub investigations: Investigations,
}

impl TestHistory {
    pub fn of(id: TestId, facts: Facts) -> Self {
        let last_failure = facts.last_failure();
        let is_released = last_failure.is_some() && facts.released_at >= last_failure;
        let Facts { owner, campaigns, campaign_failures, reported, suspicion, investigations, .. } = facts;
        // A campaign whose tree changed under it is listed and counted, but shows nothing.
        let sound: Vec<&PastCampaign> = campaigns.iter().filter(|past| past.campaign.inputs.held_still()).collect();
        let standing = standing(&sound);
        let records = || campaigns.iter().map(|past| &past.campaign);

        let reported_tally = reported.as_ref().map(|summary| summary.tally);
        let total: Tally = records().map(|campaign| campaign.tally).chain(reported_tally).sum();
        let last_reported_at = reported.as_ref().map(|summary| summary.last_at);
        let times = records().map(|campaign| campaign.started_at).chain(last_reported_at);
        let reported_signal = reported_signal(reported.as_ref(), suspicion.as_ref());
        let signal = signal(&sound, reported_signal, total);
        let settlement = suspicion.as_ref().map(|suspicion| match signal {
            Some(Signal::StrongFlake) => Settlement::Confirmed,
            _ => settle::unless_confirmed(suspicion, sound.iter().map(|past| &past.campaign)),
        });
        Self {
            id,
            owner,
            last_at: times.chain(investigations.last_at()).max().unwrap_or_default(),
            last_failure,
            is_released,
            failures: merge_failures(campaign_failures, reported.as_ref()),
            passed_in: standing.as_ref().and_then(|past| passed_with_other_tests(&past.campaign, records())),
            flip_rate: flip_rate(&sound, reported.as_ref()),
            signal,
            suspicion,
            settlement,
            total,
            standing,
            reported,
            campaigns,
            investigations,
        }
    }

    /// The signal that runs and reports give, without campaigns.
    pub fn reported_signal(&self) -> Option<Signal> {
        reported_signal(self.reported.as_ref(), self.suspicion.as_ref())
    }

    /// The reported attempts that show its signal. Where campaigns gave the signal, their own counts show it.
    pub fn proof(&self) -> &[Attempt] {
        match (&self.reported, &self.suspicion) {
            (_, Some(suspicion)) => &suspicion.proof,
            (Some(summary), None) if summary.signal == self.signal => &summary.proof,
            _ => &[],
        }
    }

    /// The commit at which a broken test first failed.
    pub fn broken_since(&self) -> Option<&str> {
        if self.signal != Some(Signal::Broken) {
            return None;
        }
        self.proof().iter().find(|attempt| attempt.outcome.failed())?.origin.commit.as_deref()
    }

    /// One result for each of its latest runs and reports, and for each campaign, oldest first.
    pub fn latest_results(&self) -> Vec<RunResult> {
        results(&Vec::from_iter(&self.campaigns), self.reported.as_ref())
    }

    /// The time lost to failures and retries in runs and reports. A campaign's are on purpose.
    pub fn time_lost_ms(&self) -> f64 {
        self.reported.as_ref().map_or(0.0, |summary| summary.time_lost_ms)
    }

    /// The verification that proves today's code fixed, unless the test has failed since.
    pub fn lasting_fix(&self) -> Option<&Replay> {
        self.investigations.proven_fix().filter(|fix| !self.has_failed_since(fix))
    }

    /// Whether it has not failed since a fix that was proved on other code than today's.
    pub fn has_stale_fix(&self) -> bool {
        let stale_fix = self.investigations.latest_fix().filter(|_| self.investigations.verification_is_stale);
        stale_fix.is_some_and(|fix| !self.has_failed_since(fix))
    }

    /// Whether its fix is stale only because files have changed, with no sign that the fix has gone.
    pub fn has_unrefuted_fix(&self) -> bool {
        self.has_stale_fix() && !self.investigations.fix_is_undone && !self.has_failed_a_rerun_of_todays_code()
    }

    fn has_failed_a_rerun_of_todays_code(&self) -> bool {
        self.campaigns.iter().any(|past| !past.stale && past.campaign.tally.fails > 0)
    }

    /// Whether it has been fixed, as far as is known. Such a test needs nobody's attention.
    pub fn seems_fixed(&self) -> bool {
        self.lasting_fix().is_some() || self.has_unrefuted_fix() || self.rests_after_release()
    }

    /// Whether its release is the last word on it. A release may be early, so any sign that it still fails outweighs it.
    pub fn rests_after_release(&self) -> bool {
        let has_passed_since = || self.latest_results().last().is_some_and(|result| !result.failed());
        let may_still_fail = self.investigations.has_real_trigger()
            || self.investigations.is_still_failing()
            || self.has_failed_a_rerun_of_todays_code();
        self.is_released && !may_still_fail && has_passed_since()
    }

    fn has_failed_since(&self, fix: &Replay) -> bool {
        self.last_failure.is_some_and(|at| at > fix.at)
    }

    /// Its only failures, if they look like a break that has been mended and not like a flake.
    pub fn ended_streak(&self) -> Option<EndedStreak> {
        let runs = &self.reported.as_ref()?.runs;
        let from_first_failure = &runs[runs.iter().position(|run| run.failed())?..];
        let (streak, since) = from_first_failure.split_at(from_first_failure.iter().position(|run| !run.failed())?);
        let has_all_failures = streak.iter().map(|run| run.fails).sum::<u32>() == self.total.fails;
        let is_a_break = self.signal == Some(Signal::InputsChanged) && streak.len() >= SHORTEST_STREAK;
        (is_a_break && has_all_failures).then_some(EndedStreak { failed: streak.len(), passed_since: since.len() })
    }

    /// Its attempts alone, if it has passed them all and yet has failed in runs or reports.
    pub fn only_passes_alone(&self) -> Option<Tally> {
        let campaigns = self.campaigns.iter().map(|past| &past.campaign);
        let alone: Tally = campaigns.filter(|campaign| campaign.company == Company::Alone).map(|it| it.tally).sum();
        let has_failed_in_reports = self.reported.as_ref().is_some_and(|summary| summary.tally.fails > 0);
        (alone.passes > 0 && alone.fails == 0 && has_failed_in_reports).then_some(alone)
    }

    /// The attempts by which its failure rate is shown. Passes alone would hide how often it fails in its suite.
    pub fn telling_attempts(&self) -> Tally {
        let reported = self.reported.as_ref().filter(|_| self.only_passes_alone().is_some());
        reported.map_or(self.total, |summary| summary.tally)
    }

    pub fn has_run_on(&self, branch: &str) -> bool {
        self.reported.as_ref().is_some_and(|summary| summary.branches.contains(branch))
            || self.campaigns.iter().any(|past| past.campaign.branch.as_deref() == Some(branch))
    }
}

/// If a test always failed alone in `campaign`, the other tests with which it has passed on the same inputs.
pub fn passed_with_other_tests<'a>(
    campaign: &Campaign,
    others: impl IntoIterator<Item = &'a Campaign>,
) -> Option<Company> {
    if campaign.company != Company::Alone || campaign.verdict() != Verdict::RealFailure {
        return None;
    }
    let mut on_same_inputs = others.into_iter().filter(|other| other.inputs == campaign.inputs);
    on_same_inputs.find(|other| other.company != Company::Alone && other.tally.passes > 0).map(|other| other.company)
}

fn standing(campaigns: &[&PastCampaign]) -> Option<PastCampaign> {
    let mut comparable: BTreeMap<_, Vec<&PastCampaign>> = BTreeMap::new();
    for &past in campaigns {
        let Campaign { inputs, company, isolation, .. } = &past.campaign;
        comparable.entry((inputs, company, isolation)).or_default().push(past);
    }
    comparable.values().filter_map(|group| pool(group)).max_by_key(|past| (weight(past), past.id.0))
}

/// A later pass erases no failure, so on today's inputs a flake stays the answer.
fn weight(past: &PastCampaign) -> u8 {
    if past.stale {
        return 0;
    }
    match past.campaign.verdict() {
        Verdict::Inconclusive => 1,
        Verdict::Transient => 2,
        Verdict::RealFailure => 3,
        Verdict::Flaky => 4,
    }
}

/// The latest campaign that agrees with its group's verdict, given the counts of the whole group.
fn pool(group: &[&PastCampaign]) -> Option<PastCampaign> {
    let tally: Tally = group.iter().map(|past| past.campaign.tally).sum();
    let latest = group.iter().max_by_key(|past| (past.campaign.verdict() == tally.verdict(), past.id.0))?;
    let mut pooled = PastCampaign::clone(latest);
    if tally != latest.campaign.tally {
        pooled.campaign.tally = tally;
        pooled.campaign.stop = None;
        pooled.campaign.forked = group.iter().map(|past| past.campaign.forked).sum();
        pooled.campaign.launched = group.iter().map(|past| past.campaign.launched).sum();
        pooled.campaign.fresh_processes = group.iter().map(|past| past.campaign.independent_trials()).sum();
    }
    Some(pooled)
}

fn reported_signal(summary: Option<&Summary>, suspicion: Option<&Suspicion>) -> Option<Signal> {
    if suspicion.is_some() { Some(Signal::Scattered) } else { summary?.signal }
}

fn signal(campaigns: &[&PastCampaign], reported: Option<Signal>, total: Tally) -> Option<Signal> {
    let mut by_inputs: BTreeMap<&Inputs, Tally> = BTreeMap::new();
    for past in campaigns {
        let tally = by_inputs.entry(&past.campaign.inputs).or_default();
        *tally = *tally + past.campaign.tally;
    }
    if by_inputs.values().any(|tally| tally.verdict() == Verdict::Flaky) {
        return Some(Signal::StrongFlake);
    }
    let differs = (total.verdict() == Verdict::Flaky).then_some(Signal::InputsChanged);
    reported.or(differs)
}

fn run_result(campaign: &Campaign) -> RunResult {
    RunResult { at: campaign.started_at, fails: campaign.tally.fails, ..RunResult::default() }
}

/// Each campaign counts as one run.
fn results(campaigns: &[&PastCampaign], reported: Option<&Summary>) -> Vec<RunResult> {
    let mut runs = reported.map(|summary| summary.runs.clone()).unwrap_or_default();
    let observed = campaigns.iter().map(|past| &past.campaign).filter(|campaign| campaign.tally.observed() > 0);
    runs.extend(observed.map(run_result));
    runs.sort_by_key(|run| run.at);
    runs
}

/// An outage counts as no run.
fn flip_rate(campaigns: &[&PastCampaign], reported: Option<&Summary>) -> f64 {
    let mut runs = results(campaigns, reported);
    runs.retain(|run| !run.is_outage);
    let latest = &runs[runs.len().saturating_sub(WINDOW)..];
    stats::flip_rate(latest.iter().map(|run| (run.place, run.failed())))
}

fn merge_failures(mut groups: Vec<FailureGroup>, reported: Option<&Summary>) -> Vec<FailureGroup> {
    for group in reported.iter().flat_map(|summary| &summary.failures) {
        match groups.iter_mut().find(|known| known.signature == group.signature) {
            Some(known) => known.count += group.count,
            None => groups.push(group.clone()),
        }
    }
    groups.sort_by_key(|group| Reverse(group.count));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn campaign(inputs: &str, passes: u32, fails: u32) -> Campaign {
        Campaign { inputs: Inputs::named(inputs), tally: Tally { passes, fails, errors: 0 }, ..Campaign::default() }
    }

    /// Today's inputs are called `now`.
    fn history(campaigns: Vec<Campaign>) -> TestHistory {
        let past = campaigns.into_iter().zip(1..).map(|(campaign, id)| PastCampaign {
            id: CampaignId(id),
            stale: campaign.inputs.as_str() != "now",
            campaign,
        });
        TestHistory::of(TestId::default(), Facts { campaigns: past.collect(), ..Facts::default() })
    }

    #[test]
    fn attempts_across_an_edit_never_add_up_to_flaky() {
        let history = history(vec![campaign("old", 0, 5), campaign("now", 9, 0)]);
        assert_eq!(history.standing.unwrap().campaign.verdict(), Verdict::Transient);
        assert_eq!(history.signal, Some(Signal::InputsChanged));
        assert_eq!(history.flip_rate, 1.0);
    }

    #[test]
    fn a_later_pass_erases_no_failure() {
        let history = history(vec![campaign("now", 0, 1), campaign("now", 299, 0), campaign("old", 4, 0)]);
        let standing = history.standing.unwrap();
        assert_eq!(standing.campaign.tally, Tally { passes: 299, fails: 1, errors: 0 });
        assert!(!standing.stale);
        assert_eq!(history.signal, Some(Signal::StrongFlake));
    }

    #[test]
    fn a_campaign_whose_tree_changed_shows_no_flake() {
        let history = history(vec![Campaign { inputs: Inputs::changed_midway(), ..campaign("", 5, 1) }]);
        assert!(history.standing.is_none());
        assert_eq!(history.signal, Some(Signal::InputsChanged));
    }

    #[test]
    fn pooled_campaigns_keep_their_forks_apart() {
        let forked = Campaign { forked: 99, fresh_processes: 2, ..campaign("now", 100, 0) };
        let history = history(vec![forked, campaign("now", 10, 0)]);
        assert_eq!(history.standing.unwrap().campaign.independent_trials(), 12);
    }
}
