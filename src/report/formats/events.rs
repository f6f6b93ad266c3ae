//! The stream of build events that flakelab also exports. [`crate::report::events`] defines its records.

use crate::model::{Attempt, Millis, Source, TestId};
use crate::report::case::Case;
use crate::report::events::{CompletedAttempt, Event, Experiment, INVESTIGATION_VERSION, Record, VERSION, parts_of};
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::json_lines;
use crate::report::sink::Sink;
use anyhow::{Error, Result, ensure};

const KEY: &str = "invocation_id";

pub const FORMAT: Format =
    Format { name: "events", syntax: Syntax::JsonLines { recognises, unusual_key: Some(KEY), read } };

/// The logs of other programs name their invocations too.
fn recognises(record: &serde_json::Value) -> bool {
    record[KEY].is_string() && ["schema_version", "sequence_number"].iter().any(|key| record.get(key).is_some())
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    input.lines(|line, has_newline| match json_lines::record::<Event>(line, has_newline, sink) {
        Ok(Some(event)) => {
            let own_version = event.flakelab.as_ref().map_or(VERSION, |extra| extra.version);
            check_versions(event.schema_version.into(), own_version.into())?;
            event.give_to(sink)
        }
        Ok(None) => Ok(()),
        Err(error) => {
            // An event of a newer version may not fit ours at all, and its version is then the thing to report.
            let json: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
            let version_in = |value: &serde_json::Value| value.as_u64().unwrap_or(VERSION.into());
            check_versions(version_in(&json["schema_version"]), version_in(&json["flakelab"]["version"]))?;
            Err(error)
        }
    })
}

/// `own_version` is that of the event's `flakelab` key.
fn check_versions(version: u64, own_version: u64) -> Result<()> {
    ensure!(
        version == u64::from(VERSION),
        "this is version {version} of the event format, and flakelab reads {VERSION}. Upgrade flakelab"
    );
    ensure!(
        own_version <= u64::from(INVESTIGATION_VERSION),
        "this is version {own_version} of flakelab's export, and this one reads {INVESTIGATION_VERSION}. Upgrade flakelab"
    );
    Ok(())
}

impl Event {
    fn give_to(self, sink: &mut dyn Sink) -> Result<()> {
        let invocation = self.invocation_id.to_lowercase();
        if let Some(extra) = &self.flakelab
            && let Some(end) = &extra.run_end
        {
            sink.seal(&invocation, end.clone(), extra.origin.clone().unwrap_or_default());
        }
        let at = self.event_time_unix_millis;
        if let Some(investigation) = &self.payload.flakelab_inquiry {
            sink.investigation(&invocation, investigation);
        } else if let Some(experiment) = self.payload.flakelab_experiment {
            let test = self.flakelab.map(|extra| extra.test).unwrap_or_default();
            sink.experiment(&invocation, &experiment.into_attempt(test, at));
        } else if let Some(completed) = self.payload.test_attempt_completed {
            let record = Record { invocation, sequence: self.sequence_number, extra: self.flakelab };
            sink.case(completed.into_case(record, at)?);
        } else {
            sink.passed_over();
        }
        Ok(())
    }
}

impl CompletedAttempt {
    fn into_case(mut self, record: Record, at: Millis) -> Result<Case> {
        ensure!(
            parts_of(&mut self.test).iter().all(|part| !part.is_empty()),
            "a test's target, configuration, suite and case must not be empty"
        );
        ensure!(record.sequence > 0 && self.attempt > 0, "sequence_number and attempt count from 1");
        let is_exported = record.extra.is_some();
        let outcome = self.outcome.parse().map_err(Error::msg)?;
        let case = Case {
            identity: Some(self.test),
            record: Some(record),
            inputs: (!self.action_digest.is_empty()).then_some(self.action_digest),
            attempt: self.attempt,
            execution: self.execution_kind.parse().map_err(Error::msg)?,
            at: Some(at),
            duration_ms: self.duration_millis as f64,
            peak_memory_bytes: self.max_memory_used_bytes,
            ..Case::new("", Vec::new(), outcome)
        };
        // Our own message is one line already. Another tool's may be a whole trace, from which one is picked.
        let message = self.message.unwrap_or_default();
        Ok(if is_exported { Case { message, ..case } } else { case.explained(&message) })
    }
}

impl Experiment {
    fn into_attempt(self, test: TestId, at: Millis) -> Attempt {
        Attempt {
            source: Source { position: self.position, ..Source::default() },
            number: self.number,
            conditions: self.conditions,
            setting: self.setting,
            duration_ms: self.duration_ms,
            failure: self.failure,
            reason: self.reason,
            peak_memory_bytes: self.peak_memory_bytes,
            output: self.output,
            ..Attempt::new(test, self.outcome, at)
        }
    }
}
