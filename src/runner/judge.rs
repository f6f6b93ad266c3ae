//! From a report to one attempt's outcome. The same rules hold for every runner.

use crate::model::{Outcome, signature, text};
use crate::report::{Case, Report, failure};
use crate::sandbox::{Ending, Exit, JobResult};

const FULL_DISK: u64 = 64 << 10;
/// A test that ran out of room may have deleted its files again before we looked.
const NEARLY_FULL_DISK: u64 = 512 << 20;

#[derive(Debug, PartialEq)]
pub struct Judged {
    pub outcome: Outcome,
    pub message: String,
    pub signature: Option<String>,
    pub output: String,
    /// The health of the run, which never changes the outcome.
    pub notes: Vec<String>,
}

/// `mine` are the report's cases that belong to the test.
pub fn judge(report: &Report, mine: &[&Case], ran: &JobResult, alone: bool) -> Judged {
    let retried = mine.iter().any(|case| case.attempt > 1);
    // An attempt is one execution, so a retry can neither rescue it nor condemn it.
    let first: Vec<&Case> = mine.iter().copied().filter(|case| case.attempt == 1).collect();
    let find = |wanted: fn(Outcome) -> bool| first.iter().copied().find(|case| wanted(case.outcome));
    let ended_failing = first.iter().copied().find(|case| case.outcome.failed() && !case.open);
    let deciding = (ended_failing.or_else(|| find(Outcome::failed)))
        .or_else(|| find(|it| !matches!(it, Outcome::Pass | Outcome::Skip)))
        .or_else(|| find(|it| it == Outcome::Pass))
        .or_else(|| find(|_| true));
    let others_open = report.cases.iter().any(|case| case.open && !mine.iter().any(|it| is_related(it, case)));

    let (mut outcome, mut message) = match (deciding, &ran.ending) {
        (_, Ending::Broken(reason)) => (Outcome::InfraFailure, reason.clone()),
        (_, Ending::Cancelled) => (Outcome::Unknown, "cancelled".into()),
        (Some(case), _) if report.incomplete.is_some() && !case.outcome.failed() => {
            (Outcome::Unknown, absent(report, ran))
        }
        (Some(case), Ending::TimedOut(limit)) if case.open => {
            (Outcome::Timeout, format!("hung: still running after {} s", limit.as_secs_f64()))
        }
        (Some(case), _) if case.open && others_open && !alone => {
            (Outcome::Unknown, "the runner died while several tests were running".into())
        }
        (Some(case), Ending::Exited(exit)) if case.open => {
            let last_words = Some(&case.message).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
            (Outcome::Fatal, format!("died with {exit}{}", last_words.unwrap_or_default()))
        }
        (Some(case), _) if case.outcome == Outcome::Skip => (Outcome::Skip, skipped(case, report)),
        (Some(case), _) if case.outcome.failed() && case.message.is_empty() => {
            (case.outcome, failure::summarise(&ran.output).1)
        }
        (Some(case), _) if case.outcome.observed() => (case.outcome, text::headline(&case.message)),
        _ => (Outcome::Unknown, absent(report, ran)),
    };

    let detail = deciding.map_or("", |case| &case.detail);
    let shown = detail.lines().rfind(|line| !line.trim().is_empty()).is_none_or(|line| ran.output.contains(line));
    let output = match () {
        () if outcome == Outcome::Pass && !shown => readable(&ran.output) + detail,
        () if alone && shown || detail.is_empty() => readable(&ran.output),
        () => readable(detail),
    };
    let no_room = output.contains("No space left on device") || output.contains("no space left on device");
    if outcome != Outcome::Pass && !matches!(ran.ending, Ending::Broken(_) | Ending::Cancelled) {
        if ran.side_effects.free_bytes < if no_room { NEARLY_FULL_DISK } else { FULL_DISK } {
            (outcome, message) = (Outcome::InfraFailure, "the disk is full. Free some space".into());
        } else if ran.suspended {
            (outcome, message) = (Outcome::Unknown, "flakelab was suspended during the attempt".into());
        }
    }

    let mut notes = Vec::new();
    if retried {
        notes.push("The runner retried the test by itself. Only first executions count.".into());
    }
    if first.iter().skip(1).any(|case| (&case.names, &case.variant) == (&first[0].names, &first[0].variant)) {
        notes.push("The report has this name more than once, and all were judged together.".into());
    }
    let is_namesake = |case: &Case| {
        case.outcome.observed()
            && !mine.contains(&case)
            && mine.iter().any(|it| it.name().eq_ignore_ascii_case(case.name()))
    };
    if alone && report.cases.iter().any(is_namesake) {
        notes.push(
            "The runner's filter also ran a namesake, which was not judged but may have affected the test.".into(),
        );
    }
    if outcome == Outcome::Pass && alone {
        notes.extend(trouble_after_pass(report, ran).map(|trouble| format!("The test passed, but {trouble}.")));
    }
    let place = deciding.map_or("", |case| &case.place);
    Judged { signature: signature::of(outcome, place, &message), outcome, message, output, notes }
}

/// A Go test is open for as long as its subtest is.
fn is_related(one: &Case, other: &Case) -> bool {
    let within =
        |inner: &Case, outer: &Case| inner.name().strip_prefix(outer.name()).is_some_and(|it| it.starts_with('/'));
    std::ptr::eq(one, other) || within(one, other) || within(other, one)
}

