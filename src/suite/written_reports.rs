//! Finds the reports that a project's own reporters wrote into the tree during a run. They are output, and no inputs.

use crate::git::Repo;
use crate::report::{self, Input, Report};
use anyhow::Result;
use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const REPORT_ENDINGS: [&str; 5] = [".xml", ".json", ".html", ".tap", ".txt"];

/// The paths are absolute. A file that git tracks is never among them, since someone may have edited it meanwhile.
pub fn reports_written_since(repo: &Repo, start: SystemTime) -> Result<HashSet<PathBuf>> {
    let mut reports = HashSet::new();
    for file in repo.files()? {
        if !REPORT_ENDINGS.iter().any(|ending| file.ends_with(ending)) {
            continue;
        }
        let path = repo.root.join(&file);
        let was_written = path.metadata().and_then(|file| file.modified()).is_ok_and(|time| time >= start);
        let is_report = || file.to_lowercase().contains("report") || has_test_results(&path);
        if was_written && is_report() && repo.staged_content(&file)?.is_none() {
            reports.insert(path);
        }
    }
    Ok(reports)
}

fn has_test_results(path: &Path) -> bool {
    let read = || -> Result<Report> {
        let mut report = Report::default();
        report::read(&mut Input::new(File::open(path)?)?, &mut report)?;
        Ok(report)
    };
    read().is_ok_and(|report| !report.cases.is_empty())
}
