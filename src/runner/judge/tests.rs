use super::*;
use crate::model::FailureKind;
use crate::sandbox::{Ending, Exit};
use Outcome::{Fail, Fatal, InfraFailure, Pass, Skip, Timeout, Unknown};
use std::time::Duration;

const TEST: &str = "adds";

fn ended(ending: Ending) -> JobResult {
    let mut result = JobResult::ended(ending);
    result.side_effects.free_bytes = u64::MAX;
    result
}

fn exited(code: i32) -> JobResult {
    ended(Ending::Exited(Exit::Code(code)))
}

fn timed_out() -> JobResult {
    ended(Ending::TimedOut(Duration::from_secs(1)))
}

fn finished(name: &str, outcome: Outcome) -> Case {
    Case::new("", vec![name.into()], outcome)
}

fn running(name: &str) -> Case {
    Case { open: true, ..finished(name, Fatal) }
}

fn judged(cases: Vec<Case>, result: &JobResult) -> Judged {
    let report = Report { cases, ..Report::default() };
    let own_cases: Vec<&Case> = report.cases.iter().filter(|case| case.name() == TEST).collect();
    judge(&report, &own_cases, result, Sharing::WithOtherTests)
}

fn outcome(cases: Vec<Case>, result: &JobResult) -> Outcome {
    judged(cases, result).outcome
}

fn kind(case: Case, result: &JobResult) -> Option<FailureKind> {
    judged(vec![case], result).failure.map(|failure| failure.kind)
}

#[test]
fn the_exit_code_never_overwrites_the_report() {
    assert_eq!(outcome(vec![finished(TEST, Pass)], &exited(1)), Pass);
    assert_eq!(outcome(vec![finished(TEST, Fail)], &exited(0)), Fail);
    assert_eq!(outcome(vec![finished(TEST, Skip)], &exited(0)), Skip);
    assert_eq!(outcome(vec![finished("other", Pass)], &exited(0)), Unknown);
    assert_eq!(outcome(vec![], &exited(1)), Unknown);
}

#[test]
fn the_worst_parameter_decides() {
    let of = |outcomes: &[Outcome]| outcome(outcomes.iter().map(|&each| finished(TEST, each)).collect(), &exited(0));
    assert_eq!(of(&[Skip, Pass]), Pass);
    assert_eq!(of(&[Pass, Unknown]), Unknown);
    assert_eq!(of(&[Pass, Unknown, Fail]), Fail);
}

#[test]
fn only_a_test_seen_to_start_can_hang_or_die() {
    assert_eq!(outcome(vec![running(TEST)], &timed_out()), Timeout);
    assert_eq!(outcome(vec![], &timed_out()), Unknown);
    assert_eq!(outcome(vec![running(TEST)], &exited(0)), Fatal);
    assert_eq!(outcome(vec![running(TEST), running("adds/sub")], &exited(2)), Fatal);
    assert_eq!(outcome(vec![running(TEST), running("other")], &exited(2)), Unknown);
}

#[test]
fn a_retry_does_not_rescue_a_failure() {
    let retry = Case { attempt: 2, ..finished(TEST, Pass) };
    assert_eq!(outcome(vec![finished(TEST, Fail), retry], &exited(0)), Fail);
}

#[test]
fn our_own_doing_is_never_a_failure() {
    assert_eq!(outcome(vec![running(TEST)], &ended(Ending::Cancelled)), Unknown);
    assert_eq!(outcome(vec![running(TEST)], &ended(Ending::Broken("killed".into()))), InfraFailure);

    let suspended = JobResult { suspended: true, ..exited(1) };
    assert_eq!(outcome(vec![finished(TEST, Fail)], &suspended), Unknown);

    let mut on_a_full_disk = exited(1);
    on_a_full_disk.side_effects.free_bytes = 0;
    assert_eq!(outcome(vec![finished(TEST, Fail)], &on_a_full_disk), InfraFailure);
    assert_eq!(kind(finished(TEST, Fail), &on_a_full_disk), None);
}

#[test]
fn a_failure_has_its_kind() {
    assert_eq!(kind(finished(TEST, Pass), &exited(0)), None);
    assert_eq!(kind(finished(TEST, Fail), &exited(1)), Some(FailureKind::Assertion));
    assert_eq!(kind(running(TEST), &timed_out()), Some(FailureKind::Hang));
    assert_eq!(kind(running(TEST), &exited(2)), Some(FailureKind::Crash));

    let raced = Case { failure_kind: Some(FailureKind::DataRace), ..finished(TEST, Fail) };
    assert_eq!(kind(raced, &exited(1)), Some(FailureKind::DataRace));
}
