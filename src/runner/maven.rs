//! Maven Surefire.

use super::reading::{ANY_FORMAT, Reading, read_files};
use super::{Abilities, Builder, Ordering, Runner, Step, Target, Wanted, words};
use crate::model::diagnosis::Trigger;
use crate::model::{Company, Outcome, TestId, text};
use crate::report::{Case, LineSplitter, Report};
use crate::sandbox::{Collect, Job, JobPaths, JobResult, Observer};
use anyhow::Result;
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};

struct Maven {
    target: Target,
    module: PathBuf,
    /// The top of the build, from which a module's siblings can be found.
    reactor: PathBuf,
    /// As the JVM names it: `com.acme.OuterTest$Inner`.
    class: String,
    method: String,
}

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    let module = target.required("pom.xml")?;
    let is_parent = |folder: &&Path| {
        fs::read_to_string(target.root.join(folder).join("pom.xml")).is_ok_and(|pom| pom.contains("<module>"))
    };
    let reactor = module.ancestors().skip(1).filter(is_parent).last().unwrap_or(&module).to_owned();
    let source = fs::read_to_string(target.root.join(target.path())).unwrap_or_default();
    let package = Regex::new(r"(?m)^\u{feff}?[ \t]*package +([^; \r\n]+)")?
        .captures(&source)
        .map(|found| format!("{}.", &found[1]));
    let stem = target.path().file_stem().unwrap_or_default().to_string_lossy();
    let (classes, method) = target.test.name().rsplit_once("::").unwrap_or((&stem, target.test.name()));
    let class = package.unwrap_or_default() + &classes.replace("::", "$");
    Ok(Box::new(Maven { method: method.trim_matches('`').into(), target: target.clone(), module, reactor, class }))
}

