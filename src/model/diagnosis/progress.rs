//! What a diagnosis leaves for the next one to go on with.

use super::Cause;
use crate::model::{Conditions, Isolation, Millis, Tally};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Conditions under which a failure was seen, and that are not proved to be its cause.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenLead {
    /// The cause that was being looked for.
    pub cause: Cause,
    pub conditions: Conditions,
    pub tally: Tally,
    pub message: String,
    /// What it is to be held against.
    pub control: Conditions,
    /// How far that had got, if it was cut short.
    pub comparison: Option<Comparison>,
}

/// The state of a sequential test of a trigger against its control.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub trigger: Tally,
    pub control: Tally,
    /// The trigger's failure rate, as the search saw it.
    pub trigger_guess: f64,
    pub winnings: f64,
    pub winnings_needed: f64,
}

/// What a later diagnosis on the same inputs needs in order to go on from this one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// When the first of the diagnoses began that this one goes on from. It also seeds the shuffles.
    pub began: Millis,
    /// The names of the experiments that have run to their end.
    pub finished: Vec<String>,
    /// How often each of the others has been begun.
    pub turns: BTreeMap<String, u32>,
    /// How many leads have been held against their controls.
    pub confirmations: u32,
    /// What could not be tried however long it went on, each as `cause: reason`.
    pub obstacles: Vec<String>,
    /// Some orders of tests gave no result at all, so a culprit may be among them.
    pub has_unread_orders: bool,
    /// The notes that the experiments made.
    pub remarks: Vec<String>,
    pub has_host_network: bool,
    /// What the user chose in place of the defaults. The commands in the answer repeat it.
    pub timeout_seconds: Option<f64>,
    pub isolation: Option<Isolation>,
    /// The test reached for a network that it did not have.
    pub lacks_network: bool,
    /// When the test had last failed in a report. A later failure may suggest other orders and dates.
    pub last_reported_failure: Option<Millis>,
}
