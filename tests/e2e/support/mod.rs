mod puppet;
mod repo;
mod terminal;

pub use puppet::Puppet;
pub use repo::{Done, Repo};
pub use terminal::Terminal;

use std::time::{Duration, Instant};

/// Only ever reached by a test that is failing.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub const SLEEPY: &str = "import time\n\ndef test_waits():\n    time.sleep(1)\n";

/// For a condition that gives no signal to block on.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::park_timeout(Duration::from_millis(5));
    }
}
