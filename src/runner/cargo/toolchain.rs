//! The version of Rust that builds a package.

use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::runner::version::{Tool, Version};

/// The probe needs `cargo --config`, which is stable from 1.63.
pub const RUST: Tool = Tool { name: "Rust", oldest: &[1, 63], newest: &[1] };

/// rustup reads the nearest of these.
const PIN_FILES: [&str; 2] = ["rust-toolchain", "rust-toolchain.toml"];

pub fn version(target: &Target) -> Option<Version> {
    let Some(folder) = target.nearest_folder_with(&PIN_FILES) else {
        return Version::of_program("cargo", &["--version"]);
    };
    let pin =
        PIN_FILES.iter().map(|name| read_text(&target.root.join(&folder).join(name))).find(|pin| !pin.is_empty())?;
    pinned_version(&pin)
}

/// A pin is a channel, by itself or in TOML. A channel such as `nightly-2024-05-01` names no version.
fn pinned_version(pin: &str) -> Option<Version> {
    let table: toml::Table = pin.parse().unwrap_or_default();
    let channel = table.get("toolchain").and_then(|toolchain| toolchain.get("channel")?.as_str()).unwrap_or(pin);
    Version::find_in(channel).filter(|_| channel.starts_with("1."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_numbered_channel_is_a_version() {
        assert_eq!(pinned_version("1.60.0\n"), Version::find_in("1.60.0"));
        assert_eq!(pinned_version("# Since 2021\n[toolchain]\nchannel = '1.70'\n"), Version::find_in("1.70"));
        assert_eq!(pinned_version("[toolchain]\nchannel = 'nightly-2024-05-01'\n"), None);
    }
}
