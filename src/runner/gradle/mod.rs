//! Gradle, with JUnit and TestNG. An init script of ours finds the test's task and adapts it.
//!
//! A daemon lives outside every sandbox, and would run a test there. So builds and whole runs, which use the real
//! working tree, may use one, and an attempt never does.

mod console;
mod journal;
mod layout;
mod reading;
mod request;
mod task;

use super::abilities::{BuiltLauncher, OrderFreedom, Orders};
use super::builder::{BuildFailure, Builder};
use super::descriptor::{CiSetup, Descriptor};
use super::files::repository_path;
use super::interface::{Launch, Runner, usual_support};
use super::jvm::names::{self, JvmTest};
use super::jvm::suite::{self, Part};
use super::jvm::{self, Purpose};
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::{Tool, ToolVersion};
use super::words::words;
use crate::detect::{Class, JvmNames};
use crate::model::conditions::{Condition, ShuffleSeed};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result, ensure};
use journal::Naming;
use layout::Layout;
use reading::{AttemptReading, BuildReading};
use request::{Classes, Request};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use task::Task;

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "gradle",
    endings: &["java", "kt"],
    claims: layout::is_nearest_build,
    new: Gradle::boxed,
    may_hide_tests: names::is_named_as_test_class,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &[
        "hsperfdata_",
        ".gradle/",
        ".kotlin/",
        "build/classes/",
        "build/kotlin/",
        "build/libs/",
        "build/tmp/",
        "build/reports/problems/",
    ],
    ci_setup: |_, _| CiSetup {
        action: Some("actions/setup-java@v5"),
        inputs: words(&["distribution: temurin", "java-version: 21", "cache: gradle"]),
        install: None,
    },
    check_program: |_| None,
};

const GRADLE: Tool = Tool { name: "Gradle", oldest: &[7, 4], newest: &[9] };

/// Keeps all of an attempt in its sandbox. Kotlin's compiler has a daemon of its own.
const BY_ITSELF: [&str; 5] =
    ["--no-daemon", "--offline", "--no-scan", "--no-watch-fs", "-Pkotlin.compiler.execution.strategy=in-process"];

struct Gradle {
    target: Target,
    test: JvmTest,
    layout: Layout,
    wants_launcher: bool,
    purpose: Purpose,
    // The build fills in the rest.
    init_script: PathBuf,
    task: Task,
    /// The classes of the test's project.
    names: JvmNames,
    launcher: Option<BuiltLauncher>,
}

