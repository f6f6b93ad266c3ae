//! The best known way to make a test fail.

use super::diagnosis::Race;
use super::{Conditions, Inputs, Millis, Tally, TestId};

/// Conditions under which a test has failed, and the evidence for them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownTrigger {
    /// Empty if the test fails alone, as it is.
    pub conditions: Conditions,
    /// The inputs on which it failed so.
    pub inputs: Inputs,
    /// When it was last seen to fail so.
    pub at: Millis,
    /// How the test did under those conditions on those inputs.
    pub tally: Tally,
    /// How it did on those inputs with nothing provoked.
    pub natural: Tally,
    /// The tests that ran first and failed themselves, where a diagnosis saw that.
    pub failed_first: Vec<TestId>,
    /// It was found on the host's network.
    pub had_host_network: bool,
    pub signature: String,
    /// The failure in one line.
    pub message: String,
    pub race: Option<Race>,
    /// It is a delay, and no diagnosis has shown that the test also fails so by itself.
    pub is_advice: bool,
    /// The triggers of the other causes that a fix must also remove.
    pub others: Vec<KnownTrigger>,
    /// The triggers of the causes that are unlikely to fail it in a suite. A fix need not remove them.
    pub lesser: Vec<Conditions>,
}
