//! The examples in a workspace's documentation, which a whole run tests last.

mod printed;
mod single;

pub use printed::PrintedDoctest;
pub use single::{DESCRIPTOR, Doctest, is_doctest};

use super::harness::{self, Arguments, HarnessReading};
use super::suite::is_wanted;
use crate::model::{Tally, TestId, encoding, text};
use crate::report::{Case, LineSplitter, Report};
use crate::runner::builder::{Builder, Helper};
use crate::runner::files::{read_text, repository_path};
use crate::runner::reading::Reading;
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::sandbox::{Job, JobResult, Observer};
use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Gives `RUSTC_BOOTSTRAP` to rustdoc alone. Cargo itself would rebuild some crates if it saw the variable.
const RUSTDOC: Helper =
    Helper { file_name: "rustdoc", source: "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec \"$FLAKELAB_RUSTDOC\" \"$@\"\n" };

/// How the name of a doctest ends.
const MARK: &str = "(doc)";

const DOC_COMMENT_MARKS: [&str; 3] = ["///", "//!", "*"];
const FENCES: [&str; 2] = ["```", "~~~"];
/// Markdown also takes a line for code if it has four spaces besides the one after the comment's mark.
const CODE_INDENT: &str = "     ";

pub fn may_be_in(file: &Path) -> bool {
    let source = read_text(file);
    source.contains("doc = include_str!") || source.lines().any(is_code_in_doc_comment)
}

fn is_code_in_doc_comment(line: &str) -> bool {
    let is_fence = |comment: &str| FENCES.iter().any(|fence| comment.trim_start().starts_with(fence));
    let mut comments = DOC_COMMENT_MARKS.iter().filter_map(|mark| line.trim_start().strip_prefix(mark));
    comments.any(|comment| is_fence(comment) || comment.starts_with(CODE_INDENT))
}

/// `job` is `cargo test --doc`, in the workspace's folder.
pub fn step(job: Job, target: &Target, builder: &Builder, request: &SuiteRequest) -> Result<SuiteStep> {
    let job = with_json(job, target, &install_rustdoc(builder)?);
    let root = target.root.clone();
    let folder = job.folder.clone();
    let request = request.clone();
    let identify =
        move |case: &Case| test_id(case.name(), &root, &folder).filter(|test| is_wanted(&request, &test.file()));
    let reading = DoctestReading { harness: HarnessReading::for_suite(), ..DoctestReading::default() };
    Ok(SuiteStep { job, reading: Box::new(reading), identify: Box::new(identify) })
}

fn install_rustdoc(builder: &Builder) -> Result<PathBuf> {
    let rustdoc = builder.install(&[RUSTDOC])?.join(RUSTDOC.file_name);
    fs::set_permissions(&rustdoc, Permissions::from_mode(0o700)).context("cannot make a helper executable")?;
    Ok(rustdoc)
}

/// Makes `cargo test --doc` report in JSON. Any further arguments are the harness's.
fn with_json(job: Job, target: &Target, rustdoc: &Path) -> Job {
    job.args(["--"])
        .args(harness::WRITE_JSON)
        .args(Arguments::configured(&target.settings).for_harness)
        .env("FLAKELAB_RUSTDOC", target.variable("RUSTDOC").unwrap_or_else(|| "rustdoc".into()))
        .env("RUSTDOC", rustdoc)
}

/// Reads the doctests of several packages, and notices one for which rustdoc failed without a failed test.
#[derive(Default)]
struct DoctestReading {
    harness: HarnessReading,
    lines: LineSplitter,
    /// Whether a test of the package that is being tested has failed.
    has_failed_test: bool,
    errors: Vec<String>,
}

impl Observer for DoctestReading {
    fn output(&mut self, bytes: &[u8]) {
        self.harness.output(bytes);
        self.lines.push(bytes, |line| {
            let line = text::clean(&encoding::decode(line));
            self.has_failed_test |= line.contains(r#""type": "suite", "event": "failed""#);
            if let Some(hint) = line.strip_prefix("error: doctest failed")
                && !std::mem::take(&mut self.has_failed_test)
            {
                self.errors.push(format!("rustdoc failed, though no doctest did{}", hint.trim_end()));
            }
        });
    }

    fn progress(&mut self) -> u64 {
        self.harness.progress()
    }
}

impl Reading for DoctestReading {
    fn so_far(&mut self) -> Tally {
        self.harness.so_far()
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = Box::new(self.harness).report(result);
        report.errors.extend(self.errors);
        report
    }
}

/// rustdoc's name is `src/lib.rs - cart::total (line 12)`. Lines move, so ours is `src/lib.rs::cart::total (doc)`.
fn test_id(reported: &str, root: &Path, workspace: &Path) -> Option<TestId> {
    let PrintedDoctest { path, item, .. } = PrintedDoctest::parse(reported)?;
    let file = match workspace.join(path).canonicalize() {
        Ok(file) => repository_path(root, file),
        Err(_) => path.to_owned(),
    };
    Some(TestId::new(&file, &format!("{item}{MARK}")))
}
