//! The gate. This is the only place that decides what a run may get away with.

use super::quarantine::{Cover, Covers};
use crate::config::GateSettings;
use crate::model::{Class, Extent, Gate, Outcome, RunAttempt, RunTest, Totals, text};
use std::collections::HashSet;

/// All that can excuse a failure. A flaky past is not among it.
pub struct Tolerance<'a> {
    pub quarantine: Covers<'a>,
    /// The names of the tests that have failed too often on these inputs to be flaking.
    pub broken: HashSet<String>,
    pub settings: &'a GateSettings,
}

/// What the gate makes of one test that failed.
enum Ruling {
    Blocks(&'static str),
    Tolerated(String),
}

/// All that a run does not account for: the gaps of its sources, and its own.
pub fn gaps(extent: &Extent, tests: &[RunTest]) -> Vec<String> {
    let totals = Totals::of(tests);
    let mut gaps = extent.gaps.clone();
    if let Some(first) = tests.iter().find(|test| test.is_lost()) {
        gaps.push(format!("{} got no result, such as {}", text::count(totals.no_result, "test"), first.name()));
    }
    if totals.passed + totals.failed == 0 && !extent.nothing_to_do && gaps.is_empty() {
        gaps.push("no test ran".into());
    }
    gaps
}

/// A note on tests that were skipped and then passed in one report. TestNG writes a retried failure so, and nothing
/// in its own report tells that from a row that was skipped on purpose.
pub fn possible_hidden_retries(tests: &[RunTest]) -> Option<String> {
    let is_skip_then_pass = |pair: &[RunAttempt]| {
        pair[0].part == pair[1].part
            && pair[0].attempt.outcome == Outcome::Skip
            && pair[1].attempt.outcome == Outcome::Pass
    };
    let mut suspects = tests.iter().filter(|test| test.attempts.windows(2).any(is_skip_then_pass));
    let first = suspects.next()?.name();
    let count = text::count(1 + suspects.count(), "test");
    Some(format!("{count} passed after a skip, such as {first}. If that was TestNG's retry, the skip hides a failure."))
}

/// Decides the gate, and sets `blocks` and `reason` on each test that failed. The tests must have their classes.
pub fn decide(tests: &mut [RunTest], gaps: &[String], tolerance: &Tolerance) -> Gate {
    for test in tests.iter_mut().filter(|test| test.has_failed()) {
        let ruling = tolerance.rule_on(test);
        test.blocks = matches!(ruling, Ruling::Blocks(_));
        test.reason = Some(match ruling {
            Ruling::Blocks(reason) => reason.into(),
            Ruling::Tolerated(reason) => reason,
        });
    }
    if tests.iter().any(|test| test.blocks) {
        Gate::Red
    } else if gaps.is_empty() {
        Gate::Green
    } else {
        Gate::Unknown
    }
}

impl Tolerance<'_> {
    /// Whether the test is in the quarantine, and has failed in no way that its entry does not cover.
    pub fn is_quarantined(&self, test: &RunTest) -> bool {
        self.quarantine.of(test) == Cover::Whole && !self.broken.contains(&test.name())
    }

    fn rule_on(&self, test: &RunTest) -> Ruling {
        let cover = self.quarantine.of(test);
        if cover == Cover::Whole {
            return if self.broken.contains(&test.name()) {
                Ruling::Blocks("it has stopped passing, which no quarantine covers")
            } else {
                Ruling::Tolerated("a known failure, in quarantine".into())
            };
        }

        let passed_on_retry = passed_on_retry(test);
        if passed_on_retry {
            if let Some(exemption) = self.settings.exemptions.iter().find(|exemption| exemption.test == test.id) {
                return Ruling::Tolerated(format!("passed on a retry, and is exempt until: {}", exemption.remove_when));
            }
            if self.settings.accept_retried_pass {
                return Ruling::Tolerated("passed on a retry, which is accepted".into());
            }
        }

        if cover == Cover::NewFailure {
            Ruling::Blocks("a new kind of failure, which its quarantine does not cover")
        } else if cover == Cover::Expired {
            Ruling::Blocks("its quarantine has expired")
        } else if test.class == Class::StillFailing && self.settings.allow_still_failing {
            Ruling::Tolerated("failed in the baseline too, which is allowed".into())
        } else if passed_on_retry {
            Ruling::Blocks("passed only on a retry")
        } else {
            Ruling::Blocks(RunTest::PLAIN_FAILURE)
        }
    }
}

