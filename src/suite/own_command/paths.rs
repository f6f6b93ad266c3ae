//! Finds the files that a path stands for: itself, those in a folder, or those that a glob matches.

use crate::config::Globs;
use anyhow::{Context, Result};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
const ANY_FOLDERS: &str = "**";

/// These are large and hold no report, so only a path that spells one out leads into it.
const PASSED_OVER: [&str; 2] = [".git", "node_modules"];

pub fn check(path: &Path) -> Result<()> {
    for part in path {
        pattern_of(part).transpose().with_context(|| format!("{} is no valid glob", path.display()))?;
    }
    Ok(())
}

/// The files that `path` stands for, sorted. It begins at `folder` unless it is absolute.
pub fn files_at(folder: &Path, path: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if folder.join(path).exists() {
        add_files(&folder.join(path), &mut files);
    } else {
        expand(folder, &path.iter().collect::<Vec<_>>(), &mut files);
    }
    files.sort();
    files.dedup();
    files
}

/// Goes through a glob as a shell does, one part at a time. Only `**` follows no link.
fn expand(place: &Path, parts: &[&OsStr], files: &mut Vec<PathBuf>) {
    let Some((&part, rest)) = parts.split_first() else { return add_files(place, files) };
    if part == ANY_FOLDERS {
        expand(place, rest, files);
        for child in children(place).filter(|child| child.is_dir() && !child.is_symlink()) {
            expand(&child, parts, files);
        }
    } else if let Some(Ok(pattern)) = pattern_of(part) {
        let is_match = |child: &PathBuf| pattern.matches(&child.file_name().unwrap_or_default().to_string_lossy());
        for child in children(place).filter(is_match) {
            expand(&child, rest, files);
        }
    } else if place.join(part).exists() {
        expand(&place.join(part), rest, files);
    }
}

/// The pattern in one part of a path, if it is no plain name.
fn pattern_of(part: &OsStr) -> Option<Result<Globs, ignore::Error>> {
    let part = part.to_str().filter(|part| part.contains(WILDCARDS))?;
    Some(Globs::try_from(vec![format!("/{part}")]))
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !is_passed_over(&entry.file_name())).map(|entry| entry.path())
}

fn is_passed_over(name: &OsStr) -> bool {
    PASSED_OVER.iter().any(|passed_over| name == *passed_over)
}

/// Links are followed, since Bazel's reports lie behind them. What cannot be looked at is listed, and so gets named.
fn add_files(place: &Path, files: &mut Vec<PathBuf>) {
    let mut walk = ignore::WalkBuilder::new(place);
    walk.standard_filters(false).follow_links(true).filter_entry(|entry| !is_passed_over(entry.file_name()));
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => files.extend(unreadable_path(error)),
        }
    }
}

fn unreadable_path(error: ignore::Error) -> Option<PathBuf> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => unreadable_path(*err),
        _ => None,
    }
}
