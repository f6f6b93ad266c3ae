//! Looks at this machine and repository, and says how to mend what it finds. It runs no repository code.

use super::{App, RunRequest};
use crate::campaign::{self, Plan};
use crate::config::baseline::Baseline;
use crate::config::quarantine::Quarantine;
use crate::model::{Isolation, string_enum, text};
use crate::sandbox::SandboxFactory;
use crate::store::Store;
use crate::suite::Project;
use anyhow::Result;
use serde::Serialize;

string_enum! { Health { Ok = "ok", Limited = "limited", Broken = "broken" } }

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub found: String,
    pub mend: Option<String>,
}

fn fine(name: &'static str, found: impl Into<String>) -> Check {
    Check { name, status: Health::Ok, found: found.into(), mend: None }
}

fn limited(name: &'static str, found: impl Into<String>, mend: &str) -> Check {
    Check { status: Health::Limited, mend: Some(mend.into()), ..fine(name, found) }
}

/// Our errors say what to do already.
fn of(name: &'static str, result: Result<String>) -> Check {
    result.map_or_else(
        |error| Check { status: Health::Broken, ..fine(name, format!("{error:#}")) },
        |found| fine(name, found),
    )
}

impl App {
    fn check_runner(&self, project: &Project) -> Check {
        let (program, found) = (&project.command[0], project.to_string());
        let path = project
            .target
            .settings
            .env
            .get("PATH")
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"))
            .unwrap_or_default();
        let is_there = match program.contains('/') {
            true => self.repo.root.join(&project.folder).join(program).is_file(),
            false => std::env::split_paths(&path).any(|folder| folder.join(program).is_file()),
        };
        if !is_there {
            let mend = "Install it or the project's dependencies, or leave its tests out with run.exclude.";
            return Check {
                status: Health::Broken,
                ..limited("runner", format!("{found}: `{program}` was not found"), mend)
            };
        }
        match (project.descriptor.check_program)(program) {
            Some(problem) => limited("runner", format!("{found}: {}", problem.found), problem.remedy),
            None => fine("runner", format!("{found}, through `{program}`")),
        }
    }

    fn check_isolation(&self) -> Check {
        let plan = Plan { isolation: Some(Isolation::Namespace), ..Plan::default() };
        let site = match SandboxFactory::new(&self.repo.root, &self.repo.common_dir) {
            Ok(site) => site,
            Err(error) => return of("isolation", Err(error)),
        };
        match campaign::choose_level(&site, &plan, &mut Default::default()) {
            Ok(_) => fine("isolation", "namespace: each attempt has its own files and processes"),
            Err(why) => limited(
                "isolation",
                format!(
                    "copy, one attempt at a time, because {}",
                    why.to_string().split(". Use").next().unwrap_or_default()
                ),
                "On Ubuntu, `sysctl kernel.apparmor_restrict_unprivileged_userns=0`. In a container, allow user namespaces and mounts.",
            ),
        }
    }

    fn check_watches(&self) -> Check {
        let limit = crate::platform::watch_limit();
        match (self.repo.watched_folders(), limit) {
            (needed, Some(limit)) if needed > limit / 2 => {
                let mend = format!(
                    "`sysctl fs.inotify.max_user_watches={}`. Until then the workbench may have to poll.",
                    (4 * needed).next_power_of_two()
                );
                limited("watches", format!("{needed} folders to watch, and a limit of {limit} for all programs"), &mend)
            }
            (needed, limit) => fine(
                "watches",
                text::count(needed, "folder")
                    + &limit.map(|limit| format!(", of a limit of {limit}")).unwrap_or_default(),
            ),
        }
    }

    pub fn doctor(&self) -> Vec<Check> {
        let root = &self.repo.root;
        let store = Store::existing(&self.store).and_then(|store| {
            let state = store.map_or(Ok("nothing is stored yet in"), |store| store.check().map(|()| "sound, in"))?;
            Ok(format!("{state} {}", self.store.display()))
        });
        let mut checks = vec![
            of(
                "git",
                self.repo.files().map(|files| format!("{} in {}", text::count(files.len(), "file"), root.display())),
            ),
            of(
                "config",
                self.detector().map(|_| {
                    if root.join(crate::config::PATH).exists() { "valid" } else { "none, so the defaults hold" }.into()
                }),
            ),
            of("baseline", Baseline::load(root).map(|it| text::count(it.findings.len(), "finding"))),
            of("quarantine", Quarantine::load(root).map(|it| text::count(it.tests.len(), "test"))),
            of("store", store),
        ];
        if let Ok(proposal) = self.propose_run(RunRequest::default()) {
            checks.extend(proposal.projects.iter().map(|project| self.check_runner(project)));
            checks.extend(proposal.notes.iter().map(|note| Check { status: Health::Limited, ..fine("runner", note) }));
            checks.extend(
                (proposal.projects.len() + proposal.notes.len() == 0).then(|| {
                    limited("runner", "no tests were found", "scan.test_paths in config names more test files.")
                }),
            );
        }
        let missing = || {
            limited(
                "libfaketime",
                "not installed, so `diagnose` cannot try other dates",
                "Install your system's faketime or libfaketime package.",
            )
        };
        let faketime =
            crate::diagnose::libfaketime().map_or_else(missing, |path| fine("libfaketime", path.to_string_lossy()));
        checks.extend([self.check_isolation(), self.check_watches(), faketime]);
        for lack in crate::platform::lacks() {
            checks.push(Check { status: Health::Limited, ..fine("system", lack.to_string()) });
        }
        checks
    }
}
