//! Reads the journal that flakelab's helpers write from inside a runner.
//!
//! The journal has one JSON record on each line. Each is written as it happens, so the journal survives a crash.

use super::case::Case;
use super::failure::Account;
use super::input::Input;
use super::sink::Sink;
use crate::model::Outcome;
use anyhow::Result;
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    /// The whole run has begun.
    Begin,
    /// The whole run has ended.
    Done,
    /// A test has started.
    Start,
    /// A test has ended.
    End,
    /// Something went wrong outside any test.
    Error,
    /// Any other record only shows that the run is alive.
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    event: Event,
    file: String,
    names: Vec<String>,
    /// How the test ended. A helper leaves this out if the runner's own report has the result.
    outcome: Option<Outcome>,
    /// An earlier execution of the same test has already ended.
    retry: bool,
    /// Which execution of the test this is, counted from 1, if the helper knows.
    attempt: Option<u32>,
    duration_ms: f64,
    message: String,
    place: String,
    detail: String,
    /// The trace of each of its failures, without what the test printed.
    traces: Vec<String>,
}

impl Record {
    fn is_about_same_test(&self, other: &Self) -> bool {
        self.file == other.file && self.names == other.names
    }

    fn into_case(self, outcome: Outcome) -> Case {
        let case = Case {
            file: Some(self.file),
            attempt: self.attempt.unwrap_or(if self.retry { 2 } else { 1 }),
            duration_ms: self.duration_ms,
            separate_accounts: self.traces.iter().map(|trace| Account::trace("", trace)).collect(),
            message: self.message,
            place: self.place,
            ..Case::new("", self.names, outcome)
        };
        case.explained(&self.detail)
    }
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut running: Vec<Record> = Vec::new();
    let mut is_unfinished = false;
    input.lines(|line, _| {
        // A process that is killed may leave half of a record behind.
        let Ok(record) = serde_json::from_str::<Record>(line) else { return Ok(()) };
        running.retain(|started| !started.is_about_same_test(&record));
        match record.event {
            Event::Begin => is_unfinished = true,
            Event::Done => is_unfinished = false,
            Event::Start => running.push(record),
            Event::End => {
                let outcome = record.outcome.unwrap_or(Outcome::Unknown);
                sink.case(record.into_case(outcome));
            }
            Event::Error => sink.error(record.message),
            Event::Other => {}
        }
        Ok(())
    })?;
    if is_unfinished {
        sink.incomplete("the runner stopped before its end".into());
    }
    for record in running {
        sink.case(Case { open: true, ..record.into_case(Outcome::Fatal) });
    }
    Ok(())
}
