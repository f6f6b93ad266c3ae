//! Builds the launcher for a project's test JVM, and starts attempts with it.

use super::class_sharing::{self, FrameworkClasses};
use super::javac::{self, JarEntry};
use super::names::JvmTest;
use super::parallelism::Parallelism;
use super::reading::{self, OtherTests};
use super::request::{self, Method, Request};
use super::sources::{Adapter, EXPERIMENTS, MAIN_CLASS, SAMPLE_METHOD, SAMPLES, Sample};
use super::test_jvm::{Framework, TestJvm, join_classpath};
use crate::model::conditions::{Beside, Condition, Twice};
use crate::model::{Company, Conditions, TestId};
use crate::runner::abilities::{BuiltLauncher, Launches};
use crate::runner::builder::Builder;
use crate::runner::delays;
use crate::runner::interface::{Launch, is_applied_by_runner};
use crate::runner::target::Target;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The agent's class is in the launcher's jar. A manifest there would hide the project's own from its tests.
const AGENT_MANIFEST: &str = "Premain-Class: flakelab.Agent\nCan-Retransform-Classes: true\n";

/// What a launcher is built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Reruns,
    /// It then also has the observers that apply conditions, which take time to compile.
    Experiments,
}

struct Launcher {
    target: Target,
    test: JvmTest,
    jvm: TestJvm,
    start_up: StartUp,
    /// The jar that starts `Agent.java`, if the launcher was built for experiments.
    agent: Option<PathBuf>,
    /// The methods of the other tests that have been asked for. Finding one reads its source.
    methods: Mutex<HashMap<TestId, Method>>,
}

/// What the launcher puts before the project's own classpath and arguments.
struct StartUp {
    jar: PathBuf,
    jvm_arguments: Vec<String>,
}

/// Compiles the launcher for `jvm`. It runs none of the project's code.
pub fn build_launcher(builder: &mut Builder, target: &Target, mut jvm: TestJvm, purpose: Purpose) -> BuiltLauncher {
    ensure!(target.company == Company::Alone, "the build chooses the tests of `--with {}`", target.company);
    let framework = FrameworkClasses::of(&jvm);
    let samples: Vec<&Sample> = SAMPLES.iter().filter(|sample| framework.has(sample.needs)).collect();
    let mut sources = Adapter::of(jvm.framework).all_sources();
    sources.extend(samples.iter().map(|sample| sample.source));
    if purpose == Purpose::Experiments {
        sources.extend(EXPERIMENTS);
    }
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
    if jvm.framework == Framework::Platform {
        jvm.parallelism = Parallelism::of_jupiter(&jvm);
    }
    Ok(Box::new(Launcher {
        target: target.clone(),
        test: JvmTest::of(target),
        jvm,
        start_up,
        agent: (purpose == Purpose::Experiments).then(|| write_agent(builder)).transpose()?,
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
    Request::new(&bare_jvm, &Vec::from_iter(samples.iter().map(method_of))).write(&request)?;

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

fn write_agent(builder: &Builder) -> Result<PathBuf> {
    let jar = builder.scratch.join("launcher-agent.jar");
    javac::write_jar(&jar, [&JarEntry { name: "META-INF/MANIFEST.MF".into(), content: AGENT_MANIFEST.into() }])?;
    Ok(jar)
}

impl Launcher {
    fn methods_of(&self, tests: &[TestId]) -> Vec<Method> {
        let mut known = self.methods.lock().unwrap_or_else(PoisonError::into_inner);
        let mut methods = Vec::new();
        for test in tests {
            let find = || Method::of(&JvmTest::of(&Target { test: test.clone(), ..self.target.for_file(test.path()) }));
            methods.push(known.entry(test.clone()).or_insert_with(find).clone());
        }
        methods
    }

    /// The methods to run, in their order.
    fn methods_under(&self, conditions: &Conditions) -> Vec<Method> {
        let judged = Method::of(&self.test);
        if conditions.has::<Beside>() {
            return judged_first(judged, self.methods_of(conditions.tests_beside()));
        }
        let executions = if conditions.get() == Some(&Twice::Process) { 2 } else { 1 };
        let at_the_end = if conditions.tests_before().contains(&self.target.test) { 0 } else { executions };
        [self.methods_of(conditions.tests_before()), vec![judged; at_the_end]].concat()
    }
}

/// With the judged test first, one that finds no free thread runs after it and so cannot pollute it. Each class is
/// in one piece, since it is set up only once.
fn judged_first(judged: Method, mut others: Vec<Method>) -> Vec<Method> {
    others.retain(|other| *other != judged);
    others.sort_by_cached_key(|other| (other.class != judged.class, other.class.clone(), other.name.clone()));
    others.dedup();
    [vec![judged], others].concat()
}

impl Launches for Launcher {
    fn can_apply(&self, condition: &Condition) -> bool {
        match condition {
            Condition::After(_) | Condition::Twice(Twice::Process) => true,
            Condition::Beside(_) => self.agent.is_some() && self.jvm.parallelism.is_some(),
            Condition::CompareState(_)
            | Condition::Restore(_)
            | Condition::HashSeed(_)
            | Condition::RandomSeed(_)
            | Condition::Delays(_)
            | Condition::TraceLines(_) => self.agent.is_some(),
            _ => !is_applied_by_runner(condition),
        }
    }

    fn turn_to(&mut self, target: &Target) {
        self.test = JvmTest::of(target);
        self.target = target.clone();
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        let is_beside = conditions.has::<Beside>();
        let has_order = !conditions.tests_before().is_empty() || conditions.get() == Some(&Twice::Process);
        ensure!(!(is_beside && has_order), "tests that run at the same time have no order");

        let jvm = self.jvm.moved(&self.target.root, &paths.root);
        let mut request = Request::new(&jvm, &self.methods_under(conditions));
        if let Some(parallelism) = jvm.parallelism.filter(|_| !has_order) {
            request.allow_overlap(parallelism);
        }
        request.apply(conditions, &reading::proof_of_overlap(paths));
        if let Some(plan) = delays::plan_path(paths, conditions) {
            request.follow_delays(&plan);
        }
        let request_file = paths.cache.join("launch-request");
        request.write(&request_file)?;

        let agent = self.agent.as_ref().filter(|_| request::needs_agent(conditions));
        let job = self.target.job([jvm.java.to_string_lossy()], &jvm.working_folder);
        let job = job.args(&self.start_up.jvm_arguments).args(&jvm.jvm_arguments);
        let job = job.args(agent.map(|jar| format!("-javaagent:{}", jar.display())));
        let mut job = job.args(main_arguments(&self.start_up.jar, &jvm.classpath, &request_file));
        job.env.extend(jvm.environment);

        let others = if is_beside {
            OtherTests::Beside
        } else if self.target.runs_alone(conditions) {
            OtherTests::None(Box::new(self.test.unfinished_case()))
        } else {
            OtherTests::Before
        };
        Ok(reading::launch(job, paths, others))
    }
}
