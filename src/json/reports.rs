//! The answers of `import` and `export`.

use crate::app::{Imported, Imports};
use crate::model;
use serde::Serialize;

#[derive(Serialize)]
pub struct Import {
    files: Vec<File>,
    /// The files in folders and archives that are not reports.
    ignored: Vec<String>,
    /// Those of the ignored files that look like reports.
    unread: Vec<Unread>,
    origin: Origin,
}

#[derive(Serialize)]
struct Unread {
    path: String,
    why: String,
}

impl Import {
    pub fn new(imports: &Imports, origin: &model::Origin) -> Self {
        Self {
            files: imports.files.iter().map(File::from).collect(),
            ignored: imports.ignored.clone(),
            unread: imports
                .unread
                .iter()
                .map(|file| Unread { path: file.path.clone(), why: file.why.clone() })
                .collect(),
            origin: Origin::from(origin),
        }
    }
}

/// What became of one report. The counts are of attempts.
#[derive(Serialize)]
struct File {
    path: String,
    format: Option<&'static str>,
    passed: u64,
    failed: u64,
    skipped: u64,
    unobserved: u64,
    cached: u64,
    added: u64,
    passed_over: u64,
    incomplete: bool,
    incomplete_because: Option<String>,
    run_errors: Vec<String>,
    error: Option<String>,
}

impl From<&Imported> for File {
    fn from(file: &Imported) -> Self {
        Self {
            path: file.path.clone(),
            format: file.format,
            passed: file.passed,
            failed: file.failed,
            skipped: file.skipped,
            unobserved: file.unobserved,
            cached: file.cached,
            added: file.added,
            passed_over: file.passed_over,
            incomplete: file.incomplete,
            incomplete_because: file.incomplete_because.clone(),
            run_errors: file.run_errors.clone(),
            error: file.error.clone(),
        }
    }
}

/// Where a report was made.
#[derive(Serialize)]
pub struct Origin {
    commit: Option<String>,
    branch: Option<String>,
    workflow: Option<String>,
    job: Option<String>,
    shard: Option<String>,
    platform: Option<String>,
    run: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
}

impl From<&model::Origin> for Origin {
    fn from(origin: &model::Origin) -> Self {
        Self {
            commit: origin.commit.clone(),
            branch: origin.branch.clone(),
            workflow: origin.workflow.clone(),
            job: origin.job.clone(),
            shard: origin.shard.clone(),
            platform: origin.platform.clone(),
            run: origin.run.clone(),
            target: origin.target.clone(),
        }
    }
}

/// The answer of `export --out FILE`.
#[derive(Serialize)]
pub struct ExportedFile {
    pub count: u64,
    pub path: String,
}

/// The answer of `export` without a file.
#[derive(Serialize)]
pub struct ExportedEvents {
    pub count: u64,
    /// The lines that a file would hold. Their format is a promise of its own, which docs/formats.md describes.
    pub events: Vec<serde_json::Value>,
}
