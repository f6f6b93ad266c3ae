//! Finds the edits that a fix made, and tells later whether they are still in the working tree.

use super::Snapshot;
use super::uncommitted::UncommittedWork;
use crate::config::RunnerSettings;
use crate::git::Repo;
use crate::model::Inputs;
use crate::model::diagnosis::Edit;
use similar::{Algorithm, DiffTag};
use std::fs;
use std::time::{Duration, Instant};

/// How far back from HEAD the commit is looked for on which the test failed.
const MOST_COMMITS: usize = 20;

/// A larger change holds more than a fix, and some part of it would soon be edited again.
const MOST_FILES: usize = 50;
const MOST_LINES: usize = 500;
const MOST_BYTES: u64 = 2 << 20;

/// After this time a diff settles for larger hunks.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// Stands before a file's first line and after its last, so that every edit has neighbours. No line equals it.
const EDGE: &[u8] = b"\n";

/// The edits that lead from the tree with the inputs `broken` to the `fixed` one. Returns `None` if no recent commit
/// has the broken tree, or if the edits could not be recognised again.
pub fn find(repo: &Repo, fixed: &Snapshot, settings: &RunnerSettings, broken: &Inputs) -> Option<Vec<Edit>> {
    for age in 0..MOST_COMMITS {
        let commit = repo.commit_of(&format!("HEAD~{age}")).ok()?;
        let mut old_blobs = fixed.changed_since(repo, &commit)?;
        if fixed.inputs_with(&old_blobs, settings) != *broken {
            // Files that the commit lacks may have lain there untracked.
            old_blobs.retain(|_, blob| blob.is_some());
        }
        if fixed.inputs_with(&old_blobs, settings) == *broken {
            let old_content = |path: &str| Some(repo.content_at(&commit, path).unwrap_or_default());
            return edits_since(repo, old_blobs.into_keys().collect(), old_content);
        }
    }
    None
}

/// Like [`find`], for a test that was broken on this uncommitted work.
pub fn find_since(
    work: &UncommittedWork,
    repo: &Repo,
    fixed: &Snapshot,
    settings: &RunnerSettings,
    broken: &Inputs,
) -> Option<Vec<Edit>> {
    let mut old_blobs = fixed.changed_since(repo, &work.commit)?;
    old_blobs.extend(work.files.iter().map(|(path, file)| (path.clone(), file.blob.clone())));
    if fixed.inputs_with(&old_blobs, settings) != *broken {
        return None;
    }
    old_blobs.retain(|path, blob| blob.as_deref() != fixed.blob_of(path));
    let old_content = |path: &str| match work.files.get(path) {
        Some(file) => file.text.clone().map(String::into_bytes),
        None => Some(repo.content_at(&work.commit, path).unwrap_or_default()),
    };
    edits_since(repo, old_blobs.into_keys().collect(), old_content)
}

/// Whether the working tree has every edit of a fix. A fix that is not known, and so has none, is not in place.
pub fn is_in_place(repo: &Repo, fix: &[Edit]) -> bool {
    let is_there = |edit: &Edit| {
        let content = read(repo, &edit.path);
        content.is_some_and(|content| occurrences(&lines(&content), edit.lines, &edit.digest) >= edit.occurrences)
    };
    !fix.is_empty() && fix.iter().all(is_there)
}

fn edits_since(repo: &Repo, paths: Vec<String>, old_content: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Vec<Edit>> {
    if paths.len() > MOST_FILES {
        return None;
    }
    let mut edits = Vec::new();
    for path in paths {
        edits.extend(edits_in(&path, &old_content(&path)?, &read(repo, &path)?)?);
    }
    Some(edits)
}

/// Returns `None` if the edits are too large, or if the old content seems to have one of them already.
fn edits_in(path: &str, old: &[u8], new: &[u8]) -> Option<Vec<Edit>> {
    let (old, new) = (lines(old), lines(new));
    let hunks = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DIFF_TIME));
    let mut edits = Vec::new();
    let mut lines_in_all = 0;
    for hunk in hunks.iter().filter(|hunk| hunk.tag() != DiffTag::Equal) {
        let written = hunk.new_range();
        // Where lines were only removed, what shows it is that their two neighbours have met.
        let end = if written.is_empty() { written.end + 1 } else { written.end };
        let passage = new.get(written.start.checked_sub(1)?..end)?;
        lines_in_all += passage.len();
        if lines_in_all > MOST_LINES {
            return None;
        }
        let digest = digest(passage);
        let count = occurrences(&new, passage.len(), &digest);
        if occurrences(&old, passage.len(), &digest) >= count {
            return None;
        }
        edits.push(Edit { path: path.into(), lines: passage.len(), digest, occurrences: count });
    }
    Some(edits)
}

/// A missing file reads as empty. Returns `None` for what cannot be read.
fn read(repo: &Repo, path: &str) -> Option<Vec<u8>> {
    let path = repo.root.join(path);
    match path.metadata() {
        Ok(file) if file.is_file() && file.len() <= MOST_BYTES => fs::read(path).ok(),
        Ok(_) => None,
        Err(_) => Some(Vec::new()),
    }
}

/// The lines come without their endings, which git may convert.
fn lines(content: &[u8]) -> Vec<&[u8]> {
    let lines = content.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    [EDGE].into_iter().chain(lines).chain([EDGE]).collect()
}

fn occurrences(lines: &[&[u8]], length: usize, wanted: &str) -> usize {
    lines.windows(length.max(1)).filter(|passage| digest(passage) == wanted).count()
}

fn digest(passage: &[&[u8]]) -> String {
    blake3::hash(&passage.join(&b'\n')).to_hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each text, a letter is a line.
    fn has_fix(broken: &str, fixed: &str, later: &str) -> bool {
        let file = |letters: &str| letters.bytes().flat_map(|letter| [letter, b'\n']).collect::<Vec<u8>>();
        let edits = edits_in("a.py", &file(broken), &file(fixed)).unwrap();
        assert!(!edits.is_empty());
        edits.iter().all(|edit| occurrences(&lines(&file(later)), edit.lines, &edit.digest) >= edit.occurrences)
    }

    #[test]
    fn an_edit_outlasts_others_but_not_its_own_revert() {
        for (broken, fixed, with_other_edits, reverted) in [
            ("abcd", "abXd", "zabXdy", "zabcdy"),
            ("abc", "abXc", "zbXc", "zbcX"),
            ("abcd", "abd", "zabdy", "zabcdy"),
            ("abc", "ab", "zab", "zabc"),
            ("abc", "Xabc", "Xabz", "abz"),
            ("abcde", "aXcYe", "aXcYez", "aXcde"),
            ("aXab", "aXaX", "zaXaX", "zaXab"),
            ("", "ab", "abz", ""),
            ("ab", "", "", "abz"),
        ] {
            assert!(has_fix(broken, fixed, with_other_edits), "{with_other_edits}");
            assert!(!has_fix(broken, fixed, reverted), "{reverted}");
        }
    }

    #[test]
    fn line_endings_are_no_edit() {
        assert_eq!(edits_in("a.py", b"a\nb\n", b"a\r\nb\r\n"), Some(Vec::new()));
    }
}
