//! Gives the failures in an entry their faults from the history, which narrows those that are broad.

use crate::app::App;
use crate::model::quarantine::{Entry, KnownFailure};
use crate::model::secrets::mask_credentials;
use crate::model::{Attempt, Failure, TestId};
use crate::policy::quarantine as policy;
use crate::report::failure::Account;
use crate::signature::{Signer, Version};
use crate::store::Store;
use anyhow::Result;
use std::collections::hash_map::Entry as Slot;
use std::collections::{HashMap, HashSet};

/// Of the failures that flakelab 0.1 stored, this many different ones are read again for one signature.
const MOST_READ_AGAIN: usize = 50;

impl App {
    /// Replaces each failure that has no faults with the stored failures that it stands for. One that nothing
    /// stored can narrow stays broad.
    pub(super) fn look_up_faults(&self, store: &Store, entry: &mut Entry) -> Result<()> {
        let signer = Signer::new(&self.repo);
        let mut attempts_by_case: HashMap<TestId, Vec<Attempt>> = HashMap::new();
        let mut listed: Vec<KnownFailure> = Vec::new();
        for known in std::mem::take(&mut entry.signatures) {
            let mut failures = Vec::new();
            if known.is_broad() {
                let attempts = match attempts_by_case.entry(known.case.as_ref().unwrap_or(&entry.id).clone()) {
                    Slot::Occupied(read) => read.into_mut(),
                    Slot::Vacant(unread) => {
                        let attempts = store.all_attempts(unread.key())?;
                        unread.insert(attempts)
                    }
                };
                failures = match latest_with_faults(attempts, &known.signature) {
                    Some(failure) => vec![failure.clone()],
                    None => {
                        self.with_faults(store, &signer, policy::occurrences_meant_by(&known, entry.added.0, attempts))?
                    }
                };
            }
            let narrowed = failures.into_iter().map(|Failure { signature, message, faults, .. }| KnownFailure {
                signature,
                message: mask_credentials(&message),
                case: known.case.clone(),
                faults,
            });
            let narrowed: Vec<KnownFailure> = narrowed.collect();
            for failure in if narrowed.is_empty() { vec![known] } else { narrowed } {
                if !listed.iter().any(|other| other.is_same_as(&failure)) {
                    listed.push(failure);
                }
            }
        }
        entry.signatures = listed;
        Ok(())
    }

    /// The failures of these attempts. One that was stored without faults gets them from its output, if that was kept.
    fn with_faults(&self, store: &Store, signer: &Signer, attempts: Vec<&Attempt>) -> Result<Vec<Failure>> {
        let mut failures = Vec::new();
        let mut read_again = HashSet::new();
        for stored in attempts.into_iter().rev() {
            let Some(failure) = &stored.failure else { continue };
            if !failure.faults.is_empty() {
                failures.push(failure.clone());
                continue;
            }
            let lines: Vec<u32> = failure.frames.iter().map(|frame| frame.line).collect();
            let likeness = (&stored.origin.commit, lines);
            if read_again.len() == MOST_READ_AGAIN || read_again.contains(&likeness) {
                continue;
            }
            let output = store.output_of(stored)?;
            if output.trim().is_empty() {
                continue;
            }
            read_again.insert(likeness);
            let mut attempt = stored.clone();
            signer.sign(&mut attempt, &[Account::trace(&failure.message, &output)], self.version_behind(stored)?);
            failures.extend(attempt.failure);
        }
        Ok(failures)
    }

    fn version_behind<'a>(&self, attempt: &'a Attempt) -> Result<Version<'a>> {
        let commit = attempt.origin.commit.as_deref().filter(|commit| self.repo.has_revision(commit));
        Ok(match &attempt.inputs {
            Some(inputs) if *inputs == self.today()?.inputs(&attempt.test) => Version::WorkingTree,
            Some(_) if commit.is_none() => Version::Lost,
            _ => Version::Reported(commit),
        })
    }
}

fn latest_with_faults<'a>(attempts: &'a [Attempt], signature: &str) -> Option<&'a Failure> {
    let mut failures = attempts.iter().filter_map(|attempt| attempt.failure.as_ref());
    failures.rfind(|failure| failure.signature == signature && !failure.faults.is_empty())
}
