//! Tells a test binary when the other tests are to run: before the judged test, or beside it.

use super::package::reported_name;
use super::source::top_level;
use crate::model::conditions::{Beside, CompareState, Restore, ShuffleSeed};
use crate::model::{Conditions, TestId};
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::sandbox::Job;

/// So many tests run at once beside the judged one, as they would on a machine with this many cores.
pub const MOST_AT_ONCE: u32 = 16;

/// How long after the other tests the judged one resumes. Each attempt draws one, because a neighbour may do its harm
/// early or late, and before the test starts or while it waits.
const HEAD_STARTS: [&str; 10] = ["-10ms", "-1ms", "-100us", "0s", "100us", "1ms", "2ms", "6ms", "25ms", "100ms"];

pub fn is_needed(conditions: &Conditions) -> bool {
    !conditions.other_tests().is_empty() || conditions.has::<CompareState>() || conditions.has::<Restore>()
}

/// Sets the variables that `helpers/go/schedule.go.txt` reads.
pub fn apply(mut job: Job, test: &TestId, conditions: &Conditions) -> Job {
    job = job.env("FLAKELAB_TEST", reported_name(test));
    if !conditions.has::<ShuffleSeed>() {
        let functions = conditions.other_tests().iter().map(|other| top_level(other.name()));
        let before_its_own: Vec<&str> = functions.filter(|function| *function != top_level(test.name())).collect();
        job = job.env("FLAKELAB_ORDER", before_its_own.join("\n"));
    }
    if conditions.has::<Beside>() {
        job = job.env("FLAKELAB_HEAD_START", HEAD_STARTS[fastrand::usize(..HEAD_STARTS.len())]);
    }
    job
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
