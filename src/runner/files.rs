//! Reading a project's files, and spelling their paths.

use crate::model::encoding;
use std::path::{Path, PathBuf};

/// The text of a source file or a manifest. One that cannot be read is empty: the runner will complain of it better
/// than we could.
pub fn read_text(path: &Path) -> String {
    encoding::decode(&std::fs::read(path).unwrap_or_default()).into_owned()
}

/// An absolute path as the repository at `root` knows it. A path outside the repository stays as it is.
pub fn repository_path(root: &Path, path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

/// A file of the repository as seen from `folder`, spelled so that no runner takes it for an option.
pub fn file_argument(file: &str, folder: &Path) -> String {
    let relative = repository_path(folder, file);
    if relative.starts_with(['-', '@']) { format!("./{relative}") } else { relative }
}

/// A file's name without its folder and its ending.
pub fn stem(file: &Path) -> &str {
    file.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// What a folder holds, in order of name. One that cannot be read holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let found = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = found.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The file that starting `program` would run.
pub fn find_on_path(program: &str) -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&search_path).map(|folder| folder.join(program)).find(|file| file.is_file())
}
