//! Takes in the records that only the remote has.

use super::listing::Listing;
use super::runs;
use crate::app::App;
use crate::app::evidence::SUMMARY_RULES;
use crate::git::{Remote, TreeFile};
use crate::model::diagnosis::Investigation;
use crate::model::sync::{RecordKey, RecordKind, Synced};
use crate::model::time::now;
use crate::model::{SourceId, TestId, text};
use crate::runner;
use crate::share::{Attempts, MayRun, PartName, Parts, Record, RecordName, SharedReport, Subject, Unreadable};
use crate::store::{Import, Store, StoreError, TestKey};
use anyhow::Result;
use std::collections::{HashMap, HashSet};

/// A pull takes the latest reports whole, up to so many attempts.
const WHOLE_ATTEMPTS: usize = 500_000;
/// From the reports before those it takes only the tests that have failed, up to so many attempts.
const COMPACTED_ATTEMPTS: usize = 1_500_000;

/// A report of a million attempts is far smaller.
const LARGEST_FILE: u64 = 64 << 20;
/// So many files are in memory at once before they are parsed.
const FILES_PER_READ: usize = 256;

/// How much of a report is taken.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    Whole,
    FailedTests,
    Nothing,
}

pub fn pull(
    app: &App,
    store: &Store,
    remote: &Remote,
    listing: &Listing,
    known: &HashSet<RecordKey>,
    synced: &mut Synced,
) -> Result<()> {
    let mut settled = Vec::new();
    let mut records = read_new_records(remote, listing, known, &mut settled, synced)?;
    records.sort_by_key(|record| record.at);
    let (judgements, records): (Vec<Record>, Vec<Record>) =
        records.into_iter().partition(|record| record.kind() == RecordKind::Judgement);

    if !records.is_empty() {
        let detector = app.detector()?;
        let may_run = |path: &str| {
            let may_hold_tests = detector.may_hold_tests(path) || runner::may_hide_tests(&app.repo.root, path);
            // A file that is missing here may be a test's on another branch, and nothing can run it.
            may_hold_tests || !app.repo.root.join(path).exists() || !app.tests_in(path).is_empty()
        };
        let mut intake = Intake {
            failed_tests: store.recent_runs_of_failed_tests()?.into_keys().collect(),
            import: store.import()?,
            parts: read_parts(remote, listing, &records)?,
            may_run: &may_run,
            test_keys: HashMap::new(),
        };
        intake.take_all(&records, synced)?;
        intake.import.settle(remote.id(), &Vec::from_iter(records.iter().map(Record::key)))?;
        intake.import.commit()?;
        store.catch_up_summaries(SUMMARY_RULES)?;
    }
    runs::take(app, store, &judgements, synced)?;
    settled.extend(judgements.iter().map(Record::key));
    store.settle(remote.id(), &settled)
}

/// A damaged record is added to `settled`, so that it is named only once. A newer one waits for an upgrade.
fn read_new_records(
    remote: &Remote,
    listing: &Listing,
    known: &HashSet<RecordKey>,
    settled: &mut Vec<RecordKey>,
    synced: &mut Synced,
) -> Result<Vec<Record>> {
    let named = listing.files().filter_map(|file| Some((RecordName::at(&file.path)?, file)));
    let new: Vec<(RecordName, &TreeFile)> = named.filter(|(name, _)| !known.contains(&name.key)).collect();
    // Two clones may have sent the same report, each with its own time.
    let mut records: HashMap<RecordKey, Record> = HashMap::new();
    let mut newer_versions = Vec::new();
    for batch in new.chunks(FILES_PER_READ) {
        let contents = read_files(remote, batch.iter().map(|(_, file)| *file))?;
        for ((name, file), content) in batch.iter().zip(contents) {
            match Record::read(name, &content, now()) {
                Ok(record) => _ = records.entry(name.key.clone()).or_insert(record),
                Err(Unreadable::Newer(version)) => newer_versions.push(version),
                Err(Unreadable::Damaged(why)) => {
                    synced.unread.push(text::headline(&format!("{} is damaged: {why}", file.path)));
                    settled.push(name.key.clone());
                }
            }
        }
    }
    if let Some(version) = newer_versions.iter().max() {
        let count = text::count(newer_versions.len(), "record");
        synced.unread.push(format!("a newer flakelab wrote {count} (format {version}). Upgrade flakelab"));
    }
    Ok(records.into_values().collect())
}

/// A file that is too large to be ours reads as empty.
fn read_files<'a>(remote: &Remote, files: impl Iterator<Item = &'a TreeFile> + Clone) -> Result<Vec<Vec<u8>>> {
    let fits = |file: &TreeFile| file.bytes <= LARGEST_FILE;
    let blobs: Vec<&str> = files.clone().filter(|file| fits(file)).map(|file| &*file.blob).collect();
    let mut contents = remote.contents(&blobs)?.into_iter();
    Ok(files.map(|file| if fits(file) { contents.next().unwrap_or_default() } else { Vec::new() }).collect())
}

fn read_parts(remote: &Remote, listing: &Listing, records: &[Record]) -> Result<Parts> {
    let needed: HashSet<&PartName> = records.iter().flat_map(|record| record.attempts.parts()).collect();
    let mut blobs = HashSet::new();
    let named = listing.files().filter_map(|file| Some((PartName::at(&file.path)?, file)));
    let files: Vec<(PartName, &TreeFile)> =
        named.filter(|(name, file)| needed.contains(name) && blobs.insert(&file.blob)).collect();
    let contents = read_files(remote, files.iter().map(|(_, file)| *file))?;
    let mut parts = Parts::default();
    for ((name, _), content) in files.into_iter().zip(contents) {
        parts.add(name, content);
    }
    Ok(parts)
}

