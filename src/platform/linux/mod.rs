//! The system calls that only Linux has. `platform/unsupported.rs` has the same functions for other systems.

pub mod mounts;
pub mod namespaces;
pub mod network;
