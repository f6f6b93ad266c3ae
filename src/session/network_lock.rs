//! Takes turns on the host's network with every other session of the repository, in any process.

use crate::git::Repo;
use crate::sandbox::Limits;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

const RETRY_AFTER: Duration = Duration::from_millis(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkAccess {
    Exclusive,
    /// The user has asked for attempts side by side on the host's network.
    Shared,
}

/// Held for one attempt. It locks folders, because such locks leave no file behind and end with their process.
pub struct NetworkLock {
    _folder: Option<File>,
}

impl NetworkLock {
    /// Waits for its turn. It goes ahead without one if it is cancelled, or if the file system has no locks.
    pub fn wait(repo: &Repo, access: NetworkAccess, limits: Limits) -> Self {
        // Whoever holds this first lock is next in line, so a quick session cannot starve the others.
        let _place_in_line = lock(&repo.common_dir.join("objects"), NetworkAccess::Exclusive, limits);
        Self { _folder: lock(&repo.common_dir, access, limits) }
    }
}

fn lock(path: &Path, access: NetworkAccess, limits: Limits) -> Option<File> {
    let folder = File::open(path).ok()?;
    while !limits.cancelled() {
        let locked = match access {
            NetworkAccess::Exclusive => folder.try_lock(),
            NetworkAccess::Shared => folder.try_lock_shared(),
        };
        match locked {
            Ok(()) => return Some(folder),
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY_AFTER),
            Err(TryLockError::Error(_)) => return None,
        }
    }
    None
}
