//! Maven, with Surefire and Failsafe.

mod console;
mod exclusions;
mod failsafe;
mod fork;
mod neighbours;
mod no_tests;
mod patterns;
mod pom;
mod reading;
mod reports;
mod selectors;
mod suite;
mod versions;

use super::abilities::{BuiltLauncher, OrderFreedom, Orders};
use super::builder::{BuildFailure, Builder};
use super::descriptor::{CiSetup, Descriptor};
use super::files::{read_text, repository_path};
use super::interface::{Launch, Runner, usual_support};
use super::jvm::names::{self, JvmTest};
use super::jvm::{self, Purpose};
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use super::words::words;
use crate::detect::JvmNames;
use crate::model::conditions::{Condition, ShuffleSeed};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Result, ensure};
use fork::Recorder;
use neighbours::Neighbourhood;
use pom::{POM, Poms, SUREFIRE};
use reading::{AttemptReading, Mark, OtherTests};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "maven",
    endings: &["java", "kt"],
    claims: |target| target.nearest_folder_with(&[POM]).is_some(),
    new: Maven::boxed,
    may_hide_tests: names::is_named_as_test_class,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &["hsperfdata_", "surefire", "jansi-", "target/"],
    ci_setup: |_, _| CiSetup {
        action: Some("actions/setup-java@v5"),
        inputs: words(&["distribution: temurin", "java-version: 21"]),
        install: None,
    },
    check_program: |_| None,
};

/// Lets the modules that have none of the selected tests succeed. Failsafe has renamed its option.
const ALLOW_NO_MATCH: [&str; 3] = [
    "-Dsurefire.failIfNoSpecifiedTests=false",
    "-Dfailsafe.failIfNoSpecifiedTests=false",
    "-Dit.failIfNoSpecifiedTests=false",
];
/// The name of no class and no method.
const NO_TEST: &str = "flakelabRunsNoTest";

struct Maven {
    target: Target,
    test: JvmTest,
    /// The folder of the test's own `pom.xml`, relative to the repository's root.
    module: PathBuf,
    /// The top of the build, from which a module's siblings can be found.
    reactor: PathBuf,
    /// The last phase to run, if the test is Failsafe's.
    failsafe_phase: OnceLock<Option<&'static str>>,
    /// Whether the POM fails a module in which no test runs, whatever the command line says.
    demands_tests: bool,
    /// The module's classes, which the build reads.
    names: JvmNames,
    wants_launcher: bool,
    purpose: Purpose,
    launcher: Option<BuiltLauncher>,
}

