//! Reading a project's files, and spelling their paths.

use crate::model::encoding;
use std::path::Path;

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
