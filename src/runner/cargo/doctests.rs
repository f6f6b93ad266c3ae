//! The examples in a package's documentation, which a whole run tests last.

use super::harness::{self, Arguments, HarnessReading};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::builder::{Builder, Helper};
use crate::runner::files::{read_text, repository_path};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Gives `RUSTC_BOOTSTRAP` to rustdoc alone. Cargo itself would rebuild some crates if it saw the variable.
const RUSTDOC: Helper =
    Helper { file_name: "rustdoc", source: "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec \"$FLAKELAB_RUSTDOC\" \"$@\"\n" };

const DOC_COMMENT_MARKS: [&str; 3] = ["///", "//!", "*"];
const FENCE: &str = "```";

pub fn may_be_in(file: &Path) -> bool {
    let source = read_text(file);
    source.contains("doc = include_str!") || (source.contains(FENCE) && source.lines().any(is_fence_in_doc_comment))
}

fn is_fence_in_doc_comment(line: &str) -> bool {
    let mut comments = DOC_COMMENT_MARKS.iter().filter_map(|mark| line.trim_start().strip_prefix(mark));
    comments.any(|comment| comment.trim_start().starts_with(FENCE))
}

/// `folder` is the package's absolute folder.
pub fn step(target: &Target, folder: &Path, builder: &Builder, request: &SuiteRequest) -> Result<SuiteStep> {
    let rustdoc = builder.install(&[RUSTDOC])?.join(RUSTDOC.file_name);
    fs::set_permissions(&rustdoc, Permissions::from_mode(0o700)).context("cannot make a helper executable")?;
    let arguments = Arguments::configured(&target.settings);
    let job = target
        .job(["cargo", "test", "--doc"], folder)
        .args(arguments.for_cargo)
        .args(["--"])
        .args(harness::WRITE_JSON)
        .args(arguments.for_harness)
        .env("FLAKELAB_RUSTDOC", std::env::var_os("RUSTDOC").unwrap_or_else(|| "rustdoc".into()))
        .env("RUSTDOC", rustdoc);

    let root = target.root.clone();
    let folder = folder.to_owned();
    let request = request.clone();
    let identify = move |case: &Case| test_id(case.name(), &root, &folder).filter(|test| request.admits(&test.file()));
    Ok(SuiteStep { job, reading: Box::new(HarnessReading::for_suite()), identify: Box::new(identify) })
}

/// rustdoc's name is `src/lib.rs - cart::total (line 12)`. Lines move, so ours is `src/lib.rs::cart::total (doc)`.
fn test_id(reported: &str, root: &Path, folder: &Path) -> Option<TestId> {
    let (path, item_and_line) = reported.split_once(" - ")?;
    let item = item_and_line.split("(line ").next()?;
    // The path starts at the workspace's root, which is the package's folder or one above it.
    let mut candidates = folder.ancestors().filter_map(|workspace| workspace.join(path).canonicalize().ok());
    let file = match candidates.find(|file| file.starts_with(folder)) {
        Some(file) => repository_path(root, file),
        None => path.to_owned(),
    };
    Some(TestId::new(&file, &format!("{item}(doc)")))
}
