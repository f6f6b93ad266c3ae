//! The arguments and results of the calls that only Linux supports.

// Other systems refuse those calls, so they never make or read most of these values.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::path::Path;

/// How this process came by the right to mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privilege {
    /// It had the right already, as root does.
    Inherited,
    /// It entered a user namespace, in which only its own user and group exist.
    UserNamespace,
}

/// Whether a child gets a PID namespace of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessIds {
    Private,
    Shared,
}

/// Which side of a fork this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forked {
    Parent,
    Child,
}

/// The extended attributes in which an overlay keeps its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverlayAttributes {
    /// `trusted.*`, which only the machine's root may write. With these an overlay can rename any folder.
    Trusted,
    /// `user.*`. With these the kernel refuses to rename a folder of a lower layer.
    User,
}

/// A copy-on-write view of some folders.
pub struct OverlayMount<'a> {
    /// The folders that are shown and never written to. An earlier one hides a later one.
    pub lower: &'a [&'a Path],
    /// The folder that takes the writes.
    pub upper: &'a Path,
    /// An empty folder beside `upper`, for the kernel's own use.
    pub work: &'a Path,
    pub attributes: OverlayAttributes,
    /// Skips every sync to the disk.
    pub is_volatile: bool,
}
