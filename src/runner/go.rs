//! go test. The package is compiled once and its binary run directly, which also keeps the result cache out.

use super::{Builder, Reading, Runner, Step, Target, Wanted, escape_pattern, go_suite, words};
use crate::model::Company;
use crate::report::{Case, LineSplitter, Report, go::Package};
use crate::sandbox::{Job, Observer, Place, Ran};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// Flags that `go test` hands to the binary, and whether a value follows.
const TEST_FLAGS: [(&str, bool); 6] =
    [("short", false), ("fullpath", false), ("timeout", true), ("parallel", true), ("cpu", true), ("skip", true)];

struct Go {
    target: Target,
    module: PathBuf,
    binary: PathBuf,
}

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Go { module: target.required("go.mod")?, target: target.clone(), binary: PathBuf::new() }))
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

    fn pattern(&self) -> Option<String> {
        let name = self.reported_name();
        match self.target.company {
            Company::Alone => {
                Some(name.split('/').map(|part| format!("^{}$", escape_pattern(part))).collect::<Vec<_>>().join("/"))
            }
            Company::File => {
                let tests = self.target.file_tests.iter().chain([&name]).filter_map(|test| test.split('/').next());
                let tests: std::collections::BTreeSet<_> = tests.map(escape_pattern).collect();
                Some(format!("^({})$", Vec::from_iter(tests).join("|")))
            }
            Company::Suite | Company::Shuffled => None,
        }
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
        let mut argv = words(&["go", "test", "-count=1"]);
        argv.extend(self.tags());
        argv.extend(self.pattern().into_iter().flat_map(|pattern| ["-run".into(), pattern]));
        argv.extend((self.target.company == Company::Shuffled).then(|| "-shuffle=on".into()));
        [argv, vec![self.package()], self.target.settings.args.clone()].concat()
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.binary = builder.scratch.join("package.test");
        let job = self
            .target
            .job(["go", "test", "-c", "-o", &self.binary.to_string_lossy()], &self.target.root.join(&self.module));
        builder.run(&job.args(self.tags()).args(split_flags(&self.target.settings.args).0).args([self.package()]))?;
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

    fn attempt(&self, place: &Place, shuffle_seed: Option<u32>) -> (Job, Box<dyn Reading>) {
        let goflags = self.target.settings.env.get("GOFLAGS").cloned().or_else(|| std::env::var("GOFLAGS").ok());
        let goflags: Vec<String> = goflags.unwrap_or_default().split_whitespace().map(Into::into).collect();
        let job = (self.target.job([self.binary.to_string_lossy()], &place.root.join(self.package_folder())))
            .args(["-test.v=test2json", "-test.paniconexit0"])
            // `go test` always sets one, and tests read it. Ours must come first.
            .args([format!("-test.timeout={}s", self.target.timeout.as_secs().saturating_mul(2).clamp(600, 1 << 30))])
            .args(self.pattern().map(|pattern| format!("-test.run={pattern}")))
            .args(shuffle_seed.map(|seed| format!("-test.shuffle={seed}")))
            .args(split_flags(&goflags).1)
            .args(split_flags(&self.target.settings.args).1);
        (job, Box::<Stream>::default())
    }

    fn suite(&mut self, _: &mut Builder, place: &Place, wanted: &Wanted) -> Result<Vec<Step>> {
        let job = self.target.job(["go", "test", "-json", "-count=1"], &place.root.join(&self.module));
        go_suite::steps(&self.target, &self.module, job.args(self.tags()), place, wanted)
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

    fn pick<'a>(&self, _: &Place, cases: &'a [Case]) -> Vec<&'a Case> {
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
    fn report(mut self: Box<Self>, _: &Ran) -> Report {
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
