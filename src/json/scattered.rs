//! A suspicion from lone failures, within the answer of `history`.

use super::counts::Rate;
use crate::app::TestHistory;
use crate::model::{Change, LoneFailure, Millis, Settlement};
use crate::output::history::scattered;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Scattered {
    /// The estimated chance that the test is flaky, from 0 to 1.
    confidence: f64,
    runs: u32,
    /// Of the lone failures only.
    failure_rate: Option<Rate>,
    failures: Vec<Failure>,
    /// `confirmed` or `not_reproduced`, once a campaign has settled it.
    settled: Option<&'static str>,
    /// The campaign that would settle it, until one has.
    rerun: Option<Rerun>,
}

#[derive(Serialize)]
struct Failure {
    at: Millis,
    signature: String,
    /// How many attempts failed in a row.
    fails: u32,
    change: Change,
}

#[derive(Serialize)]
struct Rerun {
    attempts: u32,
    command: Vec<String>,
}

impl Scattered {
    pub fn of(test: &TestHistory) -> Option<Self> {
        let suspicion = test.suspicion.as_ref()?;
        let (settled, rerun) = match test.settlement? {
            Settlement::Open { attempts } => {
                (None, Some(Rerun { attempts, command: scattered::command(&test.id, attempts) }))
            }
            Settlement::Confirmed => (Some("confirmed"), None),
            Settlement::NotReproduced { .. } => (Some("not_reproduced"), None),
        };
        Some(Self {
            confidence: suspicion.confidence,
            runs: suspicion.runs,
            failure_rate: suspicion.tally().failure_rate().map(Rate::from),
            failures: suspicion.failures.iter().map(Failure::from).collect(),
            settled,
            rerun,
        })
    }
}

impl From<&LoneFailure> for Failure {
    fn from(LoneFailure { lapse, change }: &LoneFailure) -> Self {
        Self { at: lapse.at, signature: lapse.signature.clone(), fails: lapse.length, change: *change }
    }
}
