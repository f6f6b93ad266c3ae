//! What a hunt has found among tests that nobody had named, and what it has not looked at.

use super::diagnosis::{Cause, Proof};
use super::list::add_once;
use super::trace::SourceLine;
use super::{Tally, TestId};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// Which tests a hunt is after.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Quarry {
    #[default]
    Suite,
    /// The tests that a diff has added or changed.
    Changes,
    Test(TestId),
}

impl Quarry {
    /// Whether it is a few chosen tests, which are tried among all the others as victims and as polluters.
    pub fn is_chosen(&self) -> bool {
        *self != Self::Suite
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hunt {
    pub quarry: Quarry,
    /// How many tests have been through every sweep that was planned for them.
    pub tests_hunted: usize,
    /// How many tests of the source are still to come.
    pub tests_left: usize,
    /// How many processes have run many tests at once.
    pub sweeps: u32,
    /// The runs of the hunted test that had the fewest.
    pub fewest_runs: Option<u32>,
    /// In the order in which they were proved. [`Hunt::groups`] ranks them.
    pub flakes: Vec<Flake>,
    /// The tests that are only `fragile`.
    pub advice: Vec<Flake>,
    /// The tests that have failed every time, alone too.
    pub broken: Vec<Failed>,
    /// The tests that have failed in a sweep, and that no diagnosis has shown to be flaky.
    pub leads: Vec<Failed>,
    /// What kept it from finishing. With any of these, finding nothing shows nothing.
    pub gaps: Vec<String>,
    /// What else it has left out.
    pub not_tried: Vec<String>,
    pub notes: Vec<String>,
    pub elapsed_ms: u64,
    /// What it is doing now.
    #[serde(skip)]
    pub activity: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flake {
    pub test: TestId,
    pub cause: Cause,
    pub culprits: Vec<TestId>,
    pub proof: Proof,
    pub reproducer: Vec<String>,
    /// The line that defines the test. In a hunt of changes, an unchanged victim has that of its culprit.
    pub place: Option<SourceLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failed {
    pub test: TestId,
    /// How it did in the sweeps.
    pub tally: Tally,
    pub message: String,
    pub place: Option<SourceLine>,
}

/// Flakes with one cause and the same culprits.
pub struct Group<'a> {
    pub cause: Cause,
    pub culprits: &'a [TestId],
    pub flakes: Vec<&'a Flake>,
}

impl Hunt {
    /// The flakes that are likeliest to fail a build come first, and then those of which one fix mends the most.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group> = Vec::new();
        for flake in &self.flakes {
            match groups.iter_mut().find(|group| group.cause == flake.cause && group.culprits == flake.culprits) {
                Some(group) => group.flakes.push(flake),
                None => groups.push(Group { cause: flake.cause, culprits: &flake.culprits, flakes: vec![flake] }),
            }
        }
        for group in &mut groups {
            group.flakes.sort_by_key(|flake| &flake.test);
        }
        groups.sort_by_key(|group| (rank(group.cause), Reverse(group.flakes.len()), &group.flakes[0].test));
        groups
    }

    pub fn is_finished(&self) -> bool {
        self.gaps.is_empty()
    }

    pub fn note_gap(&mut self, gap: String) {
        add_once(&mut self.gaps, gap);
    }

    pub fn note_not_tried(&mut self, what: String) {
        add_once(&mut self.not_tried, what);
    }

    pub fn note(&mut self, note: String) {
        add_once(&mut self.notes, note);
    }
}

/// The less that has to change before a cause fails a build, the lower its rank.
fn rank(cause: Cause) -> u8 {
    match cause {
        Cause::Unexplained | Cause::HashSeed | Cause::RandomSeed | Cause::Timing | Cause::DataRace => 0,
        Cause::Concurrency => 1,
        Cause::Polluted | Cause::NeedsSetup => 2,
        Cause::CpuLoad => 3,
        Cause::Clock | Cause::Timezone => 4,
        Cause::NotRepeatable => 5,
        Cause::Fragile | Cause::AlwaysFails | Cause::NotReproduced | Cause::Inconclusive => 6,
    }
}
