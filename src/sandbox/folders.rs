//! The folders of this machine that sandboxes are built around.

use crate::platform::MountTable;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Every path here is absolute and passes through no symbolic link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Folders {
    pub tree: PathBuf,
    /// Git's common folder, which lies outside the tree in a linked worktree.
    pub git: PathBuf,
    pub home: Option<PathBuf>,
    /// The folder that `TMPDIR` names, or the system's default.
    pub temp: Option<PathBuf>,
    /// `/tmp`, which many programs use whatever `TMPDIR` says.
    pub system_temp: Option<PathBuf>,
    /// flakelab's own temporary files, which every sandbox sees as they are.
    pub scratch: PathBuf,
}

impl Folders {
    /// The folders that the namespace level keeps jobs from changing, each before those inside it.
    pub fn protected(&self) -> BTreeSet<&Path> {
        let mut protected = self.protected_except_temp();
        protected.extend(self.temp.as_deref());
        protected
    }

    /// The protected folders for jobs that are given a temp folder of their own.
    pub fn protected_except_temp(&self) -> BTreeSet<&Path> {
        let mut protected = BTreeSet::from([self.tree.as_path(), self.git.as_path()]);
        protected.extend(self.home.as_deref());
        protected.extend(self.system_temp.as_deref());
        protected
    }

    /// HOME, if the control can keep a job's writes out of it. It cannot if HOME holds a mount, is the root or the temp
    /// folder, or lies in the tree.
    pub fn home_to_mirror(&self, mounts: &MountTable) -> Option<&Path> {
        let home = self.home.as_deref()?;
        let is_special = home.parent().is_none() || Some(home) == self.scratch.parent() || home.starts_with(&self.tree);
        (!is_special && !mounts.has_mount_inside(home)).then_some(home)
    }

    /// The protected folders that are left as they are, because an overlay would hide a mount inside them.
    pub fn uncovered(&self, mounts: &MountTable) -> Vec<PathBuf> {
        self.protected().into_iter().filter(|folder| mounts.has_mount_inside(folder)).map(PathBuf::from).collect()
    }
}

/// The deepest folder that holds both paths, or is one of them.
pub fn common_ancestor<'a>(first: &'a Path, second: &Path) -> &'a Path {
    first.ancestors().find(|folder| second.starts_with(folder)).unwrap_or(Path::new("/"))
}

/// The place that `path` would have if the folder `from`, which holds it, were at `to`.
pub fn relocate(path: &Path, from: &Path, to: &Path) -> PathBuf {
    let mut relocated = to.to_owned();
    relocated.extend(path.components().skip(from.components().count()));
    relocated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_compared_by_whole_names() {
        assert_eq!(common_ancestor(Path::new("/home/ada"), Path::new("/home/adam")), Path::new("/home"));
        assert_eq!(common_ancestor(Path::new("/tmp/shop"), Path::new("/tmp")), Path::new("/tmp"));
    }

    #[test]
    fn a_path_moves_with_its_folder() {
        assert_eq!(relocate(Path::new("/tmp/shop"), Path::new("/"), Path::new("view")), Path::new("view/tmp/shop"));
        assert_eq!(relocate(Path::new("/tmp"), Path::new("/tmp"), Path::new("view")).as_os_str(), "view");
    }
}
