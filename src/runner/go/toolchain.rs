//! The version of Go that builds a module.

use crate::runner::builder::Builder;
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::runner::version::{Tool, Version};
use anyhow::Result;
use std::path::Path;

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
