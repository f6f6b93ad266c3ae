//! cargo test. The one target that holds the test is built once and its binary run directly.

use super::cargo_probe::{self, Launch};
use super::{Abilities, Builder, Ordering, Reading, Runner, Step, Target, Wanted, cargo_modules, cargo_suite, words};
use crate::model::diagnosis::Trigger;
use crate::model::{Company, Tally, TestId};
use crate::report::{Case, LineSplitter, Report, libtest::Harness};
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<CrateTarget>,
}

#[derive(Deserialize)]
struct CrateTarget {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl CrateTarget {
    fn selector(&self) -> Option<String> {
        match self.kind.first()?.as_str() {
            "custom-build" => None,
            kind @ ("bin" | "test" | "example" | "bench") => Some(format!("--{kind}={}", self.name)),
            _ => Some("--lib".into()),
        }
    }
}

#[derive(Default)]
struct Built {
    launch: Launch,
    /// The harness's names for the test, which are several if a macro expands it into cases.
    names: Vec<String>,
    file_names: Vec<String>,
    /// Every test of the binary.
    all: Vec<(TestId, String)>,
}

struct Cargo {
    target: Target,
    package: PathBuf,
    /// The command as far as it is known; the build makes it exact.
    selector: Option<String>,
    built: Built,
}

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    let package = target.required("Cargo.toml")?;
    Ok(Box::new(Cargo { target: target.clone(), package, selector: None, built: Built::default() }))
}

/// Configured arguments before `--` are Cargo's, and those after it the harness's.
pub fn split_args(target: &Target) -> (Vec<String>, Vec<String>) {
    let mut halves = target.settings.args.splitn(2, |arg| arg == "--").map(<[String]>::to_vec);
    let (mut cargo, harness) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
    cargo.extend(target.settings.features.iter().map(|feature| format!("--features={feature}")));
    (cargo, harness)
}

/// Uncaptured, so that a crash or a hang does not take the output with it.
pub fn harness_job(launch: &Launch, target: &Target, place: &JobPaths) -> Job {
    (launch.job(&target.root, place).env("RUSTC_BOOTSTRAP", "1"))
        .args(["-Zunstable-options", "--format=json", "--nocapture"])
        .args(split_args(target).1.into_iter().filter(|arg| arg != "--nocapture"))
}

impl Cargo {
    fn filter(&self, names: &[String]) -> Vec<String> {
        match self.target.company {
            Company::Alone => [&words(&["--exact"]), names].concat(),
            Company::File => [&words(&["--exact"]), &self.built.file_names[..]].concat(),
            Company::Suite | Company::Shuffled => Vec::new(),
        }
    }

    /// On one thread, so that one test ends before the next begins.
    fn among(&self, trigger: &Trigger) -> Vec<String> {
        let after: HashSet<&TestId> = trigger.after.iter().collect();
        let others = self.built.all.iter().filter(|(test, _)| after.contains(test)).map(|(_, name)| name.clone());
        self.filter(&self.built.names)
            .into_iter()
            .chain(others)
            .chain((!after.is_empty()).then(|| "--test-threads=1".into()))
            .collect()
    }

