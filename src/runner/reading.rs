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
