//! Which of a run's failures the quarantine covers.

use crate::model::quarantine::{Breadth, Entry, KnownFailure};
use crate::model::signature::Fault;
use crate::model::{Failure, Millis, RunTest, TestIndex};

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
    /// For each test that has failed in the run, whether its failures are covered in every variant.
    failed: TestIndex<bool>,
    /// The faults of those tests whose failures are covered. A Go test's failure repeats those of its subtests.
    covered_faults: TestIndex<Vec<Fault>>,
}

impl<'a> Covers<'a> {
    pub fn new(entries: &'a [Entry], now: Millis) -> Self {
        Self {
            entries: entries.iter().map(|entry| (entry.id.clone(), entry)).collect(),
            now,
            failed: TestIndex::from_iter([]),
            covered_faults: TestIndex::from_iter([]),
        }
    }

    /// Takes note of the run's failures, since a Go test can be judged only together with its subtests.
    pub fn in_run(mut self, tests: &[RunTest]) -> Self {
        let mut failed: Vec<&RunTest> = tests.iter().filter(|test| test.has_failed()).collect();
        // In reverse, a subtest comes before its parent.
        failed.sort_by(|one, other| other.id.cmp(&one.id));
        for variants in failed.chunk_by(|one, other| one.id == other.id) {
            let is_covered = variants.iter().all(|test| self.of(test) == Cover::Whole);
            self.failed.insert(variants[0].id.clone(), is_covered);
            if is_covered {
                let failures =
                    variants.iter().flat_map(|test| test.failures()).filter_map(|attempt| attempt.failure.as_ref());
                self.covered_faults
                    .insert(variants[0].id.clone(), failures.flat_map(|failure| failure.faults.clone()).collect());
            }
        }
        self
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
        let known: Vec<&KnownFailure> = entries.iter().flat_map(|entry| known_of(entry, test)).collect();
        let breadths: Vec<Breadth> =
            entries.iter().filter(|entry| entry.id.covers(&test.id)).filter_map(|entry| entry.breadth()).collect();
        let is_covered = |failure: &Failure| {
            breadths.iter().any(|breadth| breadth.admits(failure)) || self.is_covered(test, failure, &known)
        };
        if test.failures().all(|attempt| attempt.failure.as_ref().is_some_and(is_covered)) {
            Cover::Whole
        } else {
            Cover::NewFailure
        }
    }

    /// Every fault must be known, so that a known one cannot hide another in the same execution.
    fn is_covered(&self, test: &RunTest, failure: &Failure, known: &[&KnownFailure]) -> bool {
        if known.iter().any(|known| known.is_broad() && known.signature == failure.broad_signature()) {
            return true;
        }
        let is_known =
            |fault: &Fault| known.iter().flat_map(|known| &known.faults).any(|known| known.is_same_as(fault));
        let is_of_a_subtest = |fault: &Fault| {
            fault.silent || self.covered_faults.inside(&test.id).flatten().any(|covered| covered == fault)
        };
        let is_excused = |fault: &Fault| is_known(fault) || (is_of_a_subtest(fault) && self.are_subtests_covered(test));
        !failure.faults.is_empty() && failure.faults.iter().all(is_excused)
    }

    /// Whether some of its subtests have failed, and all of those as the quarantine knows.
    fn are_subtests_covered(&self, test: &RunTest) -> bool {
        let mut subtests = self.failed.inside(&test.id).peekable();
        subtests.peek().is_some() && subtests.all(|is_covered| *is_covered)
    }

    fn entries_for(&self, test: &RunTest) -> Vec<&'a Entry> {
        // An entry for a whole file stands for a failure to load that file, and not for the tests in it.
        let mut entries: Vec<&Entry> = self.entries.covering(&test.id).copied().collect();
        entries.retain(|entry| entry.id == test.id || !entry.id.is_only_a_path());
        // A parent fails with its subtest, so the subtest's entry speaks for it too.
        if test.has_failed() {
            entries.extend(self.entries.inside(&test.id));
        }
        entries
    }
}

/// Each known failure belongs to one test, parameter or subtest, and excuses none of its siblings.
fn known_of<'a>(entry: &'a Entry, test: &RunTest) -> impl Iterator<Item = &'a KnownFailure> {
    entry.signatures.iter().filter(|known| test.id.covers(known.case.as_ref().unwrap_or(&entry.id)))
}
