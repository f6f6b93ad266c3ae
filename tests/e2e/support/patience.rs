//! Tests wait for a condition and never for a length of time, so that a slow machine cannot fail them.

use std::time::{Duration, Instant};

/// How long any wait lasts before it gives up. Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(180);

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Polls a condition that gives no signal to block on.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::park_timeout(POLL_INTERVAL);
    }
}
