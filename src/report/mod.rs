//! One reader per report format. Each turns a runner's records into [`Case`]s and has no opinion on them.

pub mod failure;
pub mod go;
pub mod jest;
pub mod journal;
pub mod junit;
pub mod libtest;
mod lines;
pub mod mocha;
pub mod playwright;
mod xml;

pub use lines::LineSplitter;

use crate::model::Outcome;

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
    pub detail: String,
}

impl Case {
    pub fn new(suite: &str, names: Vec<String>, outcome: Outcome) -> Self {
        let (file, variant, open, duration_ms, message, place, detail) = Default::default();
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
            detail,
        }
    }

    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Takes the message and place from the failure's text, where the report gave none.
    fn explained(mut self, detail: &str) -> Self {
        append(&mut self.detail, detail);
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
}

#[derive(Debug, Default)]
pub struct Report {
    pub cases: Vec<Case>,
    pub errors: Vec<String>,
    pub incomplete: Option<String>,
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
        let failed =
            Case { file: last.file.clone(), attempt, ..Case::new(&last.suite, last.names.clone(), Outcome::Fail) };
        let last_failure = Some(&*last.detail).filter(|detail| !detail.is_empty());
        sink.case(failed.explained(failure.as_deref().or(last_failure).unwrap_or("failed, and was retried")));
    }
    sink.case(Case { attempt: count + 1, ..last });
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