impl Maven {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        let module = target.required_folder_with(POM)?;
        let has_modules = |folder: &&Path| read_text(&target.root.join(folder).join(POM)).contains("<module>");
        let reactor = module.ancestors().skip(1).filter(has_modules).last().unwrap_or(&module).to_owned();
        // A whole run leaves out a module that the build does not reach, but its tests can still be rerun.
        let stands_apart =
            target.company != Company::Suite && !pom::reaches(&target.root.join(&reactor), &target.root.join(&module));
        let reactor = if stands_apart { module.clone() } else { reactor };
        Ok(Box::new(Self {
            target: target.clone(),
            test: JvmTest::of(target),
            module,
            reactor,
            failsafe_phase: OnceLock::new(),
            demands_tests: false,
            names: JvmNames::default(),
            wants_launcher: false,
            purpose: Purpose::Reruns,
            launcher: None,
        }))
    }

    fn program(&self) -> &'static str {
        if self.target.root.join(&self.reactor).join("mvnw").is_file() { "./mvnw" } else { "mvn" }
    }

    fn failsafe_phase(&self) -> Option<&'static str> {
        let class = names::outermost_class(&self.test.class);
        *self.failsafe_phase.get_or_init(|| failsafe::phase_for(&Poms::of(&self.target.root.join(&self.module)), class))
    }

    /// Whether the project lies among another's sources, as material for its tests.
    fn is_fixture(&self) -> bool {
        let is_sources_of_module =
            |folder: &Path| folder.ends_with("src") && self.target.root.join(folder).with_file_name(POM).is_file();
        self.reactor.ancestors().skip(1).any(is_sources_of_module)
    }

    /// Runs the selected tests of the test's module, or all of them if there is no selector.
    fn module_command(&self, selectors: &[String]) -> Vec<String> {
        let mut command = words(&[self.program(), "-B", self.failsafe_phase().unwrap_or("test")]);
        if self.module != self.reactor {
            command.extend(words(&["-pl", &repository_path(&self.reactor, &self.module), "-am"]));
        }
        let mut property = "test";
        if self.failsafe_phase().is_some() {
            // `-DskipTests` would skip Failsafe's tests too.
            command.extend(words(&ALLOW_NO_MATCH));
            command.push(format!("-Dtest={NO_TEST}"));
            property = "it.test";
        } else if self.module != self.reactor {
            command.push(ALLOW_NO_MATCH[0].into());
        }
        if !selectors.is_empty() {
            command.push(format!("-D{property}={}", selectors.join(",")));
        }
        command.extend_from_slice(&self.target.settings.args);
        command
    }

    /// Selecting a method that does not exist compiles everything and fetches the plugin's provider, which
    /// `-DskipTests` would not. Attempts can then run offline.
    fn compile(&self, builder: &mut Builder, recorder: Option<&Recorder>) -> Result<String> {
        let command = self.module_command(&[format!("{}#{NO_TEST}", self.test.class)]);
        let job = self.target.job(command, &self.target.root.join(&self.reactor)).args(ALLOW_NO_MATCH);
        // Even this writes reports, which must not replace those of the user's own build.
        let job = Mark::new().collect(job, self.target.root.join(&self.module), builder.scratch);
        let job = job.args(["-DfailIfNoTests=false"]).args(self.demands_tests.then_some(no_tests::GO_ON));
        let mut run = |job: &Job| builder.output_of(job).and_then(no_tests::refuse_other_failures);
        let Some(recorder) = recorder else { return run(&job) };
        match run(&recorder.watch(job.clone(), &self.target)) {
            // The build may start a JVM that cannot load the recorder, as one older than Java 8 cannot.
            Err(error) if error.downcast_ref().is_some_and(mentions_recorder) => run(&job),
            result => result,
        }
    }

    fn build_launcher(&self, builder: &mut Builder, recorder: &Recorder) -> BuiltLauncher {
        ensure!(self.failsafe_phase().is_none(), "Failsafe runs the test, with whatever the build starts for it");
        let module = self.target.root.join(&self.module);
        let hides_variables = Poms::of(&module).settings(SUREFIRE, "excludedEnvironmentVariables").next().is_some();
        ensure!(!hides_variables, "the launcher cannot reproduce Surefire's setting `excludedEnvironmentVariables`");
        jvm::build_launcher(builder, &self.target, recorder.test_jvm(&self.target, &module)?, self.purpose)
    }

    /// The entries of `-Dtest` for the test and the other tests that were asked for.
    fn selectors(&self, tests_before: &[TestId]) -> Vec<String> {
        match self.target.company {
            Company::Alone => tests_before.iter().map(selectors::other_test).chain(self.own_selectors()).collect(),
            Company::File => {
                let class = names::outermost_class(&self.test.class);
                [vec![class.to_owned(), format!("{class}$*")], self.namesake_exclusions()].concat()
            }
            Company::Suite | Company::Shuffled => self.namesake_exclusions(),
        }
    }

    fn own_selectors(&self) -> Vec<String> {
        let classes = match self.names.heir_and_nested_class(&self.target.test) {
            // JUnit starts from the heir, and Surefire then filters by the class that has the method.
            Some((heir, nested)) => vec![heir.binary_name(), nested.binary_name()],
            None => vec![self.test.class.clone()],
        };
        classes.iter().map(|class| format!("{class}#{}", selectors::needed_methods(&self.test))).collect()
    }

    /// Some versions report a nested class's method as the outer class's, and merge two of one name as retries.
    fn namesake_exclusions(&self) -> Vec<String> {
        let method = selectors::method(&self.test.method);
        let mut exclusions = Vec::new();
        for name in &self.target.file_tests {
            let Some(classes) = name.strip_suffix(&format!("::{method}")) else { continue };
            let class = names::nested_class(classes);
            if class != names::without_package(&self.test.class) {
                exclusions.push(format!("!{class}#{method}"));
            }
        }
        exclusions
    }
}

fn mentions_recorder(failure: &BuildFailure) -> bool {
    failure.output.contains("SurefireRecorder") || failure.output.contains("java.instrument")
}

