//! Stands in as Cargo's "runner" for one start of a test binary, and writes down how Cargo starts it. Only
//! Cargo knows all of the variables: its own, a build script's, and those of `.cargo/config.toml`.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::{env, fs};

/// The command-line argument that makes this program the probe. The file to write and the binary follow.
pub const ARGUMENT: &str = "__cargo-probe";

#[derive(Default, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
}

pub fn main(args: &[OsString]) -> Result<()> {
    let [file, program, rest @ ..] = args else { bail!("{ARGUMENT} is for Cargo to call") };
    let env = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let launch = Launch { program: program.into(), folder: env::current_dir()?, env: env.collect() };
    fs::write(file, serde_json::to_vec(&launch)?)?;
    Err(std::process::Command::new(program).args(rest).exec().into())
}
