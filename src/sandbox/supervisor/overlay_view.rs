//! The files as a job at the namespace level sees them: the protected folders through overlays, at their real paths.

use super::inspector::{Inspector, TempFolder};
use super::layers::{Layers, UpperLayer};
use super::layout::{self, Joining, Overlay};
use crate::model::Network;
use crate::platform::{MountTable, mounts};
use crate::sandbox::difference::Difference;
use crate::sandbox::files;
use crate::sandbox::folders::{Folders, relocate};
use crate::sandbox::stand_ins::StandIn;
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The sockets in these folders are plumbing that any program may use, and hold no state for tests to share.
const SYSTEM_SOCKETS: [&str; 6] = ["/run/systemd", "/run/dbus", "/run/udev", "/run/nscd", "/run/user", "/var/lib/sss"];

/// Each socket that is shown or hidden costs a mount for every attempt.
const MOST_SOCKETS: usize = 64;

/// The folder that holds the stand-ins, beside the layers folder.
const STAND_INS: &str = "stand-ins";

pub struct OverlayView<'a> {
    folders: &'a Folders,
    sandbox_folder: &'a Path,
    network: Network,
    overlays: Vec<Overlay>,
    /// Whether the temp folder and the tree are on one mount in a plain run.
    temp_is_on_trees_mount: bool,
    /// Sockets under an overlay that jobs may connect to. A socket does not work through an overlay.
    shown_sockets: Vec<PathBuf>,
    /// The positions in `overlays` of those that have a layer of stand-ins.
    with_stand_ins: BTreeSet<usize>,
}

impl<'a> OverlayView<'a> {
    pub fn plan(folders: &'a Folders, sandbox_folder: &'a Path, network: Network, joining: Joining) -> Result<Self> {
        let mount_table = MountTable::read()?;
        // Never joining is the last resort, and the temp folder's file system may be what the kernel refused.
        let protected = if joining == Joining::Never { folders.protected_except_temp() } else { folders.protected() };
        let overlays = layout::plan(&protected, &mount_table, joining);
        if !overlays.iter().any(|overlay| overlay.protects(&folders.tree)) {
            bail!("something is mounted inside the working tree");
        }
        let temp = folders.temp.as_ref();
        Ok(Self {
            folders,
            sandbox_folder,
            network,
            overlays,
            temp_is_on_trees_mount: temp.is_some_and(|temp| mount_table.on_same_mount(temp, &folders.tree)),
            shown_sockets: Vec::new(),
            with_stand_ins: BTreeSet::new(),
        })
    }

    /// The temp folder, if an overlay protects it.
    fn covered_temp(&self) -> Option<&Path> {
        self.folders.temp.as_deref().filter(|temp| self.overlays.iter().any(|overlay| overlay.protects(temp)))
    }

    pub fn differences(&self) -> Vec<Difference> {
        let temp = self.covered_temp();
        let mut differences = match temp {
            Some(_) => vec![Difference::TempIsPrivate],
            None => vec![Difference::TempAtAnotherPath],
        };
        let holds_both =
            |overlay: &Overlay| overlay.protects(&self.folders.tree) && temp.is_some_and(|temp| overlay.protects(temp));
        if self.temp_is_on_trees_mount && !self.overlays.iter().any(holds_both) {
            differences.push(Difference::TempOnAnotherMount);
        }
        differences
    }

    /// On the host's network, jobs can reach all of these sockets. On a private one they can reach only the system's,
    /// so that attempts side by side never meet in one database.
    pub fn arrange_sockets(&mut self, listening: BTreeSet<PathBuf>) -> Result<()> {
        let is_covered = |socket: &PathBuf| self.overlays.iter().any(|overlay| overlay.covers(socket));
        let is_the_systems = |socket: &PathBuf| SYSTEM_SOCKETS.iter().any(|folder| socket.starts_with(folder));
        let mut shown = Vec::new();
        let mut hidden = Vec::new();
        for socket in listening {
            let is_reachable = self.network == Network::Host || is_the_systems(&socket);
            if is_reachable && is_covered(&socket) {
                shown.push(socket);
            } else if !is_reachable && !is_covered(&socket) {
                hidden.push(socket);
            }
        }
        shown.truncate(MOST_SOCKETS);
        self.shown_sockets = shown;

        // The mask is a file of this sandbox, because a test that changes a socket's mode or owner changes the mask's.
        let mask = self.sandbox_folder.join("socket-mask");
        File::create(&mask).context("cannot make a file to hide sockets with")?;
        for socket in hidden.iter().take(MOST_SOCKETS) {
            // A socket that cannot be hidden has gone, or is out of the job's reach too.
            let _ = mounts::bind(&mask, socket);
        }
        Ok(())
    }

