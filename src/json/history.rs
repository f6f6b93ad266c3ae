//! The answers of `history` and `history prune`.

use super::blame::Blame;
use super::campaign::Campaign;
use super::counts::{Rate, Tally};
use super::diagnosis::{Diagnosis, Replay};
use super::reports::Origin;
use super::scattered::Scattered;
use crate::app::{HistoryLookup, TestHistory};
use crate::model::{self, Lang, Millis};
use crate::output;
use serde::Serialize;

#[derive(Serialize)]
pub struct History {
    tests: Vec<Test>,
    signatures: Vec<SharedFailure>,
}

impl History {
    pub fn new(lang: Lang, lookup: &HistoryLookup) -> Self {
        let mut tests = Vec::new();
        for (index, test) in lookup.history.tests.iter().enumerate() {
            let timeline = lookup.timelines.get(index).map(Vec::as_slice);
            tests.push(Test::new(lang, test, timeline));
        }
        let mut signatures = Vec::new();
        for (group, failed_tests) in lookup.history.failure_kinds() {
            signatures.push(SharedFailure {
                group: FailureGroup::from(&group),
                tests: failed_tests.iter().map(ToString::to_string).collect(),
            });
        }
        Self { tests, signatures }
    }
}

#[derive(Serialize)]
struct Test {
    id: String,
    #[serde(flatten)]
    tally: Tally,
    /// How many of the failures were part of an outage. Present only if any was.
    #[serde(skip_serializing_if = "Option::is_none")]
    outage_fails: Option<u32>,
    skips: u32,
    cached: u32,
    flip_rate: f64,
    failure_rate: Option<Rate>,
    time_lost_ms: f64,
    signal: Option<&'static str>,
    broken_since: Option<String>,
    /// Present only for a test whose lone failures make it suspect.
    #[serde(skip_serializing_if = "Option::is_none")]
    scattered: Option<Scattered>,
    /// The attempts that show the signal.
    proof: Vec<Attempt>,
    signatures: Vec<FailureGroup>,
    final_status: Option<String>,
    branches: Vec<String>,
    last_run_at: Millis,
    verdict: Option<&'static str>,
    summary: Option<String>,
    stale: Option<bool>,
    passed_in_company: Option<&'static str>,
    diagnosis: Option<Diagnosis>,
    blame: Option<Blame>,
    verification: Option<Replay>,
    trigger: Option<KnownTrigger>,
    campaigns: Vec<PastCampaign>,
    /// Present only when a test was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<Vec<Attempt>>,
}

impl Test {
    fn new(lang: Lang, test: &TestHistory, timeline: Option<&[model::Attempt]>) -> Self {
        let standing = test.standing.as_ref();
        let reported = test.reported.as_ref();
        let campaigns = test
            .campaigns
            .iter()
            .map(|past| PastCampaign { campaign: Campaign::new(lang, &past.campaign), stale: past.stale });
        Self {
            id: test.id.to_string(),
            tally: test.total.into(),
            outage_fails: reported.map(|summary| summary.outage_fails).filter(|&fails| fails > 0),
            skips: reported.map_or(0, |summary| summary.skips),
            cached: reported.map_or(0, |summary| summary.replays),
            flip_rate: test.flip_rate,
            failure_rate: output::history::failure_rate(test).map(Rate::from),
            time_lost_ms: test.time_lost_ms(),
            signal: test.signal.map(|signal| signal.as_str()),
            broken_since: test.broken_since().map(str::to_owned),
            scattered: Scattered::of(test),
            proof: test.proof().iter().map(Attempt::from).collect(),
            signatures: test.failures.iter().map(FailureGroup::from).collect(),
            final_status: reported.and_then(|summary| summary.status.clone()),
            branches: reported.map(|summary| summary.branches.iter().cloned().collect()).unwrap_or_default(),
            last_run_at: test.last_at,
            verdict: standing.map(|past| past.campaign.verdict().as_str()),
            summary: standing.map(|past| lang.headline(&past.campaign)),
            stale: standing.map(|past| past.stale),
            passed_in_company: test.passed_in.map(|company| company.as_str()),
            diagnosis: test.investigations.diagnosis.as_ref().map(Diagnosis::from),
            blame: test.investigations.blame.as_ref().map(Blame::from),
            verification: Replay::of_verification(&test.investigations),
            trigger: test.investigations.trigger.as_ref().map(KnownTrigger::from),
            campaigns: campaigns.collect(),
            attempts: timeline.map(|attempts| attempts.iter().map(Attempt::from).collect()),
        }
    }
}

/// The best way to make a test fail that a diagnosis or `provoke` has found.
#[derive(Serialize)]
struct KnownTrigger {
    /// The options that make `flakelab provoke` apply its conditions.
    options: Vec<String>,
    #[serde(flatten)]
    tally: Tally,
    at: Millis,
    signature: String,
    message: String,
}

impl From<&model::KnownTrigger> for KnownTrigger {
    fn from(trigger: &model::KnownTrigger) -> Self {
        Self {
            options: trigger.conditions.options(),
            tally: trigger.tally.into(),
            at: trigger.at,
            signature: trigger.signature.clone(),
            message: trigger.message.clone(),
        }
    }
}

#[derive(Serialize)]
struct PastCampaign {
    #[serde(flatten)]
    campaign: Campaign,
    stale: bool,
}

/// An attempt from a report or a run, and where it came from.
#[derive(Serialize)]
struct Attempt {
    at: Millis,
    /// Counted from 1. Higher numbers are retries.
    attempt: u32,
    outcome: &'static str,
    execution: &'static str,
    duration_ms: f64,
    inputs: Option<String>,
    variant: Option<String>,
    status: Option<String>,
    message: String,
    signature: Option<String>,
    /// How many tests failed with it. Present only for a failure that was part of an outage.
    #[serde(skip_serializing_if = "Option::is_none")]
    outage_tests: Option<u32>,
    peak_memory_bytes: Option<u64>,
    #[serde(flatten)]
    origin: Origin,
}

impl From<&model::Attempt> for Attempt {
    fn from(attempt: &model::Attempt) -> Self {
        Self {
            at: attempt.at,
            attempt: attempt.number,
            outcome: attempt.outcome.as_str(),
            execution: attempt.execution.as_str(),
            duration_ms: attempt.duration_ms,
            inputs: attempt.inputs.as_ref().map(ToString::to_string),
            variant: attempt.variant.clone(),
            status: attempt.status.clone(),
            message: attempt.message().into(),
            signature: attempt.signature().map(Into::into),
            outage_tests: attempt.outage.map(|outage| outage.tests),
            peak_memory_bytes: attempt.peak_memory_bytes,
            origin: Origin::from(attempt.origin.as_ref()),
        }
    }
}

/// The failures that have one signature.
#[derive(Serialize)]
struct FailureGroup {
    signature: String,
    count: u32,
    message: String,
}

impl From<&model::FailureGroup> for FailureGroup {
    fn from(group: &model::FailureGroup) -> Self {
        Self { signature: group.signature.clone(), count: group.count, message: group.message.clone() }
    }
}

/// The failures that have one signature, across all tests.
#[derive(Serialize)]
struct SharedFailure {
    #[serde(flatten)]
    group: FailureGroup,
    tests: Vec<String>,
}

/// The answer of `history prune`.
#[derive(Serialize)]
pub struct Pruned {
    /// How many attempts were deleted.
    pub pruned: usize,
}
