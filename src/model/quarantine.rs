//! The quarantine's entries and its log, as `.flakelab/quarantine.yml` holds them.

use super::signature::Fault;
use super::time::{self, DAY, Moment};
use super::{Failure, Millis, TestId, string_enum};
use serde::{Deserialize, Serialize};

/// The gate warns of an entry for so long before it expires.
const NOTICE: Millis = 7 * DAY;

/// A test whose known failures the gate tolerates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: TestId,
    pub reason: String,
    pub owner: String,
    /// Where the work on it is tracked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    pub added: Moment,
    /// The person who added it. An entry that a run added has none, nor has one from version 1 of the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added_by: Option<String>,
    /// A person added or renewed it with `--force`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forced: bool,
    pub expires: Moment,
    pub evidence: Evidence,
    /// It covers every failure whose message has this text.
    #[serde(default, rename = "match", skip_serializing_if = "Option::is_none")]
    pub matching: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_failure: bool,
    /// The only failures that the entry covers, besides those of its breadth.
    pub signatures: Vec<KnownFailure>,
}

impl Entry {
    pub fn is_expired(&self, now: Millis) -> bool {
        now >= self.expires.0
    }

    /// Whether it has expired, or will within a week.
    pub fn is_expiring(&self, now: Millis) -> bool {
        self.is_expired(now + NOTICE)
    }

    pub fn breadth(&self) -> Option<Breadth> {
        if self.any_failure { Some(Breadth::AnyFailure) } else { self.matching.clone().map(Breadth::Matching) }
    }

    /// Whether it may also cover a failure of another assertion than those that it was made for.
    pub fn is_broad(&self) -> bool {
        self.breadth().is_some() || self.has_broad_signature()
    }

    pub fn has_broad_signature(&self) -> bool {
        self.signatures.iter().any(KnownFailure::is_broad)
    }
}

/// The failures that a person has an entry cover, whether or not they are stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Breadth {
    /// Those whose message has this text.
    Matching(String),
    AnyFailure,
}

impl Breadth {
    pub fn parse_text(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("give a part of the failure's message".into());
        }
        Ok(Self::Matching(text.into()))
    }

    pub fn admits_message(&self, message: &str) -> bool {
        match self {
            Self::Matching(text) => message.contains(text),
            Self::AnyFailure => true,
        }
    }

    /// A message speaks only for the first fault, so a text never covers another one in the same execution.
    pub fn admits(&self, failure: &Failure) -> bool {
        let has_one_kind_of_fault = failure.faults.iter().skip(1).all(|fault| fault.is_same_as(&failure.faults[0]));
        *self == Self::AnyFailure || (has_one_kind_of_fault && self.admits_message(&failure.message))
    }
}

/// The test's record when it entered the quarantine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub fails: u32,
    pub attempts: u32,
    pub flip_rate: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    pub signature: String,
    /// This is only for the people who review the file.
    pub message: String,
    /// The parameter or subtest that has this failure, if that is not the entry's own test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<TestId>,
    /// Its failed assertions and throws. Version 1 of the file has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
}

impl KnownFailure {
    /// Whether it is known only by its broad signature, which other assertions in its test may share.
    pub fn is_broad(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether `failure` has all of this one's faults.
    pub fn is_shown_by(&self, failure: &Failure) -> bool {
        if self.is_broad() {
            return self.signature == failure.broad_signature();
        }
        self.faults.iter().all(|known| failure.faults.iter().any(|fault| known.is_same_as(fault)))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.signature == other.signature && self.case == other.case
    }
}

string_enum! {
    QuarantineChange {
        Add = "add",
        Renew = "renew",
        HandOver = "hand-over",
        Release = "release",
    }
}

impl QuarantineChange {
    /// The word that reports the change once it is made.
    pub fn done(self) -> &'static str {
        match self {
            Self::Add => "Quarantined",
            Self::Renew => "Renewed",
            Self::HandOver => "Handed over",
            Self::Release => "Released",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogEntry {
    pub at: Moment,
    pub action: QuarantineChange,
    pub test: TestId,
    pub by: String,
    pub reason: String,
    /// The person's choices, as the options that make them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chose: Vec<String>,
}

/// A person's change to some entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub change: QuarantineChange,
    pub tests: Vec<TestId>,
    pub reason: String,
    pub choices: Choices,
}

/// What a person has chosen in place of what flakelab would.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub breadth: Option<Breadth>,
    /// The test may enter or stay even if the history shows it only failing.
    pub force: bool,
    pub owner: Option<String>,
    pub issue: Option<String>,
    pub until: Option<Moment>,
}

impl Choices {
    /// Reads a span from now, a moment, or a date, which stands for the end of that day in UTC.
    pub fn parse_until(typed: &str) -> Result<Moment, String> {
        if typed.ends_with('m') {
            return Err("`m` stands for minutes. Give days or weeks, such as 26w, or a date".into());
        }
        let now = time::now();
        let rest_of_day = if typed.contains(':') { 0 } else { DAY - 1 };
        let after_span = time::parse_span(typed).ok().map(|span| now + span);
        match after_span.or_else(|| Some(time::parse(typed)? + rest_of_day)) {
            Some(until) if until > now => Ok(Moment(until)),
            Some(_) => Err("that has passed. Give a later date".into()),
            None => Err("give a date such as 2027-03-31, or a span such as 6w".into()),
        }
    }

    pub fn apply_to(&self, entry: &mut Entry) {
        match &self.breadth {
            Some(Breadth::Matching(text)) => entry.matching = Some(text.clone()),
            Some(Breadth::AnyFailure) => entry.any_failure = true,
            None => {}
        }
        entry.forced |= self.force;
        entry.expires = self.until.unwrap_or(entry.expires);
        if let Some(owner) = &self.owner {
            entry.owner.clone_from(owner);
        }
        if self.issue.is_some() {
            entry.issue.clone_from(&self.issue);
        }
    }

    pub fn options(&self) -> Vec<String> {
        let breadth = self.breadth.as_ref().map(|breadth| match breadth {
            Breadth::Matching(text) => format!("--match={text}"),
            Breadth::AnyFailure => "--any-failure".into(),
        });
        let options = [
            breadth,
            self.force.then(|| "--force".into()),
            self.owner.as_ref().map(|owner| format!("--owner={owner}")),
            self.issue.as_ref().map(|issue| format!("--issue={issue}")),
            self.until.map(|until| format!("--until={}", until.date())),
        ];
        options.into_iter().flatten().collect()
    }
}
