//! The files that Go builds in place of those on disk, through its `-overlay` flag. No file on disk changes.

use super::patches::{Change, Patch};
use super::toolchain::Library;
use crate::runner::builder::{Builder, Helper};
use crate::runner::files::{entries, read_text};
use anyhow::{Result, ensure};
use regex::Regex;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Overlay {
    sources: BTreeMap<PathBuf, String>,
}

impl Overlay {
    pub fn add(&mut self, path: PathBuf, source: String) {
        self.sources.insert(path, source);
    }

    /// Adds the whole of a patch, or else nothing. The error says why the patch does not fit this library.
    pub fn patch(&mut self, library: &Library, patch: Patch) -> Result<()> {
        let mut patched = self.clone();
        for change in patch.changes(&library.version) {
            patched.change(library, change)?;
        }
        *self = patched;
        Ok(())
    }

    fn change(&mut self, library: &Library, change: &Change) -> Result<()> {
        match *change {
            Change::Add { package, name, source } => {
                let package_name = package.rsplit('/').next().unwrap_or(package);
                let path = library.folder.join(package).join(format!("flakelab_{name}.go"));
                self.add(path, source.replace("PACKAGE", package_name));
            }
            Change::Edit { package, files, find, replace } => {
                let pattern = Regex::new(find)?;
                let mut is_found = false;
                for path in source_files(&library.folder.join(package), files) {
                    let source = self.sources.get(&path).cloned().unwrap_or_else(|| read_text(&path));
                    if pattern.is_match(&source) {
                        is_found = true;
                        self.add(path, pattern.replace_all(&source, replace).into_owned());
                    }
                }
                ensure!(is_found, "flakelab does not know the source of package {package} in Go {}", library.version);
            }
        }
        Ok(())
    }

    /// Writes the files where Go can read them, and returns the flag that names them.
    pub fn install(&self, builder: &Builder) -> Result<String> {
        let mut replacements = BTreeMap::new();
        for (number, (path, source)) in self.sources.iter().enumerate() {
            let file_name = format!("overlay-{number}.go");
            let folder = builder.install(&[Helper { file_name: &file_name, source }])?;
            replacements.insert(path.to_string_lossy(), folder.join(file_name).display().to_string());
        }
        let list = serde_json::json!({"Replace": replacements}).to_string();
        let folder = builder.install(&[Helper { file_name: "overlay.json", source: &list }])?;
        Ok(format!("-overlay={}", folder.join("overlay.json").display()))
    }
}

/// A package's Go files whose names begin with `start`, without its tests.
fn source_files(package: &Path, start: &str) -> Vec<PathBuf> {
    let is_wanted = |name: &str| name.starts_with(start) && name.ends_with(".go") && !name.ends_with("_test.go");
    let mut files = entries(package);
    files.retain(|file| file.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted));
    files
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::version::Version;
    use std::fs;

    #[test]
    fn a_patch_that_fits_only_in_part_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("time")).unwrap();
        fs::write(folder.path().join("time/time.go"), "\tsec, nsec, mono := now()\n").unwrap();
        let library = Library { folder: folder.path().into(), version: Version::find_in("go1.99").unwrap() };

        let mut overlay = Overlay::default();
        let refusal = overlay.patch(&library, Patch::Clock).unwrap_err();
        assert_eq!(refusal.to_string(), "flakelab does not know the source of package os in Go 1.99");
        assert!(overlay.sources.is_empty());
    }
}
