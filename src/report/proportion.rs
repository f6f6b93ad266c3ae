//! Keeps what the readers hand on in proportion to what they have read.
//!
//! A report can state a thing once and have it count for every test: the name of a suite, the output of a subtest,
//! or a number of retries. Without a limit, a small file could fill the memory and the store in that way.

use super::case::Case;
use super::input::Meter;
use super::sink::Sink;
use crate::model::diagnosis::Investigation;
use crate::model::{Attempt, Origin, RunEnd};
use anyhow::{Result, ensure};

/// How many bytes may be handed on for each byte that has been read.
const RESULTS_PER_BYTE: u64 = 16;
const FAILURE_TEXT_PER_BYTE: u64 = 4;

/// What any report may hand on besides, so that a small one never meets the limit.
const FREE_BYTES: u64 = 4 << 20;

/// What a result counts for apart from its names and its message.
const BYTES_PER_RESULT: usize = 64;

const TEXT_LEFT_OUT: &str = "[left out: the report repeats its failures' text too often]";

/// The most results that a reader holds in memory while it waits for a later record that completes them.
const MOST_WAITING_RESULTS: usize = 1_000_000;

/// Refuses a report whose reader already holds as many results as it may.
pub fn check_waiting_results(count: usize) -> Result<()> {
    ensure!(
        count < MOST_WAITING_RESULTS,
        "one group has more than the limit of 1,000,000 results. Split the run into several reports"
    );
    Ok(())
}

/// An amount that may be spent, which grows as the input is read.
pub struct Allowance {
    meter: Meter,
    per_byte_read: u64,
    spent: u64,
}

impl Allowance {
    pub fn new(meter: &Meter, per_byte_read: u64) -> Self {
        Self { meter: meter.clone(), per_byte_read, spent: 0 }
    }

    /// Spends the amount and returns true, or returns false if there is not that much left.
    pub fn spend(&mut self, amount: usize) -> bool {
        let total = self.spent + amount as u64;
        let is_allowed = total <= FREE_BYTES + self.per_byte_read * self.meter.bytes_read();
        if is_allowed {
            self.spent = total;
        }
        is_allowed
    }
}

/// A sink in front of another. Past their allowance, the texts of failures are left out, and results refuse the
/// whole report.
pub struct Proportionate<'a> {
    sink: &'a mut dyn Sink,
    results: Allowance,
    failure_text: Allowance,
    is_exceeded: bool,
}

impl<'a> Proportionate<'a> {
    pub fn new(sink: &'a mut dyn Sink, meter: &Meter) -> Self {
        Self {
            sink,
            results: Allowance::new(meter, RESULTS_PER_BYTE),
            failure_text: Allowance::new(meter, FAILURE_TEXT_PER_BYTE),
            is_exceeded: false,
        }
    }

    /// Fails if any result has been turned away.
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.is_exceeded,
            "with the names and retries that they repeat, its results are larger than the limit of \
             {RESULTS_PER_BYTE} times the report's size. Shorten the names of its suites, or retry less"
        );
        Ok(())
    }

    fn admit(&mut self, bytes: usize) -> bool {
        self.is_exceeded = self.is_exceeded || !self.results.spend(BYTES_PER_RESULT + bytes);
        !self.is_exceeded
    }
}

// A method that is not passed on would silently lose what a reader hands to it.
#[deny(clippy::missing_trait_methods)]
impl Sink for Proportionate<'_> {
    fn case(&mut self, mut case: Case) {
        if !self.admit(size_without_detail(&case)) {
            return;
        }
        if !self.failure_text.spend(case.detail.len()) {
            case.detail = TEXT_LEFT_OUT.to_owned();
        }
        self.sink.case(case);
    }

    fn try_case(&mut self, case: Case) -> Result<()> {
        self.case(case);
        self.check()
    }

    fn error(&mut self, message: String) {
        if self.admit(message.len()) {
            self.sink.error(message);
        }
    }

    fn incomplete(&mut self, why: String) {
        self.sink.incomplete(why);
    }

    fn next_report(&mut self) {
        self.sink.next_report();
    }

    fn passed_over(&mut self) {
        self.sink.passed_over();
    }

    fn investigation(&mut self, invocation: &str, investigation: &Investigation) {
        self.sink.investigation(invocation, investigation);
    }

    fn experiment(&mut self, invocation: &str, attempt: &Attempt) {
        self.sink.experiment(invocation, attempt);
    }

    fn seal(&mut self, invocation: &str, seal: RunEnd, origin: Origin) {
        self.sink.seal(invocation, seal, origin);
    }
}

/// The bytes of text in a case that a report may have stated once for many cases.
fn size_without_detail(case: &Case) -> usize {
    let names: usize = case.names.iter().map(String::len).sum();
    let optional: usize = [&case.file, &case.variant, &case.status].into_iter().flatten().map(String::len).sum();
    let configuration = case.identity.as_ref().map_or(0, |identity| identity.configuration.len());
    case.suite.len() + names + optional + configuration + case.message.len() + case.place.len()
}
