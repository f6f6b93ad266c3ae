//! Finds the Unix sockets on which other programs listen.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

/// The position of the flags among the fields of a line in `/proc/net/unix`.
const FLAGS_FIELD: usize = 3;
const LISTENING: &[u8] = b"00010000";

/// The paths of the listening sockets on this process's network.
pub fn listening_sockets() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let paths = table.split(|&byte| byte == b'\n').filter_map(listening_path);
    let existing = paths.filter_map(|path| path.canonicalize().ok());
    existing.filter(|path| is_socket(path)).collect()
}

fn listening_path(line: &[u8]) -> Option<&Path> {
    let flags = line.split(|&byte| byte == b' ').nth(FLAGS_FIELD)?;
    if flags != LISTENING {
        return None;
    }
    let start = memchr::memmem::find(line, b" /")? + 1;
    Some(Path::new(OsStr::from_bytes(&line[start..])))
}

fn is_socket(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_listening_socket_with_a_path_counts() {
        let listening = b"0000: 00000002 00000000 00010000 0001 01  917 /run/my db.sock";
        let connected = b"0000: 00000003 00000000 00000000 0001 03  918 /run/my db.sock";
        let without_a_path = b"0000: 00000002 00000000 00010000 0001 01  919 @abstract";
        assert_eq!(listening_path(listening), Some(Path::new("/run/my db.sock")));
        assert_eq!(listening_path(connected), None);
        assert_eq!(listening_path(without_a_path), None);
    }
}
