//! Bessemer's `bsmr.build.v1.BuildEvent` JSON Lines, in and out.

use super::{Case, Input, Sink};
use crate::model::diagnosis::Investigation;
use crate::model::{Campaign, Execution, Identity, Millis, Origin, Outcome, RunEnd, Setting, TestId};
use anyhow::{Error, Result, ensure};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Event {
    schema_version: u32,
    invocation_id: String,
    sequence_number: u32,
    event_time_unix_millis: Millis,
    payload: Payload,
    #[serde(skip_serializing_if = "Option::is_none")]
    flakelab: Option<Box<Extra>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Payload {
    #[serde(skip_serializing_if = "Option::is_none")]
    test_attempt_completed: Option<Completed>,
    /// Only for a run that has no attempt to carry its seal.
    #[serde(skip_serializing_if = "Option::is_none")]
    flakelab_empty_run: Option<serde_json::Value>,
    /// A diagnosis or a replay, whose attempts were provoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    flakelab_inquiry: Option<Investigation>,
}

#[derive(Serialize, Deserialize)]
struct Completed {
    test: Identity,
    action_digest: String,
    attempt: u32,
    outcome: String,
    execution_kind: String,
    duration_millis: u64,
    message: Option<String>,
    details_digest: Option<serde_json::Value>,
    max_memory_used_bytes: Option<u64>,
}

/// What an export needs beyond the format, to give the same history again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    pub version: u32,
    pub test: TestId,
    /// The test is known by its source, and the event's identity was made up from its ID.
    pub is_source: bool,
    /// The event's action digest was made up too.
    pub has_no_digest: bool,
    pub duration_ms: f64,
    pub variant: Option<String>,
    pub status: Option<String>,
    pub signature: Option<String>,
    pub output: String,
    pub origin: Option<Origin>,
    /// On each attempt of a campaign, and the campaign's record on its first.
    pub conditions: Option<Setting>,
    pub campaign: Option<Campaign>,
    /// On each attempt of one of our runs, and the seal on its last.
    pub in_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seal: Option<RunEnd>,
}

/// What identifies an event, wherever it is found.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub invocation: String,
    pub sequence: u32,
    pub extra: Option<Box<Extra>>,
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    input.lines(|line, is_whole| {
        let event = super::record::<Event>(line, is_whole, sink);
        // A newer event may not fit ours at all, and its version is then the thing to report.
        let version = match &event {
            Ok(event) => event
                .as_ref()
                .map(|it| u64::from(it.schema_version.max(it.flakelab.as_ref().map_or(0, |extra| extra.version)))),
            Err(_) => serde_json::from_str::<serde_json::Value>(line).ok().and_then(|it| it["schema_version"].as_u64()),
        };
        let version = version.unwrap_or(VERSION.into());
        ensure!(
            version == u64::from(VERSION),
            "this is version {version} of the event format, and flakelab reads {VERSION}. Upgrade flakelab"
        );
        event?.map_or(Ok(()), |event| event.give(sink))
    })
}

impl Event {
    fn give(self, sink: &mut dyn Sink) -> Result<()> {
        if let Some(Extra { seal: Some(seal), origin, .. }) = self.flakelab.as_deref() {
            sink.seal(&self.invocation_id.to_lowercase(), seal.clone(), origin.clone().unwrap_or_default());
        }
        if let Some(inquiry) = &self.payload.flakelab_inquiry {
            sink.inquiry(&self.invocation_id.to_lowercase(), inquiry);
            return Ok(());
        }
        let Some(completed) = self.payload.test_attempt_completed else {
            sink.passed_over();
            return Ok(());
        };
        let Identity { target, configuration, suite, case, .. } = &completed.test;
        ensure!(
            [target, configuration, suite, case].iter().all(|it| !it.is_empty()),
            "a test's target, configuration, suite and case must not be empty"
        );
        ensure!(self.sequence_number > 0 && completed.attempt > 0, "sequence_number and attempt count from 1");
        let outcome: Outcome = completed.outcome.parse().map_err(Error::msg)?;
        let case = Case {
            identity: Some(completed.test),
            record: Some(Record {
                invocation: self.invocation_id.to_lowercase(),
                sequence: self.sequence_number,
                extra: self.flakelab,
            }),
            inputs: Some(completed.action_digest).filter(|it| !it.is_empty()),
            attempt: completed.attempt,
            execution: completed.execution_kind.parse::<Execution>().map_err(Error::msg)?,
            at: Some(self.event_time_unix_millis),
            duration_ms: completed.duration_millis as f64,
            peak_memory_bytes: completed.max_memory_used_bytes,
            ..Case::new("", Vec::new(), outcome)
        };
        let message = completed.message.unwrap_or_default();
        let is_exported = case.record.as_ref().is_some_and(|record| record.extra.is_some());
        sink.case(if is_exported { Case { message, ..case } } else { case.explained(&message) });
        Ok(())
    }

    pub fn inquiry(invocation: &str, inquiry: Investigation) -> Self {
        Self {
            schema_version: VERSION,
            invocation_id: invocation.into(),
            sequence_number: 1,
            event_time_unix_millis: inquiry.subject().1,
            payload: Payload { flakelab_inquiry: Some(inquiry), ..Payload::default() },
            flakelab: Some(Box::new(Extra { version: VERSION, ..Extra::default() })),
        }
    }

    pub fn empty_run(invocation: &str, seal: RunEnd, origin: Origin) -> Self {
        Self {
            schema_version: VERSION,
            invocation_id: invocation.into(),
            sequence_number: 1,
            event_time_unix_millis: seal.started_at,
            payload: Payload { flakelab_empty_run: Some(serde_json::json!({})), ..Payload::default() },
            flakelab: Some(Box::new(Extra {
                version: VERSION,
                seal: Some(seal),
                origin: Some(origin),
                ..Extra::default()
            })),
        }
    }

    /// The format allows no empty part in an identity, so those become `-`.
    pub fn new(
        (invocation, sequence): (&str, u32),
        test: Identity,
        attempt: &crate::model::Reported,
        extra: Extra,
    ) -> Self {
        let filled = |part: String| if part.is_empty() { "-".into() } else { part };
        let test = Identity {
            target: filled(test.target),
            configuration: filled(test.configuration),
            suite: filled(test.suite),
            case: filled(test.case),
            ..test
        };
        let commit = extra.origin.as_ref().and_then(|origin| origin.commit.clone());
        let completed = Completed {
            test,
            action_digest: attempt.inputs.clone().or(commit).unwrap_or_else(|| invocation.into()),
            attempt: attempt.attempt.max(1),
            outcome: attempt.outcome.to_string(),
            execution_kind: attempt.execution.to_string(),
            duration_millis: attempt.duration_ms.round() as u64,
            message: Some(attempt.message.clone()).filter(|it| !it.is_empty()),
            details_digest: None,
            max_memory_used_bytes: attempt.peak_memory_bytes,
        };
        let (variant, status, signature) = (attempt.variant.clone(), attempt.status.clone(), attempt.signature.clone());
        let extra = Extra {
            version: VERSION,
            has_no_digest: attempt.inputs.is_none(),
            duration_ms: attempt.duration_ms,
            variant,
            status,
            signature,
            ..extra
        };
        Self {
            schema_version: VERSION,
            invocation_id: invocation.into(),
            sequence_number: sequence,
            event_time_unix_millis: attempt.at,
            payload: Payload { test_attempt_completed: Some(completed), ..Payload::default() },
            flakelab: Some(Box::new(extra)),
        }
    }
}
