//! Takes turns on the host's network with every other campaign of the repository, in any process.

use crate::git::Repo;
use crate::sandbox::Limits;
use std::fs::{File, TryLockError};
use std::time::Duration;

/// Held for one attempt. Locks on folders leave no file behind, and end with their process.
pub struct Turn {
    _lock: Option<File>,
}

impl Turn {
    /// Gives up waiting when cancelled, and goes ahead where the file system has no locks.
    pub fn wait(repo: &Repo, shared: bool, limits: Limits) -> Self {
        let lock = |folder, shared| {
            let file = File::open(folder).ok()?;
            while let Err(TryLockError::WouldBlock) = if shared { file.try_lock_shared() } else { file.try_lock() } {
                if limits.cancelled() {
                    return None;
                }
                std::thread::sleep(Duration::from_millis(3));
            }
            Some(file)
        };
        // Whoever holds the door is next, so a quick campaign cannot starve the others.
        let _door = lock(repo.common_dir.join("objects"), false);
        Self { _lock: lock(repo.common_dir.clone(), shared) }
    }
}