impl Gradle {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        Ok(Box::new(Self {
            target: target.clone(),
            test: JvmTest::of(target),
            layout: Layout::of(target)?,
            wants_launcher: false,
            purpose: Purpose::Reruns,
            init_script: PathBuf::new(),
            task: Task::default(),
            names: JvmNames::default(),
            launcher: None,
        }))
    }

    /// Gradle's XML names a row or a dynamic test without its method, and an ID from a report may then have none.
    fn naming(&self) -> Naming {
        let method = self.test.method_name();
        let is_in_source = self.target.file_tests.iter().any(|name| name.contains(method));
        let is_title = method.is_empty() || (method.contains(' ') && !is_in_source);
        if is_title { Naming::ByTitle } else { Naming::ByMethod }
    }

    /// The values of `--tests` for the test and the other tests that were asked for.
    fn patterns(&self, tests_before: &[TestId]) -> Vec<String> {
        let outermost_class = names::outermost_class(&self.test.class);
        match self.target.company {
            Company::Alone => {
                tests_before.iter().flat_map(|test| self.patterns_of(test)).chain(self.own_patterns()).collect()
            }
            Company::File => vec![outermost_class.to_owned(), format!("{outermost_class}$*")],
            Company::Suite | Company::Shuffled => Vec::new(),
        }
    }

    fn own_patterns(&self) -> Vec<String> {
        if self.naming() == Naming::ByTitle {
            return vec![self.test.class.clone()];
        }
        match self.names.heir_and_nested_class(&self.target.test) {
            // Gradle finds the heir, and then filters by the class that has the method.
            Some((heir, nested)) => {
                [method_patterns(&heir.binary_name(), &self.test), method_patterns(&nested.binary_name(), &self.test)]
                    .concat()
            }
            None => method_patterns(&self.test.class, &self.test),
        }
    }

    fn patterns_of(&self, test: &TestId) -> Vec<String> {
        let other = self.other_test(test);
        if test.is_only_a_path() { vec![other.class] } else { method_patterns(&other.class, &other) }
    }

    fn other_test(&self, test: &TestId) -> JvmTest {
        JvmTest::of(&Target { test: test.clone(), ..self.target.for_file(test.path()) })
    }

    fn command_for(&self, patterns: &[String]) -> Vec<String> {
        let mut command = [vec![self.layout.program()], self.layout.task()].concat();
        command.extend(patterns.iter().flat_map(|pattern| words(&["--tests", pattern])));
        if self.layout.version(&self.target).is_none_or(|version| version.is_at_least(&[7, 6])) {
            command.push("--rerun".into());
        }
        command.extend_from_slice(&self.target.settings.args);
        command
    }

    /// The command for the test's task. A request then says what to do with it.
    fn task_job(&self, root: &Path) -> Job {
        let command = [vec![self.layout.program()], self.layout.task(), self.target.settings.args.clone()].concat();
        self.target.job(command, &root.join(&self.layout.build))
    }

    fn test_in(&self, root: &Path) -> request::Test<'_> {
        let file = root.join(self.target.file());
        request::Test { file, class_name: &self.test.class, method: self.test.method_name() }
    }

    /// Compiles the test and fetches what it needs, so that attempts can run offline.
    /// With `keeps_daemon`, a daemon that this starts lives on until the next step of the build ends.
    fn describe_task(&self, builder: &mut Builder, keeps_daemon: bool) -> Result<Task> {
        let folder = tempfile::tempdir_in(builder.scratch)?;
        let request = Request::Describe { test: self.test_in(&self.target.root), wants_jvm: self.wants_launcher };
        let job = Job { spare: keeps_daemon, ..self.task_job(&self.target.root).args(["--no-scan"]) };
        let built = builder.run(&request.add_to(job, &self.init_script, folder.path(), folder.path())?);
        // A task that follows the tests may fail for lack of their results, which is of no account here.
        if let Some(task) = Task::read(folder.path())? {
            return Ok(task);
        }
        built.map_err(with_gradles_reason)?;
        None.context("Gradle skipped the test's task. Check its `enabled` and `onlyIf`, and runner.args")
    }

    fn build_launcher(&self, builder: &mut Builder) -> BuiltLauncher {
        // One answer serves all attempts, which would hide a flake that comes from a seed that the build draws.
        let is_steady = self.describe_task(builder, false)? == self.task;
        let test_jvm = self.task.jvm()?;
        ensure!(is_steady, "the build gives the test task other settings each time");
        ensure!(self.naming() == Naming::ByMethod, "the test's ID has a display name and no method");
        jvm::build_launcher(builder, &self.target, test_jvm, self.purpose)
    }

    /// Only JUnit 5 can shuffle, and the build is not known yet when that is asked.
    fn is_jupiter(&self) -> bool {
        self.target.source().contains("org.junit.jupiter")
    }
}

/// JUnit 4 takes each row of a parameterised class for a method, named as `rounds[0]` is.
fn method_patterns(class: &str, test: &JvmTest) -> Vec<String> {
    let method = test.method_name();
    let rows = test.may_have_junit4_rows.then(|| format!("{method}[*]"));
    let methods = [method.to_owned()].into_iter().chain(rows).chain(test.prerequisites.iter().cloned());
    methods.map(|method| format!("{class}.{method}")).collect()
}

fn shuffle_properties(&ShuffleSeed(seed): &ShuffleSeed) -> BTreeMap<&'static str, String> {
    BTreeMap::from([
        ("junit.jupiter.testclass.order.default", "org.junit.jupiter.api.ClassOrderer$Random".into()),
        ("junit.jupiter.testmethod.order.default", "org.junit.jupiter.api.MethodOrderer$Random".into()),
        ("junit.jupiter.execution.order.random.seed", seed.to_string()),
    ])
}

/// Gradle ends with advice and its time, and has the reason further up.
fn with_gradles_reason(mut error: anyhow::Error) -> anyhow::Error {
    if let Some(failure) = error.downcast_mut::<BuildFailure>()
        && failure.output.contains("FAILURE: ")
    {
        failure.reason = format!("the build failed: {}", console::why_it_failed(&failure.output));
    }
    error
}

