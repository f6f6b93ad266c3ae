//! Reads the launcher's journal into the cases that Surefire's report would have.

use crate::model::text;
use crate::report::failure::Account;
use crate::report::{Case, Report};
use crate::runner::interface::Launch;
use crate::runner::reading::Reading;
use crate::runner::report_files::ReportFiles;
use crate::sandbox::{Job, JobPaths, JobResult, Observer};

struct LauncherReading {
    journal: Box<dyn Reading>,
    lone_test: Option<Case>,
}

/// `lone_test` is the unfinished case of the test, if no other runs in its JVM. It is then to blame for a hang or a
/// crash in the hooks of its class too, as it is under a build tool.
pub fn launch(job: Job, paths: &JobPaths, lone_test: Option<Case>) -> Launch {
    let launch = ReportFiles::from_journal(paths).launch(job);
    Launch { reading: Box::new(LauncherReading { journal: launch.reading, lone_test }), ..launch }
}

impl Observer for LauncherReading {
    fn progress(&mut self) -> u64 {
        self.journal.progress()
    }
}

impl Reading for LauncherReading {
    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = self.journal.report(result);
        report.cases.iter_mut().for_each(spell_as_surefire);
        if report.incomplete.is_some() && !report.cases.iter().any(|case| case.open) {
            report.cases.extend(self.lone_test);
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
