//! What only some runners can do. A runner offers each ability through a method of `Runner`.

use super::builder::Builder;
use super::interface::Launch;
use super::target::Target;
use crate::model::conditions::Condition;
use crate::model::{Conditions, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;

/// How far the order of the tests in one process can be chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OrderFreedom {
    /// The chosen tests run in the order of their definitions.
    Fixed,
    /// The chosen tests run in the order of their definitions, or as a seed shuffles them.
    Seeded,
    /// Any tests can run in any order.
    Exact,
}

/// A runner that can run chosen tests in the same process as the one being judged.
pub trait Orders {
    fn freedom(&self) -> OrderFreedom;

    /// Whether a seed keeps the order of the remaining tests when others are taken away.
    fn keeps_shuffle(&self) -> bool;

    /// The tests that can share a process with this one, given those that the source shows. It may include the
    /// test itself. Ask after the build.
    fn neighbours(&self, known: &[TestId]) -> Vec<TestId>;

    /// The test of each case of an attempt that was to run the `wanted` tests, where that is known.
    fn tests_of(&self, paths: &JobPaths, cases: &[Case], wanted: &[TestId]) -> Vec<Option<TestId>>;
}

/// Which tests a warm process loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LoadScope {
    /// Those of the test's own file.
    File,
    Suite,
}

/// A runner whose launched job can serve as a [`crate::sandbox::WarmProcess`].
///
/// Call `launch` again before each fork. The new job is not needed, but launching tells the warm process what to
/// run, and gives a fresh reading.
pub trait Forks {
    /// Whether a fork can apply all of these conditions. Others, such as a hash seed, take a fresh process.
    fn can_apply(&self, conditions: &Conditions) -> bool;

    /// Whether each attempt starts a worker that loads the test anew, so that attempts share next to nothing.
    fn loads_test_in_new_workers(&self) -> bool {
        false
    }

    /// Makes a launched job load more tests than the one, so that its forks can run them, and list what it found.
    /// The runner must have been prepared for conditions.
    fn loading(&self, job: Job, paths: &JobPaths, scope: LoadScope) -> Job;

    /// The tests that the job from [`Forks::loading`] found, in their usual order. A file that it could not load
    /// is listed by its path alone.
    fn listed(&self, paths: &JobPaths) -> Result<Vec<TestId>>;
}

/// A program of ours that runs tests without the runner's own command, in a new process each time. It can run any
/// tests in any order. The session compares it with that command before it relies on it.
pub trait Launches: Send + Sync {
    /// Whether an attempt under this condition can be launched. Others take the runner's own command.
    fn can_apply(&self, condition: &Condition) -> bool;

    /// Like `Runner::turn_to`, for a test that has the same classpath and settings.
    fn turn_to(&mut self, target: &Target);

    /// Like `Runner::launch`. The cases of its report are such that `Runner::pick` knows them.
    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch>;
}

/// The error completes the sentence "Every attempt ran the runner's own command, because …".
pub type BuiltLauncher = Result<Box<dyn Launches>>;

/// A runner whose language has a race detector.
pub trait DetectsRaces {
    /// Builds the test a second time, with the detector. Call it after `build`, and before the first launch under
    /// the race detector.
    fn build(&self, builder: &mut Builder) -> Result<()>;
}
