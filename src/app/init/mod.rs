//! A first config, and workflows for GitHub. Nothing that exists is overwritten.

use super::{App, RunRequest};
use crate::config;
use crate::runner::CiSetup;
use crate::suite::Project;
use anyhow::{Context, Result, ensure};
use std::io::{ErrorKind, Write};

const INSTALL: &str = r#"- uses: actions/cache@v4
  id: cache
  with:
    path: ~/.cargo/bin/flakelab
    key: flakelab-VERSION-${{ runner.os }}-${{ env.FLAKELAB_SOURCE }}
- name: Install flakelab
  if: ${{ !steps.cache.outputs.cache-hit }}
  run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab"#;

pub struct Initialised {
    pub projects: Vec<Project>,
    /// Each path, and whether it was written.
    pub files: Vec<(&'static str, bool)>,
}

impl App {
    fn toolchain_steps(&self, projects: &[Project]) -> String {
        let mut steps = vec![String::from("# Add whatever else the tests need.")];
        for project in projects {
            let setup = (project.descriptor.ci_setup)(&self.repo.root, &project.folder);
            let folder = CiSetup::quote(&format!("./{}", project.folder.display()));
            let toolchain =
                setup.action.map(|action| format!("- uses: {action}\n  with:\n    {}", setup.inputs.join("\n    ")));
            let install = setup.install.map(|command| {
                format!("- name: Install dependencies\n  working-directory: {folder}\n  run: {command}")
            });
            for step in toolchain.into_iter().chain(install) {
                if !steps.contains(&step) {
                    steps.push(step);
                }
            }
        }
        steps.join("\n")
    }

    /// `source` is the git URL from which CI installs flakelab.
    pub fn init(&self, github: bool, source: Option<&str>) -> Result<Initialised> {
        let projects = self.propose_run(RunRequest::default())?.projects;
        let found: Vec<String> = projects.iter().map(Project::to_string).collect();
        let found = if found.is_empty() {
            "no tests with a built-in runner".into()
        } else {
            crate::model::text::one_line(&found.join(", "))
        };
        let mut texts = vec![(config::PATH, include_str!("config.yml").replace("RUNNERS", &found))];
        if github {
            let branch = self.config()?.run.default_branch.unwrap_or_else(|| self.repo.default_branch());
            ensure!(
                branch.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)),
                "the branch `{branch}` cannot stand in a workflow. Set run.default_branch"
            );
            let indented = |steps: &str| steps.replace('\n', "\n      ");
            let fill = |template: &str| {
                (template.replace("BRANCH", &branch))
                    .replace(
                        ": SOURCE",
                        &format!(": {}", source.map_or("${{ vars.FLAKELAB_SOURCE }}".into(), CiSetup::quote)),
                    )
                    .replace("# INSTALL", &indented(&INSTALL.replace("VERSION", env!("CARGO_PKG_VERSION"))))
                    .replace("# TOOLCHAINS", &indented(&self.toolchain_steps(&projects)))
            };
            texts.push((".github/workflows/flakelab.yml", fill(include_str!("pull-request.yml"))));
            texts.push((".github/workflows/flakelab-nightly.yml", fill(include_str!("nightly.yml"))));
        }
        let create = |(path, text): (&'static str, String)| {
            let full = self.repo.root.join(path);
            let written =
                std::fs::create_dir_all(full.with_file_name("")).and_then(|()| {
                    match std::fs::File::create_new(&full) {
                        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
                        file => file?.write_all(text.as_bytes()).map(|()| true),
                    }
                });
            Ok((path, written.with_context(|| format!("cannot write {path}"))?))
        };
        Ok(Initialised { files: texts.into_iter().map(create).collect::<Result<_>>()?, projects })
    }
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    /// The keys that a section takes, as its error for an unknown one lists them.
    fn keys(section: &str) -> Vec<String> {
        let text = if section.is_empty() { "unknown: 1".into() } else { format!("{section}: {{unknown: 1}}") };
        let error = Config::parse(&text).unwrap_err().to_string();
        error.split_once("expected").unwrap().1.split('`').skip(1).step_by(2).map(String::from).collect()
    }

    #[test]
    fn the_starter_and_the_manual_have_every_key() {
        let (starter, manual) = (include_str!("config.yml"), include_str!("../../../docs/config.md"));
        Config::parse(&starter.split_once("version").unwrap().1.replace("\n# ", "\n")[3..]).unwrap();
        for section in ["", "scan", "runner", "run", "gate", "quarantine", "coverage"] {
            for key in keys(section) {
                assert!(starter.contains(&format!("{key}:")), "the starter lacks {section} {key}");
                assert!(
                    manual.contains(&format!("`{key}`")) || manual.contains(&format!("`{section}.{key}`")),
                    "docs/config.md lacks {section} {key}"
                );
            }
        }
    }
}
