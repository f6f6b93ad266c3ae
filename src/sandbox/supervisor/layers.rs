//! The place where a job's overlays keep its writes. It is empty at the start of each job.

use crate::platform::{OverlayAttributes, OverlayMount, mounts};
use crate::sandbox::files;
use anyhow::{Context, Result};
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub struct Layers {
    folder: PathBuf,
    pub storage: Storage,
    pub attributes: OverlayAttributes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Memory,
    /// The temp folder's disk. Before Linux 6.6, memory cannot hold an ordinary user's extended attributes.
    Disk,
}

/// The folder that takes the writes to one real folder.
pub struct UpperLayer {
    /// This is relative to the layers folder.
    pub path: PathBuf,
    pub real: PathBuf,
}

impl Layers {
    /// Finds storage that can hold an overlay's attributes. Without them an overlay still mounts, but then fails
    /// every test that replaces a folder.
    pub fn choose(sandbox_folder: &Path) -> Result<Self> {
        let folder = sandbox_folder.join("layers");
        fs::create_dir(&folder)?;
        let wants_disk = env::var_os("FLAKELAB_LAYERS").is_some_and(|choice| choice == "disk");
        if !wants_disk {
            mounts::mount_memory(&folder).context("cannot mount a tmpfs")?;
            let attributes = mounts::usable_overlay_attributes(&folder);
            mounts::unmount(&folder)?;
            if let Some(attributes) = attributes {
                return Ok(Self { folder, storage: Storage::Memory, attributes });
            }
        }
        let attributes = mounts::usable_overlay_attributes(&folder)
            .context("the temp folder's file system has no extended attributes")?;
        Ok(Self { folder, storage: Storage::Disk, attributes })
    }

    /// Makes the layers folder this process's working folder. Relative paths then reach it even after a mount has
    /// hidden it from the job.
    pub fn enter(&self) -> Result<()> {
        if self.storage == Storage::Memory {
            mounts::mount_memory(&self.folder).context("cannot mount a tmpfs")?;
        }
        Ok(env::set_current_dir(&self.folder)?)
    }

    /// Mounts a copy-on-write view of `real` at `target`. The files in `stand_ins` hide the real ones. No two overlays
    /// of one job may have the same `number`.
    pub fn overlay(&self, number: usize, real: &Path, stand_ins: Option<&Path>, target: &Path) -> Result<UpperLayer> {
        let upper = PathBuf::from(format!("upper{number}"));
        let work = PathBuf::from(format!("work{number}"));
        fs::create_dir(&upper)?;
        fs::create_dir(&work)?;
        // The top of an overlay has the owner and the mode of its upper folder.
        let metadata = fs::metadata(real)?;
        let _ = chown(&upper, Some(metadata.uid()), Some(metadata.gid()));
        fs::set_permissions(&upper, metadata.permissions())?;

        let lower: Vec<&Path> = stand_ins.into_iter().chain([real]).collect();
        let overlay = OverlayMount {
            lower: &lower,
            upper: &upper,
            work: &work,
            attributes: self.attributes,
            is_volatile: self.storage == Storage::Disk,
        };
        mounts::mount_overlay(&overlay, target)
            .with_context(|| format!("cannot lay an overlay on {}", real.display()))?;
        Ok(UpperLayer { path: upper, real: real.into() })
    }

    /// Removes what a job wrote to the disk. Its overlays must have gone.
    pub fn clear(&self) -> Result<()> {
        Ok(files::empty_folder(&self.folder)?)
    }
}
