//! One reader per report format. Each turns a runner's records into [`Case`]s and has no opinion on them.

pub mod archive;
mod bazel;
pub mod coverage;
mod ctrf;
mod document;
pub mod events;
pub mod failure;
mod format;
pub mod go;
mod go_json;
mod input;
mod jest;
pub mod journal;
mod junit;
pub mod libtest;
mod lines;
mod mocha;
mod playwright;
mod tap;
#[cfg(test)]
mod tests;
mod trx;
mod xml;

pub use format::{Unrecognised, read};
pub use input::Input;
pub use lines::LineSplitter;

use crate::model::diagnosis::Investigation;
use crate::model::{Execution, Identity, Millis, Origin, Outcome, RunEnd, Tally};
use anyhow::{Result, anyhow};

/// The most of one failure's text that is kept.
const MOST_DETAIL: usize = 32 * 1024;

/// A count of retries is untrusted, and each becomes a case.
const MOST_RETRIES: usize = 1000;

/// One execution of one test, as a report names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The package, class or binary.
    pub suite: String,
    pub file: Option<String>,
    /// Outermost first.
    pub names: Vec<String>,
    /// What tells apart runs of one test in one report, such as a browser.
    pub variant: Option<String>,
    /// From 1. Higher numbers are the runner's own retries.
    pub attempt: u32,
    pub outcome: Outcome,
    /// It started, and the report never says that it ended.
    pub open: bool,
    pub duration_ms: f64,
    pub message: String,
    /// The file in which it failed.
    pub place: String,
    /// Set where the runner knows more than the outcome implies, as for a data race.
    pub failure_kind: Option<crate::model::FailureKind>,
    pub detail: String,
    /// Its format lists a test once, so a second first attempt under this name is another test.
    pub listed_once: bool,
    pub at: Option<Millis>,
    pub execution: Execution,
    /// The report's own digest of the inputs.
    pub inputs: Option<String>,
    /// The runner's last word on the test.
    pub status: Option<String>,
    pub peak_memory_bytes: Option<u64>,
    /// Where the format has an identity of its own, rather than names.
    pub identity: Option<Identity>,
    pub record: Option<events::Record>,
}

impl Case {
    pub fn new(suite: &str, names: Vec<String>, outcome: Outcome) -> Self {
        let (file, variant, open, duration_ms, message, place, detail) = Default::default();
        let (listed_once, at, execution, inputs, status, peak_memory_bytes, identity, record) = Default::default();
        Self {
            suite: suite.into(),
            file,
            names,
            variant,
            attempt: 1,
            outcome,
            open,
            duration_ms,
            message,
            place,
            failure_kind: None,
            detail,
            listed_once,
            at,
            execution,
            inputs,
            status,
            peak_memory_bytes,
            identity,
            record,
        }
    }

    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// A second failure in one execution makes another kind of failure, so that the first cannot hide it.
    fn and(mut self, other: &Self) -> Self {
        if self.outcome.failed() && other.message != self.message {
            self.place += &format!("\n{}", other.message);
            append(&mut self.detail, &format!("\n{}", other.detail));
        }
        self
    }

    /// Whether its process ended with it, so that the tests after it never ran.
    pub fn was_last(&self) -> bool {
        self.open || (self.outcome.failed() && self.message.starts_with("panic: "))
    }

    /// Takes the message and place from the failure's text, where the report gave none.
    fn explained(mut self, detail: &str) -> Self {
        append(&mut self.detail, detail);
        if self.outcome == Outcome::Pass {
            return self;
        }
        let (place, message) = failure::summarise(&self.detail);
        if self.message.trim().is_empty() {
            self.message = message;
        }
        if self.place.is_empty() {
            self.place = place;
        }
        self
    }
}

/// Where a reader puts what it finds.
pub trait Sink {
    fn case(&mut self, case: Case);
    /// Something outside any test went wrong: a build, a hook, the loading of a file.
    fn error(&mut self, message: String);
    /// The report stops short, so tests may be missing from it.
    fn incomplete(&mut self, why: String);
    /// A record of a kind that a later version of the format has added.
    fn passed_over(&mut self) {}

    fn inquiry(&mut self, _invocation: &str, _inquiry: &Investigation) {}

    /// The end of one of our own runs.
    fn seal(&mut self, _invocation: &str, _seal: RunEnd, _origin: Origin) {}
}

#[derive(Debug, Default)]
pub struct Report {
    pub cases: Vec<Case>,
    pub errors: Vec<String>,
    pub incomplete: Option<String>,
}

impl Report {
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.cases.iter().filter(|case| case.outcome.observed()).for_each(|case| tally.count(case.outcome, 1));
        tally
    }
}

impl Sink for Report {
    fn case(&mut self, case: Case) {
        self.cases.push(case);
    }

    fn error(&mut self, message: String) {
        self.errors.push(message);
    }

    fn incomplete(&mut self, why: String) {
        self.incomplete.get_or_insert(why);
    }
}

/// Gives the `earlier` executions that a runner retried, each with its failure if that is known, then the last.
fn after_retries(earlier: Vec<Option<String>>, last: Case, sink: &mut dyn Sink) {
    let count = earlier.len() as u32;
    for (failure, attempt) in earlier.into_iter().zip(1..) {
        let failed = Case {
            attempt,
            outcome: Outcome::Fail,
            duration_ms: 0.0,
            message: String::new(),
            detail: String::new(),
            ..last.clone()
        };
        let last_failure = Some(&*last.detail).filter(|detail| !detail.is_empty());
        sink.case(failed.explained(failure.as_deref().or(last_failure).unwrap_or("failed, and was retried")));
    }
    sink.case(Case { attempt: count + 1, ..last });
}

/// Takes the tests that were running when a process or its stream ended, in the order in which they started. The end
/// is a test's failure only if it ran alone and nothing else explains it: a false failure would make a false flake.
pub fn acquit_bystanders(cases: &mut [Case], is_explained: bool) {
    let mut open = Vec::from_iter(cases.iter_mut().filter(|case| case.open && case.outcome == Outcome::Fatal));
    let is_parent =
        |pair: &[&mut Case]| pair[1].name().strip_prefix(pair[0].name()).is_some_and(|it| it.starts_with('/'));
    if is_explained || !open.windows(2).all(is_parent) {
        open.iter_mut().for_each(|case| case.outcome = Outcome::Unknown);
    }
}

/// One line of JSON. Only the last line of a stream may be cut off.
fn record<T: serde::de::DeserializeOwned>(line: &str, is_whole: bool, sink: &mut dyn Sink) -> Result<Option<T>> {
    match serde_json::from_str(line) {
        Err(error) if error.is_eof() && !is_whole => {
            sink.incomplete("its last record is cut off".into());
            Ok(None)
        }
        parsed => parsed.map(Some).map_err(|error| json_error(&error)),
    }
}

/// Without serde's own idea of the line.
fn json_error(error: &serde_json::Error) -> anyhow::Error {
    anyhow!("{}", error.to_string().split(" at line ").next().unwrap_or_default())
}

/// Adds to a failure's text. Past the limit the middle goes, since both ends tend to matter.
fn append(detail: &mut String, more: &str) {
    detail.push_str(more);
    if detail.len() > MOST_DETAIL {
        let cut =
            detail.floor_char_boundary(MOST_DETAIL / 4)..detail.floor_char_boundary(detail.len() - MOST_DETAIL / 2);
        detail.replace_range(cut, "\n[…]\n");
    }
}
