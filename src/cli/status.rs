//! The exit codes, which mean the same for every command.

use crate::model::{Gate, Verdict};
use std::process::ExitCode;

#[derive(Clone, Copy)]
pub enum Status {
    Fine = 0,
    /// Something failed, or was found.
    Red = 1,
    /// The usage, the config or the input was bad.
    Refused = 2,
    /// The command could not find out.
    Unknown = 3,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Transient => Self::Fine,
            Verdict::Flaky | Verdict::RealFailure => Self::Red,
            Verdict::Inconclusive => Self::Unknown,
        }
    }
}

impl From<Gate> for Status {
    fn from(gate: Gate) -> Self {
        match gate {
            Gate::Green => Self::Fine,
            Gate::Red => Self::Red,
            Gate::Unknown => Self::Unknown,
        }
    }
}
