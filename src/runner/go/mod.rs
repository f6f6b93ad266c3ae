//! go test. The package is compiled once and its binary is run directly, which also keeps the result cache out.

pub mod constraints;
mod events;
mod flags;
mod hooks;
pub mod namesakes;
mod overlap;
mod overlay;
mod package;
mod patched_build;
mod patches;
mod races;
mod reading;
mod schedule;
mod source;
mod suite;
mod teardown;
mod toolchain;
mod unreached;
mod workspace;

pub use source::module_name;

use super::abilities::{DetectsRaces, OrderFreedom, Orders};
use super::builder::Builder;
use super::descriptor::{CiSetup, Descriptor};
use super::files::stem;
use super::incident::Suspects;
use super::interface::{Launch, Runner, usual_support};
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use super::words::{with_variable, words};
use crate::model::conditions::{
    Beside, Clock, Condition, HashSeed, Procs, RaceDetector, RandomSeed, ShuffleSeed, Twice,
};
use crate::model::{Attempt, Company, Conditions, Millis, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Result, ensure};
use flags::Flags;
use overlap::{Overlap, OverlapWatch};
use package::{TestPackage, reported_name};
use patched_build::PatchedBuild;
use patches::Patch;
use reading::BinaryReading;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "go",
    endings: &["go"],
    claims: |_| true,
    new: Go::boxed,
    may_hide_tests: |file| stem(file).ends_with("_test"),
    skips_nested_projects: true,
    can_run_with_other_tests: true,
    litter: &[".config/go/"],
    ci_setup,
    check_program: |_| None,
};

/// The timeout that `go test` gives a binary by default.
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
/// Far more than anyone waits, and still a duration that Go can parse.
const LONGEST_TIMEOUT_SECONDS: u64 = 1 << 30;
/// The moments that Go can count in nanoseconds from 1970.
const POSSIBLE_CLOCKS: Range<Millis> = 0..i64::MAX / 1_000_000;
/// The most tests that `-test.run` names one by one, where our schedule could choose them instead.
const MOST_ALTERNATIVES: usize = 32;

struct Go {
    package: TestPackage,
    /// The test binary, once it is built.
    binary: PathBuf,
    is_prepared_for_conditions: bool,
    patches: PatchedBuild,
    /// Whether the binary marks its own lines, as it does from Go 1.20.
    frames_its_lines: bool,
}

