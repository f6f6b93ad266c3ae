//! Looks at this machine and repository, and says how to mend what it finds. It runs none of the repository's code.

use super::{App, RunRequest};
use crate::config::baseline::Baseline;
use crate::config::quarantine::Quarantine;
use crate::model::{string_enum, text};
use crate::runner::ToolVersion;
use crate::sandbox::SandboxFactory;
use crate::store::Store;
use crate::suite::Project;
use crate::{config, platform, session};
use anyhow::Result;
use std::ffi::OsString;

string_enum! {
    Health {
        Ok = "ok",
        /// flakelab works, but can do less than it might.
        Limited = "limited",
        Broken = "broken",
    }
}

#[derive(Debug)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub found: String,
    /// What the user can do about it, unless `found` says so already.
    pub remedy: Option<String>,
}

impl Check {
    fn new(name: &'static str, status: Health, found: impl Into<String>) -> Self {
        Self { name, status, found: found.into(), remedy: None }
    }

    fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Our errors say what to do, so they need no remedy.
    fn of_result(name: &'static str, result: Result<String>) -> Self {
        match result {
            Ok(found) => Self::new(name, Health::Ok, found),
            Err(error) => Self::new(name, Health::Broken, format!("{error:#}")),
        }
    }
}

impl App {
    pub fn doctor(&self) -> Vec<Check> {
        let root = &self.repo.root;
        let files =
            self.repo.files().map(|files| format!("{} in {}", text::count(files.len(), "file"), root.display()));
        let baseline = Baseline::load(root).map(|baseline| text::count(baseline.findings.len(), "finding"));
        let quarantine = Quarantine::load(root).map(|quarantine| text::count(quarantine.tests.len(), "test"));
        let mut checks = vec![
            Check::of_result("git", files),
            Check::of_result("config", self.describe_config()),
            Check::of_result("baseline", baseline),
            Check::of_result("quarantine", quarantine),
            Check::of_result("store", self.describe_store()),
        ];
        checks.extend(self.check_runners());
        checks.extend([self.check_isolation(), self.check_watches(), check_libfaketime()]);
        for lack in platform::lacks() {
            checks.push(Check::new("system", Health::Limited, lack.to_string()));
        }
        checks
    }

    fn describe_config(&self) -> Result<String> {
        // Making the detector also checks that the rules which the config names exist.
        self.detector()?;
        let exists = self.repo.root.join(config::PATH).exists();
        Ok(if exists { "valid" } else { "none, so the defaults hold" }.into())
    }

    fn describe_store(&self) -> Result<String> {
        let folder = self.store.display();
        match Store::existing(&self.store)? {
            Some(store) => store.check().map(|()| format!("sound, in {folder}")),
            None => Ok(format!("nothing is stored yet in {folder}")),
        }
    }

    fn check_runners(&self) -> Vec<Check> {
        // Whatever prevents a proposal has been reported by an earlier check.
        let Ok(proposal) = self.propose_built_in_runners(RunRequest::default()) else { return Vec::new() };
        let mut checks = Vec::new();
        for project in &proposal.projects {
            checks.push(self.check_runner(project));
            for check in check_versions(project) {
                // Projects of one repository usually share their tools.
                if checks.iter().all(|earlier: &Check| earlier.found != check.found) {
                    checks.push(check);
                }
            }
        }
        checks.extend(proposal.notes.iter().map(|note| Check::new("runner", Health::Limited, note)));
        if checks.is_empty() {
            let no_tests = Check::new("runner", Health::Limited, "no tests were found");
            checks.push(no_tests.with_remedy("scan.test_paths in config names more test files."));
        }
        checks
    }

    fn check_runner(&self, project: &Project) -> Check {
        let program = &project.command[0];
        if !self.is_installed(program, project) {
            return Check::new("runner", Health::Broken, format!("{project}: `{program}` was not found"))
                .with_remedy("Install it or the project's dependencies, or leave its tests out with run.exclude.");
        }
        match (project.descriptor.check_program)(program) {
            Some(problem) => Check::new("runner", Health::Limited, format!("{project}: {}", problem.found))
                .with_remedy(problem.remedy),
            None => Check::new("runner", Health::Ok, format!("{project}, through `{program}`")),
        }
    }

    fn is_installed(&self, program: &str, project: &Project) -> bool {
        if program.contains('/') {
            return self.repo.root.join(&project.folder).join(program).is_file();
        }
        let configured = project.target.settings.env.get("PATH").map(OsString::from);
        let search_path = configured.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        std::env::split_paths(&search_path).any(|folder| folder.join(program).is_file())
    }

    fn check_isolation(&self) -> Check {
        let factory = match SandboxFactory::new(&self.repo.root, &self.repo.common_dir) {
            Ok(factory) => factory,
            Err(error) => return Check::of_result("isolation", Err(error)),
        };
        let Err(why) = session::probe_namespaces(&factory) else {
            return Check::new("isolation", Health::Ok, "namespace: each attempt has its own files and processes");
        };
        let found = format!("copy, one attempt at a time, because namespace isolation does not work here: {why:#}");
        Check::new("isolation", Health::Limited, found).with_remedy(
            "On Ubuntu, `sysctl kernel.apparmor_restrict_unprivileged_userns=0`. \
             In a container, allow user namespaces and mounts.",
        )
    }

    fn check_watches(&self) -> Check {
        let needed = self.repo.watched_folders();
        let folders = text::count(needed, "folder");
        let Some(limit) = platform::watch_limit() else { return Check::new("watches", Health::Ok, folders) };
        // Editors and other tools draw on the same limit.
        if needed <= limit / 2 {
            return Check::new("watches", Health::Ok, format!("{folders}, of a limit of {limit}"));
        }
        let enough = (4 * needed).next_power_of_two();
        Check::new("watches", Health::Limited, format!("{folders} to watch, and a limit of {limit} for all programs"))
            .with_remedy(format!(
                "`sysctl fs.inotify.max_user_watches={enough}`. Until then the workbench may have to poll."
            ))
    }
}

fn check_versions(project: &Project) -> Vec<Check> {
    let tools = (project.descriptor.new)(&project.target).map(|runner| runner.versions()).unwrap_or_default();
    let check = |tool: &ToolVersion| {
        if !tool.is_out_of_range() {
            return Check::new("version", Health::Ok, tool.to_string());
        }
        Check::new("version", Health::Limited, tool.to_string()).with_remedy(
            "It may still work. If tests get no result, use a version in the range, or set runner.command.",
        )
    };
    tools.iter().map(check).collect()
}

fn check_libfaketime() -> Check {
    match session::libfaketime() {
        Some(path) => Check::new("libfaketime", Health::Ok, path.to_string_lossy()),
        None => Check::new("libfaketime", Health::Limited, "not installed, so `diagnose` cannot try other dates")
            .with_remedy("Install your system's faketime or libfaketime package."),
    }
}
