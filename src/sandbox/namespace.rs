//! The namespace level, inside a cell.
//!
//! The cell enters a user namespace (unless it is privileged) and a network namespace once. For each job it
//! forks the first process of new mount and PID namespaces, which lays the overlays and supervises the job.
//! When that process ends, the kernel takes every mount and process with it.

use super::protocol::{Layout, SideEffects};
use super::{is_runner_cache, network, remove};
use anyhow::{Context, Result, bail};
use rustix::fs::{Mode, OFlags, XattrFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process::{self, Signal, WaitOptions};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::ffi::CString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The first byte of what a job's first process tells the cell. An error's text follows `FAILED`.
const DONE: u8 = 0;
const DONE_WITH_PORTS_HELD: u8 = 1;
const FAILED: u8 = 2;

pub struct Namespaces<'a> {
    layout: &'a Layout,
    /// Writes go to a tmpfs, unless this kernel's cannot hold the overlay's attributes (before Linux 6.6).
    in_memory: bool,
    overlay_options: &'static str,
}

impl<'a> Namespaces<'a> {
    pub fn enter(layout: &'a Layout) -> Result<Self> {
        let (uid, gid) = (process::geteuid().as_raw(), process::getegid().as_raw());
        // SAFETY: the cell has one thread, and does not unshare its descriptors.
        if unsafe { unshare_unsafe(UnshareFlags::NEWNS) }.is_err() {
            // SAFETY: as above.
            let entered = unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) };
            (entered.map_err(io::Error::from))
                .and_then(|()| fs::write("/proc/self/setgroups", "deny"))
                .and_then(|()| fs::write("/proc/self/uid_map", format!("{uid} {uid} 1")))
                .and_then(|()| fs::write("/proc/self/gid_map", format!("{gid} {gid} 1")))
                .context("user namespaces are refused")?;
        }
        mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
            .context("mounting is refused")?;
        if layout.private_network {
            network::renew().context("network namespaces are refused")?;
        }
        for socket in &layout.masked {
            let _ = mount::mount_bind("/dev/null", socket);
        }
        let (in_memory, overlay_options) = choose_layers(&layout.layers)?;
        let namespaces = Self { layout, in_memory, overlay_options };
        namespaces.within(&|_| Ok(()))?;
        Ok(namespaces)
    }

    /// Runs `work` as the first process of new namespaces. It is handed the way to read its traces.
    pub fn within(&self, work: &dyn Fn(&dyn Fn() -> SideEffects) -> Result<()>) -> Result<()> {
        let (mut reader, mut writer) = io::pipe()?;
        let flags = (libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::SIGCHLD) as libc::c_ulong;
        // SAFETY: with no stack given this is a fork, and the cell has one thread, so the child may run any code.
        let pid = unsafe { libc::syscall(libc::SYS_clone, flags, 0usize, 0usize, 0usize, 0usize) };
        if pid < 0 {
            return Err(io::Error::last_os_error()).context("cannot make a PID namespace");
        }
        if pid == 0 {
            let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
            let ports_held = std::cell::Cell::new(false);
            let side_effects = || {
                let side_effects = self.side_effects();
                ports_held.set(side_effects.ports_held);
                side_effects
            };
            let _ = match self.mount().and_then(|()| work(&side_effects)) {
                Ok(()) => writer.write_all(&[if ports_held.get() { DONE_WITH_PORTS_HELD } else { DONE }]),
                Err(error) => writer.write_all(&[&[FAILED], format!("{error:#}").as_bytes()].concat()),
            };
            // SAFETY: leaves without running the destructors of the cell's values.
            unsafe { libc::_exit(0) }
        }
        drop(writer);
        let mut status = [FAILED];
        let mut reason = String::new();
        if reader.read_exact(&mut status).is_err() {
            reason.push_str("the sandbox was killed");
        } else if status[0] == FAILED {
            reader.read_to_string(&mut reason)?;
        }
        // Unmounting waits on the kernel, so the next job starts meanwhile where it can.
        let patience = if self.in_memory { WaitOptions::NOHANG } else { WaitOptions::empty() };
        while !matches!(process::wait(patience), Ok(None) | Err(rustix::io::Errno::CHILD)) {}
        if !self.in_memory {
            fs::read_dir(&self.layout.layers)?.flatten().for_each(|entry| remove(&entry.path()));
        }
        match status[0] {
            FAILED => bail!(reason),
            // The job has had its reply, and a cell that cannot go on must not answer twice.
            DONE_WITH_PORTS_HELD if network::renew().is_err() => std::process::exit(1),
            _ => Ok(()),
        }
    }

    /// Leaves this process in the layers folder, which the overlays may then hide from all others.
    fn mount(&self) -> Result<()> {
        let Layout { overlays, through, layers, .. } = self.layout;
        let open = |path| Some((rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?, path));
        let through: Vec<_> = through.iter().filter_map(open).collect();
        if self.in_memory {
            mount_memory(layers)?;
        }
        process::chdir(layers)?;
        for (index, folder) in overlays.iter().enumerate() {
            self.overlay(index, folder).with_context(|| format!("cannot lay an overlay on {}", folder.display()))?;
        }
        for (real, path) in through {
            let shown = mount::mount_bind(format!("/proc/self/fd/{}", real.as_raw_fd()), path);
            if path.is_dir() {
                shown.with_context(|| format!("cannot mount {}", path.display()))?;
            }
        }
        let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
        mount::mount("proc", "/proc", "proc", flags, None).context("cannot mount /proc")
    }

    fn overlay(&self, index: usize, folder: &Path) -> Result<()> {
        let (upper, work) = (format!("upper{index}"), format!("work{index}"));
        fs::create_dir(&upper)?;
        fs::create_dir(&work)?;
        // The top of an overlay has the owner and mode of its upper folder.
        let real = fs::metadata(folder)?;
        let _ = std::os::unix::fs::chown(&upper, Some(real.uid()), Some(real.gid()));
        fs::set_permissions(&upper, real.permissions())?;
        let lower = folder.to_string_lossy().replace('\\', r"\\").replace(',', r"\,").replace(':', r"\:");
        let options =
            CString::new(format!("lowerdir={lower},upperdir={upper},workdir={work},{}", self.overlay_options))?;
        Ok(mount::mount("overlay", folder, "overlay", MountFlags::empty(), options.as_c_str())?)
    }

    fn side_effects(&self) -> SideEffects {
        let mut side_effects = SideEffects::default();
        let mut digest = DefaultHasher::new();
        let uppers = self.layout.overlays.iter().enumerate();
        let mut folders: Vec<(PathBuf, PathBuf)> =
            uppers.map(|(index, real)| (format!("upper{index}").into(), real.clone())).collect();
        while let Some((upper, real)) = folders.pop() {
            let mut entries = fs::read_dir(&upper).into_iter().flatten().flatten().peekable();
            // A folder is also copied up just to hold a file, which may have been deleted since.
            if entries.peek().is_none() && upper.components().count() > 1 && is_new_folder(&upper) {
                real.hash(&mut digest);
                side_effects.files.push(real.clone());
            }
            for entry in entries.filter(|entry| !is_runner_cache(&entry.file_name())) {
                let (Ok(file), path) = (entry.metadata(), real.join(entry.file_name())) else { continue };
                if file.is_dir() {
                    folders.push((entry.path(), path));
                } else {
                    (&path, file.len(), file.ctime(), file.ctime_nsec()).hash(&mut digest);
                    side_effects.files.push(path);
                }
                side_effects.files.truncate(SideEffects::MOST_FILES);
            }
        }
        side_effects.files_digest = digest.finish();
        if self.layout.private_network {
            (side_effects.reached_out, side_effects.ports_held) = (network::reached_out(), network::ports_held());
        }
        side_effects
    }
}

