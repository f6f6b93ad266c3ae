//! Says what this system lacks, and what flakelab does less well because of it.

use std::fmt;
use std::fs;
use std::path::Path;

/// Something that this system does not offer. It prints as one sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lack {
    /// What is missing, as a noun.
    pub what: &'static str,
    /// What a user may notice, as a clause.
    pub consequence: &'static str,
}

impl fmt::Display for Lack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "This system has no {}, so {}.", self.what, self.consequence)
    }
}

const NAMESPACES: Lack = Lack { what: "namespaces", consequence: "attempts run in copies of the working tree" };

const PROCESS_LIST: Lack = Lack {
    what: "list of processes in /proc",
    consequence: "a daemon that leaves its process group outlives its attempt, and Ctrl-Z does not stop tests",
};

const CORE_PINNING: Lack =
    Lack { what: "way to keep a process on one core", consequence: "added load slows a test less than it should" };

const SOCKET_LIST: Lack = Lack {
    what: "list of Unix sockets in /proc",
    consequence: "attempts in a namespace cannot reach a server's socket in the working tree, HOME or /tmp",
};

/// What this system lacks, whoever the user is. Whether this user may make namespaces shows only by making a sandbox.
pub fn lacks() -> Vec<Lack> {
    if cfg!(target_os = "linux") {
        linux_lacks(Path::new("/proc"))
    } else {
        vec![NAMESPACES, PROCESS_LIST, CORE_PINNING]
    }
}

fn linux_lacks(proc: &Path) -> Vec<Lack> {
    let mut lacks = Vec::new();
    if !proc.join("self/ns/mnt").exists() {
        lacks.push(NAMESPACES);
    } else if !proc.join("net/unix").exists() {
        lacks.push(SOCKET_LIST);
    }
    if !proc.join("self/stat").exists() {
        lacks.push(PROCESS_LIST);
    }
    lacks
}

/// How many folders all of this user's programs may watch together, on a system that sets such a limit.
pub fn watch_limit() -> Option<usize> {
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
    limit.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_missing_part_of_proc_is_named() {
        let proc = tempfile::tempdir().unwrap();
        let add = |file: &str| {
            let path = proc.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        };
        assert_eq!(linux_lacks(proc.path()), [NAMESPACES, PROCESS_LIST]);

        add("self/ns/mnt");
        add("self/stat");
        assert_eq!(linux_lacks(proc.path()), [SOCKET_LIST]);

        add("net/unix");
        assert_eq!(linux_lacks(proc.path()), []);
    }

    #[test]
    fn a_lack_reads_as_a_sentence() {
        let sentence = "This system has no namespaces, so attempts run in copies of the working tree.";
        assert_eq!(NAMESPACES.to_string(), sentence);
    }
}
