//! Gathers Surefire's reports.
//!
//! Their folder cannot be chosen on the command line. So each process gives its reports a suffix of its own, which
//! keeps old ones out, and they are moved out of the sandbox when it ends.

use crate::model::{encoding, text};
use crate::report::{Case, LineSplitter, Report};
use crate::runner::interface::Launch;
use crate::runner::reading::Reading;
use crate::runner::report_files::{ANY_FORMAT, read_reports};
use crate::sandbox::{Collect, Job, JobPaths, JobResult, Observer};
use std::path::PathBuf;

/// What Surefire prints when a JVM dies. It says so nowhere else.
const JVM_DIED: &str = "The forked VM terminated without properly saying goodbye";

/// Where to look for the reports.
pub struct ReportSearch {
    pub folder: PathBuf,
    /// How many levels below the folder they may lie.
    pub depth: usize,
}

pub struct SurefireReading {
    reports: PathBuf,
    suffix: String,
    /// What stands for the test if its class starts and no report follows, as after a crash or a hang.
    unfinished_test: Option<Case>,
    classes_started: u64,
    has_a_jvm_died: bool,
    lines: LineSplitter,
}

impl SurefireReading {
    pub fn launch(job: Job, paths: &JobPaths, search: ReportSearch, unfinished_test: Option<Case>) -> Launch {
        let suffix = format!("flakelab{:x}", fastrand::u64(..));
        let mut job =
            job.args(["-Dmaven.test.failure.ignore=true"]).args([format!("-Dsurefire.reportNameSuffix={suffix}")]);
        job.collect = Some(Collect {
            from: search.folder,
            depth: search.depth,
            name_holds: suffix.clone(),
            to: paths.reports.clone(),
        });
        let reading = Self {
            reports: paths.reports.clone(),
            suffix,
            unfinished_test,
            classes_started: 0,
            has_a_jvm_died: false,
            lines: LineSplitter::default(),
        };
        Launch::new(job, reading)
    }
}

impl Observer for SurefireReading {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| {
            let line = text::clean(&encoding::decode(line));
            self.has_a_jvm_died |= line.contains(JVM_DIED);
            if line.trim_start_matches("[INFO] ").starts_with("Running ") {
                self.classes_started += 1;
            }
        });
    }

    fn progress(&mut self) -> u64 {
        self.classes_started
    }
}

impl Reading for SurefireReading {
    fn report(self: Box<Self>, _: &JobResult) -> Report {
        let mut report = match read_reports(&self.reports, ANY_FORMAT) {
            Some(report) => report,
            None if self.classes_started > 0 => {
                Report { cases: Vec::from_iter(self.unfinished_test), ..Report::default() }
            }
            None => Report::default(),
        };
        if self.has_a_jvm_died {
            report.errors.push("a forked JVM died".into());
        }
        let suffix_in_class = format!("({})", self.suffix);
        for case in &mut report.cases {
            case.suite = case.suite.replace(&suffix_in_class, "");
            // A failure outside any method, such as in `@BeforeAll`, is a case with no name.
            if case.name().is_empty() && case.outcome.failed() {
                report.errors.push(format!("{}: {}", case.suite, case.message));
            }
        }
        report
    }
}
