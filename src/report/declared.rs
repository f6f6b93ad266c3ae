//! Holds the totals that a report declares against the tests that it lists.

use super::sink::Sink;
use crate::model::text;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub tests: u64,
    pub failures: u64,
}

impl Counts {
    pub fn add(&mut self, has_failed: bool) {
        self.tests += 1;
        self.failures += u64::from(has_failed);
    }

    /// Notes that the report is incomplete if it lists fewer than it declares. To list more hides nothing.
    pub fn check_against(self, declared: Self, sink: &mut dyn Sink) {
        let mut check = |declared: u64, listed: u64, noun: &str| {
            if listed < declared {
                sink.incomplete(format!("it counts {}, but lists {listed}", text::count(declared, noun)));
            }
        };
        check(declared.failures, self.failures, "failure");
        check(declared.tests, self.tests, "test");
    }
}
