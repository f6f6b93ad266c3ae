//! The one place that knows what differs between operating systems: `/proc`, namespaces and mounts.
//!
//! Every function exists on every system. One that the system cannot support returns an error that says so, and
//! [`lacks`] lists what is missing, so that nothing works less well in silence.

pub mod environment;
mod lacks;
#[cfg(target_os = "linux")]
mod linux;
mod mount_table;
pub mod processes;
mod sockets;
mod types;
#[cfg(not(target_os = "linux"))]
mod unsupported;

pub use lacks::{lacks, watch_limit};
#[cfg(target_os = "linux")]
pub use linux::{mounts, namespaces, network};
pub use mount_table::{MountTable, MountWatch};
pub use sockets::listening_sockets;
pub use types::{Forked, OverlayAttributes, OverlayMount, Privilege, ProcessIds};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{mounts, namespaces, network};
