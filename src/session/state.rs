//! Asks a test's process to compare and restore its state, and reads what it found.
//!
//! A runner's helper does the work, if [`REPORT_VARIABLE`] is set. It takes a snapshot before the tests that run
//! first, or before the files of a `Loading`, and compares just before the judged test's own set-up. It then writes
//! one [`Leak`] a line in JSON, and restores the state that [`RESTORE_VARIABLE`] names. It need not look for changed
//! files, which the sandbox sees.

use crate::model::conditions::{CompareState, Restore};
use crate::model::{Conditions, Leak, StateKind, StateName};
use crate::sandbox::{Job, JobPaths};
use std::fs;
use std::path::PathBuf;

const REPORT_VARIABLE: &str = "FLAKELAB_STATE_REPORT";
/// Has one `KIND:NAME` a line. A file's name is an absolute path, or else begins with [`TEMP_FOLDER`].
const RESTORE_VARIABLE: &str = "FLAKELAB_RESTORE";
/// Stands for the attempt's temp folder in the name of a file.
pub const TEMP_FOLDER: &str = "$TMPDIR/";
/// A shorter value of a variable, such as `1`, turns up in other values by chance.
const SHORTEST_SECRET: usize = 8;

fn report_path(paths: &JobPaths) -> PathBuf {
    paths.cache.join("state.jsonl")
}

pub fn is_wanted(conditions: &Conditions) -> bool {
    conditions.has::<CompareState>() || conditions.has::<Restore>()
}

pub fn ask(job: Job, paths: &JobPaths, conditions: &Conditions) -> Job {
    let report = report_path(paths);
    // An earlier attempt may or may not have left one.
    let _ = fs::remove_file(&report);
    let to_restore = conditions.get::<Restore>().into_iter().flat_map(|restore| &restore.0);
    let lines: Vec<String> = to_restore.map(|state| as_the_job_sees_it(state, paths).to_string()).collect();
    job.env(REPORT_VARIABLE, report).env(RESTORE_VARIABLE, lines.join("\n"))
}

fn as_the_job_sees_it(state: &StateName, paths: &JobPaths) -> StateName {
    if state.kind != StateKind::File || state.name.starts_with(TEMP_FOLDER) {
        return state.clone();
    }
    StateName { kind: StateKind::File, name: paths.root.join(&state.name).display().to_string() }
}

/// The differences that the helper reported, or `None` if it made no comparison.
pub fn read(paths: &JobPaths) -> Option<Vec<Leak>> {
    let report = fs::read(report_path(paths)).ok()?;
    let secrets: Vec<String> = std::env::vars_os().filter_map(|(_, value)| value.into_string().ok()).collect();
    let report = String::from_utf8_lossy(&report);
    let leaks = report.lines().filter_map(|line| serde_json::from_str(line).ok());
    Some(leaks.map(|leak| without_secrets(leak, &secrets)).collect())
}

/// The value of an environment variable is never shown, not even where a global holds a copy of it.
fn without_secrets(mut leak: Leak, secrets: &[String]) -> Leak {
    let holds_one =
        |value: &str| secrets.iter().any(|secret| secret.len() >= SHORTEST_SECRET && value.contains(secret));
    let kind = leak.state.kind;
    leak.value.take_if(|value| kind == StateKind::Variable || (kind != StateKind::Folder && holds_one(value)));
    leak
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown_value(state: &str, value: &str) -> Option<String> {
        let leak =
            Leak { state: state.parse().unwrap(), value: Some(value.into()), is_removed: false, can_restore: true };
        without_secrets(leak, &["s3cr3t-token".into(), "1".into()]).value
    }

    #[test]
    fn no_value_of_a_variable_is_shown() {
        assert_eq!(shown_value("variable:REGION", "'us'"), None);
        assert_eq!(shown_value("global:api.HEADERS", "{'key': 's3cr3t-token'}"), None);
        assert_eq!(shown_value("global:api.RETRIES", "1").as_deref(), Some("1"));
    }
}
