//! The files as a job in the control sees them: a real copy of the working tree, at the tree's own path.
//!
//! Mounting the copy on the tree would not do, because the kernel refuses a rename or a link from one mount to another,
//! such as from the temp folder to the tree. So the copy lies in a *mirror*: plain folders that repeat the way to the
//! tree, the temp folder and HOME. Everything beside that way is mounted into the mirror from the real folders, and the
//! mirror then takes their place as one mount.

use super::inspector::{Inspector, TempFolder};
use super::layers::{Layers, UpperLayer};
use crate::model::Network;
use crate::platform::{MountTable, listening_sockets, mounts};
use crate::sandbox::difference::Difference;
use crate::sandbox::exposures::can_overlay;
use crate::sandbox::files;
use crate::sandbox::folders::{Folders, common_ancestor, relocate};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

/// Where the mirror is put together, relative to the layers folder.
const STAGING: &str = "staging";

/// A file in the temp folder or in HOME is copied if it is no larger than this, since a mounted file cannot be replaced or removed.
const LARGEST_COPIED_FILE: u64 = 64 << 10;

/// pytest makes every `tmp_path` inside one folder with this prefix, which it keeps from run to run. That folder is left
/// out, so that pytest makes it anew on the copy's mount.
const PYTEST_TEMP_PREFIX: &str = "pytest-of-";

pub struct CopyView<'a> {
    folders: &'a Folders,
    /// The mirror of `/`. Only the part from `top` down is used.
    mirror: &'a Path,
    /// The real folder whose place the mirror takes.
    top: &'a Path,
    /// The real folders that the mirror repeats, each before those inside it. The tree is not among them.
    mirrored: BTreeSet<&'a Path>,
    /// HOME, if the mirror repeats it. The folders in it are then shown behind overlays.
    home: Option<&'a Path>,
    /// The paths that the copy leaves out, relative to the tree.
    pub uncopied: Vec<PathBuf>,
}

impl<'a> CopyView<'a> {
    pub fn plan(folders: &'a Folders, mirror: &'a Path) -> Self {
        let tree = folders.tree.as_path();
        let temp = folders.temp.as_deref().unwrap_or(tree);
        let home = folders.home_to_mirror(&MountTable::read().unwrap_or_default());
        let destinations = [tree, temp, home.unwrap_or(tree)];
        let top = destinations.into_iter().fold(tree, common_ancestor);
        let mut mirrored: BTreeSet<&Path> = destinations.into_iter().flat_map(Path::ancestors).collect();
        mirrored.retain(|folder| folder.starts_with(top) && !folder.starts_with(tree));
        Self { folders, mirror, top, mirrored, home, uncopied: Vec::new() }
    }

    pub fn differences(&self) -> Vec<Difference> {
        match self.folders.temp {
            Some(_) => vec![Difference::TempIsPrivate],
            None => vec![Difference::TempOnAnotherMount],
        }
    }

    /// Puts the mirror in place, in the mount namespace of one job. The working folder must be the layers folder.
    pub fn mount(&self, layers: &Layers) -> Result<Inspector> {
        let mount_table = MountTable::read()?;
        // This must come before any mount, through which it would remove real files.
        self.clear_mirror().context("cannot clear the folders around the copy of the working tree")?;

        fs::create_dir(STAGING)?;
        mounts::bind(&self.in_mirror(self.top), Path::new(STAGING)).context("cannot mount the copy of the tree")?;
        for folder in &self.mirrored {
            self.fill(folder).with_context(|| format!("cannot show what is in {}", folder.display()))?;
        }
        let temp = self.folders.temp.as_deref();
        if temp.is_some_and(|temp| !mount_table.on_same_mount(temp, &self.folders.tree)) {
            // A plain run cannot rename from the temp folder to this tree, so the control must not be able to.
            let tree = self.staged(&self.folders.tree);
            mounts::bind(&tree, &tree).context("cannot mount the copy of the tree")?;
        }
        let upper_layers = self.mount_uncopied(layers, &mount_table)?;
        mounts::move_over(Path::new(STAGING), self.top).context("cannot put the copy in the place of the tree")?;

        let temp = temp.filter(|temp| self.mirrored.contains(temp)).map(TempFolder::mirrored);
        Ok(Inspector { upper_layers, temp, network: Network::Host })
    }

    fn in_mirror(&self, path: &Path) -> PathBuf {
        relocate(path, Path::new("/"), self.mirror)
    }

    fn staged(&self, path: &Path) -> PathBuf {
        relocate(path, self.top, Path::new(STAGING))
    }

