//! go test. The package is compiled once and its binary run directly, which also keeps the result cache out.

use super::{Abilities, Builder, Ordering, Reading, Runner, Step, Target, Wanted, escape_pattern, go_suite, words};
use crate::model::diagnosis::Trigger;
use crate::model::diagnosis::Twice;
use crate::model::{Company, TestId};
use crate::report::{Case, LineSplitter, Report, go::Package};
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// Flags that `go test` hands to the binary, and whether a value follows.
const TEST_FLAGS: [(&str, bool); 6] =
    [("short", false), ("fullpath", false), ("timeout", true), ("parallel", true), ("cpu", true), ("skip", true)];

struct Go {
    target: Target,
    module: PathBuf,
    binary: PathBuf,
    /// It is built with a file of ours that can seed math/rand.
    is_seedable: bool,
}

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Go {
        module: target.required("go.mod")?,
        target: target.clone(),
        binary: PathBuf::new(),
        is_seedable: false,
    }))
}

/// Splits `go test` arguments into those for the build and those for the binary.
fn split_flags(args: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut build, mut binary) = (Vec::new(), Vec::new());
    let mut args = args.iter().cloned();
    while let Some(arg) = args.next() {
        let flag = arg.trim_start_matches('-');
        match TEST_FLAGS.iter().find(|(name, _)| arg.starts_with('-') && flag.split('=').next() == Some(name)) {
            _ if flag == "args" => binary.extend(&mut args),
            Some((_, takes_value)) => {
                binary.push(format!("-test.{flag}"));
                binary.extend((*takes_value && !flag.contains('=')).then(|| args.next()).flatten());
            }
            None => build.push(arg),
        }
    }
    (build, binary)
}

impl Go {
    fn package_folder(&self) -> &Path {
        self.target.path().parent().unwrap_or(Path::new(""))
    }

    fn package(&self) -> String {
        let relative = self.package_folder().strip_prefix(&self.module).unwrap_or(Path::new(""));
        Path::new(".").join(relative).to_string_lossy().trim_end_matches('/').into()
    }

    /// The name as Go reports it.
    fn reported_name(&self) -> String {
        self.target.test.name().replace(char::is_whitespace, "_")
    }

    fn pattern(&self, after: &[TestId]) -> Option<String> {
        let name = self.reported_name();
        match self.target.company {
            Company::Alone => {
                let exactly = |name: &str| {
                    name.split('/').map(|part| format!("^{}$", escape_pattern(part))).collect::<Vec<_>>().join("/")
                };
                Some(
                    after
                        .iter()
                        .map(|test| exactly(&test.name().replace(char::is_whitespace, "_")))
                        .chain([exactly(&name)])
                        .collect::<Vec<_>>()
                        .join("|"),
                )
            }
            Company::File => {
                let tests = self.target.file_tests.iter().chain([&name]).filter_map(|test| test.split('/').next());
                let tests: std::collections::BTreeSet<_> = tests.map(escape_pattern).collect();
                Some(format!("^({})$", Vec::from_iter(tests).join("|")))
            }
            Company::Suite | Company::Shuffled => None,
        }
    }

    fn compile(&self, builder: &mut Builder, binary: &Path, flags: &[&str]) -> Result<()> {
        let mut job = self
            .target
            .job(["go", "test", "-c", "-o", &binary.to_string_lossy()], &self.target.root.join(&self.module));
        if self.is_seedable {
            let source = std::fs::read_to_string(self.target.root.join(self.target.path()))?;
            let package = source
                .lines()
                .find_map(|line| {
                    line.trim_start_matches('\u{feff}').strip_prefix("package ")?.split([' ', ';', '\r']).next()
                })
                .unwrap_or_default();
            let seed = builder.helper("seed.go", &include_str!("helpers/seed.go.txt").replace("PACKAGE", package))?;
            let file =
                self.target.root.join(self.package_folder()).join("0flakelab_test.go").to_string_lossy().into_owned();
            let overlay = builder.helper("overlay.json", &serde_json::json!({"Replace": {file: seed}}).to_string())?;
            job = job.args([format!("-overlay={}", overlay.display())]);
        }
        builder.run(
            &job.args(words(flags))
                .args(self.tags())
                .args(split_flags(&self.target.settings.args).0)
                .args([self.package()]),
        )
    }

