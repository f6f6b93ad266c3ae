//! Keeps an upgrade from failing a scan over code that was there before it.
//!
//! A finding from an edition of the rules that the team has not adopted is reported like any other, but it fails a scan
//! only if the diff brings it.

use crate::git::Scope;
use crate::model::{Edition, Finding};
use std::cell::LazyCell;

#[derive(Clone, Copy)]
pub struct Leniency {
    adopted: Edition,
    /// A scan of all files has no earlier version to compare with, so all that it finds may be old.
    has_diff: bool,
}

impl Leniency {
    pub fn new(scope: &Scope, adopted: Edition) -> Self {
        Self { adopted, has_diff: *scope != Scope::All }
    }

    /// Marks the findings of one file. `scan_old_version` gives those that the file had before the diff.
    pub fn mark_advisory(self, findings: &mut [Finding], scan_old_version: impl FnOnce() -> Vec<Finding>) {
        let old_findings = LazyCell::new(scan_old_version);
        for finding in findings.iter_mut().filter(|finding| finding.edition > self.adopted) {
            // A line that was only moved or reformatted is added in the diff, but keeps its fingerprint.
            finding.is_advisory =
                !self.has_diff || old_findings.iter().any(|old| old.fingerprint == finding.fingerprint);
        }
    }
}
