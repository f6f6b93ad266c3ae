//! Trouble that fails the runner although it reports every test as passed: an unhandled error, or a late data race.
//!
//! The project's own command is red in these cases, so they must never read as a clean pass.

use super::target::Target;
use crate::model::{Conditions, FailureKind, Outcome};
use crate::report::{Case, Report};

/// The tests that ran in a process, and so may have caused an incident in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspects {
    /// The test ran alone, so the incident is its failure.
    OneTest,
    /// The test ran with other tests. It may be to blame, so its pass is no result.
    SeveralTests,
    /// It is a whole run. The tests' results stand, and the incident is an error of the run.
    Suite,
}

impl Suspects {
    pub fn of_attempt(target: &Target, conditions: &Conditions) -> Self {
        if target.runs_alone(conditions) { Self::OneTest } else { Self::SeveralTests }
    }
}

pub struct Incident {
    pub kind: FailureKind,
    /// What happened, in one line.
    pub message: String,
    /// The stack traces.
    pub detail: String,
}

impl Incident {
    pub fn add_to(self, report: &mut Report, suspects: Suspects) {
        match suspects {
            Suspects::OneTest => {
                // A process that the incident killed may not have had the time to write the test's result.
                let is_unfinished = |case: &Case| case.open || case.outcome == Outcome::Unknown;
                for case in report.cases.iter_mut().filter(|case| case.outcome == Outcome::Pass || is_unfinished(case))
                {
                    self.fail(case);
                }
                report.errors.push(self.message);
            }
            Suspects::SeveralTests => {
                for case in report.cases.iter_mut().filter(|case| case.outcome == Outcome::Pass) {
                    case.outcome = Outcome::Unknown;
                }
                report.errors.push(format!("one of the tests in the process failed the runner: {}", self.message));
            }
            Suspects::Suite => report.errors.push(self.message),
        }
    }

    fn fail(&self, case: &mut Case) {
        case.outcome = Outcome::Fail;
        case.open = false;
        case.failure_kind = Some(self.kind);
        case.message.clone_from(&self.message);
        case.detail.clone_from(&self.detail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Fail, Pass, Skip, Unknown};

    fn after_incident(suspects: Suspects) -> Report {
        let cases = [Pass, Fail, Skip].map(|outcome| Case::new("", vec![outcome.to_string()], outcome));
        let mut report = Report { cases: cases.into(), ..Report::default() };
        let incident = Incident { kind: FailureKind::UnhandledError, message: "closed".into(), detail: String::new() };
        incident.add_to(&mut report, suspects);
        report
    }

    fn outcomes(report: &Report) -> Vec<Outcome> {
        report.cases.iter().map(|case| case.outcome).collect()
    }

    #[test]
    fn a_lone_test_takes_the_blame_but_keeps_a_failure_of_its_own() {
        let report = after_incident(Suspects::OneTest);
        assert_eq!(outcomes(&report), [Fail, Fail, Skip]);
        assert_eq!(report.cases[0].failure_kind, Some(FailureKind::UnhandledError));
        assert_eq!(report.cases[1].failure_kind, None);
    }

    #[test]
    fn among_other_tests_a_pass_is_no_result() {
        assert_eq!(outcomes(&after_incident(Suspects::SeveralTests)), [Unknown, Fail, Skip]);
    }

    #[test]
    fn in_a_whole_run_it_is_an_error_beside_the_results() {
        let report = after_incident(Suspects::Suite);
        assert_eq!(outcomes(&report), [Pass, Fail, Skip]);
        assert_eq!(report.errors, ["closed"]);
    }
}
