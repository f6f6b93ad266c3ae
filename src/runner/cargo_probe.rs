//! Stands in as Cargo's "runner" for test binaries, and writes down how Cargo starts each. Only Cargo knows
//! all of the variables: its own, a build script's, and those of `.cargo/config.toml`.

use crate::sandbox::{Job, JobPaths};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The command-line argument that makes this program the probe. The file to write and the binary follow.
pub const ARGUMENT: &str = "__cargo-probe";

#[derive(Default, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    folder: PathBuf,
    env: Vec<(String, String)>,
}

/// Starts the binary only to list its tests.
pub fn main(args: &[OsString]) -> Result<()> {
    let [file, program, rest @ ..] = args else { bail!("{ARGUMENT} is for Cargo to call") };
    let env = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let launch = Launch { program: program.into(), folder: env::current_dir()?, env: env.collect() };
    fs::File::options().append(true).open(file)?.write_all(&serde_json::to_vec(&launch)?)?;
    if rest.is_empty() { Ok(()) } else { Err(std::process::Command::new(program).args(rest).exec().into()) }
}

/// Cargo's options for writing its launches to `record`, which is emptied.
pub(super) fn options(record: &Path) -> Result<[String; 2]> {
    fs::write(record, "")?;
    let probe = serde_json::to_string(&(env::current_exe()?, ARGUMENT, record))?;
    Ok(["--config".into(), format!("target.'cfg(all())'.runner={probe}")])
}

impl Launch {
    pub(super) fn read(record: &Path) -> Result<Vec<Self>> {
        Ok(serde_json::Deserializer::from_slice(&fs::read(record)?).into_iter().collect::<Result<_, _>>()?)
    }

    /// With the paths under `root` as the attempt sees them.
    pub(super) fn job(&self, root: &Path, place: &JobPaths) -> Job {
        let seen = |path: &Path| {
            path.strip_prefix(root)
                .map_or(path.into(), |inside| place.root.join(inside).components().collect::<PathBuf>())
        };
        let mut job = Job::new([self.program.to_string_lossy()], &seen(&self.folder));
        for (name, value) in self.env.iter().filter(|(name, value)| env::var(name).as_ref() != Ok(value)) {
            job =
                job.env(name, if name.starts_with("CARGO_MANIFEST_") { seen(Path::new(value)) } else { value.into() });
        }
        job
    }
}
