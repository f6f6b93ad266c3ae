//! The gate. This is the only place that decides what a run may get away with.

use super::quarantine::{Cover, cover};
use crate::config::GateSettings;
use crate::model::quarantine::Entry;
use crate::model::{Class, Extent, Gate, Millis, Outcome, RunTest, Totals, text};

/// What the gate makes of one test that failed.
#[derive(Debug, PartialEq)]
pub struct Ruling {
    pub blocks: bool,
    pub reason: String,
}

/// All that a run does not account for: its sources' gaps, and its own.
pub fn gaps(extent: &Extent, tests: &[RunTest]) -> Vec<String> {
    let (totals, mut gaps) = (Totals::of(tests), extent.gaps.clone());
    if let Some(first) = tests.iter().find(|test| test.is_lost()) {
        gaps.push(format!("{} got no result, such as {}", text::count(totals.no_result, "test"), first.name()));
    }
    if totals.passed + totals.failed == 0 && !extent.nothing_to_do && gaps.is_empty() {
        gaps.push("no test ran".into());
    }
    gaps
}

/// The gate, and a ruling for each test that failed. `tests` have their classes. No past excuses a failure.
/// `broken` names the tests that have failed too often on these inputs to be flaking.
pub fn decide(
    tests: &[RunTest],
    gaps: &[String],
    (quarantine, broken): (&[Entry], &[String]),
    settings: &GateSettings,
    now: Millis,
) -> (Gate, Vec<Option<Ruling>>) {
    let rule = |test: &RunTest| {
        test.failures().next()?;
        let is_retried_pass = test.attempts.chunk_by(|one, other| one.part == other.part).all(|attempts| {
            let first_pass = attempts.iter().position(|it| it.outcome == Outcome::Pass).unwrap_or(0);
            attempts[first_pass..].iter().all(|it| !it.outcome.failed())
        });
        let exemption = settings.exemptions.iter().find(|it| it.test == test.id && is_retried_pass);
        let (blocks, reason) = match (cover(test, quarantine, now), exemption) {
            (Cover::Whole, _) if broken.contains(&test.name()) => {
                (true, "it has stopped passing, which no quarantine covers".into())
            }
            (Cover::Whole, _) => (false, "a known failure, in quarantine".into()),
            (_, Some(exemption)) => {
                (false, format!("passed on a retry, and is exempt until: {}", exemption.remove_when))
            }
            _ if is_retried_pass && settings.accept_retried_pass => {
                (false, "passed on a retry, which is accepted".into())
            }
            (Cover::NewFailure, _) => (true, "a new kind of failure, which its quarantine does not cover".into()),
            (Cover::Expired, _) => (true, "its quarantine has expired".into()),
            _ if test.class == Class::StillFailing && settings.allow_still_failing => {
                (false, "failed in the baseline too, which is allowed".into())
            }
            _ if is_retried_pass => (true, "passed only on a retry".into()),
            _ => (true, "failed".into()),
        };
        Some(Ruling { blocks, reason })
    };
    let rulings: Vec<_> = tests.iter().map(rule).collect();
    let gate = match () {
        () if rulings.iter().flatten().any(|ruling| ruling.blocks) => Gate::Red,
        () if gaps.is_empty() => Gate::Green,
        () => Gate::Unknown,
    };
    (gate, rulings)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::model::Gate::{Green, Red, Unknown};
    use crate::model::quarantine::KnownFailure;
    use crate::model::time::Moment;
    use crate::policy::class::tests::test;

    /// `a::q` is quarantined for the failure `F`, until the time 10.
    fn gate(tests: &[RunTest], config: &str, now: Millis) -> Gate {
        let signatures = vec![KnownFailure { signature: "F".into(), message: String::new(), case: None }];
        let entry = Entry { id: "a::q".to_owned().into(), expires: Moment(10), signatures, ..Entry::default() };
        decide(tests, &gaps(&Extent::default(), tests), (&[entry], &[]), &Config::parse(config).unwrap().gate, now).0
    }

    #[test]
    fn a_quarantine_covers_known_failures_until_it_expires() {
        for (id, letters, now, want) in [
            ("a::q", "FF", 9, Green),
            ("a::q", "FP", 9, Green),
            ("a::q[1]", "FP", 9, Red),
            ("a::q", "FG", 9, Red),
            ("a::q", "F", 10, Red),
            ("a::q", "P", 10, Green),
            ("a::q2", "F", 9, Red),
        ] {
            assert_eq!(gate(&[test(id, letters)], "", now), want, "{id} {letters} {now}");
        }
    }

    #[test]
    fn a_retried_pass_needs_the_switch_or_its_own_exemption() {
        let exempt = "gate: {exemptions: [{test: 'a::t', evidence: e, remove_when: w}]}";
        for config in ["gate: {accept_retried_pass: true}", exempt] {
            assert_eq!(
                ["FFP", "F", "PF", "FPFP"].map(|it| gate(&[test("a::t", it)], config, 0)),
                [Green, Red, Red, Red]
            );
        }
        assert_eq!(gate(&[test("a::t", "FP")], "", 0), Red);
        assert_eq!(["a::t[1]", "a::t2"].map(|id| gate(&[test(id, "FP")], exempt, 0)), [Red, Red]);
    }

    #[test]
    fn still_failing_passes_only_by_choice() {
        let of = |class| [RunTest { class, ..test("a::t", "F") }];
        let allowed = "gate: {allow_still_failing: true}";
        assert_eq!(gate(&of(Class::StillFailing), "", 0), Red);
        assert_eq!(
            [Class::StillFailing, Class::Regression, Class::New].map(|it| gate(&of(it), allowed, 0)),
            [Green, Red, Red]
        );
    }

    #[test]
    fn what_is_absent_is_unknown_unless_something_is_red() {
        let of = |all: &[&str]| gate(&all.iter().map(|letters| test("a::t", letters)).collect::<Vec<_>>(), "", 0);
        assert_eq!(
            [of(&[]), of(&["S"]), of(&["P", "U"]), of(&["P", "S"]), of(&["F", "U"])],
            [Unknown, Unknown, Unknown, Green, Red]
        );
    }
}
