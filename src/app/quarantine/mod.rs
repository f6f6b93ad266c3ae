//! The quarantine as it stands today, and the changes that people and runs make to it.

mod automatic;
mod change;
mod faults;
mod lookup;
mod status;

pub use status::{Group, QuarantineRow, QuarantineStatus};

use super::App;
use crate::config::QuarantineSettings;
use crate::config::owners::Owners;
use crate::model::TestId;
use crate::model::quarantine::Entry;
use crate::model::time::{DAY, Moment, now};
use crate::policy::quarantine::{Grounds, Vouched};
use crate::policy::rounds::Round;

impl App {
    /// An entry that begins now. `rounds` are those of the test and of its parameters and subtests.
    fn new_entry(
        &self,
        test: &TestId,
        reason: &str,
        mut rounds: Vec<Round>,
        vouched: Vouched,
        settings: QuarantineSettings,
    ) -> Entry {
        rounds.sort_by_key(|round| round.at);
        let grounds = Grounds::of(test, &rounds, settings.window, vouched);
        let added = now();
        Entry {
            id: test.clone(),
            reason: reason.into(),
            owner: Owners::read(&self.repo.root).of(test.path()).unwrap_or_else(|| self.repo.user()),
            added: Moment(added),
            expires: Moment(added + i64::from(settings.expiry_days) * DAY),
            evidence: grounds.evidence,
            signatures: grounds.failures,
            ..Entry::default()
        }
    }
}
