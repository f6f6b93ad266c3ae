//! A first config, and workflows for GitHub. Nothing that exists is overwritten.

use super::{App, RunRequest};
use crate::config;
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

/// As a YAML string, in which GitHub finds no expression.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text.replace("${{", "")).to_string()
}

impl App {
    fn toolchain_steps(&self, projects: &[Project]) -> String {
        let mut steps: Vec<String> = Vec::new();
        for project in projects {
            let has = |file: &str| self.repo.root.join(&project.folder).join(file).exists();
            let folder = format!("./{}", project.folder.display());
            let install = |command: &str| {
                format!("- name: Install dependencies\n  working-directory: {}\n  run: {command}", quoted(&folder))
            };
            let setup = |action: &str, with: &str| format!("- uses: actions/setup-{action}\n  with:\n    {with}");
            let own = match project.runner {
                "pytest" => {
                    let lists = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"]
                        .into_iter()
                        .filter(|it| has(it));
                    let is_package = has("setup.py")
                        || self
                            .text_of(&project.folder.join("pyproject.toml").to_string_lossy())
                            .is_some_and(|it| it.contains("[project]"));
                    let wanted: String =
                        lists.map(|it| format!(" -r {it}")).chain(is_package.then(|| " -e .".into())).collect();
                    vec![setup("python@v6", "python-version: \"3.x\""), install(&format!("pip install pytest{wanted}"))]
                }
                "go test" => vec![setup(
                    "go@v6",
                    &format!("go-version-file: {}", quoted(&project.folder.join("go.mod").to_string_lossy())),
                )],
                "maven" => vec![setup("java@v5", "distribution: temurin\n    java-version: 21")],
                "cargo test" | "runner.command" => Vec::new(),
                _ => {
                    let locks = [
                        ("package-lock.json", "npm ci"),
                        ("pnpm-lock.yaml", "npx pnpm install"),
                        ("yarn.lock", "yarn install"),
                    ];
                    vec![
                        setup("node@v5", "node-version: 22\n    package-manager-cache: false"),
                        install(locks.iter().find(|it| has(it.0)).map_or("npm install", |it| it.1)),
                    ]
                }
            };
            let new: Vec<String> = own.into_iter().filter(|step| !steps.contains(step)).collect();
            steps.extend(new);
        }
        ["# Add whatever else the tests need.".into()].into_iter().chain(steps).collect::<Vec<_>>().join("\n")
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
                    .replace(": SOURCE", &format!(": {}", source.map_or("${{ vars.FLAKELAB_SOURCE }}".into(), quoted)))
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
