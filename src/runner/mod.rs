//! One file per test runner: how to build a test, start one attempt at it, and find it in the report.
//! docs/runners.md says what each covers.

mod abilities;
mod cargo;
mod cargo_modules;
pub mod cargo_probe;
mod cargo_suite;
mod custom;
mod go;
mod go_suite;
mod hooks;
mod jest;
mod js;
mod judge;
mod maven;
mod mocha;
mod node;
mod playwright;
mod pytest;
mod reading;
mod suite;
mod vitest;

pub use abilities::{Abilities, Ordering};
pub use go_suite::module_name;
pub use judge::{Judged, judge};
pub use reading::Reading;
pub use suite::{Step, Wanted, may_hide_tests};

use crate::config::{self, RunnerKind, RunnerSettings};
use crate::model::diagnosis::Trigger;
use crate::model::{Company, TestId};
use crate::report::{Case, failure};
use crate::sandbox::{Ending, HostShell, Job, JobPaths, JobResult, Limits};
use anyhow::{Context, Result, bail};
use std::fmt;
use std::path::{Path, PathBuf};

/// The test to run.
#[derive(Clone, Debug)]
pub struct Target {
    pub root: PathBuf,
    pub test: TestId,
    pub line: Option<u32>,
    /// The names of the tests that the file's source defines.
    pub file_tests: Vec<String>,
    pub company: Company,
    pub timeout: std::time::Duration,
    pub settings: RunnerSettings,
}

pub trait Runner: Send + Sync {
    fn name(&self) -> &'static str;

    /// The folder to run in, relative to the root.
    fn folder(&self) -> &Path;

    /// The command as a person would type it there.
    fn command(&self) -> Vec<String>;

    /// Does what attempts can share. Nothing before this runs repository code.
    fn build(&mut self, _builder: &mut Builder) -> Result<()> {
        Ok(())
    }

    /// Takes from the trigger what happens inside the runner: company, order, repeats and seeds.
    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>);

    /// The cases that are the test or its parameters. Filters match too much, so this goes by identity.
    fn pick<'a>(&self, place: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case>;

    /// The processes of a whole run, each of which writes to a place of its own.
    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>>;

    /// What `suite` comes to, as a person would type it.
    fn suite_command(&self) -> Vec<String> {
        self.command()
    }

    /// Whether `suite` can leave out the tests that are done.
    fn can_resume(&self) -> bool {
        false
    }

    /// Whether its job can serve as a [`crate::sandbox::WarmProcess`] parent.
    fn can_fork(&self) -> bool {
        false
    }

    fn judged_by_exit_code(&self) -> bool {
        false
    }

    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// Called before a build whose attempts will be provoked.
    fn expect_triggers(&mut self) {}

    fn build_for_races(&mut self, _builder: &mut Builder) -> Result<()> {
        bail!("{} has no race detector", self.name())
    }

    /// Those of the source's tests that can share a process with this one.
    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        known.to_vec()
    }

    /// For one that can fork: makes an attempt's job load the test's file or the whole suite, and list what it found.
    fn loading(&self, job: Job, _place: &JobPaths, _suite: bool) -> Job {
        job
    }

    /// Whether the last attempt drew a random value.
    fn has_drawn(&self, _place: &JobPaths) -> bool {
        false
    }

    fn listed(&self, _place: &JobPaths) -> Result<Vec<TestId>> {
        bail!("{} lists no tests", self.name())
    }

    /// `command`, with the trigger's company and repeats, if it can express them.
    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        (trigger.after.is_empty() && trigger.twice.is_none()).then(|| self.command())
    }
}

type Constructor = fn(&Target) -> Result<Box<dyn Runner>>;

/// A runner, the file endings for which it is a candidate, whether it claims such a file, and its constructor.
type Row = (RunnerKind, &'static [&'static str], fn(&Target) -> bool, Constructor);

const RUNNERS: &[Row] = &[
    (RunnerKind::Pytest, &["py"], |_| true, pytest::new),
    (RunnerKind::Go, &["go"], |_| true, go::new),
    (RunnerKind::Cargo, &["rs"], |_| true, cargo::new),
    (RunnerKind::Jest, js::ENDINGS, |it| js::runner_of(it) == Some(RunnerKind::Jest), jest::new),
    (RunnerKind::Vitest, js::ENDINGS, |it| js::runner_of(it) == Some(RunnerKind::Vitest), vitest::new),
    (RunnerKind::Mocha, js::ENDINGS, |it| js::runner_of(it) == Some(RunnerKind::Mocha), mocha::new),
    (RunnerKind::Node, js::ENDINGS, |it| js::runner_of(it) == Some(RunnerKind::Node), node::new),
    (RunnerKind::Playwright, js::ENDINGS, |it| js::runner_of(it) == Some(RunnerKind::Playwright), playwright::new),
    (RunnerKind::Maven, &["java", "kt"], |it| it.nearest(&["pom.xml"]).is_some(), maven::new),
];

/// Chooses from files alone, and runs nothing.
pub fn choose(target: &Target) -> Result<Box<dyn Runner>> {
    if let Some(command) = &target.settings.command {
        return custom::new(target, command);
    }
    let ending = target.test.path().rsplit('.').next().unwrap_or_default();
    let chosen = RUNNERS.iter().find(|(kind, endings, claims, _)| match target.settings.kind {
        Some(wanted) => wanted == *kind,
        None => endings.contains(&ending) && claims(target),
    });
    match chosen {
        Some((.., new)) => new(target),
        None => bail!(
            "no built-in runner was found for {}. Set runner.use or runner.command in {}; docs/runners.md has recipes",
            target.test.path(),
            config::PATH
        ),
    }
}