/// Surefire shuffles the classes, and JUnit 5 the methods in each.
fn shuffle_options(seed: u32) -> Vec<String> {
    vec![
        "-Dsurefire.runOrder=random".into(),
        format!("-Dsurefire.runOrder.random.seed={seed}"),
        "-Dfailsafe.runOrder=random".into(),
        format!("-Dfailsafe.runOrder.random.seed={seed}"),
        "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random".into(),
        format!("-Djunit.jupiter.execution.order.random.seed={seed}"),
    ]
}

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn folder(&self) -> &Path {
        &self.reactor
    }

    fn command(&self) -> Vec<String> {
        self.module_command(&self.selectors(&[]))
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.demands_tests = no_tests::fail_the_build(&Poms::of(&self.target.root.join(&self.module)));
        let recorder = self.wants_launcher.then(|| Recorder::build(builder, &self.target));
        let watcher = recorder.as_ref().and_then(|built| built.as_ref().ok());
        let output = self.compile(builder, watcher)?;
        // Failsafe may be declared in a profile that is not active, and Surefire can then still run the test.
        let lists_goals_without_failsafe = output.contains("] --- ") && !output.contains(":integration-test ");
        if self.failsafe_phase().is_some() && lists_goals_without_failsafe {
            self.failsafe_phase = OnceLock::from(None);
            self.compile(builder, watcher)?;
        }
        self.names = names::read(&self.target.root, &self.target.root.join(&self.module));
        self.launcher = recorder.map(|recorder| self.build_launcher(builder, &recorder?));
        Ok(())
    }

    fn turn_to(&mut self, target: &Target) -> bool {
        if self.neighbours(std::slice::from_ref(&target.test)).is_empty() {
            return false;
        }
        self.test = JvmTest::of(target);
        self.target = target.clone();
        if let Some(Ok(launcher)) = &mut self.launcher {
            launcher.turn_to(target);
        }
        true
    }

    fn prepare_launcher(&mut self) {
        self.wants_launcher = self.target.company == Company::Alone;
    }

    fn prepare_for_conditions(&mut self) {
        self.purpose = Purpose::Experiments;
    }

    fn has_random_hash_seed(&self) -> bool {
        matches!(self.launcher, Some(Ok(_)))
    }

    fn launcher(&self) -> Option<&BuiltLauncher> {
        self.launcher.as_ref()
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match condition {
            Condition::After(_) => self.target.require_no_other_tests(condition),
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let command = self.module_command(&self.selectors(conditions.tests_before()));
        let mut job = self.target.job(command, &paths.root.join(&self.reactor));
        job = job.args(["--offline", "-Dsurefire.rerunFailingTestsCount=0", "-Dfailsafe.rerunFailingTestsCount=0"]);
        job = job.args(self.demands_tests.then_some(no_tests::GO_ON));
        if let Some(&ShuffleSeed(seed)) = conditions.get() {
            job = job.args(shuffle_options(seed));
        }
        let is_last = !conditions.tests_before().is_empty() && !conditions.tests_before().contains(&self.target.test);
        let others = if self.target.runs_alone(conditions) {
            OtherTests::None
        } else if !is_last || conditions.has::<ShuffleSeed>() {
            OtherTests::InAnyOrder
        } else {
            OtherTests::Before
        };
        Ok(AttemptReading::launch(job, paths, paths.root.join(&self.module), self.test.clone(), others))
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        self.test.pick(&self.names, &self.target.test, &self.module.to_string_lossy(), cases)
    }

    fn suite(&mut self, _: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        if self.is_fixture() {
            return Ok(Vec::new());
        }
        let job = self.target.job(self.suite_command(), &paths.root.join(&self.reactor));
        Ok(Vec::from_iter(suite::step(job, paths, request)?))
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        if conditions.has::<ShuffleSeed>() || self.supports_all(conditions).is_err() {
            return None;
        }
        Some(self.module_command(&self.selectors(conditions.tests_before())))
    }

    fn versions(&self) -> Vec<ToolVersion> {
        versions::of(&self.target.root.join(&self.reactor), &self.target.root.join(&self.module))
    }

    fn suite_command(&self) -> Vec<String> {
        [words(&[self.program(), "-B", "verify"]), self.target.settings.args.clone()].concat()
    }
}

impl Orders for Maven {
    fn freedom(&self) -> OrderFreedom {
        OrderFreedom::Seeded
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let test_sources = self.module.join("src/test");
        let in_module: Vec<TestId> =
            known.iter().filter(|test| Path::new(test.path()).starts_with(&test_sources)).cloned().collect();
        let poms = Poms::of(&self.target.root.join(&self.module));
        let neighbourhood = Neighbourhood::of(&poms, &self.test.class);
        let is_near = |file: &&[TestId]| {
            let class = JvmTest::of(&self.target.for_file(file[0].path())).class;
            match self.failsafe_phase() {
                Some(_) => failsafe::phase_for(&poms, names::outermost_class(&class)).is_some(),
                None => neighbourhood.has(&class),
            }
        };
        in_module.chunk_by(|one, other| one.path() == other.path()).filter(is_near).flatten().cloned().collect()
    }

    fn tests_of(&self, _: &JobPaths, cases: &[Case], _wanted: &[TestId]) -> Vec<Option<TestId>> {
        cases.iter().map(|case| names::test_of(&self.names, case, &self.module.to_string_lossy())).collect()
    }
}
