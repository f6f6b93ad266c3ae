//! Tells the tests that CTest could not run from those that it skipped. It writes both as `<skipped>`.

use super::test_case::TestCase;
use crate::model::Outcome;

/// How the message begins if the test asked to be skipped, by its exit code or its output.
const SKIP_PREFIX: &str = "SKIP_";

/// Whether CTest lists the test as "Not Run", which fails its run. The reasons are many: a missing executable, file
/// or folder, a fixture that failed, too few resources.
pub fn could_not_run(test_case: &TestCase) -> bool {
    // CTest repeats the name as the class, and gives the status `notrun` besides the remark.
    let bare = &test_case.bare;
    let Some(remark) = test_case.deciding_remark().filter(|remark| remark.outcome() == Outcome::Skip) else {
        return false;
    };
    let is_asked_for =
        remark.message.is_empty() || remark.message.starts_with(SKIP_PREFIX) || remark.message == "Disabled";
    bare.outcome == Outcome::Skip && bare.suite == bare.name() && !is_asked_for
}
