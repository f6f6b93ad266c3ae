//! Decides what the namespace level covers, shows and hides on this machine.

use super::SandboxFactory;
use super::protocol::Layout;
use crate::model::Network;
use anyhow::{Result, bail};
use std::collections::BTreeSet;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Plumbing that any program may use, and that holds no state for a test to share with another.
const SYSTEM_SOCKETS: [&str; 6] = ["/run/systemd", "/run/dbus", "/run/udev", "/run/nscd", "/run/user", "/var/lib/sss"];
/// Each costs a mount per attempt.
const MOST_SOCKETS: usize = 64;

pub fn plan(site: &SandboxFactory, folder: &Path, network: Network) -> Result<Layout> {
    let (overlays, _) = overlays(site);
    let covered = |path: &PathBuf| overlays.iter().any(|overlay| path.starts_with(overlay));
    if !covered(&site.root) {
        bail!("something is mounted inside the working tree");
    }
    let layers = folder.join("layers");
    fs::create_dir(&layers)?;
    // A socket does not work through an overlay. On the host's network we bring those back. On a private one
    // we hide the others too, so that parallel attempts can never meet in one database.
    let (under, outside): (Vec<_>, Vec<_>) = listening_sockets().into_iter().partition(covered);
    let private_network = network == Network::Private;
    let (mut through, mut masked) = if private_network { (Vec::new(), outside) } else { (under, Vec::new()) };
    masked.retain(|socket| !SYSTEM_SOCKETS.iter().any(|folder| socket.starts_with(folder)));
    masked.truncate(MOST_SOCKETS);
    through.truncate(MOST_SOCKETS);
    through.extend(Some(site.scratch.clone()).filter(covered));
    Ok(Layout { overlays, through, masked, layers, private_network })
}

/// The folders to cover, outermost only; and those that an overlay would break by hiding a mount inside.
pub fn overlays(site: &SandboxFactory) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let wanted = [Some(site.root.clone()), Some(site.git_dir.clone()), env::home_dir(), Some("/tmp".into())];
    let wanted: BTreeSet<_> = wanted.into_iter().flatten().filter_map(|path| path.canonicalize().ok()).collect();
    let mounts = mount_points(&fs::read_to_string("/proc/self/mountinfo").unwrap_or_default());
    let (mut covered, mut uncovered): (Vec<PathBuf>, _) = Default::default();
    for folder in wanted.into_iter().filter(|folder| folder.is_dir()) {
        if mounts.iter().any(|mount| *mount != folder && mount.starts_with(&folder)) {
            Vec::push(&mut uncovered, folder);
        } else if !covered.iter().any(|outer| folder.starts_with(outer)) {
            covered.push(folder);
        }
    }
    (covered, uncovered)
}

fn mount_points(mountinfo: &str) -> Vec<PathBuf> {
    let unescape = |path: &str| path.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\134", r"\");
    mountinfo.lines().filter_map(|line| Some(unescape(line.split(' ').nth(4)?).into())).collect()
}

fn listening_sockets() -> BTreeSet<PathBuf> {
    let table = String::from_utf8_lossy(&fs::read("/proc/net/unix").unwrap_or_default()).into_owned();
    let listening = table.lines().filter(|line| line.split_whitespace().nth(3) == Some("00010000"));
    let paths = listening.filter_map(|line| Path::new(&line[line.find(" /")? + 1..]).canonicalize().ok());
    paths.filter(|path| path.metadata().is_ok_and(|file| file.file_type().is_socket())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mount_points_may_hold_spaces() {
        let mounts = mount_points("36 35 98:0 / /home/a\\040b rw - ext4 /dev/sda rw\n");
        assert_eq!(mounts, [Path::new("/home/a b")]);
    }
}
