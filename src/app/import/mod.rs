//! Reads reports into the history.

mod copies;
mod file;
mod languages;
mod matching;
mod naming;
mod walk;

pub use file::Imported;
pub(super) use file::{Keeping, Purpose};

use super::App;
use super::evidence::SUMMARY_RULES;
use crate::model::time::now;
use crate::model::{Millis, Origin};
use crate::report::coverage::LineCoverage;
use crate::signature::{Signer, Version};
use crate::store::Store;
use crate::suite::own_command::ReportFile;
use anyhow::Result;
use file::Intake;
use matching::SourceTests;
use std::path::PathBuf;
use walk::Walk;

#[derive(Clone, Debug, Default)]
pub struct Imports {
    pub files: Vec<Imported>,
    /// The files in folders and archives that are no reports.
    pub ignored: Vec<String>,
    /// Those of the ignored files that look like reports. A gate has them among `files` instead, as refused.
    pub unread: Vec<Unread>,
    /// For a gate, the coverage files that lie in a folder named `coverage` among the reports.
    pub(super) coverage: LineCoverage,
}

/// A file in a folder or an archive that looks like a report, and was not read.
#[derive(Clone, Debug)]
pub struct Unread {
    pub path: String,
    pub why: String,
}

impl App {
    /// `at` dates the results whose report has no time. An error means that the store cannot be used; a file
    /// that is refused has its own error in the answer.
    pub fn import(&self, paths: &[PathBuf], origin: &Origin, at: Option<Millis>) -> Result<Imports> {
        let store = Store::open(&self.store)?;
        let imports = self.read_reports(&store, paths, origin, at.unwrap_or_else(now), Purpose::History)?;
        // This is done now so that the next look at the history is quick.
        store.catch_up_summaries(SUMMARY_RULES)?;
        store.announce();
        Ok(imports)
    }

    pub(super) fn read_reports(
        &self,
        store: &Store,
        paths: &[PathBuf],
        origin: &Origin,
        at: Millis,
        purpose: Purpose,
    ) -> Result<Imports> {
        let intake = Intake {
            store,
            source_tests: &SourceTests::new(self),
            signer: Signer::new(&self.repo),
            origin,
            version: Version::Reported(origin.commit.as_deref()),
            at,
            purpose,
            keeping: Keeping::Everything,
        };
        Walk::new(intake, &self.folder, paths).read()
    }

    /// Reads some of the files at the paths that were named for a command's reports, as a gate would.
    pub(super) fn read_listed_reports(
        &self,
        store: &Store,
        files: &[ReportFile],
        origin: &Origin,
        keeping: Keeping,
    ) -> Result<Imports> {
        let intake = Intake {
            store,
            source_tests: &SourceTests::new(self),
            signer: Signer::new(&self.repo),
            origin,
            version: Version::WorkingTree,
            at: now(),
            purpose: Purpose::Gate,
            keeping,
        };
        Walk::new(intake, &self.folder, &[]).read_listed(files)
    }
}
