//! What a commit's checkout takes from the working tree, because it is in no commit.

use crate::git::Repo;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

const DEPENDENCY_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// A larger ignored file is a dump or an archive, rather than something that a test needs.
const LARGEST_IGNORED_FILE: u64 = 50 << 20;

/// Links the working tree's installed dependencies into a commit's checkout.
pub(super) fn link_dependencies(working_tree: &Repo, commit: &Repo) -> Result<()> {
    let files = commit.files()?;
    let mut folders: Vec<&Path> = files.iter().flat_map(|file| Path::new(file).ancestors().skip(1)).collect();
    folders.sort_unstable();
    folders.dedup();
    let linker = Linker { original: &working_tree.root, copy: &commit.root };
    for folder in folders {
        for path in DEPENDENCY_FOLDERS.map(|name| folder.join(name)) {
            let installed = working_tree.root.join(&path);
            if installed.is_dir() && commit.root.join(&path).symlink_metadata().is_err() {
                linker.link(&path).with_context(|| format!("cannot link {} into the commit", installed.display()))?;
            }
        }
    }
    Ok(())
}

/// Paths are relative to both roots.
struct Linker<'a> {
    original: &'a Path,
    copy: &'a Path,
}

impl Linker<'_> {
    /// A workspace links its own packages into `node_modules`. Those links must lead to the commit's code, so a folder
    /// that has any is made anew, of one link for each entry.
    fn link(&self, path: &Path) -> Result<()> {
        let link = self.copy.join(path);
        if let Some(package) = self.own_package_at(path) {
            return Ok(symlink(self.copy.join(package), link)?);
        }
        if !self.holds_own_package(path) {
            return Ok(symlink(self.original.join(path), link)?);
        }
        fs::create_dir(link)?;
        self.packages_in(path).iter().try_for_each(|entry| self.link(entry))
    }

    fn own_package_at(&self, path: &Path) -> Option<PathBuf> {
        let installed = Some(self.original.join(path)).filter(|installed| installed.is_symlink())?;
        let target = installed.canonicalize().ok()?.strip_prefix(self.original).ok()?.to_owned();
        let is_installed = |path: &Path| path.iter().any(|part| part == "node_modules");
        (path.parent().is_some_and(is_installed) && !is_installed(&target)).then_some(target)
    }

    fn holds_own_package(&self, path: &Path) -> bool {
        self.packages_in(path).iter().any(|entry| self.own_package_at(entry).is_some() || self.holds_own_package(entry))
    }

    /// The entries of `node_modules`, or of a scope such as `@shop` in it.
    fn packages_in(&self, path: &Path) -> Vec<PathBuf> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name != "node_modules" && !name.starts_with('@') {
            return Vec::new();
        }
        let entries = fs::read_dir(self.original.join(path)).into_iter().flatten().flatten();
        entries.map(|entry| path.join(entry.file_name())).collect()
    }
}

/// Copies the ignored files that lie among the source, such as `.env` or a generated `_version.py`. Each keeps its
/// time, so that a build sees the commit's files as newer.
pub(super) fn copy_ignored_files(working_tree: &Repo, commit: &Repo) -> Result<()> {
    for path in working_tree.ignored_files_among_source()? {
        let (original, copy) = (working_tree.root.join(&path), commit.root.join(&path));
        let Ok(metadata) = original.symlink_metadata() else { continue };
        let has_a_place = copy.parent().is_some_and(Path::is_dir) && copy.symlink_metadata().is_err();
        if metadata.is_file() && metadata.len() <= LARGEST_IGNORED_FILE && has_a_place {
            // One that cannot be read is not there for the working tree's tests either.
            let _ = fs::copy(&original, &copy).and_then(|_| File::open(&copy)?.set_modified(metadata.modified()?));
        }
    }
    Ok(())
}

/// Makes the files that differ from HEAD in the working tree differ in the same way in a checkout of HEAD.
pub(super) fn copy_uncommitted_work(working_tree: &Repo, commit: &Repo) -> Result<()> {
    let paths: Vec<String> = working_tree.blobs_changed_since(&working_tree.commit_of("HEAD")?)?.into_keys().collect();
    for path in &paths {
        // A new file has nothing to remove, and a submodule stays at its commit.
        let _ = fs::remove_file(commit.root.join(path));
    }
    for path in &paths {
        let (original, copy) = (working_tree.root.join(path), commit.root.join(path));
        let copy_one = || {
            let Ok(metadata) = original.symlink_metadata() else { return Ok(()) };
            fs::create_dir_all(copy.parent().unwrap_or(&commit.root))?;
            if metadata.is_symlink() {
                symlink(fs::read_link(&original)?, &copy)?;
            } else if metadata.is_file() {
                fs::copy(&original, &copy)?;
            }
            std::io::Result::Ok(())
        };
        copy_one().with_context(|| format!("cannot copy {path}"))?;
    }
    Ok(())
}

/// Python takes a module's cache for current if the source has the same size and was written in the same second.
pub(super) fn drop_python_caches(commit: &Repo, changed: &[String]) {
    for path in changed.iter().filter(|path| path.ends_with(".py")) {
        // As a rule there is none.
        let _ = fs::remove_dir_all(commit.root.join(path).with_file_name("__pycache__"));
    }
}
