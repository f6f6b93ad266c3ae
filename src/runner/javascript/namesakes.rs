//! Tests with one title are told apart by their order in the report, which says nothing once they are shuffled.

use crate::runner::reading::{Reading, amended};

/// A reading whose cases say, in `listed_once`, whether their order is that of the source.
pub fn noting_order(framework: Box<dyn Reading>, is_shuffled: bool) -> Box<dyn Reading> {
    amended(framework, move |report, _| {
        for case in &mut report.cases {
            // A test that never ended is listed last, wherever it began.
            case.listed_once = !is_shuffled && !case.open;
        }
    })
}
