//! Tests with one title are told apart by their order in the report, which says nothing once they are shuffled.

use crate::model::Tally;
use crate::report::Report;
use crate::runner::reading::Reading;
use crate::sandbox::{JobResult, Observer};

/// A reading whose cases say, in `listed_once`, whether their order is that of the source.
pub struct InOrder {
    pub framework: Box<dyn Reading>,
    pub is_shuffled: bool,
}

impl Observer for InOrder {
    fn output(&mut self, bytes: &[u8]) {
        self.framework.output(bytes);
    }

    fn progress(&mut self) -> u64 {
        self.framework.progress()
    }
}

impl Reading for InOrder {
    fn so_far(&mut self) -> Tally {
        self.framework.so_far()
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = self.framework.report(result);
        for case in &mut report.cases {
            // A test that never ended is listed last, wherever it began.
            case.listed_once = !self.is_shuffled && !case.open;
        }
        report
    }
}
