//! Gathers what the source and the history suggest about a test, so that a diagnosis tries that first.

use super::{App, evidence};
use crate::detect::{Proof, built_in, tests_in};
use crate::diagnose::{Hints, ReportedFailure, suggests_a_race};
use crate::model::diagnosis::Cause;
use crate::model::time::now;
use crate::model::{Attempt, FailureGroup, Finding, TestId};
use crate::runner::Target;
use crate::store::Store;
use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

const MOST_REPORTED_FAILURES: usize = 3;

/// Words in a failure's message, in lower case, and the cause that they point to.
const WORDS_IN_MESSAGES: &[(&str, Cause)] = &[
    ("race detected", Cause::DataRace),
    ("concurrent map", Cause::DataRace),
    ("timed out", Cause::CpuLoad),
    ("timeout", Cause::CpuLoad),
    ("deadline exceeded", Cause::CpuLoad),
    ("already exists", Cause::NotRepeatable),
    ("already registered", Cause::Polluted),
    ("already in use", Cause::Concurrency),
    ("eaddrinuse", Cause::Concurrency),
    ("is locked", Cause::Concurrency),
    ("out of range for month", Cause::Clock),
    ("expired", Cause::Clock),
    ("timezone", Cause::Timezone),
];

/// The same for the name of the variant or the job in which it failed.
const WORDS_IN_VARIANTS: &[(&str, Cause)] = &[
    ("race", Cause::DataRace),
    ("tz", Cause::Timezone),
    ("timezone", Cause::Timezone),
    ("shuffle", Cause::Polluted),
    ("random", Cause::Polluted),
    ("parallel", Cause::Concurrency),
    ("xdist", Cause::Concurrency),
];

/// A team's own rule points to no experiment, even if it has a built-in rule's name.
fn proof_of(finding: &Finding) -> Option<Proof> {
    built_in(&finding.rule).filter(|_| finding.message.is_none())?.proof
}

/// Whether a finding says that its test may make others fail.
pub fn suspects_a_polluter(finding: &Finding) -> bool {
    matches!(proof_of(finding), Some(Proof::AsPolluter))
}

/// The causes that a finding points to.
fn causes_behind_finding(finding: &Finding) -> &'static [Cause] {
    match proof_of(finding) {
        Some(Proof::Causes(causes)) => causes,
        // Tests that share some state are often each other's victims too.
        Some(Proof::AsPolluter) => &[Cause::Polluted],
        Some(Proof::PrivateNetwork) | None => &[],
    }
}

fn causes_behind_message(message: &str) -> Vec<Cause> {
    let message = message.to_lowercase();
    WORDS_IN_MESSAGES.iter().filter(|(words, _)| message.contains(words)).map(|&(_, cause)| cause).collect()
}

fn causes_behind_variant(variant: &str) -> Vec<Cause> {
    let words: Vec<&str> = variant.split(|character: char| !character.is_alphabetic()).collect();
    let is_named = |name: &str| words.iter().any(|word| word.eq_ignore_ascii_case(name));
    WORDS_IN_VARIANTS.iter().filter(|(name, _)| is_named(name)).map(|&(_, cause)| cause).collect()
}

/// A zone such as `Asia/Tokyo` in the name of a variant or a job.
fn zone_in_variant(variant: &str) -> Option<TimeZone> {
    let words = variant.split(|character: char| !character.is_alphanumeric() && !"/_-".contains(character));
    words.filter(|word| word.contains('/')).find_map(|word| TimeZone::get(word).ok())
}

/// All that tells the place of an attempt in CI's matrix.
fn variant_of(attempt: &Attempt) -> String {
    let parts = [&attempt.variant, &attempt.origin.job, &attempt.origin.platform];
    parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
}

/// The offset of the zone in which the test runs, in seconds east of UTC.
pub(super) fn zone_offset(target: &Target) -> i64 {
    let zone = match target.settings.env.get("TZ") {
        // The C library takes a zone that it does not know for UTC.
        Some(name) => TimeZone::get(name).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC),
        None => TimeZone::system(),
    };
    zone.to_offset(Timestamp::now()).seconds().into()
}

