//! Maven Surefire.

mod names;
mod reading;
mod suite;

use super::abilities::{OrderFreedom, Orders};
use super::builder::Builder;
use super::descriptor::{CiSetup, Descriptor};
use super::files::{read_text, repository_path};
use super::interface::{Launch, Runner, usual_support};
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::words::words;
use crate::model::conditions::{Condition, ShuffleSeed};
use crate::model::{Company, Conditions, Outcome, TestId};
use crate::report::Case;
use crate::sandbox::JobPaths;
use anyhow::Result;
use names::JvmTest;
use reading::{ReportSearch, SurefireReading};
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "maven",
    endings: &["java", "kt"],
    claims: |target| target.nearest_folder_with(&[POM]).is_some(),
    new: Maven::boxed,
    may_hide_tests: |_| false,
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

const POM: &str = "pom.xml";
/// Lets the modules that have none of the selected tests succeed.
const ALLOW_NO_MATCH: &str = "-Dsurefire.failIfNoSpecifiedTests=false";
/// How deep below a module its reports may lie. They are usually in `target/surefire-reports`.
const DEPTH_IN_MODULE: usize = 4;
/// How deep below the top of the build the reports of any module may lie.
const DEPTH_IN_REACTOR: usize = 8;

struct Maven {
    target: Target,
    test: JvmTest,
    /// The folder of the test's own `pom.xml`, relative to the repository's root.
    module: PathBuf,
    /// The top of the build, from which a module's siblings can be found.
    reactor: PathBuf,
}

impl Maven {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        let module = target.required_folder_with(POM)?;
        let has_modules = |folder: &&Path| read_text(&target.root.join(folder).join(POM)).contains("<module>");
        let reactor = module.ancestors().skip(1).filter(has_modules).last().unwrap_or(&module).to_owned();
        Ok(Box::new(Self { target: target.clone(), test: JvmTest::of(target), module, reactor }))
    }

    fn program(&self) -> &'static str {
        if self.target.root.join(&self.reactor).join("mvnw").is_file() { "./mvnw" } else { "mvn" }
    }

    /// Runs the selected tests of the test's module, or all of them if there is no selector.
    fn module_command(&self, selectors: &[String]) -> Vec<String> {
        let mut command = words(&[self.program(), "-B", "test"]);
        if self.module != self.reactor {
            command.extend(words(&["-pl", &repository_path(&self.reactor, &self.module), "-am", ALLOW_NO_MATCH]));
        }
        if !selectors.is_empty() {
            command.push(format!("-Dtest={}", selectors.join(",")));
        }
        command.extend_from_slice(&self.target.settings.args);
        command
    }

    /// The entries of `-Dtest` for the test and the other tests that were asked for.
    fn selectors(&self, tests_before: &[TestId]) -> Vec<String> {
        match self.target.company {
            Company::Alone => {
                let own = format!("{}#{}", self.test.class, self.test.method_selector());
                tests_before.iter().map(names::selector_of).chain([own]).collect()
            }
            Company::File => {
                let class = names::outermost_class(&self.test.class);
                [vec![class.to_owned(), format!("{class}$*")], self.namesake_exclusions()].concat()
            }
            Company::Suite | Company::Shuffled => self.namesake_exclusions(),
        }
    }

    /// Some versions report a nested class's method as the outer class's, and merge two of one name as retries.
    fn namesake_exclusions(&self) -> Vec<String> {
        let method = self.test.method_selector();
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

/// Surefire shuffles the classes, and JUnit 5 the methods in each.
fn shuffle_options(seed: u32) -> Vec<String> {
    vec![
        "-Dsurefire.runOrder=random".into(),
        format!("-Dsurefire.runOrder.random.seed={seed}"),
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

    /// Selecting a method that does not exist compiles everything and fetches Surefire's provider, which
    /// `-DskipTests` would not. Attempts can then run offline.
    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let command = self.module_command(&[format!("{}#flakelabRunsNoTest", self.test.class)]);
        let job = self.target.job(command, &self.target.root.join(&self.reactor));
        builder.run(&job.args([ALLOW_NO_MATCH, "-DfailIfNoTests=false", "-Dmaven.test.failure.ignore=true"]))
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
        job = job.args(["--offline", "-Dsurefire.rerunFailingTestsCount=0"]);
        if let Some(&ShuffleSeed(seed)) = conditions.get() {
            job = job.args(shuffle_options(seed));
        }
        // Surefire only shows that a class has started, which says that the test has if it is the only one.
        let unfinished_test = self.target.runs_alone(conditions).then(|| Case {
            open: true,
            ..Case::new(&self.test.class, vec![self.test.method.clone()], Outcome::Fatal)
        });
        let search = ReportSearch { folder: paths.root.join(&self.module), depth: DEPTH_IN_MODULE };
        Ok(SurefireReading::launch(job, paths, search, unfinished_test))
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        cases.iter().filter(|case| self.test.is_reported_as(&case.suite, case.name())).collect()
    }

    fn suite(&mut self, _: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        let folder = paths.root.join(&self.reactor);
        let mut job = self.target.job(self.suite_command(), &folder);
        if !request.is_everything() {
            let selectors = suite::class_selectors(request);
            if selectors.is_empty() {
                return Ok(Vec::new());
            }
            job = job.args([format!("-Dtest={}", selectors.join(",")), ALLOW_NO_MATCH.into()]);
        }
        let search = ReportSearch { folder, depth: DEPTH_IN_REACTOR };
        let Launch { job, reading, .. } = SurefireReading::launch(job, paths, search, None);
        Ok(vec![SuiteStep { job, reading, identify: suite::identifier(request) }])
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

    fn suite_command(&self) -> Vec<String> {
        [words(&[self.program(), "-B", "test"]), self.target.settings.args.clone()].concat()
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
        known.iter().filter(|test| Path::new(test.path()).starts_with(&test_sources)).cloned().collect()
    }
}
