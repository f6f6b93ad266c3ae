//! All that is known about one attempt, and the case among it that decides the outcome.

use crate::model::Outcome;
use crate::report::{Case, Report};
use crate::sandbox::JobResult;

/// Whether other tests ran in the same process as the one being judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Alone,
    WithOtherTests,
}

pub struct Evidence<'a> {
    pub report: &'a Report,
    /// The cases that belong to the test: its parameters, and the runner's retries of them.
    pub own_cases: &'a [&'a Case],
    /// The same cases without the retries. An attempt is one execution, so a retry neither rescues nor condemns it.
    pub first_executions: Vec<&'a Case>,
    /// The first of the worst of those executions.
    pub deciding: Option<&'a Case>,
    pub result: &'a JobResult,
    pub sharing: Sharing,
}

/// How strongly a case speaks for the whole test. The earlier variant wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    EndedInFailure,
    HungOrDied,
    NoResult,
    Passed,
    Skipped,
}

impl<'a> Evidence<'a> {
    pub fn new(report: &'a Report, own_cases: &'a [&'a Case], result: &'a JobResult, sharing: Sharing) -> Self {
        let first_executions: Vec<&Case> = own_cases.iter().copied().filter(|case| case.attempt == 1).collect();
        let deciding = first_executions.iter().copied().min_by_key(|case| weight(case));
        Self { report, own_cases, first_executions, deciding, result, sharing }
    }

    /// Whether a test that has nothing to do with this one was still running when the process ended.
    pub fn was_another_test_running(&self) -> bool {
        let is_related = |case: &Case| self.own_cases.iter().any(|own| are_related(own, case));
        self.report.cases.iter().any(|case| case.open && !is_related(case))
    }
}

fn weight(case: &Case) -> Weight {
    match case.outcome {
        Outcome::Fail | Outcome::Timeout | Outcome::Fatal if case.open => Weight::HungOrDied,
        Outcome::Fail | Outcome::Timeout | Outcome::Fatal => Weight::EndedInFailure,
        Outcome::InfraFailure | Outcome::Unknown => Weight::NoResult,
        Outcome::Pass => Weight::Passed,
        Outcome::Skip => Weight::Skipped,
    }
}

/// A Go test is running for as long as its subtest is.
fn are_related(one: &Case, other: &Case) -> bool {
    std::ptr::eq(one, other) || is_subtest(one, other) || is_subtest(other, one)
}

fn is_subtest(inner: &Case, outer: &Case) -> bool {
    inner.name().strip_prefix(outer.name()).is_some_and(|rest| rest.starts_with('/'))
}
