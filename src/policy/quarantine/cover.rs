//! Which of a run's failures the quarantine covers.

use crate::model::quarantine::Entry;
use crate::model::{Millis, RunTest, TestIndex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cover {
    /// The test is not in the quarantine.
    None,
    Expired,
    /// It failed in a way that its entry does not list.
    NewFailure,
    /// Its entry lists every failure that it had, if it had any.
    Whole,
}

/// The quarantine's entries at one moment.
pub struct Covers<'a> {
    entries: TestIndex<&'a Entry>,
    now: Millis,
}

impl<'a> Covers<'a> {
    pub fn new(entries: &'a [Entry], now: Millis) -> Self {
        Self { entries: entries.iter().map(|entry| (entry.id.clone(), entry)).collect(), now }
    }

    pub fn of(&self, test: &RunTest) -> Cover {
        let mut entries = self.entries_for(test);
        if entries.is_empty() {
            return Cover::None;
        }
        entries.retain(|entry| !entry.is_expired(self.now));
        if entries.is_empty() {
            return Cover::Expired;
        }
        let is_known = |signature: &str| entries.iter().any(|entry| lists(entry, test, signature));
        if test.failures().all(|attempt| attempt.signature().is_some_and(is_known)) {
            Cover::Whole
        } else {
            Cover::NewFailure
        }
    }

    fn entries_for(&self, test: &RunTest) -> Vec<&'a Entry> {
        // An entry for a whole file stands for a failure to load that file, and not for the tests in it.
        let mut entries: Vec<&Entry> = self.entries.covering(&test.id).copied().collect();
        entries.retain(|entry| entry.id == test.id || !entry.id.name().is_empty());
        // A parent fails with its subtest, so the subtest's entry speaks for it too.
        if test.has_failed() {
            entries.extend(self.entries.inside(&test.id));
        }
        entries
    }
}

/// Each known failure belongs to one test, parameter or subtest, and excuses none of its siblings.
fn lists(entry: &Entry, test: &RunTest, signature: &str) -> bool {
    let mut known = entry.signatures.iter();
    known.any(|known| known.signature == signature && test.id.covers(known.case.as_ref().unwrap_or(&entry.id)))
}
