//! Tells the files that a command wrote from those that were there already. It changes and deletes nothing.
//!
//! A file's date cannot tell, since `cp -p` and `docker cp` keep old dates. Its content cannot either, since a report
//! may come out the same. So this compares what `stat` says before and after, which includes the time of the last
//! change to the file. No program can set that.

use super::paths;
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// How long file times may stand still: on most systems, and on those that keep only whole seconds.
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// One of the paths that were named, and the files at it.
pub struct NamedPath {
    pub path: PathBuf,
    pub files: Vec<ReportFile>,
}

#[derive(Clone)]
pub struct ReportFile {
    /// The path is absolute.
    pub path: PathBuf,
    /// The user named this very file, so it has to be a report.
    pub is_named: bool,
    pub was_written: bool,
}

/// A file's content, as far as `stat` knows it. Moving a file leaves this as it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Version {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    version: Version,
    /// Its mode, owner, group and number of links.
    attributes: (u32, u32, u32, u64),
    /// The time of the last change to the content or the attributes, since 1970.
    changed: Duration,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().or_else(|_| path.symlink_metadata()).ok()?;
        let modified = (file.mtime(), file.mtime_nsec());
        Some(Self {
            version: Version { device: file.dev(), inode: file.ino(), size: file.len(), modified },
            attributes: (file.mode(), file.uid(), file.gid(), file.nlink()),
            changed: Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32),
        })
    }

    /// A change that left the version alone was a copy of the same bytes, unless `chmod` or `chown` explains it.
    fn is_written_since(self, before: Self) -> bool {
        self.version != before.version || (self.changed != before.changed && self.attributes == before.attributes)
    }
}

/// The files at the named paths, at one moment.
pub struct Listing {
    paths: Vec<NamedPath>,
    stamps: HashMap<PathBuf, Stamp>,
}

impl Listing {
    pub fn take(folder: &Path, named: &[PathBuf]) -> Self {
        let mut listing = Self { paths: Vec::new(), stamps: HashMap::new() };
        for path in named {
            let mut files = Vec::new();
            for file in paths::files_at(folder, path) {
                let Some(stamp) = Stamp::of(&file) else { continue };
                listing.stamps.insert(file.clone(), stamp);
                files.push(ReportFile { is_named: file == folder.join(path), path: file, was_written: false });
            }
            listing.paths.push(NamedPath { path: path.clone(), files });
        }
        listing
    }

    /// A file that is written twice within one tick of the file system's clock looks untouched. So if one has only
    /// just been written, the command has to wait for the next tick.
    pub fn wait_for_the_next_tick(&self) {
        let Some(latest) = self.stamps.values().map(|stamp| stamp.changed).max() else { return };
        let tick = if latest.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        std::thread::sleep((latest + tick).saturating_sub(now).min(tick));
    }

    /// The named paths, with the files marked that have been written since `before`.
    pub fn since(mut self, before: &Self) -> Vec<NamedPath> {
        let old_versions: HashSet<Version> = before.stamps.values().map(|stamp| stamp.version).collect();
        for file in self.paths.iter_mut().flat_map(|path| &mut path.files) {
            let stamp = self.stamps[&file.path];
            file.was_written = match before.stamps.get(&file.path) {
                Some(&old) => stamp.is_written_since(old),
                // An old report may have been moved aside.
                None => !old_versions.contains(&stamp.version),
            };
        }
        self.paths
    }
}