impl Target {
    fn path(&self) -> &Path {
        Path::new(self.test.path())
    }

    /// The folders around the test, nearest first, relative to the root.
    fn folders(&self) -> impl Iterator<Item = &Path> {
        self.path().ancestors().skip(1)
    }

    /// The nearest folder that holds one of `manifests`.
    fn nearest(&self, manifests: &[&str]) -> Option<PathBuf> {
        let holds = |folder: &&Path| manifests.iter().any(|name| self.root.join(folder).join(name).is_file());
        self.folders().find(holds).map(Path::to_owned)
    }

    fn required(&self, manifest: &str) -> Result<PathBuf> {
        self.nearest(&[manifest]).with_context(|| {
            format!(
                "there is no {manifest} above {}. Add one, or set runner.command in {}",
                self.test.path(),
                config::PATH
            )
        })
    }

    /// The test's file as seen from `folder`, spelled so that it cannot be taken for an option.
    fn file_from(&self, folder: &Path) -> String {
        let file = self.path().strip_prefix(folder).unwrap_or(self.path()).to_string_lossy();
        if file.starts_with(['-', '@']) { format!("./{file}") } else { file.into() }
    }

    /// The same settings, for another file.
    fn at(&self, file: &str) -> Self {
        Self { test: file.to_owned().into(), file_tests: Vec::new(), ..self.clone() }
    }

    /// The files of `tests` apart from its own, each once, as seen from `folder`.
    fn other_files(&self, tests: &[TestId], folder: &Path) -> Vec<String> {
        let mut seen = std::collections::HashSet::from([self.test.path()]);
        tests
            .iter()
            .filter(|test| seen.insert(test.path()))
            .map(|test| self.at(test.path()).file_from(folder))
            .collect()
    }

    /// Whether a report's absolute path is the test's file.
    fn is_file(&self, place: &JobPaths, reported: Option<&str>) -> bool {
        let file = place.root.join(self.path());
        reported.map(Path::new).is_some_and(|it| it == file || file.canonicalize().is_ok_and(|real| it == real))
    }

    /// A job with the configured variables.
    fn job<S: Into<String>>(&self, argv: impl IntoIterator<Item = S>, folder: &Path) -> Job {
        Job { env: self.settings.env.clone().into_iter().collect(), ..Job::new(argv, folder) }
    }

    /// A search path with `first` before what config or the environment has.
    fn search_path(&self, variable: &str, first: &Path) -> String {
        let rest = self.settings.env.get(variable).cloned().or_else(|| std::env::var(variable).ok());
        let first = first.to_string_lossy().into_owned();
        [first].into_iter().chain(rest.filter(|rest| !rest.is_empty())).collect::<Vec<_>>().join(":")
    }

    /// The hooks, and the variables from config, each with its label.
    pub fn extras(&self) -> Vec<(&'static str, Vec<String>)> {
        let settings = &self.settings;
        let hooks = [("before each", &settings.before_each), ("after each", &settings.after_each)];
        let mut extras: Vec<_> =
            hooks.iter().filter_map(|(name, hook)| Some((*name, self.fill(hook.as_ref()?, Path::new(""))))).collect();
        extras.extend(
            (!settings.env.is_empty())
                .then(|| ("variables", settings.env.iter().map(|(name, value)| format!("{name}={value}")).collect())),
        );
        extras
    }

    /// Fills a configured command's placeholders.
    pub fn fill(&self, argv: &config::Argv, report: &Path) -> Vec<String> {
        argv.fill(|placeholder| match placeholder {
            "File" => self.test.path().into(),
            "Dir" => Path::new(".").join(self.path().parent().unwrap_or(Path::new(""))).to_string_lossy().into(),
            "Test" => self.test.name().into(),
            "Name" => self.test.leaf().into(),
            "Line" => self.line.unwrap_or(1).to_string(),
            "Report" => report.to_string_lossy().into(),
            _ => self.test.to_string(),
        })
    }
}

/// Runs the steps of a build in the real working tree, where the tools' caches are.
pub struct Builder<'a> {
    pub shell: &'a mut HostShell,
    pub limits: Limits<'a>,
    pub scratch: &'a Path,
}

#[derive(Debug)]
pub struct BuildFailure {
    pub reason: String,
    pub output: String,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for BuildFailure {}

impl Builder<'_> {
    fn run(&mut self, job: &Job) -> Result<()> {
        let ran = self.shell.run(job, self.limits, &mut ());
        Self::check(ran)
    }

    /// Like `run`, for a step whose whole output is needed.
    fn read(&mut self, job: &Job) -> Result<String> {
        let mut output = Vec::new();
        Self::check(self.shell.run(job, self.limits, &mut output))?;
        Ok(String::from_utf8_lossy(&output).into())
    }

    fn check(ran: JobResult) -> Result<()> {
        let reason = match &ran.ending {
            _ if ran.succeeded() => return Ok(()),
            Ending::Broken(reason) => reason.clone(),
            Ending::TimedOut(limit) => format!("the build took more than {} s. Raise --build-timeout", limit.as_secs()),
            _ => format!("the build failed: {}", failure::complaint(&ran.output)),
        };
        bail!(BuildFailure { reason, output: ran.output })
    }

    /// Puts one of our helpers where every sandbox can read it.
    fn helper(&self, name: &str, source: &str) -> Result<PathBuf> {
        let path = self.scratch.join("helpers").join(name);
        std::fs::create_dir_all(self.scratch.join("helpers"))?;
        std::fs::write(&path, source).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// Escapes for the pattern syntax that Go and JavaScript share.
fn escape_pattern(text: &str) -> String {
    let escaped = |c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}
