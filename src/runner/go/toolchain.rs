//! The version of Go that builds a module, and its standard library.

use crate::runner::builder::Builder;
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::runner::version::{Tool, Version};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};

pub const GO: Tool = Tool { name: "Go", oldest: &[1, 19], newest: &[1] };

/// From this version on, Go fetches a newer toolchain if `go.mod` asks for one.
const FIRST_THAT_SWITCHES: [u32; 2] = [1, 21];

pub fn version(target: &Target, module: &Path) -> Option<Version> {
    let installed = Version::of_program("go", &["env", "GOVERSION"])?;
    if !installed.is_at_least(&FIRST_THAT_SWITCHES) || target.variable("GOTOOLCHAIN").as_deref() == Some("local") {
        return Some(installed);
    }
    let manifest = read_text(&target.root.join(module).join("go.mod"));
    let directives = manifest.lines().filter(|line| line.starts_with("go ") || line.starts_with("toolchain "));
    directives.filter_map(Version::find_in).chain([installed]).max()
}

/// Whether the module's test binaries know `-test.v=test2json`.
pub fn frames_lines(target: &Target, module: &Path, builder: &mut Builder) -> Result<bool> {
    let printed = builder.output_of(&target.job(["go", "env", "GOVERSION"], &target.root.join(module)))?;
    Ok(Version::find_in(&printed).is_none_or(|version| version.is_at_least(&[1, 20])))
}

/// The source of the standard library that a module is built with.
pub struct Library {
    /// Holds a folder for each package.
    pub folder: PathBuf,
    pub version: Version,
}

impl Library {
    /// The error says why there is no library that can be overlaid.
    pub fn find(target: &Target, module: &Path, builder: &mut Builder) -> Result<Self> {
        let job = target.job(["go", "env", "GOVERSION", "GOROOT", "GOMODCACHE"], &target.root.join(module));
        Self::described_by(&builder.output_of(&job)?)
    }

    fn described_by(printed: &str) -> Result<Self> {
        // Go may first say that it is downloading a toolchain.
        let [.., version, root, module_cache] = printed.lines().collect::<Vec<_>>()[..] else {
            bail!("`go env` does not say where it is");
        };
        ensure!(
            module_cache.is_empty() || !Path::new(root).starts_with(module_cache),
            "it is in the module cache, where Go allows no overlay. Install {version} and put it on PATH"
        );
        let version = Version::find_in(version).context("`go env` gives no version")?;
        Ok(Self { folder: Path::new(root).join("src"), version })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_downloaded_toolchain_cannot_be_overlaid() {
        let installed = Library::described_by("go1.25.1\n/usr/go\n/go/pkg/mod\n").unwrap();
        assert_eq!(installed.folder, Path::new("/usr/go/src"));

        let downloaded = "go: downloading go1.25.1\ngo1.25.1\n/go/pkg/mod/toolchain\n/go/pkg/mod\n";
        let refusal = Library::described_by(downloaded).err().unwrap().to_string();
        assert!(refusal.ends_with("Install go1.25.1 and put it on PATH"), "{refusal}");
    }
}
