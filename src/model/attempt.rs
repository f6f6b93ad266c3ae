//! One execution of one test, whatever started it.

use super::{Conditions, Execution, Failure, FailureKind, Inputs, Millis, Origin, Outcome, Setting, Source, TestId};
use super::{Outage, signature};
use std::sync::Arc;

/// One execution of one test. It never changes once it is stored.
///
/// Build one with [`Attempt::new`] and fill in the fields that are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub test: TestId,
    pub source: Source,
    /// Which attempt at this test it was within its source, counted from 1. In a run or a report, higher
    /// numbers are retries.
    pub number: u32,
    /// When it ended, or the time that its report gives.
    pub at: Millis,
    /// Most reports do not name their inputs. The commit in `origin` then stands for them.
    pub inputs: Option<Inputs>,
    /// What was varied on purpose, to provoke a failure.
    pub conditions: Conditions,
    pub setting: Setting,
    /// The browser or project, for a runner that runs each test in several.
    pub variant: Option<String>,
    pub execution: Execution,
    /// The runner's last word on the test, such as Bazel's `FLAKY`.
    pub status: Option<String>,
    pub outcome: Outcome,
    pub duration_ms: f64,
    /// How it failed, if the outcome is a failure.
    pub failure: Option<Failure>,
    /// Set if many tests of its run failed with the same error. The store fills it in.
    pub outage: Option<Outage>,
    /// Why it neither passed nor failed, such as the reason for a skip.
    pub reason: Option<String>,
    pub peak_memory_bytes: Option<u64>,
    /// What it printed. This is empty if it was not kept, or was not asked of the store.
    pub output: String,
    pub origin: Arc<Origin>,
}

impl Attempt {
    /// A first attempt, made here under no conditions, of which nothing more is known.
    pub fn new(test: TestId, outcome: Outcome, at: Millis) -> Self {
        Self {
            test,
            source: Source::default(),
            number: 1,
            at,
            inputs: None,
            conditions: Conditions::none(),
            setting: Setting::default(),
            variant: None,
            execution: Execution::Local,
            status: None,
            outcome,
            duration_ms: 0.0,
            failure: None,
            outage: None,
            reason: None,
            peak_memory_bytes: None,
            output: String::new(),
            origin: Origin::unknown(),
        }
    }

    /// Takes `message` as its failure or as its reason, whichever the outcome calls for. The failure's frames
    /// are read from the output, so set that first. A failure without a signature gets one from the message.
    pub fn explained(mut self, message: String, known_signature: Option<String>) -> Self {
        let Some(kind) = FailureKind::of(self.outcome) else {
            self.reason = (!message.is_empty()).then_some(message);
            return self;
        };
        let signature = known_signature.or_else(|| signature::of(self.outcome, "", &message)).unwrap_or_default();
        self.failure = Some(Failure::known_as(signature, kind, message, &self.output));
        self
    }

    /// The failure in one line, or why nothing was observed. It is empty for a pass.
    pub fn message(&self) -> &str {
        match &self.failure {
            Some(failure) => &failure.message,
            None => self.reason.as_deref().unwrap_or_default(),
        }
    }

    pub fn signature(&self) -> Option<&str> {
        self.failure.as_ref().map(|failure| failure.signature.as_str())
    }

    /// Whether the test really ran, and passed or failed. A result replayed from a cache is no trial.
    pub fn is_trial(&self) -> bool {
        self.outcome.observed() && !self.execution.is_replay()
    }
}