/// The overlay marks a folder that it copied up with its origin.
fn is_new_folder(upper: &Path) -> bool {
    ["user.overlay.origin", "trusted.overlay.origin"]
        .iter()
        .all(|name| rustix::fs::getxattr(upper, *name, &mut [0u8; 0]).is_err())
}

fn mount_memory(folder: &Path) -> Result<()> {
    mount::mount("tmpfs", folder, "tmpfs", MountFlags::empty(), c"mode=0700").context("cannot mount a tmpfs")
}

/// An overlay that cannot store its attributes still mounts, but then fails tests that replace a folder.
fn choose_layers(layers: &Path) -> Result<(bool, &'static str)> {
    let holds = |name| rustix::fs::setxattr(layers, name, b"1", XattrFlags::empty()).is_ok();
    mount_memory(layers)?;
    let (privileged, in_memory) = (holds("trusted.flakelab"), holds("user.flakelab"));
    mount::unmount(layers, UnmountFlags::empty())?;
    match () {
        () if std::env::var_os("FLAKELAB_LAYERS").is_some_and(|choice| choice == "disk")
            || !(privileged || in_memory) =>
        {
            if !holds("user.flakelab") {
                bail!("the temp folder's file system has no extended attributes");
            }
            Ok((false, "userxattr,volatile"))
        }
        () if privileged => Ok((true, "redirect_dir=on,index=off")),
        () => Ok((true, "userxattr")),
    }
}
