//! One execution of one test, as a report describes it.

use super::failure::{self, Account};
use super::{detail, events};
use crate::model::{Execution, FailureKind, Identity, Millis, Outcome};

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The package, class or binary that holds the test.
    pub suite: String,
    /// The test's source file, as the report spells it.
    pub file: Option<String>,
    /// The names of the groups around the test, outermost first, and then the test's own name.
    pub names: Vec<String>,
    /// What tells apart several runs of one test in one report, such as the browser.
    pub variant: Option<String>,
    /// Counts from 1. Higher numbers are the runner's own retries.
    pub attempt: u32,
    pub outcome: Outcome,
    /// The test started, and the report never says that it ended.
    pub open: bool,
    pub duration_ms: f64,
    /// The failure, or the reason for a skip, in one line.
    pub message: String,
    /// The file in which the test failed.
    pub place: String,
    /// The kind of failure, where more is known than the outcome implies, as for a data race.
    pub failure_kind: Option<FailureKind>,
    /// What the runner printed about the failure.
    pub detail: String,
    /// Each of its failures by itself, in a format that keeps them apart.
    pub separate_accounts: Vec<Account>,
    /// The format lists each test once, so a second first attempt under this name is another test.
    pub listed_once: bool,
    /// When the test ran.
    pub at: Option<Millis>,
    pub execution: Execution,
    /// The report's own digest of what the test ran against.
    pub inputs: Option<String>,
    /// The runner's conclusion over all attempts, such as Bazel's `FLAKY`.
    pub status: Option<String>,
    pub peak_memory_bytes: Option<u64>,
    /// The test's identity, in formats that give one in place of names.
    pub identity: Option<Identity>,
    /// The event that the case came from, in a stream of events.
    pub record: Option<events::Record>,
}

impl Case {
    /// A first attempt about which nothing else is known.
    pub fn new(suite: &str, names: Vec<String>, outcome: Outcome) -> Self {
        Self {
            suite: suite.to_owned(),
            file: None,
            names,
            variant: None,
            attempt: 1,
            outcome,
            open: false,
            duration_ms: 0.0,
            message: String::new(),
            place: String::new(),
            failure_kind: None,
            detail: String::new(),
            separate_accounts: Vec::new(),
            listed_once: false,
            at: None,
            execution: Execution::default(),
            inputs: None,
            status: None,
            peak_memory_bytes: None,
            identity: None,
            record: None,
        }
    }

    /// The test's own name, without the groups around it.
    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Tells the test from earlier ones of the same name. `position` counts from 1, and the first keeps its name.
    pub(super) fn number_namesake(&mut self, position: u32) {
        if let Some(name) = self.names.last_mut().filter(|_| position > 1) {
            *name += &format!(" #{position}");
        }
    }

    /// Whether the test's process ended with it, so that the tests after it never ran. Go reports a test that
    /// panics as failed, and then exits.
    pub fn was_last(&self) -> bool {
        self.open || (self.outcome.failed() && self.message.starts_with(failure::GO_PANIC))
    }

    /// What the runner said about each of its failures.
    pub fn accounts(&self) -> Vec<Account> {
        if self.separate_accounts.is_empty() {
            return vec![Account::trace(&self.message, &self.detail)];
        }
        self.separate_accounts.clone()
    }

    /// Adds what the runner printed, and takes the message and the place from that if the report gave none.
    pub(super) fn explained(mut self, text: &str) -> Self {
        detail::append(&mut self.detail, text);
        if self.outcome == Outcome::Pass {
            return self;
        }
        let summary = failure::summarise(&self.detail);
        if self.message.trim().is_empty() {
            self.message = summary.message;
        }
        if self.place.is_empty() {
            self.place = summary.place;
        }
        if self.outcome.failed() && self.detail.contains(failure::GO_RACE_VERDICT) {
            self.failure_kind = Some(FailureKind::DataRace);
        }
        self
    }

    /// Adds a second failure of the same execution. Its message becomes part of the place, and so of the broad
    /// signature, which keeps a known first failure from hiding a new second one.
    pub(super) fn add_failure(&mut self, other: &Self) {
        if self.separate_accounts.is_empty() {
            self.separate_accounts = self.accounts();
        }
        self.separate_accounts.extend(other.accounts());
        if self.outcome.failed() && other.message != self.message {
            self.place.push('\n');
            self.place.push_str(&other.message);
            detail::append(&mut self.detail, &format!("\n{}", other.detail));
        }
    }
}
