//! How the report of one process is gathered.

use crate::model::Tally;
use crate::report::Report;
use crate::sandbox::{JobResult, Observer};

/// Follows a process as it runs, and gives its report when it has ended.
pub trait Reading: Observer {
    /// The results up to now. They feed live counters, and decide nothing.
    fn so_far(&mut self) -> Tally {
        Tally::default()
    }

    /// Whether the processes after this one in a suite need it to succeed, as tests need their build.
    fn is_prerequisite(&self) -> bool {
        false
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report;
}

/// Follows a process as `reading` does, and lets `amend` change the report at the end.
pub fn amended(reading: Box<dyn Reading>, amend: impl FnOnce(&mut Report, &JobResult) + 'static) -> Box<dyn Reading> {
    Box::new(Amended { reading, amend })
}

struct Amended<Amend> {
    reading: Box<dyn Reading>,
    amend: Amend,
}

impl<Amend> Observer for Amended<Amend> {
    fn output(&mut self, bytes: &[u8]) {
        self.reading.output(bytes);
    }

    fn progress(&mut self) -> u64 {
        self.reading.progress()
    }
}

impl<Amend: FnOnce(&mut Report, &JobResult)> Reading for Amended<Amend> {
    fn so_far(&mut self) -> Tally {
        self.reading.so_far()
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = self.reading.report(result);
        (self.amend)(&mut report, result);
        report
    }
}