    fn tags(&self) -> Option<String> {
        Some(self.target.settings.tags.join(",")).filter(|tags| !tags.is_empty()).map(|tags| format!("-tags={tags}"))
    }
}

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go test"
    }

    fn folder(&self) -> &Path {
        &self.module
    }

    fn command(&self) -> Vec<String> {
        self.command_for(&Trigger::default()).unwrap_or_default()
    }

    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        let mut argv = words(&["go", "test", if trigger.twice.is_some() { "-count=2" } else { "-count=1" }]);
        argv.extend(self.tags());
        argv.extend(trigger.race.then(|| "-race".into()));
        argv.extend(self.pattern(&trigger.after).into_iter().flat_map(|pattern| ["-run".into(), pattern]));
        argv.extend((self.target.company == Company::Shuffled).then(|| "-shuffle=on".into()));
        argv.extend(trigger.shuffle_seed.map(|seed| format!("-shuffle={seed}")));
        Some([argv, vec![self.package()], self.target.settings.args.clone()].concat())
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.binary = builder.scratch.join("package.test");
        self.compile(builder, &self.binary, &[])?;
        ensure!(
            self.binary.exists(),
            "Go built no tests in {}. If they need build tags, set runner.tags",
            self.package()
        );
        // A namesake in another file must not answer for it. The binary names every file that it was built from.
        let (file, name) = (self.target.test.path(), self.target.test.name().split('/').next().unwrap_or_default());
        let mark = format!("/{}\0", file.rsplit('/').next().unwrap_or(file));
        let is_defined = self.target.file_tests.iter().any(|test| test.split('/').next() == Some(name));
        ensure!(is_defined, "{file} has no test named {name}");
        ensure!(
            memchr::memmem::find(&std::fs::read(&self.binary)?, mark.as_bytes()).is_some(),
            "Go left {file} out of the build. If it needs build tags, set runner.tags"
        );
        Ok(())
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let goflags = self.target.settings.env.get("GOFLAGS").cloned().or_else(|| std::env::var("GOFLAGS").ok());
        let goflags: Vec<String> = goflags.unwrap_or_default().split_whitespace().map(Into::into).collect();
        let binary = if trigger.race { self.binary.with_extension("race") } else { self.binary.clone() };
        let mut job = (self.target.job([binary.to_string_lossy()], &place.root.join(self.package_folder())))
            .args(["-test.v=test2json", "-test.paniconexit0"])
            // `go test` always sets one, and tests read it. Ours must come first.
            .args([format!("-test.timeout={}s", self.target.timeout.as_secs().saturating_mul(2).clamp(600, 1 << 30))])
            .args((trigger.twice == Some(Twice::Process)).then_some("-test.count=2"))
            .args(self.pattern(&trigger.after).map(|pattern| format!("-test.run={pattern}")))
            .args(trigger.shuffle_seed.map(|seed| format!("-test.shuffle={seed}")))
            .args(split_flags(&goflags).1)
            .args(split_flags(&self.target.settings.args).1);
        if let Some(seed) = trigger.random_seed {
            // From Go 1.24, seeding does nothing without this.
            let debug = self
                .target
                .settings
                .env
                .get("GODEBUG")
                .cloned()
                .or_else(|| std::env::var("GODEBUG").ok())
                .unwrap_or_default();
            job = job.env("FLAKELAB_RANDOM_SEED", seed.to_string()).env("GODEBUG", format!("{debug},randseednop=0"));
        }
        // Go answers it with the stacks of a test that hangs.
        job.quits_first = self.is_seedable;
        (job, Box::<Stream>::default())
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        let job = self.target.job(["go", "test", "-json", "-count=1"], &place.root.join(&self.module));
        go_suite::steps(&self.target, &self.module, job.args(self.tags()), builder, place, wanted)
    }

    fn suite_command(&self) -> Vec<String> {
        [
            words(&["go", "test", "-count=1"]),
            Vec::from_iter(self.tags()),
            words(&["./..."]),
            self.target.settings.args.clone(),
        ]
        .concat()
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            ordering: Ordering::Seeded,
            keeps_shuffle: true,
            twice: true,
            random_seed: true,
            race: true,
            is_static: true,
            ..Abilities::default()
        }
    }

    fn expect_triggers(&mut self) {
        self.is_seedable = true;
    }

    fn build_for_races(&mut self, builder: &mut Builder) -> Result<()> {
        self.compile(builder, &self.binary.with_extension("race"), &["-race"])
    }

    /// The package's tests, and the test's own sister subtests.
    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let parent = |test: &TestId| test.name().rsplit_once('/').map(|(parent, _)| parent.to_owned());
        let is_near = |test: &&TestId| {
            Path::new(test.path()).parent() == Some(self.package_folder())
                && (parent(test).is_none() || parent(test) == parent(&self.target.test))
        };
        known.iter().filter(is_near).filter(|test| test.path().ends_with("_test.go")).cloned().collect()
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let name = self.reported_name();
        cases.iter().filter(|case| case.name() == name).collect()
    }
}

#[derive(Default)]
struct Stream {
    lines: LineSplitter,
    package: Package,
    report: Report,
}

impl Observer for Stream {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| self.package.framed_line(line, &mut self.report));
    }

    fn progress(&mut self) -> u64 {
        self.package.top_level_started()
    }
}

impl Reading for Stream {
    fn report(mut self: Box<Self>, _: &JobResult) -> Report {
        self.package.close(&mut self.report);
        self.report
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_go_to_the_build_or_the_binary() {
        let (build, binary) =
            split_flags(&words(&["-race", "-short", "-timeout", "5s", "--cpu=2", "-args", "-db", "x"]));
        assert_eq!(build, ["-race"]);
        assert_eq!(binary, ["-test.short", "-test.timeout", "5s", "-test.cpu=2", "-db", "x"]);
    }
}
