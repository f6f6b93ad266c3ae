//! The answer of `hunt`.

use super::counts::Tally;
use crate::model::trace::SourceLine;
use crate::model::{TestId, hunt as model};
use crate::output::diagnosis::causes;
use serde::Serialize;

#[derive(Serialize)]
pub struct Hunt {
    /// The flaky tests, ranked. Those of one group follow each other.
    tests: Vec<Flake>,
    groups: Vec<Group>,
    /// The tests that are only `fragile`.
    advice: Vec<Flake>,
    /// The tests that have failed every time.
    broken: Vec<Failed>,
    /// The tests that have failed in a sweep, and have not been shown to be flaky.
    leads: Vec<Failed>,
    /// What kept it from finishing comes first.
    not_tried: Vec<String>,
    finished: bool,
    tests_hunted: usize,
    tests_left: usize,
    sweeps: u32,
    /// The runs of the hunted test that had the fewest.
    fewest_runs: Option<u32>,
    elapsed_ms: u64,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Flake {
    id: String,
    cause: &'static str,
    /// The first of `culprits`.
    culprit: Option<String>,
    culprits: Vec<String>,
    reproducer: Vec<String>,
    summary: String,
    evidence: String,
    message: String,
    #[serde(flatten)]
    place: Place,
}

/// Tests that one fix may mend.
#[derive(Serialize)]
struct Group {
    cause: &'static str,
    culprits: Vec<String>,
    tests: Vec<String>,
    fix: &'static str,
}

#[derive(Serialize)]
struct Failed {
    id: String,
    /// How it did in the sweeps.
    sweeps: Tally,
    message: String,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize)]
struct Place {
    file: Option<String>,
    line: Option<u32>,
}

fn printed_ids(tests: &[TestId]) -> Vec<String> {
    tests.iter().map(TestId::to_string).collect()
}

impl From<&model::Hunt> for Hunt {
    fn from(hunt: &model::Hunt) -> Self {
        let groups = hunt.groups();
        Self {
            tests: groups.iter().flat_map(|group| &group.flakes).map(|&flake| flake.into()).collect(),
            groups: groups.iter().map(Group::from).collect(),
            advice: hunt.advice.iter().map(Flake::from).collect(),
            broken: hunt.broken.iter().map(Failed::from).collect(),
            leads: hunt.leads.iter().map(Failed::from).collect(),
            not_tried: [&hunt.gaps[..], &hunt.not_tried].concat(),
            finished: hunt.is_finished(),
            tests_hunted: hunt.tests_hunted,
            tests_left: hunt.tests_left,
            sweeps: hunt.sweeps,
            fewest_runs: hunt.fewest_runs,
            elapsed_ms: hunt.elapsed_ms,
            notes: hunt.notes.clone(),
        }
    }
}

impl From<&model::Flake> for Flake {
    fn from(flake: &model::Flake) -> Self {
        Self {
            id: flake.test.to_string(),
            cause: flake.cause.as_str(),
            culprit: flake.culprits.first().map(TestId::to_string),
            culprits: printed_ids(&flake.culprits),
            reproducer: flake.reproducer.clone(),
            summary: causes::sentence(flake.cause, Some(&flake.proof)),
            evidence: causes::evidence(&flake.proof),
            message: flake.proof.message.clone(),
            place: flake.place.as_ref().into(),
        }
    }
}

impl From<&model::Group<'_>> for Group {
    fn from(group: &model::Group) -> Self {
        Self {
            cause: group.cause.as_str(),
            culprits: printed_ids(group.culprits),
            tests: group.flakes.iter().map(|flake| flake.test.to_string()).collect(),
            fix: causes::usual_fix(group.cause, group.culprits),
        }
    }
}

impl From<&model::Failed> for Failed {
    fn from(failed: &model::Failed) -> Self {
        Self {
            id: failed.test.to_string(),
            sweeps: failed.tally.into(),
            message: failed.message.clone(),
            place: failed.place.as_ref().into(),
        }
    }
}

impl From<Option<&SourceLine>> for Place {
    fn from(place: Option<&SourceLine>) -> Self {
        Self { file: place.map(|place| place.file.clone()), line: place.map(|place| place.line) }
    }
}
