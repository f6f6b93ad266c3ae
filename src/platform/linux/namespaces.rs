//! Enters user, mount and PID namespaces. The caller must have only one thread.

use crate::platform::{Forked, Privilege, ProcessIds};
use anyhow::{Context, Result};
use rustix::mount::{MountPropagationFlags, mount_change};
use rustix::process::{self, Signal};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::{fs, io};

/// Moves this process to a mount namespace of its own, from which no mount reaches any other.
pub fn enter_mount_namespace() -> Result<Privilege> {
    let privilege = if unshare(UnshareFlags::NEWNS).is_ok() {
        Privilege::Inherited
    } else {
        enter_user_namespace().context("user namespaces are refused")?;
        Privilege::UserNamespace
    };
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).context("mounting is refused")?;
    Ok(privilege)
}

/// The user and the group keep their numbers, so that a test does not take itself for root.
fn enter_user_namespace() -> io::Result<()> {
    let user = process::geteuid().as_raw();
    let group = process::getegid().as_raw();
    unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

pub(super) fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    // SAFETY: the danger lies in unsharing the descriptor table, and no caller passes that flag.
    Ok(unsafe { unshare_unsafe(namespaces) }?)
}

/// Forks a child into a new mount namespace. The child is killed if this process dies.
///
/// # Safety
///
/// This process must have only one thread, or the child may find a lock held for ever.
pub unsafe fn fork_into_namespaces(process_ids: ProcessIds) -> Result<Forked> {
    let flags = match process_ids {
        ProcessIds::Private => libc::SIGCHLD | libc::CLONE_NEWNS | libc::CLONE_NEWPID,
        ProcessIds::Shared => libc::SIGCHLD | libc::CLONE_NEWNS,
    };
    // SAFETY: with no stack given this is a plain fork, and the caller has only one thread.
    let child = unsafe { libc::syscall(libc::SYS_clone, flags as libc::c_ulong, 0usize, 0usize, 0usize, 0usize) };
    if child < 0 {
        return Err(io::Error::last_os_error()).context("cannot make the attempt's namespaces");
    }
    if child > 0 {
        return Ok(Forked::Parent);
    }
    let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
    Ok(Forked::Child)
}

/// Has this PID namespace number its next processes from just after `id`.
pub fn number_processes_after(id: u32) -> io::Result<()> {
    fs::write("/proc/sys/kernel/ns_last_pid", id.to_string())
}
