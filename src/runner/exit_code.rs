//! The reading for a program that writes no report, so that its exit code is all there is.

use super::reading::Reading;
use crate::model::Outcome;
use crate::report::{Case, Report, failure};
use crate::sandbox::{Ending, Exit, JobResult, Observer};

/// A shell's exit code for a program that it found and could not start.
const NOT_EXECUTABLE: i32 = 126;
/// A shell's exit code for a program that it did not find.
const NOT_FOUND: i32 = 127;

/// Reports one case without a name, or an error if the program could not be started.
pub struct ExitCodeReading;

impl Observer for ExitCodeReading {}

impl Reading for ExitCodeReading {
    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let nameless = |outcome| Case::new("", Vec::new(), outcome);
        let mut report = Report::default();
        match result.ending {
            Ending::Exited(Exit::Code(0)) => report.cases.push(nameless(Outcome::Pass)),
            Ending::Exited(exit @ Exit::Code(NOT_EXECUTABLE | NOT_FOUND)) => report.errors.push(describe(exit, result)),
            Ending::Exited(exit @ Exit::Code(_)) => {
                report.cases.push(Case { message: describe(exit, result), ..nameless(Outcome::Fail) });
            }
            _ => report.cases.push(Case { open: true, ..nameless(Outcome::Fatal) }),
        }
        report
    }
}

fn describe(exit: Exit, result: &JobResult) -> String {
    format!("{exit}: {}", failure::complaint(&result.output)).trim_end_matches([':', ' ']).to_owned()
}
