//! Why a test fails: what was varied, what that showed, and whether a fix holds.
//!
//! A *trigger* is a set of conditions under which the test fails, and its *control* is one under which it does not.

mod progress;
mod race;
mod replay;

pub use progress::{Comparison, OpenLead, Progress};
pub use race::{Passage, Pattern, Pause, Race, Sleep};
pub use replay::{EarlierFailure, Edit, Replay, ReplayResult};

use super::blame::Blame;
use super::conditions::Loading;
use super::{Conditions, Inputs, InvestigationKind, Leak, Millis, Tally, TestId, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    /// docs/diagnose.md says what each cause means.
    #[derive(Default)]
    Cause {
        Polluted = "polluted",
        NeedsSetup = "needs-setup",
        NotRepeatable = "not-repeatable",
        HashSeed = "hash-seed",
        RandomSeed = "random-seed",
        Timezone = "timezone",
        Clock = "clock",
        CpuLoad = "cpu-load",
        Concurrency = "concurrency",
        DataRace = "data-race",
        Timing = "timing",
        /// A delay makes it fail, in a way that it has never been seen to fail by itself. This is only advice.
        Fragile = "fragile",
        Unexplained = "unexplained",
        AlwaysFails = "always-fails",
        #[default]
        NotReproduced = "not-reproduced",
        /// No cause is proved, and the search is unfinished or has left a lead.
        Inconclusive = "inconclusive",
    }
}

impl Cause {
    /// The causes that experiments look for.
    pub const SOUGHT: &[Self] = &[
        Self::Polluted,
        Self::NeedsSetup,
        Self::NotRepeatable,
        Self::HashSeed,
        Self::RandomSeed,
        Self::Timezone,
        Self::Clock,
        Self::CpuLoad,
        Self::Concurrency,
        Self::DataRace,
        Self::Timing,
    ];

    /// Its name for a reader. A diagnosis that saw no failure is worded like a campaign that saw none.
    pub fn label(self) -> &'static str {
        if self == Self::NotReproduced { "not reproduced" } else { self.as_str() }
    }
}

string_enum! {
    #[derive(Default)]
    ExperimentResult {
        #[default]
        Running = "running",
        Nothing = "nothing",
        /// The time ran out, so it rules nothing out.
        CutShort = "cut-short",
        /// The user skipped the rest of it.
        Skipped = "skipped",
        /// A failure was seen, and is yet to be proven against a control.
        Lead = "lead",
        Confirmed = "confirmed",
        /// The test passes in spite of a proven trigger, once something has been undone.
        Cured = "cured",
    }
}

/// One row in a diagnosis's table: a search, or a trigger held against its control.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiment {
    /// The cause that it looks for.
    pub cause: Cause,
    /// What was tried, in words that complete "the test was run …".
    pub what: String,
    pub trigger: Tally,
    /// A search has no control.
    pub control: Option<Tally>,
    #[serde(rename = "showing")]
    pub result: ExperimentResult,
}

/// Failures of one kind under one set of conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provoked {
    #[serde(serialize_with = "Conditions::serialize_in_full")]
    pub conditions: Conditions,
    pub count: u32,
    pub signature: String,
    pub message: String,
}

/// How a test did under a trigger and under its control, with one of the failures as an example.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    #[serde(serialize_with = "Conditions::serialize_in_full")]
    pub trigger: Conditions,
    pub with_trigger: Tally,
    /// There is none if the test failed by itself and nothing explains why.
    #[serde(serialize_with = "Conditions::serialize_optional_in_full")]
    pub control: Option<Conditions>,
    pub with_control: Tally,
    pub signature: String,
    pub message: String,
    pub output: String,
    /// The tests that ran first and failed themselves.
    pub failed_first: Vec<TestId>,
    /// If the failure is a hang, the seconds after which it was taken for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hang_seconds: Option<f64>,
}

