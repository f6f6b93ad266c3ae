//! Finds what a job has done to its files and its network, from inside its namespaces.

use super::layers::UpperLayer;
use crate::model::Network;
use crate::platform::{MountTable, mounts, network};
use crate::sandbox::files::{self, is_runner_cache};
use crate::sandbox::folders::Folders;
use crate::sandbox::protocol::Inspection;
use crate::sandbox::result::{JobResult, SideEffects};
use anyhow::{Context, Result};
use rustix::fs::AtFlags;
use std::collections::HashSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct Inspector {
    pub upper_layers: Vec<UpperLayer>,
    /// The temp folder, if the job has a private view of it.
    pub temp: Option<TempFolder>,
    pub network: Network,
}

/// What a job adds to the temp folder is told apart from its other writes, because it can be removed between the
/// attempts of a warm process.
pub struct TempFolder {
    path: PathBuf,
    before: TempBefore,
}

/// The way to tell what was in the temp folder before the job.
enum TempBefore {
    Overlaid {
        /// The real folder, which was opened before the overlay hid it.
        real: File,
        /// Folders inside it whose contents are not temporary, such as the working tree.
        lasting: Vec<PathBuf>,
    },
    Mirrored {
        entries: HashSet<PathBuf>,
    },
}

impl TempFolder {
    pub fn before_overlay(path: &Path, folders: &Folders) -> Result<Self> {
        let real = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        let others = [Some(&folders.tree), Some(&folders.git), folders.home.as_ref()];
        let lasting = others.into_iter().flatten().filter(|folder| folder.starts_with(path)).cloned().collect();
        Ok(Self { path: path.into(), before: TempBefore::Overlaid { real, lasting } })
    }

    /// The temp folder of the control, which must be in place and as the job will find it.
    pub fn mirrored(path: &Path) -> Self {
        let entries = files::entries(path).map(|entry| entry.path()).collect();
        Self { path: path.into(), before: TempBefore::Mirrored { entries } }
    }

    /// Whether a path that an overlay has taken a write to is an addition to the temp folder.
    fn is_overlaid_addition(&self, path: &Path) -> bool {
        let TempBefore::Overlaid { real, lasting } = &self.before else { return false };
        let Ok(relative) = path.strip_prefix(&self.path) else { return false };
        if path == self.path || lasting.iter().any(|folder| path.starts_with(folder)) {
            return false;
        }
        rustix::fs::statat(real, relative, AtFlags::SYMLINK_NOFOLLOW).is_err()
    }

    fn mirrored_additions(&self) -> Vec<PathBuf> {
        let TempBefore::Mirrored { entries } = &self.before else { return Vec::new() };
        files::entries(&self.path).map(|entry| entry.path()).filter(|path| !entries.contains(path)).collect()
    }
}

/// The writes of a job, under the paths by which it knows them.
#[derive(Default)]
struct Writes {
    /// The first of the changes that are no addition to the temp folder.
    files: Vec<PathBuf>,
    /// A digest of all such changes.
    digest: DefaultHasher,
    temp_additions: Vec<PathBuf>,
}

impl Writes {
    fn add(&mut self, path: &Path) {
        path.hash(&mut self.digest);
        if self.files.len() < SideEffects::MOST_FILES {
            // The reply is JSON, which has no room for a name that is not UTF-8.
            self.files.push(path.to_string_lossy().as_ref().into());
        }
    }
}

impl Inspector {
    pub fn inspect(&self) -> Inspection {
        self.report(self.find_writes())
    }

    /// Also removes what the job has added to the temp folder, so that its next attempt finds that as the first did.
    pub fn inspect_and_clear_temp(&self) -> Inspection {
        let mut writes = self.find_writes();
        if !writes.temp_additions.is_empty() {
            let mount_table = MountTable::read();
            for path in writes.temp_additions.clone() {
                // Removing a folder in which a test has mounted something could remove real files.
                let holds_no_mount =
                    |table: &MountTable| !table.is_mount_point(&path) && !table.has_mount_inside(&path);
                if mount_table.as_ref().is_ok_and(holds_no_mount) {
                    files::remove(&path);
                }
                if path.symlink_metadata().is_ok() {
                    writes.add(&path);
                }
            }
        }
        self.report(writes)
    }

    fn report(&self, writes: Writes) -> Inspection {
        let is_private = self.network == Network::Private;
        let side_effects = SideEffects {
            files: writes.files,
            files_digest: writes.digest.finish(),
            reached_out: is_private && network::reached_out(),
            ports_held: is_private && network::ports_held(),
            ..SideEffects::default()
        };
        let mut temp_files = Vec::new();
        if let Some(temp) = &self.temp {
            for path in writes.temp_additions.iter().take(JobResult::MOST_TEMP_FILES) {
                temp_files.push(path.strip_prefix(&temp.path).unwrap_or(path).to_string_lossy().into_owned());
            }
        }
        Inspection { side_effects, temp_files }
    }

    fn find_writes(&self) -> Writes {
        let mut writes = Writes::default();
        for layer in &self.upper_layers {
            self.find_writes_in(layer, &mut writes);
        }
        if let Some(temp) = &self.temp {
            writes.temp_additions.extend(temp.mirrored_additions());
        }
        writes
    }

    /// An upper layer holds exactly what was made or changed, and a marker for each thing that was deleted.
    fn find_writes_in(&self, layer: &UpperLayer, writes: &mut Writes) {
        let mut unread = vec![PathBuf::new()];
        while let Some(folder) = unread.pop() {
            for entry in files::entries(&layer.path.join(&folder)) {
                let name = entry.file_name();
                let relative = folder.join(&name);
                let path = layer.real.join(&relative);
                if is_runner_cache(&name) {
                    continue;
                }
                if self.temp.as_ref().is_some_and(|temp| temp.is_overlaid_addition(&path)) {
                    writes.temp_additions.push(path);
                    continue;
                }
                let Ok(metadata) = entry.metadata() else { continue };
                if !metadata.is_dir() {
                    writes.add(&path);
                    (metadata.len(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut writes.digest);
                } else if !files::is_empty_folder(&entry.path()) {
                    unread.push(relative);
                } else if !mounts::was_copied_up(&entry.path()) {
                    // A folder that was copied up is no change: it held a file that has been deleted again.
                    writes.add(&path);
                }
            }
        }
    }
}
