//! Judges reports that were made elsewhere, as one run.

use super::early_stop::CommandBy;
use super::import::{Imported, Purpose};
use super::judge::CoverageInput;
use super::{App, GateOptions, RunReport};
use crate::model::time::now;
use crate::model::{Millis, Origin, text};
use crate::policy::join::Joined;
use crate::store::{Store, new_uuid};
use anyhow::Result;
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct GateRequest {
    pub files: Vec<PathBuf>,
    pub origin: Origin,
    /// The reports are not of the whole suite.
    pub partial: bool,
    /// How many reports there should be. Other tools' reports do not know of each other.
    pub expect: Option<usize>,
    pub judging: GateOptions,
}

impl App {
    pub fn gate(&self, request: &GateRequest) -> Result<RunReport> {
        self.gate_at(request, now())
    }

    /// `at` is the time of the reports that do not give their own.
    pub(super) fn gate_at(&self, request: &GateRequest, at: Millis) -> Result<RunReport> {
        let store = Store::open(&self.store)?;
        let origin = Origin { target: request.judging.target(), ..request.origin.clone() };
        let imports = self.read_reports(&store, &self.without_repeats(&request.files), &origin, at, Purpose::Gate)?;

        let gaps = gaps_of_files(&imports.files, request.expect);
        let joined = Joined::of(imports.files.into_iter().map(|file| file.batches).collect());
        let mut run = joined.run(&request.origin, request.partial, gaps, at);
        run.id = new_uuid();
        run.branch = request.judging.branch.clone().or(run.branch);
        run.series = request.judging.project.clone();
        let tests = joined.into_tests();
        // Each of our own runs has looked for an early stop itself, and has said so in its events.
        if run.parts.is_empty() {
            let stop = self.early_stop(&store, &run, &tests, CommandBy::Others)?;
            run.extent.gaps.extend(stop);
        }
        self.judge(&store, run, tests, &request.judging, CoverageInput::among_reports(imports.coverage))
    }

    /// Keeps the first of several paths to one file, which overlapping globs would otherwise count twice.
    fn without_repeats(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let mut seen = HashSet::new();
        let is_new =
            |path: &&PathBuf| seen.insert(self.folder.join(path).canonicalize().unwrap_or_else(|_| path.into()));
        paths.iter().filter(is_new).cloned().collect()
    }
}

fn gaps_of_files(files: &[Imported], expected: Option<usize>) -> Vec<String> {
    let mut gaps = Vec::new();
    if files.is_empty() {
        gaps.push("no report was given".into());
    }
    if let Some(expected) = expected.filter(|&expected| files.len() < expected) {
        gaps.push(format!("{} came, of {expected}", text::count(files.len(), "report")));
    }
    for file in files {
        gaps.extend(gaps_of_file(file).iter().map(|gap| format!("{}: {gap}", file.path)));
    }
    gaps
}

pub(super) fn gaps_of_file(file: &Imported) -> Vec<String> {
    let mut gaps = Vec::from_iter(file.error.clone());
    gaps.extend(file.incomplete_because.iter().map(|why| format!("it is incomplete: {why}")));
    gaps.extend(file.run_errors.iter().cloned());
    if gaps.is_empty() && file.batches.is_empty() {
        gaps.push("it holds no result".into());
    }
    gaps
}