impl Proof {
    /// The tests and the loaded files that make the difference between the trigger and its control.
    pub fn culprits(&self) -> Vec<TestId> {
        let mut culprits = Vec::new();
        for conditions in [&self.trigger].into_iter().chain(&self.control) {
            culprits.extend_from_slice(conditions.other_tests());
            let files = conditions.get::<Loading>().into_iter().flat_map(|loading| &loading.0);
            culprits.extend(files.cloned().map(TestId::from));
        }
        culprits
    }
}

/// A cause, with its proof and with what has been learnt about it since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProvenCause {
    pub cause: Cause,
    pub proof: Proof,
    /// The test fails by itself or in its history, but in another way than under this trigger.
    pub is_other_failure: bool,
    /// The runner's own command, if it has been seen to show the failure.
    pub runner_command: Option<Vec<String>>,
    /// What the tests that run first leave changed.
    pub leaks: Vec<Leak>,
    /// With just these leaks restored, the test passes.
    pub are_leaks_proven: bool,
    /// A test that undoes the pollution when it runs in between.
    pub cleaner: Option<TestId>,
    /// Where the delays are and what they hold, if the trigger has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub race: Option<Race>,
    /// The searches for its command, its leaks and its cleaner have ended.
    pub is_explained: bool,
}

impl ProvenCause {
    /// It is unlikely to be what fails the test in a suite, which seldom runs a test twice.
    pub fn is_lesser(&self) -> bool {
        matches!(self.cause, Cause::NotRepeatable | Cause::Fragile) || self.is_other_failure
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    pub test: TestId,
    /// When it began.
    pub at: Millis,
    pub elapsed_ms: u64,
    pub inputs: Inputs,
    pub commit: Option<String>,
    /// The first of `causes`, which also gives `culprits`, `proof` and the commands.
    pub cause: Cause,
    /// The fewest tests or files that pollute the test, that it needs, or that it cannot run beside.
    pub culprits: Vec<TestId>,
    /// There is none if no failure was proven.
    pub proof: Option<Proof>,
    /// Every cause, the most useful first. A diagnosis from a version 1 history has only `cause`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<ProvenCause>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leads: Vec<OpenLead>,
    /// The causes that a further diagnosis would look into.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<Cause>,
    /// How many other tests the experiments had to choose from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_tests: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// How the test did when nothing provoked it.
    pub natural: Tally,
    pub experiments: Vec<Experiment>,
    pub provoked: Vec<Provoked>,
    /// The causes that could not be looked into, each as `cause: reason`.
    pub not_tried: Vec<String>,
    /// The files that the test wrote and did not remove.
    pub left_behind: Vec<String>,
    pub notes: Vec<String>,
    /// The budget or the user ended it before it had tried everything.
    pub cut_short: bool,
    /// The `flakelab provoke` command that shows the failure.
    pub reproducer: Option<Vec<String>>,
    /// The runner's own command that shows the failure, if it has one.
    pub runner_command: Option<Vec<String>>,
    /// The folder in which to run `runner_command`.
    pub folder: String,
}

impl Diagnosis {
    /// It has proved a failure that is more than advice.
    pub fn has_failure(&self) -> bool {
        self.proof.is_some() && self.cause != Cause::Fragile
    }

    /// It has proved the cause of such a failure against a control.
    pub fn has_proven_cause(&self) -> bool {
        self.has_failure() && self.proof.as_ref().is_some_and(|proof| proof.control.is_some())
    }

    /// It has proved no failure, and cannot say that there is none.
    pub fn is_inconclusive(&self) -> bool {
        let is_open_beside_advice =
            self.cause == Cause::Fragile && !(self.unfinished.is_empty() && self.leads.is_empty());
        let is_open = self.cause == Cause::Inconclusive || self.cut_short || self.natural.observed() == 0;
        !self.has_failure() && (is_open || is_open_beside_advice)
    }