/// Stores records in one transaction.
struct Intake<'a> {
    import: Import<'a>,
    parts: Parts,
    may_run: MayRun<'a>,
    /// The tests that have failed in a report, here or among the records.
    failed_tests: HashSet<TestId>,
    test_keys: HashMap<TestId, TestKey>,
}

impl Intake<'_> {
    /// The records come oldest first.
    fn take_all(&mut self, records: &[Record], synced: &mut Synced) -> Result<()> {
        for (record, share) in records.iter().zip(self.shares(records)) {
            if share == Share::Nothing {
                synced.left_out += 1;
                continue;
            }
            match self.take(record, share) {
                Ok(()) => {
                    synced.pulled.add(record.kind());
                    synced.compacted += u32::from(share == Share::FailedTests);
                }
                Err(error) if error.is::<StoreError>() => return Err(error),
                Err(why) => {
                    let problem = format!("the {} {} was refused: {why:#}", record.kind(), record.id);
                    synced.unread.push(text::headline(&problem));
                }
            }
        }
        Ok(())
    }

    /// Months of a large suite are millions of passes, which say next to nothing of a test that never fails.
    fn shares(&mut self, records: &[Record]) -> Vec<Share> {
        let is_report = |record: &&Record| record.kind() == RecordKind::Report;
        if records.iter().filter(is_report).map(|record| record.attempts.count()).sum::<usize>() <= WHOLE_ATTEMPTS {
            return vec![Share::Whole; records.len()];
        }
        for record in records.iter().filter(is_report) {
            // A record that cannot be unpacked is named when it is taken.
            let attempts = record.attempts.unpack(record.at, &mut self.parts, self.may_run);
            self.failed_tests.extend(attempts.iter().flat_map(Attempts::failed_tests));
        }
        let (mut whole, mut compacted) = (0, 0);
        let mut share_of = |record: &Record| {
            if !is_report(&record) {
                Share::Whole
            } else if whole < WHOLE_ATTEMPTS {
                whole += record.attempts.count();
                Share::Whole
            } else if compacted < COMPACTED_ATTEMPTS {
                let attempts = record.attempts.unpack(record.at, &mut self.parts, self.may_run);
                compacted += attempts.map_or(0, |attempts| attempts.count_of(&self.failed_tests));
                Share::FailedTests
            } else {
                Share::Nothing
            }
        };
        let mut shares: Vec<Share> = records.iter().rev().map(&mut share_of).collect();
        shares.reverse();
        shares
    }

    /// Everything is checked before anything is stored, so a record that is refused leaves nothing behind.
    fn take(&mut self, record: &Record, share: Share) -> Result<()> {
        let attempts = record.attempts.unpack(record.at, &mut self.parts, self.may_run)?;
        let investigation = match &record.subject {
            Subject::Report(report) => return self.take_report(record, report, attempts, share),
            Subject::Campaign(campaign) => {
                let source = self.import.add_campaign(&record.id, &campaign.restored(record.at)?)?;
                return self.take_attempts_of_one_test(source, attempts);
            }
            Subject::Diagnosis(diagnosis) => {
                Investigation::Diagnosis(Box::new(diagnosis.restored(record.at, self.may_run)?))
            }
            Subject::Verification(replay) => {
                Investigation::Verification(Box::new(replay.restored(record.at, self.may_run)?))
            }
            Subject::Provocation(replay) => {
                Investigation::Provocation(Box::new(replay.restored(record.at, self.may_run)?))
            }
            Subject::Blame(blame) => Investigation::Blame(Box::new(blame.restored(record.at, self.may_run)?)),
            Subject::Judgement(_) => return Ok(()),
        };
        let source = self.import.add_investigation(&record.id, &investigation)?;
        self.take_attempts_of_one_test(source, attempts)
    }

    fn take_attempts_of_one_test(&mut self, source: SourceId, mut attempts: Attempts) -> Result<()> {
        attempts.each(|_, attempt| {
            attempt.source.id = source;
            attempt.number = attempt.source.position;
            self.import.add_to_campaign(attempt)
        })?;
        self.import.mark_pulled(source, None)
    }

    fn take_report(
        &mut self,
        record: &Record,
        report: &SharedReport,
        mut attempts: Attempts,
        share: Share,
    ) -> Result<()> {
        if self.import.has_report(&record.id, report.digest.as_deref(), &report.origin)? {
            return Ok(());
        }
        let source = self.import.report(Some(&record.id), &report.origin)?;
        attempts.each(|test, attempt| {
            if share == Share::FailedTests && !self.failed_tests.contains(&test.id) {
                return Ok(());
            }
            let key = match self.test_keys.get(&test.id) {
                Some(key) => *key,
                None => self.import.test(&test.id, test.identity.as_ref())?,
            };
            self.test_keys.entry(test.id.clone()).or_insert(key);
            attempt.source.id = source;
            self.import.add_to_report(key, attempt)
        })?;
        if let Some(end) = report.end(record.attempts.count() as u32, record.at) {
            self.import.end_run(source, &end)?;
        }
        self.import.mark_pulled(source, report.digest.as_deref())
    }
}
