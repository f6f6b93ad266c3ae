//! How one attempt's report is gathered.

use crate::model::{Outcome, Tally};
use crate::report::{Case, Input, Report, Sink, journal};
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// Follows an attempt, and then gives its report.
pub trait Reading: Observer {
    /// For live counters only.
    fn so_far(&mut self) -> Tally {
        Tally::default()
    }

    fn report(self: Box<Self>, ran: &JobResult) -> Report;
}

pub type Reader = fn(&mut Input, &mut dyn Sink) -> anyhow::Result<()>;

/// Whatever `import` can read.
pub const ANY_FORMAT: Reader = |input, sink| crate::report::read(input, sink).map(drop);

/// Reports in the attempt's own folder, so that none can be stale.
pub struct Files {
    journal: PathBuf,
    official: Option<(PathBuf, Reader)>,
    /// How much of the journal has been counted, and what it held.
    counted: (u64, Tally),
}

impl Files {
    /// Only our helper's journal.
    pub fn journal(place: &JobPaths) -> Self {
        Self { journal: place.reports.join("journal"), official: None, counted: Default::default() }
    }

    /// The runner's own report, a file or a folder of them. The journal speaks only for a test that this lacks.
    pub fn official(place: &JobPaths, path: &Path, reader: Reader) -> Self {
        Self { official: Some((path.into(), reader)), ..Self::journal(place) }
    }

    /// Tells the job's helper where the journal is.
    pub fn with(self, job: Job) -> (Job, Box<dyn Reading>) {
        (job.env("FLAKELAB_JOURNAL", &self.journal), Box::new(self))
    }
}

impl Observer for Files {
    fn progress(&mut self) -> u64 {
        fs::metadata(&self.journal).map_or(0, |journal| journal.len())
    }
}

impl Reading for Files {
    fn so_far(&mut self) -> Tally {
        let ((read, tally), mut news) = (&mut self.counted, Vec::new());
        let _ = fs::File::open(&self.journal)
            .and_then(|mut file| file.seek(SeekFrom::Start(*read)).and_then(|_| file.read_to_end(&mut news)));
        news.truncate(memchr::memrchr(b'\n', &news).map_or(0, |at| at + 1));
        *read += news.len() as u64;
        // Where the runner's own report has the result, a helper only says what it has `seen`.
        for (key, outcome) in
            ["outcome", "seen"].into_iter().flat_map(|key| [(key, Outcome::Pass), (key, Outcome::Fail)])
        {
            tally.count(outcome, memchr::memmem::find_iter(&news, &format!("\"{key}\":\"{outcome}\"")).count() as u32);
        }
        *tally
    }

    fn report(self: Box<Self>, ran: &JobResult) -> Report {
        let (mut report, mut noted) = (Report::default(), Report::default());
        read_files(&self.journal, journal::read, &mut noted);
        if !self.official.is_some_and(|(path, reader)| read_files(&path, reader, &mut report)) {
            return noted;
        }
        // A runner that loses a test in mid-run may still write a report, without it or with it as not run.
        for lost in noted.cases.into_iter().filter(|case| case.open && report.errors.is_empty()) {
            let is_same = |case: &Case| case.file == lost.file && case.names.join(" ") == lost.names.join(" ");
            if !report.cases.iter().any(|case| is_same(case) && (case.outcome.observed() || ran.succeeded())) {
                report.cases.retain(|case| !is_same(case));
                report.cases.push(lost);
            }
        }
        report
    }
}

/// Returns whether there was anything to read.
pub fn read_files(path: &Path, reader: Reader, report: &mut Report) -> bool {
    let mut files: Vec<PathBuf> = match fs::read_dir(path) {
        Ok(entries) => entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|file| file.extension().is_some_and(|it| it == "xml"))
            .collect(),
        Err(_) => vec![path.into()],
    };
    files.retain(|file| file.metadata().is_ok_and(|file| file.len() > 0));
    files.sort();
    for file in &files {
        let read = fs::File::open(file).map_err(Into::into).and_then(|file| reader(&mut Input::new(file)?, report));
        if let Err(error) = read {
            report.incomplete(format!("{error:#}"));
        }
    }
    !files.is_empty()
}
