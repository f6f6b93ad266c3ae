//! What is known of a test beforehand. Hints choose what is tried first, and never prove a cause.

use crate::model::diagnosis::Cause;
use crate::model::failure::Frame;
use crate::model::{Millis, TestId};

#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The causes that its findings and its history point to.
    pub suspects: Vec<Cause>,
    /// Those of them that its findings point to.
    pub behind_findings: Vec<Cause>,
    /// The tests that ran before it in a report in which it failed.
    pub failing_order: Vec<TestId>,
    /// Its latest failures in reports, the latest first.
    pub reported_failures: Vec<ReportedFailure>,
    /// The signatures of the failures in its history.
    pub signatures: Vec<String>,
    /// Those of them that came with nothing provoking the test.
    pub natural_signatures: Vec<String>,
    /// The places that its latest failures in reports name.
    pub failure_frames: Vec<Frame>,
    pub now: Millis,
    /// The offset of the test's time zone, in seconds east of UTC.
    pub zone_offset: i64,
    /// Seeds the random choices of the diagnosis.
    pub seed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct ReportedFailure {
    pub at: Millis,
    /// The zone that the name of its variant or its job mentions.
    pub zone: Option<jiff::tz::TimeZone>,
}

impl Hints {
    pub fn last_reported_failure(&self) -> Option<Millis> {
        self.reported_failures.first().map(|failure| failure.at)
    }
}
