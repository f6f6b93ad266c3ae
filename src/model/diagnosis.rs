//! Why a test fails: what was varied, what that showed, and whether a fix holds.

use super::time::Moment;
use super::{Inputs, InvestigationKind, Millis, Tally, TestId, string_enum, text};
use serde::{Deserialize, Serialize};

string_enum! {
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
        Unexplained = "unexplained",
        AlwaysFails = "always-fails",
        #[default]
        NotReproduced = "not-reproduced",
    }
}

pub use super::conditions::Twice;

/// The conditions of a provoked attempt. The default is the test alone, as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trigger {
    /// Tests to run first, in the same process.
    pub after: Vec<TestId>,
    pub shuffle_seed: Option<u32>,
    /// Only the second execution is judged.
    pub twice: Option<Twice>,
    pub hash_seed: Option<u32>,
    pub random_seed: Option<u32>,
    pub zone: Option<String>,
    /// Seconds after midnight, reached through the zone's offset.
    pub local_time: Option<u32>,
    pub clock: Option<Moment>,
    /// Busy loops that share its one core.
    pub load: Option<u32>,
    /// No other attempt runs meanwhile.
    pub idle: bool,
    /// In one sandbox. Only the last to start is judged.
    pub copies: Option<u32>,
    pub race: bool,
    pub procs: Option<u32>,
}

impl Trigger {
    pub fn shuffled(shuffle_seed: Option<u32>) -> Self {
        Self { shuffle_seed, ..Self::default() }
    }

    /// Whether other attempts beside it would change what it measures.
    pub fn needs_the_machine(&self) -> bool {
        self.idle || self.load.is_some() || self.copies.is_some() || self.procs.is_some()
    }

    /// Each option of `flakelab provoke` that it takes, with its value and its meaning in words.
    fn parts(&self) -> Vec<(&'static str, Option<String>, String)> {
        let part = |option, value: Option<String>, words: &str| {
            value.map(|it| (option, Some(it.clone()), words.replace("{}", &it)))
        };
        let number = |value: Option<u32>| value.map(|it| it.to_string());
        let after = self.after.iter().map(|test| ("after", Some(test.to_string()), String::new()));
        let rest = [
            part("shuffle-seed", number(self.shuffle_seed), "shuffled with seed {}"),
            part("twice", self.twice.map(|it| it.to_string()), "a second time in one {}"),
            part("hash-seed", number(self.hash_seed), "with hash seed {}"),
            part("random-seed", number(self.random_seed), "with random seed {}"),
            part("zone", self.zone.clone(), "in the zone {}"),
            part("local-time", self.local_time.map(|it| Moment(i64::from(it) * 1000).clock()), "at {} local time"),
            part("clock", self.clock.map(|it| String::from(it).replace(".000", "")), "at {}"),
            part("load", number(self.load), "on one core with {} busy loops"),
            part("copies", number(self.copies), "as one of {} copies at once"),
            part("procs", number(self.procs), "with GOMAXPROCS={}"),
            self.idle.then(|| ("idle", None, "on idle cores".into())),
            self.race.then(|| ("race", None, "under the race detector".into())),
        ];
        after.chain(rest.into_iter().flatten()).collect()
    }

    pub fn options(&self) -> Vec<String> {
        let option = |(name, value, _): (_, Option<String>, _)| {
            format!("--{name}{}", value.map(|it| format!("={it}")).unwrap_or_default())
        };
        self.parts().into_iter().map(option).collect()
    }
}

impl From<&Trigger> for super::Conditions {
    fn from(trigger: &Trigger) -> Self {
        serde_json::to_value(trigger).and_then(serde_json::from_value).unwrap_or_default()
    }
}

