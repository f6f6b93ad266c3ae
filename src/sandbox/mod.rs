//! Runs a job with a clean view of the files, a process tree that dies with it, capped output and a deadline.
//! docs/isolation.md says what each level of isolation covers.
//!
//! A [`SandboxFactory`] makes each [`Sandbox`]. Forking is only safe in a process with one thread, so every sandbox
//! has a *supervisor*: a second copy of this program that starts the jobs, and cleans up after them even if flakelab
//! is killed. `client` is flakelab's end of that conversation, and `supervisor/` is the other.

mod capture;
mod client;
mod copy;
mod difference;
mod exposures;
mod factory;
mod files;
mod folders;
mod job;
mod limits;
mod process_ids;
mod protocol;
mod result;
mod running;
mod shell;
pub mod stage;
mod stand_ins;
pub mod supervisor;
mod temp;
mod timer;
mod warm;

pub use crate::platform::processes::stop_self;
pub use factory::SandboxFactory;
pub use job::{Collect, Job, JobPaths};
pub use limits::{Cancel, Limits, Observer};
pub use result::{Ending, Exit, JobResult};
pub use running::Sandbox;
pub use shell::HostShell;
pub use warm::WarmProcess;
