//! Decides which overlays the namespace level lays on this machine.
//!
//! The kernel refuses a rename or a link from one mount to another. So protected folders that share a mount in a plain
//! run, as the working tree and `/tmp` often do, share one overlay wherever possible. That overlay lies on their common
//! ancestor, and the other folders in there are mounted on top of it, so that they stay real.

use crate::platform::MountTable;
use crate::sandbox::files;
use crate::sandbox::folders::common_ancestor;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Each folder that stays real costs a mount for every attempt. Any beyond these are covered too.
const MOST_REAL_NEIGHBOURS: usize = 32;

/// When two folders on one mount share an overlay.
#[derive(Clone, Copy, PartialEq)]
pub enum Joining {
    /// Only root may lay an overlay on a folder with mounts inside it, such as `/`.
    Always,
    WhereNothingIsMounted,
    Never,
}

#[derive(Debug, PartialEq)]
pub struct Overlay {
    /// The folder on which the overlay lies.
    pub top: PathBuf,
    /// The protected folders that it is there for.
    pub protected: Vec<PathBuf>,
    /// The paths under `top` that stay real.
    pub real: Vec<PathBuf>,
}

impl Overlay {
    /// Whether a write to this path goes to the overlay.
    pub fn covers(&self, path: &Path) -> bool {
        path.starts_with(&self.top) && !self.real.iter().any(|real| path.starts_with(real))
    }

    pub fn protects(&self, path: &Path) -> bool {
        self.protected.iter().any(|folder| path.starts_with(folder))
    }

    fn can_join(&self, folder: &Path, mounts: &MountTable, joining: Joining) -> bool {
        match joining {
            Joining::Always => mounts.on_same_mount(&self.top, folder),
            Joining::WhereNothingIsMounted => !mounts.has_mount_inside(common_ancestor(&self.top, folder)),
            Joining::Never => false,
        }
    }

    /// Keeps the folders that lie beside the way from the top to each protected folder real, the outermost first.
    fn keep_neighbours_real(&mut self, mounts: &MountTable) {
        let above_protected = self.protected.iter().flat_map(|folder| folder.ancestors().skip(1));
        let on_the_way: BTreeSet<&Path> = above_protected.filter(|folder| folder.starts_with(&self.top)).collect();
        for folder in &on_the_way {
            let subfolders = files::entries(folder).filter(files::is_folder).map(|entry| entry.path());
            let mut neighbours: Vec<PathBuf> = subfolders.collect();
            neighbours.retain(|path| !on_the_way.contains(path.as_path()) && !self.protects(path));
            // Mount points are dealt with afterwards, and an empty folder is not worth a mount.
            neighbours.retain(|path| !mounts.is_mount_point(path) && !files::is_empty_folder(path));
            if self.real.len() + neighbours.len() <= MOST_REAL_NEIGHBOURS {
                self.real.extend(neighbours);
            }
        }
    }

    /// An overlay does not show what is mounted inside its lower folder, so that has to be mounted again.
    fn keep_mounts_real(&mut self, mounts: &MountTable) {
        for point in mounts.inside(&self.top) {
            if self.covers(point) {
                self.real.push(point.clone());
            }
        }
    }
}

/// The overlays for the `protected` folders, each before any that lies inside it. A folder with a mount inside it gets
/// none, because the overlay would either hide that mount or fail to protect it.
pub fn plan(protected: &BTreeSet<&Path>, mounts: &MountTable, joining: Joining) -> Vec<Overlay> {
    let mut overlays: Vec<Overlay> = Vec::new();
    for &folder in protected {
        if mounts.has_mount_inside(folder) || overlays.iter().any(|overlay| overlay.protects(folder)) {
            continue;
        }
        match overlays.iter_mut().find(|overlay| overlay.can_join(folder, mounts, joining)) {
            Some(overlay) => {
                overlay.top = common_ancestor(folder, &overlay.top).into();
                overlay.protected.push(folder.into());
            }
            None => overlays.push(Overlay { top: folder.into(), protected: vec![folder.into()], real: Vec::new() }),
        }
    }
    for overlay in &mut overlays {
        overlay.keep_neighbours_real(mounts);
        overlay.keep_mounts_real(mounts);
    }
    overlays.sort_by(|first, second| first.top.cmp(&second.top));
    overlays
}

#[cfg(test)]
mod tests {
    use super::*;
    use tempfile::TempDir;

    /// A folder that is laid out like the root of a small machine.
    struct Machine(TempDir);

    impl Machine {
        fn new() -> Self {
            let machine = Self(TempDir::new().unwrap());
            for folder in ["home/ada/shop", "home/bob/notes", "tmp", "usr/bin", "dev/shm", "media"] {
                std::fs::create_dir_all(machine.path(folder)).unwrap();
            }
            machine
        }

        fn path(&self, relative: &str) -> PathBuf {
            self.0.path().join(relative)
        }

        fn plan(&self, mount_points: &[&str], joining: Joining) -> Vec<Overlay> {
            let protected = ["home/ada", "home/ada/shop", "tmp"].map(|folder| self.path(folder));
            let mounts = mount_points.iter().map(|point| self.path(point)).collect();
            plan(&protected.iter().map(PathBuf::as_path).collect(), &mounts, joining)
        }
    }

    fn tops(overlays: Vec<Overlay>) -> Vec<PathBuf> {
        overlays.into_iter().map(|overlay| overlay.top).collect()
    }

    #[test]
    fn folders_on_one_mount_share_an_overlay_and_their_neighbours_stay_real() {
        let machine = Machine::new();
        let overlays = machine.plan(&["", "dev", "dev/shm"], Joining::Always);
        let [overlay] = overlays.as_slice() else { panic!("{overlays:?}") };
        assert_eq!(overlay.top, machine.path(""));
        assert_eq!(overlay.real, ["usr", "home/bob", "dev"].map(|folder| machine.path(folder)));
    }

    #[test]
    fn folders_on_two_mounts_stay_apart_as_in_a_plain_run() {
        let machine = Machine::new();
        let overlays = machine.plan(&["", "tmp"], Joining::Always);
        assert_eq!(tops(overlays), [machine.path("home/ada"), machine.path("tmp")]);
    }

    #[test]
    fn an_ordinary_user_joins_folders_only_where_nothing_is_mounted() {
        let machine = Machine::new();
        assert_eq!(tops(machine.plan(&[""], Joining::WhereNothingIsMounted)), [machine.path("")]);
        let overlays = machine.plan(&["", "dev"], Joining::WhereNothingIsMounted);
        assert_eq!(tops(overlays), [machine.path("home/ada"), machine.path("tmp")]);
    }

    #[test]
    fn a_folder_with_a_mount_inside_gets_no_overlay() {
        let machine = Machine::new();
        let overlays = machine.plan(&["", "home/ada/drive"], Joining::Never);
        assert_eq!(tops(overlays), [machine.path("home/ada/shop"), machine.path("tmp")]);
    }
}
