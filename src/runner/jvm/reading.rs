//! Reads the launcher's journal into the cases that Surefire's report would have.

use crate::model::text;
use crate::report::failure::Account;
use crate::report::{Case, Report};
use crate::runner::interface::Launch;
use crate::runner::reading::Reading;
use crate::runner::report_files::ReportFiles;
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use std::path::PathBuf;

const NO_OVERLAP: &str = "the project's settings did not let another test run at the same time";

/// The tests that share the JVM with the judged one.
pub enum OtherTests {
    /// It runs alone, and this is its unfinished case. It is then to blame for a hang or a crash in the hooks of its
    /// class too, as it is under a build tool.
    None(Box<Case>),
    Before,
    Beside,
}

struct LauncherReading {
    journal: Box<dyn Reading>,
    others: OtherTests,
    proof_of_overlap: PathBuf,
}

/// The file that `Rendezvous.java` creates once the judged test has run at the same time as another.
pub fn proof_of_overlap(paths: &JobPaths) -> PathBuf {
    paths.reports.join("overlap")
}

pub fn launch(job: Job, paths: &JobPaths, others: OtherTests) -> Launch {
    let launch = ReportFiles::from_journal(paths).launch(job);
    let reading = LauncherReading { journal: launch.reading, others, proof_of_overlap: proof_of_overlap(paths) };
    Launch { reading: Box::new(reading), ..launch }
}

impl Observer for LauncherReading {
    fn progress(&mut self) -> u64 {
        self.journal.progress()
    }
}

impl Reading for LauncherReading {
    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let Self { journal, others, proof_of_overlap } = *self;
        let mut report = journal.report(result);
        report.cases.iter_mut().for_each(spell_as_surefire);
        let has_stopped_between_tests = report.incomplete.is_some() && !report.cases.iter().any(|case| case.open);
        match others {
            OtherTests::None(unfinished) if has_stopped_between_tests => report.cases.push(*unfinished),
            // Neither a pass nor a failure then says anything of running beside the others.
            OtherTests::Beside if !proof_of_overlap.exists() => {
                report.cases.clear();
                report.errors.push(NO_OVERLAP.into());
            }
            _ => {}
        }
        report
    }
}

/// The journal has the class in place of a file, and an exception's whole message beside its trace.
fn spell_as_surefire(case: &mut Case) {
    case.suite = case.file.take().unwrap_or_default();
    for account in &mut case.separate_accounts {
        if let Account::Trace { message, .. } = account {
            message.clone_from(&case.message);
        }
    }
    case.message = text::headline(&case.message);
}
