//! Decides whether a test that was still running when its process ended is to blame for that.

use super::case::Case;
use crate::model::Outcome;

/// Takes the result away from the open tests among `cases` that may only have been running at the wrong moment.
///
/// The end of a process is a test's failure only if that test ran alone and nothing else explains the end, because
/// a false failure would make a false flake. The cases have to be in the order in which they started.
pub fn acquit_bystanders(cases: &mut [Case], is_explained: bool) {
    let open: Vec<&mut Case> = cases.iter_mut().filter(|case| case.open && case.outcome == Outcome::Fatal).collect();
    // A Go test stays open while its subtest runs, and the two count as one.
    let ran_alone = open.windows(2).all(|pair| is_subtest(pair[1].name(), pair[0].name()));
    if is_explained || !ran_alone {
        for case in open {
            case.outcome = Outcome::Unknown;
        }
    }
}

/// Whether the Go test `name` is inside the test `parent`, at any depth.
pub fn is_subtest(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'))
}
