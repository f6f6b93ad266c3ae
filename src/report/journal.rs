//! The journal that our helpers write from inside a runner: one JSON record a line, written as things
//! happen, so that it survives a crash.

use super::{Case, Input, Sink};
use crate::model::Outcome;
use anyhow::Result;
use serde::Deserialize;
use std::io::BufRead;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    /// `start`, `end` or `error`, and around a whole run `begin` and `done`. Any other only shows that the run is alive.
    event: String,
    file: String,
    names: Vec<String>,
    /// Absent from an `end` where the runner's own report has the result.
    outcome: Option<Outcome>,
    /// An earlier execution of the same test has already ended.
    retry: bool,
    duration_ms: f64,
    message: String,
    place: String,
    detail: String,
}

impl Record {
    fn into_case(self, open: bool) -> Case {
        let outcome = if open { Outcome::Fatal } else { self.outcome.unwrap_or(Outcome::Unknown) };
        let Self { file, duration_ms, message, place, .. } = self;
        let attempt = 1 + u32::from(self.retry);
        Case { file: Some(file), attempt, open, duration_ms, message, place, ..Case::new("", self.names, outcome) }
            .explained(&self.detail)
    }
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut open: Vec<Record> = Vec::new();
    let (meter, mut is_unfinished) = (input.meter.clone(), false);
    for record in
        input.split(b'\n').map_while(Result::ok).filter_map(|line| serde_json::from_slice::<Record>(&line).ok())
    {
        meter.begin_record();
        open.retain(|started| (&started.file, &started.names) != (&record.file, &record.names));
        match &*record.event {
            "start" => open.push(record),
            "end" => sink.case(record.into_case(false)),
            "error" => sink.error(record.message),
            event @ ("begin" | "done") => is_unfinished = event == "begin",
            _ => {}
        }
    }
    if is_unfinished {
        sink.incomplete("the runner stopped before its end".into());
    }
    open.into_iter().for_each(|record| sink.case(record.into_case(true)));
    Ok(())
}
