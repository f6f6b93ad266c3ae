//! Turns a runner's own retries into attempts, for formats that give only the last execution in full.

use super::case::Case;
use super::sink::Sink;
use crate::model::Outcome;
use anyhow::Result;

/// The most retries of one test that become attempts. A report may claim any number.
pub const MOST_RETRIES: usize = 1000;

/// The message of a retried failure about which the report says nothing more.
pub const RETRIED: &str = "failed, and was retried";

/// Hands on `retries` failed attempts and then `last`. `reasons` are the texts of the first of those failures, as
/// far as the report has them.
pub fn hand_on_with_retries(last: Case, retries: usize, reasons: &[String], sink: &mut dyn Sink) -> Result<()> {
    let mut attempt = 1;
    for index in 0..retries.min(MOST_RETRIES) {
        let reason = match reasons.get(index) {
            Some(reason) => reason.as_str(),
            None if last.detail.is_empty() => RETRIED,
            None => last.detail.as_str(),
        };
        let failed = Case {
            attempt,
            outcome: Outcome::Fail,
            duration_ms: 0.0,
            message: String::new(),
            failure_kind: None,
            detail: String::new(),
            separate_accounts: Vec::new(),
            ..last.clone()
        };
        sink.try_case(failed.explained(reason))?;
        attempt += 1;
    }
    sink.try_case(Case { attempt, ..last })
}
