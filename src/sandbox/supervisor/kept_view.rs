//! Decides whether the next job may run in the mounts of the last one.
//!
//! Making and removing a job's mounts takes longer than a quick test does. A view that no job has changed is as good as
//! a new one, except that an overlay remembers what it has looked up in the real folders. So a view is kept only for
//! a moment, and only on a private network, where a test cannot ask another program to change those folders.

use super::inspector::Inspector;
use crate::platform::MountWatch;
use crate::sandbox::files;
use anyhow::Result;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const LONGEST_LIFE: Duration = Duration::from_millis(200);

pub struct KeptView {
    end_of_life: Instant,
    upper_folders: Vec<UpperFolder>,
    mounts: MountWatch,
}

/// The top of an upper layer. It stands for the top of the overlay, whose mode and owner a job can change too.
struct UpperFolder {
    path: PathBuf,
    first_state: FolderState,
}

#[derive(PartialEq)]
struct FolderState {
    mode: u32,
    owner: (u32, u32),
    changed_at: (i64, i64),
}

impl FolderState {
    fn of(metadata: &fs::Metadata) -> Self {
        Self {
            mode: metadata.mode(),
            owner: (metadata.uid(), metadata.gid()),
            changed_at: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl UpperFolder {
    fn is_untouched(&self) -> bool {
        let has_first_state = fs::metadata(&self.path).is_ok_and(|now| FolderState::of(&now) == self.first_state);
        has_first_state && files::is_empty_folder(&self.path)
    }
}

impl KeptView {
    /// Call this before the first job runs in the view.
    pub fn watch(inspector: &Inspector) -> Result<Self> {
        let mut upper_folders = Vec::new();
        for layer in &inspector.upper_layers {
            let first_state = FolderState::of(&fs::metadata(&layer.path)?);
            upper_folders.push(UpperFolder { path: layer.path.clone(), first_state });
        }
        Ok(Self { end_of_life: Instant::now() + LONGEST_LIFE, upper_folders, mounts: MountWatch::start()? })
    }

    /// Until when another job may start in the view, or `None` if a job has changed it.
    pub fn usable_until(&self) -> Option<Instant> {
        let is_untouched = self.upper_folders.iter().all(UpperFolder::is_untouched) && !self.mounts.has_changed();
        (is_untouched && Instant::now() < self.end_of_life).then_some(self.end_of_life)
    }
}
