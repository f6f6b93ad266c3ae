//! A suite's results at one commit and time.

use super::{Millis, Outcome, Reported, Tally, TestId, string_enum};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

string_enum! {
    /// A test in a run, against the baseline run. Listed with the most pressing first.
    #[derive(Default)]
    Class {
        Regression = "regression",
        Flaky = "flaky",
        StillFailing = "still_failing",
        Unobserved = "unobserved",
        Quarantined = "quarantined",
        Dropped = "dropped",
        Fixed = "fixed",
        #[default]
        New = "new",
        StablePass = "stable_pass",
    }
}

string_enum! {
    #[derive(Default)]
    Gate { Green = "green", Red = "red", #[default] Unknown = "unknown" }
}

/// One of `count` shares of the work, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub count: u32,
    pub index: u32,
}

impl Shard {
    /// Depends on the key alone, so adding a test moves no other. The pytest helper does the same sum.
    pub fn owns(self, key: &str) -> bool {
        let mut sum = flate2::Crc::new();
        sum.update(key.as_bytes());
        sum.sum() % self.count + 1 == self.index
    }

    /// Its part of `total` attempts. The parts add up to the total.
    pub fn share(self, total: u32) -> u32 {
        total / self.count + u32::from(self.index <= total % self.count)
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        shard
            .filter(|it| (1..=it.count).contains(&it.index) && it.count <= 10_000)
            .ok_or_else(|| "give I/N with I from 1 to N, such as 2/3".into())
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// How much of the suite a run set out to cover, and what it cannot account for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    pub selection: Option<String>,
    pub shard: Option<Shard>,
    /// The selection or the shard held no test, which is not the same as none having run.
    pub nothing_to_do: bool,
    pub gaps: Vec<String>,
}

impl Extent {
    pub fn is_partial(&self) -> bool {
        self.selection.is_some() || self.shard.is_some_and(|shard| shard.count > 1)
    }
}

/// Ends the events of one job's run, and proves that none is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunEnd {
    pub events: u32,
    pub extent: Extent,
    pub started_at: Millis,
    pub target_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub lines_covered: u64,
    pub lines_total: u64,
    /// Covered and in all, for Go. The percentage is then of these.
    #[serde(default)]
    pub statements: Option<(u64, u64)>,
    pub percent: f64,
    /// The percentage that it is held against. A run that is not complete has none.
    pub trailing: Option<f64>,
    pub dropped: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Try {
    pub outcome: Outcome,
    /// Which of a run's reports it came from. A retry comes from the same one as its failure.
    #[serde(default)]
    pub part: u32,
    pub duration_ms: f64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Try {
    pub fn of(attempt: &Reported, output: &str) -> Self {
        let Reported { outcome, duration_ms, message, signature, .. } = attempt.clone();
        Self {
            outcome,
            part: 0,
            duration_ms,
            message,
            signature,
            output: if outcome.failed() { output.into() } else { String::new() },
        }
    }
}

/// One test in one run: what happened, and what was made of it at the time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunTest {
    pub id: TestId,
    pub variant: Option<String>,
    pub class: Class,
    pub attempts: Vec<Try>,
    pub blocks: bool,
    /// Why it blocks the gate, or why a failure does not.
    pub reason: Option<String>,
    /// Its record before this run, beside a failure, if it has flaked before.
    pub flaked_before: Option<Tally>,
    pub selected_because: Option<String>,
}

impl RunTest {
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.attempts.iter().for_each(|attempt| tally.count(attempt.outcome, 1));
        tally
    }

    pub fn failures(&self) -> impl Iterator<Item = &Try> {
        self.attempts.iter().filter(|attempt| attempt.outcome.failed())
    }

    /// It should have had a result and has none. A skip is an answer.
    pub fn is_lost(&self) -> bool {
        self.tally().observed() == 0 && self.attempts.iter().any(|attempt| attempt.outcome != Outcome::Skip)
    }

    /// Whether a report lists the test by name. Plain passes and skips are only counted.
    pub fn is_notable(&self) -> bool {
        let is_skipped = self.class == Class::Unobserved && !self.is_lost();
        !is_skipped && (self.reason.is_some() || !matches!(self.class, Class::StablePass | Class::New))
    }

    pub fn name(&self) -> String {
        format!("{}{}", self.id, self.variant.as_ref().map(|variant| format!(" [{variant}]")).unwrap_or_default())
    }

    /// One entry per test and variant, in the order in which they first appear.
    pub fn gather(attempts: impl IntoIterator<Item = (TestId, Option<String>, Try)>) -> Vec<Self> {
        let (mut tests, mut places) = (Vec::<Self>::new(), std::collections::HashMap::new());
        for (id, variant, attempt) in attempts {
            let at = *places.entry((id.clone(), variant.clone())).or_insert(tests.len());
            if at == tests.len() {
                tests.push(Self { id, variant, ..Self::default() });
            }
            tests[at].attempts.push(attempt);
        }
        tests
    }
}

/// Tests by how they ended. One that passed and failed counts as failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub tests: u32,
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
    pub no_result: u32,
    pub attempts: u32,
    pub classes: BTreeMap<Class, u32>,
}

impl Totals {
    pub fn of(tests: &[RunTest]) -> Self {
        let mut totals = Self::default();
        for test in tests {
            *totals.classes.entry(test.class).or_default() += 1;
            let tally = test.tally();
            *match tally {
                _ if test.attempts.is_empty() => continue,
                Tally { fails: 1.., .. } => &mut totals.failed,
                Tally { passes: 1.., .. } => &mut totals.passed,
                _ if test.is_lost() => &mut totals.no_result,
                _ => &mut totals.skipped,
            } += 1;
            totals.tests += 1;
            totals.attempts += tally.runs();
        }
        totals
    }
}

/// A run without its tests. Never changed once stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: String,
    pub project: String,
    /// The project's name, if one was given. Only runs with the same one are each other's baselines.
    pub series: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub started_at: Millis,
    pub elapsed_ms: u64,
    pub target_url: Option<String>,
    #[serde(flatten)]
    pub extent: Extent,
    /// The jobs' invocations that it was joined from.
    pub parts: Vec<String>,
    pub baseline: Option<String>,
    pub gate: Gate,
    pub totals: Totals,
    pub coverage: Option<Coverage>,
    pub notes: Vec<String>,
}

impl Run {
    /// The whole suite, with nothing unaccounted for.
    pub fn is_complete(&self) -> bool {
        !self.extent.is_partial() && self.extent.gaps.is_empty()
    }

    pub fn short_id(&self) -> String {
        format!("{:.8}", self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_split_keys_and_attempts_exactly() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let (count, key, total) = (rng.u32(1..9), format!("a.py::test_{}", rng.u32(..)), rng.u32(..500));
            let shards = || (1..=count).map(|index| Shard { index, count });
            assert_eq!(shards().filter(|shard| shard.owns(&key)).count(), 1);
            assert_eq!(shards().map(|shard| shard.share(total)).sum::<u32>(), total);
        }
        assert!(["0/3", "4/3", "1/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
