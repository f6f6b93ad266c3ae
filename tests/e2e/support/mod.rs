//! What the end-to-end tests and the benchmarks share: throwaway repositories, a pseudo-terminal, and attempts
//! that do as they are told.

mod done;
mod patience;
mod puppet;
mod repo;
mod team;
mod terminal;

pub use done::Done;
pub use patience::{PATIENCE, wait_until};
pub use puppet::Puppet;
pub use repo::Repo;
pub use team::Team;
pub use terminal::Terminal;

/// A Python test file with one `hard-sleep` finding, on line 4 in `test_waits`.
pub const SLEEPY: &str = "import time\n\ndef test_waits():\n    time.sleep(1)\n";
