//! Classes each test of a run against the baseline run, and says which runs can be that baseline.

use crate::model::{Class, Run, RunTest, RunVerdicts, Verdict};

/// The branches whose complete runs a run is held against, in order of preference: its own, then the default.
pub fn baseline_branches<'a>(run: &'a Run, default_branch: &'a str) -> [Option<&'a str>; 2] {
    [run.branch.as_deref(), Some(default_branch)]
}

/// Whether `other` can be held against `run`. Joining a run's own events again must not make it its own baseline.
pub fn is_comparable(run: &Run, other: &Run) -> bool {
    let shares_a_part = run.parts.contains(&other.id) || other.parts.iter().any(|part| run.parts.contains(part));
    other.series == run.series && !shares_a_part
}

/// Gives each test its class, and adds those that only the baseline has. The most pressing come first.
pub fn classify(
    run: &Run,
    tests: &mut Vec<RunTest>,
    mut baseline: RunVerdicts,
    is_quarantined: impl Fn(&RunTest) -> bool,
) {
    tests.retain(|test| !test.attempts.is_empty());
    for test in tests.iter_mut() {
        let before = baseline.remove(&(test.id.clone(), test.variant.clone())).unwrap_or(Verdict::Inconclusive);
        let now = test.tally().verdict();
        test.class =
            if now != Verdict::Inconclusive && is_quarantined(test) { Class::Quarantined } else { class(before, now) };
    }

    if !run.extent.is_partial() {
        let class = if run.is_complete() { Class::Dropped } else { Class::Unobserved };
        for (id, variant) in baseline.into_keys() {
            tests.push(RunTest { id, variant, class, ..RunTest::default() });
        }
    }
    tests.sort_by(|one, other| (one.class, &one.id, &one.variant).cmp(&(other.class, &other.id, &other.variant)));
}

fn class(before: Verdict, now: Verdict) -> Class {
    match (before, now) {
        (_, Verdict::Inconclusive) => Class::Unobserved,
        (_, Verdict::Flaky) => Class::Flaky,
        (Verdict::Inconclusive, _) => Class::New,
        (Verdict::RealFailure, Verdict::RealFailure) => Class::StillFailing,
        (_, Verdict::RealFailure) => Class::Regression,
        (Verdict::RealFailure, Verdict::Transient) => Class::Fixed,
        // One pass of a test that flaked in the baseline is no fix.
        (_, Verdict::Transient) => Class::StablePass,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Class::*;
    use crate::model::Extent;
    use crate::policy::samples::run_test;

    fn class_in(extent: Extent, before: &str, now: &str, is_quarantined: bool) -> Option<Class> {
        let mut tests = vec![run_test("t", now)];
        let mut baseline = RunVerdicts::new();
        if !before.is_empty() {
            baseline.insert((tests[0].id.clone(), None), run_test("t", before).tally().verdict());
        }
        classify(&Run { extent, ..Run::default() }, &mut tests, baseline, |_| is_quarantined);
        tests.first().map(|test| test.class)
    }

    #[test]
    fn the_first_class_that_fits_wins() {
        for (before, now, if_free, if_quarantined) in [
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
            assert_eq!(class_in(Extent::default(), before, now, false), Some(if_free), "{before} then {now}");
            assert_eq!(class_in(Extent::default(), before, now, true), Some(if_quarantined), "{before} then {now}");
        }
    }

    #[test]
    fn only_a_complete_run_drops_a_test() {
        let class_if_absent = |extent| class_in(extent, "P", "", false);
        assert_eq!(class_if_absent(Extent { gaps: vec!["cut off".into()], ..Extent::default() }), Some(Unobserved));
        assert_eq!(class_if_absent(Extent { shard: "1/2".parse().ok(), ..Extent::default() }), None);
        assert_eq!(class_if_absent(Extent { selection: Some("changed".into()), ..Extent::default() }), None);
    }
}
