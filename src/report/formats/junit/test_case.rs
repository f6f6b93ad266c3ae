//! One `<testcase>` element with the remarks inside it, and the attempts that it amounts to.

use super::remark::{Remark, RemarkKind};
use super::suite::{Suites, is_script};
use crate::model::{Outcome, text, time};
use crate::report::case::Case;
use crate::report::detail;
use crate::report::failure::{self, Account};
use crate::report::retries::MOST_RETRIES;
use crate::report::sink::Sink;
use crate::report::xml::Element;
use anyhow::{Result, ensure};

/// A failed assertion in a loop can give one test thousands of remarks, but more than this is no real test.
const MOST_REMARKS: usize = 100_000;

/// The failures of one execution beyond this many add nothing to its description.
const MOST_FAILURES_DESCRIBED: usize = 100;

/// What a `status` or `result` attribute may say of a test that did not run, or that failed.
const NOT_RUN_STATUSES: [&str; 9] =
    ["notrun", "disabled", "skipped", "suppressed", "ignored", "pending", "untested", "undefined", "incomplete"];
const FAILED_STATUSES: [&str; 4] = ["fail", "failed", "error", "errored"];

pub struct TestCase {
    /// What the element's attributes say, before any remark is applied.
    pub bare: Case,
    /// PHPUnit's count of the assertions that the test made.
    assertions: Option<u64>,
    failures: Vec<Remark>,
    retries: Vec<Remark>,
    skip: Option<Remark>,
    /// The warning with which PHPUnit gave up on the test.
    warning: Option<Remark>,
    remark_count: usize,
    /// What it printed, if its failure says nothing else.
    output: String,
}

/// Something that is no test, for which a runner makes up a test case.
enum StandIn {
    /// gotestsum's case for a package that failed outside its tests.
    GoPackage,
    /// pytest's nameless case for a test that was interrupted.
    Interrupted,
    /// pytest's case for an error of its own, which ends the run.
    Pytest,
    /// The case of pytest or node:test for a file, which fails if the file does not load.
    File,
    /// PHPUnit's case named `Warning`, for a test that it could not set up, as when the data provider is missing.
    PhpUnitWarning,
}

impl TestCase {
    pub fn new(element: &Element, suites: &Suites) -> Self {
        let class = element.attribute("classname").or_else(|| element.attribute("class")).unwrap_or_default();
        let mut names = suites.names_apart_from(&class);
        names.push(element.attribute_or_empty("name"));
        let bare = Case {
            file: element.attribute("file").or_else(|| suites.file()),
            variant: suites.variant(),
            listed_once: suites.lists_each_test_once(&class),
            at: time::parse(&element.attribute_or_empty("timestamp")).or_else(|| suites.started_at()),
            duration_ms: parse_seconds(&element.attribute_or_empty("time")) * 1000.0,
            ..Case::new(&class, names, outcome_in_attributes(element))
        };
        Self {
            bare,
            assertions: element.attribute("assertions").and_then(|count| count.parse().ok()),
            failures: Vec::new(),
            retries: Vec::new(),
            skip: None,
            warning: None,
            remark_count: 0,
            output: String::new(),
        }
    }

    pub fn is_marked_as_failed(&self) -> bool {
        self.bare.outcome.failed()
    }

    /// Whether it lists earlier or later executions inside itself, as Surefire's cases do.
    pub fn has_retries(&self) -> bool {
        !self.retries.is_empty()
    }

    pub fn add(&mut self, remark: Remark) -> Result<()> {
        self.remark_count += 1;
        ensure!(
            self.remark_count <= MOST_REMARKS,
            "one test case has more than the limit of 100,000 failures and skips. Check what wrote the report"
        );
        match remark.kind {
            RemarkKind::Failure if self.failures.len() < MOST_FAILURES_DESCRIBED => self.failures.push(remark),
            RemarkKind::Retry if self.retries.len() < MOST_RETRIES => self.retries.push(remark),
            RemarkKind::Skip if self.skip.is_none() || remark.is_todo() => self.skip = Some(remark),
            RemarkKind::Warning if self.warning.is_none() && self.never_ran(&remark) => self.warning = Some(remark),
            _ => {}
        }
        Ok(())
    }

    /// Takes a piece of what the test printed. That is all that CTest has to say about a failure.
    pub fn add_output(&mut self, text: &str) {
        let is_unexplained = match &self.failures[..] {
            [] => self.is_marked_as_failed(),
            [only] => only.text.trim().is_empty() && (self.is_marked_as_failed() || !only.has_message()),
            _ => false,
        };
        if is_unexplained {
            detail::append(&mut self.output, text);
        }
    }

    /// PHPUnit also warns about tests that ran well, as for a deprecated assertion. Those have made assertions.
    fn never_ran(&self, warning: &Remark) -> bool {
        if self.is_marked_as_failed() {
            return false;
        }
        match self.assertions {
            Some(count) => count == 0,
            None => warning.type_name.starts_with("PHPUnit"),
        }
    }

    /// The remark that says how the test ended. Without one, the attributes say so.
    pub fn deciding_remark(&self) -> Option<&Remark> {
        let todo = self.skip.as_ref().filter(|skip| skip.is_todo());
        todo.or(self.failures.first()).or(self.skip.as_ref()).or(self.warning.as_ref())
    }