fn outermost(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

/// A parameterised test is `name(Type)[1]`.
fn without_types(name: &str) -> String {
    name.split_once('(').zip(name.split_once(')')).map_or(name.into(), |((head, _), (_, tail))| format!("{head}{tail}"))
}

/// The report folder cannot be chosen, so a name of its own keeps old reports out.
fn reported(
    job: Job,
    (from, depth): (&Path, usize),
    place: &JobPaths,
    started: Option<Case>,
) -> (Job, Box<dyn Reading>) {
    let (suffix, reports) = (format!("flakelab{:x}", fastrand::u64(..)), place.reports.clone());
    let mut job =
        job.args(["-Dmaven.test.failure.ignore=true".into(), format!("-Dsurefire.reportNameSuffix={suffix}")]);
    job.collect = Some(Collect { from: from.into(), depth, name_holds: suffix.clone(), to: reports.clone() });
    (job, Box::new(Surefire { reports, suffix, started, classes: 0, has_died: false, lines: LineSplitter::default() }))
}

impl Maven {
    fn program(&self) -> &'static str {
        if self.target.root.join(&self.reactor).join("mvnw").is_file() { "./mvnw" } else { "mvn" }
    }

    fn among(&self, after: &[TestId]) -> Vec<String> {
        let selector = |test: &TestId| {
            test.name().rsplit_once("::").map(|(classes, method)| format!("{}#{method}", classes.replace("::", "$")))
        };
        let others: String = after.iter().filter_map(selector).map(|it| it + ",").collect();
        self.command()
            .into_iter()
            .map(|word| word.strip_prefix("-Dtest=").map_or(word.clone(), |own| format!("-Dtest={others}{own}")))
            .collect()
    }

    fn argv(&self, selection: Option<String>) -> Vec<String> {
        let mut argv = words(&[self.program(), "-B", "test"]);
        if let Some(module) = self.module.strip_prefix(&self.reactor).ok().filter(|_| self.module != self.reactor) {
            argv.extend(words(&["-pl", &module.to_string_lossy(), "-am", "-Dsurefire.failIfNoSpecifiedTests=false"]));
        }
        argv.extend(selection.map(|selection| format!("-Dtest={selection}")));
        [argv, self.target.settings.args.clone()].concat()
    }
}

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn folder(&self) -> &Path {
        &self.reactor
    }

    fn command(&self) -> Vec<String> {
        // `?` stands for the characters that Surefire would take for syntax. Parameters are picked from the report.
        let method = self.method.split(['[', '(']).next().unwrap_or_default().replace([',', '+', '!', '*', '#'], "?");
        let mut selection = match self.target.company {
            Company::Alone => return self.argv(Some(format!("{}#{method}", self.class))),
            Company::File => vec![outermost(&self.class).into(), format!("{}$*", outermost(&self.class))],
            Company::Suite | Company::Shuffled => Vec::new(),
        };
        // Some versions report a nested class's method as the outer class's, and merge the two as retries.
        let others = self.target.file_tests.iter().filter_map(|test| test.strip_suffix(&method)?.strip_suffix("::"));
        let namesakes = others
            .map(|classes| classes.replace("::", "$"))
            .filter(|class| self.class.rsplit('.').next() != Some(class));
        selection.extend(namesakes.map(|class| format!("!{class}#{method}")));
        self.argv(Some(selection.join(",")).filter(|selection| !selection.is_empty()))
    }

    /// Selecting a method that does not exist compiles everything and fetches Surefire's provider, which
    /// `-DskipTests` would not, so that attempts can run offline.
    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let argv = self.argv(Some(format!("{}#flakelabRunsNoTest", self.class)));
        let job = self.target.job(argv, &self.target.root.join(&self.reactor));
        builder.run(&job.args([
            "-Dsurefire.failIfNoSpecifiedTests=false",
            "-DfailIfNoTests=false",
            "-Dmaven.test.failure.ignore=true",
        ]))
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let shuffle = |seed| {
            let methods = "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random";
            [
                "-Dsurefire.runOrder=random".into(),
                format!("-Dsurefire.runOrder.random.seed={seed}"),
                methods.into(),
                format!("-Djunit.jupiter.execution.order.random.seed={seed}"),
            ]
        };
        let job = (self.target.job(self.among(&trigger.after), &place.root.join(&self.reactor)))
            .args(["--offline", "-Dsurefire.rerunFailingTestsCount=0"])
            .args(trigger.shuffle_seed.into_iter().flat_map(shuffle));
        let started = (self.target.company == Company::Alone && trigger.after.is_empty())
            .then(|| Case { open: true, ..Case::new(&self.class, vec![self.method.clone()], Outcome::Fatal) });
        reported(job, (&place.root.join(&self.module), 4), place, started)
    }

    fn suite(&mut self, _: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        let stem = |file: &str| Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let files = wanted.files();
        // Naming classes overrides the project's includes, so only those that Surefire finds by default are named.
        let is_found = |class: &String| {
            class.starts_with("Test") || ["Test", "Tests", "TestCase"].iter().any(|it| class.ends_with(it))
        };
        let classes: Vec<String> =
            files.iter().map(|file| stem(file)).filter(is_found).map(|class| format!("{class},{class}$*")).collect();
        if classes.is_empty() && !wanted.is_all() {
            return Ok(Vec::new());
        }
        let selection = [format!("-Dtest={}", classes.join(",")), "-Dsurefire.failIfNoSpecifiedTests=false".into()];
        let job = self
            .target
            .job(self.suite_command(), &place.root.join(&self.reactor))
            .args(selection.into_iter().filter(|_| !wanted.is_all()));
        let (job, reading) = reported(job, (&place.root.join(&self.reactor), 8), place, None);
        let (known, is_all) = (
            Vec::from_iter(std::collections::BTreeSet::from_iter(
                wanted.known.iter().map(|test| test.path().to_owned()),
            )),
            wanted.is_all(),
        );
        let identify = move |case: &Case| {
            let (class, path) =
                (case.suite.rsplit('.').next()?, format!("/{}.", outermost(&case.suite).replace('.', "/")));
            let file = known
                .iter()
                .find(|file| file.contains(&path))
                .or_else(|| known.iter().find(|file| stem(file) == outermost(class)));
            let test = TestId::new(
                file.unwrap_or(&case.suite),
                &format!("{}::{}", class.replace('$', "::"), without_types(case.name())),
            );
            (!case.name().is_empty() && (is_all || files.contains(test.path()))).then_some(test)
        };
        Ok(vec![Step { job, reading, identify: Box::new(identify) }])
    }

    fn suite_command(&self) -> Vec<String> {
        [words(&[self.program(), "-B", "test"]), self.target.settings.args.clone()].concat()
    }

    fn abilities(&self) -> Abilities {
        Abilities { ordering: Ordering::Seeded, ..Abilities::default() }
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        known.iter().filter(|test| Path::new(test.path()).starts_with(self.module.join("src/test"))).cloned().collect()
    }

    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        trigger.shuffle_seed.is_none().then(|| self.among(&trigger.after))
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let is_named = |name: &str| {
            name.strip_prefix(&self.method).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '(', '{']))
        };
        let named = cases.iter().filter(|case| is_named(case.name()) || is_named(&without_types(case.name())));
        named.filter(|case| case.suite == self.class || case.suite == outermost(&self.class)).collect()
    }
}

struct Surefire {
    reports: PathBuf,
    suffix: String,
    /// What stands for the test if its class starts and no report follows, as after a crash or a hang.
    started: Option<Case>,
    classes: u64,
    has_died: bool,
    lines: LineSplitter,
}

impl Observer for Surefire {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| {
            let line = text::clean(&String::from_utf8_lossy(line));
            self.has_died |= line.contains("The forked VM terminated without properly saying goodbye");
            self.classes += u64::from(line.trim_start_matches("[INFO] ").starts_with("Running "));
        });
    }

    fn progress(&mut self) -> u64 {
        self.classes
    }
}

impl Reading for Surefire {
    fn report(self: Box<Self>, _: &JobResult) -> Report {
        let mut report = Report::default();
        if !read_files(&self.reports, ANY_FORMAT, &mut report) && self.classes > 0 {
            report.cases.extend(self.started);
        }
        report.errors.extend(self.has_died.then(|| "a forked JVM died".into()));
        for case in &mut report.cases {
            case.suite = case.suite.replace(&format!("({})", self.suffix), "");
            // A failure outside any method, such as in `@BeforeAll`, is a case with no name.
            if case.name().is_empty() && case.outcome.failed() {
                report.errors.push(format!("{}: {}", case.suite, case.message));
            }
        }
        report
    }
}