    /// The race of the first cause that has one.
    pub fn race(&self) -> Option<&Race> {
        self.causes.iter().find_map(|proven| proven.race.as_ref())
    }

    /// Like `causes`, but it also gives the one cause of a diagnosis from a version 1 history.
    pub fn every_cause(&self) -> Vec<ProvenCause> {
        let Some(proof) = self.proof.clone().filter(|_| self.causes.is_empty()) else { return self.causes.clone() };
        let runner_command = self.runner_command.clone();
        vec![ProvenCause { cause: self.cause, proof, runner_command, ..ProvenCause::default() }]
    }

    /// The `flakelab provoke` command that shows a proven failure without any history.
    pub fn reproducer_for(&self, proof: &Proof) -> Vec<String> {
        let mut command = self.command("provoke", proof.hang_seconds);
        command.extend(proof.trigger.options());
        command.push(format!("--runs={}", attempts_to_show(proof.with_trigger)));
        command
    }

    /// The `flakelab diagnose` command that goes on from here, with one cause or with all.
    pub fn command_to_go_on(&self, cause: Option<Cause>) -> Vec<String> {
        let mut command = self.command("diagnose", None);
        command.extend(cause.filter(|cause| Cause::SOUGHT.contains(cause)).map(|cause| format!("--only={cause}")));
        command
    }

    fn command(&self, subcommand: &str, timeout_seconds: Option<f64>) -> Vec<String> {
        let chosen = self.progress.as_ref();
        let timeout_seconds = timeout_seconds.or(chosen.and_then(|chosen| chosen.timeout_seconds));
        let mut command = vec!["flakelab".into(), subcommand.into(), self.test.to_string()];
        command.extend(self.has_host_network().then(|| "--host-network".into()));
        command.extend(timeout_seconds.map(|seconds| format!("--timeout={seconds}")));
        command.extend(chosen.and_then(|chosen| chosen.isolation).map(|level| format!("--isolation={level}")));
        command
    }

    pub fn has_host_network(&self) -> bool {
        self.progress.as_ref().is_some_and(|progress| progress.has_host_network)
    }

    /// The test needs the host's network, which the diagnosis was not given.
    pub fn lacks_network(&self) -> bool {
        self.progress.as_ref().is_some_and(|progress| progress.lacks_network)
    }
}

/// The number of attempts in which a failure shows 99 times in 100, at the cautious end of the tally's rate.
fn attempts_to_show(tally: Tally) -> u32 {
    let rate = tally.failure_rate().map_or(1.0, |rate| rate.low).max(0.001);
    (0.01f64.ln() / (1.0 - rate).ln()).ceil().max(1.0) as u32
}

/// The conclusion from a series of experiments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Investigation {
    Diagnosis(Box<Diagnosis>),
    Verification(Box<Replay>),
    Provocation(Box<Replay>),
    Blame(Box<Blame>),
}

impl Investigation {
    /// Its test, and when it began.
    pub fn subject(&self) -> (&TestId, Millis) {
        match self {
            Self::Diagnosis(diagnosis) => (&diagnosis.test, diagnosis.at),
            Self::Verification(replay) | Self::Provocation(replay) => (&replay.test, replay.at),
            Self::Blame(blame) => (&blame.test, blame.at),
        }
    }

    pub fn kind(&self) -> InvestigationKind {
        match self {
            Self::Diagnosis(_) => InvestigationKind::Diagnosis,
            Self::Verification(_) => InvestigationKind::Verification,
            Self::Provocation(_) => InvestigationKind::Provocation,
            Self::Blame(_) => InvestigationKind::Blame,
        }
    }

    /// The inputs of all its attempts. Those of a blame each have their own.
    pub fn inputs(&self) -> Option<&Inputs> {
        match self {
            Self::Diagnosis(diagnosis) => Some(&diagnosis.inputs),
            Self::Verification(replay) | Self::Provocation(replay) => Some(&replay.inputs),
            Self::Blame(_) => None,
        }
    }
}
