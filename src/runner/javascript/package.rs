//! What one folder of a JavaScript project says about its tests: its `package.json` and its config files.

use super::script::Script;
use super::tools::Tool;
use crate::runner::descriptor::CiSetup;
use crate::runner::files::read_text;
use crate::runner::words::words;
use serde_json::Value;
use std::path::Path;

pub const MANIFEST: &str = "package.json";

/// The scripts that may run tests, the likeliest first.
const TEST_SCRIPTS: [&str; 5] = ["test", "test:unit", "unit", "test:e2e", "e2e"];

pub struct Package {
    /// `null` if the folder has no manifest.
    manifest: Value,
    file_names: Vec<String>,
}

impl Package {
    pub fn read(folder: &Path) -> Self {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        Self {
            manifest: serde_json::from_str(&read_text(&folder.join(MANIFEST))).unwrap_or_default(),
            file_names: entries.filter_map(|entry| entry.file_name().into_string().ok()).collect(),
        }
    }

    pub fn script_for(&self, tool: &'static Tool) -> Option<Script> {
        let mut scripts = TEST_SCRIPTS.iter().filter_map(|name| self.manifest["scripts"][name].as_str());
        scripts.find_map(|text| Script::find(text, tool))
    }

    /// Whether the folder has a config file for the tool, a section in its manifest, or a script that starts it.
    pub fn sets_up(&self, tool: &'static Tool) -> bool {
        let has_config_file = |prefix| self.file_names.iter().any(|name| name.starts_with(prefix));
        tool.config_prefix.is_some_and(has_config_file)
            || self.manifest[tool.program].is_object()
            || self.script_for(tool).is_some()
    }

    pub fn depends_on(&self, tool: &Tool) -> bool {
        let Some(package) = tool.package else { return false };
        ["devDependencies", "dependencies"].iter().any(|list| !self.manifest[list][package].is_null())
    }
}

/// Installs Node, and the dependencies with the package manager whose lock file the project has.
pub fn ci_setup(root: &Path, folder: &Path) -> CiSetup {
    let has = |lock_file: &str| root.join(folder).join(lock_file).exists();
    let install = if has("package-lock.json") {
        "npm ci"
    } else if has("pnpm-lock.yaml") {
        "npx pnpm install"
    } else if has("yarn.lock") {
        "yarn install"
    } else {
        "npm install"
    };
    CiSetup {
        action: Some("actions/setup-node@v5"),
        inputs: words(&["node-version: 22", "package-manager-cache: false"]),
        install: Some(install.into()),
    }
}
