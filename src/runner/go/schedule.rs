//! Tells a test binary when the other tests are to run: before the judged test, or beside it.

use super::package::reported_name;
use super::source::top_level;
use crate::model::conditions::{Beside, CompareState, Restore, ShuffleSeed};
use crate::model::{Conditions, TestId};
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use std::fs;

/// So many tests run at once beside the judged one, as they would on a machine with this many cores.
pub const MOST_AT_ONCE: u32 = 16;

/// How long after the other tests the judged one resumes. Each attempt draws one, because a neighbour may do its harm
/// early or late, and before the test starts or while it waits.
const HEAD_STARTS: [&str; 10] = ["-10ms", "-1ms", "-100us", "0s", "100us", "1ms", "2ms", "6ms", "25ms", "100ms"];

pub fn is_needed(conditions: &Conditions) -> bool {
    !conditions.other_tests().is_empty() || conditions.has::<CompareState>() || conditions.has::<Restore>()
}

/// Sets the variables that `helpers/go/schedule.go.txt` reads.
pub fn apply(mut job: Job, paths: &JobPaths, test: &TestId, conditions: &Conditions) -> Result<Job> {
    job = job.env("FLAKELAB_TEST", reported_name(test));
    if chooses_order(conditions) {
        let file = paths.cache.join("order");
        fs::create_dir_all(&paths.cache)
            .and_then(|()| fs::write(&file, functions_in_order(test, conditions.other_tests()).join("\n")))
            .with_context(|| format!("cannot write {}", file.display()))?;
        job = job.env("FLAKELAB_ORDER", file);
    }
    if conditions.has::<Beside>() {
        job = job.env("FLAKELAB_HEAD_START", HEAD_STARTS[fastrand::usize(..HEAD_STARTS.len())]);
    }
    Ok(job)
}

/// Whether the binary is told exactly which test functions to run, and in what order.
pub fn chooses_order(conditions: &Conditions) -> bool {
    !conditions.other_tests().is_empty() && !conditions.has::<ShuffleSeed>()
}

/// A function runs where it is first named. The judged test's own comes last, unless that test is among the others.
fn functions_in_order<'a>(test: &'a TestId, others: &'a [TestId]) -> Vec<&'a str> {
    let is_sibling = |other: &&TestId| *other != test && top_level(other.name()) == top_level(test.name());
    others.iter().filter(|other| !is_sibling(other)).chain([test]).map(|test| top_level(test.name())).collect()
}

/// Whether the source shows that plain `go test` ends all of these tests before it starts the judged one.
pub fn end_first_by_themselves(target: &Target, others: &[TestId]) -> bool {
    let place_in_file = |test: &TestId| target.file_tests.iter().position(|name| name == top_level(test.name()));
    others.iter().all(|other| {
        let is_earlier = if other.path() == target.test.path() {
            place_in_file(other) <= place_in_file(&target.test)
        } else {
            other.path() < target.test.path()
        };
        is_earlier && !read_text(&target.root.join(other.path())).contains(".Parallel()")
    })
}
