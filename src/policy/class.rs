//! Each test of a run against the baseline run, and which run that is.

use crate::model::{Class, Run, RunTest, Verdict};
use std::collections::HashMap;

/// The runs that `run` can be held against, newest first: its branch's complete ones, else the default branch's.
pub fn forerunners<'a>(
    run: &Run,
    newest_first: &'a [Run],
    default_branch: &str,
    has: fn(&Run) -> bool,
) -> Vec<&'a Run> {
    let on = |branch: Option<&str>| {
        let fits = |it: &&Run| it.is_complete() && it.series == run.series && it.branch.as_deref() == branch && has(it);
        newest_first.iter().filter(fits).collect::<Vec<_>>()
    };
    Some(on(run.branch.as_deref())).filter(|own| !own.is_empty()).unwrap_or_else(|| on(Some(default_branch)))
}

/// Gives each test its class, and adds those that only the baseline has. The most pressing come first.
pub fn classify(run: &Run, tests: &mut Vec<RunTest>, baseline: &[RunTest], is_quarantined: impl Fn(&RunTest) -> bool) {
    tests.retain(|test| !test.attempts.is_empty());
    let mut before: HashMap<_, _> = (baseline.iter().filter(|test| !test.attempts.is_empty()))
        .map(|test| ((test.id.clone(), test.variant.clone()), test.tally().verdict()))
        .collect();
    for test in tests.iter_mut() {
        let was = before.remove(&(test.id.clone(), test.variant.clone())).unwrap_or(Verdict::Inconclusive);
        test.class = match (test.tally().verdict(), was) {
            (Verdict::Inconclusive, _) => Class::Unobserved,
            _ if is_quarantined(test) => Class::Quarantined,
            (Verdict::Flaky, _) => Class::Flaky,
            (_, Verdict::Inconclusive) => Class::New,
            (Verdict::RealFailure, Verdict::RealFailure) => Class::StillFailing,
            (Verdict::RealFailure, _) => Class::Regression,
            (Verdict::Transient, Verdict::RealFailure) => Class::Fixed,
            // One pass of a flake is no fix.
            (Verdict::Transient, _) => Class::StablePass,
        };
    }
    if !run.extent.is_partial() {
        let class = if run.is_complete() { Class::Dropped } else { Class::Unobserved };
        tests.extend(before.into_keys().map(|(id, variant)| RunTest { id, variant, class, ..RunTest::default() }));
    }
    tests.sort_by(|one, other| (one.class, &one.id, &one.variant).cmp(&(other.class, &other.id, &other.variant)));
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::model::{Extent, Outcome, Try};

    /// A letter per attempt: Pass, Skip, Unknown, or a failure whose signature is that letter.
    pub fn test(id: &str, letters: &str) -> RunTest {
        let attempt = |letter: char| {
            let known = [('P', Outcome::Pass), ('S', Outcome::Skip), ('U', Outcome::Unknown)];
            let outcome = known.iter().find(|it| it.0 == letter).map_or(Outcome::Fail, |it| it.1);
            let signature = outcome.failed().then(|| letter.into());
            Try { outcome, part: 0, duration_ms: 1.0, message: String::new(), signature, output: String::new() }
        };
        RunTest { id: id.to_owned().into(), attempts: letters.chars().map(attempt).collect(), ..RunTest::default() }
    }

    fn class(extent: Extent, before: &str, now: &str, is_quarantined: bool) -> Option<Class> {
        let mut tests = vec![test("t", now)];
        classify(&Run { extent, ..Run::default() }, &mut tests, &[test("t", before)], |_| is_quarantined);
        tests.first().map(|test| test.class)
    }

    #[test]
    fn the_first_match_wins() {
        use Class::*;
        for (before, now, free, quarantined) in [
            ("P", "", Dropped, Dropped),
            ("F", "S", Unobserved, Unobserved),
            ("", "FP", Flaky, Quarantined),
            ("", "F", New, Quarantined),
            ("S", "P", New, Quarantined),
            ("P", "FF", Regression, Quarantined),
            ("FP", "F", Regression, Quarantined),
            ("F", "P", Fixed, Quarantined),
            ("F", "F", StillFailing, Quarantined),
            ("FP", "P", StablePass, Quarantined),
        ] {
            let got = [false, true].map(|is| class(Extent::default(), before, now, is).unwrap());
            assert_eq!(got, [free, quarantined], "{before} then {now}");
        }
    }

    #[test]
    fn only_a_complete_run_drops_a_test() {
        let absent = |extent| class(extent, "P", "", false);
        assert_eq!(absent(Extent { gaps: vec!["cut off".into()], ..Extent::default() }), Some(Class::Unobserved));
        assert_eq!(absent(Extent { shard: "1/2".parse().ok(), ..Extent::default() }), None);
        assert_eq!(absent(Extent { selection: Some("changed".into()), ..Extent::default() }), None);
    }
}