    fn is_part_of_mirror(&self, path: &Path) -> bool {
        self.mirrored.contains(path) || path == self.folders.tree
    }

    /// Leaves nothing in the mirror but its own folders and the copy.
    fn clear_mirror(&self) -> io::Result<()> {
        for folder in &self.mirrored {
            let repeated = self.in_mirror(folder);
            files::ensure_folder(&repeated)?;
            files::imitate_folder(&repeated, &fs::metadata(folder)?)?;
            for entry in files::entries(&repeated) {
                if !self.is_part_of_mirror(&folder.join(entry.file_name())) {
                    files::remove(&entry.path());
                }
            }
        }
        Ok(())
    }

    /// Shows the entries of a real folder in its repetition.
    fn fill(&self, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(folder)?.flatten() {
            if self.is_part_of_mirror(&entry.path()) {
                continue;
            }
            match self.show(&entry) {
                // An entry that has just gone, or that this user may not touch, is of no use to the job either.
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
                shown => shown?,
            }
        }
        Ok(())
    }

    fn show(&self, entry: &DirEntry) -> io::Result<()> {
        let real = entry.path();
        let staged = self.staged(&real);
        let file_type = entry.file_type()?;
        if file_type.is_symlink() {
            return symlink(fs::read_link(&real)?, &staged);
        }
        if real == self.folders.scratch {
            // The mounts inside the scratch folder are the ones being put together here.
            fs::create_dir(&staged)?;
            return mounts::bind(&real, &staged);
        }
        if real.parent() == self.folders.temp.as_deref() {
            let is_pytests = entry.file_name().to_string_lossy().starts_with(PYTEST_TEMP_PREFIX);
            if is_pytests || self.repeat(entry, &entry.metadata()?)? {
                return Ok(());
            }
        }
        if self.is_in_home(&real) && self.repeat(entry, &entry.metadata()?)? {
            return Ok(());
        }
        if file_type.is_dir() {
            fs::create_dir(&staged)?;
        } else {
            File::create(&staged)?;
        }
        mounts::bind_recursively(&real, &staged)
    }

    /// Tests replace, remove and rename what earlier runs left behind, and a mount allows none of that. So this makes a
    /// plain entry instead wherever that is cheap, and returns whether it did.
    fn repeat(&self, entry: &DirEntry, metadata: &Metadata) -> io::Result<bool> {
        let real = entry.path();
        let staged = self.staged(&real);
        if metadata.uid() != rustix::process::geteuid().as_raw() {
            return Ok(false);
        }
        if metadata.is_file() && metadata.len() <= LARGEST_COPIED_FILE {
            files::copy_file(&real, &staged)?;
            return Ok(true);
        }
        if metadata.is_dir() && files::is_empty_folder(&real) {
            fs::create_dir(&staged)?;
            files::imitate_folder(&staged, metadata)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn is_in_home(&self, path: &Path) -> bool {
        self.home.is_some_and(|home| path.starts_with(home)) && !self.folders.scratch.starts_with(path)
    }

    /// The folders in HOME that the mirror has shown as they are.
    fn real_folders_in_home(&self) -> Vec<PathBuf> {
        let entries = self.mirrored.iter().flat_map(|folder| files::entries(folder));
        let folders =
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path());
        let is_mounted = |folder: &Path| self.staged(folder).is_dir() && !files::is_empty_folder(&self.staged(folder));
        folders
            .filter(|folder| self.is_in_home(folder) && !self.is_part_of_mirror(folder) && is_mounted(folder))
            .collect()
    }

    /// Mounts what the copy leaves out. Folders go behind an overlay, so that the real ones stay as they are, and so
    /// do the folders in HOME.
    fn mount_uncopied(&self, layers: &Layers, mount_table: &MountTable) -> Result<Vec<UpperLayer>> {
        let sockets = listening_sockets();
        let mut upper_layers = Vec::new();
        let uncopied = self.uncopied.iter().map(|path| self.folders.tree.join(path));
        for (number, real) in uncopied.chain(self.real_folders_in_home()).enumerate() {
            let staged = self.staged(&real);
            if can_overlay(&real, mount_table) {
                upper_layers.push(layers.overlay(number, &real, None, &staged)?);
                // A socket does not work through an overlay. Its server may have stopped since the list was made.
                for socket in sockets.iter().filter(|socket| socket.starts_with(&real)) {
                    let _ = mounts::bind(socket, &self.staged(socket));
                }
            } else if real.exists() {
                mounts::bind_recursively(&real, &staged).with_context(|| format!("cannot mount {}", real.display()))?;
            }
        }
        Ok(upper_layers)
    }
}