/// The lines of the source that define a test.
fn definition_of(test: &TestId, source: &str) -> String {
    let site = tests_in(test.path(), source).into_iter().find(|site| site.id.covers(test));
    let is_its_own = |number: &u32| site.as_ref().is_some_and(|site| site.lines.contains(number));
    let lines: Vec<&str> =
        (1..).zip(source.lines()).filter(|(number, _)| is_its_own(number)).map(|(_, code)| code).collect();
    lines.join("\n")
}

impl App {
    pub(super) fn hints(&self, store: &Store, target: &Target) -> Result<Hints> {
        let test = &target.test;
        let source = self.text_of(test.path()).unwrap_or_default();
        let mut findings = self.detector()?.scan(test.path(), &source, &|_| true).findings;
        findings.retain(|finding| finding.test.as_ref().is_some_and(|owner| owner.covers(test)));
        let rounds = evidence::rounds(store, test)?;
        let natural = rounds.iter().filter(|round| round.circumstances.conditions.is_empty());
        let natural_signatures =
            natural.flat_map(|round| &round.failures).map(|failure| failure.signature.clone()).collect();
        let failures: Vec<FailureGroup> = rounds.into_iter().flat_map(|round| round.failures).collect();
        let reported = store.reported_attempts(test)?;
        let reported: Vec<&Attempt> =
            reported.iter().rev().filter(|attempt| attempt.outcome.failed()).take(MOST_REPORTED_FAILURES).collect();
        let failing_order = store.order_of_failure(test)?;

        let behind_findings: Vec<Cause> = findings.iter().flat_map(causes_behind_finding).copied().collect();
        let mut suspects = behind_findings.clone();
        suspects.extend(failures.iter().flat_map(|failure| causes_behind_message(&failure.message)));
        suspects.extend(reported.iter().flat_map(|attempt| causes_behind_variant(&variant_of(attempt))));
        suspects.extend((!failing_order.is_empty()).then_some(Cause::Polluted));
        // Whatever points to load points to a race.
        if suspects.contains(&Cause::CpuLoad) || suggests_a_race(&definition_of(test, &source)) {
            suspects.push(Cause::Timing);
        }
        let reported_failures = reported.iter().filter_map(|attempt| attempt.failure.as_ref());
        let failure_frames = reported_failures.flat_map(|failure| failure.frames.clone()).collect();
        let as_hint =
            |attempt: &Attempt| ReportedFailure { at: attempt.at, zone: zone_in_variant(&variant_of(attempt)) };
        Ok(Hints {
            suspects,
            behind_findings,
            signatures: failures.into_iter().map(|failure| failure.signature).collect(),
            natural_signatures,
            failure_frames,
            failing_order,
            reported_failures: reported.into_iter().map(as_hint).collect(),
            now: now(),
            zone_offset: zone_offset(target),
            seed: fastrand::u64(..),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ScanSettings;
    use crate::detect::Detector;

    #[test]
    fn each_common_risk_points_to_its_causes() {
        let detector = Detector::new(&ScanSettings::default()).unwrap();
        let causes_behind = |rule_id: &str| {
            let example = &built_in(rule_id).unwrap().example;
            causes_behind_finding(&detector.scan(example.file, example.bad, &|_| true).findings[0])
        };
        assert_eq!(causes_behind("fixed-port"), [Cause::Concurrency]);
        assert_eq!(causes_behind("tight-timeout"), [Cause::CpuLoad]);
        assert_eq!(causes_behind("unordered-assert"), [Cause::HashSeed]);
        assert_eq!(causes_behind("unawaited"), [Cause::Timing]);
        assert_eq!(causes_behind("shared-temp-path"), [Cause::NotRepeatable, Cause::Concurrency]);
        assert_eq!(causes_behind("leaked-global-state"), [Cause::Polluted]);
        assert_eq!(causes_behind("real-network"), []);
    }

    #[test]
    fn a_job_name_points_to_causes_by_whole_words() {
        assert_eq!(causes_behind_variant("test (go 1.22, -race)"), [Cause::DataRace]);
        assert_eq!(causes_behind_variant("tracer-tests"), []);
    }

    #[test]
    fn a_branch_in_a_job_name_is_no_zone() {
        assert!(zone_in_variant("test feature/cart linux/amd64").is_none());
    }
}
