//! Settings, and the other small files that people edit and commit.
//!
//! [`Config`] is the project's `.flakelab/config.yml`, with one module for each group of its sections. [`baseline`]
//! and [`quarantine`] lie beside it in the repository. [`approvals`] and [`preferences`] are one user's own.

pub mod approvals;
mod argv;
pub mod baseline;
mod custom_rule;
pub mod file;
mod gate;
mod globs;
pub mod owners;
pub mod preferences;
pub mod quarantine;
mod runner;
mod scan;
mod user_folder;

pub use argv::{Argv, Placeholder};
pub use custom_rule::CustomRule;
pub use gate::{CoverageSettings, GateSettings, QuarantineSettings, RunSettings};
pub use globs::Globs;
pub use runner::{RunnerSection, RunnerSettings};
pub use scan::{RuleSetting, ScanSettings};

use crate::model::{Lang, TestId};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

pub const PATH: &str = ".flakelab/config.yml";

/// A file under this name would otherwise be ignored without a word.
const MISSPELT_PATH: &str = ".flakelab/config.yaml";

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
    /// The tests, files or folders that cover each path pattern or requirement's ID.
    pub covers: BTreeMap<String, Vec<TestId>>,
}

impl Config {
    /// Reads the config of the repository at `root`. Without a file, every setting has its default.
    pub fn load(root: &Path) -> Result<Self> {
        if let Some(text) = file::read_text(&root.join(PATH)).with_context(|| format!("cannot read {PATH}"))? {
            return Self::parse(&text);
        }
        ensure!(!root.join(MISSPELT_PATH).exists(), "{MISSPELT_PATH} is not read. Rename it to {PATH}");
        Ok(Self::default())
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = file::parse_yaml(PATH, text, VERSION)?;
        config.check().context(PATH)?;
        Ok(config)
    }

    /// Refuses values that are of the right type and still make no sense.
    fn check(&self) -> Result<()> {
        self.runner.check()?;
        self.run.check()?;
        self.gate.check()?;
        self.quarantine.check()?;
        self.coverage.check()?;
        for key in self.covers.keys() {
            ensure!(Globs::try_from(vec![key.clone()]).is_ok(), "`{key}` under covers is no valid path pattern");
        }
        Ok(())
    }

    /// A digest that changes whenever anything under `runner` does.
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

    /// The runner settings that are in force for a file.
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
            assert_eq!(config.runner, RunnerSettings::default(), "{text:?}");
            assert!(config.scan.enabled, "{text:?}");
        }
    }

    #[test]
    fn an_unknown_key_is_named_with_its_position() {
        let message = error("runner:\n  comand: [x]\n");
        assert!(message.starts_with(".flakelab/config.yml:2:3: runner: unknown field `comand`"), "{message}");
    }

    #[test]
    fn a_value_that_makes_no_sense_is_named() {
        assert!(error("quarantine: {flip_rate: 25}").contains("quarantine.flip_rate must be above 0 and at most 1"));
        assert!(error("coverage: {max_drop: .nan}").contains("coverage.max_drop must be from 0 to 100"));
        assert!(error("scan: {rules: {hard-sleep: loud}}").contains("on, off"));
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
        let text = "
runner:
  command: [all]
  env: {A: 1, B: top}
  folders:
    api/v2/: {args: [-b]}
    ./api: {use: go, args: [-a], env: {B: api}}
";
        let config = Config::parse(text).unwrap();

        let deep = config.runner_for("api/v2/a_test.go");
        assert_eq!(deep.command, None);
        assert_eq!(deep.name.as_deref(), Some("go"));
        assert_eq!(deep.args, ["-a", "-b"]);
        assert_eq!(deep.env["A"], "1");
        assert_eq!(deep.env["B"], "api");
        assert!(config.runner_for("apiary/a_test.go").command.is_some());
    }
}
