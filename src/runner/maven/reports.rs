//! Gathers the reports of a whole build, and says where they fall short of what the build did.

use super::console::{Console, Seen};
use super::pom::{FAILSAFE, POM, Poms, SUREFIRE};
use super::reading::{Mark, failures_outside_tests};
use crate::detect::JvmNames;
use crate::model::{Outcome, text};
use crate::report::{Case, Report, failure};
use crate::runner::files::{read_text, repository_path};
use crate::runner::jvm::suite;
use crate::runner::reading::Reading;
use crate::runner::report_files::{ANY_FORMAT, read_reports};
use crate::sandbox::{Ending, JobResult, Observer};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// Folders that hold no reports, and may be large.
const NOT_SEARCHED: [&str; 5] = [".git", "node_modules", "src", "classes", "test-classes"];
/// The schema that Surefire's and Failsafe's reports name. TestNG writes copies beside them, which do not.
const SCHEMA_ENDING: &str = "-test-report";

/// Each case gets its module's folder as its file, and its execution as its variant if it ran in several.
pub struct BuildReading {
    pub root: PathBuf,
    pub reactor: PathBuf,
    pub mark: Mark,
    pub names: Arc<JvmNames>,
    /// The file system's time just before the build.
    pub started_at: SystemTime,
    pub console: Console,
}

impl BuildReading {
    /// The files with our mark, and the reports of executions for which the POM has chosen another suffix.
    fn written_files(&self) -> Vec<PathBuf> {
        let mut walk = ignore::WalkBuilder::new(&self.reactor);
        walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name));
        let files = walk.build().flatten().map(ignore::DirEntry::into_path);
        files.filter(|file| self.is_marked(file) || self.is_unmarked_report(file)).collect()
    }

    fn is_marked(&self, file: &Path) -> bool {
        file_name(file).contains(&self.mark.0)
    }

    fn is_unmarked_report(&self, file: &Path) -> bool {
        let is_new = || file.metadata().and_then(|about| about.modified()).is_ok_and(|at| at >= self.started_at);
        // Tests of plugins run builds of their own under `target`, and some of those are meant to fail.
        let is_of_inner_build = || self.module_of(file).iter().any(|folder| folder == "target");
        is_report(file) && is_new() && !is_of_inner_build() && read_text(file).contains(SCHEMA_ENDING)
    }

    /// The folder of the module that wrote a file, from the repository's root.
    fn module_of(&self, file: &Path) -> PathBuf {
        let module = file.ancestors().find(|folder| folder.join(POM).is_file());
        repository_path(&self.root, module.unwrap_or(&self.reactor)).into()
    }

    /// The execution's ID. An execution with a suffix of its own goes by the report's folder.
    fn execution_of(&self, file: &Path) -> String {
        match file_name(file).split_once(&format!("{}-", self.mark.0)) {
            Some((_, id)) => id.trim_end_matches(".xml").to_owned(),
            None => file.parent().map_or("", file_name).to_owned(),
        }
    }

    fn read(&self) -> Report {
        let mut whole = Report::default();
        for file in self.written_files() {
            if let Some(report) = is_report(&file).then(|| read_reports(&file, ANY_FORMAT)).flatten() {
                let module = self.module_of(&file).to_string_lossy().into_owned();
                let placed =
                    |case| Case { file: Some(module.clone()), variant: Some(self.execution_of(&file)), ..case };
                whole.cases.extend(report.cases.into_iter().map(placed));
                whole.errors.extend(report.errors);
                whole.incomplete = whole.incomplete.or(report.incomplete);
            }
            if self.is_marked(&file) {
                let _ = fs::remove_file(file);
            }
        }
        self.mark.remove_from(&mut whole);
        suite::drop_lone_variants(&mut whole.cases, &self.names);
        whole
    }

    /// A POM may skip the tests after a failure, which no option overrides. The reports then show plain skips.
    fn module_that_stopped_early<'a>(&self, cases: &'a [Case]) -> Option<&'a str> {
        let failed = cases.iter().filter(|case| case.outcome.failed());
        let modules: BTreeSet<&str> = failed.filter_map(|case| case.file.as_deref()).collect();
        modules.into_iter().find(|&module| {
            let poms = Poms::of(&self.root.join(module));
            let mut limits =
                [SUREFIRE, FAILSAFE].into_iter().flat_map(|plugin| poms.settings(plugin, "skipAfterFailureCount"));
            let has_skips =
                cases.iter().any(|case| case.outcome == Outcome::Skip && case.file.as_deref() == Some(module));
            has_skips && limits.any(|limit| limit != "0")
        })
    }
}

impl Observer for BuildReading {
    fn output(&mut self, bytes: &[u8]) {
        self.console.push(bytes);
    }

    fn progress(&mut self) -> u64 {
        self.console.seen.classes_started.len() as u64 + self.console.seen.goals_started
    }
}

impl Reading for BuildReading {
    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = self.read();
        let seen = &self.console.seen;
        report.errors.extend(seen.trouble.iter().copied().map(String::from));
        report.errors.extend(failures_outside_tests(&report.cases));
        report.errors.extend(unreported_failures(seen, &report.cases));
        if let Some(module) = self.module_that_stopped_early(&report.cases) {
            report.errors.push(format!("skipAfterFailureCount may have skipped tests in ./{module} after a failure"));
        }
        // The build was told to ignore failed tests, so none of them accounts for this.
        if matches!(result.ending, Ending::Exited(_)) && !result.succeeded() {
            let why = seen.failed_goal.clone().unwrap_or_else(|| failure::complaint(&result.output));
            report.errors.push(format!("the build stopped, and its later goals did not run: {why}"));
        }
        report
    }
}

fn file_name(file: &Path) -> &str {
    file.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_report(file: &Path) -> bool {
    file_name(file).starts_with("TEST-") && file_name(file).ends_with(".xml")
}

/// A POM may turn reports off, and some versions of Surefire write one class's report over another's.
fn unreported_failures(seen: &Seen, cases: &[Case]) -> Option<String> {
    let failed_at_first = cases.iter().filter(|case| case.attempt == 1 && case.outcome.failed()).count();
    let passed_later = cases.iter().filter(|case| case.attempt > 1 && case.outcome == Outcome::Pass).count();
    let reported = failed_at_first.saturating_sub(passed_later);
    let counted = text::count(seen.failures, "failed test");
    (reported < seen.failures).then(|| format!("Maven counted {counted}, and its XML reports have {reported}"))
}
