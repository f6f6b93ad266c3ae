//! Settings: the project's `.flakelab/config.yml`, and what this user has approved on this machine.

pub mod approvals;
mod argv;
pub mod baseline;
pub mod file;
mod gate;
pub mod owners;
pub mod preferences;
pub mod quarantine;
mod runner;
mod scan;

pub use argv::{Argv, Placeholder};
pub use runner::{RunnerSection, RunnerSettings};

pub use gate::{CoverageSettings, GateSettings, QuarantineSettings, RunSettings};
pub use scan::{CustomRule, Globs, RuleSetting, ScanSettings};

use crate::model::{Lang, TestId};
use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

pub const FOLDER: &str = ".flakelab";
pub const PATH: &str = ".flakelab/config.yml";

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    pub lang: Option<Lang>,
    pub scan: ScanSettings,
    runner: RunnerSettings,
    pub run: RunSettings,
    pub gate: GateSettings,
    pub quarantine: QuarantineSettings,
    pub coverage: CoverageSettings,
    /// From a path pattern or a requirement's ID to the tests, files or folders that cover it.
    pub covers: BTreeMap<String, Vec<TestId>>,
}

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        let text = file::read_text(&root.join(PATH)).with_context(|| format!("cannot read {PATH}"))?;
        if text.is_none() && root.join(FOLDER).join("config.yaml").exists() {
            return Err(anyhow!("{FOLDER}/config.yaml is not read. Rename it to {PATH}"));
        }
        Self::parse(&text.unwrap_or_default())
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = file::parse_yaml(PATH, text, VERSION)?;
        config.runner.check().and_then(|()| config.check_gate()).with_context(|| PATH)?;
        Ok(config)
    }

    /// Changes whenever anything under `runner` does.
    pub fn runner_digest(&self) -> String {
        self.runner.digest()
    }

    /// Every command, hook, argument list and variable under `runner`, with its key.
    pub fn runner_commands(&self) -> Vec<(String, Vec<String>)> {
        self.runner.commands()
    }

    /// The `runner` section itself, and each of its folders.
    pub fn runner_sections(&self) -> Vec<RunnerSection<'_>> {
        self.runner.sections()
    }

    /// The runner settings in force for a file.
    pub fn runner_for(&self, path: &str) -> RunnerSettings {
        self.runner.for_file(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        format!("{:#}", Config::parse(text).unwrap_err())
    }

    #[test]
    fn empty_files_and_sections_are_the_defaults() {
        for text in ["", "# nothing yet\n", "runner:\nscan:\n", "---\n"] {
            let config = Config::parse(text).unwrap();
            assert!(config.runner == RunnerSettings::default() && config.scan.enabled, "{text:?}");
        }
    }

    #[test]
    fn an_unknown_key_is_named_with_its_place() {
        let message = error("runner:\n  comand: [x]\n");
        assert!(message.starts_with(".flakelab/config.yml:2:3: runner: unknown field `comand`"), "{message}");
    }

    #[test]
    fn commands_are_lists_with_known_placeholders() {
        assert!(error("runner:\n  command: pytest -x\n").contains("never a shell string"));
        assert!(error("runner:\n  command: []\n").contains("must name a program"));
        assert!(error("runner:\n  command: [run, '{{.Tset}}']\n").contains("unknown placeholder {{.Tset}}"));
    }

    #[test]
    fn a_newer_version_is_refused_before_its_keys() {
        assert!(error("future: 1\nversion: 2\n").contains("newer flakelab"));
    }

    #[test]
    fn deeper_folders_add_to_and_override_shallower_ones() {
        let config = Config::parse(
            "runner:\n  command: [all]\n  env: {A: 1, B: top}\n  folders:\n    api/v2/: {args: [-b]}\n    \
             ./api: {use: go, args: [-a], env: {B: api}}\n",
        )
        .unwrap();
        let deep = config.runner_for("api/v2/a_test.go");
        assert_eq!((deep.command, deep.name.as_deref()), (None, Some("go")));
        assert_eq!(deep.args, ["-a", "-b"]);
        assert_eq!((&*deep.env["A"], &*deep.env["B"]), ("1", "api"));
        assert!(config.runner_for("apiary/a_test.go").command.is_some());
    }
}
