//! What one folder of a JavaScript project says about its tests: its `package.json` and its config files.

use super::script;
use super::tools::Tool;
use crate::runner::descriptor::CiSetup;
use crate::runner::files::read_text;
use crate::runner::version::Version;
use crate::runner::words::words;
use serde_json::Value;
use std::path::Path;

pub const MANIFEST: &str = "package.json";

/// The scripts that may run tests, the likeliest first.
const TEST_SCRIPTS: [&str; 5] = ["test", "test:unit", "unit", "test:e2e", "e2e"];

const LOCK_FILES: [&str; 5] = ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"];

/// The test script that `npm init` writes says this, and fails.
const PLACEHOLDER_SCRIPT: &str = "no test specified";

pub struct Package {
    /// `null` if the folder has no manifest.
    manifest: Value,
    file_names: Vec<String>,
}

impl Package {
    pub fn read(folder: &Path) -> Self {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        Self {
            manifest: serde_json::from_str(read_text(&folder.join(MANIFEST)).trim_start_matches('\u{feff}'))
                .unwrap_or_default(),
            file_names: entries.filter_map(|entry| entry.file_name().into_string().ok()).collect(),
        }
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST).is_file()
    }

    pub fn field(&self, name: &str) -> &Value {
        &self.manifest[name]
    }

    pub fn name(&self) -> &str {
        self.manifest["name"].as_str().unwrap_or_default()
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str().filter(|text| !text.contains(PLACEHOLDER_SCRIPT))
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys()).map(String::as_str)
    }

    /// The names of the scripts that may run tests, the likeliest first.
    pub fn test_scripts(&self) -> impl Iterator<Item = &str> {
        let is_other_test_script = |name: &&str| name.starts_with("test") && !TEST_SCRIPTS.contains(name);
        let usual = TEST_SCRIPTS.into_iter().filter(|name| self.script(name).is_some());
        usual.chain(self.script_names().filter(is_other_test_script))
    }

    pub fn has_lock_file(&self) -> bool {
        self.file_names.iter().any(|name| LOCK_FILES.contains(&name.as_str()))
    }

    /// Whether the script `test` starts the tool by itself, which says more than a config file that is lying about.
    pub fn tests_with(&self, tool: &Tool) -> bool {
        self.script("test").is_some_and(|text| script::starts(text, tool))
    }

    /// Whether the folder has a config file for the tool, a section in its manifest, or a script that starts it.
    pub fn sets_up(&self, tool: &'static Tool) -> bool {
        let has_config_file = |prefix| self.file_names.iter().any(|name| name.starts_with(prefix));
        tool.config_prefix.is_some_and(has_config_file)
            || self.manifest[tool.program].is_object()
            || self.script_names().filter_map(|name| self.script(name)).any(|text| script::starts(text, tool))
    }

    pub fn depends_on(&self, tool: &Tool) -> bool {
        let Some(package) = tool.package else { return false };
        ["devDependencies", "dependencies"].iter().any(|list| !self.manifest[list][package].is_null())
    }
}

/// The version of the package that Node would find from `folder`, which is an absolute path.
pub fn installed_version(name: &str, folder: &Path) -> Option<Version> {
    let mut places = folder.ancestors().map(|above| above.join("node_modules").join(name));
    let package = Package::read(&places.find(|place| Package::is_in(place))?);
    Version::find_in(package.field("version").as_str()?)
}

/// A setting from the `.npmrc` of the package in `folder`.
pub fn npm_setting(folder: &Path, name: &str) -> Option<String> {
    let text = read_text(&folder.join(".npmrc"));
    let (_, value) = text.lines().filter_map(|line| line.split_once('=')).rfind(|(key, _)| key.trim() == name)?;
    Some(value.trim().trim_matches('"').to_owned())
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