impl std::fmt::Display for Trigger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let after = match &self.after[..] {
            [] => None,
            [test] => Some(format!("after {}", Some(test.leaf()).filter(|it| !it.is_empty()).unwrap_or(test.path()))),
            tests => Some(format!("after {}", text::count(tests.len(), "test"))),
        };
        let words: Vec<String> =
            after.into_iter().chain(self.parts().into_iter().map(|it| it.2).filter(|it| !it.is_empty())).collect();
        f.pad(&if words.is_empty() { "alone".into() } else { words.join(", ") })
    }
}

string_enum! { #[derive(Default)] ExperimentResult { #[default] Running = "running", Nothing = "nothing", Lead = "lead", Confirmed = "confirmed" } }

/// One row of the table: a search, or a trigger held against its control.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiment {
    pub cause: Cause,
    pub what: String,
    pub trigger: Tally,
    pub control: Option<Tally>,
    pub showing: ExperimentResult,
}

/// Failures of one kind under one trigger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provoked {
    pub conditions: Trigger,
    pub count: u32,
    pub signature: String,
    pub message: String,
}

/// The conditions under which a test fails, beside those under which it does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    pub trigger: Trigger,
    pub with_trigger: Tally,
    pub control: Option<Trigger>,
    pub with_control: Tally,
    pub signature: String,
    pub message: String,
    pub output: String,
    /// The polluters that failed themselves.
    pub failed_first: Vec<TestId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    pub test: TestId,
    pub at: Millis,
    pub elapsed_ms: u64,
    pub inputs: Inputs,
    pub commit: Option<String>,
    pub cause: Cause,
    /// The smallest set of tests that pollutes it, or that it needs.
    pub culprits: Vec<TestId>,
    pub proof: Option<Proof>,
    /// Attempts with nothing provoked.
    pub natural: Tally,
    pub experiments: Vec<Experiment>,
    pub provoked: Vec<Provoked>,
    /// Each with why.
    pub not_tried: Vec<String>,
    pub left_behind: Vec<String>,
    pub notes: Vec<String>,
    /// The budget or the user ended it.
    pub cut_short: bool,
    pub reproducer: Option<Vec<String>>,
    /// The runner's own command, to be run in `folder`.
    pub runner_command: Option<Vec<String>>,
    pub folder: String,
}

string_enum! { #[derive(Default)] ReplayResult { Fixed = "fixed", StillFailing = "still_failing", #[default] NotEnoughEvidence = "not_enough_evidence" } }

/// A trigger replayed: to show a failure, or to prove that it has gone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Replay {
    pub test: TestId,
    pub at: Millis,
    pub inputs: Inputs,
    pub trigger: Trigger,
    #[serde(flatten)]
    pub tally: Tally,
    pub needed: u32,
    /// How many of those keep the trigger's own seeds.
    pub exact: u32,
    /// The cautious end of the earlier failure rate. Only a verification has one.
    pub earlier_rate: Option<f64>,
    /// The polluters that failed themselves in the diagnosis.
    pub failed_first: Vec<TestId>,
    pub result: ReplayResult,
    /// The failure, or why there was no result.
    pub message: String,
    pub output: String,
}

/// What is stored of provoked attempts, apart from a test's natural history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Investigation {
    Diagnosis(Box<Diagnosis>),
    Verification(Box<Replay>),
    Provocation(Box<Replay>),
}

impl Investigation {
    pub fn kind(&self) -> InvestigationKind {
        match self {
            Self::Diagnosis(_) => InvestigationKind::Diagnosis,
            Self::Verification(_) => InvestigationKind::Verification,
            Self::Provocation(_) => InvestigationKind::Provocation,
        }
    }

    pub fn inputs(&self) -> &Inputs {
        match self {
            Self::Diagnosis(diagnosis) => &diagnosis.inputs,
            Self::Verification(replay) | Self::Provocation(replay) => &replay.inputs,
        }
    }

    pub fn subject(&self) -> (&TestId, Millis) {
        match self {
            Self::Diagnosis(it) => (&it.test, it.at),
            Self::Verification(it) | Self::Provocation(it) => (&it.test, it.at),
        }
    }
}
