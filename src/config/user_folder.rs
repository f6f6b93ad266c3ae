//! The folder that holds one user's own settings, outside any repository.

use anyhow::{Context, Result};
use std::env;
use std::path::PathBuf;

/// `$XDG_CONFIG_HOME/flakelab`, or else `~/.config/flakelab`. The folder may not exist yet.
pub fn path() -> Result<PathBuf> {
    // The XDG specification says that a relative path is to be ignored.
    let config_home = match env::var_os("XDG_CONFIG_HOME").map(PathBuf::from) {
        Some(path) if path.is_absolute() => path,
        _ => env::home_dir().context("there is no config folder. Set XDG_CONFIG_HOME or HOME")?.join(".config"),
    };
    Ok(config_home.join("flakelab"))
}
