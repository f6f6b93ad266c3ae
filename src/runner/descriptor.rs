//! What the rest of flakelab knows about a kind of runner before it has a test to run.

use super::interface::Runner;
use super::target::Target;
use anyhow::Result;
use std::path::Path;

/// One row of the table of runners. It has no defaults, so the compiler asks a new runner for every field.
#[derive(Debug)]
pub struct Descriptor {
    /// The value of `runner.use` that names it. It is part of the digest of a test's inputs, so a released name
    /// never changes.
    pub config_name: &'static str,
    /// The endings of the files that it may run, without the dot.
    pub endings: &'static [&'static str],
    /// Whether it is the runner for a test in such a file. It reads files and runs nothing.
    pub claims: fn(&Target) -> bool,
    /// Makes the runner. It reads files and runs nothing.
    pub new: fn(&Target) -> Result<Box<dyn Runner>>,
    /// Whether a file with one of those endings may hold tests that flakelab cannot see in its source, such as
    /// generated ones. The file may have been deleted.
    ///
    /// In a language that the detector does not read, `run` and `doctor` know only the files for which this is true.
    pub may_hide_tests: fn(file: &Path) -> bool,
    /// Whether its suite leaves out a folder that has a manifest of its own, without being told to.
    pub skips_nested_projects: bool,
    /// Whether its attempts run the other tests that [`Target::company`] names. If not, `--with` is refused.
    pub can_run_with_other_tests: bool,
    /// How the names begin of the files and folders that the runner itself leaves behind. A closing `/` makes it
    /// a whole name.
    pub litter: &'static [&'static str],
    /// What a generated workflow does before it can run the project in `folder`, which is relative to `root`.
    pub ci_setup: fn(root: &Path, folder: &Path) -> CiSetup,
    /// What `doctor` should say about the program that the command starts, beyond whether it exists.
    pub check_program: fn(program: &str) -> Option<SetupProblem>,
}

impl Descriptor {
    pub fn has_ending_of(&self, file: &str) -> bool {
        file.rsplit_once('.').is_some_and(|(_, ending)| self.endings.contains(&ending))
    }
}

/// The steps of a GitHub workflow that make a project's tests runnable.
#[derive(Debug, Default)]
pub struct CiSetup {
    /// The action that installs the toolchain, such as `actions/setup-go@v6`.
    pub action: Option<&'static str>,
    /// The action's inputs, one `name: value` line of YAML each.
    pub inputs: Vec<String>,
    /// The command that installs the project's dependencies, in the project's folder.
    pub install: Option<String>,
}

impl CiSetup {
    /// Quotes text as a YAML string in which GitHub finds no expression.
    pub fn quote(text: &str) -> String {
        serde_json::Value::from(text.replace("${{", "")).to_string()
    }
}

/// Something that will probably keep a runner from working.
#[derive(Debug)]
pub struct SetupProblem {
    pub found: &'static str,
    /// A sentence that says what to do.
    pub remedy: &'static str,
}
