//! Shows a test another date through libfaketime, in such a way that its timed waits still end.

use crate::model::Millis;
use crate::model::conditions::Clock;
use crate::model::time::now;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use memchr::memmem;
use std::fs;
use std::path::{Path, PathBuf};

const SETTINGS: [(&str, &str); 4] = [
    // Timed waits go by the monotonic clock, and libfaketime cannot translate all the ways to hand the kernel a
    // deadline. No date is read from that clock, so it stays real.
    ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    // This workaround takes the monotonic clock for faked, and would end each wait at once.
    ("FAKETIME_FORCE_MONOTONIC_FIX", "0"),
    // Build tools compare the times of files, and would rebuild everything.
    ("NO_FAKE_STAT", "1"),
    // A file's time must read back as it was set.
    ("FAKE_UTIME", "0"),
];

/// On a later date, Cargo would delete the user's downloaded crates as unused.
const SPARE_CARGOS_CACHE: (&str, &str) = ("CARGO_CACHE_AUTO_CLEAN_FREQUENCY", "never");

const DAY_IN_SECONDS: &str = "86400";

pub fn fake(job: Job, clock: Clock, paths: &JobPaths) -> Result<Job> {
    let installed = libfaketime().context("libfaketime is not installed")?;
    let seconds_ahead = (clock.0.0 - now()) as f64 / 1000.0;
    let mut job = job.preloading(&mended(&installed, &paths.cache)?)?.env("FAKETIME", format!("{seconds_ahead:+.3}"));
    for (name, value) in SETTINGS.into_iter().chain([SPARE_CARGOS_CACHE]) {
        job = job.env(name, value);
    }
    Ok(if is_set_as_the_test_begins(clock) {
        job.env("FAKETIME_NO_CACHE", "1")
    } else {
        // The date then holds for a test that clears its environment.
        job.env("FAKETIME_CACHE_DURATION", DAY_IN_SECONDS)
    })
}

/// The words that make `command` run on this date, if any can.
pub fn command_prefix(clock: Clock, command: &[String]) -> Option<Vec<String>> {
    if is_set_as_the_test_begins(clock) {
        return None;
    }
    let for_cargo = command.iter().any(|word| word == "cargo").then_some(SPARE_CARGOS_CACHE);
    let Clock(moment) = clock;
    let mut prefix = vec!["env".into()];
    prefix.extend(SETTINGS.into_iter().chain(for_cargo).map(|(name, value)| format!("{name}={value}")));
    prefix.extend(["faketime".into(), format!("{} {} UTC", moment.date(), moment.clock())]);
    Some(prefix)
}

/// A moment such as 23:59:59.980 would pass while the runner starts, so its helper sets the clock once more.
fn is_set_as_the_test_begins(Clock(moment): Clock) -> bool {
    const SECOND: Millis = 1000;
    moment.0 % SECOND != 0
}

/// The library, or a copy of it in `folder` that leaves `clock_nanosleep` to the system.
///
/// Up to 0.9.10, that function takes the monotonic clock for faked whatever the settings say, so that Python's
/// `time.sleep` raises an error.
fn mended(library: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join("libfaketime.so.1");
    if copy.is_file() {
        return Ok(copy);
    }
    let mut bytes = fs::read(library).with_context(|| format!("cannot read {}", library.display()))?;
    let is_newer = memmem::find(&bytes, b"sem_clockwait\0").is_some();
    // The names that a library exports come before its other strings.
    let Some(exported_name) = memmem::find(&bytes, b"\0clock_nanosleep\0").filter(|_| !is_newer) else {
        return Ok(library.into());
    };
    // No program asks for `_lock_nanosleep`.
    bytes[exported_name + 1] = b'_';
    fs::write(&copy, bytes).with_context(|| format!("cannot write {}", copy.display()))?;
    Ok(copy)
}

/// Looks for the library beside each folder on `PATH`, and then in the usual places.
pub fn libfaketime() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let beside_programs = std::env::split_paths(&path).filter_map(|bin| bin.parent().map(PathBuf::from));
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    for prefix in beside_programs.chain(["/usr".into(), "/usr/local".into()]) {
        for folder in ["lib", "lib64", &multiarch] {
            let library = prefix.join(folder).join("faketime/libfaketime.so.1");
            if library.is_file() {
                return Some(library);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::time::Moment;

    const MIDNIGHT: Millis = 1_893_456_000_000;

    #[test]
    fn a_command_has_the_settings_of_an_attempt_and_spares_cargos_cache() {
        let prefix = command_prefix(Clock(Moment(MIDNIGHT)), &["cargo".into(), "test".into()]).unwrap().join(" ");
        assert!(prefix.starts_with("env FAKETIME_DONT_FAKE_MONOTONIC=1 "), "{prefix}");
        assert!(prefix.ends_with("CLEAN_FREQUENCY=never faketime 2030-01-01 00:00:00 UTC"), "{prefix}");
    }

    #[test]
    fn no_command_makes_midnight_pass_within_a_test() {
        assert_eq!(command_prefix(Clock(Moment(MIDNIGHT - 20)), &["pytest".into()]), None);
    }
}
