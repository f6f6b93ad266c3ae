//! Fills in the templates of the GitHub workflows.

use crate::runner::CiSetup;
use crate::suite::Project;
use anyhow::{Result, ensure};
use std::path::Path;

/// How far the steps of a job are indented in the templates.
const STEP_INDENT: &str = "      ";

/// New workflows may need a newer flakelab, so a change to them empties the cache.
const INSTALL_STEPS: &str = r#"- uses: actions/cache@v4
  id: cache
  with:
    path: ~/.cargo/bin/flakelab
    key: flakelab-VERSION-${{ runner.os }}-${{ env.FLAKELAB_SOURCE }}-${{ hashFiles('.github/workflows/flakelab*') }}
- name: Install flakelab
  if: ${{ !steps.cache.outputs.cache-hit }}
  run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab"#;

/// The checkout keeps no token where tests could read it, so git is given one for this step alone.
const GIT_TOKEN: &str = r#"GH_TOKEN: ${{ github.token }}
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: credential.helper
    GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'"#;

/// Where a job may write. The ref is named in full, since a tag can have the name of a branch.
const TRUSTED: &str = "github.ref == 'refs/heads/BRANCH' && !github.event.repository.fork";

/// What takes the place of each placeholder in a template.
pub struct Workflows {
    /// The default branch, for `BRANCH`.
    branch: String,
    /// The YAML value that says where flakelab is installed from, for `SOURCE`.
    source: String,
    /// The steps that install what the projects need, for `# TOOLCHAINS`.
    toolchain_steps: String,
}

impl Workflows {
    /// `source` is the git URL of flakelab. Without one, the workflows take it from a repository variable.
    pub fn new(root: &Path, projects: &[Project], branch: String, source: Option<&str>) -> Result<Self> {
        // The name stands unquoted in shell commands and in expressions.
        let is_safe = branch.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
        ensure!(is_safe, "the branch `{branch}` cannot stand in a workflow. Set run.default_branch");
        Ok(Self {
            branch,
            source: source.map_or_else(|| "${{ vars.FLAKELAB_SOURCE }}".to_owned(), CiSetup::quote),
            toolchain_steps: toolchain_steps(root, projects),
        })
    }

    pub fn pull_request(&self) -> String {
        self.fill(include_str!("pull-request.yml"))
    }

    pub fn nightly(&self) -> String {
        self.fill(include_str!("nightly.yml"))
    }

    fn fill(&self, template: &str) -> String {
        let install_steps = INSTALL_STEPS.replace("VERSION", env!("CARGO_PKG_VERSION"));
        template
            .replace("TRUSTED", TRUSTED)
            .replace("BRANCH", &self.branch)
            .replace(": SOURCE", &format!(": {}", self.source))
            .replace("# GIT_TOKEN", &indented(GIT_TOKEN))
            .replace("# INSTALL", &indented(&install_steps))
            .replace("# TOOLCHAINS", &indented(&self.toolchain_steps))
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
