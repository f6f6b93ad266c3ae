//! Makes the events of an export. `invocation` is always the UUID of the campaign, investigation or report.

use super::{
    CompletedAttempt, EMPTY_PART, Event, Experiment, Extra, INVESTIGATION_VERSION, Payload, VERSION, parts_of,
};
use crate::model::diagnosis::Investigation;
use crate::model::{Attempt, Campaign, Identity, Millis, Origin, RunEnd};

impl Event {
    /// `record` goes with the campaign's first attempt only.
    pub fn of_campaign(invocation: &str, attempt: Attempt, record: Option<Campaign>) -> Self {
        let extra = Extra { setting: Some(attempt.setting), campaign: record, ..Extra::default() };
        Self::of_attempt(invocation, attempt, None, extra)
    }

    /// Only a test that is not known from its source has an `identity`, and only one of our own runs an `end`.
    pub fn of_report(invocation: &str, attempt: Attempt, identity: Option<&Identity>, end: Option<&RunEnd>) -> Self {
        let extra = Extra {
            origin: Some(Origin::clone(&attempt.origin)),
            in_run: end.is_some(),
            run_end: end.filter(|end| end.events == attempt.source.position).cloned(),
            ..Extra::default()
        };
        Self::of_attempt(invocation, attempt, identity, extra)
    }

    pub fn of_empty_run(invocation: &str, end: &RunEnd, origin: &Origin) -> Self {
        let payload = Payload { flakelab_empty_run: Some(serde_json::Map::new()), ..Payload::default() };
        let extra = Extra { run_end: Some(end.clone()), origin: Some(origin.clone()), ..Extra::default() };
        Self::new(invocation, 1, end.started_at, payload, extra)
    }

    pub fn of_investigation(invocation: &str, investigation: Investigation) -> Self {
        let (_, at) = investigation.subject();
        let payload = Payload { flakelab_inquiry: Some(investigation), ..Payload::default() };
        Self::new(invocation, 1, at, payload, Extra::default())
    }

    pub fn of_experiment(invocation: &str, attempt: Attempt) -> Self {
        let position = attempt.source.position;
        let experiment = Experiment {
            position,
            number: attempt.number,
            conditions: attempt.conditions,
            setting: attempt.setting,
            outcome: attempt.outcome,
            duration_ms: attempt.duration_ms,
            failure: attempt.failure,
            reason: attempt.reason,
            peak_memory_bytes: attempt.peak_memory_bytes,
            output: attempt.output,
        };
        let payload = Payload { flakelab_experiment: Some(Box::new(experiment)), ..Payload::default() };
        // The investigation's own event has the number 1.
        let sequence = position.saturating_add(1);
        Self::new(invocation, sequence, attempt.at, payload, Extra { test: attempt.test, ..Extra::default() })
    }

    fn of_attempt(invocation: &str, attempt: Attempt, identity: Option<&Identity>, extra: Extra) -> Self {
        let completed = CompletedAttempt::new(invocation, &attempt, identity);
        let failure = attempt.failure.as_ref();
        let extra = Extra {
            is_source: identity.is_none(),
            has_no_digest: attempt.inputs.is_none(),
            duration_ms: attempt.duration_ms,
            signature: attempt.signature().map(Into::into),
            broad_signature: failure.and_then(|failure| failure.broad_signature.clone()),
            faults: failure.map(|failure| failure.faults.clone()).unwrap_or_default(),
            failure_kind: failure.map(|failure| failure.kind),
            frames: failure.map(|failure| failure.frames.clone()),
            test: attempt.test,
            variant: attempt.variant,
            status: attempt.status,
            output: attempt.output,
            conditions: attempt.conditions,
            ..extra
        };
        let payload = Payload { test_attempt_completed: Some(completed), ..Payload::default() };
        Self::new(invocation, attempt.source.position, attempt.at, payload, extra)
    }

    fn new(invocation: &str, sequence: u32, at: Millis, payload: Payload, extra: Extra) -> Self {
        let is_of_investigation = payload.flakelab_inquiry.is_some() || payload.flakelab_experiment.is_some();
        let version = if is_of_investigation { INVESTIGATION_VERSION } else { VERSION };
        Self {
            schema_version: VERSION,
            invocation_id: invocation.into(),
            sequence_number: sequence,
            event_time_unix_millis: at,
            payload,
            flakelab: Some(Box::new(Extra { version, ..extra })),
        }
    }
}

impl CompletedAttempt {
    fn new(invocation: &str, attempt: &Attempt, identity: Option<&Identity>) -> Self {
        let mut test = identity.cloned().unwrap_or_else(|| made_up_identity(attempt));
        for part in parts_of(&mut test).into_iter().filter(|part| part.is_empty()) {
            *part = EMPTY_PART.into();
        }
        let inputs = attempt.inputs.as_ref().map(|inputs| inputs.as_str());
        let message = attempt.message();
        Self {
            test,
            action_digest: inputs.or(attempt.origin.commit.as_deref()).unwrap_or(invocation).into(),
            attempt: attempt.number.max(1),
            outcome: attempt.outcome.to_string(),
            execution_kind: attempt.execution.to_string(),
            duration_millis: attempt.duration_ms.round() as u64,
            message: (!message.is_empty()).then(|| message.into()),
            details_digest: None,
            max_memory_used_bytes: attempt.peak_memory_bytes,
        }
    }
}

fn made_up_identity(attempt: &Attempt) -> Identity {
    let test = &attempt.test;
    Identity {
        target: test.path().into(),
        configuration: String::new(),
        suite: test.suites().collect::<Vec<_>>().join("::"),
        case: test.leaf().into(),
        variant: attempt.variant.clone(),
    }
}