fn skipped(case: &Case, report: &Report) -> String {
    match report.errors.first().or(Some(&case.message).filter(|it| !it.is_empty())) {
        Some(why) => format!("skipped: {}", text::headline(why).trim_start_matches("Skipped: ")),
        None => "skipped by the runner".into(),
    }
}

/// Why the report has no result for the test.
fn absent(report: &Report, ran: &JobResult) -> String {
    let said = || {
        Some(failure::complaint(&ran.output))
            .filter(|it| !it.is_empty())
            .map(|it| format!(": {it}"))
            .unwrap_or_default()
    };
    if let Some(other) = report.cases.iter().rfind(|case| case.open) {
        return format!("the run ended in {}, before the test had a result", text::headline(other.name()));
    }
    match (&ran.ending, report.errors.first(), &report.incomplete) {
        (Ending::TimedOut(limit), ..) => {
            format!(
                "no result after {} s, and the test was not seen to be running. Raise --timeout",
                limit.as_secs_f64()
            )
        }
        (_, Some(error), _) => text::headline(error),
        (_, _, Some(why)) => format!("the report is unusable: {why}"),
        (Ending::Exited(exit), ..) if *exit != Exit::Code(0) => {
            format!("the runner ended with {exit} and no result for the test{}", said())
        }
        _ => "the runner gave no result for the test. Check its name, and any tags or features that it needs".into(),
    }
}

fn trouble_after_pass(report: &Report, ran: &JobResult) -> Option<String> {
    let blameless = report.cases.iter().all(|case| !case.outcome.failed());
    match (&ran.ending, report.errors.first()) {
        (_, Some(error)) => Some(format!("the runner also reported: {}", text::headline(error))),
        (Ending::TimedOut(_), _) => Some("the runner then hung until the deadline".into()),
        (Ending::Exited(exit), _) if *exit != Exit::Code(0) && blameless => {
            Some(format!("the runner then ended with {exit}"))
        }
        _ => None,
    }
}

/// Drops the records that were meant for us, not for people.
fn readable(output: &str) -> String {
    let lines = output.split_inclusive('\n').map(|line| line.find("{ \"type\": \"").map_or(line, |at| &line[..at]));
    lines.filter(|line| !line.starts_with("\x16=== NAME")).collect::<String>().replace(['\x16', '\x0e', '\x0f'], "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Fail, Fatal, InfraFailure, Pass, Skip, Timeout, Unknown};
    use std::time::Duration;

    fn ran(ending: Ending) -> JobResult {
        let mut ran = JobResult::ended(ending);
        ran.side_effects.free_bytes = u64::MAX;
        ran
    }

    fn exited(code: i32) -> JobResult {
        ran(Ending::Exited(Exit::Code(code)))
    }

    fn case(name: &str, outcome: Outcome) -> Case {
        Case { open: outcome == Fatal, ..Case::new("", vec![name.into()], outcome) }
    }

    fn outcome(cases: Vec<Case>, ran: &JobResult) -> Outcome {
        let report = Report { cases, ..Report::default() };
        judge(&report, &report.cases.iter().filter(|case| case.name() == "t").collect::<Vec<_>>(), ran, false).outcome
    }

    #[test]
    fn the_exit_code_never_overwrites_the_report() {
        assert_eq!(outcome(vec![case("t", Pass)], &exited(1)), Pass);
        assert_eq!(outcome(vec![case("t", Fail)], &exited(0)), Fail);
        assert_eq!(outcome(vec![case("t", Skip)], &exited(0)), Skip);
        assert_eq!(outcome(vec![case("other", Pass)], &exited(0)), Unknown);
        assert_eq!(outcome(vec![], &exited(1)), Unknown);
    }

    #[test]
    fn only_a_test_seen_to_start_can_hang_or_die() {
        let hung = ran(Ending::TimedOut(Duration::from_secs(1)));
        assert_eq!(outcome(vec![case("t", Fatal)], &hung), Timeout);
        assert_eq!(outcome(vec![], &hung), Unknown);
        assert_eq!(outcome(vec![case("t", Fatal)], &exited(0)), Fatal);
        assert_eq!(outcome(vec![case("t", Fatal), case("t/sub", Fatal)], &exited(2)), Fatal);
        assert_eq!(outcome(vec![case("t", Fatal), case("other", Fatal)], &exited(2)), Unknown);
    }

    #[test]
    fn a_retry_does_not_rescue_a_failure() {
        assert_eq!(outcome(vec![case("t", Fail), Case { attempt: 2, ..case("t", Pass) }], &exited(0)), Fail);
    }

    #[test]
    fn our_own_doing_is_never_a_failure() {
        assert_eq!(outcome(vec![case("t", Fatal)], &ran(Ending::Cancelled)), Unknown);
        assert_eq!(outcome(vec![case("t", Fail)], &JobResult { suspended: true, ..exited(1) }), Unknown);
        assert_eq!(outcome(vec![case("t", Fatal)], &ran(Ending::Broken("killed".into()))), InfraFailure);
        assert_eq!(outcome(vec![case("t", Fail)], &JobResult::ended(Ending::Exited(Exit::Code(1)))), InfraFailure);
    }
}
