//! Gathers the reports of one attempt.
//!
//! Their folder cannot be chosen on the command line. So each process gives its reports a suffix of its own, which
//! keeps old ones out, and they are moved out of the sandbox when it ends.

use super::console::Console;
use crate::report::{Case, Report};
use crate::runner::interface::Launch;
use crate::runner::jvm::names::JvmTest;
use crate::runner::reading::Reading;
use crate::runner::report_files::{ANY_FORMAT, read_reports};
use crate::sandbox::{Collect, Job, JobPaths, JobResult, Observer};
use std::path::{Path, PathBuf};

/// How deep below a module its reports may lie. They are usually in `target/surefire-reports`.
const DEPTH_IN_MODULE: usize = 4;

/// A mark for the reports of one process.
pub struct Mark(pub String);

impl Mark {
    pub fn new() -> Self {
        Self(format!("flakelab{:x}", fastrand::u64(..)))
    }

    /// Makes the build go on after a failed test, and mark its reports. Maven fills in the execution's ID, without
    /// which two executions of one class would write to one file.
    pub fn apply(&self, job: Job) -> Job {
        let suffix = format!("-Dsurefire.reportNameSuffix={}-${{mojo.executionId}}", self.0);
        job.args(["-Dmaven.test.failure.ignore=true", &suffix])
    }

    /// Applies the mark, and has the module's marked files moved into a folder when the job ends.
    pub fn collect(&self, job: Job, module: PathBuf, folder: &Path) -> Job {
        let collect = Collect { from: module, depth: DEPTH_IN_MODULE, name_holds: self.0.clone(), to: folder.into() };
        Job { collect: Some(collect), ..self.apply(job) }
    }

    /// Takes the mark out of the names of a report's classes.
    pub fn remove_from(&self, report: &mut Report) {
        let start = format!("({}", self.0);
        for case in &mut report.cases {
            let outer_names = case.names.iter_mut().rev().skip(1);
            for name in outer_names.chain([&mut case.suite]) {
                name.truncate(name.find(&start).unwrap_or(name.len()));
            }
        }
    }
}

/// A failure outside any method, such as in `@AfterAll`, is a case with no name.
pub fn failures_outside_tests(cases: &[Case]) -> Vec<String> {
    let nameless = cases.iter().filter(|case| case.name().is_empty() && case.outcome.failed());
    nameless.map(|case| format!("{}: {}", case.suite, case.message)).collect()
}

/// The other tests that Maven was asked to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherTests {
    /// Surefire only shows that a class has started, which then says that the test has.
    None,
    /// They are to run before the test, although Surefire chooses the order by itself.
    Before,
    InAnyOrder,
}

pub struct AttemptReading {
    reports: PathBuf,
    mark: Mark,
    test: JvmTest,
    others: OtherTests,
    console: Console,
}

impl AttemptReading {
    /// `module` is the folder of the test's module, as the attempt sees it.
    pub fn launch(job: Job, paths: &JobPaths, module: PathBuf, test: JvmTest, others: OtherTests) -> Launch {
        let mark = Mark::new();
        let job = mark.collect(job, module, &paths.reports);
        let reports = paths.reports.clone();
        Launch::new(job, Self { reports, mark, test, others, console: Console::default() })
    }
}

impl Observer for AttemptReading {
    fn output(&mut self, bytes: &[u8]) {
        self.console.push(bytes);
    }

    fn progress(&mut self) -> u64 {
        self.console.seen.classes_started.len() as u64
    }
}

impl Reading for AttemptReading {
    fn report(self: Box<Self>, _: &JobResult) -> Report {
        let seen = self.console.seen;
        // A class that has ended without a report was told to write none, or to name it otherwise.
        let is_unfinished = seen.classes_started.len() > seen.classes_ended && seen.missing_dependency.is_none();
        let mut report = match read_reports(&self.reports, ANY_FORMAT) {
            Some(report) => report,
            None if is_unfinished && self.others == OtherTests::None => {
                Report { cases: vec![self.test.unfinished_case()], ..Report::default() }
            }
            None => Report::default(),
        };
        self.mark.remove_from(&mut report);
        match self.others {
            OtherTests::None => self.test.restore_name(&mut report.cases),
            OtherTests::Before => drop_later_cases(&mut report.cases, &self.test, &seen.classes_started),
            OtherTests::InAnyOrder => {}
        }
        report.errors.extend(seen.missing_dependency.map(|reason| format!("{reason} Try --with file or --with suite")));
        report.errors.extend(seen.trouble.into_iter().map(String::from));
        report.errors.extend(failures_outside_tests(&report.cases));
        report
    }
}

/// Leaves out the cases that are known to have run after the test, so that its pass is not taken for one after them.
fn drop_later_cases(cases: &mut Vec<Case>, test: &JvmTest, classes_started: &[String]) {
    let is_own = |case: &Case| test.is_reported_as(&case.suite, case.name());
    let Some(last_own) = cases.iter().rposition(is_own) else { return };
    let turn_of = |class: &str| classes_started.iter().position(|started| started == class);
    let ran_later = |index: usize, case: &Case| {
        // One report lists its cases as they ran, and TestNG has one report for all classes.
        if case.suite == test.class || classes_started.len() == 1 {
            return index > last_own;
        }
        turn_of(&case.suite).zip(turn_of(&test.class)).is_some_and(|(other, own)| other > own)
    };
    let numbered = std::mem::take(cases).into_iter().enumerate();
    cases.extend(numbered.filter(|(index, case)| !ran_later(*index, case)).map(|(_, case)| case));
}
