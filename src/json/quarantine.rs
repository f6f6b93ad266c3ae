//! The answers of `quarantine` and `ci propose`. Times here are in ISO 8601, as in the quarantine file.

use super::diagnosis::Replay;
use crate::app::{QuarantineRow, QuarantineStatus};
use crate::model::quarantine as model;
use serde::Serialize;

/// The answer of `quarantine list` and `quarantine log`.
#[derive(Serialize)]
pub struct Quarantine {
    tests: Vec<Test>,
    log: Vec<LogEntry>,
}

impl From<&QuarantineStatus> for Quarantine {
    fn from(status: &QuarantineStatus) -> Self {
        Self {
            tests: status.tests.iter().map(Test::from).collect(),
            log: status.log.iter().map(LogEntry::from).collect(),
        }
    }
}

/// The answer of `quarantine add`, `renew`, `hand-over` and `release`.
#[derive(Serialize)]
pub struct Changed {
    action: &'static str,
    /// The first of the entries that were changed. Null if a group had none.
    test: Option<Test>,
    /// The IDs of them all.
    changed: Vec<String>,
    /// What to do about an entry that a renewal could not narrow.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
    #[serde(flatten)]
    quarantine: Quarantine,
}

impl Changed {
    pub fn new(change: model::QuarantineChange, rows: &[QuarantineRow], status: &QuarantineStatus) -> Self {
        Self {
            action: change.as_str(),
            test: rows.first().map(Test::from),
            changed: rows.iter().map(|row| row.entry.id.to_string()).collect(),
            note: crate::output::quarantine::note_on(change, rows),
            quarantine: Quarantine::from(status),
        }
    }
}

/// The answer of `quarantine merge`.
#[derive(Serialize)]
pub struct Merged {
    /// Whether the file had any conflict.
    merged: bool,
    #[serde(flatten)]
    quarantine: Quarantine,
}

impl Merged {
    pub fn new(merged: bool, status: &QuarantineStatus) -> Self {
        Self { merged, quarantine: Quarantine::from(status) }
    }
}

/// An entry, and how it stands today.
#[derive(Serialize)]
struct Test {
    #[serde(flatten)]
    entry: Entry,
    readiness: Readiness,
    summary: String,
    expired: bool,
    gone: bool,
    cause: Option<&'static str>,
    verification: Option<Replay>,
    always_fails: bool,
    /// Present only for a test that has stopped passing, which the gate excuses no longer.
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped_passing: Option<StoppedPassing>,
}

#[derive(Serialize)]
struct StoppedPassing {
    fails_in_a_row: u32,
}

/// The evidence for a release.
#[derive(Serialize)]
struct Readiness {
    clean_runs: u32,
    failure_rate: Option<f64>,
    enough: u32,
    ready: bool,
    unverified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    must_pass_in: Option<&'static str>,
    always_fails: bool,
}

impl From<&QuarantineRow> for Test {
    fn from(row: &QuarantineRow) -> Self {
        let readiness = &row.readiness;
        Self {
            entry: Entry::from(&row.entry),
            readiness: Readiness {
                clean_runs: readiness.clean_runs,
                failure_rate: readiness.failure_rate,
                enough: readiness.enough,
                ready: readiness.ready,
                unverified: readiness.unverified,
                must_pass_in: readiness.must_pass_in.map(|company| company.as_str()),
                always_fails: readiness.always_fails,
            },
            summary: readiness.to_string(),
            expired: row.is_expired,
            gone: row.is_gone,
            cause: row.investigations.diagnosis.as_ref().map(|diagnosis| diagnosis.cause.as_str()),
            verification: Replay::of_verification(&row.investigations),
            always_fails: readiness.always_fails,
            stopped_passing: readiness.stopped_passing.map(|fails_in_a_row| StoppedPassing { fails_in_a_row }),
        }
    }
}

#[derive(Serialize)]
pub struct Entry {
    id: String,
    reason: String,
    owner: String,
    added: String,
    expires: String,
    evidence: Evidence,
    signatures: Vec<KnownFailure>,
    /// It has a broad signature, a `match` or `any_failure`.
    broad: bool,
    #[serde(rename = "match")]
    matching: Option<String>,
    any_failure: bool,
    issue: Option<String>,
    added_by: Option<String>,
    forced: bool,
}

#[derive(Serialize)]
struct Evidence {
    fails: u32,
    attempts: u32,
    flip_rate: f64,
}

impl From<&model::Entry> for Entry {
    fn from(entry: &model::Entry) -> Self {
        let evidence = &entry.evidence;
        Self {
            id: entry.id.to_string(),
            reason: entry.reason.clone(),
            owner: entry.owner.clone(),
            added: entry.added.into(),
            expires: entry.expires.into(),
            evidence: Evidence { fails: evidence.fails, attempts: evidence.attempts, flip_rate: evidence.flip_rate },
            signatures: entry.signatures.iter().map(KnownFailure::from).collect(),
            broad: entry.is_broad(),
            matching: entry.matching.clone(),
            any_failure: entry.any_failure,
            issue: entry.issue.clone(),
            added_by: entry.added_by.clone(),
            forced: entry.forced,
        }
    }
}

#[derive(Serialize)]
struct KnownFailure {
    signature: String,
    message: String,
    /// The parameter or subtest that has the failure, if that is not the entry's own test.
    #[serde(skip_serializing_if = "Option::is_none")]
    case: Option<String>,
    /// It cannot tell the assertions in its test apart.
    broad: bool,
    /// Where it fails, as far as the source was at hand.
    statements: Vec<String>,
}

impl From<&model::KnownFailure> for KnownFailure {
    fn from(failure: &model::KnownFailure) -> Self {
        let statements = failure.faults.iter().map(|fault| fault.statement.clone());
        Self {
            signature: failure.signature.clone(),
            message: failure.message.clone(),
            case: failure.case.as_ref().map(ToString::to_string),
            broad: failure.is_broad(),
            statements: statements.filter(|statement| !statement.is_empty()).collect(),
        }
    }
}

#[derive(Serialize)]
struct LogEntry {
    at: String,
    action: &'static str,
    test: String,
    by: String,
    reason: String,
    chose: Vec<String>,
}

impl From<&model::LogEntry> for LogEntry {
    fn from(entry: &model::LogEntry) -> Self {
        Self {
            at: entry.at.into(),
            action: entry.action.as_str(),
            test: entry.test.to_string(),
            by: entry.by.clone(),
            reason: entry.reason.clone(),
            chose: entry.chose.clone(),
        }
    }
}

/// The answer of `ci propose`.
#[derive(Serialize)]
pub struct Proposed {
    /// The address of the pull request. Null if there was nothing to propose.
    pub url: Option<String>,
}
