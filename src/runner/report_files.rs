//! The reading for runners that write their results to files.
//!
//! The files lie in the attempt's own folder, so none can be stale. There are up to three: the runner's report, the
//! journal in which our helper notes each test's start and end, and the errors that the helper saw go unhandled.

use super::incident::{Incident, Suspects};
use super::interface::Launch;
use super::reading::Reading;
use crate::model::{FailureKind, Outcome, Tally, text};
use crate::report::{self, Case, Input, Report, Sink, journal};
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use anyhow::Result;
use serde::Deserialize;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// Reads one format of report.
pub type Reader = fn(&mut Input, &mut dyn Sink) -> Result<()>;

/// Reads whatever `import` can.
pub const ANY_FORMAT: Reader = |input, sink| report::read(input, sink).map(drop);

pub struct ReportFiles {
    journal: PathBuf,
    runner_report: Option<RunnerReport>,
    /// Set if the helper looks out for unhandled errors.
    suspects: Option<Suspects>,
    /// How much of the journal [`Reading::so_far`] has counted.
    bytes_counted: u64,
    tally: Tally,
}

/// The runner's own report: a file, or a folder of XML files.
struct RunnerReport {
    path: PathBuf,
    reader: Reader,
}

/// One line of the file of unhandled errors.
#[derive(Deserialize)]
struct UnhandledError {
    message: String,
    detail: String,
}

impl ReportFiles {
    /// Takes the results from our helper's journal.
    pub fn from_journal(paths: &JobPaths) -> Self {
        Self {
            journal: paths.reports.join("journal"),
            runner_report: None,
            suspects: None,
            bytes_counted: 0,
            tally: Tally::default(),
        }
    }

    /// Takes the results from the runner's own report. The journal speaks only for a test that the report lacks.
    pub fn from_report(paths: &JobPaths, report: &Path, reader: Reader) -> Self {
        Self { runner_report: Some(RunnerReport { path: report.into(), reader }), ..Self::from_journal(paths) }
    }

    /// Also reads the errors that the helper saw go unhandled.
    pub fn with_unhandled_errors(self, suspects: Suspects) -> Self {
        Self { suspects: Some(suspects), ..self }
    }

    /// Launches a job whose helper writes the journal. The journal appears when the first test starts.
    pub fn launch(self, job: Job) -> Launch {
        Launch {
            job: job.env("FLAKELAB_JOURNAL", &self.journal),
            start_signal: Some(self.journal.clone()),
            reading: Box::new(self),
        }
    }

    /// The whole lines that have been added to the journal since the last call.
    fn new_lines(&mut self) -> io::Result<Vec<u8>> {
        let mut file = File::open(&self.journal)?;
        file.seek(SeekFrom::Start(self.bytes_counted))?;
        let mut lines = Vec::new();
        file.read_to_end(&mut lines)?;
        lines.truncate(memchr::memrchr(b'\n', &lines).map_or(0, |newline| newline + 1));
        self.bytes_counted += lines.len() as u64;
        Ok(lines)
    }

    fn results(&self, result: &JobResult) -> Report {
        let journal = read_reports(&self.journal, journal::read).unwrap_or_default();
        let own = self.runner_report.as_ref().and_then(|own| read_reports(&own.path, own.reader));
        let Some(mut report) = own else { return journal };
        if report.errors.is_empty() {
            for started in journal.cases.into_iter().filter(|case| case.open) {
                restore_lost_test(&mut report, started, result);
            }
        }
        // The helper may have seen errors that the runner's own report leaves out.
        if report.errors.is_empty() {
            report.errors = journal.errors;
        }
        report
    }

    fn first_unhandled_error(&self) -> Option<Incident> {
        let lines = fs::read(self.journal.with_extension("unhandled")).ok()?;
        let error: UnhandledError = serde_json::Deserializer::from_slice(&lines).into_iter().next()?.ok()?;
        Some(Incident {
            kind: FailureKind::UnhandledError,
            message: format!("unhandled error: {}", text::headline(&error.message)),
            detail: error.detail,
        })
    }
}

impl Observer for ReportFiles {
    fn progress(&mut self) -> u64 {
        fs::metadata(&self.journal).map_or(0, |journal| journal.len())
    }
}

impl Reading for ReportFiles {
    fn so_far(&mut self) -> Tally {
        let lines = self.new_lines().unwrap_or_default();
        // Where the runner's own report has the result, a helper only says what it has `seen`.
        for key in ["outcome", "seen"] {
            for outcome in [Outcome::Pass, Outcome::Fail] {
                let field = format!(r#""{key}":"{outcome}""#);
                self.tally.count(outcome, memchr::memmem::find_iter(&lines, &field).count() as u32);
            }
        }
        self.tally
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = self.results(result);
        // A project may tell its runner to tolerate such errors, and then the runner succeeds.
        if let Some(suspects) = self.suspects
            && !result.succeeded()
            && let Some(incident) = self.first_unhandled_error()
        {
            incident.add_to(&mut report, suspects);
        }
        report
    }
}

/// A runner that loses a test in mid-run may still write a report, without the test or with it as not run.
fn restore_lost_test(report: &mut Report, started: Case, result: &JobResult) {
    let full_name = started.names.join(" ");
    let is_same = |case: &Case| case.file == started.file && case.names.join(" ") == full_name;
    let is_accounted_for = |case: &Case| is_same(case) && (case.outcome.observed() || result.succeeded());
    if !report.cases.iter().any(is_accounted_for) {
        report.cases.retain(|case| !is_same(case));
        report.cases.push(started);
    }
}

/// Reads a file, or the XML files of a folder. Returns `None` if there is nothing to read.
pub fn read_reports(path: &Path, reader: Reader) -> Option<Report> {
    let files = report_files_at(path);
    if files.is_empty() {
        return None;
    }
    let mut report = Report::default();
    for file in &files {
        if let Err(error) = read_file(file, reader, &mut report) {
            report.incomplete(format!("{error:#}"));
        }
    }
    Some(report)
}

fn read_file(path: &Path, reader: Reader, report: &mut Report) -> Result<()> {
    reader(&mut Input::new(File::open(path)?)?, report)
}

fn report_files_at(path: &Path) -> Vec<PathBuf> {
    let is_xml = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "xml");
    let mut files: Vec<PathBuf> = match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_xml).collect(),
        Err(_) => vec![path.into()],
    };
    files.retain(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0));
    files.sort();
    files
}
