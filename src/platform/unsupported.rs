//! The functions of `platform/linux/` for other systems, where each of them refuses.

use std::io;

fn refusal() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "only Linux has namespaces")
}

pub mod namespaces {
    use super::refusal;
    use crate::platform::{Forked, Privilege, ProcessIds};
    use anyhow::Result;
    use std::io;

    pub fn enter_mount_namespace() -> Result<Privilege> {
        Err(refusal().into())
    }

    /// # Safety
    ///
    /// This is always safe. It is marked so that its callers are the same on every system.
    pub unsafe fn fork_into_namespaces(_process_ids: ProcessIds) -> Result<Forked> {
        Err(refusal().into())
    }

    pub fn number_processes_after(_id: u32) -> io::Result<()> {
        Err(refusal())
    }
}

pub mod mounts {
    use super::refusal;
    use crate::platform::{OverlayAttributes, OverlayMount};
    use std::io;
    use std::path::Path;

    pub fn mount_memory(_target: &Path) -> io::Result<()> {
        Err(refusal())
    }

    pub fn mount_proc() -> io::Result<()> {
        Err(refusal())
    }

    pub fn mount_overlay(_overlay: &OverlayMount, _target: &Path) -> io::Result<()> {
        Err(refusal())
    }

    pub fn bind(_source: &Path, _target: &Path) -> io::Result<()> {
        Err(refusal())
    }

    pub fn bind_recursively(_source: &Path, _target: &Path) -> io::Result<()> {
        Err(refusal())
    }

    pub fn move_over(_source: &Path, _target: &Path) -> io::Result<()> {
        Err(refusal())
    }

    pub fn unmount(_target: &Path) -> io::Result<()> {
        Err(refusal())
    }

    pub fn usable_overlay_attributes(_folder: &Path) -> Option<OverlayAttributes> {
        None
    }

    pub fn was_copied_up(_folder: &Path) -> bool {
        false
    }
}

pub mod network {
    use super::refusal;
    use anyhow::Result;

    pub fn enter_private_network() -> Result<()> {
        Err(refusal().into())
    }

    pub fn reached_out() -> bool {
        false
    }

    pub fn ports_held() -> bool {
        false
    }
}
