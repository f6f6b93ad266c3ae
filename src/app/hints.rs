//! Gathers what the source and the history suggest about a test, so that a diagnosis tries that first.

use super::{App, evidence};
use crate::diagnose::Hints;
use crate::model::FailureGroup;
use crate::model::diagnosis::Cause;
use crate::model::time::now;
use crate::runner::Target;
use crate::store::Store;
use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The cause that the findings of a rule point to.
fn cause_behind_rule(rule: &str) -> Option<Cause> {
    match rule {
        "hard-sleep" => Some(Cause::CpuLoad),
        "unseeded-random" => Some(Cause::RandomSeed),
        "time-dependency" => Some(Cause::Clock),
        "leaked-global-state" => Some(Cause::Polluted),
        _ => None,
    }
}

/// The cause that a failure's words point to. It only changes the order of the experiments, never their result.
fn cause_behind_message(message: &str) -> Option<Cause> {
    if message.contains("race detected") || message.contains("concurrent map") {
        Some(Cause::DataRace)
    } else if message.contains("timed out") {
        Some(Cause::CpuLoad)
    } else if message.contains("already exists") {
        Some(Cause::NotRepeatable)
    } else {
        None
    }
}

/// The offset of the zone in which the test runs, in seconds east of UTC.
fn zone_offset(target: &Target) -> i64 {
    let zone = match target.settings.env.get("TZ") {
        // The C library takes a zone that it does not know for UTC.
        Some(name) => TimeZone::get(name).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC),
        None => TimeZone::system(),
    };
    zone.to_offset(Timestamp::now()).seconds().into()
}

impl App {
    pub(super) fn hints(&self, store: &Store, target: &Target) -> Result<Hints> {
        let test = &target.test;
        let source = self.text_of(test.path()).unwrap_or_default();
        let mut findings = self.detector()?.scan(test.path(), &source, &|_| true).findings;
        findings.retain(|finding| finding.test.as_ref().is_some_and(|owner| owner.covers(test)));
        let failures: Vec<FailureGroup> =
            evidence::rounds(store, test)?.into_iter().flat_map(|round| round.failures).collect();

        let by_rule = findings.iter().filter_map(|finding| cause_behind_rule(&finding.rule));
        let by_message = failures.iter().filter_map(|failure| cause_behind_message(&failure.message));
        Ok(Hints {
            suspects: by_rule.chain(by_message).collect(),
            signatures: failures.into_iter().map(|failure| failure.signature).collect(),
            failing_order: store.order_of_failure(test)?,
            now: now(),
            zone_offset: zone_offset(target),
            seed: fastrand::u64(..),
        })
    }
}
