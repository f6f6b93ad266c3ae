//! Which stored failures a broad entry was made for.
//!
//! A broad signature also fits other assertions in its test. If one of those has broken since, the entry has been
//! hiding it, and to narrow the entry to that failure would hide it for good.

use crate::model::quarantine::KnownFailure;
use crate::model::{Attempt, InvestigationKind, Millis, Outcome, SourceKind};
use std::collections::HashSet;

/// The failures with this broad signature that are flakes, since the test has also passed on their code. If none of
/// them came before the entry was `added`, also the last failure before that, for which a person vouched.
/// `attempts` are those of the failure's own case, oldest first.
pub fn occurrences_meant_by<'a>(known: &KnownFailure, added: Millis, attempts: &'a [Attempt]) -> Vec<&'a Attempt> {
    let is_natural = |attempt: &&Attempt| !matches!(attempt.source.kind, SourceKind::Experiment(_));
    let passes = attempts.iter().filter(is_natural).filter(|attempt| attempt.outcome == Outcome::Pass);
    let passed_in: HashSet<_> = passes.filter_map(circumstances).collect();

    let mut fitting = attempts.iter().filter(|attempt| {
        let is_of_a_search = matches!(
            attempt.source.kind,
            SourceKind::Experiment(InvestigationKind::Diagnosis | InvestigationKind::Blame)
        );
        !is_of_a_search && attempt.failure.as_ref().is_some_and(|failure| failure.broad_signature() == known.signature)
    });
    let is_flake = |attempt: &&Attempt| circumstances(attempt).is_some_and(|same| passed_in.contains(&same));
    let mut meant: Vec<&Attempt> = fitting.clone().filter(is_natural).filter(is_flake).collect();

    let is_from_before = |attempt: &&Attempt| attempt.at <= added;
    if !meant.iter().any(is_from_before) {
        meant.extend(fitting.rfind(is_from_before));
    }
    meant
}

/// The code that an attempt ran on, and where. It is `None` if that code has no name.
fn circumstances(attempt: &Attempt) -> Option<(String, Option<&str>, Option<&str>)> {
    let code = match (&attempt.inputs, &attempt.origin.commit) {
        (Some(inputs), _) => inputs.held_still().then(|| inputs.to_string())?,
        (None, Some(commit)) => commit.clone(),
        (None, None) => format!("report {}", attempt.source.id.0),
    };
    Some((code, attempt.origin.platform.as_deref(), attempt.variant.as_deref()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Inputs, TestId};

    /// Each word is an attempt a second after the one before: `P` or a failure's signature, and its inputs.
    fn meant(history: &str, added_after: i64) -> Vec<i64> {
        let attempt = |(word, second): (&str, i64)| {
            let (letter, inputs) = word.split_at(1);
            let outcome = if letter == "P" { Outcome::Pass } else { Outcome::Fail };
            let bare = Attempt::new(TestId::default(), outcome, second * 1000);
            Attempt { inputs: Some(Inputs::named(inputs)), ..bare }.explained(String::new(), Some(letter.into()))
        };
        let attempts: Vec<Attempt> = history.split(' ').zip(1..).map(attempt).collect();
        let known = KnownFailure { signature: "F".into(), ..KnownFailure::default() };
        occurrences_meant_by(&known, added_after * 1000, &attempts).iter().map(|meant| meant.at / 1000).collect()
    }

    #[test]
    fn a_break_that_the_entry_has_hidden_is_not_meant() {
        assert_eq!(meant("P1 F1 G1 F2 F2 P3", 3), [2]);
        assert_eq!(meant("F0 P1 F1", 3), [3]);
        assert_eq!(meant("P1 F2 P3", 0), [0; 0]);
    }

    #[test]
    fn without_an_earlier_flake_it_is_the_failure_that_a_person_saw() {
        assert_eq!(meant("F0 P1 F2 F3 P4 F4", 3), [6, 3]);
    }
}
