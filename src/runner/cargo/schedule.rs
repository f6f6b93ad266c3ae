//! Which of a binary's tests an attempt runs, and on how many threads.

use super::build::Built;
use super::harness::HarnessOptions;
use crate::model::conditions::ShuffleSeed;
use crate::model::{Company, Conditions, TestId};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::fs;

/// The harness has a thread for each core. More than a large machine has would only starve the tests.
const MOST_THREADS: usize = 32;

pub struct Schedule {
    /// The harness's names for the tests, in their order. It is empty if all of them run.
    pub tests: Vec<String>,
    timing: Timing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// The harness decides.
    Usual,
    /// One at a time, in the harness's order.
    OneThread,
    /// One at a time, in an order that only the preloaded library can bring about.
    Reordered,
    /// So many at a time. If the library is there to hold them, the judged test is among the first.
    SideBySide { threads: usize, is_held: bool },
}

/// What limits the choice of a schedule.
pub struct Means {
    pub has_library: bool,
    /// The number of test threads that the project or the user has set.
    pub configured_threads: Option<usize>,
}

impl Schedule {
    pub fn new(built: &Built, company: Company, conditions: &Conditions, means: &Means) -> Self {
        let mut tests = names_of_others(built, conditions.other_tests());
        match company {
            Company::Alone if built.own_names.iter().any(|name| tests.contains(name)) => {}
            Company::Alone => tests.extend_from_slice(&built.own_names),
            Company::File => tests.extend(built.file_names.iter().cloned()),
            Company::Suite | Company::Shuffled => {}
        }
        let timing = if !conditions.tests_beside().is_empty() {
            let threads = tests.len().min(means.configured_threads.unwrap_or(MOST_THREADS)).max(2);
            Timing::SideBySide { threads, is_held: means.has_library }
        } else if conditions.tests_before().is_empty() {
            Timing::Usual
        } else if tests.is_sorted() || conditions.has::<ShuffleSeed>() || !means.has_library {
            Timing::OneThread
        } else {
            Timing::Reordered
        };
        Self { tests, timing }
    }

    pub fn is_reordered(&self) -> bool {
        self.timing == Timing::Reordered
    }

    /// Whether the library is to hold each test back until it is its turn.
    pub fn holds_tests(&self) -> bool {
        matches!(self.timing, Timing::Reordered | Timing::SideBySide { is_held: true, .. })
    }

    /// The harness's arguments as a person would give them, without the library.
    pub fn typed_arguments(&self, configured: HarnessOptions) -> Vec<String> {
        self.arguments_with(HarnessOptions { threads: self.at_once().or(configured.threads), ..configured })
    }

    /// The harness's arguments in an attempt. A test that is held waits on a thread of its own.
    pub fn arguments(&self, configured: HarnessOptions) -> Vec<String> {
        if !self.holds_tests() {
            return self.typed_arguments(configured);
        }
        self.arguments_with(HarnessOptions { threads: Some(self.tests.len()), ..configured })
    }

    fn arguments_with(&self, options: HarnessOptions) -> Vec<String> {
        let exact = (!self.tests.is_empty()).then(|| "--exact".into());
        exact.into_iter().chain(self.tests.iter().cloned()).chain(options.into_arguments()).collect()
    }

    /// How many tests run at a time, if that is for us to say.
    fn at_once(&self) -> Option<usize> {
        match self.timing {
            Timing::Usual => None,
            Timing::OneThread | Timing::Reordered => Some(1),
            Timing::SideBySide { threads, .. } => Some(threads),
        }
    }

    /// Tells the preloaded library when to let each test begin.
    pub fn instruct_library(&self, job: Job, paths: &JobPaths) -> Result<Job> {
        let Some(at_once) = self.at_once().filter(|_| self.holds_tests()) else { return Ok(job) };
        let mut order = self.tests.clone();
        if !self.is_reordered() {
            // With fewer threads than tests, each attempt gives the judged test other neighbours.
            order.reverse();
            fastrand::shuffle(order.get_mut(1..).unwrap_or_default());
        }
        let file = paths.cache.join("order");
        fs::write(&file, order.join("\n")).with_context(|| format!("cannot write {}", file.display()))?;
        Ok(job.env("FLAKELAB_RUST_ORDER", file).env("FLAKELAB_RUST_AT_ONCE", at_once.to_string()))
    }
}

/// The harness's names for these tests in their order, each once. Only its own ID stands for the judged test.
fn names_of_others(built: &Built, others: &[TestId]) -> Vec<String> {
    if others.is_empty() {
        return Vec::new();
    }
    let by_id: HashMap<&TestId, &String> = built.tests.iter().map(|test| (&test.id, &test.name)).collect();
    let names_of = |other: &TestId| match by_id.get(other) {
        Some(&name) => vec![name],
        // It is a file, or a test that a macro expands into cases.
        None => {
            let covered = built.tests.iter().filter(|test| other.covers(&test.id)).map(|test| &test.name);
            covered.filter(|name| !built.own_names.contains(name)).collect()
        }
    };
    let mut seen = HashSet::new();
    others.iter().flat_map(names_of).filter(|name| seen.insert(*name)).cloned().collect()
}
