//! Goes through files, folders and archives, and sorts what it finds into reports, lost reports and other files.

use super::copies::{self, Copies};
use super::file::{Imported, Intake, Purpose};
use super::{Imports, Unread};
use crate::report::archive::{self, Found};
use crate::report::coverage::LineCoverage;
use crate::report::{Input, Unrecognised, likeness};
use crate::store::StoreError;
use crate::suite::own_command::ReportFile;
use anyhow::Result;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub(super) struct Walk<'a> {
    intake: Intake<'a>,
    /// The folder that relative paths start from.
    folder: &'a Path,
    paths: &'a [PathBuf],
    copies: Copies,
    imports: Imports,
}

/// A file that was found, as far as it is known when it cannot be imported.
struct Candidate {
    name: String,
    is_named: bool,
    /// The start of its text. There is none if it could not be opened.
    head: Option<String>,
}

impl<'a> Walk<'a> {
    pub fn new(intake: Intake<'a>, folder: &'a Path, paths: &'a [PathBuf]) -> Self {
        Self { intake, folder, paths, copies: Copies::default(), imports: Imports::default() }
    }

    /// Fails only if the store does.
    pub fn read(mut self) -> Result<Imports> {
        for path in self.paths {
            self.read_path(path)?;
        }
        if self.is_for_gate() {
            copies::drop_outer_classes(&mut self.imports);
        }
        Ok(self.imports)
    }

    /// Like [`Walk::read`], for files that have been picked out of their folders already.
    pub fn read_listed(mut self, files: &[ReportFile]) -> Result<Imports> {
        let listed: HashSet<&Path> = files.iter().map(|file| file.path.as_path()).collect();
        for file in files {
            // A report is passed over as a copy only if the original is read, and TestNG puts that one folder up.
            let folder = file.path.parent().unwrap_or(&file.path);
            let has_original = listed.contains(folder.with_file_name(copies::TESTNG_RESULTS).as_path());
            let top = if has_original { folder.parent().unwrap_or(folder) } else { folder };
            self.read_each(&file.path, top, file.is_named, &format!("{}/", self.folder.display()))?;
        }
        copies::drop_outer_classes(&mut self.imports);
        Ok(self.imports)
    }

    fn read_each(&mut self, path: &Path, top: &Path, is_named: bool, hidden_prefix: &str) -> Result<()> {
        let mut result = Ok(());
        archive::each(path, &mut |found| {
            if result.is_ok() {
                let name = found.name.strip_prefix(hidden_prefix).unwrap_or(found.name).to_owned();
                result = self.read_file(name, Found { is_named: found.is_named && is_named, ..found }, top);
            }
        });
        result
    }

    fn is_for_gate(&self) -> bool {
        self.intake.purpose == Purpose::Gate
    }

    fn read_path(&mut self, path: &Path) -> Result<()> {
        let files_before = self.imports.files.len();
        let full_path = if path == Path::new("-") { path.into() } else { self.folder.join(path) };
        // Files are named as the user named them.
        let hidden_prefix = if path.is_relative() { format!("{}/", self.folder.display()) } else { String::new() };
        self.read_each(&full_path, &full_path, true, &hidden_prefix)?;
        if self.imports.files.len() == files_before {
            let why = "it holds no test report. docs/formats.md lists the formats";
            self.refuse(path.to_string_lossy().into(), why.into());
        }
        Ok(())
    }

    /// `top` is the path that the user gave, under which the file was found.
    fn read_file(&mut self, name: String, found: Found, top: &Path) -> Result<()> {
        let is_named = found.is_named;
        let mut input = match found.content.and_then(Input::new) {
            Ok(input) => input,
            Err(error) => return self.set_aside(Candidate { name, is_named, head: None }, error),
        };
        if !is_named && self.passes_over(Path::new(found.name), top, &mut input) {
            self.imports.ignored.push(name);
            return Ok(());
        }

        let head = input.head.clone();
        match self.intake.read(&name, input) {
            Ok(mut file) => {
                if found.is_cut_off.get() {
                    file.incomplete = true;
                    file.incomplete_because = Some("its gzip data is cut off".into());
                }
                self.imports.files.push(file);
                Ok(())
            }
            Err(error) => self.set_aside(Candidate { name, is_named, head: Some(head) }, error),
        }
    }

    /// Whether a file in a folder or an archive is known to add no result. Coverage is taken from it on the way.
    fn passes_over(&mut self, path: &Path, top: &Path, input: &mut Input) -> bool {
        let name = path.to_string_lossy();
        if input.is_blank() {
            return !likeness::is_named_like_report(&name);
        }
        if self.is_for_gate() && is_in_coverage_folder(&name) && LineCoverage::recognises(&input.head) {
            self.add_coverage(input);
            return true;
        }
        self.copies.is_copy(path, top, &input.head)
    }

    /// Deals with a file that could not be imported.
    fn set_aside(&mut self, file: Candidate, error: anyhow::Error) -> Result<()> {
        if error.is::<StoreError>() {
            return Err(error);
        }
        let why = format!("{error:#}");
        let found = error.downcast_ref::<Unrecognised>();
        let is_damaged = matches!(found, None | Some(Unrecognised::BrokenJson { .. }));
        if !file.is_named && !self.is_lost_report(&file, found) {
            self.imports.ignored.push(file.name);
        } else if file.is_named || is_damaged || self.is_for_gate() {
            self.refuse(file.name, why);
        } else {
            self.imports.ignored.push(file.name.clone());
            self.imports.unread.push(Unread { path: file.name, why });
        }
        Ok(())
    }

    fn is_lost_report(&self, file: &Candidate, found: Option<&Unrecognised>) -> bool {
        match found {
            Some(Unrecognised::Link { target: Some(target) }) if self.is_read_anyway(target) => false,
            Some(found) => likeness::looks_like_report(&file.name, file.head.as_deref().unwrap_or_default(), found),
            // A file that was opened has failed as a report of a known format.
            None => file.head.is_some() || likeness::may_be_report(&file.name),
        }
    }

    fn is_read_anyway(&self, target: &Path) -> bool {
        let mut given = self.paths.iter().filter_map(|path| self.folder.join(path).canonicalize().ok());
        given.any(|path| target.starts_with(path))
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

/// `!` is what separates an archive from the name of a file in it.
fn is_in_coverage_folder(name: &str) -> bool {
    name.rsplit(['/', '!']).nth(1) == Some("coverage")
}
