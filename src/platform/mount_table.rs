//! The places where something is mounted, as this process sees them.

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

const MOUNTINFO: &str = "/proc/self/mountinfo";

/// The position of the mount point among the fields of a line in `/proc/self/mountinfo`.
const MOUNT_POINT_FIELD: usize = 4;

#[derive(Debug, Default)]
pub struct MountTable {
    points: BTreeSet<PathBuf>,
}

impl MountTable {
    pub fn read() -> Result<Self> {
        let mountinfo = fs::read(MOUNTINFO).context("cannot read the list of mounts in /proc")?;
        Ok(Self::parse(&mountinfo))
    }

    fn parse(mountinfo: &[u8]) -> Self {
        let lines = mountinfo.split(|&byte| byte == b'\n');
        let fields = lines.filter_map(|line| line.split(|&byte| byte == b' ').nth(MOUNT_POINT_FIELD));
        fields.map(unescape).collect()
    }

    pub fn is_mount_point(&self, path: &Path) -> bool {
        self.points.contains(path)
    }

    /// The mount points below `folder`, each before those below it.
    pub fn inside<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.points.iter().filter(move |point| *point != folder && point.starts_with(folder))
    }

    pub fn has_mount_inside(&self, folder: &Path) -> bool {
        self.inside(folder).next().is_some()
    }

    /// Whether two paths are on one mount. The kernel refuses a rename or a link between paths that are not.
    pub fn on_same_mount(&self, first: &Path, second: &Path) -> bool {
        self.mount_point_of(first) == self.mount_point_of(second)
    }

    fn mount_point_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|folder| self.is_mount_point(folder))
    }
}

impl FromIterator<PathBuf> for MountTable {
    fn from_iter<Points: IntoIterator<Item = PathBuf>>(points: Points) -> Self {
        Self { points: points.into_iter().collect() }
    }
}

/// Notices that something was mounted or unmounted, without reading the table.
pub struct MountWatch(File);

impl MountWatch {
    pub fn start() -> Result<Self> {
        Ok(Self(File::open(MOUNTINFO).context("cannot open the list of mounts in /proc")?))
    }

    /// Whether the mounts have changed since the last call. The kernel marks the open file as urgent when they do.
    pub fn has_changed(&self) -> bool {
        poll(&mut [PollFd::new(&self.0, PollFlags::PRI)], Some(&Timespec::default())) != Ok(0)
    }
}

/// The kernel writes a space, a tab, a line break or a backslash as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    let mut rest = field;
    loop {
        match rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                path.push((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'));
                rest = after;
            }
            [byte, after @ ..] => {
                path.push(*byte);
                rest = after;
            }
            [] => return OsString::from_vec(path).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mount_points_may_hold_any_character() {
        let table = MountTable::parse(b"36 35 98:0 / /home/a\\040b\\012\\134040 rw - ext4 /dev/sda rw\n");
        assert!(table.is_mount_point(Path::new("/home/a b\n\\040")), "{table:?}");
    }

    #[test]
    fn a_path_belongs_to_the_nearest_mount_above_it() {
        let table: MountTable = ["/", "/home", "/home/ada/data"].into_iter().map(PathBuf::from).collect();
        assert!(table.on_same_mount(Path::new("/tmp"), Path::new("/homework/shop")));
        assert!(!table.on_same_mount(Path::new("/tmp"), Path::new("/home/ada")));
        assert!(table.has_mount_inside(Path::new("/home/ada")));
        assert!(!table.has_mount_inside(Path::new("/home/ada/data")));
    }
}