fn classes_of(part: &Part) -> Classes {
    let names = |classes: &[&Class]| -> Vec<String> { classes.iter().map(|class| class.binary_name()).collect() };
    let wanted = names(&part.wanted);
    if !part.runs_the_rest {
        return Classes { classes: wanted, leaves_them_out: false };
    }
    // Two projects may each have a class of one name. It then runs in both.
    let unwanted = names(&part.unwanted).into_iter().filter(|class| !wanted.contains(class));
    Classes { classes: unwanted.collect(), leaves_them_out: true }
}

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn folder(&self) -> &Path {
        &self.layout.build
    }

    fn command(&self) -> Vec<String> {
        self.command_for(&self.patterns(&[]))
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![GRADLE.at(self.layout.version(&self.target))]
    }

    fn prepare_launcher(&mut self) {
        self.wants_launcher = true;
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.init_script = request::install_script(builder)?;
        self.task = self.describe_task(builder, self.wants_launcher)?;
        self.names = names::read(&self.target.root, &self.target.root.join(&self.layout.project));
        self.launcher = self.wants_launcher.then(|| self.build_launcher(builder));
        Ok(())
    }

    fn turn_to(&mut self, target: &Target) -> bool {
        let has_same_task = Layout::of(target).is_ok_and(|layout| layout.task() == self.layout.task());
        if !has_same_task || self.neighbours(std::slice::from_ref(&target.test)).is_empty() {
            return false;
        }
        self.test = JvmTest::of(target);
        self.target = target.clone();
        if let Some(Ok(launcher)) = &mut self.launcher {
            launcher.turn_to(target);
        }
        true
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
            Condition::ShuffleSeed(_) if !self.is_jupiter() => {
                Err(Unsupported::new(condition, "Gradle can shuffle only the tests of JUnit 5 and later"))
            }
            Condition::Clock(_) => {
                Err(Unsupported::new(condition, "on a later date, Gradle would delete its caches as unused"))
            }
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let request = Request::Attempt {
            test: self.test_in(&paths.root),
            patterns: self.patterns(conditions.tests_before()),
            system_properties: conditions.get().map(shuffle_properties).unwrap_or_default(),
            in_one_jvm: !conditions.tests_before().is_empty(),
        };
        let job = self.task_job(&paths.root).args(BY_ITSELF);
        let job = request.add_to(job, &self.init_script, &paths.cache, &paths.reports)?;

        let is_alone = self.target.runs_alone(conditions) && self.naming() == Naming::ByMethod;
        let reading = AttemptReading::new(paths, self.naming(), is_alone.then(|| self.test.unfinished_case()));
        Ok(Launch { start_signal: Some(journal::path(&paths.reports)), ..Launch::new(job, reading) })
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        self.test.pick(&self.names, &self.target.test, &self.layout.project.to_string_lossy(), cases)
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        if self.layout.is_fixture(&paths.root) {
            return Ok(Vec::new());
        }
        let folder = paths.root.join(&self.layout.build);
        let names = Arc::new(names::read(&paths.root, &folder));
        let part = (!request.is_everything()).then(|| Part::new(names.classes().all(), request));
        if part.as_ref().is_some_and(Part::is_empty) {
            return Ok(Vec::new());
        }
        let job = self.target.job(self.suite_command(), &folder).args(["--continue"]);
        let script = request::install_script(builder)?;
        let job = Request::Suite { part: part.as_ref().map(classes_of) }.add_to(
            job,
            &script,
            &paths.reports,
            &paths.reports,
        )?;
        let reading = Box::new(BuildReading::new(paths, Arc::clone(&names)));
        Ok(vec![SuiteStep { job, reading, identify: suite::identify(names, request) }])
    }

    fn suite_command(&self) -> Vec<String> {
        [vec![self.layout.program(), "test".into()], self.target.settings.args.clone()].concat()
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        let can_be_typed = !conditions.has::<ShuffleSeed>() && self.supports_all(conditions).is_ok();
        can_be_typed.then(|| self.command_for(&self.patterns(conditions.tests_before())))
    }
}

impl Orders for Gradle {
    fn freedom(&self) -> OrderFreedom {
        if self.is_jupiter() { OrderFreedom::Seeded } else { OrderFreedom::Fixed }
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let project = repository_path(&self.target.root, &self.task.project);
        let is_selected = self.task.selection();
        let is_near = |test: &&TestId| {
            if self.task.forks_for_each_class {
                return test.path() == self.target.test.path();
            }
            Path::new(test.path()).starts_with(&project)
        };
        let is_run = |test: &&TestId| {
            let test = self.other_test(test);
            is_selected(&test.class, test.method_name())
        };
        known.iter().filter(is_near).filter(is_run).cloned().collect()
    }

    fn tests_of(&self, _: &JobPaths, cases: &[Case], _wanted: &[TestId]) -> Vec<Option<TestId>> {
        cases.iter().map(|case| names::test_of(&self.names, case, &self.layout.project.to_string_lossy())).collect()
    }
}
