//! Gathers the results of one Gradle process, from the XML reports of the tasks that the journal names.

use super::console;
use super::journal::{self, Naming, TaskRun};
use crate::detect::JvmNames;
use crate::model::Tally;
use crate::report::{Case, Report};
use crate::runner::files::repository_path;
use crate::runner::jvm::suite;
use crate::runner::reading::Reading;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles, read_reports};
use crate::runner::words::split_off_number;
use crate::sandbox::{Ending, JobPaths, JobResult, Observer};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The names under which Gradle reports a failure outside any test, such as in `@BeforeAll`.
const HOOK_FAILURES: [&str; 3] = ["initializationError", "executionError", "classMethod"];

/// Without a daemon, Gradle may take longer to reach the test than the test is given. It has this much on top.
const START_UP: Duration = Duration::from_secs(300);

pub struct AttemptReading {
    reports: PathBuf,
    /// Follows the journal as it grows.
    live: ReportFiles,
    naming: Naming,
    /// What stands for the test if it runs alone and its JVM dies.
    lone_test: Option<Case>,
    launched: Instant,
}

impl AttemptReading {
    pub fn new(paths: &JobPaths, naming: Naming, lone_test: Option<Case>) -> Self {
        Self {
            reports: paths.reports.clone(),
            live: ReportFiles::from_journal(paths),
            naming,
            lone_test,
            launched: Instant::now(),
        }
    }
}

impl Observer for AttemptReading {
    fn progress(&mut self) -> u64 {
        let seconds_starting = self.launched.elapsed().min(START_UP).as_secs();
        match self.live.progress() {
            0 => seconds_starting,
            journal_size => START_UP.as_secs() + journal_size,
        }
    }
}

impl Reading for AttemptReading {
    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let run = journal::read(&self.reports).pop().unwrap_or_default();
        let mut report = results_of(&run, self.naming);
        // A JVM that dies at once may not even have said that the test started.
        let is_unfinished = run.executions.is_empty() || run.executions.iter().any(|test| run.was_cut_off(test));
        if run.lost_a_jvm() && is_unfinished {
            report.cases.extend(self.lone_test);
        }
        report.errors.extend(failure_of_build(result));
        report
    }
}

/// Each case gets its project's folder as its file, and its task as its variant if it ran in several.
pub struct BuildReading {
    paths: JobPaths,
    /// Follows the journal as it grows.
    live: ReportFiles,
    names: Arc<JvmNames>,
    tasks_shown: u64,
}

impl BuildReading {
    pub fn new(paths: &JobPaths, names: Arc<JvmNames>) -> Self {
        Self { paths: paths.clone(), live: ReportFiles::from_journal(paths), names, tasks_shown: 0 }
    }
}

impl Observer for BuildReading {
    fn output(&mut self, bytes: &[u8]) {
        self.tasks_shown += memchr::memmem::find_iter(bytes, "> Task :").count() as u64;
    }

    fn progress(&mut self) -> u64 {
        self.live.progress() + self.tasks_shown
    }
}

impl Reading for BuildReading {
    fn so_far(&mut self) -> Tally {
        self.live.so_far()
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut whole = Report::default();
        for run in journal::read(&self.paths.reports) {
            let report = results_of(&run, Naming::ByTitle);
            let project = repository_path(&self.paths.root, &run.project);
            let task = run.path.rsplit(':').next().unwrap_or_default();
            let placed = |case| Case { file: Some(project.clone()), variant: Some(task.to_owned()), ..case };
            whole.cases.extend(report.cases.into_iter().map(placed));
            whole.errors.extend(report.errors);
        }
        suite::drop_lone_variants(&mut whole.cases, &self.names);
        whole.errors.extend(failure_of_build(result));
        whole
    }
}

/// The build was told to ignore failed tests, so none of them accounts for this.
fn failure_of_build(result: &JobResult) -> Option<String> {
    let has_failed = matches!(result.ending, Ending::Exited(_)) && !result.succeeded();
    has_failed.then(|| format!("the build failed: {}", console::why_it_failed(&result.output)))
}

fn results_of(run: &TaskRun, naming: Naming) -> Report {
    let mut report =
        usable_xml(run, naming).unwrap_or_else(|| Report { cases: run.cases(naming), ..Report::default() });
    let is_hook = |case: &mut Case| case.outcome.failed() && HOOK_FAILURES.contains(&split_off_number(case.name()).0);
    let failed_hooks = report.cases.extract_if(.., is_hook);
    report.errors.extend(failed_hooks.map(|case| format!("{}: {}", case.suite, case.message)));
    if run.lost_a_jvm() {
        report.errors.push(format!("a JVM of {} ended before its tests did", run.path));
    }
    report
}

/// The XML comes first, since its reader also reads the reports from CI. But it cannot tell a plugin's retry of a
/// test from a namesake.
fn usable_xml(run: &TaskRun, naming: Naming) -> Option<Report> {
    let lacks_the_names = naming == Naming::ByMethod && run.has_display_names();
    if !run.has_ended() || run.lost_a_jvm() || run.has_retried() || lacks_the_names {
        return None;
    }
    let is_whole = |xml: &Report| xml.incomplete.is_none() && xml.cases.len() >= run.executions.len();
    read_reports(&run.xml, ANY_FORMAT).filter(is_whole)
}
