//! The answers of `diagnose`, `provoke` and `verify`.

use super::conditions::Trigger;
use super::counts::Tally;
use crate::app::Investigations;
use crate::model::{Millis, TestId, diagnosis as model};
use crate::output::diagnosis as wording;
use serde::Serialize;

fn printed_ids(tests: &[TestId]) -> Vec<String> {
    tests.iter().map(TestId::to_string).collect()
}

#[derive(Serialize)]
pub struct Diagnosis {
    test: String,
    at: Millis,
    elapsed_ms: u64,
    inputs: String,
    commit: Option<String>,
    /// Null if it is inconclusive.
    cause: Option<&'static str>,
    culprits: Vec<String>,
    proof: Option<Proof>,
    /// The attempts in which nothing was provoked.
    natural: Tally,
    experiments: Vec<Experiment>,
    provoked: Vec<Provoked>,
    not_tried: Vec<String>,
    left_behind: Vec<String>,
    notes: Vec<String>,
    cut_short: bool,
    reproducer: Option<Vec<String>>,
    runner_command: Option<Vec<String>>,
    folder: String,
    /// The first of `culprits`.
    culprit: Option<String>,
    summary: String,
    evidence: String,
    fix: Option<&'static str>,
    /// Every cause, the most useful first.
    causes: Vec<ProvenCause>,
    leads: Vec<Lead>,
    /// What the culprits of all the causes leave changed.
    leaked: Vec<String>,
    /// The causes that a further diagnosis would look into.
    unfinished: Vec<&'static str>,
    /// How many other tests the experiments had to choose from.
    other_tests: usize,
    /// The pauses that bring on a `timing` or `fragile` failure.
    delays: Vec<Delay>,
}

impl From<&model::Diagnosis> for Diagnosis {
    fn from(diagnosis: &model::Diagnosis) -> Self {
        let has_cause = diagnosis.natural.observed() > 0 && diagnosis.cause != model::Cause::Inconclusive;
        let cause = has_cause.then_some(diagnosis.cause);
        let causes: Vec<ProvenCause> =
            diagnosis.every_cause().iter().map(|proven| ProvenCause::new(diagnosis, proven)).collect();
        Self {
            test: diagnosis.test.to_string(),
            at: diagnosis.at,
            elapsed_ms: diagnosis.elapsed_ms,
            inputs: diagnosis.inputs.to_string(),
            commit: diagnosis.commit.clone(),
            cause: cause.map(model::Cause::as_str),
            culprits: printed_ids(&diagnosis.culprits),
            proof: diagnosis.proof.as_ref().map(Proof::from),
            natural: diagnosis.natural.into(),
            experiments: diagnosis.experiments.iter().map(Experiment::from).collect(),
            provoked: diagnosis.provoked.iter().map(Provoked::from).collect(),
            not_tried: diagnosis.not_tried.clone(),
            left_behind: diagnosis.left_behind.clone(),
            notes: diagnosis.notes.clone(),
            cut_short: diagnosis.cut_short,
            reproducer: diagnosis.reproducer.clone(),
            runner_command: diagnosis.runner_command.clone(),
            folder: diagnosis.folder.clone(),
            culprit: diagnosis.culprits.first().map(TestId::to_string),
            summary: wording::sentence(diagnosis),
            evidence: wording::evidence(diagnosis),
            fix: has_cause.then(|| wording::usual_fix(diagnosis)),
            leaked: causes.iter().flat_map(|proven| proven.leaked.clone()).collect(),
            delays: causes.iter().flat_map(|proven| proven.delays.clone()).collect(),
            causes,
            leads: diagnosis.leads.iter().map(|lead| Lead::new(diagnosis, lead)).collect(),
            unfinished: diagnosis.unfinished.iter().map(|cause| cause.as_str()).collect(),
            other_tests: diagnosis.other_tests.unwrap_or_default(),
        }
    }
}

#[derive(Serialize)]
struct ProvenCause {
    cause: &'static str,
    /// The first of `culprits`.
    culprit: Option<String>,
    culprits: Vec<String>,
    summary: String,
    evidence: String,
    trigger: Trigger,
    message: String,
    /// The test fails by itself or in its history, but in another way.
    other_failure: bool,
    reproducer: Vec<String>,
    runner_command: Option<Vec<String>>,
    leaked: Vec<String>,
    /// With just those leaks restored, the test passes.
    leaks_proved: bool,
    cleaner: Option<String>,
    delays: Vec<Delay>,
    /// What the code around the first of `delays` looks like.
    pattern: Option<&'static str>,
}

#[derive(Clone, Serialize)]
struct Delay {
    file: String,
    line: u32,
    ms: u32,
    /// Null if it pauses the first four times.
    hit: Option<u32>,
    /// `stall` or `late`.
    hold: &'static str,
    threads: Vec<String>,
}

impl From<&model::Pause> for Delay {
    fn from(model::Pause { delay, hold, threads, .. }: &model::Pause) -> Self {
        Self {
            file: delay.place.file.clone(),
            line: delay.place.line,
            ms: delay.ms,
            hit: delay.hit,
            hold: hold.as_str(),
            threads: threads.clone(),
        }
    }
}

