//! Bessemer's `bsmr.build.v1.BuildEvent` JSON Lines, which flakelab both reads and exports.
//!
//! The field names here are the format, so none can be renamed. What the format has no place for goes under the
//! key `flakelab`, or into payloads of our own that other readers pass over. The reader is in
//! `formats/events.rs`.

mod write;

use crate::model::diagnosis::Investigation;
use crate::model::failure::Frame;
use crate::model::signature::Fault;
use crate::model::{Attempt, Campaign, Conditions, Failure, FailureKind, Identity, Millis, Origin, Outcome, RunEnd};
use crate::model::{Setting, TestId};
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 1;
/// The version of the `flakelab` key in the events of an investigation. A reader of version 1 would leave out the
/// conditions that it does not know, and so take a provoked failure for a plain one.
pub(super) const INVESTIGATION_VERSION: u32 = 2;

/// The format allows no empty part in an identity, so an export writes this in the place of one.
const EMPTY_PART: &str = "-";

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub(super) schema_version: u32,
    pub(super) invocation_id: String,
    pub(super) sequence_number: u32,
    pub(super) event_time_unix_millis: Millis,
    pub(super) payload: Payload,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) flakelab: Option<Box<Extra>>,
}

/// An event has one of these.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Payload {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) test_attempt_completed: Option<CompletedAttempt>,
    /// An empty object, for a run that has no attempt to carry its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    flakelab_empty_run: Option<serde_json::Map<String, serde_json::Value>>,
    /// The conclusion of a diagnosis, a verification or a provocation. It is its invocation's first event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) flakelab_inquiry: Option<Investigation>,
    /// One of that investigation's attempts. Another reader would take its failure for one that came by itself,
    /// so it is no `test_attempt_completed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) flakelab_experiment: Option<Box<Experiment>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CompletedAttempt {
    pub(super) test: Identity,
    pub(super) action_digest: String,
    pub(super) attempt: u32,
    pub(super) outcome: String,
    pub(super) execution_kind: String,
    pub(super) duration_millis: u64,
    pub(super) message: Option<String>,
    details_digest: Option<serde_json::Value>,
    pub(super) max_memory_used_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Experiment {
    /// Its place among the investigation's attempts.
    pub(super) position: u32,
    pub(super) number: u32,
    pub(super) conditions: Conditions,
    pub(super) setting: Setting,
    pub(super) outcome: Outcome,
    pub(super) duration_ms: f64,
    pub(super) failure: Option<Failure>,
    pub(super) reason: Option<String>,
    pub(super) peak_memory_bytes: Option<u64>,
    pub(super) output: String,
}

/// What an export needs beyond the format, to give the same history again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    pub(super) version: u32,
    pub test: TestId,
    /// The test is known from its source, and the event's identity was made up from its ID.
    is_source: bool,
    /// The attempt has no inputs of its own, and the event's action digest was made up.
    has_no_digest: bool,
    duration_ms: f64,
    variant: Option<String>,
    status: Option<String>,
    signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    broad_signature: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    faults: Vec<Fault>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure_kind: Option<FailureKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<Vec<Frame>>,
    output: String,
    pub origin: Option<Origin>,
    /// Every attempt of a campaign has this, and no other does.
    #[serde(rename = "conditions")]
    setting: Option<Setting>,
    #[serde(rename = "varied", skip_serializing_if = "Conditions::is_empty")]
    conditions: Conditions,
    /// A campaign's record comes with its first attempt.
    pub campaign: Option<Campaign>,
    /// The attempt is part of one of our own runs.
    pub in_run: bool,
    /// That run's end comes with its last attempt.
    #[serde(rename = "seal", skip_serializing_if = "Option::is_none")]
    pub(super) run_end: Option<RunEnd>,
}

impl Extra {
    pub fn is_of_a_campaign(&self) -> bool {
        self.setting.is_some()
    }

    /// The identity that the exported test had, given the one in its event. A test from the source had none.
    pub fn real_identity(&self, mut written: Identity) -> Option<Identity> {
        for part in parts_of(&mut written).into_iter().filter(|part| *part == EMPTY_PART) {
            part.clear();
        }
        (!self.is_source).then_some(written)
    }

    /// Gives an attempt that was read from the format's own fields all that it had before it was exported.
    pub fn restore(&self, read: Attempt, message: String) -> Attempt {
        let attempt = Attempt {
            inputs: read.inputs.filter(|_| !self.has_no_digest),
            conditions: self.conditions.clone(),
            setting: self.setting.unwrap_or_default(),
            variant: self.variant.clone(),
            status: self.status.clone(),
            duration_ms: self.duration_ms,
            output: self.output.clone(),
            ..read
        };
        let mut attempt = attempt.explained(message, self.signature.clone());
        if let Some(failure) = &mut attempt.failure {
            failure.kind = self.failure_kind.unwrap_or(failure.kind);
            failure.broad_signature.clone_from(&self.broad_signature);
            failure.faults.clone_from(&self.faults);
            if let Some(frames) = &self.frames {
                failure.frames.clone_from(frames);
            }
        }
        attempt
    }
}

/// What identifies an event, in whatever file it is found.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub invocation: String,
    pub sequence: u32,
    /// Only our own exports have this.
    pub extra: Option<Box<Extra>>,
}

/// The parts of an identity that the format requires.
pub(super) fn parts_of(identity: &mut Identity) -> [&mut String; 4] {
    [&mut identity.target, &mut identity.configuration, &mut identity.suite, &mut identity.case]
}
