use super::*;
use crate::policy::samples::run_test;

/// A source with these tests. IDs without a file are of a kind that it does not show.
struct Written {
    tests: Vec<TestId>,
    text: &'static str,
}

impl Source for Written {
    fn tests(&self) -> &[TestId] {
        &self.tests
    }

    fn text_of(&self, _: &str) -> String {
        self.text.into()
    }

    fn presence(&self, absent: &[&TestId], _: &[&TestId]) -> Vec<Presence> {
        let presence = |test: &&TestId| match self.tests.iter().any(|known| known.covers(test)) {
            true => Presence::Exists,
            false if test.path().contains('.') => Presence::Deleted,
            false => Presence::Unknown,
        };
        absent.iter().map(presence).collect()
    }

    fn may_be_new(&self, test: &TestId) -> bool {
        test.name() == "new"
    }
}

/// A name without a path is in `a.py`.
fn id(name: &str) -> TestId {
    if name.contains("::") { TestId::parse(name) } else { TestId::new("a.py", name) }
}

/// Each word of `run` is `NAME=OUTCOMES`, or a name that passed. An empty `baseline` means that there is none.
fn has_stopped_in(text: &'static str, source: &str, baseline: &str, run: &str) -> bool {
    let source = Written { tests: source.split_whitespace().map(id).collect(), text };
    let verdicts: RunVerdicts =
        baseline.split_whitespace().map(|name| ((id(name), None), Verdict::Transient)).collect();
    let words = run.split(' ').map(|word| word.split_once('=').unwrap_or((word, "P")));
    let tests: Vec<RunTest> = words.map(|(name, letters)| run_test(id(name).as_str(), letters)).collect();
    let baseline = (!verdicts.is_empty()).then_some(&verdicts);
    gap(&tests, Expected { baseline, is_partial: false, is_foreign: true }, &source).is_some()
}

fn has_stopped(source: &str, baseline: &str, run: &str) -> bool {
    has_stopped_in("code", source, baseline, run)
}

#[test]
fn a_test_of_the_baseline_is_missed_unless_it_was_deleted_or_moved() {
    assert!(has_stopped("a b c", "a b c", "a b=F"));
    assert!(has_stopped("a b web.js::c", "a b web.js::c", "a=F b"));
    assert!(!has_stopped("a b", "a b c", "a b=F"));
    assert!(!has_stopped("a b c", "a b Suite::c", "a b=F c"));
    assert!(!has_stopped("a b c", "a b c", "a b"));
}

#[test]
fn without_a_source_only_a_report_that_ends_at_the_failure_has_stopped() {
    assert!(has_stopped("", "S::a S::b S::c", "S::a S::b=F"));
    assert!(!has_stopped("", "S::a S::b S::c", "S::a=F S::b"));
}

#[test]
fn a_parameter_is_missed_only_after_a_failure_of_its_own_test() {
    assert!(has_stopped("a", "a[1] a[2] a[3]", "a[1] a[2]=F"));
    assert!(!has_stopped("a b", "a[1] a[2] b", "a[1] b=F"));
    assert!(!has_stopped("a", "a[x91] a[known]", "a[x27] a[known]=F"));
}

#[test]
fn without_a_baseline_the_source_shows_what_comes_after_the_failure() {
    assert!(has_stopped("a b c", "", "a b=F"));
    assert!(has_stopped("a b b.py::c", "", "a b=F"));
    assert!(has_stopped("a b c", "", "c b=F"), "shuffled");
    assert!(has_stopped("a b c d e", "", "a=F b"), "in parallel");
    assert!(has_stopped("b.js::a b.js::b a.js::c", "", "b.js::a=F b.js::b"));
    assert!(has_stopped("p/a.go::TestA p/a.go::TestB q/a.go::TestC", "", "p/a.go::TestA=F q/a.go::TestC"));
}

#[test]
fn tests_that_the_command_leaves_out_on_purpose_are_not_missed() {
    assert!(!has_stopped("a b slow", "", "a=F b"));
    assert!(!has_stopped("slow a b", "", "a b=F"));
    assert!(!has_stopped("a b web.js::c e2e/b.py::d", "", "a b=F"));
    assert!(!has_stopped("a.go::TestA a.go::BenchmarkA", "", "a.go::TestA=F"));
    assert!(!has_stopped("a b slow", "a b", "a b=F"));
    assert!(has_stopped("a b new", "a b", "a b=F"));
}

#[test]
fn skips_after_the_failure_count_unless_the_source_asks_for_them() {
    assert!(has_stopped("a b c", "a b c", "a=F b=S c=S"));
    assert!(has_stopped("a b c", "", "a=F b=S c=S"));
    assert!(!has_stopped("a b c", "a b c", "a=F b=S c"));
    assert!(!has_stopped("a b c", "a b", "a b=F c=S"));
    assert!(!has_stopped_in("it.skip('c')", "a b c", "", "a b=F c=S"));
}
