//! Drops the findings that a suite's set-up files answer. The detector sees only one file at a time.

use super::source::{decode, read};
use crate::detect::{is_answered_by, setup_files_for};
use crate::model::Finding;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// `findings` are those of one file in the repository at `root`.
pub fn drop_answered(root: &Path, findings: &mut Vec<Finding>) {
    let mut texts: HashMap<PathBuf, Option<String>> = HashMap::new();
    findings.retain(|finding| {
        !setup_files_for(finding).into_iter().any(|path| {
            let text = texts.entry(path).or_insert_with_key(|path| text_of(&root.join(path)));
            text.as_deref().is_some_and(|setup| is_answered_by(finding, setup))
        })
    });
}

/// A file that cannot be read answers nothing.
fn text_of(path: &Path) -> Option<String> {
    let bytes = read(path).ok()??;
    Some(decode(&bytes).ok()?.into_owned())
}