    /// Replaces the stand-ins with fresh copies. They are held in memory, because the kernel refuses a lower layer that
    /// lies inside another, and the scratch folder lies inside the temp folder.
    pub fn make_stand_ins(&mut self, stand_ins: &[StandIn]) -> Result<()> {
        self.drop_stand_ins();
        let folder = self.sandbox_folder.join(STAND_INS);
        for (number, overlay) in self.overlays.iter().enumerate() {
            let is_inside = |stand_in: &&StandIn| stand_in.path != overlay.top && overlay.covers(&stand_in.path);
            let inside: Vec<&StandIn> = stand_ins.iter().filter(is_inside).collect();
            if inside.is_empty() {
                continue;
            }
            if self.with_stand_ins.is_empty() {
                files::ensure_folder(&folder)?;
                mounts::mount_memory(&folder).context("cannot mount a tmpfs")?;
            }
            self.with_stand_ins.insert(number);
            let layer = folder.join(number.to_string());
            fs::create_dir(&layer)?;
            for stand_in in inside {
                stand_in.make(&overlay.top, &layer);
            }
        }
        Ok(())
    }

    fn drop_stand_ins(&mut self) {
        if !self.with_stand_ins.is_empty() {
            self.with_stand_ins.clear();
            let _ = mounts::unmount(&self.sandbox_folder.join(STAND_INS));
        }
    }

    /// Lays the overlays, in the mount namespace of one job. The working folder must be the layers folder.
    pub fn mount(&self, layers: &Layers) -> Result<Inspector> {
        let temp = match self.covered_temp() {
            Some(temp) => Some(TempFolder::before_overlay(temp, self.folders)?),
            None => None,
        };
        let mut upper_layers = Vec::new();
        for (number, overlay) in self.overlays.iter().enumerate() {
            upper_layers.push(self.mount_overlay(number, overlay, layers)?);
        }
        mounts::mount_proc().context("cannot mount /proc")?;
        Ok(Inspector { upper_layers, temp, network: self.network })
    }

    /// The overlay is put together out of the way, while the real paths can still be reached, and then moved.
    fn mount_overlay(&self, number: usize, overlay: &Overlay, layers: &Layers) -> Result<UpperLayer> {
        let staging = PathBuf::from(format!("staging{number}"));
        fs::create_dir(&staging)?;
        let has_stand_ins = self.with_stand_ins.contains(&number);
        let stand_ins = has_stand_ins.then(|| PathBuf::from(format!("../{STAND_INS}/{number}")));
        let upper_layer = layers.overlay(number, &overlay.top, stand_ins.as_deref(), &staging)?;

        let staged = |path: &Path| relocate(path, &overlay.top, &staging);
        // The job gets a `/proc` of its own afterwards.
        for path in overlay.real.iter().filter(|path| *path != Path::new("/proc")) {
            keep_real(path, &staged(path)).with_context(|| format!("cannot mount {}", path.display()))?;
        }
        for socket in self.shown_sockets.iter().filter(|socket| overlay.covers(socket)) {
            // The server may have stopped since the list was made.
            let _ = mounts::bind(socket, &staged(socket));
        }
        let scratch = &self.folders.scratch;
        if overlay.covers(scratch) {
            mounts::bind(scratch, &staged(scratch)).with_context(|| format!("cannot mount {}", scratch.display()))?;
        }
        mounts::move_over(&staging, &overlay.top)
            .with_context(|| format!("cannot lay an overlay on {}", overlay.top.display()))?;
        Ok(upper_layer)
    }
}

/// Shows a real path in the overlay that is about to hide it.
fn keep_real(path: &Path, in_overlay: &Path) -> io::Result<()> {
    // Only a mount point can be moved, but that is cheaper than mounting it and all those inside it a second time.
    if mounts::move_over(path, in_overlay).is_ok() {
        return Ok(());
    }
    match mounts::bind_recursively(path, in_overlay) {
        // The folder has been removed since the overlay was planned.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        mounted => mounted,
    }
}

impl Drop for OverlayView<'_> {
    /// A folder with a mount on it could not be removed with the rest of the scratch folder.
    fn drop(&mut self) {
        self.drop_stand_ins();
    }
}
