//! Has Python import a laid-out commit's own code. The environment is the working tree's, and a package that is
//! installed there leads to the working tree, or is a copy of it.

use super::environment::Environment;
use crate::runner::files::{entries, read_text};
use crate::runner::target::Target;
use std::env;
use std::path::{Path, PathBuf};

const PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];

/// The `PYTHONPATH` for a test in a commit that was laid out beside the working tree at `original`.
pub fn search_path_for_commit(target: &Target, original: &Path) -> Option<String> {
    let in_commit = |path: &Path| path.strip_prefix(original).ok().map(|inside| target.root.join(inside));
    let given = target.variable("PYTHONPATH").filter(|given| !given.is_empty());
    let mut folders: Vec<PathBuf> =
        given.iter().flat_map(env::split_paths).map(|path| in_commit(&path).unwrap_or(path)).collect();

    let installed = Environment::nearest(target).package_folders(target);
    let editable = installed.iter().flat_map(|folder| entries(folder)).flat_map(|file| import_roots_named_in(&file));
    folders.extend(editable.filter_map(|path| in_commit(&path)));
    let source_folder = target.nearest_folder_with(PROJECT_FILES).map(|project| target.root.join(project).join("src"));
    folders.extend(source_folder.filter(|folder| folder.is_dir()));

    let joined = env::join_paths(&folders).ok()?.into_string().ok()?;
    (!folders.is_empty()).then_some(joined)
}

/// An editable install leaves a `.pth` file with a folder on each line, or a finder that quotes each package's path.
fn import_roots_named_in(file: &Path) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if name.ends_with(".pth") {
        return read_text(file).lines().map(|line| line.trim().into()).collect();
    }
    if !name.starts_with("__editable__") || !name.ends_with("_finder.py") {
        return Vec::new();
    }
    let finder = read_text(file);
    let mapping = finder.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
    mapping.split('\'').filter_map(|quoted| Some(Path::new(quoted).parent()?.to_owned())).collect()
}