    pub fn outcome(&self) -> Outcome {
        self.deciding_remark().map_or(self.bare.outcome, Remark::outcome)
    }

    /// The execution that decided the test, without any retries.
    pub fn into_result(mut self) -> Case {
        let bare = std::mem::replace(&mut self.bare, blank_case());
        let mut result = match self.deciding_remark() {
            Some(remark) => remark.apply_to(bare),
            None => bare,
        };
        if result.outcome.failed() && !self.output.trim().is_empty() {
            result.separate_accounts = vec![Account::Log(format!("{}\n{}", result.message, self.output))];
            result.detail = std::mem::take(&mut self.output);
        }
        for further in self.failures.iter().skip(1) {
            result.add_failure(&further.apply_to(blank_case()));
        }
        result
    }

    /// Hands on every execution, numbered from `first_attempt`.
    pub fn hand_on(mut self, first_attempt: u32, sink: &mut dyn Sink) -> Result<()> {
        if self.retries.is_empty() {
            return sink.try_case(Case { attempt: first_attempt, ..self.into_result() });
        }
        let retries = std::mem::take(&mut self.retries);
        let bare = self.bare.clone();
        let retried = retries.iter().map(|retry| retry.apply_to(bare.clone()));
        let result = self.into_result();
        // A `<failure>` is the first execution and its reruns follow, whereas a pass comes after its flaky failures.
        let (first, last) = if result.outcome.failed() { (Some(result), None) } else { (None, Some(result)) };
        for (case, attempt) in first.into_iter().chain(retried).chain(last).zip(first_attempt..) {
            sink.try_case(Case { attempt, ..case })?;
        }
        Ok(())
    }

    /// Whether a runner made this case up for something that is no test.
    pub fn is_stand_in(&self) -> bool {
        self.stand_in().is_some()
    }

    fn stand_in(&self) -> Option<StandIn> {
        let class = self.bare.suite.as_str();
        let name = self.bare.name();
        let is_about_collection = |remark: &Remark| remark.message.starts_with("collection ");
        match class {
            _ if name == "Warning" && self.warning.is_some() => Some(StandIn::PhpUnitWarning),
            "pytest" if name == "internal" && self.outcome().failed() => Some(StandIn::Pytest),
            "" if name == "TestMain" => Some(StandIn::GoPackage),
            "" if name.is_empty() => Some(StandIn::Interrupted),
            "" if self.deciding_remark().is_some_and(is_about_collection) => Some(StandIn::File),
            "test" if is_script(name) && self.bare.names.len() == 1 => Some(StandIn::File),
            _ => None,
        }
    }

    /// What went wrong outside any test, if this case is a stand-in that says so.
    pub fn into_run_error(self) -> Option<String> {
        let stand_in = self.stand_in()?;
        let case = self.into_result();
        let subject = match stand_in {
            StandIn::PhpUnitWarning => {
                // The suite around the warning is named after the test or the class that it is about.
                let test = case.names.iter().nth_back(1).map_or("a test", String::as_str);
                return Some(format!("{test} never ran: {}", text::headline(&case.message)));
            }
            StandIn::Interrupted if !case.outcome.failed() => return Some("the run was interrupted in a test".into()),
            _ if !case.outcome.failed() => return None,
            StandIn::Pytest => "pytest itself failed".to_owned(),
            StandIn::GoPackage => format!("package {}", case.names[0]),
            StandIn::Interrupted => "an interrupted test".to_owned(),
            StandIn::File => case.name().to_owned(),
        };
        Some(format!("{subject}: {}", failure::complaint(&case.detail)))
    }
}

fn blank_case() -> Case {
    Case::new("", Vec::new(), Outcome::Unknown)
}

/// Some runners state the outcome in an attribute, and write no remark.
fn outcome_in_attributes(element: &Element) -> Outcome {
    let statuses = [element.attribute("status"), element.attribute("result")];
    let is_one_of = |words: &[&str]| {
        statuses.iter().flatten().any(|status| words.iter().any(|word| status.eq_ignore_ascii_case(word)))
    };
    if is_one_of(&NOT_RUN_STATUSES) {
        Outcome::Skip
    } else if is_one_of(&FAILED_STATUSES) {
        Outcome::Fail
    } else {
        Outcome::Pass
    }
}

/// Reads a time as the runner's locale writes it: `1,234.56` has a thousands mark, and `0,160` a decimal comma.
/// Anything that is no time gives 0.
fn parse_seconds(time: &str) -> f64 {
    const OTHER_THOUSANDS_MARKS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];
    let seconds = time.parse::<f64>().or_else(|_| {
        let time = time.trim().trim_end_matches('s').replace(OTHER_THOUSANDS_MARKS, "");
        let has_decimal_comma = time.matches(',').count() == 1 && time.rfind(',') > time.rfind('.');
        let plain = if has_decimal_comma { time.replace('.', "").replace(',', ".") } else { time.replace(',', "") };
        plain.parse()
    });
    seconds.ok().filter(|seconds| seconds.is_finite() && *seconds >= 0.0).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_any_locale() {
        let times = [("1,234.56", 1234.56), ("0,160", 0.16), ("1.234,5", 1234.5), ("2e-3", 0.002), ("NaN", 0.0)];
        for (time, seconds) in times {
            assert_eq!(parse_seconds(time), seconds, "{time}");
        }
    }
}
