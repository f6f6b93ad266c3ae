//! The workspace around a package.
//!
//! Cargo gives a package every feature that any member asks of it, but only when it builds them together. So a
//! package is built as `cargo test --workspace` would build it.

use super::harness::Arguments;
use crate::config::RunnerSettings;
use crate::runner::files::read_text;
use std::path::{Component, Path, PathBuf};
use toml::{Table, Value};

pub const MANIFEST: &str = "Cargo.toml";

/// A package in a folder of one of these names, inside another package, is material for that package's tests.
const FIXTURE_FOLDERS: [&str; 5] = ["tests", "fixtures", "testdata", "test_data", "test-data"];

#[derive(Debug, PartialEq)]
pub struct Workspace {
    /// The folder of its root manifest, relative to the repository's root.
    pub folder: PathBuf,
    /// Whether its root manifest has a `[workspace]` table. If not, it is one package by itself.
    pub is_declared: bool,
}

impl Workspace {
    /// Finds the workspace as Cargo does. `package` is the package's folder, relative to `root`.
    pub fn around(root: &Path, package: &Path) -> Self {
        let declared_in = |folder: &Path| Self { folder: folder.to_owned(), is_declared: true };
        if let Some(folder) = named_workspace(root, package) {
            return declared_in(&folder);
        }
        let holds_package = |folder: &&Path| {
            let inside = package.strip_prefix(folder).unwrap_or(package);
            manifest_in(&root.join(folder)).get("workspace").is_some_and(|workspace| !excludes(workspace, inside))
        };
        match package.ancestors().find(holds_package) {
            Some(folder) => declared_in(folder),
            None => Self { folder: package.to_owned(), is_declared: false },
        }
    }

    /// The option that selects every member, unless there are none or the settings choose among them.
    pub fn all_members(&self, settings: &RunnerSettings) -> Vec<String> {
        let is_needed = self.is_declared && !Arguments::configured(settings).choose_packages();
        Vec::from_iter(is_needed.then(|| "--workspace".into()))
    }

    /// Whether it is only material for the tests of a package around it. Its own tests may be meant to fail.
    pub fn is_fixture(&self, root: &Path) -> bool {
        let Some(outer) = self.folder.ancestors().skip(1).find(|folder| root.join(folder).join(MANIFEST).is_file())
        else {
            return false;
        };
        let mut between = self.folder.strip_prefix(outer).into_iter().flat_map(Path::parent).flat_map(Path::iter);
        between.any(|folder| FIXTURE_FOLDERS.iter().any(|name| folder == *name))
    }
}

/// A manifest that does not parse counts as empty, since Cargo will complain of it better than we could.
fn manifest_in(folder: &Path) -> Table {
    read_text(&folder.join(MANIFEST)).parse().unwrap_or_default()
}

/// The folder that the package's `workspace` key leads to, if that is in the repository.
fn named_workspace(root: &Path, package: &Path) -> Option<PathBuf> {
    let manifest = manifest_in(&root.join(package));
    let named = manifest.get("package")?.get("workspace")?.as_str()?;
    let folder = root.join(package).join(named).canonicalize().ok()?;
    Some(folder.strip_prefix(root).ok()?.to_owned())
}

/// `exclude` lists folders, and gives way to a member that is named without a wildcard.
fn excludes(workspace: &Value, package: &Path) -> bool {
    let lists_package = |key: &str| {
        let entries = workspace.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        entries.map(without_dots).any(|folder| !folder.as_os_str().is_empty() && package.starts_with(folder))
    };
    lists_package("exclude") && !lists_package("members")
}

fn without_dots(path: &str) -> PathBuf {
    Path::new(path).components().filter(|part| *part != Component::CurDir).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    const ROOT_MANIFEST: &str = "[workspace]\nmembers = ['crates/*', 'old/kept']\nexclude = ['./old', 'tests']\n";

    #[test]
    fn a_package_belongs_to_the_workspace_that_cargo_would_find() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let manifests = [
            ("rust", ROOT_MANIFEST, "rust", false),
            ("rust/crates/till", "[package]", "rust", false),
            ("rust/old/kept", "[package]", "rust", false),
            ("rust/old/gone", "[package]", "rust/old/gone", false),
            ("rust/fuzz", "[package]\n[workspace]", "rust/fuzz", false),
            ("rust/tests/broken", "[package]", "rust/tests/broken", true),
            ("beside", "[package]\nworkspace = '../rust'", "rust", false),
        ];
        for (package, manifest, expected_folder, is_fixture) in manifests {
            fs::create_dir_all(root.join(package)).unwrap();
            fs::write(root.join(package).join(MANIFEST), manifest).unwrap();
            let workspace = Workspace::around(&root, Path::new(package));
            assert_eq!(workspace.folder, Path::new(expected_folder), "{package}");
            assert_eq!(workspace.is_fixture(&root), is_fixture, "{package}");
        }
    }
}
