//! Tells whether a new attempt can change a test's signal, so that most imports need not read its history.

use super::circumstances::{code, code_and_place, fingerprint, place};
use crate::model::{Attempt, Outcome, Precedent};
use std::collections::{BTreeSet, HashSet};

/// The precedent of a test that has failed. `trials` are its passes and failures, oldest first.
pub(super) fn after_failure(trials: &[&Attempt], proof: &[&Attempt]) -> Precedent {
    let after_last_failure = trials.iter().rposition(|trial| trial.outcome.failed()).map_or(0, |last| last + 1);
    let Some(recovery) = trials.get(after_last_failure) else { return Precedent::Failing };

    let failed_on: HashSet<_> = trials.iter().filter(|trial| trial.outcome.failed()).map(|trial| code(trial)).collect();
    let mut places = HashSet::new();
    let mut on_failed_code = HashSet::new();
    for pass in trials.iter().filter(|trial| trial.outcome == Outcome::Pass) {
        places.insert(place(pass));
        if failed_on.contains(&code(pass)) {
            on_failed_code.insert(code_and_place(pass));
        }
    }
    let mut passed_in: BTreeSet<u64> = places.iter().map(fingerprint).collect();
    passed_in.extend(on_failed_code.iter().map(fingerprint));
    Precedent::Recovered {
        since: proof.iter().map(|attempt| attempt.at).fold(recovery.at, i64::max),
        failed_on: failed_on.iter().map(fingerprint).collect(),
        passed_in,
    }
}

/// Whether the signal and its proof are sure to stay as they are when this attempt is added.
pub fn is_unmoved_by(precedent: &Precedent, attempt: &Attempt) -> bool {
    if attempt.execution.is_replay() || matches!(attempt.outcome, Outcome::Skip | Outcome::Unknown) {
        return true;
    }
    if attempt.outcome != Outcome::Pass {
        return false;
    }
    match precedent {
        Precedent::NeverFailed => true,
        Precedent::Failing => false,
        Precedent::Recovered { since, failed_on, passed_in } => {
            let is_on_failed_code = failed_on.contains(&fingerprint(&code(attempt)));
            // It may show that a run had several jobs of one name.
            if is_on_failed_code && attempt.origin.run.is_some() {
                return false;
            }
            let likeness =
                if is_on_failed_code { fingerprint(&code_and_place(attempt)) } else { fingerprint(&place(attempt)) };
            attempt.at >= *since && passed_in.contains(&likeness)
        }
    }
}
