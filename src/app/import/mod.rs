//! Reads reports into the history.

mod file;
mod languages;
mod matching;
mod naming;

pub use file::Imported;
pub(super) use file::Purpose;

use super::App;
use super::evidence::SUMMARY_RULES;
use crate::model::time::now;
use crate::model::{Millis, Origin};
use crate::report::archive::{self, Found};
use crate::report::coverage::LineCoverage;
use crate::report::{Input, Unrecognised};
use crate::store::{Store, StoreError};
use anyhow::Result;
use file::Intake;
use matching::SourceTests;
use std::path::{Path, PathBuf};

/// To a gate, a file with one of these endings that cannot be read is a report that was lost.
const REPORT_ENDINGS: [&str; 3] = [".xml", ".trx", ".tap"];

#[derive(Clone, Debug, Default)]
pub struct Imports {
    pub files: Vec<Imported>,
    /// The files in folders and archives that are no reports.
    pub ignored: Vec<String>,
    /// For a gate, the coverage files that lie in a folder named `coverage` among the reports.
    pub(super) coverage: LineCoverage,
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
        let source_tests = SourceTests::new(self);
        let intake = Intake { store, source_tests: &source_tests, origin, at, purpose };
        let mut walk = Walk { intake, imports: Imports::default() };
        for path in paths {
            walk.read_path(&self.folder, path)?;
        }
        Ok(walk.imports)
    }
}

/// Goes through files, folders and archives, and sorts what it finds into reports and other files.
struct Walk<'a> {
    intake: Intake<'a>,
    imports: Imports,
}

impl Walk<'_> {
    fn read_path(&mut self, folder: &Path, path: &Path) -> Result<()> {
        let files_before = self.imports.files.len();
        let full_path = if path == Path::new("-") { path.into() } else { folder.join(path) };
        // Files are named as the user named them.
        let hidden_prefix = if path.is_relative() { format!("{}/", folder.display()) } else { String::new() };
        let mut result = Ok(());
        archive::each(&full_path, &mut |found| {
            if result.is_ok() {
                let name = found.name.strip_prefix(&hidden_prefix).unwrap_or(found.name).to_owned();
                result = self.read_file(name, found);
            }
        });
        result?;
        if self.imports.files.len() == files_before {
            self.refuse(
                path.to_string_lossy().into(),
                "it holds no test report. docs/formats.md lists the formats".into(),
            );
        }
        Ok(())
    }

    /// Fails only if the store does.
    fn read_file(&mut self, name: String, found: Found) -> Result<()> {
        let mut input = match found.content.and_then(Input::new) {
            Ok(input) => input,
            Err(error) => return self.set_aside(name, found.is_named, error),
        };
        let is_for_gate = self.intake.purpose == Purpose::Gate;
        if is_for_gate && !found.is_named && is_in_coverage_folder(&name) && LineCoverage::recognises(&input.head) {
            self.add_coverage(&mut input);
            self.imports.ignored.push(name);
            return Ok(());
        }

        let is_empty = input.head.trim().is_empty();
        match self.intake.read(&name, input) {
            Ok(mut file) if found.is_cut_off.get() => {
                file.incomplete = true;
                file.incomplete_because = Some("its gzip data is cut off".into());
                self.imports.files.push(file);
            }
            Ok(_) if is_empty && !found.is_named && !name.contains(".xml") && !name.contains(".json") => {
                self.imports.ignored.push(name);
            }
            Ok(file) => self.imports.files.push(file),
            Err(error) => {
                let must_be_a_report = found.is_named || (is_for_gate && is_lost_report(&name, &error));
                return self.set_aside(name, must_be_a_report, error);
            }
        }
        Ok(())
    }

    /// Deals with a file that could not be imported.
    fn set_aside(&mut self, name: String, must_be_a_report: bool, error: anyhow::Error) -> Result<()> {
        if error.is::<StoreError>() {
            return Err(error);
        }
        if error.is::<Unrecognised>() && !must_be_a_report {
            self.imports.ignored.push(name);
        } else {
            self.refuse(name, format!("{error:#}"));
        }
        Ok(())
    }

    fn refuse(&mut self, path: String, why: String) {
        self.imports.files.push(Imported { path, error: Some(why), ..Imported::default() });
    }

    /// A damaged file adds nothing, not even the lines before the damage.
    fn add_coverage(&mut self, input: &mut Input) {
        let mut lines = self.imports.coverage.clone();
        if lines.read(input).is_ok() {
            self.imports.coverage = lines;
        }
    }
}

/// XML of some other kind is no report, but a file that is named like one and is not even XML was one.
fn is_lost_report(name: &str, error: &anyhow::Error) -> bool {
    let is_other_xml = matches!(error.downcast_ref(), Some(Unrecognised::Xml { .. }));
    !is_other_xml && REPORT_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// `!` is what separates an archive from the name of a file in it.
fn is_in_coverage_folder(name: &str) -> bool {
    name.rsplit(['/', '!']).nth(1) == Some("coverage")
}