    /// The crate that reaches the test's file, and the file's module path in it.
    fn locate(&self, builder: &mut Builder, folder: &Path) -> Result<(CrateTarget, String)> {
        let output =
            builder.read(&self.target.job(["cargo", "metadata", "--no-deps", "--format-version=1"], folder))?;
        let metadata = output.lines().find_map(|line| serde_json::from_str::<Metadata>(line).ok());
        let mut packages = metadata.context("`cargo metadata` gave no answer")?.packages;
        packages.retain(|package| package.manifest_path.parent() == Some(folder));
        let file = self.target.root.join(self.target.path());
        let mut targets: Vec<_> =
            packages.into_iter().flat_map(|it| it.targets).filter(|it| it.selector().is_some()).collect();
        targets.sort_by_key(|target| target.src_path != file);
        let located = targets
            .into_iter()
            .find_map(|target| cargo_modules::prefix(&target.src_path, &file).map(|it| (target, it)));
        located.with_context(|| format!("no Cargo target includes {}. Declare it with `mod`", self.target.test.path()))
    }
}

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        "cargo test"
    }

    fn folder(&self) -> &Path {
        &self.package
    }

    fn command(&self) -> Vec<String> {
        let (cargo, harness) = split_args(&self.target);
        let filter = match &self.selector {
            None if self.target.company == Company::Alone => words(&[self.target.test.name()]),
            None => Vec::new(),
            Some(_) => self.filter(&self.built.names),
        };
        [words(&["cargo", "test"]), Vec::from_iter(self.selector.clone()), cargo, words(&["--"]), filter, harness]
            .concat()
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let folder = self.target.root.join(&self.package);
        let (krate, prefix) = self.locate(builder, &folder)?;
        self.selector = krate.selector();
        let record = builder.scratch.join("launch.json");
        let job = (self.target.job(["cargo", "test"], &folder))
            .args(cargo_probe::options(&record)?)
            .args(self.selector.clone())
            .args(krate.required_features.iter().map(|feature| format!("--features={feature}")))
            .args(split_args(&self.target).0);
        let listing = builder.read(&job.args(["--", "--list", "--format=terse"]))?;
        let launch = Launch::read(&record)?
            .pop()
            .context("the project has its own Cargo runner. Set runner.command to use it")?;

        let listed: Vec<&str> = listing.lines().filter_map(|line| line.strip_suffix(": test")).collect();
        let expand = |name: &str| {
            let name = format!("{prefix}{name}");
            let cases = || listed.iter().filter(|it| it.strip_prefix(&name).is_some_and(|rest| rest.starts_with("::")));
            if listed.contains(&&*name) { vec![name] } else { cases().map(|it| it.to_string()).collect() }
        };
        let names = expand(self.target.test.name());
        ensure!(
            !names.is_empty(),
            "Cargo built no test named {prefix}{}. Check the name; if it needs a feature, set runner.features",
            self.target.test.name()
        );
        let mut file_names: Vec<_> =
            self.target.file_tests.iter().flat_map(|name| expand(name)).chain(names.clone()).collect();
        file_names.sort();
        file_names.dedup();
        let id = cargo_modules::identifier(&self.target.root, &krate.src_path);
        let all = listed.iter().filter_map(|&name| Some((id(name)?, name.into()))).collect();
        self.built = Built { launch, names, file_names, all };
        Ok(())
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let job = harness_job(&self.built.launch, &self.target, place)
            .args(trigger.shuffle_seed.map(|seed| format!("--shuffle-seed={seed}")))
            .args(self.among(trigger));
        (job, Box::<Stream>::default())
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        cargo_suite::steps(&self.target, &self.package, builder, place, wanted)
    }

    fn suite_command(&self) -> Vec<String> {
        let mut argv = self.command();
        argv.pop_if(|last| last == "--");
        argv
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn abilities(&self) -> Abilities {
        Abilities { ordering: Ordering::Seeded, ..Abilities::default() }
    }

    fn neighbours(&self, _: &[TestId]) -> Vec<TestId> {
        self.built.all.iter().map(|(test, _)| test.clone()).collect()
    }

    /// Shuffling needs a nightly harness.
    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        let others = self.among(trigger).split_off(1 + self.built.names.len());
        trigger.shuffle_seed.is_none().then(|| [self.command(), others].concat())
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        // A test that runs its own binary again prints events too. The harness has the last word.
        self.built.names.iter().filter_map(|name| cases.iter().rfind(|case| case.name() == name)).collect()
    }
}

#[derive(Default)]
pub struct Stream {
    lines: LineSplitter,
    harness: Harness,
    report: Report,
    /// Every test of the binary is to be accounted for.
    is_whole: bool,
}

impl Stream {
    pub fn whole() -> Self {
        Self { is_whole: true, ..Self::default() }
    }
}

impl Observer for Stream {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| self.harness.line(line, &mut self.report));
    }

    fn progress(&mut self) -> u64 {
        self.harness.started()
    }
}

impl Reading for Stream {
    fn so_far(&mut self) -> Tally {
        self.report.tally()
    }

    fn report(mut self: Box<Self>, _: &JobResult) -> Report {
        self.harness.close(&mut self.report);
        // A result that was streamed stands, whatever happened to the binary afterwards.
        self.report.incomplete.take_if(|_| !self.is_whole);
        self.report
    }
}
