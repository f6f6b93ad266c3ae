//! Chooses which of the runs in a file of events are judged. The file may be one run, several that were joined with
//! `cat`, or the export of a whole history.

use super::Batch;
use crate::model::Millis;
use std::cmp::Reverse;

/// `files` has the batches of each file.
pub(super) fn batches_to_judge(files: Vec<Vec<Batch>>) -> Vec<Batch> {
    let mut chosen: Vec<Batch> = Vec::new();
    let mut stand_ins = Vec::new();
    for file in files {
        let (mut wanted, history) = split_off_history(file);
        let mut latest = latest_runs(history).into_iter();
        wanted.extend(latest.next());
        stand_ins.extend(latest);
        for batch in wanted {
            if !has_invocation(&chosen, &batch) {
                chosen.push(batch);
            }
        }
    }
    // Another shard that happens to be in a job's export counts only if that shard has no file of its own.
    for batch in stand_ins {
        if !has_invocation(&chosen, &batch) && !chosen.iter().any(|known| known.supersedes(&batch)) {
            chosen.push(batch);
        }
    }
    chosen
}

/// Returns the batches that all count, and then our own runs from a history, of which only the latest do.
fn split_off_history(file: Vec<Batch>) -> (Vec<Batch>, Vec<Batch>) {
    let (history, mut others): (Vec<Batch>, Vec<Batch>) =
        file.into_iter().partition(|batch| batch.is_own_run && !batch.is_exported_alone());
    // A history also holds campaigns and imported reports, which are no part of its latest run.
    if !history.is_empty() {
        others.retain(|batch| batch.is_own_run);
    }
    (others, history)
}

/// The latest run, and after it those of the same commit that no later one has superseded.
fn latest_runs(mut history: Vec<Batch>) -> Vec<Batch> {
    // A run that has no end was cut off, which only the last one in a file can be.
    history.sort_by_key(|batch| Reverse(batch.end.as_ref().map_or(Millis::MAX, |end| end.started_at)));
    let mut kept: Vec<Batch> = Vec::new();
    for batch in history {
        let is_of_latest_commit = kept.first().is_none_or(|latest| latest.origin.commit == batch.origin.commit);
        if is_of_latest_commit && !kept.iter().any(|later| later.supersedes(&batch)) {
            kept.push(batch);
        }
    }
    kept
}

fn has_invocation(batches: &[Batch], batch: &Batch) -> bool {
    batch.invocation.is_some() && batches.iter().any(|known| known.invocation == batch.invocation)
}

impl Batch {
    fn is_exported_alone(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.is_exported_alone)
    }

    fn selection(&self) -> Option<&str> {
        self.end.as_ref()?.extent.selection.as_deref()
    }

    /// Whether this run is a new try at the tests of another: at the same shard, or at the suite divided anew.
    fn supersedes(&self, other: &Self) -> bool {
        let shard_count = |batch: &Self| batch.shard().map(|shard| shard.count);
        let is_same_project = self.origin.target == other.origin.target;
        let has_its_tests = self.selection().is_none() || self.selection() == other.selection();
        let is_divided_anew = shard_count(self) != shard_count(other);
        is_same_project && has_its_tests && (is_divided_anew || self.share() == other.share())
    }
}