impl Go {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        let module = target.required_folder_with("go.mod")?;
        let mut target = target.clone();
        if target.variable("GOWORK").is_none() && workspace::leaves_out(&target.root, &module) {
            target.settings.env.insert("GOWORK".into(), "off".into());
        }
        let package = TestPackage { module, target };
        Ok(Box::new(Self {
            package,
            binary: PathBuf::new(),
            is_prepared_for_conditions: false,
            patches: PatchedBuild::none(),
            frames_its_lines: true,
        }))
    }

    fn target(&self) -> &Target {
        &self.package.target
    }

    fn race_binary(&self) -> PathBuf {
        self.binary.with_file_name("package.race")
    }

    fn hooked_binary(&self) -> PathBuf {
        self.binary.with_file_name("package.hooked")
    }

    fn binary_for(&self, conditions: &Conditions) -> PathBuf {
        if conditions.has::<RaceDetector>() {
            self.race_binary()
        } else if conditions.watch_lines() {
            self.hooked_binary()
        } else {
            self.binary.clone()
        }
    }

    /// The binary's flags that the project has chosen, in `GOFLAGS` and in `runner.args`.
    fn own_binary_flags(&self) -> Vec<String> {
        let target = self.target();
        let mut flags = Flags::split(target.variable("GOFLAGS").unwrap_or_default().split_whitespace()).for_binary;
        flags.extend(Flags::configured(&target.settings).for_binary);
        flags
    }

    fn binary_flags(&self, conditions: &Conditions) -> Vec<String> {
        let target = self.target();
        let verbose = if self.frames_its_lines { "-test.v=test2json" } else { "-test.v=true" };
        let mut flags = words(&[verbose, "-test.paniconexit0"]);
        // `go test` always sets a timeout, and tests read it. It must not come before our own deadline.
        let timeout = target.timeout.as_secs().saturating_mul(2);
        flags.push(format!("-test.timeout={}s", timeout.clamp(DEFAULT_TIMEOUT_SECONDS, LONGEST_TIMEOUT_SECONDS)));
        if conditions.get() == Some(&Twice::Process) {
            flags.push("-test.count=2".into());
        }
        flags.extend(self.run_pattern(conditions).map(|pattern| format!("-test.run={pattern}")));
        if let Some(ShuffleSeed(seed)) = conditions.get() {
            flags.push(format!("-test.shuffle={seed}"));
        }
        if conditions.has::<Beside>() {
            flags.push(format!("-test.parallel={}", schedule::MOST_AT_ONCE));
        }
        flags.extend(self.own_binary_flags());
        if self.overlap(conditions) == Some(Overlap::Forbidden) {
            flags.push("-test.parallel=1".into());
        }
        flags
    }

    /// Go compiles each alternative of a pattern anew for every test, so a long list is left to our schedule.
    fn run_pattern(&self, conditions: &Conditions) -> Option<String> {
        let others = conditions.other_tests();
        let is_test_function = |test: &TestId| test.name().starts_with("Test") && parent_of(test).is_none();
        let is_left_to_schedule = others.len() > MOST_ALTERNATIVES
            && self.patches.has(Patch::Schedule)
            && schedule::chooses_order(conditions)
            && others.iter().chain([&self.target().test]).all(is_test_function);
        if is_left_to_schedule { Some("^Test".into()) } else { self.package.run_pattern(others) }
    }

    /// What the output must show of the other tests. A binary that follows our schedule needs no watching to keep
    /// them apart.
    fn overlap(&self, conditions: &Conditions) -> Option<Overlap> {
        if conditions.has::<Beside>() {
            return Some(Overlap::Wanted);
        }
        let may_overlap = !conditions.tests_before().is_empty() && !self.patches.has(Patch::Schedule);
        may_overlap.then_some(Overlap::Forbidden)
    }

    fn require(&self, patch: Patch, condition: &Condition) -> Result<(), Unsupported> {
        self.patches.why_missing(patch).map_or(Ok(()), |reason| Err(Unsupported::new(condition, reason)))
    }

    fn with_random_seed(&self, job: Job, seed: u32) -> Result<Job> {
        ensure!(self.is_prepared_for_conditions, "go test was not prepared for conditions");
        // From Go 1.24, seeding does nothing without this setting.
        let godebug = format!("{},randseednop=0", self.target().variable("GODEBUG").unwrap_or_default());
        Ok(job.env("FLAKELAB_RANDOM_SEED", seed.to_string()).env("GODEBUG", godebug))
    }

    fn typed_command(&self, conditions: &Conditions) -> Vec<String> {
        let target = self.target();
        // No flag chooses an order, but in a second round the test comes after all of the first.
        let needs_second_round =
            !conditions.has::<ShuffleSeed>() && !schedule::end_first_by_themselves(target, conditions.tests_before());
        let runs_twice = needs_second_round || conditions.get() == Some(&Twice::Process);
        let mut command = words(&["go", "test", if runs_twice { "-count=2" } else { "-count=1" }]);
        if needs_second_round {
            command.push("-parallel=1".into());
        } else if conditions.has::<Beside>() {
            command.push(format!("-parallel={}", schedule::MOST_AT_ONCE));
        }
        command.extend(flags::configured_tags(&target.settings));
        if conditions.has::<RaceDetector>() {
            command.push("-race".into());
        }
        if let Some(pattern) = self.package.run_pattern(conditions.other_tests()) {
            command.extend(["-run".into(), pattern]);
        }
        if let Some(ShuffleSeed(seed)) = conditions.get() {
            command.push(format!("-shuffle={seed}"));
        } else if target.company == Company::Shuffled {
            command.push("-shuffle=on".into());
        }
        command.push(self.package.argument());
        command.extend_from_slice(&target.settings.args);
        command
    }
}

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go test"
    }

    fn folder(&self) -> &Path {
        &self.package.module
    }

    fn command(&self) -> Vec<String> {
        self.typed_command(&Conditions::none())
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.binary = builder.scratch.join("package.test");
        if self.is_prepared_for_conditions {
            self.patches = PatchedBuild::compile(&self.package, builder, &self.binary)?;
        } else {
            self.package.compile(builder, &self.binary, Vec::new())?;
        }
        self.frames_its_lines = toolchain::frames_lines(self.target(), &self.package.module, builder)?;
        self.package.check_binary(&self.binary)
    }

    fn turn_to(&mut self, target: &Target) -> bool {
        let package = TestPackage {
            module: self.package.module.clone(),
            target: Target { settings: self.target().settings.clone(), ..target.clone() },
        };
        let is_built = package.folder() == self.package.folder() && package.check_binary(&self.binary).is_ok();
        if is_built {
            self.package = package;
        }
        is_built
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match condition {
            Condition::Beside(_) if flags::forbid_parallel_tests(&self.own_binary_flags()) => {
                Err(Unsupported::new(condition, "the project runs go test with -parallel 1"))
            }
            Condition::After(_) | Condition::Beside(_) => self.target().require_no_other_tests(condition),
            Condition::Procs(Procs(0)) => Err(Unsupported::new(condition, "Go ignores a GOMAXPROCS below 1")),
            Condition::Twice(Twice::Process) | Condition::RandomSeed(_) | Condition::Procs(_) => Ok(()),
            Condition::Delays(_) | Condition::TraceLines(_) => Ok(()),
            Condition::HashSeed(_) => self.require(Patch::MapOrder, condition),
            Condition::Clock(Clock(moment)) if !POSSIBLE_CLOCKS.contains(&moment.0) => {
                Err(Unsupported::new(condition, "Go's clock can only be set to the years from 1970 to 2261"))
            }
            Condition::Clock(_) => self.require(Patch::Clock, condition),
            Condition::CompareState(_) | Condition::Restore(_) => self.require(Patch::Schedule, condition),
            _ => usual_support(self, condition),
        }
    }

    fn supports_all(&self, conditions: &Conditions) -> Result<(), Unsupported> {
        conditions.iter().try_for_each(|condition| match condition {
            Condition::HashSeed(_) | Condition::Clock(_) | Condition::Delays(_) | Condition::TraceLines(_)
                if conditions.has::<RaceDetector>() =>
            {
                Err(Unsupported::new(condition, "that cannot be combined with --race. Put -race in runner.args"))
            }
            _ => self.supports(condition),
        })
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let binary = self.binary_for(conditions);
        let folder = paths.root.join(self.package.folder());
        let mut job = self.target().job([binary.to_string_lossy()], &folder).args(self.binary_flags(conditions));
        if let Some(&RandomSeed(seed)) = conditions.get() {
            job = self.with_random_seed(job, seed)?;
        }
        if let Some(HashSeed(seed)) = conditions.get() {
            job = job.env(Patch::MapOrder.variable(), seed.to_string());
        }
        if let Some(Clock(moment)) = conditions.get() {
            job = job.env(Patch::Clock.variable(), format!("{}ms", moment.0));
        }
        if schedule::is_needed(conditions) {
            job = schedule::apply(job, paths, &self.target().test, conditions)?;
        }
        if let Some(Procs(count)) = conditions.get() {
            job = job.env("GOMAXPROCS", count.to_string());
        }
        // Go answers SIGQUIT with the stacks of a test that hangs, which a diagnosis shows.
        job.quits_first = self.is_prepared_for_conditions;
        let watch =
            self.overlap(conditions).map(|overlap| OverlapWatch::new(reported_name(&self.target().test), overlap));
        let reading = BinaryReading::new(Suspects::of_attempt(self.target(), conditions)).watching(watch);
        Ok(Launch::new(job, if self.frames_its_lines { reading } else { reading.without_frames() }))
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let name = reported_name(&self.target().test);
        cases.iter().filter(|case| case.name() == name).collect()
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        // A module there is material for the tests of another, and its own tests may be meant to fail.
        if self.package.module.iter().any(|folder| folder == "testdata") {
            return Ok(Vec::new());
        }
        suite::steps(self.target(), &self.package.module, builder, paths, request)
    }

    fn is_failure_code(&self, code: i32) -> bool {
        code == 1
    }

    fn without_failures(&self, paths: &JobPaths, attempts: &[Attempt]) -> Result<Vec<Launch>> {
        let (target, module) = (self.target(), &self.package.module);
        let mut launches = teardown::without_failures(target, module, paths, attempts)?;
        launches.extend(unreached::other_subtests(target, module, paths, attempts)?);
        Ok(launches)
    }

    fn has_unique_ids(&self) -> bool {
        true
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn race_detector(&self) -> Option<&dyn DetectsRaces> {
        Some(self)
    }

    fn build_for_delays(&mut self, builder: &mut Builder) -> Result<()> {
        self.patches.compile_with_hooks(&self.package, builder, &self.hooked_binary())
    }

    fn prepare_for_conditions(&mut self) {
        self.is_prepared_for_conditions = true;
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        let needs_our_build = conditions.has::<RandomSeed>() || conditions.has::<HashSeed>();
        if needs_our_build || self.supports_all(conditions).is_err() {
            return None;
        }
        let command = self.typed_command(conditions);
        Some(match conditions.get() {
            Some(&Procs(count)) => with_variable("GOMAXPROCS", count, command),
            None => command,
        })
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![toolchain::GO.at(toolchain::version(self.target(), &self.package.module))]
    }

    fn suite_command(&self) -> Vec<String> {
        let settings = &self.target().settings;
        let mut command = words(&["go", "test", "-count=1"]);
        command.extend(flags::configured_tags(settings));
        command.push("./...".into());
        command.extend_from_slice(&settings.args);
        command
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn has_random_hash_seed(&self) -> bool {
        self.patches.has(Patch::MapOrder)
    }

    fn sets_clock_itself(&self) -> bool {
        true
    }

    fn needs_zone_file(&self) -> bool {
        true
    }
}

impl Orders for Go {
    fn freedom(&self) -> OrderFreedom {
        if self.patches.has(Patch::Schedule) { OrderFreedom::Exact } else { OrderFreedom::Seeded }
    }

    fn keeps_shuffle(&self) -> bool {
        true
    }

    /// The package's top-level tests, and the subtests that have the same parent as this one.
    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let own_parent = parent_of(&self.target().test);
        // Examples and fuzz targets run when all tests have ended.
        let is_test_function = |test: &TestId| test.name().starts_with("Test");
        let is_neighbour = |test: &&TestId| {
            test.path().ends_with("_test.go")
                && (is_test_function(test) || !is_test_function(&self.target().test))
                && Path::new(test.path()).parent() == Some(self.package.folder())
                && (parent_of(test).is_none() || parent_of(test) == own_parent)
        };
        known.iter().filter(is_neighbour).cloned().collect()
    }

    /// Go reports a test without its file.
    fn tests_of(&self, _: &JobPaths, cases: &[Case], wanted: &[TestId]) -> Vec<Option<TestId>> {
        let by_name: HashMap<String, &TestId> = wanted.iter().map(|test| (reported_name(test), test)).collect();
        cases.iter().map(|case| by_name.get(case.name()).copied().cloned()).collect()
    }
}

impl DetectsRaces for Go {
    fn build(&self, builder: &mut Builder) -> Result<()> {
        self.patches.compile_with_race_detector(&self.package, builder, &self.race_binary())
    }
}

fn parent_of(test: &TestId) -> Option<&str> {
    test.name().rsplit_once('/').map(|(parent, _)| parent)
}

fn ci_setup(_root: &Path, module: &Path) -> CiSetup {
    let manifest = CiSetup::quote(&module.join("go.mod").to_string_lossy());
    CiSetup { action: Some("actions/setup-go@v6"), inputs: vec![format!("go-version-file: {manifest}")], install: None }
}
