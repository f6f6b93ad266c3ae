//! Fills in the templates of the GitHub workflows.

use super::Install;
use crate::runner::CiSetup;
use crate::suite::Project;
use anyhow::{Result, ensure};
use std::path::Path;

/// How far the steps of a job are indented in the templates.
const STEP_INDENT: &str = "      ";

/// The checkout keeps no token where tests could read it, so git is given one for this step alone.
const GIT_TOKEN: &str = r#"GH_TOKEN: ${{ github.token }}
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: credential.helper
    GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'"#;

/// Where a job may write. The ref is named in full, since a tag can have the name of a branch.
const TRUSTED: &str = "github.ref == 'refs/heads/BRANCH' && !github.event.repository.fork";

/// What takes the place of each placeholder in a template.
pub struct Workflows<'a> {
    /// The default branch, for `BRANCH`.
    branch: String,
    /// How the jobs get flakelab, for `# INSTALL` and `# UNCACHED_INSTALL`.
    install: Install<'a>,
    /// What those steps read, for `# VARIABLES`.
    variables: Vec<String>,
    /// The steps that install what the projects need, for `# TOOLCHAINS`.
    toolchain_steps: String,
}

impl<'a> Workflows<'a> {
    pub fn new(root: &Path, projects: &[Project], branch: String, install: Install<'a>) -> Result<Self> {
        // The name stands unquoted in shell commands and in expressions.
        let is_safe = branch.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
        ensure!(is_safe, "the branch `{branch}` cannot stand in a workflow. Set run.default_branch");
        Ok(Self { branch, install, variables: install.variables()?, toolchain_steps: toolchain_steps(root, projects) })
    }

    pub fn pull_request(&self) -> String {
        self.fill(include_str!("pull-request.yml"))
    }

    pub fn nightly(&self) -> String {
        self.fill(include_str!("nightly.yml"))
    }

    fn fill(&self, template: &str) -> String {
        template
            .replace("TRUSTED", TRUSTED)
            .replace("BRANCH", &self.branch)
            .replace("# GIT_TOKEN", &indented(GIT_TOKEN))
            .replace("# INSTALL", &indented(&self.install.steps()))
            .replace("# UNCACHED_INSTALL", &indented(self.install.steps_without_cache()))
            .replace("# TOOLCHAINS", &indented(&self.toolchain_steps))
            .replace("# VARIABLES", &self.variables.join("\n  "))
    }
}

/// Indents every line but the first, which stands where the placeholder stood.
fn indented(steps: &str) -> String {
    steps.replace('\n', &format!("\n{STEP_INDENT}"))
}

/// The set-up steps of all the projects. A step that several need is written once.
fn toolchain_steps(root: &Path, projects: &[Project]) -> String {
    let mut steps = vec![String::from("# Add whatever else the tests need.")];
    for step in projects.iter().flat_map(|project| setup_steps(root, project)) {
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    steps.join("\n")
}

fn setup_steps(root: &Path, project: &Project) -> Vec<String> {
    let setup = (project.descriptor.ci_setup)(root, &project.folder);
    let mut steps = Vec::new();
    if let Some(action) = setup.action {
        steps.push(format!("- uses: {action}\n  with:\n    {}", setup.inputs.join("\n    ")));
    }
    if let Some(command) = setup.install {
        let folder = CiSetup::quote(&format!("./{}", project.folder.display()));
        steps.push(format!("- name: Install dependencies\n  working-directory: {folder}\n  run: {command}"));
    }
    steps
}
