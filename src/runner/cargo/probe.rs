//! Stands in as Cargo's "runner" for test binaries, and writes down how Cargo starts each of them.
//!
//! Only Cargo knows all of a test's variables: its own, a build script's, and those of `.cargo/config.toml`.

use crate::sandbox::Job;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The command-line argument that makes this program the probe. The file to write to and the binary follow it.
pub const ARGUMENT: &str = "__cargo-probe";

/// Cargo prefers a project's own runner to the probe, which then records nothing.
pub(super) const BYPASSED: &str = "the project has its own Cargo runner. Set runner.command to use it";

/// A test binary, as Cargo would start it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TestBinary {
    pub program: PathBuf,
    folder: PathBuf,
    variables: BTreeMap<String, String>,
}

/// Records the binary, and does not start it.
pub fn main(args: &[OsString]) -> Result<()> {
    let [record, program, ..] = args else { bail!("{ARGUMENT} is for Cargo to call") };
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let binary = TestBinary { program: program.into(), folder: env::current_dir()?, variables: variables.collect() };
    fs::File::options().append(true).open(record)?.write_all(&serde_json::to_vec(&binary)?)?;
    Ok(())
}

/// A file in which the probe records binaries.
pub(super) struct Recording {
    file: PathBuf,
}

impl Recording {
    pub fn start(file: PathBuf) -> Result<Self> {
        fs::write(&file, "")?;
        Ok(Self { file })
    }

    /// The options that make Cargo start its test binaries through the probe.
    pub fn cargo_options(&self) -> Result<[String; 2]> {
        let probe = serde_json::to_string(&[env::current_exe()?, ARGUMENT.into(), self.file.clone()])?;
        Ok(["--config".into(), format!("target.'cfg(all())'.runner={probe}")])
    }

    pub fn binaries(&self) -> Result<Vec<TestBinary>> {
        let records = fs::read(&self.file)?;
        Ok(serde_json::Deserializer::from_slice(&records).into_iter().collect::<Result<_, _>>()?)
    }
}

impl TestBinary {
    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    /// Starts the binary. The attempt sees the paths under `root` as being under `attempt_root`.
    pub fn job(&self, root: &Path, attempt_root: &Path) -> Job {
        let as_attempt_sees = |path: &Path| match path.strip_prefix(root) {
            // Collecting the components drops the slash that joining an empty path would leave at the end.
            Ok(inside) => attempt_root.join(inside).components().collect(),
            Err(_) => path.to_owned(),
        };
        let mut job = Job::new([self.program.to_string_lossy()], &as_attempt_sees(&self.folder));
        for (name, value) in &self.variables {
            let is_inherited = env::var(name).as_ref() == Ok(value);
            if is_inherited {
                continue;
            }
            let is_path_in_tree = name.starts_with("CARGO_MANIFEST_");
            job = if is_path_in_tree { job.env(name, as_attempt_sees(Path::new(value))) } else { job.env(name, value) };
        }
        job
    }
}
