//! The kinds of mount that sandboxes are made of. The caller must be in a mount namespace of its own.

use crate::platform::{OverlayAttributes, OverlayMount};
use rustix::fs::{Mode, OFlags, XattrFlags};
use rustix::mount::{self, MountFlags, UnmountFlags};
use rustix::process;
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Mounts an empty file system that is held in memory.
pub fn mount_memory(target: &Path) -> io::Result<()> {
    Ok(mount::mount("tmpfs", target, "tmpfs", MountFlags::empty(), c"mode=0700")?)
}

/// Mounts a `/proc` that shows this PID namespace.
pub fn mount_proc() -> io::Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    Ok(mount::mount("proc", "/proc", "proc", flags, None)?)
}

pub fn mount_overlay(overlay: &OverlayMount, target: &Path) -> io::Result<()> {
    let options = CString::new(overlay_options(overlay))?;
    Ok(mount::mount("overlay", target, "overlay", MountFlags::empty(), options.as_c_str())?)
}

fn overlay_options(overlay: &OverlayMount) -> Vec<u8> {
    let lower: Vec<Vec<u8>> = overlay.lower.iter().map(|folder| escape(folder)).collect();
    let mut options = b"lowerdir=".to_vec();
    options.extend(lower.join(&b':'));
    options.extend(b",upperdir=");
    options.extend(escape(overlay.upper));
    options.extend(b",workdir=");
    options.extend(escape(overlay.work));
    match overlay.attributes {
        OverlayAttributes::Trusted => options.extend(b",redirect_dir=on,index=off"),
        OverlayAttributes::User => options.extend(b",userxattr"),
    }
    if overlay.is_volatile {
        options.extend(b",volatile");
    }
    options
}

fn escape(folder: &Path) -> Vec<u8> {
    let mut escaped = Vec::new();
    for &byte in folder.as_os_str().as_bytes() {
        if matches!(byte, b'\\' | b',' | b':') {
            escaped.push(b'\\');
        }
        escaped.push(byte);
    }
    escaped
}

/// Shows `source` at `target` too, without whatever is mounted inside it.
pub fn bind(source: &Path, target: &Path) -> io::Result<()> {
    Ok(mount::mount_bind(source, target)?)
}

/// Shows `source` at `target` too, with whatever is mounted inside it.
pub fn bind_recursively(source: &Path, target: &Path) -> io::Result<()> {
    Ok(mount::mount_bind_recursive(source, target)?)
}

/// Moves the mount at `source`, and those inside it, on top of `target`. This process keeps its working folder.
pub fn move_over(source: &Path, target: &Path) -> io::Result<()> {
    if target != Path::new("/") {
        return Ok(mount::mount_move(source, target)?);
    }
    // A mount on top of `/` shows only to a process that makes it its root. A `chroot` without the move would show
    // it too, but the kernel would then refuse the tests user namespaces of their own, which browsers need.
    let working_folder = rustix::fs::open(".", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    process::chdir(source)?;
    mount::mount_move(".", "/")?;
    process::chroot(".")?;
    Ok(process::fchdir(working_folder)?)
}

pub fn unmount(target: &Path) -> io::Result<()> {
    Ok(mount::unmount(target, UnmountFlags::DETACH)?)
}

/// The best attributes that this process can write in `folder`, if there are any.
pub fn usable_overlay_attributes(folder: &Path) -> Option<OverlayAttributes> {
    let can_write = |name: &str| rustix::fs::setxattr(folder, name, b"1", XattrFlags::empty()).is_ok();
    if can_write("trusted.flakelab") {
        Some(OverlayAttributes::Trusted)
    } else if can_write("user.flakelab") {
        Some(OverlayAttributes::User)
    } else {
        None
    }
}

/// Whether a folder in an overlay's upper layer came from a lower one. The overlay marks those with their origin.
pub fn was_copied_up(folder: &Path) -> bool {
    let has = |name: &str| rustix::fs::getxattr(folder, name, &mut [0u8; 0]).is_ok();
    has("user.overlay.origin") || has("trusted.overlay.origin")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_a_folders_name_is_no_separator() {
        let overlay = OverlayMount {
            lower: &[Path::new("first"), Path::new("/a,b:c")],
            upper: Path::new("upper"),
            work: Path::new("work"),
            attributes: OverlayAttributes::User,
            is_volatile: false,
        };
        assert_eq!(overlay_options(&overlay), br"lowerdir=first:/a\,b\:c,upperdir=upper,workdir=work,userxattr");
    }
}
