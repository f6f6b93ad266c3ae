//! Puts into words what a job can write to for real, for the user to read before the first attempt.

use super::folders::Folders;
use crate::platform::MountTable;
use std::path::{Path, PathBuf};

const MOST_NAMED_PATHS: usize = 5;

pub fn without_a_sandbox() -> Vec<String> {
    vec!["Tests can write to the real working tree, as they do in a plain run.".into()]
}

/// `uncovered` are the folders that no overlay could be laid on.
pub fn of_overlays(uncovered: &[PathBuf]) -> Vec<String> {
    let describe = |folder: &PathBuf| {
        format!("Tests can write to the real {}, because something is mounted inside it.", folder.display())
    };
    uncovered.iter().map(describe).collect()
}

/// `uncopied` are the paths, relative to the tree, that are links to the real thing.
pub fn of_copy(folders: &Folders, uncopied: &[PathBuf]) -> Vec<String> {
    let mut sentences = vec!["Tests can write to the real HOME, /tmp and git repository.".to_owned()];
    let ignored = uncopied.iter().filter(|path| *path != Path::new(".git"));
    sentences.extend(name_ignored(&folders.tree, ignored.collect()));
    sentences
}

/// `uncopied` are the paths, relative to the tree, that are mounted in the copy. Most of them are behind an overlay.
pub fn of_copy_in_place(folders: &Folders, uncopied: &[PathBuf], mounts: &MountTable) -> Vec<String> {
    let outside_tree = match folders.temp {
        Some(_) => "Tests can write to the folders that are already in the real temp folder.",
        None => "Tests can write to the real temp folder.",
    };
    let mut sentences = vec![outside_tree.to_owned()];
    if folders.home_to_mirror(mounts).is_none() {
        sentences.push("Tests can write to the real HOME.".into());
    }
    if !folders.git.starts_with(&folders.tree) {
        sentences.push("Tests can write to the real git repository.".into());
    }
    let real = uncopied.iter().filter(|path| !can_overlay(&folders.tree.join(path), mounts));
    sentences.extend(name_ignored(&folders.tree, real.collect()));
    sentences
}

/// Whether an overlay can protect a path that a copy leaves out.
pub fn can_overlay(path: &Path, mounts: &MountTable) -> bool {
    path.is_dir() && !mounts.has_mount_inside(path)
}

fn name_ignored(tree: &Path, paths: Vec<&PathBuf>) -> Option<String> {
    if paths.is_empty() {
        return None;
    }
    let mut names = Vec::new();
    for path in paths.iter().take(MOST_NAMED_PATHS) {
        let slash = if tree.join(path).is_dir() { "/" } else { "" };
        names.push(format!("{}{slash}", path.display()));
    }
    let mut list = names.join(", ");
    if paths.len() > names.len() {
        list += &format!(" and {} more", paths.len() - names.len());
    }
    Some(format!("Tests can write to the real ignored files that are too large or too special to copy: {list}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_ignored_paths_is_cut_and_counted() {
        let tree = tempfile::tempdir().unwrap();
        std::fs::create_dir(tree.path().join("a")).unwrap();
        let paths = ["a", "b", "c", "d", "e", "f", "g"].map(PathBuf::from);

        let sentence = name_ignored(tree.path(), paths.iter().collect()).unwrap();

        assert!(sentence.ends_with(": a/, b, c, d, e and 2 more."), "{sentence}");
        assert_eq!(name_ignored(tree.path(), Vec::new()), None);
    }
}