/// Whether, in each report, every failure came before a pass. A pass in another report is no retry.
fn passed_on_retry(test: &RunTest) -> bool {
    let ends_well = |part: &[RunAttempt]| {
        let first_pass = part.iter().position(|entry| entry.attempt.outcome == Outcome::Pass).unwrap_or(0);
        part[first_pass..].iter().all(|entry| !entry.attempt.outcome.failed())
    };
    test.attempts.chunk_by(|one, other| one.part == other.part).all(ends_well)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::model::Gate::{Green, Red, Unknown};
    use crate::model::quarantine::{Entry, KnownFailure};
    use crate::model::time::Moment;
    use crate::model::{Millis, TestId};
    use crate::policy::samples::run_test;

    /// The gate when `a::q` is quarantined for the failure `F` until the time 10.
    fn gate(mut tests: Vec<RunTest>, config: &str, now: Millis) -> Gate {
        let signatures = vec![KnownFailure { signature: "F".into(), ..KnownFailure::default() }];
        let entries = [Entry { id: TestId::parse("a::q"), expires: Moment(10), signatures, ..Entry::default() }];
        let config = Config::parse(config).unwrap();
        let tolerance =
            Tolerance { quarantine: Covers::new(&entries, now), broken: HashSet::new(), settings: &config.gate };
        let gaps = gaps(&Extent::default(), &tests);
        decide(&mut tests, &gaps, &tolerance)
    }

    #[test]
    fn a_quarantine_covers_known_failures_until_it_expires() {
        for (id, letters, now, expected) in [
            ("a::q", "FF", 9, Green),
            ("a::q", "FP", 9, Green),
            ("a::q[1]", "FP", 9, Red),
            ("a::q", "FG", 9, Red),
            ("a::q", "F", 10, Red),
            ("a::q", "P", 10, Green),
            ("a::q2", "F", 9, Red),
        ] {
            assert_eq!(gate(vec![run_test(id, letters)], "", now), expected, "{id} {letters} {now}");
        }
    }

    #[test]
    fn a_retried_pass_needs_the_switch_or_its_own_exemption() {
        let exempt = "gate: {exemptions: [{test: 'a::t', evidence: e, remove_when: w}]}";
        for config in ["gate: {accept_retried_pass: true}", exempt] {
            for (letters, expected) in [("FFP", Green), ("F", Red), ("PF", Red), ("FPFP", Red)] {
                assert_eq!(gate(vec![run_test("a::t", letters)], config, 0), expected, "{letters} with {config}");
            }
        }
        assert_eq!(gate(vec![run_test("a::t", "FP")], "", 0), Red);
        for other_test in ["a::t[1]", "a::t2"] {
            assert_eq!(gate(vec![run_test(other_test, "FP")], exempt, 0), Red, "{other_test}");
        }
    }

    #[test]
    fn still_failing_passes_only_by_choice() {
        let failing_as = |class| vec![RunTest { class, ..run_test("a::t", "F") }];
        let allowed = "gate: {allow_still_failing: true}";
        assert_eq!(gate(failing_as(Class::StillFailing), "", 0), Red);
        assert_eq!(gate(failing_as(Class::StillFailing), allowed, 0), Green);
        assert_eq!(gate(failing_as(Class::Regression), allowed, 0), Red);
        assert_eq!(gate(failing_as(Class::New), allowed, 0), Red);
    }

    #[test]
    fn what_is_absent_is_unknown_unless_something_is_red() {
        for (outcomes, expected) in [("", Unknown), ("S", Unknown), ("P U", Unknown), ("P S", Green), ("F U", Red)] {
            let tests = outcomes.split_whitespace().map(|letters| run_test("a::t", letters)).collect();
            assert_eq!(gate(tests, "", 0), expected, "{outcomes}");
        }
    }
}
