//! Sends the records that only this history has, and deletes the weeks that have expired.

use super::listing::Listing;
use crate::app::App;
use crate::git::{Remote, Tips};
use crate::model::diagnosis::Investigation;
use crate::model::sync::{RecordCounts, RecordKey, RecordKind, Synced};
use crate::model::time::{DAY, now};
use crate::model::{Attempt, Millis};
use crate::platform::environment;
use crate::share::{
    self, File, Judgement, Packer, Record, SharedBlame, SharedCampaign, SharedDiagnosis, SharedReplay, SharedReport,
    Subject, Week,
};
use crate::store::{Store, StoredRecord};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

/// Every push that is lost to another job's is one that the other job has won, so this many jobs may push at once.
const MOST_TRIES: u32 = 200;
/// A push that fails while the remote stands still has not lost a race, unless the winner is still writing.
const MOST_TRIES_WITHOUT_A_RIVAL: u32 = 4;
/// The wait before the next try is random, up to this much for each try so far.
const BACK_OFF: Duration = Duration::from_millis(150);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(3);

/// The records that are to be sent, and the parts that they need.
#[derive(Default)]
struct Outbox {
    records: Vec<Outgoing>,
    /// By their paths.
    parts: BTreeMap<String, Vec<u8>>,
}

struct Outgoing {
    key: RecordKey,
    kind: RecordKind,
    week: Week,
    file: File,
    part_paths: Vec<String>,
}

pub fn push(
    app: &App,
    store: &Store,
    remote: &Remote,
    mut listing: Listing,
    unsettled: Vec<StoredRecord>,
    synced: &mut Synced,
) -> Result<()> {
    let shared = listing.keys();
    let (sent, unsent): (Vec<_>, Vec<_>) = unsettled.into_iter().partition(|record| shared.contains(&record.key()));
    let mut outbox = Outbox::of(app, store, &unsent)?;
    let settled: Vec<RecordKey> =
        sent.iter().map(StoredRecord::key).chain(outbox.records.iter().map(|record| record.key.clone())).collect();

    let weeks = listing.weeks.keys().copied().chain(outbox.records.iter().map(|record| record.week));
    let kept_weeks = share::weeks_to_keep(weeks, now());
    synced.too_old = outbox.records.extract_if(.., |record| !kept_weeks.contains(&record.week)).count() as u32;
    synced.pushed = Some(outbox.send(remote, &mut listing)?);
    if !outbox.has_arrived(remote, &mut listing)? {
        synced.notes.push(format!(
            "{} pushes to another repository than it fetches from, so those who share the latter do not get these \
            records. Name that repository's URL to send them there.",
            remote.name()
        ));
        return Ok(());
    }
    store.settle(remote.id(), &settled)?;

    let expired =
        Vec::from_iter(listing.weeks.keys().filter(|week| Some(*week) < kept_weeks.first()).map(Week::to_string));
    if !expired.is_empty() {
        match remote.delete(&expired) {
            Ok(()) => synced.expired_weeks = expired.len() as u32,
            Err(error) => synced.notes.push(format!("Expired records stay on the remote: {error:#}")),
        }
    }
    Ok(())
}

impl Outbox {
    fn of(app: &App, store: &Store, records: &[StoredRecord]) -> Result<Self> {
        let mut outbox = Self::default();
        if records.is_empty() {
            return Ok(outbox);
        }
        let packer = Packer { root: &app.repo.root, secrets: environment::secrets(), identities: &store.identities()? };
        for stored in records {
            let Some(Content { subject, attempts, ended_at }) = Content::of(store, stored, &packer)? else { continue };
            let mut parts = Vec::new();
            let at = attempts.iter().map(|attempt| attempt.at).fold(ended_at, Millis::max).min(now());
            let record = Record::new(&stored.uuid, at, subject, packer.pack(&attempts, &mut parts)?);
            outbox.records.push(Outgoing {
                key: stored.key(),
                kind: stored.kind,
                week: Week::of(at),
                file: record.to_file()?,
                part_paths: parts.iter().map(|part| part.path.clone()).collect(),
            });
            outbox.parts.extend(parts.into_iter().map(|part| (part.path, part.content)));
        }
        Ok(outbox)
    }

    /// Adds the records on top of whatever the remote has by then.
    fn send(&self, remote: &Remote, listing: &mut Listing) -> Result<RecordCounts> {
        let mut tries_without_a_rival = 0;
        for tries in 1.. {
            let tips = self.commit(remote, listing)?;
            if tips.is_empty() {
                break;
            }
            let Err(error) = remote.push(&tips) else { break };
            std::thread::sleep((BACK_OFF * tries).min(LONGEST_BACK_OFF).mul_f64(fastrand::f64()));
            let has_rival = listing.refresh(remote)?;
            tries_without_a_rival = if has_rival { 0 } else { tries_without_a_rival + 1 };
            if tries == MOST_TRIES || tries_without_a_rival == MOST_TRIES_WITHOUT_A_RIVAL {
                return Err(error);
            }
        }
        let mut counts = RecordCounts::default();
        self.records.iter().for_each(|record| counts.add(record.kind));
        Ok(counts)
    }

