//! Rebuilds the runs that gates have judged elsewhere, from their judgements and their reports.

use crate::app::App;
use crate::model::sync::{RecordKind, Synced};
use crate::model::{Run, RunTest};
use crate::policy::join::{Batch, Joined};
use crate::share::{Judgement, Record, Subject};
use crate::store::Store;
use anyhow::Result;
use std::collections::HashSet;

/// A run takes as much room again as its attempts, so a pull takes only the latest runs, up to so many attempts.
const JUDGED_ATTEMPTS: u32 = 50_000;

/// The `records` come oldest first. Besides the latest runs, it takes the one that is each project's next baseline.
pub fn take(app: &App, store: &Store, records: &[Record], synced: &mut Synced) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let default_branch = app.default_branch()?;
    let mut attempts: u32 = 0;
    let mut projects_with_a_baseline = HashSet::new();
    for record in records.iter().rev() {
        let Subject::Judgement(judgement) = &record.subject else { continue };
        let may_be_baseline = judgement.is_complete()
            && judgement.is_from_ci
            && judgement.branch.as_ref() == Some(&default_branch)
            && !projects_with_a_baseline.contains(&judgement.project);
        if attempts >= JUDGED_ATTEMPTS && !may_be_baseline {
            continue;
        }
        let Some((run, tests)) = rebuild(app, store, record, judgement)? else { continue };
        store.add_run(&run, &tests)?;
        synced.pulled.add(RecordKind::Judgement);
        attempts = attempts.saturating_add(judgement.attempts);
        if may_be_baseline {
            projects_with_a_baseline.insert(&judgement.project);
        }
    }
    Ok(())
}

/// `None` if its reports have expired or were compacted.
fn rebuild(app: &App, store: &Store, record: &Record, judgement: &Judgement) -> Result<Option<(Run, Vec<RunTest>)>> {
    let mut files = Vec::new();
    for uuid in &judgement.reports {
        let Some(report) = store.report(uuid)? else { return Ok(None) };
        files.push(vec![Batch { origin: report.origin, attempts: report.attempts, ..Batch::default() }]);
    }
    Ok(judgement.restored(&record.id, record.at, &app.name(), Joined::of(files).into_tests()).ok())
}
