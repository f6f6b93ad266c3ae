//! Walks a working tree, leaving out what git ignores and what tools generate.

use ignore::{DirEntry, WalkBuilder};
use std::path::{Path, PathBuf};

const GENERATED_NAMES: [&str; 3] = ["node_modules", "__pycache__", ".pytest_cache"];

/// A folder named `target` is build output if one of these files lies beside it.
const BUILD_MANIFESTS: [&str; 2] = ["Cargo.toml", "pom.xml"];

/// Files that mark the folder that they are in as a cache or a virtual environment.
const MARKER_FILES: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Whether tools make and fill this folder as they run. Not every project tells git to ignore such folders.
pub fn is_generated(folder: &Path) -> bool {
    if GENERATED_NAMES.iter().any(|name| folder.ends_with(name)) {
        return true;
    }
    if folder.ends_with("target") && BUILD_MANIFESTS.iter().any(|name| folder.with_file_name(name).exists()) {
        return true;
    }
    MARKER_FILES.iter().any(|name| folder.join(name).exists())
}

/// `root` and the files and folders below it that are not ignored, generated or git's own.
pub fn walk(root: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    WalkBuilder::new(root).hidden(false).ignore(false).filter_entry(is_source).build().flatten()
}

/// The folders among those that [`walk`] gives.
pub fn source_folders(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk(root).filter(is_folder).map(DirEntry::into_path)
}

fn is_source(entry: &DirEntry) -> bool {
    if entry.file_name() == ".git" {
        return false;
    }
    !is_folder(entry) || !is_generated(entry.path())
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}
