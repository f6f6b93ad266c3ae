//! What the history says of the tests that failed in a run.

use super::evidence;
use crate::model::quarantine::Entry;
use crate::model::{RunTest, SourceId};
use crate::policy::quarantine::{self as policy, Branch, Cover, Covers};
use crate::policy::rounds::{self, Round};
use crate::policy::summary;
use crate::store::Store;
use anyhow::Result;
use std::collections::HashSet;

/// How many old attempts are read to show the flaky past of all the tests that failed. This is the whole history
/// of a few tests, and keeps the cost of a run with many failures from growing with the history.
const LOOK_BACK_ATTEMPTS: usize = 2000;

/// Marks the failures that were part of an outage, and gives each test that failed its record before this run.
/// Returns the names of the quarantined tests that have stopped passing on the branch.
pub(super) fn look_back(
    store: &Store,
    tests: &mut [RunTest],
    entries: &[Entry],
    covers: &Covers,
    branch: Branch,
) -> Result<HashSet<String>> {
    store.fill_in_outages(tests.iter_mut().flat_map(|test| &mut test.attempts).map(|part| &mut part.attempt))?;

    let failed = tests.iter().filter(|test| test.has_failed()).count();
    let attempts_each = (LOOK_BACK_ATTEMPTS / failed.max(1)).max(summary::WINDOW);
    let pulled = if failed == 0 || entries.is_empty() { HashSet::new() } else { store.pulled_sources()? };
    let mut broken = HashSet::new();
    for test in tests.iter_mut().filter(|test| test.has_failed()) {
        // Whether a quarantined test has broken decides the gate, so it does not share what is read with the others.
        let may_have_broken = test.tally().passes == 0 && covers.of(test) == Cover::Whole;
        let enough = if may_have_broken { LOOK_BACK_ATTEMPTS } else { attempts_each };
        let mut history = evidence::latest_rounds(store, &test.id, enough)?;
        history.retain(|round| !round.is_experiment && round.is_of_variant(test));
        if may_have_broken && has_stopped_passing(test, entries, &history, &pulled, branch) {
            broken.insert(test.name());
        }
        history.retain(|round| !is_of_this_run(round, test));
        test.flaked_before = rounds::flaky_record(&history);
    }
    Ok(broken)
}

fn has_stopped_passing(
    test: &RunTest,
    entries: &[Entry],
    history: &[Round],
    pulled: &HashSet<SourceId>,
    branch: Branch,
) -> bool {
    let speaking_for_it = entries.iter().filter(|entry| entry.id.overlaps(&test.id));
    let Some(entry) = speaking_for_it.max_by_key(|entry| (entry.id == test.id, entry.evidence.fails)) else {
        return false;
    };
    let Some(latest) = history.iter().rfind(|round| is_of_this_run(round, test)).or(history.last()) else {
        return false;
    };
    let has_a_say = |round: &&Round| {
        !pulled.contains(&round.source.id)
            || round.circumstances.code == latest.circumstances.code
            || branch.is_shown_by_pulled(round)
    };
    policy::stopped_passing(entry, &Vec::from_iter(history.iter().filter(has_a_say).cloned()), latest, branch).is_some()
}

fn is_of_this_run(round: &Round, test: &RunTest) -> bool {
    test.each_attempt().any(|attempt| attempt.source.id == round.source.id)
}
