//! Builds the launcher for a project's test JVM, and starts attempts with it.

use super::class_sharing::{self, FrameworkClasses};
use super::javac::{self, JarEntry};
use super::names::JvmTest;
use super::reading;
use super::sources::{Adapter, MAIN_CLASS, SAMPLE_METHOD, SAMPLES, Sample};
use super::test_jvm::{TestJvm, join_classpath};
use crate::model::conditions::{Condition, Twice};
use crate::model::{Company, Conditions, TestId};
use crate::runner::abilities::{BuiltLauncher, Launches};
use crate::runner::builder::Builder;
use crate::runner::interface::{Launch, is_applied_by_runner};
use crate::runner::target::Target;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// A test method as the launcher is told it.
#[derive(Clone)]
struct Method {
    class: String,
    name: String,
}

struct Launcher {
    target: Target,
    test: JvmTest,
    jvm: TestJvm,
    start_up: StartUp,
    /// The methods of the other tests that have been asked for. Finding one reads its source.
    methods: Mutex<HashMap<TestId, Method>>,
}

/// What the launcher puts before the project's own classpath and arguments.
struct StartUp {
    jar: PathBuf,
    jvm_arguments: Vec<String>,
}

/// Compiles the launcher for `jvm`. It runs none of the project's code.
pub fn build_launcher(builder: &mut Builder, target: &Target, mut jvm: TestJvm) -> BuiltLauncher {
    ensure!(target.company == Company::Alone, "the build chooses the tests of `--with {}`", target.company);
    let framework = FrameworkClasses::of(&jvm);
    let samples: Vec<&Sample> = SAMPLES.iter().filter(|sample| framework.has(sample.needs)).collect();
    let mut sources = Adapter::of(jvm.framework).all_sources();
    sources.extend(samples.iter().map(|sample| sample.source));
    let compiler = javac::find(target, Some(&jvm.java));
    let classes = javac::compile(builder, target, &compiler, &sources, &jvm.classpath)
        .context("flakelab's launcher does not compile with the project's JDK and test framework")?;

    let start_up = match with_shared_classes(builder, target, &jvm, &classes, &framework, &samples) {
        Ok(start_up) => start_up,
        Err(error) => {
            tracing::debug!("the launcher shares no classes: {error:#}");
            let jar = builder.scratch.join("launcher.jar");
            javac::write_jar(&jar, &classes)?;
            StartUp { jar, jvm_arguments: Vec::new() }
        }
    };
    jvm.jvm_arguments = jvm.jvm_arguments.iter().map(|word| class_sharing::spare_the_framework(word)).collect();
    Ok(Box::new(Launcher {
        target: target.clone(),
        test: JvmTest::of(target),
        jvm,
        start_up,
        methods: Mutex::default(),
    }))
}

/// Runs our own sample tests on the project's framework, and archives the classes that this loads.
fn with_shared_classes(
    builder: &mut Builder,
    target: &Target,
    jvm: &TestJvm,
    launcher_classes: &[JarEntry],
    framework: &FrameworkClasses,
    samples: &[&Sample],
) -> Result<StartUp> {
    ensure!(!samples.is_empty(), "the framework's classes cannot be shared");
    let jar = builder.scratch.join("launcher-and-framework.jar");
    javac::write_jar(&jar, launcher_classes.iter().chain(&framework.classes))?;

    let bare_jvm = TestJvm::new(jvm.java.clone(), jvm.framework, builder.scratch.into());
    let method_of = |sample: &&Sample| Method { class: sample.class.into(), name: SAMPLE_METHOD.into() };
    let request = builder.scratch.join("sample-request");
    write_request(&request, &bare_jvm, &Vec::from_iter(samples.iter().map(method_of)))?;

    let java = target.job([jvm.java.to_string_lossy()], builder.scratch);
    let java = java.env("FLAKELAB_JOURNAL", builder.scratch.join("sample-journal"));
    let trial = main_arguments(&jar, &framework.jars, &request);
    Ok(StartUp { jvm_arguments: class_sharing::archive(builder, &java, &jar, trial)?, jar })
}

/// The arguments of `java` after the JVM's own.
fn main_arguments(jar: &Path, classpath: &[PathBuf], request: &Path) -> Vec<String> {
    let classpath = join_classpath([&jar.to_owned()].into_iter().chain(classpath));
    vec!["-cp".into(), classpath, MAIN_CLASS.into(), request.to_string_lossy().into()]
}

/// Writes what `LaunchRequest.java` reads.
fn write_request(file: &Path, jvm: &TestJvm, tests: &[Method]) -> Result<()> {
    let mut request = String::new();
    let mut add = |key: &str, value: &str| request.extend([key, "\0", value, "\0"]);
    add("framework", Adapter::of(jvm.framework).class);
    add("platform-parameters", &jvm.platform_parameters);
    for test in tests {
        add("class", &test.class);
        add("method", &test.name);
    }
    // A library that scans the classpath is to find the project's own, without our jar.
    let classpath = ("java.class.path".to_owned(), join_classpath(&jvm.classpath));
    for (name, value) in [&classpath].into_iter().chain(&jvm.system_properties) {
        add("property-name", name);
        add("property-value", value);
    }
    for group in &jvm.included_groups {
        add("included-group", group);
    }
    for group in &jvm.excluded_groups {
        add("excluded-group", group);
    }
    fs::write(file, request).with_context(|| format!("cannot write {}", file.display()))
}

impl Method {
    fn of(test: &JvmTest) -> Self {
        Self { class: test.class.clone(), name: test.method_name().into() }
    }
}

impl Launcher {
    /// The methods to run, in their order.
    fn methods_under(&self, conditions: &Conditions) -> Vec<Method> {
        let mut known = self.methods.lock().unwrap_or_else(PoisonError::into_inner);
        let mut methods = Vec::new();
        for test in conditions.tests_before() {
            let find = || Method::of(&JvmTest::of(&Target { test: test.clone(), ..self.target.for_file(test.path()) }));
            methods.push(known.entry(test.clone()).or_insert_with(find).clone());
        }
        let executions = if conditions.get() == Some(&Twice::Process) { 2 } else { 1 };
        methods.extend(vec![Method::of(&self.test); executions]);
        methods
    }
}

impl Launches for Launcher {
    fn can_apply(&self, condition: &Condition) -> bool {
        matches!(condition, Condition::After(_) | Condition::Twice(Twice::Process)) || !is_applied_by_runner(condition)
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        let jvm = self.jvm.moved(&self.target.root, &paths.root);
        let request = paths.cache.join("launch-request");
        write_request(&request, &jvm, &self.methods_under(conditions))?;

        let job = self.target.job([jvm.java.to_string_lossy()], &jvm.working_folder);
        let job = job.args(&self.start_up.jvm_arguments).args(&jvm.jvm_arguments);
        let mut job = job.args(main_arguments(&self.start_up.jar, &jvm.classpath, &request));
        job.env.extend(jvm.environment);
        Ok(reading::launch(job, paths, self.target.runs_alone(conditions).then(|| self.test.unfinished_case())))
    }
}
