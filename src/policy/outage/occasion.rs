//! Which reports were written at once. Shards write one each, and Maven writes one for each class.

use crate::model::{Attempt, Millis, SourceKind, TestId, commit};

/// Shards can wait this long for a machine.
const LONGEST_RUN: Millis = 2 * 60 * 60 * 1000;

/// A report is looked for among only so many of the occasions before it.
const MOST_OPEN: usize = 32;

/// The failures of one report. It has at least one.
type Report<'a> = &'a [Attempt];

/// Groups failures, which come in the order in which they were stored, by the run of the suite that had them.
pub(super) fn gather(failures: &[Attempt]) -> Vec<Vec<&Attempt>> {
    let mut occasions: Vec<Vec<Report>> = Vec::new();
    for report in failures.chunk_by(|one, other| one.source.id == other.source.id) {
        let mut latest = occasions.iter_mut().rev().take(MOST_OPEN);
        let candidate = latest.find(|occasion| is_same_subject(&occasion[0][0], &report[0]));
        match candidate {
            Some(occasion) if occasion.iter().all(|known| is_same_run(known, report)) => occasion.push(report),
            _ => occasions.push(vec![report]),
        }
    }
    occasions.into_iter().map(|reports| reports.into_iter().flatten().collect()).collect()
}

fn is_same_subject(one: &Attempt, other: &Attempt) -> bool {
    let (one, other) = (&one.origin, &other.origin);
    let is_same_commit = match (&one.commit, &other.commit) {
        (Some(one), Some(other)) => commit::is_same(one, other),
        (one, other) => one == other,
    };
    is_same_commit && one.platform == other.platform && one.target == other.target
}

fn is_same_run(one: Report, other: Report) -> bool {
    let (first, second) = (&one[0], &other[0]);
    if first.origin.run.is_some() && first.origin.run == second.origin.run {
        return true;
    }
    if (first.at - second.at).abs() > LONGEST_RUN {
        return false;
    }
    // GitLab and Buildkite give each shard a run ID of its own.
    if first.origin.shard.is_some() && second.origin.shard.is_some() && first.origin.shard != second.origin.shard {
        return true;
    }
    // With nothing else to go by, two reports of one suite are taken for two runs of it.
    let may_be_a_part = |attempt: &Attempt| attempt.origin.run.is_none() && attempt.source.kind == SourceKind::Report;
    let shares_a_suite = || other.iter().any(|failure| suite(&failure.test) == suite(&first.test));
    may_be_a_part(first) && may_be_a_part(second) && !shares_a_suite()
}

/// All of an ID that comes before the test's own name.
fn suite(test: &TestId) -> &str {
    test.as_str().strip_suffix(test.leaf()).unwrap_or_default()
}