impl ProvenCause {
    fn new(diagnosis: &model::Diagnosis, proven: &model::ProvenCause) -> Self {
        let proof = &proven.proof;
        let culprits = printed_ids(&proof.culprits());
        Self {
            cause: proven.cause.as_str(),
            culprit: culprits.first().cloned(),
            culprits,
            summary: wording::causes::sentence(proven.cause, Some(proof)),
            evidence: wording::causes::evidence(proof),
            trigger: Trigger::from(&proof.trigger),
            message: proof.message.clone(),
            other_failure: proven.is_other_failure,
            reproducer: diagnosis.reproducer_for(proof),
            runner_command: proven.runner_command.clone(),
            leaked: wording::leaked(&diagnosis.test, proven),
            leaks_proved: proven.are_leaks_proven,
            cleaner: proven.cleaner.as_ref().map(TestId::to_string),
            delays: proven.race.iter().flat_map(|race| &race.pauses).map(Delay::from).collect(),
            pattern: proven.race.as_ref().map(|race| race.pattern.as_str()),
        }
    }
}

/// A failure that was seen, and that no cause accounts for.
#[derive(Serialize)]
struct Lead {
    /// The cause that was being looked for.
    cause: &'static str,
    conditions: Trigger,
    #[serde(flatten)]
    tally: Tally,
    message: String,
    /// The command that goes on with it.
    command: Vec<String>,
}

impl Lead {
    fn new(diagnosis: &model::Diagnosis, lead: &model::OpenLead) -> Self {
        Self {
            cause: lead.cause.as_str(),
            conditions: Trigger::from(&lead.conditions),
            tally: lead.tally.into(),
            message: lead.message.clone(),
            command: diagnosis.command_to_go_on(Some(lead.cause)),
        }
    }
}

/// The conditions under which the test fails, beside those under which it does not.
#[derive(Serialize)]
struct Proof {
    trigger: Trigger,
    with_trigger: Tally,
    control: Option<Trigger>,
    with_control: Tally,
    signature: String,
    message: String,
    output: String,
    /// The polluters that failed themselves.
    failed_first: Vec<String>,
}

impl From<&model::Proof> for Proof {
    fn from(proof: &model::Proof) -> Self {
        Self {
            trigger: Trigger::from(&proof.trigger),
            with_trigger: proof.with_trigger.into(),
            control: proof.control.as_ref().map(Trigger::from),
            with_control: proof.with_control.into(),
            signature: proof.signature.clone(),
            message: proof.message.clone(),
            output: proof.output.clone(),
            failed_first: printed_ids(&proof.failed_first),
        }
    }
}

#[derive(Serialize)]
struct Experiment {
    cause: &'static str,
    what: String,
    trigger: Tally,
    control: Option<Tally>,
    showing: &'static str,
    /// Null unless it ran to its end and found nothing.
    ruled_out: Option<String>,
}

impl From<&model::Experiment> for Experiment {
    fn from(experiment: &model::Experiment) -> Self {
        Self {
            cause: experiment.cause.as_str(),
            what: experiment.what.clone(),
            trigger: experiment.trigger.into(),
            control: experiment.control.map(Tally::from),
            showing: experiment.result.as_str(),
            ruled_out: wording::ruled_out(experiment),
        }
    }
}

/// The failures of one kind under one set of conditions.
#[derive(Serialize)]
struct Provoked {
    conditions: Trigger,
    count: u32,
    signature: String,
    message: String,
}

impl From<&model::Provoked> for Provoked {
    fn from(provoked: &model::Provoked) -> Self {
        Self {
            conditions: Trigger::from(&provoked.conditions),
            count: provoked.count,
            signature: provoked.signature.clone(),
            message: provoked.message.clone(),
        }
    }
}

/// The answer of `provoke` and of `verify`.
#[derive(Serialize)]
pub struct Replay {
    test: String,
    at: Millis,
    inputs: String,
    trigger: Trigger,
    #[serde(flatten)]
    tally: Tally,
    needed: u32,
    /// How many of the needed attempts keep the trigger's own seeds.
    exact: u32,
    earlier_rate: Option<f64>,
    failed_first: Vec<String>,
    result: &'static str,
    message: String,
    output: String,
    summary: String,
    /// What `--compare-state` found. It is left out when there is nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    leaked: Vec<String>,
    /// What `--trace` found, each as `FILE:LINE`. It is left out when there is nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    traced: Vec<String>,
    /// What there is to know about how the attempts ran. It is left out when there is nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    /// Whether it ran on other inputs than today's. Only a verification from the history has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    stale: Option<bool>,
}

impl Replay {
    pub fn of_verification(investigations: &Investigations) -> Option<Self> {
        let replay = Self::from(investigations.verification.as_ref()?);
        let summary = wording::verification_line(investigations)?.text;
        Some(Self { summary, stale: Some(investigations.verification_is_stale), ..replay })
    }
}

impl From<&model::Replay> for Replay {
    fn from(replay: &model::Replay) -> Self {
        Self {
            test: replay.test.to_string(),
            at: replay.at,
            inputs: replay.inputs.to_string(),
            trigger: Trigger::from(&replay.trigger),
            tally: replay.tally.into(),
            needed: replay.needed,
            exact: replay.exact,
            earlier_rate: replay.earlier_rate,
            failed_first: printed_ids(&replay.failed_first),
            result: replay.result.as_str(),
            message: replay.message.clone(),
            output: replay.output.clone(),
            summary: wording::replay_line(replay).text,
            leaked: replay.leaks.iter().map(wording::leak).collect(),
            traced: replay.traced.iter().map(ToString::to_string).collect(),
            notes: replay.notes.clone(),
            stale: None,
        }
    }
}