    /// Whether what was pushed can be fetched again. Two URLs may name one repository, so only a fetch can tell.
    fn has_arrived(&self, remote: &Remote, listing: &mut Listing) -> Result<bool> {
        if self.records.is_empty() || !remote.has_own_push_address()? {
            return Ok(true);
        }
        listing.refresh(remote)?;
        let shared = listing.keys();
        Ok(self.records.iter().all(|record| shared.contains(&record.key)))
    }

    /// Makes one commit for each week that lacks some of the records.
    fn commit(&self, remote: &Remote, listing: &Listing) -> Result<Tips> {
        let shared = listing.keys();
        let unsent: Vec<&Outgoing> = self.records.iter().filter(|record| !shared.contains(&record.key)).collect();
        let mut tips = Tips::new();
        for week in BTreeSet::from_iter(unsent.iter().map(|record| record.week)) {
            let tree = listing.weeks.get(&week);
            let mut paths: HashSet<&str> = tree.iter().flat_map(|tree| &tree.files).map(|file| &*file.path).collect();
            let mut files: Vec<(&str, &[u8])> = Vec::new();
            for record in unsent.iter().filter(|record| record.week == week) {
                files.push((&record.file.path, &record.file.content));
                // Each week has all the parts of its records, so that it outlives the weeks before it.
                let new_parts = record.part_paths.iter().filter(|path| paths.insert(path.as_str()));
                files.extend(new_parts.map(|path| (path.as_str(), self.parts[path].as_slice())));
            }
            tips.insert(week.to_string(), remote.commit(tree.map(|tree| &*tree.commit), &files)?);
        }
        Ok(tips)
    }
}

/// What a record is made from.
struct Content {
    subject: Subject,
    attempts: Vec<Attempt>,
    /// The record's time, unless an attempt ended later.
    ended_at: Millis,
}

impl Content {
    /// `None` if it cannot be sent, or not yet.
    fn of(store: &Store, stored: &StoredRecord, packer: &Packer) -> Result<Option<Self>> {
        let uuid = &stored.uuid;
        match stored.kind {
            RecordKind::Report => Self::of_report(store, uuid, packer),
            RecordKind::Campaign => Self::of_campaign(store, uuid),
            RecordKind::Judgement => Self::of_run(store, uuid, packer),
            RecordKind::Diagnosis | RecordKind::Verification | RecordKind::Provocation | RecordKind::Blame => {
                Self::of_investigation(store, stored, packer)
            }
        }
    }

    fn of_report(store: &Store, uuid: &str, packer: &Packer) -> Result<Option<Self>> {
        let Some(report) = store.report(uuid)? else { return Ok(None) };
        let subject = Subject::Report(SharedReport::of(&report.origin, report.digest, report.end.as_ref(), packer));
        let ended_at = report.end.map_or(0, |end| end.started_at);
        Ok(Some(Self { subject, attempts: report.attempts, ended_at }))
    }

    /// A record never changes, so a campaign is sent once it has ended. One that was killed never says so, and is taken
    /// to have ended a day after its last attempt.
    fn of_campaign(store: &Store, uuid: &str) -> Result<Option<Self>> {
        let Some((campaign, attempts)) = store.campaign(uuid)? else { return Ok(None) };
        let Some(ended_at) = attempts.last().map(|attempt| attempt.at) else { return Ok(None) };
        let has_ended = campaign.stop.is_some() || ended_at + DAY < now();
        Ok(has_ended.then(|| Self { subject: Subject::Campaign(SharedCampaign::of(campaign)), attempts, ended_at }))
    }

    fn of_investigation(store: &Store, stored: &StoredRecord, packer: &Packer) -> Result<Option<Self>> {
        let Some((investigation, mut attempts)) = store.investigation(stored.kind, &stored.uuid)? else {
            return Ok(None);
        };
        let (_, began_at) = investigation.subject();
        let ended_at = attempts.last().map_or(began_at, |attempt| attempt.at);
        let subject = match investigation {
            Investigation::Diagnosis(diagnosis) => {
                attempts = share::proving_attempts(&diagnosis, attempts);
                Subject::Diagnosis(SharedDiagnosis::of(&diagnosis, &store.all_attempts(&diagnosis.test)?, packer))
            }
            Investigation::Verification(replay) => Subject::Verification(SharedReplay::of(*replay, &attempts, packer)),
            Investigation::Provocation(replay) => Subject::Provocation(SharedReplay::of(*replay, &attempts, packer)),
            Investigation::Blame(blame) => {
                let Some(shared) = SharedBlame::of(&blame, packer) else { return Ok(None) };
                attempts.clear();
                Subject::Blame(shared)
            }
        };
        Ok(Some(Self { subject, attempts, ended_at }))
    }

    fn of_run(store: &Store, uuid: &str, packer: &Packer) -> Result<Option<Self>> {
        let Some((run, reports)) = store.run_of_reports(uuid)? else { return Ok(None) };
        let subject = Subject::Judgement(Judgement::of(&run, &store.run_tests(uuid)?, reports, packer));
        Ok(Some(Self { subject, attempts: Vec::new(), ended_at: run.started_at + run.elapsed_ms as Millis }))
    }
}
