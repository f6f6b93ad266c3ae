//! The project's nextest configuration, with the few changes that let flakelab read the results.

use crate::runner::files::read_text;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// Where a workspace has it.
pub const PATH: &str = ".config/nextest.toml";

/// Writes a copy into `folder` under which every profile puts its JUnit report at `report`, and leaves the project's
/// own reports alone. No option or variable can do that.
pub fn write_copy(workspace: &Path, folder: &Path, report: &Path) -> Result<PathBuf> {
    let mut config: Table = read_text(&workspace.join(PATH)).parse().with_context(|| format!("cannot read {PATH}"))?;
    let profiles = table_in(&mut config, "profile");
    table_in(profiles, "default");
    for name in profiles.keys().cloned().collect::<Vec<_>>() {
        let junit = table_in(table_in(profiles, &name), "junit");
        junit.insert("path".into(), report.to_string_lossy().as_ref().into());
        // A failure is told from another by where it panicked, which is in its output.
        junit.insert("store-failure-output".into(), true.into());
    }
    // Copies of a test that run side by side share the folder, and each has a report of its own.
    let copy = folder.join(format!("nextest-{:.8}.toml", blake3::hash(report.as_os_str().as_encoded_bytes()).to_hex()));
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&copy, config.to_string()))
        .with_context(|| format!("cannot write {}", copy.display()))?;
    Ok(copy)
}

/// The table under a key, which is made if there is none.
fn table_in<'a>(outer: &'a mut Table, key: &str) -> &'a mut Table {
    if !outer.get(key).is_some_and(Value::is_table) {
        outer.insert(key.into(), Table::new().into());
    }
    outer[key].as_table_mut().expect("it was just made a table")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_reports_to_us_and_keeps_its_other_settings() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        fs::create_dir(root.join(".config")).unwrap();
        fs::write(root.join(PATH), "[profile.ci]\nretries = 2\njunit.path = 'junit.xml'\n").unwrap();

        let copy: Table = read_text(&write_copy(root, root, Path::new("/ours.xml")).unwrap()).parse().unwrap();
        assert_eq!(copy["profile"]["ci"]["retries"].as_integer(), Some(2));
        for profile in ["ci", "default"] {
            assert_eq!(copy["profile"][profile]["junit"]["path"].as_str(), Some("/ours.xml"));
        }
    }
}
