//! Tells a package's retries from a second run of it whose stream was joined to the first with `cat`.
//!
//! gotestsum appends its retries to the stream, and each runs only tests that have failed.

use crate::report::case::Case;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Repeats {
    /// The tests that have failed so far, by their package.
    failed: HashMap<String, HashSet<String>>,
}

impl Repeats {
    /// Takes the results of one run of a package. Says whether they follow a failure without being its retry.
    pub fn is_another_run(&mut self, package: &str, cases: &[Case]) -> bool {
        let mut top_level = cases.iter().map(Case::name).filter(|name| !name.contains('/'));
        let is_another = self.failed.get(package).is_some_and(|failed| top_level.any(|name| !failed.contains(name)));
        for case in cases.iter().filter(|case| case.outcome.failed()) {
            self.failed.entry(package.to_owned()).or_default().insert(case.name().to_owned());
        }
        is_another
    }
}
