//! Tests of single rules. Each sets a form that is flagged beside the near misses that are spared.

mod leaked_global_state;
mod tight_timeout;
mod unordered_assert;
mod verdict_overwrite;

use super::Detector;
use crate::config::ScanSettings;
use crate::model::Finding;

fn scan(path: &str, source: &str) -> Vec<Finding> {
    Detector::new(&ScanSettings::default()).unwrap().scan(path, source, &|_| true).findings
}

/// Checks that a rule flags the lines that end in the comment `flagged`, and no others.
#[track_caller]
fn assert_flags(rule: &str, path: &str, source: &str) {
    let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with(" flagged"));
    let expected: Vec<u32> = marked.map(|(number, _)| number).collect();
    let findings = scan(path, source);
    let found: Vec<u32> = findings.iter().filter(|finding| finding.rule == rule).map(|finding| finding.line).collect();
    assert_eq!(found, expected);
}
